// Plans a walk over rows, if they suit one: its teams, and the rows of each.
#ifndef LOCKSTEP_DETAIL_ROW_WALK_PLAN_HPP
#define LOCKSTEP_DETAIL_ROW_WALK_PLAN_HPP

#include "../rows/plan.hpp"
#include "../shape/box_bytes.hpp"
#include "../shape/checks.hpp"
#include "../shape/cutter.hpp"
#include "../shape/packet_fit.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether a box of rows lies as the kernel of `form` takes for granted.
template <int K>
LOCKSTEP_FRUGAL bool suits_row_walk(const packet_fit<K>& fit, const row_form& form) {
  const int items = form.packet_items;
  bool suits = items > 0 && fit.space.extents[0] % items == 0 && !fit.scatters(items);
  for (int k = 0; k < K && suits; ++k) {
    const strided_facts& operand = fit.operands[k];
    const int64_t step = fit.space.strides[k][0];
    const bool runs = (form.runs & only(k)) != 0;
    if ((form.per_row & only(k)) != 0) {
      suits = step == 0;
    } else if (operand.bundle > 0) {
      suits = fit.is_one_access(k, items) && (step == 1 || !runs);
    } else if (operand.carried || is_scattered(operand)) {
      suits = items == 1 && !runs
                  ? absolute(step) <= 1
                  : fit.is_whole(k, items) || (step == 0 && (form.tested & only(k)) != 0);
    } else if (operand.picks == reach::coordinates) {
      suits = step == 1 || !runs;
    }
  }
  return suits;
}

/// Rows whose two axes are those of a tile: its lines have the same gap in every operand. They walk
/// as one axis, if a team has whole lines.
struct row_gaps {
  int64_t line = 1;
  int64_t gap = 0;

  /// Joins the two axes. False if they are not like that.
  template <int K>
  LOCKSTEP_FRUGAL bool close(box<K>& space, roster<strided_facts> operands) {
    const int leader = leading_view(operands);
    line = space.extents[0];
    gap = space.strides[leader][1] - line;
    bool suits =
        space.is_narrow() && space.strides[leader][0] == 1 && (line & (line - 1)) == 0 && gap > 0;
    for (int k = 0; k < K && suits; ++k) {
      suits = (k >= operands.slot_count && operands[k].picks == reach::coordinates) ||
              space.strides[k][1] == space.strides[k][0] * (line + gap);
    }
    space.extents[0] *= space.extents[1];
    for (int axis = 2; axis < space.rank; ++axis) {
      space.swap_axes(axis - 1, axis);
    }
    --space.rank;
    return suits;
  }
};

template <int K>
class row_walk_planner {
public:
  route path = route::guessed_rows;
  grid dims{};
  row_walk_map<K> map{};
  scratch_parts scratch;

  row_walk_planner(const box<K>& space, const strided_facts* operands, const row_types& types,
                   int64_t room, const device_facts& device, row_gaps gaps)
      : fit_{space, operands, types.inputs}, gaps_(gaps), types_(types), device_(device),
        measured_(tuning_for(device)), room_(room), kept_(detail::kept_axes(space, operands)) {}

  /// Picks the route and shapes the teams. False if the rows cannot be walked, or had better not.
  LOCKSTEP_FRUGAL bool shape() {
    const box<K>& space = fit_.space;
    if (!space.is_narrow() || space.count_of(~1U) > 1 << 30 || (has_totals() && (kept_ & 1) == 0) ||
        !(takes(route::guessed_rows, types_.guessed) || takes(route::walked_rows, types_.walked) ||
          takes(route::item_rows, types_.items))) {
      return false;
    }
    map.length = static_cast<int>(space.extents[0]);
    map.bands = static_cast<int>(space.count_of(kept_ & ~1U));
    band_rows_ = static_cast<int>(space.count_of(~kept_ & ~1U));
    choose_axis();
    weigh_operands();
    const int needed = shape_teams();
    lay_out();
    return needed <= most_pieces() && skip_gaps() && !is_better_staged(needed) &&
           dims.shared_bytes <= device_.shared_bytes &&
           (map.bands == 1 || band_rows_ >= larger(map.team.per_block, 2)) &&
           band_rows_ / map.extent <= affordable_walkers() * map.team.per_block;
  }

  /// Whether rows had better be staged after all: a block that has its multiprocessor to itself
  /// leaves memory idle while it joins its totals.
  [[nodiscard]] bool is_too_heavy(int registers) const {
    return 2 * registers * dims.threads > multiprocessor_registers && !fit_.has_addressed() &&
           may_stage(1);
  }

  /// Deals the rows out, for a kernel of so many registers. A launcher may not know, and say 0.
  LOCKSTEP_FRUGAL void deal(int registers) {
    const int beside = band_rows_ / map.extent;
    const int64_t most_abreast = smaller<int64_t>(wanted_walkers(registers), affordable_walkers()) *
                                 map.team.per_block / beside;
    map.rounds = static_cast<int>(divide_up<int64_t>(map.extent, larger<int64_t>(most_abreast, 1)));
    map.abreast = divide_up(map.extent, map.rounds);
    map.band_rows = map.abreast * beside;
    map.pouring_mask = 2 * larger(most_rounds, 1 << ceil_log2(map.rounds) / 2) - 1;
    const int walkers = divide_up(map.band_rows, map.team.per_block);
    map.walkers = divider_for(walkers);

    map.plan.tiles = map.bands * walkers;
    dims.blocks = map.plan.blocks = map.blocks = map.plan.tiles * dims.cluster;
    map.plan.row_totals = walkers > 1 && has_totals() ? map.length : 0;
    scratch = {0, whole_bytes(map.blocks),
               int64_t{map.plan.tiles} * map.plan.row_totals * types_.each_bytes};
    LOCKSTEP_EXPECT(scratch.bytes() <= room_, "the partials fit the room");
    LOCKSTEP_EXPECT(map.packets > 0 && map.packets + (map.fuller > 0 ? 1 : 0) <= form_.packets,
                    "every teammate has a packet, and room for all");
    fill_table();
  }

  template <route Path>
  [[nodiscard]] const row_walk_planner& tiles() const {
    return *this;
  }

private:
  [[nodiscard]] bool has_totals() const { return types_.each_bytes > 0; }
  [[nodiscard]] int rows() const { return map.bands * band_rows_; }
  [[nodiscard]] int row_packets() const { return map.length / form_.packet_items; }

  bool takes(route way, const row_form& form) {
    path = way;
    form_ = form;
    return detail::suits_row_walk(fit_, form);
  }

  /// The longest axis of a band, if it has any.
  void choose_axis() {
    map.extent = 1;
    for (int axis = 1; axis < fit_.space.rank; ++axis) {
      if ((kept_ >> axis & 1) == 0 && fit_.space.extents[axis] >= map.extent) {
        walked_ = axis;
        map.extent = static_cast<int>(fit_.space.extents[axis]);
      }
    }
  }

  LOCKSTEP_FRUGAL void weigh_operands() {
    for (int k = 0; k < K; ++k) {
      const strided_facts& operand = fit_.operands[k];
      map.streams[k] = fit_.streams(k);
      map.repeats = map.repeats || ((form_.tested & only(k)) != 0 && fit_.space.strides[k][0] == 0);
      const int bytes = map.streams[k] ? form_.packet_items * item_bytes(operand) : 0;
      if (operand.picks != reach::indices) {
        packet_bytes_ += bytes;
        stores_wide_ = stores_wide_ || (k >= types_.inputs && bytes >= 16);
      } else if (map.streams[operand.owner]) {
        has_indices_ = true;
        // What several rows take comes from the cache, and so does a small table.
        const bool is_shared = (fit_.space.varying_axes(k) | 1) != (1U << fit_.space.rank) - 1;
        packet_bytes_ -= is_shared || is_small(operand.owner)
                             ? form_.packet_items * item_bytes(fit_.operands[operand.owner])
                             : 0;
      }
    }
  }

  [[nodiscard]] bool is_small(int table) const {
    footprint bytes = detail::footprint_in(fit_.space, fit_.operands, table);
    return bytes.measure() &&
           bytes.span.high - bytes.span.low <= static_cast<uint64_t>(device_.l2_bytes / 8);
  }

  /// Each teammate has from one packet up to as many as the form allows, and fewer in small calls.
  /// Returns the fewest blocks that hold a row.
  LOCKSTEP_FRUGAL int shape_teams() {
    const int packets = row_packets();
    const int64_t busy = int64_t{device_.multiprocessors} * measured_.busy_walked_threads;
    const auto own = static_cast<int>(
        smaller<int64_t>(divide_up(int64_t{rows()} * packets, busy), form_.packets));
    // Two packets with narrow outputs are not worth a join. Else a team has no fewer threads than
    // each has packets, or its stores would be short.
    const int wanted =
        packets <= 2 && !stores_wide_
            ? 0
            : larger(ceil_log2(divide_up(packets, own)),
                     smaller(divide_up(ceil_log2(packets), 2), path == route::item_rows ? 1 : 2));
    const int high = smaller(wanted, floor_log2(smaller(packets, max_row_threads)));
    const int needed = divide_up(packets, form_.packets << high);
    // A few rows spread over more multiprocessors than they need.
    const int64_t spread =
        smaller<int64_t>(smaller(device_.multiprocessors / rows(), packets >> high),
                         int64_t{packets} * packet_bytes_ / (2 * measured_.min_piece_bytes));
    dims.cluster = static_cast<int>(larger<int64_t>(needed, smaller(spread, most_pieces())));
    map.packets = packets / (dims.cluster << high);
    map.fuller = packets % (dims.cluster << high);

    const bool halves =
        rows() > busy / 4 && packet_bytes_ * map.packets * measured_.walked_row_threads >=
                                 2 * measured_.streaming_tile_bytes;
    const int usual =
        has_totals() ? max_row_threads : measured_.walked_row_threads / (halves ? 2 : 1);
    const int useful = 1 << smaller(high + floor_log2(band_rows_), 10);
    dims.threads = larger(smaller(usual, useful), 1 << larger(high, warp_log2));
    map.team = {0, high, dims.threads, dims.cluster, types_.summary_bytes, types_.updated != 0};
    map.pieces = divider_for(dims.cluster);
    map.team_items = static_cast<uint32_t>(form_.packet_items * dims.cluster << high);
    map.prefetch_mask = (1 << ceil_log2(divide_up(packets, dims.cluster << high))) - 1;
    return needed;
  }

  /// False if the teams do not suit them.
  bool skip_gaps() {
    map.line_log2 = ceil_log2(gaps_.line);
    map.gap = static_cast<int>(gaps_.gap);
    const bool suits =
        map.team_items % gaps_.line == 0 && (gaps_.line | gaps_.gap) % form_.packet_items == 0;
    map.team_items += (map.team_items >> map.line_log2) * static_cast<uint32_t>(map.gap);
    return suits || map.gap == 0;
  }

  void lay_out() {
    map.whole_cells = round_up(map.team.shared_bytes(), 16);
    map.each_cells = round_up(map.whole_cells + warp_of(dims.threads) * types_.whole_bytes, 16);
    const int cells = form_.packets * form_.packet_items * (dims.threads + 1);
    dims.shared_bytes = round_up(map.each_cells + cells * types_.each_bytes, 128);
  }

  /// Whether shared memory may serve better. That takes a large call, and has no kernel for totals.
  [[nodiscard]] bool may_stage(int needed) const {
    const int64_t blocks = int64_t{rows()} * needed / map.team.per_block;
    return !has_totals() && gaps_.gap == 0 && types_.regular.packet_items > 0 &&
           blocks > int64_t{device_.multiprocessors} * measured_.walked_cluster_blocks;
  }

  /// It does for long rows, and for short ones that a team cannot share evenly.
  [[nodiscard]] bool is_better_staged(int needed) const {
    const bool is_odd =
        stores_wide_ && row_packets() < 8 && map.fuller > 0 && !fit_.has_addressed();
    return (needed > 1 || is_odd) && may_stage(needed);
  }

  /// In a band.
  [[nodiscard]] LOCKSTEP_FRUGAL int wanted_walkers(int registers) const {
    const int tiles = divide_up(band_rows_, map.team.per_block);
    if (has_totals()) {
      const int by_registers = multiprocessor_registers / round_up(larger(registers, 32), 8);
      const int resident =
          smaller(by_registers / dims.threads, 2 * max_planned_shared / dims.shared_bytes);
      // A second, thin wave would take as long as the first. Clusters cannot quite fill the GPU.
      const int wave = device_.multiprocessors * resident * (dims.cluster > 2 ? 7 : 8) / 8;
      return smaller(wave / dims.cluster / map.bands, tiles);
    }
    const int bytes = registers > measured_.light_registers ? measured_.prefetching_thread_bytes
                                                            : measured_.walked_thread_bytes;
    const int ample = tiles / (device_.multiprocessors * measured_.walked_row_blocks);
    return divide_up(tiles,
                     larger(smaller(bytes / larger(packet_bytes_ * map.packets, 1), ample), 1));
  }

  /// The most in a band. One needs no partials for its columns.
  [[nodiscard]] int64_t affordable_walkers() const {
    const int64_t partials =
        has_totals() ? (room_ - whole_bytes(most_blocks())) / types_.each_bytes : largest_count;
    return smaller(most_blocks() / dims.cluster / map.bands,
                   larger<int64_t>(partials / map.length / map.bands, 1));
  }

  [[nodiscard]] int64_t most_pieces() const {
    return smaller<int64_t>(device_.cluster_blocks, most_blocks() / map.bands);
  }

  [[nodiscard]] int64_t most_blocks() const {
    return detail::most_blocks_within(room_, types_.whole_bytes, measured_);
  }

  [[nodiscard]] int64_t whole_bytes(int64_t blocks) const {
    return blocks > 1 ? round_up<int64_t>(blocks * types_.whole_bytes, 16) : 0;
  }

  /// Numbers the rows of a round. The axes of a band come first.
  LOCKSTEP_FRUGAL void fill_table() {
    const box<K>& space = fit_.space;
    // A team's next index lies in the cache line of its last, if its rows are neighbours. Narrow
    // teams need their neighbours for wide accesses.
    const bool follows = has_indices_ && map.team.size >= measured_.following_teammates;
    map.round_rows = follows ? 1 : map.abreast;
    int rank = 0;
    for (const unsigned axes : {~kept_, kept_}) {
      for (int axis = 1; axis < space.rank; ++axis) {
        if ((axes >> axis & 1) != 0) {
          auto& entry = map.rows.axes[rank++];
          entry.extent = divider_for(axis == walked_ ? map.abreast : space.extents[axis]);
          for (int k = 0; k < K; ++k) {
            entry.step.of[k] = static_cast<uint32_t>(space.strides[k][axis] *
                                                     (axis == walked_ && follows ? map.rounds : 1));
          }
          entry.step.of[K] = axis != walked_ ? 0 : follows ? static_cast<uint32_t>(map.rounds) : 1;
        }
      }
    }
    map.has_one_axis = rank <= 1;
    map.rows.rank = larger(rank, 3);
    for (int k = 0; k < K; ++k) {
      map.item_steps.of[k] = static_cast<uint32_t>(space.strides[k][0]);
      map.round_steps.of[k] = static_cast<uint32_t>(space.strides[k][walked_] * map.round_rows);
    }
  }

  packet_fit<K> fit_;
  row_gaps gaps_;
  const row_types& types_;
  const device_facts& device_;
  tuning measured_;
  int64_t room_;
  unsigned kept_;
  row_form form_;
  int walked_ = 0;
  int band_rows_ = 1;
  int packet_bytes_ = 0; // of the operands that stream
  bool has_indices_ = false;
  bool stores_wide_ = false; // whether an output's packet fills an access
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_WALK_PLAN_HPP
