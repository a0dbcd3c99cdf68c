// The totals for each column, in a walk over rows. A thread adds to them in registers, and now and
// then pours those into cells of its own in shared memory, which bounds the rounding error.
#ifndef LOCKSTEP_DETAIL_ROW_WALK_TOTALS_HPP
#define LOCKSTEP_DETAIL_ROW_WALK_TOTALS_HPP

#include "../operand/total.hpp"
#include "../reduce/reductions.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// For a thread of P packets of V items.
template <class Eaches, int P, int V>
class column_totals {
  using total = typename Eaches::total;

public:
  LOCKSTEP_DEVICE explicit column_totals(const Eaches& join) : join_(join), sums_(identities()) {}

  /// Has `work()` add packet number `k` to its totals. The movers have Extra inputs.
  template <int Extra, class Movers, class Work>
  LOCKSTEP_DEVICE void add([[maybe_unused]] int k, [[maybe_unused]] Movers& movers,
                           const Work& work) {
    LOCKSTEP_UNROLL
    for (int j = 0; j < V && Eaches::any; ++j) {
      Eaches::template set_accumulator<Extra>(movers, j, sums_.data()[k * V + j]);
    }
    work();
    LOCKSTEP_UNROLL
    for (int j = 0; j < V && Eaches::any; ++j) {
      sums_.data()[k * V + j] = Eaches::template accumulator<Extra>(movers, j);
    }
  }

  template <class Group, int K>
  LOCKSTEP_DEVICE void pour(const Group& group, const row_walk_map<K>& map) {
    total* const own = cells(group, map) + group.thread;
    LOCKSTEP_UNROLL
    for (int n = 0; n < P * V && has_poured_; ++n) {
      const total earlier = own[n * (group.threads + 1)];
      sums_.data()[n] = join_(earlier, sums_.data()[n]);
    }
    LOCKSTEP_UNROLL
    for (int n = 0; n < P * V; ++n) {
      own[n * (group.threads + 1)] = sums_.data()[n];
    }
    sums_ = identities();
    has_poured_ = true;
  }

  /// After the last `pour`, joins the cells of all teams. The block is number `rank` of its walker.
  template <class Group, int K>
  LOCKSTEP_DEVICE void deliver(Group& group, const row_walk_map<K>& map, int walker, int rank) {
    const team_shape& team = map.team;
    group.sync_threads();
    LOCKSTEP_NO_UNROLL
    for (int n = group.thread; n < P * V * team.size; n += group.threads) {
      const int k = n / V >> team.high;
      const int teammate = n / V & (team.size - 1);
      const int column = ((k * team.blocks + rank) * team.size + teammate) * V + n % V;
      if (column >= map.length) {
        break;
      }
      const total* const cell =
          cells(group, map) + (k * V + n % V) * (group.threads + 1) + teammate;
      total sum = cell[0];
      LOCKSTEP_NO_UNROLL
      for (int other = team.size; other < group.threads; other += team.size) {
        const total theirs = cell[other];
        sum = join_(sum, theirs);
      }
      if (map.plan.row_totals == 0) {
        join_.conclude(sum, {}, 0, map.place_of(map.section_at(walker, 0), column));
      } else {
        static_cast<total*>(map.plan.each.partials)[map.plan.partial_at(walker, false, column)] =
            sum;
      }
    }
  }

private:
  static constexpr size_t count = Eaches::any ? P * V : 1;

  LOCKSTEP_DEVICE stl::array<total, count> identities() const {
    return detail::copies_of(join_.identity(), stl::make_index_sequence<count>{});
  }

  /// A line for each of a thread's totals, with one idle cell to spare the banks.
  template <class Group, int K>
  static LOCKSTEP_DEVICE total* cells(const Group& group, const row_walk_map<K>& map) {
    return reinterpret_cast<total*>(group.shared + map.each_cells);
  }

  Eaches join_;
  stl::array<total, count> sums_;
  bool has_poured_ = false;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_WALK_TOTALS_HPP
