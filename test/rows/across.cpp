// Rows over several axes, and rows that lie across memory.
#include "../strided/walk_trial.hpp"
#include "mixed_trial.hpp"

namespace test::rows_across {
using namespace mixed_rows;
using lockstep::across;
using lockstep::mean_variance;
using lockstep::row_moments;
using lockstep::view;

BACKEND_TEST("rows over any axes are summarised and mapped, in place too", "[rows]") {
  try_maps<TestType, u16, u8, form::usual, true>(1, 250);
}

BACKEND_TEST("rows over any axes are widened", "[rows]") {
  try_maps<TestType, u8, u64, form::usual, true>(2, 80);
}

BACKEND_TEST("a compact op works rows over any axes", "[rows]") {
  try_maps<TestType, u16, u8, form::compact, true>(3, 40);
}

BACKEND_TEST("reductions of any axes run beside rows over any axes", "[rows]") {
  try_reductions<TestType, true>(4, 80);
}

/// Gives each item, its row's new value, and a term for the whole call.
struct updating {
  ANYWHERE tuple<u32, u32, u32> operator()(u32 x, u32 old, u64 sum, u32 top) const {
    return {hash{}(x, old, sum, top), hash{}(old, sum), x ^ old};
  }
};

BACKEND_TEST("rows over any axes update their own values, beside a total of the call", "[rows]") {
  random dice(5);
  for (int k = 0; k < 120; ++k) {
    const shape extents = blocky_shape(dice);
    const shape axes = random_axes(dice, extents);
    const shape rows = one_for_each_row(extents, axes);
    CAPTURE(k, extents, axes);
    tensor<TestType, u32> x(dice, extents, !dice.one_in(5));
    tensor<TestType, u32> kept(dice, rows, dice.one_in(2));
    mirrored<TestType, u64> whole{{0}};
    with_any_scratch<TestType>(dice, [&](auto where) {
      require_ok(
          lockstep::transform_rows(tuple{x.all(), kept.all()},
                                   tuple{x.all(), per_row{kept.all()}, sum_to{whole.memory.data()}},
                                   across(axes.size(), axes.data(),
                                          cuda::std::make_tuple(tuple{row_sum{hash{}}, row_max{}})),
                                   updating{}, where));
    });
    const std::vector<u32> old = kept.data.values;
    std::vector<u64> sums(old.size());
    std::vector<u32> tops(old.size());
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const size_t row = kept.layout.element(i, extents);
      sums[row] += hash{}(x.at(i, extents), old[row]);
      tops[row] = std::max(tops[row], x.at(i, extents));
    }
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const size_t row = kept.layout.element(i, extents);
      const auto [item, value, term] = updating{}(x.at(i, extents), old[row], sums[row], tops[row]);
      x.at(i, extents) = item;
      kept.data.values[row] = value;
      whole.values[0] += term;
    }
    x.check();
    kept.check();
    require_holds(whole.memory, whole.values);
  }
}

struct normalising {
  ANYWHERE float operator()(float v, float weight, mean_variance<float> row) const {
    return row.variance > 0 ? (v - row.mean) / sqrtf(row.variance) * weight : v - row.mean;
  }
};

/// Over `[images, groups, size, pixels]`, which lie in that order or with the pixels second.
template <class Backend, class Where>
std::vector<float> group_norm(const shape& extents, bool channels_last, const std::vector<float>& x,
                              Where where) {
  const buffer<Backend, float> data(x);
  const buffer<Backend, float> weights(iota<float>(extents[1] * extents[2], 1));
  const view all = channels_last
                       ? view(data.data(), {extents[0], extents[3], extents[1], extents[2]})
                             .permute({0, 2, 3, 1})
                       : view(data.data(), {extents[0], extents[1], extents[2], extents[3]});
  require_ok(lockstep::transform_rows(tuple{all, view(weights.data(), {extents[1], extents[2], 1})},
                                      all, across({3, -2}, row_moments{}), normalising{}, where));
  return data.read();
}

BACKEND_TEST("GroupNorm is one call, in planes and with channels last", "[rows]") {
  const std::vector<float> by_channel{-1.2247F, 0, 3.6742F, -4.8990F, 0, 7.3485F};
  route_log<TestType> log;
  for (const int pixels : {15, 16, 4096}) {
    for (const bool channels_last : {false, true}) {
      CAPTURE(pixels, channels_last);
      const auto channel = [&](int i) { return channels_last ? i % 6 : i / pixels % 6; };
      const int count = 2 * 6 * pixels;
      const auto x =
          tabulate<float>(count, [&](int i) { return channel(i) + i / (6 * pixels) * 100; });
      const auto y = group_norm<TestType>({2, 2, 3, pixels}, channels_last, x, log.where());
      int wrong = 0;
      for (int i = 0; i < count; ++i) {
        wrong += std::abs(y[static_cast<size_t>(i)] - by_channel[static_cast<size_t>(channel(i))]) <
                         1e-3F
                     ? 0
                     : 1;
      }
      REQUIRE(wrong == 0);
    }
  }
  log.require_seen({"across_rows", "across_columns", "across_items"});
}

BACKEND_TEST("moments across axes keep a small spread, with any scratch", "[rows]") {
  constexpr int pixels = on_gpu ? 600'000 : 12'000;
  for (const bool channels_last : {false, true}) {
    for (const size_t bytes : {size_t{0}, size_t{1} << 20}) {
      CAPTURE(channels_last, bytes);
      const buffer<TestType, char> scratch{std::vector<char>(bytes)};
      const auto norm = [&](const std::vector<float>& x) {
        return group_norm<TestType>({1, 4, 2, pixels}, channels_last, x,
                                    TestType::within(scratch.data(), bytes));
      };
      REQUIRE(norm(std::vector<float>(8 * size_t{pixels}, 123456.7F)) ==
              std::vector<float>(8 * size_t{pixels}));
      const auto sign = [&](int i) { return (channels_last ? i / 8 : i) % 2 * 2 - 1; };
      const auto y = norm(tabulate<float>(8 * pixels, [&](int i) { return 50000 + sign(i); }));
      float worst = 0;
      for (int i = 0; i < 8 * pixels; ++i) {
        const auto weight = static_cast<float>((channels_last ? i % 8 : i / pixels) + 1);
        const float off =
            std::abs(y[static_cast<size_t>(i)] / weight - static_cast<float>(sign(i)));
        worst = off <= worst ? worst : off;
      }
      REQUIRE(worst < 0.02F);
    }
  }
}

struct gradients {
  ANYWHERE tuple<float, float> operator()(float dy, float sum) const { return {dy - sum / 15, dy}; }
};

BACKEND_TEST("totals for each column stand beside rows of two axes", "[rows]") {
  constexpr int rows = on_gpu ? 70001 : 701;
  for (const int pitch : {5, 6}) {
    CAPTURE(pitch);
    const buffer<TestType, float> dy(std::vector<float>(static_cast<size_t>(rows * 3 * pitch), 1));
    const buffer<TestType, float> dx(iota<float>(rows * 15));
    const buffer<TestType, float> dbias(iota<float>(15));
    require_ok(lockstep::transform_rows(
        view(dy.data(), {rows, 3, pitch}).slice(2, 0, 5),
        tuple{view(dx.data(), {rows, 3, 5}), sum_to{view(dbias.data(), {1, 3, 5})}},
        across({-2, -1}, row_sum{}), gradients{}, TestType::where()));
    require_holds(dbias, std::vector<float>(15, rows));
    require_holds(dx, std::vector<float>(size_t{rows} * 15));
  }
}

/// In double, whose totals have to take turns in their cells.
struct softmax {
  ANYWHERE double operator()(float v, int64_t column) const {
    return column % 3 == 0 ? -HUGE_VAL : v;
  }
  ANYWHERE float operator()(double v, lockstep::exp_sum<double> row) const {
    return static_cast<float>(exp(v - row.top) / row.sum);
  }
};

BACKEND_TEST("a masked softmax runs across memory", "[rows]") {
  random dice(6);
  for (const auto& [length, width] : {std::pair{3, 400}, {21, 64}, {300, 36}, {3000, 8}, {96, 7}}) {
    CAPTURE(length, width);
    const auto x =
        tabulate<float>(2 * length * width, [&](int /*i*/) { return dice.between(-5, 5); });
    const buffer<TestType, float> data(x);
    const view all(data.data(), {2, length, width});
    require_ok(lockstep::transform_rows(
        tuple{all, lockstep::coordinate{1}}, all,
        across({1}, tuple{lockstep::per_item{softmax{}}, lockstep::row_exp_sum{}}), softmax{},
        TestType::where()));
    const std::vector<float> y = data.read();
    const random_layout rows({2, 1, width});
    const auto term = [&, length = length, width = width](size_t i) {
      return std::exp(softmax{}(x[i], static_cast<int>(i) / width % length));
    };
    std::vector<double> sums(static_cast<size_t>(rows.span));
    for (size_t i = 0; i < x.size(); ++i) {
      sums[rows.element(static_cast<int64_t>(i), {2, length, width})] += term(i);
    }
    int wrong = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const double want = term(i) / sums[rows.element(static_cast<int64_t>(i), {2, length, width})];
      wrong += std::abs(y[i] - want) <= 1e-6 * want ? 0 : 1;
    }
    REQUIRE(wrong == 0);
  }
}

struct from_top {
  ANYWHERE tuple<u32, u32> operator()(u32 x, u32 top) const { return {top - x, top}; }
};

BACKEND_TEST("the blocks of a small matrix walk in registers", "[rows]") {
  random dice(7);
  route_log<TestType> log;
  for (int k = 0; k < 40; ++k) {
    const shape extents{dice.between(1, 2), dice.pick({2, 3, 16, 40}), dice.between(2, 3),
                        dice.pick({2, 4, 16, 24, 128})};
    CAPTURE(k, extents);
    tensor<TestType, u32> x(dice, extents, true);
    tensor<TestType, u32> tops(dice, one_for_each_row(extents, {1, 3}), true);
    require_ok(lockstep::transform_rows(x.all(), tuple{x.all(), per_row{tops.all()}},
                                        across({1, 3}, row_max{}), from_top{}, log.where()));
    std::vector<u32> found(tops.data.values.size());
    for (int64_t i = 0; i < items_in(extents); ++i) {
      u32& top = found[tops.layout.element(i, extents)];
      tops.at(i, extents) = top = std::max(top, x.at(i, extents));
    }
    for (int64_t i = 0; i < items_in(extents); ++i) {
      x.at(i, extents) = tops.at(i, extents) - x.at(i, extents);
    }
    x.check();
    tops.check();
  }
  log.require_seen({"walked_rows", "across_rows"});
}

struct flagged {
  ANYWHERE tuple<u32, bool> operator()(u16 a, u16 b, u64 sum) const {
    return {hash{}(a, b, sum), hash{}(sum, a) % 3 == 0};
  }
};

BACKEND_TEST("taken, padded and packed operands work across axes", "[rows]") {
  random dice(8);
  for (int k = 0; k < 40; ++k) {
    const shape extents = blocky_shape(dice);
    const shape axes = random_axes(dice, extents);
    const int64_t count = items_in(extents);
    const int64_t width = extents.back();
    CAPTURE(k, extents, axes);
    tensor<TestType, u16> x(dice, extents, true);
    tensor<TestType, u32> y(dice, extents, true);
    const buffer<TestType, int> back(
        tabulate<int>(extents[0], [&](int i) { return extents[0] - 1 - i; }));
    mirrored<TestType, u8> bits{std::vector<u8>(static_cast<size_t>(count + 7) / 8)};
    const view all = x.layout.over(x.data.memory.data(), extents);
    require_ok(lockstep::transform_rows(
        tuple{all.take(0, view(back.data(), {extents[0]})),
              all.pad(-1, 1, 0, 5).slice(-1, 0, width)},
        tuple{lockstep::atomic_add{y.layout.over(y.data.memory.data(), extents)},
              lockstep::packed<1>(bits.memory.data())},
        across(axes.size(), axes.data(), row_sum{hash{}}), flagged{}, TestType::where()));
    const random_layout rows(one_for_each_row(extents, axes));
    std::vector<u64> sums(static_cast<size_t>(rows.span));
    const int64_t slab = count / extents[0];
    const auto taken = [&](int64_t i) {
      return x.at(count - (i / slab + 1) * slab + i % slab, extents);
    };
    const auto left = [&](int64_t i) { return i % width == 0 ? u16{5} : x.at(i - 1, extents); };
    for (int64_t i = 0; i < count; ++i) {
      sums[rows.element(i, extents)] += hash{}(taken(i), left(i));
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto [term, flag] = flagged{}(taken(i), left(i), sums[rows.element(i, extents)]);
      y.at(i, extents) += term;
      bits.values[static_cast<size_t>(i / 8)] |= static_cast<u8>(int{flag} << i % 8);
    }
    y.check();
    require_holds(bits.memory, bits.values);
  }
}

BACKEND_TEST("across refuses axes and per_row shapes that are wrong, and writes nothing",
             "[rows]") {
  const buffer<TestType, u32> x(iota<u32>(24));
  const buffer<TestType, u32> kept(iota<u32>(24));
  const auto run = [&](const shape& extents, const shape& axes, const shape& rows) {
    const auto over = [](u32* data, const shape& own) {
      return view(data, own.size(), own.data(), nullptr);
    };
    return lockstep::transform_rows(
        over(x.data(), extents), tuple{over(x.data(), extents), per_row{over(kept.data(), rows)}},
        across(axes.size(), axes.data(), tuple<>{}), twice{}, TestType::where());
  };
  require_refusal(run({2, 3, 4}, {}, {2, 3, 4}), "'across' names no axis");
  require_refusal(run({2, 3, 4}, {2, -1}, {2, 3, 1}), "'across' names the axis 2 twice");
  require_refusal(run({2, 0, 4}, {-4}, {2, 0, 1}),
                  "'across' names the axis -4, but the call's shape has rank 3");
  require_refusal(run({2, 3, 4}, shape(40, 1), {2, 1, 4}), "'across' names the axis 1 twice");
  require_refusal(run({2, 3, 4}, {0, 2}, {3}),
                  "output 1 is per_row, so its shape must be [1, 3, 1], not [3]");
  require_refusal(run({2, 3, 4}, {2}, {2, 3}),
                  "output 1 is per_row, so its shape must be [2, 3, 1], not [2, 3]");
  require_refusal(run({0, 3, 4}, {0, 2}, {1, 3, 1}),
                  "output 1 is per_row, but the rows have no items");
  require_ok(run({2, 0, 4}, {0, 2}, {1, 0, 1}));
  require_holds(kept, iota<u32>(24));
  require_ok(run({2, 3, 4}, {2, 0}, {1, 3, 1}));
  require_holds(kept, tabulate<u32>(24, [](int i) { return i < 3 ? 4 * i : i; }));
  require_holds(x, iota<u32>(24));
}

} // namespace test::rows_across
