// Chooses how far a patch reaches along each axis.
#ifndef LOCKSTEP_DETAIL_PATCH_SHAPE_HPP
#define LOCKSTEP_DETAIL_PATCH_SHAPE_HPP

#include "../base/tuning.hpp"
#include "../shape/box.hpp"
#include "small_axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
class patch_shape {
public:
  int extents[axis_room];
  int items = 1;
  /// Neighbours along `overlap_axis` have `overlap_extent` in common.
  int overlap_axis = -1;
  int overlap_extent = 0;

  /// Doubles the shortest run of any operand, until the patch has about `most_items`. `worth` has
  /// what an item of a run counts for in each operand, or 0 if its runs do not matter. Cuts at
  /// multiples of `aligned_items` keep operands aligned.
  LOCKSTEP_FRUGAL patch_shape(const box<K>& space, const int* worth, int most_items,
                              int aligned_items)
      : space_(space) {
    for (int& extent : extents) {
      extent = 1;
    }
    unsigned closed = 0;
    for (int axis = 0; axis < space.rank; ++axis) {
      closed |= space.extents[axis] == 1 ? 1U << axis : 0;
    }
    while (closed + 1 != 1U << space.rank && items <= most_items - most_items / 5) {
      const int axis = neediest_axis(worth, closed);
      closed |= grow(axis, most_items) ? 0 : 1U << axis;
    }
    int longest = 0;
    for (int axis = 0; axis < space.rank; ++axis) {
      if (extents[axis] == 1) {
        continue;
      }
      even_out(axis, aligned_items);
      longest =
          extents[longest] == 1 || patches_along(axis) > patches_along(longest) ? axis : longest;
    }
    if (items <= most_items - most_items / 5 && !is_whole(longest)) {
      grow(longest, most_items);
    }
  }

  [[nodiscard]] bool is_whole(int axis) const { return extents[axis] == space_.extents[axis]; }
  [[nodiscard]] int patches_along(int axis) const {
    return divide_up(static_cast<int>(space_.extents[axis]) - (extents[axis] - step(axis)),
                     step(axis));
  }
  [[nodiscard]] int step(int axis) const {
    return extents[axis] - (axis == overlap_axis ? overlap_extent : 0);
  }
  /// What the last patch along an axis lacks.
  [[nodiscard]] int lack(int axis) const {
    return (patches_along(axis) - 1) * step(axis) + extents[axis] -
           static_cast<int>(space_.extents[axis]);
  }

  void overlap(int axis, int apart, int common) {
    overlap_axis = axis;
    overlap_extent = common;
    resize(axis, apart + common);
  }

  /// A bit for each axis along which the patch has several items.
  [[nodiscard]] unsigned long_axes() const {
    unsigned axes = 0;
    for (int axis = 0; axis < space_.rank; ++axis) {
      axes |= extents[axis] > 1 ? 1U << axis : 0;
    }
    return axes;
  }

private:
  /// The first open axis, unless the run of some operand ends at another.
  [[nodiscard]] int neediest_axis(const int* worth, unsigned closed) const {
    int neediest = 0;
    while ((closed >> neediest & 1) != 0) {
      ++neediest;
    }
    int64_t shortest = largest_count;
    for (int k = K - 1; k >= 0; --k) {
      const int axis = worth[k] > 0 ? space_.fastest_axis(k, ~closed) : -1;
      int64_t run = worth[k];
      for (int other = 0; other < space_.rank && axis >= 0; ++other) {
        const int64_t stride = absolute(space_.strides[k][other]);
        run *= stride <= absolute(space_.strides[k][axis]) ? extents[other] : 1;
      }
      if (axis >= 0 && run < shortest) {
        shortest = run;
        neediest = axis;
      }
    }
    return neediest;
  }

  /// Returns whether the axis may grow again. One that is nearly whole is taken whole.
  LOCKSTEP_FRUGAL bool grow(int axis, int most_items) {
    const int64_t now = extents[axis];
    const int64_t whole = space_.extents[axis];
    int64_t room =
        now == 1 && long_count_ == max_small_axes ? 1 : most_items / (items / extents[axis]);
    for (int k = 0; k < K && !is_narrow_; ++k) {
      const int64_t* strides = space_.strides[k];
      int64_t reach = box<K>::narrow_limit; // offsets within a patch fit 32 bits
      for (int other = 0; other < space_.rank; ++other) {
        reach -= other != axis ? absolute(strides[other]) * (extents[other] - 1) : 0;
      }
      room = smaller(room, 1 + reach / larger<int64_t>(absolute(strides[axis]), 1));
    }
    const int64_t grain = larger((1 << floor_log2(extents[axis])) / 4, 1);
    resize(axis, whole <= smaller(4 * now, room)
                     ? whole
                     : larger(smaller(2 * now, room) / grain * grain, now));
    long_count_ += now == 1 && extents[axis] > 1 ? 1 : 0;
    return extents[axis] == 2 * now && !is_whole(axis);
  }

  /// Patches of about equal size, cut where the next one is aligned like the first.
  void even_out(int axis, int aligned_items) {
    const int64_t even = divide_up(static_cast<int>(space_.extents[axis]), patches_along(axis));
    int64_t finest = largest_count;
    for (const int64_t* strides : space_.strides) {
      finest = strides[axis] != 0 ? smaller(finest, strides[axis] & -strides[axis]) : finest;
    }
    const int64_t grain = larger<int64_t>(aligned_items / finest, 1);
    resize(axis, smaller<int64_t>(round_up(even, grain), extents[axis]));
  }

  void resize(int axis, int64_t extent) {
    items = items / extents[axis] * static_cast<int>(extent);
    extents[axis] = static_cast<int>(extent);
  }

  const box<K>& space_;
  bool is_narrow_ = space_.is_narrow();
  int long_count_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_SHAPE_HPP
