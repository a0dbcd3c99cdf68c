// The tile map for operands that agree on the fastest axis. A block owns consecutive items, as in a
// flat call, so a dense operand keeps its wide accesses however short or odd the rows are.
#ifndef LOCKSTEP_DETAIL_LINEAR_MAP_HPP
#define LOCKSTEP_DETAIL_LINEAR_MAP_HPP

#include "../base/tuning.hpp"
#include "../device/tile.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
struct linear_spot : spot_base {
  offsets<K> at;
  uint32_t index;
  uint32_t left_in_row;   // items from this one to the end of axis 0
  uint32_t left_in_plane; // and to the end of axis 1
};

template <int K>
struct linear_map;

template <int K, int V>
struct linear_tile : tile_base {
  static constexpr bool streams = true;
  static constexpr bool lists_offsets = true;
  const linear_map<K>& map;
  uint32_t first;
  int packets;
  int singles;

  LOCKSTEP_DEVICE linear_spot<K> packet(int k) const { return spot_at(k * V); }
  LOCKSTEP_DEVICE linear_spot<K> single(int k) const { return spot_at(packets * V + k); }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const linear_spot<K>& spot) const {
    // Without the second branch, ptxas needs up to a quarter fewer registers, but more for packets
    // of 8. Occupancy decides this kernel's speed.
    if constexpr (V == 8) {
      return map.dense[k] || (step(k) == 1 && spot.left_in_row >= V);
    } else { // NOLINTNEXTLINE(readability-implicit-bool-conversion)
      return map.dense[k] || ((step(k) == 1) & (spot.left_in_row >= V));
    }
  }

  LOCKSTEP_DEVICE bool is_constant(int k, const linear_spot<K>& spot) const {
    return step(k) == 0 && spot.left_in_row >= V;
  }

  /// Whether the packet is contiguous, with at least 4 more items of its row on either side. Only
  /// in long rows, where most warps can agree on it.
  LOCKSTEP_DEVICE bool is_amid_run(int k, const linear_spot<K>& spot) const {
    return step(k) == 1 && row() >= long_row_packets * V && spot.left_in_row >= V + 4 &&
           row() - spot.left_in_row >= 4;
  }

  /// Whether the operand is constant along rows, and a packet touches at most two of them.
  LOCKSTEP_DEVICE bool is_broadcast(int k) const { return step(k) == 0 && row() >= V - 1; }
  LOCKSTEP_DEVICE int items_in_row(const linear_spot<K>& spot) const {
    return static_cast<int>(smaller<uint32_t>(spot.left_in_row, V));
  }

  /// For an operand that is constant along rows.
  LOCKSTEP_DEVICE uint32_t next_row(int k, const linear_spot<K>& spot) const {
    return spot.left_in_row == spot.left_in_plane
               ? offset_of(k, spot, static_cast<int>(spot.left_in_row))
               : spot.at.of[k] + map.row_step.of[k];
  }

  LOCKSTEP_DEVICE int streamed_items(int k) const { return map.streams[k] ? packets * V : 0; }
  LOCKSTEP_DEVICE linear_spot<K> spot_at(int item) const {
    return spot_of(first + static_cast<uint32_t>(item));
  }

  LOCKSTEP_DEVICE uint32_t offset_at(int k, int item) const {
    return map.dense[k] ? first + static_cast<uint32_t>(item) : spot_at(item).at.of[k];
  }
  LOCKSTEP_DEVICE uint32_t offset_of(int k, const linear_spot<K>& spot, int j) const {
    return j == 0 ? spot.at.of[k]
                  : map.table.locate(spot.index + static_cast<uint32_t>(j)).at.of[k];
  }

  /// Visits each item's offset. A packet may cross any number of rows, and one plane.
  template <int Count, class Visit>
  LOCKSTEP_DEVICE void for_each_offset(int k, const linear_spot<K>& spot, Visit visit) const {
    const uint32_t row_starts = spot.left_in_row < Count ? map.row_starts << spot.left_in_row : 0;
    uint32_t next_plane = 0;
    if (Count > 1 && spot.left_in_plane < Count) {
      next_plane = map.table.locate(spot.index + spot.left_in_plane).at.of[k];
    }
    uint32_t offset = spot.at.of[k];
    visit(0, offset);
    LOCKSTEP_UNROLL
    for (int j = 1; j < Count; ++j) {
      offset += (row_starts & (1U << j)) != 0 ? map.row_step.of[k] : step(k);
      offset = spot.left_in_plane == static_cast<uint32_t>(j) ? next_plane : offset;
      visit(j, offset);
    }
  }

protected:
  LOCKSTEP_DEVICE uint32_t row() const { return map.table.axes[0].extent.divisor(); }
  LOCKSTEP_DEVICE uint32_t step(int k) const { return map.table.axes[0].step.of[k]; }

  LOCKSTEP_DEVICE linear_spot<K> spot_of(uint32_t index) const {
    const located<K> place = map.table.locate(index);
    return {{},
            place.at,
            index,
            row() - place.x,
            (map.table.axes[1].extent.divisor() - place.y) * row() - place.x};
  }

  /// For a map of one row.
  LOCKSTEP_DEVICE linear_spot<K> spot_on_one_axis(uint32_t index) const {
    return {{}, map.table.along_first(index), index, row() - index, row() - index};
  }
};

template <int K>
struct linear_map : map_base {
  int count;
  int tile_items;
  /// Whether an operand is worth prefetching.
  bool streams[size_t{K}];
  axis_table<K> table;
  /// False where planes are so small that a packet could cross two.
  bool has_packets;
  /// Whether an operand's offset is the item's index.
  bool dense[size_t{K}];
  /// Bit j is set if j is a multiple of the row's length.
  uint32_t row_starts;
  /// From the last item of a row to the first of the next.
  offsets<K> row_step;

  template <int V>
  LOCKSTEP_DEVICE linear_tile<K, V> tile(int block) const {
    const int first = block * tile_items;
    const int items = smaller(count - first, tile_items);
    const int packets = has_packets ? items / V : 0;
    return {{}, *this, static_cast<uint32_t>(first), packets, items - packets * V};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LINEAR_MAP_HPP
