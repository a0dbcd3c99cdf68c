// The compile-time shape of the kernels for rows.
#ifndef LOCKSTEP_DETAIL_ROWS_POLICY_HPP
#define LOCKSTEP_DETAIL_ROWS_POLICY_HPP

#include "../core/widths.hpp"
#include "mover.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The narrowest input sets the pace. View targets have an accumulator of `total_bytes` for each
/// item.
LOCKSTEP_HOST_DEVICE constexpr int row_packet_items(const element_sizes& sizes, int total_bytes) {
  return sizes.packet_items(sizes.narrowest_input > 0 ? sizes.narrowest_input : sizes.first_output,
                            smaller(128 / larger(total_bytes, 1), sizes.widest > 1 ? 8 : 16));
}

template <route Path, class Operands>
struct row_policy : policy_base<Path> {
  using schedule = row_schedule;
  static constexpr bool holds = Path == route::regular_rows || Path == route::held_rows;
  /// Whether the packets of every array are contiguous and aligned.
  static constexpr bool regular = Path == route::regular_rows;

  static constexpr int packet_items =
      Path == route::compact
          ? 1
          : row_packet_items(detail::sizes_of<Operands>(), eaches_of<Operands>::total_bytes);
  static constexpr bool reduces = Operands::reduces;
  static constexpr bool possible = !regular || packet_items > 1;
  static constexpr residency resident{max_row_threads, 1};
  static constexpr bool uses_bulk_copy = holds;
  static constexpr int shared_bytes = planned_shared;

  using tile_type = row_tile<Operands::track_count, stl::conditional_t<holds, int, int64_t>>;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE row_mover<T, Slot, tile_type, Path> carry(T* data, const tile_type& tile,
                                                                   char* shared) {
    return {data, tile, shared};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_POLICY_HPP
