// The tile map of a flat call: block b owns one run of consecutive items.
#ifndef LOCKSTEP_DETAIL_FLAT_MAP_HPP
#define LOCKSTEP_DETAIL_FLAT_MAP_HPP

#include "../../operands.hpp"
#include "../device/tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Items 0 to `head` and the `tail` items from `body_end` on are singles. Between them lie whole
/// packets.
struct flat_split {
  int64_t body_end;
  int head;
  int tail;
};

/// Splits `count` items, leaving at least `margin` in the tail. `packet_items` is a power of two.
LOCKSTEP_HOST_DEVICE flat_split split_items(int64_t count, int head, int margin, int packet_items) {
  const int64_t start = smaller<int64_t>(head, count);
  const int64_t body_end =
      start + (larger<int64_t>(count - start - margin, 0) & -int64_t{packet_items});
  return {body_end, static_cast<int>(start), static_cast<int>(count - body_end)};
}

struct run_spot : spot_base {
  int item; // counted from the start of the tile
};

/// Consecutive items from `first` on: the packets, then the singles.
template <int V>
struct run_tile : tile_base {
  int64_t first;
  int packets;
  int singles;
  /// Packets from `first` on, of this tile and the next few, that this block asks to have in L2.
  int prefetched = 0;

  LOCKSTEP_DEVICE int items() const { return packets * V + singles; }
  LOCKSTEP_DEVICE run_spot packet(int k) const { return {{}, k * V}; }
  LOCKSTEP_DEVICE run_spot single(int k) const { return {{}, packets * V + k}; }

  static LOCKSTEP_DEVICE bool is_contiguous(int /*track*/, run_spot /*spot*/) { return true; }

  LOCKSTEP_DEVICE int64_t base(int /*track*/) const { return first; }
  LOCKSTEP_DEVICE int offset_of(int /*track*/, run_spot spot, int j) const { return spot.item + j; }
};

/// A count that the host knows. The other kind is a device_count.
struct fixed_count {
  int64_t maximum;
};

LOCKSTEP_HOST_DEVICE int64_t read_count(fixed_count count) {
  return count.maximum;
}

template <class Integer>
LOCKSTEP_HOST_DEVICE int64_t read_count(device_count<Integer> count) {
  const Integer stored = *count.pointer;
  const int64_t narrowed = detail::to_count(stored);
  return stored <= Integer{0} ? 0 : narrowed < 0 ? count.maximum : smaller(narrowed, count.maximum);
}

/// The body is cut into tiles of whole packets. The head and
/// the tail each get a block of their own, so that no thread waits for memory twice in a row.
struct flat_tiles : map_base {
  flat_split split{}; // for the largest count
  int tile_items = 0;
  int body_tiles = 0;
  /// Block b works body tile first_tile + b * direction.
  int first_tile = 0;
  int direction = 1;
  /// Below `prefetching_tiles`, every block whose number has no bit of `prefetch_mask` prefetches
  /// for itself and those that have.
  int prefetching_tiles = 0;
  int prefetch_mask = 0;
  int margin = 0; // that the split was made with
  /// For a call that reads nothing, or through iterators: see `releases_late` in tuning.hpp.
  bool releases_late = false;
};

template <class Count>
struct flat_map;

template <>
struct flat_map<fixed_count> : flat_tiles {
  // Last, so that the rest lies in one line of the constant cache: small calls gain 3% from that.
  fixed_count count;

  template <int V>
  LOCKSTEP_DEVICE run_tile<V> tile(int block) const {
    // No branches: they would chain the loads of these fields, which a short kernel feels.
    const bool is_body = block < body_tiles;
    const bool is_tail = block == body_tiles;
    const int64_t first = split.head + int64_t{first_tile + block * direction} * tile_items;
    const auto items = static_cast<uint32_t>(smaller<int64_t>(split.body_end - first, tile_items));
    const bool prefetches = block < prefetching_tiles && (block & prefetch_mask) == 0;
    const int64_t edge = is_tail ? split.body_end : 0;
    const int edge_items = is_tail ? split.tail : split.head;
    return {{},
            is_body ? first : edge,
            is_body ? static_cast<int>(items / V) : 0,
            is_body ? 0 : edge_items,
            prefetches ? (prefetch_mask + 1) * (tile_items / V) : 0};
  }
};

/// Here the head and the tail come first, and the tiles that the count leaves empty come last. So
/// fewer blocks than tiles can be launched, which each go on until they meet an empty one.
template <class Integer>
struct flat_map<device_count<Integer>> : flat_tiles {
  static constexpr bool reads_memory = true;
  device_count<Integer> count;
  int blocks = 0;

  template <int V>
  LOCKSTEP_DEVICE run_tile<V> tile(int index) const {
    const flat_split parts = split_items(detail::read_count(count), split.head, margin, V);
    if (index < 2) {
      return {{}, index == 0 ? 0 : parts.body_end, 0, index == 0 ? parts.head : parts.tail};
    }
    const int64_t before = smaller(int64_t{index - 2} * tile_items, parts.body_end - parts.head);
    const int64_t items = smaller<int64_t>(parts.body_end - parts.head - before, tile_items);
    return {{},
            direction > 0 ? parts.head + before : parts.body_end - before - items,
            static_cast<int>(items) / V,
            0};
  }

  LOCKSTEP_DEVICE bool advance(int& index) const {
    const int64_t next = int64_t{index} + blocks;
    index = static_cast<int>(next);
    return (next - 2) * tile_items < detail::read_count(count) && next < body_tiles + 2;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_MAP_HPP
