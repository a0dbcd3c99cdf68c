// Runs the code of docs/recipes.md, and some of docs/rows.md. Both are linked beside this file.
#include "support/buffer.hpp"

#include <lockstep/view.hpp>

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>

lockstep::status laplacian(const float* x, float* y, int height, int width);
lockstep::status pad(const float* x, float* y, int height, int width, int margin);
lockstep::status argmax(const float* x, long count, long* index);
lockstep::status histogram(const unsigned char* bytes, long count, int* bins);
lockstep::status quantise(const __nv_bfloat16* x, __nv_fp8_e4m3* y, float* scales, long rows,
                          long width);

lockstep::status causal_softmax(lockstep::view<const float> scores, lockstep::view<float> y,
                                float scale);
struct moments {
  float mean;
  float scale;
};
lockstep::status layer_norm(const float* x, const float* weight, const float* bias, float* y,
                            moments* saved, long rows, long length);

namespace test::recipes {

template <class T>
using array = buffer<on_device, T>;

TEST_CASE("the recipe for a stencil", "[recipes]") {
  // The second difference of k * k, where the ends repeat.
  const auto bend = [](int k, int n) {
    return n == 1 ? 0 : k == 0 ? 1 : k == n - 1 ? 3 - 2 * n : 2;
  };
  for (const int height : {1, 2, 70}) {
    for (const int width : {101, 128}) {
      const int count = height * width;
      const array<float> x(tabulate<float>(
          count, [&](int i) { return i / width * (i / width) + 3 * (i % width) * (i % width); }));
      const array<float> y(iota<float>(count));
      require_ok(laplacian(x.data(), y.data(), height, width));
      require_holds(y, tabulate<float>(count, [&](int i) {
                      return bend(i / width, height) + 3 * bend(i % width, width);
                    }));
    }
  }
}

TEST_CASE("the manual's softmax shares vast scores out evenly", "[recipes]") {
  for (const float score : {-1e30F, std::numeric_limits<float>::lowest()}) {
    const array<float> x(std::vector(size_t{64} * 64, score));
    const lockstep::view all(x.data(), {64, 64});
    require_ok(causal_softmax(all, all, 0.088388348F));
    require_holds(x, tabulate<float>(int64_t{64} * 64, [](int i) {
                    const int seen = i / 64 + 1;
                    return i % 64 < seen ? 1 / static_cast<float>(seen) : 0;
                  }));
  }
}

TEST_CASE("the manual's LayerNorm gives the bias for equal values", "[recipes]") {
  const array<float> x(std::vector(1000, 123456.7F));
  const array<float> columns(iota<float>(1000));
  const array<moments> saved({moments{}});
  require_ok(layer_norm(x.data(), columns.data(), columns.data(), x.data(), saved.data(), 1, 1000));
  require_holds(x, iota<float>(1000));
}

TEST_CASE("the recipe for padding", "[recipes]") {
  const array<float> x({1, 2, 3, 4, 5, 6});
  const array<float> y(iota<float>(20, 9));
  require_ok(pad(x.data(), y.data(), 2, 3, 1));
  require_holds(y, {0, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 4, 5, 6, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("the recipe for an argmax", "[recipes]") {
  const array<float> x(tabulate<float>(
      500'000, [](int i) { return i % 7 == 0 ? NAN : static_cast<float>(i % 9000); }));
  const array<long> index({5});
  for (const auto& [count, expected] : {std::pair{500'000, 8999}, {1, -1}, {0, -1}}) {
    require_ok(argmax(x.data(), count, index.data()));
    require_holds(index, {expected});
  }
}

TEST_CASE("the recipe for a histogram", "[recipes]") {
  const array<u8> bytes(iota<u8>(256 * 40 + 9));
  const array<int> bins(iota(256));
  require_ok(histogram(bytes.data(), 256 * 40 + 9, bins.data()));
  require_holds(bins, tabulate<int>(256, [](int bin) { return bin < 9 ? 41 : 40; }));
}

TEST_CASE("the recipe for FP8 shows a NaN in its group's scale", "[recipes]") {
  const array<__nv_bfloat16> x(tabulate<__nv_bfloat16>(384, [](int i) {
    return i == 200 ? NAN : i < 256 ? 448.0F : 0.0F;
  }));
  const array<__nv_fp8_e4m3> y{std::vector<__nv_fp8_e4m3>(384)};
  const array<float> scales({0, 0, 0});
  require_ok(quantise(x.data(), y.data(), scales.data(), 1, 384));
  const std::vector<float> found = scales.read();
  REQUIRE((found[0] == 1 && std::isnan(found[1]) && found[2] > 0));
}

} // namespace test::recipes
