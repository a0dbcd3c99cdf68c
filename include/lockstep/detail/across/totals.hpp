// How the threads of a tile join what they have for its rows: in cells of shared memory, then by
// posts to the other blocks of a cluster, or else in scratch.
#ifndef LOCKSTEP_DETAIL_ACROSS_TOTALS_HPP
#define LOCKSTEP_DETAIL_ACROSS_TOTALS_HPP

#include "../reduce/finish.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// For the totals of one pass. All threads of a block take each step. A thread has V of them: one
/// for each item of a packet if that mixes rows, and else one.
template <class Pass, class Tile, int V>
class across_totals {
  using total = typename Pass::total;

public:
  using sums = stl::array<total, size_t{V}>;

  /// In a relay, the pass has `relayed` for each piece and row.
  LOCKSTEP_DEVICE across_totals(const Pass& pass, const Tile& tile, char* shared, total* relayed)
      : pass_(pass), tile_(tile), cells_(reinterpret_cast<total*>(shared + tile.map.cells)),
        relayed_(relayed), series_(pass) {}

  static LOCKSTEP_DEVICE sums identities() {
    return detail::copies_of(Pass::identity(), stl::make_index_sequence<size_t{V}>{});
  }

  /// Joins the threads' sums for some chunks. A barrier lies between two calls. After the last,
  /// the totals are in `letters` of each block of a cluster, in scratch, or else in their cells.
  template <class Group>
  LOCKSTEP_DEVICE void add(Group& group, const sums& own, bool ends, char* letters) {
    const across_shape& map = tile_.map;
    const int unit = count_of(map.unit_cells);
    const int count = deposit(group, own) * map.repeats * unit;
    for_each_row(group, [&](int row, int joiner) {
      total sum = gather(group, row < tile_.rows ? count : 0, map.joiners_log2, [&](int k) {
        const auto [line, within] = detail::split(map.unit_cells, k);
        return cells_[(line * map.tile_rows + row) * unit + within];
      });
      if (map.chunks > 1) { // then each thread has one row
        series_.add(pass_, sum);
        sum = series_.sum(pass_);
      }
      if (map.cluster > 1) {
        sum = group.spread(sum, (1 << map.joiners_log2) - 1);
        LOCKSTEP_NO_UNROLL
        for (int to = joiner; to < map.cluster && row < tile_.rows; to += 1 << map.joiners_log2) {
          group.post(reinterpret_cast<letter*>(letters) + row * map.cluster + tile_.piece,
                     letter{sum}, to);
        }
      } else if (ends && joiner == 0 && row < tile_.rows) {
        if (map.partials > 0) {
          relayed_[row * map.partials + tile_.piece] = sum;
        } else {
          cells_[row * unit] = sum; // no other thread has read that one
        }
      }
    });
  }

  /// The totals of this thread's rows, after the last `add`.
  template <class Group>
  LOCKSTEP_DEVICE sums shared_out(Group& group, const char* letters) const {
    const across_shape& map = tile_.map;
    if (map.cluster > 1) {
      group.await_posts(tile_.rows * map.cluster * size_of<letter>);
      for_each_row(group, [&](int row, int joiner) {
        const auto* const own = reinterpret_cast<const letter*>(letters) + row * map.cluster;
        const total sum = gather(group, row < tile_.rows ? map.cluster : 0, map.joiners_log2,
                                 [own](int k) { return own[k].sum; });
        if (joiner == 0 && row < tile_.rows) {
          cells_[row * count_of(map.unit_cells)] = sum;
        }
      });
    }
    group.sync_threads();
    return read(cells_, count_of(map.unit_cells));
  }

  /// The launch after a pass of a relay. Each warp joins the partials of one row, into the first.
  template <class Group>
  LOCKSTEP_DEVICE void join_relayed(Group& group) const {
    const int row = tile_.piece * warp_of(group.threads) + warp_of(group.thread);
    total* const own = relayed_ + row * tile_.map.partials;
    const total sum =
        group.reduce(detail::join_partials(pass_, lane_of(group.thread),
                                           row < tile_.rows ? tile_.map.partials : 0, warp_size,
                                           [own](int k) { return own[k]; }),
                     warp_size - 1, pass_);
    if (lane_of(group.thread) == 0 && row < tile_.rows) {
      own[0] = sum;
    }
  }

  /// In later launches.
  LOCKSTEP_DEVICE sums relayed() const { return read(relayed_, tile_.map.partials); }

private:
  struct alignas(larger<size_t>(alignof(total), 4)) letter {
    total sum;
  };

  /// Returns how many teammates have cells of their own. The host cannot know a total's size, so
  /// there may be too few, and then later teammates join theirs to those of earlier ones.
  template <class Group>
  LOCKSTEP_DEVICE int deposit(Group& group, const sums& own) const {
    const across_shape& map = tile_.map;
    const int seats = count_of(map.seats);
    const int teammates = count_of(map.teammates);
    int cell_lines = teammates;
    LOCKSTEP_NO_UNROLL
    while (cell_lines * seats * V * size_of<total> > map.cell_bytes) {
      cell_lines -= cell_lines / 2;
    }
    LOCKSTEP_NO_UNROLL
    for (int first = 0; first < teammates; first += cell_lines) {
      const int line = tile_.teammate - first;
      if (tile_.is_active && line >= 0 && line < cell_lines) {
        put(line * seats + tile_.seat, first > 0, own);
      }
      group.sync_threads();
    }
    return cell_lines;
  }

  LOCKSTEP_DEVICE void put(int place, bool joins, sums own) const {
    using packed = packet<total, V>;
    packed all;
    if (joins) {
      all.template load<packed::wide>(cells_ + place * V);
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        own.data()[j] = pass_(all.get(j), own.data()[j]);
      }
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      all.put(j, own.data()[j]);
    }
    all.template store<packed::wide>(cells_ + place * V);
  }

  /// Calls `visit(row, joiner)` in all threads alike, so some rows are beyond the tile.
  template <class Group, class Visit>
  LOCKSTEP_DEVICE void for_each_row(Group& group, const Visit& visit) const {
    const int joiners_log2 = tile_.map.joiners_log2;
    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < tile_.map.tile_rows; done += group.threads >> joiners_log2) {
      visit(done + (group.thread >> joiners_log2), group.thread & ((1 << joiners_log2) - 1));
    }
  }

  template <class Group, class Cell>
  LOCKSTEP_DEVICE total gather(Group& group, int count, int joiners_log2, const Cell& cell) const {
    const int joiners = 1 << joiners_log2;
    total sum = Pass::identity();
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread & (joiners - 1); k < count; k += joiners) {
      const total next = cell(k);
      sum = pass_(sum, next);
    }
    return group.reduce_few(sum, joiners - 1, pass_);
  }

  LOCKSTEP_DEVICE sums read(const total* first, int step) const {
    sums own = identities();
    if (tile_.is_active) {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        own.data()[j] = first[tile_.row_of(j) * step];
      }
    }
    return own;
  }

  Pass pass_;
  Tile tile_;
  total* cells_;
  total* relayed_;
  cascade<Pass> series_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_TOTALS_HPP
