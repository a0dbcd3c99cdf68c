// Plans a call over rows: where they wait between their passes, and which tiles and which scratch
// each block gets.
#ifndef LOCKSTEP_DETAIL_ROWS_PLAN_HPP
#define LOCKSTEP_DETAIL_ROWS_PLAN_HPP

#include "../reduce/scratch.hpp"
#include "tiler.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The most blocks that may leave partials for the whole call, in a quarter of the room.
inline int64_t most_blocks_within(int64_t room, int whole_bytes, const tuning& measured) {
  return whole_bytes == 0 ? max_blocks
                          : larger<int64_t>(smaller<int64_t>(room / 4 / round_up(whole_bytes, 16),
                                                             measured.most_partials),
                                            1);
}

template <int K>
class row_planner {
  row_tiler<K> tiler_;

public:
  route path = route::held_rows;
  row_map<K>& map = tiler_.map;
  /// What is carried is relayed.
  scratch_parts scratch;

  row_planner(const box<K>& space, const strided_facts* operands, const row_types& types,
              int64_t room, const device_facts& device)
      : tiler_(space, operands, types, device), device_(device), room_(room) {
    if (types.rereads || !(stream() || hold())) {
      reread();
    }
    if (fits()) {
      assign();
      tiler_.fill_table();
      path = path == route::held_rows ? holding_route() : path;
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
  [[nodiscard]] int launches() const { return map.relays ? types_.passes + 1 : 1; }

  /// Gives that launch its pass. The last one has the op's.
  void prepare(int launch) { map.pass = map.relays ? launch : types_.passes; }

  template <route Path>
  [[nodiscard]] const row_tiler<K>& tiles() const {
    return tiler_;
  }

private:
  /// The most special one that suits the last cut.
  [[nodiscard]] route holding_route() const {
    return tiler_.arrays.is_regular(types_.guessed_regular) ? route::guessed_regular_rows
           : tiler_.arrays.is_regular(types_.regular)       ? route::regular_rows
                                                            : route::held_rows;
  }

  /// Tries to keep rows on chip, in the fewest blocks that leave room for others. Failing that, in
  /// the most blocks, with no more shared memory than they must have.
  LOCKSTEP_FRUGAL bool hold() {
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

  /// A call that reads its rows once anyway, and stores no items, leaves them where they lie.
  LOCKSTEP_FRUGAL bool stream() {
    const int threads = measured_.reread_threads;
    const int64_t pieces = divide_up<int64_t>(map.length, int64_t{threads} * types_.packet_items *
                                                              measured_.streamed_packets);
    if (types_.passes != 1 || !tiler_.only_reads || pieces > device_.cluster_blocks ||
        map.length <= measured_.piece_bytes / tiler_.item_bytes ||
        tiler_.space.count / map.length * pieces <
            int64_t{device_.multiprocessors} * measured_.streaming_blocks) {
      return false;
    }
    dims_.shared_bytes = static_cast<int>(tiler_.cut({pieces, threads, true, true}));
    tiler_.arrays.unstage(map);
    return has_regular_rows(holding_route()) && tiler_.arrays.has_short_offsets(map);
  }

  bool hold_in(int64_t pieces, bool tight) {
    const int limit =
        tight ? device_.shared_bytes : smaller(measured_.piece_shared_bytes, device_.shared_bytes);
    const int64_t used = tiler_.cut({pieces, max_row_threads, true, tight});
    const int64_t column_bytes = int64_t{map.tile_rows} * tiler_.item_bytes;
    const int most_streamed = tight || pieces == 1 ? limit : smaller(limit, measured_.piece_bytes);
    if (map.piece_items > most_streamed / column_bytes || tiler_.pieces > affordable_pieces()) {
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

  /// Each pass reads memory. Rows are cut to fill the GPU.
  LOCKSTEP_FRUGAL void reread() {
    path = route::reread_rows;
    const int threads = tiler_.across_size > 0 ? max_row_threads : measured_.reread_threads;
    if (tiler_.cut({1, threads, false}) > device_.shared_bytes) {
      tiler_.across_size = 0; // interleaved teams exchange too many large totals
      tiler_.cut({1, threads, false});
    }
    const int64_t wanted =
        int64_t{device_.multiprocessors} * measured_.reread_blocks / tiler_.tiles;
    const int64_t busy =
        map.length / divide_up(measured_.min_piece_bytes, tiler_.item_bytes * map.tile_rows);
    const int64_t joinable = int64_t{most_rounds} / 2 * map.team.size;
    const int64_t pieces =
        larger<int64_t>(smaller(smaller(wanted, busy), smaller(joinable, affordable_pieces())), 1);
    dims_.shared_bytes = static_cast<int>(tiler_.cut({pieces, threads, false}));
    tiler_.arrays.unstage(map);
    map.relays = tiler_.pieces > 1;
  }

  [[nodiscard]] int64_t most_blocks() const {
    return detail::most_blocks_within(room_, types_.whole_bytes, measured_);
  }

  [[nodiscard]] int relay_bytes_per_piece() const {
    return map.tile_rows * types_.passes * round_up(types_.summary_bytes, 16);
  }

  /// The most pieces whose totals the scratch has room for. Those of a relay do not wait for each
  /// other, so none may update what another reads.
  [[nodiscard]] int64_t affordable_pieces() const {
    return path == route::held_rows ? most_blocks()
           : types_.updated != 0
               ? 1
               : larger<int64_t>(room_ / 4 / larger(relay_bytes_per_piece(), 1) / tiler_.tiles, 1);
  }

  /// Assigns the jobs to blocks.
  void assign() {
    map.plan.tiles = map.jobs = static_cast<int>(tiler_.tiles * tiler_.pieces);
    dims_.blocks = smaller<int64_t>(map.jobs, most_blocks() / dims_.cluster * dims_.cluster);
    map.plan.blocks = static_cast<int>(dims_.blocks);
    scratch.carried = map.relays ? int64_t{map.jobs} * relay_bytes_per_piece() : 0;
    scratch.whole = map.plan.whole_partials() * types_.whole_bytes;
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
