// A `view`: an array with a shape.
#ifndef LOCKSTEP_DETAIL_OPERAND_VIEW_HPP
#define LOCKSTEP_DETAIL_OPERAND_VIEW_HPP

#include "../../view.hpp"
#include "array.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Tensor is a view, or a reference to the caller's.
template <class Tensor, class Array>
struct view_operand : operand_base {
  using argument = typename Array::argument;
  Tensor tensor;

  strided_facts facts() const {
    return {Array{{}, tensor.data()}.facts(), &view_access::layout_of(tensor)};
  }
  Array placed(placement place) const { return {{}, tensor.data() + place.origin}; }
};

template <class T, class Use>
struct kind_of<view<T>, Use, stl::enable_if_t<Use::call == family::strided>> {
  static view_operand<const view<T>&, array_for<T, Use>> adopt(const view<T>& given) {
    return {{}, given};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_VIEW_HPP
