// The arithmetic of one reduction or summary: how results join its total, and what becomes of that.
#ifndef LOCKSTEP_DETAIL_ARITHMETIC_RULE_HPP
#define LOCKSTEP_DETAIL_ARITHMETIC_RULE_HPP

#include "../core/faults.hpp"
#include "../core/parameters.hpp"
#include "total_type.hpp"

LOCKSTEP_CONVERSIONS_BEGIN
LOCKSTEP_BEGIN
namespace detail {

template <class T>
inline constexpr bool copies_as_bits =
    travels_as_bytes<T> || stl::is_trivially_copy_constructible_v<T>;
template <>
inline constexpr bool copies_as_bits<void> = false;

template <class To, class F, class... Arguments>
using yields = stl::enable_if_t<converts<To, plain<call_result<F, Arguments...>>>>;

/// A total that knows whether anything has joined it, and so needs no identity. Until then its bits
/// are zero. As words, it is only one word longer than a T.
template <class T>
struct flagged {
  uint32_t words[(sizeof(T) + 3) / 4];
  uint32_t any;

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE flagged of(const T& value) {
    flagged made{{}, 1};
    ::memcpy(made.words, &reinterpret_cast<const char&>(value), sizeof(T));
    return made;
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE T value() const {
    uninitialized<T> made;
    ::memcpy(static_cast<void*>(&made), words, sizeof(T));
    return made.value;
  }
};

inline constexpr int flag_bytes = 4;

template <class Combine, class Identity, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool needs_flag() {
  if constexpr (stl::is_same_v<Identity, implied>) {
    return !Combine::template has_identity<Value>;
  } else {
    return true; // it joins once, and so may be Thrust's `init`
  }
}

/// Whether such totals can be combined, in a reduction or a summary. If not, one static_assert says
/// why.
template <class Total, class Combine, bool Implied>
LOCKSTEP_HOST_DEVICE constexpr bool can_combine() {
  if constexpr (stl::is_arithmetic_v<Combine>) {
    static_assert(sizeof(Total) == 0, "lockstep: the order is reduce_to{target, combine, "
                                      "identity}, and row_reduce{f, combine, identity}");
    return false;
  } else if constexpr (Implied) {
    constexpr bool suits = Combine::template takes<Total>;
    static_assert(suits, "lockstep: a sum needs a target or terms that have a +, and a minimum or "
                         "maximum needs numbers; use reduce_to or row_reduce");
    return detail::can_combine<stl::conditional_t<suits, Total, int>, Combine, false>() && suits;
  } else {
    static_assert(copies_as_bits<Total>, "lockstep: a total must be trivially copyable");
    return copies_as_bits<Total>;
  }
}

/// Tests for `takes_as`.
template <class Type, class Result, bool Combines = false>
struct losing {
  template <class T>
  static constexpr bool passes = Type::template is_lost_in<T, Result, Combines>();
};
template <class Integer>
struct integer_like {
  template <class T>
  static constexpr bool passes =
      stl::is_integral_v<T> && !stl::is_same_v<T, bool> && sizeof(T) == sizeof(Integer) &&
      stl::is_signed_v<T> == stl::is_signed_v<Integer>;
};

/// The flags are types, so that `anywhere_in` sees the other parameters. The first four are those
/// of total_type.
template <class Combine, class Identity, class Known, class Used, class Then, class Accumulates>
struct reduction_rule {
  using typing = total_type<Combine, Identity, Known, Used>;
  using known = Known;
  /// What the caller's functions see, and what the library keeps of it.
  using value = typename typing::type;
  static constexpr bool is_flagged = detail::needs_flag<Combine, Identity, value>();
  using total = stl::conditional_t<is_flagged, flagged<value>, value>;

  static constexpr bool is_implied = stl::is_same_v<Identity, implied>;
  static constexpr bool accumulates = Accumulates::value;
  /// Whether a total that has been opened is all in its value.
  static constexpr bool is_plain_once_opened = !is_flagged || !is_implied;
  /// Whether the order of two totals changes no bit.
  static constexpr bool commutes = (stl::is_arithmetic_v<total> || is_pair<total>) &&
                                   (stl::is_same_v<Combine, plus> || is_extreme<Combine>);
  static constexpr bool may_not_fit =
      Used::value && stl::is_integral_v<value> && !stl::is_same_v<value, bool>;

  Identity start;
  Combine combine;
  Then then;
  stl::conditional_t<may_not_fit, fault_site, implied> faults{};

  LOCKSTEP_HOST_DEVICE void report_to([[maybe_unused]] const fault_site& site) {
    if constexpr (may_not_fit) {
      faults = site;
    }
  }

  /// The total of nothing, which changes no other.
  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE total identity() {
    if constexpr (is_flagged) {
      return {};
    } else {
      return Combine::template identity<value>();
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class T>
  static LOCKSTEP_EITHER_SIDE total total_of(const T& given) {
    if constexpr (is_flagged) {
      return total::of(detail::convert<value>(given));
    } else if constexpr (typing::keeps_order && stl::is_integral_v<value> &&
                         !stl::is_same_v<value, bool> && is_number<number_in<T>>) {
      return detail::saturate<value>(detail::convert<summed_as<number_in<T>>>(given));
    } else {
      return detail::convert<value>(given);
    }
  }

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE value value_of(const total& sum) {
    if constexpr (is_flagged) {
      return sum.value();
    } else {
      return sum;
    }
  }

  // A functor's call operator need not be const. It is never expected to change anything.

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE value combined(const value& a, const value& b) const {
    constexpr bool fits = compiles<yields, value, Combine, const value&, const value&>;
    static_assert(fits,
                  "lockstep: 'combine' must take two totals, and return what converts to one");
    if constexpr (fits) {
      return detail::convert<value>(const_cast<Combine&>(combine)(a, b));
    } else {
      return a;
    }
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total operator()(const total& a, const total& b) const {
    if constexpr (is_flagged) {
      return a.any == 0 ? b : b.any == 0 ? a : total::of(combined(a.value(), b.value()));
    } else {
      return combined(a, b);
    }
  }

  /// A total, with the caller's identity.
  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total opened(const total& sum) const {
    if constexpr (is_implied) {
      return sum;
    } else {
      return (*this)(total_of(start), sum);
    }
  }

  /// The same, and with the old value of its target if that is to join it.
  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_EITHER_SIDE total opened(const total& sum, [[maybe_unused]] const T& target) const {
    if constexpr (Accumulates::value) {
      return (*this)(total_of(target), opened(sum));
    } else {
      return opened(sum);
    }
  }

  /// Reports a total that is too large for F, which takes it as argument At.
  template <class F, size_t At, class Arguments>
  LOCKSTEP_EITHER_SIDE void check_fit([[maybe_unused]] const value& sum) const {
    if constexpr (may_not_fit) {
      if (!fits_taken<F, At, Arguments, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t,
                      int64_t, uint64_t>(sum)) {
        ptx::fail("lockstep: a total does not fit the integer type that a function takes it in");
        faults.note(" has the total ", sum,
                    ", which does not fit the integer type that a function takes it in");
      }
    }
  }

  /// Whether `then` wants a segment's length after the total.
  static LOCKSTEP_HOST_DEVICE constexpr bool takes_length() {
    if constexpr (compiles<call_result, Then, const value&>) {
      return false;
    } else {
      return compiles<call_result, Then, const value&, const int64_t&>;
    }
  }

  /// What `then` makes of a total that has been opened.
  LOCKSTEP_ANY_CALLEE
  template <class Result, class... Length>
  LOCKSTEP_EITHER_SIDE Result finish(const total& sum, const Length&... length) const {
    const value whole = value_of(sum);
    check_fit<Then, 0, type_list<const value&, const Length&...>>(whole);
    return detail::convert<Result>(const_cast<Then&>(then)(whole, length...));
  }

  /// The total of a segment comes with its length.
  LOCKSTEP_ANY_CALLEE
  template <class T, class... Length>
  LOCKSTEP_EITHER_SIDE void store(const total& sum, T& target,
                                  [[maybe_unused]] const Length&... length) const {
    if constexpr (sizeof...(Length) > 0 && !takes_length()) {
      store(sum, target);
    } else {
      constexpr bool fits = compiles<yields, T, Then, const value&, const Length&...>;
      constexpr bool has_then = !stl::is_same_v<Then, unchanged>;
      static_assert(fits || !has_then,
                    "lockstep: 'then' must take a total, or for a segment a total and then its "
                    "length, and return what converts to the element type of the target");
      static_assert(fits || has_then, "lockstep: the total does not convert to the element type of "
                                      "its target; add a 'then' that does that");
      if constexpr (fits) {
        target = finish<T>(sum, length...);
      }
    }
  }

  /// Whether nothing is lost of results of this type, up to and with `then`. If not, one
  /// static_assert says why.
  template <class Result>
  static LOCKSTEP_HOST_DEVICE constexpr bool admits() {
    if constexpr (!keeps<Result>()) {
      return false;
    } else if constexpr (Accumulates::value && !is_implied) {
      return keeps<Known>(); // the target's old value is one more result
    } else {
      return true;
    }
  }

private:
  template <class F, size_t At, class Arguments, class... Integers>
  static LOCKSTEP_EITHER_SIDE bool fits_taken(const value& sum) {
    return ((!is_checked_as<Integers, F, At, Arguments>() || detail::fits_in<Integers>(sum)) &&
            ...);
  }

  template <class Integer, class F, size_t At, class Arguments>
  static LOCKSTEP_HOST_DEVICE constexpr bool is_checked_as() {
    // Unsigned sums wrap around.
    if constexpr (detail::holds<Integer, value>() ||
                  (stl::is_unsigned_v<value> && stl::is_unsigned_v<Integer>)) {
      return false;
    } else {
      return detail::takes_as<integer_like<Integer>, F, At>(Arguments{});
    }
  }

  template <class Result>
  static LOCKSTEP_HOST_DEVICE constexpr bool keeps() {
    if constexpr (typing::template admits<Result>()) {
      using test = losing<typing, Result, true>;
      using two = type_list<const value&, const value&>;
      using last = stl::conditional_t<takes_length(), type_list<const value&, const int64_t&>,
                                      type_list<const value&>>;
      constexpr bool narrows = detail::takes_as<test, Combine, 0>(two{}) ||
                               detail::takes_as<test, Combine, 1>(two{}) ||
                               detail::takes_as<losing<typing, Result>, Then, 0>(last{});
      static_assert(!narrows,
                    "lockstep: 'combine' or 'then' would narrow the total; take it in a type that "
                    "holds it and the target's values, such as float, double or int64_t");
      return !narrows;
    } else {
      return false;
    }
  }
};

/// What a result is assigned to, in order to join `accumulator`.
template <class Rule>
struct joining {
  const Rule& rule;
  typename Rule::total& accumulator;

  LOCKSTEP_ANY_CALLEE
  template <class Result, stl::enable_if_t<converts<typename Rule::value, Result>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
  LOCKSTEP_EITHER_SIDE void operator=([[maybe_unused]] const Result& result) const {
    if constexpr (Rule::template admits<Result>()) {
      accumulator = rule(accumulator, Rule::total_of(result));
    }
  }
};

} // namespace detail
LOCKSTEP_END
LOCKSTEP_CONVERSIONS_END

#endif // LOCKSTEP_DETAIL_ARITHMETIC_RULE_HPP
