// Chooses the route and the tiles of a checked batch.
#ifndef LOCKSTEP_DETAIL_BATCH_PLAN_HPP
#define LOCKSTEP_DETAIL_BATCH_PLAN_HPP

#include "checks.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct batch_plan {
  bool hollow = true; // whether no member has items
  route path = route::direct;
  int threads = 0;
  int tile_items = 0;
  /// Whether some members have to go one item at a time.
  bool has_misaligned = false;
};

/// For a batch that has records.
inline status plan_batch(batch_plan& plan, const flat_types& types, const batch_totals& totals,
                         const device_facts& device, bool reduces = false) {
  const tuning measured = tuning_for(device);
  const auto records = static_cast<double>(totals.records);
  const bool stages =
      types.can_stage && (types.itemwise || types.split_stores ||
                          totals.misaligned_items > measured.misaligned_fraction * totals.items);
  const route path = stages ? route::staged : route::direct;
  const double spread = static_cast<double>(measured.block_threads) * device.multiprocessors *
                        measured.min_tiles_per_multiprocessor;
  const double full = items_to_fill(types, path, measured.block_threads,
                                    stages    ? staging_bytes
                                    : reduces ? measured.reducing_tile_bytes
                                              : measured.batch_tile_bytes);
  plan = {plan.hollow, path, measured.block_threads,
          tile_items_for(types, path, measured.block_threads,
                         static_cast<int>(smaller(full, totals.items / spread))),
          !stages && totals.misaligned_items > 0};
  // Small members get small blocks, so that more of them run at once.
  while (plan.threads > warp_size && totals.items / records < measured.member_packets *
                                                                  plan.threads *
                                                                  packet_items_of(types, path)) {
    plan.threads /= 2;
  }
  if (reduces) {
    plan.tile_items =
        smaller(plan.tile_items, most_rounds * plan.threads * packet_items_of(types, path));
  }
  LOCKSTEP_EXPECT(plan.tile_items % packet_items_of(types, path) == 0, "a tile is whole packets");
  return totals.items / plan.tile_items + records < static_cast<double>(max_blocks)
             ? status{}
             : refusal("the batch needs more blocks than a launch can have");
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_PLAN_HPP
