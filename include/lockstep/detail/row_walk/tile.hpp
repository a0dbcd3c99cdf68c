// The tile map for rows that wait in registers. A thread keeps its columns, finds its first row
// once, and adds a constant in each round. Its tile is its packets of one row, which lie a team
// apart.
//
// A walker is the block, or the cluster, that has all the columns. A band is the rows that share
// their totals.
#ifndef LOCKSTEP_DETAIL_ROW_WALK_TILE_HPP
#define LOCKSTEP_DETAIL_ROW_WALK_TILE_HPP

#include "../device/mover.hpp"
#include "../reduce/assignment.hpp"
#include "../rows/forms.hpp"
#include "../rows/team.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct row_walk_spot : spot_base {
  uint32_t x; // from the thread's first item
  bool leads; // whether its first item is its row's
};

template <int K>
struct row_walk_map;

/// Runs are the tracks whose offsets are known to count up, wherever a whole packet moves.
template <int K, input_set Runs>
struct row_walk_tile : tile_base {
  using spot = row_walk_spot;
  static constexpr bool is_regular = true;
  static constexpr bool walks = true;
  static constexpr bool has_short_coordinates = true;
  static constexpr bool knows_rows = true;
  static constexpr bool has_one_row = true;

  const row_walk_map<K>& map;
  offsets<K> first;
  int packets;
  bool leads;

  LOCKSTEP_DEVICE spot packet(int k) const {
    return {{}, static_cast<uint32_t>(k) * map.team_items, k == 0 && leads};
  }

  LOCKSTEP_DEVICE uint32_t step(int k) const {
    return (Runs & only(k)) != 0 ? 1 : map.item_steps.of[k];
  }
  LOCKSTEP_DEVICE uint32_t offset_of(int k, const spot& at, int j) const {
    return first.of[k] + (at.x + static_cast<uint32_t>(j)) * step(k);
  }
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot& /*at*/) const { return step(k) == 1; }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot& /*at*/) const { return step(k) == 0; }

  LOCKSTEP_DEVICE int64_t row_offset(int k, const spot& /*at*/, int /*j*/ = 0) const {
    return first(static_cast<size_t>(k));
  }
  static LOCKSTEP_DEVICE bool starts_row(const spot& at, int j) { return j == 0 && at.leads; }

  LOCKSTEP_DEVICE int prefetched_round(int thread) const { return thread & map.prefetch_mask; }
  LOCKSTEP_DEVICE bool is_streamed(int k) const { return map.streams[k]; }
};

/// The mover of an array.
template <class T, int Slot, class Tile>
struct row_walk_mover : packing_mover<T> {
  template <int V>
  using held = packet<stl::remove_const_t<T>, V>;

  T* data;
  Tile tile;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) const {
    if constexpr (stl::is_const_v<T>) {
      const offset_track<Slot, Tile> track{tile};
      track.for_each_cache_line(8 * size_of<T>, group, [&](const row_walk_spot& at) {
        ptx::prefetch(data + track.of(at));
      });
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load(held<V>& items, const row_walk_spot& at) const {
    items.template load<V == 1 ? held<V>::narrow : held<V>::wide>(address(at));
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const held<V>& items, const row_walk_spot& at) const {
    items.template store<V == 1 ? held<V>::narrow : held<V>::wide>(address(at));
  }

  LOCKSTEP_DEVICE T& element(const row_walk_spot& at, int j) const { return address(at)[j]; }

private:
  LOCKSTEP_DEVICE T* address(const row_walk_spot& at) const {
    return data + tile.row_offset(Slot, at) + static_cast<int>(at.x * tile.step(Slot));
  }
};

template <int K>
struct row_walk_map {
  team_shape team;
  int blocks;
  // A thread has `packets`, and the first `fuller` of a row have one more.
  int packets;
  int fuller;
  uint32_t team_items; // from one of those to the next
  // A row may be lines of a power of two of items, with a gap of so many behind each.
  int line_log2;
  int gap;
  // Rows are walked along one axis of `extent`, of which `abreast` are worked side by side.
  int extent;
  int abreast;
  int round_rows; // from a team's row to its next
  int rounds;
  int band_rows; // of one round
  int prefetch_mask;
  bool has_one_axis;
  bool repeats; // whether some tested input is one value for a row
  bool streams[size_t{K}];
  offsets<K> item_steps;
  offsets<K> round_steps;
  divider pieces;  // blocks of a walker
  divider walkers; // of a band
  /// The rows of the first round. The extra track counts along the walked axis.
  axis_table<K + 1> rows;

  assignment plan; // its tiles are walkers
  int bands;
  int length;
  int pouring_mask; // of the rounds after which totals go from registers to their cells
  int whole_cells;  // in shared memory
  int each_cells;

  LOCKSTEP_DEVICE offsets<K + 1> row_at(int row) const {
    const auto index = static_cast<uint32_t>(row);
    return has_one_axis ? rows.along_first(index) : rows.locate(index).at;
  }

  LOCKSTEP_DEVICE offsets<K> place_in(const offsets<K + 1>& row, int column) const {
    offsets<K> at;
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      at.of[k] = row.of[k];
    }
    at.advance(static_cast<uint32_t>(column), item_steps);
    return at;
  }

  // For the finishing kernel, a section is a band.

  [[nodiscard]] sectioning sections() const { return {bands, count_of(walkers), length}; }

  LOCKSTEP_DEVICE section section_at(int band, int /*all_tiles*/) const {
    return {band * count_of(walkers), count_of(walkers), band, length};
  }

  LOCKSTEP_DEVICE offsets<K> place_of(const section& band, int total) const {
    return place_in(row_at(band.first_total * band_rows), total);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_WALK_TILE_HPP
