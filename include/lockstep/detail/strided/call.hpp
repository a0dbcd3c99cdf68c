// A strided call from its operands to its launches: check, simplify, plan, launch.
#ifndef LOCKSTEP_DETAIL_STRIDED_CALL_HPP
#define LOCKSTEP_DETAIL_STRIDED_CALL_HPP

#include "../addressed/atomic.hpp"
#include "../addressed/bundle.hpp"
#include "../addressed/padded.hpp"
#include "../flat/call.hpp"
#include "../fold/plan.hpp"
#include "../fold/policy.hpp"
#include "../fold/walk.hpp"
#include "../host/box.hpp"
#include "../operand/per_row.hpp"
#include "../operand/repeated.hpp"
#include "../segment/call.hpp"
#include "../shape/cutter.hpp"
#include "../shape/opening.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {
template <class Policy>
inline constexpr walk_form compiled_form = Policy::possible ? Policy::form : walk_form{};

template <class Operands, int... Walk>
constexpr strided_forms forms_of(stl::integer_sequence<int, Walk...>) {
  return {
      strided_policy<route::linear, Operands>::packet_items,
      {compiled_form<
          strided_policy<static_cast<route>(static_cast<int>(route::walk) + Walk), Operands>>...}};
}

inline namespace LOCKSTEP_PER_BUILD {

/// A strided plan that asks for the registers of the kernel that it leads to.
template <int K, class Launcher, class Operands, class Op>
struct informed_plan {
  route path;
  const strided_planner<K>& planner;
  Launcher& launcher;

  template <route Path>
  [[nodiscard]] auto tiles() const {
    kernel_facts kernel{};
    if constexpr (is_walk(Path)) { // the launch reports a failure
      static_cast<void>(launcher.template describe<strided_policy<Path, Operands>,
                                                   walk_map<K, uint32_t>, Operands, Op>(kernel));
    }
    return planner.template tiles<Path>(kernel.registers);
  }
};

/// A call that has passed its checks, on an executor that is open.
template <bool Compact, class Operands, class Op>
struct strided_job {
  static constexpr int K = Operands::track_count;
  /// Only patches and compact maps have offsets of 64 bits.
  static constexpr bool needs_narrow = Operands::reduces_each || K > max_patch_tracks;
  const Operands& operands;
  const shaped_call_for<Operands>& call;
  const Op& op;
  unsigned kept = Operands::reduces ? detail::kept_axes(call.space, call.facts.of) : ~0U;

  template <class Executor>
  status run([[maybe_unused]] Executor& executor) const {
    const box<K>& space = call.space;
    [[maybe_unused]] const auto placed = detail::placed_at(operands, space.origins);
    if constexpr (!Operands::addresses && !Operands::reduces_each && K == Operands::slot_count &&
                  !(is_host<Executor> ? Operands::reduces : Compact)) {
      if (!call.hollow && detail::is_flat(space, call.facts.of)) {
        return detail::run_flat<false>(executor, call.device, placed, space.count, op);
      }
    }
    if constexpr (is_host<Executor> && Operands::reduces) {
      detail::reduce_box_on_host(space, kept, call.hollow, operands, op);
      return {};
    } else if constexpr (is_host<Executor>) {
      detail::run_box_on_host(space, operands, op);
      return {};
    } else if constexpr (!Operands::reduces) {
      return launch_parts(executor, box_cutter<K>(space, needs_narrow));
    } else {
      using Placed = plain<decltype(placed)>;
      if constexpr (!Compact && Operands::reduces_each &&
                    detail::has_fold_walk(type_list<Placed>{})) {
        if (status result; !call.hollow &&
                           detail::insulated([&] { return walk_fold(executor, placed, result); })) {
          return result;
        }
      }
      reducing_launcher<Executor, Placed> launcher(executor, call.device);
      if (space.count == 0) {
        return launcher.write_identities(placed);
      }
      launcher.hollow = call.hollow;
      const box_cutter<K> cutter(space, needs_narrow, kept, launcher.carry_capacity());
      const status reserved =
          cutter.is_one(space) || call.hollow ? status{} : launcher.reserve(cutter.splits_totals());
      return reserved.ok() ? launch_parts(launcher, cutter) : reserved;
    }
  }

  /// False if the totals are not walked. Then nothing has been launched.
  template <class Launcher, class Placed>
  bool walk_fold([[maybe_unused]] Launcher& launcher, [[maybe_unused]] const Placed& placed,
                 [[maybe_unused]] status& result) const {
    if constexpr (detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
      const auto stored = placed.template map<operand_list>(
          [](const auto& operand, int /*slot*/) { return detail::as_stored(operand); });
      return walk_fold_on<route::guessed_folds>(launcher, stored, result) ||
             walk_fold_on<route::walked_folds>(launcher, stored, result);
    } else {
      return false;
    }
  }

  template <route Path, class Launcher, class Stored>
  bool walk_fold_on([[maybe_unused]] Launcher& launcher, [[maybe_unused]] const Stored& stored,
                    [[maybe_unused]] status& result) const {
    using policy = fold_walk_policy<Path, Stored>;
    if constexpr (policy::possible) {
      tiling<fold_walk_map<K>> plan{};
      if (detail::plan_fold_walk(plan, {call.space, call.facts.of, Operands::inputs}, kept,
                                 policy::form, call.device)) {
        result = launcher.template launch<policy>(plan.dims, plan.map, stored, op);
        return true;
      }
    }
    return false;
  }

  template <class Launcher>
  status launch_parts(Launcher& launcher, const box_cutter<K>& cutter, turn all_whole = {},
                      turn all_each = {}) const {
    return cutter.for_each(
        call.space, all_whole, all_each,
        [&](const box<K>& part, [[maybe_unused]] turn whole, [[maybe_unused]] turn each) {
          if constexpr (Operands::reduces) {
            launcher.whole = whole;
            launcher.each = each;
          }
          return detail::insulated([&] { return launch(launcher, part); });
        });
  }

  template <class Launcher>
  status launch(Launcher& launcher, const box<K>& part) const {
    auto placed = detail::placed_at(operands, part.origins);
    if constexpr (Operands::reduces_each) {
      using usual = fold_policy<Compact ? route::compact : route::located_folds, decltype(placed)>;
      const fold_planner<K> planner(part, kept, call.facts.all(), usual::packet_items,
                                    usual::capacity, call.device);
      return detail::launch_route<Compact, fold_policy, route::regular_folds, route::located_folds>(
          launcher, planner.plan, placed, op);
    } else {
      static constexpr strided_forms forms =
          detail::forms_of<decltype(placed)>(stl::make_integer_sequence<int, walk_routes>{});
      const strided_planner<K> planner(part, call.facts.all(), Compact ? nullptr : &forms,
                                       call.device);
      return detail::launch_route<Compact, strided_policy, route::walk, route::per_row_walk,
                                  route::per_column_walk, route::mixed_walk, route::narrow_walk,
                                  route::item_walk, route::patches, route::linear>(
          launcher,
          informed_plan<K, Launcher, decltype(placed), Op>{planner.path, planner, launcher}, placed,
          op);
    }
  }
};

struct strided_call : call_of<family::strided> {
  /// Whether it came as a call over rows that has no summaries.
  bool over_rows = false;

  template <bool Compact, class Executor, class Operands, class Op>
  status run(Executor& executor, Operands& operands, const Op& op) const {
    static_assert(Operands::template has<strided_facts>(),
                  "lockstep: a strided call needs a view to give it a shape");
    if constexpr (Operands::has_segments) {
      return detail::run_segments<Compact>(executor, operands, op);
    } else {
      return run_box<Compact>(executor, operands, op);
    }
  }

  template <bool Compact, class Executor, class Operands, class Op>
  status run_box(Executor& executor, Operands& operands, const Op& op) const {
    shaped_call_for<Operands> shaped(operands.template describe<strided_facts>());
    const status opened = shaped.template open<Operands::reduces>(
        executor, [&] { return detail::make_box(shaped.space, shaped.facts.all(), over_rows); });
    if (!shaped.has_work(opened)) {
      return opened;
    }
    operands.set_count(shaped.items());
    return strided_job<Compact, Operands, Op>{operands, shaped, op}.run(executor);
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_CALL_HPP
