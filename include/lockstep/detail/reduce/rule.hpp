// The arithmetic of one reduction: the type of its total, and how results become and join one.
#ifndef LOCKSTEP_DETAIL_REDUCE_RULE_HPP
#define LOCKSTEP_DETAIL_REDUCE_RULE_HPP

#include "../device/packet.hpp"

#include <cuda/std/limits>

LOCKSTEP_BEGIN
namespace detail {

/// Knows the 16- and 8-bit floating-point types of CUDA and of other libraries without their
/// headers.
template <class T>
inline constexpr bool is_small_float =
    sizeof(T) <= 2 && !stl::is_integral_v<T> && !stl::is_enum_v<T> &&
    stl::is_constructible_v<T, float> && stl::is_constructible_v<float, T>;

template <class T>
inline constexpr bool is_number = stl::is_arithmetic_v<T> || is_small_float<T>;

template <class T>
inline constexpr bool copies_as_bits =
    travels_as_bytes<T> || stl::is_trivially_copy_constructible_v<T>;
template <>
inline constexpr bool copies_as_bits<void> = false;

/// The type in which elements of type T are added or compared.
template <class T>
using summed_as = stl::conditional_t<is_small_float<T>, float, plain<T>>;

template <class To, class From>
inline constexpr bool converts =
    (is_number<To> && is_number<From>) || stl::is_constructible_v<To, const From&>;

template <class To, class F, class... Arguments>
using yields = stl::enable_if_t<converts<To, plain<call_result<F, Arguments...>>>>;

/// Small floats convert through float: they may offer nothing else, or too much to choose from.
LOCKSTEP_ANY_CALLEE
template <class To, class From>
LOCKSTEP_EITHER_SIDE To convert(const From& value) {
  if constexpr (stl::is_same_v<To, From>) {
    return value;
  } else if constexpr ((is_small_float<To> && is_number<From>) ||
                       (is_number<To> && is_small_float<From>)) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse)
  }
}

template <class T>
using sum_of = decltype(stl::declval<const T&>() + stl::declval<const T&>());

struct plus {
  template <class T>
  static constexpr bool takes = compiles<sum_of, T>;

  template <class T>
  static LOCKSTEP_HOST_DEVICE T identity() {
    return T{};
  }

  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE T operator()(const T& a, const T& b) const {
    if constexpr (stl::is_integral_v<T> && stl::is_signed_v<T>) {
      using bits = stl::make_unsigned_t<T>;
      return static_cast<T>(static_cast<bits>(a) + static_cast<bits>(b));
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
  static LOCKSTEP_HOST_DEVICE T identity() {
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

/// In place of an identity that follows from the target's type.
struct implied {};

struct unchanged {
  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE T operator()(const T& total) const {
    return total;
  }
};

/// The flags are types, so that `anywhere_in` sees the other parameters. With Indirect, the total
/// is not simply what the target gets.
template <class Total, class Combine, class Then, class Accumulates, class Indirect>
struct reduction_rule {
  using total = Total;

  /// Whether results of this type would lose their fractions unnoticed.
  template <class Value>
  static constexpr bool truncates = Indirect::value && stl::is_integral_v<Total> &&
                                    is_number<Value> && !stl::is_integral_v<Value>;

  Total identity;
  Combine combine;
  Then then;

  // A functor's call operator need not be const. It is never expected to change anything.

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE Total operator()(const Total& a, const Total& b) const {
    constexpr bool fits = compiles<yields, Total, Combine, const Total&, const Total&>;
    static_assert(fits,
                  "lockstep: 'combine' must take two totals, and return what converts to one");
    if constexpr (fits) {
      return detail::convert<Total>(const_cast<Combine&>(combine)(a, b));
    } else {
      return a;
    }
  }

  /// A total, with the old value of its target if that is to join it.
  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE Total opened(const Total& sum, [[maybe_unused]] const T& target) const {
    if constexpr (Accumulates::value) {
      return (*this)(detail::convert<Total>(target), sum);
    } else {
      return sum;
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE void store(const Total& sum, T& target) const {
    constexpr bool fits = compiles<yields, T, Then, const Total&>;
    constexpr bool has_then = !stl::is_same_v<Then, unchanged>;
    static_assert(fits || !has_then, "lockstep: 'then' must take a total, and return what converts "
                                     "to the element type of the target");
    static_assert(fits || has_then, "lockstep: the total does not convert to the element type of "
                                    "its target; add a 'then' that does that");
    if constexpr (fits) {
      target = detail::convert<T>(const_cast<Then&>(then)(sum));
    }
  }
};

/// What a result is assigned to, in order to join `lane`.
template <class Rule>
struct joining {
  using total = typename Rule::total;
  const Rule& rule;
  total& lane;

  LOCKSTEP_ANY_CALLEE
  template <class Value, stl::enable_if_t<converts<total, Value>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
  LOCKSTEP_EITHER_SIDE void operator=(const Value& value) const {
    static_assert(!Rule::template truncates<Value>,
                  "lockstep: floating-point results would be combined as integers; use reduce_to "
                  "or row_reduce with an identity such as 0.0F, or convert them in the op");
    lane = rule(lane, detail::convert<total>(value));
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_RULE_HPP
