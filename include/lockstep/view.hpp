// Tensors for transform_strided: a pointer with extents and strides that are chosen at run time.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_VIEW_HPP
#  define LOCKSTEP_VIEW_HPP

#  include "detail/layout.hpp"

#  include <initializer_list>

LOCKSTEP_BEGIN
namespace detail {
struct view_access;
}

/// Describes elements in memory, and owns nothing. A mistake in building a view (a bad rank,
/// extent, axis or bound) stays in it, and the call that gets the view refuses it with that cause.
template <class T>
class view {
  using int64_t = ::cuda::std::int64_t;
  using integers = std::initializer_list<detail::index_value>;

public:
  /// Row-major.
  view(T* pointer, integers extents) : data_(pointer) {
    layout_.set_shape(length(extents), reader(extents));
  }

  /// Strides count elements, and may be negative or zero.
  view(T* pointer, integers extents, integers strides) : view(pointer, extents) {
    if (layout_.require(extents.size() == strides.size(),
                        " has unequal numbers of extents and strides")) {
      layout_.set_strides(reader(strides));
    }
  }

  /// Rank 0 to 16. Null `strides` mean row-major. Both arrays are copied.
  view(T* pointer, int64_t rank, const int64_t* extents, const int64_t* strides) : data_(pointer) {
    if (layout_.require(extents != nullptr || rank == 0, " has null extents")) {
      layout_.set_shape(rank, [extents](int axis) { return extents[axis]; });
    }
    if (strides != nullptr) {
      layout_.set_strides([strides](int axis) { return strides[axis]; });
    }
  }

  /// The same elements, read-only.
  template <class U, ::cuda::std::enable_if_t<::cuda::std::is_same_v<const U, T>, int> = 0>
  view(const view<U>& other) : data_(other.data_), layout_(other.layout_) {}

  /// The element whose coordinates are all 0.
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] int rank() const { return layout_.rank; }
  /// For 0 <= axis < rank().
  [[nodiscard]] int64_t extent(int axis) const { return layout_.extents[axis]; }
  [[nodiscard]] int64_t stride(int axis) const { return layout_.strides[axis]; }

  /// Axis k of the result is axis `order[k]` of this view.
  [[nodiscard]] view permute(integers order) const {
    view result = *this;
    unsigned seen = 0;
    for (const detail::index_value axis : order) {
      seen |= axis.value >= 0 && axis.value < rank() ? 1U << axis.value : 0U;
    }
    if (result.layout_.require(length(order) == rank() && seen == (1U << rank()) - 1,
                               " was permuted by an order that does not name each axis once")) {
      for (int axis = 0; axis < rank(); ++axis) {
        result.layout_.extents[axis] = layout_.extents[order.begin()[axis].value];
        result.layout_.strides[axis] = layout_.strides[order.begin()[axis].value];
      }
    }
    return result;
  }

  /// Keeps indices `start`, `start + step` and so on, up to but without `stop`. Nothing wraps
  /// around or is clamped: `slice(axis, n - 1, -1, -1)` mirrors an axis, and an index outside it is
  /// a mistake.
  [[nodiscard]] view slice(int axis, int64_t start, int64_t stop, int64_t step = 1) const {
    view result = *this;
    detail::layout& sliced = result.layout_;
    if (!sliced.require(axis >= 0 && axis < rank(), " was sliced along an axis that it lacks") ||
        !sliced.require(step != 0, " was sliced with a step of 0")) {
      return result;
    }
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = extent(axis) + low;
    if (!sliced.require(start >= low && start <= high && stop >= low && stop <= high,
                        " was sliced beyond its extent")) {
      return result;
    }
    const bool empty = step > 0 ? stop <= start : stop >= start;
    const int64_t kept = empty ? 0 : (stop - start - (step > 0 ? 1 : -1)) / step + 1;
    int64_t bytes = 0;
    sliced.extents[axis] = kept;
    sliced.require(empty || (detail::multiply_exactly(start, stride(axis), bytes) &&
                             detail::multiply_exactly(bytes, detail::size_of<T>, bytes) &&
                             (kept == 1 ||
                              detail::multiply_exactly(stride(axis), step, sliced.strides[axis]))),
                   " does not fit in the address space");
    // As integers, and null stays null: the pointer has not been checked yet.
    const auto address = detail::address_of(data_) + static_cast<detail::uintptr_t>(bytes);
    result.data_ = data_ == nullptr ? nullptr : reinterpret_cast<T*>(address);
    return result;
  }

  /// Repeats elements to fill `extents`, as NumPy does.
  [[nodiscard]] view broadcast_to(integers extents) const {
    view result = *this;
    result.layout_.set_shape(length(extents), reader(extents));
    if (result.layout_.require(layout_.broadcasts_to(result.layout_),
                               " was broadcast to a shape that does not fit it")) {
      result.layout_.set_strides(
          [&](int axis) { return layout_.broadcast_stride(axis, result.rank()); });
    }
    return result;
  }

private:
  template <class>
  friend class view;
  friend struct detail::view_access;

  static int64_t length(integers list) { return static_cast<int64_t>(list.size()); }
  static auto reader(integers list) {
    return [values = list.begin()](int axis) { return values[axis].value; };
  }

  T* data_;
  detail::layout layout_;
};

namespace detail {

struct view_access {
  template <class View>
  static auto& layout_of(View& tensor) {
    return tensor.layout_;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_VIEW_HPP
