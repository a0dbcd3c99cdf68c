// Turns the operands of a call over rows into a box whose axis 0 is the row, or refuses them.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP

#include "../rows/forms.hpp"
#include "../shape/checks.hpp"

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

/// As make_box. Sets `updated` to the inputs that are `per_row` outputs too.
template <int K>
LOCKSTEP_FRUGAL status make_row_box(box<K>& space, fact_sheet<strided_facts, K>& facts,
                                    input_set& updated) {
  for (int m = facts.inputs; m < facts.slot_count; ++m) {
    strided_facts& output = facts.of[m];
    for (int k = 0; k < facts.inputs && only(k) != 0 && output.picks == reach::per_row; ++k) {
      const bool same = start_alike(facts.of[k], output);
      output.updates = output.updates || same;
      updated |= same ? only(k) : 0;
    }
  }
  layout shape;
  if (status checked = detail::find_box(space, shape, facts.all(), true);
      !checked.ok() || space.count == 0) {
    return checked;
  }
  detail::arrange_rows(space, shape.extents[shape.rank - 1], facts.all());
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_CHECKS_HPP
