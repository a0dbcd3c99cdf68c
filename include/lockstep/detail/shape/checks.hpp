// Turns the operands of a strided call into a box, or refuses them.
#ifndef LOCKSTEP_DETAIL_SHAPE_CHECKS_HPP
#define LOCKSTEP_DETAIL_SHAPE_CHECKS_HPP
#pragma once

#include "box_bytes.hpp"
#include "row_axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The first view among the outputs that has all the items, else the input with the most elements.
LOCKSTEP_FRUGAL inline int leading_view(roster<strided_facts> operands) {
  for (int k = operands.inputs; k < operands.slot_count; ++k) {
    if (operands[k].shape != nullptr && !condenses(operands[k])) {
      return k;
    }
  }
  int leader = -1;
  double most = -1;
  for (int k = 0; k < operands.inputs; ++k) {
    const layout* shape = operands[k].shape;
    double elements = shape != nullptr ? 1 : -1;
    for (int axis = 0; shape != nullptr && axis < shape->rank; ++axis) {
      const bool varies = shape->strides[axis] != 0 || operands[k].picks == reach::taken;
      elements *= varies ? static_cast<double>(shape->extents[axis]) : 1;
    }
    leader = elements > most ? k : leader;
    most = larger(most, elements);
  }
  return leader;
}

/// The shape that inputs would broadcast to, for a call that has no view to write.
LOCKSTEP_FRUGAL inline layout joint_shape(roster<strided_facts> operands) {
  int rank = 0;
  for (int k = 0; k < operands.inputs; ++k) {
    rank = operands[k].shape != nullptr ? larger(rank, operands[k].shape->rank) : rank;
  }
  layout joint;
  joint.set_shape(rank, [&](int axis) {
    for (int k = 0; k < operands.inputs; ++k) {
      const layout* shape = operands[k].shape;
      const int own = shape != nullptr ? axis - (rank - shape->rank) : -1;
      if (own >= 0 && shape->extents[own] != 1) {
        return shape->extents[own];
      }
    }
    return int64_t{1};
  });
  return joint;
}

inline shape_name name_of(const layout& shape) {
  return {shape.extents, shape.rank};
}

/// Whether nothing is wrong with one view on its own.
inline bool suits(const layout& view, bool is_written) {
  return view.fault == nullptr && !(view.read_only && is_written);
}

LOCKSTEP_RARE inline status refuse_view(const layout& view, operand_name name) {
  if (view.refused_rank >= 0) {
    return refusal(name, view.fault, ": ", name_of(view), " to ",
                   shape_name{view.strides, view.refused_rank});
  }
  return refusal(name, view.fault != nullptr ? view.fault : " is read-only");
}

/// Names two inputs that disagree, in a call that has no view to write.
LOCKSTEP_RARE inline status check_inputs_agree(roster<strided_facts> operands,
                                               const status& otherwise) {
  for (int k = 0; k < operands.inputs; ++k) {
    for (int other = 0; other < k; ++other) {
      const layout* a = operands[k].shape;
      const layout* b = operands[other].shape;
      const strided_facts pair[] = {operands[k], operands[other]};
      if (a != nullptr && b != nullptr && !b->broadcasts_to(joint_shape({pair, 2, 2}))) {
        return refusal(operands.name(k), " does not broadcast with ", operands.name(other), ": ",
                       name_of(*a), " and ", name_of(*b));
      }
    }
  }
  return otherwise;
}

/// A view target has the call's rank, and the shape of any before it.
LOCKSTEP_FRUGAL inline status check_target_shape(const layout& shape,
                                                 roster<strided_facts> operands, int slot) {
  const layout& own = *operands[slot].shape;
  if (own.rank != shape.rank || !own.broadcasts_to(shape)) {
    return refusal(operands.name(slot),
                   " must have the call's shape, with 1 for each reduced axis: ", name_of(own),
                   " for ", name_of(shape));
  }
  for (int k = operands.inputs; k < slot; ++k) {
    if (is_view_target(operands[k]) && !own.has_extents_of(*operands[k].shape)) {
      return refusal(operands.name(slot),
                     " differs in shape from the targets before it: ", name_of(own), ", not ",
                     name_of(*operands[k].shape));
    }
  }
  return {};
}

/// `spanned` has a bit for each axis that `across` names.
LOCKSTEP_FRUGAL inline status check_per_row(const layout& shape, const layout& own,
                                            operand_name name, unsigned spanned) {
  if (shape.rank == 0) {
    return refusal(name, " is per_row, but the call's shape has rank 0, and so no rows");
  }
  layout expected = shape;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const bool is_spanned = spanned != 0 ? (spanned >> axis & 1) != 0 : axis == shape.rank - 1;
    expected.extents[axis] = is_spanned ? 1 : shape.extents[axis];
  }
  expected.rank -= spanned == 0 && own.rank < shape.rank ? 1 : 0;
  if (!own.has_extents_of(expected)) {
    return spanned != 0 ? refusal(name, " is per_row, so its shape must be ", name_of(expected),
                                  ", not ", name_of(own))
                        : refusal(name, " is per_row, so its shape must be ",
                                  shape_name{expected.extents, shape.rank - 1}, " or ",
                                  shape_name{expected.extents, shape.rank}, ", not ", name_of(own));
  }
  return shape.is_empty() && !own.is_empty()
             ? refusal(name, " is per_row, but the rows have no items")
             : status{};
}

/// Whether an ordinary output has one element for each row of an input.
LOCKSTEP_RARE inline bool lacks_per_row(roster<strided_facts> operands) {
  for (int k = operands.inputs; k < operands.slot_count; ++k) {
    const layout* const own = condenses(operands[k]) ? nullptr : operands[k].shape;
    for (int n = 0; n < operands.inputs && own != nullptr; ++n) {
      const layout* const whole = operands[n].shape;
      const int64_t length =
          whole != nullptr && whole->rank > 0 ? whole->extents[whole->rank - 1] : 0;
      if (length > 1 && own->count() == whole->count() / length) {
        return true;
      }
    }
  }
  return false;
}

LOCKSTEP_FRUGAL inline status check_shapes(const layout& shape, roster<strided_facts> operands,
                                           const row_axes* rows) {
  if (shape.fault != nullptr) {
    return refusal("the inputs' broadcast shape", shape.fault);
  }
  unsigned spanned = 0;
  if (status found = rows != nullptr ? rows->find(shape.rank, spanned) : status{}; !found.ok()) {
    return found;
  }
  for (int k = 0; k < operands.slot_count; ++k) {
    const strided_facts& operand = operands[k];
    if (operand.picks == reach::coordinates && axis_in(shape.rank, operand.axis) < 0) {
      return refusal(operands.name(k), " is a coordinate along an axis that the outputs lack");
    }
    if (operand.shape != nullptr && k < operands.inputs && !operand.shape->broadcasts_to(shape)) {
      const layout& own = *operand.shape;
      const bool names_rows =
          own.rank + 1 == shape.rank && own.extents[own.rank - 1] == shape.extents[own.rank - 1];
      return refusal(operands.name(k), " does not broadcast to the outputs' shape: ", name_of(own),
                     " to ", name_of(shape),
                     names_rows ? "; one value for each row needs a last axis of 1" : "");
    }
    if (operand.shape != nullptr && condenses(operand)) {
      if (status checked = is_view_target(operand)
                               ? check_target_shape(shape, operands, k)
                               : check_per_row(shape, *operand.shape, operands.name(k), spanned);
          !checked.ok()) {
        return checked;
      }
    } else if (operand.shape != nullptr && k >= operands.inputs &&
               !operand.shape->has_extents_of(shape)) {
      return refusal(operands.name(k),
                     " differs in shape from the outputs before it: ", name_of(*operand.shape),
                     ", not ", name_of(shape));
    }
  }
  return {};
}

/// For a shape that the inputs broadcast to. A last axis of 1 may be meant to broadcast further, to
/// a width that a packed operand cannot show. A `per_segment` target would show it, or its offsets.
LOCKSTEP_FRUGAL inline status check_packed_width(const layout& shape,
                                                 roster<strided_facts> operands) {
  if (shape.is_empty() || (shape.rank > 0 && shape.extents[shape.rank - 1] != 1)) {
    return {};
  }
  for (int k = 0; k < operands.slot_count; ++k) {
    if (k < operands.inputs ? operands[k].shape != nullptr && operands[k].shape->is_broadcast
                            : operands[k].parts != nullptr) {
      return {};
    }
  }
  for (int k = 0; k < operands.slot_count; ++k) {
    if (operands[k].picks == reach::bits) {
      return refusal(operands.name(k), " is packed, and the inputs' shape ", name_of(shape),
                     " gives it no width; use broadcast_to for the call's whole shape");
    }
  }
  return {};
}

/// Lays the operands over `shape`, without its extents of 1.
template <int K>
LOCKSTEP_FRUGAL void fill_box(box<K>& space, const layout& shape, const strided_facts* operands) {
  for (int axis = shape.rank - 1; axis >= 0; --axis) {
    if (shape.extents[axis] == 1) {
      continue;
    }
    for (int k = 0; k < K; ++k) {
      const strided_facts& operand = operands[k];
      space.strides[k][space.rank] =
          operand.picks == reach::per_row && operand.shape->rank < shape.rank
              ? (axis < shape.rank - 1 ? operand.shape->strides[axis] : 0)
          : operand.shape != nullptr ? operand.shape->broadcast_stride(axis, shape.rank)
          : operand.parts != nullptr && operand.source != nullptr
              ? operand.source->broadcast_stride(axis, shape.rank)
          : operand.picks == reach::coordinates ? int64_t{axis_in(shape.rank, operand.axis) == axis}
          : operand.picks == reach::positions || operand.picks == reach::bits ? space.count
                                                                              : 0;
    }
    space.extents[space.rank++] = shape.extents[axis];
    space.count *= shape.extents[axis];
  }
}

/// Lays the operands over a shape that they suit and that is not empty, and checks their bytes.
template <int K>
LOCKSTEP_FRUGAL status lay_over(box<K>& space, const layout& shape,
                                roster<strided_facts> operands) {
  space.count = 1;
  fill_box(space, shape, operands.facts);
  return detail::check_operands(operands, box_shapes<K>{space, operands});
}

/// Finds the call's shape, and checks each view on its own and against that. At least one operand
/// is a view.
inline status find_shape(layout& shape, roster<strided_facts> operands, const row_axes* rows) {
  for (int k = 0; k < operands.track_count; ++k) {
    if (const layout* view = operands[k].shape;
        view != nullptr && !suits(*view, operands.is_written(k))) {
      return refuse_view(*view, operands.name(k));
    }
  }
  const int leader = leading_view(operands);
  shape = leader >= operands.inputs ? *operands[leader].shape : joint_shape(operands);
  if (status checked = check_shapes(shape, operands, rows); !checked.ok()) {
    return leader >= operands.inputs ? checked : check_inputs_agree(operands, checked);
  }
  return leader >= operands.inputs ? status{} : check_packed_width(shape, operands);
}

/// Checks K operands, and lays them over the call's shape. Leaves a count of 0 if that is empty.
template <int K>
status find_box(box<K>& space, layout& shape, roster<strided_facts> operands, bool over_rows,
                const row_axes* rows = nullptr) {
  space.count = 0;
  if (status checked = find_shape(shape, operands, rows); !checked.ok()) {
    const bool hints = over_rows && rows == nullptr && shape.rank > 0 && lacks_per_row(operands);
    return hints ? refusal(checked.message(),
                           "; an output with one element for each row needs per_row")
                 : checked;
  }
  if (over_rows && shape.rank == 0) {
    return refusal("the call's shape has rank 0, and so no rows");
  }
  return shape.is_empty() ? status{} : detail::lay_over(space, shape, operands);
}

/// The same, but leaves a simplified box.
template <int K>
status make_box(box<K>& space, roster<strided_facts> operands, bool over_rows = false) {
  layout shape;
  if (status checked = detail::find_box(space, shape, operands, over_rows);
      !checked.ok() || space.count == 0) {
    return checked;
  }
  const int leader = leading_view(operands);
  space.simplify(leader, operands[leader].index_step);
  return {};
}

/// For a call that make_box has found empty: forgets all operands but the targets that have
/// elements, and checks those. Leaves a box with an item for each total of a view.
template <int K>
status make_hollow_box(box<K>& space, fact_sheet<strided_facts, K>& facts) {
  facts.keep_targets();
  int leader = -1;
  for (int k = facts.inputs; k < K; ++k) {
    if (is_view_target(facts.of[k]) && facts.of[k].shape->is_empty()) {
      facts.of[k] = {};
    }
    leader = is_view_target(facts.of[k]) ? k : leader;
  }
  const status checked =
      detail::lay_over(space, leader < 0 ? layout{} : *facts.of[leader].shape, facts.all());
  if (checked.ok()) {
    space.simplify(larger(leader, 0));
  }
  space.count = leader < 0 ? 0 : space.count;
  return checked;
}

/// Refuses a view that is known to lie elsewhere than in `memory`.
inline status check_location(roster<strided_facts> operands, int memory) {
  for (int k = 0; k < operands.track_count; ++k) {
    const layout* const view =
        operands[k].shape != nullptr ? operands[k].shape : operands[k].source;
    const int own = view != nullptr ? view->memory : any_memory;
    if (own == host_memory && own != memory) {
      return refusal(operands.name(k), " is in host memory, but the call runs on a GPU");
    }
    if (own != any_memory && own != memory) {
      return refusal(operands.name(k), " is on device ", int64_t{own},
                     ", where the call does not run");
    }
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_CHECKS_HPP
