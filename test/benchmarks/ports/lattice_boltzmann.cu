// One D2Q9 lattice Boltzmann step: pull nine f32 populations from the neighbours, then a BGK
// collision. It is the whole inner loop of a lattice fluid solver. The outermost cells are a halo
// that other code fills.

#include "by_hand.cuh"

namespace ports::lattice_boltzmann {

using cell = array<float, 9>;
struct job {
  int height, width;
  float omega;
  const float* from; // [9, height, width]
};

// Population q moves by q % 3 - 1 columns and q / 3 - 1 rows.
__device__ cell collide(cell f, float omega) {
  float density = 0;
  float u = 0;
  float v = 0;
  for (int q = 0; q < 9; ++q) {
    density += f[q];
    u += (q % 3 - 1) * f[q];
    v += (q / 3 - 1) * f[q];
  }
  u /= density, v /= density;
  for (int q = 0; q < 9; ++q) {
    const float weight = q == 4 ? 4.F / 9 : q % 2 != 0 ? 1.F / 9 : 1.F / 36;
    const float along = (q % 3 - 1) * u + (q / 3 - 1) * v;
    f[q] +=
        omega *
        (weight * density * (1 + 3 * along + 4.5F * along * along - 1.5F * (u * u + v * v)) - f[q]);
  }
  return f;
}

__global__ void kernel(job j, float* to) {
  const int column = blockIdx.x * 256 + threadIdx.x;
  const int row = blockIdx.y + 1;
  if (column < 1 || column >= j.width - 1) {
    return;
  }
  const i64 plane = i64{j.height} * j.width;
  const i64 at = i64{row} * j.width + column;
  cell f;
  for (int q = 0; q < 9; ++q) {
    f[q] = j.from[q * plane + at - (q / 3 - 1) * j.width - (q % 3 - 1)];
  }
  f = collide(f, j.omega);
  for (int q = 0; q < 9; ++q) {
    to[q * plane + at] = f[q];
  }
}
void by_hand(job j, float* to, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.width), j.height - 2), 256, 0, stream>>>(j, to);
}

// All eighteen planes are spelled out.
void with_lockstep(job j, float* to, cudaStream_t stream) {
  const auto plane = [&](auto* data, int q, int down, int right) {
    return view(data + static_cast<i64>(q) * j.height * j.width, {j.height, j.width})
        .slice(0, 1 + down, j.height - 1 + down)
        .slice(1, 1 + right, j.width - 1 + right);
  };
  const auto in = [&](int q) { return plane(j.from, q, 1 - q / 3, 1 - q % 3); };
  const auto out = [&](int q) { return plane(to, q, 0, 0); };
  must(lockstep::transform_strided(
      tuple{in(0), in(1), in(2), in(3), in(4), in(5), in(6), in(7), in(8)},
      tuple{out(0), out(1), out(2), out(3), out(4), out(5), out(6), out(7), out(8)},
      [omega = j.omega] __device__(float a, float b, float c, float d, float e, float f, float g,
                                   float h,
                                   float i) { return collide({a, b, c, d, e, f, g, h, i}, omega); },
      stream));
}

// A step to the next population is also a step back through the grid.
void with_bundles(job j, float* to, cudaStream_t stream) {
  const i64 plane = i64{j.height} * j.width;
  const view pulled(j.from + 2 * j.width + 2, {j.height - 2, j.width - 2, 3, 3},
                    {j.width, 1, 3 * plane - j.width, plane - 1});
  const view cells(to + j.width + 1, {j.height - 2, j.width - 2, 9}, {j.width, 1, plane});
  must(lockstep::transform_strided(
      pulled.bundle<3, 3>(), cells.bundle<9>(),
      [omega = j.omega] __device__(cell f) { return collide(f, omega); }, stream));
}

void compare(const char* name, int height, int width) {
  const i64 count = 9LL * height * width;
  const job j{height, width, 1.7F, uniform<float>(count, 0.05, 0.2, 1)};
  compare_outputs<float>(name, 8 * count, count, 1e-5,
                         {[&](float* y, cudaStream_t s) { by_hand(j, y, s); },
                          [&](float* y, cudaStream_t s) { with_lockstep(j, y, s); },
                          [&](float* y, cudaStream_t s) { with_bundles(j, y, s); }});
}

void port() {
  compare("lattice_boltzmann 2048 x 4096", 2048, 4096);
}
const listed entry("lattice_boltzmann", kind::map, port);

} // namespace ports::lattice_boltzmann
