// Turns the operands of a call over rows into a box whose first axes are the row, or refuses them.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP

#include "../device/mover.hpp"
#include "../rows/forms.hpp"
#include "../shape/opening.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Makes the row axis 0, and simplifies the others.
template <int K>
LOCKSTEP_FRUGAL void arrange_rows(box<K>& space, int64_t length, roster<strided_facts> operands) {
  const int leader = leading_view(operands);
  box<K> rows;
  rows.append(space, length > 1 ? ~1U : ~0U);
  rows.simplify(leader, operands[leader].index_step);
  space.rank = 1;
  space.count = space.extents[0] = length;
  for (int k = 0; k < K; ++k) {
    space.origins[k] = rows.origins[k];
    space.strides[k][0] = length > 1 ? space.strides[k][0] : 0;
  }
  space.append(rows, ~0U);
}

/// The same for a row that spans the axes of `shape` that are in `spanned`. They come first, in
/// memory order, and merged where they can be. None is reversed. Returns how many are left.
template <int K>
LOCKSTEP_FRUGAL int arrange_across(box<K>& space, const layout& shape, unsigned spanned,
                                   roster<strided_facts> operands) {
  unsigned own = 0; // the box has no extents of 1
  for (int axis = 0; axis < shape.rank; ++axis) {
    own = shape.extents[axis] > 1 ? own << 1 | (spanned >> axis & 1) : own;
  }
  const auto is_column = [&](int k) {
    return k >= operands.slot_count && operands[k].picks == reach::coordinates;
  };
  for (int k = 0; k < K; ++k) {
    if (is_column(k)) {
      space.hold_still(k);
    }
  }
  const int leader = leading_view(operands);
  box<K> rows;
  rows.append(space, ~own);
  rows.simplify(leader, operands[leader].index_step);
  box<K> row;
  row.append(space, own);
  row.sort_axes(leader, operands[leader].index_step);
  row.merge_axes();
  for (int k = 0; k < K; ++k) {
    row.origins[k] = rows.origins[k];
    // The column of a `per_row` output becomes the position in the row.
    for (int axis = 0; axis < row.rank && (is_column(k) || own == 0); ++axis) {
      row.strides[k][axis] = own == 0 ? 0 : row.count_of((1U << axis) - 1);
    }
  }
  const int row_axes = row.rank;
  row.append(rows, ~0U);
  space = row;
  return row_axes;
}

/// As make_box. Sets `updated` to the inputs that are `per_row` outputs too. Axes are those of
/// `across`, or else `nothing`.
template <int K, bool Reduces, class Axes>
LOCKSTEP_FRUGAL status make_row_box(shaped_call<K, Reduces>& call,
                                    [[maybe_unused]] const Axes& axes, input_set& updated) {
  fact_sheet<strided_facts, K>& facts = call.facts;
  for (int m = facts.inputs; m < facts.slot_count; ++m) {
    strided_facts& output = facts.of[m];
    for (int k = 0; k < facts.inputs && only(k) != 0 && output.picks == reach::per_row; ++k) {
      const bool same = start_alike(facts.of[k], output);
      output.updates = output.updates || same;
      updated |= same ? only(k) : 0;
    }
  }
  layout shape;
  if constexpr (stl::is_same_v<Axes, nothing>) {
    const status checked = detail::find_box(call.space, shape, facts.all(), true);
    if (checked.ok() && call.space.count > 0) {
      detail::arrange_rows(call.space, shape.extents[shape.rank - 1], facts.all());
    }
    return checked;
  } else {
    const status checked = detail::find_box(call.space, shape, facts.all(), true, &axes);
    if (unsigned spanned = 0;
        checked.ok() && call.space.count > 0 && axes.find(shape.rank, spanned).ok()) {
      call.row_axes = detail::arrange_across(call.space, shape, spanned, facts.all());
    }
    return checked;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP
