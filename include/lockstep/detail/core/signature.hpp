// Checks an op against its arguments and outputs, with one clear error for each mistake.
#ifndef LOCKSTEP_DETAIL_CORE_SIGNATURE_HPP
#define LOCKSTEP_DETAIL_CORE_SIGNATURE_HPP
#pragma once

#include "results.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The op of a call with a predicate: an item is written only where the predicate holds.
template <class Predicate, class Op>
struct guarded {
  Predicate predicate;
  Op op;
};

template <class Op>
inline constexpr bool is_guarded = false;
template <class Predicate, class Op>
inline constexpr bool is_guarded<guarded<Predicate, Op>> = true;

template <class Target, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool is_lost();

template <class Target, class Value, size_t... At>
LOCKSTEP_HOST_DEVICE constexpr bool is_part_lost(stl::index_sequence<At...>) {
  constexpr bool whole = values_in<Value>() != static_cast<int>(sizeof...(At));
  return (detail::is_lost<stl::tuple_element_t<At, Target>,
                          decltype(detail::result_for<At, whole>(stl::declval<Value>()))>() ||
          ...);
}

/// Whether `target = value` can keep nothing: the target is const, or a temporary. Unlike a proxy,
/// a temporary cannot be assigned while const, and can be made from the value.
template <class Target, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool is_lost() {
  if constexpr (stl::is_reference_v<Target>) {
    return stl::is_const_v<stl::remove_reference_t<Target>>;
  } else if constexpr (stl::is_scalar_v<Target>) {
    return true;
  } else if constexpr (compiles<size_of_tuple, Target>) {
    return detail::is_part_lost<Target, Value>(indices_of<Target>());
  } else {
    return !stl::is_empty_v<Target> && !stl::is_assignable_v<const Target, Value> &&
           (stl::is_const_v<Target> || stl::is_convertible_v<plain<Value>, Target>);
  }
}

template <class T>
inline constexpr bool is_std_tuple = compiles<size_of_std_tuple, plain<T>> && values_in<T>() < 0;

enum class mistake : unsigned char { none, count, type, std_tuple, temporary };

template <class Result, size_t... At, class... Targets>
LOCKSTEP_HOST_DEVICE constexpr mistake mistake_in(stl::index_sequence<At...>,
                                                  type_list<Targets...>) {
  constexpr int outputs = sizeof...(Targets);
  if constexpr (stl::is_void_v<Result>) {
    return outputs == 0 ? mistake::none : mistake::count;
  } else if constexpr (!is_lone_value<Result, Targets...> && values_in<Result>() != outputs) {
    return is_std_tuple<Result> ? mistake::std_tuple : mistake::count;
  } else if constexpr ((detail::is_lost<Targets, part_of<At, Result, Targets...>>() || ...)) {
    return mistake::temporary;
  } else if constexpr (!(can_assign<Targets, part_of<At, Result, Targets...>> && ...)) {
    return (is_std_tuple<part_of<At, Result, Targets...>> || ...) ? mistake::std_tuple
                                                                  : mistake::type;
  } else {
    return mistake::none;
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

template <class Predicate, class... Arguments>
LOCKSTEP_HOST_DEVICE constexpr bool check_predicate() {
  if constexpr (compiles<call_result, Predicate, Arguments&...>) {
    using answer = call_result<Predicate, Arguments&...>;
    constexpr bool decides = stl::is_constructible_v<bool, answer>;
    static_assert(decides, "lockstep: the predicate must return something that converts to bool");
    return decides;
  } else {
    static_assert(!detail::check_read_only<Predicate, Arguments...>(),
                  "lockstep: the predicate must take one argument for each input, of a type that "
                  "the input's items convert to");
    return false;
  }
}

/// Checks an op against its arguments and against its outputs' `out[i]` types. A mistake gives one
/// static_assert, and the result lets callers skip the code that would add more errors.
template <class Op, class... Arguments, class... Targets>
LOCKSTEP_HOST_DEVICE constexpr bool check_op(type_list<Arguments...>, type_list<Targets...>) {
  if constexpr (is_guarded<Op>) {
    if constexpr (detail::check_predicate<decltype(Op::predicate), Arguments...>()) {
      return detail::check_op<decltype(Op::op)>(type_list<Arguments...>{}, type_list<Targets...>{});
    } else {
      return false;
    }
  } else if constexpr (compiles<call_result, Op, Arguments...>) {
    return detail::check_result<call_result<Op, Arguments...>, Targets...>();
  } else {
    static_assert(stl::is_same_v<Op, rejected> || !detail::check_read_only<Op, Arguments...>(),
                  "lockstep: the op must take one argument for each input, of a type that the "
                  "input's items convert to");
    return false;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_SIGNATURE_HPP
