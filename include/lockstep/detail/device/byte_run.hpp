// Copies runs of bytes between global and shared memory, where they are aligned alike.
#ifndef LOCKSTEP_DETAIL_DEVICE_BYTE_RUN_HPP
#define LOCKSTEP_DETAIL_DEVICE_BYTE_RUN_HPP
#pragma once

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

/// The ways to copy part of a run of T: into shared memory if T is const, else out of it.
template <class T>
struct run_copy {
  static constexpr bool inward = stl::is_const_v<T>;
  using byte = stl::conditional_t<inward, const char, char>;

  /// Whole chunks, where the group `copies_in_bulk`.
  template <class Group>
  static LOCKSTEP_DEVICE void bulk(Group& group, byte* global, char* shared, int bytes) {
    if constexpr (inward) {
      group.bulk_load(shared, global, bytes);
    } else {
      group.bulk_store(global, shared, bytes);
    }
  }

  template <class Group>
  static LOCKSTEP_DEVICE void chunk([[maybe_unused]] Group& group, byte* global, char* shared) {
    if constexpr (inward) {
      group.load_chunk(shared, global);
    } else {
      piece<16>(global, shared);
    }
  }

  template <int Bytes>
  static LOCKSTEP_DEVICE void piece(byte* global, char* shared) {
    detail::copy_chunk<Bytes>(target(global, shared), source(global, shared));
  }

  static LOCKSTEP_DEVICE const char* source(const char* global, const char* shared) {
    return inward ? global : shared;
  }
  static LOCKSTEP_DEVICE char* target(byte* global, char* shared) {
    return inward ? shared : const_cast<char*>(global);
  }
};

/// The base of a Mover whose `copy_runs(group)` takes its tile into shared memory, or out of it.
template <class T, class Mover>
struct staging_mover : packing_mover<T> { // NOLINT(bugprone-crtp-constructor-accessibility)
  template <class Group>
  LOCKSTEP_DEVICE void fetch(Group& group) const {
    static_cast<const Mover&>(*this).copy_runs(group);
  }

  template <class Group>
  LOCKSTEP_DEVICE void flush(Group& group, bool stored) const {
    if (stored) {
      static_cast<const Mover&>(*this).copy_runs(group);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_BYTE_RUN_HPP
