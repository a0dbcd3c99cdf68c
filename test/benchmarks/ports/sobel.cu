// The Sobel edge strength of the interior of 8-bit grey images.
// It starts Canny's detector, and focus and sharpness measures in camera pipelines.
#include "by_hand.cuh"

namespace ports::sobel {

using window = array<int, 9>;
struct job {
  int images, height, width;
  const u8* x;
};

__device__ u8 strength(window p) {
  const int across = p[2] + 2 * p[5] + p[8] - p[0] - 2 * p[3] - p[6];
  const int down = p[6] + 2 * p[7] + p[8] - p[0] - 2 * p[1] - p[2];
  return static_cast<u8>(min((abs(across) + abs(down)) / 4, 255));
}

// One thread for each pixel. The caches serve the neighbours.
__global__ void kernel(job j, u8* __restrict__ y) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  const int row = blockIdx.y * 4 + threadIdx.y;
  if (column < 1 || column >= j.width - 1 || row < 1 || row >= j.height - 1) {
    return;
  }
  const i64 at = (static_cast<i64>(blockIdx.z) * j.height + row) * j.width + column;
  window p;
  for (int tap = 0; tap < 9; ++tap) {
    p[tap] = __ldg(j.x + at + (tap / 3 - 1) * j.width + (tap % 3 - 1));
  }
  y[at] = strength(p);
}
void by_hand(job j, u8* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.width, 64), blocks_for(j.height, 4), j.images), dim3(64, 4), 0,
           stream>>>(j, y);
}

template <class T>
view<T> tap(job j, T* data, int number) {
  return view(data, {j.images, j.height, j.width})
      .slice(1, number / 3, number / 3 + j.height - 2)
      .slice(2, number % 3, number % 3 + j.width - 2);
}

void with_lockstep(job j, u8* y, cudaStream_t stream) {
  const auto x = [&](int number) { return tap(j, j.x, number); };
  must(lockstep::transform_strided(
      tuple{x(0), x(1), x(2), x(3), x(5), x(6), x(7), x(8)}, tap(j, y, 4),
      [] __device__(int a, int b, int c, int d, int e, int f, int g, int h) {
        return strength({a, b, c, d, 0, e, f, g, h});
      },
      stream));
}

void compare(const char* name, int images, int height, int width) {
  const i64 count = static_cast<i64>(images) * height * width;
  const job j{images, height, width, uniform<u8>(count, 0, 256, 1)};
  compare_outputs<u8>(name, 2 * count, count, 0,
                      {[&](u8* y, cudaStream_t s) { by_hand(j, y, s); },
                       [&](u8* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("sobel 64 x 1080 x 1920", 64, 1080, 1920);
  compare("sobel 480 x 640", 1, 480, 640);
}
const listed entry("sobel", kind::map, port);

} // namespace ports::sobel
