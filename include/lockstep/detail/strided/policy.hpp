// The kernel's shape and movers on each route of a strided call.
#ifndef LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
#define LOCKSTEP_DETAIL_STRIDED_POLICY_HPP

#include "../core/route.hpp"
#include "../core/widths.hpp"
#include "../device/schedule.hpp"
#include "../linear/mover.hpp"
#include "../patch/mover.hpp"
#include "../walk/forms.hpp"
#include "../walk/holding.hpp"
#include "../walk/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <route Path, class Operands>
struct strided_policy : policy_base<Path> {
  static constexpr bool patches = Path == route::patches;
  static constexpr bool walks = is_walk(Path) || Path == route::compact;
  static constexpr element_sizes sizes = detail::sizes_of<Operands>();
  /// Linear tiles and patches have packets only where the widest element's fills an access.
  static constexpr int linear_items =
      sizes.packet_items(sizes.widest) == 1
          ? 1
          : larger(detail::walk_form_of(route::linear, type_list<Operands>{}).packet_items, 1);
  static constexpr walk_form form = detail::walk_form_of(Path, type_list<Operands>{});
  static constexpr int packet_items = walks ? form.packet_items : linear_items;

  /// Where linear packets would be single items, a walk does their job.
  static constexpr bool possible =
      patches                 ? Operands::track_count <= max_patch_tracks
      : Path == route::linear ? linear_items > 1
      : Path == route::item_walk
          ? linear_items == 1 || Operands::addresses || Operands::slot_count >= many_operands
          : packet_items > 0;

  static constexpr bool is_narrow =
      Path == route::item_walk || (Path == route::narrow_walk && !Operands::bundles);
  static constexpr int depth =
      is_narrow ? narrow_packets_in_flight(packet_items * sizes.input_bytes)
      : walks   ? 1
                : strided_packets_in_flight(packet_items, Operands::slot_count, patches);
  static constexpr bool has_singles = packet_items > 1 && !walks;
  static constexpr int shared_bytes = patches ? patch_staging_bytes : 0;

  template <int Slot>
  static constexpr bool is_per_row = (form.per_row & only(Slot)) != 0;
  template <int Slot>
  static constexpr bool is_per_column = (form.per_column & only(Slot)) != 0;
  /// Whether the kernel looks if an input stays the same from round to round.
  template <int Slot>
  static constexpr bool may_keep =
      Path == route::walk && Slot < Operands::inputs && Operands::carried_bytes(Slot) > 0;

  static LOCKSTEP_HOST_DEVICE constexpr int edge_track(int slot, int own) {
    return packet_items > 1
               ? Operands::index_track(detail::likely_twin(slot, type_list<Operands>{}))
               : own;
  }

  template <int Slot, class Mover>
  static LOCKSTEP_DEVICE auto hold(const Mover& own) {
    if constexpr (is_per_row<Slot>) {
      return per_row_input<Mover>{own};
    } else if constexpr (is_per_column<Slot>) {
      return per_column_input<Mover, packet_items, (Operands::carried_bytes(Slot) > 0)>(own);
    } else if constexpr (may_keep<Slot>) {
      return tested_input<Mover, packet_items>(own);
    } else {
      return own;
    }
  }

  template <int Slot, class T, class Tile>
  // NOLINTNEXTLINE(readability-non-const-parameter)
  static LOCKSTEP_DEVICE auto carry(T* data, const Tile& tile, [[maybe_unused]] char* shared) {
    if constexpr (patches) {
      return patch_mover<T, Slot, Operands::track_count, packet_items>(data, tile, shared);
    } else if constexpr (walks) {
      return even_mover<T, Slot, Tile>{{}, data, tile};
    } else {
      return strided_mover<T, Slot, Tile>{{}, data, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_POLICY_HPP
