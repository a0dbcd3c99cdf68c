// A block's cells in shared memory, one for each item of a window, and their scans by segments.
//
// Each thread has a *run* of consecutive cells, and each warp scans its own runs. That takes the
// same steps however long the segments are.
#ifndef LOCKSTEP_DETAIL_SEGMENT_SCAN_HPP
#define LOCKSTEP_DETAIL_SEGMENT_SCAN_HPP

#include "../base/tuning.hpp"
#include "../device/packet.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A byte for each cell, which is 1 where a segment starts.
template <int Run>
struct window_flags {
  static constexpr int bytes = segment_threads * Run;
  char* flags;

  LOCKSTEP_DEVICE void set(int cell) const { flags[cell] = 1; }

  LOCKSTEP_DEVICE void clear(int thread) const {
    packet<char, Run> none;
    ::memset(none.words, 0, sizeof none.words);
    none.template store<Run>(flags + thread * Run);
  }

  /// Those of a thread's run, as bits. One product gathers eight.
  LOCKSTEP_DEVICE uint32_t of(int thread) const {
    packet<char, Run> own;
    own.template load<Run>(flags + thread * Run);
    uint32_t bits = 0;
    LOCKSTEP_UNROLL
    for (int w = 0; w < own.word_count; w += 2) {
      const uint32_t later = Run > 4 ? own.words[smaller(w + 1, own.word_count - 1)] : 0;
      bits |= (own.words[w] + 16 * later) * 0x0102'0408 >> 24 << 4 * w;
    }
    return bits;
  }
};

/// A warp is to meet every bank, both when its threads take their runs and when they take
/// consecutive packets. So the chunks of 16 bytes in a run are permuted, or else runs lie an odd
/// number apart.
template <class T, int Run>
struct window_cells {
  /// The fewest cells that make whole chunks.
  static constexpr int chunk_cells = smaller(16 / access_width(size_of<T>), Run);
  static constexpr bool permutes = 16 % size_of<T> == 0 && Run * size_of<T> <= 128;
  static constexpr int run_bytes =
      Run * size_of<T> + (!permutes && Run * size_of<T> % 32 == 0 ? 16 : 0);
  /// Behind the cells, each run has one for the total at its end, as far back as its warp goes.
  static constexpr int bytes = segment_threads * (run_bytes + size_of<T>);

  char* memory;

  LOCKSTEP_DEVICE T& operator[](int at) const { return *place_of(at, 0); }

  /// V cells, from a multiple of V on.
  template <int V>
  LOCKSTEP_DEVICE packet<T, V> load(int at) const {
    packet<T, V> values;
    for_chunks<V>(at, [&](auto part, int first, const T* place) {
      part.template load<decltype(part)::wide>(place);
      LOCKSTEP_UNROLL
      for (int j = 0; j < smaller(V, chunk_cells); ++j) {
        values.put(first + j, part.get(j));
      }
    });
    return values;
  }

  /// The same, with `next(j)` called for each in turn.
  template <int V, class Next>
  LOCKSTEP_DEVICE void store(int at, const Next& next) const {
    for_chunks<V>(at, [&](auto part, int first, T* place) {
      LOCKSTEP_UNROLL
      for (int j = 0; j < smaller(V, chunk_cells); ++j) {
        part.put(j, next(first + j));
      }
      part.template store<decltype(part)::wide>(place);
    });
  }

  /// Joins to each cell those before it in its run, back to the start of its segment. Only a run in
  /// which a segment starts keeps those totals.
  template <class Join>
  LOCKSTEP_DEVICE T scan_run(int thread, uint32_t starts, const Join& join) const {
    constexpr int step =
        larger(chunk_cells, smaller(Run, 1 << floor_log2(larger(64 / size_of<T>, 1))));
    T sum{};
    LOCKSTEP_UNROLL
    for (int first = 0; first < Run; first += step) {
      const packet<T, step> own = load<step>(thread * Run + first);
      packet<T, step> sums;
      LOCKSTEP_UNROLL
      for (int j = 0; j < step; ++j) {
        sum = first + j == 0 || (starts & 1U << (first + j)) != 0 ? own.get(j)
                                                                  : join(sum, own.get(j));
        sums.put(j, sum);
      }
      if (starts > 1) {
        store<step>(thread * Run + first, [&](int j) { return sums.get(j); });
      }
    }
    return sum;
  }

  /// Takes what each thread has of the segment at the end of its run. A barrier has to follow.
  template <class Group, class Join>
  LOCKSTEP_DEVICE void join_runs(Group& group, const T& sum, bool has_start,
                                 const Join& join) const {
    run_totals()[group.thread] = scan_warp(group, sum, has_start, join);
  }

  /// After those: the total of one segment's cells, from `first` up to `end`.
  template <class Rule>
  LOCKSTEP_DEVICE typename Rule::total total(int first, int end, const Rule& rule) const {
    auto sum = (end & (Run - 1)) != 0 ? rule.total_of((*this)[end - 1]) : rule.join.identity();
    LOCKSTEP_NO_UNROLL
    for (int run = end >> floor_log2(Run); first < run * Run; run = (run - 1) & -warp_size) {
      sum = rule.join(rule.total_of(run_totals()[run - 1]), sum);
    }
    return sum;
  }

  /// Copies the first cell of each segment to its others. A warp's first cell has to be flagged.
  template <class Group>
  LOCKSTEP_DEVICE void spread(Group& group, uint32_t starts) const {
    const packet<T, Run> own = load<Run>(group.thread * Run);
    T latest = own.get(0);
    const auto next = [&](int j) { return latest = (starts & 1U << j) != 0 ? own.get(j) : latest; };
    LOCKSTEP_UNROLL
    for (int j = 1; j < Run; ++j) {
      next(j);
    }
    latest = group.from_below(
        scan_warp(group, latest, starts != 0, [](T earlier, T) { return earlier; }), 1);
    store<Run>(group.thread * Run, next);
  }

private:
  /// The cell that lies `further` behind another in its run. The two numbers have no bit in common.
  LOCKSTEP_DEVICE T* place_of(int at, int further) const {
    if constexpr (permutes) {
      return reinterpret_cast<T*>(memory) + (at ^ (at >> 3 & (Run - chunk_cells)) ^ further);
    } else {
      return reinterpret_cast<T*>(memory + at * size_of<T> +
                                  (at >> floor_log2(Run)) * (run_bytes - Run * size_of<T>)) +
             further;
    }
  }

  LOCKSTEP_DEVICE T* run_totals() const {
    return reinterpret_cast<T*>(memory + segment_threads * run_bytes);
  }

  template <int V, class Visit>
  LOCKSTEP_DEVICE void for_chunks(int at, const Visit& visit) const {
    LOCKSTEP_UNROLL
    for (int first = 0; first < V; first += chunk_cells) {
      visit(packet<T, smaller(V, chunk_cells)>{}, first, place_of(at, first));
    }
  }

  /// Joins to a thread's value those below it in its warp, back to the nearest that has a start.
  template <class Group, class Join>
  static LOCKSTEP_DEVICE T scan_warp(Group& group, T sum, bool has_start, const Join& join) {
    const uint32_t nearest_first = (group.votes(has_start) | 1)
                                   << (warp_size - 1 - lane_of(group.thread));
    LOCKSTEP_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const T earlier = group.from_below(sum, distance);
      if (nearest_first >> (warp_size - distance) == 0) {
        sum = join(earlier, sum);
      }
    }
    return sum;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_SCAN_HPP
