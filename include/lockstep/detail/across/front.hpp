// Cuts a box of rows into a front, the rest of its rows and the tiles, and sees how each operand
// lies there.
#ifndef LOCKSTEP_DETAIL_ACROSS_FRONT_HPP
#define LOCKSTEP_DETAIL_ACROSS_FRONT_HPP

#include "../rows/forms.hpp"
#include "../shape/checks.hpp"
#include "map.hpp"
#include <numeric>

LOCKSTEP_BEGIN
namespace detail {

/// What a front should be like.
struct front_wishes {
  int run_bytes; // in the leading tensor
  int64_t rows;  // to give a block enough items
  int64_t most_rows;
  int64_t most_items;
};

/// The first `row_axes` of the box are those of a row. Each of the two sets is in memory order.
template <int K>
class across_front {
public:
  box<K> front;
  box<K> levels; // all places of the front along the rows
  box<K> tiles;
  int packet_items = 1;
  int unit = 1;
  int tile_rows = 1;
  int64_t slices = 1;
  int last_rows = 1;
  across_track tracks[size_t{K}];

  across_front(const box<K>& space, int row_axes, roster<strided_facts> operands)
      : space_(space), row_axes_(row_axes), operands_(operands), leader_(leading_view(operands)) {
    while (near_axes_ < row_axes &&
           (row_axes == space.rank || pace(near_axes_) <= pace(row_axes))) {
      ++near_axes_;
    }
  }

  /// Whether memory goes from row to row sooner than along one.
  [[nodiscard]] bool lies_across() const { return near_axes_ == 0; }

  /// The bytes of an item in the inputs that have a new element for each.
  [[nodiscard]] int item_bytes() const {
    int bytes = 0;
    for (int k = 0; k < operands_.inputs; ++k) {
      const unsigned axes = space_.varying_axes(k);
      const bool streams =
          (axes >> (lies_across() ? row_axes_ : 0) & 1) != 0 && (axes & of_row()) != 0;
      bytes += streams ? detail::item_bytes(operands_[k]) : 0;
    }
    return larger(bytes, 1);
  }

  /// False if the box does not suit packets of this form. Any suits single items.
  LOCKSTEP_FRUGAL bool lay(const row_form& form, input_set updated, const front_wishes& wishes) {
    packet_items = larger(form.packet_items, 1);
    if (!(lay_rows(wishes) || lay_one_row(wishes))) {
      return false;
    }
    levels = tiles = {};
    levels.append(rest_, of_row());
    tiles.append(rest_, ~of_row());
    box<K> tile = front;
    tile.append(levels, ~0U);
    bool suits =
        packet_items == 1 || tile.axis_to_cut(~0U, box<K>::narrow_limit, largest_count) < 0;
    for (int k = 0; k < K; ++k) {
      suits = supply_track(k, (form.tested & only(k)) != 0, (updated & only(k)) != 0) && suits;
    }
    return suits;
  }

private:
  [[nodiscard]] unsigned of_row() const { return (1U << row_axes_) - 1; }

  [[nodiscard]] int64_t pace(int axis) const {
    return space_.pace(leader_, axis, operands_[leader_].index_step);
  }

  /// The fewest runs of so many items that make whole packets.
  [[nodiscard]] int64_t grain_for(int64_t items) const {
    return packet_items / std::gcd<int64_t>(items, packet_items);
  }

  void start() {
    rest_ = space_;
    front = {};
    tile_rows = last_rows = 1;
    slices = 1;
  }

  /// Moves `count` places along an axis into the front.
  void take(int axis, int64_t count) {
    const int64_t extent = stl::exchange(rest_.extents[axis], count);
    front.append(rest_, 1U << axis);
    rest_.extents[axis] = divide_up(extent, count);
    for (int64_t* own : rest_.strides) {
      own[axis] = rest_.extents[axis] > 1 ? own[axis] * count : 0;
    }
  }

  /// A front of several rows: the near axes, some rows, and for whole packets maybe the next axis.
  bool lay_rows(const front_wishes& wishes) {
    if (row_axes_ == space_.rank) {
      return false;
    }
    start();
    const int size = larger(operands_[leader_].size, 1);
    int next = 0;
    for (; next < smaller(near_axes_, 2) &&
           (next == 0 || grain_for(front.count) > 1 || front.count * size < sector_bytes);
         ++next) {
      take(next, space_.extents[next]);
    }
    const int64_t extent = space_.extents[row_axes_];
    const int64_t most = smaller(wishes.most_items / front.count, wishes.most_rows);
    const int64_t grain = grain_for(front.count);
    if (most < grain) {
      return false;
    }
    unit = static_cast<int>(front.count);
    // Runs of whole sectors, if short ones are neighbours.
    const bool adjoin = next == near_axes_ && unit * size < long_run_bytes;
    const int64_t sectors = adjoin ? sector_bytes / std::gcd(unit * size, sector_bytes) : 1;
    const int64_t step = sectors <= most ? larger(grain, sectors) : grain;
    const int64_t wanted = larger<int64_t>(larger<int64_t>(wishes.rows / step * step, 1),
                                           adjoin ? divide_up(wishes.run_bytes, unit * size) : 1);
    const int64_t fitting = smaller(round_up(wanted, step), most / step * step);
    const int64_t rows =
        smaller(round_up(divide_up(extent, divide_up(extent, fitting)), step), extent);
    if (extent % grain == 0) {
      take(row_axes_, rows);
    } else if (const int64_t repeats = grain_for(unit * extent);
               next < smaller(row_axes_, 2) && space_.extents[next] % repeats == 0 &&
               extent <= wishes.most_rows && unit * extent * repeats <= wishes.most_items) {
      take(row_axes_, extent);
      take(next, repeats);
    } else {
      return false;
    }
    slices = rest_.extents[row_axes_];
    tile_rows = static_cast<int>(extent % grain == 0 ? rows : extent);
    last_rows = static_cast<int>(extent - (slices - 1) * tile_rows);
    return tile_rows > 1;
  }

  /// The shortest front that is whole packets. Teammates then follow each other in memory.
  bool lay_one_row(const front_wishes& wishes) {
    start();
    for (int axis = 0; axis < smaller(row_axes_, 3) && grain_for(front.count) > 1; ++axis) {
      const int64_t grain = grain_for(front.count);
      take(axis, space_.extents[axis] % grain == 0 ? grain : space_.extents[axis]);
    }
    unit = static_cast<int>(smaller(front.count, wishes.most_items));
    return grain_for(front.count) == 1 &&
           front.count <= larger<int64_t>(wishes.most_items, packet_items);
  }

  /// False if it is an array that its mover cannot serve.
  bool supply_track(int k, bool is_tested, bool is_updated) {
    across_track& own = tracks[k] = {supply::in_place, 0, 0, -1, true, true};
    uint64_t steps = 0;
    int64_t items = 1;
    for (int axis = 0; axis < front.rank; items *= front.extents[axis++]) {
      if (items % packet_items != 0) { // a packet goes along this axis
        own.is_run = own.is_run && front.strides[k][axis] == items;
        own.is_constant = own.is_constant && front.strides[k][axis] == 0;
      } else {
        steps |= static_cast<uint64_t>(front.strides[k][axis]);
      }
    }
    const strided_facts& operand = operands_[k];
    if (packet_items == 1 || !operand.carried) {
      own.way = is_updated ? supply::kept : supply::in_place;
      return true;
    }
    const auto size = static_cast<uint64_t>(operand.size);
    const bool is_whole = own.is_whole = own.is_run && is_aligned(k, steps * size);
    if (k >= operands_.inputs || !is_tested) {
      own.way = supply::staged;
      return is_whole && !is_updated;
    }
    own.way = levels.varying_axes(k) == 0 && (is_updated || levels.count > 1 || !is_whole)
                  ? supply::kept
              : is_whole ? supply::staged
                         : supply::in_place;
    return own.way != supply::in_place || own.is_constant;
  }

  [[nodiscard]] bool is_aligned(int k, uint64_t bits) const {
    const auto size = static_cast<uint64_t>(operands_[k].size);
    bits |= operands_[k].address + static_cast<uint64_t>(space_.origins[k]) * size;
    for (int axis = 0; axis < rest_.rank; ++axis) {
      bits |= rest_.extents[axis] > 1 ? static_cast<uint64_t>(rest_.strides[k][axis]) * size : 0;
    }
    return bits % static_cast<uint64_t>(access_width(packet_items * operands_[k].size)) == 0;
  }

  const box<K>& space_;
  box<K> rest_;
  int row_axes_;
  roster<strided_facts> operands_;
  int leader_;
  int near_axes_ = 0; // those of a row that come first in memory
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ACROSS_FRONT_HPP
