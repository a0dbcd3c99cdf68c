// Tensors for transform_strided: a pointer with extents and strides that are chosen at run time.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_VIEW_HPP
#  define LOCKSTEP_VIEW_HPP

#  include "detail/shape/padding.hpp"
#  include "detail/shape/taking.hpp"

LOCKSTEP_BEGIN
namespace detail {
struct view_access;
}

/// Describes elements in memory, and owns nothing. A mistake in building a view (a bad rank,
/// extent, axis or bound) stays in it, and the call that gets the view refuses it with that cause.
/// A negative axis counts from the end.
template <class T>
class view {
  using int64_t = ::cuda::std::int64_t;
  using number = detail::any_number;
  using layout = detail::layout;
  using integers = std::initializer_list<detail::any_integer>;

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
  view(T* pointer, number rank, const int64_t* extents, const int64_t* strides) : data_(pointer) {
    if (layout_.require(extents != nullptr || rank.value == 0, " has null extents")) {
      layout_.set_shape(rank.value, [extents](int axis) { return extents[axis]; });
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
  /// 0 for an axis that the view lacks.
  [[nodiscard]] int64_t extent(int axis) const {
    return index_of(axis) < 0 ? 0 : layout_.extents[index_of(axis)];
  }
  [[nodiscard]] int64_t stride(int axis) const {
    return index_of(axis) < 0 ? 0 : layout_.strides[index_of(axis)];
  }

  /// Axis k of the result is axis `order[k]` of this view.
  [[nodiscard]] view permute(integers order) const {
    view result = *this;
    result.layout_.permute(order);
    return result;
  }

  /// Keeps indices `start`, `start + step` and so on, up to but without `stop`. They neither wrap
  /// around nor are clamped: `slice(axis, n - 1, -1, -1)` mirrors an axis, and an index outside it
  /// is a mistake.
  [[nodiscard]] view slice(number axis, number start, number stop, number step = 1) const {
    view result = *this;
    const auto offset = result.layout_.slice(index_of(axis), start.value, stop.value, step.value);
    if (data_ != nullptr && !result.layout_.is_empty()) {
      detail::footprint whole{detail::address_of(data_), detail::size_of<T>, rank(),
                              layout_.extents, layout_.strides};
      if (result.layout_.fault == nullptr &&
          result.layout_.require(whole.measure(), " does not fit in the address space")) {
        result.advance(offset);
      }
    }
    return result;
  }

  /// Runs of `size` elements along `axis`, which start `step` apart. That axis counts them, and a
  /// new last axis runs through one.
  [[nodiscard]] view window(number axis, number size, number step = 1) const {
    view result = *this;
    result.layout_.window(index_of(axis), size.value, step.value);
    return result;
  }

  /// Repeats elements to fill `extents`, as NumPy does.
  [[nodiscard]] view broadcast_to(integers extents) const {
    view result = *this;
    result.layout_.broadcast(length(extents), reader(extents));
    return result;
  }

  /// The same elements in the same row-major order, with other extents, of which one may be -1 for
  /// what is left. Nothing is copied, so joining axes whose strides have a gap is a mistake.
  [[nodiscard]] view reshape(integers extents) const {
    view result = *this;
    result.layout_.reshape(length(extents), reader(extents));
    return result;
  }

  /// An operand with `count` elements along `axis`, of which number j is this view's `indices[j]`.
  /// A negative index reads as `T{}`, and writes nothing. One past the end is an error, unless the
  /// result's `or_skip()` is used. The indices are read where the call runs. Slice, permute and
  /// reshape first.
  template <class Pointer>
  [[nodiscard]] detail::taken_view<T, detail::pointee<Pointer>, false>
  take(detail::any_integer axis, Pointer indices, detail::any_integer count) const {
    layout source = layout_;
    const layout run = detail::run_of_indices(source, count);
    return {data_, indices, {source, 1, [axis](int /*k*/) { return axis; }, run}};
  }

  /// As above, with indices that run row-major over two axes. The second of those disappears.
  template <class Pointer>
  [[nodiscard]] detail::taken_view<T, detail::pointee<Pointer>, true>
  take(integers axes, Pointer indices, detail::any_integer count) const {
    layout source = layout_;
    const layout run = detail::run_of_indices(source, count);
    return {data_, indices, {source, length(axes), reader(axes), run}};
  }

  /// The same two for a view of indices, with any strides. Its axes take the place of `axis`, or of
  /// the first of `axes`.
  template <class Index>
  [[nodiscard]] detail::taken_view<T, detail::pointee<Index*>, false>
  take(detail::any_integer axis, const view<Index>& indices) const {
    return {
        data_, indices.data_, {layout_, 1, [axis](int /*k*/) { return axis; }, indices.layout_}};
  }
  template <class Index>
  [[nodiscard]] detail::taken_view<T, detail::pointee<Index*>, true>
  take(integers axes, const view<Index>& indices) const {
    return {data_, indices.data_, {layout_, length(axes), reader(axes), indices.layout_}};
  }

  /// An input with `before` and `after` more elements along `axis`, which all have this value. It
  /// can be padded along two more axes, sliced, permuted, cut into windows and bundled.
  template <class Same = T>
  [[nodiscard]] detail::padded_view<T, 1> pad(number axis, number before, number after,
                                              const ::cuda::std::remove_cv_t<Same>& value) const {
    return detail::padded_view<T, 0>(data_, layout_).pad(axis, before, after, value);
  }

  /// The same with elements of the view itself.
  [[nodiscard]] detail::padded_view<T, 1> pad(number axis, number before, number after,
                                              border way) const {
    return detail::padded_view<T, 0>(data_, layout_).pad(axis, before, after, way);
  }

  /// An operand without the last axes, whose extents must be these. Its items are arrays of the
  /// elements along them, in row-major order: `cuda::std::array<T, product>`, of up to 32.
  template <int... Extents>
  [[nodiscard]] auto bundle() const {
    view items = *this;
    return detail::bundle_of<Extents...>(items, items.layout_);
  }

private:
  template <class>
  friend class view;
  friend struct detail::view_access;

  static int64_t length(integers list) { return static_cast<int64_t>(list.size()); }
  static auto reader(integers list) {
    return [values = list.begin()](int axis) { return values[axis]; };
  }
  [[nodiscard]] int index_of(number axis) const { return detail::axis_in(rank(), axis.value); }

  /// As integers, and null stays null: the pointer has not been checked yet.
  void advance(::cuda::std::uint64_t elements) {
    const auto address = detail::address_of(data_) + elements * sizeof(T);
    data_ = data_ == nullptr ? nullptr : reinterpret_cast<T*>(address);
  }

  T* data_;
  layout layout_;
};

namespace detail {

struct view_access {
  template <class View>
  static auto& layout_of(View& tensor) {
    return tensor.layout_;
  }
  template <class T>
  static void advance(view<T>& tensor, uint64_t elements) {
    tensor.advance(elements);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_VIEW_HPP
