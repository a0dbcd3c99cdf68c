// Rows that wait in registers, with every kind of input and output, against a plain loop.
#include "../strided/walk_trial.hpp"
#include "trial.hpp"

namespace test::rows_walks {
using cuda::std::array;
using lockstep::coordinate;
using lockstep::per_row;
using lockstep::row_max;
using lockstep::row_sum;

/// Calls `visit(position, items..., sum, top, least)` as a call with `summaries()` would its op.
template <class Items, class Visit>
void for_each_item(const shape& extents, const Items& items_at, const Visit& visit) {
  using cuda::std::apply;
  using cuda::std::tuple_cat;
  for (int64_t first = 0; first < items_in(extents); first += extents.back()) {
    std::vector<tuple<u32, u16>> items;
    u64 sum = 0;
    u32 top = 0;
    u32 least = ~0U;
    for (int64_t i = first; i < first + extents.back(); ++i) {
      items.push_back(apply(mix<u32, u16>{}, items_at(i)));
      sum += cuda::std::get<0>(items.back());
      top = std::max(top, apply(hash{}, items.back()));
    }
    for (const auto& [a, b] : items) {
      least = std::min(least, hash{}(a, b, sum, top));
    }
    int64_t i = first;
    for (const auto& [a, b] : items) {
      visit(i++, a, b, sum, top, least);
    }
  }
}

inline auto summaries() {
  return tuple{lockstep::per_item{mix<u32, u16>{}}, tuple{row_sum{}, row_max{hash{}}},
               lockstep::row_min{hash{}}};
}

/// Now and then a matrix with enough rows for several rounds.
inline shape walked_shape(random& dice, int trial) {
  const int length = 16 * dice.between(1, 40);
  return trial % 6 == 1 ? shape{70'000 / length, length} : walkable_shape(dice);
}

/// Mostly what the types suggest.
inline role role_or_any(random& dice, role likely) {
  return dice.one_in(3) ? dice.pick({role::full, role::per_row, role::per_column, role::any})
                        : likely;
}

BACKEND_TEST("per-row and per-column inputs walk beside totals for each column", "[rows]") {
  random dice(4);
  route_log<TestType> log;
  for (int trial = 0; trial < 70; ++trial) {
    const shape extents = walked_shape(dice, trial);
    shape kept = extents;
    for (int64_t& extent : kept) {
      extent = trial % 6 != 1 && dice.one_in(3) ? extent : 1;
    }
    kept.back() = dice.one_in(12) ? 1 : extents.back();
    CAPTURE(trial, extents, kept);
    laid_tensor<TestType, u16> x(dice, walkable_layout(dice, extents, role::full));
    laid_tensor<TestType, u32> a(dice,
                                 walkable_layout(dice, extents, role_or_any(dice, role::per_row)));
    laid_tensor<TestType, u16> b(
        dice, walkable_layout(dice, extents, role_or_any(dice, role::per_column)));
    laid_tensor<TestType, u16> y(dice, walkable_layout(dice, extents, role::full));
    laid_tensor<TestType, u64> firsts(dice, random_layout(dice, one_for_each_row(extents), false));
    laid_tensor<TestType, u32> sums(dice, walkable_layout(dice, kept, role::full));
    mirrored<TestType, u32> top{{0}};
    const mix<u16, u64, u32, u32> op;
    require_ok(lockstep::transform_rows(tuple{x.all(), a.all(), b.all()},
                                        tuple{y.all(), per_row{firsts.all()},
                                              lockstep::sum_to{sums.all()}.accumulate(),
                                              lockstep::max_to{top.memory.data()}},
                                        summaries(), op, log.where()));

    for_each_item(
        extents,
        [&](int64_t i) { return tuple{x.at(i, extents), a.at(i, extents), b.at(i, extents)}; },
        [&](int64_t i, auto... arguments) {
          const auto [each, first, term, other] = op(arguments...);
          y.at(i, extents) = each;
          firsts.at(i, extents) = i % extents.back() == 0 ? first : firsts.at(i, extents);
          sums.at(i, extents) += term;
          top.values[0] = std::max(top.values[0], other);
        });
    y.check();
    firsts.check();
    sums.check();
    require_holds(top.memory, top.values);
  }
  log.require_seen({"guessed_rows+", "walked_rows+", "item_rows+", "reread_rows"});
}

BACKEND_TEST("taken, repeated and coordinate inputs walk, wherever they repeat", "[rows]") {
  random dice(2);
  route_log<TestType> log;
  for (int trial = 0; trial < 70; ++trial) {
    shape extents = trial % 5 == 0 ? random_rows(dice) : walked_shape(dice, trial);
    extents.resize(std::max<size_t>(extents.size(), 2), 16);
    const int axis = dice.one_in(5) ? -1 : 0;
    CAPTURE(trial, extents, axis);
    laid_tensor<TestType, u16> table(dice, walkable_layout(dice, extents, role::full));
    laid_tensor<TestType, u16> a(dice,
                                 walkable_layout(dice, extents, role_or_any(dice, role::per_row)));
    laid_tensor<TestType, u16> y(dice, walkable_layout(dice, extents, role::full));
    const auto rows = static_cast<int>(extents[0]);
    const mirrored<TestType, int> indices(
        tabulate<int>(rows, [&](int) { return dice.between(-1, rows - 1); }));
    require_ok(lockstep::transform_rows(tuple{table.all().take(0, indices.memory.data(), rows),
                                              lockstep::repeated{a.all()}, coordinate{axis},
                                              coordinate{-1}},
                                        y.all(), summaries(), mix<u16>{}, log.where()));

    const int64_t slice = items_in(extents) / rows;
    for_each_item(
        extents,
        [&](int64_t i) {
          const int row = indices.values[static_cast<size_t>(i / slice)];
          const int64_t column = i % extents.back();
          return tuple{row < 0 ? u16{0} : table.at(row * slice + i % slice, extents),
                       a.at(i, extents), axis == 0 ? i / slice : column, column};
        },
        [&](int64_t i, auto... arguments) {
          y.at(i, extents) = static_cast<u16>(hash{}(arguments...));
        });
    y.check();
  }
  log.require_seen({"guessed_rows+", "walked_rows+", "held_rows"});
}

BACKEND_TEST("widened rows keep wide accesses, whether a guess is right or wrong", "[rows]") {
  random dice(5);
  route_log<TestType> log;
  for (int trial = 0; trial < 40; ++trial) {
    const shape extents = trial % 3 == 0 ? shape{dice.between(3, 5), 16 * dice.between(260, 400)}
                                         : walked_shape(dice, trial);
    CAPTURE(trial, extents);
    laid_tensor<TestType, u16> x(dice, walkable_layout(dice, extents, role::full));
    laid_tensor<TestType, u32> a(
        dice, walkable_layout(dice, extents, dice.pick({role::per_row, role::per_column})));
    laid_tensor<TestType, u32> y(dice, walkable_layout(dice, extents, role::full));
    require_ok(lockstep::transform_rows(tuple{x.all(), a.all()}, y.all(), summaries(), hash{},
                                        log.where()));
    for_each_item(
        extents, [&](int64_t i) { return tuple{x.at(i, extents), a.at(i, extents)}; },
        [&](int64_t i, auto... arguments) { y.at(i, extents) = hash{}(arguments...); });
    y.check();
  }
  log.require_seen({"guessed_rows", "walked_rows", "guessed_regular_rows", "regular_rows"});
}

struct rotated {
  ANYWHERE u32 operator()(const array<u16, 2>& pair) const { return hash{}(pair[0], pair[1]); }
  ANYWHERE array<u16, 2> operator()(const array<u16, 2>& pair, u64 sum) const {
    return {static_cast<u16>(pair[1] + sum), static_cast<u16>(pair[0] - sum)};
  }
};

BACKEND_TEST("rows of bundles walk, with neighbours or with halves", "[rows]") {
  random dice(3);
  route_log<TestType> log;
  for (int trial = 0; trial < 40; ++trial) {
    const int rows = dice.between(1, 70);
    const int length = dice.one_in(5) ? dice.between(1, 300) : 8 * dice.between(1, 40);
    const bool halves = dice.one_in(2);
    CAPTURE(trial, rows, length, halves);
    mirrored<TestType, u16> x(dice.elements<u16>(int64_t{rows} * length * 2));
    const int step = halves ? 1 : 2;
    const int apart = halves ? length : 1;
    const auto pairs = lockstep::view(x.memory.data(), {rows, length, 2}, {2 * length, step, apart})
                           .template bundle<2>();
    require_ok(lockstep::transform_rows(pairs, pairs, row_sum{rotated{}}, rotated{}, log.where()));
    for (u16* row = x.values.data(); row < x.values.data() + x.values.size();
         row += 2 * int64_t{length}) {
      u64 sum = 0;
      for (int i = 0; i < length * step; i += step) {
        sum += rotated{}({row[i], row[i + apart]});
      }
      for (int i = 0; i < length * step; i += step) {
        const array<u16, 2> result = rotated{}({row[i], row[i + apart]}, sum);
        row[i] = result[0];
        row[i + apart] = result[1];
      }
    }
    require_holds(x.memory, x.values);
  }
  log.require_seen({"guessed_rows", "walked_rows"});
}

} // namespace test::rows_walks
