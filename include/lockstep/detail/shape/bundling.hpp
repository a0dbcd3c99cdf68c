// What `bundle` makes of a view.
#ifndef LOCKSTEP_DETAIL_SHAPE_BUNDLING_HPP
#define LOCKSTEP_DETAIL_SHAPE_BUNDLING_HPP
#pragma once

#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int most_bundle_elements = 32;

/// The axes that lie within an item.
struct bundling {
  layout whole; // the view as it was
  /// Of each element from the first, in row-major order.
  int64_t offsets[most_bundle_elements] = {};
  bool is_run = true; // whether they count up
  int alignment = 0;  // their low 4 bits, ORed

  /// Takes the last axes out of `shape`, which keeps any fault.
  bundling(layout& shape, const int* extents, int axes) : whole(shape) {
    bool fits = shape.rank >= axes;
    for (int axis = 0; axis < axes && fits; ++axis) {
      fits = shape.extents[shape.rank - axes + axis] == extents[axis];
    }
    if (!shape.require(fits, " was bundled with other extents than those of its last axes")) {
      return;
    }
    shape.rank -= axes;
    // Unsigned: the view has not been measured yet.
    for (int axis = axes - 1, filled = 1; axis >= 0; filled *= extents[axis--]) {
      for (int n = filled; n < filled * extents[axis]; ++n) {
        offsets[n] = static_cast<int64_t>(static_cast<uint64_t>(offsets[n - filled]) +
                                          static_cast<uint64_t>(whole.strides[shape.rank + axis]));
        is_run = is_run && offsets[n] == n;
        alignment |= static_cast<int>(offsets[n] & 15);
      }
    }
  }
};

/// Source is a view or a taken view. What it has left are the items' axes.
template <class Source, int Count>
struct bundled_view {
  static constexpr int bundle_elements = Count;
  Source items;
  bundling elements;
};

/// `shape` is the layout within `items`, which this changes.
template <int... Extents, class Source>
auto bundle_of(Source& items, layout& shape) {
  constexpr bool positive = sizeof...(Extents) > 0 && ((Extents > 0) && ...);
  constexpr bool few = (1.0 * ... * Extents) <= most_bundle_elements;
  static_assert(positive && few, "lockstep: bundle<N...>() takes the extents of the view's last "
                                 "axes, which make 1 to 32 elements");
  if constexpr (positive && few) {
    const int extents[] = {Extents...};
    const bundling elements(shape, extents, int{sizeof...(Extents)});
    return bundled_view<Source, (Extents * ...)>{items, elements};
  } else {
    return items;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_BUNDLING_HPP
