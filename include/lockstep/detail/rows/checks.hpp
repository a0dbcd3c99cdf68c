// Turns the operands of a call over rows into a box whose axis 0 is the row, or refuses them.
#ifndef LOCKSTEP_DETAIL_ROWS_CHECKS_HPP
#define LOCKSTEP_DETAIL_ROWS_CHECKS_HPP

#include "../shape/checks.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Checks a per_row output against the call's shape, and gives it the call's rank.
inline status fit_per_row(layout& own, const layout& shape, int slot, int inputs) {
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

/// The operands' facts, and the box that they lie over.
template <int K>
struct row_box {
  stl::array<strided_facts, size_t{K}> facts;
  box<K> space{};
  layout fitted[size_t{K}]{}; // what the facts of per_row outputs point to

  /// Leaves a box whose other axes are simplified, or one whose count is 0.
  status check(int inputs) {
    layout shape;
    const int slots = slots_among(facts.data(), K);
    status checked = find_shape(shape, facts.data(), inputs, slots);
    if (!checked.ok() && lacks_per_row(shape, inputs, slots)) {
      return refusal(checked.message(), "; an output with one element for each row needs per_row");
    }
    if (checked.ok() && shape.rank == 0) {
      return refusal("the call's shape has rank 0, and so no rows");
    }
    for (int k = inputs; k < K && checked.ok(); ++k) {
      if (strided_facts& operand = facts.data()[k]; operand.picks == reach::per_row) {
        fitted[k] = *stl::exchange(operand.shape, &fitted[k]);
        checked = fit_per_row(fitted[k], shape, k, inputs);
      }
    }
    space.count = 0;
    if (checked.ok() && !shape.is_empty()) {
      checked = detail::lay_over(space, shape, facts.data(), inputs);
      if (checked.ok()) {
        arrange(shape.extents[shape.rank - 1], leading_view(facts.data(), inputs, slots));
      }
    }
    return checked;
  }

private:
  /// Whether an ordinary output has one element for each row of an input.
  [[nodiscard]] bool lacks_per_row(const layout& shape, int inputs, int slots) const {
    for (int k = inputs; k < slots && shape.rank > 0; ++k) {
      const layout* const own = condenses(facts.data()[k]) ? nullptr : facts.data()[k].shape;
      for (int n = 0; n < inputs && own != nullptr; ++n) {
        const layout* const whole = facts.data()[n].shape;
        const int64_t length =
            whole != nullptr && whole->rank > 0 ? whole->extents[whole->rank - 1] : 0;
        if (length > 1 && own->count() == whole->count() / length) {
          return true;
        }
      }
    }
    return false;
  }

  void arrange(int64_t length, int leader) {
    box<K> rows{};
    rows.append(space, length > 1 ? ~1U : ~0U);
    rows.simplify(leader, facts.data()[leader].index_step);
    space.rank = 1;
    space.count = space.extents[0] = length;
    for (int k = 0; k < K; ++k) {
      space.origins[k] = rows.origins[k];
      space.strides[k][0] = length > 1 ? space.strides[k][0] : 0;
    }
    space.append(rows, ~0U);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_CHECKS_HPP
