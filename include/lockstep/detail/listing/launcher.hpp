// A launcher that launches nothing, and writes down what it was asked for.
#ifndef LOCKSTEP_DETAIL_LISTING_LAUNCHER_HPP
#define LOCKSTEP_DETAIL_LISTING_LAUNCHER_HPP

#include "../launch/where.hpp"
#include "../reduce/schedule.hpp"
#include "travel.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct launch_list {
  int launches = 0;
  std::string text;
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

/// What a walk does with an input that moves in this `way`.
template <class Policy, int Slot, class Map>
std::string held_in_walk(const std::string& way, const Map& map) {
  const bool stays = map.rounds > 1 && map.spacings[Slot] >= spacing::kept_whole;
  return Policy::template is_per_row<Slot> ? "per row: one value for a whole packet"
         : Policy::template is_per_column<Slot>
             ? "per column: the same values in all rounds" + (way.empty() ? way : ", from " + way)
         : Policy::template may_keep<Slot> && stays ? way + ", once for all rounds"
                                                    : way;
}

/// Nothing for an operand that has no elements in memory, unless a walk holds it.
template <class Policy, size_t Slot, class Map, class Operands>
std::string text_for_slot([[maybe_unused]] const Map& map,
                          [[maybe_unused]] const Operands& operands) {
  using Operand = type_at<Slot, Operands>;
  traveller array{Policy::path, Policy::packet_items, int{Slot}, int{Slot} < Operands::inputs,
                  Operands::element_bytes(Slot)};
  std::string way;
  if constexpr (Operand::carried_bytes > 0) {
    array.address = detail::at<Slot>(operands).facts().address;
    way = detail::travel_of(array, map);
  } else if constexpr (Operand::bundle > 0 && Policy::packet_items > 1) {
    const uint32_t step = map.item_steps.of[Slot];
    array.size *= step == 1 ? 1 : Operand::bundle;
    way = step == 0 ? traveller::repeated() : array.whole();
  } else if constexpr (Operand::bundle > 0) {
    array.packet_items = detail::at<Slot>(operands).places.is_wide ? Operand::bundle : 1;
    way = array.whole();
  } else if constexpr (Operand::addressed_bytes > 0) {
    way = is_walk(Policy::path) ? array.whole() : array.at_best();
  } else if constexpr (Operand::itemwise) {
    way = traveller::singly();
  }
  if constexpr (is_walk(Policy::path)) {
    way = detail::held_in_walk<Policy, int{Slot}>(way, map);
  }
  const operand_name name = name_of(int{Slot}, Operands::inputs);
  return way.empty() ? way : "  " + (name.role + std::to_string(name.index)) + ": " + way + "\n";
}

template <class Policy, class Map, int Inputs, size_t... Slot, class... Operands>
std::string text_for([[maybe_unused]] const Map& map,
                     [[maybe_unused]] const operand_list<Inputs, stl::index_sequence<Slot...>,
                                                         Operands...>& operands) {
  std::string head = "  items in a packet: " + std::to_string(Policy::packet_items);
  if constexpr (is_walk(Policy::path)) {
    head += ", rounds: " + std::to_string(map.rounds);
  }
  return ((head + "\n") + ... + detail::text_for_slot<Policy, Slot>(map, operands));
}

template <class Policy, class Map, int Inputs, size_t... Slot, class... Operands>
std::string
text_for(const assigned_map<Map>& job,
         const operand_list<Inputs, stl::index_sequence<Slot...>, Operands...>& operands) {
  return detail::text_for<Policy>(job.map, operands);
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
    const int shared = larger(Policy::shared_bytes, dims.shared_bytes);
    list.text += "launch " + std::to_string(++list.launches) + ": " + name_of(Policy::path) +
                 "\n  " + std::to_string(dims.blocks) + " x " + std::to_string(dims.threads) +
                 " threads, " + std::to_string(kernel.registers) + " registers" +
                 (kernel.has_stack ? " and a stack" : "") +
                 (shared > 0 ? ", " + std::to_string(shared) + " shared bytes" : "") +
                 (dims.cluster > 1 ? ", clusters of " + std::to_string(dims.cluster) : "") +
                 (kernel.starts_early ? "" : ", no early start") + "\n";
    if constexpr (Policy::path != route::finishing) {
      list.text += detail::text_for<Policy>(map, operands);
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
