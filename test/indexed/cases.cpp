// Hard inputs for indexed, atomic, packed and random operands.
#include "models.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace test::indexed_cases {
using lockstep::atomic_add;
using lockstep::packed;
using lockstep::view;

template <class Backend, class From, class To>
void copy(const From& from, const To& to) {
  require_ok(lockstep::transform_strided(from, to, identity{}, Backend::where()));
}

BACKEND_TEST("with or_skip, an index outside the axis reads as zero and writes nothing",
             "[indexed]") {
  const buffer<TestType, int64_t> indices({-1, 2, 3, (int64_t{1} << 32) + 1, INT64_MIN, 0});
  for (const int width : {1, 4, 5}) {
    const buffer<TestType, int> table(iota(3 * width, 100));
    const buffer<TestType, int> rows(iota(6 * width, 1));
    const auto taken = view(table.data(), {3, width}).take(0, indices.data(), 6).or_skip();
    copy<TestType>(taken, view(rows.data(), {6, width}));
    require_holds(rows, tabulate<int>(6 * width, [&](int i) {
                    return i / width == 1 ? 100 + width + i : i / width == 5 ? 100 + i % width : 0;
                  }));

    rows.write(iota(6 * width));
    copy<TestType>(view(rows.data(), {6, width}), taken);
    require_holds(table, tabulate<int>(3 * width, [&](int i) {
                    return i / width == 0 ? 5 * width + i : i / width == 1 ? 100 + i : i - width;
                  }));

    const auto empty = view<int>(nullptr, {0, width}).take(0, indices.data(), 6).or_skip();
    copy<TestType>(view(rows.data(), {6, width}), empty);
    copy<TestType>(empty, view(rows.data(), {6, width}));
    require_holds(rows, tabulate<int>(6 * width, [](int) { return 0; }));
  }
}

BACKEND_TEST("rows of 16 bytes are gathered on a middle axis, and broadcast", "[indexed]") {
  const std::vector<int64_t> picked{4, 0, 4, 2};
  const buffer<TestType, int64_t> indices(picked);
  const buffer<TestType, int> table(iota(7 * 5 * 4));
  const buffer<TestType, int> rows(iota(2 * 7 * 4 * 4));
  const view all(table.data(), {7, 5, 4});
  copy<TestType>(all.take(-2, indices.data(), 4), view(rows.data(), {2, 7, 4, 4}));
  require_holds(rows, tabulate<int>(2 * 7 * 4 * 4, [&](int i) {
                  return i / 16 % 7 * 20 + picked[static_cast<size_t>(i / 4 % 4)] * 4 + i % 4;
                }));
  copy<TestType>(all.take(1, indices.data() + 3, 1), view(rows.data(), {2, 7, 4, 4}));
  require_holds(rows,
                tabulate<int>(2 * 7 * 4 * 4, [](int i) { return i / 16 % 7 * 20 + 8 + i % 4; }));
}

BACKEND_TEST("an element whose index repeats gets one of its results", "[indexed]") {
  constexpr int count = 3000;
  const buffer<TestType, int64_t> indices(tabulate<int64_t>(count, [](int i) { return i % 3; }));
  const buffer<TestType, int> rows(iota(count * 8));
  const buffer<TestType, int> table(iota(3 * 8, -100));
  copy<TestType>(view(rows.data(), {count, 8}),
                 view(table.data(), {3, 8}).take(0, indices.data(), count));
  int element = 0;
  for (const int found : table.read()) {
    REQUIRE((found >= 0 && found % 24 == element++));
  }
}

BACKEND_TEST("long rows are gathered in panels", "[indexed]") {
  const buffer<TestType, int64_t> indices({2, 0, 2});
  for (const int outer : {1, 2}) {
    constexpr int width = 6144;
    const buffer<TestType, int> table(iota(outer * 3 * width));
    const buffer<TestType, int> rows(iota(outer * 3 * width));
    copy<TestType>(view(table.data(), {outer, 3, width}).take(1, indices.data(), 3),
                   view(rows.data(), {outer, 3, width}));
    require_holds(rows, tabulate<int>(outer * 3 * width, [](int i) {
                    return i + (i / width % 3 == 0 ? 2 : i / width % 3 - 2) * width;
                  }));
  }
}

template <class T>
struct numbers_of {
  using type = T;
};
template <>
struct numbers_of<float2> {
  using type = float;
};
template <>
struct numbers_of<__half2> {
  using type = __half;
};

/// Terms of -1, 0 and 1, whose sums are exact in any order. Gaps hold -0, which adding 0 would
/// change.
template <class Backend, class T, bool Taken, form Form = form::usual>
void add_randomly(int trials) {
  using Number = typename numbers_of<T>::type;
  constexpr size_t parts = sizeof(T) == sizeof(Number) ? 1 : 2;
  const auto element = [](float x) {
    Number all[parts];
    std::fill_n(all, parts, static_cast<Number>(x));
    T whole;
    std::memcpy(static_cast<void*>(&whole), all, sizeof whole);
    return whole;
  };
  random dice(sizeof(T));
  for (int trial = 0; trial < trials; ++trial) {
    shape extents = random_shape(dice, 2000);
    extents.push_back(dice.pick({1, 2, 3, 8, 9, 24}));
    CAPTURE(trial, extents);
    const models::picks<int> chosen(dice, extents, false);
    const shape own = Taken ? chosen.source : extents;
    const random_layout layout =
        dice.one_in(2) ? random_layout(own) : random_layout(dice, own, true);
    std::vector<float> sums(static_cast<size_t>(layout.span), -0.0F);
    const auto elements = [&] {
      return tabulate<T>(layout.span, [&](int k) { return element(sums[static_cast<size_t>(k)]); });
    };
    const buffer<Backend, T> target(elements(), dice.pick({0, 0, 1, 3}));
    std::vector<int> terms(sums.size());
    const buffer<Backend, T> x(tabulate<T>(items_in(extents), [&](int i) {
      const int64_t position = Taken ? chosen.position_of(i) : i;
      auto term = static_cast<float>(dice.between(-1, 1));
      if (position >= 0) {
        const size_t k = layout.element(position, own);
        term = ++terms[k] <= 256 ? term : 0;
        sums[k] += term;
      }
      return element(term);
    }));
    const buffer<Backend, int> indices(chosen.indices);
    const view<T> all = layout.over(target.data(), own);
    const auto add = [&](const auto& to) {
      require_ok(lockstep::transform_strided(random_layout(extents).over(x.data()), atomic_add{to},
                                             as<Form>(identity{}), Backend::where()));
    };
    if constexpr (Taken) {
      add(chosen.over(all, indices.data()));
    } else {
      add(all);
    }
    require_holds(target, elements());
  }
}

BACKEND_TEST("atomic sums of each type", "[indexed]") {
  add_randomly<TestType, float, true>(100);
  add_randomly<TestType, __nv_bfloat16, true>(100);
  add_randomly<TestType, __half, false>(100);
  add_randomly<TestType, int, false, form::compact>(20);
  add_randomly<TestType, double, true, form::compact>(20);
  add_randomly<TestType, float2, false, form::compact>(20);
  add_randomly<TestType, __half2, true, form::compact>(20);
}

struct one_if_early {
  template <class... Total>
  ANYWHERE float operator()(int64_t i, Total... /*total*/) const {
    return i < 3000 ? 1 : 0;
  }
};

BACKEND_TEST("lone 16-bit sums leave the bits beside them alone", "[indexed]") {
  constexpr int count = 20'000;
  constexpr u16 payload = 0xFFC1; // a NaN, which an addition of -0 would change
  for (const int bins : {15, 500}) {
    const buffer<TestType, int> indices(tabulate<int>(count, [&](int i) { return i % bins; }));
    const auto holding = [&](float sum) {
      return tabulate<u16>(2 * bins, [&](int k) {
        return k % 2 == 0 ? __bfloat16_as_ushort(__float2bfloat16(sum)) : payload;
      });
    };
    const buffer<TestType, u16> memory(holding(0));
    const atomic_add even{view(reinterpret_cast<__nv_bfloat16*>(memory.data()), {bins}, {2})
                              .take(0, indices.data(), count)};
    require_ok(
        lockstep::transform_strided(lockstep::position{}, even, one_if_early{}, TestType::where()));
    require_holds(memory, holding(3000.0F / static_cast<float>(bins)));
    memory.write(holding(0));
    require_ok(lockstep::transform_rows(lockstep::position{}, even, lockstep::row_max{identity{}},
                                        one_if_early{}, TestType::where()));
    require_holds(memory, holding(3000.0F / static_cast<float>(bins)));
  }
}

BACKEND_TEST("one bit gets what a bool would", "[indexed]") {
  const buffer<TestType, u8> bits({0xFF, 0xFF});
  const buffer<TestType, int> flags({0, 2, 0, 256, -2, 0, 1, 0});
  const buffer<TestType, float> shares({0.5F, 0, -0.0F, NAN, 0, 0, 0, 1e30F});
  require_ok(
      lockstep::transform(flags.data(), packed<1>(bits.data()), 8, identity{}, TestType::where()));
  require_ok(lockstep::transform(shares.data(), packed<1>(bits.data(), 8), 8, identity{},
                                 TestType::where()));
  require_holds(bits, {0x5A, 0x89});
}

struct both_set {
  ANYWHERE tuple<bool, int> operator()(u8 a, u8 b) const { return {(a & b) != 0, a & b}; }
};

BACKEND_TEST("20 bits from bit 21 leave their neighbours alone, also in place", "[indexed]") {
  const buffer<TestType, u32> a({0xFFE0'0000, 0x5555'55FF});
  const buffer<TestType, u8> b({0xAA, 0xAA, 0xEA, 0xFF, 0xFF, 0xAB});
  const buffer<TestType, int> count({-1});
  const auto conjoin = [&](u8* to, int first, int items) {
    require_ok(lockstep::transform(tuple{packed<1>(a.data(), 21), packed<1>(b.data(), 21)},
                                   tuple{packed<1>(to, first), lockstep::sum_to{count.data()}},
                                   items, both_set{}, TestType::where()));
    return count.read()[0];
  };
  const buffer<TestType, u8> result({0x0F, 0x0F, 0x0F, 0, 0, 0xF0});
  REQUIRE(conjoin(result.data(), 21, 20) == 20);
  require_holds(result, {0x0F, 0x0F, 0xEF, 0xFF, 0xFF, 0xF1});

  const buffer<TestType, u8> three({0, 0, 0xFF});
  REQUIRE(conjoin(three.data(), 0, 24) == 20);
  require_holds(three, {0xFF, 0xFF, 0x0F});

  REQUIRE(conjoin(b.data(), 21, 27) == 20);
  require_holds(b, {0xAA, 0xAA, 0xEA, 0xFF, 0xFF, 0x01});
  REQUIRE(conjoin(nullptr, 0, 0) == 0);
}

BACKEND_TEST("two packed outputs may meet within a byte", "[indexed]") {
  for (const int count : {1, 3, 37, 5003}) {
    const buffer<TestType, u8> bytes(std::vector<u8>(static_cast<size_t>(count + 3) / 4));
    require_ok(lockstep::generate(
        tuple{packed<1>(bytes.data()), packed<1>(bytes.data(), count)}, count,
        [] ANYWHERE() { return tuple{true, -1}; }, TestType::where()));
    require_holds(bytes, tabulate<u8>((count + 3) / 4, [&](int k) {
                    return (1 << std::min(2 * count - 8 * k, 8)) - 1;
                  }));
  }
}

BACKEND_TEST("random bits are those of Philox", "[indexed]") {
  const buffer<TestType, u32> words(iota<u32>(4));
  const auto drawn = [&](lockstep::random_bits from) {
    require_ok(lockstep::transform(from, words.data(), 4, identity{}, TestType::where()));
    return words.read();
  };
  REQUIRE(drawn({0, 0}) == std::vector<u32>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  const buffer<TestType, u64> sequence({0x1234'5678'9ABC'DEF0});
  REQUIRE(drawn({7, sequence.data()}) == drawn({7, 0x1234'5678'9ABC'DEF0}));
}

} // namespace test::indexed_cases
