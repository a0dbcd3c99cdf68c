// The block schedule for rows that wait in shared memory, or are reread.
#ifndef LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP

#include "../reduce/finish.hpp"
#include "map.hpp"
#include "passes.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Policy, class Program, class Operands, class Movers,
          class = typename Movers::input_indices, class = typename Movers::output_indices>
struct tile_passes;

/// The passes over one tile.
template <class Policy, class Program, class Operands, class Movers, size_t... N, size_t... M>
struct tile_passes<Policy, Program, Operands, Movers, stl::index_sequence<N...>,
                   stl::index_sequence<M...>> {
  static constexpr int V = Policy::packet_items;
  static constexpr int depth = row_packets_in_flight(Policy::may_stream);
  static constexpr size_t inputs = sizeof...(N);
  using tile_type = typename Policy::tile_type;
  using index = typename tile_type::index;
  using span_type = row_span<V, index>;
  using checked = checked_passes<Program, Movers, typename tile_type::spot>;
  using works = typename checked::works;
  using team_type = row_team<Policy::holds, !Policy::regular>;
  using Wholes = wholes_of<Operands>;

  Movers movers;
  tile_type tile;
  int tile_number;
  int piece;

  /// May come before the stream is joined.
  template <class Group>
  LOCKSTEP_DEVICE void fetch([[maybe_unused]] Group& group, const team_type& team) {
    if constexpr (Policy::holds) {
      (detail::at<N>(movers).prefetch(group), ...);
      (detail::at<N>(movers).fetch(group), ...);
    }
    team.open(group);
  }

  /// Calls `add(total)` with what the op's results add to the totals of the whole call.
  template <class Group, class Add>
  LOCKSTEP_DEVICE void run(Group& group, Program& program, team_type& team, const Add& add) {
    constexpr bool arranges = checked::template op_work<>::template arranges<Group>;
    (detail::at<inputs + M>(movers).arrange(group), ...);
    if constexpr (Policy::holds) {
      group.await_loads();
    } else if constexpr (arranges) {
      group.sync();
    }
    int first = 0;
    LOCKSTEP_NO_UNROLL
    do {
      work_row(group, program, team, first + team.number, add);
      first += tile.map.team.per_block;
    } while (first < tile.rows);
    if (arranges || (Policy::holds && tile.map.stages_outputs)) {
      group.sync();
      checked::flush(group, movers);
    }
  }

private:
  /// Takes all passes of one row that this launch has.
  template <class Group, class Add>
  LOCKSTEP_DEVICE void work_row(Group& group, Program& program, team_type& team, int row,
                                const Add& add) const {
    const auto& map = tile.map;
    const bool exists = row < tile.rows;
    Movers own = movers;
    if (exists) {
      (detail::at<N>(own).keep(typename tile_type::spot{{}, row, 0}), ...);
    }
    if constexpr (Operands::has_per_row) {
      team.await_readers(group);
    }
    const auto summarise = [&](int step, const auto& pass, auto& sum, const auto&... results) {
      using total = plain<decltype(sum)>;
      const int pieces = count_of(map.pieces);
      const bool relays = !Policy::holds && map.relays;
      const auto relayed = [&] {
        const int64_t before =
            (int64_t{tile_number} * map.tile_rows + row) * Program::passes + step;
        return reinterpret_cast<total*>(map.relayed + before * pieces * Program::relayed_bytes);
      };
      sum = relays && map.pass > step
                ? detail::join_partials(pass, team.teammate, exists ? pieces : 0, team.size(),
                                        [totals = relayed()](int k) { return totals[k]; })
                : own_total(program, team, row, works::for_summaries(own, pass, results...));
      sum = team.join(group, pass, sum, exists,
                      Policy::holds && tile.items >= (team.size() + 1) * V, piece);
      const bool ends = relays && map.pass == step;
      if (ends && team.teammate == 0 && exists) {
        relayed()[piece] = sum;
      }
      return !ends;
    };
    detail::take_passes<0, typename checked::items>(
        program, exists, summarise, [&](const auto&... results) {
          for_each_span(team, row, [&](const span_type& span) {
            auto work = works::for_op(own, results...);
            auto&& op = works::op_of(program);
            work_span(team, span, work, op);
            work.conclude(group);
            add(Wholes::template joined<sizeof...(results)>(work.movers));
          });
        });
  }

  /// What this thread's items add to the summaries of a pass.
  template <class Work>
  LOCKSTEP_DEVICE auto own_total(Program& program, const team_type& team, int row,
                                 const Work& fresh) const {
    cascade<decltype(Work::pass)> series(fresh.pass);
    auto last = fresh.sum;
    for_each_span(team, row, [&](const span_type& span) {
      Work work = fresh;
      work_span(team, span, work, program);
      last = work.sum;
      series.add(fresh.pass, last);
    });
    return Policy::holds ? last : series.sum(fresh.pass);
  }

  /// Visits the spans of a row. None gives a thread more packets than it may add in turn.
  template <class Visit>
  LOCKSTEP_DEVICE void for_each_span(const team_type& team, int row, const Visit& visit) const {
    const index count = row < tile.rows ? tile.items : 0;
    if constexpr (Policy::holds) {
      visit(span_type(row, 0, count, tile.head(row), tile.map.ragged));
    } else {
      const int most = team.size() * V * most_rounds;
      LOCKSTEP_NO_UNROLL
      for (index x = 0; x < count; x += most) {
        visit(span_type(row, x, static_cast<int>(smaller<index>(count - x, most)), tile.head(row),
                        tile.map.ragged));
      }
    }
  }

  /// Works this teammate's part of a span.
  template <class Work, class Op>
  static LOCKSTEP_DEVICE void work_span(const team_type& team, const span_type& span, Work& work,
                                        Op& op) {
    LOCKSTEP_NO_UNROLL
    for (int k = team.teammate; k < span.packets; k += depth * team.size()) {
      detail::work_round<V, depth>(span, work, op, k, team.size());
    }
    if (V > 1 && span.ragged) {
      // From the last teammate down, which has no more packets than any other.
      LOCKSTEP_NO_UNROLL
      for (int k = team.size() - 1 - team.teammate; k < span.singles; k += team.size()) {
        detail::work_single(work, op, span.single(k));
      }
    }
  }
};

struct row_schedule {
  template <class Policy, class Group, int K, class Operands, class Program>
  static LOCKSTEP_DEVICE void run(Group& group, const row_map<K>& map, const Operands& operands,
                                  Program& program) {
    using tile_type = typename Policy::tile_type;
    using movers =
        decltype(detail::bind_movers<Policy>(operands, stl::declval<tile_type>(), nullptr));
    using passes = tile_passes<Policy, Program, Operands, movers>;
    using Wholes = wholes_of<Operands>;
    if constexpr (passes::checked::is_valid()) {
      // The jobs lie among the parameters that are needed first anyway.
      if (group.block >= (Wholes::any ? map.plan.blocks : map.jobs)) {
        return; // one of the spare_blocks
      }
      typename passes::team_type team(group, map.team);
      const Wholes wholes = Wholes::among(operands);
      cascade<Wholes> whole_sum(wholes);
      constexpr bool joins_first = Wholes::any || Operands::binding_reads();
      if constexpr (joins_first) {
        detail::join_stream(group, detail::sample_of<120>(map), operands, program);
      }
      // Without reductions, a block has one job.
      int job = group.block;
      LOCKSTEP_NO_UNROLL
      do {
        const auto [number, piece] = detail::split(map.pieces, job);
        const auto tile = map.template tile<tile_type>(number, piece);
        passes all{detail::bind_movers<Policy>(operands, tile, group.shared), tile, number, piece};
        all.fetch(group, team);
        if constexpr (!joins_first) {
          detail::join_stream(group, detail::sample_of<120>(map), operands, program);
        }
        all.run(group, program, team, [&](const auto& sum) { whole_sum.add(wholes, sum); });
        if constexpr (Wholes::any) {
          group.sync(); // this tile is done with shared memory
        }
        job += smaller(map.plan.blocks, map.jobs - job);
      } while (Wholes::any && job < map.jobs);
      if constexpr (Wholes::any) {
        if (Policy::holds || map.pass == Program::passes) {
          detail::deliver_whole(group, wholes, whole_sum.sum(wholes), map.plan, group.block,
                                group.shared + map.whole_cells);
        }
      }
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP
