// The kernel for rows that wait in registers: its shape, and its block schedule.
#ifndef LOCKSTEP_DETAIL_ROW_WALK_POLICY_HPP
#define LOCKSTEP_DETAIL_ROW_WALK_POLICY_HPP

#include "../reduce/schedule.hpp"
#include "../rows/holding.hpp"

#include "held.hpp"
#include "totals.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct row_walk_schedule {
  template <class Policy, class Group, int K, class Operands, class Program>
  static LOCKSTEP_DEVICE void run(Group& group, const row_walk_map<K>& map,
                                  const Operands& operands, Program& program) {
    using movers = decltype(detail::bind_movers<Policy>(
        operands, stl::declval<typename Policy::tile_type>(), nullptr));
    using checked = checked_passes<Program, movers, row_walk_spot>;
    if constexpr (checked::is_valid()) {
      if (group.block < map.blocks) { // and is not one of the spare_blocks
        walk<Policy, checked, movers>(group, map, operands, program);
      }
    }
  }

private:
  template <class Policy, class Checked, class Movers, class Group, int K, class Operands,
            class Program>
  static LOCKSTEP_DEVICE void walk(Group& group, const row_walk_map<K>& map,
                                   const Operands& operands, Program& program) {
    constexpr int V = Policy::packet_items;
    constexpr int P = Policy::form.packets;
    using Wholes = wholes_of<Operands>;
    using Eaches = eaches_of<Operands>;
    using tile_type = typename Policy::tile_type;
    using row_type = held_row<Policy, Program, Movers>;
    constexpr bool arranges = row_type::template arranges<Group>;

    row_team<true, false> team(group, map.team);
    const divmod_result<int> block = map.team.blocks > 1 ? detail::split(map.pieces, group.block)
                                                         : divmod_result<int>{group.block, 0};
    const int rank = block.remainder;
    const divmod_result<int> walker = Eaches::any ? detail::split(map.walkers, block.quotient)
                                                  : divmod_result<int>{0, block.quotient};
    const int first_packet = rank * team.size() + team.teammate;
    const int packets = map.packets + (first_packet < map.fuller ? 1 : 0);
    const int row = walker.remainder * map.team.per_block + team.number;
    const offsets<K + 1> first_row = map.row_at(walker.quotient * map.band_rows + row);
    offsets<K> place =
        map.place_in(first_row, first_packet * V + (first_packet * V >> map.line_log2) * map.gap);
    int rows_left = row < map.band_rows ? smaller(map.extent - static_cast<int>(first_row.of[K]),
                                                  map.rounds * map.round_rows)
                                        : 0;
    const auto row_at = [&](const offsets<K>& first, int own_packets) {
      const tile_type tile{{}, map, first, own_packets, first_packet == 0};
      return row_type(detail::bind_movers<Policy>(operands, tile, group.shared), tile);
    };

    const Wholes wholes = Wholes::among(operands);
    cascade<Wholes> whole_sum(wholes);
    column_totals<Eaches, P, V> column_sums(Eaches::among(operands));
    team.open(group);
    detail::join_stream(group, place.of[0], operands, program);
    if constexpr (arranges) {
      row_at(place, 0).fetch(group);
      group.sync();
    }

    uninitialized<Movers> ahead;
    const auto look_ahead = [&] {
      row_type next = row_at(place, rows_left > 0 ? packets : 0);
      next.look_up(group);
      ::memcpy(static_cast<void*>(&ahead), &next.movers, sizeof ahead);
      return next;
    };
    ptx::assume(packets > 0);
    look_ahead();
    int round = map.rounds;
    LOCKSTEP_NO_UNROLL
    do {
      const bool exists = rows_left > 0;
      row_type loaded = row_at(place, exists ? packets : 0);
      loaded.start(ahead.value);
      place.advance(1, map.round_steps);
      rows_left -= map.round_rows;
      if (rows_left > 0) {
        look_ahead().prefetch(group);
      }
      loaded.repeat_values();
      if constexpr (Operands::has_per_row) {
        team.await_readers(group);
      }
      const auto held = loaded.finished(program);
      using works = typename decltype(held)::works;

      const auto summarise = [&](int /*step*/, const auto& pass, auto& sum,
                                 const auto&... results) {
        auto work = works::for_summaries(held.movers, pass, results...);
        held.for_each_packet([&](int k, const auto& spot) {
          auto arguments = held.held_in(k, work, results...);
          work.template apply<V>(arguments, spot, program);
        });
        sum = team.join(group, pass, work.sum, exists, true, rank);
        return true;
      };
      detail::take_passes<0, typename Checked::items>(
          program, exists, summarise, [&](const auto&... results) {
            auto work = works::for_op(held.movers, results...);
            auto&& op = works::op_of(program);
            // With per_item, there may be fewer inputs.
            constexpr int extra = decltype(work.movers)::slot_count - Operands::slot_count;
            held.for_each_packet([&](int k, const auto& spot) {
              auto arguments = held.held_in(k, work, results...);
              column_sums.template add<extra>(k, work.movers,
                                              [&] { work.template apply<V>(arguments, spot, op); });
            });
            whole_sum.add(wholes, Wholes::template joined<extra>(work.movers));
          });
      --round;
      if constexpr (Eaches::any) {
        if ((round & map.pouring_mask) == 0) {
          column_sums.pour(group, map);
        }
      }
    } while (round > 0);

    if constexpr (arranges) {
      group.sync();
      Checked::flush(group, row_at(place, 0).movers);
    }
    if constexpr (Eaches::any) {
      column_sums.deliver(group, map, block.quotient, rank);
    }
    if constexpr (Wholes::any) {
      detail::deliver_whole(group, wholes, whole_sum.sum(wholes), map.plan, group.block,
                            group.shared + map.whole_cells);
    }
  }
};

template <route Path, class Operands>
struct row_walk_policy : holding_policy<Path, Operands> {
  using schedule = row_walk_schedule;
  static constexpr residency resident{max_row_threads};

  using tile_type = row_walk_tile<Operands::track_count, row_walk_policy::form.runs>;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE row_walk_mover<T, Slot, tile_type> carry(T* data, const tile_type& tile,
                                                                  char* /*shared*/) {
    return {{}, data, tile};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_WALK_POLICY_HPP
