// The movers of tensors whose elements are found through indices, for any tile. A packet that has
// one index, and is contiguous and aligned there, moves in one access.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_TAKEN_MOVER_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_TAKEN_MOVER_HPP

#include "../../fast_divide_by_constant.hpp"
#include "../core/faults.hpp"
#include "../device/mover.hpp"
#include "../shape/taking.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The elements of a taken view.
template <class T, class Index, bool Paged>
struct indexed_elements {
  using element = T;
  static constexpr bool has_indices = true;

  T* data;
  const Index* indices;
  index_rule rule; // in bytes, which spares each item some instructions
  fast_divide_by_constant<uint64_t> inner;
  fault_site faults;

  LOCKSTEP_EITHER_SIDE T* row_at(int64_t bytes) const {
    auto* const first = reinterpret_cast<char*>(const_cast<stl::remove_cv_t<T>*>(data));
    return reinterpret_cast<T*>(first + bytes);
  }

  /// Sets `bytes` to where an index leads. False if that is outside the view.
  LOCKSTEP_EITHER_SIDE bool leads(Index given, int64_t& bytes) const {
    const auto index = static_cast<uint64_t>(detail::to_count(given));
    uint64_t found = index * static_cast<uint64_t>(rule.step);
    if (Paged && rule.jump != 0) {
      found += inner.divide(index) * static_cast<uint64_t>(rule.jump);
    }
    bytes = static_cast<int64_t>(found);
    return index < rule.limit;
  }

  template <class Offset>
  LOCKSTEP_EITHER_SIDE Index index_at(Offset j) const {
    return indices[j];
  }

  /// As `leads`, for an index that is used. `signs` stays negative unless one lies past the end.
  LOCKSTEP_EITHER_SIDE bool find(Index given, int64_t& bytes, int& signs) const {
    if (leads(given, bytes)) {
      return true;
    }
    int sign = 0;
    if constexpr (stl::is_signed_v<Index>) {
      sign = static_cast<int>(given >> larger(8 * size_of<Index> - 32, 0));
    }
    signs &= sign;
    if (sign >= 0 && !rule.skips) {
      faults.note(" has the index ", given, ", which is past the end of its axis of ", rule.limit);
    }
    return false;
  }

  /// For the CPU. Null if the index is outside.
  template <class Offset>
  LOCKSTEP_EITHER_SIDE T* at(Offset offset, Offset j) const {
    int64_t bytes = 0;
    int signs = 0;
    return find(indices[j], bytes, signs) ? row_at(bytes) + offset : nullptr;
  }
};

/// The same for a view without indices.
template <class T>
struct plain_elements {
  using element = T;
  static constexpr bool has_indices = false;

  T* data;

  LOCKSTEP_EITHER_SIDE T* row_at(int64_t /*bytes*/) const { return data; }

  template <class Offset>
  static LOCKSTEP_EITHER_SIDE nothing index_at(Offset /*j*/) {
    return {};
  }

  static LOCKSTEP_EITHER_SIDE bool find(nothing /*index*/, int64_t& /*bytes*/, int& /*signs*/) {
    return true;
  }

  template <class Offset>
  LOCKSTEP_EITHER_SIDE T* at(Offset offset, Offset /*j*/) const {
    return data + offset;
  }
};

/// Finds the elements of a tile's packets.
template <class Elements, class Site>
struct element_finder {
  using T = typename Elements::element;
  static constexpr bool has_indices = Elements::has_indices;
  Elements elements;
  typename Site::track track;
  typename Site::index_track index_track;
  static constexpr bool keeps_row = has_indices && Site::tile_type::has_one_row;
  mutable int signs = -1;
  stl::conditional_t<keeps_row, T*, nothing> kept_row{};

  LOCKSTEP_DEVICE element_finder(const Elements& all, const Site& site)
      : elements(all), track{site.tile}, index_track{site.tile} {
    elements.data += track.base();
    if constexpr (Elements::has_indices) {
      elements.indices += index_track.base();
    }
  }

  /// A packet's first index.
  template <class Spot>
  LOCKSTEP_DEVICE auto index_of(const Spot& spot) const {
    return elements.index_at(index_track.of(spot));
  }

  template <class Spot>
  LOCKSTEP_DEVICE void keep([[maybe_unused]] const Spot& first) {
    if constexpr (keeps_row) {
      int64_t further = 0;
      kept_row =
          elements.find(index_of(first), further, signs) ? elements.row_at(further) : nullptr;
    }
  }

  /// Sets `row` to where the index of item j leads. False if that is outside.
  template <class Spot>
  LOCKSTEP_DEVICE bool find_row(T*& row, [[maybe_unused]] const Spot& spot,
                                [[maybe_unused]] int j = 0) const {
    if constexpr (keeps_row) {
      row = kept_row;
      return row != nullptr;
    } else {
      int64_t further = 0;
      const bool inside = elements.find(elements.index_at(index_track.of(spot, j)), further, signs);
      row = inside ? elements.row_at(further) : nullptr;
      return inside;
    }
  }

  /// Null if the index is outside.
  template <class Spot>
  LOCKSTEP_DEVICE T* element(const Spot& spot, int j) const {
    T* row = nullptr;
    return find_row(row, spot, j) ? row + track.of(spot, j) : nullptr;
  }

  template <class Spot>
  LOCKSTEP_DEVICE target_if<T, false> target(const Spot& spot, int j) const {
    T* const own = element(spot, j);
    return {own, own != nullptr};
  }

  template <class Group>
  LOCKSTEP_DEVICE void conclude([[maybe_unused]] Group& group) const {
    if constexpr (Elements::has_indices) {
      group.fail_if(
          signs >= 0 && !elements.rule.skips,
          "lockstep: an index of 'take' is past the end of its axis; or_skip() allows that");
    }
  }

  /// Calls `wide(first)` if all V > 1 items are chosen, and are one run that is aligned to
  /// `Alignment`. Else calls `each(j, element)` for the chosen ones. Items whose index is outside
  /// are left out.
  template <int V, int Alignment, class Spot, class Wide, class Each>
  LOCKSTEP_DEVICE void visit(const Spot& spot, uint32_t chosen, const Wide& wide,
                             const Each& each) const {
    constexpr bool regular = Site::track::is_regular;
    const auto is_chosen = [chosen](int j) { return (chosen & (1U << j)) != 0; };
    if (regular || !Elements::has_indices || index_track.template is_constant<V>(spot)) {
      T* row = nullptr;
      if (chosen == 0 || !find_row(row, spot)) {
        return;
      }
      if (V > 1 && chosen == (1U << V) - 1 && track.template is_run<V>(spot) &&
          (regular || detail::misalignment(row + track.of(spot), Alignment) == 0)) {
        wide(row + track.of(spot));
      } else {
        track.template for_each_offset<V>(spot, [&](int j, auto at) {
          if (is_chosen(j)) {
            each(j, row + at);
          }
        });
      }
    } else if constexpr (V > 1 && Elements::has_indices && !regular) {
      int64_t further = 0;
      typename Site::track::offset numbers[size_t{V}];
      index_track.template for_each_offset<V>(spot, [&](int j, auto at) { numbers[j] = at; });
      track.template for_each_offset<V>(spot, [&](int j, auto at) {
        if (is_chosen(j) && elements.find(elements.index_at(numbers[j]), further, signs)) {
          each(j, elements.row_at(further) + at);
        }
      });
    }
  }

  /// For an output, whose indices are read only after the op.
  template <class Group>
  LOCKSTEP_DEVICE void prefetch_indices([[maybe_unused]] Group& group) const {
    if constexpr (Elements::has_indices && !keeps_row) {
      index_track.for_each_cache_line(8 * size_of<T>, group, [&](const auto& spot) {
        ptx::prefetch(elements.indices + index_track.of(spot));
      });
    }
  }
};

/// The base of movers that have a finder.
template <class Finder, class Base>
struct finding_mover : Base {
  static constexpr bool may_fail = Finder::has_indices;
  Finder finder;

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& first) {
    finder.keep(first);
  }

  template <class Group>
  LOCKSTEP_DEVICE void conclude(Group& group) const {
    finder.conclude(group);
  }
};

/// For elements that do not travel as bytes.
template <class Finder, class T = typename Finder::T>
struct picking_mover : finding_mover<Finder, mover> {
  using argument = const T&;
  using finding_mover<Finder, mover>::finder;

  template <class Spot>
  LOCKSTEP_DEVICE stl::remove_cv_t<T> get(nothing /*held*/, const Spot& spot, int j) const {
    T* const own = finder.element(spot, j);
    return own != nullptr ? *own : stl::remove_cv_t<T>{};
  }

  template <class Spot>
  LOCKSTEP_DEVICE target_if<T, false> element(const Spot& spot, int j) const {
    return finder.target(spot, j);
  }
};

template <class Finder, class T = typename Finder::T>
struct taken_mover : finding_mover<Finder, packing_mover<T>> {
  using value_type = stl::remove_const_t<T>;
  using finding_mover<Finder, packing_mover<T>>::finder;

  /// An input asks for the rows of the whole tile, so that a thread waits for memory only twice.
  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    if constexpr (!stl::is_const_v<T>) {
      finder.prefetch_indices(group);
    } else {
      finder.track.for_each_cache_line(8 * size_of<T>, group, [&](const auto& spot) {
        if constexpr (Finder::keeps_row) {
          if (finder.kept_row != nullptr) {
            ptx::prefetch(finder.kept_row + finder.track.of(spot));
          }
        } else if (int64_t further = 0; finder.elements.leads(finder.index_of(spot), further)) {
          ptx::prefetch(finder.elements.row_at(further) + finder.track.of(spot));
        }
      });
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, const Spot& spot) const {
    constexpr int wide = packet<value_type, V>::wide;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      items.put(j, value_type{});
    }
    finder.template visit<V, wide>(
        spot, (1U << V) - 1, [&](T* first) { items.template load<wide>(first); },
        [&](int j, T* own) {
          packet<value_type, 1> one;
          one.load_element(0, own);
          items.replace(j, one.get(0));
        });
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
    finder.template visit<V, wide>(
        spot, chosen, [&](T* first) { items.template store<wide>(first); },
        [&](int j, T* own) { store_whole(items.get(j), own); });
  }

  template <class Spot>
  LOCKSTEP_DEVICE target_if<T, false> element(const Spot& spot, int j) const {
    return finder.target(spot, j);
  }

private:
  /// In one access if its address allows, so that results with equal indices do not mix.
  static LOCKSTEP_DEVICE void store_whole(const value_type& value, T* to) {
    packet<value_type, 1> one;
    one.put(0, value);
    one.store_at_best(to, to);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_TAKEN_MOVER_HPP
