// The tile for segments that run along memory: a window of consecutive items of one column.
#ifndef LOCKSTEP_DETAIL_SEGMENT_WINDOW_HPP
#define LOCKSTEP_DETAIL_SEGMENT_WINDOW_HPP

#include "../walk/tile.hpp"
#include "scan.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K, int V>
struct window_spot : spot_base {
  static constexpr int items_left = V;
  bool valid;
  int cell;
  offsets<K> at;
  packet<uint32_t, V> owners; // the segment of each item, from the share's first
};

/// Cell 0 stands for an item at a round address, so a share's first window may start some way in.
/// Offsets count from its first item.
template <class Map, class Operands, int V, int Run>
struct window_tile : tile_base {
  static constexpr int K = Map::tracks;
  static constexpr int cells = segment_threads * Run;
  static constexpr bool mixes_segments = true;
  using spot_type = window_spot<K, V>;

  const Map& map;
  offsets<K, uint64_t> origin;
  window_cells<uint32_t, Run> owners;
  uint32_t last_owner; // bad offsets may leave anything in those cells
  int first_cell;
  int items;
  /// Whether it is regular, and this warp has all its items. Otherwise packet k is the item of cell
  /// k.
  bool has_packets = false;

  LOCKSTEP_DEVICE int64_t base(int k) const { return origin(static_cast<size_t>(k)); }

  LOCKSTEP_DEVICE spot_type packet(int k) const {
    spot_type spot;
    spot.cell = has_packets ? k * V : k;
    const auto own = static_cast<uint32_t>(spot.cell - first_cell);
    const uint32_t item = has_packets ? own : smaller(own, static_cast<uint32_t>(items - 1));
    spot.valid = item == own;
    place(spot.at, item, stl::make_integer_sequence<int, K>{});
    if constexpr (Operands::reads_segment) {
      if (has_packets) {
        spot.owners = owners.template load<V>(spot.cell);
      } else {
        spot.owners.put(0, owners[k]);
      }
    }
    return spot;
  }

  LOCKSTEP_DEVICE int64_t by_segment(int k, const spot_type& spot, int j) const {
    return static_cast<int64_t>(origin.of[k] +
                                smaller(spot.owners.get(j), last_owner) * map.segment_steps.of[k]);
  }

  LOCKSTEP_DEVICE uint32_t offset_of(int k, const spot_type& spot, int j) const {
    return spot.at.of[k] + static_cast<uint32_t>(j) * step(k);
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& /*spot*/) const {
    return step(k) == 1;
  }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot_type& /*spot*/) const { return step(k) == 0; }
  static LOCKSTEP_DEVICE spacing spacing_of(int /*k*/) { return spacing::whole; }

private:
  LOCKSTEP_DEVICE uint32_t step(int k) const { return static_cast<uint32_t>(map.item_steps.of[k]); }

  template <int... Track>
  LOCKSTEP_DEVICE void place(offsets<K>& at, uint32_t item,
                             stl::integer_sequence<int, Track...>) const {
    ((at.of[Track] = item * (has_packets && known_step<Operands, Track> != any_step
                                 ? static_cast<uint32_t>(known_step<Operands, Track>)
                                 : step(Track))),
     ...);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_WINDOW_HPP
