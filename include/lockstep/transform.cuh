// One function over N flat inputs and M flat outputs.
//
// inputs, outputs  One operand, or a cuda::std::tuple of any number: pointers, random-access
//                  iterators, `position`, `scalar`, `discard` and reductions. An output may be
//                  exactly an input. Any other overlap with an output is refused.
// count            Any integer, or a `device_count`.
// where            A stream, anything that converts to one, a cuda::stream_ref, `tuned`,
//                  `workspace`, or `host`.
//
// No call throws or synchronises, and each can be captured in a graph. Only reductions allocate.
// With `host`, this header also works under a plain C++ compiler.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_TRANSFORM_CUH
#  define LOCKSTEP_TRANSFORM_CUH

#  include "detail/flat/call.hpp"
#  include "detail/flat/fill_op.hpp"
#  include "operands.hpp"
#  include "reductions.hpp"
#  include "status.hpp"
#  include "where.hpp"

LOCKSTEP_BEGIN
inline namespace LOCKSTEP_PER_BUILD {

/// `outputs[i]... = op(inputs[i]...)` for each i below `count`, in no promised order. The op
/// returns a tuple, pair or array for several outputs, the value for one, and nothing for none.
template <class Inputs, class Outputs, class Count, class Op, class Where,
          detail::if_runs<Where, detail::family::flat, Inputs, Outputs, Op> = 0>
status transform(Inputs inputs, Outputs outputs, Count count, Op op, Where&& where) {
  return detail::run_call("transform", detail::flat_call_for(count), inputs, outputs, op, where);
}

/// As transform, for the items where `predicate(inputs[i]...)` holds. The others keep their values,
/// and the op never sees them.
template <class Inputs, class Outputs, class Count, class Predicate, class Op, class Where,
          detail::if_runs<Where, detail::family::flat, Inputs, Outputs, Predicate, Op> = 0>
status transform_if(Inputs inputs, Outputs outputs, Count count, Predicate predicate, Op op,
                    Where&& where) {
  return detail::run_call("transform_if", detail::flat_call_for(count), inputs, outputs,
                          detail::guard(predicate, op), where);
}

/// `outputs[i]... = generator()` for each i below `count`.
template <
    class Outputs, class Count, class Generator, class Where,
    detail::if_runs<Where, detail::family::flat, ::cuda::std::tuple<>, Outputs, Generator> = 0>
status generate(Outputs outputs, Count count, Generator generator, Where&& where) {
  return detail::run_call("generate", detail::flat_call_for(count), ::cuda::std::tuple<>{}, outputs,
                          generator, where);
}

/// `outputs[i]... = value` for each i below `count`. A tuple, pair or array that the outputs cannot
/// take whole gives each its own part.
template <class Outputs, class Count, class Value, class Where,
          detail::if_runs<Where, detail::family::flat, ::cuda::std::tuple<>, Outputs> = 0>
status fill(Outputs outputs, Count count, Value value, Where&& where) {
  return detail::run_call("fill", detail::flat_call_for(count), ::cuda::std::tuple<>{}, outputs,
                          detail::fill_op_for<Value, Outputs>{value}, where);
}

// The same four on the default stream, or on a stream written as 0.

template <class Inputs, class Outputs, class Count, class Op>
status transform(Inputs inputs, Outputs outputs, Count count, Op op,
                 cudaStream_t stream = nullptr) {
  return lockstep::transform(inputs, outputs, count, op, tuned{stream});
}

template <class Inputs, class Outputs, class Count, class Predicate, class Op>
status transform_if(Inputs inputs, Outputs outputs, Count count, Predicate predicate, Op op,
                    cudaStream_t stream = nullptr) {
  return lockstep::transform_if(inputs, outputs, count, predicate, op, tuned{stream});
}

template <class Outputs, class Count, class Generator>
status generate(Outputs outputs, Count count, Generator generator, cudaStream_t stream = nullptr) {
  return lockstep::generate(outputs, count, generator, tuned{stream});
}

template <class Outputs, class Count, class Value>
status fill(Outputs outputs, Count count, Value value, cudaStream_t stream = nullptr) {
  return lockstep::fill(outputs, count, value, tuned{stream});
}

} // namespace LOCKSTEP_PER_BUILD
LOCKSTEP_END

#endif // LOCKSTEP_TRANSFORM_CUH
