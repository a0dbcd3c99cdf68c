// Plans and launches the kernels for rows, for a call that has passed its checks.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_LAUNCH_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_LAUNCH_HPP

#include "../across/plan.hpp"
#include "../across/schedule.hpp"
#include "../reduce/launcher.hpp"
#include "../row_walk/plan.hpp"
#include "../row_walk/policy.hpp"
#include "../rows/plan.hpp"
#include "../rows/policy.hpp"
#include "../shape/opening.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline namespace LOCKSTEP_PER_BUILD {

/// With Rereads, the call has that kernel alone. The launcher is open.
template <bool Compact, bool Rereads, class Launcher, class Operands, class Program>
class row_launcher {
  static constexpr int K = Operands::track_count;
  using Eaches = eaches_of<Operands>;
  template <route Path>
  using walking = row_walk_policy<Path, Operands>;
  using usual = row_policy<Compact   ? route::compact
                           : Rereads ? route::reread_rows
                                     : route::held_rows,
                           Operands>;

public:
  static constexpr bool may_walk = !Compact && !Rereads && walking<route::walked_rows>::possible;

  row_launcher(Launcher& launcher, const shaped_call_for<Operands>& call, const Operands& operands,
               const Program& program, input_set updated)
      : launcher_(launcher), call_(call), operands_(operands), program_(program),
        types_{Operands::inputs,
               usual::packet_items,
               Program::passes,
               Program::total_bytes,
               wholes_of<Operands>::total_bytes,
               Eaches::total_bytes,
               Compact || Rereads,
               walking<route::guessed_rows>::form,
               walking<route::walked_rows>::form,
               walking<route::item_rows>::form,
               row_policy<route::guessed_regular_rows, Operands>::form,
               row_policy<route::regular_rows, Operands>::form,
               updated},
        device_(call.device), scratch_(launcher) {}

  /// False if the rows do not walk. Then nothing has been launched.
  LOCKSTEP_FRUGAL bool walk(status& result, const box<K>& space, const row_gaps& gaps = {}) {
    result = launcher_.template open_shared<walking<route::walked_rows>, row_walk_map<K>, Operands,
                                            Program>(device_);
    // Smaller clusters or less scratch than a plan wants lead to another.
    while (result.ok()) {
      row_walk_planner<K> planner(space, call_.facts.of, types_, scratch_.room(), device_, gaps);
      if (!planner.shape()) {
        return false;
      }
      kernel_facts kernel{};
      if (!(ask<route::guessed_rows>(planner, kernel, result) &&
            ask<route::walked_rows>(planner, kernel, result) &&
            ask<route::item_rows>(planner, kernel, result))) {
        continue;
      }
      if (planner.is_too_heavy(kernel.registers)) {
        return false;
      }
      planner.deal(kernel.registers);
      if (!Operands::reduces || take(planner, result)) {
        result =
            detail::launch_route<false, row_walk_policy, route::walked_rows, route::guessed_rows,
                                 route::item_rows>(launcher_, planner, operands_, program_);
        finish(planner.map, result);
        break;
      }
    }
    return true;
  }

  /// The same for rows of two axes, without view targets. Only in a short call do registers beat
  /// shared memory.
  LOCKSTEP_FRUGAL bool walk_tiles(status& result) {
    box<K> space = call_.space;
    row_gaps gaps;
    return space.count <=
               int64_t{device_.multiprocessors} * tuning_for(device_).walked_tile_items &&
           gaps.close(space, call_.facts.all()) && walk(result, space, gaps);
  }

  /// For a call without view targets.
  LOCKSTEP_FRUGAL status hold_or_reread() {
    const int known_blocks = device_.shared_bytes > 0 ? device_.cluster_blocks : max_cluster_blocks;
    status result = launcher_.template open_shared<usual, row_map<K>, Operands, Program>(device_);
    device_.cluster_blocks = smaller(device_.cluster_blocks, known_blocks);
    while (result.ok()) {
      row_planner<K> planner(call_.space, call_.facts.of, types_, scratch_.room(), device_);
      if (!planner.fits()) {
        return refusal("the call is too large: it would take more than 2^31 - 1 blocks");
      }
      if (carry_out<usual, row_map<K>>(planner, result)) {
        break;
      }
    }
    return result;
  }

  /// For a call under `across`, without view targets. Unless it `must`, it leaves those rows to the
  /// others that do not lie across memory in whole packets. False if it does.
  LOCKSTEP_FRUGAL bool cross(status& result, bool must) {
    using packets = across_policy<Compact ? route::compact : route::across_rows, Operands>;
    using items = across_policy<Compact ? route::compact : route::across_items, Operands>;
    if (!must && !across_front<K>(call_.space, 1, call_.facts.all()).lies_across()) {
      return false;
    }
    result =
        launcher_.template open_shared<items, across_map<K, uint64_t>, Operands, Program>(device_);
    while (result.ok()) {
      across_planner<K> planner(call_.space, call_.row_axes, call_.facts.all(), types_,
                                packets::has_packets ? packets::form : row_form{}, scratch_.room(),
                                device_);
      if (!must && !has_across_packets(planner.path)) {
        return false;
      }
      if (!planner.fits()) {
        result =
            refusal("the call is too large: 'across' cannot number its rows' parts, or its blocks, "
                    "in 31 bits");
      } else if (carry_out<items, across_map<K, uint64_t>>(planner, result)) {
        break;
      }
    }
    return true;
  }

private:
  /// If the plan takes this route, describes its kernel, and says whether that can have its
  /// clusters.
  template <route Path>
  bool ask([[maybe_unused]] const row_walk_planner<K>& planner,
           [[maybe_unused]] kernel_facts& kernel, [[maybe_unused]] status& result) {
    if constexpr (walking<Path>::possible) {
      if (planner.path == Path) { // the launch reports a failure
        static_cast<void>(
            launcher_.template describe<walking<Path>, row_walk_map<K>, Operands, Program>(kernel));
        return has_clusters<walking<Path>, row_walk_map<K>>(planner.dims.cluster, result);
      }
    }
    return true;
  }

  /// Only a plan with clusters is worth the time to ask.
  template <class Policy, class Map>
  bool has_clusters(int blocks, status& result) {
    if (blocks > 1) {
      result = launcher_.template limit_clusters<Policy, Map, Operands, Program>(device_);
    }
    return result.ok() && blocks <= device_.cluster_blocks;
  }

  template <class Planner>
  LOCKSTEP_FRUGAL bool take(Planner& planner, status& result) {
    if (!scratch_.take(planner.scratch.bytes(), result)) {
      result = {};
      return false;
    }
    scratch_.place(planner.map.plan, planner.scratch);
    return result.ok();
  }

  /// Makes all launches of a plan. False, before any, if it cannot have its clusters or scratch.
  template <class Policy, class Map, class Planner>
  LOCKSTEP_FRUGAL bool carry_out(Planner& planner, status& result) {
    if (!has_clusters<Policy, Map>(planner.cluster(), result) || !take(planner, result)) {
      return false;
    }
    planner.map.relayed = scratch_.at(0);
    for (int k = 0; k < planner.launches() && result.ok(); ++k) {
      planner.prepare(k);
      result = launch(planner);
    }
    finish(planner.map, result);
    return true;
  }

  template <class Planner>
  status launch(const Planner& planner) {
    if constexpr (stl::is_same_v<Planner, across_planner<K>>) {
      return detail::launch_route<Compact, across_policy, route::across_rows, route::across_columns,
                                  route::across_items>(launcher_, planner, operands_, program_);
    } else if constexpr (Rereads) {
      return detail::launch_route<Compact, row_policy, route::reread_rows>(launcher_, planner,
                                                                           operands_, program_);
    } else {
      return detail::launch_route<Compact, row_policy, route::guessed_regular_rows,
                                  route::regular_rows, route::held_rows, route::reread_rows>(
          launcher_, planner, operands_, program_);
    }
  }

  template <class Map>
  void finish([[maybe_unused]] const Map& map, [[maybe_unused]] status& result) {
    if constexpr (Operands::reduces) {
      if (result.ok()) {
        result = detail::launch_finish<Eaches>(launcher_, device_, map.plan, map, operands_, true);
      }
    }
  }

  Launcher& launcher_;
  const shaped_call_for<Operands>& call_;
  const Operands& operands_;
  const Program& program_;
  row_types types_;
  device_facts device_;
  scratch_space<Launcher> scratch_;
};

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_LAUNCH_HPP
