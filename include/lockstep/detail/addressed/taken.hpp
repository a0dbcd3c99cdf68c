// `view.take`: a tensor whose elements are picked by indices along one axis.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_TAKEN_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_TAKEN_HPP

#include "../core/operand.hpp"
#include "taken_mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, class Index, bool Paged>
struct taken_operand : operand_base {
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = 1;
  static constexpr bool itemwise = !travels_as_bytes<T>;
  static constexpr bool binding_reads = stl::is_const_v<T>; // its prefetch does

  indexed_elements<T, Index, Paged> elements;

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    using finder = element_finder<indexed_elements<T, Index, Paged>, Site>;
    return stl::conditional_t<itemwise, picking_mover<finder>, taken_mover<finder>>{
        {{}, {elements, site}}};
  }

  taken_operand on_host(host_site /*site*/) const { return *this; }

  auto at(int64_t offset, int64_t j) const {
    T* const own = elements.at(offset, j);
    if constexpr (stl::is_const_v<T>) {
      return own != nullptr ? *own : stl::remove_cv_t<T>{};
    } else {
      return target_if<T, false>{own, own != nullptr};
    }
  }
};

template <class T, class Index, bool Paged>
struct shaped_taken_operand : operand_base {
  using argument = const T&;
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = 1;
  T* data;
  const Index* indices;
  const taking& picks;
  fault_site faults{};

  void report_to(const fault_site& site) { faults = site; }

  /// A source without elements is never touched.
  strided_facts facts() const {
    return {detail::facts_of_memory(picks.source.is_empty() ? reach::none : reach::taken, data),
            &picks.shape, &picks.source, picks.index_step,
            static_cast<int>((picks.rule.step | picks.rule.jump) & 15)};
  }

  strided_facts extra_facts(int /*k*/) const {
    return {detail::facts_of_memory(reach::indices, indices), &picks.indices};
  }

  indexed_elements<T, Index, Paged> elements(placement place) const {
    indexed_elements<T, Index, Paged> own{
        data + place.origin, indices + place.extras[0], picks.rule, {}, faults};
    own.rule.step *= size_of<T>;
    own.rule.jump *= size_of<T>;
    if (picks.rule.jump != 0) {
      own.inner = fast_divide_by_constant<uint64_t>{picks.rule.inner};
    }
    return own;
  }

  taken_operand<T, Index, Paged> placed(placement place) const { return {{}, elements(place)}; }
};

template <class T, class Index, bool Paged, class Use>
struct kind_of<taken_view<T, Index, Paged>, Use, stl::enable_if_t<Use::call == family::strided>> {
  static auto adopt([[maybe_unused]] const taken_view<T, Index, Paged>& given) {
    if constexpr (!stl::is_integral_v<Index>) {
      return rejected{};
    } else if constexpr (Use::output && stl::is_const_v<T>) {
      static_assert(sizeof(T) == 0, "lockstep: a taken output is const");
      return rejected{};
    } else if constexpr (!Use::output && !stl::is_default_constructible_v<T>) {
      static_assert(sizeof(T) == 0, "lockstep: a taken input gives T{} for a negative index, so "
                                    "its elements need a default constructor");
      return rejected{};
    } else {
      using element = stl::conditional_t<Use::output, T, const T>;
      return shaped_taken_operand<element, Index, Paged>{
          {}, given.data, given.indices, given.picks};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_TAKEN_HPP
