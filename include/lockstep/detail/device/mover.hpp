// What the schedule asks of a mover: the part that knows how one operand's bytes travel.
//
// A mover lives for one tile. `mover` has the steps that may be left out.
//
//   prefetch(group)            inputs: ask for the tile to be brought into L2
//   fetch(group)               inputs: start to copy the tile into shared memory
//   load<V>(held, spot)        inputs: start the loads for V items, without waiting for them
//   finish<V>(held, spot)      inputs: do what has to wait for those loads
//   get(held, spot, j)         inputs: the op's argument for item j of the V
//   element(spot, j)           outputs: `out[i]` for item j
//   store<V>(held, spot)       outputs that pack: write V results at once
//   flush(group, packed)       outputs: the end of the block. `packed` says whether `store` was
//   used.
//
// Every thread of the block takes `fetch` and `flush`, items or none, after it has joined the
// stream. A barrier lies between them and the other steps, and they may use more.
//
// An operand's `bind` builds its mover, or has the site of its tile map choose one:
//
//   site.carry(pointer)              for elements that travel as bytes
//   site.subscript<Argument>(it)     for `it[offset]`, at the moment of use
#ifndef LOCKSTEP_DETAIL_DEVICE_MOVER_HPP
#define LOCKSTEP_DETAIL_DEVICE_MOVER_HPP

#include "packet.hpp"

struct __half;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

struct nothing {};

struct mover {
  /// What a thread keeps in registers for V items.
  template <int V>
  using held = nothing;

  /// Whether results of this type are gathered in `held` and stored together.
  template <class Value>
  static constexpr bool packs = false;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& /*group*/) {}

  // Returning `nothing` tells the schedule that these need no barrier.
  template <class Group>
  LOCKSTEP_DEVICE nothing fetch(Group& /*group*/) {
    return {};
  }
  template <class Group>
  LOCKSTEP_DEVICE nothing flush(Group& /*group*/, bool /*packed*/) {
    return {};
  }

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
  static constexpr bool packs = stl::is_scalar_v<T> || stl::is_same_v<plain<Value>, T> ||
                                stl::is_same_v<T, __half> || stl::is_same_v<T, __nv_bfloat16>;

  using argument = const value_type&;

  template <int V, class Spot>
  LOCKSTEP_DEVICE value_type get(const held<V>& items, const Spot& /*spot*/, int j) const {
    return items.get(j);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_MOVER_HPP
