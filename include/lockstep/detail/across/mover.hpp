// The mover of an array in a tile of rows across axes. A thread stages its own packets, so they
// need no order in shared memory.
#ifndef LOCKSTEP_DETAIL_ACROSS_MOVER_HPP
#define LOCKSTEP_DETAIL_ACROSS_MOVER_HPP

#include "../device/mover.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Unless it is Tested, the plan has seen to it that packets of several items are staged.
template <class T, int Slot, class Tile, int V, bool Tested>
struct across_mover : packing_mover<T> {
  using packed = packet<stl::remove_const_t<T>, V>;
  using spot = typename Tile::spot;
  static constexpr int alignment = V == 1 ? packed::narrow : packed::wide;

  T* data;
  Tile tile;
  char* own; // this thread's first packet in shared memory

  LOCKSTEP_DEVICE across_mover(T* array, const Tile& given, char* shared)
      : data(array + given.base(Slot)), tile(given), own(shared + track().start) {
    const int teammate = is(supply::staged) ? tile.teammate : 0;
    own += (teammate * count_of(tile.map.seats) + tile.seat) * packed::bytes;
  }

  /// In the first teammate, ahead of a barrier.
  LOCKSTEP_DEVICE void keep(const spot& /*first*/) const {
    if (!is(supply::kept)) {
      return;
    }
    const auto saved = [&] { return tile.relayed() + track().saved + tile.seat * packed::bytes; };
    packed items;
    if (track().saved >= 0 && tile.map.launch > 0) {
      items.template load<alignment>(saved());
    } else {
      gather(items, {{}, tile.seated, 0, 0});
      if (track().saved >= 0 && tile.piece == 0) {
        items.template store<alignment>(saved());
      }
    }
    items.template store<alignment>(own);
  }

  /// Starts to copy a strand into shared memory.
  template <class Group>
  LOCKSTEP_DEVICE void stage([[maybe_unused]] Group& group,
                             [[maybe_unused]] const Tile& strand) const {
    if constexpr (V > 1) {
      const auto* from = reinterpret_cast<const char*>(at(strand.packet(0)));
      const int64_t step = tile.map.round_steps(Slot) * size_of<T>;
      const int packets = is(supply::staged) ? strand.packets : 0;
      char* to = own;
      const auto copy = [&] {
        LOCKSTEP_UNROLL
        for (int done = 0; done < packed::bytes; done += alignment) {
          group.template load_chunk<alignment>(to + done, from + done);
        }
        from += step;
        to += track().round_bytes;
      };
      LOCKSTEP_NO_UNROLL
      for (int left = packets; left >= 4; left -= 4) {
        copy(), copy(), copy(), copy();
      }
      LOCKSTEP_NO_UNROLL
      for (int left = packets & 3; left > 0; --left) {
        copy();
      }
    }
  }

  template <int>
  LOCKSTEP_DEVICE void load(packed& items, const spot& from) const {
    if (stays(from)) {
      return;
    }
    if (is(supply::in_place)) {
      items.load_element(0, at(from));
    } else {
      items.template load<alignment>(own + from.round * track().round_bytes);
    }
  }

  template <int>
  LOCKSTEP_DEVICE void finish(packed& items, const spot& from) const {
    if (V > 1 && is(supply::in_place) && !stays(from)) {
      items.spread_first();
    }
  }

  template <int>
  LOCKSTEP_DEVICE void store(const packed& items, const spot& to) const {
    items.template store<alignment>(at(to));
  }

  LOCKSTEP_DEVICE T& element(const spot& to, int j) const { return at(to)[j]; }

private:
  LOCKSTEP_DEVICE void gather(packed& items, const spot& from) const {
    if (V == 1 || track().is_whole) {
      items.template load<alignment>(at(from));
    } else if (track().is_constant) {
      items.load_element(0, at(from));
      items.spread_first();
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        items.load_element(j, at(from, j));
      }
    }
  }

  LOCKSTEP_DEVICE const across_track& track() const { return tile.map.tracks[Slot]; }
  LOCKSTEP_DEVICE bool stays(const spot& from) const {
    return Tested && from.follows && !track().moves;
  }
  LOCKSTEP_DEVICE bool is(supply way) const {
    return Tested ? track().way == way : way == (V == 1 ? supply::in_place : supply::staged);
  }

  LOCKSTEP_DEVICE T* at(const spot& place, int j = 0) const {
    return data + offset_track<Slot, Tile>{tile}.of(place, j);
  }
};

template <class Mover, class Group, class Tile>
LOCKSTEP_DEVICE void stage(const Mover& /*other*/, Group& /*group*/, const Tile& /*strand*/) {}

template <class T, int Slot, class Tile, int V, bool Tested, class Group>
LOCKSTEP_DEVICE void stage(const across_mover<T, Slot, Tile, V, Tested>& array, Group& group,
                           const Tile& strand) {
  array.stage(group, strand);
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_MOVER_HPP
