// Plans a call over rows: the teams, the tiles, the pieces of long rows, and the scratch.
#ifndef LOCKSTEP_DETAIL_ROWS_PLAN_HPP
#define LOCKSTEP_DETAIL_ROWS_PLAN_HPP

#include "../strided/stages.hpp"
#include "layout.hpp"
#include "totals.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the types of a call say.
struct row_types {
  int inputs;
  int packet_items;
  int summaries;
  int summary_bytes; // of a total: for any summary, and for all reductions of each scope
  int whole_bytes;
  int each_bytes;
  bool compact;
};

template <int K>
class row_planner {
public:
  route path = route::held_rows;
  grid dims{};
  row_map<K> map{};
  /// The three parts of the scratch, in this order. Beyond `room` only where nothing else works.
  int64_t relayed_bytes = 0;
  int64_t whole_bytes = 0;
  int64_t each_bytes = 0;

  row_planner(const box<K>& space, const strided_facts* operands, const row_types& types,
              int64_t room, const device_facts& device)
      : space_(space), types_(types), device_(device), measured_(tuning_for(device)), room_(room),
        layout_{space_, operands, types.inputs, types.packet_items, 1, measured_} {
    if (space_.rank == 1) {
      space_.extents[space_.rank++] = 1;
      for (int64_t* own : space_.strides) {
        own[1] = 0;
      }
    }
    kept_ = detail::kept_axes(space_, operands);
    choose_axis(operands);
    describe();
    // Levels of cells take room, which may change how many are needed.
    for (map.bands.levels = 1;; ++map.bands.levels) {
      if (types.compact || !hold()) {
        reread();
      }
      if (!fits() || share()) {
        break;
      }
    }
    if (fits()) {
      fill_table();
      path = path == route::held_rows && layout_.is_regular() ? route::regular_rows : path;
    }
  }

  /// Whether one grid can number the tiles.
  [[nodiscard]] bool fits() const { return tiles_ <= max_blocks / pieces_; }

  template <route Path>
  [[nodiscard]] const row_planner& tiles() const {
    return *this;
  }

private:
  /// The bytes that set a thread's share of items.
  [[nodiscard]] int item_bytes() const {
    int sides[2] = {};
    for (int k = 0; k < K; ++k) {
      sides[k < types_.inputs ? 0 : 1] += layout_.streams(k) ? layout_.operands[k].size : 0;
    }
    return larger(larger(sides[0], sides[1]), 1);
  }

  /// A tile's rows lie along the axis that is contiguous in an operand whose row is not, or else
  /// along the fastest that has enough of them.
  void choose_axis(const strided_facts* operands) {
    const auto is_ample = [&](int axis) {
      return space_.extents[axis] * space_.extents[0] >= measured_.min_row_tile_items;
    };
    int& y = layout_.y;
    for (int axis = 2; axis < space_.rank && !is_ample(y); ++axis) {
      y = space_.extents[axis] > space_.extents[y] ? axis : y;
    }
    for (int k = K - 1; k >= 0; --k) {
      for (int axis = 1; axis < space_.rank; ++axis) {
        if (operands[k].carried && absolute(space_.strides[k][0]) > 1 &&
            absolute(space_.strides[k][axis]) == 1 && (axis == y || is_ample(axis))) {
          y = axis;
          across_size_ = operands[k].size;
        }
      }
    }
  }

  /// The part of the map that no choice changes.
  void describe() {
    const int y = layout_.y;
    map.length = space_.extents[0];
    map.rows = space_.extents[y];
    map.min_bulk_bytes = measured_.min_bulk_bytes;
    map.bands.keeps_columns = (kept_ & 1) != 0;
    map.bands.keeps_rows = (kept_ >> y & 1) != 0;
    for (int k = 0; k < K; ++k) {
      map.steps[k] = space_.strides[k][0];
      map.row_steps[k] = space_.strides[k][y];
    }
    item_bytes_ = item_bytes();
    const int64_t spread = int64_t{device_.multiprocessors} * measured_.busy_row_threads;
    const int64_t even = smaller(space_.count, longest_span >> 16) * item_bytes_ / spread;
    member_bytes_ = static_cast<int>(smaller<int64_t>(
        larger<int64_t>(even, measured_.min_member_bytes), measured_.member_bytes));
  }

  /// Log2 of the threads that a piece of `items` should have, beside `1 << low` other teams.
  [[nodiscard]] int members_for(int64_t items, int low, bool tight) const {
    const int bytes = item_bytes_ + (map.bands.keeps_columns ? types_.each_bytes / 2 : 0);
    const int64_t packets = divide_up<int64_t>(items, types_.packet_items);
    // Rows that lie about a multiple of 64 bytes apart meet in the same banks.
    const int64_t pitch =
        larger<int64_t>((items + types_.packet_items / 2) / types_.packet_items, 1);
    const int apart = low > 0 ? 0 : smaller(ceil_log2(pitch & -pitch) - (map.ragged ? 2 : 1), 2);
    return smaller(
        larger(ceil_log2(divide_up<int64_t>(items * bytes * (tight ? 2 : 1), member_bytes_)),
               apart),
        ceil_log2(packets));
  }

  /// How many rows each team should work in a tile.
  [[nodiscard]] int rounds_for(int64_t items) const {
    const bool is_light =
        map.ragged ? map.shear_mask == 0 : types_.summaries < 2 && types_.each_bytes == 0;
    const int64_t bytes = int64_t{smaller(member_bytes_, is_light ? measured_.light_thread_bytes
                                                                  : measured_.row_thread_bytes)} *
                          map.team.size;
    const auto by_bytes = static_cast<int>((2 * bytes / (items * item_bytes_) + 1) / 2);
    const int by_runs = across_size_ > 0 && path == route::held_rows
                            ? measured_.across_bytes / across_size_ / map.team.per_block
                            : 0;
    return larger(larger(by_bytes, by_runs), 1);
  }

  /// Cuts rows into about `pieces`, shapes the teams and the tile for those, and returns where the
  /// block's own part of shared memory ends. A tight tile is as large as any, and gets more
  /// threads.
  int64_t shape(int64_t pieces, int most_threads, bool tight) {
    const int64_t even = smaller(divide_up(map.length, pieces), longest_span);
    map.piece_items =
        smaller(round_up<int64_t>(even, even >= 1024 ? 128 : types_.packet_items), map.length);
    pieces_ = divide_up(map.length, map.piece_items);
    const int64_t items = smaller<int64_t>(map.piece_items, 1 << 24);
    const int low = across_size_ > 0 ? smaller(ceil_log2(map.rows), 5) : 0;
    layout_.shear(map, low == 0 && !map.bands.keeps_columns);

    const int high = smaller(low + members_for(items, low, tight), ceil_log2(most_threads));
    const int useful = 1 << smaller(high - low + ceil_log2(map.rows), 10);
    const int usual = low > 0 || layout_.shared_item_bytes() > 0 ? measured_.sharing_row_threads
                                                                 : measured_.min_row_threads;
    dims.threads = larger(smaller(smaller(usual, most_threads), useful), 1 << larger(high, 5));
    dims.cluster = path == route::held_rows
                       ? static_cast<int>(smaller<int64_t>(pieces_, max_cluster_blocks))
                       : 1;
    map.team = {low, high, dims.threads, dims.cluster,
                larger(types_.summary_bytes, types_.each_bytes)};
    rounds_ = tight || map.bands.keeps_rows ? 1 : rounds_for(items);
    map.tile_rows =
        static_cast<int>(smaller<int64_t>(int64_t{map.team.per_block} * rounds_, map.rows));
    tiles_ = count_tiles(~0U);

    row_bands& bands = map.bands;
    bands.cells =
        round_up(map.team.shared_bytes() + max_block_threads / 32 * types_.whole_bytes, 128);
    bands.width =
        bands.keeps_columns ? static_cast<int>(round_up<int64_t>(items, types_.packet_items)) : 1;
    return bands.cells +
           round_up<int64_t>(
               int64_t{bands.levels} * map.team.per_block * bands.width * types_.each_bytes, 128);
  }

  [[nodiscard]] int64_t steps_along(int axis) const {
    return divide_up<int64_t>(space_.extents[axis], axis == layout_.y ? map.tile_rows : 1);
  }

  [[nodiscard]] int64_t count_tiles(unsigned axes) const {
    int64_t count = 1;
    for (int axis = 1; axis < space_.rank; ++axis) {
      count *= (axes >> axis & 1) != 0 ? steps_along(axis) : 1;
    }
    return count;
  }

  /// Tries to keep rows on chip, in the fewest blocks that leave room for others. Failing that, in
  /// the most blocks, with no more shared memory than they must have.
  bool hold() {
    path = route::held_rows;
    // A few rows spread over more multiprocessors than they need.
    const int64_t spare = device_.multiprocessors / (space_.count / map.length);
    const int64_t busy = map.length / divide_up(measured_.min_piece_bytes, item_bytes_);
    const int64_t most = device_.cluster_blocks;
    bool held = false;
    for (int64_t pieces = larger<int64_t>(smaller(smaller(spare, busy), most), 1);
         pieces <= most && !held; ++pieces) {
      held = hold_in(pieces, false);
    }
    for (int64_t pieces = most; pieces > 0 && !held; --pieces) {
      held = hold_in(pieces, true);
    }
    return held;
  }

  bool hold_in(int64_t pieces, bool tight) {
    const int limit =
        tight ? device_.shared_bytes : smaller(measured_.piece_shared_bytes, device_.shared_bytes);
    const int64_t used = shape(pieces, max_row_threads, tight);
    const int64_t column_bytes = int64_t{map.tile_rows} * item_bytes_;
    if (map.piece_items > limit / column_bytes || pieces_ > affordable_pieces()) {
      return false;
    }
    // Inputs that all rows share may take as much room as the others, or any in a small call.
    const bool hurried = member_bytes_ < measured_.member_bytes;
    const bool stages_shared = !tight && (hurried || layout_.shared_item_bytes() <= column_bytes);
    const int64_t bytes =
        layout_.stage(map, used, dims.threads, device_.cluster_blocks > 1, stages_shared);
    dims.shared_bytes = static_cast<int>(smaller<int64_t>(bytes, limit));
    return bytes <= limit && layout_.has_short_offsets(map);
  }

  /// Each pass reads memory. Rows are cut to fill the GPU, and so that their cells fit.
  void reread() {
    path = types_.compact ? route::compact : route::reread_rows;
    int threads = across_size_ > 0 ? max_row_threads : measured_.reread_threads;
    shape(1, threads, false);
    const int64_t wanted = int64_t{device_.multiprocessors} * measured_.reread_blocks / tiles_;
    const int64_t busy =
        map.length / divide_up(measured_.min_piece_bytes, item_bytes_ * map.tile_rows);
    const int64_t joinable = int64_t{most_rounds} / 2 * map.team.size;
    int64_t pieces =
        larger<int64_t>(smaller(smaller(wanted, busy), smaller(joinable, affordable_pieces())), 1);
    int64_t bytes = 0;
    while ((bytes = shape(pieces, threads, false)) > device_.shared_bytes) {
      if (map.bands.width > types_.packet_items * map.team.size || threads == 32) {
        pieces = smaller(pieces_, map.length / 2) * 2;
      } else {
        threads /= 2;
      }
    }
    layout_.unstage(map);
    map.relays = pieces_ > 1;
    dims.shared_bytes = static_cast<int>(bytes);
  }

  [[nodiscard]] int64_t most_totals() const {
    return (map.bands.keeps_rows ? map.tile_rows : 1) *
           (map.bands.keeps_columns ? map.piece_items : 1);
  }

  [[nodiscard]] int64_t most_blocks() const {
    return types_.whole_bytes == 0
               ? max_blocks
               : larger<int64_t>(smaller<int64_t>(room_ / 4 / round_up(types_.whole_bytes, 16),
                                                  measured_.most_partials),
                                 1);
  }

  [[nodiscard]] int relay_bytes_per_piece() const {
    return map.tile_rows * types_.summaries * types_.summary_bytes;
  }

  /// The most pieces whose totals the scratch has room for.
  [[nodiscard]] int64_t affordable_pieces() const {
    int64_t most = path == route::held_rows
                       ? most_blocks()
                       : room_ / 4 / larger(relay_bytes_per_piece(), 1) / tiles_;
    if (types_.each_bytes > 0 && !map.bands.keeps_columns) {
      most = smaller(most, room_ / 2 / (most_totals() * types_.each_bytes) / count_tiles(kept_));
    }
    return larger<int64_t>(most, 1);
  }

  /// Long jobs in a last, thin wave of blocks would leave the GPU idle. Clusters cannot fill it
  /// quite.
  [[nodiscard]] int64_t whole_waves(int64_t blocks) const {
    const int resident = smaller(2 * max_planned_shared / dims.shared_bytes,
                                 measured_.busy_row_threads / dims.threads);
    const int wave = device_.multiprocessors * resident * (dims.cluster > 1 ? 7 : 8) / 8;
    return blocks < wave ? blocks : blocks / wave * wave;
  }

  /// Shares the tiles among jobs, and the jobs among blocks. False if the cells need another level.
  bool share() {
    row_bands& bands = map.bands;
    relayed_bytes = map.relays ? tiles_ * pieces_ * relay_bytes_per_piece() : 0;
    const int64_t band_count = types_.each_bytes > 0 ? count_tiles(kept_) : tiles_;
    const int64_t band_tiles = tiles_ / band_count;
    const int64_t split_bytes = band_count * pieces_ * most_totals() * types_.each_bytes;
    whole_bytes =
        round_up<int64_t>(smaller(most_blocks(), tiles_ * pieces_) * types_.whole_bytes, 16);
    const int64_t wanted =
        divide_up(int64_t{device_.multiprocessors} * measured_.reread_blocks, band_count * pieces_);
    const int64_t affordable =
        (room_ - relayed_bytes - whole_bytes) / larger<int64_t>(split_bytes, 1);
    const int64_t blocks = whole_waves(smaller(wanted, affordable) * band_count * pieces_);
    const int64_t split_tiles =
        divide_up(band_tiles, larger<int64_t>(blocks / (band_count * pieces_), 1));
    const int64_t splits = divide_up(band_tiles, split_tiles);

    map.pieces = divider(pieces_);
    map.jobs = static_cast<int>(band_count * splits * pieces_);
    dims.blocks = smaller<int64_t>(map.jobs, most_blocks() / dims.cluster * dims.cluster);
    bands.splits = divider(splits);
    bands.band_tiles = static_cast<int>(band_tiles);
    bands.split_tiles = static_cast<int>(split_tiles);
    bands.level_tiles = larger(level_terms / rounds_, 1);
    const auto sharers = static_cast<int>(splits * (bands.keeps_columns ? 1 : pieces_));
    bands.all = {map.jobs / sharers, sharers, static_cast<int>(most_totals())};
    map.plan.tiles = map.jobs;
    map.plan.blocks = static_cast<int>(dims.blocks);
    map.plan.row_totals = sharers > 1 && types_.each_bytes > 0 ? bands.all.most_totals : 0;
    whole_bytes = dims.blocks > 1 ? whole_bytes : 0;
    each_bytes = map.plan.row_totals > 0 ? splits * split_bytes : 0;

    int64_t reach = bands.level_tiles;
    for (int level = 1; level < bands.levels; ++level) {
      reach *= level_terms;
    }
    return split_tiles <= reach;
  }

  static fast_divide_by_constant<uint32_t> divider(int64_t n) {
    return fast_divide_by_constant<uint32_t>{static_cast<uint32_t>(n)};
  }

  /// The axes of a band come first.
  void fill_table() {
    int rank = 0;
    for (const unsigned axes : {~kept_, kept_}) {
      for (int axis = 1; axis < space_.rank; ++axis) {
        if ((axes >> axis & 1) != 0 && steps_along(axis) > 1) {
          const int64_t unit = axis == layout_.y ? map.tile_rows : 1;
          auto& entry = map.tiles.axes[rank++];
          entry.extent = divider(steps_along(axis));
          for (int k = 0; k < K; ++k) {
            entry.step.of[k] = static_cast<uint64_t>(space_.strides[k][axis] * unit);
          }
          entry.step.of[K] = static_cast<uint64_t>(axis == layout_.y ? unit : 0);
          entry.step.of[K + 1] = static_cast<uint64_t>(layout_.lead_stride(axis) * unit);
        }
      }
    }
    map.in_line = rank <= 1;
    map.tiles.rank = larger(rank, 3);
  }

  box<K> space_;
  row_types types_;
  device_facts device_;
  tuning measured_;
  int64_t room_;
  row_layout<K> layout_;
  unsigned kept_ = 0;
  int across_size_ = 0; // of an element, if neighbouring threads take neighbouring rows
  int item_bytes_ = 1;
  int member_bytes_ = 1;
  int rounds_ = 1; // rows for each team
  int64_t pieces_ = 1;
  int64_t tiles_ = 1;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_PLAN_HPP
