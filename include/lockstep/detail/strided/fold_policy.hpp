// The kernel of a strided call with view targets: how its threads' lanes meet in totals.
#ifndef LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP
#define LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP

#include "../reduce/schedule.hpp"
#include "fold_tiles.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Totals that shared memory holds. At least one for each item of a round.
LOCKSTEP_HOST_DEVICE constexpr int fold_capacity(int total_bytes) {
  return smaller(fold_cell_bytes / total_bytes / fold_threads, LS_CAP) * fold_threads;
}

/// Threads put their lanes into cells of shared memory, then gather those by total.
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
  static LOCKSTEP_DEVICE void work(Group& group, const Tile& tile, Work& work, Op& op, char* cells) {
    LOCKSTEP_NO_UNROLL
    for (int round = 0; tile.has_round(round); round += Policy::depth) {
      detail::work_round<Policy>(tile, work, op, round, 1, [&](const fold_round& done) {
        if (tile.folds.cells.sheet) {
          deposit(tile.folds.cells, work.movers, cells, done.round * fold_threads + group.thread);
          Reductions::clear(work.movers);
        }
      });
    }
    if (tile.folds.cells.sheet) {
      return;
    }
    if (V == 1 || tile.folds.cells.lumps || tile.shear == 0) {
      deposit(tile.folds.cells, work.movers, cells, group.thread);
      return;
    }
    // What lies before the start of a line goes round to its end.
    total* const own = reinterpret_cast<total*>(cells) + group.thread * V - tile.shear;
    const int wrap = tile.leads ? static_cast<int>(tile.folds.line_threads.divisor()) * V : 0;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      own[j + (j < tile.shear ? wrap : 0)] = Reductions::lane(work.movers, j);
    }
  }

  template <class Group, class Movers, class Deliver>
  LOCKSTEP_DEVICE void collect(Group& group, const Reductions& join, const Tile& tile,
                               const Movers& /*movers*/, bool ends, const char* bytes,
                               const Deliver& deliver) {
    const auto* const cells = reinterpret_cast<const total*>(bytes);
    const fold_cells& shape = tile.folds.cells;
    group.sync();
    if (shape.sharers_log2 == 0 && shape.outer == 1 && tile.part.tiles == 1) {
      // Many totals of few terms, for which every instruction counts.
      LOCKSTEP_NO_UNROLL
      for (int own = group.thread; own < tile.part.totals; own += fold_threads) {
        deliver(gather(join, cells + start_of(shape, own), shape.inner, shape.inner_step), own, true);
      }
      return;
    }
    const int sharers = 1 << shape.sharers_log2;
    const int sharer = group.thread & (sharers - 1);
    const int terms = (shape.inner - sharer + sharers - 1) >> shape.sharers_log2;
    // A segment of several tiles has no more totals than one pass takes.
    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < tile.part.totals; done += fold_threads >> shape.sharers_log2) {
      const int own = done + (group.thread >> shape.sharers_log2);
      const int start = start_of(shape, own) + sharer * shape.inner_step;
      total sum = join.identity();
      LOCKSTEP_NO_UNROLL
      for (int o = 0; o < shape.outer && own < tile.part.totals; ++o) {
        sum = join(sum, gather(join, cells + start + o * shape.outer_step, terms,
                               shape.inner_step * sharers));
      }
      if (tile.part.tiles > 1) {
        sum_.add(join, sum);
        if (!ends) {
          return;
        }
        sum = sum_.sum(join);
        sum_ = cascade<Reductions>(join);
      }
      sum = group.reduce(sum, 1, sharers, join);
      if (own < tile.part.totals && sharer == 0) {
        deliver(sum, own, false);
      }
    }
  }

private:
  /// Puts a thread's lanes where the items of packet number `seat` belong.
  template <class Movers>
  static LOCKSTEP_DEVICE void deposit(const fold_cells& shape, const Movers& movers, char* bytes,
                                      int seat) {
    auto* const cells = reinterpret_cast<total*>(bytes);
    if (V == 1 || shape.lumps) {
      cells[seat] = Reductions::all_lanes(movers);
    } else {
      packet<total, V> lanes;
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        lanes.put(j, Reductions::lane(movers, j));
      }
      lanes.template store<packet<total, V>::wide>(cells + seat * V);
    }
  }

  static LOCKSTEP_DEVICE int start_of(const fold_cells& shape, int own) {
    const divmod_result<uint32_t> place = shape.unit_totals.divmod(static_cast<uint32_t>(own));
    return static_cast<int>(place.quotient) * shape.unit_step + static_cast<int>(place.remainder);
  }

  /// Joins `terms` > 0 cells that lie `step` apart.
  static LOCKSTEP_DEVICE total gather(const Reductions& join, const total* cell, int terms, int step) {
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

/// The members mean what run_policy's do.
template <route Path, class Operands>
struct fold_policy {
  static constexpr route path = Path;
  static constexpr bool possible = true;
  static constexpr bool regular = Path == route::regular_folds;
  static constexpr int capacity = fold_capacity(eaches_of<Operands>::total_bytes);
  static constexpr flat_types types = detail::types_of<Operands>();

  /// A power of two, for which the lanes of a round fit in the cells.
  static constexpr int packet_items =
      Path == route::compact ? 1
              : smaller(larger(detail::strided_packet_items<Operands>(), 1),
                        1 << floor_log2(larger(capacity / fold_threads, 1)));
  static constexpr int depth =
      Path == route::compact ? 1 : smaller(larger(64 / larger(packet_items * types.input_bytes, 1), 1), regular ? LS_FD : 2);
  static constexpr bool uses_bulk_copy = false;
  static constexpr int shared_bytes = 0;

  using tile_type = stl::conditional_t<regular, regular_fold_tile<Operands::total, packet_items>,
                                       located_fold_tile<Operands::total, packet_items>>;
  using collector = fold_collector<eaches_of<Operands>, tile_type, packet_items>;

  template <int Slot, class T>
  static LOCKSTEP_DEVICE auto carry(T* data, const tile_type& tile, char* /*shared*/) {
    if constexpr (regular) {
      return regular_mover<T, Slot, packet_items>{{}, data, tile.step(Slot) == 0};
    } else {
      return strided_mover<T, Slot, tile_type>{{}, data, tile};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP
