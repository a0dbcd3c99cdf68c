// A thread that keeps its columns and walks down rows: it finds its offsets once, and adds a
// constant in each round. Its packet k is that of round k.
#ifndef LOCKSTEP_DETAIL_WALK_TILE_HPP
#define LOCKSTEP_DETAIL_WALK_TILE_HPP

#include "../device/tile.hpp"
#include "../shape/axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// How the elements of an array's packet lie. It is the same for all packets of a call.
enum class spacing : int { // NOLINT(performance-enum-size): a word is tested where it lies
  whole,                   // contiguous and aligned
  repeated,                // they are one element
  // An input that is loaded once, before the first round.
  kept_whole,
  kept_stepped
};

/// What the tiles of walks and of regular folds share. Each track's offset grows evenly within a
/// packet, and from round to round.
template <int K, class Offset = uint32_t>
struct even_tile : tile_base {
  const offsets<K, Offset>& item_steps;
  const offsets<K, Offset>& round_steps;
  offsets<K, Offset> first;

  LOCKSTEP_DEVICE Offset step(int k) const { return item_steps.of[k]; }
  LOCKSTEP_DEVICE offsets<K, Offset> offsets_in(int round) const {
    offsets<K, Offset> at = first;
    at.advance(static_cast<uint32_t>(round), round_steps);
    return at;
  }

  template <class Spot>
  LOCKSTEP_DEVICE bool is_constant(int k, const Spot& /*spot*/) const {
    return step(k) == 0;
  }
  template <class Spot>
  LOCKSTEP_DEVICE Offset offset_of(int k, const Spot& spot, int j) const {
    return spot.at.of[k] + static_cast<Offset>(j) * step(k);
  }
};

template <int K, int V, class Offset>
struct walk_spot : spot_base {
  static constexpr int items_left = V;
  offsets<K, Offset> at;
};

template <int K, class Offset>
struct walk_map;

template <int K, int V, class Offset>
struct walk_tile : even_tile<K, Offset> {
  using spot_type = walk_spot<K, V, Offset>;
  static constexpr bool is_regular = true;
  static constexpr bool walks = true;
  static constexpr bool has_short_coordinates = V > 1;

  const walk_map<K, Offset>& map;
  int packets; // of this thread

  LOCKSTEP_DEVICE spot_type packet(int k) const { return {{}, this->offsets_in(k)}; }
  LOCKSTEP_DEVICE int most_packets() const { return map.rounds; }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& /*spot*/) const {
    return this->step(k) == 1;
  }
  LOCKSTEP_DEVICE spacing spacing_of(int k) const { return map.spacings[k]; }

  /// The round that this thread prefetches, if it has that. Neighbours share their lines of memory,
  /// so each asks for another round.
  LOCKSTEP_DEVICE int prefetched_round(int thread) const { return thread & map.prefetch_mask; }
  LOCKSTEP_DEVICE bool is_streamed(int k) const { return map.streams[k]; }
};

/// The threads of all blocks count through the axes of `table`. The walked axis of the box is two
/// of those: rows that are worked side by side, and bands of as many rows for each round.
template <int K, class Offset>
struct walk_map : map_base {
  static constexpr bool walks = true;

  uint32_t threads;
  int rounds; // a power of two
  int prefetch_mask;
  /// Along the table's first axis so many threads are idle, and the next `width` are not.
  uint32_t lead;
  uint32_t width;
  int abreast_log2;
  int reach; // the rows, rounded so that a shift gives the rounds that are left
  offsets<K, Offset> item_steps;
  offsets<K, Offset> round_steps;
  spacing spacings[size_t{K}];
  bool streams[size_t{K}];
  /// The extra track counts rows. The last axis needs no division.
  int divided_axes;
  offsets<K + 1, Offset> last_step;
  table_axis<K + 1, Offset> table[max_rank];

  template <int V>
  LOCKSTEP_DEVICE walk_tile<K, V, Offset> tile(uint32_t thread) const {
    offsets<K + 1, Offset> at{};
    auto [index, x] = table[0].extent.divmod(thread);
    x -= lead;
    at.advance(x, table[0].step);
    LOCKSTEP_NO_UNROLL
    for (int a = 1; a < divided_axes; ++a) {
      table[a].peel(index, at);
    }
    at.advance(index, last_step);

    offsets<K, Offset> first;
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      first.of[k] = at.of[k];
    }
    const int left = (reach - static_cast<int>(at.of[K])) >> abreast_log2;
    return {{{}, item_steps, round_steps, first},
            *this,
            thread < threads && x < width ? smaller(left, rounds) : 0};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_TILE_HPP
