// How an op's arguments and results must look, for the kernel and for the CPU loop alike.
#ifndef LOCKSTEP_DETAIL_RESULTS_HPP
#define LOCKSTEP_DETAIL_RESULTS_HPP

#include "operand_traits.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class... Ts>
struct type_list {};

/// The op of transform_if: an item is written only where the predicate holds.
template <class Predicate, class Op>
struct guarded {
  Predicate predicate;
  Op op;
};

template <class Op>
inline constexpr bool is_guarded = false;
template <class Predicate, class Op>
inline constexpr bool is_guarded<guarded<Predicate, Op>> = true;

template <class F, class... Arguments>
using call_result = decltype(stl::declval<F&>()(stl::declval<Arguments>()...));
template <class T>
using divmod_members = decltype(stl::declval<T&>().quotient, stl::declval<T&>().remainder);

/// How many values a result holds, or -1 if it is no group of values.
template <class Result>
LOCKSTEP_HOST_DEVICE constexpr int values_in() {
  if constexpr (compiles<size_of_tuple, plain<Result>>) {
    return static_cast<int>(tuple_size<Result>);
  } else {
    return compiles<divmod_members, plain<Result>> ? 2 : -1;
  }
}

/// Whether a result is the value for the one output, and no group to take apart. A tuple of one
/// is a group, unless the output itself takes such tuples.
template <class Result, class... Targets>
inline constexpr bool is_lone_value =
    sizeof...(Targets) == 1 &&
    (values_in<Result>() != 1 || (stl::is_assignable_v<Targets, Result> && ...));

/// The part of `result` that goes to output At.
template <size_t At, bool Lone, class Result>
LOCKSTEP_HOST_DEVICE constexpr decltype(auto) result_for(Result&& result) {
  if constexpr (Lone) {
    return static_cast<Result&&>(result);
  } else if constexpr (compiles<size_of_tuple, plain<Result>>) {
    return stl::get<At>(static_cast<Result&&>(result));
  } else if constexpr (At == 0) {
    return (result.quotient);
  } else {
    return (result.remainder);
  }
}

template <class Result>
inline constexpr bool holds_references = false;
template <class... Ts>
inline constexpr bool holds_references<stl::tuple<Ts...>> = (stl::is_reference_v<Ts> || ...);
template <class A, class B>
inline constexpr bool holds_references<stl::pair<A, B>> = holds_references<stl::tuple<A, B>>;

struct by_value {
  LOCKSTEP_ANY_CALLEE
  template <class T>
  LOCKSTEP_HOST_DEVICE plain<T> operator()(T&& part) const {
    return static_cast<T&&>(part);
  }
};

/// A result whose parts no longer refer to the op's arguments, which writing an output may change.
LOCKSTEP_ANY_CALLEE
template <class Result>
LOCKSTEP_HOST_DEVICE decltype(auto) detach(Result&& result) {
  if constexpr (holds_references<plain<Result>>) {
    return lockstep::tuple_transform(by_value{}, static_cast<Result&&>(result));
  } else {
    return static_cast<Result&&>(result);
  }
}

/// `target = value`. Between numbers the conversion is spelled out, since it is what the caller
/// asked for.
LOCKSTEP_ANY_CALLEE
template <class Target, class Value>
LOCKSTEP_HOST_DEVICE void assign(Target&& target, Value&& value) {
  if constexpr (stl::is_arithmetic_v<plain<Target>> && stl::is_arithmetic_v<plain<Value>>) {
    target = static_cast<plain<Target>>(value); // NOLINT(bugprone-signed-char-misuse)
  } else {
    static_cast<Target&&>(target) = static_cast<Value&&>(value);
  }
}

/// What a discarded result is assigned to.
struct sink {
  template <class T>
  LOCKSTEP_HOST_DEVICE sink& operator=(const T& /*dropped*/) {
    return *this;
  }
};

template <class Target, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool is_lost();

template <class Target, class Value, size_t... At>
LOCKSTEP_HOST_DEVICE constexpr bool is_part_lost(stl::index_sequence<At...>) {
  constexpr bool whole = values_in<Value>() != static_cast<int>(sizeof...(At));
  return (detail::is_lost<stl::tuple_element_t<At, Target>,
                          decltype(detail::result_for<At, whole>(stl::declval<Value>()))>() ||
          ...);
}

/// Whether `target = value` only changes a temporary. Unlike a proxy, a temporary cannot be
/// assigned while const, and can be made from the value.
template <class Target, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool is_lost() {
  if constexpr (stl::is_reference_v<Target>) {
    return false;
  } else if constexpr (compiles<size_of_tuple, Target>) {
    return detail::is_part_lost<Target, Value>(indices_of<Target>());
  } else {
    return !stl::is_empty_v<Target> && !stl::is_assignable_v<const Target, Value> &&
           stl::is_convertible_v<plain<Value>, Target>;
  }
}

template <class T>
inline constexpr bool is_std_tuple = compiles<size_of_std_tuple, plain<T>> && values_in<T>() < 0;

template <size_t At, class Result, class... Targets>
using part_of =
    decltype(detail::result_for<At, is_lone_value<Result, Targets...>>(stl::declval<Result>()));

enum class mistake : unsigned char { none, count, type, std_tuple, temporary };

template <class Result, size_t... At, class... Targets>
LOCKSTEP_HOST_DEVICE constexpr mistake mistake_in(stl::index_sequence<At...>,
                                                  type_list<Targets...>) {
  constexpr int outputs = sizeof...(Targets);
  if constexpr (stl::is_void_v<Result>) {
    return outputs == 0 ? mistake::none : mistake::count;
  } else if constexpr (!is_lone_value<Result, Targets...> && values_in<Result>() != outputs) {
    return is_std_tuple<Result> ? mistake::std_tuple : mistake::count;
  } else if constexpr (!(stl::is_assignable_v<Targets, part_of<At, Result, Targets...>> && ...)) {
    return (is_std_tuple<part_of<At, Result, Targets...>> || ...) ? mistake::std_tuple
                                                                  : mistake::type;
  } else {
    return (detail::is_lost<Targets, part_of<At, Result, Targets...>>() || ...) ? mistake::temporary
                                                                                : mistake::none;
  }
}

template <class Result, class... Targets>
LOCKSTEP_HOST_DEVICE constexpr bool check_result() {
  constexpr mistake found =
      detail::mistake_in<Result>(stl::index_sequence_for<Targets...>{}, type_list<Targets...>{});
  static_assert(found != mistake::count, "lockstep: the op must return one value for each output");
  static_assert(found != mistake::type,
                "lockstep: a result of the op cannot be assigned to its output");
  static_assert(found != mistake::std_tuple,
                "lockstep: several results must come as a cuda::std::tuple, cuda::std::pair or "
                "cuda::std::array, not as one from std");
  static_assert(found != mistake::temporary,
                "lockstep: an output is const, or its iterator yields temporaries");
  return found == mistake::none;
}

/// Whether F, which cannot take these arguments, could if it were allowed to change them.
template <class F, class... Arguments>
LOCKSTEP_HOST_DEVICE constexpr bool check_read_only() {
  constexpr bool writes = compiles<call_result, F, plain<Arguments>&...> ||
                          compiles<call_result, F, plain<Arguments>...>;
  static_assert(!writes, "lockstep: arguments are read-only; take them by value or by const "
                         "reference, and return the new values");
  return !writes;
}

/// Checks an op against its arguments and against its outputs' `out[i]` types. A mistake gives one
/// static_assert, and `valid` lets callers skip the code that would add more errors.
template <class Op, class Arguments, class Targets>
struct signature;

template <class Op, class... Arguments, class... Targets>
struct signature<Op, type_list<Arguments...>, type_list<Targets...>> {
  static LOCKSTEP_HOST_DEVICE constexpr bool check() {
    if constexpr (compiles<call_result, Op, Arguments...>) {
      return detail::check_result<call_result<Op, Arguments...>, Targets...>();
    } else {
      static_assert(!detail::check_read_only<Op, Arguments...>(),
                    "lockstep: the op must take one argument for each input, of a type that the "
                    "input's items convert to");
      return false;
    }
  }
  static constexpr bool valid = check();
};

template <class Predicate, class Op, class... Arguments, class... Targets>
struct signature<guarded<Predicate, Op>, type_list<Arguments...>, type_list<Targets...>> {
  static LOCKSTEP_HOST_DEVICE constexpr bool check() {
    if constexpr (compiles<call_result, Predicate, Arguments&...>) {
      constexpr bool decides = stl::is_constructible_v<bool, call_result<Predicate, Arguments&...>>;
      static_assert(decides, "lockstep: the predicate must return something that converts to bool");
      return signature<stl::conditional_t<decides, Op, void>, type_list<Arguments...>,
                       type_list<Targets...>>::valid;
    } else {
      static_assert(!detail::check_read_only<Predicate, Arguments...>(),
                    "lockstep: the predicate must take one argument for each input, of a type that "
                    "the input's items convert to");
      return false;
    }
  }
  static constexpr bool valid = check();
};

template <class... Arguments, class... Targets>
struct signature<void, type_list<Arguments...>, type_list<Targets...>> {
  static constexpr bool valid = false;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_RESULTS_HPP
