// Picks each operand's mover on a route, for flat calls and for the members of a batch.
#ifndef LOCKSTEP_DETAIL_KERNEL_RUN_POLICY_HPP
#define LOCKSTEP_DETAIL_KERNEL_RUN_POLICY_HPP

#include "../plan/flat.hpp"
#include "run_movers.hpp"
#include "staged_mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The element size of an operand that is an array of plain bytes, or 0.
template <class Operand>
inline constexpr int array_size = 0;
template <class T>
inline constexpr int array_size<T*> = travels_as_bytes<T> ? size_of<T> : 0;

/// Whether each item of an operand is a separate access to memory. These want neighbouring threads
/// on neighbouring items.
template <class Operand, bool Output>
inline constexpr bool is_itemwise =
    array_size<Operand> == 0 &&
    (is_in_situ<Operand> || stl::is_pointer_v<Operand> || (Output && is_iterator<Operand>));

template <class... Inputs, class... Outputs>
LOCKSTEP_HOST_DEVICE constexpr flat_types describe_types(type_list<Inputs...>,
                                                         type_list<Outputs...>) {
  flat_types types;
  types.input_bytes = (0 + ... + array_size<Inputs>);
  types.output_bytes = (0 + ... + array_size<Outputs>);
  const int bytes = types.input_bytes + types.output_bytes;
  const int arrays =
      (0 + ... + (array_size<Inputs> > 0 ? 1 : 0)) + (0 + ... + (array_size<Outputs> > 0 ? 1 : 0));
  const bool itemwise = (is_itemwise<Inputs, false> || ...) || (is_itemwise<Outputs, true> || ...);
  const int widest = largest(1, array_size<Inputs>..., array_size<Outputs>...);

  if (arrays > 0 && !itemwise) {
    // One 16-byte access for the operand with the widest grain, and at most 64 bytes of any.
    types.packet_items =
        16 / largest(1, access_width(array_size<Inputs>)..., access_width(array_size<Outputs>)...);
    while (types.packet_items * widest > 64) {
      types.packet_items /= 2;
    }
    // The fewest items that make whole words of every operand.
    const int sizes = (4 | ... | array_size<Inputs>) | (0 | ... | array_size<Outputs>);
    types.staged_packet_items = widest > 16 ? 1 : 4 / access_width(sizes);
  }
  if (arrays > 0) {
    const int items = staging_bytes / bytes;
    types.staged_tile_items = items >= 256 ? items / 256 * 256 : items / 32 * 32;
  }
  types.can_stage = types.staged_tile_items > 0 && arrays <= 64;

  types.split_stores = ((types.packet_items * array_size<Outputs> >
                         access_width(types.packet_items * array_size<Outputs>)) ||
                        ...);
  types.split_loads = ((types.packet_items * array_size<Inputs> >
                        access_width(types.packet_items * array_size<Inputs>)) ||
                       ...);
  // Such outputs go direct only within L2, where many threads with narrow stores do best.
  types.packet_items = types.split_stores ? types.staged_packet_items : types.packet_items;
  types.can_direct = !types.can_stage || !itemwise;
  types.packet_items = types.can_stage ? types.packet_items : 1;
  // Single items move at their own alignment, which needs no second kernel.
  types.can_stage = types.can_stage && (itemwise || types.packet_items > 1 || types.split_stores);
  types.can_shift = types.can_stage && !itemwise && !types.split_stores && !types.split_loads;
  return types;
}

template <route Path, class Inputs, class Outputs>
struct run_policy;

/// A policy gives the kernel its compile-time shape, and binds each operand to a mover for one
/// tile.
template <route Path, class... Inputs, class... Outputs>
struct run_policy<Path, type_list<Inputs...>, type_list<Outputs...>> {
  static constexpr flat_types types =
      detail::describe_types(type_list<Inputs...>{}, type_list<Outputs...>{});
  static constexpr bool stages = Path == route::staged;
  static constexpr int capacity = types.staged_tile_items;

  static constexpr int packet_items = packet_items_of(types, Path);
  /// Packets that a thread loads before it uses the first.
  static constexpr int depth = Path == route::plain ? 1
                               : stages ? 2
                                        : packets_in_flight(types.packet_items, types.input_bytes);
  /// Whether a thread may have several rounds of them. A loop makes a heavy op slower to compile.
  static constexpr bool loops = Path != route::plain;
  /// Whether a tile can have items that are in no packet.
  static constexpr bool has_singles = packet_items > 1 || stages;
  static constexpr bool releases_late =
      Path == route::direct &&
      detail::releases_late(packet_items * (types.input_bytes + types.output_bytes));
  static constexpr bool uses_bulk_copy = stages;
  static constexpr bool reads_memory =
      (binding_reads<Inputs> || ...) || (binding_reads<Outputs> || ...);
  static constexpr int shared_bytes =
      stages
          ? (0 + ... + (array_size<Inputs> > 0 ? staged_bytes(capacity, array_size<Inputs>) : 0)) +
                (0 + ... +
                 (array_size<Outputs> > 0 ? staged_bytes(capacity, array_size<Outputs>) : 0))
          : 0;

  template <bool Output, class Operand>
  static LOCKSTEP_DEVICE auto bind(const Operand& operand, const run_tile<packet_items>& tile,
                                   [[maybe_unused]] staging_area& area) {
    if constexpr (array_size<Operand> > 0) {
      using T = stl::remove_pointer_t<Operand>;
      if constexpr (stages) {
        return staged_mover<T>(operand + tile.first, tile.items(), capacity, area);
      } else if constexpr (Path == route::shifted && (!Output || sizeof...(Outputs) > 1)) {
        return shifted_mover<T>{{}, operand + tile.first};
      } else {
        // Only 16-byte packets are aligned as a bulk prefetch demands.
        constexpr int packet_bytes =
            Path == route::direct && packet_items > 1 ? packet_items * size_of<T> : 0;
        return direct_mover<T>{
            {}, operand + tile.first, packet_bytes == 16 ? 16 * tile.prefetched : 0};
      }
    } else if constexpr (stl::is_same_v<Operand, position>) {
      return position_mover{{}, operand.start + tile.first};
    } else if constexpr (is_scalar<Operand> || stl::is_same_v<Operand, discard>) {
      return detail::bind_uniform(operand);
    } else if constexpr (is_in_situ<Operand>) {
      using It = decltype(operand.iterator);
      return subscript_mover<It, stl::conditional_t<stl::is_pointer_v<It>, subscript_of<It>,
                                                    typename argument_for<It>::type>>{
          {}, operand.iterator, tile.first};
    } else if constexpr (Output) {
      return subscript_mover<Operand, nothing>{{}, operand, tile.first};
    } else {
      using argument = typename argument_for<Operand>::type;
      if constexpr (travels_as_bytes<plain<argument>> &&
                    sizeof(plain<argument>) * packet_items <= 64 && !stl::is_pointer_v<Operand>) {
        return gathering_mover<Operand, plain<argument>>{{}, {{}, operand, tile.first}};
      } else {
        return subscript_mover<Operand, argument>{{}, operand, tile.first};
      }
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_RUN_POLICY_HPP
