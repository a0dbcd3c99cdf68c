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
  LOCKSTEP_LAUNCHING status launch([[maybe_unused]] grid dims, const Map& map,
                                   [[maybe_unused]] const Operands& operands,
                                   [[maybe_unused]] const Op& op) {
    kernel_facts kernel{};
    if (status known = launcher.template describe<Policy, Map, Operands, Op>(kernel); !known.ok()) {
      return known;
    }
    if constexpr (Policy::crowded) {
      using roomy = run_policy<route::staged, Operands>;
      if (kernel_facts other{}; kernel.has_stack &&
                                launcher.template describe<roomy, Map, Operands, Op>(other).ok() &&
                                other.registers > crowded_registers) {
        return launch<roomy>(dims, map, operands, op); // this one spills
      }
    }
    if (kernel.registers > tuning_for(device).heavy_registers) {
      choices = heavy_choices(choices, Policy::path, Policy::depth * Policy::packet_items,
                              map.count.maximum, device);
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

/// A flat call that has passed its checks, on an executor that is open. Only one with reductions
/// may have no items.
template <bool Compact, class Operands, class Count, class Op>
struct flat_job {
  const Operands& operands;
  roster<operand_facts> facts;
  Count count;
  const Op& op;
  const device_facts& device;
  tuned choices;

  LOCKSTEP_ANY_CALLEE
  template <class Executor>
  LOCKSTEP_LAUNCHING status run([[maybe_unused]] Executor& executor) const {
    if constexpr (Operands::reduces) {
      return ptx::in_kernel() ? refusal("device code cannot launch a reduction") : reduce(executor);
    } else if constexpr (is_host<Executor>) {
      detail::run_on_host(detail::read_count(count), detail::sequences_of(operands), op);
      return {};
    } else {
      return launch(executor);
    }
  }

  template <class Executor>
  status reduce([[maybe_unused]] Executor& executor) const {
    if constexpr (is_host<Executor>) {
      const int64_t items = count.maximum > 0 ? detail::read_count(count) : 0;
      host_reducer<Operands, Op> reducer(operands, op);
      reducer.conclude(reducer.work(1, items, [&](int64_t /*part*/) {
        return detail::run_part(items, [this] { return detail::sequences_of(operands); }, 0);
      }));
      return {};
    } else {
      reducing_launcher<Executor, Operands> launcher(executor, device);
      return count.maximum == 0 ? launcher.write_identities(operands) : launch(launcher);
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Launcher>
  LOCKSTEP_LAUNCHING status launch(Launcher& launcher) const {
    constexpr flat_types types = detail::types_of<Operands, Compact>();
    tiling<flat_map<Count>> plan{
        choose_route(types, facts, regime_of(types, count.maximum, device)), {}, {{}, count}};
    kernel_fitter<Launcher> fit{launcher, device, choices};
    if (status fitted = detail::launch_flat<Compact>(fit, plan, operands, op); !fitted.ok()) {
      return fitted;
    }
    plan.path = fit.path;
    if (status planned = detail::plan_flat(plan, types, facts, fit.device, fit.choices);
        !planned.ok()) {
      return planned;
    }
    return detail::launch_flat<Compact>(launcher, plan, operands, op);
  }
};

/// For operands that another family has checked.
template <bool Compact, class Executor, class Operands, class Op>
status run_flat(Executor& executor, const device_facts& device, const Operands& operands,
                int64_t count, const Op& op) {
  const auto facts = operands.template describe<operand_facts>();
  return flat_job<Compact, Operands, fixed_count, Op>{operands, facts.all(), {count},
                                                      op,       device,      {}}
      .run(executor);
}

template <class Count, bool KeepsAddresses>
struct flat_call : call_of<family::flat, KeepsAddresses> {
  Count count;

  LOCKSTEP_ANY_CALLEE
  template <bool Compact, class Executor, class Operands, class Op>
  LOCKSTEP_LAUNCHING status run(Executor& executor, Operands& operands, const Op& op) const {
    const auto facts = operands.template describe<operand_facts>();
    device_facts device{};
    if (status opened = open<Operands::reduces>(facts, executor, device);
        !opened.ok() || (count.maximum == 0 && !Operands::reduces)) {
      return opened;
    }
    operands.set_count(count.maximum);
    return flat_job<Compact, Operands, Count, Op>{operands, facts.all(), count,
                                                  op,       device,      executor.choices}
        .run(executor);
  }

  /// Checks the call. Opens the executor, unless nothing is to be done.
  LOCKSTEP_ANY_CALLEE
  template <bool Reduces, int K, class Executor>
  LOCKSTEP_LAUNCHING status open(const fact_sheet<operand_facts, K>& facts, Executor& executor,
                                 device_facts& device) const {
    if (status checked = check_flat(facts.all(), count.maximum); !checked.ok()) {
      return checked;
    }
    if constexpr (flat_map<Count>::reads_memory) {
      if (status checked = check_count(stored(), facts.all(), count.maximum); !checked.ok()) {
        return checked;
      }
    }
    if constexpr (Reduces) {
      if (status checked = check_targets(facts, scratch_span(executor)); !checked.ok()) {
        return checked;
      }
    } else if (count.maximum == 0) {
      return {};
    }
    if (status opened = executor.open(device); !opened.ok()) {
      return opened;
    }
    if constexpr (flat_map<Count>::reads_memory) {
      if (status checked = check_reach(facts.all(), count.maximum, device);
          !checked.ok() || count.maximum == 0) {
        return checked;
      }
      return detail::check_reach(stored().address, device, "the count");
    } else {
      return check_reach(facts.all(), count.maximum, device);
    }
  }

  /// For a count that lies in memory.
  LOCKSTEP_HOST_DEVICE operand_facts stored() const {
    return detail::facts_of_memory(reach::one_element, count.pointer);
  }

  /// What a call with reductions checks besides.
  template <int K>
  LOCKSTEP_HOST_DEVICE status check_targets(fact_sheet<operand_facts, K> facts,
                                            byte_span scratch) const {
    if (count.maximum == 0) {
      facts.keep_targets();
      if (status checked = check_flat(facts.all(), 1); !checked.ok()) {
        return checked;
      }
    } else if constexpr (flat_map<Count>::reads_memory) {
      if (scratch.meets(span_of(stored(), 1))) {
        return refusal("the workspace overlaps the count");
      }
    }
    return detail::check_scratch(scratch, facts.all(),
                                 [&](int k) { return span_of(facts.of[k], count.maximum); });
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
