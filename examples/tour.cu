// Three flat transforms: mixed inputs, two outputs, and an optimiser step at copy speed.
#include "support.cuh"

#include <lockstep/transform.cuh>

#include <cuda_bf16.h>

#include <algorithm>
#include <chrono>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using bf16 = __nv_bfloat16;

bool show(const char* title, const std::vector<int>& values, const std::vector<int>& expected) {
  std::printf("%s:", title);
  for (const int value : values) {
    std::printf(" %d", value);
  }
  std::printf("\n");
  return values == expected;
}

struct scaled_sum {
  __host__ __device__ int operator()(int a, float b, std::int64_t c) const {
    return static_cast<int>((static_cast<float>(a) + b) * static_cast<float>(c));
  }
};

template <class Where>
bool mixed_inputs(Where where) {
  const std::vector<int> a{0, -2, 5, 3};
  const std::vector<float> b{5.2F, 3.1F, -1.1F, 3.0F};
  const array<int> first(a);
  const array<float> second(b);
  const array<int> out(a.size());
  check(lockstep::transform(tuple{first.data(), second.data(), lockstep::position{100}}, out.data(),
                            a.size(), scaled_sum{}, where));

  std::vector<int> expected(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    expected[i] = scaled_sum{}(a[i], b[i], 100 + static_cast<std::int64_t>(i));
  }
  return show("(a + b) * c", out.to_host(), expected);
}

struct sum_and_difference {
  __host__ __device__ tuple<int, int> operator()(int a, int b) const { return {a + b, a - b}; }
};

template <class Where>
bool two_outputs(Where where) {
  std::vector<int> a{1, 5, 10, 7, 3};
  std::vector<int> b{4, 2, 8, 1, 9};
  const array<int> first(a);
  const array<int> second(b);
  const tuple both{first.data(), second.data()};
  check(lockstep::transform(both, both, a.size(), sum_and_difference{}, where));

  for (std::size_t i = 0; i < a.size(); ++i) {
    cuda::std::tie(a[i], b[i]) = sum_and_difference{}(a[i], b[i]);
  }
  const bool sums = show("sum", first.to_host(), a);
  return show("difference", second.to_host(), b) && sums;
}

struct adam {
  /// Returns the new weight, mean and variance, and the weight again for its 16-bit copy.
  __host__ __device__ tuple<float, float, float, bf16>
  operator()(bf16 gradient, float weight, float mean, float variance) const {
    const float g = __bfloat162float(gradient);
    mean = 0.9F * mean + 0.1F * g;
    variance = 0.999F * variance + 0.001F * g * g;
    weight -= 1e-2F * mean / (sqrtf(variance) + 1e-8F);
    return {weight, mean, variance, __float2bfloat16(weight)};
  }
};

template <class Work>
double gigabytes_per_second(std::size_t bytes, Work work) {
  const int runs = example::has_gpu() ? 50 : 3;
  const auto finish = [] { check(example::has_gpu() ? cudaDeviceSynchronize() : cudaSuccess); };
  work();
  finish();
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; ++run) {
    work();
  }
  finish();
  return static_cast<double>(bytes) * runs /
         std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

template <class Where>
bool adam_step(Where where) {
  constexpr std::size_t count = 30'000'000;
  const auto gradients = example::scattered<bf16>(count, -1, 1);
  const auto start = example::scattered<float>(count, 0.5, 2);
  const array<bf16> g(gradients);
  const array<float> w(start);
  const array<float> m(start);
  const array<float> v(start);
  const array<bf16> w16(count);
  const auto step = [&] {
    check(lockstep::transform(tuple{g.data(), w.data(), m.data(), v.data()},
                              tuple{w.data(), m.data(), v.data(), w16.data()}, count, adam{},
                              where));
  };

  step();
  const std::vector<float> weights = w.to_host();
  const std::vector<float> means = m.to_host();
  const std::vector<float> variances = v.to_host();
  const std::vector<bf16> copies = w16.to_host();
  bool right = true;
  for (std::size_t i = 0; i < count; ++i) {
    const auto [weight, mean, variance, copy] = adam{}(gradients[i], start[i], start[i], start[i]);
    right = right && example::close(weights[i], weight, 1e-6F) &&
            example::close(means[i], mean, 1e-6F) &&
            example::close(variances[i], variance, 1e-6F) && example::close(copies[i], copy, 1e-2F);
  }

  constexpr std::size_t bytes = 28 * count;
  const array<char> from(bytes / 2);
  const array<char> to(bytes / 2);
  const double ours = gigabytes_per_second(bytes, step);
  const double copy =
      gigabytes_per_second(bytes, [&] { example::copy_bytes(to.data(), from.data(), bytes / 2); });
  std::printf("Adam on %zu parameters: %.0f GB/s; a plain copy: %.0f GB/s\n", count, ours, copy);
  return right;
}

} // namespace

int main() {
  return example::run(
      [](auto where) { return mixed_inputs(where) && two_outputs(where) && adam_step(where); });
}
