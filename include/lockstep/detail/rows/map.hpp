// The tile map for rows. A tile is some rows along one axis, or one piece of each if they are long.
// A team of threads works one row at a time, in a pass for each summary and one for the op.
//
// Offsets have 64 bits, so one launch reaches any tensor.
#ifndef LOCKSTEP_DETAIL_ROWS_MAP_HPP
#define LOCKSTEP_DETAIL_ROWS_MAP_HPP

#include "../device/tile.hpp"
#include "../reduce/assignment.hpp"
#include "../shape/axes.hpp"
#include "forms.hpp"
#include "team.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// How a tile of one carried operand lies where the passes find it. All in bytes.
struct row_access {
  int64_t step = 0;
  int64_t row_step = 0;
  bool wide = false;   // whether all packets are contiguous and aligned
  bool padded = false; // whether they are contiguous, and the bytes around them may be read
  int start = -1;      // in shared memory, or -1 for an operand that is used where it lies
  // A staged tile is copied in runs.
  int copiers = 0;            // threads that have a part in that
  short run_copiers_log2 = 0; // log2 of those that copy one run
  bool across = false;        // a run has one item of each row. Else it is a row.
  bool joined = false;        // all are one
};

/// Where an item lies in its tile.
template <class Index>
struct row_spot : spot_base {
  int row;
  Index x;
};

template <int K>
struct row_map;

/// Index counts the items of a piece. Runs are the tracks whose offsets are known to count up.
template <int K, class Index, bool ShortCoordinates, input_set Runs>
struct row_tile : tile_base {
  using index = Index;
  using spot = row_spot<Index>;
  static constexpr bool streams = true;
  static constexpr bool knows_rows = true;
  static constexpr bool has_short_coordinates = ShortCoordinates;

  const row_map<K>& map;
  offsets<K + 2, uint64_t> origin;
  int rows;
  Index items;
  bool first_piece;

  LOCKSTEP_DEVICE spot packet(int /*k*/) const { return {}; } // names the type

  LOCKSTEP_DEVICE int64_t row_offset(int k, const spot& at, int /*j*/ = 0) const {
    return static_cast<int64_t>(origin.of[k]) + at.row * map.row_steps[k];
  }
  LOCKSTEP_DEVICE bool starts_row(const spot& at, int j) const {
    return j == 0 && first_piece && at.x == 0;
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot& /*at*/) const { return map.steps[k] == 1; }
  LOCKSTEP_DEVICE bool is_constant(int k, const spot& /*at*/) const { return map.steps[k] == 0; }

  /// For prefetching, where rows are held. Each counts as a power of two of items.
  LOCKSTEP_DEVICE int streamed_items(int k) const {
    return map.steps[k] == 1 ? rows << map.piece_log2 : 0;
  }
  LOCKSTEP_DEVICE spot spot_at(int item) const {
    return {
        {}, item >> map.piece_log2, smaller<Index>(item & ((1 << map.piece_log2) - 1), items - 1)};
  }

  LOCKSTEP_DEVICE int64_t offset_of(int k, const spot& at, int j) const {
    const int64_t step = (Runs & only(k)) != 0 ? 1 : map.steps[k];
    return row_offset(k, at) + at.x * step + j * step;
  }

  /// The items of a row ahead of its first aligned packet.
  LOCKSTEP_DEVICE int head(int row) const {
    const auto phase = static_cast<uint32_t>(origin.of[K + 1]) +
                       static_cast<uint32_t>(row) * map.shear_step + map.shear_phase;
    return static_cast<int>((0 - phase) & map.shear_mask);
  }
};

/// Consecutive items of one row: singles, then packets, then singles.
template <int V, class Index>
struct row_span : tile_base {
  int row;
  Index first;
  int head;
  int packets;
  int singles;
  bool ragged; // whether any row of the call has singles

  LOCKSTEP_DEVICE row_span(int own_row, Index start, int items, int unaligned, bool any_singles)
      : row(own_row), first(start), head(V > 1 ? smaller(unaligned, items) : 0),
        packets(static_cast<int>(static_cast<unsigned>(items - head) / V)),
        singles(items - packets * V), ragged(any_singles) {}

  LOCKSTEP_DEVICE row_spot<Index> packet(int k) const { return {{}, row, first + head + k * V}; }
  LOCKSTEP_DEVICE row_spot<Index> single(int k) const {
    return {{}, row, first + (k < head ? k : k + packets * V)};
  }
};

template <int K>
struct row_map {
  team_shape team;
  int tile_rows;
  int64_t rows; // along the tiles' axis
  int64_t length;
  int64_t piece_items;
  int piece_log2; // rounded up
  divider pieces;
  int jobs;            // one piece of one tile each
  bool relays = false; // whether the pieces of a row meet in scratch, with a launch for each pass
  bool ragged = true;  // whether rows have singles
  bool has_one_axis = false; // whether `tiles` has one axis
  bool stages_outputs = false;
  int min_bulk_bytes;
  /// V - 1 to start packets where one operand is aligned, else 0. Its offsets are number K + 1.
  uint32_t shear_mask;
  uint32_t shear_step;
  uint32_t shear_phase;

  row_access access[size_t{K}];
  int64_t steps[size_t{K}]; // in offsets, from item to item and from row to row
  int64_t row_steps[size_t{K}];

  int pass;      // of this launch, in a relay
  char* relayed; // a total for each tile, row, pass and piece, in that order
  assignment plan;
  int whole_cells; // in shared memory
  /// Offset number K is the tile's first row.
  axis_table<K + 2, uint64_t> tiles;

  template <class Tile>
  LOCKSTEP_DEVICE Tile tile(int number, int piece) const {
    const auto index = static_cast<uint32_t>(number);
    auto origin = has_one_axis ? tiles.along_first(index) : tiles.locate(index).at;
    const int64_t skipped = piece * piece_items;
    if (piece > 0) {
      LOCKSTEP_UNROLL
      for (int k = 0; k < K; ++k) {
        origin.of[k] += static_cast<uint64_t>(skipped * steps[k]);
      }
    }
    const int64_t rows_left = rows - static_cast<int64_t>(origin.of[K]);
    return {{},
            *this,
            origin,
            static_cast<int>(smaller<int64_t>(rows_left, tile_rows)),
            static_cast<typename Tile::index>(smaller(length - skipped, piece_items)),
            piece == 0};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_MAP_HPP
