// What `it[i]` gives and takes, for anything that is read or written that way.
#ifndef LOCKSTEP_DETAIL_CORE_SUBSCRIPT_HPP
#define LOCKSTEP_DETAIL_CORE_SUBSCRIPT_HPP
#pragma once

#include "results.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class It>
using subscript_of = decltype(stl::declval<It&>()[int64_t{}]);
template <class It>
using iterator_steps = stl::void_t<decltype(*stl::declval<It&>()), subscript_of<It>>;
template <class It>
using value_type_of = typename It::value_type;
template <class It>
using difference_type_of = stl::enable_if_t<stl::is_integral_v<typename It::difference_type>,
                                            typename It::difference_type>;
template <class T>
using get_of = decltype(stl::declval<const T&>().get());

template <class It>
inline constexpr bool is_iterator = compiles<iterator_steps, It>;

/// The type of `i` in `it[i]`.
template <class It, bool = compiles<difference_type_of, It>>
struct index_for {
  using type = int64_t;
};
template <class It>
struct index_for<It, true> {
  using type = difference_type_of<It>;
};

template <class Proxy>
using referent_of = stl::enable_if_t<stl::is_pointer_v<get_of<decltype(&stl::declval<Proxy&>())>>,
                                     decltype(*(&stl::declval<Proxy&>()).get())>;

/// thrust::device_reference becomes the element that it stands for. Anything else passes through.
LOCKSTEP_ANY_CALLEE
template <class Reference>
LOCKSTEP_HOST_DEVICE decltype(auto) see_through(Reference&& reference) {
  if constexpr (!stl::is_reference_v<Reference> && compiles<referent_of, Reference>) {
    return *(&reference).get();
  } else {
    return static_cast<Reference&&>(reference);
  }
}

template <class It>
using stands_for_value =
    stl::enable_if_t<stl::is_convertible_v<subscript_of<It>, value_type_of<It>>>;

/// A copy of a tuple of references, such as a zip's. An op that assigned to a member would change
/// nothing, so that does not compile.
template <class Value, class = void>
struct read_only {
  using type = Value;
};
template <template <class...> class Tuple, class... Members>
struct read_only<Tuple<Members...>, size_of_tuple<Tuple<Members...>>> {
  using type = Tuple<const Members...>;
};

/// What an input iterator gives the op: an element is read-only, and any other proxy turns into its
/// value.
template <class It, class Seen = decltype(detail::see_through(stl::declval<subscript_of<It>>())),
          bool = !stl::is_lvalue_reference_v<Seen> && compiles<stands_for_value, It>>
struct argument_for {
  using type = stl::conditional_t<stl::is_lvalue_reference_v<Seen>,
                                  const stl::remove_reference_t<Seen>&, plain<Seen>>;
};
template <class It, class Seen>
struct argument_for<It, Seen, true> {
  using value = stl::remove_cv_t<value_type_of<It>>;
  using type = stl::conditional_t<stl::is_same_v<plain<Seen>, value>, value,
                                  typename read_only<value>::type>;
};

/// Valid for an iterator that yields its own value type, a class that can stand alone: __half, a
/// complex number, a string. A proxy is an aggregate, or has to be told what it stands for.
template <class It, class T = subscript_of<It>>
using yields_values =
    stl::enable_if_t<stl::is_same_v<stl::remove_cv_t<T>, value_type_of<It>> &&
                     stl::is_default_constructible_v<T> && !stl::is_aggregate_v<T> &&
                     !stl::is_empty_v<T> && !compiles<size_of_tuple, T>>;

/// What a result is assigned to. A value is made const, so that the signature check refuses it.
template <class It>
using target_for =
    stl::conditional_t<compiles<yields_values, It>, const subscript_of<It>, subscript_of<It>>;

/// Whether threads may write different items at once. Proxies may share memory, as the bits of a
/// vector<bool> do.
template <class Target>
inline constexpr bool stands_alone = stl::is_lvalue_reference_v<Target> || stl::is_empty_v<Target>;
template <template <class...> class Class, class... Parts>
inline constexpr bool stands_alone<Class<Parts...>> =
    stl::is_empty_v<Class<Parts...>> ||
    (compiles<size_of_tuple, Class<Parts...>> && (stands_alone<Parts> && ...));

/// What a result is assigned to, where it may be dropped. With Alone, no two have one element.
template <class T, bool Alone>
struct target_if {
  T* element;
  bool keeps;

  LOCKSTEP_ANY_CALLEE
  template <class Value, stl::enable_if_t<can_assign<T&, Value>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
  LOCKSTEP_EITHER_SIDE void operator=(Value&& value) const {
    if (keeps) {
      detail::assign(*element, static_cast<Value&&>(value));
    }
  }
};
template <class T>
inline constexpr bool stands_alone<target_if<T, true>> = true;

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_SUBSCRIPT_HPP
