// The arithmetic of totals: widths and rounding.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>

namespace test::reduce_numbers {
using lockstep::compact;
using lockstep::max_to;
using lockstep::sum_to;

BACKEND_TEST("a sum has its target's width, and wraps around in it", "[reduce]") {
  const buffer<TestType, u8> bytes(std::vector<u8>(4096, 255));
  const buffer<TestType, u64> wide({1});
  const buffer<TestType, signed char> narrow({1});
  require_ok(lockstep::transform(bytes.data(), tuple{sum_to{wide.data()}, sum_to{narrow.data()}},
                                 4096, twice{}, TestType::where()));
  REQUIRE(wide.read()[0] == 1044480);
  REQUIRE(narrow.read()[0] == 0);

  const buffer<TestType, int> wrapped({1});
  require_ok(lockstep::fill(sum_to{wrapped.data()}, 1001, INT32_MAX, TestType::where()));
  REQUIRE(wrapped.read()[0] == INT32_MAX - 1000);
}

BACKEND_TEST("rounding errors do not pile up, even in one block", "[reduce][exhaustive]") {
  constexpr int count = std::is_same_v<decltype(TestType::where()), lockstep::host_t> || on_gpu
                            ? 100'000'000
                            : 2'000'000;
  const buffer<TestType, float> total({0});
  const auto check = [&](auto where) {
    require_ok(lockstep::fill(sum_to{total.data()}, count, 0.1F, where));
    REQUIRE(std::abs(total.read()[0] / (0.1 * count) - 1) < 1e-5);
  };
  check(TestType::where());
  check(TestType::within(nullptr, 0));
}

BACKEND_TEST("narrow floating-point targets are summed in float", "[reduce]") {
  const buffer<TestType, __nv_bfloat16> ones(
      std::vector<__nv_bfloat16>(1'000'000, __float2bfloat16(1)));
  const buffer<TestType, __nv_bfloat16> total({__float2bfloat16(7)});
  const buffer<TestType, __nv_fp8_e4m3> top({__nv_fp8_e4m3(2.0F)});
  require_ok(lockstep::transform(ones.data(), tuple{sum_to{total.data()}, max_to{top.data()}},
                                 1'000'000, compact{twice{}}, TestType::where()));
  REQUIRE(__bfloat162float(total.read()[0]) == 999424);
  REQUIRE(static_cast<float>(top.read()[0]) == 1);
}

struct never {
  ANYWHERE bool operator()(float /*x*/) const { return false; }
};

BACKEND_TEST("a total has the same bits every time, and a call may read it next", "[reduce]") {
  const int count = on_gpu ? 3'000'001 : 50'001;
  const buffer<TestType, float> x(tabulate<float>(count, [](int i) { return std::sin(i) * 1e3; }));
  const buffer<TestType, float> totals({0, 0});
  std::vector<float> first;
  for (int run = 0; run < (on_gpu ? 20 : 2); ++run) {
    totals.write({0, 0});
    require_ok(
        lockstep::transform(x.data(), sum_to{totals.data()}, count, identity{}, TestType::where()));
    require_ok(lockstep::transform(lockstep::scalar{totals.data()}, totals.data() + 1, 1,
                                   compact{identity{}}, TestType::where()));
    first = run == 0 ? totals.read() : first;
    REQUIRE(first[0] != 0);
    require_holds(totals, {first[0], first[0]});
  }
  require_ok(lockstep::transform_if(x.data(), sum_to{totals.data()}, count, never{},
                                    compact{identity{}}, TestType::where()));
  REQUIRE(totals.read()[0] == 0);
}

} // namespace test::reduce_numbers
