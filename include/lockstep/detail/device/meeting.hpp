// For threads whose writes meet in one place: atomic additions, changes to part of a byte, and
// neighbours that put their bits together. On the CPU each has its portable meaning.
#ifndef LOCKSTEP_DETAIL_DEVICE_MEETING_HPP
#define LOCKSTEP_DETAIL_DEVICE_MEETING_HPP
#pragma once

#include "mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Aligned words that hold no other bits than an operand's. A GPU's atomics take whole words.
struct owned_words {
  uintptr_t begin;
  uintptr_t end;

  static LOCKSTEP_HOST_DEVICE owned_words within(uintptr_t low, uintptr_t high) {
    return {(low + 3) & ~uintptr_t{3}, high & ~uintptr_t{3}};
  }

  LOCKSTEP_DEVICE bool has(const void* byte) const {
    return address_of(byte) >= begin && address_of(byte) < end;
  }
};

/// Replaces `*place` by `change(*place)` atomically. Word is an unsigned integer.
template <class Word, class Change>
LOCKSTEP_EITHER_SIDE void change_atomically(Word* place, const Change& change) {
#ifdef __CUDA_ARCH__
  for (Word seen = *place, expected = static_cast<Word>(~seen); seen != expected;) {
    expected = seen;
    seen = atomicCAS(place, expected, change(expected));
  }
#else
  Word seen = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(place, &seen, change(seen), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
#endif
}

/// What a block has yet to add to a few elements, in shared memory. An element that can only be
/// swapped takes one addition for each trip to memory, so a block makes one trip for all its own.
template <class Number>
class pending_sums {
public:
  template <class Group>
  static LOCKSTEP_DEVICE void clear([[maybe_unused]] const Group& group) {
#ifdef __CUDA_ARCH__
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread; k < capacity; k += group.threads) {
      table()[k] = {0, -0.0F};
    }
#endif
  }

  /// False if there is no room for this element.
  static LOCKSTEP_DEVICE bool add([[maybe_unused]] Number* element, [[maybe_unused]] float value) {
#ifdef __CUDA_ARCH__
    const unsigned long long key = detail::address_of(element);
    const uint32_t home = static_cast<uint32_t>(key >> 1) * 0x9E37'79B9U >> (32 - capacity_log2);
    LOCKSTEP_NO_UNROLL
    for (uint32_t k = home; k < home + 4; ++k) {
      entry& own = table()[k % capacity];
      if (const auto found = atomicCAS(&own.key, 0, key); found == 0 || found == key) {
        atomicAdd(&own.sum, value);
        return true;
      }
    }
#endif
    return false;
  }

  /// Calls `visit(element, sum)` once for each.
  template <class Group, class Visit>
  static LOCKSTEP_DEVICE void drain([[maybe_unused]] const Group& group,
                                    [[maybe_unused]] const Visit& visit) {
#ifdef __CUDA_ARCH__
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread; k < capacity; k += group.threads) {
      if (entry& own = table()[k]; own.key != 0) {
        visit(reinterpret_cast<Number*>(own.key), own.sum);
        own.key = 0; // another output may share the table
      }
    }
#endif
  }

#ifdef __CUDA_ARCH__
private:
  static constexpr int capacity_log2 = 7;
  static constexpr int capacity = 1 << capacity_log2;

  struct entry {
    unsigned long long key;
    float sum;
  };

  static LOCKSTEP_DEVICE entry* table() {
    __shared__ entry entries[capacity];
    return entries;
  }
#endif
};

/// Sets the bits of `mask` in a byte to `bits`, while other threads do the same to its others.
/// Where the word is not the caller's, which is only at the two ends of an operand, they take turns
/// under a lock.
LOCKSTEP_DEVICE void change_bits(unsigned char* byte, uint32_t bits, uint32_t mask,
                                 bool owns_word) {
  const int shift = 8 * misalignment(byte, 4);
  auto* const word = reinterpret_cast<uint32_t*>(byte - shift / 8);
#ifdef __CUDA_ARCH__
  if (owns_word) {
    atomicAnd(word, ~((mask & ~bits) << shift));
    atomicOr(word, bits << shift);
    return;
  }
  static unsigned lock;
  for (bool waits = true; waits;) {
    waits = atomicExch(&lock, 1U) != 0;
    if (!waits) {
      volatile unsigned char& own_byte = *byte;
      __threadfence();
      own_byte = static_cast<unsigned char>((own_byte & ~mask) | bits);
      __threadfence();
      atomicExch(&lock, 0U);
    }
  }
#else
  if (owns_word) { // so that sanitizers check the claim
    change_atomically(word,
                      [&](uint32_t old) { return (old & ~(mask << shift)) | (bits << shift); });
  } else {
    *byte = static_cast<unsigned char>((*byte & ~mask) | bits);
  }
#endif
}

/// `value`, ORed with those of some of `Lanes` neighbouring threads that have the same key.
template <int Lanes, class Key>
LOCKSTEP_DEVICE uint32_t or_with_peers([[maybe_unused]] Key key, uint32_t value) {
#ifdef __CUDA_ARCH__
  if (__activemask() == ~0U) {
    LOCKSTEP_UNROLL
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const uint32_t theirs = __shfl_xor_sync(~0U, value, distance);
      value |= __shfl_xor_sync(~0U, key, distance) == key ? theirs : 0;
    }
  }
#endif
  return value;
}

/// The threads of a warp that happen to get here together, each with a run of `length` from
/// `start`. A thread follows the one before it if its run goes on from there. No result may depend
/// on who is present.
class adjoining_runs {
public:
  bool follows = false;

#ifdef __CUDA_ARCH__
  LOCKSTEP_DEVICE adjoining_runs(uint64_t start, int length) : present_(__activemask()) {
    const unsigned lane = threadIdx.x % warp_size;
    const uint64_t before = __shfl_up_sync(present_, static_cast<unsigned long long>(start), 1);
    follows =
        (((present_ << 1) >> lane) & 1) != 0 && before + static_cast<uint64_t>(length) == start;
    followers_ = __ballot_sync(present_, follows) >> 1 >> lane;
  }

  /// The value of the thread `distance` further on, if the runs reach it. Else 0.
  LOCKSTEP_DEVICE uint32_t from_follower(uint32_t value, unsigned distance) const {
    const uint32_t theirs = __shfl_down_sync(present_, value, distance);
    return (~followers_ & ((1U << distance) - 1)) == 0 ? theirs : 0;
  }

private:
  uint32_t present_;
  uint32_t followers_;
#else
  LOCKSTEP_DEVICE adjoining_runs(uint64_t /*start*/, int /*length*/) {}
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static)
  LOCKSTEP_DEVICE uint32_t from_follower(uint32_t /*value*/, unsigned /*distance*/) const {
    return 0;
  }
#endif
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_MEETING_HPP
