// Assigns the tiles of a reducing launch to its blocks, within the scratch that there is.
//
// With view targets, a block works consecutive tiles. Totals that all its items belong to, it
// concludes itself. For others it leaves partial totals, which a second kernel finishes. Nothing
// depends on timing.
#ifndef LOCKSTEP_DETAIL_REDUCE_ASSIGNMENT_HPP
#define LOCKSTEP_DETAIL_REDUCE_ASSIGNMENT_HPP

#include "../base/tuning.hpp"
#include "reductions.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Consecutive tiles that hold all the items of some consecutive totals of a view target.
struct section {
  int first_tile;
  int tiles;
  int first_total;
  int totals;
};

/// What a map says about all its sections.
struct sectioning {
  int sections = 0;
  int most_tiles = 1;
  int most_totals = 1;
  bool even = true; // whether all have most_tiles
  int ways = 1;     // how many of them had best be worked side by side
};

struct assignment {
  int tiles = 0;
  int tiles_per_block = 1;
  int blocks = 0;
  /// Neighbours in the grid are `blocks / ways` apart in the order of tiles.
  int ways = 1;
  /// Each block has a row of `row_totals` partials for a section that began before it. Its row for
  /// one that goes on after it lies `second_rows` further on.
  int row_totals = 0;
  int second_rows = 0;
  ledger whole;
  ledger each;

  LOCKSTEP_HOST_DEVICE int partial_at(int block, bool begins_section, int total) const {
    return (block + (begins_section ? second_rows : 0)) * row_totals + total;
  }

  [[nodiscard]] int64_t whole_partials() const { return blocks > 1 ? blocks : 0; }
  [[nodiscard]] int64_t each_partials() const { return int64_t{blocks + second_rows} * row_totals; }
};

/// `whole_bytes` and `each_bytes` are the sizes of a total in each scope, or 0. Their partials take
/// at most `room` bytes.
inline assignment assign_tiles(int64_t tiles, const sectioning& parts, int whole_bytes,
                               int each_bytes, int64_t room, const device_facts& device) {
  const tuning measured = tuning_for(device);
  const auto blocks_within = [&](int64_t bytes_each) {
    return bytes_each == 0
               ? tiles
               : larger<int64_t>(smaller<int64_t>(measured.most_partials, room / bytes_each), 1);
  };
  const int64_t row_bytes = parts.most_tiles > 1 ? int64_t{parts.most_totals} * each_bytes : 0;
  // A block with one tile meets one section, and so needs one row.
  int64_t length = tiles <= blocks_within(whole_bytes + row_bytes)
                       ? 1
                       : divide_up(tiles, blocks_within(whole_bytes + 2 * row_bytes));
  // Blocks that take whole sections need no rows, and no second kernel for them.
  if (parts.even && (length >= parts.most_tiles || parts.sections >= measured.ample_sections)) {
    length = round_up<int64_t>(divide_up(tiles, blocks_within(whole_bytes)), parts.most_tiles);
  }
  // One block needs no partials at all.
  if (tiles <= measured.lone_block_tiles && whole_bytes + row_bytes > 0) {
    length = tiles;
  }

  assignment plan;
  plan.tiles = static_cast<int>(tiles);
  plan.tiles_per_block = static_cast<int>(length);
  plan.blocks = static_cast<int>(divide_up(tiles, length));
  if (plan.blocks > 1 && row_bytes > 0 && (!parts.even || length % parts.most_tiles != 0)) {
    plan.row_totals = parts.most_totals;
    plan.second_rows = length > 1 ? plan.blocks : 0;
    plan.ways = plan.blocks % parts.ways == 0 ? parts.ways : 1;
  }
  LOCKSTEP_EXPECT(plan.whole_partials() * whole_bytes + plan.each_partials() * each_bytes <=
                      larger<int64_t>(room, 0),
                  "the partials fit the room");
  return plan;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_ASSIGNMENT_HPP
