// Picks each operand's mover for the two strided tile maps.
#ifndef LOCKSTEP_DETAIL_KERNEL_STRIDED_POLICY_HPP
#define LOCKSTEP_DETAIL_KERNEL_STRIDED_POLICY_HPP

#include "../plan/tuning.hpp"
#include "patch_mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A view as the kernel gets it. Its strides are in the tile map, at `Slot`.
template <class It, int Slot>
struct strided_array {
  using element = stl::remove_reference_t<subscript_of<It>>;
  static constexpr int slot = Slot;
  It origin;
};

template <int Slot>
struct strided_index {
  static constexpr int slot = Slot;
  int64_t origin;
};

template <class Operand>
using element_of = typename Operand::element;

/// The element size of a view whose elements travel as bytes, -1 for any other view, and otherwise
/// 0.
template <class Operand>
inline constexpr int strided_size = 0;
template <class It, int Slot>
inline constexpr int strided_size<strided_array<It, Slot>> = -1;
template <class T, int Slot>
inline constexpr int strided_size<strided_array<T*, Slot>> = travels_as_bytes<T> ? size_of<T> : -1;

template <bool Patches, class... Operands>
struct strided_policy {
  static constexpr int widest = largest(0, strided_size<Operands>...);
  static constexpr bool even_sizes =
      ((access_width(strided_size<Operands>) == strided_size<Operands>) && ...);

  static constexpr int packet_items = even_sizes && widest > 0 ? 16 / larger(widest, 1) : 1;
  static constexpr int depth =
      strided_packets_in_flight(packet_items, sizeof...(Operands), Patches);
  static constexpr bool loops = true;
  static constexpr bool has_singles = packet_items > 1;
  static constexpr bool releases_late = false;
  static constexpr bool uses_bulk_copy = false;
  static constexpr bool reads_memory = (binding_reads<Operands> || ...);
  static constexpr int shared_bytes = Patches && widest > 0 ? patch_staging_bytes : 0;

  template <bool Output, class Operand, class Tile>
  static LOCKSTEP_DEVICE auto bind(const Operand& operand, [[maybe_unused]] const Tile& tile,
                                   [[maybe_unused]] staging_area& area) {
    if constexpr (is_scalar<Operand> || stl::is_same_v<Operand, discard>) {
      return detail::bind_uniform(operand);
    } else if constexpr (!compiles<element_of, Operand>) {
      return index_mover<Operand::slot, Tile>{{}, operand.origin, tile};
    } else if constexpr (strided_size<Operand> < 0) {
      return in_situ_mover<decltype(operand.origin), Operand::slot, Tile>{{}, operand.origin, tile};
    } else if constexpr (Patches) {
      return patch_mover<element_of<Operand>, Operand::slot, sizeof...(Operands), packet_items>(
          operand.origin, tile, area.next);
    } else {
      return strided_mover<element_of<Operand>, Operand::slot, Tile>{{}, operand.origin, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_STRIDED_POLICY_HPP
