// The tile map for operands that disagree on the fastest axis. A block owns a rectangle of two
// axes, x and y. Neighbouring threads take neighbouring x, and operands that run along y go through
// shared memory.
#ifndef LOCKSTEP_DETAIL_STRIDED_PATCH_MAP_HPP
#define LOCKSTEP_DETAIL_STRIDED_PATCH_MAP_HPP

#include "axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
struct patch_spot {
  bool valid;
  int x; // within the patch
  int y;
  offsets<K> at;
};

/// Where an operand's patch lies in shared memory: as in global memory, one line along y for each
/// x. Line x starts `x * pitch + x / V * skew` bytes in. The skew keeps a warp off a single bank.
struct patch_staging {
  int start = -1; // negative if the operand is not staged
  int pitch = 0;  // equal to the pitch in global memory, modulo 16
  int skew = 0;
  int lanes_log2 = 0;  // threads that copy one line
  bool padded = false; // a line has room for whole 16-byte pieces around it
  bool joined = false; // the lines touch, and are copied as one
};

template <int K>
struct patch_map;

/// Packets run along x. Where the first output's rows are not aligned, the patch is sheared: each
/// row's packets start up to V - 1 items early, at an aligned element of that output.
template <int K, int V>
struct patch_tile {
  const patch_map<K>& map;
  offsets<K> origin; // of x = y = 0
  uint32_t phase;    // the sheared output's element at the origin, counted from an aligned one
  int lead;          // items that belong to the previous patch, unless a row is sheared over them
  int width;         // those included
  int rows;
  int columns_to_end; // from x = 0 to the end of the axis
  int rows_before;    // above y = 0
  bool cuts_head;     // whether packets here can be cut by the start of a row
  bool cuts_end;      // or by its end
  int packets;
  int singles;

  LOCKSTEP_DEVICE patch_spot<K> packet(int k) const {
    const int y = (k * V) >> map.width_log2;
    const int x = ((k * V) & ((1 << map.width_log2) - 1)) + lead - shear(y);
    return spot_at(x, y, x >= 0 && x + V <= width);
  }

  /// Each row has V places for the packet that its start cuts, and V for the one that its end cuts.
  LOCKSTEP_DEVICE patch_spot<K> single(int k) const {
    const int y = cuts_head && cuts_end ? k / (2 * V) : k / V;
    const int first = lead - shear(y);
    const bool is_head = cuts_head && (!cuts_end || (k & V) != 0);
    const int start = is_head ? first : first + ((columns_to_end - first) & -V);
    const int x = start + (k & (V - 1));
    const bool is_cut =
        is_head ? start < 0 : start >= first && start - first < (1 << map.width_log2);
    return spot_at(x, y, is_cut && x >= 0 && x < columns_to_end);
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const patch_spot<K>& /*spot*/) const {
    return step(k) == 1;
  }
  LOCKSTEP_DEVICE bool is_constant(int k, const patch_spot<K>& /*spot*/) const {
    return step(k) == 0;
  }

  LOCKSTEP_DEVICE bool is_amid_run(int k, const patch_spot<K>& spot) const {
    return step(k) == 1 && spot.x >= 4 && spot.x + V + 4 <= columns_to_end;
  }

  // As in a linear tile, but a packet here never leaves its row.
  LOCKSTEP_DEVICE bool is_broadcast(int k) const { return step(k) == 0; }
  LOCKSTEP_DEVICE int items_in_row(const patch_spot<K>& /*spot*/) const { return V; }
  LOCKSTEP_DEVICE uint32_t next_row(int k, const patch_spot<K>& spot) const {
    return spot.at.of[k];
  }

  /// Shares among the threads one offset in every `line` items, if the operand runs along x and
  /// differs from row to row.
  template <class Visit>
  LOCKSTEP_DEVICE void for_each_line(int k, int line, int thread, int threads, Visit visit) const {
    const int items = step(k) == 1 && map.y_step.of[k] != 0 ? rows << map.width_log2 : 0;
    LOCKSTEP_NO_UNROLL
    for (int item = thread * line; item < items; item += threads * line) {
      if (const int x = (item & ((1 << map.width_log2) - 1)) + lead; x < width) {
        visit(spot_at(x, item >> map.width_log2, true).at.of[k]);
      }
    }
  }

  LOCKSTEP_DEVICE int64_t base() const { return 0; }
  LOCKSTEP_DEVICE uint32_t offset_of(int k, const patch_spot<K>& spot, int j) const {
    return spot.at.of[k] + static_cast<uint32_t>(j) * step(k);
  }

  template <int Count, class Visit>
  LOCKSTEP_DEVICE void walk(int k, const patch_spot<K>& spot, Visit visit) const {
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      visit(j, offset_of(k, spot, j));
    }
  }

private:
  LOCKSTEP_DEVICE uint32_t step(int k) const { return map.x_step.of[k]; }

  LOCKSTEP_DEVICE int shear(int y) const {
    return static_cast<int>((phase + static_cast<uint32_t>(y) * map.shear_step) & map.shear_mask);
  }

  LOCKSTEP_DEVICE patch_spot<K> spot_at(int x, int y, bool valid) const {
    patch_spot<K> spot{valid, x, y, origin};
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      spot.at.of[k] +=
          static_cast<uint32_t>(x) * map.x_step.of[k] + static_cast<uint32_t>(y) * map.y_step.of[k];
    }
    return spot;
  }
};

template <int K>
struct patch_map {
  static constexpr bool reads_memory = false;

  int x_extent;
  int y_extent;
  int width_log2;
  int height;
  /// The output that patches are sheared for, its step along y, and its first element's place in a
  /// packet.
  int shear_slot;
  uint32_t shear_step;
  uint32_t shear_phase;
  uint32_t shear_mask; // V - 1, or 0 for no shear
  bool stages_inputs;  // then a prefetch of the others would only delay their copies
  offsets<K> x_step;
  offsets<K> y_step;
  patch_staging staging[size_t{K}];
  /// Axes 0 and 1 count patches along x and y. The rest are the call's other axes.
  axis_table<K> table;

  template <int V>
  LOCKSTEP_DEVICE patch_tile<K, V> tile(int block) const {
    const located<K> place = table.locate(static_cast<uint32_t>(block));
    const int width = 1 << width_log2;
    const int x = static_cast<int>(place.x) * width;
    const int y = static_cast<int>(place.y) * height;
    const int lead = shear_mask != 0 && x > 0 ? V : 0;
    const int to_end = x_extent - x + lead;
    const int rows = smaller(y_extent - y, height);

    offsets<K> origin = place.at;
    uint32_t phase = shear_phase;
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      origin.of[k] -= static_cast<uint32_t>(lead) * x_step.of[k];
      phase += origin.of[k] * (k == shear_slot ? 1U : 0U);
    }
    const bool cuts_head = shear_mask != 0 && x == 0;
    const bool cuts_end = to_end < lead + width && (shear_mask != 0 || to_end % V != 0);
    const int singles = rows * ((cuts_head ? V : 0) + (cuts_end ? V : 0));
    return {*this,
            origin,
            phase,
            lead,
            smaller(to_end, lead + width),
            rows,
            to_end,
            y,
            cuts_head,
            cuts_end,
            rows * width / V,
            singles};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PATCH_MAP_HPP
