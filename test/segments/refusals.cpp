// What calls refuse of segments, and the errors that bad offsets give.
#include "trial.hpp"

namespace test::segment_refusals {
using lockstep::per_segment;
using lockstep::segments;
using lockstep::sum_to;
using lockstep::view;

struct product {
  int operator()(int x, int scale) const {
    return static_cast<int>(static_cast<u32>(x) * static_cast<u32>(scale));
  }
};

TEST_CASE("a column of one value may have a mask", "[segments]") {
  const int x = 7;
  const u8 valid = 1;
  std::vector<int> sums{9, 9};
  const auto call = [&](std::vector<int> offsets) {
    return lockstep::transform_strided(
        tuple{view(&x, {1}), lockstep::packed<1>(&valid)},
        sum_to{per_segment{segments{0, offsets.data(), 2}, view(sums.data(), {2})}}, product{},
        lockstep::host);
  };
  require_ok(call({0, 0, 1}));
  CHECK(sums == std::vector{0, 7});
  CHECK(call({0, 0, 8}) == cudaErrorAssert); // the mask lends the call no width
}

TEST_CASE("bad segments are refused, and nothing is written", "[segments]") {
  std::vector<int> x = iota(24);
  std::vector<int> y = iota(24);
  const std::vector<int> offsets{0, 2, 6};
  const segments parts{0, offsets.data(), 2};
  const view all(x.data(), {6, 4});
  const view each(y.data(), {2, 4});
  const view scales(y.data() + 8, {2, 1});
  const auto call = [&](segments<int> of_scales, view<int> by, auto of_sums, view<int> to) {
    return lockstep::transform_strided(tuple{all, per_segment{of_scales, by}},
                                       sum_to{per_segment{of_sums, to}}, product{}, lockstep::host);
  };
  const auto along = [&](segments<int> own) { return call(own, scales, own, each); };

  require_refusal(along({2, offsets.data(), 2}),
                  "input 1 has segments along the axis 2, but the call's shape has rank 2");
  require_refusal(along({0, offsets.data(), -1}),
                  "input 1 has a count of segments that is negative, or beyond the address space");
  require_refusal(along({0, static_cast<int*>(nullptr), 2}),
                  "the offset array of input 1 is a null pointer");
  require_refusal(along({0, y.data() + 7, 2}), "output 0 overlaps the offset array of input 1");
  const std::string other =
      "output 0 has other segments than input 1: all must have the same axis, offsets and count";
  require_refusal(call(parts, scales, segments{1, offsets.data(), 2}, each), other);
  require_refusal(call(parts, scales, segments{0, offsets.data() + 1, 2}, each), other);
  require_refusal(call(parts, scales, segments{0, offsets.data(), 1}, each), other);
  require_refusal(
      call(parts, scales, segments{0, reinterpret_cast<const u32*>(offsets.data()), 2}, each),
      other);

  require_refusal(call(parts, scales.slice(0, 0, 1), parts, each),
                  "input 1 has 2 segments along axis 0, so its shape must be [2, 4], or have 1 on "
                  "other axes, not [1, 1]");
  require_refusal(call(parts, scales.reshape({2}), parts, each),
                  "input 1 has 2 segments along axis 0, so its shape must be [2, 4], or have 1 on "
                  "other axes, not [2]");
  require_refusal(call(parts, scales, parts, each.slice(1, 0, 1)),
                  "output 0 has 2 segments along axis 0, so its shape must be [2, 4], not [2, 1]");
  require_refusal(call(parts, scales, parts, each.permute({0})),
                  "output 0 was permuted by an order that does not name each axis once");
  require_refusal(call(parts, scales, parts, view(y.data(), {2, 4}, {0, 1})),
                  "output 0 has several items on one element");
  require_refusal(call(parts, scales, parts, view<int>(nullptr, {2, 4})),
                  "output 0 is a null pointer");
  require_refusal(call(parts, scales, parts, all.slice(0, 4, 6)), "output 0 overlaps input 0");
  require_refusal(call(parts, each, parts, each), "output 0 overlaps input 1");
  require_refusal(lockstep::transform_strided(tuple{all.slice(0, 0, 2), per_segment{parts, each}},
                                              each, product{}, lockstep::host),
                  "output 0 overlaps input 1");
  REQUIRE((x == iota(24) && y == iota(24)));

  require_ok(call(parts, scales, segments{-2, offsets.data(), 2}, each));
  REQUIRE(y[7] == 9 * (11 + 15 + 19 + 23));
}

template <class Backend>
lockstep::status scaled_sums(const std::vector<int>& offsets, int rows, int width,
                             bool has_scratch) {
  const auto count = static_cast<int64_t>(offsets.size()) - 1;
  const buffer<Backend, int> stored(offsets);
  const buffer<Backend, int> x(iota(int64_t{rows} * width));
  const buffer<Backend, int> scales(iota(count));
  const buffer<Backend, int> y(iota(count * width));
  const segments parts{0, stored.data(), count};
  return lockstep::transform_strided(
      tuple{view(x.data(), {rows, width}), per_segment{parts, view(scales.data(), {count, 1})}},
      sum_to{per_segment{parts, view(y.data(), {count, width})}}, product{},
      has_scratch ? Backend::where() : Backend::within(nullptr, 0));
}

BACKEND_TEST("bad offsets are an error that names them", "[segments]") {
  for (const int width : {1, 8, 9}) {
    for (const auto& [begin, end] : {std::pair{4, 2}, {0, 7}, {-1, 3}}) {
      const lockstep::status result = scaled_sums<TestType>({begin, end}, 6, width, true);
      CHECK(static_cast<cudaError_t>(result) == cudaErrorAssert);
      CHECK(result.message() == "input 1 has the offsets " + std::to_string(begin) + " and " +
                                    std::to_string(end) +
                                    " for segment 0, which fall or lie outside its axis of 6");
    }
    CHECK_FALSE(scaled_sums<TestType>({0, 1}, 0, width, true).ok());
  }
}

BACKEND_TEST("one bad offset anywhere is found, and none leads outside an operand", "[segments]") {
  for (int seed = 0; seed < 60; ++seed) {
    random dice(static_cast<u64>(seed));
    const int width = dice.pick({1, 1, 8, 9});
    const int rows = dice.between(1, 12'000 / width);
    const shape sound = random_offsets(dice, rows, rows);
    std::vector<int> offsets(sound.begin(), sound.end());
    offsets.push_back(rows);
    for (int spoilt = dice.pick({1, 1, 5, 1000}); spoilt > 0; --spoilt) {
      offsets[static_cast<size_t>(dice.between(0, static_cast<int>(sound.size())))] = dice.pick(
          {dice.between(0, rows), dice.between(0, rows), rows + 1, -1, INT32_MAX, INT32_MIN});
    }
    CAPTURE(seed, rows, width);
    CHECK(scaled_sums<TestType>(offsets, rows, width, dice.one_in(2)).ok() ==
          (std::is_sorted(offsets.begin(), offsets.end()) && offsets.front() >= 0 &&
           offsets.back() <= rows));
  }
}

} // namespace test::segment_refusals
