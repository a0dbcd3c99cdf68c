// One function over tensors that may be broadcast, sliced and transposed.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_TRANSFORM_STRIDED_CUH
#  define LOCKSTEP_TRANSFORM_STRIDED_CUH

#  include "detail/strided/call.hpp"
#  include "operands.hpp"
#  include "reductions.hpp"
#  include "segments.hpp"
#  include "status.hpp"
#  include "view.hpp"
#  include "where.hpp"

LOCKSTEP_BEGIN
inline namespace LOCKSTEP_PER_BUILD {

/// As `transform`, for each coordinate of the shape that the outputs share. Inputs broadcast to
/// that shape as in NumPy; with no view among the outputs, they broadcast to each other.
///
/// Operands are views, mdspans, `position`, `coordinate`, `scalar`, `discard` and reductions. An
/// output may be exactly an input, or interleave with one. Shared elements are refused.
template <class Inputs, class Outputs, class Op, class Where,
          detail::if_runs<Where, detail::family::strided, Inputs, Outputs, Op> = 0>
status transform_strided(const Inputs& inputs, const Outputs& outputs, Op op, Where&& where) {
  return detail::run_call("transform_strided", detail::strided_call{}, inputs, outputs, op, where);
}

/// As transform_strided, for the items where `predicate` holds. The others keep their values, and
/// the op never sees them.
template <class Inputs, class Outputs, class Predicate, class Op, class Where,
          detail::if_runs<Where, detail::family::strided, Inputs, Outputs, Predicate, Op> = 0>
status transform_strided_if(const Inputs& inputs, const Outputs& outputs, Predicate predicate,
                            Op op, Where&& where) {
  return detail::run_call("transform_strided_if", detail::strided_call{}, inputs, outputs,
                          detail::guard(predicate, op), where);
}

// The same two on the default stream, or on a stream written as 0.

template <class Inputs, class Outputs, class Op>
status transform_strided(const Inputs& inputs, const Outputs& outputs, Op op,
                         cudaStream_t stream = nullptr) {
  return lockstep::transform_strided(inputs, outputs, op, tuned{stream});
}

template <class Inputs, class Outputs, class Predicate, class Op>
status transform_strided_if(const Inputs& inputs, const Outputs& outputs, Predicate predicate,
                            Op op, cudaStream_t stream = nullptr) {
  return lockstep::transform_strided_if(inputs, outputs, predicate, op, tuned{stream});
}

} // namespace LOCKSTEP_PER_BUILD
LOCKSTEP_END

#endif // LOCKSTEP_TRANSFORM_STRIDED_CUH
