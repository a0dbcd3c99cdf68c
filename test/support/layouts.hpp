// Random layouts, and the naive way to walk them.
#pragma once

#include "random.hpp"

#include <lockstep/view.hpp>

#include <numeric>
#include <utility>

namespace test {

using shape = std::vector<int64_t>;

inline int64_t items_in(const shape& extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies<>{});
}

/// The offset of the item at row-major `position`.
inline int64_t offset_at(int64_t position, const shape& extents, const shape& strides) {
  int64_t offset = 0;
  for (size_t axis = extents.size(); axis-- > 0;) {
    offset += position % extents[axis] * strides[axis];
    position /= extents[axis];
  }
  return offset;
}

/// Up to rank 5 and about `largest` items, with a mix of tiny, odd and round extents.
inline shape random_shape(random& dice, int largest) {
  shape extents;
  for (int rank = dice.between(0, 5); rank > 0; --rank) {
    const int extent = dice.one_in(2) ? dice.pick({1, 2, 3, 4, 7, 16, 32, 48, 64, 128, 256})
                                      : dice.between(1, dice.pick({20, 200, 1500}));
    if (items_in(extents) * extent <= largest) {
      extents.push_back(extent);
    }
  }
  dice.shuffle(extents);
  return extents;
}

/// Up to rank 12, with many short axes and at most one long one.
inline shape crumbled_shape(random& dice, int largest) {
  shape extents;
  for (int rank = dice.between(2, 11); rank > 0; --rank) {
    if (const int extent = dice.between(2, dice.pick({2, 4, 14}));
        items_in(extents) * extent <= largest) {
      extents.push_back(extent);
    }
  }
  extents.push_back(dice.between(1, largest / static_cast<int>(items_in(extents))));
  dice.shuffle(extents);
  return extents;
}

/// The same rank, with an extent of 1 along about half the axes.
inline shape some_axes_of(random& dice, shape extents) {
  for (int64_t& extent : extents) {
    extent = dice.one_in(2) ? 1 : extent;
  }
  return extents;
}

/// Some axes of a shape, at least one, in any order and counted from either end.
inline shape random_axes(random& dice, const shape& extents) {
  const auto rank = static_cast<int>(extents.size());
  shape axes(extents.size());
  int axis = 0;
  for (int64_t& own : axes) {
    own = axis++ - (dice.one_in(3) ? rank : 0);
  }
  dice.shuffle(axes);
  axes.resize(static_cast<size_t>(dice.between(1, dice.one_in(8) ? rank : std::max(rank - 1, 1))));
  return axes;
}

inline shape one_for_each_row(shape extents, const shape& axes = {-1}) {
  for (const int64_t axis : axes) {
    *((axis < 0 ? extents.end() : extents.begin()) + axis) = 1;
  }
  return extents;
}

/// A permuted, padded, stepped, mirrored or broadcast layout, in exactly `span` elements.
struct random_layout {
  shape extents;
  shape strides;
  int64_t origin = 0;
  int64_t span = 1;

  /// Row-major.
  explicit random_layout(const shape& target) : extents(target), strides(target.size()) {
    for (size_t axis = target.size(); axis-- > 0;) {
      strides[axis] = std::exchange(span, span * target[axis]);
    }
  }

  random_layout(random& dice, const shape& target, bool may_broadcast)
      : extents(target), strides(target.size()) {
    std::vector<size_t> order(target.size());
    std::iota(order.rbegin(), order.rend(), size_t{0});
    if (dice.one_in(2)) {
      dice.shuffle(order);
    }
    const bool is_dense = dice.one_in(2);
    int64_t stride = !is_dense && dice.one_in(8) ? dice.between(2, 3) : 1;
    for (const size_t axis : order) {
      if (may_broadcast && dice.one_in(5)) {
        extents[axis] = dice.one_in(2) ? 1 : extents[axis];
        continue;
      }
      const bool reversed = dice.one_in(8);
      strides[axis] = reversed ? -stride : stride;
      origin += reversed ? stride * (extents[axis] - 1) : 0;
      span += stride * (extents[axis] - 1);
      stride = stride * extents[axis] + (is_dense ? 0 : dice.pick({0, 0, 1, 5, 16}));
    }
  }

  template <class T>
  lockstep::view<T> over(T* memory) const {
    return over(memory, extents);
  }

  /// With the extents of a shape that this one broadcasts to.
  template <class T>
  lockstep::view<T> over(T* memory, const shape& target) const {
    return {memory + origin, static_cast<int64_t>(target.size()), target.data(), strides.data()};
  }

  /// For the item at `position` in a shape that this one broadcasts to.
  [[nodiscard]] size_t element(int64_t position, const shape& target) const {
    int64_t offset = origin;
    for (size_t axis = target.size(); axis-- > 0; position /= target[axis]) {
      offset += extents[axis] > 1 ? position % target[axis] * strides[axis] : 0;
    }
    return static_cast<size_t>(offset);
  }
};

} // namespace test
