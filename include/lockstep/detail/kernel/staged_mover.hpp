// The mover for arrays of any alignment and element size: the block copies the tile's bytes through
// shared memory, where narrow accesses are cheap.
#ifndef LOCKSTEP_DETAIL_KERNEL_STAGED_MOVER_HPP
#define LOCKSTEP_DETAIL_KERNEL_STAGED_MOVER_HPP

#include "../tile/flat.hpp"
#include "mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A run of bytes, split at the 16-byte boundaries of its address.
struct byte_run {
  int head; // bytes before the first boundary
  int body; // bytes in whole chunks
  int bytes;

  LOCKSTEP_DEVICE byte_run(const void* start, int length)
      : head(smaller((16 - detail::misalignment(start, 16)) & 15, length)),
        body((length - head) & ~15), bytes(length) {}

  /// Where ragged byte `k` (0 to 31) lies, or -1. The first 16 are the head's and the rest the
  /// tail's.
  LOCKSTEP_DEVICE int ragged(int k) const {
    const int at = k < 16 ? k : head + body + k - 16;
    return at < (k < 16 ? head : bytes) ? at : -1;
  }
};

/// Shared memory for `items` elements: they lie at the same offset in a 128-byte line as in global
/// memory, which bulk copies are fastest with, and a word may be read past the last.
LOCKSTEP_HOST_DEVICE constexpr int staged_bytes(int items, int size) {
  return round_up(items * size + 127 + 4, 128);
}

template <class T>
struct staged_mover : packing_mover<T> {
  using value_type = stl::remove_const_t<T>;
  using byte = stl::conditional_t<stl::is_const_v<T>, const char, char>;

  byte* global;
  char* shared;
  int bytes;
  uint64_t* barrier;
  int order; // among the block's staged movers

  LOCKSTEP_DEVICE staged_mover(T* data, int items, int capacity, staging_area& area)
      : global(reinterpret_cast<byte*>(data)),
        shared(area.take(staged_bytes(capacity, size_of<T>)) + detail::misalignment(data, 128)),
        bytes(items * size_of<T>), barrier(area.barrier), order(area.taken - 1) {}

  LOCKSTEP_DEVICE void fetch(thread_id thread) const {
    if (!ptx::has_bulk_copy()) {
      const byte_run run(global, bytes);
      for (int at = run.head + 16 * thread.index; at < run.head + run.body;
           at += 16 * thread.count) {
        ptx::load_chunk(shared + at, global + at);
      }
    }
    if (is_carrier(thread)) {
      const byte_run run(global, bytes);
      if (thread.index % 32 == 0 && run.body > 0) {
        ptx::bulk_load(shared + run.head, global + run.head, run.body, barrier);
      }
      if (const int at = run.ragged(thread.index & 31); at >= 0) {
        shared[at] = global[at];
      }
    }
  }

  LOCKSTEP_DEVICE void flush(thread_id thread) const {
    if (!ptx::has_bulk_copy()) {
      const byte_run run(global, bytes);
      for (int at = run.head + 16 * thread.index; at < run.head + run.body;
           at += 16 * thread.count) {
        detail::copy_chunk<16>(global + at, shared + at);
      }
    }
    if (is_carrier(thread)) {
      const byte_run run(global, bytes);
      if (const int at = run.ragged(thread.index & 31); at >= 0) {
        global[at] = shared[at];
      }
      if (thread.index % 32 == 0 && run.body > 0) {
        ptx::bulk_store(global + run.head, shared + run.head, run.body);
      }
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, run_spot spot) const {
    using group = packet<value_type, V>;
    const char* from = shared + spot.item * size_of<T>;
    if constexpr (group::narrow < 4 && group::bytes % 4 == 0) {
      // Whole words and a shift, instead of a load for each byte.
      const int offset = detail::misalignment(V == 1 ? from : shared, 4);
      packet<uint32_t, group::word_count + 1> around;
      around.template load<4>(from - offset);
      items.cut_from(around.words, offset);
    } else {
      items.template load<group::narrow>(from);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, run_spot spot) const {
    using group = packet<value_type, V>;
    char* to = shared + spot.item * size_of<T>;
    if (group::wide > group::narrow &&
        detail::misalignment(V == 1 ? to : shared, group::wide) == 0) {
      items.template store<group::wide>(to);
    } else {
      items.template store<group::narrow>(to);
    }
  }

  LOCKSTEP_DEVICE T& element(run_spot spot, int j) const {
    return reinterpret_cast<T*>(global)[spot.item + j];
  }

private:
  /// One warp starts an operand's bulk copy and moves its ragged ends. Operands use different
  /// warps, so that their waits overlap.
  LOCKSTEP_DEVICE bool is_carrier(thread_id thread) const {
    const int warp = 32 * (order & 7) < thread.count   ? order & 7
                     : 32 * (order & 3) < thread.count ? order & 3
                                                       : 0;
    return thread.index >> 5 == warp;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_STAGED_MOVER_HPP
