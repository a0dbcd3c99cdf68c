// Summarises each row of a tensor, then maps it: norms, softmax, scaled quantisation.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_TRANSFORM_ROWS_CUH
#  define LOCKSTEP_TRANSFORM_ROWS_CUH

#  include "detail/row_call/call.hpp"
#  include "operands.hpp"
#  include "reductions.hpp"
#  include "status.hpp"
#  include "summaries.hpp"
#  include "view.hpp"
#  include "where.hpp"

LOCKSTEP_BEGIN
inline namespace LOCKSTEP_PER_BUILD {

/// As `transform_strided`, with an op that takes its items and then the result of each of
/// `summaries` for their row. A row is the last axis of the call's shape, or the axes that
/// `across` names, and may have any length.
///
/// `summaries` is one of those in summaries.hpp, or a tuple of them, worked out in order. A tuple
/// within that shares a pass, and a `per_item` may come first. The op is called once for each item.
/// A `per_row` output may be exactly an input.
template <class Inputs, class Outputs, class Summaries, class Op, class Where,
          detail::if_runs<Where, detail::family::rows, Inputs, Outputs> = 0,
          detail::if_rows_run<Where, Inputs, Summaries, Op> = 0>
status transform_rows(const Inputs& inputs, const Outputs& outputs, const Summaries& summaries,
                      Op op, Where&& where) {
  return detail::run_call("transform_rows", detail::rows_call_of(summaries), inputs, outputs, op,
                          where);
}

/// The same on the default stream, or on a stream written as 0.
template <class Inputs, class Outputs, class Summaries, class Op>
status transform_rows(const Inputs& inputs, const Outputs& outputs, const Summaries& summaries,
                      Op op, cudaStream_t stream = nullptr) {
  return lockstep::transform_rows(inputs, outputs, summaries, op, tuned{stream});
}

} // namespace LOCKSTEP_PER_BUILD
LOCKSTEP_END

#endif // LOCKSTEP_TRANSFORM_ROWS_CUH
