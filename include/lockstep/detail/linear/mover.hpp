// The mover for linear tiles. Layout is a run-time fact here: each packet takes one wide access
// if it can, and is gathered or scattered if not.
#ifndef LOCKSTEP_DETAIL_LINEAR_MOVER_HPP
#define LOCKSTEP_DETAIL_LINEAR_MOVER_HPP

#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, int Slot, class Tile>
struct strided_mover : packing_mover<T> {
  using value_type = stl::remove_const_t<T>;
  T* data;
  Tile tile;

  /// Packing narrow elements waits for them, so their gather comes after every wide load has
  /// started.
  template <int V>
  static constexpr bool gathers_late = V > 1 && sizeof(T) < 4;

  /// A thread has few loads in flight while it locates packets. Prefetching keeps memory busy
  /// anyway.
  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    constexpr int bytes = stl::is_const_v<T> ? cache_line_bytes : sector_bytes;
    detail::for_streamed_items(
        tile, Slot, larger(bytes / size_of<T>, 1), group,
        [&](const auto& own, int item) { ptx::prefetch(at(own.offset_at(Slot, item))); });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, const Spot& spot) const {
    if (is_wide<V>(spot)) {
      items.template load<packet<value_type, V>::wide>(at(spot.at.of[Slot]));
    } else if (repeats<V>(spot)) {
      items.load_element(0, at(spot.at.of[Slot]));
    } else if constexpr (!gathers_late<V>) {
      gather(items, spot);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish([[maybe_unused]] packet<value_type, V>& items,
                              [[maybe_unused]] const Spot& spot) const {
    if (repeats<V>(spot)) {
      items.spread_first();
    } else if constexpr (gathers_late<V>) {
      if (!is_wide<V>(spot)) {
        gather(items, spot);
      }
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, const Spot& spot) const {
    if (is_wide<V>(spot)) {
      items.template store<packet<value_type, V>::wide>(at(spot.at.of[Slot]));
    } else {
      tile.template for_each_offset<V>(
          Slot, spot, [&](int j, uint32_t offset) { items.store_element(j, at(offset)); });
    }
  }

  static constexpr bool stores_some = true;
  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const packet<value_type, V>& items, const Spot& spot,
                                  uint32_t chosen) const {
    if (chosen == (1U << V) - 1 && is_wide<V>(spot)) {
      items.template store<packet<value_type, V>::wide>(at(spot.at.of[Slot]));
    } else if (chosen != 0) {
      tile.template for_each_offset<V>(Slot, spot, [&](int j, uint32_t offset) {
        if ((chosen & (1U << j)) != 0) {
          items.store_element(j, at(offset));
        }
      });
    }
  }

  template <class Spot>
  LOCKSTEP_DEVICE T& element(const Spot& spot, int j) const {
    return *at(tile.offset_of(Slot, spot, j));
  }

  LOCKSTEP_DEVICE T* at(uint32_t offset) const { return data + static_cast<int>(offset); }

private:
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool is_wide(const Spot& spot) const {
    return V > 1 && tile.is_contiguous(Slot, spot) &&
           detail::misalignment(at(spot.at.of[Slot]), packet<value_type, V>::wide) == 0;
  }

  /// The test pays only for packets of several accesses.
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool repeats(const Spot& spot) const {
    return V > 1 && V * sizeof(T) > 16 && tile.is_constant(Slot, spot);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void gather(packet<value_type, V>& items, const Spot& spot) const {
    if constexpr (gathers_late<V>) {
      using packed = packet<value_type, V>;
      if (tile.is_broadcast(Slot)) {
        // At most two values: this row's and the next one's.
        const int in_row = tile.items_in_row(spot);
        packet<value_type, 1> first;
        first.load_element(0, at(spot.at.of[Slot]));
        packet<value_type, 1> second = first;
        if (in_row < V) {
          second.load_element(0, at(tile.next_row(Slot, spot)));
        }
        items.repeat(first, second, in_row);
        return;
      }
      if (packed::bytes >= 8 && tile.is_amid_run(Slot, spot)) {
        // The few bytes around the packet belong to the same row.
        const T* const first = at(spot.at.of[Slot]);
        items.load_around(first, detail::misalignment(first, 4));
        return;
      }
    }
    tile.template for_each_offset<V>(
        Slot, spot, [&](int j, uint32_t offset) { items.load_element(j, at(offset)); });
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LINEAR_MOVER_HPP
