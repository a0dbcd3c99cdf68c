// The mover for patches. A staged operand's packets are gathered from shared memory, or scattered
// there. Any other is aligned along the lines, or an input that is constant along them.
#ifndef LOCKSTEP_DETAIL_PATCH_MOVER_HPP
#define LOCKSTEP_DETAIL_PATCH_MOVER_HPP

#include "copy.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A table has a row for every V items, with the offsets from there on for a packet that starts at
/// any of them. Rows are an odd number of words apart.
LOCKSTEP_HOST_DEVICE constexpr int table_row_entries(int packet_items) {
  return 2 * packet_items + 2;
}

template <class T, int Slot, int K, int Width>
struct patch_mover : staging_mover<T, patch_mover<T, Slot, K, Width>> {
  using value_type = stl::remove_const_t<T>;

  T* data;
  patch_tile<K, Width> tile;
  char* area;
  int corner; // where the patch's first item lies in it

  LOCKSTEP_DEVICE patch_mover(T* origin, const patch_tile<K, Width>& patch, char* shared)
      : data(origin + patch.base(Slot)), tile(patch), area(shared),
        corner(staging().start + staging().corner +
               ((detail::misalignment(data, 16) - staging().corner) & 15)) {}

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    if (!tile.map.streams[Slot]) {
      return;
    }
    constexpr int apart =
        larger((stl::is_const_v<T> ? cache_line_bytes : sector_bytes) / size_of<T> / Width, 1);
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread * apart; k < tile.packets; k += group.threads * apart) {
      patch_spot<K> spot = tile.packet(k);
      LOCKSTEP_NO_UNROLL
      for (int u = 0; u < tile.map.depth && spot.valid; ++u, spot = tile.beside(spot, 1)) {
        ptx::prefetch(&element(spot, 0));
      }
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void arrange([[maybe_unused]] Group& group) const {
    if constexpr (Width > 1) {
      LOCKSTEP_NO_UNROLL
      for (int k = group.thread; k < staging().table_entries; k += group.threads) {
        const int row = k >> ceil_log2(2 * Width);
        const int column = k & (2 * Width - 1);
        table_row(row)[column] = static_cast<stl::uint16_t>(place_of(row * Width + column));
      }
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, const patch_spot<K>& spot) const {
    if (is_staged()) {
      return;
    }
    if constexpr (V == 1) {
      items.load_element(0, &element(spot, 0));
    } else if (is(patch_staging::constant)) {
      items.load_element(0, at(spot.line.of[Slot]));
    } else {
      items.template load<packet<value_type, V>::wide>(in_line(spot));
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void finish(packet<value_type, V>& items, const patch_spot<K>& spot) const {
    using packed = packet<value_type, V>;
    if (V == 1 ? is_staged() : staging().found >= patch_staging::even) {
      for_each_place<V>(spot, [&](int j, const char* from) { items.load_element(j, from); });
    } else if (V > 1 && is(patch_staging::constant)) {
      items.spread_first();
    } else if (V > 1 && is(patch_staging::straight)) {
      const char* from = area + (line_of(spot) + place_of(spot.x));
      if (detail::misalignment(from, packed::wide) == 0) {
        items.template load<packed::wide>(from);
      } else {
        items.load_around(from, detail::misalignment(from, 4));
      }
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, const patch_spot<K>& spot) const {
    using packed = packet<value_type, V>;
    if (!is_staged()) {
      if constexpr (V == 1) {
        items.store_element(0, &element(spot, 0));
      } else {
        items.template store<packed::wide>(in_line(spot));
      }
    } else if (packed::narrow < 4 && V > 1 && packed::bytes >= 8 && is(patch_staging::straight)) {
      items.store_in_words(area + (line_of(spot) + place_of(spot.x)));
    } else {
      for_each_place<V>(spot, [&](int j, char* to) { items.store_element(j, to); });
    }
  }

  /// Under a predicate nothing goes through shared memory.
  static constexpr bool stores_some = true;
  template <int V>
  LOCKSTEP_DEVICE void store_some(const packet<value_type, V>& items, const patch_spot<K>& spot,
                                  uint32_t chosen) const {
    if (V > 1 && !is_staged()) {
      items.template store_chosen<packet<value_type, V>::wide>(in_line(spot), chosen);
    } else {
      tile.template for_each_offset<V>(Slot, spot, [&](int j, uint32_t offset) {
        if ((chosen & (1U << j)) != 0) {
          items.store_element(j, at(offset));
        }
      });
    }
  }

  LOCKSTEP_DEVICE T& element(const patch_spot<K>& spot, int j) const {
    return *at(tile.offset_of(Slot, spot, j));
  }

  template <class Group>
  LOCKSTEP_DEVICE void copy_runs(Group& group) const {
    if (is_staged()) {
      patch_copy<T, patch_tile<K, Width>>(staging(), tile, data, area, corner)
          .run(group, tile.base(Slot));
    }
  }

private:
  LOCKSTEP_DEVICE T* at(uint32_t offset) const { return data + static_cast<int>(offset); }
  LOCKSTEP_DEVICE T* in_line(const patch_spot<K>& spot) const {
    return at(spot.line.of[Slot] + static_cast<uint32_t>(spot.x));
  }
  LOCKSTEP_DEVICE const patch_staging& staging() const { return tile.map.staging[Slot]; }
  LOCKSTEP_DEVICE bool is(patch_staging::way found) const { return staging().found == found; }
  LOCKSTEP_DEVICE bool is_staged() const { return staging().is_staged(); }

  LOCKSTEP_DEVICE stl::uint16_t* table_row(int row) const {
    return reinterpret_cast<stl::uint16_t*>(area + staging().table) +
           row * table_row_entries(Width);
  }

  /// Of item x of the first line.
  template <bool MayBend = true>
  LOCKSTEP_DEVICE int place_of(int x) const {
    const offsets<2> at = MayBend ? staging().along.locate(x) : staging().along.unbent(x);
    return corner + staging().place_of(at.of[patch_staging::local], at.of[patch_staging::number]);
  }

  static LOCKSTEP_DEVICE int line_of(const patch_spot<K>& spot) {
    return static_cast<int>(spot.local.of[Slot]);
  }

  /// Visits each item's place in shared memory.
  template <int V, class Visit>
  LOCKSTEP_DEVICE void for_each_place(const patch_spot<K>& spot, const Visit& visit) const {
    if (V > 1 && staging().found >= patch_staging::tabled) {
      const divmod_result<int> x = staging().period.divmod(spot.x);
      const stl::uint16_t* places =
          table_row(x.remainder >> ceil_log2(V)) + (x.remainder & (V - 1));
      const int start = line_of(spot) + x.quotient * staging().period_bytes;
      if (is(patch_staging::spread_out)) {
        LOCKSTEP_UNROLL
        for (int j = 0; j < V; ++j) {
          visit(j, area + staging().spread(start + places[j]));
        }
      } else {
        LOCKSTEP_UNROLL
        for (int j = 0; j < V; ++j) {
          visit(j, area + start + places[j]);
        }
      }
    } else {
      constexpr bool may_bend = V == 1 || !stl::is_const_v<T>;
      const int place = line_of(spot) + place_of<may_bend>(spot.x);
      char* const first = area + (V == 1 ? staging().spread(place) : place);
      const auto step = static_cast<int>(staging().along.step.of[patch_staging::local]);
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        visit(j, first + j * step);
      }
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_MOVER_HPP
