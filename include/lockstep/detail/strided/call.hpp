// A strided call from its operands to its launches: check, simplify, plan, launch.
#ifndef LOCKSTEP_DETAIL_STRIDED_CALL_HPP
#define LOCKSTEP_DETAIL_STRIDED_CALL_HPP

#include "../flat/call.hpp"
#include "../fold/plan.hpp"
#include "../fold/policy.hpp"
#include "../host/box.hpp"
#include "../operand/atomic.hpp"
#include "../shape/cutter.hpp"
#include "../shape/opening.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_BUILD {

/// A call that has passed its checks, on an executor that is open.
template <bool Compact, class Operands, class Op>
struct strided_job {
  static constexpr int K = Operands::track_count;
  /// Only patches and compact maps have offsets of 64 bits.
  static constexpr bool needs_narrow = Operands::reduces_each || K > max_patch_tracks;
  const Operands& operands;
  const strided_facts* facts;
  const device_facts& device;
  const Op& op;

  template <class Executor>
  status map([[maybe_unused]] Executor& executor, const box<K>& space) const {
    if constexpr ((!Compact || is_host<Executor>) && !Operands::addresses) {
      if (detail::is_flat(space, facts)) {
        return detail::run_flat<false>(executor, device, tuned{},
                                       detail::placed_at(operands, space.origins),
                                       fixed_count{space.count}, op);
      }
    }
    status result;
    if constexpr (is_host<Executor>) {
      detail::run_box_on_host(space, operands, op);
    } else {
      box_cutter<K>(space, needs_narrow)
          .for_each(space, {}, {}, [&](const box<K>& part, turn /*whole*/, turn /*each*/) {
            result = launch(executor, part);
            return result.ok();
          });
    }
    return result;
  }

  /// A hollow box has the totals of a call without items. It may be empty itself.
  template <class Executor>
  status reduce([[maybe_unused]] Executor& executor, const box<K>& space, bool hollow) const {
    const unsigned kept = detail::kept_axes(space, facts);
    if constexpr (is_host<Executor>) {
      detail::reduce_box_on_host(space, kept, hollow, operands, op);
      return {};
    } else {
      const auto placed = detail::placed_at(operands, space.origins);
      if constexpr (!Compact && !Operands::reduces_each && !Operands::addresses) {
        if (!hollow && detail::is_flat(space, facts)) {
          return detail::reduce_flat<false>(executor, device, tuned{}, placed,
                                            fixed_count{space.count}, op);
        }
      }
      reducing_launcher<Executor, plain<decltype(placed)>> launcher(executor, device);
      if (space.count == 0) {
        return launcher.write_identities(placed);
      }
      launcher.hollow = hollow;
      const box_cutter<K> cutter(space, needs_narrow, kept, launcher.carry_capacity());
      status result =
          cutter.is_one(space) || hollow ? status{} : launcher.reserve(cutter.splits_totals());
      if (result.ok()) {
        cutter.for_each(space, {}, {}, [&](const box<K>& part, turn whole, turn each) {
          launcher.whole = whole;
          launcher.each = each;
          result = launch(launcher, part, kept);
          return result.ok();
        });
      }
      return result;
    }
  }

private:
  template <class Launcher>
  status launch(Launcher& launcher, const box<K>& part, [[maybe_unused]] unsigned kept = 0) const {
    auto placed = detail::placed_at(operands, part.origins);
    if constexpr (Operands::reduces_each) {
      using usual = fold_policy<Compact ? route::compact : route::located_folds, decltype(placed)>;
      const fold_planner<K> planner(part, kept, facts, Operands::inputs, usual::packet_items,
                                    usual::capacity, device);
      return detail::launch_route<Compact, fold_policy, route::regular_folds, route::located_folds>(
          launcher, planner.plan, placed, op);
    } else {
      using usual = strided_policy<Compact ? route::compact : route::linear, decltype(placed)>;
      strided_planner<K> planner(part, facts, Operands::inputs, usual::packet_items, device,
                                 Compact);
      using regular = strided_policy<route::regular, decltype(placed)>;
      if constexpr (!Compact && regular::possible) {
        planner.consider_regular(regular::word_items);
      }
      return detail::launch_route<Compact, strided_policy, route::regular, route::regular_words,
                                  route::regular_items, route::patches, route::linear>(
          launcher, planner, placed, op);
    }
  }
};

struct strided_call : call_of<family::strided> {
  template <bool Compact, class Executor, class Operands, class Op>
  static status run(Executor& executor, Operands& operands, const Op& op) {
    static_assert(Operands::template has<strided_facts>(),
                  "lockstep: a strided call needs a view to give it a shape");
    constexpr int K = Operands::track_count;
    auto facts = operands.template describe<strided_facts>();
    box<K> space;
    status result = detail::make_box(space, facts.data(), Operands::inputs);
    const bool hollow = space.count == 0;
    device_facts device{};
    if (result.ok()) {
      result =
          detail::open_for_box<Operands, Operands::reduces>(executor, device, space, facts.data());
    }
    if (!result.ok() || (hollow && !Operands::reduces)) {
      return result;
    }
    operands.set_count(hollow ? 0 : space.count);
    const strided_job<Compact, Operands, Op> job{operands, facts.data(), device, op};
    if constexpr (Operands::reduces) {
      return job.reduce(executor, space, hollow);
    } else {
      return job.map(executor, space);
    }
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_CALL_HPP
