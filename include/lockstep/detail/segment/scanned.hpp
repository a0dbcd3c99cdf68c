// The kernel for segments that run along memory. A block works one column of a share, window by
// window, and the steps hardly depend on how long the segments are:
//
//   1. Threads take the segments in turn, and flag the cells where theirs start.
//   2. If an input needs that, each segment's number is spread over its cells.
//   3. The op's results go into cells, which are scanned. A warp without a start just adds them up.
//   4. The threads of step 1 conclude the segments that have ended.
#ifndef LOCKSTEP_DETAIL_SEGMENT_SCANNED_HPP
#define LOCKSTEP_DETAIL_SEGMENT_SCANNED_HPP

#include "../core/widths.hpp"
#include "../walk/mover.hpp"
#include "cell.hpp"
#include "window.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What a block knows of its job. It stays in shared memory, which spares each thread 20 registers.
template <class Map, class Eaches>
struct scanned_share {
  using position = typename Map::position;

  share_start starts[2];
  offsets<Map::tracks, uint64_t> place; // of the column, and of the first segment
  int ending;                           // the segments that end in the share
  int present;                          // and the one that may go on after it
  position first;
  position end;
  int first_cell;
  /// What the windows so far have of a segment that goes on. They take turns with the two.
  cascade<Eaches> carried[2];

  /// For one thread, once the starts are known. Returns whether those are sound.
  LOCKSTEP_DEVICE bool set_up(const Map& map, uint64_t column) {
    const share_start from = starts[0];
    const share_start to = starts[1];
    const bool sound = !map.is_astray(from, to);
    place = map.moved(map.column_axes.locate(column), 0, from.segment);
    ending = sound ? static_cast<int>(to.segment - from.segment) : 0;
    present = ending + (from.segment + ending < map.bounds.count ? 1 : 0);
    first = static_cast<position>(from.item);
    end = present > 0 ? larger(static_cast<position>(to.item), first) : first;
    first_cell = static_cast<int>((place.of[Map::tracks - 1] + first + map.phase) & map.cut_mask);
    return sound;
  }
};

/// One thread's part in a job.
template <class Policy, class Map, class Operands>
class share_scanner {
  using Eaches = eaches_of<Operands>;
  using total = typename Eaches::total;
  using cells = typename Policy::cells;
  using cell = typename cells::cell;
  using position = typename Map::position;
  using share_type = scanned_share<Map, Eaches>;
  static constexpr int V = Policy::packet_items;
  static constexpr int run = Policy::run;
  static constexpr int warp_cells = warp_size * run;
  using tile_type = window_tile<Map, Operands, V, run>;
  static_assert(size_of<share_type> <= Policy::flags_at);

  /// One of the share's segments, by its number there.
  struct cursor {
    int number;
    position begin;
    position end;
  };

public:
  LOCKSTEP_DEVICE share_scanner(const Map& map, const Operands& operands, char* shared)
      : map_(map), join_(Eaches::among(operands)), shared_(shared) {}

  template <class Group, class Op, class AddWhole>
  LOCKSTEP_DEVICE bool work(Group& group, const Operands& operands, Op& op, uint64_t job,
                            const AddWhole& add_whole) {
    const auto [number, column] = map_.units.divmod(job);
    map_.find_starts(group, number, 2, share().starts);
    flags().clear(group.thread);
    group.sync_threads();
    if (group.thread == 0) {
      sound_ = share().set_up(map_, column);
    } else if (Eaches::any && map_.cuts.seams != nullptr && column == 0 &&
               group.thread == warp_size) {
      map_.note_seam(number, share().starts[0], share().starts[1]);
    }
    group.sync_threads();
    first_ = share().first;
    first_cell_ = share().first_cell;
    next_ = segment_at(group.thread, own_offsets(), share().present);
    LOCKSTEP_NO_UNROLL
    do {
      end_ = first_ +
             smaller(share().end - first_, static_cast<position>(tile_type::cells - first_cell_));
      work_window(group, operands, op, add_whole);
      group.sync_threads();
      end_segments(job);
      first_ = end_;
      first_cell_ = 0;
    } while (first_ < share().end);
    return sound_;
  }

private:
  /// Steps 1 to 3.
  template <class Group, class Op, class AddWhole>
  LOCKSTEP_DEVICE void work_window(Group& group, const Operands& operands, Op& op,
                                   const AddWhole& add_whole) {
    const int own_cell = warp_of(group.thread) * warp_cells;
    const bool is_full = own_cell >= first_cell_ && own_cell + warp_cells <= cell_of(end_);
    tile_type tile{{},
                   map_,
                   map_.moved(share().place, first_, 0),
                   owners(),
                   static_cast<uint32_t>(share().present - 1),
                   first_cell_,
                   static_cast<int>(end_ - first_)};
    auto work = detail::bind_operands<Policy, Op>(operands, tile, nullptr);
    if constexpr (decltype(work)::item::valid) {
      static_assert(stl::is_same_v<cells, cell_rule<Eaches, decltype(work)::skips>>);
      const uint32_t starts = find_starts(group);
      const bool in_cells = needs_cells(group, starts, is_full);
      detail::fetch_staged(group, work);
      if (map_.is_regular && is_full) {
        tile.has_packets = true;
        if (cells::is_flagged && in_cells) { // in a loop of its own, no join tests a flag
          work_items<V, Policy::depth>(group, tile, work, op, true);
        } else {
          work_items<V, Policy::depth>(group, tile, work, op, in_cells);
        }
      } else if (own_cell < cell_of(end_) && tile.items > 0) {
        work_items<1, Policy::single_depth>(group, tile, work, op, in_cells);
      }
      detail::flush_staged(group, work);
      work.conclude(group);
      add_whole(work.movers);
      if constexpr (Eaches::any) {
        group.sync_warp();
        const uint32_t breaks = is_full ? starts : starts | edges_of(group.thread);
        const cell own = in_cells ? totals().scan_run(group.thread, breaks, cells{join_})
                                  : cells::of(Eaches::joined(work.movers));
        totals().join_runs(group, own, breaks != 0, cells{join_});
      }
    }
  }

  /// Steps 1 and 2. Returns the flags of this thread's run.
  template <class Group>
  LOCKSTEP_DEVICE uint32_t find_starts(Group& group) const {
    flag_starts();
    group.sync_threads();
    const uint32_t starts = flags().of(group.thread);
    if (starts != 0) {
      flags().clear(group.thread);
    }
    if constexpr (Operands::reads_segment) {
      owners().spread(group, starts);
      group.sync_warp();
    }
    return starts;
  }

  /// The cells of a thread's run that have no item, or the window's first. As starts, they are
  /// never joined to those before them.
  LOCKSTEP_DEVICE uint32_t edges_of(int thread) const {
    const auto from = [thread](int at) {
      return ~0U << smaller(larger(at - thread * run, 0), run);
    };
    return (~from(first_cell_ + 1) | from(cell_of(end_))) & ~(~0U << run);
  }

  /// Whether this warp's results go into cells. If it lacks some items, it clears those first.
  template <class Group>
  LOCKSTEP_DEVICE bool needs_cells([[maybe_unused]] Group& group, [[maybe_unused]] uint32_t starts,
                                   [[maybe_unused]] bool is_full) const {
    if constexpr (Eaches::any) {
      if (!is_full) {
        totals().template store<run>(group.thread * run,
                                     [&](int /*j*/) { return cells::of(join_.identity()); });
      }
      group.sync_warp();
      return group.votes(starts > (lane_of(group.thread) == 0 ? 1U : 0U)) != 0 || !is_full;
    } else {
      return false;
    }
  }

  LOCKSTEP_DEVICE void flag_starts() const {
    const position end = end_;
    const auto* const bounds = own_offsets();
    const int present = share().present;
    LOCKSTEP_NO_UNROLL
    for (cursor own = next_; own.begin < end;
         own = segment_at(own.number + segment_threads, bounds, present)) {
      if (own.number + prefetched_segments < present) {
        ptx::prefetch(bounds + own.number + prefetched_segments);
      }
      const position begin = larger(own.begin, first_);
      const position stop = smaller(own.end, end);
      if (begin >= stop) {
        continue;
      }
      int at = cell_of(begin);
      LOCKSTEP_NO_UNROLL
      do { // the spread needs the start of each warp too
        flags().set(at);
        if constexpr (Operands::reads_segment) {
          owners()[at] = static_cast<uint32_t>(own.number);
        }
        at = (at | (warp_cells - 1)) + 1;
      } while (Operands::reads_segment && at < cell_of(stop));
    }
  }

  /// A warp works the items of its own cells, in packets of `Items`. Their results stay in the
  /// accumulators, unless they go `in_cells`.
  template <int Items, int Depth, class Group, class Work, class Op>
  LOCKSTEP_DEVICE void work_items(Group& group, const tile_type& tile, Work& work, Op& op,
                                  bool in_cells) const {
    const int first = warp_of(group.thread) * (warp_cells / Items) + lane_of(group.thread);
    const auto deposit = [&]([[maybe_unused]] const auto& spot) {
      if constexpr (Eaches::any) {
        if (in_cells) {
          totals().template store<Items>(
              spot.cell, [&](int j) { return cells::of(Eaches::accumulator(work.movers, j)); });
          Eaches::clear(work.movers);
        }
      }
    };
    LOCKSTEP_NO_UNROLL
    for (int done = 0; done < run / Items; done += Depth) {
      detail::work_eager_round<Items, Depth>(tile, work, op, first + done * warp_size, warp_size,
                                             deposit);
    }
  }

  /// The share's last window ends all its segments, whatever their offsets, so that each is
  /// checked.
  LOCKSTEP_DEVICE void end_segments(uint64_t job) {
    const position end = end_;
    const auto* const bounds = own_offsets();
    const int ending = share().ending;
    const int present = share().present;
    const bool is_last = end == share().end;
    const position reach = is_last ? ~position{0} : end;
    const auto part_in_window = [&] {
      const position stop = smaller(next_.end, end);
      const position begin = larger(next_.begin, first_);
      return begin < stop ? totals().total(cell_of(begin), cell_of(stop), cells{join_})
                          : join_.identity();
    };
    LOCKSTEP_NO_UNROLL
    while (next_.number < ending && next_.end <= reach) {
      const cursor after = segment_at(next_.number + segment_threads, bounds, present);
      sound_ =
          map_.bounds.check(bounds - map_.bounds.offsets + next_.number, next_.begin, next_.end) &&
          sound_;
      if constexpr (Eaches::any) {
        conclude(part_in_window(), job);
      }
      next_ = after;
    }
    if constexpr (Eaches::any) {
      const bool has_tail = is_last && next_.number == ending && map_.cuts.seams != nullptr;
      if (next_.begin < end || has_tail) {
        cascade<Eaches> sum = is_carried() ? share().carried[turn()] : cascade<Eaches>(join_);
        sum.add(join_, part_in_window());
        share().carried[1 - turn()] = sum;
        if (has_tail) {
          static_cast<total*>(map_.cuts.tails)[job] = sum.sum(join_);
        }
      }
    }
  }

  LOCKSTEP_DEVICE void conclude(total sum, uint64_t job) const {
    if (next_.begin < first_) {
      sum = is_carried() ? join_(share().carried[turn()].sum(join_), sum) : sum;
      if (next_.begin < share().first && map_.cuts.seams != nullptr) {
        static_cast<total*>(map_.cuts.heads)[job] = sum;
        return;
      }
    }
    offsets<Map::tracks, uint64_t> place = share().place;
    place.advance(static_cast<uint32_t>(next_.number), map_.segment_steps);
    join_.conclude(sum, {}, 0, place, static_cast<int64_t>(next_.end - next_.begin));
  }

  /// Whether the window before this one had items of the thread's next segment.
  LOCKSTEP_DEVICE bool is_carried() const { return larger(next_.begin, share().first) < first_; }
  LOCKSTEP_DEVICE int turn() const {
    return static_cast<int>((first_ - static_cast<position>(first_cell_)) / tile_type::cells % 2);
  }

  /// One that the share lacks lies beyond every window.
  template <class Offset>
  static LOCKSTEP_DEVICE cursor segment_at(int number, const Offset* bounds, int present) {
    return number < present ? cursor{number, Map::list::read(bounds + number),
                                     Map::list::read(bounds + number + 1)}
                            : cursor{number, ~position{0}, ~position{0}};
  }

  LOCKSTEP_DEVICE int cell_of(position item) const {
    return static_cast<int>(item - first_) + first_cell_;
  }

  LOCKSTEP_DEVICE auto* own_offsets() const {
    return map_.bounds.offsets + share().starts[0].segment;
  }
  LOCKSTEP_DEVICE share_type& share() const { return *reinterpret_cast<share_type*>(shared_); }
  LOCKSTEP_DEVICE window_flags<run> flags() const { return {shared_ + Policy::flags_at}; }
  LOCKSTEP_DEVICE window_cells<uint32_t, run> owners() const {
    return {shared_ + Policy::owners_at};
  }
  LOCKSTEP_DEVICE window_cells<cell, run> totals() const { return {shared_ + Policy::totals_at}; }

  const Map& map_;
  Eaches join_;
  char* shared_;
  bool sound_ = true;
  position first_ = 0; // of the window
  position end_ = 0;
  int first_cell_ = 0;
  cursor next_{};
};

/// With Skips, a predicate may leave items without results.
template <class Operands, bool Skips>
struct scanned_segment_policy : policy_base<route::scanned_segments> {
  using schedule = segment_schedule;
  using Eaches = eaches_of<Operands>;
  using cells = cell_rule<Eaches, Skips>;
  static constexpr element_sizes sizes = detail::sizes_of<Operands>();
  static constexpr int run = scanned_run(sizes.input_bytes, cells::cell_bytes);
  /// Neighbouring threads had best gather neighbouring items.
  static constexpr int packet_items =
      Operands::addresses ? 1 : sizes.packet_items(sizes.widest, run);
  static constexpr int depth =
      scanned_packets_in_flight(packet_items * sizes.input_bytes, run / packet_items);
  static constexpr int single_depth = scanned_packets_in_flight(2 * sizes.input_bytes, run);
  static constexpr residency resident{
      segment_threads, Operands::slot_count == 2 && Eaches::any && !Operands::addresses
                           ? resident_scanning_blocks(sizes.input_bytes, Eaches::total_bytes)
                           : 0};

  /// A map has one more track than its operands, and offsets of 64 bits at most.
  static constexpr int flags_at = round_up(
      size_of<scanned_share<segment_map<Operands::track_count + 1, int64_t>, Eaches>>, 128);
  static constexpr int owners_at = flags_at + window_flags<run>::bytes;
  static constexpr int totals_at =
      owners_at + (Operands::reads_segment ? window_cells<uint32_t, run>::bytes : 0);
  static constexpr int shared_bytes =
      larger(totals_at + (Eaches::any ? window_cells<typename cells::cell, run>::bytes : 0),
             warp_cell_bytes<wholes_of<Operands>>);

  template <int Slot, class T, class Tile>
  static LOCKSTEP_DEVICE even_mover<T, Slot, Tile> carry(T* data, const Tile& tile,
                                                         char* /*shared*/) {
    return {{}, data + tile.base(Slot), tile};
  }

  template <class Group, class Map, class Op, class AddWhole>
  static LOCKSTEP_DEVICE bool work(Group& group, const Map& map, const Operands& operands, Op& op,
                                   uint64_t job, const AddWhole& add_whole) {
    return share_scanner<scanned_segment_policy, Map, Operands>(map, operands, group.shared)
        .work(group, operands, op, job, add_whole);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_SCANNED_HPP
