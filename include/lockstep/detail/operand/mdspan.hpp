// The mdspan of any library: a view, whose elements may lie behind an accessor of the caller's.
#ifndef LOCKSTEP_DETAIL_OPERAND_MDSPAN_HPP
#define LOCKSTEP_DETAIL_OPERAND_MDSPAN_HPP

#include "iterator.hpp"
#include "view.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T>
using strided_mdspan = stl::enable_if_t<T::is_always_strided(), typename T::accessor_type>;

template <class Member, class Class>
Class class_of(Member Class::* /*member*/);
/// The class that defines an accessor's `access`.
template <class Accessor>
using access_owner = decltype(detail::class_of(&Accessor::access));

// These know the standard accessors of all libraries, and CCCL's wrappers, without their headers.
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
constexpr bool is_standard_accessor();

template <class Wrapper>
inline constexpr bool wraps_standard_accessor = false;
template <template <class> class Wrapper, class Inner>
inline constexpr bool wraps_standard_accessor<Wrapper<Inner>> =
    detail::is_standard_accessor<Inner>();

/// Whether `access(p, i)` is known to be `p[i]`.
template <class Accessor>
constexpr bool is_standard_accessor() {
  if constexpr (compiles<access_owner, Accessor>) {
    using A = access_owner<Accessor>;
    if constexpr (compiles<restrict_one, A> || compiles<host_one, A> || compiles<device_one, A> ||
                  compiles<managed_one, A>) {
      return wraps_standard_accessor<A>;
    } else {
      return compiles<default_one, A> || compiles<aligned_one, A>;
    }
  } else {
    return false;
  }
}

/// The elements of an mdspan from offset `first` on, through its own accessor. Each side has its
/// own iterator, so that an accessor for the other side is an error.
template <class Mdspan>
struct accessing {
  typename Mdspan::accessor_type accessor;
  typename Mdspan::element_type* handle;
  int64_t first;
};

template <class Mdspan>
struct accessing_on_host : accessing<Mdspan> {
  typename Mdspan::reference operator[](int64_t i) const {
    return this->accessor.access(this->handle, static_cast<size_t>(this->first + i));
  }
};

template <class Mdspan>
struct accessing_on_device : accessing<Mdspan> {
  LOCKSTEP_DEVICE typename Mdspan::reference operator[](int64_t i) const {
    return this->accessor.access(this->handle, static_cast<size_t>(this->first + i));
  }
};

/// An mdspan with an accessor of the caller's. It is checked and planned as if that were `p[i]`.
template <class View, class Iterator>
struct accessed_operand : View {
  Iterator origin;

  Iterator placed(placement place) const { // NOLINT(bugprone-derived-method-shadowing-base-method)
    Iterator moved = origin;
    moved.iterator.first += place.origin;
    return moved;
  }
};

/// Takes the origin and the strides from the mapping's own offsets: it need not start at 0.
template <class Use, class Mdspan, size_t... Axis>
auto adopt_mdspan(const Mdspan& span, stl::index_sequence<Axis...>) {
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
  if constexpr (detail::is_standard_accessor<typename Mdspan::accessor_type>()) {
    return view_operand<view<T>, array_for<T, Use>>{{}, result};
  } else {
    using iterator =
        stl::conditional_t<Use::on_host, accessing_on_host<Mdspan>, accessing_on_device<Mdspan>>;
    return accessed_operand<view_operand<view<T>, array_operand<const T, false>>,
                            iterator_for<iterator, Use>>{
        {{}, result}, {{}, {{span.accessor(), span.data_handle(), start}}}};
  }
}

template <class Mdspan, class Use>
struct kind_of<Mdspan, Use,
               stl::enable_if_t<Use::call == family::strided && compiles<strided_mdspan, Mdspan>>> {
  static auto adopt([[maybe_unused]] const Mdspan& span) {
    using handle = typename Mdspan::data_handle_type;
    using element = typename Mdspan::element_type;
    constexpr bool usable = stl::is_same_v<typename Mdspan::reference, element&> &&
                            !stl::is_class_v<handle> && stl::is_convertible_v<handle, element*>;
    static_assert(
        usable, "lockstep: an mdspan's accessor must turn an element_type* into an element_type&");
    if constexpr (usable) {
      return detail::adopt_mdspan<Use>(span, stl::make_index_sequence<Mdspan::rank()>{});
    } else {
      return rejected{};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_MDSPAN_HPP
