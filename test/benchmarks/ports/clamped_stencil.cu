// The 5-point and the 7-point Laplacian of a whole f32 grid, whose edges repeat their own values.
// That is an insulated wall in a heat or a pressure solver.
#include "by_hand.cuh"

namespace ports::clamped_stencil {

struct job {
  int depth, height, width; // a depth of 1 picks the 5-point stencil
  const float* x;
};

// One thread for each point. The caches serve the neighbours.
template <bool Deep>
__global__ void kernel(job j, float* __restrict__ y) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  const int row = blockIdx.y * 4 + threadIdx.y;
  const int layer = blockIdx.z;
  if (column >= j.width || row >= j.height) {
    return;
  }
  const i64 plane = i64{j.height} * j.width;
  const i64 i = layer * plane + row * j.width + column;
  const auto near = [&](bool exists, i64 step) { return __ldg(j.x + i + (exists ? step : 0)); };
  const float ring = near(row > 0, -j.width) + near(row < j.height - 1, j.width) +
                     near(column > 0, -1) + near(column < j.width - 1, 1);
  y[i] =
      Deep ? ring + near(layer > 0, -plane) + near(layer < j.depth - 1, plane) - 6 * near(false, 0)
           : ring - 4 * near(false, 0);
}
void by_hand(job j, float* y, cudaStream_t stream) {
  const dim3 grid(blocks_for(j.width, 64), blocks_for(j.height, 4), j.depth);
  (j.depth > 1 ? kernel<true> : kernel<false>)<<<grid, dim3(64, 4), 0, stream>>>(j, y);
}

constexpr auto clamp = lockstep::border::clamp;

auto plane_of(job j) {
  return view(j.x, {j.height, j.width}).pad(0, 1, 1, clamp).pad(1, 1, 1, clamp);
}
auto volume_of(job j) {
  return view(j.x, {j.depth, j.height, j.width})
      .pad(0, 1, 1, clamp)
      .pad(1, 1, 1, clamp)
      .pad(2, 1, 1, clamp);
}

void five_from_slices(job j, float* y, cudaStream_t stream) {
  const auto at = [&](int down, int right) {
    return plane_of(j).slice(0, down, down + j.height).slice(1, right, right + j.width);
  };
  must(lockstep::transform_strided(
      tuple{at(1, 1), at(0, 1), at(2, 1), at(1, 0), at(1, 2)}, view(y, {j.height, j.width}),
      [] __device__(float centre, float north, float south, float west, float east) {
        return north + south + west + east - 4 * centre;
      },
      stream));
}
void five_from_windows(job j, float* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      plane_of(j).window(0, 3).window(1, 3).bundle<3, 3>(), view(y, {j.height, j.width}),
      [] __device__(array<float, 9> p) { return p[1] + p[7] + p[3] + p[5] - 4 * p[4]; }, stream));
}

void seven_from_slices(job j, float* y, cudaStream_t stream) {
  const auto at = [&](int back, int down, int right) {
    return volume_of(j)
        .slice(0, back, back + j.depth)
        .slice(1, down, down + j.height)
        .slice(2, right, right + j.width);
  };
  must(lockstep::transform_strided(
      tuple{at(1, 1, 1), at(1, 0, 1), at(1, 2, 1), at(1, 1, 0), at(1, 1, 2), at(0, 1, 1),
            at(2, 1, 1)},
      view(y, {j.depth, j.height, j.width}),
      [] __device__(float centre, float north, float south, float west, float east, float front,
                    float back) { return north + south + west + east + front + back - 6 * centre; },
      stream));
}
void seven_from_windows(job j, float* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      volume_of(j).window(0, 3).window(1, 3).window(2, 3).bundle<3, 3, 3>(),
      view(y, {j.depth, j.height, j.width}),
      [] __device__(array<float, 27> p) {
        return p[10] + p[16] + p[12] + p[14] + p[4] + p[22] - 6 * p[13];
      },
      stream));
}

void compare(const char* name, int depth, int height, int width) {
  const i64 count = i64{depth} * height * width;
  const job j{depth, height, width, uniform<float>(count, -1, 1, 1)};
  const bool deep = depth > 1;
  compare_outputs<float>(
      name, 8 * count, count, 1e-5,
      {[&](float* y, cudaStream_t s) { by_hand(j, y, s); },
       [&](float* y, cudaStream_t s) { (deep ? seven_from_slices : five_from_slices)(j, y, s); },
       [&](float* y, cudaStream_t s) {
         (deep ? seven_from_windows : five_from_windows)(j, y, s);
       }});
}

const listed five("clamped_stencil 5", kind::stencil_2d, [] {
  compare("clamped 5-point 8192 x 8192", 1, 8192, 8192);
  compare("clamped 5-point 512 x 512", 1, 512, 512);
});
const listed seven("clamped_stencil 7", kind::stencil_3d,
                   [] { compare("clamped 7-point 384 x 512 x 512", 384, 512, 512); });

} // namespace ports::clamped_stencil
