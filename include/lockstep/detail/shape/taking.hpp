// What `view.take` makes of a view.
#ifndef LOCKSTEP_DETAIL_SHAPE_TAKING_HPP
#define LOCKSTEP_DETAIL_SHAPE_TAKING_HPP
#pragma once

#include "bundling.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Index i, if below `limit`, leads to the offset `i * step + i / inner * jump`.
struct index_rule {
  uint64_t limit = 0;
  uint64_t inner = 1;
  int64_t step = 0;
  int64_t jump = 0;
  bool skips = false; // whether a greater one is padding, as a negative one is
};

/// The layout of `count` indices behind a pointer. A mistake goes into `view`.
inline layout run_of_indices(layout& view, any_number count) {
  layout run;
  if (view.require(count.value >= 0 || count.too_large, " was taken with a negative count")) {
    run.set_shape(1, [count](int /*axis*/) { return count; });
    view.require(run.fault == nullptr, run.fault);
  }
  return run;
}

/// A view's elements, picked along one axis. That is two offsets for each item: one into the source
/// along the other axes, and one into the indices.
struct taking {
  layout source;
  layout shape;   // of the operand, with a stride of 0 along the axes of the indices
  layout indices; // they broadcast to that shape. Each of the two has its own faults.
  index_rule rule;
  int64_t index_step = 0; // the stride of the first taken axis, without its sign
  int later_axes = 0;     // in `shape`, behind those of the indices

  template <class Axis>
  taking(const layout& view, int64_t axes, const Axis& axis_at, const layout& given)
      : source(view), shape(view), indices(given) {
    if (!shape.require(axes == 1 || axes == 2, " was taken over neither one axis nor two")) {
      return;
    }
    const int axis = axis_in(view.rank, axis_at(0).value);
    const int last = axis_in(view.rank, axis_at(static_cast<int>(axes) - 1).value);
    if (shape.require(axis >= 0 && last >= 0, " was taken along an axis that it lacks") &&
        shape.require(axes == 1 || axis != last, " was taken twice along one axis") &&
        given.fault == nullptr) {
      source.set_strides([&](int own) {
        return view.extents[own] > 1 && !view.is_empty() ? view.strides[own] : 0;
      });
      lay_out(axis, axes == 2 ? last : max_rank, given);
      if (!source.is_empty()) {
        find_rule(axis, last);
      }
    }
  }

private:
  void lay_out(int axis, int dropped, const layout& given) {
    const int first = axis - (axis > dropped ? 1 : 0);
    const auto is_given = [&](int at) { return at >= first && at < first + given.rank; };
    const auto own = [&](int at) {
      const int kept = at < first ? at : at + 1 - given.rank;
      return kept + (kept >= dropped ? 1 : 0);
    };
    shape.set_shape(source.rank + given.rank - (dropped < max_rank ? 2 : 1), [&](int at) {
      return is_given(at) ? given.extents[at - first] : source.extents[own(at)];
    });
    shape.set_strides([&](int at) { return is_given(at) ? 0 : source.strides[own(at)]; });
    indices.set_shape(shape.rank,
                      [&](int at) { return is_given(at) ? given.extents[at - first] : 1; });
    indices.set_strides([&](int at) { return is_given(at) ? given.strides[at - first] : 0; });
    later_axes = shape.rank - first - given.rank;
  }

  /// Unsigned: the source has not been measured yet.
  void find_rule(int axis, int last) {
    const auto stride = [this](int own) { return static_cast<uint64_t>(source.strides[own]); };
    rule.inner = axis == last ? 1 : static_cast<uint64_t>(source.extents[last]);
    rule.limit = static_cast<uint64_t>(source.extents[axis]) * rule.inner;
    rule.step = source.strides[rule.inner > 1 ? last : axis];
    if (rule.inner > 1 && rule.limit > rule.inner) {
      rule.jump = static_cast<int64_t>(stride(axis) - rule.inner * stride(last));
    }
    index_step =
        absolute(larger(source.strides[rule.limit > rule.inner ? axis : last], -largest_count));
  }
};

/// What a raw pointer leads to, or else void.
template <class Pointer>
using pointee = stl::conditional_t<stl::is_pointer_v<Pointer>,
                                   stl::remove_const_t<stl::remove_pointer_t<Pointer>>, void>;

/// A paged one may be taken over two axes.
template <class T, class Index, bool Paged>
struct taken_view {
  static_assert(stl::is_integral_v<Index> && !stl::is_same_v<Index, bool>,
                "lockstep: the indices of 'take' must be a raw pointer to integers or a view of "
                "them, and not of bool");
  static_assert(!stl::is_same_v<Index, char>,
                "lockstep: indices of plain char may be negative, and would be skipped; cast the "
                "pointer to const uint8_t*");
  using index_type_of_take = Index;

  T* data;
  const Index* indices = nullptr;
  taking picks;

  template <class Pointer>
  taken_view(T* source, [[maybe_unused]] Pointer given, const taking& chosen)
      : data(source), picks(chosen) {
    if constexpr (stl::is_pointer_v<Pointer>) {
      indices = given;
    }
  }

  /// The same, but an index past the end is no error: it reads as `T{}` and writes nothing.
  [[nodiscard]] taken_view or_skip() const {
    taken_view result = *this;
    result.picks.rule.skips = true;
    return result;
  }

  /// As `view::bundle`, for axes behind the taken one.
  template <int... Extents>
  [[nodiscard]] auto bundle() const {
    taken_view items = *this;
    taking& own = items.picks;
    if (own.indices.fault != nullptr || own.shape.require(int{sizeof...(Extents)} <= own.later_axes,
                                                          " was bundled over its taken axis")) {
      own.indices.rank = larger(own.indices.rank - int{sizeof...(Extents)}, 0);
    }
    return detail::bundle_of<Extents...>(items, own.shape);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_TAKING_HPP
