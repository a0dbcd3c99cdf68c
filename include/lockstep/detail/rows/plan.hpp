// Plans a call over rows: where they wait between their passes, and which tiles and which scratch
// each block gets.
#ifndef LOCKSTEP_DETAIL_ROWS_PLAN_HPP
#define LOCKSTEP_DETAIL_ROWS_PLAN_HPP

#include "../reduce/scratch.hpp"
#include "tiler.hpp"
#include "totals.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
class row_planner {
  row_tiler<K> tiler_;

public:
  route path = route::held_rows;
  row_map<K>& map = tiler_.map;
  /// Beyond `room` only where nothing else works. What is carried is relayed.
  scratch_parts scratch;

  row_planner(const box<K>& space, const strided_facts* operands, const row_types& types,
              int64_t room, const device_facts& device)
      : tiler_(space, operands, types, device), device_(device), room_(room) {
    // Levels of cells take room, which may change how many are needed.
    for (map.bands.levels = 1;; ++map.bands.levels) {
      if (types.compact || !hold()) {
        reread();
      }
      if (!fits() || assign()) {
        break;
      }
    }
    if (fits()) {
      tiler_.fill_table();
      path = path == route::held_rows && tiler_.arrays.is_regular() ? route::regular_rows : path;
      LOCKSTEP_EXPECT(dims_.shared_bytes <= device.shared_bytes &&
                          dims_.cluster <= device.cluster_blocks,
                      "the device has room for a block and a cluster");
      LOCKSTEP_EXPECT(map.team.size * map.team.per_block == dims_.threads,
                      "every thread is in one team");
      LOCKSTEP_EXPECT(divide_up(map.length, map.piece_items) == tiler_.pieces,
                      "every piece has items");
    }
  }

  /// Whether one grid can number the tiles.
  [[nodiscard]] bool fits() const { return tiler_.tiles <= max_blocks / tiler_.pieces; }

  [[nodiscard]] int cluster() const { return dims_.cluster; }

  template <route Path>
  [[nodiscard]] const row_tiler<K>& tiles() const {
    return tiler_;
  }

private:
  /// Tries to keep rows on chip, in the fewest blocks that leave room for others. Failing that, in
  /// the most blocks, with no more shared memory than they must have.
  LOCKSTEP_FRUGAL bool hold() {
    path = route::held_rows;
    // A few rows spread over more multiprocessors than they need.
    const int64_t spare = device_.multiprocessors / (tiler_.space.count / map.length);
    const int64_t busy = map.length / divide_up(measured_.min_piece_bytes, tiler_.item_bytes);
    const int64_t most = device_.cluster_blocks;
    bool held = false;
    for (int64_t pieces = larger<int64_t>(smaller(smaller(spare, busy), most), 1);
         pieces <= most && !held; ++pieces) {
      // Cutting a warp's row would only put more rows in the tile.
      held = hold_in(pieces, false) ||
             (map.team.high <= warp_log2 && map.team.low == 0 && hold_in(pieces, true));
    }
    for (int64_t pieces = most; pieces > 0 && !held; --pieces) {
      held = hold_in(pieces, true);
    }
    return held;
  }

  bool hold_in(int64_t pieces, bool tight) {
    const int limit =
        tight ? device_.shared_bytes : smaller(measured_.piece_shared_bytes, device_.shared_bytes);
    const int64_t used = tiler_.cut({pieces, max_row_threads, true, tight});
    const int64_t column_bytes = int64_t{map.tile_rows} * tiler_.item_bytes;
    if (map.piece_items > limit / column_bytes || tiler_.pieces > affordable_pieces()) {
      return false;
    }
    // Per-column inputs may take as much room as the others, or any in a small call.
    const bool hurried = tiler_.thread_bytes < measured_.thread_bytes;
    const bool stages_per_column =
        !tight && (hurried || tiler_.arrays.per_column_bytes() <= column_bytes);
    const int64_t bytes = tiler_.arrays.stage(map, used, dims_.threads, device_.cluster_blocks > 1,
                                              stages_per_column);
    dims_.shared_bytes = static_cast<int>(smaller<int64_t>(bytes, limit));
    return bytes <= limit && tiler_.arrays.has_short_offsets(map);
  }

  /// Each pass reads memory. Rows are cut to fill the GPU, and so that their cells fit.
  LOCKSTEP_FRUGAL void reread() {
    path = types_.compact ? route::compact : route::reread_rows;
    int threads = tiler_.across_size > 0 ? max_row_threads : measured_.reread_threads;
    tiler_.cut({1, threads, false});
    const int64_t wanted =
        int64_t{device_.multiprocessors} * measured_.reread_blocks / tiler_.tiles;
    const int64_t busy =
        map.length / divide_up(measured_.min_piece_bytes, tiler_.item_bytes * map.tile_rows);
    const int64_t joinable = int64_t{most_rounds} / 2 * map.team.size;
    int64_t pieces =
        larger<int64_t>(smaller(smaller(wanted, busy), smaller(joinable, affordable_pieces())), 1);
    int64_t bytes = 0;
    while ((bytes = tiler_.cut({pieces, threads, false})) > device_.shared_bytes) {
      if (map.bands.width > types_.packet_items * map.team.size || threads == warp_size) {
        pieces = smaller(tiler_.pieces, map.length / 2) * 2;
      } else {
        threads /= 2;
      }
    }
    tiler_.arrays.unstage(map);
    map.relays = tiler_.pieces > 1;
    dims_.shared_bytes = static_cast<int>(bytes);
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
    return map.tile_rows * types_.summaries * round_up(types_.summary_bytes, 16);
  }

  /// The most pieces whose totals the scratch has room for.
  [[nodiscard]] int64_t affordable_pieces() const {
    int64_t most = path == route::held_rows
                       ? most_blocks()
                       : room_ / 4 / larger(relay_bytes_per_piece(), 1) / tiler_.tiles;
    if (types_.each_bytes > 0 && !map.bands.keeps_columns) {
      most = smaller(most, room_ / 2 / (most_totals() * types_.each_bytes) /
                               tiler_.count_tiles(tiler_.kept));
    }
    return larger<int64_t>(most, 1);
  }

  /// Long jobs in a last, thin wave of blocks would leave the GPU idle. Clusters cannot fill it
  /// quite.
  [[nodiscard]] int64_t whole_waves(int64_t blocks) const {
    const int resident = smaller(2 * max_planned_shared / dims_.shared_bytes,
                                 measured_.busy_row_threads / dims_.threads);
    const int wave = device_.multiprocessors * resident * (dims_.cluster > 1 ? 7 : 8) / 8;
    return blocks < wave ? blocks : blocks / wave * wave;
  }

  /// Assigns the tiles to jobs, and the jobs to blocks. False if the cells need another level.
  LOCKSTEP_FRUGAL bool assign() {
    row_bands& bands = map.bands;
    scratch.carried = map.relays ? tiler_.tiles * tiler_.pieces * relay_bytes_per_piece() : 0;
    const int64_t band_count =
        types_.each_bytes > 0 ? tiler_.count_tiles(tiler_.kept) : tiler_.tiles;
    const int64_t band_tiles = tiler_.tiles / band_count;
    const int64_t split_bytes = band_count * tiler_.pieces * most_totals() * types_.each_bytes;
    scratch.whole = round_up<int64_t>(
        smaller(most_blocks(), tiler_.tiles * tiler_.pieces) * types_.whole_bytes, 16);
    const int64_t wanted = divide_up(int64_t{device_.multiprocessors} * measured_.reread_blocks,
                                     band_count * tiler_.pieces);
    // Rows that were cut for their cells may relay more than there is room for. Then the call
    // allocates anyway.
    const int64_t spare =
        scratch.carried > room_ / 2 ? full_scratch : room_ - scratch.carried - scratch.whole;
    const int64_t affordable = spare / larger<int64_t>(split_bytes, 1);
    const int64_t blocks = whole_waves(smaller(wanted, affordable) * band_count * tiler_.pieces);
    const int64_t split_tiles =
        divide_up(band_tiles, larger<int64_t>(blocks / (band_count * tiler_.pieces), 1));
    const int64_t splits = divide_up(band_tiles, split_tiles);

    map.jobs = static_cast<int>(band_count * splits * tiler_.pieces);
    dims_.blocks = smaller<int64_t>(map.jobs, most_blocks() / dims_.cluster * dims_.cluster);
    bands.splits = divider_for(splits);
    bands.band_tiles = static_cast<int>(band_tiles);
    bands.split_tiles = static_cast<int>(split_tiles);
    bands.level_tiles = larger(level_terms / tiler_.rounds, 1);
    const auto joiners = static_cast<int>(splits * (bands.keeps_columns ? 1 : tiler_.pieces));
    bands.all = {map.jobs / joiners, joiners, static_cast<int>(most_totals())};
    map.plan.tiles = map.jobs;
    map.plan.blocks = static_cast<int>(dims_.blocks);
    map.plan.row_totals = joiners > 1 && types_.each_bytes > 0 ? bands.all.most_totals : 0;
    scratch.whole = dims_.blocks > 1 ? scratch.whole : 0;
    scratch.each = map.plan.row_totals > 0 ? splits * split_bytes : 0;

    int64_t reach = bands.level_tiles;
    for (int level = 1; level < bands.levels; ++level) {
      reach *= level_terms;
    }
    return split_tiles <= reach;
  }

  grid& dims_ = tiler_.dims;
  const row_types& types_ = tiler_.types;
  const tuning& measured_ = tiler_.measured;
  device_facts device_;
  int64_t room_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_PLAN_HPP
