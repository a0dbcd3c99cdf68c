// Segments of random lengths along any axis of random layouts, against plain loops.
#include "../support/mix.hpp"
#include "trial.hpp"

namespace test::segment_layouts {

constexpr int rounds = on_gpu ? 80 : 40;
constexpr int largest = on_gpu ? 100'000 : 12'000;

BACKEND_TEST("sums of segments", "[segments]") {
  for (int seed = 0; seed < 2 * rounds; ++seed) {
    random dice(static_cast<u64>(seed));
    const segmented_trial<TestType, int> trial(dice, largest);
    CAPTURE(seed, trial.extents, trial.axis, trial.count);
    tensor<TestType, u32> x(dice, trial.extents, trial.dense);
    tensor<TestType, u32> y(dice, trial.totals, trial.dense);
    with_any_scratch<TestType>(dice, [&](auto where) {
      require_ok(lockstep::transform_strided(x.all(), lockstep::sum_to{trial.per_segment(y)},
                                             identity{}, where));
    });
    trial.for_each_total([&](int64_t total, int64_t) { y.at(total, trial.totals) = 0; });
    trial.for_each_item([&](int64_t i, int64_t total, auto) {
      y.at(total, trial.totals) += x.at(i, trial.extents);
    });
    y.check();
  }
}

struct placed {
  ANYWHERE u16 operator()(u16 x, u8 own, lockstep::segment_place place, int64_t i) const {
    return static_cast<u16>(x + 3 * own + 5 * place.index + 7 * place.offset + 11 * place.length +
                            13 * i);
  }
};

BACKEND_TEST("a map in place knows each item's segment", "[segments]") {
  for (int seed = 0; seed < rounds; ++seed) {
    random dice(static_cast<u64>(seed) + 1000);
    const segmented_trial<TestType, int64_t> trial(dice, largest);
    CAPTURE(seed, trial.extents, trial.axis, trial.count);
    tensor<TestType, u16> x(dice, trial.extents, trial.dense);
    tensor<TestType, u8> own(dice, trial.totals, trial.dense, true);
    require_ok(lockstep::transform_strided(
        tuple{x.all(), trial.per_segment(own), trial.parts(), lockstep::position{}}, x.all(),
        placed{}, TestType::where()));
    trial.for_each_item([&](int64_t i, int64_t total, lockstep::segment_place place) {
      u16& item = x.at(i, trial.extents);
      item = placed{}(item, own.at(total, trial.totals), place, i);
    });
    x.check();
  }
}

struct most {
  ANYWHERE bool operator()(u32 x, u32 /*taken*/, u32 own) const { return (x ^ own) % 5 != 0; }
};
struct mixed {
  ANYWHERE tuple<u32, u32, int, u64, u32> operator()(u32 x, u32 taken, u32 own) const {
    const u32 mix = x * 3 + (taken ^ own);
    return {mix, mix >> 8, static_cast<int>(mix), mix, mix};
  }
};
struct with_length {
  ANYWHERE u32 operator()(u64 sum, int64_t length) const {
    return static_cast<u32>(sum + 1000 * static_cast<u64>(length));
  }
};
struct exclusive_or {
  ANYWHERE u32 operator()(u32 a, u32 b) const { return a ^ b; }
};

template <class Backend, class Op>
void require_mixed(random& dice, const Op& op) {
  const segmented_trial<Backend, u32> trial(dice, largest / 2);
  CAPTURE(trial.extents, trial.axis, trial.count);
  const shape& extents = trial.extents;
  const shape& totals = trial.totals;
  tensor<Backend, u32> x(dice, extents, trial.dense, true);
  tensor<Backend, u32> table(dice, extents, trial.dense);
  tensor<Backend, u32> own(dice, totals, trial.dense, true);
  tensor<Backend, u32> out(dice, extents, trial.dense);
  tensor<Backend, u32> sums(dice, totals, trial.dense);
  tensor<Backend, int> tops(dice, totals, trial.dense);
  tensor<Backend, u32> bits(dice, totals, trial.dense);
  mirrored<Backend, u64> whole({99});

  // The indices of items in no segment lie past the end.
  const size_t axis = dice.one_in(5) ? extents.size() - 1 : trial.axis;
  const auto length = static_cast<int>(extents[axis]);
  const mirrored<Backend, int> picks(tabulate<int>(length, [&](int i) {
    const bool unused =
        axis == trial.axis && (i < trial.offsets.front() || i >= trial.offsets.back());
    return unused ? length : dice.between(-1, length - 1);
  }));
  const int64_t inner = items_in({extents.begin() + static_cast<int>(axis) + 1, extents.end()});

  with_any_scratch<Backend>(dice, [&](auto where) {
    require_ok(lockstep::transform_strided_if(
        tuple{x.all(), table.all().take(axis, picks.memory.data(), length), trial.per_segment(own)},
        tuple{out.all(), lockstep::sum_to{trial.per_segment(sums)}.then(with_length{}),
              lockstep::max_to{trial.per_segment(tops)}.accumulate(),
              lockstep::sum_to{whole.memory.data()},
              lockstep::reduce_to{trial.per_segment(bits), exclusive_or{}, 77U}},
        most{}, op, where));
  });

  whole.values[0] = 0;
  trial.for_each_total([&](int64_t total, int64_t k) {
    sums.at(total, totals) = with_length{}(0, trial.length_of(k));
    bits.at(total, totals) = 77;
  });
  trial.for_each_item([&](int64_t i, int64_t total, auto) {
    const int64_t along = i / inner % length;
    const int pick = picks.values[static_cast<size_t>(along)];
    const u32 taken = pick < 0 ? 0 : table.at(i + (pick - along) * inner, extents);
    if (most{}(x.at(i, extents), taken, own.at(total, totals))) {
      const auto [mix, term, top, wide, bit] =
          mixed{}(x.at(i, extents), taken, own.at(total, totals));
      out.at(i, extents) = mix;
      sums.at(total, totals) += term;
      tops.at(total, totals) = std::max(tops.at(total, totals), top);
      whole.values[0] += wide;
      bits.at(total, totals) ^= bit;
    }
  });
  out.check();
  sums.check();
  tops.check();
  bits.check();
  require_holds(whole.memory, whole.values);
}

BACKEND_TEST("totals of segments beside outputs, taken inputs and a predicate", "[segments]") {
  for (int seed = 0; seed < rounds; ++seed) {
    CAPTURE(seed);
    random dice(static_cast<u64>(seed) + 2000);
    if (seed % 8 == 0) {
      require_mixed<TestType>(dice, lockstep::compact{mixed{}});
    } else {
      require_mixed<TestType>(dice, mixed{});
    }
  }
}

/// Six bytes, of which no true total has all zero.
struct marked {
  u16 sum;
  u16 items;
  u16 mark;
};
struct marking {
  ANYWHERE marked operator()(u16 x) const { return {x, 1, 1}; }
};
struct watchful {
  int* strays;
  ANYWHERE marked operator()(marked a, marked b) const {
    if (a.mark != 1 || b.mark != 1) {
      *strays = 1;
    }
    return {static_cast<u16>(a.sum + b.sum), static_cast<u16>(a.items + b.items), 1};
  }
};
struct as_word {
  ANYWHERE u32 operator()(marked total) const { return total.sum + (u32{total.items} << 16); }
};

BACKEND_TEST("a combine gets only results, the identity and their totals", "[segments]") {
  for (int seed = 0; seed < rounds; ++seed) {
    random dice(static_cast<u64>(seed) + 3000);
    const segmented_trial<TestType, int> trial(dice, largest / 2);
    CAPTURE(seed, trial.extents, trial.axis, trial.count);
    tensor<TestType, u16> x(dice, trial.extents, trial.dense);
    tensor<TestType, u32> words(dice, trial.totals, trial.dense);
    const mirrored<TestType, int> strays({0});
    const marked start{5, 0, 1};
    with_any_scratch<TestType>(dice, [&](auto where) {
      require_ok(lockstep::transform_strided(
          x.all(),
          lockstep::reduce_to{trial.per_segment(words), watchful{strays.memory.data()}, start}.then(
              as_word{}),
          marking{}, where));
    });
    trial.for_each_total([&](int64_t total, int64_t k) {
      words.at(total, trial.totals) =
          as_word{}({start.sum, static_cast<u16>(trial.length_of(k)), 1});
    });
    trial.for_each_item([&](int64_t i, int64_t total, auto) {
      u32& word = words.at(total, trial.totals);
      word = (word & 0xffff'0000) | static_cast<u16>(word + x.at(i, trial.extents));
    });
    words.check();
    require_holds(strays.memory, strays.values);
  }
}

} // namespace test::segment_layouts
