// For layouts whose packets need no tests: each lies in one row, and is aligned in every tensor.
#ifndef LOCKSTEP_DETAIL_LINEAR_REGULAR_HPP
#define LOCKSTEP_DETAIL_LINEAR_REGULAR_HPP

#include "../device/mover.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K, int V, class Offset>
struct regular_spot : spot_base {
  static constexpr int items_left = V;
  offsets<K, Offset> at;
};

template <int K, class Offset>
struct regular_map;

/// A linear tile of such packets. A packet has one index in each taken view.
template <int K, int V, class Offset>
struct regular_tile : tile_base {
  using spot_type = regular_spot<K, V, Offset>;
  static constexpr bool is_regular = true;
  static constexpr bool streams = true;
  static constexpr int singles = 0;

  const regular_map<K, Offset>& map;
  uint32_t first;
  int packets;

  LOCKSTEP_DEVICE spot_type packet(int k) const { return spot_at(k * V); }

  LOCKSTEP_DEVICE Offset step(int k) const { return map.table.axes[0].step.of[k]; }
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& /*spot*/) const {
    return step(k) == 1;
  }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot_type& /*spot*/) const { return step(k) == 0; }

  LOCKSTEP_DEVICE int streamed_items(int k) const { return map.streams[k] ? packets * V : 0; }
  LOCKSTEP_DEVICE spot_type spot_at(int item) const {
    const uint32_t index = first + static_cast<uint32_t>(item);
    return {{}, map.table.locate(index, map.last_axis, map.last_step)};
  }

  LOCKSTEP_DEVICE Offset offset_of(int k, const spot_type& spot, int j) const {
    return spot.at.of[k] + static_cast<Offset>(j) * step(k);
  }
};

template <int K, class Offset>
struct regular_map : consecutive_tiles<K, Offset> {
  int last_axis;
  offsets<K, Offset> last_step;

  template <int V>
  LOCKSTEP_DEVICE regular_tile<K, V, Offset> tile(int block) const {
    const auto first = static_cast<uint32_t>(block * this->tile_items);
    const auto items =
        static_cast<uint32_t>(smaller(this->count - static_cast<int>(first), this->tile_items));
    return {{}, *this, first, static_cast<int>(items / V)};
  }
};

/// An array of a regular tile. Its packets are aligned, or else it is an input that repeats one
/// element throughout each.
template <class T, int Slot, int V, class Tile>
struct regular_mover : packing_mover<T> {
  using packed = packet<stl::remove_const_t<T>, V>;
  static constexpr int alignment = V == 1 ? packed::narrow : packed::wide;
  T* data;
  Tile tile;
  bool repeats = tile.step(Slot) == 0;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) const {
    if constexpr (stl::is_const_v<T>) {
      offset_track<Slot, Tile>{tile}.for_each_cache_line(
          8 * size_of<T>, group, [&](const auto& spot) { ptx::prefetch(at(spot)); });
    }
  }

  template <int, class Spot>
  LOCKSTEP_DEVICE void load(packed& items, const Spot& spot) const {
    // Apart, so that each becomes one instruction under a predicate.
    if (V > 1 && repeats) {
      items.load_element(0, at(spot));
    }
    if ((V == 1 || (!repeats && spot.items_left >= V))) {
      items.template load<alignment>(at(spot));
    }
    if (V > 1 && !repeats && spot.items_left < V) {
      items.load_first(at(spot), spot.items_left);
    }
  }

  template <int, class Spot>
  LOCKSTEP_DEVICE void finish(packed& items, const Spot& /*spot*/) const {
    if (V > 1 && repeats) {
      items.spread_first();
    }
  }

  template <int, class Spot>
  LOCKSTEP_DEVICE void store(const packed& items, const Spot& spot) const {
    items.template store<alignment>(at(spot));
  }

  static constexpr bool stores_some = true;
  template <int, class Spot>
  LOCKSTEP_DEVICE void store_some(const packed& items, const Spot& spot, uint32_t chosen) const {
    items.template store_chosen<alignment>(at(spot), chosen);
  }

  template <class Spot>
  LOCKSTEP_DEVICE T& element(const Spot& spot, int j) const {
    return at(spot)[j];
  }

  template <class Spot>
  LOCKSTEP_DEVICE T* at(const Spot& spot) const {
    return data + static_cast<stl::make_signed_t<plain<decltype(spot.at.of[0])>>>(spot.at.of[Slot]);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LINEAR_REGULAR_HPP
