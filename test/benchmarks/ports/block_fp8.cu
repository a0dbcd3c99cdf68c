// Quantises a bf16 matrix to FP8 with one f32 scale for each block of 128 x 128.
// DeepSeek-style FP8 models store weights so, and training repeats it after each optimiser step.
#include "by_hand.cuh"

namespace ports::block_fp8 {

using e4m3 = __nv_fp8_e4m3;
struct job {
  int rows, width; // multiples of 128
  const bf16* x;
};

__device__ float scale_for(float top) {
  return fmaxf(top, 1e-12F) / 448;
}

// A block holds its tile in registers: each thread has eight items of four rows.
__global__ void __launch_bounds__(512) kernel(job j, e4m3* y, float* scales) {
  const i64 at =
      (blockIdx.y * 128LL + threadIdx.x / 16) * j.width + blockIdx.x * 128 + threadIdx.x % 16 * 8;
  floats v[4];
  float top = 0;
  for (int r = 0; r < 4; ++r) {
    v[r] = load8(j.x + at + r * 32LL * j.width);
  }
  for (auto& r : v) {
    for (int i = 0; i < 8; ++i) {
      top = fmaxf(top, fabsf(r[i]));
    }
  }
  const float scale = scale_for(block_max(top));
  const float inverse = 1 / scale;
  for (int r = 0; r < 4; ++r) {
    for (int i = 0; i < 8; ++i) {
      v[r][i] *= inverse;
    }
    store8(y + at + r * 32LL * j.width, v[r]);
  }
  if (threadIdx.x == 0) {
    scales[blockIdx.y * gridDim.x + blockIdx.x] = scale;
  }
}
void by_hand(job j, e4m3* y, float* scales, cudaStream_t stream) {
  kernel<<<dim3(j.width / 128, j.rows / 128), 512, 0, stream>>>(j, y, scales);
}

void with_lockstep(job j, e4m3* y, float* scales, cudaStream_t stream) {
  const auto tiles = [&](auto* data) {
    return view(data, {j.rows / 128, 128, j.width / 128, 128});
  };
  const auto top = lockstep::row_max{[] __device__(float v) { return fabsf(v); }};
  must(lockstep::transform_rows(
      tiles(j.x),
      tuple{tiles(y), lockstep::per_row{view(scales, {j.rows / 128, 1, j.width / 128, 1})}},
      lockstep::across({1, 3}, top.then([] __device__(float most) {
        return float2{scale_for(most), 1 / scale_for(most)};
      })),
      [] __device__(float v, float2 scale) { return tuple{e4m3(v * scale.y), scale.x}; }, stream));
}

void compare(const char* name, int rows, int width) {
  const i64 count = i64{rows} * width;
  const i64 tiles = count / (128 * 128);
  bf16* x = uniform<bf16>(count, -1, 1, 1);
  const int step = 4099; // outliers, so that the tiles' scales differ
  must(cudaMemcpy2D(x, 2 * step, uniform<bf16>(count / step, -9, 9, 2), 2, 2, count / step,
                    cudaMemcpyDeviceToDevice));
  const job j{rows, width, x};
  e4m3* want = zeros<e4m3>(count);
  e4m3* got = zeros<e4m3>(count);
  float* want_scales = zeros<float>(tiles);
  float* got_scales = zeros<float>(tiles);
  const auto hand = [&](cudaStream_t s) { by_hand(j, want, want_scales, s); };
  const auto ours = [&](cudaStream_t s) { with_lockstep(j, got, got_scales, s); };
  hand(nullptr);
  ours(nullptr);
  expect_near(name, got, want, count, 0);
  expect_near(name, got_scales, want_scales, tiles, 0);
  race(name, 3 * count, hand, ours);
}

void port() {
  compare("block_fp8 36864 x 7168", 36864, 7168);
  compare("block_fp8 512 x 7168", 512, 7168);
}
const listed entry("block_fp8", kind::shaped, port);

} // namespace ports::block_fp8
