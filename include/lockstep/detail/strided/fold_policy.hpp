// The kernel of a strided call with view targets: how its threads' lanes meet in totals.
#ifndef LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP
#define LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP

#include "../reduce/schedule.hpp"
#include "fold_map.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Totals that shared memory holds. At least one for each item of a round.
LOCKSTEP_HOST_DEVICE constexpr int fold_capacity(int total_bytes) {
  return smaller(fold_cell_bytes / total_bytes / fold_threads, 16) * fold_threads;
}

/// Threads put their lanes into cells of shared memory, then gather those by total.
template <class Reductions, int V>
class fold_collector {
  using total = typename Reductions::total;

public:
  static constexpr int cell_bytes = fold_capacity(size_of<total>) * size_of<total>;

  LOCKSTEP_DEVICE explicit fold_collector(const Reductions& join) : sum_(join) {}

  template <int, class Group, class Map>
  static LOCKSTEP_DEVICE auto tile(Group& group, const Map& map, int index) {
    return map.template tile<V>(index, group.thread);
  }

  template <class Policy, class Group, class Tile, class Work, class Op>
  static LOCKSTEP_DEVICE void work(Group& group, const Tile& tile, Work& work, Op& op, char* cells) {
    detail::work_tile<Policy>(group, tile, work, op, no_hook{}, [&](const auto& spot) {
      if (tile.folds.cells.sheet) {
        deposit(tile, work.movers, cells, spot.round * fold_threads + group.thread);
        Reductions::clear(work.movers);
      }
    });
    if (!tile.folds.cells.sheet) {
      deposit(tile, work.movers, cells, group.thread);
    }
  }

  template <class Group, class Tile, class Movers, class Deliver>
  LOCKSTEP_DEVICE void collect(Group& group, const Reductions& join, const Tile& tile,
                               const Movers& /*movers*/, bool ends, const char* cells,
                               const Deliver& deliver) {
    const fold_cells& shape = tile.folds.cells;
    const int sharers = 1 << shape.sharers_log2;
    const int sharer = group.thread & (sharers - 1);
    group.sync();
    // A segment of several tiles has no more totals than one pass takes.
    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < tile.part.totals; done += fold_threads >> shape.sharers_log2) {
      const int own = done + (group.thread >> shape.sharers_log2);
      total sum = own < tile.part.totals
                      ? gather(join, shape, reinterpret_cast<const total*>(cells), own, sharer)
                      : join.identity();
      if (tile.part.tiles > 1) {
        sum_.add(join, sum);
        if (!ends) {
          return;
        }
        sum = sum_.sum(join);
        sum_ = cascade<Reductions>(join);
      }
      if (sharers > 1) {
        sum = group.reduce(sum, 1, sharers, join);
      }
      if (own < tile.part.totals && sharer == 0) {
        deliver(sum, own);
      }
    }
  }

private:
  /// Puts a thread's lanes where the items of packet number `seat` belong.
  template <class Tile, class Movers>
  static LOCKSTEP_DEVICE void deposit(const Tile& tile, const Movers& movers, char* bytes,
                                      int seat) {
    auto* const cells = reinterpret_cast<total*>(bytes);
    if (V == 1 || tile.folds.cells.lumps) {
      cells[seat] = Reductions::all_lanes(movers);
    } else if (tile.shear == 0) {
      packet<total, V> lanes;
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        lanes.put(j, Reductions::lane(movers, j));
      }
      lanes.template store<packet<total, V>::wide>(cells + seat * V);
    } else {
      // What lies before the start of a line goes round to its end.
      const int line_items = static_cast<int>(tile.folds.line_threads.divisor()) * V;
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        cells[seat * V + j - tile.shear + (tile.leads && j < tile.shear ? line_items : 0)] =
            Reductions::lane(movers, j);
      }
    }
  }

  static LOCKSTEP_DEVICE total gather(const Reductions& join, const fold_cells& shape,
                                      const total* cells, int own, int sharer) {
    const divmod_result<uint32_t> place = shape.unit_totals.divmod(static_cast<uint32_t>(own));
    int start =
        static_cast<int>(place.quotient) * shape.unit_step + static_cast<int>(place.remainder);
    total sum = join.identity();
    LOCKSTEP_NO_UNROLL
    for (int o = 0; o < shape.outer; ++o, start += shape.outer_step) {
      LOCKSTEP_NO_UNROLL
      for (int i = sharer; i < shape.inner; i += 1 << shape.sharers_log2) {
        sum = join(sum, cells[start + i * shape.inner_step]);
      }
    }
    return sum;
  }

  cascade<Reductions> sum_;
};

/// The members mean what run_policy's do.
template <bool Compact, class Operands>
struct fold_policy : strided_policy<route::linear, Operands> {
  static constexpr route path = route::folds;
  static constexpr int total_bytes = eaches_of<Operands>::total_bytes;
  static constexpr int capacity = fold_capacity(total_bytes);

  /// A power of two, for which the lanes of a round fit in the cells.
  static constexpr int packet_items =
      Compact ? 1
              : smaller(larger(detail::strided_packet_items<Operands>(), 1),
                        1 << (ceil_log2(larger(capacity / fold_threads, 1) + 1) - 1));
  static constexpr flat_types types = detail::types_of<Operands>();
  static constexpr int depth =
      Compact ? 1 : reducing_packets_in_flight(packet_items * types.input_bytes, types.output_bytes > 0);
  static constexpr bool has_singles = false;
  using collector = fold_collector<eaches_of<Operands>, packet_items>;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_FOLD_POLICY_HPP
