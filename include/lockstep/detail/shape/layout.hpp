// The extents and strides of a view, apart from its element type.
#ifndef LOCKSTEP_DETAIL_SHAPE_LAYOUT_HPP
#define LOCKSTEP_DETAIL_SHAPE_LAYOUT_HPP
#pragma once

#include "../base/basics.hpp"

#ifndef __CUDACC_RTC__ // which has it built in
#  include <initializer_list>
#endif

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int max_rank = 16;
/// The length of the host's arrays of axes. GCC writes out every round of a loop over a shorter
/// one.
inline constexpr int axis_room = max_rank + 2;

/// Sets `result` and returns true, unless it would overflow.
#ifdef __CUDACC_RTC__
bool multiply_exactly(int64_t a, int64_t b, int64_t& result); // only the host needs it
#else
inline bool multiply_exactly(int64_t a, int64_t b, int64_t& result) {
  return !__builtin_mul_overflow(a, b, &result);
}
#endif

inline int64_t absolute(int64_t n) {
  return n < 0 ? -n : n;
}

/// An axis counted from the start, or if negative from the end. -1 if there is no such axis.
inline int axis_in(int rank, int64_t axis) {
  return axis < -rank || axis >= rank ? -1 : static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// A parameter that takes what an int64_t takes, but does not cut wider integers short: they
/// saturate. Unsigned ones of 64 bits still wrap, so that a negated size_t is a negative stride.
struct any_number {
  int64_t value = 0;
  bool too_large = false;

  any_number() = default;
  template <class Number, stl::enable_if_t<stl::is_convertible_v<Number, int64_t>, int> = 0>
  any_number(Number n) : value(static_cast<int64_t>(n)) { // NOLINT(bugprone-signed-char-misuse)
    if constexpr (stl::is_integral_v<Number> && sizeof(Number) >= sizeof(int64_t)) {
      too_large = n > Number{largest_count};
      if (sizeof(Number) > sizeof(int64_t) && (too_large || static_cast<Number>(value) != n)) {
        value = too_large ? largest_count : -largest_count;
      }
    }
  }
};

/// An extent, stride or axis in a list.
struct any_integer : any_number {
  template <class Integer, stl::enable_if_t<stl::is_integral_v<Integer>, int> = 0>
  any_integer(Integer n) : any_number(n) {}
};

/// The bytes of one operand. `strides` count elements.
struct footprint {
  uint64_t address;
  int64_t size; // of an element
  int rank = 0;
  const int64_t* extents = nullptr;
  const int64_t* strides = nullptr;
  byte_span span = {};

  /// Sets `span` for extents above 0. False if those bytes cannot all exist.
  bool measure() {
    uint64_t before = 0;
    auto after = static_cast<uint64_t>(size);
    for (int axis = 0; axis < rank; ++axis) {
      int64_t moved = 0;
      if (!multiply_exactly(strides[axis], extents[axis] - 1, moved) ||
          !multiply_exactly(moved, size, moved) || moved > longest_span || moved < -longest_span) {
        return false;
      }
      (moved < 0 ? before : after) += static_cast<uint64_t>(absolute(moved));
    }
    span = {address - before, address + after};
    return before + after <= longest_span && before < address && after <= ~address;
  }
};

struct layout {
  int rank = 0;
  int memory = any_memory;
  /// The first thing that went wrong while the view was built. The call that gets the view reports
  /// it.
  const char* fault = nullptr;
  /// If that was a new shape, its rank. `strides` then holds its extents.
  int refused_rank = -1;
  bool read_only = false;
  int64_t extents[axis_room] = {};
  int64_t strides[axis_room] = {};
  bool is_broadcast = false; // then its extents of 1 are meant as they stand

  /// Records `otherwise` unless `condition` holds. Returns whether the layout is still sound.
  bool require(bool condition, const char* otherwise) {
    fault = fault == nullptr && !condition ? otherwise : fault;
    return fault == nullptr;
  }

  /// Takes `axes` extents from `extent(axis)`, with row-major strides.
  template <class Extent>
  void set_shape(int64_t axes, const Extent& extent) {
    rank = require(axes >= 0 && axes <= max_rank, " has a rank outside 0 to 16")
               ? static_cast<int>(axes)
               : 0;
    int64_t items = 1;
    bool fits = true;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const any_number given = extent(axis);
      extents[axis] = given.value;
      strides[axis] = items;
      require(!given.too_large, " has an extent above 2^63 - 1");
      require(extents[axis] >= 0, " has a negative extent");
      fits = multiply_exactly(items, extents[axis], items) && fits;
    }
    require(fits || is_empty(), " has more than 2^63 - 1 elements");
  }

  template <class Stride>
  void set_strides(const Stride& stride) {
    for (int axis = 0; axis < rank; ++axis) {
      strides[axis] = any_number(stride(axis)).value;
    }
  }

  [[nodiscard]] bool is_empty() const {
    bool empty = false;
    for (int axis = 0; axis < rank; ++axis) {
      empty = empty || extents[axis] == 0;
    }
    return empty;
  }

  /// Returns how far the origin moves, in elements. That wraps around, like a new stride, only in a
  /// layout that is empty or does not fit in the address space.
  uint64_t slice(int axis, int64_t start, int64_t stop, int64_t step) {
    if (!require(axis >= 0, " was sliced along an axis that it lacks") ||
        !require(step != 0, " was sliced with a step of 0")) {
      return 0;
    }
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = extents[axis] + low;
    if (!require(start >= low && start <= high && stop >= low && stop <= high,
                 " was sliced beyond its extent")) {
      return 0;
    }
    const bool empty = step > 0 ? stop <= start : stop >= start;
    const auto stride = static_cast<uint64_t>(strides[axis]);
    extents[axis] = empty ? 0 : (stop - start - (step > 0 ? 1 : -1)) / step + 1;
    if (extents[axis] > 1) {
      strides[axis] = static_cast<int64_t>(stride * static_cast<uint64_t>(step));
    }
    return stride * static_cast<uint64_t>(start);
  }

  void permute(std::initializer_list<any_integer> order) {
    unsigned seen = 0;
    for (const any_number axis : order) {
      seen |= axis_in(rank, axis.value) >= 0 ? 1U << axis_in(rank, axis.value) : 0U;
    }
    if (require(order.size() == static_cast<size_t>(rank) && seen == (1U << rank) - 1,
                " was permuted by an order that does not name each axis once")) {
      const layout old = *this;
      for (int axis = 0; axis < rank; ++axis) {
        const int from = axis_in(rank, order.begin()[axis].value);
        extents[axis] = old.extents[from];
        strides[axis] = old.strides[from];
      }
    }
  }

  void window(int axis, int64_t size, int64_t step) {
    if (require(axis >= 0, " was cut into windows along an axis that it lacks") &&
        require(size >= 1 && step >= 1, " was cut into windows with a size or a step below 1") &&
        require(rank < max_rank, " has a rank outside 0 to 16")) {
      extents[rank] = size;
      strides[rank++] = strides[axis];
      extents[axis] = extents[axis] < size ? 0 : (extents[axis] - size) / step + 1;
      require(count() < largest_count, " has more than 2^63 - 1 elements");
      require(extents[axis] <= 1 || multiply_exactly(strides[axis], step, strides[axis]) ||
                  is_empty(),
              " does not fit in the address space");
    }
  }

  template <class Extent>
  void broadcast(int64_t axes, const Extent& extent) {
    layout target = *this;
    target.set_shape(axes, extent);
    if (!require(target.fault == nullptr, target.fault)) {
      return;
    }
    if (require(broadcasts_to(target), " was broadcast to a shape that does not fit it")) {
      target.set_strides([&](int axis) { return broadcast_stride(axis, target.rank); });
      target.is_broadcast = true;
    }
    become(target);
  }

  template <class Extent>
  void reshape(int64_t axes, const Extent& extent) {
    layout target = *this;
    int open = -1; // the axis that is given as -1
    for (int axis = 0; axis < smaller<int64_t>(axes, max_rank); ++axis) {
      if (const any_number given = extent(axis); given.value == -1 && !given.too_large) {
        require(stl::exchange(open, axis) < 0, " was reshaped with more than one extent of -1");
      }
    }
    target.set_shape(axes, [&](int axis) { return axis == open ? any_number(1) : extent(axis); });
    if (!require(target.fault == nullptr, target.fault)) {
      return;
    }
    if (open >= 0) {
      // Beside an extent of 0 any would do. This is the one that it would be with a 1 there.
      target.extents[open] =
          target.is_empty() ? count(1) / target.count(1) : count() / target.count();
    }
    if (require(target.count() == count(), " was reshaped to another number of elements")) {
      require(is_empty() || lend_strides(target), " was reshaped across a gap in its strides");
    } else if (open >= 0) {
      target.extents[open] = -1;
    }
    become(target);
  }

  /// The elements, at most 2^63 - 1, if each extent of 0 were `for_zero`.
  [[nodiscard]] int64_t count(int64_t for_zero = 0) const {
    int64_t items = 1;
    for (int axis = 0; axis < rank; ++axis) {
      if (!multiply_exactly(items, larger(extents[axis], for_zero), items)) {
        items = largest_count;
      }
    }
    return items;
  }

  /// Whether NumPy would broadcast this shape to that of `target`.
  [[nodiscard]] bool broadcasts_to(const layout& target) const {
    bool fits = rank <= target.rank;
    for (int axis = 0; axis < rank && fits; ++axis) {
      fits = extents[axis] == 1 || extents[axis] == target.extents[target.rank - rank + axis];
    }
    return fits;
  }

  [[nodiscard]] bool has_extents_of(const layout& other) const {
    return broadcasts_to(other) && other.broadcasts_to(*this);
  }

  /// The stride along `axis` once this is broadcast to `target_rank` axes.
  [[nodiscard]] int64_t broadcast_stride(int axis, int target_rank) const {
    const int own = axis - (target_rank - rank);
    return own < 0 || extents[own] == 1 ? 0 : strides[own];
  }

private:
  /// Takes a new shape, or if that has just been refused, keeps it for the message.
  void become(const layout& target) {
    if (fault == nullptr) {
      *this = target;
    } else {
      refused_rank = target.rank;
      for (int axis = 0; axis < target.rank; ++axis) {
        strides[axis] = target.extents[axis];
      }
    }
  }

  /// Gives a shape of as many elements the strides that visit these in the same order, if any do.
  bool lend_strides(layout& target) const {
    int own = rank;
    int64_t left = 1; // the elements still to give out, `stride` apart
    int64_t stride = 0;
    for (int axis = target.rank - 1; axis >= 0; --axis) {
      while (left % target.extents[axis] != 0) {
        --own;
        int64_t next = 0;
        if (left == 1) {
          stride = strides[own];
        } else if (extents[own] > 1 &&
                   (!multiply_exactly(stride, left, next) || next != strides[own])) {
          return false;
        }
        left *= extents[own];
      }
      target.strides[axis] = stride;
      left /= target.extents[axis];
      if (!multiply_exactly(stride, target.extents[axis], stride) && left > 1) {
        stride = largest_count; // it fits no address space, like the view that it came from
      }
    }
    return true;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_LAYOUT_HPP
