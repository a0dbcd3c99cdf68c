// Plans a call over rows across axes. They are held in the shared memory of a block or a cluster if
// they fit. Else each pass streams them, and the pieces of a few rows meet in scratch.
#ifndef LOCKSTEP_DETAIL_ACROSS_PLAN_HPP
#define LOCKSTEP_DETAIL_ACROSS_PLAN_HPP

#include "../rows/plan.hpp"
#include "front.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
class across_planner {
public:
  route path = route::across_items;
  grid dims{};
  across_shape map;
  /// What is carried is relayed.
  scratch_parts scratch;

  /// `packets` is the form of that kernel, if the call has it.
  across_planner(const box<K>& space, int row_axes, roster<strided_facts> operands,
                 const row_types& types, const row_form& packets, int64_t room,
                 const device_facts& device)
      : cut_(space, row_axes, operands), operands_(operands), types_(types), device_(device),
        measured_(tuning_for(device)), room_(room), length_(space.count_of((1U << row_axes) - 1)),
        item_bytes_(cut_.item_bytes()) {
    const int64_t busy = int64_t{device.multiprocessors} * measured_.busy_row_threads;
    const int64_t even = smaller(space.count, longest_span >> 16) * item_bytes_ / busy;
    thread_bytes_ = static_cast<int>(smaller<int64_t>(
        larger<int64_t>(even, measured_.min_thread_bytes), measured_.across_thread_bytes));
    if (packets.packet_items == 0 || !plan(packets)) {
      fits_ = plan({});
    }
  }

  /// Whether 31 bits number the strands and the blocks.
  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] int cluster() const { return dims.cluster; }
  [[nodiscard]] int launches() const { return map.partials > 0 ? 2 * types_.passes + 1 : 1; }

  /// Gives that launch its pieces and blocks.
  LOCKSTEP_FRUGAL void prepare(int launch) {
    const bool maps = launch == launches() - 1;
    int64_t pieces = pieces_;
    if (launch % 2 != 0) {
      pieces = divide_up(map.tile_rows, warp_of(dims.threads));
    } else if (maps && (map.partials > 0 || (types_.passes == 0 && types_.updated == 0))) {
      pieces = smaller<int64_t>(divide_up(chunks_, measured_.mapped_chunks),
                                max_blocks / cut_.tiles.count);
    }
    map.launch = launch;
    map.pieces = divider_for(pieces);
    map.chunks = static_cast<int>(divide_up<int64_t>(chunks_, pieces));
    map.plan.tiles = map.jobs = static_cast<int>(cut_.tiles.count * pieces);
    dims.blocks =
        smaller<int64_t>(map.jobs, maps ? most_blocks() / map.cluster * map.cluster : max_blocks);
    map.plan.blocks = static_cast<int>(dims.blocks);
  }

  template <route Path>
  [[nodiscard]] LOCKSTEP_FRUGAL auto tiles() const {
    using offset = stl::conditional_t<has_across_packets(Path), uint32_t, uint64_t>;
    tiling<across_map<K, offset>> result{path, dims, {map, {}, {}, {}, {}, {}}};
    across_map<K, offset>& own = result.map;
    ::memcpy(own.tracks, cut_.tracks, sizeof own.tracks);
    own.front.fill(cut_.front);
    own.tiles.fill(cut_.tiles);
    box<K> starts = cut_.levels;
    starts.pad_to(1);
    starts.extents[walked_] = abreast_;
    own.starts.axes[walked_].step.of[K] = 1;
    own.starts.fill(starts);
    for (int k = 0; k < K; ++k) {
      own.round_steps.of[k] =
          static_cast<offset>(starts.strides[k][walked_]) * static_cast<offset>(abreast_);
      own.tracks[k].moves = starts.strides[k][walked_] != 0;
    }
    return result;
  }

private:
  [[nodiscard]] int64_t most_blocks() const {
    return detail::most_blocks_within(room_, types_.whole_bytes, measured_);
  }
  [[nodiscard]] int seats() const { return static_cast<int>(cut_.front.count) / cut_.packet_items; }
  [[nodiscard]] bool mixes_rows() const { return cut_.unit % cut_.packet_items != 0; }
  [[nodiscard]] int relayed_bytes() const { return round_up(types_.summary_bytes, 16); }

  /// Rows that are held have runs as long as they can afford.
  LOCKSTEP_FRUGAL bool plan(const row_form& form) {
    const int items = larger(form.packet_items, 1);
    const int64_t most_items = smaller(measured_.across_threads * items,
                                       measured_.most_front_bytes / types_.summary_bytes);
    // The rows that give each thread about its rounds.
    const int rounds = wanted_rounds(items);
    const int64_t filling = cut_.lies_across()
                                ? measured_.across_threads / parts_of(length_, rounds) * items
                                : measured_.across_threads * rounds * items / length_;
    const auto lay = [&](int run_bytes, int64_t rows, int64_t most_rows) {
      return cut_.lay(form, types_.updated, {run_bytes, rows, most_rows, most_items}) &&
             cut_.tiles.count <= max_blocks / max_cluster_blocks;
    };
    for (const int limit : {measured_.piece_shared_bytes, max_planned_shared}) {
      for (const int run_bytes : {measured_.across_bytes, measured_.short_across_bytes}) {
        if (!lay(run_bytes, filling, most_items)) {
          return false;
        }
        if (hold(smaller(limit, device_.shared_bytes))) {
          return conclude();
        }
      }
    }
    return lay(measured_.streamed_across_bytes, 1, measured_.across_threads) && stream() &&
           conclude();
  }

  [[nodiscard]] int64_t most_pieces() const {
    const int64_t by_joins =
        types_.passes == 0 ? 1
        : mixes_rows()     ? smaller<int64_t>(measured_.most_exchanged_rows / cut_.tile_rows,
                                              measured_.most_exchanged_items / cut_.front.count)
                           : max_cluster_blocks;
    return larger<int64_t>(
        smaller(smaller<int64_t>(device_.cluster_blocks, most_blocks()), by_joins), 1);
  }

  bool hold(int limit) {
    const int64_t levels = cut_.levels.count;
    if (levels > int64_t{max_cluster_blocks} * max_row_threads * most_rounds) {
      return false;
    }
    const int piece_bytes = measured_.across_threads * measured_.across_thread_bytes;
    const int64_t bytes = cut_.front.count * levels * item_bytes_;
    // A few rows spread over more multiprocessors than they need.
    const int64_t spread =
        smaller(device_.multiprocessors / cut_.tiles.count, bytes / measured_.min_piece_bytes);
    const int64_t needed = 4 * bytes <= 3 * limit ? 1 : divide_up<int64_t>(bytes, piece_bytes);
    pieces_ = smaller(smaller(larger(needed, spread), most_pieces()), levels);
    if (2 * pieces_ * cut_.tiles.count < device_.multiprocessors && bytes > pieces_ * piece_bytes) {
      return false;
    }
    choose_axis(wanted_rounds(cut_.packet_items));
    const int64_t beside = levels / extent();
    const int64_t wanted =
        larger<int64_t>(divide_up(beside * abreast_, pieces_), measured_.min_row_threads / seats());
    const int64_t threads = seats() * smaller<int64_t>(wanted, max_row_threads / seats());
    // As many strands as the block's warps have room for.
    const int64_t room = round_up<int64_t>(threads, warp_size) / seats() * pieces_ / beside;
    abreast_ = room >= extent() ? extent() : room > grain() ? room - room % grain() : room;
    if (abreast_ * most_rounds < extent()) {
      return false;
    }
    shape_block(divide_up(beside * abreast_, pieces_), 0);
    chunks_ = static_cast<int>(pieces_);
    map.is_alone =
        pieces_ == 1 && cut_.front.count == cut_.tile_rows && count_of(map.teammates) == 1;
    return lay_out(static_cast<int>(pieces_)) <= limit;
  }

  bool stream() {
    map.is_alone = false;
    for (int rounds = wanted_rounds(cut_.packet_items); rounds > 0; rounds /= 2) {
      choose_axis(rounds);
      const int64_t strands = cut_.levels.count / extent() * abreast_;
      if (strands > box<K>::narrow_limit / 2) {
        return false;
      }
      shape_block(smaller<int64_t>(larger(measured_.across_threads / seats(), 1), strands),
                  cut_.tile_rows);
      if (lay_out(1) <= device_.shared_bytes) {
        chunks_ = divide_up(map.strands, count_of(map.teammates));
        plan_relay();
        return true;
      }
    }
    return false;
  }

  /// Cuts the rows to fill the GPU, as far as the scratch has room for their totals.
  void plan_relay() {
    int saved = 0;
    for (int k = 0; k < operands_.inputs; ++k) {
      saved += (types_.updated & only(k)) != 0 ? front_bytes(k) : 0;
    }
    const int piece_bytes = types_.passes * cut_.tile_rows * relayed_bytes();
    const int64_t wanted =
        divide_up(int64_t{device_.multiprocessors} * measured_.relayed_blocks, cut_.tiles.count);
    const int64_t affordable =
        piece_bytes == 0 ? 1 : (room_ / 2 / cut_.tiles.count - saved) / piece_bytes;
    pieces_ = larger<int64_t>(smaller<int64_t>(smaller(wanted, affordable), chunks_), 1);
    pieces_ = divide_up<int64_t>(chunks_, divide_up<int64_t>(chunks_, pieces_));
    if (pieces_ > 1) {
      map.partials = static_cast<int>(pieces_);
      map.relayed_bytes = saved + map.partials * piece_bytes;
      for (int k = 0; k < operands_.inputs; ++k) {
        if ((types_.updated & only(k)) != 0) {
          cut_.tracks[k].saved = stl::exchange(map.first_total, map.first_total + front_bytes(k));
        }
      }
    }
  }

  [[nodiscard]] int front_bytes(int k) const {
    return round_up(static_cast<int>(cut_.front.count) * operands_[k].size, 16);
  }

  [[nodiscard]] int wanted_rounds(int packet_items) const {
    return smaller(larger(thread_bytes_ / (packet_items * item_bytes_), 1), most_rounds / 2);
  }

  /// Of about this size.
  static int64_t parts_of(int64_t count, int size) {
    return larger<int64_t>((count + size / 2) / size, 1);
  }

  [[nodiscard]] int64_t extent() const {
    return cut_.levels.rank > 0 ? cut_.levels.extents[walked_] : 1;
  }

  /// The fewest strands side by side that fill a line of the cache, where they are neighbours.
  [[nodiscard]] int64_t grain() const {
    return walked_ > 0 ? 1
                       : larger(cache_line_bytes / (seats() * cut_.packet_items * item_bytes_), 1);
  }

  /// Strands go along the slowest axis that has so many rounds, or else along the longest.
  void choose_axis(int rounds) {
    walked_ = 0;
    for (int axis = 1; axis < cut_.levels.rank; ++axis) {
      walked_ = cut_.levels.extents[axis] >= smaller<int64_t>(extent(), rounds) ? axis : walked_;
    }
    abreast_ = smaller(round_up(parts_of(extent(), rounds), grain()), extent());
  }

  void shape_block(int64_t teammates, int least_threads) {
    map.teammates = divider_for(teammates);
    map.strands = static_cast<int>(cut_.levels.count / extent() * abreast_);
    map.rounds = static_cast<int>(divide_up(extent(), abreast_));
    map.fuller = static_cast<int>(extent() - (map.rounds - 1) * abreast_);
    dims.threads =
        round_up(larger(seats() * static_cast<int>(teammates), least_threads), warp_size);
  }

  /// Returns the bytes of shared memory.
  int lay_out(int cluster) {
    const int teammates = count_of(map.teammates);
    int used = barrier_bytes;
    const auto place = [&used](int bytes) {
      return stl::exchange(used, round_up(used + bytes, 128));
    };
    map.cluster = dims.cluster = cluster;
    const int line =
        (mixes_rows() ? static_cast<int>(cut_.front.count) : seats()) * types_.summary_bytes;
    map.cell_bytes = map.is_alone || types_.passes == 0
                         ? 0
                         : larger(smaller(line * teammates, measured_.across_cell_bytes), line);
    map.whole_cells = place(warp_of(max_row_threads) * types_.whole_bytes);
    map.cells = place(map.cell_bytes);
    const int letters =
        cluster > 1 ? cut_.tile_rows * cluster * round_up(types_.summary_bytes, 4) : 0;
    map.letters = place(letters);
    map.second_letters =
        types_.passes > 1 || types_.whole_bytes > 0 ? place(letters) - map.letters : 0;
    for (int k = 0; k < operands_.inputs; ++k) {
      across_track& own = cut_.tracks[k];
      const int bytes = static_cast<int>(cut_.front.count) * operands_[k].size;
      own.round_bytes = own.way == supply::staged ? bytes * teammates : 0;
      own.start = place(own.way == supply::kept ? bytes : own.round_bytes * map.rounds);
    }
    return dims.shared_bytes = used;
  }

  bool conclude() {
    const int period = cut_.unit * cut_.tile_rows;
    const int unit_cells = mixes_rows() ? cut_.unit : cut_.unit / cut_.packet_items;
    path = cut_.packet_items == 1 ? route::across_items
           : mixes_rows()         ? route::across_columns
                                  : route::across_rows;
    map.is_even = cut_.front.rank == 0 || cut_.front.extents[0] % cut_.packet_items == 0;
    map.seats = divider_for(seats());
    map.unit = divider_for(cut_.unit);
    map.period = divider_for(period);
    map.tile_rows = cut_.tile_rows;
    map.last_rows = cut_.last_rows;
    map.slices = divider_for(cut_.slices);
    map.abreast = divider_for(map.cluster > 1 ? 1 : cut_.slices);
    map.unit_cells = divider_for(unit_cells);
    map.repeats = static_cast<int>(cut_.front.count) / period;
    const int cells = larger(unit_cells * map.repeats * count_of(map.teammates), map.cluster);
    map.joiners_log2 =
        floor_log2(larger(smaller(smaller(dims.threads / cut_.tile_rows, cells), warp_size), 1));
    prepare(launches() - 1);
    scratch.carried = cut_.tiles.count * map.relayed_bytes;
    scratch.whole = map.plan.whole_partials() * types_.whole_bytes;
    LOCKSTEP_EXPECT(scratch.bytes() <= room_, "the partials fit the room");
    LOCKSTEP_EXPECT(chunks_ == map.cluster || map.tile_rows <= dims.threads >> map.joiners_log2,
                    "a thread keeps one total from chunk to chunk");
    return true;
  }

  across_front<K> cut_;
  roster<strided_facts> operands_;
  const row_types& types_;
  const device_facts& device_;
  tuning measured_;
  int64_t room_;
  int64_t length_;
  int item_bytes_;
  int thread_bytes_ = 1;
  int walked_ = 0;      // an axis of the levels
  int64_t abreast_ = 1; // strands along it, whose rounds lie so far apart
  int64_t pieces_ = 1;  // in the passes of the summaries
  int chunks_ = 1;      // of a tile
  bool fits_ = true;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_PLAN_HPP
