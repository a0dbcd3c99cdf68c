// The kernel for segments that lie across memory, such as bags of rows. A thread keeps one packet
// of columns, and walks down the items of a share. It has all terms of its totals there.
#ifndef LOCKSTEP_DETAIL_SEGMENT_WALKED_HPP
#define LOCKSTEP_DETAIL_SEGMENT_WALKED_HPP

#include "../core/widths.hpp"
#include "../walk/mover.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The next few items of one segment. To movers it is no walk: they would take those for all its
/// rounds.
template <class Operands, int K, int V>
struct segment_walk_tile : even_tile<K, uint64_t> {
  struct spot_type : walk_spot<K, V, uint64_t> {
    bool valid;
  };
  static constexpr bool is_regular = true;
  static constexpr bool mixes_segments = false;

  int packets;

  LOCKSTEP_DEVICE spot_type packet(int k) const {
    return {{{}, after(k == 0 ? 0 : smaller(k, packets - 1), stl::make_integer_sequence<int, K>{})},
            k == 0 || k < packets};
  }

  LOCKSTEP_DEVICE void pass() {
    this->first = after(packets, stl::make_integer_sequence<int, K>{});
  }

  static LOCKSTEP_DEVICE int64_t by_segment(int k, const spot_type& spot, int /*j*/) {
    return spot.at(static_cast<size_t>(k));
  }

  /// The plan has seen to it for taken and added tensors.
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& /*spot*/) const {
    return (k < Operands::slot_count && Operands::element_bytes(k) > Operands::carried_bytes(k)) ||
           this->step(k) == 1;
  }
  LOCKSTEP_DEVICE spacing spacing_of(int k) const {
    return this->step(k) == 0 ? spacing::repeated : spacing::whole;
  }

private:
  /// Arrays and indices may have any step, since the packets do not lie along it.
  template <int... Track>
  LOCKSTEP_DEVICE offsets<K, uint64_t> after(int items,
                                             stl::integer_sequence<int, Track...>) const {
    return {{(this->first.of[Track] +
              (V > 1 && known_step<Operands, Track> == 0
                   ? 0
                   : static_cast<uint32_t>(items) * this->round_steps.of[Track]))...}};
  }
};

/// A thread's totals of one segment. Its accumulators take `most_rounds` terms in turn, and then go
/// to cascades in shared memory, which most segments never need.
template <class Eaches, int V>
class walked_totals {
  using total = typename Eaches::total;

public:
  static constexpr int bytes = Eaches::any ? V * segment_threads * size_of<cascade<Eaches>> : 0;

  LOCKSTEP_DEVICE walked_totals(const Eaches& all, char* shared, int thread)
      : join(all), cells_(reinterpret_cast<cascade<Eaches>*>(shared) + thread) {}

  template <class Movers>
  LOCKSTEP_DEVICE void set_aside(Movers& movers) {
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      cascade<Eaches> earlier = has_earlier_ ? cells_[j * segment_threads] : cascade<Eaches>(join);
      earlier.add(join, Eaches::accumulator(movers, j));
      cells_[j * segment_threads] = earlier;
    }
    has_earlier_ = true;
    Eaches::clear(movers);
  }

  /// Brings all back into the accumulators.
  template <class Movers>
  LOCKSTEP_DEVICE void gather(Movers& movers) {
    if (has_earlier_) {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        Eaches::template set_accumulator<0>(
            movers, j, join(cells_[j * segment_threads].sum(join), Eaches::accumulator(movers, j)));
      }
    }
    has_earlier_ = false;
  }

  template <class Movers>
  static LOCKSTEP_DEVICE void leave(const Movers& movers, void* partials, uint64_t unit) {
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      (static_cast<total*>(partials) + unit * V)[j] = Eaches::accumulator(movers, j);
    }
  }

  Eaches join;

private:
  cascade<Eaches>* cells_;
  bool has_earlier_ = false;
};

/// Whether an operand is no view target, or one whose totals can be stored as packets.
template <class Operand>
inline constexpr bool stores_in_packets = true;
template <class T, class Rule>
inline constexpr bool stores_in_packets<total_operand<T, Rule, scope::each, true>> =
    stl::is_scalar_v<T> || is_half<T>;

template <int Inputs, class Slots, class... Operands>
LOCKSTEP_HOST_DEVICE constexpr int
walked_segment_items(type_list<operand_list<Inputs, Slots, Operands...>>) {
  using all = operand_list<Inputs, Slots, Operands...>;
  constexpr element_sizes sizes = detail::sizes_of<all>();
  return ((Operands::bundle == 0 && !Operands::is_padded && stores_in_packets<Operands>) && ...)
             ? sizes.packet_items(sizes.widest,
                                  walked_total_bytes / larger(eaches_of<all>::total_bytes, 1))
             : 1;
}

template <route Path, class Operands>
struct walked_segment_policy : policy_base<Path> {
  using schedule = segment_schedule;
  using Eaches = eaches_of<Operands>;
  /// Left alone, the assembler saves registers by using the first loads before it starts the last.
  static constexpr residency resident{segment_threads, 1};
  static constexpr int packet_items =
      Path == route::walked_segments ? detail::walked_segment_items(type_list<Operands>{}) : 1;
  static constexpr bool possible = Path != route::walked_segments || packet_items > 1;
  static constexpr int depth =
      Path == route::compact
          ? 1
          : folded_packets_in_flight(packet_items * detail::sizes_of<Operands>().input_bytes);

  static constexpr int totals_at = round_up((segment_threads + 1) * size_of<share_start>, 128);
  static constexpr int shared_bytes =
      larger(totals_at + round_up(walked_totals<Eaches, packet_items>::bytes, 128),
             warp_cell_bytes<wholes_of<Operands>>);

  template <int Slot, class T, class Tile>
  static LOCKSTEP_DEVICE even_mover<T, Slot, Tile> carry(T* data, const Tile& tile,
                                                         char* /*shared*/) {
    return {{}, data, tile};
  }

  template <class Group, class Map, class Op, class AddWhole>
  static LOCKSTEP_DEVICE bool work(Group& group, const Map& map, const Operands& operands, Op& op,
                                   uint64_t job, const AddWhole& add_whole) {
    const uint64_t first_unit = job * segment_threads;
    const uint64_t last_unit =
        smaller(first_unit + segment_threads, map.shares.divisor() * map.units.divisor()) - 1;
    const uint64_t first_share = map.units.divide(first_unit);
    auto* const starts = reinterpret_cast<share_start*>(group.shared);
    map.find_starts(group, first_share,
                    static_cast<int>(map.units.divide(last_unit) - first_share) + 2, starts);
    group.sync_threads();

    const uint64_t unit = first_unit + static_cast<uint64_t>(group.thread);
    const auto [share, column] = map.units.divmod(smaller(unit, last_unit));
    const share_start from = starts[share - first_share];
    const share_start to = starts[share - first_share + 1];
    if (Eaches::any && map.cuts.seams != nullptr && column == 0 && unit <= last_unit) {
      map.note_seam(share, from, to);
    }
    segment_walk_tile<Operands, Map::tracks, packet_items> tile{
        {{},
         map.column_axes.axes[0].step,
         map.item_steps,
         map.moved(map.column_axes.locate(column * packet_items), from.item, from.segment)},
        0};
    auto work = detail::bind_operands<walked_segment_policy, Op>(operands, tile, nullptr);
    bool sound = true;
    if constexpr (decltype(work)::item::valid) {
      walked_totals<Eaches, packet_items> totals(Eaches::among(operands), group.shared + totals_at,
                                                 group.thread);
      detail::fetch_staged(group, work);
      if (unit <= last_unit) {
        sound = walk(map, from, to, unit, tile, work, op, totals, add_whole);
      }
      detail::flush_staged(group, work);
      work.conclude(group);
    }
    return sound;
  }

private:
  /// One loop for items and segments, so that threads of other shares stay in step. Returns whether
  /// the offsets were sound.
  template <class Map, class Tile, class Work, class Op, class Totals, class AddWhole>
  static LOCKSTEP_DEVICE bool walk(const Map& map, const share_start& from, const share_start& to,
                                   uint64_t unit, Tile& tile, Work& work, Op& op, Totals& totals,
                                   const AddWhole& add_whole) {
    using position = typename Map::position;
    const auto bound = [&map](int64_t k) { return map.bounds[smaller(k, map.bounds.count)]; };
    bool sound = !map.is_astray(from, to);
    int ending = sound ? static_cast<int>(to.segment - from.segment) : 0;
    const bool has_tail = from.segment + ending < map.bounds.count;
    int64_t k = from.segment;
    auto item = static_cast<position>(from.item);
    const position share_end = larger(static_cast<position>(to.item), item);
    position begin = bound(k);
    position end = bound(k + 1);
    position next_end = bound(k + 2);
    bool is_head = begin < item && map.cuts.seams != nullptr;
    int terms = 0;
    int whole_terms = 0;

    LOCKSTEP_NO_UNROLL
    while (ending > 0 || (has_tail && item < share_end)) {
      const position stop = ending > 0 ? larger(smaller(end, share_end), item) : share_end;
      tile.packets = static_cast<int>(smaller<position>(stop - item, depth));
      if (tile.packets > 0) {
        detail::work_eager_round<packet_items, depth>(tile, work, op, 0, 1);
      }
      item += static_cast<position>(tile.packets);
      tile.pass();
      terms += depth;
      whole_terms += depth;
      if (wholes_of<Operands>::any && whole_terms >= most_rounds) {
        add_whole(work.movers);
        whole_terms = 0;
      }
      if (item == stop && ending > 0) {
        sound = map.bounds.check(k, begin, end) && sound;
        if constexpr (Eaches::any) {
          totals.gather(work.movers);
          if (is_head) {
            totals.leave(work.movers, map.cuts.heads, unit);
          } else {
            totals.join.template store<packet_items>(work.movers, tile.first,
                                                     static_cast<int64_t>(end - begin));
          }
          Eaches::clear(work.movers);
        }
        is_head = false;
        terms = 0;
        --ending;
        begin = stl::exchange(end, next_end);
        next_end = bound(++k + 2);
        tile.first.advance(1, map.segment_steps);
      } else if (terms >= most_rounds) {
        if constexpr (Eaches::any) {
          totals.set_aside(work.movers);
        }
        terms = 0;
      }
    }
    add_whole(work.movers);
    if constexpr (Eaches::any) {
      if (map.cuts.seams != nullptr) {
        totals.gather(work.movers);
        totals.leave(work.movers, map.cuts.tails, unit);
      }
    }
    return sound;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_WALKED_HPP
