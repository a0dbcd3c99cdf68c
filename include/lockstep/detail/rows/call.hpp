// A call over rows from its operands to its launches: check, plan, launch.
#ifndef LOCKSTEP_DETAIL_ROWS_CALL_HPP
#define LOCKSTEP_DETAIL_ROWS_CALL_HPP

#include "../flat/call.hpp"
#include "../operand/atomic.hpp"
#include "../operand/per_row.hpp"
#include "../shape/opening.hpp"
#include "checks.hpp"
#include "host.hpp"
#include "plan.hpp"
#include "policy.hpp"

#include <optional>

LOCKSTEP_BEGIN
namespace detail {

template <class Op, class... Summaries>
constexpr bool summaries_suit_stream(const row_program<Op, Summaries...>* /*type*/) {
  constexpr bool objects = ((stl::is_class_v<decltype(Summaries::term)> &&
                             stl::is_class_v<decltype(Summaries::finish)> &&
                             !stl::is_pointer_v<decltype(Summaries::combine)>) &&
                            ...);
  static_assert(objects,
                "lockstep: on a stream, a summary's functions must be functors or lambdas");
  return objects;
}

inline namespace LOCKSTEP_PER_BUILD {

/// For a call that has passed its checks, on a launcher that is open. A hollow box has the totals
/// of a call without items, and may be empty itself.
template <bool Compact, class Launcher, class Operands, class Program>
status launch_rows(Launcher& launcher, device_facts device,
                   const row_box<Operands::track_count>& call, bool hollow,
                   const Operands& operands, const Program& program) {
  using Wholes = wholes_of<Operands>;
  using Eaches = eaches_of<Operands>;
  if constexpr (Operands::reduces) {
    if (call.space.count == 0) {
      return reducing_launcher<Launcher, Operands>(launcher, device).write_identities(operands);
    }
  }
  constexpr int K = Operands::track_count;
  using usual = row_policy<Compact ? route::compact : route::held_rows, Operands>;
  status result = launcher.template open_shared<usual, row_map<K>, Operands, Program>(device);
  if (!result.ok()) {
    return result;
  }
  const row_types types{
      Operands::inputs,    usual::packet_items, Program::count, Program::total_bytes,
      Wholes::total_bytes, Eaches::total_bytes, Compact};
  scratch_space<Launcher> scratch(launcher);
  std::optional<row_planner<K>> planned;
  const status taken = scratch.take([&](int64_t room) {
    // Only a plan with clusters spends the time to ask how large the stream's may be.
    do {
      planned.emplace(call.space, call.facts.data(), types, room, device);
      if (planned->cluster() > 1) {
        result = launcher.template limit_clusters<usual, row_map<K>, Operands, Program>(device);
      }
    } while (planned->cluster() > device.cluster_blocks);
    return hollow || !result.ok() ? 0 : planned->scratch_bytes();
  });
  if (!result.ok() || !taken.ok()) {
    return result.ok() ? taken : result;
  }
  const row_planner<K>& planner = *planned; // NOLINT(bugprone-unchecked-optional-access)
  // Identities take at most one block for four totals.
  if (!planner.fits() || (hollow && call.space.count / 4 > max_blocks)) {
    return refusal("the call is too large: it would take more than 2^31 - 1 blocks");
  }
  auto& map = planner.map;
  if (!hollow) {
    map.relayed = scratch.at(0);
    map.plan.whole.partials = scratch.at(planner.relayed_bytes);
    map.plan.each.partials = scratch.at(planner.relayed_bytes + planner.whole_bytes);
    map.pass = map.relays ? 0 : Program::count;
    for (; map.pass <= Program::count && result.ok(); ++map.pass) {
      result = detail::launch_route<Compact, row_policy, route::regular_rows, route::held_rows,
                                    route::reread_rows>(launcher, planner, operands, program);
    }
  }
  if constexpr (Operands::reduces) {
    if (result.ok()) {
      result = detail::launch_finish<Eaches>(launcher, device, hollow ? assignment{} : map.plan,
                                             map, operands, true);
    }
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
    if constexpr (has_shape && !stl::is_same_v<decltype(program), rejected>) {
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
    row_box<Operands::track_count> call{operands.template describe<strided_facts>()};
    status result = call.check(Operands::inputs);
    const bool hollow = call.space.count == 0;
    device_facts device{};
    if (result.ok()) {
      result =
          detail::open_for_box<Operands, true>(executor, device, call.space, call.facts.data());
    }
    if (!result.ok() || (hollow && !Operands::reduces)) {
      return result;
    }
    operands.set_count(hollow ? 0 : call.space.count);
    if constexpr (is_host<Executor>) {
      result = host_rows<Operands, Program>(call.space, call.facts.data(), operands, program)
                   .run(hollow);
    } else {
      const auto placed = detail::placed_at(operands, call.space.origins);
      using Placed = plain<decltype(placed)>;
      if constexpr (detail::summaries_suit_stream(static_cast<const Program*>(nullptr)) &&
                    detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
        result = detail::launch_rows<Compact>(executor, device, call, hollow, placed, program);
      }
    }
    return result;
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_CALL_HPP
