// The tile map for operands that disagree on the fastest axis. A block owns a rectangle of two
// axes, x and y. Neighbouring threads take neighbouring x, and operands that run along y go through
// shared memory.
#ifndef LOCKSTEP_DETAIL_TILE_PATCHES_HPP
#define LOCKSTEP_DETAIL_TILE_PATCHES_HPP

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
  bool joined = false; // the lines touch, and are copied as one
};

template <int K>
struct patch_map;

template <int K, int V>
struct patch_tile {
  const patch_map<K>& map;
  offsets<K> origin;
  int columns;
  int rows;
  int packets;
  int singles;

  LOCKSTEP_DEVICE patch_spot<K> packet(int k) const {
    if (map.along_y) {
      const int x = k & ((1 << map.width_log2) - 1);
      return spot_at(x, (k >> map.width_log2) * V, x < columns);
    }
    const int x = (k * V) & ((1 << map.width_log2) - 1);
    return spot_at(x, (k * V) >> map.width_log2, x + V <= columns);
  }

  LOCKSTEP_DEVICE patch_spot<K> single(int k) const {
    const int x = map.along_y ? k & ((1 << map.width_log2) - 1) : (columns & -V) + (k & (V - 1));
    return spot_at(x, map.along_y ? (rows & -V) + (k >> map.width_log2) : k / V, x < columns);
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const patch_spot<K>& /*spot*/) const {
    return step(k) == 1;
  }
  /// A patch is too narrow for a warp to agree on that.
  LOCKSTEP_DEVICE bool is_amid_run(int /*k*/, const patch_spot<K>& /*spot*/) const { return false; }

  // As in a rows tile, but a packet here never leaves its row.
  LOCKSTEP_DEVICE bool is_broadcast(int k) const { return step(k) == 0; }
  LOCKSTEP_DEVICE int items_in_row(const patch_spot<K>& /*spot*/) const { return V; }
  LOCKSTEP_DEVICE uint32_t next_row(int k, const patch_spot<K>& spot) const {
    return spot.at.of[k];
  }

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
  LOCKSTEP_DEVICE uint32_t step(int k) const {
    return map.along_y ? map.y_step.of[k] : map.x_step.of[k];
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
  /// Whether a packet's items follow y. A warp's narrow accesses are then still neighbours, which
  /// suits outputs that cannot take wide ones.
  bool along_y;
  offsets<K> x_step;
  offsets<K> y_step;
  patch_staging staging[K];
  /// Axes 0 and 1 count patches along x and y. The rest are the call's other axes.
  axis_table<K> table;

  template <int V>
  LOCKSTEP_DEVICE patch_tile<K, V> locate(int block) const {
    const located<K> place = table.locate(static_cast<uint32_t>(block));
    const int width = 1 << width_log2;
    const int columns = smaller(x_extent - static_cast<int>(place.x) * width, width);
    const int rows = smaller(y_extent - static_cast<int>(place.y) * height, height);
    if (along_y) {
      return {*this, place.at, columns, rows, rows / V * width, rows % V * width};
    }
    return {*this, place.at, columns, rows, rows * width / V, columns % V != 0 ? rows * V : 0};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_TILE_PATCHES_HPP
