// A flat call from its operands to its launch: check, plan, launch.
#ifndef LOCKSTEP_DETAIL_FLAT_CALL_HPP
#define LOCKSTEP_DETAIL_FLAT_CALL_HPP

#include "../call/checks.hpp"
#include "../call/front_end.hpp"
#include "../launch/host.hpp"
#include "../operand/discard.hpp"
#include "../operand/iterator.hpp"
#include "../operand/position.hpp"
#include "../operand/scalar.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Count>
inline constexpr bool is_device_count = false;
template <class Integer>
inline constexpr bool is_device_count<device_count<Integer>> = true;

template <class Count>
LOCKSTEP_HOST_DEVICE tiling<flat_map<Count>> tile_flat(const flat_plan& plan, Count count,
                                                       bool backward) {
  const bool prefetches = plan.prefetched_tiles > 1 && !is_device_count<Count>;
  // A smaller count may have a tail where the largest has none.
  const int64_t blocks = is_device_count<Count> ? plan.body_tiles + int64_t{2} : plan.launch.blocks;
  return {plan.path,
          {blocks, plan.launch.threads},
          {plan.split, plan.tile_items, plan.body_tiles, backward ? plan.body_tiles - 1 : 0,
           backward ? -1 : 1, prefetches ? plan.body_tiles - plan.prefetched_tiles : 0,
           plan.prefetched_tiles - 1, count}};
}

inline namespace LOCKSTEP_PER_BUILD {

/// Runs checked operands that have items, on an executor that is open.
LOCKSTEP_ANY_CALLEE
template <bool Compact, class Executor, class Operands, class Count, class Op>
LOCKSTEP_LAUNCHING status run_flat([[maybe_unused]] Executor& executor,
                                   [[maybe_unused]] const device_facts& device,
                                   [[maybe_unused]] const tuned& choices, const Operands& operands,
                                   Count count, const Op& op) {
  if constexpr (is_host<Executor>) {
    detail::run_on_host(detail::read_count(count), detail::sequences_of(operands), op);
    return {};
  } else {
    constexpr flat_types types = Compact ? flat_types{} : detail::types_of<Operands>();
    flat_plan plan{};
    if (status planned = plan_flat(plan, types, operands.template describe<operand_facts>().facts,
                                   Operands::inputs, Operands::total, detail::maximum_of(count),
                                   device, choices);
        !planned.ok()) {
      return planned;
    }
    return detail::launch_route<Compact, run_policy, route::direct, route::shifted, route::staged>(
        executor, detail::tile_flat(plan, count, choices.backward), operands, op);
  }
}

/// Count is int64_t or a device_count.
template <class Count, bool KeepsAddresses>
struct flat_call {
  static constexpr family kind = family::flat;
  static constexpr bool keeps_addresses = KeepsAddresses;
  Count count;

  LOCKSTEP_ANY_CALLEE
  template <bool Compact, class Executor, class Operands, class Op>
  LOCKSTEP_LAUNCHING status run(Executor& executor, const Operands& operands, const Op& op) const {
    const auto all = operands.template describe<operand_facts>();
    const int64_t maximum = detail::maximum_of(count);
    status checked = check_flat(all.facts, Operands::inputs, Operands::total, maximum);
    if constexpr (is_device_count<Count>) {
      if (checked.ok() && maximum > 0) {
        checked = check_count(detail::facts_of_memory(reach::one_element, count.pointer), all.facts,
                              Operands::inputs, Operands::total, maximum);
      }
    }
    if (!checked.ok() || maximum == 0) {
      return checked;
    }
    device_facts device{};
    if (status opened = executor.open(device); !opened.ok()) {
      return opened;
    }
    return detail::run_flat<Compact>(executor, device, executor.choices, operands, count, op);
  }
};

template <bool KeepsAddresses = false, class Count>
LOCKSTEP_HOST_DEVICE auto flat_call_for(Count count) {
  if constexpr (is_device_count<Count>) {
    return flat_call<Count, KeepsAddresses>{count};
  } else {
    return flat_call<int64_t, KeepsAddresses>{detail::to_count(count)};
  }
}

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_CALL_HPP
