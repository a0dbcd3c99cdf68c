// The order in which the CPU works a box: tile by tile, and within a tile, slab by slab.
#ifndef LOCKSTEP_DETAIL_HOST_ORDER_HPP
#define LOCKSTEP_DETAIL_HOST_ORDER_HPP

#include "../shape/box.hpp"
#include "loop.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The offsets of one item of a box.
template <int K>
struct corner {
  int64_t of[size_t{K}];

  explicit corner(const box<K>& space) {
    for (int k = 0; k < K; ++k) {
      of[k] = space.origins[k];
    }
  }

  /// Further by `index`, which counts through the given axes.
  [[nodiscard]] corner moved(const box<K>& space, unsigned axes, int64_t index) const {
    corner result = *this;
    for (int axis = 0; axis < space.rank; ++axis) {
      if ((axes >> axis & 1) != 0) {
        for (int k = 0; k < K; ++k) {
          result.of[k] += index % space.extents[axis] * space.strides[k][axis];
        }
        index /= space.extents[axis];
      }
    }
    return result;
  }

  [[nodiscard]] corner moved(const int64_t* steps, int64_t count) const {
    corner result = *this;
    for (int k = 0; k < K; ++k) {
      result.of[k] += count * steps[k];
    }
    return result;
  }
};

/// The first three axes of a tile, at one place along the others.
template <int K>
struct host_slab {
  static constexpr int rank = 3;

  corner<K> first;
  int64_t extents[rank] = {1, 1, 1};
  int64_t strides[size_t{K}][rank] = {};
};

/// The slabs of one thread's tiles, in a box that has items. Only the start of a tile takes
/// divisions. Nothing here is inlined: it would take registers from the loops that call the op.
template <int K>
class host_order {
public:
  host_slab<K> slab;

  [[gnu::noinline]] host_order(const box<K>& space, host_range range)
      : slab{corner<K>(space)}, space_(space) {
    shape_tiles(range.is_all() ? space.count
                               : larger<int64_t>(space.count / host_grains, host_least_tile_items));
    int64_t tiles = 1;
    for (int axis = 0; axis < space.rank; ++axis) {
      axes_[axis].tiles = divide_up(space.extents[axis], axes_[axis].side);
      tiles *= axes_[axis].tiles;
      for (int k = 0; k < K && axis < slab.rank; ++k) {
        slab.strides[k][axis] = space.strides[k][axis];
      }
    }
    next_tile_ = range.begin(tiles);
    end_tile_ = range.end(tiles);
  }

  /// Moves to the first or next slab, if there is one.
  [[gnu::noinline]] bool advance() {
    for (int axis = slab.rank; axis < space_.rank; ++axis) {
      tile_axis& own = axes_[axis];
      if (own.at < own.last) {
        ++own.at;
        move(axis, 1);
        return true;
      }
      move(axis, -stl::exchange(own.at, 0));
    }
    if (next_tile_ >= end_tile_) {
      return false;
    }
    start_tile(next_tile_++);
    return true;
  }

private:
  struct tile_axis {
    int64_t side; // of a tile that no edge of the box cuts short
    int64_t tiles;
    int64_t at; // the slab's coordinate within its tile
    int64_t last;
  };

  /// A tile doubles along the first axis that it does not span, and along any that is faster in
  /// some operand, until it has `room` items. So it is a block only where operands disagree.
  void shape_tiles(int64_t room) {
    for (int axis = 0; axis < space_.rank; ++axis) {
      axes_[axis].side = 1;
    }
    for (int64_t items = 1; items < smaller(room, space_.count);) {
      int first = 0;
      while (spans(first)) {
        ++first;
      }
      unsigned growing = 1U << first;
      for (const int64_t* strides : space_.strides) {
        growing |= 1U << fastest_from(first, strides);
      }
      room = growing == 1U << first ? room : smaller<int64_t>(room, host_crossed_tile_items);
      items = 1;
      for (int axis = 0; axis < space_.rank; ++axis) {
        int64_t& side = axes_[axis].side;
        side += (growing >> axis & 1) != 0 ? smaller(side, space_.extents[axis] - side) : 0;
        items *= side;
      }
    }
  }

  [[nodiscard]] bool spans(int axis) const { return axes_[axis].side == space_.extents[axis]; }

  /// An axis along which the operand repeats is no reason to leave `first`.
  [[nodiscard]] int fastest_from(int first, const int64_t* strides) const {
    int fastest = first;
    for (int axis = first + 1; axis < space_.rank; ++axis) {
      if (!spans(axis) && strides[axis] != 0 &&
          absolute(strides[axis]) < absolute(strides[fastest])) {
        fastest = axis;
      }
    }
    return fastest;
  }

  void start_tile(int64_t number) {
    slab.first = corner<K>(space_);
    for (int axis = 0; axis < space_.rank; ++axis) {
      tile_axis& own = axes_[axis];
      const int64_t first = number % own.tiles * own.side;
      number /= own.tiles;
      move(axis, first);
      own.last = smaller(own.side, space_.extents[axis] - first) - 1;
      if (axis < slab.rank) {
        slab.extents[axis] = own.last + 1;
      }
    }
  }

  void move(int axis, int64_t steps) {
    for (int k = 0; k < K; ++k) {
      slab.first.of[k] += steps * space_.strides[k][axis];
    }
  }

  const box<K>& space_;
  tile_axis axes_[axis_room]{};
  int64_t next_tile_;
  int64_t end_tile_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_HOST_ORDER_HPP
