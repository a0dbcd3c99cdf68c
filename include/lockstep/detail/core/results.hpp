// How an op's result is taken apart and assigned to its outputs.
#ifndef LOCKSTEP_DETAIL_CORE_RESULTS_HPP
#define LOCKSTEP_DETAIL_CORE_RESULTS_HPP
#pragma once

#include "../../tuple.hpp"
#include "arrays.hpp"

#ifndef __CUDACC_RTC__
#  include <utility>
#endif

LOCKSTEP_BEGIN
namespace detail {

template <class T>
using size_of_std_tuple = decltype(sizeof(std::tuple_size<T>));
template <class T>
using first_of = decltype(stl::get<0>(stl::declval<T&>()));
/// Valid for what can be taken apart. Newer CCCLs also know the size of std's tuples, but no more.
template <class T> // NOLINTNEXTLINE(modernize-type-traits): tuple_size_v is no soft error
using size_of_tuple = stl::enable_if_t<stl::tuple_size<T>::value == 0 || compiles<first_of, T>>;

/// One operand alone stands for a tuple of one.
LOCKSTEP_ANY_CALLEE
template <class Operand, stl::enable_if_t<!is_a<stl::tuple, Operand>, int> = 0>
LOCKSTEP_HOST_DEVICE stl::tuple<Operand> as_tuple(const Operand& operand) {
  return stl::tuple<Operand>{operand};
}

/// Operands are values, also where `tie` has made references of them.
LOCKSTEP_ANY_CALLEE
template <class... Operands>
LOCKSTEP_HOST_DEVICE decltype(auto) as_tuple(const stl::tuple<Operands...>& operands) {
  if constexpr ((stl::is_same_v<Operands, stl::decay_t<Operands>> && ...)) {
    return operands;
  } else {
    return stl::tuple<stl::decay_t<Operands>...>(operands);
  }
}

template <class Operands>
using tuple_of = plain<decltype(detail::as_tuple(stl::declval<Operands>()))>;

template <class T>
using divmod_members = decltype(stl::declval<T&>().quotient, stl::declval<T&>().remainder);

/// How many values a result holds, or -1 if it is no tuple or the like.
template <class Result>
LOCKSTEP_HOST_DEVICE constexpr int values_in() {
  if constexpr (compiles<size_of_tuple, plain<Result>>) {
    return static_cast<int>(tuple_size<Result>);
  } else {
    return compiles<divmod_members, plain<Result>> ? 2 : -1;
  }
}

/// Whether a result is the value for the one output, and nothing to take apart. A tuple of one
/// is taken apart, unless the output itself takes such tuples.
template <class Result, class... Targets>
inline constexpr bool is_lone_value =
    sizeof...(Targets) == 1 && (values_in<Result>() != 1 || (can_assign<Targets, Result> && ...));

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
  } else if constexpr (assigns_elements<Target, Value>) {
    LOCKSTEP_UNROLL
    for (size_t n = 0; n < elements_in<Target>; ++n) {
      detail::assign(target[n], value[n]);
    }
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

template <size_t At, class Result, class... Targets>
using part_of =
    decltype(detail::result_for<At, is_lone_value<Result, Targets...>>(stl::declval<Result>()));

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_RESULTS_HPP
