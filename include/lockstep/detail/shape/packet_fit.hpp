// How packets along axis 0 would lie in each operand of a box.
#ifndef LOCKSTEP_DETAIL_SHAPE_PACKET_FIT_HPP
#define LOCKSTEP_DETAIL_SHAPE_PACKET_FIT_HPP
#pragma once

#include "../base/tuning.hpp"
#include "box.hpp"
#include "bundling.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
struct packet_fit {
  const box<K>& space;
  const strided_facts* operands;
  int inputs;

  [[nodiscard]] bool is_dense(int k) const {
    int64_t items = 1;
    for (int axis = 0; axis < space.rank; ++axis) {
      if (space.extents[axis] != 1 && space.strides[k][axis] != items) {
        return false;
      }
      items *= space.extents[axis];
    }
    return true;
  }

  /// The first carried output that runs along axis 0, or -1.
  [[nodiscard]] int leading_output() const {
    for (int k = inputs; k < K; ++k) {
      if (operands[k].carried && space.strides[k][0] == 1) {
        return k;
      }
    }
    return -1;
  }

  /// How many consecutive items there are, before a carried operand would rather go along a later
  /// axis than along the next.
  [[nodiscard]] int64_t items_in_order(int k) const {
    int64_t items = 1;
    for (int axis = 0; axis < space.rank && operands[k].carried; ++axis) {
      if (space.strides[k][axis] != 0 && space.fastest_axis(k, ~0U << axis) > axis) {
        return items;
      }
      items *= space.extents[axis];
    }
    return longest_span / 64;
  }

  /// Whether some input's packets have to be assembled from narrow elements.
  [[nodiscard]] bool gathers_narrow(int items) const {
    return any([&](int k, const strided_facts& operand) {
      return k < inputs && operand.carried && operand.size < 4 && !is_whole(k, items);
    });
  }

  [[nodiscard]] bool has_addressed() const {
    return any([](int /*k*/, const strided_facts& operand) { return is_scattered(operand); });
  }

  /// Whether the packets of some taken, added or padded tensor would move item by item.
  [[nodiscard]] bool scatters(int items) const {
    return any([&](int k, const strided_facts& operand) {
      const int64_t step = space.strides[k][0];
      return operand.picks == reach::indices ? step != 0
             : operand.picks == reach::edges ? step != 0 && step != 1
             : operand.is_padded             ? step != 1 || operand.has_far_edges
                                             : is_scattered(operand) && !is_one_access(k, items);
    });
  }

  /// Whether tensor k has the same element for several items.
  [[nodiscard]] bool repeats(int k) const {
    bool found = false;
    for (int axis = 0; axis < space.rank; ++axis) {
      found = found || (space.strides[k][axis] == 0 && space.extents[axis] > 1);
    }
    return found;
  }

  /// The most bytes in a row of a taken view, among those that `counts`.
  template <class Counts>
  [[nodiscard]] int64_t taken_row_bytes(const Counts& counts) const {
    int size = 0;
    for (int k = 0; k < K; ++k) {
      if (operands[k].picks == reach::taken && space.strides[k][0] == 1 && counts(k)) {
        size = larger(size, operands[k].size);
      }
    }
    return space.extents[0] * size;
  }

  /// Whether each index picks a line of memory or more.
  [[nodiscard]] bool has_long_rows() const {
    return taken_row_bytes([](int /*k*/) { return true; }) >= cache_line_bytes;
  }

  /// Whether output k has gaps so often that many of its lines of memory are written in part.
  [[nodiscard]] bool splits_sectors(int k) const {
    int64_t run = 1;
    for (unsigned axes = space.varying_axes(k);
         operands[k].carried && axes != 0 && run * operands[k].size < long_run_bytes;) {
      const int axis = space.fastest_axis(k, axes);
      if (absolute(space.strides[k][axis]) != run) {
        return run * operands[k].size % sector_bytes != 0 ||
               space.strides[k][axis] * operands[k].size % sector_bytes != 0;
      }
      run *= space.extents[axis];
      axes &= ~(1U << axis);
    }
    return false;
  }

  /// Whether prefetching operand k pays.
  [[nodiscard]] bool streams(int k) const {
    bool streams = absolute(space.strides[k][0]) == 1;
    if (operands[k].picks == reach::taken || operands[k].picks == reach::indices) {
      return (streams || operands[k].picks == reach::indices) && has_long_rows();
    }
    return streams && !repeats(k);
  }

  /// Whether each packet is contiguous and aligned in tensor k.
  [[nodiscard]] bool is_whole(int k, int items) const {
    const bool dense = is_dense(k);
    return (dense || (space.strides[k][0] == 1 && space.extents[0] % items == 0)) &&
           is_aligned(k, dense ? 1 : space.rank, items);
  }

  /// The same, or it is one element of an input. A bundle may be a run, or have such a packet for
  /// each of its elements. A padded view sees to its own alignment.
  [[nodiscard]] LOCKSTEP_FRUGAL bool is_one_access(int k, int items) const {
    const strided_facts& operand = operands[k];
    if (operand.is_padded || (k < inputs && space.strides[k][0] == 0)) {
      return true;
    }
    if (operand.bundle <= 1) {
      return is_whole(k, items);
    }
    if (space.strides[k][0] == 1) {
      return is_whole(k, items) &&
             operand.bundled->alignment * operand.size % access_width(items * operand.size) == 0;
    }
    const int elements = items * operand.bundle;
    return space.strides[k][0] == operand.bundle && operand.bundled->is_run &&
           is_aligned(k, space.rank, elements);
  }

private:
  [[nodiscard]] bool is_aligned(int k, int axes, int elements) const {
    const strided_facts& operand = operands[k];
    return space.is_aligned(k, operand, axes, elements) &&
           operand.index_alignment * operand.size % access_width(elements * operand.size) == 0;
  }
  template <class Test>
  [[nodiscard]] bool any(const Test& test) const {
    for (int k = 0; k < K; ++k) {
      if (test(k, operands[k])) {
        return true;
      }
    }
    return false;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_PACKET_FIT_HPP
