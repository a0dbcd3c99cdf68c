// The mover of a bundle. It works single items on any tile, and packets on walks. There the plan
// has seen to it that a packet is one item, or one aligned run, or such a run for each element of
// an item.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_MOVER_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_MOVER_HPP

#include "taken_mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int Count>
struct bundle_places {
  int64_t offsets[size_t{Count}];
  bool is_wide; // whether each item is an aligned run
};

/// What an array of results is assigned to. With Alone, no two have one element.
template <class T, int Count, bool Alone>
struct bundle_target {
  T* first; // null if the results are dropped
  const bundle_places<Count>& places;

  LOCKSTEP_ANY_CALLEE
  template <class U, stl::enable_if_t<can_assign<T&, const U&>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
  LOCKSTEP_EITHER_SIDE void operator=(const stl::array<U, size_t{Count}>& results) const {
    LOCKSTEP_UNROLL
    for (int n = 0; n < Count && first != nullptr; ++n) {
      detail::assign(first[places.offsets[n]], results.data()[n]);
    }
  }
};

template <class T, int Count>
inline constexpr bool stands_alone<bundle_target<T, Count, true>> = true;

/// The elements of V items, in the order in which the kernel's width expects them to lie.
template <class T, int Count, int V>
struct bundle_packet : packet<T, Count * V> {
  /// Whether that is element by element, each for all items.
  static constexpr bool in_planes = V * size_of<T> >= 16;

  LOCKSTEP_DEVICE stl::array<T, size_t{Count}> item(int j) const {
    return detail::array_from<Count>(
        [&](int n) { return this->get(in_planes ? n * V + j : j * Count + n); });
  }
};

template <class Finder, int Count, class T = typename Finder::T>
struct bundle_mover : finding_mover<Finder, mover> {
  using element_type = stl::remove_const_t<T>;
  using value_type = stl::array<element_type, size_t{Count}>;
  using argument = const value_type&;
  using finding_mover<Finder, mover>::finder;

  const bundle_places<Count>& places;

  /// Results come item by item, which is how a run has them.
  template <int V>
  using held = stl::conditional_t<stl::is_const_v<T>, bundle_packet<element_type, Count, V>,
                                  packet<value_type, V>>;

  template <class Value>
  static constexpr bool packs = packing_mover<T>::template packs<element_in<Value>>;
  static constexpr bool stores_some = true;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    if constexpr (stl::is_const_v<T> && !Finder::has_indices) {
      finder.track.for_each_cache_line(8 * size_of<value_type>, group, [&](const auto& spot) {
        ptx::prefetch(finder.element(spot, 0) + places.offsets[Count - 1]);
      });
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    const T* const first = finder.element(spot, 0);
    if constexpr (Finder::has_indices) {
      if (first == nullptr) {
        fill<V>(items, [](int /*j*/, int /*n*/) { return element_type{}; });
        return;
      }
    }
    if (V == 1 || finder.track.template is_constant<V>(spot)) {
      packet<element_type, Count> one;
      if (places.is_wide) {
        one.template load<decltype(one)::wide>(first);
      } else {
        LOCKSTEP_UNROLL
        for (int n = 0; n < Count; ++n) {
          one.load_element(n, first + places.offsets[n]);
        }
      }
      fill<V>(items, [&](int /*j*/, int n) { return one.get(n); });
    } else if (finder.track.template is_run<V>(spot)) {
      packet<element_type, V> planes[size_t{Count}];
      LOCKSTEP_UNROLL
      for (int n = 0; n < Count; ++n) {
        planes[n].template load<packet<element_type, V>::wide>(first + places.offsets[n]);
      }
      if constexpr (held<V>::in_planes && V * sizeof(T) % 4 == 0) {
        ::memcpy(items.words, planes, sizeof planes);
      } else {
        fill<V>(items, [&](int j, int n) { return planes[n].get(j); });
      }
    } else {
      items.template load<held<V>::wide>(first);
      if constexpr (held<V>::in_planes) {
        const held<V> run = items;
        fill<V>(items, [&](int j, int n) { return run.get(j * Count + n); });
      }
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE value_type get(const bundle_packet<element_type, Count, V>& items,
                                 const Spot& /*spot*/, int j) const {
    return items.item(j);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const held<V>& items, const Spot& spot) const {
    T* const first = finder.element(spot, 0);
    if (Finder::has_indices && first == nullptr) {
      return;
    }
    if (V == 1 ? places.is_wide : !finder.track.template is_run<V>(spot)) {
      items.template store<held<V>::wide>(first);
      return;
    }
    LOCKSTEP_UNROLL
    for (int n = 0; n < Count; ++n) {
      using packed = packet<element_type, V>;
      packed plane;
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        plane.put(j, items.get(j).data()[n]);
      }
      plane.template store<V == 1 ? packed::narrow : packed::wide>(first + places.offsets[n]);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const held<V>& items, const Spot& spot, uint32_t chosen) const {
    if (chosen == (1U << V) - 1) {
      store<V>(items, spot);
      return;
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < V && V > 1; ++j) {
      if ((chosen & (1U << j)) != 0) {
        element(spot, j) = items.get(j);
      }
    }
  }

  template <class Spot>
  LOCKSTEP_DEVICE bundle_target<T, Count, false> element(const Spot& spot, int j) const {
    return {finder.element(spot, j), places};
  }

private:
  /// With `element(j, n)` for element n of item j.
  template <int V, class Element>
  static LOCKSTEP_DEVICE void fill(held<V>& items, const Element& element) {
    LOCKSTEP_UNROLL
    for (int at = 0; at < Count * V; ++at) {
      items.put(at, held<V>::in_planes ? element(at % V, at / V) : element(at / Count, at % Count));
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_MOVER_HPP
