// Building views: axes from the end, new shapes, and numbers of any size.
#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

namespace test::strided_views {
using lockstep::view;

TEST_CASE("a negative axis counts from the end", "[strided]") {
  std::vector<int> data = iota(24);
  const view<int> all(data.data(), {2, 3, 4});
  REQUIRE(all.extent(-1) == 4);
  REQUIRE(all.stride(-3) == 12);
  REQUIRE(all.extent(-4) == 0);
  REQUIRE(all.slice({}, {}, 1).extent(0) == 1);

  std::vector<int> out(4);
  const auto copy = [&](const view<int>& in) {
    return lockstep::transform_strided(in, view(out.data(), {2, 1, 2}), identity{}, lockstep::host);
  };
  require_ok(copy(all.slice(-1, 1, 4, 2).slice(-2, 2, 3).permute({-1, 1, -3})));
  REQUIRE(out == std::vector<int>{9, 21, 11, 23});

  require_refusal(copy(all.slice(-4, 0, 1)), "input 0 was sliced along an axis that it lacks");
  for (const int last : {-2, -4}) {
    require_refusal(copy(all.permute({0, 1, last})),
                    "input 0 was permuted by an order that does not name each axis once");
  }
}

TEST_CASE("no number in a view is cut short", "[strided]") {
  std::vector<int> data = iota(4);
  std::vector<int> out(4, -1);
  int* const p = data.data();
  const auto copy = [&](const view<int>& in) {
    return lockstep::transform_strided(in, view(out.data(), {4}), identity{}, lockstep::host);
  };
  constexpr __int128_t wraps = __int128_t{1} << 64;
  const view<int> all(p, {4});
  const int64_t four = 4;

  require_refusal(copy({p, {wraps + 4}}), "input 0 has an extent above 2^63 - 1");
  require_refusal(copy({p, {~u64{0}}}), "input 0 has an extent above 2^63 - 1");
  require_refusal(copy({p, {4 - wraps}}), "input 0 has a negative extent");
  require_refusal(copy(all.broadcast_to({wraps + 4})), "input 0 has an extent above 2^63 - 1");
  require_refusal(copy({p, {4}, {wraps + 1}}), "input 0 does not fit in the address space");
  require_refusal(copy({p, {4}, {1 - wraps}}), "input 0 does not fit in the address space");
  require_refusal(copy({p, wraps + 1, &four, nullptr}), "input 0 has a rank outside 0 to 16");
  require_refusal(copy(all.slice(0, 0, wraps + 4)), "input 0 was sliced beyond its extent");
  require_refusal(copy(all.slice(int64_t{1} << 32, 0, 4)),
                  "input 0 was sliced along an axis that it lacks");
  require_refusal(copy(all.permute({wraps})),
                  "input 0 was permuted by an order that does not name each axis once");
  REQUIRE(out == std::vector<int>(4, -1));

  require_ok(copy(all.slice(0, 2, 4, wraps + 1)));
  REQUIRE(out == std::vector<int>(4, 2));
  require_ok(copy({p + 3, {__uint128_t{4}}, {size_t{0} - 1}}));
  REQUIRE(out == std::vector<int>{3, 2, 1, 0});
}

TEST_CASE("slicing does not hide that a view cannot exist", "[strided]") {
  std::vector<int> data = iota(4);
  const view<int> out(data.data(), {1, 4});
  constexpr int64_t huge = int64_t{1} << 58;
  for (const view<int>& impossible :
       {view(data.data(), {huge, 4}), view(data.data(), {4, 4}, {huge, 1}),
        view(data.data(), {4, 4}, {-(huge >> 5), 1})}) {
    require_refusal(
        lockstep::transform_strided(impossible.slice(0, 3, 4), out, identity{}, lockstep::host),
        "input 0 does not fit in the address space");
  }
}

TEST_CASE("a reshaped view has the same elements in the same order, if any strides can",
          "[strided]") {
  random dice(1);
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const shape from = random_shape(dice, 400);
    const random_layout layout(dice, from, false);
    const int64_t count = items_in(from);
    shape to{1, 1, count};
    for (const size_t axis : {size_t{0}, size_t{1}}) {
      to[axis] = std::gcd(to[2], int64_t{dice.between(1, 48)});
      to[2] /= to[axis];
    }
    dice.shuffle(to);
    const auto offset = [&](int64_t i) {
      return static_cast<int64_t>(layout.element(i % count, from)) - layout.origin;
    };
    const shape strides{offset(to[1] * to[2]), offset(to[2]), offset(1)};
    bool possible = true;
    for (int64_t i = 0; i < count; ++i) {
      possible = possible && offset_at(i, to, strides) == offset(i);
    }

    CAPTURE(from, layout.strides, to);
    std::vector<int> data = iota(layout.span, static_cast<int>(-layout.origin));
    std::vector<int> out(static_cast<size_t>(count));
    const lockstep::status result = lockstep::transform_strided(
        layout.over(data.data()).reshape({to[0], dice.one_in(2) ? to[1] : -1, to[2]}),
        view(out.data(), {to[0], to[1], to[2]}), identity{}, lockstep::host);
    REQUIRE(result.ok() == possible);
    REQUIRE((!possible || out == tabulate<int>(count, offset)));
    accepted += possible ? 1 : 0;
  }
  REQUIRE((accepted > 500 && accepted < 2900));
}

TEST_CASE("a reshape that cannot be is reported by the call", "[strided]") {
  std::vector<int> data = iota(24);
  const view<int> all(data.data(), {4, 6});
  const auto copy = [](const view<int>& in) {
    return lockstep::transform_strided(in, lockstep::discard{}, identity{}, lockstep::host);
  };
  require_refusal(copy(all.reshape({5, 5})),
                  "input 0 was reshaped to another number of elements: [4, 6] to [5, 5]");
  require_refusal(copy(all.reshape({5, -1})),
                  "input 0 was reshaped to another number of elements: [4, 6] to [5, -1]");
  require_refusal(copy(all.reshape({-1, -1})),
                  "input 0 was reshaped with more than one extent of -1");
  require_refusal(copy(all.slice(1, 0, 3).reshape({12})),
                  "input 0 was reshaped across a gap in its strides: [4, 3] to [12]");
  REQUIRE(all.slice(0, 0, 0).reshape({-1, 2, 3}).extent(0) == 0);
  REQUIRE(all.slice(0, 0, 0).reshape({0, -1, 2}).extent(1) == 3);
}

} // namespace test::strided_views
