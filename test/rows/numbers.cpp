// Rows of floating-point numbers that naive norms and softmaxes get wrong.
#include "trial.hpp"

#include <cuda_bf16.h>

namespace test::rows_numbers {
using lockstep::exp_sum;
using lockstep::mean_variance;
using lockstep::per_item;
using lockstep::per_row;
using lockstep::row_sum;
using lockstep::view;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int long_row = on_gpu ? 3'000'001 : 50'001;

struct scaled {
  float factor = 0.088388348F; // 1 / sqrt(128)
  ANYWHERE float operator()(float x) const { return x * factor; }
};

/// The results of a call in place, and what its summary gave for each row.
template <class T, class Result>
struct outcome {
  std::vector<T> items;
  std::vector<Result> rows;
};

template <class Backend, class Result, class T, class Summaries, class Op>
outcome<T, Result> in_place(const std::vector<T>& values, int length, const Summaries& summaries,
                            const Op& op) {
  const buffer<Backend, T> x(values);
  const view rows = view(x.data(), {values.size()}).reshape({-1, length});
  const buffer<Backend, Result> results(std::vector<Result>(static_cast<size_t>(rows.extent(0))));
  require_ok(lockstep::transform_rows(rows,
                                      tuple{rows, per_row{view(results.data(), {rows.extent(0)})}},
                                      summaries, op, Backend::where()));
  return {x.read(), results.read()};
}

struct probability {
  ANYWHERE tuple<float, exp_sum<float>> operator()(float x, exp_sum<float> row) const {
    return {expf(x - row.top) / row.sum, row};
  }
};

template <class Backend>
auto softmax(const std::vector<float>& scores, int length) {
  return in_place<Backend, exp_sum<float>>(
      scores, length, tuple{per_item{scaled{}}, lockstep::row_exp_sum{}}, probability{});
}

BACKEND_TEST("a softmax of equal, vast scores is even", "[rows]") {
  for (const float score : {-1e30F, std::numeric_limits<float>::lowest(), 3e38F}) {
    for (const size_t length : {size_t{64}, size_t{2}, size_t{16384}}) {
      CAPTURE(score, length);
      const auto found = softmax<TestType>(std::vector(length, score), static_cast<int>(length));
      REQUIRE(first_difference(found.items, std::vector(length, 1 / static_cast<float>(length))) ==
              -1);
    }
  }
}

BACKEND_TEST("a softmax of mostly masked values is exact, on chip and off", "[rows]") {
  TestType::require();
  for (const int length : {2, 197, 1024, 32768, long_row}) {
    const auto row = [length](float masked, float open) {
      return tabulate<float>(length, [=](int i) { return i < length - 2 ? masked : open; });
    };
    REQUIRE(first_difference(softmax<TestType>(row(-infinity, 0), length).items, row(0, 0.5F)) ==
            -1);
  }
}

BACKEND_TEST("a NaN, an infinity or a row without terms affects no other row", "[rows]") {
  for (const int length : {4, 256, 16384}) {
    CAPTURE(length);
    const auto score = [length](int i) {
      const bool is_marked = i % length == length / 2 + 1;
      const float odd_rows[] = {-infinity, is_marked ? std::nanf("") : 7, is_marked ? infinity : 7};
      return i / length % 2 == 0 ? 7 : odd_rows[i / length / 2];
    };
    const auto found = softmax<TestType>(tabulate<float>(7 * int64_t{length}, score), length);
    REQUIRE((found.rows[1].top == -infinity && found.rows[1].sum == 0));
    REQUIRE((std::isnan(found.rows[3].top) && std::isnan(found.rows[3].sum)));
    REQUIRE(found.rows[5].top == infinity);
    REQUIRE(std::count(found.items.begin(), found.items.end(), 1.0 / length) == 4 * length);
  }
}

struct products {
  ANYWHERE tuple<float, double, float2> operator()(float x) const {
    return {x * 0.3F, x * 0.3, float2{x * 0.7F, 0}};
  }
};

struct second {
  ANYWHERE double operator()(float /*x*/, double y, float2 /*z*/) const { return y; }
};

struct third {
  ANYWHERE float operator()(float /*x*/, double /*y*/, float2 z) const { return z.x; }
};

/// A fused product would leave its rounding error here.
struct distances {
  ANYWHERE tuple<float, float> operator()(float x, double y, float2 z, float top_x, double top_y,
                                          float top_z) const {
    return {fabsf(x - top_x) + static_cast<float>(fabs(y - top_y)) + fabsf(z.x - top_z), top_x};
  }
};

BACKEND_TEST("the values of per_item have the same bits in every pass", "[rows]") {
  using lockstep::row_max;
  random dice(1);
  for (const int length : {1, 7, 128, 1001, 4096, 20'000, long_row}) {
    CAPTURE(length);
    const auto tops =
        tabulate<float>(length < 10'000 ? 9 : 2, [&](int) { return dice.between(1, 1 << 23); });
    const auto found = in_place<TestType, float>(
        tabulate<float>(static_cast<int64_t>(tops.size()) * length,
                        [&](int i) { return tops[static_cast<size_t>(i / length)]; }),
        length, tuple{per_item{products{}}, tuple{row_max{}, row_max{second{}}, row_max{third{}}}},
        distances{});
    REQUIRE(first_difference(found.items, std::vector<float>(found.items.size())) == -1);
    REQUIRE(found.rows[1] == tops[1] * 0.3F);
  }
}

struct normalised {
  template <class T>
  ANYWHERE tuple<T, mean_variance<T>> operator()(T x, mean_variance<T> row) const {
    return {(x - row.mean) / static_cast<T>(sqrt(row.variance + 1e-5)), row};
  }
};

template <class Backend, class T>
auto layer_norm(const std::vector<T>& row) {
  return in_place<Backend, mean_variance<T>>(row, static_cast<int>(row.size()),
                                             lockstep::row_moments{}, normalised{});
}

BACKEND_TEST("a LayerNorm of equal values gives zeros", "[rows]") {
  for (const int length : {1, 3, 1000, 1001, 30'000, long_row}) {
    CAPTURE(length);
    const auto found = layer_norm<TestType>(std::vector(static_cast<size_t>(length), 123456.7F));
    REQUIRE((found.rows[0].mean == 123456.7F && found.rows[0].variance == 0));
    REQUIRE(first_difference(found.items, std::vector<float>(found.items.size())) == -1);
  }
}

BACKEND_TEST("a LayerNorm keeps a small spread around a large mean", "[rows]") {
  for (const int length : {2, 198, 768, 4096, 30'000, long_row - 1}) {
    CAPTURE(length);
    const auto found =
        layer_norm<TestType>(tabulate<float>(length, [](int i) { return 49999 + i % 2 * 2; }));
    double worst = 0;
    for (size_t i = 0; i < found.items.size(); ++i) {
      worst = std::max(worst, std::abs(found.items[i] - (i % 2 == 0 ? -1.0 : 1.0)));
    }
    REQUIRE(worst < 0.01); // floats near the mean are 0.004 apart
  }
}

struct both_results {
  using type = cuda::std::array<double, 4>;
  ANYWHERE tuple<double, type> operator()(double x, exp_sum<double> exps,
                                          mean_variance<double> moments) const {
    return {x, type{exps.top, exps.sum, moments.mean, moments.variance}};
  }
};

BACKEND_TEST("the statistics of random rows match a plain loop, in double as in float", "[rows]") {
  random dice(2);
  for (const int length : {5, 64, 777, 2048, 9000, long_row}) {
    CAPTURE(length);
    // An outlier comes first, where a careless shift would take its origin.
    const auto row = tabulate<double>(
        length, [&](int i) { return i == 0 ? -3000 : 100 + dice.between(-4000, 4000) / 256.0; });
    const double top = *std::max_element(row.begin(), row.end());
    long double sums[3] = {};
    for (const double x : row) {
      sums[0] += std::exp(x - top);
      sums[1] += x;
    }
    const auto mean = static_cast<double>(sums[1] / length);
    for (const double x : row) {
      sums[2] += (x - mean) * (x - mean);
    }
    const auto variance = static_cast<double>(sums[2] / length);
    const auto error = [](double found, long double right) { return std::abs(found / right - 1); };

    const both_results::type wide =
        in_place<TestType, both_results::type>(
            row, length,
            cuda::std::make_tuple(tuple{lockstep::row_exp_sum{}, lockstep::row_moments{}}),
            both_results{})
            .rows[0];
    REQUIRE(wide[0] == top);
    REQUIRE(error(wide[1], sums[0]) < 1e-13);
    REQUIRE(error(wide[2], mean) < 1e-13);
    REQUIRE(error(wide[3], variance) < 1e-13);

    const auto narrow = layer_norm<TestType>(std::vector<float>(row.begin(), row.end())).rows[0];
    REQUIRE(error(narrow.mean, mean) < 1e-5);
    REQUIRE(error(narrow.variance, variance) < 1e-5);
  }
}

using bf16 = __nv_bfloat16;

struct share_of_sum {
  ANYWHERE float operator()(bf16 x, float sum) const { return __bfloat162float(x) / sum * 1024; }
};

BACKEND_TEST("bf16 terms are summed as floats, into output rows of 46", "[rows]") {
  constexpr int rows = 301;
  // A sum in bf16 would lose the ones.
  const auto value = [](int column) {
    return column == 0 ? 1024.0F - 45 - 3 : column == 1 ? 4.0F : 1.0F;
  };
  const buffer<TestType, bf16> x(
      tabulate<bf16>(rows * int64_t{48}, [&](int i) { return value(i % 48); }));
  const buffer<TestType, bf16> y(std::vector<bf16>(rows * size_t{46}, bf16(-1.0F)));
  require_ok(lockstep::transform_rows(view(x.data(), {rows, 46}, {48, 1}),
                                      view(y.data(), {rows, 46}), row_sum{}, share_of_sum{},
                                      TestType::where()));
  require_holds(y, tabulate<bf16>(rows * int64_t{46}, [&](int i) { return value(i % 46); }));
}

} // namespace test::rows_numbers
