// The compile-time shape of the kernels for rows.
#ifndef LOCKSTEP_DETAIL_ROWS_POLICY_HPP
#define LOCKSTEP_DETAIL_ROWS_POLICY_HPP

#include "mover.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Items in one 16-byte access of the narrowest input, as far as the widest operand allows.
template <class Operands>
LOCKSTEP_HOST_DEVICE constexpr int row_packet_items() {
  int narrowest = 16;
  int widest = 0;
  bool even = !Operands::itemwise();
  for (int k = 0; k < Operands::total; ++k) {
    const int size = Operands::element_bytes(k);
    narrowest =
        size > 0 && (k < Operands::inputs || widest == 0) ? smaller(narrowest, size) : narrowest;
    widest = larger(widest, size);
    even = even && access_width(size) == size;
  }
  // View targets have a lane for each item.
  const int lanes = 1 << floor_log2(larger(128 / larger(eaches_of<Operands>::total_bytes, 1), 1));
  return widest == 0 ? smaller(Operands::sizeless_packet_items(), lanes)
         : !even
             ? 1
             : smaller(smaller(16 / narrowest, 64 / widest), smaller(lanes, widest > 1 ? 8 : 16));
}

/// The members mean what run_policy's do.
template <route Path, class Operands>
struct row_policy {
  using schedule = row_schedule;
  static constexpr route path = Path;
  static constexpr bool holds = Path == route::regular_rows || Path == route::held_rows;
  /// Whether the packets of every array are contiguous and aligned.
  static constexpr bool regular = Path == route::regular_rows;

  static constexpr int packet_items =
      Path == route::compact ? 1 : detail::row_packet_items<Operands>();
  static constexpr bool reduces = Operands::reduces;
  static constexpr bool possible = !regular || packet_items > 1;
  static constexpr residency resident{max_row_threads, 1};
  static constexpr bool uses_bulk_copy = holds;
  static constexpr int shared_bytes = planned_shared;

  using tile_type = row_tile<Operands::column_count, stl::conditional_t<holds, int, int64_t>>;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE row_mover<T, Slot, tile_type, Path> carry(T* data, const tile_type& tile,
                                                                   char* shared) {
    return {data, tile, shared};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_POLICY_HPP
