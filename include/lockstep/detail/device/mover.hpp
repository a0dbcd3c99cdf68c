// What the schedule asks of a mover: the part that knows how one operand's bytes travel.
//
// A mover lives for one tile. `mover` has the steps that may be left out.
//
//   prefetch(group)            ask for what it will read to be brought into L2
//   fetch(group)               inputs: start to copy the tile into shared memory
//   arrange(group)             prepare shared memory in some other way
//   keep(spot)                 load what all of a thread's rounds share, in a walk or a row
//   load<V>(held, spot)        inputs: start the loads for V items, without waiting for them
//   finish<V>(held, spot)      inputs: do what has to wait for those loads
//   get(held, spot, j)         inputs: the op's argument for item j of the V
//   element(spot, j)           outputs: `out[i]` for item j
//   store<V>(held, spot)       outputs that pack: write V results at once
//   store_some<V>(.., chosen)  the same under a predicate, for the items whose bits are set
//   flush(group, stored)       outputs: the end of the block, and whether `store` was used
//   conclude(group)            tell the group of a mistake in the data, after this thread's items
//
// Every thread of the block takes `fetch`, `arrange` and `flush`, items or none, after it has
// joined the stream. A barrier lies between them and the other steps, and they may use more.
#ifndef LOCKSTEP_DETAIL_DEVICE_MOVER_HPP
#define LOCKSTEP_DETAIL_DEVICE_MOVER_HPP
#pragma once

#include "../core/subscript.hpp"
#include "packet.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T>
inline constexpr bool is_half = stl::is_same_v<T, __half> || stl::is_same_v<T, __nv_bfloat16>;

struct nothing {};

struct mover {
  /// What a thread keeps in registers for V items.
  template <int V>
  using held = nothing;

  /// Whether results of this type are gathered in `held` and stored together.
  template <class Value>
  static constexpr bool packs = false;
  static constexpr bool stores_some = false;
  static constexpr bool may_fail = false; // in `conclude`

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& /*group*/) {}

  // Returning `nothing` tells the schedule that these need no barrier.
  template <class Group>
  LOCKSTEP_DEVICE nothing fetch(Group& /*group*/) {
    return {};
  }
  template <class Group>
  LOCKSTEP_DEVICE nothing arrange(Group& /*group*/) {
    return {};
  }
  template <class Group>
  LOCKSTEP_DEVICE nothing flush(Group& /*group*/, bool /*stored*/) {
    return {};
  }

  template <class Group>
  LOCKSTEP_DEVICE void conclude(Group& /*group*/) const {}

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& /*first*/) {}
  template <int V, class Held, class Spot>
  LOCKSTEP_DEVICE void load(Held& /*held*/, const Spot& /*spot*/) {}
  template <int V, class Held, class Spot>
  LOCKSTEP_DEVICE void finish(Held& /*held*/, const Spot& /*spot*/) {}
};

/// The base of movers that carry elements of type T in packets.
template <class T>
struct packing_mover : mover {
  using value_type = stl::remove_const_t<T>;

  template <int V>
  using held = packet<value_type, V>;

  // A class's own operator= may read or keep part of the old element, which a packet lacks.
  template <class Value>
  static constexpr bool packs =
      stl::is_scalar_v<T> || stl::is_same_v<plain<Value>, T> || is_half<T>;

  using argument = const value_type&;

  template <int V, class Spot>
  LOCKSTEP_DEVICE value_type get(const held<V>& items, const Spot& /*spot*/, int j) const {
    return items.get(j);
  }
};

template <class It, class Argument, int Slot, class Tile>
struct subscript_mover : mover {
  /// A const value reaches the op as an element would.
  using argument = stl::conditional_t<stl::is_const_v<Argument>, Argument&, Argument>;
  using index = typename index_for<It>::type;
  It iterator;
  offset_track<Slot, Tile> track;

  template <int V>
  using held = packet<typename offset_track<Slot, Tile>::offset, V>;

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& spot) const {
    track.template for_each_offset<V>(spot, [&](int j, auto at) { items.put(j, at); });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE stl::remove_const_t<Argument> get(const held<V>& items, const Spot& /*spot*/,
                                                    int j) {
    return at(track.base() + items.get(j));
  }

  LOCKSTEP_DEVICE stl::remove_const_t<Argument> at(int64_t offset) {
    return detail::see_through(iterator[static_cast<index>(offset)]);
  }

  template <class Spot>
  LOCKSTEP_DEVICE target_for<It> element(const Spot& spot, int j) {
    return iterator[static_cast<index>(track.base() + track.of(spot, j))];
  }
};

/// Where an operand is bound. Its `bind` builds a mover of its own, or takes one of these two.
template <class Policy, int Slot, class Tile, int IndexTrack = Slot>
struct binding_site {
  static constexpr int packet_items = Policy::packet_items;
  static constexpr bool aligned = Policy::aligned;
  using tile_type = Tile;
  using track = offset_track<Slot, Tile>;
  using index_track = offset_track<IndexTrack, Tile>;
  // By value, here and in movers. For sm_100 and later, nvcc 12.9 and 13.0 can take every pointer
  // of a struct for a local one if the struct also refers to a local variable.
  Tile tile;
  char* shared;

  LOCKSTEP_DEVICE int64_t base() const { return tile.base(Slot); }

  /// For elements that travel as bytes. The route picks how.
  template <class T>
  LOCKSTEP_DEVICE auto carry(T* data) const {
    return Policy::template carry<Slot>(data, tile, shared);
  }

  /// For `it[offset]`, at the moment of use.
  template <class Argument, class It>
  LOCKSTEP_DEVICE subscript_mover<It, Argument, Slot, Tile> subscript(const It& it) const {
    return {{}, it, {tile}};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_MOVER_HPP
