// Turns one index into an offset for each of K operands, with one division for each axis.
#ifndef LOCKSTEP_DETAIL_SHAPE_AXES_HPP
#define LOCKSTEP_DETAIL_SHAPE_AXES_HPP
#pragma once

#include "../../fast_divide_by_constant.hpp"
#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

using divider = fast_divide_by_constant<uint32_t>;

inline divider divider_for(int64_t n) {
  return divider{static_cast<uint32_t>(n)};
}

LOCKSTEP_HOST_DEVICE int count_of(const divider& by) {
  return static_cast<int>(by.divisor());
}

/// For a number that is not negative.
LOCKSTEP_DEVICE divmod_result<int> split(const divider& by, int n) {
  const divmod_result<uint32_t> parts = by.divmod(static_cast<uint32_t>(n));
  return {static_cast<int>(parts.quotient), static_cast<int>(parts.remainder)};
}

/// Offsets count elements. They are unsigned so that steps past an operand's end may wrap; those of
/// real items fit the signed type.
template <int K, class Offset = uint32_t>
struct offsets {
  Offset of[size_t{K}];

  /// As the place of each target.
  LOCKSTEP_DEVICE int64_t operator()(size_t slot) const {
    return static_cast<stl::make_signed_t<Offset>>(of[slot]);
  }

  LOCKSTEP_DEVICE void advance(Offset count, const offsets& step) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      of[k] += count * step.of[k];
    }
  }
};

template <int K, class Offset = uint32_t>
struct table_axis {
  divider extent;
  offsets<K, Offset> step;

  /// Takes the coordinate along this axis out of `index`, and moves `at` there.
  LOCKSTEP_DEVICE uint32_t peel(uint32_t& index, offsets<K, Offset>& at) const {
    const divmod_result<uint32_t> parts = extent.divmod(index);
    at.advance(parts.remainder, step);
    index = parts.quotient;
    return parts.remainder;
  }
};

/// For extents below 2^32. The box may have fewer tracks.
template <int Tracks, class Offset, template <int> class Box, int K>
void fill_axes(table_axis<Tracks, Offset>* axes, const Box<K>& space) {
  for (int axis = 0; axis < space.rank; ++axis) {
    axes[axis].extent = divider_for(space.extents[axis]);
    for (int k = 0; k < K; ++k) {
      axes[axis].step.of[k] = static_cast<Offset>(space.strides[k][axis]);
    }
  }
}

template <int K, class Offset = uint32_t>
struct located {
  offsets<K, Offset> at;
  uint32_t x; // the coordinates along axes 0 and 1
  uint32_t y;
};

/// At least three axes, the fastest first.
template <int K, class Offset = uint32_t>
struct axis_table {
  int rank;
  table_axis<K, Offset> axes[max_rank];

  LOCKSTEP_DEVICE located<K, Offset> locate(uint32_t index) const {
    located<K, Offset> result{};
    result.x = axes[0].peel(index, result.at);
    result.y = axes[1].peel(index, result.at);
    LOCKSTEP_NO_UNROLL
    for (int a = 2; a < rank - 1; ++a) {
      axes[a].peel(index, result.at);
    }
    result.at.advance(index, axes[rank - 1].step);
    return result;
  }

  /// For a table whose other axes have an extent of 1.
  LOCKSTEP_DEVICE offsets<K, Offset> along_first(uint32_t index) const {
    offsets<K, Offset> at{};
    at.advance(index, axes[0].step);
    return at;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_AXES_HPP
