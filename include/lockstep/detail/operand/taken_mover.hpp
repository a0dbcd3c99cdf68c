// The movers of tensors whose elements are found through indices, for any tile. A packet that has
// one index, and is contiguous and aligned there, moves in one access.
#ifndef LOCKSTEP_DETAIL_OPERAND_TAKEN_MOVER_HPP
#define LOCKSTEP_DETAIL_OPERAND_TAKEN_MOVER_HPP

#include "../../fast_divide_by_constant.hpp"
#include "../call/faults.hpp"
#include "../device/mover.hpp"
#include "../strided/taking.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// An index past the end, if one was met.
struct stray_index {
  bool found = false;
  uint64_t value = 0;
};

/// The elements of a taken view.
template <class T, class Index, bool Paged>
struct indexed_elements {
  using element = T;
  static constexpr bool has_indices = true;

  T* data;
  const Index* indices;
  index_rule rule;
  fast_divide_by_constant<uint64_t> inner;
  fault_site faults;

  /// Sets `offset` to where index j leads. False if that is outside the view.
  template <class Offset>
  LOCKSTEP_EITHER_SIDE bool find(Offset j, int64_t& offset, stray_index& stray) const {
    const Index given = indices[j];
    const auto index = static_cast<uint64_t>(detail::to_count(given));
    uint64_t found = index * static_cast<uint64_t>(rule.step);
    if (Paged && rule.jump != 0) {
      found += inner.divide(index) * static_cast<uint64_t>(rule.jump);
    }
    offset = static_cast<int64_t>(found);
    if (index >= rule.limit && larger(given, Index{0}) == given) {
      stray = {true, static_cast<uint64_t>(given)};
    }
    return index < rule.limit;
  }

  LOCKSTEP_EITHER_SIDE void report(const stray_index& stray) const {
    if (stray.found && !rule.skips) {
      faults.report("lockstep: an index of 'take' is past the end of its axis", " has the index ",
                    stray.value, ", which is past the end of its axis of ", rule.limit);
    }
  }

  /// Null if the index is outside.
  template <class Offset>
  LOCKSTEP_EITHER_SIDE T* at(Offset offset, Offset j) const {
    int64_t further = 0;
    stray_index stray;
    if (find(j, further, stray)) {
      return data + (further + offset);
    }
    report(stray);
    return nullptr;
  }
};

/// The same for a view without indices.
template <class T>
struct plain_elements {
  using element = T;
  static constexpr bool has_indices = false;

  T* data;

  template <class Offset>
  static LOCKSTEP_EITHER_SIDE bool find(Offset /*j*/, int64_t& offset, stray_index& /*stray*/) {
    offset = 0;
    return true;
  }

  static LOCKSTEP_EITHER_SIDE void report(const stray_index& /*stray*/) {}

  template <class Offset>
  LOCKSTEP_EITHER_SIDE T* at(Offset offset, Offset /*j*/) const {
    return data + offset;
  }
};

/// Finds the elements of a tile's packets.
template <class Elements, class Site>
struct element_finder {
  using T = typename Elements::element;
  Elements elements;
  typename Site::column column;
  typename Site::index_column index_column;

  LOCKSTEP_DEVICE element_finder(const Elements& all, const Site& site)
      : elements(all), column{site.tile}, index_column{site.tile} {
    elements.data += column.base();
    if constexpr (Elements::has_indices) {
      elements.indices += index_column.base();
    }
  }

  /// Null if the index is outside.
  template <class Spot>
  LOCKSTEP_DEVICE T* element(const Spot& spot, int j) const {
    return elements.at(column.of(spot, j), index_column.of(spot, j));
  }

  /// Calls `wide(first)` if all V > 1 items are chosen, and are one run that is aligned to
  /// `Alignment`. Else calls `each(j, element)` for the chosen ones. Items whose index is outside
  /// are left out, and the caller reports what this returns.
  template <int V, int Alignment, class Spot, class Wide, class Each>
  [[nodiscard]] LOCKSTEP_DEVICE stray_index visit(const Spot& spot, uint32_t chosen,
                                                  const Wide& wide, const Each& each) const {
    constexpr bool regular = Site::column::is_regular;
    const auto is_chosen = [chosen](int j) { return (chosen & (1U << j)) != 0; };
    int64_t further = 0;
    stray_index stray;
    if (regular || !Elements::has_indices || index_column.template is_constant<V>(spot)) {
      if (chosen == 0 || !elements.find(index_column.of(spot), further, stray)) {
        return stray;
      }
      T* const row = elements.data + further;
      if (V > 1 && chosen == (1U << V) - 1 && column.template is_run<V>(spot) &&
          (regular || detail::misalignment(row + column.of(spot), Alignment) == 0)) {
        wide(row + column.of(spot));
      } else {
        column.template walk<V>(spot, [&](int j, auto at) {
          if (is_chosen(j)) {
            each(j, row + at);
          }
        });
      }
    } else if constexpr (V > 1 && Elements::has_indices && !regular) {
      typename Site::column::offset numbers[size_t{V}];
      index_column.template walk<V>(spot, [&](int j, auto at) { numbers[j] = at; });
      column.template walk<V>(spot, [&](int j, auto at) {
        if (is_chosen(j) && elements.find(numbers[j], further, stray)) {
          each(j, elements.data + (further + at));
        }
      });
    }
    return stray;
  }

  /// For an output, whose indices are read only after the op.
  template <class Group>
  LOCKSTEP_DEVICE void prefetch_indices([[maybe_unused]] Group& group) const {
    if constexpr (Elements::has_indices) {
      index_column.for_each_line(8 * size_of<T>, group, [&](const auto& spot) {
        ptx::prefetch(elements.indices + index_column.of(spot));
      });
    }
  }
};

/// What a result is assigned to, if its index is inside. Several may be one element.
template <class T>
struct if_inside {
  T* element;

  LOCKSTEP_ANY_CALLEE
  template <class Value, stl::enable_if_t<stl::is_assignable_v<T&, Value>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
  LOCKSTEP_EITHER_SIDE void operator=(Value&& value) const {
    if (element != nullptr) {
      detail::assign(*element, static_cast<Value&&>(value));
    }
  }
};

/// For elements that do not travel as bytes.
template <class Finder, class T = typename Finder::T>
struct picking_mover : mover {
  using argument = const T&;
  Finder finder;

  template <class Spot>
  LOCKSTEP_DEVICE stl::remove_cv_t<T> get(nothing /*held*/, const Spot& spot, int j) const {
    T* const own = finder.element(spot, j);
    return own != nullptr ? *own : stl::remove_cv_t<T>{};
  }

  template <class Spot>
  LOCKSTEP_DEVICE if_inside<T> element(const Spot& spot, int j) const {
    return {finder.element(spot, j)};
  }
};

template <class Finder, class T = typename Finder::T>
struct taken_mover : packing_mover<T> {
  using value_type = stl::remove_const_t<T>;
  Finder finder;

  /// A stray index is reported only after all loads have started.
  template <int V>
  struct held : packet<value_type, V> {
    stray_index stray;
  };

  /// An input asks for the rows of the whole tile, so that a thread waits for memory only twice.
  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    if constexpr (!stl::is_const_v<T>) {
      finder.prefetch_indices(group);
    } else {
      finder.column.for_each_line(8 * size_of<T>, group, [&](const auto& spot) {
        int64_t further = 0;
        if (stray_index early; finder.elements.find(finder.index_column.of(spot), further, early)) {
          ptx::prefetch(finder.elements.data + (further + finder.column.of(spot)));
        }
      });
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    constexpr int wide = packet<value_type, V>::wide;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      items.put(j, value_type{});
    }
    items.stray = finder.template visit<V, wide>(
        spot, (1U << V) - 1, [&](T* first) { items.template load<wide>(first); },
        [&](int j, T* own) {
          packet<value_type, 1> one;
          one.load_element(0, own);
          items.replace(j, one.get(0));
        });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(const held<V>& items, const Spot& /*spot*/) const {
    finder.elements.report(items.stray);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, const Spot& spot) const {
    store_some(items, spot, (1U << V) - 1);
  }

  static constexpr bool stores_some = true;

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const packet<value_type, V>& items, const Spot& spot,
                                  uint32_t chosen) const {
    constexpr int wide = packet<value_type, V>::wide;
    finder.elements.report(finder.template visit<V, wide>(
        spot, chosen, [&](T* first) { items.template store<wide>(first); },
        [&](int j, T* own) { store_whole(items.get(j), own); }));
  }

  template <class Spot>
  LOCKSTEP_DEVICE if_inside<T> element(const Spot& spot, int j) const {
    return {finder.element(spot, j)};
  }

private:
  /// In one access if its address allows, so that results with equal indices do not mix.
  static LOCKSTEP_DEVICE void store_whole(const value_type& value, T* to) {
    using single = packet<value_type, 1>;
    single one;
    one.put(0, value);
    if (single::wide > single::narrow && detail::misalignment(to, single::wide) == 0) {
      one.template store<single::wide>(to);
    } else {
      one.template store<single::narrow>(to);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_TAKEN_MOVER_HPP
