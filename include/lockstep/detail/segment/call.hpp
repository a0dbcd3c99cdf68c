// A strided call with segments, from its operands to its launches.
#ifndef LOCKSTEP_DETAIL_SEGMENT_CALL_HPP
#define LOCKSTEP_DETAIL_SEGMENT_CALL_HPP

#include "../reduce/launcher.hpp"
#include "../shape/opening.hpp"
#include "host.hpp"
#include "plan.hpp"
#include "scanned.hpp"
#include "walked.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <bool Skips>
struct segment_policies {
  template <route Path, class Operands>
  using of =
      stl::conditional_t<Path == route::scanned_segments, scanned_segment_policy<Operands, Skips>,
                         walked_segment_policy<Path, Operands>>;
};

/// The type of the offsets of the first operand that has any.
template <class Offset, class... Others>
struct first_offset
    : stl::conditional_t<stl::is_void_v<Offset>, first_offset<Others...>, type_is<Offset>> {};
template <class Offset>
struct first_offset<Offset> : type_is<Offset> {};

template <class Operands>
struct segment_traits;

template <int Inputs, class Slots, class... Operands>
struct segment_traits<operand_list<Inputs, Slots, Operands...>> {
  using offset = typename first_offset<typename Operands::segment_offset...>::type;
  static constexpr bool has_plain_target =
      ((Operands::totals == scope::each && stl::is_void_v<typename Operands::segment_offset>) ||
       ...);
};

inline namespace LOCKSTEP_PER_BUILD {

/// Stands in for a launcher, to learn of the kernel that a route leads to.
template <class Launcher>
struct kernel_inquiry {
  Launcher& launcher;
  block_needs needs{};

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid /*dims*/, const Map& /*map*/, const Operands& /*operands*/, const Op& /*op*/) {
    kernel_facts facts{};
    const status described = launcher.template describe<Policy, Map, Operands, Op>(facts);
    needs = {facts.registers,
             facts.own_shared_bytes + (has_static_shared<Policy> ? 0 : Policy::shared_bytes)};
    return described;
  }
};

template <bool Compact, class Launcher, int K, class Offset, class Placed, class Op>
status launch_segments(Launcher& launcher, const segmented_box<K>& cut, roster<strided_facts> facts,
                       const offset_list<Offset>& bounds, const device_facts& device,
                       const Placed& placed, const Op& op) {
  using Eaches = eaches_of<Placed>;
  using Wholes = wholes_of<Placed>;
  using map_type = segment_map<K, Offset>;
  using scanned = scanned_segment_policy<Placed, is_guarded<Op>>;
  constexpr segment_forms forms{
      Compact ? 0 : segment_threads * scanned::run,
      scanned::packet_items,
      [](int track) { return detail::regular_step(track, type_list<Placed>{}); },
      Compact ? 1 : walked_segment_policy<route::walked_segments, Placed>::packet_items,
      Wholes::total_bytes,
      Eaches::total_bytes,
      scanned::cells::cell_bytes};
  segment_planner<K, Offset> planner(cut, facts, bounds, forms, device);
  const auto on_route = [&](auto& executor) {
    return detail::launch_route<Compact, segment_policies<is_guarded<Op>>::template of,
                                route::scanned_segments, route::walked_segments,
                                route::item_segments>(executor, planner.plan, placed, op);
  };

  kernel_inquiry<Launcher> kernel{launcher};
  status result = on_route(kernel);
  scratch_space<Launcher> scratch(launcher);
  while (result.ok() && !scratch.take(planner.share_out(scratch.room(), kernel.needs), result)) {
    result = {};
  }
  planner.place(scratch);
  result = result.ok() ? on_route(launcher) : result;
  if constexpr (Eaches::any) {
    if (const auto seams = planner.seams(); result.ok() && seams.dims.blocks > 0) {
      result = launcher.template launch<seam_policy<Eaches>>(seams.dims, seams.map,
                                                             Eaches::among(placed), nothing{});
    }
  }
  if constexpr (Wholes::any) {
    if (const map_type& map = planner.plan.map; result.ok()) {
      result = detail::launch_finish<eaches_of<list_of<0>>>(launcher, device, map.plan, nothing{},
                                                            placed, true);
    }
  }
  return result;
}

template <bool Compact, class Executor, class Operands, class Op>
status run_segments([[maybe_unused]] Executor& executor, Operands& operands, const Op& op) {
  using traits = segment_traits<Operands>;
  static_assert(!traits::has_plain_target,
                "lockstep: in a call with segments, every view that a reduction has as its target "
                "must be per_segment");
  constexpr int K = Operands::track_count + 1;
  shaped_call<K, Operands::reduces> call(operands.template describe<strided_facts, K>());
  segmented_box<K> cut;
  const status opened = call.template open<Operands::reduces>(
      executor, [&] { return detail::make_segmented_box(cut, call.space, call.facts); });
  if (traits::has_plain_target || !call.has_work(opened)) {
    return opened;
  }
  operands.set_count(call.items());
  fault_log faults;
  const auto bounds = detail::offsets_of<typename traits::offset>(cut, faults);
  if constexpr (is_host<Executor>) {
    detail::run_segments_on_host(cut, bounds, call.hollow, operands, op);
    return faults.after({});
  } else {
    const auto placed = detail::placed_at(operands, cut.column_box.origins);
    using Placed = plain<decltype(placed)>;
    if constexpr (detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
      if constexpr (Operands::reduces) {
        if (call.hollow) {
          return reducing_launcher<Executor, Placed>(executor, call.device)
              .write_identities(placed);
        }
      }
      return faults.after(detail::insulated([&] {
        return detail::launch_segments<Compact>(executor, cut, call.facts.all(), bounds,
                                                call.device, placed, op);
      }));
    } else {
      return {};
    }
  }
}

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_CALL_HPP
