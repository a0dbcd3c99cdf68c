// Fills the tile maps of consecutive items, for a box of fewer than 2^31.
#ifndef LOCKSTEP_DETAIL_LINEAR_PLAN_HPP
#define LOCKSTEP_DETAIL_LINEAR_PLAN_HPP

#include "../core/route.hpp"
#include "../shape/packet_fit.hpp"
#include "regular.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Any axes that the box lacks have an extent of 1.
template <int K, class Offset>
void fill_table(axis_table<K, Offset>& table, const box<K>& space) {
  table.rank = larger(space.rank, 3);
  for (int axis = 0; axis < space.rank; ++axis) {
    table.axes[axis].extent = divider_for(space.extents[axis]);
    for (int k = 0; k < K; ++k) {
      table.axes[axis].step.of[k] = static_cast<Offset>(space.strides[k][axis]);
    }
  }
}

template <int K>
class linear_planner {
public:
  route path;

  /// `first` is the linear route, or the compact one.
  linear_planner(const box<K>& space, roster<strided_facts> operands, int packet_items,
                 const device_facts& device, route first)
      : path(first), space_(space), operands_(operands), packet_items_(packet_items),
        measured_(tuning_for(device)),
        spread_(int64_t{device.multiprocessors} * measured_.min_tiles_per_multiprocessor) {
    space_.pad_to(3);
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

protected:
  [[nodiscard]] packet_fit<K> fit() const { return {space_, operands_.facts, operands_.inputs}; }

  box<K> space_;
  roster<strided_facts> operands_;
  int packet_items_;
  tuning measured_;
  int64_t spread_; // tiles that keep every multiprocessor busy

private:
  /// Long rows that are gathered or added to are worked in panels, all rows of one before the next.
  /// A row whose index repeats is then more often in L2.
  void cut_panels() {
    int64_t panel = space_.extents[0];
    int64_t bytes =
        fit().taken_row_bytes([this](int k) { return k < operands_.inputs || operands_[k].adds; });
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

  struct block_shape {
    int threads;
    int most_packets; // for each
  };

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
  LOCKSTEP_FRUGAL grid cut_tiles(consecutive_tiles<K, Offset>& map) const {
    LOCKSTEP_EXPECT(space_.count > 0 && space_.count <= box<K>::narrow_limit,
                    "indices fit 32 bits");
    LOCKSTEP_EXPECT(sizeof(Offset) == 8 || space_.is_narrow(), "offsets fit their type");
    LOCKSTEP_EXPECT(!is_regular(path) || fit().is_regular(packet_items_),
                    "regular packets need no tests");
    const auto [threads, most_packets] = shape_of_block();
    const auto packets = static_cast<int>(
        smaller<int64_t>(most_packets, space_.count / (spread_ * threads * packet_items_)));
    map.count = static_cast<int>(space_.count);
    map.tile_items = threads * packet_items_ * larger(packets, 1);
    detail::fill_table(map.table, space_);
    for (int k = 0; k < K; ++k) {
      map.streams[k] = k < operands_.inputs || !operands_[k].carried ? fit().streams(k)
                                                                     : fit().splits_sectors(k);
    }
    return {divide_up<int64_t>(space_.count, map.tile_items), threads};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LINEAR_PLAN_HPP
