// The map of a call with segments, and how a block finds its work in the offsets.
//
// Lay out each segment's items, and after them `weight` places for its end. That path is cut into
// equal *shares*, so long and empty segments both spread evenly. Only the kernel knows the offsets,
// so it searches them for where its shares start.
#ifndef LOCKSTEP_DETAIL_SEGMENT_MAP_HPP
#define LOCKSTEP_DETAIL_SEGMENT_MAP_HPP

#include "../reduce/schedule.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

using wide_divider = fast_divide_by_constant<uint64_t>;

template <int K>
struct column_table {
  struct axis {
    wide_divider extent;
    offsets<K, uint64_t> step;
  };

  uint64_t count;
  int rank;
  axis axes[max_rank];

  LOCKSTEP_DEVICE offsets<K, uint64_t> locate(uint64_t column) const {
    offsets<K, uint64_t> at{};
    LOCKSTEP_NO_UNROLL
    for (int a = 0; a < rank - 1; ++a) {
      const divmod_result<uint64_t> parts = axes[a].extent.divmod(column);
      at.advance(parts.remainder, axes[a].step);
      column = parts.quotient;
    }
    at.advance(column, axes[rank - 1].step);
    return at;
  }
};

/// A segment that began before a share, and ends in it.
struct seam {
  int64_t segment; // or -1
  int64_t length;
  int64_t first_share;
};

/// Where the shares leave the totals of segments that they have only part of. Each has a *head* for
/// its seam and a *tail* for the segment that goes on after it, in every column.
struct share_ledger {
  seam* seams = nullptr; // null if no segment is cut
  void* heads = nullptr;
  void* tails = nullptr;
};

/// The offsets of a call, as unsigned places on their axis. A negative one lies beyond `limit`.
template <class Offset>
struct offset_list {
  using position = stl::conditional_t<sizeof(Offset) <= 4, uint32_t, uint64_t>;

  const Offset* offsets;
  int64_t count;
  position limit;
  int64_t length; // of the axis
  fault_site faults;

  static LOCKSTEP_EITHER_SIDE position read(const Offset* own) {
    return static_cast<position>(detail::to_count(*own));
  }
  LOCKSTEP_EITHER_SIDE position operator[](int64_t k) const { return read(offsets + k); }

  /// Whether segment k, with these two offsets, lies on the axis. If not, it says so.
  LOCKSTEP_EITHER_SIDE bool check(int64_t k, position begin, position end) const {
    const bool sound = begin <= end && end <= limit;
    if (!sound) {
      faults.note(" has the offsets ", offsets[k], " and ", offsets[k + 1], " for segment ", k,
                  ", which fall or lie outside its axis of ", length);
    }
    return sound;
  }
};

/// Where a share starts. Whatever the offsets, `segment` is at most their count, and `item` lies on
/// the axis or at its end.
struct share_start {
  int64_t segment;
  uint64_t item;
  int64_t first_share; // of that segment
};

template <int K, class Offset>
struct segment_map {
  using list = offset_list<Offset>;
  using position = typename list::position;
  static constexpr int tracks = K;

  offset_list<Offset> bounds;
  wide_divider shares;
  uint64_t weight;
  uint64_t uncut_items; // a segment of no more stays in one share
  uint64_t cut_mask;    // others are cut where these bits of a coordinate plus `phase` are 0
  /// A share has a unit for each column, or packet of them. A block works a job of several units.
  wide_divider units;
  uint64_t jobs;
  /// So many threads look for the start of a share, at first among segments 2^first_step apart.
  int searchers_log2;
  int first_step_log2;
  int prefetch_step_log2;
  share_ledger cuts;
  assignment plan; // of the jobs, for the totals of the whole call
  offsets<K, uint64_t> item_steps;
  offsets<K, uint64_t> segment_steps;
  /// Windows start where the sum of this, a coordinate and the column's last track is round.
  uint32_t phase;
  bool is_regular; // whether they may have packets
  column_table<K> column_axes;

  /// The offsets of one item, but for its column.
  LOCKSTEP_DEVICE offsets<K, uint64_t> moved(offsets<K, uint64_t> at, uint64_t item,
                                             int64_t segment) const {
    at.advance(item, item_steps);
    at.advance(static_cast<uint64_t>(segment), segment_steps);
    return at;
  }

  /// Has the grid ask for what the first steps of all searches may read.
  LOCKSTEP_DEVICE void prefetch_search(int64_t thread) const {
    if (const int64_t k = thread << prefetch_step_log2; k <= bounds.count) {
      ptx::prefetch(bounds.offsets + k);
    }
  }

  /// All threads fill `starts` for `number` shares from `first` on. A barrier has to follow.
  template <class Group>
  LOCKSTEP_DEVICE void find_starts(Group& group, uint64_t first, int number,
                                   share_start* starts) const {
    const position low = smaller(bounds[0], bounds.limit);
    const position high = larger(smaller(bounds[bounds.count], bounds.limit), low);
    const auto bound = [&](int64_t k) { return larger(smaller(bounds[k], high), low); };
    const auto place = [&](position item, int64_t k) {
      return item - low + weight * static_cast<uint64_t>(k);
    };
    const uint64_t path = place(high, bounds.count);
    const uint64_t share = shares.divide(path + shares.divisor() - 1);
    const int searchers = 1 << searchers_log2;
    const int searcher = group.thread & (searchers - 1);

    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < number; done += group.threads >> searchers_log2) {
      const int own = done + (group.thread >> searchers_log2);
      const uint64_t wanted = smaller((first + static_cast<uint64_t>(own)) * share, path);
      int64_t k = 0; // the segments that end before that place
      LOCKSTEP_NO_UNROLL
      for (int step = first_step_log2; step >= 0; step -= larger(searchers_log2, 1)) {
        const int64_t tried = k + (int64_t{searcher + 1} << step);
        const bool before =
            own < number && tried <= bounds.count && place(bound(tried), tried) <= wanted;
        k += int64_t{group.count_votes(before, searchers - 1)} << step;
      }
      if (own < number && searcher == 0) {
        const position begin = bound(k);
        const position end = larger(bound(smaller(k + 1, bounds.count)), begin);
        const uint64_t start = smaller(place(begin, k), wanted);
        const uint64_t reached = smaller<uint64_t>(wanted - start, end - begin);
        const uint64_t within =
            end - begin > uncut_items
                ? reached - smaller(reached, (begin + reached + phase) & cut_mask)
                : 0;
        starts[own] = {k, begin + within, within > 0 ? static_cast<int64_t>(start / share) : 0};
      }
    }
  }

  /// Whether the segments from one start to the next are too few or too many for sound offsets.
  LOCKSTEP_DEVICE bool is_astray(const share_start& from, const share_start& to) const {
    const bool astray = static_cast<uint64_t>(to.segment - from.segment) > most_share_places;
    if (astray) {
      bounds.faults.note(" has offsets that fall");
    }
    return astray;
  }

  /// For one thread of each share.
  LOCKSTEP_DEVICE void note_seam(uint64_t share, const share_start& from,
                                 const share_start& to) const {
    const bool has_head = to.segment > from.segment && bounds[from.segment] < from.item;
    const auto length =
        static_cast<int64_t>(has_head ? bounds[from.segment + 1] - bounds[from.segment] : 0);
    cuts.seams[share] = {has_head ? from.segment : -1, length, from.first_share};
  }

  /// So that the segments of a share are counted in an int.
  static constexpr uint64_t most_share_places = 1 << 30;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_MAP_HPP
