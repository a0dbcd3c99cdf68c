// Cuts a box into launches.
#ifndef LOCKSTEP_DETAIL_SHAPE_CUTTER_HPP
#define LOCKSTEP_DETAIL_SHAPE_CUTTER_HPP
#pragma once

#include "../core/route.hpp"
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

/// Cuts go between totals if that is enough. If not, those cuts come first all the same. So the
/// launches that share totals follow each other, number them alike, and have at most `capacity`.
template <int K>
class box_cutter {
public:
  /// With `needs_narrow`, all offsets of a launch fit 32 bits. By default no items share a total.
  explicit box_cutter(const box<K>& space, bool needs_narrow = false, unsigned kept = ~0U,
                      int64_t capacity = largest_count)
      : uncut_items_(needs_narrow ? 0 : min_cut_items), kept_(kept),
        capacity_(smaller(capacity, half_limit)),
        splits_totals_(space.axis_to_cut(~kept, half_limit, half_limit) >= 0) {}

  [[nodiscard]] bool is_one(const box<K>& space) const {
    return space.count <= uncut_items_ || space.is_narrow();
  }

  /// Whether a total may take several launches.
  [[nodiscard]] bool splits_totals() const { return splits_totals_; }

  /// Calls `visit(part, whole, each)` until that fails.
  template <class Visit>
  status for_each(const box<K>& space, turn whole, turn each, const Visit& visit) const {
    return is_one(space) ? visit(space, whole, each) : for_halves(space, whole, each, visit);
  }

private:
  template <class Visit>
  LOCKSTEP_RARE status for_halves(const box<K>& space, turn whole, turn each,
                                  const Visit& visit) const {
    const int between = space.axis_to_cut(
        kept_, half_limit, splits_totals_ ? capacity_ : limit / space.count_of(~kept_));
    const bool within = between < 0;
    const int axis =
        within ? space.axis_to_cut(~kept_, half_limit, limit / space.count_of(kept_)) : between;
    const status first = for_each(space.half(axis, false), {whole.opens, false},
                                  {each.opens, each.closes && !within}, visit);
    return first.ok() ? for_each(space.half(axis, true), {false, whole.closes},
                                 {each.opens && !within, each.closes}, visit)
                      : first;
  }
  static constexpr int64_t limit = box<K>::narrow_limit;
  static constexpr int64_t half_limit = limit / 2;

  int64_t uncut_items_;
  unsigned kept_;
  int64_t capacity_;
  bool splits_totals_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_CUTTER_HPP
