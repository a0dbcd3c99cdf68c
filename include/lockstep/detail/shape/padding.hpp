// What `view.pad` makes of a view.
#ifndef LOCKSTEP_DETAIL_SHAPE_PADDING_HPP
#define LOCKSTEP_DETAIL_SHAPE_PADDING_HPP
#pragma once

#include "bundling.hpp"

LOCKSTEP_BEGIN

/// Which of its own elements a padded view shows beyond an edge. For 1 2 3, padded by 2 after:
enum class border : unsigned char {
  clamp,  // 3 3, as NumPy's `edge`
  wrap,   // 1 2
  reflect // 2 1
};

namespace detail {

inline constexpr int most_pads = 3;

/// What lies beyond the edges of one axis.
struct pad_rule {
  int64_t extent = 0;
  /// A coordinate c outside it leads `c * slope` elements further than the strides say, and then
  /// `below` or `above`. Unless the axis `fills` with a value.
  int64_t slope = 0;
  int64_t below = 0;
  int64_t above = 0;
  bool fills = false;
};

/// A view that reaches past its edges. That is several offsets for each item: one into the source,
/// as if that went on, and for each padded axis the coordinate along it. All have the same extents.
struct padding {
  layout source;
  layout tracks[1 + most_pads]; // the first has any fault
  uint64_t origins[1 + most_pads] = {};
  pad_rule rules[most_pads];
  int pads = 0;
  bool has_far_edges = false;

  explicit padding(const layout& view) : source(view) {
    tracks[0] = view;
    if (view.fault == nullptr && view.is_empty()) {
      tracks[0].set_strides([](int /*axis*/) { return 0; });
    }
  }

  /// Without a border, it fills.
  void add(any_number along, any_number before, any_number after, const border* way) {
    layout& shape = tracks[0];
    const int axis = axis_in(shape.rank, along.value);
    pad_rule& rule = rules[pads++];
    if (!shape.require(axis >= 0, " was padded along an axis that it lacks") ||
        !admits(axis, before.value, after.value, way)) {
      return;
    }
    const int64_t extent = shape.extents[axis];
    const int64_t whole = before.value + extent + after.value;
    tracks[pads] = shape;
    tracks[pads].set_strides([axis](int own) { return own == axis ? 1 : 0; });
    for (int k = 0; k <= pads; ++k) {
      tracks[k].extents[axis] = whole;
    }
    // One element may have any stride. It stays, for the order of the axes, only if `fits` has
    // bounded it.
    if (whole <= 1 || (extent <= 1 && !fits(shape))) {
      shape.strides[axis] = 0;
    }
    if (shape.require(shape.count() < largest_count, " has more than 2^63 - 1 elements") &&
        shape.require(fits(shape), " does not fit in the address space")) {
      const int64_t stride = shape.strides[axis];
      origins[0] -= static_cast<uint64_t>(before.value * stride);
      origins[pads] -= static_cast<uint64_t>(before.value);
      rule = way == nullptr          ? pad_rule{extent}
             : *way == border::clamp ? pad_rule{extent, -stride, 0, (extent - 1) * stride}
             : *way == border::wrap  ? pad_rule{extent, 0, extent * stride, -extent * stride}
                                     : pad_rule{extent, -2 * stride, 0, 2 * (extent - 1) * stride};
      rule.fills = way == nullptr;
      // Each pad has a third of 31 bits for its way back.
      const int64_t longest = 2 * (whole - 1) * (rule.fills ? 0 : absolute(stride));
      has_far_edges = has_far_edges || whole >> 30 != 0 || longest > 0x7fff'ffff / most_pads;
    }
  }

  /// `change(layout)` returns how far the origin moves.
  template <class Change>
  void change_all(const Change& change) {
    for (int k = 0; k <= pads && tracks[0].fault == nullptr; ++k) {
      origins[k] += change(tracks[k]);
    }
  }

private:
  bool admits(int axis, int64_t before, int64_t after, const border* way) {
    layout& shape = tracks[0];
    const int64_t extent = shape.extents[axis];
    const int64_t most = larger(before, after);
    for (int k = 1; k < pads; ++k) {
      shape.require(tracks[k].strides[axis] == 0, " was padded twice along one axis");
    }
    shape.require(before >= 0 && after >= 0, " was padded by a negative amount");
    shape.require(larger(most, extent) <= longest_span, " does not fit in the address space");
    if (way != nullptr) {
      shape.require(*way <= border::reflect, " was padded with an unknown border");
      shape.require(extent > 0, " was padded with a border along an empty axis");
      shape.require(*way != border::wrap || most <= extent, " was wrapped by more than its extent");
      shape.require(*way != border::reflect || most < extent,
                    " was reflected by its extent or more");
    }
    return shape.fault == nullptr;
  }

  /// Whether no sum of its offsets can overflow.
  static bool fits(const layout& shape) {
    int64_t span = 0;
    for (int axis = 0; axis < shape.rank && span <= longest_span; ++axis) {
      int64_t own = 0;
      const bool exact =
          multiply_exactly(shape.strides[axis], larger<int64_t>(shape.extents[axis] - 1, 0), own);
      span += exact && own >= -longest_span ? smaller(absolute(own), longest_span + 1)
                                            : longest_span + 1;
    }
    return span <= longest_span;
  }
};

template <class T, int Pads, int Count>
struct padded_bundle;

/// An input that is padded along so many axes. Its functions are those of a view.
template <class T, int Pads>
struct padded_view {
  static constexpr int padded_axes = Pads;

  T* data;
  padding edges;
  unsigned char values[most_pads][sizeof(T)] = {};

  padded_view(T* source, const layout& view) : data(source), edges(view) {}

  template <int Fewer>
  explicit padded_view(const padded_view<T, Fewer>& other) : data(other.data), edges(other.edges) {
    ::memcpy(values, other.values, sizeof values);
  }

  [[nodiscard]] int rank() const { return edges.tracks[0].rank; }
  [[nodiscard]] int64_t extent(int axis) const {
    return axis_in(rank(), axis) < 0 ? 0 : edges.tracks[0].extents[axis_in(rank(), axis)];
  }

  [[nodiscard]] auto pad(any_number axis, any_number before, any_number after,
                         const stl::remove_cv_t<T>& value) const {
    auto result = padded(axis, before, after, nullptr);
    ::memcpy(result.values[result.padded_axes - 1], &reinterpret_cast<const char&>(value),
             sizeof(T));
    return result;
  }

  [[nodiscard]] auto pad(any_number axis, any_number before, any_number after, border way) const {
    return padded(axis, before, after, &way);
  }

  [[nodiscard]] padded_view slice(any_number axis, any_number start, any_number stop,
                                  any_number step = 1) const {
    return changed([&](layout& own) {
      return own.slice(axis_in(own.rank, axis.value), start.value, stop.value, step.value);
    });
  }

  [[nodiscard]] padded_view permute(std::initializer_list<any_integer> order) const {
    return changed([&](layout& own) {
      own.permute(order);
      return uint64_t{0};
    });
  }

  [[nodiscard]] padded_view window(any_number axis, any_number size, any_number step = 1) const {
    return changed([&](layout& own) {
      own.window(axis_in(own.rank, axis.value), size.value, step.value);
      return uint64_t{0};
    });
  }

  template <int... Extents>
  [[nodiscard]] auto bundle() const {
    padded_view items = *this;
    const auto bundled = detail::bundle_of<Extents...>(items, items.edges.tracks[0]);
    if constexpr (stl::is_same_v<decltype(bundled), const padded_view>) { // it has been refused
      return bundled;
    } else {
      padded_bundle<T, Pads, bundled.bundle_elements> result{items, bundled.elements};
      const int extents[] = {Extents...};
      for (int p = 0; p < Pads && items.edges.tracks[0].fault == nullptr; ++p) {
        const bundling own(result.items.edges.tracks[p + 1], extents, int{sizeof...(Extents)});
        ::memcpy(result.shifts[p], own.offsets, sizeof result.shifts[p]);
      }
      return result;
    }
  }

private:
  [[nodiscard]] auto padded([[maybe_unused]] any_number axis, [[maybe_unused]] any_number before,
                            [[maybe_unused]] any_number after,
                            [[maybe_unused]] const border* way) const {
    static_assert(Pads < most_pads, "lockstep: a view can be padded along at most three axes");
    padded_view<T, smaller(Pads + 1, most_pads)> result(*this);
    if constexpr (Pads < most_pads) {
      result.edges.add(axis, before, after, way);
    }
    return result;
  }

  template <class Change>
  [[nodiscard]] padded_view changed(const Change& change) const {
    padded_view result = *this;
    result.edges.change_all(change);
    return result;
  }
};

template <class T, int Pads, int Count>
struct padded_bundle {
  static constexpr int padded_axes = Pads;

  padded_view<T, Pads> items;
  bundling elements;
  /// Of each element's coordinate from that of the first.
  int64_t shifts[size_t{Pads}][size_t{Count}] = {};
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_PADDING_HPP
