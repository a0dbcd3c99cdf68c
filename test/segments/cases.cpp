// Segments at their edges, with every other kind of operand, and the rounding of their totals.
#include "../indexed/models.hpp"
#include "trial.hpp"

#include <cuda_fp16.h>

#include <cmath>

namespace test::segment_cases {
using lockstep::per_segment;
using lockstep::segments;
using lockstep::sum_to;
using lockstep::view;

struct twice {
  ANYWHERE tuple<float, float> operator()(float x) const { return {x, x}; }
};

template <class Backend>
void require_totals(const float* items, int length, const std::vector<int>& offsets,
                    const std::vector<float>& sums, const std::vector<float>& maxima) {
  const buffer<Backend, int> stored(offsets);
  const buffer<Backend, float> sum(std::vector<float>(sums.size(), 77));
  const buffer<Backend, float> top(std::vector<float>(sums.size(), 77));
  const segments parts{0, stored.data(), sums.size()};
  require_ok(lockstep::transform_strided(
      view(items, {length}),
      tuple{sum_to{per_segment{parts, view(sum.data(), {sums.size()})}},
            lockstep::max_to{per_segment{parts, view(top.data(), {sums.size()})}}},
      twice{}, Backend::where()));
  require_holds(sum, sums);
  require_holds(top, maxima);
}

BACKEND_TEST("an empty segment has the identity", "[segments]") {
  constexpr float none = -INFINITY;
  require_totals<TestType>(nullptr, 0, {0, 0, 0}, {0, 0}, {none, none});
  const buffer<TestType, float> six(iota<float>(6, 1));
  require_totals<TestType>(six.data(), 6, {1, 1, 4, 6, 6}, {0, 9, 11, 0}, {none, 4, 6, none});
  require_totals<TestType>(six.data(), 6, {6}, {}, {});
  require_totals<TestType>(six.data(), 1, {0, 1, 1}, {1, 0}, {1, none});

  std::vector<int> late(20'001, 0);
  std::vector<float> sums(20'000, 0);
  std::vector<float> maxima(20'000, none);
  late.back() = 3;
  sums.back() = 6;
  maxima.back() = 3;
  require_totals<TestType>(six.data(), 6, late, sums, maxima);
}

struct mean {
  ANYWHERE float operator()(float sum, int length) const {
    return length > 0 ? sum / static_cast<float>(length) : 0;
  }
};

BACKEND_TEST("the means of bags, with an index that is in none", "[segments]") {
  const buffer<TestType, __half> table(iota<__half>(4 * 8));
  const buffer<TestType, int> words({3, 0, 0, 2, 99});
  const buffer<TestType, u8> offsets({0, 3, 3, 4});
  const buffer<TestType, __half> means(iota<__half>(3 * 8));
  require_ok(lockstep::transform_strided(
      view(table.data(), {4, 8}).take(0, words.data(), 5),
      sum_to{per_segment{segments{0, offsets.data(), 3}, view(means.data(), {3, 8})}}.then(mean{}),
      identity{}, TestType::where()));
  require_holds(means, tabulate<__half>(
                           3 * 8, [](int i) { return i / 8 == 1 ? 0 : i % 8 + (i < 8 ? 8 : 16); }));
}

BACKEND_TEST("long segments are summed exactly enough, and to the same bits", "[segments]") {
  const int items = on_gpu ? 1 << 24 : 1 << 19;
  const buffer<TestType, float> x(std::vector<float>(size_t{items}, 0.1F));
  for (const int width : {1, 8}) {
    const int rows = items / width;
    const buffer<TestType, int> offsets({0, 5, rows});
    const buffer<TestType, float> y(iota<float>(2 * int64_t{width}));
    const auto sums = [&](auto where) {
      require_ok(lockstep::transform_strided(
          view(x.data(), {rows, width}),
          sum_to{per_segment{segments{0, offsets.data(), 2}, view(y.data(), {2, width})}},
          identity{}, where));
      CHECK(std::abs(y.read().back() / (double{0.1F} * (rows - 5)) - 1) < 2e-6);
      return y.read();
    };
    CHECK(sums(TestType::where()) == sums(TestType::where()));
    sums(TestType::within(nullptr, 0));
  }
}

/// Wider than a thread's run of cells, and without an identity.
struct tallies {
  u32 of[30];
  ANYWHERE tallies operator+(tallies other) const {
    for (int k = 0; k < 30; ++k) {
      other.of[k] += of[k];
    }
    return other;
  }
};

struct of_all_kinds {
  ANYWHERE tuple<tallies, bool, __half, int> operator()(cuda::std::array<int, 2> pair, u32 bits,
                                                        int64_t row, int scale,
                                                        lockstep::segment_place place) const {
    tallies own{};
    own.of[(pair[0] + pair[1] + row * scale + place.offset) % 30] = bits;
    return {own, pair[1] % 3 == 0, __half(row % 64 == 0 ? 1.0F : 0.0F),
            static_cast<int>(place.index)};
  }
};

BACKEND_TEST("segments work beside padded, bundled, random, packed and added operands",
             "[segments]") {
  for (const int rows : {900, 70}) {
    const int width = rows > 100 ? 2 : 9;
    random dice(static_cast<u64>(rows));
    const shape offsets = {3, 3, 10, 11, 40, rows - 2};
    const buffer<TestType, int64_t> stored(offsets);
    const segments parts{-2, stored.data(), 5};
    const buffer<TestType, int> x(iota(int64_t{rows} * width));
    const buffer<TestType, int> scale({7});
    mirrored<TestType, tallies> totals(std::vector<tallies>(5 * static_cast<size_t>(width)));
    models::bits<TestType, 1, models::role::output> marks(dice, {rows, width});
    const models::noise noise(dice, {});
    mirrored<TestType, __half> added({0.0F});
    mirrored<TestType, int> owners(iota(rows, 100));
    require_ok(lockstep::transform_strided(
        tuple{view(x.data(), {rows, width}).pad(0, 1, 0, 0).window(0, 2).template bundle<2>(),
              noise.operand(), lockstep::coordinate{0}, lockstep::scalar{scale.data()}, parts},
        tuple{sum_to{per_segment{parts, view(totals.memory.data(), {5, width})}}, marks.operand(),
              lockstep::atomic_add{view(added.memory.data(), {}).broadcast_to({rows, width})},
              lockstep::per_row{view(owners.memory.data(), {rows})}},
        of_all_kinds{}, TestType::where()));

    for (int k = 0; k < 5; ++k) {
      const auto begin = static_cast<int>(offsets[static_cast<size_t>(k)]);
      for (int i = begin * width; i < offsets[static_cast<size_t>(k) + 1] * width; ++i) {
        const auto [own, mark, term, owner] =
            of_all_kinds{}({i - width, i}, noise.get(i), i / width, 7, {k, i / width - begin, 0});
        tallies& total = totals.values[static_cast<size_t>(int64_t{k} * width + i % width)];
        total = total + own;
        marks.set(i, mark ? 1 : 0);
        added.values[0] += term;
        owners.values[static_cast<size_t>(i / width)] = owner;
      }
    }
    require_holds(totals.memory, totals.values);
    marks.check();
    require_holds(added.memory, added.values);
    require_holds(owners.memory, owners.values);
  }
}

BACKEND_TEST("a segment may reach into the pads on either side", "[segments]") {
  for (const int width : {1, 8}) {
    const buffer<TestType, int> ones(std::vector<int>(60 * static_cast<size_t>(width), 1));
    const buffer<TestType, int> offsets({0, 30, 110});
    const buffer<TestType, int> sums(iota(2 * int64_t{width}));
    require_ok(lockstep::transform_strided(
        view(ones.data(), {60, width}).pad(0, 13, 37, 100),
        sum_to{per_segment{segments{0, offsets.data(), 2}, view(sums.data(), {2, width})}},
        identity{}, TestType::where()));
    require_holds(
        sums, tabulate<int>(2 * int64_t{width}, [=](int i) { return i < width ? 1317 : 3743; }));
  }
}

struct four_times {
  ANYWHERE tuple<u8, u8, u8, u8> operator()(u8 x) const { return {x, x, x, x}; }
};

BACKEND_TEST("totals of a few bytes, with a workspace of as few", "[segments]") {
  constexpr int count = 999;
  const auto items = tabulate<u8>(9 * count, [](int i) { return i / 9 % 200 + i % 9; });
  const buffer<TestType, u8> x(items);
  const buffer<TestType, int> offsets(tabulate<int>(count + 1, [](int k) { return 9 * k; }));
  const buffer<TestType, u8> y(iota<u8>(3 * count + 1));
  const buffer<TestType, char> scratch(iota<char>(8));
  const auto column = [&](int k) {
    return per_segment{segments{0, offsets.data(), count}, view(y.data() + k, {count}, {3})};
  };
  require_ok(lockstep::transform_strided(
      view(x.data(), {9 * count}),
      tuple{lockstep::max_to{column(0)}, lockstep::min_to{column(1)}, lockstep::max_to{column(2)},
            lockstep::max_to{y.data() + 3 * count}},
      four_times{}, TestType::within(scratch.data(), 8)));
  require_holds(y, tabulate<u8>(3 * count + 1, [](int i) {
                  return i == 3 * count ? 207 : i / 3 % 200 + (i % 3 == 1 ? 0 : 8);
                }));
}

} // namespace test::segment_cases
