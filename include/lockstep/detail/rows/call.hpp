// A call over rows from its operands to its launches: check, plan, launch.
#ifndef LOCKSTEP_DETAIL_ROWS_CALL_HPP
#define LOCKSTEP_DETAIL_ROWS_CALL_HPP

#include "../strided/call.hpp"
#include "checks.hpp"
#include "host.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline namespace LOCKSTEP_PER_BUILD {

/// The launches of a plan whose scratch has been taken.
template <bool Compact, class Launcher, int K, class Operands, class Program>
status launch_passes(Launcher& launcher, row_planner<K>& planner, const Operands& operands,
                     const Program& program) {
  status result;
  row_map<K>& map = planner.map;
  for (map.pass = map.relays ? 0 : Program::count; map.pass <= Program::count && result.ok();
       ++map.pass) {
    result = detail::launch_route<Compact, row_policy, route::regular_rows, route::held_rows,
                                  route::reread_rows>(launcher, planner, operands, program);
  }
  return result;
}

/// For a call that has passed its checks, on a launcher that is open.
template <bool Compact, class Launcher, int K, bool Reduces, class Operands, class Program>
status launch_rows(Launcher& launcher, shaped_call<K, Reduces>& call, const Operands& operands,
                   const Program& program) {
  using Eaches = eaches_of<Operands>;
  device_facts& device = call.device;
  if constexpr (Operands::reduces) {
    if (call.space.count == 0) {
      return reducing_launcher<Launcher, Operands>(launcher, device).write_identities(operands);
    }
  }
  using usual = row_policy<Compact ? route::compact : route::held_rows, Operands>;
  const row_types types{Operands::inputs,
                        usual::packet_items,
                        Program::count,
                        Program::total_bytes,
                        wholes_of<Operands>::total_bytes,
                        Eaches::total_bytes,
                        Compact};
  scratch_space<Launcher> scratch(launcher);
  status result = launcher.template open_shared<usual, row_map<K>, Operands, Program>(device);
  // Smaller clusters or less scratch than a plan wants lead to another.
  while (result.ok()) {
    row_planner<K> planner(call.space, call.facts.of, types, scratch.room(), device);
    // Identities take at most one block for four totals.
    if (!planner.fits() || (call.hollow && call.space.count / 4 > max_blocks)) {
      return refusal("the call is too large: it would take more than 2^31 - 1 blocks");
    }
    if (planner.cluster() > 1) { // only then is it worth the time to ask
      result = launcher.template limit_clusters<usual, row_map<K>, Operands, Program>(device);
    }
    if (!result.ok() || planner.cluster() > device.cluster_blocks) {
      continue;
    }
    if (!scratch.take(call.hollow ? 0 : planner.scratch.bytes(), result)) {
      result = {};
      continue;
    }
    if (result.ok() && !call.hollow) {
      planner.map.relayed = scratch.at(0);
      scratch.place(planner.map.plan, planner.scratch);
      result = detail::launch_passes<Compact>(launcher, planner, operands, program);
    }
    if constexpr (Operands::reduces) {
      if (result.ok()) {
        return detail::launch_finish<Eaches>(launcher, device,
                                             call.hollow ? assignment{} : planner.map.plan,
                                             planner.map, operands, true);
      }
    }
    break;
  }
  return result;
}

template <class Summaries>
struct rows_call : call_of<family::rows> {
  Summaries summaries;

  template <bool Compact, class Executor, class Operands, class Op>
  status run([[maybe_unused]] Executor& executor, [[maybe_unused]] Operands& operands,
             const Op& op) const {
    constexpr bool has_shape = Operands::template has<strided_facts>();
    static_assert(has_shape, "lockstep: a call over rows needs a view to give it a shape");
    [[maybe_unused]] auto program = detail::program_of(op, summaries, indices_of<Summaries>());
    if constexpr (has_shape && tuple_size<Summaries> == 0) {
      return strided_call{{}, true}.run<Compact>(executor, operands, op);
    } else if constexpr (has_shape && !stl::is_same_v<decltype(program), rejected>) {
      fault_log faults;
      program.faults = &faults;
      return faults.after(check_and_run<Compact>(executor, operands, program));
    } else {
      return {};
    }
  }

private:
  template <bool Compact, class Executor, class Operands, class Program>
  static status check_and_run(Executor& executor, Operands& operands, const Program& program) {
    shaped_call_for<Operands> call(operands.template describe<strided_facts>());
    const status opened = call.template open<true>(
        executor, [&] { return detail::make_row_box(call.space, call.facts.all()); });
    if (!call.has_work(opened)) {
      return opened;
    }
    operands.set_count(call.items());
    if constexpr (is_host<Executor>) {
      return host_rows<Operands, Program>(call.space, call.facts.of, operands, program)
          .run(call.hollow);
    } else {
      const auto placed = detail::placed_at(operands, call.space.origins);
      using Placed = plain<decltype(placed)>;
      if constexpr (Program::suits_stream() &&
                    detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
        return detail::insulated(
            [&] { return detail::launch_rows<Compact>(executor, call, placed, program); });
      } else {
        return {};
      }
    }
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_CALL_HPP
