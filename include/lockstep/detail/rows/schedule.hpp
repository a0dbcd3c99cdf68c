// The block schedule for rows.
//
// Each pass is an ordinary map. The results of the summaries so far are constant inputs of it, and
// a summary's terms go to a reduction output.
#ifndef LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP
#define LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP

#include "../operand/scalar.hpp"
#include "../reduce/finish.hpp"
#include "program.hpp"
#include "totals.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Policy, class Program, class Movers, class = typename Movers::input_indices,
          class = typename Movers::output_indices>
struct row_passes;

/// The passes over one tile.
template <class Policy, class Program, class Movers, size_t... N, size_t... M>
struct row_passes<Policy, Program, Movers, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr int V = Policy::packet_items;
  static constexpr int depth =
      row_packets_in_flight(Policy::path == route::reread_rows, Policy::regular,
                            Program::count + (Policy::reduces ? 1 : 0));
  static constexpr size_t inputs = sizeof...(N);
  using tile_type = typename Policy::tile_type;
  using index = typename tile_type::index;
  using spot = typename tile_type::spot;
  using items = type_list<typename type_at<N, Movers>::argument...>;

  template <class Results, class... Outputs>
  struct movers_for;
  template <class... Results, class... Outputs>
  struct movers_for<type_list<Results...>, Outputs...> {
    using type = list_of<inputs + sizeof...(Results), type_at<N, Movers>...,
                         constant<Results, true>..., Outputs...>;
  };
  template <class Results>
  using op_movers = typename movers_for<Results, type_at<inputs + M, Movers>...>::type;
  template <class Results>
  using op_work = tile_work<op_movers<Results>, spot, decltype(Program::op)>;

  Movers movers;
  tile_type tile;
  int tile_number;
  int piece;

  static LOCKSTEP_DEVICE constexpr bool is_valid() {
    if constexpr (stl::is_same_v<results_for<Program, items>, rejected>) {
      return false;
    } else {
      return op_work<results_for<Program, items>>::item::valid;
    }
  }

  /// May come before the stream is joined.
  template <class Group>
  LOCKSTEP_DEVICE void fetch([[maybe_unused]] Group& group) {
    if constexpr (Policy::holds) {
      (detail::at<N>(movers).prefetch(group), ...);
      (detail::at<N>(movers).fetch(group), ...);
      if (tile.map.team.blocks > 1) {
        group.open_cluster();
      }
    }
  }

  template <class Group, class Totals>
  LOCKSTEP_DEVICE void run(Group& group, Program& program, row_team& team, Totals& totals) {
    constexpr bool arranges = op_work<results_for<Program, items>>::template arranges<Group>;
    (detail::at<inputs + M>(movers).arrange(group), ...);
    if constexpr (Policy::holds) {
      group.await_loads();
    } else if constexpr (arranges) {
      group.sync();
    }
    int first = 0;
    LOCKSTEP_NO_UNROLL
    do {
      pass<0>(group, program, team, totals, first + team.number);
      first += tile.map.team.per_block;
    } while (first < tile.rows);
    if (arranges || (Policy::holds && tile.map.stages_outputs)) {
      group.sync();
      (detail::at<inputs + M>(movers).flush(
           group, op_work<results_for<Program, items>>::template packs<M>()),
       ...);
    }
  }

private:
  /// Visits the spans of a row. None gives a thread more packets than it may add in turn.
  template <class Visit>
  LOCKSTEP_DEVICE void for_each_span(const row_team& team, int row, const Visit& visit) const {
    const index count = row < tile.rows ? tile.items : 0;
    if constexpr (Policy::holds) {
      visit(row_span<V, index>(row, 0, count, tile.head(row), tile.map.ragged));
    } else {
      const int most = team.size() * V * most_rounds;
      LOCKSTEP_NO_UNROLL
      for (index x = 0; x < count; x += most) {
        visit(row_span<V, index>(row, x, static_cast<int>(smaller<index>(count - x, most)),
                                 tile.head(row), tile.map.ragged));
      }
    }
  }

  /// Takes pass At of one row, and all after it that this launch has.
  template <size_t At, class Group, class Totals, class... Results>
  LOCKSTEP_DEVICE void pass(Group& group, Program& program, row_team& team,
                            [[maybe_unused]] Totals& totals, int row,
                            const Results&... results) const {
    if constexpr (At < Program::count) {
      auto& step = detail::at<At>(program.summaries);
      auto rule = detail::rule_of(
          step, type_list<typename type_at<N, Movers>::argument..., const Results&...>{});
      using total = typename decltype(rule)::total;
      const auto& map = tile.map;
      const int pieces = count_of(map.pieces);
      const bool relays = !Policy::holds && map.relays;
      const auto relayed = [&] {
        const int64_t rows_before =
            (int64_t{tile_number} * map.tile_rows + row) * Program::count + int64_t{At};
        return reinterpret_cast<total*>(map.relayed +
                                        rows_before * pieces * Program::relayed_bytes);
      };

      const total own = relays && map.pass > int{At}
                            ? detail::join_partials(
                                  rule, team.teammate, row < tile.rows ? pieces : 0, team.size(),
                                  [totals = relayed()](int k) { return totals[k]; })
                            : own_total(team, row, step.term, rule, results...);
      const total sum = join_row(group, team, rule, own, row < tile.rows);
      if (!relays || map.pass > int{At}) {
        // A team beyond the tile's rows has the identity, which `then` need not accept.
        using result = result_of_rule<decltype(rule)>;
        uninitialized<result> made;
        ::memset(static_cast<void*>(&made), 0, sizeof made);
        if (row < tile.rows) {
          const result own_result = detail::result_of_row<Results...>(program, rule, sum, items{});
          ::memcpy(static_cast<void*>(&made), &own_result, sizeof made);
        }
        pass<At + 1>(group, program, team, totals, row, results..., made.value);
      } else if (team.teammate == 0 && row < tile.rows) {
        relayed()[piece] = sum;
      }
    } else {
      for_each_span(team, row, [&](const row_span<V, index>& span) {
        op_work<type_list<Results...>> work{
            {{detail::at<N>(movers)}..., {{{}, results}}..., {detail::at<inputs + M>(movers)}...}};
        team.template work<V, depth>(span, work, program.op, [&](const spot& at, auto count) {
          totals.template after_packet<decltype(count)::value>(group, team, work.movers, at);
        });
        work.conclude(group);
        totals.after_span(work.movers);
      });
      totals.after_row(group, team);
    }
  }

  /// Joins what the threads of a row have.
  template <class Group, class Rule>
  LOCKSTEP_DEVICE typename Rule::total join_row(Group& group, row_team& team, const Rule& join,
                                                typename Rule::total sum, bool exists) const {
    using value = typename Rule::value;
    // Flags are not needed among threads or blocks that all have items.
    const auto unflagged = [join, exists](const value& a, const value& b) {
      return exists || !Rule::is_flagged ? join.combined(a, b) : a;
    };
    if (Rule::is_flagged && Policy::holds && tile.items >= (team.size() + 1) * V) {
      sum = Rule::total_of(team.join<false>(group, unflagged, Rule::value_of(sum)));
    } else {
      sum = team.join<Rule::commutes>(group, join, sum);
    }
    return Policy::holds && tile.map.team.blocks > 1
               ? Rule::total_of(team.join_blocks(group, unflagged, Rule::value_of(sum), piece))
               : sum;
  }

  /// What this thread's items add to a summary.
  template <class F, class Rule, class... Results>
  LOCKSTEP_DEVICE typename Rule::total own_total(const row_team& team, int row, F& term,
                                                 const Rule& join,
                                                 const Results&... results) const {
    const auto accumulators = whole_operand<typename Rule::value, Rule>{{}, nullptr, 0, join}.bind(
        binding_site<Policy, 0, nothing>{});
    using list = typename movers_for<type_list<Results...>, plain<decltype(accumulators)>>::type;
    cascade<Rule> series(join);
    typename Rule::total last = join.identity();
    for_each_span(team, row, [&](const row_span<V, index>& span) {
      tile_work<list, spot, F> work{
          {{detail::at<N>(movers)}..., {{{}, results}}..., {accumulators}}};
      team.template work<V, depth>(span, work, term, no_hook{});
      last = detail::at<list::inputs>(work.movers).joined();
      series.add(join, last);
    });
    return Policy::holds ? last : series.sum(join);
  }
};

struct row_schedule {
  template <class Policy, class Group, int K, class Operands, class Program>
  static LOCKSTEP_DEVICE void run(Group& group, const row_map<K>& map, const Operands& operands,
                                  Program& program) {
    using tile_type = typename Policy::tile_type;
    using movers =
        decltype(detail::bind_movers<Policy>(operands, stl::declval<tile_type>(), nullptr));
    using passes = row_passes<Policy, Program, movers>;
    if constexpr (passes::is_valid()) {
      // The jobs lie among the parameters that are needed first anyway.
      if (group.block >= (Operands::reduces ? map.plan.blocks : map.jobs)) {
        return; // one of the spare_blocks
      }
      row_team team(group, map.team);
      row_totals<Operands, Policy::packet_items> totals(operands, map);
      constexpr bool joins_first = Operands::reduces || Operands::binding_reads();
      if constexpr (joins_first) {
        detail::join_stream(group, map, operands);
      }
      const bool maps = Policy::holds || map.pass == Program::count;
      // Without reductions, a block has one job of one tile.
      int number = group.block;
      LOCKSTEP_NO_UNROLL
      do {
        const row_job job = map.template job<Operands::reduces_each>(number);
        totals.begin_job(group);
        int at = job.first;
        LOCKSTEP_NO_UNROLL
        do {
          const tile_type tile = map.template tile<typename tile_type::index>(at, job.piece);
          passes all{detail::bind_movers<Policy>(operands, tile, group.shared), tile, at,
                     job.piece};
          all.fetch(group);
          if constexpr (!joins_first) {
            detail::join_stream(group, map, operands);
          }
          all.run(group, program, team, totals);
          if (maps) {
            totals.after_tile(group, tile, job, at + 1 - job.first);
          }
          if constexpr (Operands::reduces) {
            group.sync(); // this tile is done with shared memory
          }
        } while (Operands::reduces_each && ++at < job.end);
        number += smaller(map.plan.blocks, map.jobs - number);
      } while (Operands::reduces && number < map.jobs);
      if (maps) {
        totals.end_block(group);
      }
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_SCHEDULE_HPP
