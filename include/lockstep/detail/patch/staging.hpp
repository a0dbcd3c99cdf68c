// How an operand's part of a patch lies in shared memory: in runs, as in global memory.
#ifndef LOCKSTEP_DETAIL_PATCH_STAGING_HPP
#define LOCKSTEP_DETAIL_PATCH_STAGING_HPP

#include "small_axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct patch_staging {
  /// The offsets that `runs` gives: bytes in shared memory, the run's number among those that a
  /// line meets, elements in global memory, and what it adds to the edge guard. `along` gives the
  /// first two.
  enum track : unsigned char { local, number, global, edge_guard };

  /// How the items of a packet are found. The first two are not staged.
  // NOLINTNEXTLINE(performance-enum-size): an instruction can take a word of the parameters as is
  enum way : int {
    whole,     // in one access
    constant,  // an input that has one element for each line
    straight,  // as neighbours, at any alignment
    even,      // by one step
    tabled,    // through a table
    spread_out // the same, and then see `spread_log2`
  };

  way found = whole;
  int start = 0;
  /// The bytes from the lowest of the first run to the patch's first item. In global memory too,
  /// unless the run is copied by items.
  int corner = 0;
  int run_bytes = 0;
  /// The edge guard's field for the run's last axis, and what the run lacks at the end of that
  /// axis.
  uint32_t cut_field = 0;
  int cut_bytes = 0;
  int cut_skips = 0;   // the same, where that axis runs backward
  int item_step = 0;   // bytes in global memory, if the run is copied by items; else 0
  bool ragged = false; // whether a run may start or end within 16 bytes
  /// Patches with an origin between these may read on to such a boundary: the bytes there are the
  /// operand's, and there is room for them.
  int64_t roomy_from = 0;
  int64_t roomy_to = -1;
  small_divisor copiers; // threads that copy one run
  /// Neighbouring threads want runs whose numbers are far apart. These lie another 16 bytes apart
  /// for each 2^skew_log2, so that they meet different banks.
  int skew_log2 = 31;
  /// Where they want one run, every address is moved on by 16 bytes for each 2^spread_log2. That
  /// takes instructions for each item.
  int spread_log2 = 31;
  small_axes<4> runs;
  small_axes<2> along; // a line's items

  /// The table has the places of one period of a line.
  int table = 0;
  int table_entries = 0;
  small_divisor period;
  int period_bytes = 0;

  LOCKSTEP_HOST_DEVICE bool is_staged() const { return found > constant; }

  LOCKSTEP_DEVICE int place_of(uint32_t offset, uint32_t run_number) const {
    return static_cast<int>(offset + (run_number >> skew_log2) * 16);
  }
  LOCKSTEP_DEVICE int spread(int place) const { return place + (place >> spread_log2) * 16; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_STAGING_HPP
