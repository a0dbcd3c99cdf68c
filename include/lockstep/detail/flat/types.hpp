// What the operands' types allow a flat call or a batch. Known when the call compiles.
#ifndef LOCKSTEP_DETAIL_FLAT_TYPES_HPP
#define LOCKSTEP_DETAIL_FLAT_TYPES_HPP

#include "../core/route.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// By default, only the compact route.
struct flat_types {
  int packet_items = 1; // in a packet of the direct and shifted routes
  int staged_packet_items = 1;
  int staged_tile_items = 0; // the most that shared memory holds
  int input_bytes = 0; // of one item, over all input arrays and the iterators that read memory
  int output_bytes = 0;
  bool is_compact = true;
  bool itemwise = false;   // whether some operand is used item by item
  bool has_narrow = false; // whether some elements fill no whole words
  bool carries_inputs = false;
  bool can_shift = false;
  bool can_stage = false;
  /// Whether some output's packet takes several stores. Adjacent stores of one thread lose up to
  /// 40% in memory.
  bool split_stores = false;
  bool split_loads = false;
  bool bitwise = false; // whether the items of some operand share words
  bool fetches = false; // whether iterators read most of those, element by element
  bool reduces = false;
};

/// `sizes` holds each operand's `carried_bytes`. The `fetched_bytes` are not counted yet.
LOCKSTEP_HOST_DEVICE constexpr flat_types
describe_types(const int* sizes, int inputs, int slot_count, bool itemwise, int fetched_bytes) {
  flat_types types;
  types.is_compact = false;
  int arrays = 0;
  int widest = 1;
  int widest_grain = 1;
  int narrowest_grain = 4;
  for (int k = 0; k < slot_count; ++k) {
    (k < inputs ? types.input_bytes : types.output_bytes) += sizes[k];
    arrays += sizes[k] > 0 ? 1 : 0;
    widest = larger(widest, sizes[k]);
    widest_grain = larger(widest_grain, access_width(sizes[k]));
    narrowest_grain = access_width(narrowest_grain | sizes[k]);
  }
  types.carries_inputs = types.input_bytes > 0;
  types.fetches = fetched_bytes > 0 && fetched_bytes >= types.input_bytes && !itemwise;
  if (arrays > 0 && !itemwise) {
    // One 16-byte access for the operand with the widest grain, and at most 64 bytes of any.
    types.packet_items =
        smaller(16 / widest_grain, types.fetches ? fetched_packet_items(fetched_bytes) : 16);
    while (types.packet_items * widest > 64) {
      types.packet_items /= 2;
    }
  }
  if (arrays > 0) {
    // The fewest items that make whole words of every operand.
    types.staged_packet_items = widest > 16 ? 1 : 4 / narrowest_grain;
    const int items = staging_bytes / (types.input_bytes + types.output_bytes);
    types.staged_tile_items = items >= 256 ? items / 256 * 256 : items / warp_size * warp_size;
  }
  types.can_stage = types.staged_tile_items > 0 && arrays <= 64;

  for (int k = 0; k < slot_count; ++k) {
    const int packet_bytes = types.packet_items * sizes[k];
    (k < inputs ? types.split_loads : types.split_stores) |=
        packet_bytes > access_width(packet_bytes);
  }
  // Such outputs go direct only within L2, where many threads with narrow stores do best.
  types.packet_items =
      types.split_stores && !itemwise ? types.staged_packet_items : types.packet_items;
  types.itemwise = itemwise;
  types.has_narrow = narrowest_grain < 4;
  types.packet_items = types.can_stage ? types.packet_items : 1;
  // Single items move at their own alignment, which needs no second kernel.
  types.can_stage = types.can_stage && (itemwise || types.packet_items > 1 || types.split_stores);
  types.can_shift = types.can_stage && !itemwise && !types.split_stores && !types.split_loads;
  return types;
}

template <class Operands, bool Compact = false>
LOCKSTEP_HOST_DEVICE constexpr flat_types types_of() {
  int sizes[size_t{Operands::slot_count + 1}] = {};
  for (int k = 0; k < Operands::slot_count; ++k) {
    sizes[k] = Operands::carried_bytes(k);
  }
  flat_types types = describe_types(sizes, Operands::inputs, Operands::slot_count,
                                    Operands::itemwise(), Operands::fetched_bytes);
  types.staged_packet_items = smaller(types.staged_packet_items, Operands::itemwise_packet_items());
  types.bitwise = Operands::sizeless_packet_items() > 1;
  if (types.input_bytes + types.output_bytes == 0) {
    types.packet_items = Operands::sizeless_packet_items();
  }
  types.input_bytes += Operands::fetched_bytes;
  types = Compact ? flat_types{} : types;
  types.reduces = Operands::reduces;
  return types;
}

LOCKSTEP_HOST_DEVICE constexpr int packet_items_of(const flat_types& types, route path) {
  return path == route::compact  ? 1
         : path == route::staged ? types.staged_packet_items
                                 : types.packet_items;
}

/// The items in a tile: whole packets for every thread, unless shared memory is too small for that.
LOCKSTEP_HOST_DEVICE int tile_items_for(const flat_types& types, route path, int threads,
                                        int items_per_thread) {
  const int packet = packet_items_of(types, path);
  const int items =
      threads * (path == route::compact ? 1 : larger(items_per_thread / packet, 1)) * packet;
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

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_TYPES_HPP
