// The kernel's shape and movers on each route of a strided call.
#ifndef LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
#define LOCKSTEP_DETAIL_STRIDED_POLICY_HPP

#include "../core/route.hpp"
#include "../core/widths.hpp"
#include "../device/schedule.hpp"
#include "../linear/mover.hpp"
#include "../linear/regular.hpp"
#include "../patch/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The widest output or addressed tensor sets the pace, or else the narrowest input. A wider input
/// may be broadcast, and then should not narrow the accesses of the others.
LOCKSTEP_HOST_DEVICE constexpr int mapping_packet_items(const element_sizes& sizes) {
  const int pace = larger(sizes.widest_output, sizes.widest_addressed);
  const int fewest = sizes.packet_items(sizes.widest);
  const int most = 2 * most_packet_bytes / larger(sizes.carried_input_bytes, 1);
  return fewest == 1
             ? 1
             : sizes.packet_items(pace > 0 ? pace : sizes.narrowest_input, larger(most, fewest));
}

template <route Path, class Operands>
struct strided_policy : policy_base<Path> {
  static constexpr bool patches = Path == route::patches;
  static constexpr bool regular = is_regular(Path);
  static constexpr element_sizes sizes = detail::sizes_of<Operands>();
  static constexpr int wide_items = mapping_packet_items(sizes);
  /// Those in one word of the widest addressed tensor, if there is one.
  static constexpr int word_items =
      Operands::addresses ? smaller(wide_items, larger(4 / larger(sizes.widest_addressed, 1), 1))
                          : wide_items;

  static constexpr bool compact = Path == route::compact;
  static constexpr int packet_items = Path == route::regular_words              ? word_items
                                      : Path == route::regular_items || compact ? 1
                                                                                : wide_items;
  /// Tensors alone reach the speed of a copy without the regular routes.
  static constexpr bool possible =
      patches                  ? Operands::track_count <= max_patch_tracks
      : Path == route::regular ? Operands::addresses || Operands::sizeless_packet_items() > 1
      : Path == route::regular_words
          ? word_items < wide_items
          : Path != route::regular_items || (Operands::addresses && word_items > 1);
  static constexpr int depth =
      compact || Path == route::regular ? 1
      : regular                         ? narrow_packets_in_flight
                : strided_packets_in_flight(packet_items, Operands::slot_count, patches);
  static constexpr bool has_singles = packet_items > 1 && !regular;
  static constexpr int shared_bytes = patches ? patch_staging_bytes : 0;

  template <int Slot, class T, class Tile>
  // NOLINTNEXTLINE(readability-non-const-parameter)
  static LOCKSTEP_DEVICE auto carry(T* data, const Tile& tile, [[maybe_unused]] char* shared) {
    if constexpr (patches) {
      return patch_mover<T, Slot, Operands::track_count, packet_items>(data, tile, shared);
    } else if constexpr (regular || compact) {
      return regular_mover<T, Slot, packet_items, Tile>{{}, data, tile};
    } else {
      return strided_mover<T, Slot, Tile>{{}, data, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
