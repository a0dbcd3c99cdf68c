// What the kernel asks of a mover: the part that knows how one operand's bytes travel.
//
// A mover lives for one tile. Each step is optional; `mover` has the empty ones.
//
//   prefetch(thread)           inputs: the block asks for the tile to be brought into L2
//   fetch(thread)              inputs: the block copies the tile into shared memory
//   load<V>(held, spot)        inputs: start the loads for V items, without waiting for them
//   finish<V>(held, spot)      inputs: do what has to wait for those loads
//   get(held, spot, j)         inputs: the op's argument for item j of the V
//   element(spot, j)           outputs: `out[i]` for item j
//   store<V>(held, spot)       outputs that pack: write V results at once
//   flush(thread)              outputs: the block copies the tile out of shared memory
#ifndef LOCKSTEP_DETAIL_KERNEL_MOVER_HPP
#define LOCKSTEP_DETAIL_KERNEL_MOVER_HPP

#include "../results.hpp"
#include "packet.hpp"

struct __half;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

struct thread_id {
  int index;
  int count;
};

struct nothing {};

struct mover {
  /// What a thread keeps in registers for V items.
  template <int V>
  using held = nothing;

  /// Whether results of this type are gathered in `held` and stored together.
  template <class Value>
  static constexpr bool packs = false;

  LOCKSTEP_DEVICE void prefetch(thread_id /*thread*/) {}
  LOCKSTEP_DEVICE void fetch(thread_id /*thread*/) {}
  LOCKSTEP_DEVICE void flush(thread_id /*thread*/) {}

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

/// Gives every item the same value.
template <class T>
struct constant_mover : mover {
  using argument = const T&;
  stl::conditional_t<travels_as_bytes<T>, T, const T&> value;

  template <class Spot>
  LOCKSTEP_DEVICE const T& get(nothing /*held*/, const Spot& /*spot*/, int /*j*/) const {
    return value;
  }
};

struct discard_mover : mover {
  template <class Spot>
  LOCKSTEP_DEVICE sink element(const Spot& /*spot*/, int /*j*/) const {
    return {};
  }
};

/// The movers that are the same under every tile map.
template <class T>
LOCKSTEP_DEVICE constant_mover<T> bind_uniform(scalar<T> input) {
  return {{}, *input.pointer};
}

LOCKSTEP_DEVICE discard_mover bind_uniform(discard /*output*/) {
  return {};
}

/// Whether binding an operand may read global memory, as an iterator's own copy constructor can.
template <class Operand>
inline constexpr bool binding_reads = is_scalar<Operand> || !stl::is_trivially_copyable_v<Operand>;

/// A block's shared memory, handed out to its movers in order.
struct staging_area {
  char* next;
  uint64_t* barrier;
  int taken = 0;

  LOCKSTEP_DEVICE char* take(int bytes) {
    char* start = next;
    next += bytes;
    ++taken;
    return start;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_MOVER_HPP
