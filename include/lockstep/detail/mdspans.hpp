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
// and CCCL's wrappers, without their headers. In the class itself that name means the constructor.
template <class A>
struct heir : stl::conditional_t<stl::is_final_v<A>, stl::false_type, A> {};
template <class A, class Name>
using if_is = stl::enable_if_t<stl::is_same_v<A, Name>>;
template <class A>
using default_one = if_is<A, typename heir<A>::default_accessor>;
template <class A>
using aligned_one = if_is<A, typename heir<A>::aligned_accessor>;
template <class A>
using restrict_one = if_is<A, typename heir<A>::__restrict_accessor>;
template <class A>
using host_one = if_is<A, typename heir<A>::__host_accessor>;
template <class A>
using device_one = if_is<A, typename heir<A>::__device_accessor>;
template <class A>
using managed_one = if_is<A, typename heir<A>::__managed_accessor>;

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

/// False for an mdspan whose elements are not objects behind a pointer to their type.
template <class Operand>
constexpr bool has_usable_accessor() {
  if constexpr (compiles<strided_mdspan, Operand>) {
    using handle = typename Operand::data_handle_type;
    using element = typename Operand::element_type;
    return stl::is_same_v<typename Operand::reference, element&> && !stl::is_class_v<handle> &&
           stl::is_convertible_v<handle, element*>;
  } else {
    return true;
  }
}

/// The elements of an mdspan from offset `first` on, through its own accessor. Each side has its
/// own iterator, so that an accessor for the other side is an error.
template <class Mdspan>
struct accessing {
  using element_type = typename Mdspan::element_type;
  typename Mdspan::accessor_type accessor;
  element_type* handle;
  int64_t first;
};

template <class Mdspan>
struct accessing_on_host : accessing<Mdspan> {
  typename Mdspan::reference operator*() const { return (*this)[0]; }
  typename Mdspan::reference operator[](int64_t i) const {
    return this->accessor.access(this->handle, static_cast<size_t>(this->first + i));
  }
};

template <class Mdspan>
struct accessing_on_device : accessing<Mdspan> {
  LOCKSTEP_DEVICE typename Mdspan::reference operator*() const { return (*this)[0]; }
  LOCKSTEP_DEVICE typename Mdspan::reference operator[](int64_t i) const {
    return this->accessor.access(this->handle, static_cast<size_t>(this->first + i));
  }
};

/// An mdspan with an accessor of the caller's. It is checked and planned as if that were plain.
template <class Iterator>
struct accessed_view : view<typename Iterator::element_type> {
  Iterator origin;
};

/// Takes the origin and the strides from the mapping's own offsets: it need not start at 0.
template <bool OnHost, class Mdspan, size_t... Axis>
auto view_of_mdspan(const Mdspan& span, stl::index_sequence<Axis...>) {
  using T = typename Mdspan::element_type;
  const auto offset_along = [&span]([[maybe_unused]] int axis) {
    return any_number(span.mapping()(typename Mdspan::index_type{int{Axis} == axis}...)).value;
  };
  view<T> result(span.data_handle(), {span.extent(Axis)...});
  layout& shape = view_access::layout_of(result);
  int64_t start = 0;
  if (shape.fault == nullptr && !shape.is_empty()) {
    start = offset_along(-1);
    shape.set_strides([&](int axis) {
      return shape.extents[axis] > 1
                 ? static_cast<uint64_t>(offset_along(axis)) - static_cast<uint64_t>(start)
                 : 0;
    });
    shape.require(start >= 0 && start <= longest_span / size_of<T>,
                  " does not fit in the address space");
    view_access::advance(result, static_cast<uint64_t>(start));
  }
  if constexpr (detail::is_plain_accessor<typename Mdspan::accessor_type>()) {
    return result;
  } else {
    using iterator =
        stl::conditional_t<OnHost, accessing_on_host<Mdspan>, accessing_on_device<Mdspan>>;
    return accessed_view<iterator>{result, {{span.accessor(), span.data_handle(), start}}};
  }
}

/// An mdspan becomes a view. Any other operand stays as it is.
template <bool OnHost>
struct as_view {
  template <class Operand>
  decltype(auto) operator()(const Operand& operand) const {
    if constexpr (compiles<strided_mdspan, Operand>) {
      return detail::view_of_mdspan<OnHost>(operand, stl::make_index_sequence<Operand::rank()>{});
    } else {
      return operand;
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_MDSPANS_HPP
