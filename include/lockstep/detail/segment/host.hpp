// Segments on the CPU. Each is a part for the reducer: some of its columns, or one of them.
#ifndef LOCKSTEP_DETAIL_SEGMENT_HOST_HPP
#define LOCKSTEP_DETAIL_SEGMENT_HOST_HPP

#include "../host/box.hpp"
#include "box.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline namespace LOCKSTEP_PER_BUILD {

/// Nothing is written if the offsets are bad.
template <int K, class Offset, class Operands, class Op>
void run_segments_on_host(const segmented_box<K>& cut, const offset_list<Offset>& bounds,
                          bool hollow, const Operands& operands, const Op& op) {
  const int64_t count = hollow ? 0 : bounds.count;
  for (int64_t k = 0; k < count; ++k) {
    if (!bounds.check(k, bounds[k], bounds[k + 1])) {
      return;
    }
  }
  const int64_t no_offsets[size_t{K}] = {};
  const auto placed = detail::placed_at(operands, no_offsets);
  host_reducer<plain<decltype(placed)>, Op, true> reducer(placed, op);

  const box<K>& space = cut.column_box;
  const bool across = !cut.runs_along;
  box<K> row = space; // of which only the first axis counts
  for (int k = 0; k < K && !across; ++k) {
    row.strides[k][0] = cut.item_steps[k];
  }
  const int64_t slices = across ? divide_up<int64_t>(space.extents[0], reducer.width) : 1;
  const unsigned outer = across ? ~1U : ~0U;
  const int64_t parts = slices * count * space.count_of(outer);
  const auto items = count > 0 ? static_cast<int64_t>(bounds[count] - bounds[0]) * space.count : 0;

  reducer.conclude(reducer.work(parts, larger(items, parts), [&](int64_t part) {
    const int64_t first = part % slices * reducer.width;
    const int64_t segment = part / slices % count;
    const auto begin = static_cast<int64_t>(bounds[segment]);
    const int64_t length = static_cast<int64_t>(bounds[segment + 1]) - begin;
    const corner<K> start = corner<K>(space)
                                .moved(space, outer, part / slices / count)
                                .moved(space, 1, first)
                                .moved(cut.segment_steps, segment);
    const auto row_at = [&, start, begin](int64_t item) {
      return detail::row_from(start.moved(cut.item_steps, begin + item), row, operands);
    };
    const auto offset_of = [&space, start](size_t slot, int total) {
      return start.of[slot] + total * space.strides[slot][0];
    };
    return host_part<decltype(row_at), decltype(offset_of)>{
        across ? length : 1,
        across ? smaller<int64_t>(space.extents[0] - first, reducer.width) : length, across, row_at,
        offset_of};
  }));
}

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_HOST_HPP
