// The tile map for a strided call with view targets.
//
// The items are numbered so that they form rows, in which neighbouring totals take turns with some
// period. A block's threads sit in teams, one to a row. Each round takes them further along their
// rows, or down to later ones, by a distance that keeps each accumulator of a thread on one total.
// plan.hpp has the three ways to do that.
#ifndef LOCKSTEP_DETAIL_FOLD_MAP_HPP
#define LOCKSTEP_DETAIL_FOLD_MAP_HPP

#include "../linear/map.hpp"
#include "../reduce/assignment.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Where a tile's results for total `unit * unit_totals + t` lie in shared memory: at
/// `unit * unit_step + t + i * inner_step + o * outer_step`, for i below `inner` and o below
/// `outer`.
struct fold_cells {
  divider unit_totals;
  int unit_step = 0;
  int inner = 1;
  int inner_step = 1;
  int outer = 1;
  int outer_step = 0;
  int joiners_log2 = 0;    // threads that gather one total
  int packet_cells = 1;    // neighbours in a packet share a cell where they always share a total
  bool plain_runs = false; // each total is one thread's, and is all in `inner` consecutive cells
  bool sheet = false;      // every round has cells of its own
};

/// One thread's place in a tile.
struct fold_seat {
  section part;
  uint32_t index;            // of its first packet
  int x;                     // the same, from the start of its piece of a row
  int width;                 // of that piece
  int reach;                 // how many items or rows its rounds may advance
  int shear = 0;             // how far its team starts early
  bool leads = false;        // whether it is the first of its team
  bool nears_row_end = true; // whether a packet of the piece can reach beyond its row
};

/// Rows form bands, and are cut into slices. A section is one slice of one band. Its tiles go along
/// it or down it in steps, and side by side if it is cut into pieces.
template <int K>
struct fold_map {
  int row_items;
  int rows;
  int band_rows;
  int band_totals;
  int slice_items;
  int slice_totals;
  int piece_items;
  divider slices;
  divider pieces;
  divider section_tiles;

  divider team_threads;
  int teams;
  uint32_t shear_mask; // V - 1 to start packets at multiples of V, else 0
  int rounds;          // in a tile
  /// How far a round advances, in items or else in rows, and what that adds to an item's number.
  int round_items;
  int round_rows;
  uint32_t round_step;
  offsets<K> round_offsets; // and to its offsets, where that is always the same

  fold_cells cells;
  sectioning all;
  /// Whether these tables have one axis.
  bool items_have_one_axis;
  bool totals_have_one_axis;
  linear_map<K> items;
  int total_count;
  axis_table<K> totals;

  [[nodiscard]] sectioning sections() const { return all; }

  template <int V>
  LOCKSTEP_DEVICE fold_seat seat(int tile, int thread) const {
    fold_seat own;
    if (cells.sheet) { // the same, sooner: its tiles are short
      const int first = tile * slice_totals;
      own.part = {tile, 1, first, smaller(band_totals - first, slice_totals)};
      own.x = thread * V;
      own.index = static_cast<uint32_t>(tile * slice_items + own.x);
      own.width = smaller(row_items - tile * slice_items, slice_items);
      own.reach = own.width - own.x;
      return own;
    }
    const auto [number, within] = split(section_tiles, tile);
    const auto [band, slice] = split(slices, number);
    const auto [step, piece] = split(pieces, within);
    const auto [team, place] = split(team_threads, thread);
    const int y = band * band_rows + step * rounds * round_rows + team;
    const int skipped = piece * piece_items;
    const int start = slice * slice_items + skipped;
    const uint32_t origin =
        static_cast<uint32_t>(y) * static_cast<uint32_t>(row_items) + static_cast<uint32_t>(start);
    own.part = section_at(number, 0);
    own.shear = team < teams ? static_cast<int>(origin & shear_mask) : 0;
    own.leads = place == 0;
    own.x = step * rounds * round_items + place * V - own.shear;
    own.index = origin + static_cast<uint32_t>(own.x);
    own.width = smaller(smaller(row_items - start, slice_items - skipped), piece_items);
    own.nears_row_end = row_items - start - own.width < V;
    const int rows_left = smaller((band + 1) * band_rows, rows) - y;
    const int reach = round_rows > 0 ? smaller(rows_left, rounds * round_rows)
                                     : smaller(own.width - own.x, rounds * round_items);
    own.reach = team < teams && rows_left > 0 && own.x < own.width ? reach : 0;
    return own;
  }

  LOCKSTEP_DEVICE section section_at(int number, int /*all_tiles*/) const {
    const auto [band, slice] = split(slices, number);
    const int before = slice * slice_totals;
    const int first = band * band_totals + before;
    return {number * all.most_tiles, all.most_tiles, first,
            smaller(smaller(band_totals - before, slice_totals), total_count - first)};
  }

  static LOCKSTEP_DEVICE section section_of(const fold_seat& tile, int /*all_tiles*/) {
    return tile.part;
  }

  LOCKSTEP_DEVICE offsets<K> place_of(const section& part, int total) const {
    const auto index = static_cast<uint32_t>(part.first_total + total);
    return totals_have_one_axis ? totals.along_first(index) : totals.locate(index).at;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_MAP_HPP
