// The tile map for rows that span several axes, or lie across memory.
//
// A tile is some neighbouring rows. Its front is the items that a block works side by side, in
// memory order, so a packet may have items of several rows. Each packet of the front is a seat. The
// rest of the rows' axes number the levels. A thread keeps its seat, and its teammates have that
// seat on other levels. The levels that a block holds at once are a chunk.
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
  kept                    // each seat has one there, for all levels
};

struct across_track {
  supply way = supply::in_place;
  int start = 0; // in shared memory
  int round_bytes = 0;
  int saved = -1;      // where a relay keeps the old values of an input that is updated
  bool is_run = false; // along each packet
  bool is_constant = false;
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

  int levels = 1;
  int rounds = 1; // in a chunk
  int chunks = 1; // of a block. They lie `pieces` apart.
  divider pieces;
  /// So many slices come before the next piece, in the order of the jobs.
  divider abreast;
  int jobs = 0;
  int cluster = 1;

  // Threads join their totals in cells, which have the order of the front.
  bool is_uniform = false; // whether each packet lies in one row, and so has one cell
  bool is_alone = false;   // whether each thread has all of its rows, and needs none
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

template <int K, class Offset>
struct across_spot : spot_base {
  offsets<K, Offset> at; // of its level
  int round;
  uint32_t firsts; // its items that are the first of their rows
};

template <int K, class Offset>
struct across_map;

/// One thread's part of a tile. Its packets are those of one chunk.
template <int K, int V, class Offset>
struct across_tile : tile_base {
  using spot = across_spot<K, Offset>;
  static constexpr bool knows_rows = true;
  static constexpr bool mixes_rows = true;

  const across_map<K, Offset>& map;
  offsets<K, uint64_t> origin;
  int number;
  int piece;
  int rows;
  int seat;
  int teammate;
  bool is_active;
  int level = 0;
  int packets = 0;

  LOCKSTEP_DEVICE across_tile in_chunk(int chunk) const {
    across_tile own = *this;
    const int teammates = count_of(map.teammates);
    own.level = (chunk * count_of(map.pieces) + piece) * map.rounds * teammates + teammate;
    const int left = larger(map.levels - own.level + teammates - 1, 0);
    own.packets = is_active ? smaller(detail::split(map.teammates, left).quotient, map.rounds) : 0;
    return own;
  }

  LOCKSTEP_DEVICE spot packet(int k) const {
    auto index = static_cast<uint32_t>(level + k * count_of(map.teammates));
    spot own{{}, {}, k, index == 0 ? firsts() : 0};
    map.level_axes[0].peel(index, own.at);
    LOCKSTEP_NO_UNROLL
    for (int a = 1; a < map.divided_axes; ++a) {
      map.level_axes[a].peel(index, own.at);
    }
    own.at.advance(index, map.last_step);
    return own;
  }

  LOCKSTEP_DEVICE int64_t base(int k) const { return origin(static_cast<size_t>(k)); }
  LOCKSTEP_DEVICE Offset offset_of(int k, const spot& at, int j) const {
    offsets<K, Offset> own = at.at;
    auto index = static_cast<uint32_t>(seat * V + j);
    map.front_axes[0].peel(index, own);
    map.front_axes[1].peel(index, own);
    own.advance(index, map.front_axes[2].step);
    return own.of[k];
  }
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot& /*at*/) const { return map.tracks[k].is_run; }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot& /*at*/) const {
    return map.tracks[k].is_constant;
  }

  LOCKSTEP_DEVICE int64_t row_offset(int k, const spot& at, int j) const {
    return base(k) + static_cast<stl::make_signed_t<Offset>>(offset_of(k, at, j));
  }
  static LOCKSTEP_DEVICE bool starts_row(const spot& at, int j) { return (at.firsts >> j & 1) != 0; }

  /// Of item j of this thread's packets, in the tile.
  LOCKSTEP_DEVICE int row_of(int j) const {
    return detail::split(map.unit, detail::split(map.period, seat * V + j).remainder).quotient;
  }

  LOCKSTEP_DEVICE char* relayed() const { return map.relayed + int64_t{number} * map.relayed_bytes; }

private:
  LOCKSTEP_DEVICE uint32_t firsts() const {
    uint32_t found = 0;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      const int item = seat * V + j;
      found |= item < count_of(map.period) && detail::split(map.unit, item).remainder == 0 ? 1U << j
                                                                                           : 0;
    }
    return found;
  }
};

template <int K, class Offset>
struct across_map : across_shape {
  across_track tracks[size_t{K}];
  table_axis<K, Offset> front_axes[3];
  int divided_axes; // of the levels. The last needs no division.
  offsets<K, Offset> last_step;
  table_axis<K, Offset> level_axes[max_rank];
  axis_table<K, uint64_t> tiles;

  template <int V>
  LOCKSTEP_DEVICE across_tile<K, V, Offset> tile(int job, int thread) const {
    const auto [later, beside] = detail::split(abreast, job);
    const auto [outer, piece] = detail::split(pieces, later);
    const int number = outer * count_of(abreast) + beside;
    const bool is_last = detail::split(slices, number).remainder == count_of(slices) - 1;
    const int rows = is_last ? last_rows : tile_rows;
    const auto [teammate, seat] = detail::split(seats, thread);
    const bool has_items = (count_of(seats) - seat) * V > (tile_rows - rows) * count_of(unit);
    return {{},    *this, tiles.locate(static_cast<uint32_t>(number)).at,
            number, piece, rows, seat, teammate, has_items && teammate < count_of(teammates)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_MAP_HPP
