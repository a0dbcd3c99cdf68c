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
using size_of_tuple = decltype(stl::tuple_size<T>::value);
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

/// The part of `result` that goes to output I.
template <size_t I, bool Lone, class Result>
LOCKSTEP_HOST_DEVICE constexpr decltype(auto) result_for(Result&& result) {
  if constexpr (Lone) {
    return static_cast<Result&&>(result);
  } else if constexpr (compiles<size_of_tuple, plain<Result>>) {
    return stl::get<I>(static_cast<Result&&>(result));
  } else if constexpr (I == 0) {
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
    return tuple_transform(by_value{}, static_cast<Result&&>(result));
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

template <class Result, size_t... I, class... Targets>
LOCKSTEP_HOST_DEVICE constexpr bool check_result(stl::index_sequence<I...>, type_list<Targets...>) {
  constexpr bool lone = is_lone_value<Result, Targets...>;
  constexpr int outputs = sizeof...(Targets);
  constexpr bool sized =
      stl::is_void_v<Result> ? outputs == 0 : lone || values_in<Result>() == outputs;
  static_assert(sized, "lockstep: the op must return one value for each output");
  if constexpr (sized && outputs > 0) {
    constexpr bool assignable =
        (stl::is_assignable_v<Targets,
                              decltype(detail::result_for<I, lone>(stl::declval<Result>()))> &&
         ...);
    static_assert(assignable, "lockstep: a result of the op cannot be assigned to its output");
    return assignable;
  } else {
    return sized;
  }
}

/// Checks an op against its arguments and against its outputs' `out[i]` types. A mistake gives one
/// static_assert, and `valid` lets callers skip the code that would add more errors.
template <class Op, class Arguments, class Targets>
struct signature;

template <class Op, class... Arguments, class... Targets>
struct signature<Op, type_list<Arguments...>, type_list<Targets...>> {
  static LOCKSTEP_HOST_DEVICE constexpr bool check() {
    constexpr bool callable = compiles<call_result, Op, Arguments...>;
    static_assert(callable, "lockstep: the op must take one argument for each input");
    if constexpr (callable) {
      return detail::check_result<call_result<Op, Arguments...>>(
          stl::index_sequence_for<Targets...>{}, type_list<Targets...>{});
    } else {
      return false;
    }
  }
  static constexpr bool valid = check();
};

template <class Predicate, class Op, class... Arguments, class... Targets>
struct signature<guarded<Predicate, Op>, type_list<Arguments...>, type_list<Targets...>> {
  static constexpr bool callable = compiles<call_result, Predicate, Arguments&...>;
  static_assert(callable, "lockstep: the predicate must take one argument for each input");
  static constexpr bool valid =
      callable && signature<stl::conditional_t<callable, Op, void>, type_list<Arguments...>,
                            type_list<Targets...>>::valid;
};

template <class... Arguments, class... Targets>
struct signature<void, type_list<Arguments...>, type_list<Targets...>> {
  static constexpr bool valid = false;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_RESULTS_HPP
