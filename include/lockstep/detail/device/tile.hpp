// What the schedule and the movers ask of a tile map. The three bases have all that may be left
// out.
//
// A map's `tile<V>(block)` says which items a block owns: `packets` of V, and `singles` that fill
// no packet. `packet(k)` and `single(k)` give a spot, which tells the tile where those items lie:
//
//   offset_of(track, spot, j)               the offset of item j, from `base(track)`
//   is_contiguous(track, spot)              whether they are known to count up
//   is_constant(track, spot)                with indices: whether they are known to be equal
#ifndef LOCKSTEP_DETAIL_DEVICE_TILE_HPP
#define LOCKSTEP_DETAIL_DEVICE_TILE_HPP
#pragma once

#include "../base/basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct map_base {
  /// Whether `tile` reads global memory.
  static constexpr bool reads_memory = false;
  /// Whether it has a `tile<V>(thread)` for each thread of the grid.
  static constexpr bool walks = false;
  /// Counts where the policy `asks_map`.
  static constexpr bool releases_late = false;
  /// Moves on to a block's next tile, if it has one.
  static LOCKSTEP_DEVICE bool advance(int& /*index*/) { return false; }
};

struct tile_base {
  /// Whether the plan has seen to it that runs are aligned, and that a packet has one index.
  static constexpr bool is_regular = false;
  /// Whether it is one thread's, and has a packet for each round.
  static constexpr bool walks = false;
  /// Whether every coordinate of the call is below 2^31.
  static constexpr bool has_short_coordinates = false;
  /// Whether it has `row_offset(track, spot, j)` and `starts_row(spot, j)`, for the call's rows.
  static constexpr bool knows_rows = false;
  /// Whether a packet may have items of several. Its spot then has a bit for each of its `firsts`.
  static constexpr bool mixes_rows = false;
  /// Whether all its items lie in one row, whose indices a mover may `keep`.
  static constexpr bool has_one_row = false;
  /// Whether it counts only the first packet of each round, and finds number u `beside(first, u)`.
  static constexpr bool groups_packets = false;
  /// Whether it has `streamed_items(track)` that are worth prefetching, each with a
  /// `spot_at(item)`.
  static constexpr bool streams = false;
  /// Whether it has a `for_each_offset<V>(track, spot, visit)` that beats V calls of `offset_of`.
  static constexpr bool lists_offsets = false;
  static LOCKSTEP_DEVICE int64_t base(int /*track*/) { return 0; }
};

struct spot_base {
  static constexpr bool valid = true;
  /// Whether it stands for only those items of its packet whose bits are set in `live`.
  static constexpr bool is_partial = false;
};

/// Tile number `index`, as this thread sees it.
template <int V, class Map, class Group>
LOCKSTEP_DEVICE auto tile_of(const Map& map, int index, [[maybe_unused]] const Group& group) {
  if constexpr (Map::walks) {
    return map.template tile<V>(static_cast<uint32_t>(index * group.threads + group.thread));
  } else {
    return map.template tile<V>(index);
  }
}

/// Deals out to the threads one in every `step` of a track's streamed items.
template <class Tile, class Group, class Visit>
LOCKSTEP_DEVICE void for_streamed_items([[maybe_unused]] const Tile& tile,
                                        [[maybe_unused]] int track, [[maybe_unused]] int step,
                                        [[maybe_unused]] const Group& group,
                                        [[maybe_unused]] const Visit& visit) {
  if constexpr (Tile::streams) {
    LOCKSTEP_NO_UNROLL
    for (int item = group.thread * step; item < tile.streamed_items(track);
         item += group.threads * step) {
      visit(tile, item);
    }
  }
}

/// One track of a tile's offsets, counted from the tile's base.
template <int At, class Tile>
struct offset_track {
  /// Those of 32 bits may come as unsigned, and are signed.
  using offset = stl::make_signed_t<decltype(stl::declval<const Tile&>().offset_of(
      At, stl::declval<const Tile&>().packet(0), 0))>;

  static constexpr bool is_regular = Tile::is_regular;

  Tile tile;

  LOCKSTEP_DEVICE int64_t base() const { return tile.base(At); }

  /// For an item that is worked, or the first of a packet that is a run or constant.
  template <class Spot>
  LOCKSTEP_DEVICE offset of(const Spot& spot, int j = 0) const {
    return static_cast<offset>(tile.offset_of(At, spot, j));
  }

  /// Calls `visit(j, offset)` for V items.
  template <int V, class Spot, class Visit>
  LOCKSTEP_DEVICE void for_each_offset(const Spot& spot, const Visit& visit) const {
    if constexpr (Tile::lists_offsets) {
      tile.template for_each_offset<V>(At, spot,
                                       [&](int j, auto at) { visit(j, static_cast<offset>(at)); });
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        visit(j, of(spot, j));
      }
    }
  }

  /// Whether the offsets of V items are known to count up, and whether they are known to be equal.
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool is_run(const Spot& spot) const {
    return V == 1 || tile.is_contiguous(At, spot);
  }
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool is_constant(const Spot& spot) const {
    return V == 1 || tile.is_constant(At, spot);
  }

  /// Calls `visit(spot)` in some thread for each cache line that is worth prefetching.
  template <class Group, class Visit>
  LOCKSTEP_DEVICE void for_each_cache_line([[maybe_unused]] int item_bits, const Group& group,
                                           const Visit& visit) const {
    if constexpr (Tile::walks) {
      if (const int round = tile.prefetched_round(group.thread);
          round < tile.packets && tile.is_streamed(At)) {
        visit(tile.packet(round));
      }
    } else {
      detail::for_streamed_items(tile, At, larger(cache_line_bytes * 8 / item_bits, 1), group,
                                 [&](const auto& own, int item) { visit(own.spot_at(item)); });
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_TILE_HPP
