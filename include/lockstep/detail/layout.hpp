// The extents and strides of a view, apart from its element type.
#ifndef LOCKSTEP_DETAIL_LAYOUT_HPP
#define LOCKSTEP_DETAIL_LAYOUT_HPP

#include "basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int max_rank = 16;

/// These set `result` and return true, unless it would overflow.
inline bool add_exactly(int64_t a, int64_t b, int64_t& result) {
  return !__builtin_add_overflow(a, b, &result);
}
inline bool multiply_exactly(int64_t a, int64_t b, int64_t& result) {
  return !__builtin_mul_overflow(a, b, &result);
}

/// An extent or stride given as any integer type.
struct index_value {
  template <class Integer, stl::enable_if_t<stl::is_integral_v<Integer>, int> = 0>
  index_value(Integer n) : value(static_cast<int64_t>(n)) {} // NOLINT(bugprone-signed-char-misuse)
  int64_t value;
};

struct layout {
  int rank = 0;
  int memory = any_memory;
  /// The first thing that went wrong while the view was built. The call that gets the view reports
  /// it.
  const char* fault = nullptr;
  int64_t extents[max_rank] = {};
  int64_t strides[max_rank] = {};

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
    bool empty = false;
    for (int axis = rank - 1; axis >= 0; --axis) {
      extents[axis] = extent(axis);
      strides[axis] = items;
      require(extents[axis] >= 0, " has a negative extent");
      fits = multiply_exactly(items, extents[axis], items) && fits;
      empty = empty || extents[axis] == 0;
    }
    require(fits || empty, " has more than 2^63 - 1 elements");
  }

  template <class Stride>
  void set_strides(const Stride& stride) {
    for (int axis = 0; axis < rank; ++axis) {
      strides[axis] = stride(axis);
    }
  }

  /// Whether NumPy would broadcast this shape to that of `target`.
  [[nodiscard]] bool broadcasts_to(const layout& target) const {
    bool fits = rank <= target.rank;
    for (int axis = 0; axis < rank && fits; ++axis) {
      fits = extents[axis] == 1 || extents[axis] == target.extents[target.rank - rank + axis];
    }
    return fits;
  }

  /// The stride along `axis` once this is broadcast to `target_rank` axes.
  [[nodiscard]] int64_t broadcast_stride(int axis, int target_rank) const {
    const int own = axis - (target_rank - rank);
    return own < 0 || extents[own] == 1 ? 0 : strides[own];
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAYOUT_HPP
