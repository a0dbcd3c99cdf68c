// Bad arguments get a message that names the cause, and nothing is written.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <limits>

namespace test::flat_refusals {

struct product {
  template <class Pair>
  ANYWHERE int operator()(const Pair& pair) const {
    return thrust::get<0>(pair) * thrust::get<1>(pair);
  }
};

BACKEND_TEST("bad counts and pointers are refused", "[flat]") {
  const buffer<TestType, int> data(iota(64));
  int* const p = data.data();
  int* const null = nullptr;
  const auto copy = [](int* from, int* to, auto count) {
    return lockstep::transform(from, to, count, identity{}, TestType::where());
  };

  require_ok(copy(null, null, 0));
  require_refusal(copy(p, p + 32, -1), "the count is negative, or above 2^63 - 1");
  require_refusal(copy(p, p + 32, ~u64{0}), "the count is negative, or above 2^63 - 1");
  require_refusal(copy(p, p, int64_t{1} << 62), "input 0 does not fit in the address space");
  require_refusal(copy(p, p, int64_t{1} << 57), "input 0 does not fit in the address space");
  require_refusal(copy(p, p + 32, (__int128_t{1} << 64) + 4),
                  "the count is negative, or above 2^63 - 1");
  require_refusal(copy(null, p, 1), "input 0 is a null pointer");
  require_refusal(copy(p, null, 1), "output 0 is a null pointer");
  require_refusal(copy(p, reinterpret_cast<int*>(reinterpret_cast<char*>(p) + 130), 8),
                  "output 0 is not aligned for its element type");
  require_refusal(copy(p, p + 32, lockstep::device_count{null, 8}), "the count is a null pointer");
  require_refusal(copy(p, p + 32, lockstep::device_count{p + 39, 8}),
                  "output 0 overlaps the count");
  require_refusal(copy(p, p + 32, lockstep::device_count{p, -8}),
                  "the count is negative, or above 2^63 - 1");
  require_refusal(lockstep::transform(lockstep::position{std::numeric_limits<int64_t>::max()}, p, 2,
                                      identity{}, TestType::where()),
                  "input 0 counts beyond 64 bits");
  require_holds(data, iota(64));
}

BACKEND_TEST("an output may not share part of another operand", "[flat]") {
  const buffer<TestType, int> data(iota(64));
  int* const p = data.data();
  const auto both = [](int* a, int* b, int* x, int* y) {
    return lockstep::transform(tuple{a, b}, tuple{x, y}, 8, sum_and_difference{},
                               TestType::where());
  };

  require_refusal(both(p, p + 8, p + 32, p + 1), "output 1 partly overlaps input 0");
  require_refusal(both(p, p + 16, p + 9, p + 32), "output 0 partly overlaps input 1");
  require_refusal(both(p, p + 8, p + 32, p + 32), "output 1 is the same array as output 0");
  require_refusal(both(p, p + 8, p + 32, p + 39), "output 1 partly overlaps output 0");
  require_refusal(
      lockstep::transform(p, reinterpret_cast<short*>(p), 8, identity{}, TestType::where()),
      "output 0 partly overlaps input 0");
  require_refusal(lockstep::transform(lockstep::scalar{p}, p, 8, identity{}, TestType::where()),
                  "output 0 partly overlaps input 0");
  require_refusal(lockstep::transform_if(p, p + 1, 8, identity{}, identity{}, TestType::where()),
                  "output 0 partly overlaps input 0");
  require_holds(data, iota(64));

  require_ok(both(p, p + 1, p + 9, p + 17)); // inputs may overlap, and outputs may touch
  REQUIRE(data.read()[9] == 1);
}

BACKEND_TEST("an array behind an adaptor is checked like any other", "[flat]") {
  const buffer<TestType, int> data(iota(8, 1));
  int* const p = data.data();
  const auto copy = [](auto from, auto to, int count) {
    return lockstep::transform(from, to, count, lockstep::compact{identity{}}, TestType::where());
  };
  const auto reversed = [](auto end) { return thrust::make_reverse_iterator(end); };
  const auto negated = [](auto it) {
    return thrust::make_transform_iterator(it, cuda::std::negate<int>{});
  };

  const std::string overlap = "output 0 partly overlaps input 0";
  require_refusal(copy(reversed(p + 4), p, 4), overlap);
  require_refusal(copy(p + 3, reversed(p + 4), 4), overlap);
  require_refusal(copy(negated(p + 1), p, 4), overlap);
  require_refusal(copy(negated(reversed(p + 4)), p, 4), overlap);
  const auto products = [](int* a, int* b) {
    return thrust::make_transform_iterator(thrust::make_zip_iterator(a, b), product{});
  };
  require_refusal(copy(products(p, p + 4), p + 5, 2), overlap);
  require_refusal(copy(reversed(products(p, p + 4) + 2), p + 4, 2), overlap);
  require_holds(data, iota(8, 1));

  require_ok(copy(reversed(p + 4), p + 4, 4));
  require_ok(copy(reversed(p + 1), p, 1));
  require_ok(copy(negated(p), p, 2));
  require_ok(copy(negated(reversed(p + 8)), reversed(p + 8), 2));
  require_holds(data, {-1, -2, 3, 4, 4, 3, -2, -1});
  require_ok(copy(products(p, p + 4), p + 4, 2));
  require_holds(data, {-1, -2, 3, 4, -4, -6, -2, -1});
}

} // namespace test::flat_refusals
