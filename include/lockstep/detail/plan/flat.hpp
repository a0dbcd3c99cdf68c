// Chooses the kernel and the tiles of a flat call.
#ifndef LOCKSTEP_DETAIL_PLAN_FLAT_HPP
#define LOCKSTEP_DETAIL_PLAN_FLAT_HPP

#include "../../where.hpp"
#include "../tile/flat.hpp"
#include "checks.hpp"
#include "tuning.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// How the bytes of arrays travel.
enum class route : unsigned char {
  direct,  // between memory and registers, in aligned packets
  shifted, // as direct, but each input packet is cut out of two aligned ones
  staged,  // through shared memory
  plain    // one item for each thread
};

/// What the operands' types allow. Known when the call compiles. By default, only the plain route.
struct flat_types {
  int packet_items = 1; // in a packet of the direct and shifted routes
  int staged_packet_items = 1;
  int staged_tile_items = 0; // the most that shared memory holds
  int input_bytes = 0;       // of one item, over all input arrays
  int output_bytes = 0;
  bool can_direct = false;
  bool can_shift = false;
  bool can_stage = false;
  /// Whether some output's packet takes several stores. Adjacent stores of one thread lose up to
  /// 40% in memory.
  bool split_stores = false;
  bool split_loads = false;
};

struct grid {
  int64_t blocks;
  int threads;
};

inline constexpr int64_t max_blocks = 0x7fff'ffff;

struct flat_plan {
  route path;
  grid launch;
  flat_split split;
  int tile_items;
  int body_tiles;
  /// Tiles that are prefetched together, a power of two. 1 for no prefetching.
  int group = 1;
};

/// Whether packets of `items` elements of this operand, from item `first` on, suit accesses of up
/// to `widest` bytes.
LOCKSTEP_HOST_DEVICE bool packets_align(const operand_facts& operand, int items, int first,
                                        int widest) {
  if (operand.kind != operand_kind::array || operand.size > 64) {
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

/// How many items it takes to bring the first output array to a 128-byte line. 0 if no number does.
LOCKSTEP_HOST_DEVICE int items_to_line(const operand_facts* outputs, int count) {
  for (int k = 0; k < count; ++k) {
    if (outputs[k].kind == operand_kind::array) {
      const auto bytes = static_cast<int>((0U - outputs[k].address) & 127U);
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

LOCKSTEP_HOST_DEVICE route choose_route(const flat_types& types, const operand_facts* operands,
                                        int inputs, int total, regime limit) {
  if (!types.can_stage) {
    return types.can_direct ? route::direct : route::plain;
  }
  // Staging moves odd sizes in whole lines, but adds latency, and instructions for narrow elements.
  const bool stores_suffer =
      limit == regime::memory || (limit == regime::cache && types.packet_items == 1);
  if (!types.can_direct || (types.split_stores && stores_suffer) ||
      (types.split_loads && limit == regime::memory)) {
    return route::staged;
  }
  if (all_packets_align(operands, total, types.packet_items)) {
    return route::direct;
  }
  const operand_facts* outputs = operands + inputs;
  // Only the first output can be brought into line. Where latency rules, the others may go in
  // words.
  const int widest = limit == regime::latency && total - inputs > 1 ? 4 : 16;
  const bool outputs_align = all_packets_align(outputs, total - inputs, types.packet_items,
                                               items_to_line(outputs, total - inputs), widest);
  return types.can_shift && outputs_align ? route::shifted : route::staged;
}

LOCKSTEP_HOST_DEVICE constexpr int packet_items_of(const flat_types& types, route path) {
  return path == route::plain    ? 1
         : path == route::staged ? types.staged_packet_items
                                 : types.packet_items;
}

/// The items in a tile: whole packets for every thread, unless shared memory is too small for that.
LOCKSTEP_HOST_DEVICE int tile_items_for(const flat_types& types, route path, int threads,
                                        int items_per_thread) {
  const int packet = packet_items_of(types, path);
  const int items =
      threads * (path == route::plain ? 1 : larger(items_per_thread / packet, 1)) * packet;
  return path == route::staged ? smaller(items, types.staged_tile_items) : items;
}

/// Items for each of `threads` threads, so that a tile moves about `tile_bytes`.
LOCKSTEP_HOST_DEVICE int items_to_fill(const flat_types& types, route path, int threads,
                                       int tile_bytes) {
  const int packet_bytes = types.packet_items * (types.input_bytes + types.output_bytes);
  if (path == route::staged) {
    return tile_bytes / (threads * (types.input_bytes + types.output_bytes));
  }
  const int packets = packet_bytes == 0 ? 4 : divide_up(tile_bytes, threads * packet_bytes);
  return types.packet_items *
         larger(packets, packets_in_flight(types.packet_items, types.input_bytes));
}

/// Whether single bytes are picked apart, which in L2 makes a kernel bound by its instructions.
LOCKSTEP_HOST_DEVICE bool rearranges_bytes(const flat_types& types, route path) {
  return types.packet_items == 16 && (path == route::shifted || types.split_loads);
}

LOCKSTEP_HOST_DEVICE int threads_for(const flat_types& types, route path, int64_t count,
                                     regime limit, const device_facts& device) {
  const tuning table = tuning_for(device);
  if (path == route::staged) {
    return limit == regime::cache ? table.block_threads : table.min_block_threads;
  }
  const int packet_bytes = types.packet_items * (types.input_bytes + types.output_bytes);
  if (limit == regime::cache && !rearranges_bytes(types, path) &&
      table.block_threads * packet_bytes < table.cached_tile_bytes) {
    return max_block_threads;
  }
  if (limit == regime::memory &&
      table.min_block_threads * packet_bytes >= table.narrow_tile_bytes) {
    return table.min_block_threads;
  }
  const int64_t small_blocks =
      int64_t{table.small_blocks_per_multiprocessor} * device.multiprocessors;
  int threads = table.block_threads;
  while (threads > table.min_block_threads &&
         count <= small_blocks * (threads / 2) * types.packet_items) {
    threads /= 2;
  }
  return threads;
}

LOCKSTEP_HOST_DEVICE int tile_bytes_for(const tuning& table, route path, regime limit,
                                        int threads) {
  if (path == route::staged) {
    return limit == regime::cache ? staging_bytes : table.staged_tile_bytes;
  }
  return limit == regime::cache          ? table.cached_tile_bytes
         : threads < table.block_threads ? table.narrow_tile_bytes
                                         : table.streaming_tile_bytes;
}

LOCKSTEP_HOST_DEVICE flat_plan cut_tiles(route path, int threads, int tile_items, int packet_items,
                                         int64_t count, int to_line) {
  // The shifted route reads up to a packet beyond both ends of its body.
  const int margin = path == route::shifted ? packet_items : 0;
  int head =
      path == route::shifted || (path == route::staged && to_line <= tile_items) ? to_line : 0;
  head += head < margin ? 8 * packet_items : 0;

  const flat_split split = split_items(count, head, margin, packet_items);
  const int64_t body_tiles = divide_up<int64_t>(split.body_end - split.head, tile_items);
  const int edge_blocks = split.head > 0 ? 2 : split.tail > 0 ? 1 : 0;
  return {
      path, {body_tiles + edge_blocks, threads}, split, tile_items, static_cast<int>(body_tiles)};
}

LOCKSTEP_HOST_DEVICE status check_tuning(const tuned& choices) {
  if (choices.block_threads < 0 || choices.block_threads > max_block_threads ||
      choices.block_threads % 32 != 0) {
    return refusal("block_threads must be a multiple of 32, up to ", int64_t{max_block_threads});
  }
  if (choices.items_per_thread < 0 || choices.items_per_thread > 65536) {
    return refusal("items_per_thread must be 0 to 65536");
  }
  return {};
}

/// Plans `count` > 0 items over operands that check_flat has accepted.
LOCKSTEP_HOST_DEVICE status plan_flat(flat_plan& plan, const flat_types& types,
                                      const operand_facts* operands, int inputs, int total,
                                      int64_t count, const device_facts& device,
                                      const tuned& choices) {
  if (status checked = check_tuning(choices); !checked.ok()) {
    return checked;
  }
  const tuning table = tuning_for(device);
  const regime limit = regime_of(types, count, device);
  const route path = choose_route(types, operands, inputs, total, limit);
  const int threads =
      smaller(choices.block_threads != 0 ? choices.block_threads
                                         : threads_for(types, path, count, limit, device),
              device.block_threads);

  int items_per_thread = choices.items_per_thread;
  if (items_per_thread == 0) {
    const int full =
        limit == regime::cache && rearranges_bytes(types, path)
            ? table.rearranging_packets * types.packet_items
            : items_to_fill(types, path, threads, tile_bytes_for(table, path, limit, threads));
    const int64_t spread =
        int64_t{threads} * device.multiprocessors * table.min_tiles_per_multiprocessor;
    items_per_thread = static_cast<int>(smaller<int64_t>(full, count / spread));
  }
  int items = tile_items_for(types, path, threads, items_per_thread);
  // Operands without memory allow counts that only longer tiles can cover.
  while (count / items >= max_blocks - 3) {
    if (path == route::staged || path == route::plain || items >= (1 << 29)) {
      return refusal("the count needs more blocks than a launch can have");
    }
    items *= 2;
  }

  plan = cut_tiles(path, threads, items, packet_items_of(types, path), count,
                   items_to_line(operands + inputs, total - inputs));
  if (path == route::direct && limit == regime::memory && items == threads * types.packet_items &&
      !choices.backward) {
    while (types.input_bytes > 0 &&
           2 * plan.group * items * types.input_bytes <= table.prefetch_bytes) {
      plan.group *= 2;
    }
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PLAN_FLAT_HPP
