// One small call of each family, and then an optimiser step at copy speed.
#include "support.cuh"

#include <lockstep/lockstep.cuh>

#include <cuda/std/functional>
#include <cuda_bf16.h>

#include <algorithm>
#include <chrono>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using lockstep::view;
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

struct with_square {
  __host__ __device__ tuple<int, int> operator()(int x) const { return {2 * x, x * x}; }
};

template <class Where>
bool reduction(Where where) {
  const array<int> x(std::vector{1, 2, 3, 4});
  const array<int> total(1);
  check(lockstep::transform(x.data(), tuple{x.data(), lockstep::sum_to{total.data()}}, 4,
                            with_square{}, where));
  return show("doubled", x.to_host(), {2, 4, 6, 8}) &&
         show("sum of squares, in the same pass", total.to_host(), {30});
}

/// Picks rows of a transposed matrix, and adds a bias for each column.
template <class Where>
bool strided(Where where) {
  const array<int> matrix(std::vector{1, 2, 3, 4, 5, 6});
  const array<int> picks(std::vector{2, 0});
  const array<int> bias(std::vector{10, 20});
  const array<int> out(4);
  const view transposed = view(matrix.data(), {2, 3}).permute({1, 0});
  check(lockstep::transform_strided(
      tuple{transposed.take(0, picks.data(), 2), view(bias.data(), {2})}, view(out.data(), {2, 2}),
      cuda::std::plus<>{}, where));
  return show("gathered, with a bias", out.to_host(), {13, 26, 11, 24});
}

template <class Where>
bool rows(Where where) {
  const array<int> x(std::vector{1, 5, 3, 9, 7, 8});
  const view matrix(x.data(), {2, 3});
  check(lockstep::transform_rows(matrix, matrix, lockstep::row_max{}, cuda::std::minus<>{}, where));
  const bool along = show("less each row's maximum", x.to_host(), {-4, 0, -2, 0, -2, -1});
  check(lockstep::transform_rows(matrix, matrix, lockstep::across({0}, lockstep::row_min{}),
                                 cuda::std::minus<>{}, where));
  return show("less each column's minimum", x.to_host(), {0, 2, 0, 4, 0, 1}) && along;
}

struct window_sum {
  __host__ __device__ int operator()(cuda::std::array<int, 3> near) const {
    return near[0] + near[1] + near[2];
  }
};

/// Each item is three neighbours, of which the outermost repeat at the edges.
template <class Where>
bool windows(Where where) {
  const array<int> x(std::vector{1, 2, 3, 4});
  const array<int> out(4);
  const auto near =
      view(x.data(), {4}).pad(0, 1, 1, lockstep::border::clamp).window(0, 3).bundle<3>();
  check(lockstep::transform_strided(near, view(out.data(), {4}), window_sum{}, where));
  return show("sums of three neighbours", out.to_host(), {4, 6, 9, 11});
}

/// A sparse matrix times a vector. Its second row is empty.
template <class Where>
bool segments(Where where) {
  const array<int> starts(std::vector{0, 2, 2, 3});
  const array<int> columns(std::vector{0, 2, 1});
  const array<int> entries(std::vector{1, 2, 3});
  const array<int> x(std::vector{10, 20, 30});
  const array<int> y(3);
  const lockstep::segments matrix_rows{0, starts.data(), 3};
  check(lockstep::transform_strided(
      tuple{view(entries.data(), {3}), view(x.data(), {3}).take(0, columns.data(), 3)},
      lockstep::sum_to{lockstep::per_segment{matrix_rows, view(y.data(), {3})}},
      cuda::std::multiplies<>{}, where));
  return show("a sparse product", y.to_host(), {70, 0, 60});
}

template <class Where>
bool batch(Where where) {
  const array<int> first(std::vector{1, 2, 3});
  const array<int> second(std::vector{4, 5});
  int* const arrays[] = {first.data(), second.data()};
  const int sizes[] = {3, 2};
  const int factors[] = {10, -1};
  check(lockstep::transform_batched(tuple{arrays, lockstep::per_array{factors}}, arrays, sizes, 2,
                                    cuda::std::multiplies<>{}, where));
  return show("first of a batch", first.to_host(), {10, 20, 30}) &&
         show("second of a batch", second.to_host(), {-4, -5});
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
  return example::run([](auto where) {
    return mixed_inputs(where) && two_outputs(where) && reduction(where) && strided(where) &&
           rows(where) && windows(where) && segments(where) && batch(where) && adam_step(where);
  });
}
