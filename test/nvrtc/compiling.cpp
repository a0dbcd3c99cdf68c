// Ops as text, as far as their launch: the real compiler, and a fake GPU.
#include "fake_runtime.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/nvrtc.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <thrust/iterator/counting_iterator.h>

#include <future>

namespace {
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using cuda::std::tuple;
using lockstep::nvrtc_op;
using lockstep::view;
using test::fake::gpu;

alignas(128) float memory[4096];

struct point {
  float x, y;
};

struct square {};

lockstep::status add(const nvrtc_op& op, int offset = 0) {
  return lockstep::transform(tuple{memory + offset, memory + 1024}, memory + 2048, 1000, op);
}

lockstep::status copy_points(const nvrtc_op& op) {
  auto* const points = reinterpret_cast<point*>(memory);
  return lockstep::transform(points, points, 9, lockstep::compact{op});
}

std::string error_of(const nvrtc_op& op) {
  const int launches = gpu.launches;
  const lockstep::status result = copy_points(op);
  CHECK(static_cast<cudaError_t>(result) == cudaErrorInvalidSource);
  CHECK(gpu.launches == launches);
  return result.message();
}

void require_clean(const lockstep::status& result, const nvrtc_op& op) {
  INFO(result.message());
  INFO(op.log());
  CHECK(op.log().empty());
  REQUIRE(result.ok());
}

TEST_CASE("a text is compiled once for all threads, routes and copies") {
  // As an editor may save it, with macros that the library has as names.
  const std::string text =
      "\xEF\xBB\xBF#define T float\r\n#define float double\r\n"
      "auto op = [](auto a, T b) { static_assert(sizeof a == 4); return a + b; }; // \"}";
  const int libraries = gpu.libraries;
  const int kernels = gpu.kernels;
  const int launches = gpu.launches;
  gpu.is_full = true;
  REQUIRE(static_cast<cudaError_t>(add(nvrtc_op(text))) == cudaErrorMemoryAllocation);
  gpu.is_full = false;

  std::vector<std::future<lockstep::status>> results(8);
  for (std::size_t k = 0; k < results.size(); ++k) {
    results[k] = std::async(std::launch::async,
                            [&text, k] { return add(nvrtc_op(text), static_cast<int>(k)); });
  }
  for (auto& result : results) {
    require_clean(result.get(), nvrtc_op(text));
  }
  CHECK(gpu.libraries == libraries + 1);
  CHECK(gpu.kernels == kernels + 3);
  CHECK(gpu.launches == launches + 8);
}

TEST_CASE("each architecture has its own code, which a dry run compiles") {
  const nvrtc_op op("static_assert(__CUDA_ARCH__ == N); struct point { float x, y; };"
                    "point op(point p) { return p; }",
                    {"-DN=750\nnot code"});
  auto* const points = reinterpret_cast<point*>(memory);
  const int libraries = gpu.libraries;
  const int launches = gpu.launches;
  lockstep::dry_run run;
  gpu.architecture = 75;
  const lockstep::status result =
      lockstep::transform(points, points, 9, lockstep::compact{op}, run);
  gpu.architecture = 90;
  require_clean(result, op);
  CHECK(run.launches() == 1);
  CHECK_THAT(run.text(), ContainsSubstring("no early start"));
  CHECK(gpu.libraries == libraries + 1);
  CHECK(gpu.launches == launches);
  CHECK_THAT(error_of(op), ContainsSubstring("static assertion failed"));
}

TEST_CASE("machine code keeps the variables that are used, and no others") {
  const std::string text = "struct point { float x, y; }; float steps[] = {1, 2};"
                           "point op(point p) { printf(\"\\\"%f\", steps[int(p.x)]); return p; }";
  const nvrtc_op op(text);
  require_clean(copy_points(op), op);
  CHECK(gpu.variables > 0);
  CHECK(gpu.variables < 10);
  const nvrtc_op with_lines(text, {"-lineinfo"});
  require_clean(copy_points(with_lines), with_lines);
}

TEST_CASE("a text may not narrow a row's total") {
  const view<float> all(memory, {8, 8});
  const nvrtc_op op("struct square { float operator()(float v) const { return v * v; } };"
                    "float op(float v, int total, float share) { return v * total * share; }");
  CHECK_THAT(lockstep::transform_rows(all, all, lockstep::row_sum{square{}},
                                      lockstep::compact{op.with(1.0F)})
                 .message(),
             ContainsSubstring("would narrow the result of a summary"));
}

TEST_CASE("a failure gives the first error, with its line in the text") {
  const nvrtc_op op("struct point { float x, y; };\n"
                    "void idle() { int unused; }\n"
                    "point op(point p) { return q; }");
  for (int call = 0; call < 2; ++call) {
    CHECK_THAT(error_of(op), StartsWith("text(3): error: identifier \"q\" is undefined"));
    CHECK_THAT(op.log(), ContainsSubstring("unused") && ContainsSubstring("\"q\""));
  }
  CHECK_THAT(error_of(nvrtc_op("struct point { float x, y; }; point op(point, point);")),
             ContainsSubstring("the op must take one argument for each input"));
  CHECK_THAT(error_of(nvrtc_op("struct point { float x, y, z; }; point op(point p) { return p; }")),
             ContainsSubstring("another size or alignment") &&
                 ContainsSubstring("sizeof(point) == 8"));
  CHECK_THAT(error_of(nvrtc_op("int op(int x) { if (x > 0) return x; }")),
             ContainsSubstring("missing return"));
  CHECK_THAT(error_of(nvrtc_op("int op(int x) { return x;")),
             ContainsSubstring("end with a whole declaration"));
  CHECK_THAT(error_of(nvrtc_op("auto op = [](auto p) { return p; };")),
             StartsWith("the text must define each") &&
                 ContainsSubstring("\"point\" is undefined"));
  CHECK_THAT(error_of(nvrtc_op("", {"--no-such-option"})), ContainsSubstring("--no-such-option"));
  CHECK_THAT(error_of(nvrtc_op(std::string(1, '\0'))), ContainsSubstring("null character"));
}

TEST_CASE("every family of calls and kind of operand compiles without a warning") {
  const nvrtc_op op(R"(
    #include <lockstep/fast_divide_by_constant.hpp>
    #include <thrust/iterator/counting_iterator.h>
    struct square {
      template <class... Rest> float operator()(float x, Rest...) const { return x * x; }
    };
    template <class... Rest> auto op(float x, Rest...) { return cuda::std::tuple{x, x, x > 0}; })");
  const lockstep::compact one{op.with(lockstep::fast_divide_by_constant{7}, 2.5)};
  const lockstep::workspace none{};
  const view<float> x(memory, {4, 8});
  const view<float> y(memory + 1024, {4, 8});
  const view<float> sums(memory + 2048, {4, 1});
  const auto* const indices = reinterpret_cast<int*>(memory + 3000);
  const auto bits = lockstep::packed<1>(reinterpret_cast<std::byte*>(memory + 3500));
  require_clean(lockstep::transform_strided(
                    tuple{x.take(0, indices, 4), lockstep::coordinate{0},
                          lockstep::random_bits{1, 2}, lockstep::scalar{indices}},
                    tuple{lockstep::atomic_add{y}, lockstep::sum_to{sums}, bits}, one, none),
                op);
  const lockstep::segments parts{0, indices, 4};
  require_clean(lockstep::transform_strided(tuple{x, parts, lockstep::per_segment{parts, sums}},
                                            tuple{lockstep::sum_to{lockstep::per_segment{parts, y}},
                                                  lockstep::discard{}, bits},
                                            one, none),
                op);
  require_clean(lockstep::transform_rows(x, tuple{y, lockstep::per_row{sums}, lockstep::discard{}},
                                         lockstep::row_sum{square{}}, one, none),
                op);
  require_clean(lockstep::transform_rows(
                    tuple{x, x.pad(1, 1, 0, 0).window(1, 2).bundle<2>()},
                    tuple{y, lockstep::per_row{sums.slice(0, 0, 1)}, lockstep::discard{}},
                    lockstep::across({0, 1}, lockstep::row_sum{square{}}), one, none),
                op);
  require_clean(lockstep::transform_if(tuple{memory, thrust::counting_iterator<long>(0)},
                                       tuple{memory, reinterpret_cast<char*>(memory + 99), bits},
                                       lockstep::device_count{indices, 9}, square{}, one),
                op);
  float* const members[] = {memory};
  const int sizes[] = {9};
  require_clean(lockstep::transform_batched_if(
                    tuple{members, lockstep::per_array{sizes}, lockstep::position{}},
                    tuple{members, lockstep::max_to{memory + 99}, lockstep::discard{}}, sizes, 1,
                    square{}, one, none),
                op);
}

} // namespace
