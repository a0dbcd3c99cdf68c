// The one invocation of the op, for the kernel and the CPU loop alike.
#ifndef LOCKSTEP_DETAIL_CORE_INVOCATION_HPP
#define LOCKSTEP_DETAIL_CORE_INVOCATION_HPP
#pragma once

#include "signature.hpp"

LOCKSTEP_CONVERSIONS_BEGIN
LOCKSTEP_BEGIN
namespace detail {

/// Code for both sides may call anything, so this shows the compiler an op that is for the host
/// alone. It is then reported once, and not for each kernel and width. Never run.
template <class F, class... Arguments>
LOCKSTEP_DEVICE void try_on_device(F& f, Arguments&&... arguments) {
  if constexpr (is_guarded<F>) {
    static_cast<void>(static_cast<bool>(f.predicate(arguments...)));
  } else {
    static_cast<void>(f(static_cast<Arguments&&>(arguments)...));
  }
}

template <size_t At>
using index_constant = stl::integral_constant<size_t, At>;

template <class Op, class... Arguments>
inline constexpr bool takes = compiles<call_result, Op, Arguments...>;
template <class Predicate, class Op, class... Arguments>
inline constexpr bool takes<guarded<Predicate, Op>, Arguments...> =
    takes<Predicate, Arguments&...> && takes<Op, Arguments...>;

/// Arrays reach an op as they are, if it takes them so.
template <class Op, class... Arguments>
LOCKSTEP_HOST_DEVICE constexpr auto arguments_for() {
  if constexpr (((elements_in<Arguments> == 0) && ...)) {
    return type_list<Arguments...>{};
  } else {
    return stl::conditional_t<takes<Op, Arguments...>, type_list<Arguments...>,
                              type_list<typename as_converting<Arguments>::type...>>{};
  }
}

/// Targets are the types of the outputs' `out[i]`. An op over zips has an invocation of its own,
/// which leads to this one.
template <bool OnDevice, class Op, class Arguments, class Targets>
struct invocation;

template <bool OnDevice, class Op, class... Arguments, class... Targets>
struct invocation<OnDevice, Op, type_list<Arguments...>, type_list<Targets...>> {
  static constexpr bool valid =
      detail::check_op<Op>(type_list<Arguments...>{}, type_list<Targets...>{});

  /// What output At gets. Declared only.
  template <size_t At, class F>
  static LOCKSTEP_HOST_DEVICE part_of<At, call_result<F, Arguments...>, Targets...> part(F* op);
  template <size_t At, class Predicate, class F>
  static LOCKSTEP_HOST_DEVICE part_of<At, call_result<F, Arguments...>, Targets...>
  part(guarded<Predicate, F>* op);

  /// Works one item: `put(index_constant<At>, value)` for each output, unless a predicate says no.
  LOCKSTEP_ANY_CALLEE
  template <class F, class Put>
  static LOCKSTEP_EITHER_SIDE void apply(F& op, [[maybe_unused]] const Put& put,
                                         Arguments&&... arguments) {
    if constexpr (OnDevice) {
      static_cast<void>(&try_on_device<F, Arguments...>);
    }
    if constexpr (is_guarded<F>) {
      if (op.predicate(arguments...)) {
        apply(op.op, put, static_cast<Arguments&&>(arguments)...);
      }
    } else if constexpr (sizeof...(Targets) == 0) {
      op(static_cast<Arguments&&>(arguments)...);
    } else {
      // One expression: the result may refer to an argument that was converted for the op.
      deliver<call_result<F, Arguments...>>(
          detail::detach(op(static_cast<Arguments&&>(arguments)...)), put,
          stl::index_sequence_for<Targets...>{});
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Result, class Detached, class Put, size_t... At>
  static LOCKSTEP_EITHER_SIDE void deliver(Detached&& result, const Put& put,
                                           stl::index_sequence<At...>) {
    (put(index_constant<At>{}, detail::result_for<At, is_lone_value<Result, Targets...>>(
                                   static_cast<Detached&&>(result))),
     ...);
  }
};

} // namespace detail
LOCKSTEP_END
LOCKSTEP_CONVERSIONS_END

#endif // LOCKSTEP_DETAIL_CORE_INVOCATION_HPP
