// The mover of an array on an even tile. The plan has seen how all of its packets lie.
#ifndef LOCKSTEP_DETAIL_WALK_MOVER_HPP
#define LOCKSTEP_DETAIL_WALK_MOVER_HPP

#include "../device/mover.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, int Slot, class Tile>
struct even_mover : packing_mover<T> {
  template <int V>
  using held = packet<stl::remove_const_t<T>, V>;

  T* data;
  Tile tile;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) const {
    if constexpr (stl::is_const_v<T>) {
      offset_track<Slot, Tile>{tile}.for_each_cache_line(
          8 * size_of<T>, group, [&](const auto& spot) { ptx::prefetch(at(spot)); });
    }
  }

  /// For the rounds of a walk in which `load` does nothing.
  template <int V, class Spot>
  LOCKSTEP_DEVICE void load_kept(held<V>& items, const Spot& spot) const {
    if (is(spacing::kept_whole)) {
      items.template load<alignment<V>>(at(spot));
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        items.load_element(j, at(spot, j));
      }
    }
  }
  LOCKSTEP_DEVICE bool is_kept() const { return tile.spacing_of(Slot) >= spacing::kept_whole; }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    // Apart, so that each becomes one instruction under a predicate.
    if (V > 1 && is(spacing::repeated)) {
      items.load_element(0, at(spot));
    }
    if (V == 1 || (is(spacing::whole) && spot.items_left >= V)) {
      items.template load<alignment<V>>(at(spot));
    }
    if (V > 1 && is(spacing::whole) && spot.items_left < V) {
      items.load_first(at(spot), spot.items_left);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& /*spot*/) const {
    if (V > 1 && is(spacing::repeated)) {
      items.spread_first();
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const held<V>& items, const Spot& spot) const {
    items.template store<alignment<V>>(at(spot));
  }

  static constexpr bool stores_some = true;
  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const held<V>& items, const Spot& spot, uint32_t chosen) const {
    items.template store_chosen<alignment<V>>(at(spot), chosen);
  }

  template <class Spot>
  LOCKSTEP_DEVICE T& element(const Spot& spot, int j) const {
    return at(spot)[j];
  }

private:
  /// A single item is only as aligned as its type.
  template <int V>
  static constexpr int alignment = V == 1 ? held<V>::narrow : held<V>::wide;

  LOCKSTEP_DEVICE bool is(spacing way) const { return tile.spacing_of(Slot) == way; }

  template <class Spot>
  LOCKSTEP_DEVICE T* at(const Spot& spot, int j = 0) const {
    return data + offset_track<Slot, Tile>{tile}.of(spot, j);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_MOVER_HPP
