// The second kernel of a reducing launch: it joins the partial totals of the first, in a fixed
// order. With no first kernel, it writes identities.
#ifndef LOCKSTEP_DETAIL_REDUCE_FINISH_HPP
#define LOCKSTEP_DETAIL_REDUCE_FINISH_HPP

#include "../core/route.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A block finishes `1 << width_log2` totals of one section. The last one may finish the whole.
template <class Map>
struct finishing_map {
  assignment plan;
  int width_log2;
  int section_blocks;
  int each_blocks;
  Map map;
};

template <class Wholes, class Eaches>
struct finishing_operands {
  Wholes wholes;
  Eaches eaches;
};

/// Joins `read(k)` for each k from `first` to `count`, in steps of `step`.
template <class Reductions, class Read>
LOCKSTEP_DEVICE auto join_partials(const Reductions& join, int first, int count, int step,
                                   const Read& read) {
  constexpr int depth = smaller(larger(64 / size_of<typename Reductions::total>, 1), 8);
  cascade<Reductions> sum(join);
  LOCKSTEP_NO_UNROLL
  for (int k = first; k < count; k += depth * step) {
    // All loads start before the first is used.
    auto values = detail::copies_of(join.identity(), stl::make_index_sequence<size_t{depth}>{});
    LOCKSTEP_UNROLL
    for (int u = 0; u < depth; ++u) {
      if (k + u * step < count) {
        values[static_cast<size_t>(u)] = read(k + u * step);
      }
    }
    LOCKSTEP_UNROLL
    for (size_t u = 1; u < depth; ++u) {
      values[0] = join(values[0], values[u]);
    }
    sum.add(join, values[0]);
  }
  return sum.sum(join);
}

struct finishing {
  template <class Policy, class Group, class Map, class Wholes, class Eaches>
  static LOCKSTEP_DEVICE void run(Group& group, const finishing_map<Map>& job,
                                  const finishing_operands<Wholes, Eaches>& operands,
                                  nothing& /*op*/) {
    // Idle blocks wait too, so that this kernel cannot end before the first.
    detail::join_stream(group, detail::sample_of<120>(job), operands, nothing{});
    if constexpr (Eaches::any) {
      if (group.block < job.each_blocks) {
        finish_section(group, job, operands.eaches);
        return;
      }
    }
    if constexpr (Wholes::any) {
      const Wholes& join = operands.wholes;
      const auto* partials = static_cast<const typename Wholes::total*>(job.plan.whole.partials);
      const auto own = detail::join_partials(join, group.thread, job.plan.blocks, group.threads,
                                             [partials](int k) { return partials[k]; });
      const auto sum = detail::reduce_block(group, join, own, 1, group.shared);
      if (group.thread == 0) {
        join.conclude(sum, job.plan.whole, 0, same_offset{0});
      }
    }
  }

  template <class Group, class Map, class Eaches>
  static LOCKSTEP_DEVICE void finish_section(Group& group, const finishing_map<Map>& job,
                                             const Eaches& join) {
    const assignment& plan = job.plan;
    const section part = job.map.section_at(group.block / job.section_blocks, plan.tiles);
    const int first = part.first_tile / plan.tiles_per_block;
    const int last = (part.first_tile + part.tiles - 1) / plan.tiles_per_block;
    const int count = plan.blocks == 0 ? 0 : last - first + 1;
    if (count == 1) {
      return; // that block has concluded them
    }
    const int width = 1 << job.width_log2;
    const int total = group.block % job.section_blocks * width + (group.thread & (width - 1));
    const auto* partials = static_cast<const typename Eaches::total*>(plan.each.partials);
    const auto own =
        detail::join_partials(join, group.thread >> job.width_log2, total < part.totals ? count : 0,
                              group.threads >> job.width_log2, [&](int k) {
                                return partials[plan.partial_at(first + k, k == 0, total)];
                              });
    const auto sum = detail::reduce_block(group, join, own, width, group.shared);
    if (group.thread < width && total < part.totals) {
      join.conclude(sum, plan.each, part.first_total + total, job.map.place_of(part, total));
    }
  }
};

template <class Wholes, class Eaches>
struct finishing_policy : policy_base<route::finishing> {
  using schedule = finishing;
  static constexpr int shared_bytes =
      larger(warp_cell_bytes<Wholes>, round_up(finishing_threads* Eaches::total_bytes, 128));
};

/// Fills `job` but for its plan and its map. The grid is empty if nothing is left to finish.
template <class Map>
grid plan_finish(finishing_map<Map>& job, const sectioning& parts, bool has_whole,
                 const device_facts& device) {
  const assignment& plan = job.plan;
  const int most_partials = plan.blocks == 0 ? 1 : parts.most_tiles / plan.tiles_per_block + 1;
  // Narrow blocks have more threads for each total.
  const int width = finishing_threads * tuning_for(device).finishing_loads / most_partials;
  job.width_log2 = ceil_log2(smaller(larger(width, 4), smaller(parts.most_totals, warp_size)));
  job.section_blocks = divide_up(parts.most_totals, 1 << job.width_log2);
  job.each_blocks =
      plan.blocks == 0 || plan.row_totals > 0 ? parts.sections * job.section_blocks : 0;
  const bool finishes_whole = has_whole && plan.blocks != 1;
  const int loads = larger(finishes_whole ? plan.blocks : 0, most_partials << job.width_log2);
  return {job.each_blocks + (finishes_whole ? 1 : 0),
          smaller(round_up(divide_up(loads, 8), warp_size), finishing_threads)};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_FINISH_HPP
