// Movers for a tile of consecutive items that need no shared memory.
#ifndef LOCKSTEP_DETAIL_FLAT_MOVERS_HPP
#define LOCKSTEP_DETAIL_FLAT_MOVERS_HPP

#include "../device/mover.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// `data + spot.item`, through a 32-bit byte offset that operands of one size share.
template <class T>
LOCKSTEP_DEVICE T* address_at(T* data, run_spot spot) {
  using byte = stl::conditional_t<stl::is_const_v<T>, const char, char>;
  const auto offset = static_cast<uint32_t>(spot.item * size_of<T>);
  return reinterpret_cast<T*>(reinterpret_cast<byte*>(data) + offset);
}

/// An array whose packets are aligned.
template <class T>
struct direct_mover : packing_mover<T> {
  T* data;
  int prefetched_bytes;

  template <int V>
  using held = typename packing_mover<T>::template held<V>;

  /// A single item is only as aligned as its type.
  template <int V>
  static constexpr int alignment = V == 1 ? held<V>::narrow : held<V>::wide;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    if (stl::is_const_v<T> && prefetched_bytes > 0 && group.thread == 0) {
      ptx::bulk_prefetch(data, prefetched_bytes);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load(held<V>& items, run_spot spot) const {
    items.template load<alignment<V>>(detail::address_at(data, spot));
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const held<V>& items, run_spot spot) const {
    items.template store<alignment<V>>(detail::address_at(data, spot));
  }

  static constexpr bool stores_some = true;
  template <int V>
  LOCKSTEP_DEVICE void store_some(const held<V>& items, run_spot spot, uint32_t chosen) const {
    items.template store_chosen<alignment<V>>(detail::address_at(data, spot), chosen);
  }

  LOCKSTEP_DEVICE T& element(run_spot spot, int j) const { return data[spot.item + j]; }
};

/// A misaligned array. An input loads the two aligned packets around the wanted one, so the tile
/// map must keep packets away from its ends. Neighbouring threads want the same lines, so the
/// second load adds no memory traffic. An output's packets must be aligned to words at least.
template <class T>
struct shifted_mover : packing_mover<T> {
  using value_type = stl::remove_const_t<T>;
  T* data;

  template <int V>
  struct held : packet<value_type, V> {
    packet<value_type, V> next;
  };

  template <int V>
  static constexpr bool shifts = V > 1 && packet<value_type, V>::bytes >= 4;

  template <int V>
  LOCKSTEP_DEVICE void load(held<V>& items, run_spot spot) const {
    constexpr int wide = held<V>::wide;
    if constexpr (shifts<V>) {
      const char* aligned = reinterpret_cast<const char*>(detail::address_at(data, spot)) -
                            detail::misalignment(data, wide);
      items.template load<wide>(aligned);
      items.next.template load<wide>(aligned + wide);
    } else {
      items.template load<held<V>::narrow>(detail::address_at(data, spot));
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void finish(held<V>& items, run_spot /*spot*/) const {
    if constexpr (shifts<V>) {
      constexpr int count = held<V>::word_count;
      const int offset = detail::misalignment(data, held<V>::wide);
      uint32_t both[2 * count];
      LOCKSTEP_UNROLL
      for (int w = 0; w < count; ++w) {
        both[w] = items.words[w];
        both[count + w] = items.next.words[w];
      }
      // Registers cannot be indexed at run time, so whole words move down one bit of the offset at
      // a time.
      LOCKSTEP_UNROLL
      for (int step = count / 2; step >= larger(held<V>::narrow / 4, 1); step /= 2) {
        LOCKSTEP_UNROLL
        for (int w = 0; w < count + step; ++w) {
          both[w] = (offset & (4 * step)) != 0 ? both[w + step] : both[w];
        }
      }
      items.cut_from(both, offset & 3);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const held<V>& items, run_spot spot) const {
    if (V > 1 && detail::misalignment(data, held<V>::wide) == 0) {
      items.template store<held<V>::wide>(detail::address_at(data, spot));
    } else {
      items.template store<larger(held<V>::narrow, V > 1 ? 4 : 1)>(detail::address_at(data, spot));
    }
  }

  LOCKSTEP_DEVICE T& element(run_spot spot, int j) const { return data[spot.item + j]; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_MOVERS_HPP
