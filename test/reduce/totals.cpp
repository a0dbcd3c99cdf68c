// The type of a total: no result is narrowed before it is combined, and no total before it is
// stored.
#include "../support/totals.hpp"
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

namespace test::reduce_totals {
using cuda::std::plus;
using lockstep::max_to;
using lockstep::min_to;
using lockstep::reduce_to;
using lockstep::sum_to;
using namespace test::widths;

/// What `output(target)` leaves in a T, given these results.
template <class Backend, class T, class Result, class Output>
T stored(const std::vector<Result>& results, const Output& output) {
  const buffer<Backend, Result> x(results);
  const buffer<Backend, T> target(std::vector<T>(1));
  require_ok(lockstep::transform(x.data(), output(target.data()), results.size(),
                                 lockstep::compact{identity{}}, Backend::where()));
  return target.read()[0];
}

const auto sum = [](auto* to) { return sum_to{to}; };
const auto least = [](auto* to) { return min_to{to}; };
const auto greatest = [](auto* to) { return max_to{to}; };

template <class Combine, class Identity>
auto reduced(Combine combine, Identity start) {
  return [=](auto* to) { return reduce_to{to, combine, start}; };
}

template <class Then>
auto sum_then(Then then) {
  return [=](auto* to) { return sum_to{to}.then(then); };
}

BACKEND_TEST("a literal as the identity does not narrow a total", "[reduce]") {
  TestType::require();
  const std::vector<int64_t> billions(5, 1'000'000'000);
  REQUIRE(stored<TestType, int64_t>(billions, reduced(plus<>{}, 0)) == 5'000'000'000);
  REQUIRE(stored<TestType, double>(std::vector{1700000001.5, 1700000050.25},
                                   reduced(larger{}, -INFINITY)) == 1700000050.25);
  REQUIRE(stored<TestType, u64>(std::vector<u64>{3, u64{1} << 63}, reduced(plus<>{}, 0)) ==
          (u64{1} << 63) + 3);
  REQUIRE(stored<TestType, u64>(std::vector{3, 7}, reduced(plus<>{}, 0)) == 10);
  REQUIRE(stored<TestType, u64>(std::vector{3U, 7U}, reduced(larger{}, -1)) == 7);
  REQUIRE(stored<TestType, u8>(std::vector{1, 2}, reduced(cuda::std::bit_or<>{}, u8{0})) == 3);
  REQUIRE(stored<TestType, int>(std::vector{1, 1700000001}, reduced(larger{}, -INFINITY)) ==
          1700000001);
}

BACKEND_TEST("`then` gets the whole sum, whatever the target", "[reduce]") {
  TestType::require();
  const std::vector<u8> pixels(1000, 200);
  REQUIRE(stored<TestType, u8>(pixels, sum_then(divide<int64_t>{1000})) == 200);
  REQUIRE(stored<TestType, u8>(pixels, sum_then(divide<int>{1000})) == 200);
  const std::vector<int> billions(5, -2'000'000'000);
  REQUIRE(stored<TestType, int>(billions, sum_then(divide<double>{5})) == -2'000'000'000);
  REQUIRE(stored<TestType, int>(billions, [](int* to) {
            return reduce_to{to, plus<>{}, 0}.then(divide<int64_t>{5});
          }) == -2'000'000'000);
  REQUIRE(stored<TestType, u32>(std::vector(2, 3'000'000'000U), [](u32* to) {
            return reduce_to{to, plus<>{}, 0U}.then(divide<u64>{2});
          }) == 3'000'000'000U);
}

BACKEND_TEST("results beyond an integer target keep their order", "[reduce]") {
  TestType::require();
  constexpr int64_t far = int64_t{1} << 32;
  REQUIRE(stored<TestType, int>(std::vector<int64_t>{3, far}, least) == 3);
  REQUIRE(stored<TestType, int>(std::vector<int64_t>{3, 5 - far}, greatest) == 3);
  REQUIRE(stored<TestType, u32>(std::vector{-1, 5}, greatest) == 5);
  REQUIRE(stored<TestType, u8>(std::vector{300.0F, 100.5F, INFINITY}, least) == 100);
}

BACKEND_TEST("pairs of narrow floats are summed in float", "[reduce]") {
  TestType::require();
  const __half one = __float2half(1);
  const auto mean = stored<TestType, __half2>(std::vector(100'000, __half2(one, -one)),
                                              sum_then(divide_pair{100'000}));
  REQUIRE((__half2float(mean.x) == 1 && __half2float(mean.y) == -1));

  using complex = cuda::std::complex<float>;
  REQUIRE(stored<TestType, complex>(std::vector(5000, complex(1, -2)), sum) ==
          complex(5000, -10000));
}

BACKEND_TEST("a total is rounded once", "[reduce]") {
  TestType::require();
  const auto as_half = [](double value) {
    return __half2float(stored<TestType, __half>(std::vector{value}, reduced(plus<>{}, 0.0)));
  };
  REQUIRE(as_half(2049.00001) == 2050);
  REQUIRE(as_half(1e300) == INFINITY);
  REQUIRE(as_half(-HUGE_VAL) == -INFINITY);
}

struct fixed_point {
  short raw = 0;
  fixed_point() = default;
  ANYWHERE explicit fixed_point(short bits) : raw(bits) {}
  ANYWHERE explicit operator float() const { return static_cast<float>(raw) / 256; }
  ANYWHERE fixed_point operator+(fixed_point b) const {
    return fixed_point(static_cast<short>(raw + b.raw));
  }
};

/// Made of a float, but its + is not a float's.
struct loudest {
  short level;
  ANYWHERE explicit loudest(float given = 0) : level(static_cast<short>(given)) {}
  ANYWHERE explicit operator float() const { return level; }
  ANYWHERE loudest operator+(loudest b) const { return level < b.level ? b : *this; }
};

struct unset {
  int value;
  ANYWHERE unset() {} // NOLINT(modernize-use-equals-default)
  ANYWHERE explicit unset(int given) : value(given) {}
  ANYWHERE unset operator+(unset b) const { return unset(value + b.value); }
};

BACKEND_TEST("a class is summed by its own +, of the results alone", "[reduce]") {
  TestType::require();
  REQUIRE(static_cast<float>(
              stored<TestType, fixed_point>(std::vector(10, fixed_point(384)), sum)) == 15);
  REQUIRE(stored<TestType, loudest>(std::vector(10, loudest(60)), sum).level == 60);
  for (const int count : {0, 1000, 70'001}) {
    const auto size = static_cast<size_t>(count);
    const auto all = stored<TestType, weighted>(std::vector(size, weighted{2, 1}), sum);
    REQUIRE((all.value == 2.0 * count && all.weight == count));
    REQUIRE(stored<TestType, unset>(std::vector(size, unset(3)), sum).value == 3 * count);
  }
}

BACKEND_TEST("the identity joins once, as Thrust's `init` does", "[reduce]") {
  TestType::require();
  for (const int count : {0, 1, 1000, 70'001}) {
    const std::vector<int> ones(static_cast<size_t>(count), 1);
    REQUIRE(stored<TestType, int>(ones, reduced(plus<>{}, 100)) == 100 + count);
  }
}

} // namespace test::reduce_totals
