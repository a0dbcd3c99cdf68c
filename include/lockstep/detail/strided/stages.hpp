// Cuts a box with reductions into launches whose offsets fit 32 bits.
#ifndef LOCKSTEP_DETAIL_STRIDED_STAGES_HPP
#define LOCKSTEP_DETAIL_STRIDED_STAGES_HPP

#include "../reduce/reductions.hpp"
#include "box.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A bit for each axis along which the totals of view targets differ.
template <int K>
unsigned kept_axes(const box<K>& space, const strided_facts* operands) {
  unsigned kept = 0;
  for (int k = 0; k < K; ++k) {
    for (int axis = 0; axis < space.rank && is_view_target(operands[k]); ++axis) {
      kept |= space.strides[k][axis] != 0 ? 1U << axis : 0;
    }
  }
  return kept;
}

/// All cuts between totals come before any within them. So the launches that share totals follow
/// each other, number them alike, and have at most `capacity`.
template <int K>
struct box_stages {
  unsigned kept;
  int64_t capacity;

  /// Calls `visit(part, whole, each)` until it returns false.
  template <class Visit>
  bool for_each(const box<K>& space, stage whole, stage each, const Visit& visit) const {
    if (space.is_narrow()) {
      return visit(space, whole, each);
    }
    constexpr int64_t half = box<K>::narrow_limit / 2;
    const int between = space.axis_to_cut(kept, half, smaller(half, capacity));
    const bool within = between < 0;
    const int axis =
        within ? space.axis_to_cut(~kept, half, box<K>::narrow_limit / space.count_of(kept))
               : between;
    return for_each(space.half(axis, false), {whole.opens, false},
                    {each.opens, each.closes && !within}, visit) &&
           for_each(space.half(axis, true), {false, whole.closes},
                    {each.opens && !within, each.closes}, visit);
  }

  /// Whether some total of a view takes several launches.
  [[nodiscard]] bool split_totals(const box<K>& space) const {
    return !for_each(space, {}, {}, [](const box<K>& /*part*/, stage /*whole*/, stage each) {
      return each.closes;
    });
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_STAGES_HPP
