// A flat call from its operands to its launch: check, plan, launch.
#ifndef LOCKSTEP_DETAIL_FLAT_CALL_HPP
#define LOCKSTEP_DETAIL_FLAT_CALL_HPP

#include "../call/front_end.hpp"
#include "../core/checks.hpp"
#include "../host/loop.hpp"
#include "../host/reducer.hpp"
#include "../operand/discard.hpp"
#include "../operand/iterator.hpp"
#include "../operand/packed.hpp"
#include "../operand/position.hpp"
#include "../operand/random.hpp"
#include "../operand/scalar.hpp"
#include "../reduce/launcher.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_BUILD {

template <class Launcher, class Policy, class Map, class Operands, class Op>
using describes = decltype(&Launcher::template describe<Policy, Map, Operands, Op>);

/// Stands in for the launcher once the route has picked a kernel, and learns what that kernel's
/// registers mean for its blocks. The planner then runs once, which compiles sooner than a copy of
/// it for each route.
template <class Launcher>
struct kernel_fitter {
  Launcher& launcher;
  device_facts device;
  tuned choices;
  route path = route::direct;

  LOCKSTEP_ANY_CALLEE
  template <class Policy, class Map, class Operands, class Op>
  LOCKSTEP_LAUNCHING status launch([[maybe_unused]] grid dims, [[maybe_unused]] const Map& map,
                                   [[maybe_unused]] const Operands& operands,
                                   [[maybe_unused]] const Op& op) {
    if constexpr (compiles<describes, Launcher, Policy, Map, Operands, Op>) {
      kernel_facts kernel{};
      if (status known = launcher.template describe<Policy, Map, Operands, Op>(kernel);
          !known.ok()) {
        return known;
      }
      if constexpr (Policy::crowded) {
        using roomy = run_policy<route::staged, Operands>;
        if (kernel_facts other{};
            kernel.has_stack && launcher.template describe<roomy, Map, Operands, Op>(other).ok() &&
            other.registers > crowded_registers) {
          return launch<roomy>(dims, map, operands, op); // this one spills
        }
      }
      if (kernel.registers > tuning_for(device).heavy_registers) {
        choices = heavy_choices(choices, Policy::path, Policy::depth * Policy::packet_items,
                                map.count.maximum, device);
      }
    }
    device.block_threads = smaller(device.block_threads, Policy::resident.threads);
    path = Policy::path;
    return {};
  }
};

LOCKSTEP_ANY_CALLEE
template <bool Compact, class Launcher, class Plan, class Operands, class Op>
LOCKSTEP_LAUNCHING status launch_flat(Launcher& launcher, const Plan& plan,
                                      const Operands& operands, const Op& op) {
  return detail::launch_route<Compact, run_policy, route::direct, route::shifted, route::staged>(
      launcher, plan, operands, op);
}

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
    const auto facts = operands.template describe<operand_facts>();
    const route path = choose_route(types, facts.data(), Operands::inputs, Operands::slots,
                                    regime_of(types, count.maximum, device));
    tiling<flat_map<Count>> plan{path, {}, {{}, count}};
    kernel_fitter<Executor> fit{executor, device, choices};
    if (status fitted = detail::launch_flat<Compact>(fit, plan, operands, op); !fitted.ok()) {
      return fitted;
    }
    plan.path = fit.path;
    if (status planned = detail::plan_flat(
            plan.dims, plan.map, plan.path, types, facts.data() + Operands::inputs,
            Operands::slots - Operands::inputs, fit.device, fit.choices);
        !planned.ok()) {
      return planned;
    }
    if constexpr (flat_map<Count>::reads_memory && !Operands::reduces) {
      plan.dims.blocks = plan.map.blocks = static_cast<int>(smaller<int64_t>(
          plan.dims.blocks, int64_t{device.multiprocessors} * tuning_for(device).counted_blocks));
    }
    return detail::launch_flat<Compact>(executor, plan, operands, op);
  }
}

/// As run_flat, for operands with reductions, and any count.
template <bool Compact, class Executor, class Operands, class Count, class Op>
status reduce_flat([[maybe_unused]] Executor& executor, [[maybe_unused]] const device_facts& device,
                   [[maybe_unused]] const tuned& choices, const Operands& operands, Count count,
                   const Op& op) {
  if constexpr (is_host<Executor>) {
    const int64_t items = count.maximum > 0 ? detail::read_count(count) : 0;
    host_reducer<Operands, Op> reducer(operands, op);
    reducer.conclude(reducer.work(1, items, [&](int64_t /*part*/) {
      return detail::run_part(items, [&operands] { return detail::sequences_of(operands); }, 0);
    }));
    return {};
  } else {
    reducing_launcher<Executor, Operands> launcher(executor, device);
    if (count.maximum == 0) {
      return launcher.write_identities(operands);
    }
    constexpr flat_types types = Compact ? flat_types{} : detail::types_of<Operands>();
    const status checked = check_tuning(choices);
    return checked.ok()
               ? detail::run_flat<Compact>(launcher, device,
                                           reducing_choices(choices, types, count.maximum, device),
                                           operands, count, op)
               : checked;
  }
}

template <class Operands>
inline constexpr size_t further_arrays = 0;
template <int Inputs, class Slots, class... Operands>
inline constexpr size_t further_arrays<operand_list<Inputs, Slots, Operands...>> =
    (0 + ... + (tuple_size<decltype(detail::arrays_of(stl::declval<const Operands&>()))> - 1));

/// The facts of an adaptor around a zip are those of its first array. This checks the others.
template <class Operands, size_t... Slot>
LOCKSTEP_HOST_DEVICE status check_further_arrays(const Operands& operands, int64_t count,
                                                 stl::index_sequence<Slot...>) {
  const auto pick = [](const auto& all, size_t k) { return all[k % all.size()]; };
  status checked;
  for (size_t in = 0; in <= further_arrays<Operands>; ++in) {
    for (size_t out = 0; out <= further_arrays<Operands> && checked.ok(); ++out) {
      const operand_facts facts[] = {pick(detail::arrays_of(detail::at<Slot>(operands)),
                                          int{Slot} < Operands::inputs ? in : out)...};
      checked = check_flat(facts, Operands::inputs, Operands::slots, count);
    }
  }
  return checked;
}

template <class Count, bool KeepsAddresses>
struct flat_call : call_of<family::flat, KeepsAddresses> {
  Count count;

  LOCKSTEP_ANY_CALLEE
  template <bool Compact, class Executor, class Operands, class Op>
  LOCKSTEP_LAUNCHING status run(Executor& executor, Operands& operands, const Op& op) const {
    const auto facts = operands.template describe<operand_facts>();
    status checked = check_flat(facts.data(), Operands::inputs, Operands::slots, count.maximum);
    if constexpr (further_arrays<Operands> > 0) {
      checked = detail::check_further_arrays(operands, count.maximum,
                                             stl::make_index_sequence<size_t{Operands::slots}>{});
    }
    if constexpr (flat_map<Count>::reads_memory) {
      if (checked.ok() && count.maximum > 0) {
        checked = check_count(detail::facts_of_memory(reach::one_element, count.pointer),
                              facts.data(), Operands::inputs, Operands::slots, count.maximum);
      }
    }
    if constexpr (Operands::reduces) {
      checked = !checked.ok()      ? checked
                : ptx::in_kernel() ? refusal("device code cannot launch a reduction")
                                   : check_targets(facts, Operands::inputs, scratch_span(executor));
    }
    if (!checked.ok() || (count.maximum == 0 && !Operands::reduces)) {
      return checked;
    }
    operands.set_count(count.maximum);
    device_facts device{};
    if (status opened = executor.open(device); !opened.ok()) {
      return opened;
    }
    checked = check_reach(facts.data(), Operands::inputs, Operands::slots, count.maximum, device);
    if constexpr (flat_map<Count>::reads_memory) {
      if (checked.ok() && count.maximum > 0) {
        checked = detail::check_reach(detail::address_of(count.pointer), device, "the count");
      }
    }
    if (!checked.ok()) {
      return checked;
    }
    if constexpr (Operands::reduces) {
      return ptx::in_kernel() ? checked
                              : detail::reduce_flat<Compact>(executor, device, executor.choices,
                                                             operands, count, op);
    } else {
      return detail::run_flat<Compact>(executor, device, executor.choices, operands, count, op);
    }
  }

  /// What a call with reductions checks besides.
  template <size_t K>
  status check_targets(stl::array<operand_facts, K> facts, int inputs, byte_span scratch) const {
    if (count.maximum == 0) {
      detail::keep_targets(facts.data(), int{K});
      if (status checked = check_flat(facts.data(), inputs, int{K}, 1); !checked.ok()) {
        return checked;
      }
    } else if constexpr (flat_map<Count>::reads_memory) {
      if (scratch.meets(span_of(detail::facts_of_memory(reach::one_element, count.pointer), 1))) {
        return refusal("the workspace overlaps the count");
      }
    }
    return detail::check_scratch(scratch, inputs, int{K},
                                 [&](int k) { return span_of(facts.data()[k], count.maximum); });
  }
};

template <bool KeepsAddresses = false, class Count>
LOCKSTEP_HOST_DEVICE flat_call<fixed_count, KeepsAddresses> flat_call_for(Count count) {
  return {{}, {detail::to_count(count)}};
}

template <bool KeepsAddresses = false, class Integer>
LOCKSTEP_HOST_DEVICE auto flat_call_for(device_count<Integer> count) {
  return flat_call<device_count<Integer>, KeepsAddresses>{{}, count};
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_CALL_HPP
