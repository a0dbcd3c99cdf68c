// The tile map for layouts that consecutive items do not suit. A block owns a patch: a small box
// that reaches along enough axes to give every operand long runs.
//
// The patch's first axes form lines, along which its packets lie. Its other axes count the lines.
// Operands that do not follow the lines go through shared memory.
#ifndef LOCKSTEP_DETAIL_PATCH_MAP_HPP
#define LOCKSTEP_DETAIL_PATCH_MAP_HPP

#include "../device/tile.hpp"
#include "staging.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The last patch along an axis may reach beyond it. An edge guard is a word that tells which lines
/// do: it has a field for each such axis, which starts so high that adding a coordinate beyond the
/// end sets its top bit. The edge guard's own top bits count the items before a line's first
/// packet.
inline constexpr int head_shift = 27;

/// With more, the map might not fit among a kernel's parameters.
inline constexpr int max_patch_tracks = 32;

struct patch_line {
  int items = 0;
  small_divisor abreast; // threads side by side on it
  int packets = 0;       // the most that it has
  int threads = 0;       // that it takes
  small_divisor singles;
};

template <int K>
struct patch_spot : spot_base {
  bool valid;
  int x;    // along the line
  int last; // the greatest that is valid
  offsets<K> line;
  offsets<K> local; // the same in shared memory
};

template <int K>
struct patch_map;

/// A line's packets start where the first output is aligned. The items around them are singles.
template <int K, int V>
struct patch_tile : tile_base {
  static constexpr bool groups_packets = true;
  static constexpr bool lists_offsets = true;
  const patch_map<K>& map;
  offsets<K, int64_t> origin;
  uint32_t lacks; // what the edge guard's fields have more than in a whole patch
  uint32_t edge_guard;
  bool has_heads; // or else the items before a line's first packet belong to the patch before
  bool has_tails;
  patch_line line;
  int packets;
  int singles;

  /// The first of a thread's packets in one line.
  LOCKSTEP_DEVICE patch_spot<K> packet(int k) const {
    divmod_result<int> place = line.abreast.divmod(k);
    if constexpr (V == 16) {
      // To meet all banks, a warp takes parts of four lines. In a transposed operand, those lie a
      // word apart.
      const auto [part, n] = map.line_count.divmod(place.quotient);
      place.quotient =
          n < (map.line_count.value & ~15) ? (n & ~15) | (n & 3) << 2 | (n >> 2 & 3) : n;
      place.remainder += part * line.abreast.value * map.depth;
    }
    return spot_in(place.quotient, [&](patch_spot<K>& spot, int head) {
      spot.x = head + place.remainder * V;
      spot.last = smaller(line.items, head + line.packets * V) - V;
    });
  }

  /// The others, which share the work of finding the line.
  LOCKSTEP_DEVICE patch_spot<K> beside(patch_spot<K> spot, int u) const {
    spot.x += u * V * line.abreast.value;
    spot.valid &= spot.x <= spot.last;
    return spot;
  }

  LOCKSTEP_DEVICE patch_spot<K> single(int k) const {
    const divmod_result<int> place = line.singles.divmod(k);
    return spot_in(place.quotient, [&](patch_spot<K>& spot, int head) {
      const bool in_head = place.remainder < head;
      spot.x =
          place.remainder + (in_head ? 0 : smaller((line.items - head) & -V, line.packets * V));
      spot.last = (in_head ? has_heads : has_tails) ? line.items - 1 : -1;
    });
  }

  LOCKSTEP_DEVICE bool is_inside(uint32_t guard_offset) const {
    return ((edge_guard + guard_offset) & map.beyond) == 0;
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const patch_spot<K>& /*spot*/) const {
    return map.even_step.of[k] == 1;
  }
  LOCKSTEP_DEVICE bool is_constant(int k, const patch_spot<K>& /*spot*/) const {
    return map.even_step.of[k] == 0;
  }

  LOCKSTEP_DEVICE int64_t base(int k) const { return origin.of[k]; }
  LOCKSTEP_DEVICE uint32_t offset_of(int k, const patch_spot<K>& spot, int j) const {
    uint32_t at[1];
    find(at, k, spot, j);
    return at[0];
  }

  template <int Count, class Visit>
  LOCKSTEP_DEVICE void for_each_offset(int k, const patch_spot<K>& spot, Visit visit) const {
    uint32_t at[size_t{Count}];
    find(at, k, spot, 0);
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      visit(j, at[j]);
    }
  }

private:
  template <size_t Count>
  LOCKSTEP_DEVICE void find(uint32_t (&at)[Count], int k, const patch_spot<K>& spot,
                            int first) const {
    LOCKSTEP_UNROLL
    for (int j = 0; j < int{Count}; ++j) {
      at[j] = spot.line.of[k] + static_cast<uint32_t>(spot.x + first + j) * map.along.step.of[k];
    }
    LOCKSTEP_NO_UNROLL
    for (int b = 0; b < map.bend_counts[k]; ++b) {
      const auto& bend = map.along.bends[b];
      LOCKSTEP_UNROLL
      for (int j = 0; j < int{Count}; ++j) {
        at[j] += static_cast<uint32_t>(bend.period.quotient(spot.x + first + j)) * bend.jump.of[k];
      }
    }
  }

  template <class Place>
  LOCKSTEP_DEVICE patch_spot<K> spot_in(int number, const Place& place) const {
    const offsets<2 * K + 1> start = map.across.locate(number);
    patch_spot<K> spot{};
    place(spot, static_cast<int>((edge_guard + start.of[2 * K]) >> head_shift) & map.head_mask);
    spot.valid = is_inside(start.of[2 * K]) && spot.x <= spot.last;
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      spot.line.of[k] = start.of[k];
      spot.local.of[k] = start.of[K + k];
    }
    return spot;
  }
};

template <int K>
struct patch_map : map_base {
  static constexpr uint32_t uneven = 0x8000'0000;

  struct outer_axis {
    divider patches;
    uint32_t head_step; // as the edge guard has it
    uint32_t last_lacks;
    offsets<K, int64_t> step;
  };

  uint32_t edge_guard; // of the first patch, if that is whole
  uint32_t beyond;     // the top bit of each field
  int head_mask;
  bool overlaps; // whether lines go on into the next patch, as far as its first packet
  int line_axis; // the one of `axes` that cuts lines, or -1
  uint32_t last_along_line;
  patch_line lines_of[2]; // other patches, and the last along that axis
  small_divisor line_count;
  int depth;            // of a thread's packets in a line
  offsets<K> even_step; // along a line, or `uneven`
  int bend_counts[size_t{K}];
  bool streams[size_t{K}];
  int rank;
  small_axes<K> along;
  /// A line's offsets, the same in shared memory, and what it adds to the edge guard.
  small_axes<2 * K + 1> across;
  patch_staging staging[size_t{K}];
  outer_axis axes[max_rank];

  template <int V>
  LOCKSTEP_DEVICE patch_tile<K, V> tile(int block) const {
    offsets<K, int64_t> origin{};
    uint32_t lacks = 0;
    uint32_t heads = 0;
    uint32_t along_line = 0; // the patch's number along the axis that cuts lines
    auto index = static_cast<uint32_t>(block);
    LOCKSTEP_NO_UNROLL
    for (int a = 0; a < rank; ++a) {
      const auto [rest, at] = axes[a].patches.divmod(index);
      index = rest;
      lacks += at + 1 == axes[a].patches.divisor() ? axes[a].last_lacks : 0;
      along_line = a == line_axis ? at : along_line;
      heads += at * axes[a].head_step;
      LOCKSTEP_UNROLL
      for (int k = 0; k < K; ++k) {
        origin.of[k] += at * axes[a].step.of[k];
      }
    }
    const bool is_last = along_line == last_along_line;
    const patch_line line = lines_of[is_last ? 1 : 0];
    const bool has_heads = along_line == 0 || !overlaps;
    const bool has_tails = is_last || !overlaps;
    return {{},
            *this,
            origin,
            lacks,
            edge_guard + lacks + heads,
            has_heads,
            has_tails,
            line,
            across.count * line.threads,
            has_heads || has_tails ? across.count * line.singles.value : 0};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_MAP_HPP
