// The compile-time shape of the kernels for rows that wait in shared memory, or are reread.
#ifndef LOCKSTEP_DETAIL_ROWS_POLICY_HPP
#define LOCKSTEP_DETAIL_ROWS_POLICY_HPP

#include "../core/widths.hpp"
#include "holding.hpp"
#include "mover.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The narrowest input sets the pace, or a wider output, which then needs no shared memory.
LOCKSTEP_HOST_DEVICE constexpr int row_packet_items(const element_sizes& sizes) {
  return sizes.packet_items(larger(sizes.narrowest_input, sizes.widest_output),
                            sizes.widest > 1 ? 8 : 16);
}

template <route Path, class Operands>
struct row_policy
    : holding_policy<Path, Operands,
                     Path == route::compact ? 1 : row_packet_items(detail::sizes_of<Operands>())> {
  using schedule = row_schedule;
  static constexpr bool regular = has_regular_rows(Path);
  static constexpr bool holds = regular || Path == route::held_rows;
  static constexpr bool uses_bulk_copy = holds;
  /// Rows that a call only reads need not be staged.
  static constexpr bool may_stream =
      Path == route::reread_rows || (regular && detail::sizes_of<Operands>().first_output == 0);

  using tile_type = row_tile<Operands::track_count, stl::conditional_t<holds, int, int64_t>,
                             regular, row_policy::form.runs>;

  template <int Slot, class T>
  // NOLINTNEXTLINE(readability-non-const-parameter): the mover writes there
  static LOCKSTEP_DEVICE auto carry(T* data, const tile_type& tile, char* shared) {
    constexpr bool repeats =
        row_policy::template is_per_row<Slot> || row_policy::template is_tested<Slot>;
    return row_mover<T, Slot, tile_type, Path, repeats>(data, tile, shared);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_POLICY_HPP
