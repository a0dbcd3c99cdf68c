// BatchNorm in training: a reduction, then a map, as docs/rows.md advises for rows of several axes.
#include "ours.cuh"

namespace peers {

/// The variance comes from the sum of squares, which is cheaper and less exact than Welford's way.
extern "C" int batch_norm(const bf16* x, const float* weight, const float* bias, bf16* y,
                          float2* saved, void* scratch, long n, long c, long pixels,
                          long channels_last, cudaStream_t stream) {
  const auto images = [=](auto* data) {
    return channels_last ? view(data, {n, pixels, c}).permute({0, 2, 1})
                         : view(data, {n, c, pixels});
  };
  const float share = share_of(n * pixels);
  const lockstep::status found = lockstep::transform_strided(
      images(x), sum_to{view(saved, {1, c, 1})}.then([share] __device__(float2 total) {
        const float mean = total.x * share;
        return float2{mean, rsqrtf(total.y * share - mean * mean + epsilon)};
      }),
      [] __device__(float v) { return float2{v, v * v}; }, with(stream, scratch));
  if (!found.ok()) {
    return reported(found);
  }
  return reported(lockstep::transform_strided(
      tuple{images(x), view(saved, {c, 1}), view(weight, {c, 1}), view(bias, {c, 1})}, images(y),
      [] __device__(float v, float2 channel, float w, float b) {
        return (v - channel.x) * channel.y * w + b;
      },
      stream));
}

} // namespace peers
