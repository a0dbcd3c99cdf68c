// Norms, softmax and quantisation as calls over rows, each with a check in double precision.
#pragma once

#include "harness.cuh"

#include <lockstep/transform_rows.cuh>

#include <cuda_fp8.h>

namespace bench::rows {

using cuda::std::tuple;
using lockstep::row_max;
using lockstep::row_sum;
using lockstep::view;
using std::int64_t;
using fp8 = __nv_fp8_e4m3;

/// `[outer, length, inner]`, whose rows lie along the middle axis.
struct shape {
  int64_t outer;
  int64_t length;
  int64_t inner = 1;

  [[nodiscard]] __host__ __device__ int64_t items() const { return outer * length * inner; }

  template <class T>
  view<T> over(T* data) const {
    return view(data, {outer, length, inner}).permute({0, 2, 1});
  }

  __device__ int64_t offset(int64_t row, int64_t x) const {
    return (row / inner * length + x) * inner + row % inner;
  }
};

/// Names the rows with `across` where they lie across memory.
template <class Inputs, class Outputs, class Summary, class Op>
void run_along(const shape& all, const Inputs& inputs, const Outputs& outputs, Summary summary,
               Op op) {
  check(all.inner > 1 ? lockstep::transform_rows(inputs, outputs, lockstep::across({-1}, summary),
                                                 op, stream())
                      : lockstep::transform_rows(inputs, outputs, summary, op, stream()));
}

template <class T>
__device__ double exact(T x) {
  return static_cast<float>(x);
}

/// Within one rounding to T, and the error of single precision.
template <class T>
__device__ bool is_close(T found, double expected, double floor = 1e-5) {
  const double relative = sizeof(T) == 1 ? 0.063 : sizeof(T) == 2 ? 0.004 : 2e-5;
  return fabs(exact(found) - expected) <= relative * fabs(expected) + floor;
}

/// The mean of `term(offset)` over a row.
template <class Term>
__device__ double mean_of(const shape& all, int64_t row, Term term) {
  double sum = 0;
  for (int64_t x = 0; x < all.length; ++x) {
    sum += term(all.offset(row, x));
  }
  return sum / static_cast<double>(all.length);
}

template <class Holds>
__device__ bool all_of(const shape& all, int64_t row, Holds holds) {
  bool right = true;
  for (int64_t x = 0; x < all.length; ++x) {
    right = holds(all.offset(row, x), x) && right;
  }
  return right;
}

template <class IsRight>
work verifier(const shape& all, IsRight is_right) {
  return [=] { verify("rows of " + std::to_string(all.length), all.outer * all.inner, is_right); };
}

struct inverse_root_of_mean {
  float share;
  explicit inverse_root_of_mean(const shape& all) : share(1.0F / static_cast<float>(all.length)) {}
  __device__ float operator()(float sum) const { return rsqrtf(sum * share + 1e-5F); }
};

inline workload rms_norm(arena& memory, shape all) {
  const auto* x = random_array<bf16>(memory, all.items());
  const auto* w = random_array<bf16>(memory, all.length);
  auto* y = poisoned_array<bf16>(memory, all.items());
  const auto squares =
      row_sum{[] __device__(float v, float) { return v * v; }}.then(inverse_root_of_mean(all));
  const auto op = [] __device__(float v, float weight, float scale) { return v * scale * weight; };
  return {4 * all.items(),
          [=] {
            check(lockstep::transform_rows(tuple{all.over(x), view(w, {all.length})}, all.over(y),
                                           squares, op, stream()));
          },
          verifier(all, [=] __device__(int64_t row) {
            const double scale = rsqrt(
                mean_of(all, row, [&](int64_t i) { return exact(x[i]) * exact(x[i]); }) + 1e-5);
            return all_of(all, row, [&](int64_t i, int64_t column) {
              return is_close(y[i], exact(x[i]) * scale * exact(w[column]));
            });
          })};
}

inline workload add_and_rms_norm(arena& memory, shape all) {
  const auto* x = random_array<bf16>(memory, all.items());
  const auto* r = random_array<bf16>(memory, all.items());
  const auto* w = random_array<bf16>(memory, all.length);
  auto* y = poisoned_array<bf16>(memory, all.items());
  auto* sums = poisoned_array<bf16>(memory, all.items());
  const auto squares = row_sum{[] __device__(float a, float b, float) {
                         return (a + b) * (a + b);
                       }}.then(inverse_root_of_mean(all));
  const auto op = [] __device__(float a, float b, float weight, float scale) {
    return tuple{a + b, (a + b) * scale * weight};
  };
  return {8 * all.items(),
          [=] {
            check(lockstep::transform_rows(tuple{all.over(x), all.over(r), view(w, {all.length})},
                                           tuple{all.over(sums), all.over(y)}, squares, op,
                                           stream()));
          },
          verifier(all, [=] __device__(int64_t row) {
            const auto sum = [&](int64_t i) { return exact(x[i]) + exact(r[i]); };
            const double scale =
                rsqrt(mean_of(all, row, [&](int64_t i) { return sum(i) * sum(i); }) + 1e-5);
            return all_of(all, row, [&](int64_t i, int64_t column) {
              return is_close(sums[i], sum(i)) && is_close(y[i], sum(i) * scale * exact(w[column]));
            });
          })};
}

inline workload layer_norm(arena& memory, shape all) {
  const auto* x = random_array<bf16>(memory, all.items());
  const auto* w = random_array<bf16>(memory, all.length);
  const auto* b = random_array<bf16>(memory, all.length);
  auto* y = poisoned_array<bf16>(memory, all.items());
  const auto moments =
      lockstep::row_moments{}.then([] __device__(lockstep::mean_variance<float> row) {
        return float2{row.mean, rsqrtf(row.variance + 1e-5F)};
      });
  const auto op = [] __device__(float v, float weight, float bias, float2 row) {
    return (v - row.x) * row.y * weight + bias;
  };
  return {4 * all.items(),
          [=] {
            run_along(all, tuple{all.over(x), view(w, {all.length}), view(b, {all.length})},
                      all.over(y), moments, op);
          },
          verifier(all, [=] __device__(int64_t row) {
            const double mean = mean_of(all, row, [&](int64_t i) { return exact(x[i]); });
            const auto off = [&](int64_t i) { return exact(x[i]) - mean; };
            const double scale =
                rsqrt(mean_of(all, row, [&](int64_t i) { return off(i) * off(i); }) + 1e-5);
            return all_of(all, row, [&](int64_t i, int64_t column) {
              return is_close(y[i], off(i) * scale * exact(w[column]) + exact(b[column]));
            });
          })};
}

/// For rows along the last axis. It also sums the gradients of the weights and the biases.
inline workload layer_norm_backward(arena& memory, shape all) {
  const auto* x = random_array<bf16>(memory, all.items());
  const auto* dy = random_array<bf16>(memory, all.items());
  const auto* w = random_array<bf16>(memory, all.length);
  const auto* saved = random_array<float2>(memory, all.outer); // each row's mean and scale
  auto* dx = poisoned_array<bf16>(memory, all.items());
  auto* sums = poisoned_array<float>(memory, 2 * all.length);
  const float share = 1.0F / static_cast<float>(all.length);
  const lockstep::row_reduce means{
      [share] __device__(float v, float g, float weight, float2 row) {
        return float2{g * weight * share, g * weight * share * (v - row.x) * row.y};
      },
      [] __device__(float2 a, float2 b) { return float2{a.x + b.x, a.y + b.y}; }, float2{}};
  const auto op = [] __device__(float v, float g, float weight, float2 row, float2 mean) {
    const float normal = (v - row.x) * row.y;
    return tuple{(g * weight - mean.x - normal * mean.y) * row.y, g * normal, g};
  };
  const auto normal = [=] __device__(int64_t i) -> double {
    return (exact(x[i]) - saved[i / all.length].x) * saved[i / all.length].y;
  };
  const work verify_rows = verifier(all, [=] __device__(int64_t row) {
    const auto g = [&](int64_t i) { return exact(dy[i]) * exact(w[i % all.length]); };
    const double plain = mean_of(all, row, g);
    const double weighted = mean_of(all, row, [&](int64_t i) { return g(i) * normal(i); });
    return all_of(all, row, [&](int64_t i, int64_t) {
      return is_close(dx[i], (g(i) - plain - normal(i) * weighted) * saved[row].y);
    });
  });
  const work verify_columns = verifier({all.length, 1}, [=] __device__(int64_t column) {
    double of_weight = 0;
    double of_bias = 0;
    for (int64_t i = column; i < all.items(); i += all.length) {
      of_weight += exact(dy[i]) * normal(i);
      of_bias += exact(dy[i]);
    }
    return is_close(sums[column], of_weight, 1e-3) &&
           is_close(sums[all.length + column], of_bias, 1e-3);
  });
  return {
      6 * all.items(),
      [=] {
        check(lockstep::transform_rows(
            tuple{all.over(x), all.over(dy), view(w, {all.length}), view(saved, {all.outer, 1, 1})},
            tuple{all.over(dx), lockstep::sum_to{view(sums, {1, 1, all.length})},
                  lockstep::sum_to{view(sums + all.length, {1, 1, all.length})}},
            means, op, stream()));
      },
      [=] {
        verify_rows();
        verify_columns();
      }};
}

template <class T>
workload softmax(arena& memory, shape all) {
  const auto* x = random_array<T>(memory, all.items());
  auto* y = poisoned_array<T>(memory, all.items());
  const auto summaries = lockstep::row_exp_sum{}.then(
      [] __device__(lockstep::exp_sum<float> row) { return float2{row.top, 1 / row.sum}; });
  const auto op = [] __device__(float v, float2 row) { return __expf(v - row.x) * row.y; };
  return {2 * int64_t{sizeof(T)} * all.items(),
          [=] { run_along(all, all.over(x), all.over(y), summaries, op); },
          verifier(all, [=] __device__(int64_t row) {
            const auto power = [&](int64_t i) { return exp(exact(x[i])); };
            const double total = mean_of(all, row, power) * static_cast<double>(all.length);
            return all_of(all, row,
                          [&](int64_t i, int64_t) { return is_close(y[i], power(i) / total, 0); });
          })};
}

inline workload to_fp8(arena& memory, shape all) {
  const auto* x = random_array<bf16>(memory, all.items());
  auto* y = poisoned_array<fp8>(memory, all.items());
  auto* scales = poisoned_array<float>(memory, all.outer * all.inner);
  const auto top =
      row_max{[] __device__(float v) { return fabsf(v); }}.then([] __device__(float most) {
        const float scale = fmaxf(most, 1e-12F) * (1.0F / 448);
        return float2{scale, 1 / scale};
      });
  const auto op = [] __device__(float v, float2 scale) { return tuple{fp8(v * scale.y), scale.x}; };
  return {3 * all.items() + 4 * all.outer * all.inner,
          [=] {
            check(lockstep::transform_rows(
                all.over(x),
                tuple{all.over(y), lockstep::per_row{view(scales, {all.outer, all.inner})}}, top,
                op, stream()));
          },
          verifier(all, [=] __device__(int64_t row) {
            double most = 0;
            const bool right = all_of(all, row, [&](int64_t i, int64_t) {
              most = fmax(most, fabs(exact(x[i])));
              return is_close(y[i], exact(x[i]) / scales[row], 1e-3);
            });
            return right && is_close(scales[row], most / 448, 1e-12);
          })};
}

} // namespace bench::rows
