// The mover of a padded view. It works single items on any tile, and packets on walks. There the
// plan has seen to it that a packet is a run, along which at most one coordinate counts up, and
// that 32 bits hold any step back over an edge.
//
// A tap is one element of each item. A walking thread tests it against the edges once, for all of
// its rounds.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP

#include "../device/mover.hpp"
#include "../shape/padding.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The elements of a padded view, with Taps of them in each item.
template <class T, int Pads, int Taps>
struct padded_elements {
  // Where each tap lies at an offset of 0. That may be outside the source.
  const T* firsts[size_t{Taps}];
  int64_t coordinates[size_t{Taps}][size_t{Pads}];
  /// The offsets on each pad's track at which a tap is inside, as far as 32 bits can tell.
  struct alignas(8) range {
    int first;
    int end;
  } insides[size_t{Taps}][size_t{Pads}];
  pad_rule rules[size_t{Pads}];
  /// Whether the source has all of each word that it has a part of.
  bool has_whole_words;
  uint32_t values[size_t{Pads}][(sizeof(T) + 3) / 4];

  /// The way back over the edges, unless the value of a pad fills the place.
  template <class Offset>
  struct detour {
    Offset step = 0;
    int filler = -1;
  };

  /// Adds the edge of pad p, if the coordinate is beyond that. Pads take turns in their order.
  template <class Offset>
  LOCKSTEP_EITHER_SIDE void fold(detour<Offset>& way, int p, Offset coordinate) const {
    using number = stl::make_unsigned_t<Offset>;
    const pad_rule& rule = rules[p];
    if (static_cast<number>(coordinate) >= static_cast<number>(rule.extent)) {
      way.step += coordinate * static_cast<Offset>(rule.slope) +
                  static_cast<Offset>(coordinate < 0 ? rule.below : rule.above);
      way.filler = rule.fills ? p : way.filler;
    }
  }

  /// `coordinate(p)` is the item's offset on the track of pad p.
  template <class Coordinate>
  LOCKSTEP_EITHER_SIDE T element(int tap, int64_t offset, const Coordinate& coordinate) const {
    detour<int64_t> way;
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      fold(way, p, coordinates[tap][p] + coordinate(p));
    }
    uninitialized<T> own;
    if (way.filler >= 0) {
      ::memcpy(static_cast<void*>(&own), values[way.filler], sizeof(T));
    } else {
      ::memcpy(static_cast<void*>(&own),
               __builtin_assume_aligned(firsts[tap] + (offset + way.step), alignof(T)), sizeof(T));
    }
    return own.value;
  }
};

/// A Count of 0 means that the elements are not bundled. Track `Edges` is that of the first pad.
template <class T, int Pads, int Count, int Slot, int Edges, class Tile, int Items>
class padded_mover : public mover {
  static constexpr int taps = larger(Count, 1);
  using offset = typename offset_track<Slot, Tile>::offset;
  using elements_type = padded_elements<T, Pads, taps>;
  using value_type = stl::conditional_t<Count == 0, T, stl::array<T, size_t{taps}>>;

  template <int V>
  struct tapped {
    packet<T, V> of[size_t{taps}];
  };

public:
  using argument = const value_type&;
  template <int V>
  using held = stl::conditional_t<Count == 0, packet<T, V>, tapped<V>>;

  LOCKSTEP_DEVICE padded_mover(const elements_type& elements, const Tile& tile)
      : elements_(&elements), tile_(tile) {
    if constexpr (Tile::walks) { // its coordinates go one way from round to round
      const auto first = tile.packet(0);
      const auto last = tile.packet(larger(tile.packets - 1, 0));
      LOCKSTEP_UNROLL
      for (int p = 0; p < Pads; ++p) {
        const auto start = static_cast<offset>(tile.offset_of(Edges + p, first, 0));
        const auto end = static_cast<offset>(tile.offset_of(Edges + p, last, 0));
        const offset low = smaller(start, end);
        const auto high =
            static_cast<offset>(static_cast<stl::make_unsigned_t<offset>>(larger(start, end)) +
                                (varies(first, p) ? Items - 1 : 0));
        LOCKSTEP_UNROLL
        for (int tap = 0; tap < taps; ++tap) {
          const auto inside = elements.insides[tap][p];
          const bool fits = low >= inside.first && high < inside.end;
          is_inside_[tap] = (p == 0 || is_inside_[tap]) && fits;
        }
      }
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) const {
    if constexpr (Tile::walks) {
      if (tile_.is_streamed(Slot) && is_inside_[taps - 1]) {
        offset_track<Slot, Tile>{tile_}.for_each_cache_line(
            8 * size_of<T>, group,
            [&](const auto& spot) { ptx::prefetch(address(spot, taps - 1)); });
      }
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    LOCKSTEP_UNROLL
    for (int tap = 0; tap < taps; ++tap) {
      if constexpr (Count == 0) {
        load_tap<V>(items, spot, tap);
      } else {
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
  template <class Spot>
  LOCKSTEP_DEVICE const T* address(const Spot& spot, int tap) const {
    return elements_->firsts[tap] + of(Slot, spot);
  }

  template <class Spot>
  LOCKSTEP_DEVICE int64_t of(int k, const Spot& spot) const {
    return tile_.base(k) + static_cast<offset>(tile_.offset_of(k, spot, 0));
  }

  template <class Spot>
  LOCKSTEP_DEVICE bool varies(const Spot& spot, int p) const {
    return Items > 1 && !tile_.is_constant(Edges + p, spot);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load_tap(packet<T, V>& items, const Spot& spot, int tap) const {
    const T* const at = address(spot, tap);
    // Each way loads by itself. A load after they meet would wait for those of the other ways.
    if constexpr (V == 1) {
      if (is_inside_[tap]) {
        items.load_element(0, at);
      } else {
        items.put(
            0, elements_->element(tap, of(Slot, spot), [&](int p) { return of(Edges + p, spot); }));
      }
    } else if (__builtin_expect(is_inside_[tap] && is_in_words<V>(at), 1)) {
      load_run(items, at);
    } else {
      load_at_edge(items, at, spot, tap);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load_at_edge(packet<T, V>& items, const T* at, const Spot& spot,
                                    int tap) const {
    typename elements_type::template detour<int> way;
    int line = -1; // the pad whose coordinate counts up, from `first`
    int first = 0;
    LOCKSTEP_UNROLL
    for (int p = 0; p < Pads; ++p) {
      const auto coordinate =
          static_cast<int>(elements_->coordinates[tap][p] + of(Edges + p, spot));
      line = varies(spot, p) ? p : line;
      first = varies(spot, p) ? coordinate : first;
      if (!varies(spot, p)) {
        elements_->fold(way, p, coordinate);
      }
    }
    const pad_rule& rule = elements_->rules[larger(line, 0)];
    const uint32_t extent = line < 0 ? V : static_cast<uint32_t>(rule.extent);
    const bool crosses = first < 0 || static_cast<uint32_t>(first + V) > extent;
    const packet<T, 1> within = value_of(way.filler);
    if (!crosses && way.filler >= 0) {
      items.put(0, within.get(0));
      items.spread_first();
    } else if (!crosses && detail::misalignment(at + way.step, packet<T, V>::wide) == 0) {
      items.template load<packet<T, V>::wide>(at + way.step);
    } else {
      const auto slope = static_cast<int>(rule.slope);
      const int below = way.step + static_cast<int>(rule.below) + first * slope;
      const int above = way.step + static_cast<int>(rule.above) + first * slope;
      const int filler = rule.fills ? larger(way.filler, line) : way.filler;
      const packet<T, 1> beyond = value_of(filler);
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        const bool strays = static_cast<uint32_t>(first + j) >= extent;
        const int step = strays ? (first + j < 0 ? below : above) + j * slope : way.step;
        packet<T, 1> one = strays ? beyond : within;
        if ((strays ? filler : way.filler) < 0) {
          one.load_element(0, at + step + j);
        }
        items.put(j, one.get(0));
      }
    }
  }

  LOCKSTEP_DEVICE packet<T, 1> value_of(int filler) const {
    packet<T, 1> one;
    ::memcpy(one.words, elements_->values[larger(filler, 0)], sizeof one.words);
    return one;
  }

  /// Whether a run can be loaded in words or wider units, none of which reaches past the source.
  template <int V>
  LOCKSTEP_DEVICE bool is_in_words(const T* first) const {
    using packed = packet<T, V>;
    return packed::narrow >= 4 || (packed::bytes % 4 == 0 && elements_->has_whole_words) ||
           detail::misalignment(first, packed::wide) == 0;
  }

  template <int V>
  static LOCKSTEP_DEVICE void load_run(packet<T, V>& items, const T* first) {
    using packed = packet<T, V>;
    if (detail::misalignment(first, packed::wide) == 0) {
      items.template load<packed::wide>(first);
    } else if constexpr (packed::narrow >= 4) {
      items.template load<packed::narrow>(first);
    } else if constexpr (packed::bytes % 4 == 0) {
      const int past = detail::misalignment(first, 4);
      const auto* const from =
          reinterpret_cast<const chunk<4>*>(reinterpret_cast<const char*>(first) - past);
      uint32_t around[packed::word_count + 1];
      LOCKSTEP_UNROLL
      for (int w = 0; w <= packed::word_count; ++w) {
        around[w] = w < packed::word_count || past != 0 ? from[w].units[0] : 0;
      }
      items.cut_from(around, past);
    }
  }

  const elements_type* elements_;
  Tile tile_;
  bool is_inside_[size_t{taps}] = {};
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_PADDED_MOVER_HPP
