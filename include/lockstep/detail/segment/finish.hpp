// The second kernel of a call with segments. It joins the tails and the head of each segment that
// was cut, in a fixed order.
#ifndef LOCKSTEP_DETAIL_SEGMENT_FINISH_HPP
#define LOCKSTEP_DETAIL_SEGMENT_FINISH_HPP

#include "../reduce/finish.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A thread has `seam_run` neighbouring columns of one share. A block has `1 << width_log2` of
/// those runs, in each share of a *band*.
template <int K>
struct seam_map {
  share_ledger cuts;
  int64_t shares;
  int width_log2;
  divider slices;
  offsets<K, uint64_t> segment_steps;
  column_table<K> column_axes;
};

/// Such a run of totals, as one reduction.
template <class Eaches>
struct run_of_totals {
  static constexpr int count = seam_run(Eaches::total_bytes);
  using total = stl::array<typename Eaches::total, size_t{count}>;

  Eaches join;

  LOCKSTEP_DEVICE total identity() const {
    return detail::array_from<count>([this](int /*j*/) { return join.identity(); });
  }

  LOCKSTEP_DEVICE total operator()(const total& a, const total& b) const {
    return detail::array_from<count>([&](int j) { return join(a.data()[j], b.data()[j]); });
  }

  /// The partials from number `first` on, of which only `present` exist. A plain copy would read
  /// their padding, which nobody has written.
  LOCKSTEP_DEVICE total read(const void* partials, int64_t first, int64_t present) const {
    const auto* const own = static_cast<const typename Eaches::total*>(partials) + first;
    return detail::array_from<count>(
        [&](int j) { return j < present ? join(join.identity(), own[j]) : join.identity(); });
  }
};

struct seam_schedule {
  template <class Policy, class Group, int K, class Eaches>
  static LOCKSTEP_DEVICE void run(Group& group, const seam_map<K>& map, const Eaches& eaches,
                                  nothing& op) {
    using total = typename run_of_totals<Eaches>::total;
    const run_of_totals<Eaches> join{eaches};
    const auto [band, slice] = detail::split(map.slices, group.block);
    const int width = 1 << map.width_log2;
    const int rows = finishing_threads >> map.width_log2;
    const int row = group.thread >> map.width_log2;
    const int seat = group.thread & (width - 1);
    const int64_t first = int64_t{band} * rows;
    const auto column_count = static_cast<int64_t>(map.column_axes.count);
    const int64_t column = (int64_t{slice} * width + seat) * join.count;
    const auto partial = [&](const void* partials, int64_t share) {
      return join.read(partials, share * column_count + column, column_count - column);
    };

    auto* const earliest = reinterpret_cast<int64_t*>(group.shared);
    auto* const tails = reinterpret_cast<total*>(group.shared + Policy::tails_at) + seat;
    if (group.thread == 0) {
      *earliest = first;
    }
    detail::join_stream(group, detail::sample_of<120>(map), eaches, op);
    const bool exists = first + row < map.shares;
    const seam own = exists ? map.cuts.seams[first + row] : seam{-1, 0, 0};
    tails[row * width] = exists ? partial(map.cuts.tails, first + row) : join.identity();
    group.sync_threads();

    // At most one long segment comes from before the band. All threads join that part.
    const bool needs_help = own.segment >= 0 && first - own.first_share > few_tails;
    total sum = join.identity();
    if (own.segment >= 0) {
      const total head = partial(map.cuts.heads, first + row);
      const int from = needs_help ? 0 : static_cast<int>(own.first_share - first);
      sum = join(detail::join_partials(join, from, row, 1,
                                       [&](int k) {
                                         return k < 0 ? partial(map.cuts.tails, first + k)
                                                      : tails[k * width];
                                       }),
                 head);
    }
    if (needs_help && seat == 0) {
      *earliest = own.first_share;
    }
    group.sync_threads();
    if (const int64_t from = *earliest; from < first) {
      const total part =
          detail::join_partials(join, row, static_cast<int>(first - from), rows,
                                [&](int k) { return partial(map.cuts.tails, from + k); });
      const total before = detail::reduce_block(
          group, join, part, width, group.shared + Policy::tails_at + Policy::row_bytes);
      if (row == 0) {
        tails[0] = before;
      }
      group.sync_threads();
      sum = needs_help ? join(tails[0], sum) : sum;
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < join.count; ++j) {
      if (own.segment >= 0 && column + j < column_count) {
        offsets<K, uint64_t> place = map.column_axes.locate(static_cast<uint64_t>(column + j));
        place.advance(static_cast<uint64_t>(own.segment), map.segment_steps);
        eaches.conclude(sum.data()[j], {}, 0, place, own.length);
      }
    }
  }
};

template <class Eaches>
struct seam_policy : policy_base<route::finishing> {
  using schedule = seam_schedule;
  static constexpr int run_bytes = size_of<typename run_of_totals<Eaches>::total>;
  static constexpr int row_bytes = most_seam_width * run_bytes;
  static constexpr int tails_at = 16;
  static constexpr int shared_bytes = round_up(tails_at + finishing_threads * run_bytes, 128);
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_FINISH_HPP
