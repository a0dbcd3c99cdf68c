// Element-wise operations on cuda::std tuples, pairs and arrays, and on thrust::tuple.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_TUPLE_HPP
#  define LOCKSTEP_TUPLE_HPP

#  include "detail/base/basics.hpp"

#  include <cuda/std/array>
#  include <cuda/std/tuple>

LOCKSTEP_BEGIN
namespace detail {

template <class Tuple>
inline constexpr size_t tuple_size = stl::tuple_size<plain<Tuple>>::value;

template <class Tuple, class... Others>
LOCKSTEP_HOST_DEVICE constexpr auto indices_of() {
  static_assert(((tuple_size<Others> == tuple_size<Tuple>) && ...),
                "lockstep: the tuples must have the same size");
  return stl::make_index_sequence<tuple_size<Tuple>>{};
}

LOCKSTEP_ANY_CALLEE
template <size_t At, class F, class... Tuples>
LOCKSTEP_HOST_DEVICE constexpr decltype(auto) call_at(F& f, Tuples&&... tuples) {
  return f(stl::get<At>(static_cast<Tuples&&>(tuples))...);
}

template <template <class> class Meta, class Tuple, class Indices>
struct map_types;

template <template <class> class Meta, class Tuple, size_t... At>
struct map_types<Meta, Tuple, stl::index_sequence<At...>> {
  using type = stl::tuple<typename Meta<stl::tuple_element_t<At, Tuple>>::type...>;
};

/// A Result of void means the tuple of the values. The braces order the calls from left to right.
LOCKSTEP_ANY_CALLEE
template <class Result, size_t... At, class F, class... Tuples>
LOCKSTEP_HOST_DEVICE constexpr auto map_to(stl::index_sequence<At...>, [[maybe_unused]] F& f,
                                           [[maybe_unused]] Tuples&&... tuples) {
  using values = stl::tuple<
      stl::decay_t<decltype(detail::call_at<At>(f, static_cast<Tuples&&>(tuples)...))>...>;
  return stl::conditional_t<stl::is_void_v<Result>, values, Result>{
      detail::call_at<At>(f, static_cast<Tuples&&>(tuples)...)...};
}

LOCKSTEP_ANY_CALLEE
template <size_t... At, class F, class... Tuples>
LOCKSTEP_HOST_DEVICE constexpr void call_at_each(stl::index_sequence<At...>, [[maybe_unused]] F& f,
                                                 [[maybe_unused]] Tuples&&... tuples) {
  (static_cast<void>(detail::call_at<At>(f, static_cast<Tuples&&>(tuples)...)), ...);
}

} // namespace detail

/// The `cuda::std::tuple` of `Meta<T>::type` for each element type T of `Tuple`.
template <template <class> class Meta, class Tuple>
using tuple_transform_t =
    typename detail::map_types<Meta, detail::plain<Tuple>,
                               ::cuda::std::make_index_sequence<detail::tuple_size<Tuple>>>::type;

/// The tuple of values `f(get<At>(tuples)...)`, evaluated from left to right.
LOCKSTEP_ANY_CALLEE
template <class F, class Tuple, class... Others>
LOCKSTEP_HOST_DEVICE constexpr auto tuple_transform(F&& f, Tuple&& tuple, Others&&... others) {
  return detail::map_to<void>(detail::indices_of<Tuple, Others...>(), f,
                              static_cast<Tuple&&>(tuple), static_cast<Others&&>(others)...);
}

/// As above for one tuple, with the element types that `Meta` names, which may be references.
LOCKSTEP_ANY_CALLEE
template <template <class> class Meta, class F, class Tuple>
LOCKSTEP_HOST_DEVICE constexpr tuple_transform_t<Meta, Tuple> tuple_transform(F&& f,
                                                                              Tuple&& tuple) {
  return detail::map_to<tuple_transform_t<Meta, Tuple>>(detail::indices_of<Tuple>(), f,
                                                        static_cast<Tuple&&>(tuple));
}

/// Calls `f(get<At>(tuples)...)` for each index At, from left to right.
template <class F, class Tuple, class... Others>
LOCKSTEP_HOST_DEVICE constexpr void tuple_for_each(F&& f, Tuple&& tuple, Others&&... others) {
  detail::call_at_each(detail::indices_of<Tuple, Others...>(), f, static_cast<Tuple&&>(tuple),
                       static_cast<Others&&>(others)...);
}

LOCKSTEP_END

#endif // LOCKSTEP_TUPLE_HPP
