// A box on the CPU, as flat loops along its fastest axis.
#ifndef LOCKSTEP_DETAIL_STRIDED_HOST_HPP
#define LOCKSTEP_DETAIL_STRIDED_HOST_HPP

#include "../reduce/host.hpp"
#include "box.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Every `step`-th item of a sequence.
template <class Sequence>
struct stepping {
  Sequence sequence;
  int64_t step;
  target_for<Sequence> operator[](int64_t i) { return sequence[i * step]; }
};

/// The same for a sequence that takes two offsets.
template <class Sequence>
struct stepping_twice {
  Sequence sequence;
  int64_t step;
  int64_t index_step;
  auto operator[](int64_t i) const { return sequence.at(i * step, i * index_step); }
};

/// The offsets of one item of a box.
template <int K>
struct corner {
  int64_t of[size_t{K}];
  int64_t column = 0; // its coordinate along axis 0

  explicit corner(const box<K>& space) {
    for (int k = 0; k < K; ++k) {
      of[k] = space.origins[k];
    }
  }

  /// Further by `index`, which counts through the given axes.
  [[nodiscard]] corner moved(const box<K>& space, unsigned axes, int64_t index) const {
    corner result = *this;
    result.column += (axes & 1) != 0 ? index % space.extents[0] : 0;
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
};

/// The sequences of the row that starts at `start`.
template <int K, class Operands>
auto row_from(const corner<K>& start, const box<K>& space, const Operands& operands) {
  return detail::sequences_of(detail::placed_at(operands, start.of), {nullptr, 0, start.column})
      .map([&](const auto& sequence, int slot) {
        using Sequence = plain<decltype(sequence)>;
        if constexpr (is_indexed<Sequence>) {
          return stepping_twice<Sequence>{sequence, space.strides[slot][0],
                                          space.strides[Operands::index_column(slot)][0]};
        } else {
          return stepping<Sequence>{sequence, space.strides[slot][0]};
        }
      });
}

inline namespace LOCKSTEP_PER_BUILD {

template <int K, class Operands, class Op>
void run_box_on_host(const box<K>& space, const Operands& operands, const Op& op) {
  const corner<K> origin(space);
  using loop = host_loop<decltype(detail::row_from(origin, space, operands))>;
  const int64_t length = space.extents[0];
  detail::for_ranges(space.count, loop::allows_threads, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin / length; row * length < end; ++row) {
      loop::run(larger<int64_t>(begin - row * length, 0), smaller(end - row * length, length),
                detail::row_from(origin.moved(space, ~1U, row), space, operands), op);
    }
  });
}

/// Totals differ along the `kept` axes. A hollow box stands for them alone, and has no items.
template <int K, class Operands, class Op>
void reduce_box_on_host(const box<K>& space, unsigned kept, bool hollow, const Operands& operands,
                        const Op& op) {
  const int64_t no_offsets[size_t{K}] = {};
  const auto placed = detail::placed_at(operands, no_offsets);
  host_reducer<plain<decltype(placed)>, Op> reducer(placed, op);
  const bool across = (kept & 1) != 0;
  const int64_t length = space.extents[0];
  const int64_t width = across ? reducer.width : length;
  const int64_t slices = divide_up(length, width);
  const int64_t rows = hollow ? 0 : space.count_of(~kept & ~1U);
  const int64_t parts = space.count == 0 ? 0 : slices * space.count_of(kept & ~1U);
  reducer.conclude(reducer.work(parts, space.count, [&](int64_t part) {
    const int64_t first = part % slices * width;
    const corner<K> start =
        corner<K>(space).moved(space, kept & ~1U, part / slices).moved(space, 1, first);
    const auto row_at = [&space, &operands, start, kept](int64_t row) {
      return detail::row_from(start.moved(space, ~kept & ~1U, row), space, operands);
    };
    const auto offset_of = [&space, start](size_t slot, int total) {
      return start.of[slot] + total * space.strides[slot][0];
    };
    return host_part<decltype(row_at), decltype(offset_of)>{rows, smaller(length - first, width),
                                                            across, row_at, offset_of};
  }));
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_HOST_HPP
