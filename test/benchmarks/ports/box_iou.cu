// The intersection over union of every pair of two lists of boxes, in f32.
// Detectors use it to match anchors with objects, and ahead of non-maximum suppression.
#include "by_hand.cuh"

namespace ports::box_iou {

struct job {
  int rows, columns;   // columns are a multiple of 4
  const float4 *a, *b; // left, top, right, bottom
};

__device__ float area(float4 box) {
  return (box.z - box.x) * (box.w - box.y);
}
__device__ float iou(float4 a, float4 b) {
  const float common =
      fmaxf(fminf(a.z, b.z) - fmaxf(a.x, b.x), 0) * fmaxf(fminf(a.w, b.w) - fmaxf(a.y, b.y), 0);
  return __fdividef(common, area(a) + area(b) - common);
}

// A thread keeps four boxes of the second list, and takes eight of the first.
__global__ void kernel(job j, float* y) {
  const unsigned column = (blockIdx.x * 128 + threadIdx.x) * 4;
  if (column >= j.columns) {
    return;
  }
  const auto b = *reinterpret_cast<const pack<float4, 4>*>(j.b + column);
  for (i64 row = blockIdx.y * 8; row < min(blockIdx.y * 8 + 8, j.rows); ++row) {
    const float4 a = j.a[row];
    *reinterpret_cast<float4*>(y + row * j.columns + column) = {iou(a, b[0]), iou(a, b[1]),
                                                                iou(a, b[2]), iou(a, b[3])};
  }
}
void by_hand(job j, float* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.columns / 4, 128), blocks_for(j.rows, 8)), 128, 0, stream>>>(j, y);
}

void with_lockstep(job j, float* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      tuple{view(j.a, {j.rows, 1}), view(j.b, {j.columns})}, view(y, {j.rows, j.columns}),
      [] __device__(float4 a, float4 b) { return iou(a, b); }, stream));
}

const float4* boxes(int count, unsigned seed) {
  float* corners = uniform<float>(4 * i64{count}, 1, 100, seed);
  bench::for_each(count, [corners] __device__(i64 k) {
    corners[4 * k + 2] += corners[4 * k];
    corners[4 * k + 3] += corners[4 * k + 1];
  });
  bench::synchronize();
  return reinterpret_cast<const float4*>(corners);
}

void compare(const char* name, int rows, int columns) {
  const i64 count = static_cast<i64>(rows) * columns;
  const job j{rows, columns, boxes(rows, 1), boxes(columns, 2)};
  compare_outputs<float>(name, 4 * count, count, 1e-5,
                         {[&](float* y, cudaStream_t s) { by_hand(j, y, s); },
                          [&](float* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("box_iou 12000 x 12000", 12000, 12000);
  compare("box_iou 100 x 2000", 100, 2000);
}
const listed entry("box_iou", kind::map, port);

} // namespace ports::box_iou
