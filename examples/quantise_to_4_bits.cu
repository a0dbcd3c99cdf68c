// Quantises weights to 4 bits in one pass, with a scale for each 32. Rounding is stochastic: a
// value goes up as often as it lies near the upper code, so the errors cancel.
#include "support.cuh"

#include <lockstep/transform_rows.cuh>

#include <cstdint>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::view;
using std::size_t;
using std::uint32_t;

constexpr size_t groups = 4001;
constexpr size_t group_size = 32;

struct magnitude {
  __host__ __device__ float operator()(float x, uint32_t /*noise*/) const { return fabsf(x); }
};

struct scaling {
  float scale; // a weight is its code less 8, times this
  float inverse;
};

/// The floor keeps a group of zeros finite. fmaxf would drop a NaN.
struct scaling_for {
  __host__ __device__ scaling operator()(float greatest) const {
    const float scale = (greatest < 1e-12F ? 1e-12F : greatest) / 7;
    return {scale, 1 / scale};
  }
};

struct quantise {
  __host__ __device__ tuple<int, float> operator()(float x, uint32_t noise, scaling by) const {
    const float dither = static_cast<float>(noise >> 16) * 0x1p-16F;
    return {static_cast<int>(fminf(x * by.inverse + 8 + dither, 15)), by.scale};
  }
};

template <class Where>
bool quantise_weights(Where where) {
  // All are positive, so that rounding with a bias would show.
  std::vector<float> weights = example::scattered<float>(groups * group_size, 0.3, 0.4);
  weights.back() = NAN; // which must show in the last group's scale
  const array<float> x(weights);
  const array<std::uint8_t> codes(groups * group_size / 2);
  const array<float> scales(groups);

  example::check(lockstep::transform_rows(
      tuple{view(x.data(), {groups, group_size}), lockstep::random_bits{2027, 0}},
      tuple{lockstep::packed<4>(codes.data()), lockstep::per_row{view(scales.data(), {groups})}},
      lockstep::row_max{magnitude{}}.then(scaling_for{}), quantise{}, where));

  const std::vector<std::uint8_t> bytes = codes.to_host();
  const std::vector<float> found = scales.to_host();
  bool right = std::isnan(found.back());
  double bias = 0; // in steps
  for (size_t i = 0; i < weights.size() - group_size; ++i) {
    const float* const group = &weights[i - i % group_size];
    const float scale = *std::max_element(group, group + group_size) / 7;
    const int code = bytes[i / 2] >> (i % 2 * 4) & 15;
    const double error = code - 8 - static_cast<double>(weights[i] / scale);
    right =
        right && example::close(found[i / group_size], scale, 1e-7F) && std::fabs(error) < 1.001;
    bias += error / static_cast<double>(weights.size());
  }
  std::printf("%zu weights in %zu bytes; the mean error is %.4f steps\n", weights.size(),
              bytes.size(), bias);
  return right && std::fabs(bias) < 0.005;
}

} // namespace

int main() {
  return example::run([](auto where) { return quantise_weights(where); });
}
