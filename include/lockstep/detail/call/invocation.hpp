// The one invocation of the op, for the kernel and the CPU loop alike.
#ifndef LOCKSTEP_DETAIL_CALL_INVOCATION_HPP
#define LOCKSTEP_DETAIL_CALL_INVOCATION_HPP

#include "signature.hpp"

LOCKSTEP_BEGIN
namespace detail {

// The only calls of an op. Each side has its own, so that the compiler sees an op for the other
// side, and reports it once instead of for each kernel and width.
struct device_side {
  template <class F, class... Arguments>
  static LOCKSTEP_DEVICE call_result<F, Arguments...> call(F& f, Arguments&&... arguments) {
    return f(static_cast<Arguments&&>(arguments)...);
  }
};

struct host_side {
  template <class F, class... Arguments>
  static call_result<F, Arguments...> call(F& f, Arguments&&... arguments) {
    return f(static_cast<Arguments&&>(arguments)...);
  }
};

template <size_t At>
using index_constant = stl::integral_constant<size_t, At>;

/// Targets are the types of the outputs' `out[i]`, and Indices number them.
template <class Side, class Arguments, class Targets, class Indices>
struct invocation;

template <class Side, class... Arguments, class... Targets, size_t... M>
struct invocation<Side, type_list<Arguments...>, type_list<Targets...>, stl::index_sequence<M...>> {
  template <class Op>
  static constexpr bool suits =
      detail::check_op<Op>(type_list<Arguments...>{}, type_list<Targets...>{});

  /// What output At gets from an op without a predicate.
  template <class Op, size_t At>
  using part = part_of<At, call_result<Op, Arguments...>, Targets...>;

  /// Works one item: `put(index_constant<M>, value)` for each output, unless a predicate says no.
  LOCKSTEP_ANY_CALLEE
  template <class Op, class Put>
  static LOCKSTEP_EITHER_SIDE void apply(Op& op, [[maybe_unused]] const Put& put,
                                         Arguments&&... arguments) {
    if constexpr (is_guarded<Op>) {
      if (Side::call(op.predicate, arguments...)) {
        apply(op.op, put, static_cast<Arguments&&>(arguments)...);
      }
    } else if constexpr (sizeof...(M) == 0) {
      Side::call(op, static_cast<Arguments&&>(arguments)...);
    } else {
      using result = call_result<Op, Arguments...>;
      auto&& returned = Side::call(op, static_cast<Arguments&&>(arguments)...);
      auto&& detached = detail::detach(static_cast<result&&>(returned));
      (put(index_constant<M>{}, detail::result_for<M, is_lone_value<result, Targets...>>(
                                    static_cast<decltype(detached)>(detached))),
       ...);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CALL_INVOCATION_HPP
