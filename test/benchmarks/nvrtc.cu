// Calls whose op is text, beside the same calls compiled ahead.
#include "harness.cuh"

#include <lockstep/nvrtc.hpp>

namespace bench::text {
using cuda::std::tuple;
using lockstep::view;

struct triad {
  static constexpr const char* text = "float op(float a, float b) { return a + 3 * b; }";
  __device__ float operator()(float a, float b) const { return a + 3 * b; }
};

struct axpy {
  static constexpr const char* text =
      "auto op(float a, float b) { b += 3 * a; return cuda::std::tuple{b, b * b}; }";
  __device__ tuple<float, float> operator()(float a, float b) const {
    b += 3 * a;
    return {b, b * b};
  }
};

constexpr int side = 1 << 13;
constexpr std::int64_t count = std::int64_t{2} * side * side;

void verify_same(const char* name, const float* a, const float* b) {
  verify(name, count + 1, [=] __device__(std::int64_t i) { return same_bytes(a[i], b[i]); });
}

/// `call(op, out, count)` fills `count` floats, and the one after them if it reduces.
template <class Op, class Call>
double measure(report& out, const char* name, float* ahead, float* late, const Call& call) {
  const lockstep::nvrtc_op op(Op::text);
  poison(ahead, count + 1);
  poison(late, count + 1);
  check(call(Op{}, ahead, count));
  const double compiling = wall_seconds([&] { check(call(op, late, count)); });
  verify_same(name, ahead, late);

  const auto both = [&](std::int64_t items) {
    return std::vector<work>{[&, items] { check(call(Op{}, late, items)); },
                             [&, items] { check(call(op, late, items)); }};
  };
  const std::vector<double> seconds = seconds_of(both(count));
  const std::vector<double> host = host_seconds_of(both(side));
  out.row(name, {12e-9 * count / seconds[0], 12e-9 * count / seconds[1], seconds[0] / seconds[1],
                 compiling, host[0] * 1e6, host[1] * 1e6});
  return seconds[0] / seconds[1];
}

void run_all(report& out) {
  std::printf("%s\n", device_name().c_str());
  arena memory(std::size_t{3} << 30);
  const float* const a = random_array<float>(memory, count);
  const float* const b = random_array<float>(memory, count);
  auto* const ahead = memory.take<float>(count + 1);
  auto* const late = memory.take<float>(count + 1);

  out.section("GB/s", {"ahead", "text", "/ ahead", "compiling s", "ahead us", "text us"});
  const auto flat = [=](auto op, float* y, std::int64_t n) {
    return lockstep::transform(tuple{a, b}, y, n, op, stream());
  };
  const auto reducing = [=](auto op, float* y, std::int64_t n) {
    return lockstep::transform(tuple{a, b}, tuple{y, lockstep::sum_to{y + n}}, n, op, stream());
  };
  const auto transposing = [=](auto op, float* y, std::int64_t n) {
    return lockstep::transform_strided(
        tuple{view(a, {n / side, side}), view(b, {side, n / side}).permute({1, 0})},
        view(y, {n / side, side}), op, stream());
  };
  out.at_least("lowest over the call compiled ahead",
               lowest({measure<triad>(out, "triad", ahead, late, flat),
                       measure<axpy>(out, "axpy and the sum of squares", ahead, late, reducing),
                       measure<triad>(out, "A + 3 * transpose(B)", ahead, late, transposing)}),
               0.98);
}

} // namespace bench::text

int main(int argc, char** argv) {
  return bench::run(argc, argv, bench::text::run_all);
}
