// The tile map for a strided call with view targets.
//
// The items are numbered so that they form rows, in which neighbouring totals take turns with some
// period. A block's threads sit in lines, one to a row. Each round takes them further along their
// rows, or down to later ones, by a distance that keeps each lane of a thread on one total.
// fold_plan.hpp has the three ways to do that.
#ifndef LOCKSTEP_DETAIL_STRIDED_FOLD_MAP_HPP
#define LOCKSTEP_DETAIL_STRIDED_FOLD_MAP_HPP

#include "../reduce/shares.hpp"
#include "linear_map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Packets start where their operands are aligned, so some reach beyond the tile. Those items may
/// be read, but only the live ones are worked.
template <int K>
struct fold_spot : linear_spot<K> {
  bool valid;
  uint32_t live;
  int round;
};

/// Where a tile's results for total `unit * unit_totals + t` lie in shared memory: at
/// `unit * unit_step + t + i * inner_step + o * outer_step`, for i below `inner` and o below
/// `outer`.
struct fold_cells {
  fast_divide_by_constant<uint32_t> unit_totals;
  int unit_step;
  int inner;
  int inner_step;
  int outer;
  int outer_step;
  int sharers_log2; // threads that gather one total
  bool lumps;       // all items of a packet have one total, and get one cell
  bool sheet;       // every round has cells of its own
};

template <int K>
struct fold_map;

/// As one thread sees it.
template <int K, int V>
struct fold_tile : linear_tile<K, V> {
  const fold_map<K>& folds;
  segment part;
  int x;         // of this thread's first packet, from the start of the slice
  int width;     // of the slice
  int rows_left; // from this thread's first on
  int shear;     // how far its line starts early
  bool leads;    // whether it is the first of its line

  LOCKSTEP_DEVICE fold_spot<K> packet(int k) const {
    const int round = static_cast<int>(static_cast<uint32_t>(k) / fold_threads);
    const int at = x + round * folds.round_items;
    const uint32_t index = this->first + static_cast<uint32_t>(round) * folds.round_step;
    const uint32_t before_end = (1U << larger(smaller(width - at, V), 0)) - 1;
    return {folds.items_in_line ? this->spot_in_line(index) : this->spot_of(index),
            at < width && round * folds.round_rows < rows_left,
            V == 1 ? 1 : before_end & (~0U << larger(-at, 0)), round};
  }

  // As in a linear tile, but the last packet may reach beyond the last item.

  LOCKSTEP_DEVICE bool is_contiguous(int k, const fold_spot<K>& spot) const {
    return this->map.dense[k] ? items_left(spot) >= V : this->step(k) == 1 && spot.left_in_row >= V;
  }

  LOCKSTEP_DEVICE int items_in_row(const fold_spot<K>& spot) const {
    return spot.left_in_row == items_left(spot) ? V : linear_tile<K, V>::items_in_row(spot);
  }

  template <int Count, class Visit>
  LOCKSTEP_DEVICE void walk(int k, const fold_spot<K>& spot, Visit visit) const {
    uint32_t at[size_t{Count}] = {};
    if (Count == 1 || spot.left_in_plane >= Count) {
      linear_tile<K, V>::template walk<Count>(k, spot,
                                              [&](int j, uint32_t offset) { at[j] = offset; });
    } else {
      // Rare, so this is one short loop. Registers cannot be indexed, and shift instead.
      LOCKSTEP_NO_UNROLL
      for (uint32_t item = 0; item < Count; ++item) {
        LOCKSTEP_UNROLL
        for (int j = 1; j < Count; ++j) {
          at[j - 1] = at[j];
        }
        at[Count - 1] =
            this->map.table.locate(spot.index + smaller(item, items_left(spot) - 1)).at.of[k];
      }
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      visit(j, at[j]);
    }
  }

  /// Several packets are in flight instead.
  template <class Visit>
  LOCKSTEP_DEVICE void for_each_line(int /*k*/, int /*line*/, int /*thread*/, int /*threads*/,
                                     Visit /*visit*/) const {}

private:
  LOCKSTEP_DEVICE uint32_t items_left(const fold_spot<K>& spot) const {
    return static_cast<uint32_t>(this->map.count) - spot.index;
  }
};

template <int K>
struct target_offsets {
  offsets<K> at;
  LOCKSTEP_DEVICE int64_t operator()(size_t slot) const { return static_cast<int>(at.of[slot]); }
};

/// Rows form bands, and are cut into slices. A segment is one slice of one band.
template <int K>
struct fold_map {
  using divider = fast_divide_by_constant<uint32_t>;

  int row_items;
  int rows;
  int band_rows;
  int band_totals;
  int slice_items;
  int slice_totals;
  divider slices;
  divider segment_tiles;

  divider line_threads;
  int lines;
  uint32_t shear_mask; // V - 1 to start packets at multiples of V, else 0
  int rounds;          // in a tile
  int round_items;
  int round_rows;
  uint32_t round_step; // both, as a difference of item numbers

  fold_cells cells;
  segmenting all;
  /// Whether these tables have one axis.
  bool items_in_line;
  bool totals_in_line;
  linear_map<K> items;
  linear_map<K> totals;

  [[nodiscard]] segmenting segments() const { return all; }

  template <int V>
  LOCKSTEP_DEVICE fold_tile<K, V> tile(int index, int thread) const {
    const auto [number, step] = split(segment_tiles, index);
    const auto [band, slice] = split(slices, number);
    const auto [line, lane] = split(line_threads, thread);
    const int y = band * band_rows + step * rounds * round_rows + line;
    const int start = slice * slice_items;
    const uint32_t origin =
        static_cast<uint32_t>(y) * static_cast<uint32_t>(row_items) + static_cast<uint32_t>(start);
    const int shear = line < lines ? static_cast<int>(origin & shear_mask) : 0;
    const int x = step * rounds * round_items + lane * V - shear;
    return {{items, origin + static_cast<uint32_t>(x), rounds * fold_threads, 0},
            *this,
            segment_at(number, 0),
            x,
            smaller(row_items - start, slice_items),
            line < lines ? smaller((band + 1) * band_rows, rows) - y : 0,
            shear,
            lane == 0};
  }

  LOCKSTEP_DEVICE segment segment_at(int number, int /*all_tiles*/) const {
    const auto [band, slice] = split(slices, number);
    const int before = slice * slice_totals;
    const int first = band * band_totals + before;
    return {number * all.most_tiles, all.most_tiles, first,
            smaller(smaller(band_totals - before, slice_totals), totals.count - first)};
  }

  template <int V>
  static LOCKSTEP_DEVICE segment segment_of(const fold_tile<K, V>& tile, int /*all_tiles*/) {
    return tile.part;
  }

  LOCKSTEP_DEVICE target_offsets<K> place_of(int total) const {
    const auto index = static_cast<uint32_t>(total);
    return {totals_in_line ? totals.table.along_first(index) : totals.table.locate(index).at};
  }

  static LOCKSTEP_DEVICE divmod_result<int> split(const divider& by, int n) {
    const divmod_result<uint32_t> parts = by.divmod(static_cast<uint32_t>(n));
    return {static_cast<int>(parts.quotient), static_cast<int>(parts.remainder)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_FOLD_MAP_HPP
