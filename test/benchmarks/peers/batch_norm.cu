// BatchNorm in training. A row is one channel of all images.
#include "ours.cuh"

namespace peers {

extern "C" int batch_norm(const bf16* x, const float* weight, const float* bias, bf16* y,
                          float2* saved, void* scratch, long n, long c, long pixels,
                          long channels_last, cudaStream_t stream) {
  const auto images = [=](auto* data) {
    return channels_last ? view(data, {n, pixels, c}).permute({0, 2, 1})
                         : view(data, {n, c, pixels});
  };
  const auto channel =
      lockstep::row_moments{}.then([] __device__(lockstep::mean_variance<float> m) {
        return float2{m.mean, rsqrtf(m.variance + epsilon)};
      });
  return reported(lockstep::transform_rows(
      tuple{images(x), view(weight, {c, 1}), view(bias, {c, 1})},
      tuple{images(y), lockstep::per_row{view(saved, {1, c, 1})}},
      lockstep::across({0, 2}, channel),
      [] __device__(float v, float w, float b, float2 m) {
        return tuple{(v - m.x) * m.y * w + b, m};
      },
      with(stream, scratch)));
}

} // namespace peers
