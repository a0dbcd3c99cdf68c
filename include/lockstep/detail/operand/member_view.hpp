// A `view` as an input of a batch: one value for each member, read when the call runs.
#ifndef LOCKSTEP_DETAIL_OPERAND_MEMBER_VIEW_HPP
#define LOCKSTEP_DETAIL_OPERAND_MEMBER_VIEW_HPP

#include "../../view.hpp"
#include "scalar.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The element that the member's number picks.
template <class T>
struct member_element : operand_base {
  static constexpr bool binding_reads = true;

  const T* data;
  int64_t step;

  template <class Site>
  LOCKSTEP_DEVICE constant<T> bind(const Site& site) const {
    return {{}, data[site.tile.member * step]};
  }

  constant<T> on_host(host_site site) const { return {{}, data[site.member * step]}; }
};

template <class T>
struct member_view_operand : operand_base {
  using argument = const T&;
  view<const T> tensor;

  strided_facts facts() const {
    return {detail::facts_of_memory(reach::one_element, tensor.data()),
            &view_access::layout_of(tensor)};
  }
  member_element<T> placed(placement place) const {
    return {{}, tensor.data() + place.member * tensor.stride(0), tensor.stride(0)};
  }
};

template <class T, class Use>
struct kind_of<view<T>, Use, stl::enable_if_t<Use::call == family::batched && !Use::output>> {
  static member_view_operand<stl::remove_const_t<T>> adopt(const view<T>& given) {
    return {{}, given};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_MEMBER_VIEW_HPP
