// The 7-point Laplacian of a 3-D f32 grid's interior, and the manual's 5-point recipe in 2-D.
// They are the inner step of heat, Poisson and wave solvers, and of multigrid smoothers.
#include "by_hand.cuh"

namespace ports::stencil_7_point {

// One thread for each point. The caches serve the neighbours.
__global__ void seven(const float* __restrict__ x, float* __restrict__ y, int height, int width) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  const int row = blockIdx.y * 4 + threadIdx.y;
  if (column < 1 || column >= width - 1 || row < 1 || row >= height - 1) {
    return;
  }
  const i64 plane = i64{height} * width;
  const i64 i = (blockIdx.z + 1) * plane + row * width + column;
  y[i] = x[i - plane] + x[i + plane] + x[i - width] + x[i + width] + x[i - 1] + x[i + 1] - 6 * x[i];
}
__global__ void five(const float* __restrict__ x, float* __restrict__ y, int height, int width) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  const int row = blockIdx.y * 4 + threadIdx.y;
  if (column < 1 || column >= width - 1 || row < 1 || row >= height - 1) {
    return;
  }
  const i64 i = static_cast<i64>(row) * width + column;
  y[i] = x[i - width] + x[i + width] + x[i - 1] + x[i + 1] - 4 * x[i];
}
void by_hand(const float* x, float* y, int depth, int height, int width, cudaStream_t stream) {
  const dim3 grid(blocks_for(width, 64), blocks_for(height, 4), depth == 1 ? 1 : depth - 2);
  (depth == 1 ? five : seven)<<<grid, dim3(64, 4), 0, stream>>>(x, y, height, width);
}

void seven_with_lockstep(const float* x, float* y, int depth, int height, int width,
                         cudaStream_t stream) {
  const auto at = [=](auto* data, int back, int down, int right) {
    return view(data, {depth, height, width})
        .slice(0, 1 + back, depth - 1 + back)
        .slice(1, 1 + down, height - 1 + down)
        .slice(2, 1 + right, width - 1 + right);
  };
  must(lockstep::transform_strided(
      tuple{at(x, 0, 0, 0), at(x, -1, 0, 0), at(x, 1, 0, 0), at(x, 0, -1, 0), at(x, 0, 1, 0),
            at(x, 0, 0, -1), at(x, 0, 0, 1)},
      at(y, 0, 0, 0),
      [] __device__(float centre, float front, float back, float north, float south, float west,
                    float east) { return front + back + north + south + west + east - 6 * centre; },
      stream));
}
void five_with_lockstep(const float* x, float* y, int height, int width, cudaStream_t stream) {
  const auto at = [=](auto* data, int down, int right) {
    return view(data, {height, width})
        .slice(0, 1 + down, height - 1 + down)
        .slice(1, 1 + right, width - 1 + right);
  };
  must(lockstep::transform_strided(
      tuple{at(x, 0, 0), at(x, -1, 0), at(x, 1, 0), at(x, 0, -1), at(x, 0, 1)}, at(y, 0, 0),
      [] __device__(float centre, float north, float south, float west, float east) {
        return north + south + west + east - 4 * centre;
      },
      stream));
}

// A depth of 1 picks the 5-point stencil.
void compare(const char* name, int depth, int height, int width) {
  const i64 count = static_cast<i64>(depth) * height * width;
  const float* x = uniform<float>(count, -1, 1, 1);
  compare_outputs<float>(name, 8 * count, count, 1e-5,
                         {[&](float* y, cudaStream_t s) { by_hand(x, y, depth, height, width, s); },
                          [&](float* y, cudaStream_t s) {
                            depth == 1 ? five_with_lockstep(x, y, height, width, s)
                                       : seven_with_lockstep(x, y, depth, height, width, s);
                          }});
}

void port() {
  compare("stencil_7_point 384 x 512 x 512", 384, 512, 512);
  compare("stencil_5_point 8192 x 8192", 1, 8192, 8192);
}
const listed entry("stencil_7_point", kind::map, port);

} // namespace ports::stencil_7_point
