// Reductions in flat calls, on every route, against a plain loop.
#include "../support/scratch.hpp"

#include <lockstep/transform.cuh>

#include <numeric>

namespace test::reduce_flat {
using lockstep::max_to;
using lockstep::min_to;
using lockstep::sum_to;

struct spread {
  ANYWHERE tuple<u32, u32, int, int> operator()(u16 x, int64_t i) const {
    const u32 y = x * 40503U + static_cast<u32>(i);
    return {y, y, static_cast<int>(y), -1 - x};
  }
};

struct is_odd {
  ANYWHERE bool operator()(u16 x, int64_t /*i*/) const { return x % 2 != 0; }
};

/// `call(inputs, outputs, count, where)` must work the first `seen` items for which `counts` holds.
template <class Backend, class Call, class Counts>
void try_counts(u64 seed, const Call& call, const Counts& counts) {
  random dice(seed);
  for (int trial = 0; trial < (on_gpu ? 60 : 30); ++trial) {
    const int count = dice.between(0, dice.pick({3, 70, 3000, on_gpu ? 3'000'000 : 40'000}));
    const int seen = dice.one_in(2) ? count : dice.between(0, count);
    CAPTURE(trial, count, seen);
    const auto offset = [&] { return dice.one_in(2) ? 0 : dice.between(1, 9); };
    mirrored<Backend, u16> x(dice.elements<u16>(count), offset());
    mirrored<Backend, u32> y(dice.elements<u32>(count), offset());
    mirrored<Backend, u64> sum(dice.elements<u64>(1));
    mirrored<Backend, int> ends({5, 6});
    const buffer<Backend, int> stored_count({seen});

    const auto run = [&](auto where) {
      require_ok(call(tuple{x.memory.data(), lockstep::position{}},
                      tuple{y.memory.data(), sum_to{sum.memory.data()}.accumulate(),
                            min_to{ends.memory.data()}, max_to{ends.memory.data() + 1}},
                      lockstep::device_count(stored_count.data(), count), seen, where));
    };
    if (dice.one_in(3)) {
      run(Backend::where(
          {nullptr, 32 * dice.between(0, 8), dice.pick({0, 1, 9, 65536}), dice.one_in(2)}));
    } else {
      with_any_scratch<Backend>(dice, run);
    }

    ends.values = {INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < static_cast<size_t>(seen); ++i) {
      if (counts(x.values[i], 0)) {
        const auto [stored, term, low, high] = spread{}(x.values[i], static_cast<int64_t>(i));
        y.values[i] = stored;
        sum.values[0] += term;
        ends.values = {std::min(ends.values[0], low), std::max(ends.values[1], high)};
      }
    }
    require_holds(y.memory, y.values);
    require_holds(sum.memory, sum.values);
    require_holds(ends.memory, ends.values);
  }
}

const auto always = [](u16 /*x*/, int64_t /*i*/) { return true; };

BACKEND_TEST("reductions stand beside an ordinary output, at any count and alignment", "[reduce]") {
  try_counts<TestType>(
      1,
      [](auto in, auto out, auto /*stored*/, int count, auto where) {
        return lockstep::transform(in, out, count, spread{}, where);
      },
      always);
}

BACKEND_TEST("totals take only the items that a predicate and a stored count let through",
             "[reduce]") {
  try_counts<TestType>(
      2,
      [](auto in, auto out, auto stored, int /*count*/, auto where) {
        return lockstep::transform_if(in, out, stored, is_odd{}, spread{}, where);
      },
      is_odd{});
}

BACKEND_TEST("a compact op reduces", "[reduce]") {
  try_counts<TestType>(
      3,
      [](auto in, auto out, auto /*stored*/, int count, auto where) {
        return lockstep::transform(in, out, count, lockstep::compact{spread{}}, where);
      },
      always);
}

struct thrice {
  ANYWHERE tuple<u16, u16, u16> operator()(u16 x, int64_t /*i*/) const { return {x, x, x}; }
};

// Outputs of unequal alignment are staged, as are the inputs of a large call with a predicate. The
// small workspace leaves room for few blocks.
BACKEND_TEST("a block that reduces stages one tile after another", "[reduce]") {
  const int count = on_gpu ? 4'000'001 : 70'001;
  const std::vector<u16> values = random(5).elements<u16>(count);
  const buffer<TestType, u16> x(values);
  const buffer<TestType, char> scratch{std::vector<char>(on_gpu ? 1000 : 50)};
  const auto where = TestType::within(scratch.data(), scratch.read().size());
  for (const bool sieves : {false, true}) {
    CAPTURE(sieves);
    const buffer<TestType, u16> a(std::vector<u16>(values.size()), 0);
    const buffer<TestType, u16> b(std::vector<u16>(values.size()), 1);
    const buffer<TestType, u64> sum({7});
    const tuple in{x.data(), lockstep::position{}};
    const tuple out{a.data(), b.data(), sum_to{sum.data()}};
    require_ok(sieves ? lockstep::transform_if(in, out, count, is_odd{}, thrice{}, where)
                      : lockstep::transform(in, out, count, thrice{}, where));
    std::vector<u16> kept = values;
    std::replace_if(kept.begin(), kept.end(), [&](u16 v) { return sieves && v % 2 == 0; }, 0);
    require_holds(a, kept);
    require_holds(b, kept);
    require_holds(sum, {std::accumulate(kept.begin(), kept.end(), u64{0})});
  }
}

struct best {
  short value;
  int64_t index;
};

struct with_index {
  ANYWHERE best operator()(short value, int64_t index) const { return {value, index}; }
};

struct better {
  // NOLINTNEXTLINE(readability-make-member-function-const): users forget it
  ANYWHERE best operator()(best a, best b) {
    return a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b;
  }
};

struct index_of {
  ANYWHERE int64_t operator()(const best& found) const { return found.index; }
};

BACKEND_TEST("reduce_to keeps a struct, and `then` stores a part of it", "[reduce]") {
  const std::vector<short> values = random(4).elements<short>(200'001);
  const buffer<TestType, short> x(values, 1);
  const buffer<TestType, int> where_at({-1});
  require_ok(lockstep::transform(
      tuple{x.data(), lockstep::position{}},
      lockstep::reduce_to{where_at.data(), better{}, best{INT16_MIN, INT64_MAX}}.then(index_of{}),
      values.size(), lockstep::compact{with_index{}}, TestType::where()));
  REQUIRE(where_at.read()[0] == std::max_element(values.begin(), values.end()) - values.begin());
}

struct halve {
  ANYWHERE int operator()(int total) const { return total / 2; }
};

BACKEND_TEST("a fill reduces, and the old value joins ahead of `then`", "[reduce]") {
  const buffer<TestType, int> totals({100, 100});
  for (const int count : {5000, 0}) {
    require_ok(lockstep::fill(tuple{sum_to{totals.data()}.accumulate().then(halve{}),
                                    sum_to{totals.data() + 1}.then(halve{})},
                              count, 3, TestType::where()));
    REQUIRE(totals.read() == (count > 0 ? std::vector{7550, 7500} : std::vector{3775, 0}));
  }
}

} // namespace test::reduce_flat
