// Turns the mdspan of any library into a view.
#ifndef LOCKSTEP_DETAIL_MDSPANS_HPP
#define LOCKSTEP_DETAIL_MDSPANS_HPP

#include "../view.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T>
using strided_mdspan = stl::enable_if_t<T::is_always_strided(), typename T::accessor_type>;

template <class Member, class Class>
Class class_of(Member Class::* /*member*/);
/// The class that defines an accessor's `access`.
template <class Accessor>
using access_owner = decltype(detail::class_of(&Accessor::access));

// Every class has its own name as a member, so these know the standard accessors of all libraries,
// and CCCL's wrappers, without their headers.
template <class A, class Name>
using if_is = stl::enable_if_t<stl::is_same_v<A, Name>>;
template <class A>
using default_one = if_is<A, typename A::default_accessor>;
template <class A>
using aligned_one = if_is<A, typename A::aligned_accessor>;
template <class A>
using restrict_one = if_is<A, typename A::__restrict_accessor>;
template <class A>
using host_one = if_is<A, typename A::__host_accessor>;
template <class A>
using device_one = if_is<A, typename A::__device_accessor>;
template <class A>
using managed_one = if_is<A, typename A::__managed_accessor>;

template <class Accessor>
constexpr bool is_plain_accessor();

template <class Wrapper>
inline constexpr bool wraps_plain_accessor = false;
template <template <class> class Wrapper, class Inner>
inline constexpr bool wraps_plain_accessor<Wrapper<Inner>> = detail::is_plain_accessor<Inner>();

/// Whether `access(p, i)` is known to be `p[i]`.
template <class Accessor>
constexpr bool is_plain_accessor() {
  if constexpr (compiles<access_owner, Accessor>) {
    using A = access_owner<Accessor>;
    if constexpr (compiles<restrict_one, A> || compiles<host_one, A> || compiles<device_one, A> ||
                  compiles<managed_one, A>) {
      return wraps_plain_accessor<A>;
    } else {
      return compiles<default_one, A> || compiles<aligned_one, A>;
    }
  } else {
    return false;
  }
}

/// False for an mdspan that no view can stand for. An accessor with no state can be asked on the
/// host where the elements lie; one with state might look that up in device memory.
template <class Operand>
constexpr bool has_usable_accessor() {
  if constexpr (compiles<strided_mdspan, Operand>) {
    using accessor = typename Operand::accessor_type;
    using handle = typename Operand::data_handle_type;
    using element = typename Operand::element_type;
    return stl::is_same_v<typename Operand::reference, element&> && !stl::is_class_v<handle> &&
           stl::is_convertible_v<handle, element*> &&
           (detail::is_plain_accessor<accessor>() || stl::is_empty_v<accessor>);
  } else {
    return true;
  }
}

/// Where an accessor puts offset i: `first + i * step`, if it is `even`.
struct placement {
  uintptr_t first;
  int64_t step = 1; // in elements
  bool even = true;
};

/// Tries each offset of an unknown accessor. Where that is simple, the optimiser removes the loop.
template <class Mdspan>
placement placement_of(const Mdspan& span) {
  placement result{detail::address_of(span.data_handle())};
  if constexpr (!detail::is_plain_accessor<typename Mdspan::accessor_type>()) {
    constexpr int size = size_of<typename Mdspan::element_type>;
    const auto address = [&span](int64_t i) {
      return detail::address_of(
          __builtin_addressof(span.accessor().access(span.data_handle(), static_cast<size_t>(i))));
    };
    const int64_t offsets =
        result.first == 0 ? 0 : detail::to_count(span.mapping().required_span_size());
    result.first = offsets > 0 ? address(0) : result.first;
    result.step = offsets > 1 ? static_cast<int64_t>(address(1) - result.first) / size : 1;
    for (int64_t i = 1; i < offsets && result.even; ++i) {
      result.even = address(i) == result.first + static_cast<uintptr_t>(i) *
                                                     static_cast<uintptr_t>(result.step * size);
    }
  }
  return result;
}

template <class Mdspan, size_t... Axis>
auto view_of_mdspan(const Mdspan& span, stl::index_sequence<Axis...>) {
  using T = typename Mdspan::element_type;
  view<T> result(nullptr, {span.extent(Axis)...}, {span.stride(Axis)...});
  layout& shape = view_access::layout_of(result);
  if (shape.fault != nullptr || shape.is_empty()) {
    return result;
  }
  const placement placed = detail::placement_of(span);
  shape.require(placed.even, " is an mdspan whose accessor does not space its elements evenly");

  // A mapping need not start at offset 0.
  const any_number start = span.mapping()(typename Mdspan::index_type{Axis * 0}...);
  int64_t bytes = 0;
  bool fits = multiply_exactly(start.value, placed.step * size_of<T>, bytes) &&
              bytes >= -longest_span && bytes <= longest_span;
  for (int axis = 0; axis < shape.rank; ++axis) {
    fits = fits && (multiply_exactly(shape.strides[axis], placed.step, shape.strides[axis]) ||
                    shape.extents[axis] == 1);
  }
  shape.require(fits, " does not fit in the address space");
  view_access::data_of(result) =
      reinterpret_cast<T*>(placed.first == 0 ? 0 : placed.first + static_cast<uintptr_t>(bytes));
  return result;
}

/// An mdspan becomes a view. Any other operand stays as it is.
struct as_view {
  template <class Operand>
  decltype(auto) operator()(const Operand& operand) const {
    if constexpr (compiles<strided_mdspan, Operand>) {
      return detail::view_of_mdspan(operand, stl::make_index_sequence<Operand::rank()>{});
    } else {
      return operand;
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_MDSPANS_HPP
