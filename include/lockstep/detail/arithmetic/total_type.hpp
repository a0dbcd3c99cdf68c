// The one rule for the type of a total, for reductions, summaries and atomic_add: no result is
// narrowed before it is combined, and no total before it is stored.
//
// Plans need a total's size, and the host cannot know what an op on a stream returns. So a total is
// made as wide as the types that are known, and results that it would narrow do not compile.
#ifndef LOCKSTEP_DETAIL_ARITHMETIC_TOTAL_TYPE_HPP
#define LOCKSTEP_DETAIL_ARITHMETIC_TOTAL_TYPE_HPP

#include "combines.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A number of A's kind, integer or not, that also holds B as far as that kind can. It holds A,
/// unless the arithmetic is Modular.
template <class A, class B, bool Modular>
LOCKSTEP_HOST_DEVICE constexpr auto find_wider() {
  if constexpr (is_complex<A> && is_complex<B>) {
    return type_is<stl::conditional_t<(sizeof(B) > sizeof(A)), B, A>>{};
  } else if constexpr (!is_number<A> || !is_number<B>) {
    return type_is<A>{};
  } else if constexpr (detail::holds<A, B>()) {
    return type_is<A>{};
  } else if constexpr (is_real<A>) {
    return type_is<stl::conditional_t<is_real<B> && sizeof(B) >= sizeof(A), B,
                                      stl::conditional_t<sizeof(A) <= 8, double, A>>>{};
  } else if constexpr (is_real<B>) {
    return type_is<stl::conditional_t<sizeof(A) < 8 && sizeof(B) >= 4, int64_t, A>>{};
  } else if constexpr (sizeof(A) >= 8 && sizeof(A) >= sizeof(B)) {
    return type_is<
        stl::conditional_t<Modular && sizeof(A) == sizeof(B) && stl::is_signed_v<A>, B, A>>{};
  } else {
    return type_is<
        stl::conditional_t<(Modular && sizeof(B) >= 8) || detail::holds<B, A>(), B, int64_t>>{};
  }
}

/// A test for `takes_as`.
struct any_unsigned {
  template <class T>
  static constexpr bool passes = stl::is_unsigned_v<T>;
};

/// `Known` is the element type of a target, or a summary's term. With `Used`, a function takes the
/// total. Otherwise it is stored as it is.
template <class Combine, class Identity, class Known, class Used>
class total_type {
  static constexpr bool is_implied = stl::is_same_v<Identity, implied>;
  using start = summed_as<stl::conditional_t<is_implied, Known, Identity>>;
  using wide =
      typename decltype(detail::find_wider<start, summed_as<Known>, is_modular<Combine>>())::type;

  static constexpr bool is_unsigned_word = stl::is_unsigned_v<wide> && sizeof(wide) >= 4;
  /// A total that is only stored may wrap around on its way, and ends the same. A caller's own
  /// unsigned arithmetic may be meant to.
  static constexpr bool grows = Used::value && stl::is_integral_v<wide> && sizeof(wide) < 8 &&
                                !is_extreme<Combine> && (is_sum<Combine> || !is_unsigned_word);

public:
  using type =
      stl::conditional_t<grows, stl::conditional_t<is_unsigned_word, uint64_t, int64_t>, wide>;

  /// Whether results may be brought into the total's range. Their order stays, and so their extreme
  /// is the same, once stored.
  static constexpr bool keeps_order =
      is_extreme<Combine> && !Used::value && stl::is_same_v<type, Known>;

  /// Whether results of this type can join the total. If not, one static_assert says why.
  template <class Result>
  static LOCKSTEP_HOST_DEVICE constexpr bool admits() {
    using To = number_in<type>;
    using From = number_in<Result>;
    if constexpr (!is_number<To> || !is_number<From> || keeps_order ||
                  ((!is_implied || !Used::value) && stl::is_same_v<To, bool>)) {
      return true;
    } else if constexpr (is_real<From> && !is_real<To>) {
      static_assert(sizeof(Result) == 0,
                    "lockstep: floating-point results would be combined as integers; round them to "
                    "integers in the op, give sum_to or atomic_add a floating-point target, or "
                    "give reduce_to or row_reduce an identity such as 0.0F");
      return false;
    } else {
      constexpr bool rounds = is_real<To> && !is_real<From> && !stl::is_integral_v<Known>;
      constexpr bool keeps = detail::holds<To, From>() || rounds || may_wrap<To, From>();
      static_assert(keeps, "lockstep: results would be narrowed before they are combined; convert "
                           "them in the op, use a target of their type, or use reduce_to or "
                           "row_reduce with an identity of their type");
      return keeps;
    }
  }

  /// Whether a function that takes the total as a Parameter would lose some of it, given results of
  /// this type. An integer that only its sign or its growth keeps from fitting is checked when the
  /// call runs. A function that Combines has to be as wide as a target of its kind.
  template <class Parameter, class Result, bool Combines>
  static LOCKSTEP_HOST_DEVICE constexpr bool is_lost_in() {
    using declared = stl::conditional_t<is_extreme<Combine>, Known, start>;
    constexpr bool cuts_target =
        Combines && is_real<Known> == is_real<start> && cuts<Parameter, Known>();
    constexpr bool counts = is_implied && !is_extreme<Combine> && stl::is_integral_v<Parameter> &&
                            !stl::is_same_v<Parameter, bool>;
    return is_number<type> &&
           (cuts<Parameter, declared>() || cuts<Parameter, number_in<Result>>() || cuts_target ||
            (counts && sizeof(Parameter) < 4));
  }

private:
  /// Whether an integer result may change its sign or lose its high bits on its way into the total.
  template <class To, class From>
  static LOCKSTEP_HOST_DEVICE constexpr bool may_wrap() {
    constexpr bool is_wide = sizeof(To) >= sizeof(From);
    constexpr bool only_stored = !Used::value && stl::is_integral_v<Known>;
    if constexpr (is_real<To> || is_extreme<Combine>) {
      return false;
    } else if constexpr (is_implied) {
      return is_wide || only_stored;
    } else if constexpr (is_modular<Combine>) {
      return stl::is_unsigned_v<To> ? is_wide || only_stored : is_wide && only_stored;
    } else { // only where the caller's own parameters say so
      return is_wide && (stl::is_unsigned_v<To> || only_stored) &&
             detail::takes_as<any_unsigned, Combine, 0>(type_list<const To&, const To&>{});
    }
  }

  template <class Parameter, class Number>
  static LOCKSTEP_HOST_DEVICE constexpr bool cuts() {
    if constexpr (!is_number<Parameter> || !is_number<Number>) {
      return false;
    } else if constexpr (is_real<Number> || is_small_float<Parameter> ||
                         stl::is_same_v<Parameter, bool>) {
      return !detail::holds<Parameter, Number>();
    } else {
      return stl::is_integral_v<Parameter> && sizeof(Parameter) < sizeof(Number);
    }
  }
};

/// For results that are added to elements of type T.
template <class T>
using added_in = total_type<plus, implied, T, stl::false_type>;

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ARITHMETIC_TOTAL_TYPE_HPP
