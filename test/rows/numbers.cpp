// Rows of floating-point numbers that naive norms and softmaxes get wrong.
#include "trial.hpp"

#include <cuda_bf16.h>

namespace test::rows_numbers {
using lockstep::row_max;
using lockstep::row_sum;
using lockstep::view;

constexpr float infinity = std::numeric_limits<float>::infinity();

struct softmax {
  ANYWHERE float operator()(float x) const { return x; }
  ANYWHERE float operator()(float x, float top) const { return expf(x - top); }
  ANYWHERE float operator()(float x, float top, float total) const { return expf(x - top) / total; }
};

template <class Backend>
std::vector<float> softmax_in_place(const std::vector<float>& values, int length) {
  const buffer<Backend, float> x(values);
  const view rows = view(x.data(), {values.size()}).reshape({-1, length});
  require_ok(lockstep::transform_rows(rows, rows, tuple{row_max{softmax{}}, row_sum{softmax{}}},
                                      softmax{}, Backend::where()));
  return x.read();
}

BACKEND_TEST("a softmax of mostly masked values is exact, on chip and off", "[rows]") {
  TestType::require();
  for (const int length : {2, 197, 32768, on_gpu ? 3'000'001 : 50'001}) {
    const auto row = [length](float masked, float open) {
      return tabulate<float>(length, [=](int i) { return i < length - 2 ? masked : open; });
    };
    REQUIRE(first_difference(softmax_in_place<TestType>(row(-infinity, 0), length), row(0, 0.5F)) ==
            -1);
  }
}

BACKEND_TEST("a NaN spoils its own row and no other", "[rows]") {
  for (const int length : {4, 256, 16384}) {
    std::vector<float> values(3 * static_cast<size_t>(length), 7);
    values[values.size() / 2] = std::nanf("");
    const std::vector<float> results = softmax_in_place<TestType>(values, length);
    REQUIRE(std::count(results.begin(), results.begin() + length, 1.0 / length) == length);
    REQUIRE(std::count(results.end() - length, results.end(), 1.0 / length) == length);
    REQUIRE(std::count_if(results.begin(), results.end(), [](float x) { return std::isnan(x); }) ==
            length);
  }
}

struct layer_norm {
  float length;
  ANYWHERE float operator()(float x) const { return x; }
  ANYWHERE float operator()(float x, float sum) const {
    return (x - sum / length) * (x - sum / length);
  }
  ANYWHERE float operator()(float x, float sum, float squares) const {
    return (x - sum / length) / sqrtf(squares / length);
  }
};

BACKEND_TEST("a LayerNorm keeps a small spread around a large mean", "[rows]") {
  for (const int length : {2, 768, 4096, on_gpu ? 1'000'000 : 30'000}) {
    const buffer<TestType, float> x(
        tabulate<float>(length, [](int i) { return 49999 + i % 2 * 2; }));
    const view row(x.data(), {length});
    const layer_norm f{static_cast<float>(length)};
    require_ok(
        lockstep::transform_rows(row, row, tuple{row_sum{f}, row_sum{f}}, f, TestType::where()));
    const std::vector<float> results = x.read();
    double worst = 0;
    for (size_t i = 0; i < results.size(); ++i) {
      worst = std::max(worst, std::abs(results[i] - (i % 2 == 0 ? -1.0 : 1.0)));
    }
    CAPTURE(length);
    REQUIRE(worst < 0.03); // floats near the mean are 0.004 apart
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
                                      view(y.data(), {rows, 46}), row_sum{identity{}},
                                      share_of_sum{}, TestType::where()));
  require_holds(y, tabulate<bf16>(rows * int64_t{46}, [&](int i) { return value(i % 46); }));
}

} // namespace test::rows_numbers
