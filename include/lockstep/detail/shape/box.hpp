// The index space of a strided call, and the steps that simplify it.
#ifndef LOCKSTEP_DETAIL_SHAPE_BOX_HPP
#define LOCKSTEP_DETAIL_SHAPE_BOX_HPP
#pragma once

#include "../core/facts.hpp"
#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Operand k of the item at coordinates c has the offset
/// `origins[k] + sum(c[a] * strides[k][a])`. Axis 0 is the fastest.
template <int K>
struct box {
  /// The most that fits 32 bits, with room for a tile beyond the last item.
  static constexpr int64_t narrow_limit = 0x7fff'ffff - (1 << 20);

  int rank = 0;
  int64_t count = 1;
  int64_t extents[axis_room];
  int64_t origins[size_t{K}] = {};
  int64_t strides[size_t{K}][axis_room];

  void swap_axes(int a, int b) {
    stl::swap(extents[a], extents[b]);
    for (int64_t* own : strides) {
      stl::swap(own[a], own[b]);
    }
  }

  /// Has operand `leader` run forward and in memory order, then merges axes.
  LOCKSTEP_FRUGAL void simplify(int leader, int64_t index_step = 0) {
    for (int axis = 0; axis < rank; ++axis) {
      if (strides[leader][axis] < 0) {
        reverse(axis);
      }
    }
    sort_axes(leader, index_step);
    merge_axes();
  }

  /// How far apart in memory an axis takes operand k. If that has indices, its stride of 0 stands
  /// for `index_step`.
  [[nodiscard]] int64_t pace(int k, int axis, int64_t index_step) const {
    return strides[k][axis] != 0 ? absolute(strides[k][axis])
           : index_step > 0      ? index_step
                                 : largest_count;
  }

  void sort_axes(int leader, int64_t index_step) {
    for (int axis = 1; axis < rank; ++axis) {
      for (int at = axis; at > 0 && pace(leader, at, index_step) < pace(leader, at - 1, index_step);
           --at) {
        swap_axes(at, at - 1);
      }
    }
  }

  /// Merges the axes that every operand continues across. At least one axis remains.
  void merge_axes() {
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

  /// Whether operand k's origin, and its steps along axes 1 to `axes`, suit a packet.
  [[nodiscard]] bool is_aligned(int k, const operand_facts& operand, int axes,
                                int packet_items) const {
    const auto size = static_cast<uint64_t>(operand.size);
    uint64_t bits = operand.address + static_cast<uint64_t>(origins[k]) * size;
    for (int axis = 1; axis < axes; ++axis) {
      bits |= static_cast<uint64_t>(strides[k][axis]) * size;
    }
    return packet_items == 1 ||
           bits % static_cast<uint64_t>(access_width(packet_items * operand.size)) == 0;
  }

  // Sets of axes have a bit for each.

  [[nodiscard]] int64_t count_of(unsigned axes) const {
    int64_t items = 1;
    for (int axis = 0; axis < rank; ++axis) {
      items *= (axes >> axis & 1) != 0 ? extents[axis] : 1;
    }
    return items;
  }

  [[nodiscard]] unsigned varying_axes(int k) const {
    unsigned axes = 0;
    for (int axis = 0; axis < rank; ++axis) {
      axes |= strides[k][axis] != 0 && extents[axis] > 1 ? 1U << axis : 0;
    }
    return axes;
  }

  /// That of `axes` along which operand k varies in the shortest steps, or -1.
  [[nodiscard]] int fastest_axis(int k, unsigned axes) const {
    int fastest = -1;
    for (int axis = 0; axis < rank; ++axis) {
      if ((axes >> axis & 1) != 0 && strides[k][axis] != 0 && extents[axis] > 1 &&
          (fastest < 0 || absolute(strides[k][axis]) < absolute(strides[k][fastest]))) {
        fastest = axis;
      }
    }
    return fastest;
  }

  [[nodiscard]] bool has_same_steps(int a, int b) const {
    bool same = true;
    for (int axis = 0; axis < rank; ++axis) {
      same = same && strides[a][axis] == strides[b][axis];
    }
    return same;
  }

  [[nodiscard]] int64_t greatest_offset(int k) const {
    int64_t offset = origins[k];
    for (int axis = 0; axis < rank; ++axis) {
      offset += larger<int64_t>(strides[k][axis], 0) * (extents[axis] - 1);
    }
    return offset;
  }

  /// Whether operand k has every element between its lowest and its highest.
  [[nodiscard]] bool is_gapless(int k) const {
    int64_t covered = 1;
    for (unsigned axes = varying_axes(k); axes != 0;) {
      const int axis = fastest_axis(k, axes);
      if (absolute(strides[k][axis]) > covered) {
        return false;
      }
      covered += absolute(strides[k][axis]) * (extents[axis] - 1);
      axes &= ~(1U << axis);
    }
    return true;
  }

  /// Adds those `axes` of `other` whose extent is above 1.
  LOCKSTEP_FRUGAL void append(const box& other, unsigned axes) {
    for (int axis = 0; axis < other.rank; ++axis) {
      if ((axes >> axis & 1) != 0 && other.extents[axis] > 1) {
        for (int k = 0; k < K; ++k) {
          strides[k][rank] = other.strides[k][axis];
        }
        extents[rank++] = other.extents[axis];
        count *= other.extents[axis];
      }
    }
  }

  /// Adds axes of extent 1.
  void pad_to(int axes) {
    for (; rank < axes; ++rank) {
      extents[rank] = 1;
      for (int64_t* own : strides) {
        own[rank] = 0;
      }
    }
  }

  /// Gives operand k the same offset for every item.
  void hold_still(int k) {
    for (int axis = 0; axis < rank; ++axis) {
      strides[k][axis] = 0;
    }
  }

  /// Whether every index and offset is proved to fit 32 bits.
  [[nodiscard]] bool is_narrow() const { return axis_to_cut(~0U, narrow_limit, narrow_limit) < 0; }

  /// One of `axes`, if over them alone an operand's offsets or the count pass these limits. Else
  /// -1.
  [[nodiscard]] int axis_to_cut(unsigned axes, int64_t most_span, int64_t most_items) const {
    const auto steps = [&](int axis) { return (axes >> axis & 1) != 0 ? extents[axis] - 1 : 0; };
    for (const int64_t* own : strides) {
      const auto span = [&](int axis) { return absolute(own[axis]) * steps(axis); };
      int64_t total = 0;
      int widest = 0;
      for (int axis = 0; axis < rank; ++axis) {
        total += span(axis);
        widest = span(axis) > span(widest) ? axis : widest;
      }
      if (total > most_span) {
        return widest;
      }
    }
    int outermost = rank - 1;
    while (outermost > 0 && steps(outermost) == 0) {
      --outermost;
    }
    return count_of(axes) > most_items ? outermost : -1;
  }

  [[nodiscard]] box half(int axis, bool second) const {
    // A round cut keeps the second part as aligned as the first.
    const int64_t middle = extents[axis] / 2;
    const int64_t cut = middle >= 256 ? middle / 256 * 256 : middle;
    return second ? part(axis, cut, extents[axis] - cut) : part(axis, 0, cut);
  }

private:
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

/// The elements of one view, without its axes of extent 1.
inline box<1> box_of(const layout& view) {
  box<1> own;
  for (int axis = 0; axis < view.rank; ++axis) {
    if (view.extents[axis] > 1) {
      own.strides[0][own.rank] = view.strides[axis];
      own.extents[own.rank++] = view.extents[axis];
    }
  }
  return own;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_BOX_HPP
