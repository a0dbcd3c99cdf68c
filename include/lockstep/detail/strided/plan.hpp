// Chooses and fills the tile map for a box of fewer than 2^31 items.
#ifndef LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
#define LOCKSTEP_DETAIL_STRIDED_PLAN_HPP

#include "../call/route.hpp"
#include "checks.hpp"
#include "patch_plan.hpp"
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

    path = compact                                     ? route::compact
           : K <= max_patch_columns && suits_patches() ? route::patches
                                                       : route::linear;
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
    using regular = regular_map<K, stl::conditional_t<Path == route::compact, uint64_t, uint32_t>>;
    tiling<stl::conditional_t<Path == route::patches, patch_map<K>,
                              stl::conditional_t<Path == route::linear, linear_map<K>, regular>>>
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

  [[nodiscard]] bool suits_patches() const {
    if (!space_.is_narrow()) {
      return true; // each has an origin of 64 bits
    }
    // A linear packet crosses at most one plane.
    bool suits = space_.extents[0] * space_.extents[1] < packet_items_;
    for (int k = 0; k < K; ++k) {
      suits = suits || (operands_[k].carried &&
                        (fit().items_in_order(k) * operands_[k].size < measured_.linear_run_bytes ||
                         (k >= inputs_ && wants_shear(k))));
    }
    return suits && space_.count >= measured_.min_patch_items;
  }

  /// Only patches can bring the stores of a misaligned output into line.
  [[nodiscard]] bool wants_shear(int k) const {
    const bool has_long_rows =
        space_.strides[k][0] == 1 &&
        space_.extents[0] >= measured_.min_sheared_row_packets * packet_items_;
    return packet_items_ > 1 && !fit().is_whole(k, packet_items_) &&
           (operands_[k].size < 4 || has_long_rows);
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

  template <class Offset>
  grid cut_tiles(consecutive_tiles<K, Offset>& map) const {
    const auto [threads, most_packets] = shape_of_block();
    const auto packets = static_cast<int>(
        smaller<int64_t>(most_packets, space_.count / (spread_ * threads * packet_items_)));
    map.count = static_cast<int>(space_.count);
    map.tile_items = threads * packet_items_ * larger(packets, 1);
    map.table.rank = space_.rank;
    for (int axis = 0; axis < space_.rank; ++axis) {
      map.table.axes[axis].extent =
          fast_divide_by_constant<uint32_t>{static_cast<uint32_t>(space_.extents[axis])};
      for (int k = 0; k < K; ++k) {
        map.table.axes[axis].step.of[k] = static_cast<Offset>(space_.strides[k][axis]);
      }
    }
    for (int k = 0; k < K; ++k) {
      map.streams[k] =
          k < inputs_ || !operands_[k].carried ? fit().streams(k) : fit().splits_sectors(k);
    }
    return {divide_up<int64_t>(space_.count, map.tile_items), threads};
  }

  grid plan(linear_map<K>& map) const {
    const int64_t row = space_.extents[0];
    map.has_packets = row * space_.extents[1] >= packet_items_;
    for (int64_t j = 0; j < 32; j += row) {
      map.row_starts |= 1U << j;
    }
    for (int k = 0; k < K; ++k) {
      map.dense[k] = fit().is_dense(k);
      map.row_step.of[k] =
          static_cast<uint32_t>(space_.strides[k][1] - (row - 1) * space_.strides[k][0]);
    }
    return cut_tiles(map);
  }

  template <class Offset>
  grid plan(regular_map<K, Offset>& map) const {
    const grid dims = cut_tiles(map);
    map.last_axis =
        space_.extents[space_.rank - 1] > 1 ? space_.rank - 1 : larger(space_.rank - 2, 1);
    map.last_step = map.table.axes[map.last_axis].step;
    return dims;
  }

  grid plan(patch_map<K>& map) const {
    return patch_planner<K>(
               fit(), packet_items_,
               strided_packets_in_flight(packet_items_, slots_among(operands_, K), true), measured_)
        .plan(map, spread_);
  }

  [[nodiscard]] packet_fit<K> fit() const { return {space_, operands_, inputs_}; }

  box<K> space_;
  const strided_facts* operands_;
  int inputs_;
  int packet_items_;
  tuning measured_;
  int64_t spread_; // tiles that keep every multiprocessor busy
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
