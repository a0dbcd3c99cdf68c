// Ops as text on a GPU, from a plain C++ compiler.
#include "../support/buffer.hpp"
#include "../support/on_device.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/nvrtc.hpp>

#include <cuda_fp16.h>

#include <future>
#include <malloc.h>
#include <numeric>

// The texts define these again.
struct is_odd {};
struct itself {};
struct best {
  int value;
  long index;
};
struct better {
  best operator()(best a, best b) const;
};

namespace test::text {
using lockstep::nvrtc_op;
using lockstep::sum_to;
using lockstep::view;

template <class T>
using array = buffer<on_device, T>;

const nvrtc_op twice("auto op(int x) { return cuda::std::pair{2 * x, x}; }");

TEST_CASE("text takes every flat route, with a reduction", "[nvrtc]") {
  const nvrtc_op op("auto op(short x, long i, char a, double b) {"
                    "  return cuda::std::tuple{x + a * b, i, x}; }");
  std::string listed;
  for (const int count : {0, 1, 100'003}) {
    for (const auto& [from, to] : {std::pair{0, 0}, {1, 0}, {0, 1}}) {
      CAPTURE(count, from, to);
      const array<u16> x(tabulate<u16>(count, [](int i) { return i % 999; }), from);
      const array<u16> a(std::vector<u16>(static_cast<size_t>(count)));
      const array<u16> b(std::vector<u16>(static_cast<size_t>(count)), to);
      const array<u64> sum({7});
      const auto call = [&](auto&& where) {
        require_ok(lockstep::transform(tuple{x.data(), lockstep::position{}},
                                       tuple{a.data(), b.data(), sum_to{sum.data()}}, count,
                                       op.with(char{2}, 2.5), where));
      };
      lockstep::dry_run run;
      call(run);
      listed += run.text();
      require_holds(sum, {7});
      call(cudaStreamPerThread);
      const std::vector<u16> values = x.read();
      require_holds(a, tabulate<u16>(count, [](int i) { return i % 999 + 5; }));
      require_holds(b, iota<u16>(count));
      require_holds(sum, {std::accumulate(values.begin(), values.end(), u64{0})});
    }
  }
  for (const char* route : {"direct", "shifted", "staged", "finishing"}) {
    CHECK(listed.find(route) != std::string::npos);
  }
}

TEST_CASE("text transposes, broadcasts and sums along an axis", "[nvrtc]") {
  constexpr int rows = 301;
  constexpr int row = 130;
  const array<__half> x(tabulate<__half>(rows * row, [](int i) { return i % 64; }));
  const array<int> bias(iota(row));
  const array<int> y(iota(rows * row));
  const auto expected =
      tabulate<int>(rows * row, [](int i) { return (i % row * rows + i / row) % 64 + i % row; });
  require_ok(lockstep::transform_strided(
      tuple{view(x.data(), {row, rows}).permute({1, 0}), view(bias.data(), {row})},
      view(y.data(), {rows, row}), nvrtc_op("int op(__half x, int b) { return int(x) + b; }")));
  require_holds(y, expected);

  require_ok(lockstep::transform_strided(
      view(y.data(), {rows, row}), tuple{lockstep::discard{}, sum_to{view(bias.data(), {1, row})}},
      twice));
  std::vector<int> sums(row);
  for (size_t i = 0; i < expected.size(); ++i) {
    sums[i % row] += expected[i];
  }
  require_holds(bias, sums);
}

TEST_CASE("text takes bundles and hints, and writes per row", "[nvrtc]") {
  constexpr int rows = 300;
  constexpr int row = 128;
  const array<__half> x(tabulate<__half>(rows * row, [](int i) { return i % 100; }));
  const array<float> scales(iota<float>(rows));
  const array<int> y(iota(rows * row));
  const array<int> firsts(iota(rows));
  const auto pairs = [](auto* data) {
    return view(data, {rows, 2, row / 2}).permute({0, 2, 1}).template bundle<2>();
  };
  require_ok(lockstep::transform_strided(
      tuple{pairs(x.data()), lockstep::repeated{view(scales.data(), {rows, 1})}},
      tuple{pairs(y.data()), lockstep::per_row{view(firsts.data(), {rows})}},
      nvrtc_op("using pair = cuda::std::array<float, 2>;"
               "auto op(pair x, float s) { return cuda::std::tuple{pair{x[1] * s, x[0] * s}, "
               "x[0]}; }")));
  require_holds(y,
                tabulate<int>(rows * row, [](int i) { return (i ^ (row / 2)) % 100 * (i / row); }));
  require_holds(firsts, tabulate<int>(rows, [](int i) { return i * row % 100; }));
}

TEST_CASE("a predicate, a summary and a combiner are structs of the text", "[nvrtc]") {
  const nvrtc_op op(R"(
    struct is_odd { bool operator()(int x, long) const { return x % 2 != 0; } };
    struct itself { int operator()(int x) const { return x; } };
    struct best { int value; long index; };
    struct better { best operator()(best a, best b) const { return a.value > b.value ? a : b; } };
    best op(int x, long i) { return {x, i}; }
    int op(int x, int top) { return top - x; }
    int op(int x, lockstep::mean_variance<float> row) { return int(2 * (x - row.mean)); })");
  constexpr int row = 100'000; // more than one block holds
  const array<int> x(iota(3 * row, 1));
  const array<best> found({best{}});
  require_ok(lockstep::transform_if(tuple{x.data(), lockstep::position{}},
                                    lockstep::reduce_to{found.data(), better{}, best{0, -1}},
                                    3 * row, is_odd{}, op));
  CHECK(found.read()[0].index == 3 * row - 2);

  const view rows(x.data(), {3, row});
  require_ok(lockstep::transform_rows(rows, rows, lockstep::row_max{itself{}}, op));
  require_holds(x, tabulate<int>(3 * row, [](int i) { return row - 1 - i % row; }));

  const view fours(x.data(), {3 * row / 4, 4});
  require_ok(lockstep::transform_rows(
      fours, fours, tuple{lockstep::per_item{itself{}}, lockstep::row_moments{}}, op));
  require_holds(x, tabulate<int>(3 * row, [](int i) { return 3 - i % 4 * 2; }));
}

TEST_CASE("text reads padded windows, sums taken rows, and works across axes", "[nvrtc]") {
  constexpr int rows = 40;
  constexpr int row = 64;
  const nvrtc_op op("int op(int x) { return x; }"
                    "int op(cuda::std::array<int, 2> x) { return x[1] - x[0]; }"
                    "int op(int x, int top) { return top - x; }");
  const array<int> x(iota(rows * row));
  const array<int> y(iota(rows * row));
  const view from(x.data(), {rows, row});
  const view to(y.data(), {rows, row});
  require_ok(lockstep::transform_strided(
      from.pad(1, 0, 1, lockstep::border::wrap).window(1, 2).bundle<2>(), to, op));
  require_holds(y,
                tabulate<int>(rows * row, [](int i) { return i % row == row - 1 ? 1 - row : 1; }));

  const array<int> pairs(tabulate<int>(2 * int64_t{rows}, [](int i) { return i % 2 * (i / 2); }));
  require_ok(lockstep::transform_strided(from.take(0, view(pairs.data(), {rows, 2})),
                                         sum_to{to.reshape({rows, 1, row})}, op));
  require_holds(y, tabulate<int>(rows * row, [](int i) { return i + i % row; }));

  require_ok(lockstep::transform_rows(from, to, lockstep::across({0}, lockstep::row_max{}), op));
  require_holds(y, tabulate<int>(rows * row, [](int i) { return (rows - 1 - i / row) * row; }));
}

TEST_CASE("text works on segments", "[nvrtc]") {
  const array<int> x(iota(9000));
  const array<int> offsets({2, 5, 5, 9000});
  const array<int> sums(iota(3));
  const lockstep::segments parts{0, offsets.data(), 3};
  require_ok(lockstep::transform_strided(
      tuple{view(x.data(), {9000}), parts},
      sum_to{lockstep::per_segment{parts, view(sums.data(), {3})}},
      nvrtc_op("int op(int x, lockstep::segment_place place) { return x - int(place.offset); }")));
  require_holds(sums, {2 * 3, 0, 5 * 8995});
}

TEST_CASE("text runs a batch", "[nvrtc]") {
  const array<int> x(iota(5000));
  int* const members[] = {x.data(), x.data() + 1001};
  const int sizes[] = {1001, 3999};
  const tuple outputs{+members, lockstep::discard{}};
  require_ok(lockstep::transform_batched(members, outputs, sizes, 2, twice));
  require_holds(x, tabulate<int>(5000, [](int i) { return 2 * i; }));
}

TEST_CASE("a graph outlives its op, which may even compile during the capture", "[nvrtc]") {
  const array<int> x(iota(5000));
  const array<int> sum({0});
  const stream on;
  const graph step(on, [&] {
    for (const int first : {0, 1}) {
      require_ok(lockstep::transform(
          x.data() + first, tuple{x.data() + first, sum_to{sum.data()}}, 4999,
          nvrtc_op("auto op(int x) { return cuda::std::pair{x + 1, 1}; }"), on));
    }
  });
  step.replay();
  step.replay();
  require_holds(x, tabulate<int>(5000, [](int i) { return i + (i % 4999 == 0 ? 2 : 4); }));
  require_holds(sum, {4999});
}

TEST_CASE("threads share texts, and each text keeps its own code", "[nvrtc]") {
  const array<int> x(std::vector<int>(8000));
  std::vector<std::future<bool>> results(8);
  for (int k = 0; k < 8; ++k) {
    results[static_cast<size_t>(k)] = std::async(std::launch::async, [own = x.data() + 1000 * k,
                                                                      k] {
      const nvrtc_op op("int op(int x) { return x + STEP; }", {"-DSTEP=" + std::to_string(k / 2)});
      bool ok = true;
      for (int call = 0; call < 100; ++call) {
        ok = ok && lockstep::transform(own, own, 1000, op, cudaStreamPerThread).ok();
      }
      return ok && cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess;
    });
  }
  for (auto& result : results) {
    CHECK(result.get());
  }
  require_holds(x, tabulate<int>(8000, [](int i) { return 100 * (i / 2000); }));
}

TEST_CASE("a text keeps little of the heap", "[nvrtc][heap]") {
  const array<int> x({0});
  const auto heap_after = [&](int step) {
    const nvrtc_op op("int op(int x) { return x + " + std::to_string(step) + "; }");
    require_ok(lockstep::transform(x.data(), x.data(), 1, op));
    require_holds(x, {step * (step + 1) / 2});
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  // Over several, since the allocator's caches blur each reading.
  std::vector<size_t> after;
  for (int step = 1; step <= 14; ++step) {
    after.push_back(heap_after(step));
  }
  CAPTURE(after);
  REQUIRE(after[13] < after[1] + 12 * (256 << 10));
}

TEST_CASE("code survives a reset of the device, and a bad text writes nothing", "[nvrtc]") {
  for (int round = 0; round < 2; ++round) {
    {
      const array<int> x(iota(99));
      const tuple outputs{x.data(), lockstep::discard{}};
      CHECK_FALSE(lockstep::transform(x.data(), outputs, 99, nvrtc_op("op")).ok());
      require_ok(lockstep::transform(x.data(), outputs, 99, twice));
      require_holds(x, tabulate<int>(99, [](int i) { return 2 * i; }));
    }
    check(cudaDeviceReset());
  }
}

} // namespace test::text
