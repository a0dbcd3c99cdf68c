// The threads that work one row: a few of a warp, several warps, or the blocks of a cluster.
#ifndef LOCKSTEP_DETAIL_ROWS_TEAM_HPP
#define LOCKSTEP_DETAIL_ROWS_TEAM_HPP

#include "../device/schedule.hpp"
#include "../reduce/schedule.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// All threads of a block, or of a cluster, call `join` together.
class row_team {
public:
  int number; // in its block
  int teammate;

  template <class Group>
  LOCKSTEP_DEVICE row_team(const Group& group, const team_shape& shape)
      : number((group.thread >> shape.high << shape.low) | (group.thread & ((1 << shape.low) - 1))),
        teammate((group.thread >> shape.low) & (shape.size - 1)), shape_(shape) {}

  LOCKSTEP_DEVICE int size() const { return shape_.size; }

  /// Gives each teammate the same bits. That is quicker if the order of two totals changes none.
  template <bool Commutes, class Group, class Rule, class Total>
  LOCKSTEP_DEVICE Total join(Group& group, const Rule& rule, Total value) {
    if (shape_.size == 1) {
      return value;
    }
    value = group.reduce(value, shape_.warp_bits, rule);
    if (shape_.warp_buffer_bytes > 0) {
      // The buffers take turns, so one barrier is enough.
      auto* const cells =
          reinterpret_cast<Total*>(group.shared + barrier_bytes + warp_buffer_) + number;
      warp_buffer_ ^= shape_.warp_buffer_bytes;
      const int warps = 1 << (shape_.high - warp_log2);
      if ((group.thread & shape_.warp_bits) == 0) {
        cells[(warp_of(group.thread) & (warps - 1)) * shape_.per_block] = value;
      }
      group.sync_threads();
      // Each warp joins them all.
      const int lanes = warp_size >> shape_.low;
      int k = teammate & (smaller(lanes, warps) - 1);
      value = cells[k * shape_.per_block];
      LOCKSTEP_NO_UNROLL
      while ((k += lanes) < warps) {
        value = rule(value, cells[k * shape_.per_block]);
      }
      value = group.reduce(value, shape_.joiner_bits, rule);
    }
    return Commutes ? value : group.spread(value, shape_.warp_bits);
  }

  /// Joins what `join` gave in each block of the cluster, of which this is number `rank`.
  template <class Group, class Rule, class Total>
  LOCKSTEP_DEVICE Total join_blocks(Group& group, const Rule& rule, Total value, int rank) {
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
    value = own[0].total;
    LOCKSTEP_NO_UNROLL
    for (int from = 1; from < shape_.blocks; ++from) {
      value = rule(value, own[from].total);
    }
    return value;
  }

  /// Works this teammate's part of a span. Calls `after(spot, items)` for each packet and single.
  template <int V, int Depth, class Index, class Work, class Op, class After>
  LOCKSTEP_DEVICE void work(const row_span<V, Index>& span, Work& work, Op& op,
                            const After& after) const {
    LOCKSTEP_NO_UNROLL
    for (int k = teammate; k < span.packets; k += Depth * size()) {
      detail::work_round<V, Depth>(span, work, op, k, size(), [&](const row_spot<Index>& spot) {
        after(spot, stl::integral_constant<int, V>{});
      });
    }
    if (V > 1 && span.ragged) {
      // From the last teammate down, which has no more packets than any other.
      LOCKSTEP_NO_UNROLL
      for (int k = size() - 1 - teammate; k < span.singles; k += size()) {
        detail::work_single(work, op, span.single(k));
        after(span.single(k), stl::integral_constant<int, 1>{});
      }
    }
  }

private:
  const team_shape& shape_;
  int warp_buffer_ = 0;
  int block_buffer_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_TEAM_HPP
