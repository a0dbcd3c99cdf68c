// An op with values from the host, which it gets after its other arguments.
#ifndef LOCKSTEP_DETAIL_NVRTC_WITH_VALUES_HPP
#define LOCKSTEP_DETAIL_NVRTC_WITH_VALUES_HPP

#include "../core/operand.hpp"
#include "../core/parameters.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Op, class Slots, class... Values>
struct with_values;

template <class Op, size_t... Slot, class... Values>
struct with_values<Op, stl::index_sequence<Slot...>, Values...> : entry<Slot, Values>... {
  Op op;

  template <class... Items>
  LOCKSTEP_DEVICE call_result<const Op, Items..., const Values&...>
  operator()(Items&&... items) const {
    return op(static_cast<Items&&>(items)..., detail::at<Slot>(*this)...);
  }
};

template <class Op, class Slots, class... Values>
struct with_blank<with_values<Op, Slots, Values...>> {
  template <class Before, class... After>
  static LOCKSTEP_HOST_DEVICE has_own_type<Op, Before, type_list<After..., const Values&...>>
      call_with_blank(Before, type_list<After...>);
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_WITH_VALUES_HPP
