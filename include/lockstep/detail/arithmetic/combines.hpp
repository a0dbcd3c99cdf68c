// How the totals of `sum_to`, `min_to`, `max_to` and their siblings over rows are joined.
#ifndef LOCKSTEP_DETAIL_ARITHMETIC_COMBINES_HPP
#define LOCKSTEP_DETAIL_ARITHMETIC_COMBINES_HPP

#include "numbers.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct plus {
  template <class T>
  static constexpr bool takes = is_pair<T> || compiles<sum_of, T>;
  /// Of any other class, only the author knows which value changes nothing.
  template <class T>
  static constexpr bool has_identity = is_number<T> || is_pair<T> || is_complex<T>;

  LOCKSTEP_ANY_CALLEE
  template <class T>
  static LOCKSTEP_EITHER_SIDE T identity() {
    return T{};
  }

  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE T operator()(const T& a, const T& b) const {
    if constexpr (stl::is_integral_v<T> && stl::is_signed_v<T>) {
      using bits = stl::make_unsigned_t<T>;
      return static_cast<T>(static_cast<bits>(a) + static_cast<bits>(b));
    } else if constexpr (is_pair<T>) {
      return {a.x + b.x, a.y + b.y};
    } else {
      return static_cast<T>(a + b);
    }
  }
};

template <bool Greatest>
struct extreme {
  template <class T>
  static constexpr bool takes = stl::numeric_limits<T>::is_specialized;
  template <class T>
  static constexpr bool has_identity = true;

  LOCKSTEP_ANY_CALLEE
  template <class T>
  static LOCKSTEP_EITHER_SIDE T identity() {
    using limits = stl::numeric_limits<T>;
    if constexpr (limits::has_infinity) {
      return Greatest ? -limits::infinity() : limits::infinity();
    } else {
      return Greatest ? limits::lowest()
                      : (limits::max)(); // NOLINT(readability-redundant-parentheses): a macro
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE T operator()(const T& a, const T& b) const {
    if constexpr (stl::is_same_v<T, float> || stl::is_same_v<T, double>) {
      return ptx::extreme<Greatest>(a, b);
    } else { // NOLINTNEXTLINE(misc-redundant-expression): a NaN differs from itself
      return (Greatest ? b < a : a < b) || !(a == a) ? a : b;
    }
  }
};
using least = extreme<false>;
using greatest = extreme<true>;

template <class Combine>
inline constexpr bool is_extreme =
    stl::is_same_v<Combine, least> || stl::is_same_v<Combine, greatest>;

// These know the functors of the standard library, of Thrust and of CCCL without their headers.
template <class F>
using named_plus = if_is<F, typename heir<F>::plus>;
template <class F>
using named_multiplies = if_is<F, typename heir<F>::multiplies>;
template <class F>
using named_bit_and = if_is<F, typename heir<F>::bit_and>;
template <class F>
using named_bit_or = if_is<F, typename heir<F>::bit_or>;
template <class F>
using named_bit_xor = if_is<F, typename heir<F>::bit_xor>;

template <class F, bool = stl::is_class_v<F>>
inline constexpr bool is_sum = false;
template <class F>
inline constexpr bool is_sum<F, true> = compiles<named_plus, F>;

/// Whether the low bits of an integer total depend only on those of the results.
template <class F, bool = stl::is_class_v<F>>
inline constexpr bool is_modular = false;
template <class F>
inline constexpr bool is_modular<F, true> =
    is_sum<F> || compiles<named_multiplies, F> || compiles<named_bit_and, F> ||
    compiles<named_bit_or, F> || compiles<named_bit_xor, F>;

/// In place of an identity that the caller gives.
struct implied {};

/// In place of a `then`.
struct unchanged {
  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE T operator()(const T& total) const {
    return total;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ARITHMETIC_COMBINES_HPP
