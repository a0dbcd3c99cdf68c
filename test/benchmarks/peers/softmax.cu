// Softmax as in docs/rows.md, and the loss of examples/cross_entropy.cu without its gradient.
#include "ours.cuh"

namespace peers {

extern "C" int softmax(const bf16* x, bf16* y, void* scratch, long rows, long length,
                       cudaStream_t stream) {
  return reported(lockstep::transform_rows(
      view(x, {rows, length}), view(y, {rows, length}),
      row_exp_sum{}.then(
          [] __device__(exp_sum<float> row) { return float2{row.top, 1 / row.sum}; }),
      [] __device__(float v, float2 row) { return __expf(v - row.x) * row.y; },
      with(stream, scratch)));
}

extern "C" int cross_entropy(const bf16* logits, const long* labels, float* losses, void* scratch,
                             long rows, long length, cudaStream_t stream) {
  return reported(lockstep::transform_rows(
      tuple{view(logits, {rows, length}), view(labels, {rows, 1}), lockstep::coordinate{-1}},
      lockstep::per_row{view(losses, {rows})},
      cuda::std::make_tuple(tuple{
          row_exp_sum{},
          row_sum{[] __device__(float v, int label, int word) { return word == label ? v : 0; }}}),
      [] __device__(float, long, long, exp_sum<float> row, float labelled) {
        return row.top - labelled + __logf(row.sum);
      },
      with(stream, scratch)));
}

} // namespace peers
