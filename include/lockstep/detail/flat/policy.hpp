// The kernel's shape and movers on each route of a flat call, and of a batch's members.
#ifndef LOCKSTEP_DETAIL_FLAT_POLICY_HPP
#define LOCKSTEP_DETAIL_FLAT_POLICY_HPP

#include "../device/schedule.hpp"
#include "movers.hpp"
#include "staged_mover.hpp"
#include "types.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <route Path, class Operands>
struct run_policy : policy_base<Path> {
  static constexpr flat_types types = detail::types_of<Operands>();
  static constexpr bool stages = Path == route::staged;
  static constexpr bool possible =
      stages ? types.can_stage : Path != route::shifted || types.can_shift;
  static_assert(!types.can_shift || types.packet_items > 1,
                "a shifted body has singles at its ends");
  static constexpr int capacity = types.staged_tile_items;

  static constexpr int packet_items = packet_items_of(types, Path);
  static constexpr int loaded_bytes =
      (Path == route::shifted ? 2 : 1) * packet_items * types.input_bytes;
  static constexpr int depth = Path == route::compact ? 1
                               : stages               ? staged_packets_in_flight
                               : Operands::reduces || types.fetches
                                   ? eager_packets_in_flight(loaded_bytes)
                                   : packets_in_flight(types.packet_items, types.input_bytes);
  static constexpr bool has_full_rounds = types.fetches && depth > 1 && !stages;
  static constexpr bool aligned = Path == route::direct && types.can_stage;
  static constexpr bool has_singles = packet_items > 1 || stages;
  static constexpr bool releases_late =
      Path == route::direct &&
      detail::releases_late(packet_items * (types.input_bytes + types.output_bytes));
  static constexpr bool asks_map =
      types.fetches ? !stages : Path == route::direct && types.input_bytes == 0;
  /// Large blocks limit a thread's registers, so they need the staged kernel to fall back on.
  /// Without any bound, the compiler saves registers by working out addresses after the wait.
  static constexpr bool crowded =
      (Path == route::direct || Path == route::shifted) && types.can_stage && !Operands::reduces;
  static constexpr residency resident{crowded ? max_block_threads : roomy_block_threads};
  static constexpr bool uses_bulk_copy = stages;

  struct staged_so_far {
    int arrays = 0;
    int bytes = 0;
  };
  static LOCKSTEP_HOST_DEVICE constexpr staged_so_far staged_before(int slot) {
    staged_so_far total;
    for (int k = 0; k < slot && stages; ++k) {
      if (const int size = Operands::carried_bytes(k); size > 0) {
        total = {total.arrays + 1, total.bytes + staged_bytes(capacity, size)};
      }
    }
    return total;
  }
  static constexpr int shared_bytes = staged_before(Operands::slot_count).bytes;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE auto carry(T* data, const run_tile<packet_items>& tile,
                                    [[maybe_unused]] char* shared) {
    // One output alone is brought into line by the plan.
    constexpr bool may_be_misaligned =
        Slot < Operands::inputs || Operands::slot_count > Operands::inputs + 1;
    if constexpr (stages) {
      constexpr staged_so_far before = staged_before(Slot);
      return staged_mover<T>(data + tile.first, tile.items(), shared + before.bytes, before.arrays);
    } else if constexpr (Path == route::shifted && may_be_misaligned) {
      return shifted_mover<T>{{}, data + tile.first};
    } else {
      // Only 16-byte packets are aligned as a bulk prefetch demands.
      constexpr bool prefetches =
          Path == route::direct && packet_items > 1 && packet_items * size_of<T> == 16;
      return direct_mover<T>{{}, data + tile.first, prefetches ? 16 * tile.prefetched : 0};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_POLICY_HPP
