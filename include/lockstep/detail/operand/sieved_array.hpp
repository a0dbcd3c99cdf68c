// An output array of narrow elements, under the predicate of a flat call.
#ifndef LOCKSTEP_DETAIL_OPERAND_SIEVED_ARRAY_HPP
#define LOCKSTEP_DETAIL_OPERAND_SIEVED_ARRAY_HPP

#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Stores a word at once if all its items are chosen.
template <class T>
struct sieved_mover : packing_mover<T> {
  T* data; // of the tile
  int items;
  bool has_prefetched = false;

  static constexpr bool stores_some = true;
  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const packet<T, V>& results, Spot spot, uint32_t chosen) {
    constexpr int wide = V == 1 ? packet<T, V>::narrow : packet<T, V>::wide;
    T* const first = &element(spot, 0);
    if (chosen == (1U << V) - 1 && (V == 1 || detail::misalignment(first, wide) == 0)) {
      results.template store<wide>(first);
    } else if (chosen != 0) {
      if (chosen != (1U << V) - 1 && !stl::exchange(has_prefetched, true)) {
        prefetch_tile(spot.item / V);
      }
      results.template store_chosen<packet<T, V>::narrow>(first, chosen);
    }
  }

  template <class Spot>
  LOCKSTEP_DEVICE T& element(Spot spot, int j) const {
    return data[spot.item + j];
  }

private:
  /// L2 is slow to write part of a word that it does not hold. The threads that meet such words ask
  /// for the tile's lines.
  LOCKSTEP_DEVICE void prefetch_tile(int thread) const {
    constexpr int line = cache_line_bytes / size_of<T>;
    constexpr int askers = 128;
    LOCKSTEP_NO_UNROLL
    for (int item = thread % askers * line; item < items; item += askers * line) {
      ptx::prefetch(data + item);
    }
  }
};

template <class T>
struct sieved_array : operand_base {
  static constexpr bool itemwise = true;
  static constexpr int items_in_word = 4 / size_of<T>;
  static constexpr bool binding_reads = false;

  T* data;

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return detail::facts_of_memory(reach::elements, data);
  }

  template <class Site>
  LOCKSTEP_DEVICE sieved_mover<T> bind(const Site& site) const {
    return {{}, data + site.base(), site.tile.items()};
  }

  T* on_host(host_site /*site*/) const { return data; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_SIEVED_ARRAY_HPP
