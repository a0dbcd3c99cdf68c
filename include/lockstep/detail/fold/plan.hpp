// Fills the tile map for a box with view targets, whose offsets fit 32 bits.
// Its groups of axes decide among three forms:
//
//   sheet    short units and no far terms: a tile is many units, and every item gets a cell
//   along    short periods: teams move along rows, each a whole number of periods
//   across   long periods: each is a row, and teams move down through a slice of them. A slice is
//            whole units. One unit that is too long for a team is cut into pieces.
#ifndef LOCKSTEP_DETAIL_FOLD_PLAN_HPP
#define LOCKSTEP_DETAIL_FOLD_PLAN_HPP

#include "../linear/plan.hpp"
#include "groups.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
class fold_planner {
public:
  tiling<fold_map<K>> plan{};

  /// `kept` has a bit for each axis along which the totals differ. Shared memory has `capacity`
  /// cells.
  fold_planner(const box<K>& space, unsigned kept, roster<strided_facts> operands, int packet_items,
               int capacity, const device_facts& device)
      : packet_(packet_items), span_(fold_threads * packet_items), capacity_(capacity),
        measured_(tuning_for(device)) {
    box<K> items = detail::group_axes(groups_, space, kept, packet_items, capacity, measured_);
    box<K> totals;
    totals.append(space, kept);
    for (int k = 0; k < K; ++k) {
      (operands[k].picks == reach::total ? items : totals).hold_still(k);
    }
    items.merge_axes();
    totals.merge_axes();
    fold_map<K>& map = plan.map;
    detail::fill_table(map.totals, totals);
    map.total_count = static_cast<int>(totals.count);
    map.items_have_one_axis = items.rank == 1;
    map.totals_have_one_axis = totals.rank == 1;
    items.pad_to(3);
    detail::fill_items(map.items, packet_fit<K>{items, operands.facts, operands.inputs}, 1);
    int item_bytes = 0;
    for (int k = 0; k < K; ++k) {
      may_shear_ = may_shear_ || (operands[k].carried && map.items.dense[k]);
      item_bytes += operands[k].carried && items.strides[k][0] != 0 ? operands[k].size : 0;
    }
    const int64_t spread = int64_t{device.multiprocessors} * measured_.min_tiles_per_multiprocessor;
    const int full_rounds =
        smaller(measured_.fold_tile_bytes / larger(item_bytes * span_, 1), most_rounds);
    tile_rounds_ = static_cast<int>(larger<int64_t>(
        smaller<int64_t>(space.count / (spread * span_), full_rounds), measured_.min_fold_rounds));

    const int period = groups_.period();
    if (groups_.far_terms == 1) {
      lay_sheet(map);
    } else if (groups_.near_totals * groups_.middle_totals <= fold_threads &&
               packets_for(period) <= fold_threads) {
      lay_along(map, period);
    } else {
      lay_across(map, period);
    }
    map.round_step = static_cast<uint32_t>(map.round_items) +
                     static_cast<uint32_t>(map.round_rows) * static_cast<uint32_t>(map.row_items);
    lump_cells(map);
    const bool regular = find_round_offsets(map, items) && packets_align(map, items, operands);
    plan.path = regular ? route::regular_folds : route::located_folds;
    LOCKSTEP_EXPECT(map.rounds <= most_rounds, "a thread adds few packets in turn");
    LOCKSTEP_EXPECT(map.teams * count_of(map.team_threads) <= fold_threads,
                    "the teams fit a block");
    LOCKSTEP_EXPECT(map.all.most_tiles == 1 ||
                        map.slice_totals <= fold_threads >> map.cells.joiners_log2,
                    "a thread keeps one total from tile to tile");
    plan.dims = {int64_t{map.all.sections} * map.all.most_tiles, fold_threads};
  }

private:
  /// The fewest runs of `items` that make whole packets, and how many packets those are.
  [[nodiscard]] int runs_for(int items) const { return packet_ / smaller(items & -items, packet_); }
  [[nodiscard]] int packets_for(int items) const {
    return items / smaller(items & -items, packet_);
  }

  /// Cuts the rows into sections, and a section's rounds into tiles.
  static void cut(fold_map<K>& map, int rounds, int most_tile_rounds) {
    const int slices = divide_up(map.row_items, map.slice_items);
    const int steps = divide_up(rounds, most_tile_rounds);
    map.piece_items = map.piece_items > 0 ? map.piece_items : map.slice_items;
    const int pieces = divide_up(map.slice_items, map.piece_items);
    map.slices = divider_for(slices);
    map.pieces = divider_for(pieces);
    map.section_tiles = divider_for(steps * pieces);
    map.rounds = divide_up(rounds, steps);
    map.all = {divide_up(map.rows, map.band_rows) * slices, steps * pieces, map.slice_totals};
  }

  /// Units side by side, and that again `repeats` times, `step` items apart.
  [[nodiscard]] fold_cells cells_for(int unit_totals, int repeats, int step) const {
    const int terms = groups_.near_terms;
    return {divider_for(unit_totals), unit_totals * terms, terms, unit_totals, repeats, step};
  }

  void lay_sheet(fold_map<K>& map) const {
    const int unit = groups_.unit();
    map.cells = cells_for(groups_.near_totals, 1, 0);
    map.cells.sheet = true;
    const int room =
        smaller(smaller(tile_rounds_, measured_.sheet_rounds) * span_, capacity_ * lump(map.cells));
    // Whole packets in a tile keep the next one aligned.
    const int fitting = larger(room / unit, 1);
    const int units = fitting >= runs_for(unit) ? fitting - fitting % runs_for(unit) : fitting;
    map.row_items = map.items.count;
    map.rows = map.band_rows = map.teams = 1;
    map.band_totals = map.total_count;
    map.slice_items = units * unit;
    map.slice_totals = units * groups_.near_totals;
    map.team_threads = divider_for(fold_threads);
    map.round_items = span_;
    cut(map, divide_up(map.slice_items, span_), most_rounds);
  }

  void lay_along(fold_map<K>& map, int period) const {
    const bool plain_rows = period == groups_.near_totals;
    map.row_items = map.slice_items = period * groups_.far_terms;
    map.rows = map.items.count / map.row_items;
    const bool shears = may_shear_ && map.rows > 1 && map.row_items % packet_ != 0;
    const int packets = divide_up(map.row_items + (shears ? packet_ - 1 : 0), packet_);
    // Short rows share a block, and are done in one tile, even if whole periods halve a team.
    const int wanted = larger(
        larger(divide_up(packets, smaller(tile_rounds_, most_rounds / 2)), packets_for(period)),
        measured_.min_team_packets);
    map.teams = plain_rows ? 1 << floor_log2(larger(fold_threads / wanted, 1)) : 1;
    const int threads = fold_threads / map.teams / packets_for(period) * packets_for(period);
    map.band_rows = map.teams;
    map.band_totals = map.slice_totals = map.teams * groups_.near_totals * groups_.middle_totals;
    map.team_threads = divider_for(threads);
    map.shear_mask = static_cast<uint32_t>(shears ? packet_ - 1 : 0);
    map.round_items = threads * packet_;
    if (plain_rows) { // a team is a unit
      map.cells = {divider_for(period), map.round_items, map.round_items / period, period};
    } else {
      map.cells = cells_for(groups_.near_totals, map.round_items / period, period);
    }
    cut(map, divide_up(packets, threads), map.teams > 1 ? most_rounds : tile_rounds_);
  }

  struct slicing {
    int teams;
    int items; // of a team: a slice, or a piece of one
    bool shears;
    double score; // the part of the block's threads that do full work
  };

  /// The best way to cut a period for this many teams. Its score is 0 if there is none.
  [[nodiscard]] slicing slice_for(int teams, int period, int unit, int most_units) const {
    const int room = fold_threads / teams * packet_;
    const bool whole = unit + (unit % packet_ != 0 ? packet_ - 1 : 0) <= room;
    if (!whole && (unit != groups_.near_terms || groups_.far_terms < measured_.min_piece_rows)) {
      return {};
    }
    // Teams start at multiples of V by themselves, or by shearing if that is the same in each
    // round.
    const int grain = whole ? unit * runs_for(unit) : packet_;
    const int most = whole ? smaller(smaller(most_units, room / unit), period / unit) * unit : room;
    const bool on_grid = period % packet_ == 0 && (whole ? grain <= most : unit % packet_ == 0);
    const bool shears = !on_grid && may_shear_ && teams % runs_for(period) == 0;
    const int step = on_grid || !whole ? grain : unit;
    const int longest = smaller(most, room - (shears ? packet_ - 1 : 0)) / step * step;
    const int run = whole ? period : unit;
    const int cuts = divide_up(run, larger(longest, step));
    const double filled =
        1.0 * run / cuts * groups_.far_terms / divide_up(groups_.far_terms, teams) / span_;
    const int items = round_up(divide_up(run, cuts), step);
    const double worth = (on_grid || shears ? 1 : measured_.misaligned_worth) * items /
                         (items + measured_.team_cost_packets * packet_);
    return {teams, items, shears, longest == 0 ? 0 : filled * worth};
  }

  void lay_across(fold_map<K>& map, int period) const {
    // Without near terms, a slice can end anywhere.
    const int unit_totals = groups_.near_terms == 1 ? 1 : groups_.near_totals;
    const int unit = unit_totals * groups_.near_terms;
    // A thread can keep only one total from tile to tile.
    const bool one_tile = groups_.far_terms <= most_rounds / 2;
    const int most_units = one_tile ? span_ : fold_threads / unit_totals;
    slicing best{};
    for (int teams = 1; teams * measured_.min_team_packets <= fold_threads;
         teams += teams < 8 ? 1 : teams) {
      const slicing next = slice_for(teams, period, unit, most_units);
      best = next.score > best.score ? next : best;
    }
    LOCKSTEP_EXPECT(best.score > 0, "group_axes nests only units that fit one team, or pieces");
    map.row_items = period;
    map.rows = map.items.count / period;
    map.band_rows = groups_.far_terms;
    map.band_totals = period / groups_.near_terms;
    map.piece_items = best.items;
    map.slice_items = larger(best.items / unit, 1) * unit;
    map.slice_totals = map.slice_items / groups_.near_terms;
    map.teams = map.round_rows = best.teams;
    map.team_threads = divider_for(fold_threads / best.teams);
    map.shear_mask = static_cast<uint32_t>(best.shears ? packet_ - 1 : 0);
    if (map.slice_totals > 1) {
      map.cells = cells_for(unit_totals, best.teams, fold_threads / best.teams * packet_);
    } else {
      map.cells.unit_totals = divider_for(1);
      map.cells.inner = span_; // every cell, whatever the shear
    }
    cut(map, divide_up(groups_.far_terms, best.teams), one_tile ? most_rounds : tile_rounds_);
    map.all.ways = map.all.sections;
  }

  /// Whether a thread's rounds move along one axis of `items`. If so, says how far.
  static bool find_round_offsets(fold_map<K>& map, const box<K>& items) {
    const int64_t travel = int64_t{map.row_items} * (map.round_rows > 0 ? map.band_rows : 1);
    int axis = 0;
    int64_t inner = 1;
    while (inner * items.extents[axis] % travel != 0) {
      inner *= items.extents[axis++];
    }
    const int64_t step = map.round_items + int64_t{map.round_rows} * map.row_items;
    for (int k = 0; k < K; ++k) {
      map.round_offsets.of[k] = static_cast<uint32_t>(step / inner * items.strides[k][axis]);
    }
    return step % inner == 0;
  }

  /// Whether the live items of each packet lie in one row of `items`, and each array suits an
  /// even_mover.
  bool packets_align(const fold_map<K>& map, const box<K>& items,
                     roster<strided_facts> operands) const {
    const auto suits = [this](int64_t length, bool matters) {
      return !matters || length % packet_ == 0;
    };
    const bool even_rows = suits(items.extents[0], true);
    bool aligned = (even_rows || items.extents[0] % map.row_items == 0) &&
                   (map.shear_mask != 0 || (suits(map.row_items, map.rows > 1) &&
                                            suits(map.slice_items, map.slices.divisor() > 1) &&
                                            suits(map.piece_items, map.pieces.divisor() > 1)));
    for (int k = 0; k < K && packet_ > 1; ++k) {
      const strided_facts& operand = operands[k];
      if (operand.carried && items.strides[k][0] != 0) {
        aligned = aligned && items.strides[k][0] == 1 && (even_rows || map.items.dense[k]) &&
                  items.is_aligned(k, operand, map.items.dense[k] ? 1 : items.rank, packet_);
      }
    }
    return aligned;
  }

  /// How many neighbours in a packet always share a total.
  [[nodiscard]] int lump(const fold_cells& cells, bool shears = false) const {
    const int items = cells.unit_totals.divisor() == 1 ? packet_ / runs_for(cells.inner) : 1;
    return shears && items < packet_ ? 1 : items;
  }

  /// From cells that count items to those that the kernel uses.
  void lump_cells(fold_map<K>& map) const {
    fold_cells& cells = map.cells;
    const int items = lump(cells, map.shear_mask != 0);
    cells.packet_cells = packet_ / items;
    cells.unit_step /= items;
    cells.inner /= items;
    cells.outer_step /= items;
    if (cells.outer > cells.inner) {
      stl::swap(cells.inner, cells.outer);
      stl::swap(cells.inner_step, cells.outer_step);
    }
    cells.joiners_log2 = floor_log2(
        larger(smaller(smaller(fold_threads / map.slice_totals, cells.inner / 2), warp_size), 1));
    cells.plain_runs = cells.joiners_log2 == 0 && cells.outer == 1 && cells.inner_step == 1 &&
                       cells.unit_totals.divisor() == 1 && cells.unit_step == cells.inner &&
                       map.all.most_tiles == 1;
  }

  int packet_;
  int span_; // items in a round
  int capacity_;
  tuning measured_;
  fold_groups groups_;
  int tile_rounds_ = 1; // at most, so that there are tiles for every multiprocessor
  /// Whether some operand's packets are aligned where item numbers are multiples of V.
  bool may_shear_ = false;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_PLAN_HPP
