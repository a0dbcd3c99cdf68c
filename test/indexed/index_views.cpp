// `take` with a view of indices, against plain loops.
#include "../strided/walk_trial.hpp"
#include "../support/scratch.hpp"

namespace test::index_views {
using lockstep::view;

/// A table of `[outer, entries, width]`, and indices into its middle axis in any layout.
template <class Backend>
struct lookup {
  shape picked; // the indices' own shape
  shape table_extents;
  shape extents;
  tensor<Backend, u16> table;
  tensor<Backend, int> indices;

  explicit lookup(random& dice)
      : picked(tabulate<int64_t>(dice.between(0, 3),
                                 [&](int /*k*/) { return dice.pick({1, 2, 3, 8, 11}); })),
        table_extents{dice.pick({1, 1, 2}), dice.between(1, 30),
                      dice.pick({1, 5, 8, 24, 64, on_gpu ? 2048 : 136})},
        extents(picked), table(dice, table_extents, !dice.one_in(4)),
        indices(dice, picked, dice.one_in(2)) {
    extents.insert(extents.begin(), table_extents[0]);
    extents.push_back(table_extents[2]);
    for (int& index : indices.data.values) {
      index = dice.between(-1, static_cast<int>(table_extents[1]) - 1);
    }
    indices.data.memory.write(indices.data.values);
  }

  [[nodiscard]] auto taken() const { return table.all().take(1, indices.all()); }

  /// Null for padding.
  u16* element(int64_t i) {
    const int64_t width = extents.back();
    const int index = indices.at(i / width % items_in(picked), picked);
    const int64_t outer = i / width / items_in(picked);
    return index < 0
               ? nullptr
               : &table.at((outer * table_extents[1] + index) * width + i % width, table_extents);
  }
  u16 value(int64_t i) { return element(i) != nullptr ? *element(i) : u16{0}; }
};

BACKEND_TEST("the axes of a view of indices replace the taken axis", "[indexed]") {
  random dice(1);
  for (int trial = 0; trial < 80; ++trial) {
    lookup<TestType> t(dice);
    CAPTURE(trial, t.extents, t.indices.layout.strides);
    tensor<TestType, u16> y(dice, t.extents, dice.one_in(2));
    require_ok(lockstep::transform_strided(t.taken(), y.all(), identity{}, TestType::where()));
    for (int64_t i = 0; i < items_in(t.extents); ++i) {
      y.at(i, t.extents) = t.value(i);
    }
    y.check();
  }
}

struct times {
  ANYWHERE u32 operator()(u32 value, u32 weight, u32 centre) const {
    return (value - centre) * weight;
  }
};

BACKEND_TEST("taken rows are weighted and summed over any axes of their indices", "[indexed]") {
  random dice(2);
  route_log<TestType> log;
  for (int trial = 0; trial < 150; ++trial) {
    lookup<TestType> t(dice);
    shape reduced = some_axes_of(dice, t.extents);
    reduced.back() = dice.one_in(5) ? 1 : t.extents.back();
    shape by_row = t.extents;
    by_row.back() = dice.one_in(5) ? by_row.back() : 1;
    const shape by_total = dice.one_in(3) ? t.extents : reduced;
    tensor<TestType, u16> centres(dice, by_total, true);
    CAPTURE(trial, t.extents, reduced, by_row, t.indices.layout.strides, t.table.layout.strides);
    tensor<TestType, u32> weights(dice, by_row, true);
    tensor<TestType, u32> sums(dice, reduced, !dice.one_in(4));
    require_ok(lockstep::transform_strided(tuple{t.taken(), weights.all(), centres.all()},
                                           lockstep::sum_to{sums.all()}.accumulate(), times{},
                                           log.where()));
    for (int64_t i = 0; i < items_in(t.extents); ++i) {
      sums.at(i, t.extents) +=
          times{}(t.value(i), weights.at(i, t.extents), centres.at(i, t.extents));
    }
    sums.check();
  }
  log.require_seen({"walked_folds", "guessed_folds", "regular_folds", "located_folds"});
}

struct named {
  ANYWHERE bool operator()(float /*x*/, int index) const { return index >= 0; }
};
struct first {
  ANYWHERE float operator()(float x, int /*index*/) const { return x; }
};

BACKEND_TEST("a predicate keeps padding out of the maximum of taken rows", "[indexed]") {
  const buffer<TestType, float> rows(tabulate<float>(24, [](int i) { return -1 - i; }));
  const buffer<TestType, int> chosen({2, -1, 1, -1, -1, -1});
  const buffer<TestType, float> y(iota<float>(16));
  route_log<TestType> log;
  require_ok(lockstep::transform_strided_if(
      tuple{view(rows.data(), {3, 8}).take(0, view(chosen.data(), {2, 3})),
            view(chosen.data(), {2, 3, 1})},
      lockstep::max_to{view(y.data(), {2, 1, 8})}, named{}, first{}, log.where()));
  require_holds(
      y, tabulate<float>(16, [](int i) { return i < 8 ? static_cast<float>(-9 - i) : -INFINITY; }));
  log.require_seen({"walked_folds"});
}

BACKEND_TEST("a view of indices scatters, and runs over two axes", "[indexed]") {
  const buffer<TestType, int> x(iota(4, 1));
  const buffer<TestType, int> y(std::vector<int>(6));
  const buffer<TestType, int64_t> slots({5, -1, 0, 2});
  const view turned = view(slots.data(), {2, 2}).permute({1, 0});
  const auto copy = [&](const auto& to) {
    return lockstep::transform_strided(view(x.data(), {2, 2}), to, identity{}, TestType::where());
  };
  require_ok(copy(view(y.data(), {2, 3}).permute({1, 0}).take({0, 1}, turned)));
  require_holds(y, {2, 4, 0, 0, 0, 1});
  const view line(y.data(), {6});
  require_ok(copy(line.take(0, turned)));
  require_holds(y, {2, 4, 4, 0, 0, 1});

  require_refusal(copy(line.take(0, turned.slice(0, 0, 3))),
                  "the index array of output 0 was sliced beyond its extent");
  require_refusal(copy(line.take(1, turned)), "output 0 was taken along an axis that it lacks");
  require_refusal(copy(line.take(0, view<int64_t>(nullptr, {2, 2}))),
                  "the index array of output 0 is a null pointer");
  const shape ones(16, 1);
  require_refusal(copy(line.reshape({2, 3}).take(0, view(slots.data(), 16, ones.data(), nullptr))),
                  "output 0 has a rank outside 0 to 16");
  require_holds(y, {2, 4, 4, 0, 0, 1});
}

} // namespace test::index_views
