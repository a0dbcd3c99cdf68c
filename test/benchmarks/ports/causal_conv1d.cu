// A depthwise convolution of four taps along time, a bias and SiLU, over bf16 [batch, time,
// channels]. It opens each Mamba block. The input has three earlier steps in front, and the weights
// are [channels, 4].
#include "by_hand.cuh"

namespace ports::causal_conv1d {

using taps = array<float, 4>;
struct job {
  int batch, steps, channels; // channels are a multiple of 8
  const bf16 *x, *weights, *bias;
};

__device__ float convolved(taps x, taps w, float bias) {
  const float v = bias + x[0] * w[0] + x[1] * w[1] + x[2] * w[2] + x[3] * w[3];
  return __fdividef(v, 1 + __expf(-v));
}

// A thread keeps the weights of eight channels, and slides its window over eight steps.
__global__ void kernel(job j, bf16* y) {
  const unsigned c = (blockIdx.x * 128 + threadIdx.x) * 8;
  const unsigned first = blockIdx.y * 8;
  if (c >= j.channels) {
    return;
  }
  const auto w = *reinterpret_cast<const pack<bf16, 32>*>(j.weights + c * 4);
  const floats bias = load8(j.bias + c);
  const bf16* x = j.x + (static_cast<i64>(blockIdx.z) * (j.steps + 3) + first) * j.channels + c;
  floats older = load8(x);
  floats old = load8(x + j.channels);
  floats last = load8(x + 2 * j.channels);
  for (i64 t = 0; t < 8 && first + t < j.steps; ++t) {
    const floats now = load8(x + (t + 3) * j.channels);
    floats v;
    for (int i = 0; i < 8; ++i) {
      v[i] = convolved({older[i], old[i], last[i], now[i]},
                       {w[4 * i], w[4 * i + 1], w[4 * i + 2], w[4 * i + 3]}, bias[i]);
    }
    store8(y + (static_cast<i64>(blockIdx.z) * j.steps + first + t) * j.channels + c, v);
    older = old;
    old = last;
    last = now;
  }
}
void by_hand(job j, bf16* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.channels / 8, 128), blocks_for(j.steps, 8), j.batch), 128, 0,
           stream>>>(j, y);
}

void with_lockstep(job j, bf16* y, cudaStream_t stream) {
  const auto x = [&](int tap) {
    return view(j.x, {j.batch, j.steps + 3, j.channels}).slice(1, tap, tap + j.steps);
  };
  const auto w = [&](int tap) { return view(j.weights + tap, {j.channels}, {4}); };
  must(lockstep::transform_strided(
      tuple{x(0), x(1), x(2), x(3), w(0), w(1), w(2), w(3), view(j.bias, {j.channels})},
      view(y, {j.batch, j.steps, j.channels}),
      [] __device__(float a, float b, float c, float d, float wa, float wb, float wc, float wd,
                    float bias) { return convolved({a, b, c, d}, {wa, wb, wc, wd}, bias); },
      stream));
}
void with_bundles(job j, bf16* y, cudaStream_t stream) {
  using lockstep::repeated;
  const view windows(j.x, {j.batch, j.steps, j.channels, 4},
                     {(j.steps + 3) * i64{j.channels}, j.channels, 1, j.channels});
  must(lockstep::transform_strided(
      tuple{windows.bundle<4>(), repeated{view(j.weights, {j.channels, 4}).bundle<4>()},
            repeated{view(j.bias, {j.channels})}},
      view(y, {j.batch, j.steps, j.channels}),
      [] __device__(taps x, taps w, float bias) { return convolved(x, w, bias); }, stream));
}

void compare(const char* name, int batch, int steps, int channels) {
  const i64 count = i64{batch} * steps * channels;
  const i64 inputs = i64{batch} * (steps + 3) * channels;
  const job j{batch,
              steps,
              channels,
              uniform<bf16>(inputs, -2, 2, 1),
              uniform<bf16>(4 * i64{channels}, -1, 1, 2),
              uniform<bf16>(channels, -1, 1, 3)};
  compare_outputs<bf16>(name, 2 * (inputs + count), count, 1e-2,
                        {[&](bf16* y, cudaStream_t s) { by_hand(j, y, s); },
                         [&](bf16* y, cudaStream_t s) { with_lockstep(j, y, s); },
                         [&](bf16* y, cudaStream_t s) { with_bundles(j, y, s); }});
}

void port() {
  compare("causal_conv1d 8 x 4096 steps", 8, 4096, 5120);
  compare("causal_conv1d 32 x 1 step", 32, 1, 5120);
}
const listed entry("causal_conv1d", kind::map, port);

} // namespace ports::causal_conv1d
