// A launcher that launches nothing, and writes down what it was asked for.
#ifndef LOCKSTEP_DETAIL_LISTING_LAUNCHER_HPP
#define LOCKSTEP_DETAIL_LISTING_LAUNCHER_HPP

#include "../launch/where.hpp"
#include "../reduce/schedule.hpp"
#include "travel.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What a walk does with an input.
enum class holding : unsigned char { none, per_row, per_column, kept };

/// Its wording is in no template, since a call has many kernels.
struct launch_list {
  int launches = 0;
  std::string text;

  void add_launch(route path, grid dims, const kernel_facts& kernel) {
    text +=
        "launch " + std::to_string(++launches) + ": " + name_of(path) + "\n  " +
        std::to_string(dims.blocks) + " x " + std::to_string(dims.threads) + " threads, " +
        std::to_string(kernel.registers) + " registers" + (kernel.has_stack ? " and a stack" : "") +
        (dims.shared_bytes > 0 ? ", " + std::to_string(dims.shared_bytes) + " shared bytes" : "") +
        (dims.cluster > 1 ? ", clusters of " + std::to_string(dims.cluster) : "") +
        (kernel.starts_early ? "" : ", no early start") + "\n";
  }

  /// Only walks have `rounds`.
  void add_packet(int items, int rounds) {
    text += "  items in a packet: " + std::to_string(items) +
            (rounds > 0 ? ", rounds: " + std::to_string(rounds) : "") + "\n";
  }

  /// Nothing for an operand that has no elements in memory, and so no `way`, unless a walk holds
  /// it.
  void add_operand(operand_name name, std::string way, holding held) {
    if (held == holding::per_row) {
      way = "per row: one value for a whole packet";
    } else if (held == holding::per_column) {
      way = "per column: the same values in all rounds" + (way.empty() ? way : ", from " + way);
    } else if (held == holding::kept) {
      way += ", once for all rounds";
    }
    text += way.empty() ? way : "  " + (name.role + std::to_string(name.index)) + ": " + way + "\n";
  }
};

struct dry_state : executor_base {
  launch_list list;
};

struct dry_access {
  template <class DryRun>
  static dry_state& state_of(DryRun& where) {
    return where.state_;
  }
};

template <class Policy, int Slot, class Map>
holding holding_of([[maybe_unused]] const Map& map) {
  if constexpr (is_walk(Policy::path)) {
    const bool stays = map.rounds > 1 && map.spacings[Slot] >= spacing::kept_whole;
    return Policy::template is_per_row<Slot>          ? holding::per_row
           : Policy::template is_per_column<Slot>     ? holding::per_column
           : Policy::template may_keep<Slot> && stays ? holding::kept
                                                      : holding::none;
  } else if constexpr (Policy::path == route::guessed_folds) {
    return (Policy::form.per_column & only(Slot)) != 0 ? holding::kept : holding::none;
  } else if constexpr (Policy::shared_bytes == planned_shared) {
    return Policy::template is_per_row<Slot> ? holding::per_row : holding::none;
  } else {
    return holding::none;
  }
}

template <class Policy, size_t Slot, class Map, class Operands>
std::string way_of([[maybe_unused]] const Map& map, [[maybe_unused]] const Operands& operands) {
  using Operand = type_at<Slot, Operands>;
  [[maybe_unused]] traveller array{Policy::path, Policy::packet_items, int{Slot},
                                   int{Slot} < Operands::inputs, Operands::element_bytes(Slot)};
  if constexpr (Operand::carried_bytes > 0) {
    array.address = detail::at<Slot>(operands).facts().address;
    return detail::travel_of(array, map);
  } else if constexpr (Operand::is_padded) {
    return array.at_best();
  } else if constexpr (Operand::bundle > 0 && Policy::packet_items > 1) {
    const uint32_t step = map.item_steps.of[Slot];
    array.size *= step == 1 ? 1 : Operand::bundle;
    return step == 0 ? traveller::repeated() : array.whole();
  } else if constexpr (Operand::bundle > 0) {
    array.packet_items = detail::at<Slot>(operands).places.is_wide ? Operand::bundle : 1;
    return array.whole();
  } else if constexpr (Operand::addressed_bytes > 0) {
    return is_walk(Policy::path) || is_fold_walk(Policy::path) || is_row_walk(Policy::path) ||
                   Policy::path == route::walked_segments
               ? array.whole()
               : array.at_best();
  } else {
    return Operand::itemwise ? traveller::singly() : "";
  }
}

template <class Policy, class Map, int Inputs, size_t... Slot, class... Operands>
void list_operands(launch_list& list, [[maybe_unused]] const Map& map,
                   [[maybe_unused]] const operand_list<Inputs, stl::index_sequence<Slot...>,
                                                       Operands...>& operands) {
  if constexpr (is_walk(Policy::path) || is_row_walk(Policy::path)) {
    list.add_packet(Policy::packet_items, map.rounds);
  } else {
    list.add_packet(Policy::packet_items, 0);
  }
  (list.add_operand(name_of(int{Slot}, Inputs), detail::way_of<Policy, Slot>(map, operands),
                    detail::holding_of<Policy, int{Slot}>(map)),
   ...);
}

template <class Policy, class Map, int Inputs, size_t... Slot, class... Operands>
void list_operands(
    launch_list& list, const assigned_map<Map>& job,
    const operand_list<Inputs, stl::index_sequence<Slot...>, Operands...>& operands) {
  detail::list_operands<Policy>(list, job.map, operands);
}

inline namespace LOCKSTEP_PER_BUILD {

template <class Launcher>
struct listing_launcher : Launcher {
  launch_list& list;

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid dims, [[maybe_unused]] const Map& map,
                [[maybe_unused]] const Operands& operands, const Op& /*op*/) const {
    kernel_facts kernel{};
    if (status known = this->template describe<Policy, Map, Operands, Op>(kernel); !known.ok()) {
      return known;
    }
    dims.shared_bytes = larger(Policy::shared_bytes, dims.shared_bytes);
    list.add_launch(Policy::path, dims, kernel);
    if constexpr (Policy::path != route::finishing) {
      detail::list_operands<Policy>(list, map, operands);
    }
    return {};
  }

  status allocate(void*& memory, size_t bytes) const {
    list.text += "scratch: " + std::to_string(bytes) + " bytes from the pool\n";
    memory = nullptr;
    return {};
  }

  static void release(void* /*memory*/) {}
};

template <class Kernels>
struct listing {
  template <class DryRun>
  static auto launcher(DryRun& where, const Kernels& kernels) {
    using inner = decltype(kernels.launcher(tuned{}));
    if constexpr (stl::is_same_v<inner, rejected>) {
      return rejected{};
    } else {
      dry_state& state = dry_access::state_of(where);
      state.list = {};
      return listing_launcher<inner>{state.has_scratch ? kernels.launcher(state.scratch)
                                                       : kernels.launcher(state.choices),
                                     state.list};
    }
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LISTING_LAUNCHER_HPP
