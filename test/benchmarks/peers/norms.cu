// Forward norms, as in the library's examples.
#include "ours.cuh"

namespace peers {

extern "C" int rms_norm(const bf16* x, const bf16* weight, bf16* y, long rows, long length,
                        cudaStream_t stream) {
  const float share = share_of(length);
  return reported(lockstep::transform_rows(
      tuple{view(x, {rows, length}), view(weight, {length})}, view(y, {rows, length}),
      row_sum{[] __device__(float v, float) { return v * v; }}.then(
          [share] __device__(float sum) { return rsqrtf(sum * share + epsilon); }),
      [] __device__(float v, float w, float scale) { return v * scale * w; }, stream));
}

extern "C" int add_rms_norm(const bf16* x, const bf16* residual, const bf16* weight, bf16* y,
                            bf16* added, long rows, long length, cudaStream_t stream) {
  const float share = share_of(length);
  return reported(lockstep::transform_rows(
      tuple{view(x, {rows, length}), view(residual, {rows, length}), view(weight, {length})},
      tuple{view(y, {rows, length}), view(added, {rows, length})},
      row_sum{[] __device__(float v, float r, float) { return (v + r) * (v + r); }}.then(
          [share] __device__(float sum) { return rsqrtf(sum * share + epsilon); }),
      [] __device__(float v, float r, float w, float scale) {
        return tuple{(v + r) * scale * w, v + r};
      },
      stream));
}

} // namespace peers
