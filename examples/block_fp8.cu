// Quantises a matrix of weights to FP8, with one scale for each block of 128 x 128.
#include "support.cuh"

#include <lockstep/transform_rows.cuh>

#include <cuda_bf16.h>
#include <cuda_fp8.h>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::view;
using bf16 = __nv_bfloat16;
using fp8 = __nv_fp8_e4m3;

constexpr std::size_t side = 128;
constexpr std::size_t down = 3; // blocks
constexpr std::size_t along = 14;
constexpr std::size_t width = along * side;
constexpr std::size_t count = down * side * width;

struct magnitude {
  __host__ __device__ float operator()(float x) const { return fabsf(x); }
};

/// The scale and its inverse. The floor keeps a block of zeros finite; fmaxf would drop a NaN.
struct scales_for {
  __host__ __device__ float2 operator()(float greatest) const {
    const float scale = (greatest < 1e-12F ? 1e-12F : greatest) / 448;
    return {scale, 1 / scale};
  }
};

struct quantise {
  __host__ __device__ tuple<fp8, float> operator()(float x, float2 scales) const {
    return {fp8(x * scales.y), scales.x};
  }
};

std::size_t block_of(std::size_t i) {
  return i / width / side * along + i % width / side;
}

template <class Where>
bool quantise_blocks(Where where) {
  // Each block has a magnitude of its own, and the first has only zeros.
  std::vector<bf16> weights = example::scattered<bf16>(count, -1, 0.5);
  for (std::size_t i = 0; i < count; ++i) {
    weights[i] = static_cast<float>(weights[i]) * static_cast<float>(block_of(i));
  }
  weights.back() = NAN; // which must show in the last scale
  const array<bf16> x(weights);
  const array<fp8> y(count);
  const array<float> scales(down * along);

  example::check(lockstep::transform_rows(
      view(x.data(), {down, side, along, side}),
      tuple{view(y.data(), {down, side, along, side}),
            lockstep::per_row{view(scales.data(), {down, 1, along, 1})}},
      lockstep::across({1, 3}, lockstep::row_max{magnitude{}}.then(scales_for{})), quantise{},
      where));

  const std::vector<fp8> codes = y.to_host();
  const std::vector<float> found = scales.to_host();
  std::vector<float> greatest(found.size(), 1e-12F);
  for (std::size_t i = 0; i < count; ++i) {
    float& top = greatest[block_of(i)];
    top = std::fmax(top, std::fabs(static_cast<float>(weights[i])));
  }
  bool right = std::isnan(found.back());
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::size_t block = block_of(i); block + 1 < found.size()) {
      // Half a step of FP8, whose least step is 1/512.
      const float code = static_cast<float>(weights[i]) / found[block];
      right = right && example::close(found[block] * 448 / greatest[block], 1, 1e-6F) &&
              std::fabs(static_cast<float>(codes[i]) - code) <=
                  std::fmax(std::fabs(code) / 15.9F, 1e-3F);
    }
  }
  std::printf("%zu x %zu blocks; the scales start with %g, %g and %g\n", down, along, found[0],
              found[1], found[2]);
  return right;
}

} // namespace

int main() {
  return example::run([](auto where) { return quantise_blocks(where); });
}
