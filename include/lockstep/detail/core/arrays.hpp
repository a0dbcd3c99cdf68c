// Arrays convert element by element, as arguments and as results.
#ifndef LOCKSTEP_DETAIL_CORE_ARRAYS_HPP
#define LOCKSTEP_DETAIL_CORE_ARRAYS_HPP
#pragma once

#include "../base/basics.hpp"

#include <cuda/std/array>

LOCKSTEP_BEGIN
namespace detail {

LOCKSTEP_ANY_CALLEE
template <class Element, int... At>
LOCKSTEP_EITHER_SIDE auto array_from(const Element& element, stl::integer_sequence<int, At...>) {
  return stl::array<plain<decltype(element(0))>, sizeof...(At)>{{element(At)...}};
}

/// The array of `element(0)`, `element(1)` and so on.
template <int Count, class Element>
LOCKSTEP_EITHER_SIDE auto array_from(const Element& element) {
  return detail::array_from(element, stl::make_integer_sequence<int, Count>{});
}

/// An array that also converts to one of other elements.
template <class T, size_t Count>
struct converting_array : stl::array<T, Count> {
  LOCKSTEP_EITHER_SIDE converting_array(const stl::array<T, Count>& given)
      : stl::array<T, Count>(given) {}

  template <class U,
            stl::enable_if_t<!stl::is_same_v<T, U> && stl::is_convertible_v<const T&, U>, int> = 0>
  LOCKSTEP_EITHER_SIDE operator stl::array<U, Count>() const {
    return as<U>(stl::make_index_sequence<Count>{});
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <class U, size_t... At>
  LOCKSTEP_EITHER_SIDE stl::array<U, Count> as(stl::index_sequence<At...>) const {
    return {{static_cast<U>((*this)[At])...}};
  }
};

template <class T>
struct array_traits {
  using converting = void;
  using element = void;
  static constexpr size_t count = 0;
};
template <class T, size_t Count>
struct array_traits<stl::array<T, Count>> {
  using converting = converting_array<T, Count>;
  using element = T;
  static constexpr size_t count = Count;
};
template <class T, size_t Count>
struct array_traits<converting_array<T, Count>> : array_traits<stl::array<T, Count>> {};

template <class T>
inline constexpr size_t elements_in = array_traits<plain<T>>::count;
template <class T>
using element_in = typename array_traits<plain<T>>::element;

template <class Argument, bool = (elements_in<Argument> > 0)>
struct as_converting {
  using type = Argument;
};
template <class Argument>
struct as_converting<Argument, true> {
  using type = const typename array_traits<plain<Argument>>::converting&;
};

/// Whether `target = value` has to go element by element, and can.
template <class Target, class Value, class = void>
inline constexpr bool assigns_elements = false;
template <class Target, class Value>
inline constexpr bool assigns_elements<
    Target&, Value,
    stl::enable_if_t<(elements_in<Target> > 0) && elements_in<Target> == elements_in<Value>>> =
    !stl::is_const_v<Target> && !stl::is_assignable_v<Target&, Value> &&
    stl::is_assignable_v<element_in<Target>&, const element_in<Value>&>;

template <class Target, class Value>
inline constexpr bool can_assign =
    stl::is_assignable_v<Target, Value> || assigns_elements<Target, Value>;

} // namespace detail
LOCKSTEP_END

// It is taken apart as any array is, by results and by structured bindings.
#define LOCKSTEP_AS_TUPLE(space)                                                                   \
  template <class T, ::cuda::std::size_t Count>                                                    \
  struct space::tuple_size<lockstep::detail::converting_array<T, Count>>                           \
      : ::cuda::std::integral_constant<::cuda::std::size_t, Count> {};                             \
  template <::cuda::std::size_t At, class T, ::cuda::std::size_t Count>                            \
  struct space::tuple_element<At, lockstep::detail::converting_array<T, Count>> {                  \
    using type = T;                                                                                \
  }
LOCKSTEP_AS_TUPLE(std); // NOLINT(bugprone-std-namespace-modification): for a type of our own
LOCKSTEP_AS_TUPLE(cuda::std);
#undef LOCKSTEP_AS_TUPLE

#endif // LOCKSTEP_DETAIL_CORE_ARRAYS_HPP
