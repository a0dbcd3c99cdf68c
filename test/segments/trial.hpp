// Random segments along an axis of a random shape.
#pragma once

#include "../support/scratch.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

#include <limits>

namespace test {

/// Offsets for an axis of `length`: empty, short, long and skewed segments, which may leave items
/// out at either end.
inline shape random_offsets(random& dice, int64_t length, int64_t most_segments) {
  const auto all = static_cast<int>(length);
  shape offsets{dice.one_in(3) ? dice.between(0, all) / dice.pick({1, 50}) : 0};
  const int64_t last = dice.one_in(3) ? dice.between(static_cast<int>(offsets[0]), all) : all;
  const int longest = dice.pick({1, 2, 8, 64, 700, 5000, all});
  const int rarity = dice.pick({3, 40, 1000, 1'000'000});
  const int emptiness = dice.pick({1, 1, 1, 2, 30});
  while (static_cast<int64_t>(offsets.size()) <= most_segments &&
         (offsets.back() < last || !dice.one_in(emptiness))) {
    const int own =
        !dice.one_in(emptiness) ? 0 : dice.between(0, dice.one_in(rarity) ? all : longest);
    offsets.push_back(std::min(offsets.back() + own, last));
  }
  return offsets;
}

template <class Backend, class Offset>
struct segmented_trial {
  shape extents;
  size_t axis = 0;
  int64_t named_axis;
  shape offsets;
  buffer<Backend, Offset> stored;
  int64_t count = static_cast<int64_t>(offsets.size()) - 1;
  /// Of a view with an element for each segment. It has one even if there is none.
  shape totals = extents;
  bool dense;

  segmented_trial(random& dice, int largest)
      : extents(extents_for(dice, largest)), axis(axis_for(dice)),
        named_axis(static_cast<int64_t>(axis) -
                   (dice.one_in(3) ? static_cast<int64_t>(extents.size()) : 0)),
        offsets(random_offsets(
            dice, std::min<int64_t>(extents[axis], std::numeric_limits<Offset>::max() / 2),
            int64_t{largest} * extents[axis] / items_in(extents))),
        stored(std::vector<Offset>(offsets.begin(), offsets.end()), dice.between(0, 3)),
        dense(dice.one_in(2)) {
    totals[axis] = std::max<int64_t>(count, 1);
  }

  [[nodiscard]] lockstep::segments<Offset> parts() const {
    return {named_axis, stored.data(), count};
  }

  template <class T>
  [[nodiscard]] auto per_segment(const tensor<Backend, T>& values) const {
    shape own = values.layout.extents;
    own[axis] = count;
    return lockstep::per_segment{parts(), values.layout.over(values.data.memory.data(), own)};
  }

  /// Calls `visit(position, total, place)` for each item in a segment, with row-major positions.
  template <class Visit>
  void for_each_item(const Visit& visit) const {
    for_each_total([&](int64_t total, int64_t k) {
      const int64_t begin = offsets[static_cast<size_t>(k)];
      const int64_t length = length_of(k);
      for (int64_t i = 0; i < length; ++i) {
        visit((total / inner() / count * extents[axis] + begin + i) * inner() + total % inner(),
              total, lockstep::segment_place{k, i, length});
      }
    });
  }

  /// Calls `visit(total, segment)`.
  template <class Visit>
  void for_each_total(const Visit& visit) const {
    for (int64_t total = 0, all = count > 0 ? items_in(totals) : 0; total < all; ++total) {
      visit(total, total / inner() % count);
    }
  }

  [[nodiscard]] int64_t length_of(int64_t k) const {
    return offsets[static_cast<size_t>(k) + 1] - offsets[static_cast<size_t>(k)];
  }

private:
  [[nodiscard]] int64_t inner() const {
    return std::accumulate(extents.begin() + static_cast<int>(axis) + 1, extents.end(), int64_t{1},
                           std::multiplies<>{});
  }

  static shape extents_for(random& dice, int largest) {
    const int columns = dice.pick({2, 3, 4, 8, 16, 24, 128, 200});
    const int rows = dice.between(1, largest / columns);
    shape made = dice.pick<shape>({{dice.between(1, largest)},
                                   {dice.between(1, largest)},
                                   {rows, columns},
                                   {rows, columns},
                                   {columns, rows},
                                   random_shape(dice, largest)});
    return made.empty() ? shape{1} : made;
  }

  size_t axis_for(random& dice) const {
    return static_cast<size_t>(
        dice.one_in(4) ? dice.between(0, static_cast<int>(extents.size()) - 1)
                       : std::max_element(extents.begin(), extents.end()) - extents.begin());
  }
};

} // namespace test
