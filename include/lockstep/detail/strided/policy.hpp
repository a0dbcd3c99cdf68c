// The kernel's shape and movers on each route of a strided call.
#ifndef LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
#define LOCKSTEP_DETAIL_STRIDED_POLICY_HPP

#include "../call/route.hpp"
#include "../device/schedule.hpp"
#include "../tuning.hpp"
#include "movers.hpp"
#include "patch_mover.hpp"
#include "regular.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Items in one 16-byte access of the widest operand. 1 for odd sizes.
template <class Operands>
LOCKSTEP_HOST_DEVICE constexpr int strided_packet_items() {
  int widest = 0;
  bool even = !Operands::itemwise();
  for (int k = 0; k < Operands::total; ++k) {
    widest = larger(widest, Operands::element_bytes(k));
    even = even && access_width(Operands::element_bytes(k)) == Operands::element_bytes(k);
  }
  return widest == 0 ? Operands::sizeless_packet_items() : even ? 16 / widest : 1;
}

/// The same, but a wider input takes several accesses, within bounds on its registers. It may be
/// broadcast, and then should not narrow the accesses of the others.
template <class Operands>
LOCKSTEP_HOST_DEVICE constexpr int mapping_packet_items() {
  int pace = 0; // the widest output or addressed tensor, or else the narrowest input
  int narrowest = 16;
  int widest = 1;
  int input_bytes = 0;
  for (int k = 0; k < Operands::total; ++k) {
    const int size = k < Operands::inputs ? Operands::carried_bytes(k) : 0;
    pace = larger(pace, Operands::element_bytes(k) - size);
    narrowest = size > 0 ? smaller(narrowest, size) : narrowest;
    widest = larger(widest, size);
    input_bytes += size;
  }
  int items = detail::strided_packet_items<Operands>();
  while (items > 1 && 2 * items * (pace > 0 ? pace : narrowest) <= 16 &&
         2 * items * widest <= most_packet_bytes &&
         2 * items * input_bytes <= 2 * most_packet_bytes) {
    items *= 2;
  }
  return items;
}

/// The same in one word of the widest tensor that has a mover of its own, if there is one.
template <class Operands>
LOCKSTEP_HOST_DEVICE constexpr int word_packet_items() {
  int items = detail::mapping_packet_items<Operands>();
  for (int k = 0; k < Operands::total; ++k) {
    if (const int size = Operands::element_bytes(k) - Operands::carried_bytes(k); size > 0) {
      items = smaller(items, larger(4 / size, 1));
    }
  }
  return items;
}

/// The members mean what run_policy's do.
template <route Path, class Operands>
struct strided_policy {
  using schedule = one_tile;
  static constexpr route path = Path;
  static constexpr bool patches = Path == route::patches;
  static constexpr bool regular = is_regular(Path);
  static constexpr int wide_items = detail::mapping_packet_items<Operands>();
  static constexpr int word_items = detail::word_packet_items<Operands>();

  static constexpr bool loops = Path != route::compact;
  static constexpr int packet_items = Path == route::regular_words             ? word_items
                                      : Path == route::regular_items || !loops ? 1
                                                                               : wide_items;
  /// Tensors alone reach the speed of a copy without the regular routes.
  static constexpr bool possible =
      patches                  ? Operands::column_count <= max_patch_columns
      : Path == route::regular ? Operands::addresses || Operands::sizeless_packet_items() > 1
      : Path == route::regular_words
          ? word_items < wide_items
          : Path != route::regular_items || (Operands::addresses && word_items > 1);
  static constexpr int depth =
      !loops || Path == route::regular ? 1
      : regular                        ? narrow_packets_in_flight
                : strided_packets_in_flight(packet_items, Operands::total, patches);
  static constexpr bool has_singles = packet_items > 1 && !regular;
  static constexpr bool releases_late = false;
  static constexpr residency resident{};
  static constexpr bool uses_bulk_copy = false;
  static constexpr int shared_bytes = patches ? patch_staging_bytes : 0;

  template <int Slot, class T, class Tile>
  // NOLINTNEXTLINE(readability-non-const-parameter)
  static LOCKSTEP_DEVICE auto carry(T* data, const Tile& tile, [[maybe_unused]] char* shared) {
    if constexpr (patches) {
      return patch_mover<T, Slot, Operands::column_count, packet_items>(data, tile, shared);
    } else if constexpr (regular || !loops) {
      return regular_mover<T, Slot, packet_items, Tile>{{}, data, tile};
    } else {
      return strided_mover<T, Slot, Tile>{{}, data, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
