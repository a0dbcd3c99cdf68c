// Fills the linear map, for a box of fewer than 2^31 items whose offsets fit 32 bits.
#ifndef LOCKSTEP_DETAIL_LINEAR_PLAN_HPP
#define LOCKSTEP_DETAIL_LINEAR_PLAN_HPP

#include "../core/route.hpp"
#include "../shape/packet_fit.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Any axes that the box lacks have an extent of 1.
template <int K>
void fill_table(axis_table<K>& table, const box<K>& space) {
  table.rank = larger(space.rank, 3);
  detail::fill_axes(table.axes, space);
}

/// All but the tiles. The box has at least two axes.
template <int K>
LOCKSTEP_FRUGAL void fill_items(linear_map<K>& map, const packet_fit<K>& fit, int packet_items) {
  const box<K>& space = fit.space;
  LOCKSTEP_EXPECT(space.count > 0 && space.is_narrow(), "indices and offsets fit 32 bits");
  const int64_t row = space.extents[0];
  map.count = static_cast<int>(space.count);
  map.has_packets = row * space.extents[1] >= packet_items;
  for (int64_t j = 0; j < 32; j += row) {
    map.row_starts |= 1U << j;
  }
  for (int k = 0; k < K; ++k) {
    map.dense[k] = fit.is_dense(k);
    map.row_step.of[k] =
        static_cast<uint32_t>(space.strides[k][1] - (row - 1) * space.strides[k][0]);
    map.streams[k] =
        k < fit.inputs || !fit.operands[k].carried ? fit.streams(k) : fit.splits_sectors(k);
  }
  detail::fill_table(map.table, space);
}

/// `spread` tiles keep every multiprocessor busy.
template <int K>
grid plan_linear(linear_map<K>& map, const packet_fit<K>& fit, int packet_items,
                 const tuning& measured, int64_t spread) {
  detail::fill_items(map, fit, packet_items);
  const int round = measured.linear_threads * packet_items;
  const int most =
      fit.gathers_narrow(packet_items) ? measured.gathering_packets : measured.linear_packets;
  map.tile_items =
      round * larger(static_cast<int>(smaller<int64_t>(most, map.count / (spread * round))), 1);
  return {divide_up(map.count, map.tile_items), measured.linear_threads};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LINEAR_PLAN_HPP
