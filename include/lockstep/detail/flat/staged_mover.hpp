// The mover for arrays of any alignment and element size: the block copies the tile's bytes through
// shared memory, where narrow accesses are cheap.
#ifndef LOCKSTEP_DETAIL_FLAT_STAGED_MOVER_HPP
#define LOCKSTEP_DETAIL_FLAT_STAGED_MOVER_HPP

#include "../device/byte_run.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Shared memory for `items` elements: they lie at the same offset in a 128-byte line as in global
/// memory, which bulk copies are fastest with, and a word may be read past the last.
LOCKSTEP_HOST_DEVICE constexpr int staged_bytes(int items, int size) {
  return round_up(items * size + 127 + 4, 128);
}

template <class T>
struct staged_mover : staging_mover<T, staged_mover<T>> {
  using value_type = stl::remove_const_t<T>;
  using copy = run_copy<T>;
  using byte = typename copy::byte;

  byte* global;
  char* shared;
  int bytes;
  int order; // among the block's staged movers

  LOCKSTEP_DEVICE staged_mover(T* data, int items, char* room, int earlier)
      : global(reinterpret_cast<byte*>(data)), shared(room + detail::misalignment(data, 128)),
        bytes(items * size_of<T>), order(earlier) {}

  template <int V>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, run_spot spot) const {
    const char* from = shared + spot.item * size_of<T>;
    items.load_around(from, detail::misalignment(V == 1 ? from : shared, 4));
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, run_spot spot) const {
    char* to = shared + spot.item * size_of<T>;
    items.store_at_best(to, V == 1 ? to : shared);
  }

  LOCKSTEP_DEVICE T& element(run_spot spot, int j) const {
    return reinterpret_cast<T*>(global)[spot.item + j];
  }

  template <class Group>
  LOCKSTEP_DEVICE void copy_runs(Group& group) const {
    if (!group.copies_in_bulk) {
      const byte_run run(global, bytes);
      for (int at = run.head + 16 * group.thread; at < run.head + run.body;
           at += 16 * group.threads) {
        copy::chunk(group, global + at, shared + at);
      }
    }
    if (is_carrier(group)) {
      const byte_run run(global, bytes);
      const auto copy_body = [&](bool now) {
        if (now && group.copies_in_bulk && group.thread % warp_size == 0 && run.body > 0) {
          copy::bulk(group, global + run.head, shared + run.head, run.body);
        }
      };
      // Whichever has to wait comes last.
      copy_body(copy::inward);
      if (const int at = run.ragged(lane_of(group.thread)); at >= 0) {
        *copy::target(global + at, shared + at) = *copy::source(global + at, shared + at);
      }
      copy_body(!copy::inward);
    }
  }

private:
  /// One warp starts an operand's bulk copy and moves its ragged ends. Operands use different
  /// warps, so that their waits overlap.
  template <class Group>
  LOCKSTEP_DEVICE bool is_carrier(const Group& group) const {
    const int warp = warp_size * (order & 7) < group.threads   ? order & 7
                     : warp_size * (order & 3) < group.threads ? order & 3
                                                               : 0;
    return warp_of(group.thread) == warp;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_STAGED_MOVER_HPP
