// Checks a box against what the kernel of a walk takes for granted.
#ifndef LOCKSTEP_DETAIL_WALK_FIT_HPP
#define LOCKSTEP_DETAIL_WALK_FIT_HPP

#include "../shape/packet_fit.hpp"
#include "forms.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether track k lies as packets of several items need.
template <int K>
bool track_suits(const packet_fit<K>& fit, int k, route path, const walk_form& form) {
  const strided_facts& operand = fit.operands[k];
  const int items = form.packet_items;
  const int64_t step = fit.space.strides[k][0];
  const bool is_input = k < fit.inputs;
  const bool per_column = (form.per_column & only(k)) != 0;
  if ((form.per_row & only(k)) != 0
          ? step != 0
          : per_column && path == route::per_column_walk && !fit.repeats(k)) {
    return false;
  }
  if (operand.picks == reach::coordinates) { // on an extra track, it shows per_row where rows start
    return fit.space.greatest_offset(k) <= box<K>::narrow_limit &&
           (is_input || (step == 1 && fit.space.origins[k] % items == 0));
  }
  if (operand.bundle > 0) { // adjacent accesses of one thread are slow, and stores above all
    const int most_run = is_input || path == route::narrow_walk ? most_packet_bytes : 16;
    return fit.is_one_access(k, items) && (step <= 1 || items * step * operand.size <= most_run);
  }
  if (!operand.carried) {
    return true;
  }
  // An input may have any layout if it is kept. Linear tiles are better at outputs with gaps.
  const bool may_keep = per_column || (path == route::walk && only(k) != 0);
  return is_input ? fit.is_one_access(k, items) || (may_keep && fit.repeats(k))
                  : fit.is_whole(k, items) && !fit.splits_sectors(k);
}

/// All but which inputs stay the same from round to round. Any box suits single items.
template <int K>
LOCKSTEP_FRUGAL bool suits_walk(const packet_fit<K>& fit, route path, const walk_form& form) {
  const int items = form.packet_items;
  if (items <= 1) {
    return items == 1;
  }
  bool suits = fit.space.extents[0] % items == 0 && !fit.scatters(items);
  for (int k = 0; k < K && suits; ++k) {
    suits = detail::track_suits(fit, k, path, form);
  }
  return suits;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_FIT_HPP
