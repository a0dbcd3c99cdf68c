// `bundle`: a view or a taken view whose items are arrays of its elements.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_HPP

#include "../operand/view.hpp"
#include "bundle_mover.hpp"
#include "taken.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Elements finds the first element of each item.
template <class Elements, int Count>
struct bundle_operand : operand_base {
  using T = typename Elements::element;
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int bundle = Count;
  static constexpr int extra_tracks = Elements::has_indices ? 1 : 0;
  static constexpr bool itemwise = true; // but for walks
  static constexpr bool binding_reads = false;

  Elements elements;
  bundle_places<Count> places;

  template <class Site>
  LOCKSTEP_DEVICE bundle_mover<element_finder<Elements, Site>, Count> bind(const Site& site) const {
    return {{{}, {elements, site}}, places};
  }

  bundle_operand on_host(host_site /*site*/) const { return *this; }
  auto operator[](int64_t offset) const { return at(offset, 0); }
  auto at(int64_t offset, int64_t j) const {
    T* const first = elements.at(offset, j);
    if constexpr (stl::is_const_v<T>) {
      return detail::array_from<Count>([&](int n) -> stl::remove_const_t<T> {
        if constexpr (Elements::has_indices) {
          if (first == nullptr) {
            return stl::remove_const_t<T>{};
          }
        }
        return first[places.offsets[n]];
      });
    } else {
      return bundle_target<T, Count, !Elements::has_indices>{first, places};
    }
  }
};

/// Items is the operand of the view or taken view that is left.
template <class Items, class T, int Count>
struct shaped_bundle_operand : operand_base {
  using argument = const stl::array<stl::remove_const_t<T>, size_t{Count}>&;
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = Items::extra_tracks;
  Items items;
  const bundling& inner;

  strided_facts facts() const {
    strided_facts own = items.facts();
    own.carried = false;
    own.source = own.source != nullptr ? own.source : &inner.whole;
    own.bundled = &inner;
    own.bundle = Count;
    return own;
  }
  strided_facts extra_facts(int k) const { return items.extra_facts(k); }
  void report_to(const fault_site& site) { items.report_to(site); }

  auto placed(placement place) const {
    bundle_places<Count> places{{}, is_wide()};
    ::memcpy(places.offsets, inner.offsets, sizeof places.offsets);
    if constexpr (extra_tracks > 0) {
      return bundle_operand<decltype(items.elements(place)), Count>{
          {}, items.elements(place), places};
    } else {
      return bundle_operand<plain_elements<T>, Count>{{}, {items.placed(place).data}, places};
    }
  }

private:
  /// Whether each item is a run that is aligned for the fewest accesses.
  [[nodiscard]] bool is_wide() const {
    const strided_facts own = facts();
    auto steps = static_cast<uint64_t>(own.index_alignment);
    for (int axis = 0; axis < own.shape->rank; ++axis) {
      steps |= own.shape->extents[axis] > 1 ? static_cast<uint64_t>(own.shape->strides[axis]) : 0;
    }
    return inner.is_run &&
           (own.address | steps * sizeof(T)) % access_width(Count * size_of<T>) == 0;
  }
};

template <class Source>
auto element_of(const Source& source) -> decltype(source.data());
template <class T, class Index, bool Paged>
T* element_of(const taken_view<T, Index, Paged>& source);

template <class Source, int Count, class Use>
struct kind_of<bundled_view<Source, Count>, Use, stl::enable_if_t<Use::call == family::strided>> {
  using T = stl::remove_pointer_t<decltype(detail::element_of(stl::declval<Source>()))>;

  static auto adopt([[maybe_unused]] const bundled_view<Source, Count>& given) {
    if constexpr (!travels_as_bytes<T>) {
      static_assert(sizeof(T) == 0,
                    "lockstep: the elements of a bundle must be trivially copyable, not volatile, "
                    "of at most 64 bytes and aligned to at most 16");
      return rejected{};
    } else if constexpr (Use::output && stl::is_const_v<T>) {
      static_assert(sizeof(T) == 0, "lockstep: a bundled output is const");
      return rejected{};
    } else if constexpr (stl::is_same_v<operand_for<Source, Use>, rejected>) {
      return rejected{};
    } else {
      using element = stl::conditional_t<Use::output, T, const T>;
      return shaped_bundle_operand<operand_for<Source, Use>, element, Count>{
          {}, kind_of<Source, Use>::adopt(given.items), given.elements};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_BUNDLE_HPP
