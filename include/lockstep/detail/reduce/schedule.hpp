// The block schedule of a call with reductions: several tiles, and the totals of each.
//
// Totals of view targets are the business of a collector, which the policy names:
//
//   cell_bytes                    the shared memory that it needs
//   tile(group, map, index)       the tile, as this thread sees it
//   work(group, tile, work, ..)   the tile's items
//   collect(.., ends, deliver)    their totals. After the block's last tile of a section, calls
//                                 `deliver(sum, total, is_all)` for each. With `is_all` it promises
//                                 that the section has no other tile.
#ifndef LOCKSTEP_DETAIL_REDUCE_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_REDUCE_SCHEDULE_HPP

#include "../device/schedule.hpp"
#include "assignment.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Joins the values of all threads whose numbers are equal modulo `width`, a power of two up to a
/// warp. The first `width` threads get the results. `cells` has room for `width` totals for each
/// warp.
template <class Group, class Reductions, class Total>
LOCKSTEP_DEVICE Total reduce_block(Group& group, const Reductions& join, Total value, int width,
                                   char* cells) {
  value = group.reduce(value, warp_size - width, join);
  if (group.threads > warp_size) {
    auto* const by_warp = reinterpret_cast<Total*>(cells);
    if (lane_of(group.thread) < width) {
      by_warp[warp_of(group.thread) * width + lane_of(group.thread)] = value;
    }
    group.sync();
    if (group.thread < width) {
      LOCKSTEP_UNROLL
      for (int warp = 1; warp < max_block_threads / warp_size; ++warp) {
        if (warp * warp_size < group.threads) {
          value = join(value, by_warp[warp * width + group.thread]);
        }
      }
    }
  }
  return value;
}

/// Joins what a block's threads add to the totals of the whole call. The only block concludes them.
template <class Group, class Wholes>
LOCKSTEP_DEVICE void deliver_whole(Group& group, const Wholes& wholes,
                                   const typename Wholes::total& own, const assignment& plan,
                                   int block, char* cells) {
  const auto sum = detail::reduce_block(group, wholes, own, 1, cells);
  if (group.thread == 0 && plan.blocks == 1) {
    wholes.conclude(sum, plan.whole, 0, same_offset{0});
  } else if (group.thread == 0) {
    static_cast<typename Wholes::total*>(plan.whole.partials)[block] = sum;
  }
}

template <class Reductions>
inline constexpr int warp_cell_bytes =
    round_up(max_block_threads / warp_size * Reductions::total_bytes, 128);

/// For sections that have one total, or calls that have no sections.
template <class Reductions>
class block_collector {
public:
  static constexpr int cell_bytes = warp_cell_bytes<Reductions>;

  LOCKSTEP_DEVICE explicit block_collector(const Reductions& join) : sum_(join) {}

  template <int V, class Group, class Map>
  static LOCKSTEP_DEVICE auto tile(Group& group, const Map& map, int index) {
    return detail::tile_of<V>(map, index, group);
  }

  template <class Policy, class Group, class Tile, class Work, class Op>
  static LOCKSTEP_DEVICE void work(Group& group, const Reductions& /*join*/, const Tile& tile,
                                   Work& work, Op& op, char* /*cells*/) {
    detail::work_tile<Policy>(group, tile, work, op, no_hook{});
  }

  template <class Group, class Tile, class Movers, class Deliver>
  LOCKSTEP_DEVICE void collect(Group& group, const Reductions& join, const Tile& /*tile*/,
                               const Movers& movers, bool ends, char* cells,
                               const Deliver& deliver) {
    sum_.add(join, Reductions::joined(movers));
    if (ends) {
      const auto sum = detail::reduce_block(group, join, sum_.sum(join), 1, cells);
      if (group.thread == 0) {
        deliver(sum, 0, false);
      }
      sum_ = cascade<Reductions>(join);
    }
  }

private:
  cascade<Reductions> sum_;
};

template <class Map>
struct assigned_map {
  assignment plan;
  Map map;
};

/// A byte from each line of the constant cache that the first `Most` bytes of a kernel's parameter
/// lie in. Read before the wait, they spare a short call some misses after it.
template <int Most, class T>
LOCKSTEP_DEVICE uint32_t sample_of(const T& parameter) {
  constexpr int bytes = smaller(size_of<T>, Most);
  const auto* byte = reinterpret_cast<const unsigned char*>(&parameter);
  uint32_t bits = byte[bytes - 1];
  LOCKSTEP_UNROLL
  for (int at = 0; at < bytes - 1; at += 64) {
    bits |= byte[at];
  }
  return bits;
}

/// The stream wait of a kernel whose every thread needs most of its parameters. `of_map` is a
/// sample of the map, or something that has been worked out from it.
template <class Group, class Operands, class Op>
LOCKSTEP_DEVICE void join_stream(Group& group, uint32_t of_map, const Operands& operands,
                                 [[maybe_unused]] const Op& op) {
  uint32_t early = of_map | detail::sample_of<256>(operands);
  if constexpr (!stl::is_empty_v<Op>) {
    early |= detail::sample_of<256>(op);
  }
  group.wait_for_producer(early);
  group.release_dependents();
}

struct many_tiles {
  template <class Policy, class Group, class Map, class Operands, class Op>
  static LOCKSTEP_DEVICE void run(Group& group, const assigned_map<Map>& job,
                                  const Operands& operands, Op& op) {
    using Wholes = wholes_of<Operands>;
    using Eaches = eaches_of<Operands>;
    const assignment& plan = job.plan;
    const Wholes wholes = Wholes::among(operands);
    const Eaches eaches = Eaches::among(operands);
    int block = group.block;
    if (Eaches::any && plan.ways > 1) {
      block = block % plan.ways * (plan.blocks / plan.ways) + block / plan.ways;
    }
    // Without sections to keep together, blocks that run at the same time take neighbouring tiles.
    const int first = Eaches::any ? block * plan.tiles_per_block : block;
    const int step = Eaches::any ? 1 : plan.blocks;
    const int end =
        Eaches::any ? first + smaller(plan.tiles - first, plan.tiles_per_block) : plan.tiles;
    cascade<Wholes> whole_sum(wholes);
    typename Policy::collector collector(eaches);
    char* const cells = group.shared + Policy::each_cells;

    detail::join_stream(group, detail::sample_of<120>(job), operands, op);
    LOCKSTEP_NO_UNROLL
    for (int index = first; index < end; index += smaller(step, end - index)) {
      const auto tile = collector.template tile<Policy::packet_items>(group, job.map, index);
      auto work = detail::bind_operands<Policy, Op>(operands, tile, group.shared);
      using Work = decltype(work);
      if constexpr (Work::item::valid) {
        work.prefetch(group);
        if constexpr (Eaches::any || Work::template fetches<Group> ||
                      Work::template flushes<Group>) {
          if (index != first) {
            group.sync(); // the last tile is done with shared memory
          }
        }
        collector.template work<Policy>(group, eaches, tile, work, op, cells);
        work.conclude(group);
        whole_sum.add(wholes, Wholes::joined(work.movers));
        if constexpr (Eaches::any) {
          const section part = job.map.section_of(tile, plan.tiles);
          const int part_end = part.first_tile + part.tiles;
          const auto deliver = [&](const typename Eaches::total& sum, int total, bool is_all) {
            if (is_all || (part.first_tile >= first && part_end <= end)) {
              eaches.conclude(sum, plan.each, part.first_total + total,
                              job.map.place_of(part, total));
            } else {
              static_cast<typename Eaches::total*>(
                  plan.each.partials)[plan.partial_at(block, part.first_tile >= first, total)] =
                  sum;
            }
          };
          collector.collect(group, eaches, tile, work.movers, index + 1 == smaller(end, part_end),
                            cells, deliver);
        }
      }
    }

    if constexpr (Wholes::any) {
      detail::deliver_whole(group, wholes, whole_sum.sum(wholes), plan, block,
                            group.shared + Policy::whole_cells);
    }
  }
};

/// A route's policy, for operands with reductions.
template <class Policy, class Operands>
struct reducing_policy : Policy {
  using schedule = many_tiles;
  using collector =
      stl::conditional_t<stl::is_void_v<typename Policy::collector>,
                         block_collector<eaches_of<Operands>>, typename Policy::collector>;

  static constexpr int each_cells = round_up(Policy::shared_bytes, 128);
  static constexpr int whole_cells = each_cells + collector::cell_bytes;
  static constexpr int shared_bytes = whole_cells + warp_cell_bytes<wholes_of<Operands>>;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_SCHEDULE_HPP
