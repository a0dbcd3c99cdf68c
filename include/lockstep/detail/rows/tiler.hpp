// Cuts a box of rows into tiles, and shapes the teams that work them.
#ifndef LOCKSTEP_DETAIL_ROWS_TILER_HPP
#define LOCKSTEP_DETAIL_ROWS_TILER_HPP

#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// How a tile is to be cut.
struct row_cut {
  int64_t pieces;
  int most_threads;
  bool held;
  bool tight = false; // it is as large as any, so it has one row for each team, and more threads
};

template <int K>
struct row_tiler {
  box<K> space;
  row_types types;
  tuning measured;
  row_layout<K> arrays;

  int across_size = 0; // of an element, if neighbouring threads take neighbouring rows
  int item_bytes = 1;  // that set a thread's items
  int gathered_bytes = 0;
  bool only_reads = false;
  int thread_bytes = 1;

  // The last cut.
  grid dims{};
  row_map<K> map{};

  int64_t pieces = 1;
  int64_t tiles = 1;

  row_tiler(const box<K>& rows, const strided_facts* operands, const row_types& known,
            const device_facts& device)
      : space(rows), types(known), measured(tuning_for(device)),
        arrays{space, operands, types.inputs, types.packet_items, 1, measured} {
    space.pad_to(2);
    choose_axis(operands);
    map.length = space.extents[0];
    map.rows = space.extents[arrays.y];
    map.min_bulk_bytes = measured.min_bulk_bytes;

    int sides[2] = {};
    for (int k = 0; k < K; ++k) {
      map.steps[k] = space.strides[k][0];
      map.row_steps[k] = space.strides[k][arrays.y];
      const bool taken = operands[k].picks == reach::taken && map.steps[k] != 0;
      sides[k < types.inputs ? 0 : 1] += taken || arrays.streams(k) ? operands[k].size : 0;
      gathered_bytes += taken && k < types.inputs ? operands[k].size : 0;
    }
    item_bytes = larger(larger(sides[0], sides[1]), 1);
    only_reads = sides[1] == 0 && types.whole_bytes == 0;
    const int64_t busy = int64_t{device.multiprocessors} * measured.busy_row_threads;
    const int64_t even = smaller(space.count, longest_span >> 16) * item_bytes / busy;
    thread_bytes = static_cast<int>(
        smaller<int64_t>(larger<int64_t>(even, measured.min_thread_bytes), measured.thread_bytes));
  }

  row_tiler(const row_tiler&) = delete;
  row_tiler& operator=(const row_tiler&) = delete;

  /// Cuts rows into about as many pieces as are wanted, and shapes the teams and the tile for
  /// those. Returns where the block's own part of shared memory ends.
  LOCKSTEP_FRUGAL int64_t cut(const row_cut& wanted) {
    const int64_t even = smaller(divide_up(map.length, wanted.pieces), longest_span);
    map.piece_items =
        smaller(round_up<int64_t>(even, even >= measured.long_piece_items ? measured.piece_grain
                                                                          : types.packet_items),
                map.length);
    map.piece_log2 = ceil_log2(map.piece_items);
    pieces = divide_up(map.length, map.piece_items);
    const int64_t items = smaller<int64_t>(map.piece_items, 1 << 24);
    // Log2 of the neighbouring threads that take neighbouring rows.
    const int low = across_size == 0 ? 0 : smaller(ceil_log2(map.rows), warp_log2);
    arrays.shear(map, low == 0);

    const int high =
        smaller(low + teammates_for(items, low, wanted.tight), ceil_log2(wanted.most_threads));
    const int useful = 1 << smaller(high - low + ceil_log2(map.rows), 10);
    const int usual = low > 0 || arrays.per_column_bytes() > 0 ? measured.joint_row_threads
                                                               : measured.min_row_threads;
    dims.threads =
        larger(smaller(smaller(usual, wanted.most_threads), useful), 1 << larger(high, warp_log2));
    dims.cluster = wanted.held ? static_cast<int>(smaller<int64_t>(pieces, max_cluster_blocks)) : 1;
    map.team = {low, high, dims.threads, dims.cluster, types.summary_bytes, types.updated != 0};
    const int rounds = wanted.tight ? 1 : rounds_for(items, wanted.held);
    map.tile_rows =
        static_cast<int>(smaller<int64_t>(int64_t{map.team.per_block} * rounds, map.rows));
    tiles = 1;
    for (int axis = 1; axis < space.rank; ++axis) {
      tiles *= steps_along(axis);
    }
    map.whole_cells = round_up(map.team.shared_bytes(), 16);
    return round_up(map.whole_cells + warp_of(max_row_threads) * types.whole_bytes, 128);
  }

  /// Numbers the tiles of the last cut.
  LOCKSTEP_FRUGAL void fill_table() {
    int rank = 0;
    for (int axis = 1; axis < space.rank; ++axis) {
      if (steps_along(axis) > 1) {
        const int64_t unit = axis == arrays.y ? map.tile_rows : 1;
        auto& entry = map.tiles.axes[rank++];
        entry.extent = divider_for(steps_along(axis));
        for (int k = 0; k < K; ++k) {
          entry.step.of[k] = static_cast<uint64_t>(space.strides[k][axis] * unit);
        }
        entry.step.of[K] = static_cast<uint64_t>(axis == arrays.y ? unit : 0);
        entry.step.of[K + 1] = static_cast<uint64_t>(arrays.lead_stride(axis) * unit);
      }
    }
    map.has_one_axis = rank <= 1;
    map.tiles.rank = larger(rank, 3);
    map.pieces = divider_for(pieces);
  }

private:
  /// A tile's rows lie along the axis that is contiguous in an operand whose row is not, or else
  /// along the fastest that has enough of them.
  LOCKSTEP_FRUGAL void choose_axis(const strided_facts* operands) {
    const auto is_ample = [&](int axis) {
      return space.extents[axis] * space.extents[0] >= measured.min_row_tile_items;
    };
    int& y = arrays.y;
    for (int axis = 2; axis < space.rank && !is_ample(y); ++axis) {
      y = space.extents[axis] > space.extents[y] ? axis : y;
    }
    for (int k = K - 1; k >= 0; --k) {
      for (int axis = 1; axis < space.rank; ++axis) {
        if (operands[k].carried && absolute(space.strides[k][0]) > 1 &&
            absolute(space.strides[k][axis]) == 1 && (axis == y || is_ample(axis))) {
          y = axis;
          across_size = operands[k].size;
        }
      }
    }
  }

  /// Log2 of the threads that a piece of `items` should have, beside `1 << low` other teams.
  [[nodiscard]] int teammates_for(int64_t items, int low, bool tight) const {

    // Gathered rows are not staged, and count twice so that they stay in cache between passes.
    const int64_t bytes = items * (item_bytes + gathered_bytes) * (tight ? 2 : 1);
    const int by_bytes = ceil_log2(divide_up<int64_t>(bytes, thread_bytes));
    // Rows that lie about a multiple of 64 bytes apart meet in the same banks.
    const int64_t pitch = larger<int64_t>((items + types.packet_items / 2) / types.packet_items, 1);
    const int by_banks = low > 0 ? 0 : smaller(ceil_log2(pitch & -pitch) - (map.ragged ? 2 : 1), 2);
    return smaller(larger(by_bytes, by_banks),
                   ceil_log2(divide_up<int64_t>(items, types.packet_items)));
  }

  /// How many rows each team should work in a tile.
  [[nodiscard]] int rounds_for(int64_t items, bool held) const {
    const bool is_light = map.ragged ? map.shear_mask == 0 : types.passes < 2;
    const int64_t own =
        smaller(thread_bytes, is_light ? measured.light_thread_bytes : measured.row_thread_bytes);
    const auto by_bytes =
        static_cast<int>((2 * own * map.team.size / (items * item_bytes) + 1) / 2);
    const int by_runs =
        across_size > 0 && held ? measured.across_bytes / across_size / map.team.per_block : 0;
    return larger(larger(by_bytes, by_runs), 1);
  }

  [[nodiscard]] int64_t steps_along(int axis) const {
    return divide_up<int64_t>(space.extents[axis], axis == arrays.y ? map.tile_rows : 1);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_TILER_HPP
