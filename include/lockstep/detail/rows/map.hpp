// The tile map for rows. A tile is some rows along one axis, or one piece of each if they are long.
// A team of threads works one row at a time, in a pass for each summary and one for the op.
//
// Offsets have 64 bits, so one launch reaches any tensor.
#ifndef LOCKSTEP_DETAIL_ROWS_MAP_HPP
#define LOCKSTEP_DETAIL_ROWS_MAP_HPP

#include "../core/route.hpp"
#include "../device/tile.hpp"
#include "../reduce/assignment.hpp"
#include "../shape/axes.hpp"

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

/// The teammates of a row are the threads whose numbers differ only in the bits from `1 << low` up
/// to, but without, `1 << high`.
struct team_shape {
  int low = 0;
  int high = 0;
  int size = 1;
  int per_block = 1;
  int warp_bits = 0;   // those of the bits that lie in a warp
  int joiner_bits = 0; // as many of them as number the team's warps
  int blocks = 1;      // of a cluster, which each have such a team for the row
  // Totals are exchanged in two buffers for the warps, and two for the blocks. Each block has
  // items of its row, so blocks exchange values without flags.
  int warp_buffer_bytes = 0;
  int block_buffer_bytes = 0;

  team_shape() = default;
  team_shape(int low_bit, int high_bit, int threads, int cluster, int total_bytes, int value_bytes)
      : low(low_bit), high(high_bit), size(1 << (high - low)), per_block(threads / size),
        warp_bits(lane_of((1 << high) - (1 << low))),
        joiner_bits(lane_of(((1 << larger(high - warp_log2, 0)) - 1) << low)), blocks(cluster),
        warp_buffer_bytes(high > warp_log2 ? round_up((warp_of(threads) << low) * total_bytes, 16)
                                           : 0),
        block_buffer_bytes(cluster > 1 ? round_up(cluster * per_block * value_bytes, 64) : 0) {}

  /// Where the buffers end.
  [[nodiscard]] int shared_bytes() const {
    return barrier_bytes + 2 * (warp_buffer_bytes + block_buffer_bytes);
  }
};

/// Where an item lies in its tile.
template <class Index>
struct row_spot : spot_base {
  int row;
  Index x;
};

template <int K>
struct row_map;

/// Index counts the items of a piece.
template <int K, class Index>
struct row_tile : tile_base {
  using index = Index;
  using spot = row_spot<Index>;
  static constexpr bool streams = true;
  static constexpr bool knows_rows = true;

  const row_map<K>& map;
  offsets<K + 2, uint64_t> origin;
  int rows;
  Index items;
  bool first_piece;

  LOCKSTEP_DEVICE spot packet(int /*k*/) const { return {}; } // names the type

  LOCKSTEP_DEVICE int64_t row_offset(int k, const spot& at) const {
    return static_cast<int64_t>(origin.of[k]) + at.row * map.row_steps[k];
  }
  LOCKSTEP_DEVICE bool starts_row(const spot& at) const { return first_piece && at.x == 0; }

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
    return row_offset(k, at) + (at.x + j) * map.steps[k];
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

/// What a block does in one go: tiles `first` up to `end`, and one piece of each.
struct row_job {
  int first;
  int end;
  int piece;
  int partial; // which row of partial totals is its own
};

/// The totals of view targets. A band is the consecutive tiles that share theirs.
struct row_bands {
  divider splits; // jobs that share one piece of a band
  int band_tiles = 1;
  int split_tiles = 1;
  bool keeps_rows = false;    // whether the rows of a tile have different totals
  bool keeps_columns = false; // whether the items of a row have
  int cells = 0;              // in shared memory, for each level of each team
  int width = 1;              // how many
  int levels = 1;
  int level_tiles = 1; // after which the lowest level is emptied into the next
  segmenting all;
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
  int jobs;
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
  char* relayed; // a total for each summary, tile, row and piece, in that order
  assignment plan;
  row_bands bands;
  /// Offset number K is the tile's first row.
  axis_table<K + 2, uint64_t> tiles;

  template <bool Banded>
  LOCKSTEP_DEVICE row_job job(int number) const {
    const auto [rest, piece] = detail::split(pieces, number);
    if constexpr (Banded) {
      const auto [band, part] = detail::split(bands.splits, rest);
      const int skipped = part * bands.split_tiles;
      const int first = band * bands.band_tiles + skipped;
      return {first, first + smaller(bands.band_tiles - skipped, bands.split_tiles), piece,
              (band * count_of(pieces) + piece) * count_of(bands.splits) + part};
    } else {
      return {rest, rest + 1, piece, 0};
    }
  }

  template <class Index>
  LOCKSTEP_DEVICE row_tile<K, Index> tile(int number, int piece) const {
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
            static_cast<Index>(smaller(length - skipped, piece_items)),
            piece == 0};
  }

  // For the finishing kernel, a tile is a job, and a segment those of one band that share totals.

  [[nodiscard]] segmenting segments() const { return bands.all; }

  LOCKSTEP_DEVICE segment segment_at(int number, int /*all_tiles*/) const {
    return {number * bands.all.most_tiles, bands.all.most_tiles, number,
            totals_in(tile_of_segment(number))};
  }

  LOCKSTEP_DEVICE offsets<K + 2, uint64_t> place_of(const segment& part, int total) const {
    return place_in(tile_of_segment(part.first_total), total);
  }

  template <class Tile>
  LOCKSTEP_DEVICE int totals_in(const Tile& tile) const {
    return (bands.keeps_rows ? tile.rows : 1) * columns_in(tile);
  }

  template <class Tile>
  LOCKSTEP_DEVICE int columns_in(const Tile& tile) const {
    return bands.keeps_columns ? static_cast<int>(tile.items) : 1;
  }

  template <class Tile>
  LOCKSTEP_DEVICE offsets<K + 2, uint64_t> place_in(const Tile& tile, int total) const {
    const typename Tile::spot at{{}, total / columns_in(tile), total % columns_in(tile)};
    offsets<K + 2, uint64_t> place{};
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      place.of[k] = static_cast<uint64_t>(tile.offset_of(k, at, 0));
    }
    return place;
  }

private:
  LOCKSTEP_DEVICE row_tile<K, int64_t> tile_of_segment(int number) const {
    const auto [band, piece] =
        bands.keeps_columns ? detail::split(pieces, number) : divmod_result<int>{number, 0};
    return tile<int64_t>(band * bands.band_tiles, piece);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_MAP_HPP
