// The mover of a padded view, for any tile. A tap is one element of each item of a packet. It is
// tested against the edges once, and only its items beyond them are found one by one.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP

#include "../device/mover.hpp"
#include "../shape/padding.hpp"

#include <cuda/std/bit>

LOCKSTEP_BEGIN
namespace detail {

/// The elements of a padded view, with Taps of them in each item.
template <class T, int Pads, int Taps>
struct padded_elements {
  const T* data;
  int64_t origins[size_t{1 + Pads}];
  int64_t shifts[size_t{1 + Pads}][size_t{Taps}]; // of each tap, on each track
  pad_rule rules[size_t{Pads}];
  /// Whether the source has all of each word that it has a part of.
  bool has_whole_words;
  uint32_t values[size_t{Pads}][(sizeof(T) + 3) / 4];

  /// An element of the source, or else the value of a pad.
  struct place {
    int64_t offset;
    int filler = -1;
  };

  LOCKSTEP_EITHER_SIDE int64_t on_track(int track, int tap, int64_t offset) const {
    return origins[track] + shifts[track][tap] + offset;
  }

  /// Takes a place back over the edge of pad p, if its coordinate is beyond that. Pads take turns
  /// in their order.
  LOCKSTEP_EITHER_SIDE void fold(place& at, int p, int64_t coordinate) const {
    const pad_rule& rule = rules[p];
    if (static_cast<uint64_t>(coordinate) >= static_cast<uint64_t>(rule.extent)) {
      at.offset += coordinate * rule.slope + (coordinate < 0 ? rule.below : rule.above);
      at.filler = rule.fills ? p : at.filler;
    }
  }

  LOCKSTEP_EITHER_SIDE T read(const place& at) const {
    uninitialized<T> element;
    ::memcpy(static_cast<void*>(&element), values[larger(at.filler, 0)], sizeof(T));
    if (at.filler < 0) {
      ::memcpy(static_cast<void*>(&element), __builtin_assume_aligned(data + at.offset, alignof(T)),
               sizeof(T));
    }
    return element.value;
  }

  /// For an item that has these offsets.
  LOCKSTEP_EITHER_SIDE T element(int tap, int64_t offset, const int64_t* coordinates) const {
    place at{on_track(0, tap, offset)};
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      fold(at, p, on_track(p + 1, tap, coordinates[p]));
    }
    return read(at);
  }
};

/// A Count of 0 means that the elements are not bundled. Track `Edges` is that of the first pad.
template <class T, int Pads, int Count, int Slot, int Edges, class Tile>
struct padded_mover : mover {
  static constexpr int taps = larger(Count, 1);
  using elements_type = padded_elements<T, Pads, taps>;
  using value_type = stl::conditional_t<Count == 0, T, stl::array<T, size_t{taps}>>;
  using argument = const value_type&;

  const elements_type& elements;
  Tile tile;

  template <int V>
  struct tapped {
    packet<T, V> of[size_t{taps}];
  };
  template <int V>
  using held = stl::conditional_t<Count == 0, packet<T, V>, tapped<V>>;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    track().for_each_cache_line(8 * size_of<T>, group, [&](const auto& spot) {
      if (is_inside<1>(spot, taps - 1)) {
        ptx::prefetch(elements.data + offset(spot, taps - 1));
      }
    });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    if constexpr (Count == 0) {
      load_tap<V>(items, spot, 0);
    } else {
      LOCKSTEP_UNROLL
      for (int tap = 0; tap < taps; ++tap) {
        load_tap<V>(items.of[tap], spot, tap);
      }
    }
  }

  template <class Held, class Spot>
  LOCKSTEP_DEVICE value_type get(const Held& items, const Spot& /*spot*/, int j) const {
    if constexpr (Count == 0) {
      return items.get(j);
    } else {
      return detail::array_from<taps>([&](int tap) { return items.of[tap].get(j); });
    }
  }

private:
  using place = typename elements_type::place;
  using signed_offset = typename offset_track<Slot, Tile>::offset;

  LOCKSTEP_DEVICE offset_track<Slot, Tile> track() const { return {tile}; }

  template <class Spot>
  LOCKSTEP_DEVICE int64_t of(int k, const Spot& spot, int j) const {
    return tile.base(k) + static_cast<signed_offset>(tile.offset_of(k, spot, j));
  }

  template <class Spot>
  LOCKSTEP_DEVICE int64_t offset(const Spot& spot, int tap) const {
    return elements.on_track(0, tap, of(Slot, spot, 0));
  }

  template <class Spot>
  LOCKSTEP_DEVICE int64_t coordinate(const Spot& spot, int tap, int p) const {
    return elements.on_track(p + 1, tap, of(Edges + p, spot, 0));
  }

  /// Whether the coordinate of pad p counts up along a packet that is even. Else it is constant.
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool varies(const Spot& spot, int p) const {
    return V > 1 && !tile.is_constant(Edges + p, spot);
  }

  /// Whether a packet is a run, along which each coordinate counts up or stays.
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool is_even(const Spot& spot) const {
    bool even = track().template is_run<V>(spot);
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      even = even && (!varies<V>(spot, p) || tile.is_contiguous(Edges + p, spot));
    }
    return Tile::is_regular || even;
  }

  /// For an even packet, in 32 bits. It may say no although the tap is inside.
  template <int V, class Spot>
  LOCKSTEP_DEVICE bool is_inside(const Spot& spot, int tap) const {
    bool inside = true;
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      const uint32_t extent = elements.rules[p].short_extent;
      const uint32_t limit = extent - (varies<V>(spot, p) ? smaller<uint32_t>(extent, V - 1) : 0);
      inside &= static_cast<uint32_t>(coordinate(spot, tap, p)) < limit;
    }
    return inside;
  }

  /// Folds the pads that an even packet has in common. Returns its items that lie beyond the other.
  template <int V, class Spot>
  LOCKSTEP_DEVICE uint32_t fold_packet(place& at, const Spot& spot, int tap) const {
    int64_t early = 0; // items ahead of the axis, and ahead of its end
    int64_t room = V;
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      if (varies<V>(spot, p)) {
        early = -coordinate(spot, tap, p);
        room = elements.rules[p].extent + early;
      } else {
        elements.fold(at, p, coordinate(spot, tap, p));
      }
    }
    const auto first = [](int64_t count) {
      return (1U << (count < 0 ? 0 : smaller<int64_t>(count, V))) - 1;
    };
    return first(early) | (first(V) - first(room));
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load_tap(packet<T, V>& items, const Spot& spot, int tap) const {
    place at{offset(spot, tap)};
    uint32_t strays = (1U << V) - 1; // the items that are found one by one
    if (is_even<V>(spot)) {
      if (is_inside<V>(spot, tap) && load_run(items, elements.data + at.offset)) {
        return;
      }
      strays = fold_packet<V>(at, spot, tap);
    }
    if (at.filler >= 0) {
      items.put(0, elements.read(at));
      items.spread_first();
    } else if (strays != 0 || !load_run(items, elements.data + at.offset)) {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        packet<T, 1> one;
        ::memset(one.words, 0, sizeof one.words);
        if ((strays & (1U << j)) == 0) {
          one.load_element(0, elements.data + (at.offset + j));
        }
        items.put(j, one.get(0));
      }
    }
    if constexpr (Spot::is_partial) {
      strays &= spot.live;
    }
    LOCKSTEP_NO_UNROLL
    for (; V > 1 && strays != 0; strays &= strays - 1) {
      const int stray = stl::countr_zero(strays);
      int64_t coordinates[size_t{Pads}];
      LOCKSTEP_UNROLL
      for (int p = 0; p < Pads; ++p) {
        coordinates[p] = of(Edges + p, spot, stray);
      }
      const T element = elements.element(tap, of(Slot, spot, stray), coordinates);
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        if (j == stray) {
          items.replace(j, element);
        }
      }
    }
  }

  /// False if the elements have to be loaded one by one.
  template <int V>
  LOCKSTEP_DEVICE bool load_run(packet<T, V>& items, const T* first) const {
    using packed = packet<T, V>;
    if (V > 1 && detail::misalignment(first, packed::wide) == 0) {
      items.template load<packed::wide>(first);
    } else if constexpr (V == 1 || packed::narrow >= 4) {
      items.template load<packed::narrow>(first);
    } else if (packed::bytes % 4 == 0 && elements.has_whole_words) {
      const int past = detail::misalignment(first, 4);
      const auto* const from =
          reinterpret_cast<const chunk<4>*>(reinterpret_cast<const char*>(first) - past);
      uint32_t around[packed::word_count + 1];
      LOCKSTEP_UNROLL
      for (int w = 0; w <= packed::word_count; ++w) {
        around[w] = w < packed::word_count || past != 0 ? from[w].units[0] : 0;
      }
      items.cut_from(around, past);
    } else {
      return false;
    }
    return true;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP
