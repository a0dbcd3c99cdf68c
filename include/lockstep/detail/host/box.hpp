// A box on the CPU, as flat loops along its fastest axis.
#ifndef LOCKSTEP_DETAIL_HOST_BOX_HPP
#define LOCKSTEP_DETAIL_HOST_BOX_HPP

#include "order.hpp"
#include "reducer.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Every `step`-th item of a sequence, from `start` on.
template <class Sequence>
struct stepping {
  Sequence sequence;
  int64_t step;
  int64_t start = 0;

  target_for<Sequence> operator[](int64_t i) { return sequence[start + i * step]; }

  template <class By>
  void move(int64_t by, const By& /*extra_by*/) {
    start += by;
  }
};

/// A pointer needs no start, which leaves short rows enough registers.
template <class T>
struct stepping<T*> {
  T* sequence;
  int64_t step;

  T& operator[](int64_t i) const { return sequence[i * step]; }
  template <class By>
  void move(int64_t by, const By& /*extra_by*/) {
    sequence += by;
  }
};

/// For a sequence that takes an offset on each of its extra tracks too.
template <class Sequence, size_t... Extra>
struct stepping_tracks {
  Sequence sequence;
  int64_t step;
  int64_t extra_steps[sizeof...(Extra)];
  int64_t start = 0;
  int64_t extra_starts[sizeof...(Extra)] = {};

  auto operator[](int64_t i) const {
    return sequence.at(start + i * step, extra_starts[Extra] + i * extra_steps[Extra]...);
  }
  template <class By>
  void move(int64_t by, const By& extra_by) {
    start += by;
    ((extra_starts[Extra] += extra_by(Extra)), ...);
  }
};

template <class Sequence, int K, size_t... Extra>
stepping_tracks<Sequence, Extra...> on_tracks(const Sequence& sequence, const box<K>& space,
                                              int slot, int first_extra,
                                              stl::index_sequence<Extra...>) {
  return {sequence, space.strides[slot][0], {space.strides[first_extra + int{Extra}][0]...}};
}

/// The sequences of the row that starts at `start`.
template <int K, class Operands>
auto row_from(const corner<K>& start, const box<K>& space, const Operands& operands) {
  return detail::placed_at(operands, start.of).map([&](const auto& operand, int slot) {
    using Sequence = plain<decltype(operand.on_host({}))>;
    const Sequence sequence = operand.on_host({});
    using extras = stl::make_index_sequence<size_t{plain<decltype(operand)>::extra_tracks}>;
    if constexpr (extras::size() > 0) {
      return detail::on_tracks(sequence, space, slot, Operands::index_track(slot), extras{});
    } else {
      return stepping<Sequence>{sequence, space.strides[slot][0]};
    }
  });
}

/// Works one thread's range of a box, with its own copy of the op. Inlined, its loops would spill
/// registers.
template <class Operands, int K, class Op, size_t... Slot>
[[gnu::noinline]] void run_slabs(const box<K>& space, host_range range, const Operands& operands,
                                 Op op, stl::index_sequence<Slot...>) {
  for (host_order<K> order(space, range); order.advance();) {
    const host_slab<K> slab = order.slab;
    auto row = detail::row_from(slab.first, space, operands);
    const auto move = [&row](const auto& by) {
      const auto from = [&by](size_t first) {
        return [&by, first](size_t extra) { return by(first + extra); };
      };
      (detail::at<Slot>(row).move(by(Slot), from(index_constant<Operands::index_track(Slot)>{})),
       ...);
    };
    // One loop for two axes: for a nest of them, g++ keeps more offsets than it has registers.
    for (int64_t y = slab.extents[1], z = slab.extents[2];;) {
      host_loop<decltype(row)>::template run<Op&, decltype(row)&>(0, slab.extents[0], row, op);
      if (--y > 0) {
        move([&](size_t k) { return slab.strides[k][1]; });
      } else if (--z > 0) {
        y = slab.extents[1];
        move([&](size_t k) { return slab.strides[k][2] - (y - 1) * slab.strides[k][1]; });
      } else {
        break;
      }
    }
  }
}

inline namespace LOCKSTEP_PER_BUILD {

template <int K, class Operands, class Op>
void run_box_on_host(const box<K>& space, const Operands& operands, const Op& op) {
  using loop = host_loop<decltype(detail::row_from(corner<K>(space), space, operands))>;
  detail::for_ranges(space.count, loop::allows_threads, [&](host_range range) {
    detail::run_slabs(space, range, operands, op,
                      stl::make_index_sequence<size_t{Operands::slot_count}>{});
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

#endif // LOCKSTEP_DETAIL_HOST_BOX_HPP
