// Whether strided operands share bytes.
#ifndef LOCKSTEP_DETAIL_SHAPE_OVERLAP_HPP
#define LOCKSTEP_DETAIL_SHAPE_OVERLAP_HPP
#pragma once

#include "reachable_sums.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Matrices are always decided: at worst their trials grow with their items.
inline int64_t most_trials(int rank) {
  return rank <= 2 ? largest_count : 1 << 20;
}

/// For operands that have been measured, and whose spans meet.
LOCKSTEP_RARE inline verdict overlaps(const footprint& a, const footprint& b) {
  // The address of an element of a, less that of an element of b.
  reachable_sums difference;
  for (int axis = 0; axis < a.rank; ++axis) {
    difference.add(a.strides[axis] * a.size, 0, a.extents[axis] - 1);
  }
  for (int axis = 0; axis < b.rank; ++axis) {
    difference.add(-b.strides[axis] * b.size, 0, b.extents[axis] - 1);
  }
  const auto apart = static_cast<int64_t>(a.address - b.address);
  return difference.reaches(1 - a.size - apart, b.size - 1 - apart,
                            most_trials(larger(a.rank, b.rank)));
}

/// Whether two items are the same element. Every extent is above 1.
LOCKSTEP_FRUGAL inline verdict repeats(const int64_t* strides, int rank, const int64_t* extents) {
  const auto length = [strides](int axis) { return absolute(strides[axis]); };
  for (int axis = 0; axis < rank; ++axis) {
    // Look for two items that differ along this axis, and along none with a longer stride.
    const auto is_inner = [&](int other) {
      return length(other) < length(axis) || (length(other) == length(axis) && other < axis);
    };
    int64_t inner_span = 0;
    for (int other = 0; other < rank; ++other) {
      inner_span += is_inner(other) ? length(other) * (extents[other] - 1) : 0;
    }
    if (length(axis) > inner_span) {
      continue;
    }
    reachable_sums difference;
    difference.add(strides[axis], 1, extents[axis] - 1);
    for (int other = 0; other < rank; ++other) {
      difference.add(is_inner(other) ? strides[other] : 0, 1 - extents[other], extents[other] - 1);
    }
    if (const verdict found = difference.reaches(0, 0, most_trials(rank)); found != verdict::no) {
      return found;
    }
  }
  return verdict::no;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_OVERLAP_HPP
