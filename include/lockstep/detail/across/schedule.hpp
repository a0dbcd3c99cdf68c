// The kernel for rows across axes: its shape, and its block schedule.
#ifndef LOCKSTEP_DETAIL_ACROSS_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_ACROSS_SCHEDULE_HPP

#include "../rows/passes.hpp"
#include "../rows/policy.hpp"
#include "mover.hpp"
#include "totals.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Policy, class Program, class Movers, class = typename Movers::input_indices,
          class = typename Movers::output_indices>
struct across_passes;

/// The passes over one tile.
template <class Policy, class Program, class Movers, size_t... N, size_t... M>
struct across_passes<Policy, Program, Movers, stl::index_sequence<N...>,
                     stl::index_sequence<M...>> {
  static constexpr int V = Policy::packet_items;
  using tile_type = typename Policy::tile_type;
  /// The rows in a packet that have totals and results of their own.
  static constexpr int R = tile_type::mixes_rows ? V : 1;
  using checked = checked_passes<Program, Movers, typename tile_type::spot>;
  using works = typename checked::works;

  Movers movers;
  tile_type tile;
  int letters;    // where this block's next ones arrive
  int staged = 0; // the chunk that the tile has entered

  /// Takes the passes that this launch has. Calls `add(movers, results)` for each chunk of the
  /// op's.
  template <class Group, class Add>
  LOCKSTEP_DEVICE void run(Group& group, Program& program, const Add& add) {
    if (tile.map.launch % 2 != 0) {
      tile.is_active = false;
    } else {
      stage(group);
      if (tile.is_active && tile.teammate == 0) {
        (detail::at<N>(movers).keep(tile.packet(0)), ...);
      }
    }
    take<0>(group, program, add);
  }

private:
  template <class Group>
  LOCKSTEP_DEVICE void stage([[maybe_unused]] Group& group) {
    (detail::stage(detail::at<N>(movers), group, tile), ...);
  }

  /// Ends with a barrier.
  template <class Group>
  LOCKSTEP_DEVICE void enter(Group& group, int chunk) {
    if (chunk != staged) {
      staged = chunk;
      tile.enter(chunk);
      stage(group);
    }
    group.await_loads();
  }

  template <size_t Step, class Group, class Add, class... Results>
  LOCKSTEP_DEVICE void take(Group& group, Program& program, const Add& add,
                            const item_results<Results, R>&... results) {
    const across_shape& map = tile.map;
    if constexpr (Step == Program::passes) {
      map_items(group, program, add, results...);
    } else {
      using Pass = summary_pass<Program, Step, typename checked::items, type_list<Results...>>;
      using totals = across_totals<Pass, tile_type, R>;
      const Pass pass = Pass::of(program);
      const int earlier = int{Step} * map.partials * map.tile_rows * Program::relayed_bytes;
      totals all(
          pass, tile, group.shared,
          reinterpret_cast<typename Pass::total*>(tile.relayed() + map.first_total + earlier));
      typename totals::sums sums = totals::identities();
      if (map.launch == 2 * Step + 1) {
        all.join_relayed(group);
        return;
      }
      if (map.launch > 2 * int{Step}) {
        sums = all.relayed();
      } else {
        summarise(group, program, all, sums, works::for_summaries(movers, pass, results...));
        if (map.partials > 0) {
          return;
        }
        if (!map.is_alone) {
          sums = all.shared_out(group, group.shared + letters);
          letters = 2 * map.letters + map.second_letters - letters;
        }
      }
      go_on<Step + 1>(group, program, add, typename Pass::numbers{}, finished(program, pass, sums),
                      results...);
    }
  }

  template <size_t Step, class Group, class Add, size_t... At, class Made, class... Results>
  LOCKSTEP_DEVICE void go_on(Group& group, Program& program, const Add& add,
                             stl::index_sequence<At...>, const Made& made,
                             const Results&... results) {
    take<Step>(group, program, add, results..., column_of<At>(made)...);
  }

  template <size_t At, class Made>
  static LOCKSTEP_DEVICE item_results<type_at<At, Made>, R>
  column_of(const stl::array<Made, size_t{R}>& made) {
    return {{}, detail::array_from<R>([&](int j) { return detail::at<At>(made.data()[j]); })};
  }

  /// An idle thread has no total that `then` must accept.
  template <class Pass, class Sums, class Made = typename Pass::results>
  LOCKSTEP_DEVICE stl::array<Made, size_t{R}> finished(Program& program, const Pass& pass,
                                                       const Sums& sums) const {
    uninitialized<stl::array<Made, size_t{R}>> made;
    ::memset(static_cast<void*>(&made), 0, sizeof made);
    if (tile.is_active) {
      LOCKSTEP_UNROLL
      for (int j = 0; j < R; ++j) {
        const Made own = pass.finish(program, sums.data()[j]);
        ::memcpy(static_cast<void*>(made.value.data() + j), &own, sizeof own);
      }
    }
    return made.value;
  }

  template <class Group, class Totals, class Work>
  LOCKSTEP_DEVICE void summarise(Group& group, Program& program, Totals& all,
                                 typename Totals::sums& sums, Work work) {
    constexpr int depth = Policy::summary_depth;
    const across_shape& map = tile.map;
    int chunk = 0;
    LOCKSTEP_NO_UNROLL
    do {
      sums = Totals::identities();
      int terms = 0;
      LOCKSTEP_NO_UNROLL
      do {
        enter(group, chunk);
        int k = 0;
        LOCKSTEP_NO_UNROLL
        for (; depth > 1 && k + depth <= tile.packets; k += depth) {
          add_rounds<depth>(program, k, sums, work);
        }
        LOCKSTEP_NO_UNROLL
        for (; k < tile.packets; ++k) {
          add_rounds<1>(program, k, sums, work);
        }
        terms += map.rounds;
      } while (++chunk < map.chunks && terms < most_row_terms);
      if (!map.is_alone) {
        all.add(group, sums, chunk == map.chunks, group.shared + letters);
      }
    } while (chunk < map.chunks);
  }

  /// Each total takes its terms of several rounds at once, which is cheaper for a statistic.
  template <int Depth, class Sums, class Work>
  LOCKSTEP_DEVICE void add_rounds(Program& program, int first, Sums& sums, Work& work) const {
    typename tile_type::spot spots[size_t{Depth}];
    typename Work::template arguments<V> held[size_t{Depth}];
    LOCKSTEP_UNROLL
    for (int u = 0; u < Depth; ++u) {
      spots[u] = tile.packet(first + u);
      work.template load<V>(held[u], spots[u]);
    }
    LOCKSTEP_UNROLL
    for (int u = 0; u < Depth; ++u) {
      work.template finish<V>(held[u], spots[u]);
    }
    LOCKSTEP_UNROLL
    for (int row = 0; row < R; ++row) {
      constexpr int items = V / R; // of that row, in a packet
      sums.data()[row] = work.pass.template with_items<Depth * items>(
          program, sums.data()[row], [&](auto& f, int n) {
            return work.template term<V>(program, f, held[n / items], spots[n / items],
                                         row + n % items);
          });
    }
  }

  template <class Work, class Op>
  LOCKSTEP_DEVICE void work_strand(Work& work, Op& op) const {
    if constexpr (V == 1) {
      LOCKSTEP_NO_UNROLL
      for (int k = 0; k < tile.packets; k += Policy::depth) {
        detail::work_round<V, Policy::depth>(tile, work, op, k, 1);
      }
    } else if (tile.packets > 0) { // what stays the same is loaded once
      typename Work::template arguments<V> held;
      auto spot = tile.packet(0);
      work.template load<V>(held, spot);
      work.template finish<V>(held, spot);
      LOCKSTEP_NO_UNROLL
      for (;;) {
        work.template apply<V>(held, spot, op);
        if (spot.round + 1 == tile.packets) {
          break;
        }
        spot = tile.after(spot);
        work.template load<V>(held, spot);
        work.template finish<V>(held, spot);
      }
    }
  }

  template <class Group, class Add, class... Results>
  LOCKSTEP_DEVICE void map_items(Group& group, Program& program, const Add& add,
                                 const Results&... results) {
    (detail::at<sizeof...(N) + M>(movers).arrange(group), ...);
    LOCKSTEP_NO_UNROLL
    // Backward: the last chunk of the pass before is still there, and others may be in L2.
    for (int left = tile.map.chunks, last = staged; left > 0; --left) {
      enter(group, last > 0 ? left - 1 : tile.map.chunks - left);
      auto work = works::for_op(movers, results...);
      auto&& op = works::op_of(program);
      work_strand(work, op);
      work.conclude(group);
      add(work.movers, index_constant<sizeof...(Results)>{});
    }
    if constexpr (checked::template op_work<>::template arranges<Group>) {
      group.sync();
      checked::flush(group, movers);
    }
  }
};

struct across_schedule {
  template <class Policy, class Group, class Map, class Operands, class Program>
  static LOCKSTEP_DEVICE void run(Group& group, const Map& map, const Operands& operands,
                                  Program& program) {
    using tile_type = typename Policy::tile_type;
    using movers =
        decltype(detail::bind_movers<Policy>(operands, stl::declval<tile_type>(), nullptr));
    using passes = across_passes<Policy, Program, movers>;
    using Wholes = wholes_of<Operands>;
    if constexpr (passes::checked::is_valid()) {
      if (group.block >= map.plan.blocks) {
        return; // one of the spare_blocks
      }
      const bool maps = map.partials == 0 || map.launch == 2 * Program::passes;
      const Wholes wholes = Wholes::among(operands);
      cascade<Wholes> whole_sum(wholes);
      int letters = map.letters;
      if (map.cluster > 1) {
        group.open_cluster();
      }
      int job = group.block;
      LOCKSTEP_NO_UNROLL
      do {
        // What a relay has read last may still be in L2.
        const bool turns_back = (map.launch & 3) == 2;
        auto tile = map.template tile<tile_type, Policy::packet_items>(
            turns_back ? map.jobs - 1 - job : job, group.thread);
        tile.enter(0);
        if (job == group.block) {
          const auto place = static_cast<uint32_t>(tile.origin.of[0] + tile.first.of[0]);
          detail::join_stream(group, detail::sample_of<512>(map) | place, operands, program);
        }
        passes all{detail::bind_movers<Policy>(operands, tile, group.shared), tile, letters};
        all.run(group, program, [&](const auto& own, auto extra) {
          whole_sum.add(wholes, Wholes::template joined<int{decltype(extra)::value}>(own));
        });
        letters = all.letters;
        if constexpr (Wholes::any) {
          group.sync(); // this tile is done with shared memory
        }
        job += smaller(map.plan.blocks, map.jobs - job);
      } while (Wholes::any && job < map.jobs);
      if constexpr (Wholes::any) {
        if (maps) {
          detail::deliver_whole(group, wholes, whole_sum.sum(wholes), map.plan, group.block,
                                group.shared + map.whole_cells);
        }
      }
    }
  }
};

/// Only packets are staged, and only they have offsets of 32 bits within a tile.
template <route Path, class Operands>
struct across_policy : policy_base<Path> {
  using schedule = across_schedule;

  static constexpr element_sizes sizes = detail::sizes_of<Operands>();
  static constexpr bool has_packets = has_across_packets(Path);
  /// Single items test only for what may be updated.
  static constexpr row_form form =
      detail::row_form_of(has_packets ? route::regular_rows : route::compact,
                          has_packets ? row_packet_items(sizes) : 1, type_list<Operands>{});
  static constexpr int packet_items = larger(form.packet_items, 1);
  static constexpr bool possible = form.packet_items > 0;
  static constexpr int summary_depth =
      Path == route::compact
          ? 1
          : across_packets_in_flight(packet_items * sizes.input_bytes,
                                     Path == route::across_rows ? packet_items : 1);
  static constexpr int depth = has_packets ? 1 : summary_depth;
  static constexpr residency resident{max_row_threads};
  static constexpr int shared_bytes = planned_shared;
  template <int>
  static constexpr bool is_per_row = false;

  using offset = stl::conditional_t<has_packets, uint32_t, uint64_t>;
  using tile_type =
      across_tile<Operands::track_count, packet_items, Path == route::across_columns, offset>;

  template <int Slot, class T>
  // NOLINTNEXTLINE(readability-non-const-parameter): the mover writes there
  static LOCKSTEP_DEVICE auto carry(T* data, const tile_type& tile, char* shared) {
    return across_mover<T, Slot, tile_type, packet_items, (form.tested & only(Slot)) != 0>(
        data, tile, shared);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_SCHEDULE_HPP
