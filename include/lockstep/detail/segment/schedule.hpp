// What the kernels of segments share: a block's jobs, and a thread's rounds of packets.
#ifndef LOCKSTEP_DETAIL_SEGMENT_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_SEGMENT_SCHEDULE_HPP

#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int any_step = -1;

/// The step along the axis that packets need on a track, where it is known that early. Arrays and
/// indices are runs, and views are taken along that axis.
template <int Inputs, class Slots, class... Operands>
LOCKSTEP_HOST_DEVICE constexpr int
regular_step(int track, type_list<operand_list<Inputs, Slots, Operands...>>) {
  using all = operand_list<Inputs, Slots, Operands...>;
  const bool by_segment[] = {(Operands::reads_segment || Operands::totals != scope::none)...};
  const bool is_taken[] = {
      (Operands::addressed_bytes > 0 && Operands::extra_tracks == 1 && !Operands::is_padded)...};
  for (int slot = 0; slot < all::slot_count; ++slot) {
    if (track == slot) {
      return by_segment[slot] || is_taken[slot] ? 0 : all::carried_bytes(slot) > 0 ? 1 : any_step;
    }
    if (track == all::index_track(slot) && is_taken[slot]) {
      return 1;
    }
  }
  return any_step;
}

template <class Operands, int Track>
inline constexpr int known_step = detail::regular_step(Track, type_list<Operands>{});

/// A round whose loads all start together, with no test between them that would make each index
/// wait for the row before. So a spot that is not valid has to repeat one that is.
template <int V, int Depth, class Tile, class Work, class Op, class After = no_hook>
LOCKSTEP_DEVICE void work_eager_round(const Tile& tile, Work& work, Op& op, int first, int step,
                                      After after_packet = {}) {
  typename Work::template arguments<V> held[size_t{Depth}];
  LOCKSTEP_UNROLL
  for (int u = 0; u < Depth; ++u) {
    work.template load<V>(held[u], tile.packet(first + u * step));
  }
  LOCKSTEP_UNROLL
  for (int u = 0; u < Depth; ++u) {
    if (const auto spot = tile.packet(first + u * step); spot.valid) {
      work.template finish<V>(held[u], spot);
      work.template apply<V>(held[u], spot, op);
      after_packet(spot);
    }
  }
}

/// A block takes its jobs in turn. The policy's `work` does one, and returns whether its offsets
/// were sound. Now and then it hands on what its movers have for the totals of the whole call.
struct segment_schedule {
  template <class Policy, class Group, class Map, class Operands, class Op>
  static LOCKSTEP_DEVICE void run(Group& group, const Map& map, const Operands& operands, Op& op) {
    using Wholes = wholes_of<Operands>;
    const Wholes wholes = Wholes::among(operands);
    cascade<Wholes> whole_sum(wholes);
    map.prefetch_search(int64_t{group.block} * segment_threads + group.thread);
    detail::join_stream(group, detail::sample_of<512>(map), operands, op);
    bool sound = true;
    LOCKSTEP_NO_UNROLL
    for (auto job = static_cast<uint64_t>(group.block); job < map.jobs;
         job += static_cast<uint64_t>(map.plan.blocks)) {
      sound &= Policy::work(group, map, operands, op, job, [&](auto& movers) {
        whole_sum.add(wholes, Wholes::joined(movers));
        Wholes::clear(movers);
      });
      group.sync_threads(); // this job is done with shared memory
    }
    group.fail_if(!sound, "lockstep: the offsets of segments fall, or lie outside their axis");
    if constexpr (Wholes::any) {
      detail::deliver_whole(group, wholes, whole_sum.sum(wholes), map.plan, group.block,
                            group.shared);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_SCHEDULE_HPP
