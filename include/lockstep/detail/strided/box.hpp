// The index space of a strided call, and the steps that simplify it.
#ifndef LOCKSTEP_DETAIL_STRIDED_BOX_HPP
#define LOCKSTEP_DETAIL_STRIDED_BOX_HPP

#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Operand k of the item at coordinates c has the offset
/// `origins[k] + sum(c[a] * strides[k][a])`. Axis 0 is the fastest.
template <int K>
struct box {
  int rank = 0;
  int64_t count = 1;
  int64_t extents[max_rank];
  int64_t origins[size_t{K}] = {};
  int64_t strides[size_t{K}][max_rank];

  void swap_axes(int a, int b) {
    stl::swap(extents[a], extents[b]);
    for (int64_t* own : strides) {
      stl::swap(own[a], own[b]);
    }
  }

  /// Walks operand `leader` forward and in memory order, then merges the axes that every operand
  /// continues across. At least one axis remains.
  void simplify(int leader) {
    const auto key = [&](int axis) {
      return strides[leader][axis] == 0 ? largest_count : strides[leader][axis];
    };
    for (int axis = 0; axis < rank; ++axis) {
      if (strides[leader][axis] < 0) {
        reverse(axis);
      }
      for (int at = axis; at > 0 && key(at) < key(at - 1); --at) {
        swap_axes(at, at - 1);
      }
    }
    int kept = 0;
    for (int axis = 1; axis < rank; ++axis) {
      if (continues(kept, axis)) {
        extents[kept] *= extents[axis];
      } else {
        swap_axes(++kept, axis);
      }
    }
    if (rank == 0) {
      extents[0] = 1;
      for (int64_t* own : strides) {
        own[0] = 1;
      }
    }
    rank = kept + 1;
  }

  /// Calls `visit` with parts that cover this box, in each of which every index and offset is
  /// proved to fit 32 bits. Nearly always that is the box itself. Stops when `visit` returns false.
  template <class Visit>
  bool for_each_narrow_part(const Visit& visit) const {
    const int axis = axis_to_cut();
    if (axis < 0) {
      return visit(*this);
    }
    // A round cut keeps the second part as aligned as the first.
    const int64_t half = extents[axis] / 2;
    const int64_t cut = half >= 256 ? half / 256 * 256 : half;
    return part(axis, 0, cut).for_each_narrow_part(visit) &&
           part(axis, cut, extents[axis] - cut).for_each_narrow_part(visit);
  }

private:
  /// Leaves room for a tile beyond the last item.
  static constexpr int64_t narrow_limit = 0x7fff'ffff - (1 << 20);

  void reverse(int axis) {
    for (int k = 0; k < K; ++k) {
      origins[k] += (extents[axis] - 1) * strides[k][axis];
      strides[k][axis] = -strides[k][axis];
    }
  }

  [[nodiscard]] bool continues(int inner, int outer) const {
    for (const int64_t* own : strides) {
      int64_t next = 0;
      if (!multiply_exactly(own[inner], extents[inner], next) || next != own[outer]) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] int axis_to_cut() const {
    for (const int64_t* own : strides) {
      const auto span = [&](int axis) { return absolute(own[axis]) * (extents[axis] - 1); };
      int64_t total = 0;
      int widest = 0;
      for (int axis = 0; axis < rank; ++axis) {
        total += span(axis);
        widest = span(axis) > span(widest) ? axis : widest;
      }
      if (total > narrow_limit) {
        return widest;
      }
    }
    int outermost = rank - 1;
    while (outermost > 0 && extents[outermost] == 1) {
      --outermost;
    }
    return count > narrow_limit ? outermost : -1;
  }

  [[nodiscard]] box part(int axis, int64_t start, int64_t length) const {
    box result = *this;
    result.count = count / extents[axis] * length;
    result.extents[axis] = length;
    for (int k = 0; k < K; ++k) {
      result.origins[k] += start * strides[k][axis];
      result.strides[k][axis] = length == 1 ? 0 : strides[k][axis];
    }
    return result;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_BOX_HPP
