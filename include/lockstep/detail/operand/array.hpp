// A pointer, or any iterator over contiguous elements.
#ifndef LOCKSTEP_DETAIL_OPERAND_ARRAY_HPP
#define LOCKSTEP_DETAIL_OPERAND_ARRAY_HPP

#include "../core/subscript.hpp"
#include "sieved_array.hpp"

#ifndef __CUDACC_RTC__
#  include <thrust/type_traits/is_contiguous_iterator.h>
#endif

LOCKSTEP_BEGIN
namespace detail {

/// With Carried, the elements move as bytes. Otherwise they are used where they lie.
template <class T, bool Carried>
struct array_operand : operand_base {
  using argument = T&;
  static constexpr int carried_bytes = Carried ? size_of<T> : 0;
  static constexpr bool itemwise = !Carried;
  static constexpr bool binding_reads = false;

  T* data;

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    operand_facts result = detail::facts_of_memory(reach::elements, data);
    result.carried = Carried;
    return result;
  }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    if constexpr (Carried) {
      return site.carry(data);
    } else {
      return site.template subscript<argument>(data);
    }
  }

  T* on_host(host_site /*site*/) const { return data; }
};

/// Inputs become const, so that fewer kernels differ in name alone.
template <class T, class Use>
using array_for = array_operand<stl::conditional_t<Use::output || Use::by_reference, T, const T>,
                                travels_as_bytes<T> && !Use::by_reference>;

template <class It>
using arrow_of = decltype(stl::declval<const It&>().operator->());

/// The address behind a contiguous iterator, found without touching the element.
LOCKSTEP_ANY_CALLEE
template <class It>
LOCKSTEP_HOST_DEVICE auto* unwrap(const It& it) {
  if constexpr (stl::is_pointer_v<It>) {
    return it;
  } else if constexpr (!stl::is_lvalue_reference_v<subscript_of<It>>) {
    if constexpr (compiles<get_of, It>) {
      return detail::unwrap(it.get()); // thrust::device_ptr
    } else {
      return detail::unwrap(it.base()); // a Thrust container's iterator
    }
  } else if constexpr (compiles<arrow_of, It>) {
    return detail::unwrap(it.operator->());
  } else {
    return &*it;
  }
}

template <class It, bool = is_iterator<It>>
inline constexpr bool is_contiguous = false;
#ifndef __CUDACC_RTC__ // which gets operands that the host has adopted
template <class It>
inline constexpr bool is_contiguous<It, true> =
    THRUST_NS_QUALIFIER::is_contiguous_iterator<It>::value;
#endif

template <class It, class Use>
struct kind_of<It, Use, stl::enable_if_t<Use::call == family::flat && is_contiguous<It>>> {
  static LOCKSTEP_HOST_DEVICE auto adopt(const It& it) {
    using T = stl::remove_pointer_t<decltype(detail::unwrap(it))>;
    constexpr bool sieved = Use::output && Use::by_reference && sizeof(T) <= 2 &&
                            travels_as_bytes<T> && !stl::is_const_v<T>;
    return stl::conditional_t<sieved, sieved_array<T>, array_for<T, Use>>{{}, detail::unwrap(it)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_ARRAY_HPP
