// The operands of a strided call, and the shapes that are easy to get wrong.
#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

namespace test::strided_cases {
using lockstep::view;

template <class Backend, class T>
lockstep::status add(const view<T>& a, const view<T>& b, const view<T>& out) {
  return lockstep::transform_strided(tuple{a, b}, out, sum{}, Backend::where());
}

BACKEND_TEST("many short rows, and an operand that varies only along a middle axis", "[strided]") {
  // The CPU takes fewer items, though still more rows than a grid's y can count.
  const int rows = std::is_base_of_v<host_memory, TestType> ? 66000 : 262144;
  const int length = std::is_base_of_v<host_memory, TestType> ? 70001 : 754304;
  const buffer<TestType, u16> row(iota<u16>(64));
  const buffer<TestType, u16> wide(std::vector<u16>(static_cast<size_t>(rows) * 64, 1));
  const view<u16> matrix(wide.data(), {rows, 64});
  require_ok(add<TestType>(matrix, view<u16>(row.data(), {64}), matrix));
  require_holds(wide, tabulate<u16>(int64_t{rows} * 64, [](int i) { return 1 + i % 64; }));

  const buffer<TestType, u16> deep(std::vector<u16>(static_cast<size_t>(length) * 64, 1));
  const view<u16> planes(deep.data(), {1, 64, length});
  require_ok(add<TestType>(planes, view<u16>(row.data(), {64, 1}), planes));
  require_holds(deep, tabulate<u16>(int64_t{length} * 64, [=](int i) { return 1 + i / length; }));
}

BACKEND_TEST("aligned inputs into rows of 46", "[strided]") {
  const buffer<TestType, u16> in(iota<u16>(int64_t{100} * 40));
  const buffer<TestType, u16> out(std::vector<u16>(size_t{100} * 46, 9));
  const view<u16> from(in.data(), {100, 40});
  require_ok(add<TestType>(from, from, view<u16>(out.data(), {100, 46}).slice(1, 0, 40)));
  require_holds(out, tabulate<u16>(int64_t{100} * 46, [](int i) {
                  return i % 46 < 40 ? 2 * (i / 46 * 40 + i % 46) : 9;
                }));
}

BACKEND_TEST("elements at addresses that are no multiple of their size", "[strided]") {
  using two_bytes = blob<2>;
  constexpr int side = 64;
  constexpr int bytes = 2 * side * side;
  for (const int offset : {0, 1}) {
    const buffer<TestType, u8> in(iota<u8>(bytes), offset);
    const buffer<TestType, u8> out(std::vector<u8>(bytes), 1 - offset);
    require_ok(lockstep::transform_strided(
        view(reinterpret_cast<two_bytes*>(in.data()), {side, side}).permute({1, 0}),
        view(reinterpret_cast<two_bytes*>(out.data()), {side, side}), identity{},
        TestType::where()));
    require_holds(out, tabulate<u8>(bytes, [](int i) {
                    return i / 2 % side * 2 * side + i / 2 / side * 2 + i % 2;
                  }));
  }
}

BACKEND_TEST("empty shapes, rank 0, rank 16, and any stride on an extent of 1", "[strided]") {
  const view<u16> empty(nullptr, {3, 0, 5});
  require_ok(add<TestType>(empty, empty, empty));

  const buffer<TestType, u16> data(iota<u16>(1 << 16, 1));
  const view<u16> one(data.data(), {});
  require_ok(add<TestType>(one, one, one));
  const view<u16> wild(
      data.data(), {1, 2, 1},
      {std::numeric_limits<int64_t>::min(), 1, std::numeric_limits<int64_t>::max()});
  require_ok(add<TestType>(wild, wild, wild));
  REQUIRE(data.read()[0] == 4);
  REQUIRE(data.read()[1] == 4);

  data.write(iota<u16>(1 << 16));
  const buffer<TestType, u16> out(iota<u16>(1 << 16));
  const shape twos(16, 2);
  const shape rising = tabulate<int64_t>(16, [](int axis) { return 1 << axis; });
  const view<u16> reversed(data.data(), 16, twos.data(), rising.data());
  require_ok(add<TestType>(reversed, reversed, view<u16>(out.data(), 16, twos.data(), nullptr)));
  require_holds(out, tabulate<u16>(1 << 16, [&](int i) { return 2 * offset_at(i, twos, rising); }));
}

BACKEND_TEST("views that interleave are accepted", "[strided]") {
  const buffer<TestType, u16> data(iota<u16>(600));
  const view<u16> all(data.data(), {600});
  require_ok(
      add<TestType>(all.slice(0, 1, 600, 2), all.slice(0, 1, 600, 2), all.slice(0, 0, 600, 2)));
  require_holds(data, tabulate<u16>(600, [](int i) { return i % 2 == 0 ? 2 * (i + 1) : i; }));

  data.write(iota<u16>(600));
  const view<u16> rows(data.data(), {10, 60});
  require_ok(add<TestType>(rows.slice(1, 0, 30), rows.slice(1, 30, 60), rows.slice(1, 30, 60)));
  require_holds(data, tabulate<u16>(600, [](int i) { return i % 60 < 30 ? i : 2 * i - 30; }));
}

BACKEND_TEST("bad shapes and overlaps are refused", "[strided]") {
  const buffer<TestType, u16> data(iota<u16>(300));
  u16* const p = data.data();
  const view<u16> a(p, {10, 10});
  const view<u16> b(p + 100, {10, 10});
  const auto reading = [&](const view<u16>& input) { return add<TestType>(a, input, a); };
  const auto writing = [&](const view<u16>& output) { return add<TestType>(a, a, output); };
  const shape ones(17, 1);
  constexpr int64_t big = int64_t{1} << 62;

  require_refusal(reading(a.permute({1, 0})), "output 0 partly overlaps input 1");
  require_refusal(reading(a.slice(0, 3, 4)), "output 0 partly overlaps input 1");
  require_refusal(writing({p + 100, {10, 10}, {0, 1}}),
                  "output 0 has several items on one element");
  require_refusal(writing({p + 100, {10, 10}, {9, 1}}),
                  "output 0 has several items on one element");
  require_refusal(reading({p + 100, {10, 9}}),
                  "input 1 does not broadcast to the outputs' shape: [10, 9] to [10, 10]");
  require_refusal(reading({p + 100, {1, 10, 10}}),
                  "input 1 does not broadcast to the outputs' shape: [1, 10, 10] to [10, 10]");
  require_refusal(writing({p + 100, {big, 10, 10}}), "output 0 has more than 2^63 - 1 elements");
  require_refusal(writing({p + 100, {-10, 10}}), "output 0 has a negative extent");
  require_refusal(writing({p + 100, 17, ones.data(), ones.data()}),
                  "output 0 has a rank outside 0 to 16");
  require_refusal(writing({p + 100, 2, nullptr, nullptr}), "output 0 has null extents");
  require_refusal(writing({p + 100, {10, 10}, {1}}),
                  "output 0 has unequal numbers of extents and strides");
  require_refusal(writing({nullptr, {10, 10}}), "output 0 is a null pointer");
  require_refusal(reading({p + 100, {10, 10}, {big, 1}}),
                  "input 1 does not fit in the address space");
  require_refusal(reading({p + 100, {10, 10}, {-(big >> 10), 1}}),
                  "input 1 does not fit in the address space");
  require_refusal(reading(b.permute({0, 0})),
                  "input 1 was permuted by an order that does not name each axis once");
  require_refusal(reading(b.slice(2, 0, 1)), "input 1 was sliced along an axis that it lacks");
  require_refusal(reading(b.slice(0, 0, 11).permute({1, 0})),
                  "input 1 was sliced beyond its extent");
  require_refusal(reading(b.slice(0, 10, 0, -1)), "input 1 was sliced beyond its extent");
  require_refusal(reading(b.slice(0, 0, 1, 0)), "input 1 was sliced with a step of 0");
  require_refusal(reading(b.broadcast_to({3, 10, 20}).slice(0, 1, 2).broadcast_to({7})),
                  "input 1 was broadcast to a shape that does not fit it: [10, 10] to [3, 10, 20]");
  require_refusal(lockstep::transform_strided(tuple{a, view(p, {4, 1, 1}), view(p, {7, 1})},
                                              lockstep::discard{}, sum{}, TestType::where()),
                  "input 2 does not broadcast with input 0: [7, 1] and [10, 10]");
  require_holds(data, iota<u16>(300));
}

struct describe {
  ANYWHERE tuple<int64_t, int, int64_t> operator()(int64_t position, int64_t row, int64_t column,
                                                   int scale) const {
    return {position, 0, scale * row + column};
  }
};

BACKEND_TEST("position, coordinate, scalar and discard", "[strided]") {
  const buffer<TestType, int> thousand({1000});
  const auto call = [&](int axis, const view<int>& x, const view<int>& y) {
    return lockstep::transform_strided(
        tuple{lockstep::position{5}, lockstep::coordinate{0}, lockstep::coordinate{axis},
              lockstep::scalar{thousand.data()}},
        tuple{x, lockstep::discard{}, y}, describe{}, TestType::where());
  };
  random dice(3);
  for (int trial = 0; trial < 60; ++trial) {
    const shape extents{dice.pick({1, 3, 70}), dice.pick({1, 5, 64, 129})};
    const random_layout first(dice, extents, false);
    const random_layout second(dice, extents, false);
    const buffer<TestType, int> positions(iota(first.span));
    const buffer<TestType, int> places(iota(second.span));
    require_ok(call(dice.pick({1, -1}), first.over(positions.data()), second.over(places.data())));

    std::vector<int> expected_positions = iota(first.span);
    std::vector<int> expected_places = iota(second.span);
    for (int i = 0; i < items_in(extents); ++i) {
      expected_positions[first.element(i, extents)] = 5 + i;
      expected_places[second.element(i, extents)] =
          static_cast<int>(i / extents[1] * 1000 + i % extents[1]);
    }
    require_holds(positions, expected_positions);
    require_holds(places, expected_places);
  }
  const buffer<TestType, int> data(iota(12));
  const view<int> x(data.data(), {2, 3});
  for (const int axis : {2, -3}) {
    require_refusal(call(axis, x, {data.data() + 6, {2, 3}}),
                    "input 2 is a coordinate along an axis that the outputs lack");
  }
  require_refusal(call(1, x, {data.data() + 6, {3, 2}}),
                  "output 2 differs in shape from the outputs before it: [3, 2], not [2, 3]");
  require_refusal(call(1, x, x), "output 2 is the same array as output 0");
  require_refusal(call(1, x, {thousand.data(), {2, 3}}), "output 2 partly overlaps input 3");
}

BACKEND_TEST("with no view to write, the inputs broadcast to each other", "[strided]") {
  const buffer<TestType, unsigned long long> calls({0});
  const buffer<TestType, u64> in({1, 2, 3, 4, 5, 6, 7});
  require_ok(lockstep::transform_strided(view<u64>(in.data(), {7}).broadcast_to({33, 7}),
                                         lockstep::discard{}, counting{calls.data()},
                                         TestType::where()));
  require_holds(calls, {33ULL * 7});
}

BACKEND_TEST("only the stream of a tuned is used, also by a dense call", "[strided]") {
  const buffer<TestType, u16> data(iota<u16>(12));
  const view<u16> dense(data.data(), {3, 4});
  require_ok(lockstep::transform_strided(tuple{dense, dense}, dense, sum{},
                                         TestType::where({nullptr, 33, -1})));
  require_holds(data, tabulate<u16>(12, [](int i) { return 2 * i; }));
}

#ifdef __CUDACC__
TEST_CASE("a captured strided call outlives its views", "[strided]") {
  const buffer<on_device, u16> in({1, 2, 3, 4, 5, 6});
  const buffer<on_device, u16> out(std::vector<u16>(6, 0));
  const stream own;
  const graph step(own, [&] {
    const auto views = std::make_unique<std::pair<view<u16>, view<u16>>>(
        view<u16>(in.data(), {3, 2}).permute({1, 0}), view<u16>(out.data(), {2, 3}));
    check(
        lockstep::transform_strided(tuple{views->first, views->second}, views->second, sum{}, own));
  });
  step.replay();
  step.replay();
  require_holds(out, {2, 6, 10, 4, 8, 12});
}
#endif

} // namespace test::strided_cases
