// Chooses and fills the tile map for a box whose offsets fit 32 bits.
#ifndef LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
#define LOCKSTEP_DETAIL_STRIDED_PLAN_HPP

#include "../call/route.hpp"
#include "checks.hpp"
#include "packet_fit.hpp"
#include "patch_map.hpp"
#include "regular.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether each operand that varies just counts up, so that the flat kernel can do the work.
template <int K>
bool is_flat(const box<K>& space, const strided_facts* operands) {
  bool flat = space.rank == 1;
  for (int k = 0; k < K; ++k) {
    const reach picks = operands[k].picks;
    const bool varies =
        picks != reach::none && picks != reach::one_element && picks != reach::total;
    flat = flat && (!varies || space.strides[k][0] == 1);
  }
  return flat;
}

/// Plans one box. Only operands that are carried may go through shared memory.
template <int K>
class strided_planner {
public:
  route path;

  strided_planner(const box<K>& space, const strided_facts* operands, int inputs, int packet_items,
                  const device_facts& device, bool compact)
      : space_(space), operands_(operands), inputs_(inputs), packet_items_(packet_items),
        measured_(tuning_for(device)),
        spread_(int64_t{device.multiprocessors} * measured_.min_tiles_per_multiprocessor) {
    for (; space_.rank < 3; ++space_.rank) {
      space_.extents[space_.rank] = 1;
      for (int64_t* own : space_.strides) {
        own[space_.rank] = 0;
      }
    }
    for (int k = 0; k < K; ++k) {
      widest_ = operands[k].carried ? larger(widest_, operands[k].size) : widest_;
    }
    path = compact ? route::compact : suits_patches() ? route::patches : route::linear;
  }

  /// Takes the widest regular packets that there are. Wide ones that are not regular are better
  /// only if no taken or added tensor would break them up, with a request to memory for each item.
  void consider_regular(int word_items) {
    if (path != route::linear) {
      return;
    }
    if (fit().is_regular(packet_items_)) {
      path = route::regular;
      cut_panels();
    } else if (fit().scatters(packet_items_)) {
      const bool words = fit().is_regular(word_items);
      path = words ? route::regular_words : route::regular_items;
      packet_items_ = words ? word_items : 1;
    }
  }

  template <route Path>
  [[nodiscard]] auto tiles() const {
    tiling<stl::conditional_t<Path == route::patches, patch_map<K>,
                              stl::conditional_t<is_regular(Path), regular_map<K>, linear_map<K>>>>
        result{};
    result.dims = plan(result.map);
    return result;
  }

private:
  /// Long rows that are gathered or added to are worked in panels, all rows of one before the next.
  /// A row whose index repeats is then more often in L2.
  void cut_panels() {
    int64_t panel = space_.extents[0];
    int64_t bytes =
        fit().taken_row_bytes([this](int k) { return k < inputs_ || operands_[k].adds; });
    for (; bytes / 2 >= measured_.panel_bytes && panel % (16 * packet_items_) == 0; bytes /= 2) {
      panel /= 2;
    }
    if (panel < space_.extents[0] && space_.rank < max_rank) {
      const int outer = space_.extents[space_.rank - 1] > 1 ? space_.rank++ : space_.rank - 1;
      space_.extents[outer] = stl::exchange(space_.extents[0], panel) / panel;
      for (int64_t* own : space_.strides) {
        own[outer] = own[0] * panel;
      }
    }
  }

  /// Whether patches beat linear tiles. If so, their two axes are moved to the front.
  bool suits_patches() {
    const int y = disputed_axis();
    if (y > 0 && space_.extents[0] * space_.extents[y] >= measured_.min_patch_items) {
      space_.swap_axes(1, y);
      // Threads follow the long axis, and an output with a tiny fastest axis is staged instead.
      if (space_.extents[0] < measured_.min_patch_width && space_.extents[1] > space_.extents[0]) {
        space_.swap_axes(0, 1);
      }
      return true;
    }
    // Only patches can bring misaligned output rows into line.
    return sheared_output() >= 0 &&
           !(fit().is_dense(sheared_output()) && is_aligned(sheared_output(), 1)) &&
           space_.extents[0] * space_.extents[1] >= measured_.min_patch_items;
  }

  struct block_shape {
    int threads;
    int most_packets; // for each
  };

  /// For a linear or regular tile.
  [[nodiscard]] block_shape shape_of_block() const {
    if (path == route::regular_words || path == route::regular_items) {
      return {measured_.narrow_threads,
              fit().has_long_rows() ? measured_.narrow_packets : measured_.sparse_packets};
    }
    if (path == route::regular && !fit().has_addressed()) {
      return {measured_.regular_bitwise_threads, measured_.regular_bitwise_packets};
    }
    const bool gathers = path == route::linear && fit().gathers_narrow(packet_items_);
    return {measured_.linear_threads, path == route::compact ? 1
                                      : gathers              ? measured_.gathering_packets
                                                             : measured_.linear_packets};
  }

  grid plan(linear_map<K>& map) const {
    const auto [threads, most_packets] = shape_of_block();
    const int64_t row = space_.extents[0];
    const auto packets = static_cast<int>(
        smaller<int64_t>(most_packets, space_.count / (spread_ * threads * packet_items_)));
    map.count = static_cast<int>(space_.count);
    map.tile_items = threads * packet_items_ * larger(packets, 1);
    map.has_packets = row * space_.extents[1] >= packet_items_;
    map.row_starts = 0;
    for (int64_t j = 0; j < 32; j += row) {
      map.row_starts |= 1U << j;
    }
    for (int k = 0; k < K; ++k) {
      map.dense[k] = fit().is_dense(k);
      map.streams[k] = fit().streams(k);
      map.row_step.of[k] =
          static_cast<uint32_t>(space_.strides[k][1] - (row - 1) * space_.strides[k][0]);
    }
    fill_table(map.table, 1, 1);
    return {divide_up<int64_t>(space_.count, map.tile_items), threads};
  }

  grid plan(regular_map<K>& map) const {
    const grid dims = plan(static_cast<linear_map<K>&>(map));
    map.last_axis =
        space_.extents[space_.rank - 1] > 1 ? space_.rank - 1 : larger(space_.rank - 2, 1);
    map.last_step = map.table.axes[map.last_axis].step;
    return dims;
  }

  grid plan(patch_map<K>& map) const {
    map.x_extent = static_cast<int>(space_.extents[0]);
    map.y_extent = static_cast<int>(space_.extents[1]);
    for (int k = 0; k < K; ++k) {
      map.x_step.of[k] = static_cast<uint32_t>(space_.strides[k][0]);
      map.y_step.of[k] = static_cast<uint32_t>(space_.strides[k][1]);
    }
    map.shear_slot = sheared_output();
    if (const int k = map.shear_slot; k >= 0) {
      map.shear_step = map.y_step.of[k];
      map.shear_phase =
          static_cast<uint32_t>(operands_[k].address / static_cast<uint64_t>(operands_[k].size) +
                                static_cast<uint64_t>(space_.origins[k]));
      map.shear_mask = static_cast<uint32_t>(packet_items_ - 1);
    }

    int area = 1 << ceil_log2(
                   smaller((stages() ? measured_.patch_bytes : measured_.patch_bytes / 2) / widest_,
                           measured_.patch_items));
    while (area > 2 * measured_.min_patch_items && space_.count / area < spread_) {
      area /= 2;
    }
    // If even the smallest patch does not fit in shared memory, the operands that are left go
    // unstaged.
    for (shape_patch(map, area); !stage_operands(map) && area > 256; shape_patch(map, area)) {
      area /= 2;
    }
    return {fill_table(map.table, 1 << map.width_log2, map.height, map.shear_mask),
            measured_.block_threads};
  }

  /// The first output that runs along x in rows that are not aligned, or -1. Sheared patches
  /// overlap, so there is none if an output is staged.
  [[nodiscard]] int sheared_output() const {
    int found = -1;
    for (int k = K - 1; k >= inputs_; --k) {
      if (runs_along_y(k)) {
        return -1;
      }
      found = operands_[k].carried && space_.strides[k][0] == 1 && !is_aligned(k, space_.rank)
                  ? k
                  : found;
    }
    return space_.extents[0] >= 2 * packet_items_ ? found : -1;
  }

  [[nodiscard]] bool stages() const {
    for (int k = 0; k < K; ++k) {
      if (runs_along_y(k)) {
        return true;
      }
    }
    return false;
  }

  /// The axis along which some operand is contiguous although it jumps along axis 0, or 0.
  [[nodiscard]] int disputed_axis() const {
    for (int k = 0; k < K; ++k) {
      for (int axis = 1;
           axis < space_.rank && operands_[k].carried && absolute(space_.strides[k][0]) > 1;
           ++axis) {
        if (absolute(space_.strides[k][axis]) == 1) {
          return axis;
        }
      }
    }
    return 0;
  }

  [[nodiscard]] packet_fit<K> fit() const { return {space_, operands_, inputs_}; }

  [[nodiscard]] bool is_aligned(int k, int rank) const {
    return space_.is_aligned(k, operands_[k], rank, packet_items_);
  }

  [[nodiscard]] bool runs_along_y(int k) const {
    return operands_[k].carried && absolute(space_.strides[k][1]) == 1 &&
           absolute(space_.strides[k][0]) > 1;
  }

  /// About square, or as wide as can be if nothing is staged. Where one axis is short, the patch
  /// takes all of it and grows along the other.
  void shape_patch(patch_map<K>& map, int area) const {
    const int side_log2 =
        stages() ? (ceil_log2(area) + (map.shear_mask != 0 ? 1 : 0)) / 2 : ceil_log2(area);
    const int wanted_log2 =
        map.y_extent <= area >> side_log2 ? floor_log2(area / map.y_extent) : side_log2;
    map.width_log2 = larger(smaller(wanted_log2, ceil_log2(int64_t{map.x_extent} + map.shear_mask)),
                            ceil_log2(packet_items_));
    // Patches of about equal height, cut at multiples of 16 so that each line is aligned like the
    // first.
    const int most = larger(area >> map.width_log2, 1);
    const int even = divide_up(map.y_extent, divide_up(map.y_extent, most));
    map.height = smaller(stages() ? round_up(even, 16) : even, map.y_extent);
  }

  /// Lays the operands that run along y out in shared memory. False if one did not fit.
  bool stage_operands(patch_map<K>& map) const {
    bool fits = true;
    int used = 0;
    for (int k = 0; k < K; ++k) {
      patch_staging staging;
      const int64_t bytes = runs_along_y(k) ? lay_out(staging, map, k) : 0;
      fits = fits && used + bytes <= patch_staging_bytes;
      if (bytes > 0 && used + bytes <= patch_staging_bytes) {
        staging.start = stl::exchange(used, used + static_cast<int>(bytes));
      }
      map.staging[k] = staging;
      map.stages_inputs = map.stages_inputs || (k < inputs_ && staging.start >= 0);
    }
    return fits;
  }

  /// Returns the bytes needed, or 0 for lines too short to be worth staging.
  int64_t lay_out(patch_staging& staging, const patch_map<K>& map, int k) const {
    const int width = (1 << map.width_log2) + (map.shear_mask != 0 ? packet_items_ : 0);
    const int line = map.height * operands_[k].size;
    const int64_t pitch = space_.strides[k][0] * operands_[k].size;
    const int threads_log2 = ceil_log2(measured_.block_threads);
    if (map.height == map.y_extent && absolute(pitch) == line && line % 16 != 0) {
      staging = {-1, static_cast<int>(pitch), 0, threads_log2, false, true};
      return round_up<int64_t>(int64_t{width} * line + 15, 32);
    }
    if (line < 16) {
      return 0;
    }
    const uint64_t start =
        operands_[k].address + static_cast<uint64_t>(space_.origins[k] * operands_[k].size);
    staging.padded = k < inputs_ && map.y_extent > 2 * map.height &&
                     ((start | static_cast<uint64_t>(pitch)) & 15) != 0;
    const int room = line + (staging.padded ? 16 : 0);
    staging.pitch = room + static_cast<int>((pitch - room) & 15);
    // Neighbouring threads must lie an odd number of 16-byte units apart.
    if (packet_items_ == 1) {
      staging.pitch += staging.pitch % 32 == 0 ? 16 : 0;
    } else {
      staging.skew = staging.pitch * packet_items_ % 32 == 0 ? 16 : 0;
    }
    staging.lanes_log2 = smaller(ceil_log2(line / 16), threads_log2);
    return round_up<int64_t>(
        int64_t{width} * staging.pitch + int64_t{width / packet_items_} * staging.skew + 31, 32);
  }

  /// Counts axes 0 and 1 in steps of `width` and `height`. Returns how many indices there are.
  int64_t fill_table(axis_table<K>& table, int width, int height, int64_t extra_columns = 0) const {
    int64_t indices = 1;
    table.rank = space_.rank;
    for (int axis = 0; axis < space_.rank; ++axis) {
      const int64_t unit = axis == 0 ? width : axis == 1 ? height : 1;
      const int64_t extent =
          unit == 1 ? space_.extents[axis]
                    : divide_up(space_.extents[axis] + (axis == 0 ? extra_columns : 0), unit);
      table.axes[axis].extent = fast_divide_by_constant<uint32_t>{static_cast<uint32_t>(extent)};
      for (int k = 0; k < K; ++k) {
        table.axes[axis].step.of[k] = static_cast<uint32_t>(space_.strides[k][axis] * unit);
      }
      indices *= extent;
    }
    return indices;
  }

  box<K> space_;
  const strided_facts* operands_;
  int inputs_;
  int packet_items_;
  int widest_ = 1;
  tuning measured_;
  int64_t spread_; // tiles that keep every multiprocessor busy
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
