// The tile map for rows that span several axes, or lie across memory.
//
// A tile is some neighbouring rows. Its front is the items that a block works side by side, in
// memory order, so a packet may have items of several rows. Each packet of the front is a seat. A
// thread keeps its seat, and walks along one more axis of the rows: that is a strand. Its teammates
// have the same seat on other strands. The strands that a block works at once are a chunk.
#ifndef LOCKSTEP_DETAIL_ACROSS_MAP_HPP
#define LOCKSTEP_DETAIL_ACROSS_MAP_HPP

#include "../device/tile.hpp"
#include "../reduce/assignment.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Where the passes find an input's packet.
enum class supply : int { // NOLINT(performance-enum-size): a word is tested where it lies
  in_place,               // it is one element in memory
  staged,                 // each thread has its own in shared memory, for every round
  kept                    // each seat has one there, for all strands
};

struct across_track {
  supply way = supply::in_place;
  int start = 0; // in shared memory
  int round_bytes = 0;
  int saved = -1;      // where a relay keeps the old values of an input that is updated
  bool is_run = false; // along each packet
  bool is_constant = false;
  bool is_whole = false; // whether it is an aligned run
  bool moves = true;     // from round to round
};

/// Front item `u + unit * (t + tile_rows * r)` belongs to row t of its tile.
struct across_shape {
  divider seats;
  divider teammates;
  divider unit;
  divider period; // unit * tile_rows
  int tile_rows = 1;
  int last_rows = 1; // in the last of the `slices` along the rows' axis
  divider slices;

  int strands = 1;
  int rounds = 1; // of the longest
  int fuller = 0; // along the walked axis so many have all rounds, and the others one fewer
  int chunks = 1; // of a block. They lie `pieces` apart.
  divider pieces;
  /// So many slices come before the next piece, in the order of the jobs.
  divider abreast;
  int jobs = 0;
  int cluster = 1;
  bool is_even = false; // whether every packet lies along the front's first axis

  // Threads join their totals in cells, which have the order of the front.
  bool is_alone = false; // whether each thread has all of its rows, and needs none
  divider unit_cells;
  int repeats = 1; // periods in the front
  int joiners_log2 = 0;
  int cells = 0; // in shared memory
  int cell_bytes = 0;
  int letters = 0;
  int second_letters = 0; // how much further on, where two buffers take turns
  int whole_cells = 0;

  /// The pieces of a relay meet in scratch. Launch 2p leaves `partials` for pass p, and the next
  /// joins them. Each tile has `relayed_bytes`: old values, and from `first_total` on its totals.
  int partials = 0;
  int launch = 0;
  int first_total = 0;
  int relayed_bytes = 0;
  char* relayed = nullptr;

  assignment plan;
};

/// As an axis_table, but it takes no step for an axis that it lacks.
template <int K, class Offset, int Rank = max_rank>
struct lean_table {
  int divided_axes;
  offsets<K, Offset> last_step;
  table_axis<K, Offset> axes[size_t{Rank}];

  /// The box may have fewer tracks.
  template <class Box>
  void fill(const Box& space) {
    detail::fill_axes(axes, space);
    divided_axes = larger(space.rank - 1, 0);
    last_step = axes[divided_axes].step;
  }

  LOCKSTEP_DEVICE offsets<K, Offset> locate(int number) const {
    auto index = static_cast<uint32_t>(number);
    offsets<K, Offset> at{};
    if (divided_axes > 0) {
      axes[0].peel(index, at);
      LOCKSTEP_NO_UNROLL
      for (int a = 1; a < divided_axes; ++a) {
        axes[a].peel(index, at);
      }
    }
    at.advance(index, last_step);
    return at;
  }
};

template <int K, class Offset>
struct across_spot : spot_base {
  offsets<K, Offset> at;
  int round;
  uint32_t firsts;      // its items that are the first of their rows
  bool follows = false; // whether the inputs of the round before are still held
};

template <int K, class Offset>
struct across_map;

/// One thread's part of a tile. Its packets are those of one strand. Without Mixes, each lies in
/// one row.
template <int K, int V, bool Mixes, class Offset>
struct across_tile : tile_base {
  using spot = across_spot<K, Offset>;
  static constexpr bool knows_rows = true;
  static constexpr bool mixes_rows = Mixes;

  const across_map<K, Offset>& map;
  offsets<K, uint64_t> origin;
  offsets<K, Offset> seated; // at the start of the rows
  int number;
  int piece;
  int rows;
  int seat;
  int teammate;
  bool is_active;

  offsets<K, Offset> first{};
  int packets = 0;
  uint32_t firsts = 0;

  LOCKSTEP_DEVICE void enter(int chunk) {
    const int strand = (chunk * count_of(map.pieces) + piece) * count_of(map.teammates) + teammate;
    const offsets<K + 1, Offset> start = map.starts.locate(strand);
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      first.of[k] = seated.of[k] + start.of[k];
    }
    const int own = map.rounds - (static_cast<int>(start.of[K]) < map.fuller ? 0 : 1);
    packets = is_active && strand < map.strands ? own : 0;
    firsts = strand == 0 ? first_items() : 0;
  }

  LOCKSTEP_DEVICE spot packet(int k) const {
    spot own{{}, first, k, k == 0 ? firsts : 0};
    own.at.advance(static_cast<uint32_t>(k), map.round_steps);
    return own;
  }

  LOCKSTEP_DEVICE spot after(const spot& last) const {
    spot own{{}, last.at, last.round + 1, 0, true};
    own.at.advance(1, map.round_steps);
    return own;
  }

  LOCKSTEP_DEVICE int64_t base(int k) const { return origin(static_cast<size_t>(k)); }
  LOCKSTEP_DEVICE Offset offset_of(int k, const spot& at, int j) const {
    return at.at.of[k] + (j == 0 || map.is_even
                              ? static_cast<Offset>(j) * map.front.axes[0].step.of[k]
                              : map.front.locate(seat * V + j).of[k] - seated.of[k]);
  }
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot& /*at*/) const {
    return map.tracks[k].is_run;
  }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot& /*at*/) const {
    return map.tracks[k].is_constant;
  }

  LOCKSTEP_DEVICE int64_t row_offset(int k, const spot& at, int j) const {
    return base(k) +
           static_cast<stl::make_signed_t<Offset>>(Mixes ? offset_of(k, at, j) : seated.of[k]);
  }
  static LOCKSTEP_DEVICE bool starts_row(const spot& at, int j) {
    return (Mixes || j == 0) && (at.firsts >> j & 1) != 0;
  }

  /// Of item j of this thread's packets, in the tile.
  LOCKSTEP_DEVICE int row_of(int j) const {
    return detail::split(map.unit, detail::split(map.period, seat * V + j).remainder).quotient;
  }

  LOCKSTEP_DEVICE char* relayed() const {
    return map.relayed + int64_t{number} * map.relayed_bytes;
  }

private:
  LOCKSTEP_DEVICE uint32_t first_items() const {
    const int unit = count_of(map.unit);
    const int room = smaller(count_of(map.period) - seat * V, V);
    const int past = detail::split(map.unit, seat * V).remainder;
    uint32_t found = !Mixes && past == 0 && room > 0 ? 1 : 0;
    LOCKSTEP_NO_UNROLL
    for (int j = past == 0 ? 0 : unit - past; Mixes && j < room; j += unit) {
      found |= 1U << j;
    }
    return found;
  }
};

template <int K, class Offset>
struct across_map : across_shape {
  across_track tracks[size_t{K}];
  offsets<K, Offset> round_steps;
  lean_table<K, Offset, 3> front;
  /// Of the strands. The extra track counts along the walked axis.
  lean_table<K + 1, Offset> starts;
  lean_table<K, uint64_t> tiles;

  template <class Tile, int V>
  LOCKSTEP_DEVICE Tile tile(int job, int thread) const {
    int number = job;
    int piece = 0;
    if (count_of(pieces) > 1) {
      const auto [later, beside] = detail::split(abreast, job);
      const divmod_result<int> outer = detail::split(pieces, later);
      number = outer.quotient * count_of(abreast) + beside;
      piece = outer.remainder;
    }
    const bool is_last = detail::split(slices, number).remainder == count_of(slices) - 1;
    const int rows = is_last ? last_rows : tile_rows;
    const auto [teammate, seat] = detail::split(seats, thread);
    const bool has_items = (count_of(seats) - seat) * V > (tile_rows - rows) * count_of(unit);
    return {{},
            *this,
            tiles.locate(number),
            front.locate(seat * V),
            number,
            piece,
            rows,
            seat,
            teammate,
            has_items && teammate < count_of(teammates)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_MAP_HPP
