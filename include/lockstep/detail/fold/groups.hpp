// Orders the axes of a box with view targets. From the fastest on they form five groups, any of
// which may be empty:
//
//   [near totals] [near terms] [middle totals] [far terms] [far totals]
//
// Totals differ along the kept axes, and terms along the reduced ones. The first two groups make a
// unit, and the first three a period. Kept axes stay in their order, and so totals in theirs.
#ifndef LOCKSTEP_DETAIL_FOLD_GROUPS_HPP
#define LOCKSTEP_DETAIL_FOLD_GROUPS_HPP

#include "../base/tuning.hpp"
#include "../shape/box.hpp"

#include <initializer_list>

LOCKSTEP_BEGIN
namespace detail {

/// The items in each group but the last.
struct fold_groups {
  int near_totals = 1;
  int near_terms = 1;
  int middle_totals = 1;
  int far_terms = 1;

  [[nodiscard]] int unit() const { return near_totals * near_terms; }
  [[nodiscard]] int period() const { return unit() * middle_totals; }
};

/// Fills `groups`, and returns the box in their order. Shared memory has `capacity` cells.
template <int K>
box<K> group_axes(fold_groups& groups, const box<K>& space, unsigned kept, int packet_items,
                  int capacity, const tuning& measured) {
  // The first runs of kept, reduced and kept axes, as they lie in memory.
  unsigned runs[4] = {};
  for (int axis = 0, run = 0; axis < space.rank && run < 3; ++axis) {
    if (space.extents[axis] > 1) {
      run += ((kept >> axis & 1) != 0) != (run % 2 == 0) ? 1 : 0;
      runs[run] |= 1U << axis;
    }
  }
  const auto size = [&](unsigned axes) { return static_cast<int>(space.count_of(axes)); };
  const int round_items = fold_threads * packet_items;

  // Where they can, units stay as they lie, so that dense operands remain so. Otherwise all the
  // terms are brought together: as near ones if that gives a unit that suits a sheet.
  const int later_terms = size(~kept & ~runs[1]);
  const bool fits_team =
      size(runs[0] | runs[1]) <= round_items / 2 && size(runs[0]) <= fold_threads;
  const bool in_pieces = runs[0] == 0 && later_terms >= measured.min_piece_rows;
  const bool nested = later_terms > 1 && (fits_team || in_pieces) &&
                      size(runs[0] | runs[2] | ~kept) >= 2 * round_items;
  const unsigned near_totals = size(~kept) > 1 ? runs[0] : 0;
  const int longest_unit =
      near_totals == 0 ? measured.sheet_row_packets * packet_items : capacity / 2;
  const unsigned near_terms = nested                                      ? runs[1]
                              : size(near_totals | ~kept) <= longest_unit ? ~kept
                                                                          : 0;
  const unsigned middle_totals = nested ? runs[2] : 0;
  const unsigned far_terms = ~kept & ~near_terms;
  groups = {size(near_totals), size(near_terms), size(middle_totals), size(far_terms)};

  box<K> ordered = space;
  ordered.rank = 0;
  ordered.count = 1;
  for (const unsigned axes :
       {near_totals, near_terms, middle_totals, far_terms, kept & ~near_totals & ~middle_totals}) {
    ordered.append(space, axes);
  }
  return ordered;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_GROUPS_HPP
