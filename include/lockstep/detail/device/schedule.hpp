// The block schedule: load N, apply, store M, with the waits and barriers around that.
//
// It is written against a group, which is one block's threads. group.cuh has the GPU's, and the
// tests have another, so that they run this code too.
#ifndef LOCKSTEP_DETAIL_DEVICE_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_DEVICE_SCHEDULE_HPP
#pragma once

#include "tile_work.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct no_hook {
  template <class... Arguments>
  LOCKSTEP_DEVICE void operator()(const Arguments&... /*ignored*/) const {}
};

/// One round of packets: all of its loads start before the first is used. Its first packet exists,
/// and in a Full round they all do.
template <int V, int Depth, bool Full = false, class Tile, class Work, class Op,
          class After = no_hook>
LOCKSTEP_DEVICE void work_round(const Tile& tile, Work& work, Op& op, int first, int step,
                                After after_packet = {}) {
  decltype(tile.packet(0)) spots[size_t{Depth}];
  typename Work::template arguments<V> held[size_t{Depth}];
  bool live[size_t{Depth}];
  LOCKSTEP_UNROLL
  for (int u = 0; u < Depth; ++u) {
    [[maybe_unused]] const int k = first + u * step;
    if constexpr (Tile::groups_packets) {
      spots[u] = u == 0 ? tile.packet(first) : tile.beside(spots[0], u);
      live[u] = spots[u].valid;
    } else {
      spots[u] = tile.packet(k);
      live[u] = (u == 0 || Full || k < tile.packets) && spots[u].valid;
    }
    if (live[u]) {
      work.template load<V>(held[u], spots[u]);
    }
  }
  LOCKSTEP_UNROLL
  for (int u = 0; u < Depth; ++u) {
    if (live[u]) {
      work.template finish<V>(held[u], spots[u]);
      work.template apply<V>(held[u], spots[u], op);
      after_packet(spots[u]);
    }
  }
}

template <class Work, class Op, class Spot>
LOCKSTEP_DEVICE void work_single(Work& work, Op& op, const Spot& spot) {
  typename Work::template arguments<1> held;
  work.template load<1>(held, spot);
  work.template finish<1>(held, spot);
  work.template apply<1>(held, spot, op);
}

/// The loop of a thread that has a tile of its own.
template <class Policy, class Tile, class Work, class Op, class Hook>
LOCKSTEP_DEVICE void walk_items(const Tile& tile, Work& work, Op& op, Hook before_loads) {
  constexpr int V = Policy::packet_items;
  if constexpr (Work::may_fail && Policy::depth > 1) {
    // These threads go on after their loop, so it can use the registers that a warp has in common
    // only if they leave it together. That is worth a seventh to narrow gathers.
    before_loads();
    if (tile.packets > 0) {
      work.keep(tile.packet(0));
    }
    LOCKSTEP_NO_UNROLL
    for (int round = 0; round < tile.most_packets(); round += Policy::depth) {
      if (round < tile.packets) {
        detail::work_round<V, Policy::depth>(tile, work, op, round, 1);
      }
    }
  } else if (int round = 0; round < tile.packets) {
    before_loads();
    work.keep(tile.packet(0));
    LOCKSTEP_NO_UNROLL
    do {
      detail::work_round<V, Policy::depth>(tile, work, op, round, 1);
      round += Policy::depth;
    } while (Policy::loops && round < tile.packets);
  }
}

/// Works this thread's part of a tile. Calls `before_loads` ahead of each of its two loops, in the
/// threads that enter it. Inside a loop that would order nothing: compilers lift an op's own loads
/// out of loops.
template <class Policy, class Group, class Tile, class Work, class Op, class Hook>
LOCKSTEP_DEVICE void work_items(Group& group, const Tile& tile, Work& work, Op& op,
                                Hook before_loads) {
  constexpr int V = Policy::packet_items;
  if constexpr (Tile::walks) {
    detail::walk_items<Policy>(tile, work, op, before_loads);
  } else if (int first = group.thread; first < tile.packets) {
    // A thread's packets lie a block apart, so that each access of a warp is one contiguous run.
    if constexpr (Policy::has_full_rounds) {
      // So that no thread waits for memory twice, a short tile has fewer threads with a full round,
      // and what is left goes to the last ones.
      const int step = tile.packets > group.threads ? tile.packets / Policy::depth : 0;
      int rest = step > 0 ? Policy::depth * step + (group.threads - 1 - first) : first;
      before_loads();
      LOCKSTEP_NO_UNROLL
      for (; first < step; first += group.threads) {
        detail::work_round<V, Policy::depth, true>(tile, work, op, first, step);
      }
      LOCKSTEP_NO_UNROLL
      for (; rest < tile.packets; rest += group.threads) {
        detail::work_round<V, 1>(tile, work, op, rest, group.threads);
      }
    } else {
      before_loads();
      LOCKSTEP_NO_UNROLL
      do {
        detail::work_round<V, Policy::depth>(tile, work, op, first, group.threads);
        first += (Tile::groups_packets ? 1 : Policy::depth) * group.threads;
      } while (Policy::loops && first < tile.packets);
    }
  }
  if constexpr (Policy::has_singles) {
    // From the last thread down: in a short tile those have no packet to wait for first.
    if (int k = (group.threads - warp_size - (group.thread & -warp_size)) | lane_of(group.thread);
        k < tile.singles) {
      before_loads();
      LOCKSTEP_NO_UNROLL
      do {
        if (const auto spot = tile.single(k); spot.valid) {
          detail::work_single(work, op, spot);
        }
        k += group.threads;
      } while (k < tile.singles);
    }
  }
}

/// Comes before a tile's items, for the movers that fill shared memory.
template <class Group, class Work>
LOCKSTEP_DEVICE void fetch_staged([[maybe_unused]] Group& group, [[maybe_unused]] Work& work) {
  if constexpr (Work::template fetches<Group>) {
    work.fetch(group);
    group.await_loads();
  }
}

/// Comes after them, for those that empty it.
template <class Group, class Work>
LOCKSTEP_DEVICE void flush_staged([[maybe_unused]] Group& group, [[maybe_unused]] Work& work) {
  if constexpr (Work::template flushes<Group>) {
    group.sync();
    work.flush(group);
  }
}

template <class Policy, class Group, class Tile, class Work, class Op, class Hook>
LOCKSTEP_DEVICE void work_tile(Group& group, const Tile& tile, Work& work, Op& op,
                               Hook before_loads) {
  detail::fetch_staged(group, work);
  detail::work_items<Policy>(group, tile, work, op, before_loads);
  detail::flush_staged(group, work);
}

/// The schedule of a call without reductions. The others are in the folder `reduce`.
struct one_tile {
  template <class Policy, class Group, class Map, class Operands, class Op>
  static LOCKSTEP_DEVICE void run(Group& group, const Map& map, const Operands& operands, Op& op) {
    // The launch may overlap the previous kernel, so nothing touches global memory before this
    // call. It comes as late as it can: what precedes it is free. The next kernel is released no
    // sooner, or many kernels pile up on the multiprocessors, which costs small calls a quarter of
    // their speed.
    const auto is_late = [&map] {
      return Policy::releases_late || (Policy::asks_map && map.releases_late);
    };
    const auto join_stream = [&] {
      group.wait_for_producer();
      if (!is_late()) {
        group.release_dependents();
      }
    };
    constexpr bool joins_first = Map::reads_memory || Operands::binding_reads();
    if constexpr (joins_first) {
      join_stream();
    }

    int index = group.block;
    LOCKSTEP_NO_UNROLL
    do {
      const auto tile = detail::tile_of<Policy::packet_items>(map, index, group);
      auto work = detail::bind_operands<Policy, Op>(operands, tile, group.shared);
      using Work = decltype(work);
      if constexpr (Work::item::valid) {
        constexpr bool stages = Work::template fetches<Group> || Work::template flushes<Group>;
        work.prefetch(group);
        if constexpr (!joins_first && stages) {
          join_stream();
        }
        if (stages && index != group.block) {
          group.sync(); // the last tile is done with shared memory
        }
        const auto before_loads = [&] {
          if constexpr (!joins_first && !stages) {
            join_stream();
          }
        };
        detail::work_tile<Policy>(group, tile, work, op, before_loads);
        work.conclude(group);
      }
    } while (map.advance(index));
    if (is_late()) {
      group.release_dependents();
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_SCHEDULE_HPP
