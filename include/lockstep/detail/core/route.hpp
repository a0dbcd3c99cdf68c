// The routes that a call can take, and the one dispatch from a plan's route to its kernel.
#ifndef LOCKSTEP_DETAIL_CORE_ROUTE_HPP
#define LOCKSTEP_DETAIL_CORE_ROUTE_HPP
#pragma once

#include "../../status.hpp"
#include "../base/tuning.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A route is a tile map with a way for the bytes of arrays to travel. Each is one kernel.
enum class route : unsigned char {
  direct,          // runs, between memory and registers, in aligned packets
  shifted,         // as direct, but each input packet is cut out of two aligned ones
  staged,          // runs, through shared memory
  linear,          // consecutive items of tensors
  walk,            // packets that lie in one row, in threads that keep their columns
  per_row_walk,    // the same, compiled for inputs that are one value along a packet
  per_column_walk, // for inputs that stay the same from round to round
  mixed_walk,      // for some of each
  narrow_walk,     // a walk in packets of a word, or of one access to a bundle
  item_walk,       // and in single items
  patches,         // rectangles of tensors
  compact,         // runs or walks of one item, with the op compiled once
  regular_folds,   // lines of tensors in aligned packets, whose results meet in the totals of views
  located_folds,   // the same for any layout
  walked_folds,    // a walk through the few terms of each packet of such totals
  guessed_folds,   // the same, compiled for arrays that all terms share
  scanned_segments,     // windows of items along the segments' axis, scanned in shared memory
  walked_segments,      // a walk along that axis, in aligned packets of the other axes
  item_segments,        // the same in single items
  walked_rows,          // rows of aligned packets that wait in registers between their passes
  guessed_rows,         // the same, compiled for inputs that are one value for a row
  item_rows,            // the same in single items, beside totals for each column
  regular_rows,         // rows of aligned packets that wait in shared memory between their passes
  guessed_regular_rows, // the same, compiled for inputs that are one value for a row
  held_rows,            // rows that wait in shared memory, in any layout
  reread_rows,          // rows that each pass reads anew
  across_rows,          // rows that span several axes, in aligned packets that each lie in one
  across_columns,       // the same, or rows that lie across memory, in packets that mix several
  across_items,         // the same in single items, for any layout
  finishing             // no items: the partial totals of the kernel before. It stays last.
};

inline const char* name_of(route path) {
  constexpr const char* names[] = {"direct",
                                   "shifted",
                                   "staged",
                                   "linear",
                                   "walk",
                                   "per_row_walk",
                                   "per_column_walk",
                                   "mixed_walk",
                                   "narrow_walk",
                                   "item_walk",
                                   "patches",
                                   "compact",
                                   "regular_folds",
                                   "located_folds",
                                   "walked_folds",
                                   "guessed_folds",
                                   "scanned_segments",
                                   "walked_segments",
                                   "item_segments",
                                   "walked_rows",
                                   "guessed_rows",
                                   "item_rows",
                                   "regular_rows",
                                   "guessed_regular_rows",
                                   "held_rows",
                                   "reread_rows",
                                   "across_rows",
                                   "across_columns",
                                   "across_items",
                                   "finishing"};
  static_assert(sizeof names / sizeof names[0] == static_cast<size_t>(route::finishing) + 1);
  return names[static_cast<int>(path)];
}

inline constexpr int walk_routes =
    static_cast<int>(route::item_walk) - static_cast<int>(route::walk) + 1;

LOCKSTEP_HOST_DEVICE constexpr bool is_walk(route path) {
  return path >= route::walk && path <= route::item_walk;
}

LOCKSTEP_HOST_DEVICE constexpr bool is_fold_walk(route path) {
  return path == route::walked_folds || path == route::guessed_folds;
}

LOCKSTEP_HOST_DEVICE constexpr bool is_row_walk(route path) {
  return path >= route::walked_rows && path <= route::item_rows;
}

/// Whether rows are held, and the packets of every array are contiguous and aligned, or one value.
LOCKSTEP_HOST_DEVICE constexpr bool has_regular_rows(route path) {
  return path == route::regular_rows || path == route::guessed_regular_rows;
}

LOCKSTEP_HOST_DEVICE constexpr bool has_across_packets(route path) {
  return path == route::across_rows || path == route::across_columns;
}

struct grid {
  int64_t blocks;
  int threads;
  int shared_bytes = 0;          // dynamic memory
  int cluster = 1;               // consecutive blocks that work together
  bool names_cluster = false;    // to CUDA, where it has clusters
  bool has_spare_blocks = false; // and so may run in any cluster, after an update of its graph
};

/// Whether a launch is the first, and the last, that adds to its totals.
struct turn {
  bool opens = true;
  bool closes = true;
};

/// As a policy's `shared_bytes`: the grid says how many. The first `barrier_bytes` are the group's.
inline constexpr int planned_shared = -1;
inline constexpr int barrier_bytes = 64;

/// When cudaGraphExecUpdate puts a launch that names no cluster size in the place of one that did,
/// CUDA keeps the old size, and drops the blocks that fill no cluster. Naming a size of 1 halves
/// the rate at which blocks start. So all but small launches of rows end in idle blocks instead.
inline constexpr int spare_blocks = max_cluster_blocks - 1;

inline constexpr int64_t max_blocks = 0x7fff'ffff - spare_blocks;

/// Static shared memory counts against the 48 KiB that a kernel and its op may declare. Dynamic
/// memory pads every other kernel of the caller's file.
template <class Policy>
inline constexpr bool has_static_shared =
    Policy::shared_bytes > 0 && Policy::shared_bytes <= 28 * 1024;

/// What a plan's grid is launched as. A fixed amount of shared memory has the group's barrier
/// behind it.
template <class Policy>
LOCKSTEP_HOST_DEVICE grid grid_for(grid dims) {
  LOCKSTEP_EXPECT(dims.blocks > 0 && dims.blocks <= max_blocks && dims.blocks % dims.cluster == 0,
                  "a grid is whole clusters, and not too many");
  LOCKSTEP_EXPECT(dims.threads > 0 && dims.threads % warp_size == 0 &&
                      dims.threads <= Policy::resident.threads,
                  "a block is whole warps, within the kernel's bound");
  if constexpr (Policy::shared_bytes == planned_shared) {
    dims.names_cluster = dims.cluster > 1 || dims.blocks <= few_blocks;
    dims.has_spare_blocks = !dims.names_cluster;
    dims.blocks += dims.has_spare_blocks ? spare_blocks : 0;
  } else if constexpr (Policy::shared_bytes > 0 && !has_static_shared<Policy>) {
    dims.shared_bytes = Policy::shared_bytes + (Policy::uses_bulk_copy ? 16 : 0);
  }
  return dims;
}

struct one_tile;

/// A policy is the compile-time shape of one route's kernel. Besides these, it has the
/// `packet_items` of a packet, the `depth` of packets that a thread loads before it uses the first,
/// and `carry<Slot>(data, tile, shared)`, which gives the mover of an array.
template <route Path>
struct policy_base {
  using schedule = one_tile;
  /// For view targets, if the block's threads do not all add to one total.
  using collector = void;
  static constexpr route path = Path;
  /// Whether the operands' types can lead to this route.
  static constexpr bool possible = true;
  /// Whether a thread may have several rounds of packets. A loop makes a heavy op slower to
  /// compile.
  static constexpr bool loops = Path != route::compact;
  /// Whether a tile is dealt out in rounds that have all their packets, with no test between loads.
  static constexpr bool has_full_rounds = false;
  /// Whether the plan has found aligned packets in all runs of memory, also those behind iterators.
  static constexpr bool aligned = false;
  /// Whether a tile can have items that are in no packet.
  static constexpr bool has_singles = true;
  /// Whether the next kernel is released only after a thread's work, or the map may ask for that.
  static constexpr bool releases_late = false;
  static constexpr bool asks_map = false;
  static constexpr residency resident{};
  static constexpr bool uses_bulk_copy = false;
  static constexpr int shared_bytes = 0;

  /// The first track that a padded operand reads its coordinates from.
  static LOCKSTEP_HOST_DEVICE constexpr int edge_track(int /*slot*/, int own) { return own; }

  /// May wrap an operand's mover.
  template <int Slot, class Mover>
  static LOCKSTEP_DEVICE Mover hold(const Mover& own) {
    return own;
  }
};

/// A plan has a `path`, and gives the grid and the tile map for it as `tiles<Path>()`. This is one
/// whose map is the same on every route.
template <class Map>
struct tiling {
  route path;
  grid dims;
  Map map;

  template <route Path>
  LOCKSTEP_HOST_DEVICE const tiling& tiles() const {
    return *this;
  }
};

inline namespace LOCKSTEP_PER_BUILD {

/// Launches the kernel for `plan.path`, which is among the listed routes. Only those that the
/// operands' types make `possible` are compiled, and for a compact call only the compact one.
LOCKSTEP_ANY_CALLEE
template <bool Compact, template <route, class> class Policy, route Path, route... Others,
          class Launcher, class Plan, class Operands, class Op>
LOCKSTEP_LAUNCHING status launch_route(Launcher& launcher, const Plan& plan,
                                       const Operands& operands, const Op& op) {
  using policy = Policy<Compact ? route::compact : Path, Operands>;
  if constexpr (!policy::possible) {
    return detail::launch_route<false, Policy, Others...>(launcher, plan, operands, op);
  } else {
    if constexpr (!Compact && (Policy<Others, Operands>::possible || ...)) {
      if (plan.path != Path) {
        return detail::launch_route<false, Policy, Others...>(launcher, plan, operands, op);
      }
    }
    LOCKSTEP_EXPECT(Compact || plan.path == Path, "a plan's route is listed, and possible");
    const auto& tiles = plan.template tiles<policy::path>();
    return launcher.template launch<policy>(tiles.dims, tiles.map, operands, op);
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_ROUTE_HPP
