// Runs along one axis of a strided call, given by offsets. docs/segments.md is their manual.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_SEGMENTS_HPP
#  define LOCKSTEP_SEGMENTS_HPP

#  include "view.hpp"

LOCKSTEP_BEGIN

/// What the op gets for `segments`.
struct segment_place {
  detail::int64_t index;  // of the item's segment
  detail::int64_t offset; // of the item, from that segment's start
  detail::int64_t length;
};

/// Segment k is the items from `offsets[k]` up to `offsets[k + 1]` along `axis`, for k below
/// `count`. The offsets are read where and when the call runs. An item in no segment is skipped.
///
/// As an input of a strided call, it gives the op a `segment_place`.
template <class Offset>
struct segments {
  static_assert(::cuda::std::is_integral_v<Offset> && !::cuda::std::is_same_v<Offset, bool>,
                "lockstep: the offsets of segments must be a raw pointer to integers");

  template <class Pointer>
  segments(detail::any_integer along, [[maybe_unused]] Pointer bounds, detail::any_integer number)
      : axis(along.too_large ? detail::largest_count : along.value), count(number.value) {
    if constexpr (!::cuda::std::is_void_v<Offset>) {
      offsets = bounds;
    }
  }

  detail::int64_t axis;
  const Offset* offsets = nullptr;
  detail::int64_t count;
};
template <class Axis, class Pointer, class Count>
segments(Axis, Pointer, Count) -> segments<detail::pointee<Pointer>>;

/// An input of a strided call, or the target of a reduction, with an element for each segment.
/// `values` is a view of the call's rank, whose extent along the axis of `parts` is their count.
template <class Offset, class View>
struct per_segment {
  segments<Offset> parts;
  View values;
};
template <class Offset, class View>
per_segment(segments<Offset>, View) -> per_segment<Offset, View>;

LOCKSTEP_END

#endif // LOCKSTEP_SEGMENTS_HPP
