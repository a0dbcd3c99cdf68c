// Casts a weight matrix to FP8 for training. One pass writes it, writes its transpose for the
// backward pass, and finds the scale for the next step.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

#include <cuda_bf16.h>
#include <cuda_fp8.h>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::view;
using bf16 = __nv_bfloat16;
using fp8 = __nv_fp8_e4m3;

struct cast {
  __host__ __device__ tuple<fp8, fp8, float> operator()(bf16 weight, float scale) const {
    const float value = __bfloat162float(weight);
    const fp8 narrow(value * scale);
    return {narrow, narrow, fabsf(value)};
  }
};

/// Takes the greatest magnitude to the greatest FP8 number. An infinity or a NaN gives NaN: a scale
/// of 0 would silently clear the next step's weights.
struct scale_for {
  __host__ __device__ float operator()(float greatest) const {
    return greatest < INFINITY ? 448 / fmaxf(greatest, 1e-12F) : NAN;
  }
};

template <class Where>
bool cast_weights(Where where, float first_weight) {
  constexpr std::size_t rows = 1000;
  constexpr std::size_t width = 768;
  std::vector<bf16> values = example::scattered<bf16>(rows * width, -0.9, 0.7);
  values[0] = first_weight;
  const array<bf16> weights(values);
  const array<fp8> straight(values.size());
  const array<fp8> transposed(values.size());
  const array<float> scales(std::vector<float>{400, 0}); // this step's, and the next one's

  example::check(lockstep::transform_strided(
      tuple{view(weights.data(), {rows, width}), lockstep::scalar{scales.data()}},
      tuple{view(straight.data(), {rows, width}),
            view(transposed.data(), {width, rows}).permute({1, 0}),
            lockstep::max_to{scales.data() + 1}.then(scale_for{})},
      cast{}, where));

  const std::vector<fp8> first = straight.to_host();
  const std::vector<fp8> second = transposed.to_host();
  float greatest = 0;
  bool right = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float value = __bfloat162float(values[i]);
    const auto expected = static_cast<float>(fp8(value * 400));
    greatest = std::fmax(greatest, std::fabs(value));
    right = right && static_cast<float>(first[i]) == expected &&
            static_cast<float>(second[i % width * rows + i / width]) == expected;
  }
  const float next_scale = scales.to_host()[1];
  std::printf("%zu x %zu weights; the next scale is %g\n", rows, width, next_scale);
  return std::isfinite(first_weight) ? right && example::close(next_scale, 448 / greatest, 1e-6F)
                                     : std::isnan(next_scale);
}

} // namespace

int main() {
  return example::run([](auto where) {
    return cast_weights(where, 0.5F) && cast_weights(where, INFINITY) && cast_weights(where, NAN);
  });
}
