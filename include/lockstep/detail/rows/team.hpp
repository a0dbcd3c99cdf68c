// The threads that work one row: a few of a warp, several warps, or the blocks of a cluster.
#ifndef LOCKSTEP_DETAIL_ROWS_TEAM_HPP
#define LOCKSTEP_DETAIL_ROWS_TEAM_HPP

#include "../core/route.hpp"
#include "../device/ptx.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The teammates of a row are the threads whose numbers differ only in the bits from `1 << low` up
/// to, but without, `1 << high`.
struct team_shape {
  int low = 0;
  int high = 0;
  int size = 1;
  int per_block = 1;
  int warp_bits = 0; // those of the bits that lie in a warp
  int blocks = 1;    // of a cluster, which each have such a team for the row
  int warps = 1;
  // How many lanes of a warp share the totals of the team's warps, and of its blocks.
  int warp_joiners = 1;
  int block_joiners = 1;
  // Totals are exchanged in two buffers for the warps, and two for the blocks.
  int warp_buffer_bytes = 0;
  int block_buffer_bytes = 0;
  bool updates = false; // whether an output for each row is an input too

  team_shape() = default;
  team_shape(int low_bit, int high_bit, int threads, int cluster, int total_bytes, bool in_place)
      : low(low_bit), high(high_bit), size(1 << (high - low)), per_block(threads / size),
        warp_bits(lane_of((1 << high) - (1 << low))), blocks(cluster),
        warps(1 << larger(high - warp_log2, 0)), warp_joiners(smaller(warp_size >> low, warps)),
        block_joiners(smaller((warp_bits >> low) + 1, 1 << floor_log2(cluster))),
        warp_buffer_bytes(high > warp_log2 ? round_up((warp_of(threads) << low) * total_bytes, 16)
                                           : 0),
        // Each block has items of its row, so blocks exchange totals without flags.
        block_buffer_bytes(
            cluster > 1 ? round_up(cluster * per_block * round_up(total_bytes - 4, 16), 64) : 0),
        updates(in_place) {}

  /// Where the buffers end.
  [[nodiscard]] int shared_bytes() const {
    return barrier_bytes + 2 * (warp_buffer_bytes + block_buffer_bytes);
  }
};

/// The threads of a warp whose numbers differ only in `bits`. With All, that is the whole warp.
template <class Group, bool All>
struct lane_set {
  Group& group;
  int bits;

  template <class T, class Join>
  LOCKSTEP_DEVICE T reduce(const T& value, const Join& join) const {
    if constexpr (All) {
      return group.reduce(value, warp_size - 1, join);
    } else {
      return group.reduce_few(value, bits, join);
    }
  }

  template <class T>
  LOCKSTEP_DEVICE T spread(const T& value) const {
    return group.spread(value, bits);
  }
};

/// All threads of a block, or of a cluster, take each step together. Without Interleaved, teammates
/// are neighbours.
template <bool Clusters, bool Interleaved>
class row_team {
public:
  int number; // in its block
  int teammate;

  template <class Group>
  LOCKSTEP_DEVICE row_team(const Group& group, const team_shape& shape) : shape_(shape) {
    number = (group.thread >> shape.high << low()) | (group.thread & ((1 << low()) - 1));
    teammate = (group.thread >> low()) & (shape.size - 1);
  }

  LOCKSTEP_DEVICE int size() const { return shape_.size; }

  /// Comes before the first `join`.
  template <class Group>
  LOCKSTEP_DEVICE void open(Group& group) const {
    if (spans_blocks()) {
      group.open_cluster();
    }
  }

  /// Lies between the reading of a row's own values and their update.
  template <class Group>
  LOCKSTEP_DEVICE void await_readers(Group& group) const {
    if (!shape_.updates) {
      return;
    }
    if (spans_blocks()) {
      group.sync_cluster();
    } else if (shape_.warps > 1) {
      group.sync_threads();
    } else {
      group.sync_warp();
    }
  }

  /// Joins what the threads of a row have, and gives each the same bits. This block is number
  /// `rank` of its cluster.
  template <class Group, class Pass>
  LOCKSTEP_DEVICE typename Pass::total join(Group& group, const Pass& pass,
                                            const typename Pass::total& sum, bool row_exists,
                                            [[maybe_unused]] bool all_have_items, int rank) {
    using total = typename Pass::total;
    using value = typename Pass::value;
    const auto combined = [pass, row_exists](const value& a, const value& b) {
      return row_exists || !Pass::is_flagged ? pass.combined(a, b) : a;
    };
    const auto across = [pass, row_exists](const value& own, const auto& lanes) {
      return pass.across(own, lanes, row_exists);
    };
    const auto within_block = [&] {
      if constexpr (Pass::needs_terms) {
        if (!all_have_items) {
          const auto in_pairs = [pass](const total& part, const auto& lanes) {
            return lanes.spread(lanes.reduce(part, pass));
          };
          return Pass::value_of(
              join_warps(group, pass, in_pairs,
                         in_pairs(sum, lane_set<Group, false>{group, shape_.warp_bits})));
        }
      }
      value own = Pass::value_of(sum);
      if (shape_.warp_bits == warp_size - 1) {
        own = across(own, lane_set<Group, true>{group, warp_size - 1});
      } else if (shape_.warp_bits != 0) {
        own = across(own, lane_set<Group, false>{group, shape_.warp_bits});
      }
      return join_warps(group, combined, across, own);
    };
    const value own = within_block();
    return Pass::total_of(spans_blocks() ? join_blocks(group, combined, across, own, rank) : own);
  }

private:
  LOCKSTEP_DEVICE bool spans_blocks() const { return Clusters && shape_.blocks > 1; }
  LOCKSTEP_DEVICE int low() const { return Interleaved ? shape_.low : 0; }

  template <class Group, class Join, class Across, class Total>
  LOCKSTEP_DEVICE Total join_warps(Group& group, const Join& join, const Across& across,
                                   const Total& value) {
    if (shape_.warps == 1) {
      return value;
    }
    // The buffers take turns, so one barrier is enough.
    auto* const cells = reinterpret_cast<Total*>(group.shared + barrier_bytes + warp_buffer_) +
                        number * shape_.warps;
    warp_buffer_ ^= shape_.warp_buffer_bytes;
    if ((group.thread & shape_.warp_bits) == 0) {
      cells[warp_of(group.thread) & (shape_.warps - 1)] = value;
    }
    group.sync_threads();
    return join_cells<Interleaved>(group, join, across, shape_.warps, shape_.warp_joiners,
                                   [cells](int k) { return cells[k]; });
  }

  template <class Group, class Join, class Across, class Total>
  LOCKSTEP_DEVICE Total join_blocks(Group& group, const Join& join, const Across& across,
                                    const Total& value, int rank) {
    struct alignas(larger<size_t>(alignof(Total), 4)) letter {
      Total total;
    };
    char* const buffer =
        group.shared + barrier_bytes + 2 * shape_.warp_buffer_bytes + block_buffer_;
    block_buffer_ ^= shape_.block_buffer_bytes;
    letter* const own = reinterpret_cast<letter*>(buffer) + number * shape_.blocks;
    LOCKSTEP_NO_UNROLL
    for (int to = teammate; to < shape_.blocks; to += shape_.size) {
      group.post(own + rank, letter{value}, to);
    }
    group.await_posts(shape_.per_block * shape_.blocks * size_of<letter>);
    return join_cells<true>(group, join, across, shape_.blocks, shape_.block_joiners,
                            [own](int k) { return own[k].total; });
  }

  /// Each warp joins all `count` cells, in so many lanes. With Several, those may be fewer.
  template <bool Several, class Group, class Join, class Across, class Cell>
  LOCKSTEP_DEVICE auto join_cells(Group& group, const Join& join, const Across& across, int count,
                                  int joiners, const Cell& cell) const {
    int k = teammate & (joiners - 1);
    auto value = cell(k);
    LOCKSTEP_NO_UNROLL
    while (Several && (k += joiners) < count) {
      value = join(value, cell(k));
    }
    return across(value, lane_set<Group, false>{group, (joiners - 1) << low()});
  }

  const team_shape& shape_;
  int warp_buffer_ = 0;
  int block_buffer_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_TEAM_HPP
