// Checks the operands of a call with segments, and lays them over that axis and all the others.
#ifndef LOCKSTEP_DETAIL_SEGMENT_BOX_HPP
#define LOCKSTEP_DETAIL_SEGMENT_BOX_HPP

#include "../shape/checks.hpp"
#include "operands.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A *column* is one place along all other axes. Track k of an item is its offset in `columns`,
/// plus its coordinate times `item_steps[k]`, plus its segment's number times `segment_steps[k]`.
/// The last track stands for the offsets, and is there only to be checked.
template <int K>
struct segmented_box {
  segment_facts parts{};
  layout offsets;
  operand_name owner{}; // the first operand that has the segments
  int64_t length = 0;   // of their axis
  box<K> column_box;
  int64_t item_steps[size_t{K}] = {};
  int64_t segment_steps[size_t{K}] = {};
  int leader = 0;
  /// Whether the leading view has its items closer along that axis than from column to column.
  bool runs_along = true;
};

/// A `per_segment` view has the call's shape, but for the count of segments along `axis`. An input
/// may broadcast along the others.
LOCKSTEP_FRUGAL inline status check_per_segment(layout expected, int axis,
                                                roster<strided_facts> operands, int k) {
  const layout& own = *operands[k].source;
  const bool is_target = operands.is_written(k);
  expected.extents[axis] = operands[k].parts->count;
  if (!suits(own, is_target)) {
    return refuse_view(own, operands.name(k));
  }
  const bool fits = own.rank == expected.rank && own.extents[axis] == expected.extents[axis] &&
                    (is_target ? own.has_extents_of(expected) : own.broadcasts_to(expected));
  return fits ? status{}
              : refusal(operands.name(k), " has ", expected.extents[axis], " segments along axis ",
                        int64_t{axis}, ", so its shape must be ", name_of(expected),
                        is_target ? "" : ", or have 1 on other axes", ", not ", name_of(own));
}

/// Finds the first operand that has segments, and checks all of them against it and the shape.
LOCKSTEP_FRUGAL inline status check_segments(int& first, const layout& shape,
                                             roster<strided_facts> operands) {
  first = -1;
  for (int k = 0; k < operands.slot_count; ++k) {
    const segment_facts* const own = operands[k].parts;
    if (own == nullptr) {
      continue;
    }
    first = first < 0 ? k : first;
    const segment_facts& all = *operands[first].parts;
    const int axis = axis_in(shape.rank, own->axis);
    if (axis < 0) {
      return refusal(operands.name(k), " has segments along the axis ", own->axis,
                     ", but the call's shape has rank ", int64_t{shape.rank});
    }
    if (own->count < 0 || own->count >= longest_span) {
      return refusal(operands.name(k),
                     " has a count of segments that is negative, or beyond the address space");
    }
    if (axis != axis_in(shape.rank, all.axis) || own->count != all.count ||
        !start_alike(own->offsets, all.offsets) || own->is_signed != all.is_signed) {
      return refusal(operands.name(k), " has other segments than ", operands.name(first),
                     ": all must have the same axis, offsets and count");
    }
    if (operands[k].source != nullptr) {
      if (status checked = check_per_segment(shape, axis, operands, k); !checked.ok()) {
        return checked;
      }
    }
  }
  return {};
}

/// Fills `cut` from a box of all items, in which `axis` is the segments', or -1 if it has one item.
template <int K>
LOCKSTEP_FRUGAL void cut_box(segmented_box<K>& cut, const box<K>& space, int axis,
                             const strided_facts* operands) {
  for (int k = 0; k < K && axis >= 0; ++k) {
    cut.item_steps[k] = operands[k].parts == nullptr ? space.strides[k][axis] : 0;
  }
  const int64_t index_step = operands[cut.leader].index_step;
  cut.column_box.append(space, axis < 0 ? ~0U : ~(1U << axis));
  cut.column_box.simplify(cut.leader, index_step);
  cut.runs_along = cut.column_box.count == 1 ||
                   (axis >= 0 && space.pace(cut.leader, axis, index_step) <
                                     cut.column_box.pace(cut.leader, 0, index_step));
}

/// Leaves `space` with all items, as far as the checks need them, or with a count of 0 if the call
/// has no segment or no column.
template <int K>
LOCKSTEP_FRUGAL status make_segmented_box(segmented_box<K>& cut, box<K>& space,
                                          fact_sheet<strided_facts, K>& facts) {
  space.count = 0;
  layout shape;
  int first = 0;
  if (status checked = find_shape(shape, facts.all(), nullptr); !checked.ok()) {
    return checked;
  }
  if (status checked = check_segments(first, shape, facts.all()); !checked.ok()) {
    return checked;
  }
  cut.parts = *facts.of[first].parts;
  cut.owner = facts.all().name(first);
  cut.leader = leading_view(facts.all());
  cut.offsets.set_shape(1, [&](int /*axis*/) { return cut.parts.count + 1; });
  facts.of[K - 1] = {cut.parts.offsets, nullptr, &cut.offsets};
  facts.of[K - 1].owner = first;

  // An empty axis still has its totals. No operand with items is touched then.
  const int axis = axis_in(shape.rank, cut.parts.axis);
  cut.length = stl::exchange(shape.extents[axis], larger<int64_t>(shape.extents[axis], 1));
  if (cut.parts.count == 0 || shape.is_empty()) {
    return {};
  }
  shape.set_shape(shape.rank, [&](int own) { return shape.extents[own]; });
  if (shape.fault != nullptr) {
    return refusal("the call's shape", shape.fault, " beside the axis of its segments");
  }
  int later_axes = 0;
  for (int own = axis + 1; own < shape.rank; ++own) {
    later_axes += shape.extents[own] > 1 ? 1 : 0;
  }
  for (int k = 0; k < K; ++k) {
    strided_facts& own = facts.of[k];
    if (own.parts != nullptr) {
      cut.segment_steps[k] =
          own.source != nullptr ? own.source->broadcast_stride(axis, shape.rank) : 1;
    } else if (cut.length == 0 && (own.shape != nullptr || own.picks == reach::bits)) {
      own = {};
    }
  }
  if (status checked = detail::lay_over(space, shape, facts.all()); !checked.ok()) {
    return checked;
  }
  detail::cut_box(cut, space, shape.extents[axis] > 1 ? later_axes : -1, facts.of);
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_BOX_HPP
