// Turns the operands of a call over rows into a box whose axis 0 is the row, or refuses them.
#ifndef LOCKSTEP_DETAIL_ROWS_CHECKS_HPP
#define LOCKSTEP_DETAIL_ROWS_CHECKS_HPP

#include "../shape/checks.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Checks a per_row output against the call's shape, and gives it the call's rank.
LOCKSTEP_FRUGAL inline status fit_per_row(layout& own, const layout& shape, int slot, int inputs) {
  const layout given = own;
  layout expected = shape;
  expected.extents[shape.rank - 1] = 1;
  if (own.rank == shape.rank - 1) {
    own.extents[own.rank++] = 1;
  }
  if (!own.has_extents_of(expected)) {
    return refusal(name_of(slot, inputs), " is per_row, so its shape must be ",
                   shape_name{expected.extents, shape.rank - 1}, " or ", name_of(expected),
                   ", not ", name_of(given));
  }
  return shape.is_empty() && !own.is_empty()
             ? refusal(name_of(slot, inputs), " is per_row, but the rows have no items")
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

/// As make_box. The facts of per_row outputs come to point into `fitted`.
template <int K>
LOCKSTEP_FRUGAL status make_row_box(box<K>& space, fact_sheet<strided_facts, K>& facts,
                                    layout* fitted) {
  layout shape;
  space.count = 0;
  if (status checked = find_shape(shape, facts.all()); !checked.ok()) {
    const bool hints = shape.rank > 0 && lacks_per_row(facts.all());
    return refusal(checked.message(),
                   hints ? "; an output with one element for each row needs per_row" : "");
  }
  if (shape.rank == 0) {
    return refusal("the call's shape has rank 0, and so no rows");
  }
  for (int k = facts.inputs; k < K; ++k) {
    if (facts.of[k].picks == reach::per_row) {
      fitted[k] = *stl::exchange(facts.of[k].shape, &fitted[k]);
      if (status checked = fit_per_row(fitted[k], shape, k, facts.inputs); !checked.ok()) {
        return checked;
      }
    }
  }
  if (shape.is_empty()) {
    return {};
  }
  if (status checked = detail::lay_over(space, shape, facts.all()); !checked.ok()) {
    return checked;
  }
  detail::arrange_rows(space, shape.extents[shape.rank - 1], facts.all());
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_CHECKS_HPP
