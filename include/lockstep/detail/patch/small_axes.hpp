// Axes within one tile, where indices are small enough for a cheaper division.
#ifndef LOCKSTEP_DETAIL_PATCH_SMALL_AXES_HPP
#define LOCKSTEP_DETAIL_PATCH_SMALL_AXES_HPP

#include "../device/ptx.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int max_small_axes = 8;

inline uint32_t low_word(int64_t offset) {
  return static_cast<uint32_t>(offset);
}

/// Exact while `(n + 1) * value` is at most 2^32.
struct small_divisor {
  int value = 1;
  uint32_t reciprocal = ~0U;

  static small_divisor of(int divisor) {
    return {divisor, ~0U / static_cast<uint32_t>(larger(divisor, 1))};
  }

  LOCKSTEP_DEVICE int quotient(int n) const {
    return static_cast<int>(ptx::multiply(static_cast<uint32_t>(n + 1), reciprocal).high);
  }

  LOCKSTEP_DEVICE divmod_result<int> divmod(int n) const {
    const int q = quotient(n);
    return {q, n - q * value};
  }
};

/// Gives an index C offsets. They grow by `step` from one index to the next, and jump besides at
/// the multiples of each bend's period. Axes that continue each other cost nothing.
template <int C>
struct small_axes {
  struct bend {
    small_divisor period;
    offsets<C> jump{};
  };

  int count = 1; // of indices
  int bend_count = 0;
  offsets<C> step{};
  bend bends[max_small_axes - 1]; // with an initialiser here, GCC 12 may crash

  LOCKSTEP_DEVICE offsets<C> unbent(int index) const {
    offsets<C> at{};
    advance(at, step, index);
    return at;
  }

  LOCKSTEP_DEVICE offsets<C> locate(int index) const {
    offsets<C> at = unbent(index);
    LOCKSTEP_NO_UNROLL
    for (int b = 0; b < bend_count; ++b) {
      advance(at, bends[b].jump, bends[b].period.quotient(index));
    }
    return at;
  }

  /// The same as `locate`, on the host.
  [[nodiscard]] uint32_t offset_at(int track, int index) const {
    uint32_t at = static_cast<uint32_t>(index) * step.of[track];
    for (int b = 0; b < bend_count; ++b) {
      at += static_cast<uint32_t>(index / bends[b].period.value) * bends[b].jump.of[track];
    }
    return at;
  }

  /// Adds a slower axis.
  void append(int extent, const offsets<C>& steps) {
    if (count == 1) {
      step = steps;
    } else if (extent > 1) {
      bend next{small_divisor::of(count), {}};
      bool jumps = false;
      for (int c = 0; c < C; ++c) {
        next.jump.of[c] = steps.of[c] - offset_at(c, count);
        jumps = jumps || next.jump.of[c] != 0;
      }
      if (jumps) {
        LOCKSTEP_EXPECT(bend_count < max_small_axes - 1, "a patch has few long axes");
        bends[bend_count++] = next;
      }
    }
    count *= extent;
  }

private:
  static LOCKSTEP_DEVICE void advance(offsets<C>& at, const offsets<C>& by, int times) {
    LOCKSTEP_UNROLL
    for (int c = 0; c < C; ++c) {
      at.of[c] += static_cast<uint32_t>(times) * by.of[c];
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_SMALL_AXES_HPP
