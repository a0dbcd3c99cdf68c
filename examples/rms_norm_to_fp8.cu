// Between two layers of a transformer, in one pass: adds a layer's output to the residual stream,
// normalises the sum, and quantises it to FP8 with a scale for each token.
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

constexpr std::size_t tokens = 67;
constexpr std::size_t width = 7168;
constexpr float epsilon = 1e-6F;

/// Its two results stand for the three inputs in all the other functions.
struct add_and_weigh {
  __host__ __device__ tuple<float, float> operator()(float x, float residual, float weight) const {
    return {x + residual, (x + residual) * weight};
  }
};

struct square {
  __host__ __device__ float operator()(float sum, float /*weighed*/) const { return sum * sum; }
};

struct inverse_rms {
  __host__ __device__ float operator()(float squares) const {
    return 1 / sqrtf(squares / width + epsilon);
  }
};

struct magnitude {
  __host__ __device__ float operator()(float /*sum*/, float weighed, float norm) const {
    return fabsf(weighed * norm);
  }
};

struct scaling {
  float scale; // a value is its FP8 number times this
  float inverse;
};

/// The floor keeps a row of zeros finite. It is far above the numbers that fast math flushes.
/// fmaxf would drop a NaN.
struct scaling_for {
  __host__ __device__ scaling operator()(float greatest) const {
    const float scale = (greatest < 1e-12F ? 1e-12F : greatest) / 448;
    return {scale, 1 / scale};
  }
};

struct quantise {
  __host__ __device__ tuple<float, fp8, float> operator()(float sum, float weighed, float norm,
                                                          scaling by) const {
    return {sum, fp8(weighed * norm * by.inverse), by.scale};
  }
};

template <class T>
std::vector<double> exact(const std::vector<T>& values) {
  std::vector<double> result;
  result.reserve(values.size());
  for (const T value : values) {
    result.push_back(static_cast<float>(value));
  }
  return result;
}

template <class Where>
bool normalise(Where where) {
  std::vector<bf16> outputs = example::scattered<bf16>(tokens * width, -3, 2);
  std::vector<bf16> residuals = example::scattered<bf16>(tokens * width, 0.5, -0.25);
  std::fill_n(outputs.begin(), width, bf16(0.0F)); // the first token is padding
  std::fill_n(residuals.begin(), width, bf16(0.0F));
  outputs.back() = NAN; // which must show in the last token's scale
  const array<bf16> x(outputs);
  const array<bf16> residual(residuals);
  const array<bf16> weight(example::scattered<bf16>(width, 0.5, 1.5));
  const array<fp8> y(tokens * width);
  const array<float> scales(tokens);

  const view stream(residual.data(), {tokens, width});
  example::check(lockstep::transform_rows(
      tuple{view(x.data(), {tokens, width}), stream, view(weight.data(), {width})},
      tuple{stream, view(y.data(), {tokens, width}),
            lockstep::per_row{view(scales.data(), {tokens})}},
      tuple{lockstep::per_item{add_and_weigh{}}, lockstep::row_sum{square{}}.then(inverse_rms{}),
            lockstep::row_max{magnitude{}}.then(scaling_for{})},
      quantise{}, where));

  const std::vector<double> a = exact(outputs);
  const std::vector<double> b = exact(residuals);
  const std::vector<double> w = exact(weight.to_host());
  const std::vector<double> sums = exact(residual.to_host());
  const std::vector<double> codes = exact(y.to_host());
  const std::vector<float> found = scales.to_host();
  bool right = std::isnan(found.back());
  for (std::size_t token = 0; token + 1 < tokens; ++token) {
    const auto sum = [&](std::size_t k) { return a[token * width + k] + b[token * width + k]; };
    double squares = 0;
    double greatest = 0;
    for (std::size_t k = 0; k < width; ++k) {
      squares += sum(k) * sum(k);
      greatest = std::fmax(greatest, std::fabs(sum(k) * w[k]));
    }
    const double norm = 1 / std::sqrt(squares / width + epsilon);
    const double scale = std::fmax(greatest * norm, 1e-12) / 448;
    right = right && std::fabs(found[token] / scale - 1) < 1e-5;
    for (std::size_t k = 0; k < width; ++k) {
      // Half a step of bf16, and of FP8, whose least step is 1/512.
      const double code = sum(k) * norm * w[k] / scale;
      right = right && std::fabs(sums[token * width + k] - sum(k)) <= std::fabs(sum(k)) / 255 &&
              std::fabs(codes[token * width + k] - code) <= std::fmax(std::fabs(code) / 16, 1e-3);
    }
  }
  std::printf("%zu tokens of %zu; the scales start with %g and %g\n", tokens, width, found[0],
              found[1]);
  return right;
}

} // namespace

int main() {
  return example::run([](auto where) { return normalise(where); });
}
