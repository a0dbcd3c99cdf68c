// The reduction outputs of a call over rows, in one block.
//
// Each team has a cell of shared memory for each total of a view that its rows add to. Cells come
// in levels, each of which is emptied into the next after `level_terms` additions.
#ifndef LOCKSTEP_DETAIL_ROWS_TOTALS_HPP
#define LOCKSTEP_DETAIL_ROWS_TOTALS_HPP

#include "team.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int level_terms = 256;

template <class Operands, int V>
class row_totals {
  static constexpr int K = Operands::track_count;
  using Wholes = wholes_of<Operands>;
  using Eaches = eaches_of<Operands>;
  using total = typename Eaches::total;
  struct alignas(larger<size_t>(alignof(total), access_width(size_of<total>))) cell {
    total sum;
  };
  /// The op's pass has the summaries' results among its inputs.
  template <class Movers>
  static constexpr size_t extra = Movers::slot_count - Operands::slot_count;

public:
  LOCKSTEP_DEVICE row_totals(const Operands& operands, const row_map<K>& map)
      : wholes_(Wholes::among(operands)), eaches_(Eaches::among(operands)), whole_sum_(wholes_),
        row_sum_(eaches_), map_(map) {}

  template <class Group>
  LOCKSTEP_DEVICE void begin_job([[maybe_unused]] Group& group) {
    if constexpr (Eaches::any) {
      group.sync();
      LOCKSTEP_NO_UNROLL
      for (int k = group.thread; k < map_.bands.levels * level_cells(); k += group.threads) {
        cells(group)[k] = {eaches_.identity()};
      }
      group.sync();
    }
  }

  /// Takes the accumulators of a packet of Count items, if they belong to different totals.
  template <int Count, class Group, class Movers, class Spot>
  LOCKSTEP_DEVICE void after_packet([[maybe_unused]] Group& group, const row_team& team,
                                    [[maybe_unused]] Movers& movers, const Spot& spot) {
    if constexpr (Eaches::any) {
      if (map_.bands.keeps_columns) {
        // Such rows are not sheared, so a packet starts at a multiple of V.
        const int x = static_cast<int>(spot.x);
        cell* const first = &cell_at(group, team.number, Count > 1 ? x & -V : x);
        auto sums = detail::copies_of(*first, stl::make_index_sequence<size_t{Count}>{});
        LOCKSTEP_UNROLL
        for (int j = 1; j < Count; ++j) {
          sums.data()[j] = first[j * item_cells()];
        }
        LOCKSTEP_UNROLL
        for (int j = 0; j < Count; ++j) {
          first[j * item_cells()] = {
              eaches_(sums.data()[j].sum, Eaches::template accumulator<extra<Movers>>(movers, j))};
        }
        Eaches::template clear<extra<Movers>>(movers);
      }
    }
  }

  template <class Movers>
  LOCKSTEP_DEVICE void after_span([[maybe_unused]] const Movers& movers) {
    if constexpr (Wholes::any) {
      whole_sum_.add(wholes_, Wholes::template joined<extra<Movers>>(movers));
    }
    if constexpr (Eaches::any) {
      row_sum_.add(eaches_, Eaches::template joined<extra<Movers>>(movers));
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void after_row([[maybe_unused]] Group& group, [[maybe_unused]] row_team& team) {
    if constexpr (Eaches::any) {
      if (!map_.bands.keeps_columns) {
        const total sum = team.join<false>(group, eaches_, row_sum_.sum(eaches_));
        if (team.teammate == 0) {
          total& own = cell_at(group, team.number, 0).sum;
          own = eaches_(own, sum);
        }
      }
      row_sum_ = cascade<Eaches>(eaches_);
    }
  }

  /// `done` counts the tiles of the job, this one included.
  template <class Group, class Tile>
  LOCKSTEP_DEVICE void after_tile([[maybe_unused]] Group& group, const Tile& tile,
                                  const row_job& job, int done) {
    if constexpr (Eaches::any) {
      const row_bands& bands = map_.bands;
      const int count = level_cells();
      const bool ends = job.first + done == job.end;
      int64_t period = bands.level_tiles;
      LOCKSTEP_NO_UNROLL
      for (int level = 1; level < bands.levels && (ends || done % period == 0); ++level) {
        pour(group, (level - 1) * count, level * count, count);
        period *= level_terms;
      }
      if (!ends) {
        return;
      }
      const int top = (bands.levels - 1) * count;
      LOCKSTEP_NO_UNROLL
      for (int half = count / 2; half >= bands.width && !bands.keeps_rows; half /= 2) {
        pour(group, top + half, top, half);
      }
      group.sync();
      LOCKSTEP_NO_UNROLL
      for (int k = group.thread; k < map_.totals_in(tile); k += group.threads) {
        const int across = map_.columns_in(tile);
        const total sum = (&cell_at(group, k / across, k % across))[top].sum;
        if (map_.plan.row_totals == 0) {
          eaches_.conclude(sum, {}, 0, map_.place_in(tile, k));
        } else {
          static_cast<total*>(
              map_.plan.each.partials)[map_.plan.partial_at(job.partial, false, k)] = sum;
        }
      }
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void end_block([[maybe_unused]] Group& group) {
    if constexpr (Wholes::any) {
      detail::deliver_whole(group, wholes_, whole_sum_.sum(wholes_), map_.plan, group.block,
                            group.shared + map_.bands.cells - warp_cell_bytes<Wholes>);
    }
  }

private:
  template <class Group>
  LOCKSTEP_DEVICE cell* cells(const Group& group) const {
    return reinterpret_cast<cell*>(group.shared + map_.bands.cells);
  }

  LOCKSTEP_DEVICE int level_cells() const { return map_.team.per_block * map_.bands.width; }

  /// The same accumulators of neighbouring packets lie side by side, which spares the banks.
  LOCKSTEP_DEVICE int item_cells() const { return map_.bands.width >> floor_log2(V); }

  template <class Group>
  LOCKSTEP_DEVICE cell& cell_at(const Group& group, int team, int x) const {
    return cells(
        group)[team * map_.bands.width + (x & (V - 1)) * item_cells() + (x >> floor_log2(V))];
  }

  /// Empties `count` cells into others.
  template <class Group>
  LOCKSTEP_DEVICE void pour(Group& group, int from, int to, int count) const {
    group.sync();
    cell* const all = cells(group);
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread; k < count; k += group.threads) {
      all[to + k] = {eaches_(all[to + k].sum, all[from + k].sum)};
      all[from + k] = {eaches_.identity()};
    }
  }

  Wholes wholes_;
  Eaches eaches_;
  cascade<Wholes> whole_sum_;
  cascade<Eaches> row_sum_;
  const row_map<K>& map_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_TOTALS_HPP
