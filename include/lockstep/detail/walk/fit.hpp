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

/// Whether the coordinates of each padded input are those of its likely twin.
template <int K>
LOCKSTEP_RARE bool has_twin_edges(const packet_fit<K>& fit) {
  int pads[size_t{K}] = {};
  int firsts[size_t{K}] = {};
  bool same = true;
  for (int k = K - 1; k >= 0; --k) {
    if (fit.operands[k].picks == reach::edges) {
      ++pads[fit.operands[k].owner];
      firsts[fit.operands[k].owner] = k;
    }
  }
  for (int k = 0; k < fit.inputs; ++k) {
    const int twin = detail::likely_twin(k, pads);
    for (int p = 0; p < pads[k]; ++p) {
      same = same && fit.space.has_same_steps(firsts[k] + p, firsts[twin] + p);
    }
  }
  return same;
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
  if constexpr (K >= 6) { // two twins have as many tracks
    return suits &&
           (!is_walk(path) || fit.operands[K - 1].owner == 0 || detail::has_twin_edges(fit));
  } else {
    return suits;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_FIT_HPP
