// Chooses the route and the tiles of a flat call.
#ifndef LOCKSTEP_DETAIL_FLAT_PLAN_HPP
#define LOCKSTEP_DETAIL_FLAT_PLAN_HPP

#include "../../where.hpp"
#include "../core/checks.hpp"
#include "map.hpp"
#include "types.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether packets of `items` elements of this operand, from item `first` on, suit accesses of up
/// to `widest` bytes.
LOCKSTEP_HOST_DEVICE bool packets_align(const operand_facts& operand, int items, int first,
                                        int widest) {
  if (!is_run(operand) || operand.size > 64) {
    return true;
  }
  const uint64_t address = operand.address + static_cast<uint64_t>(first * operand.size);
  return (address &
          static_cast<uint64_t>(smaller(access_width(items * operand.size), widest) - 1)) == 0;
}

LOCKSTEP_HOST_DEVICE bool all_packets_align(const operand_facts* operands, int count, int items,
                                            int first = 0, int widest = 16) {
  for (int k = 0; k < count; ++k) {
    if (!packets_align(operands[k], items, first, widest)) {
      return false;
    }
  }
  return true;
}

/// How many items it takes to bring the first output array to a cache line. 0 if no number does.
LOCKSTEP_HOST_DEVICE int items_to_cache_line(const operand_facts* outputs, int count) {
  for (int k = 0; k < count; ++k) {
    if (outputs[k].picks == reach::elements) {
      const auto bytes = static_cast<int>((0U - outputs[k].address) % cache_line_bytes);
      return bytes % outputs[k].size == 0 ? bytes / outputs[k].size : 0;
    }
  }
  return 0;
}

/// What limits a call.
enum class regime : unsigned char { latency, cache, memory };

LOCKSTEP_HOST_DEVICE regime regime_of(const flat_types& types, int64_t count,
                                      const device_facts& device) {
  const int64_t bytes = smaller(count, int64_t{1} << 32) * (types.input_bytes + types.output_bytes);
  return bytes <= int64_t{tuning_for(device).brief_bytes} * device.multiprocessors ? regime::latency
         : bytes <= device.l2_bytes                                                ? regime::cache
                                                                                   : regime::memory;
}

LOCKSTEP_HOST_DEVICE route choose_route(const flat_types& types, roster<operand_facts> operands,
                                        regime limit) {
  if (!types.can_stage) {
    return types.is_compact ? route::compact : route::direct;
  }
  // Staging moves odd sizes in whole lines, but adds latency, and instructions for narrow elements.
  const bool stores_suffer =
      limit == regime::memory || (limit == regime::cache && types.packet_items == 1);
  const bool items_suffer =
      types.itemwise && (limit == regime::memory || (limit == regime::cache && types.has_narrow));
  if (items_suffer || (types.split_stores && stores_suffer) ||
      (types.split_loads && limit == regime::memory)) {
    return route::staged;
  }
  if (all_packets_align(operands.facts, operands.slot_count, types.packet_items)) {
    return route::direct;
  }
  const operand_facts* outputs = operands.facts + operands.inputs;
  const int count = operands.slot_count - operands.inputs;
  // Only the first output can be brought into line. Where latency rules, the others may go in
  // words.
  const int widest = limit == regime::latency && count > 1 ? 4 : 16;
  const bool outputs_align = all_packets_align(outputs, count, types.packet_items,
                                               items_to_cache_line(outputs, count), widest);
  return types.can_shift && outputs_align ? route::shifted : route::staged;
}

struct block_size {
  int threads;
  int items_per_thread;
};

/// The rules for a block's size.
struct block_rules {
  const flat_types& types;
  route path;
  int64_t count;
  const device_facts& device;
  int asked_threads; // or 0
  tuning measured = tuning_for(device);

  LOCKSTEP_HOST_DEVICE block_size staged(bool in_cache) const {
    return in_cache ? filling(granted(measured.block_threads), staging_bytes)
                    : filling(granted(measured.min_block_threads), measured.staged_tile_bytes);
  }

  LOCKSTEP_HOST_DEVICE block_size bitwise() const {
    return {granted(measured.min_block_threads), measured.bitwise_packets * types.packet_items};
  }

  /// With no loads to wait for, a call in L2 is bound by starting its blocks. A small one gets
  /// small blocks, which spread evenly beside those of the kernel ahead.
  LOCKSTEP_HOST_DEVICE block_size storing() const {
    return count * types.output_bytes <=
                   int64_t{measured.brief_storing_bytes} * device.multiprocessors
               ? filling(granted(measured.min_block_threads), measured.narrow_tile_bytes)
               : filling(granted(measured.block_threads), measured.cached_tile_bytes);
  }

  /// A thread gets one whole round, or in a small call one packet. Between those, tiles are half as
  /// long.
  LOCKSTEP_HOST_DEVICE block_size fetching() const {
    const int round = eager_packets_in_flight(types.packet_items * types.input_bytes);
    const int64_t packets = divide_up(count, spread(measured.block_threads) * types.packet_items);
    return {granted(measured.block_threads),
            types.packet_items * (packets > round ? round
                                  : packets > 1   ? divide_up(round, 2)
                                                  : 1)};
  }

  /// The threads that keep every multiprocessor busy.
  LOCKSTEP_HOST_DEVICE int64_t spread(int threads) const {
    return int64_t{threads} * device.multiprocessors * measured.min_tiles_per_multiprocessor;
  }

  /// With shorter tiles, if there would be too few.
  LOCKSTEP_HOST_DEVICE block_size spreading(block_size full) const {
    return {full.threads, static_cast<int>(smaller<int64_t>(full.items_per_thread,
                                                            count / spread(full.threads)))};
  }

  /// Longer tiles pay for joining the threads' totals. Where a few for each multiprocessor are all
  /// there is, none should get one more.
  LOCKSTEP_HOST_DEVICE block_size reducing(regime limit) const {
    const int threads = granted(measured.block_threads);
    const int few = limit == regime::latency ? measured.min_tiles_per_multiprocessor
                                             : measured.small_blocks_per_multiprocessor;
    const int64_t round = int64_t{threads} * types.packet_items * device.multiprocessors * few;
    const int full = items_to_fill(types, route::direct, threads, measured.reducing_tile_bytes);
    return {threads,
            static_cast<int>(smaller<int64_t>(full, divide_up(count, round) * types.packet_items))};
  }

  LOCKSTEP_HOST_DEVICE block_size for_regime(regime limit) const {
    const bool bits = types.bitwise && limit != regime::latency;
    if (path == route::direct && types.input_bytes == 0 && types.output_bytes > 0 &&
        !types.bitwise && limit != regime::memory) {
      return storing();
    }
    if (types.fetches && path != route::staged) {
      return fetching();
    }
    const block_size usual =
        spreading(path == route::staged    ? staged(limit == regime::cache)
                  : bits                   ? bitwise()
                  : limit == regime::cache ? cached()
                                           : streaming(limit == regime::memory));
    return path == route::direct && types.itemwise && types.input_bytes > 0 && !bits
               ? itemwise(usual)
               : usual;
  }

  /// Iterators move bytes that `types` does not count, so half the tile is enough. But a thread
  /// keeps one whole round, since blocks with less cannot be started fast enough.
  LOCKSTEP_HOST_DEVICE block_size itemwise(block_size usual) const {
    const int round = packets_in_flight(types.packet_items, types.input_bytes);
    return {usual.threads, larger(usual.items_per_thread / (2 * round), 1) * round};
  }

  LOCKSTEP_HOST_DEVICE block_size cached() const {
    // Picking single bytes apart makes a kernel bound by its instructions.
    if (types.packet_items == 16 && (path == route::shifted || types.split_loads)) {
      return {granted(spread_threads()), measured.rearranging_packets * types.packet_items};
    }
    const bool light = measured.block_threads * packet_bytes() < measured.cached_tile_bytes;
    return filling(granted(light ? max_block_threads : spread_threads()),
                   measured.cached_tile_bytes);
  }

  LOCKSTEP_HOST_DEVICE block_size streaming(bool from_memory) const {
    const bool narrow =
        from_memory && measured.min_block_threads * packet_bytes() >= measured.narrow_tile_bytes;
    const int threads = granted(narrow ? measured.min_block_threads : spread_threads());
    return filling(threads, threads < measured.block_threads ? measured.narrow_tile_bytes
                                                             : measured.streaming_tile_bytes);
  }

  LOCKSTEP_HOST_DEVICE int packet_bytes() const {
    return types.packet_items * (types.input_bytes + types.output_bytes);
  }

  LOCKSTEP_HOST_DEVICE int granted(int threads) const {
    return smaller(asked_threads != 0 ? asked_threads : threads, device.block_threads);
  }

  LOCKSTEP_HOST_DEVICE block_size filling(int threads, int tile_bytes) const {
    return {threads, items_to_fill(types, path, threads, tile_bytes)};
  }

  /// Small calls get small blocks, which spread over more multiprocessors.
  LOCKSTEP_HOST_DEVICE int spread_threads() const {
    const int64_t small_blocks =
        int64_t{measured.small_blocks_per_multiprocessor} * device.multiprocessors;
    int threads = measured.block_threads;
    while (threads > measured.min_block_threads &&
           count <= small_blocks * (threads / 2) * types.packet_items) {
      threads /= 2;
    }
    return threads;
  }
};

/// Cuts the count into the map's tiles, and returns the number of blocks.
template <class Count>
LOCKSTEP_HOST_DEVICE int64_t cut_tiles(flat_map<Count>& map, route path, const flat_types& types,
                                       int to_line) {
  const int packet_items = packet_items_of(types, path);
  // The shifted route reads its input arrays up to a packet beyond both ends of its body.
  map.margin = path == route::shifted && types.carries_inputs ? packet_items : 0;
  int head =
      path == route::shifted || (path == route::staged && to_line <= map.tile_items) ? to_line : 0;
  head += head < map.margin ? 8 * packet_items : 0;

  map.split = split_items(map.count.maximum, head, map.margin, packet_items);
  map.body_tiles =
      static_cast<int>(divide_up<int64_t>(map.split.body_end - map.split.head, map.tile_items));
  // A smaller count may have a tail where the largest has none.
  return map.body_tiles + (flat_map<Count>::reads_memory || map.split.head > 0 ? 2
                           : map.split.tail > 0                                ? 1
                                                                               : 0);
}

LOCKSTEP_HOST_DEVICE status check_tuning(const tuned& choices) {
  if (choices.block_threads < 0 || choices.block_threads > max_block_threads ||
      choices.block_threads % warp_size != 0) {
    return refusal("block_threads must be a multiple of 32, up to ", int64_t{max_block_threads});
  }
  if (choices.items_per_thread < 0 || choices.items_per_thread > 65536) {
    return refusal("items_per_thread must be 0 to 65536");
  }
  return {};
}

/// A kernel with many registers gets small blocks, which leave fewer of them unused, and one round
/// of items. A staged block waits for its tile with few others to fill the time, so it gets several
/// if the last wave stays short.
LOCKSTEP_HOST_DEVICE tuned heavy_choices(tuned choices, route path, int round, int64_t count,
                                         const device_facts& device) {
  const tuning measured = tuning_for(device);
  if (choices.block_threads == 0 && choices.items_per_thread == 0) {
    const int64_t rounds = count / (int64_t{round} * measured.min_block_threads *
                                    device.multiprocessors * measured.heavy_tiles);
    const int most = path == route::staged ? measured.heavy_staged_rounds : 1;
    choices.block_threads = measured.min_block_threads;
    choices.items_per_thread = round * larger(static_cast<int>(smaller<int64_t>(rounds, most)), 1);
  }
  return choices;
}

/// Plans operands that check_flat has accepted. The map comes with its count, which is above 0.
template <class Count>
LOCKSTEP_HOST_DEVICE status plan_flat(tiling<flat_map<Count>>& plan, const flat_types& types,
                                      roster<operand_facts> operands, const device_facts& device,
                                      const tuned& choices) {
  if (status checked = check_tuning(choices); !checked.ok()) {
    return checked;
  }

  flat_map<Count>& map = plan.map;
  const route path = plan.path;
  const int64_t count = map.count.maximum;
  const tuning measured = tuning_for(device);
  const regime limit = regime_of(types, count, device);

  const block_rules rules{types, path, count, device, choices.block_threads};
  const block_size usual = types.reduces ? rules.reducing(limit) : rules.for_regime(limit);
  const int threads = usual.threads;
  const int wanted =
      choices.items_per_thread != 0 ? choices.items_per_thread : usual.items_per_thread;
  int items =
      tile_items_for(types, path, threads,
                     types.reduces ? smaller(wanted, most_rounds * types.packet_items) : wanted);
  // Operands without memory allow counts that only longer tiles can cover.
  while (count / items >= max_blocks - 3) {
    if (path == route::staged || path == route::compact || items >= (1 << 29)) {
      return refusal("the count needs more blocks than a launch can have");
    }
    items *= 2;
  }

  map.tile_items = items;
  map.releases_late =
      (types.input_bytes == 0 || types.fetches) && count / items > device.multiprocessors &&
      int64_t{items} * (types.input_bytes + types.output_bytes) >= measured.cached_tile_bytes;
  plan.dims = {detail::cut_tiles(map, path, types,
                                 items_to_cache_line(operands.facts + operands.inputs,
                                                     operands.slot_count - operands.inputs)),
               threads};
  if constexpr (flat_map<Count>::reads_memory) {
    if (!types.reduces) {
      plan.dims.blocks = map.blocks = static_cast<int>(smaller<int64_t>(
          plan.dims.blocks, int64_t{device.multiprocessors} * measured.counted_blocks));
    }
  }
  LOCKSTEP_EXPECT(items % packet_items_of(types, path) == 0, "a tile is whole packets");
  LOCKSTEP_EXPECT(map.split.head + int64_t{map.body_tiles} * items >= map.split.body_end,
                  "the tiles cover the body");
  LOCKSTEP_EXPECT(path != route::staged || larger(items, map.split.head) <= types.staged_tile_items,
                  "shared memory holds a staged tile");
  if (choices.backward) {
    map.first_tile = map.body_tiles - 1;
    map.direction = -1;
  } else if (path == route::direct && limit == regime::memory &&
             items == threads * types.packet_items && types.input_bytes > 0 &&
             !flat_map<Count>::reads_memory) {
    for (int tiles = 2; tiles * items * types.input_bytes <= measured.prefetch_bytes; tiles *= 2) {
      map.prefetching_tiles = map.body_tiles - tiles;
      map.prefetch_mask = tiles - 1;
    }
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_PLAN_HPP
