// Backward norms with the gradients of their weights, as in docs/rows.md and examples/pytorch.
#include "ours.cuh"

namespace peers {

extern "C" int rms_norm_backward(const bf16* x, const bf16* dy, const bf16* weight,
                                 const float* scales, bf16* dx, bf16* dweight, void* scratch,
                                 long rows, long length, cudaStream_t stream) {
  const float share = share_of(length);
  return reported(lockstep::transform_rows(
      tuple{view(x, {rows, length}), view(dy, {rows, length}), view(weight, {length}),
            view(scales, {rows, 1})},
      tuple{view(dx, {rows, length}), sum_to{view(dweight, {1, length})}},
      row_sum{[share] __device__(float v, float g, float w, float scale) {
        return g * w * v * scale * share;
      }},
      [] __device__(float v, float g, float w, float scale, float mean) {
        return tuple{(g * w - v * scale * mean) * scale, g * v * scale};
      },
      with(stream, scratch)));
}

extern "C" int layer_norm_backward(const bf16* x, const bf16* dy, const bf16* weight,
                                   const moments* saved, bf16* dx, bf16* dweight, bf16* dbias,
                                   void* scratch, long rows, long length, cudaStream_t stream) {
  const float share = share_of(length);
  return reported(lockstep::transform_rows(
      tuple{view(x, {rows, length}), view(dy, {rows, length}), view(weight, {length}),
            view(saved, {rows, 1})},
      tuple{view(dx, {rows, length}), sum_to{view(dweight, {1, length})},
            sum_to{view(dbias, {1, length})}},
      row_sum{[] __device__(float v, float g, float w, moments row) {
        return float2{g * w, g * w * ((v - row.mean) * row.scale)};
      }}.then([share] __device__(float2 sums) { return float2{sums.x * share, sums.y * share}; }),
      [] __device__(float v, float g, float w, moments row, float2 means) {
        const float normal = (v - row.mean) * row.scale;
        return tuple{(g * w - means.x - normal * means.y) * row.scale, g * normal, g};
      },
      with(stream, scratch)));
}

} // namespace peers
