// The kernel of a strided call with view targets: how its threads' accumulators meet in totals.
#ifndef LOCKSTEP_DETAIL_FOLD_POLICY_HPP
#define LOCKSTEP_DETAIL_FOLD_POLICY_HPP

#include "../core/widths.hpp"
#include "../flat/types.hpp"
#include "../linear/mover.hpp"
#include "../reduce/schedule.hpp"
#include "../walk/mover.hpp"
#include "tiles.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Totals that shared memory holds: the same number for each thread.
LOCKSTEP_HOST_DEVICE constexpr int fold_capacity(int total_bytes) {
  return larger(fold_cell_bytes / larger(total_bytes, 4) / fold_threads, 1) * fold_threads;
}

/// Threads put their accumulators into cells of shared memory, then gather those by total.
template <class Reductions, class Tile, int V>
class fold_collector {
  using total = typename Reductions::total;

public:
  static constexpr int cell_bytes = fold_capacity(size_of<total>) * size_of<total>;

  LOCKSTEP_DEVICE explicit fold_collector(const Reductions& join) : sum_(join) {}

  template <int, class Group, class Map>
  static LOCKSTEP_DEVICE Tile tile(Group& group, const Map& map, int index) {
    return {map, map.template seat<V>(index, group.thread)};
  }

  template <class Policy, class Group, class Work, class Op>
  static LOCKSTEP_DEVICE void work(Group& group, const Reductions& join, const Tile& tile,
                                   Work& work, Op& op, char* bytes) {
    auto* const cells = reinterpret_cast<total*>(bytes);
    const auto accumulator = [&work](int j) { return Reductions::accumulator(work.movers, j); };
    const auto after_packet = [&](const fold_round& done) {
      if (tile.folds.cells.sheet) {
        deposit(join, tile.folds.cells, cells, done.round * fold_threads + group.thread,
                accumulator);
        Reductions::clear(work.movers);
      }
    };
    if constexpr (Policy::regular && V > 1) {
      if (tile.must_be_wary()) {
        Tile wary = tile;
        wary.is_wary = true;
        work_rounds<1>(wary, work, op, after_packet);
      } else {
        work_rounds<Policy::depth>(tile, work, op, after_packet);
      }
    } else {
      work_rounds<Policy::depth>(tile, work, op, after_packet);
    }
    if (tile.folds.cells.sheet) {
      return;
    }
    if (V == 1 || tile.folds.cells.packet_cells == 1 || tile.shear == 0) {
      deposit(join, tile.folds.cells, cells, group.thread, accumulator);
      return;
    }
    // What lies before the start of a team goes round to its end.
    total* const own = cells + group.thread * V - tile.shear;
    const int wrap = tile.leads ? count_of(tile.folds.team_threads) * V : 0;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      own[j + (j < tile.shear ? wrap : 0)] = accumulator(j);
    }
  }

  template <class Group, class Movers, class Deliver>
  LOCKSTEP_DEVICE void collect(Group& group, const Reductions& join, const Tile& tile,
                               const Movers& /*movers*/, bool ends, const char* bytes,
                               const Deliver& deliver) {
    const auto* const cells = reinterpret_cast<const total*>(bytes);
    const fold_cells& shape = tile.folds.cells;
    group.sync();
    if (shape.plain_runs) {
      // Many totals of few terms, for which every instruction counts.
      LOCKSTEP_NO_UNROLL
      for (int own = group.thread; own < tile.part.totals; own += fold_threads) {
        deliver(gather(join, cells + own * shape.inner, shape.inner, 1), own, true);
      }
      return;
    }
    const int joiners = 1 << shape.joiners_log2;
    const int joiner = group.thread & (joiners - 1);
    const int terms = (shape.inner - joiner + joiners - 1) >> shape.joiners_log2;
    // A section of several tiles has no more totals than one pass takes.
    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < tile.part.totals; done += fold_threads >> shape.joiners_log2) {
      const int own = done + (group.thread >> shape.joiners_log2);
      const auto [unit, within] = split(shape.unit_totals, own);
      const int start = unit * shape.unit_step + within + joiner * shape.inner_step;
      total sum = join.identity();
      LOCKSTEP_NO_UNROLL
      for (int o = 0; o < shape.outer && own < tile.part.totals; ++o) {
        sum = join(sum, gather(join, cells + start + o * shape.outer_step, terms,
                               shape.inner_step * joiners));
      }
      if (tile.part.tiles > 1) {
        sum_.add(join, sum);
        if (!ends) {
          return;
        }
        sum = sum_.sum(join);
        sum_ = cascade<Reductions>(join);
      }
      sum = group.reduce(sum, joiners - 1, join);
      if (own < tile.part.totals && joiner == 0) {
        deliver(sum, own, false);
      }
    }
  }

private:
  template <int Depth, class Work, class Op, class After>
  static LOCKSTEP_DEVICE void work_rounds(const Tile& tile, Work& work, Op& op,
                                          const After& after) {
    LOCKSTEP_NO_UNROLL
    for (int round = 0; tile.has_round(round); round += Depth) {
      detail::work_round<V, Depth>(tile, work, op, round, 1, after);
    }
  }

  /// Puts a thread's accumulators where the items of packet number `seat` belong.
  template <int Count = V, class Accumulator>
  static LOCKSTEP_DEVICE void deposit(const Reductions& join, const fold_cells& shape, total* cells,
                                      int seat, const Accumulator& accumulator) {
    if constexpr (Count > 1) {
      if (shape.packet_cells < Count) {
        deposit<Count / 2>(join, shape, cells, seat,
                           [&](int j) { return join(accumulator(2 * j), accumulator(2 * j + 1)); });
        return;
      }
    }
    packet<total, Count> accumulators;
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      accumulators.put(j, accumulator(j));
    }
    accumulators.template store<packet<total, Count>::wide>(cells + seat * Count);
  }

  /// Joins `terms` > 0 cells that lie `step` apart.
  static LOCKSTEP_DEVICE total gather(const Reductions& join, const total* cell, int terms,
                                      int step) {
    total sum = cell[0];
    if (terms % 2 == 0) {
      cell += step;
      sum = join(sum, cell[0]);
    }
    LOCKSTEP_NO_UNROLL
    for (int left = terms - 2; left > 0; left -= 2, cell += 2 * step) {
      sum = join(sum, join(cell[step], cell[2 * step]));
    }
    return sum;
  }

  cascade<Reductions> sum_;
};

template <route Path, class Operands>
struct fold_policy : policy_base<Path> {
  static constexpr bool regular = Path == route::regular_folds;
  static constexpr bool has_singles = false;
  static constexpr int total_bytes = eaches_of<Operands>::total_bytes;
  static constexpr int capacity = fold_capacity(total_bytes);
  static constexpr flat_types types = detail::types_of<Operands>();

  static constexpr element_sizes sizes = detail::sizes_of<Operands>();
  /// The accumulators of a round fit in the cells.
  static constexpr int packet_items =
      Path == route::compact ? 1 : sizes.packet_items(sizes.widest, capacity / fold_threads);
  static constexpr int loaded_bytes = packet_items * types.input_bytes;
  static constexpr int most_depth = eager_packets_in_flight(loaded_bytes);
  static constexpr int depth = Path == route::compact ? 1
                               : regular ? most_depth
                                         : smaller(most_depth, located_packets_in_flight);
  static constexpr int held_bytes = depth * loaded_bytes + packet_items * total_bytes;
  static constexpr residency resident{
      fold_threads, regular ? resident_folding_blocks(held_bytes, types.output_bytes > 0) : 0};

  using tile_type =
      stl::conditional_t<regular, regular_fold_tile<Operands::track_count, packet_items>,
                         located_fold_tile<Operands::track_count, packet_items>>;
  using collector = fold_collector<eaches_of<Operands>, tile_type, packet_items>;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE auto carry(T* data, const tile_type& tile, char* /*shared*/) {
    if constexpr (regular) {
      return even_mover<T, Slot, tile_type>{{}, data, tile};
    } else {
      return strided_mover<T, Slot, tile_type>{{}, data, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_POLICY_HPP
