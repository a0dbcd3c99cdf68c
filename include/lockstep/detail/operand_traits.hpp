// Sorts what callers pass into the few kinds of operand that the layers below know.
#ifndef LOCKSTEP_DETAIL_OPERAND_TRAITS_HPP
#define LOCKSTEP_DETAIL_OPERAND_TRAITS_HPP

#include "../operands.hpp"
#include "../tuple.hpp"

#include <thrust/type_traits/is_contiguous_iterator.h>

#include <utility>

// These have copy constructors that only copy bits.
struct __half2;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat162; // NOLINT(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

/// Whether elements of type T may travel as raw bytes, in registers and through shared memory.
/// Larger ones would spill, so they are used where they lie.
template <class T>
inline constexpr bool travels_as_bytes =
    !stl::is_volatile_v<T> && sizeof(T) <= 64 && alignof(T) <= 16 &&
    stl::is_copy_constructible_v<T> &&
    (stl::is_trivially_copyable_v<T> || stl::is_same_v<plain<T>, __half2> ||
     stl::is_same_v<plain<T>, __nv_bfloat162>);

/// An operand whose elements are used where they lie, each through its own `it[i]`.
template <class Iterator>
struct in_situ {
  Iterator iterator;
};

template <class T>
inline constexpr bool is_scalar = false;
template <class T>
inline constexpr bool is_scalar<scalar<T>> = true;

template <class T>
inline constexpr bool is_in_situ = false;
template <class T>
inline constexpr bool is_in_situ<in_situ<T>> = true;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Ts>
inline constexpr bool is_tuple<stl::tuple<Ts...>> = true;

template <class T>
using size_of_std_tuple = decltype(sizeof(std::tuple_size<T>));
template <class T>
using first_of = decltype(stl::get<0>(stl::declval<T&>()));
/// Valid for what can be taken apart. Newer CCCLs also know the size of std's tuples, but no more.
template <class T> // NOLINTNEXTLINE(modernize-type-traits): tuple_size_v is no soft error
using size_of_tuple = stl::enable_if_t<stl::tuple_size<T>::value == 0 || compiles<first_of, T>>;

/// False if one of these is some other group of operands, which as_tuple took for one.
template <class... Operands>
LOCKSTEP_HOST_DEVICE constexpr bool check_lists() {
  constexpr bool listed =
      !((compiles<size_of_std_tuple, Operands> || compiles<size_of_tuple, Operands>) || ...);
  static_assert(listed, "lockstep: several inputs or outputs must come as one cuda::std::tuple");
  return listed;
}

/// One operand alone stands for a tuple of one.
LOCKSTEP_ANY_CALLEE
template <class Operands>
LOCKSTEP_HOST_DEVICE decltype(auto) as_tuple(const Operands& operands) {
  if constexpr (is_tuple<Operands>) {
    return operands;
  } else {
    return stl::tuple<Operands>{operands};
  }
}

template <class It>
using subscript_of =
    decltype(static_cast<void>(*stl::declval<It&>()), stl::declval<It&>()[int64_t{}]);
template <class It>
using value_type_of = typename It::value_type;
template <class It>
using difference_type_of = stl::enable_if_t<stl::is_integral_v<typename It::difference_type>,
                                            typename It::difference_type>;
template <class T>
using get_of = decltype(stl::declval<const T&>().get());
template <class It>
using arrow_of = decltype(stl::declval<const It&>().operator->());

template <class It>
inline constexpr bool is_iterator = compiles<subscript_of, It>;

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
  using type = stl::remove_cv_t<value_type_of<It>>;
};

/// The address behind a contiguous iterator, found without touching the element.
LOCKSTEP_ANY_CALLEE
template <class It>
LOCKSTEP_HOST_DEVICE auto* to_pointer(const It& it) {
  if constexpr (stl::is_pointer_v<It>) {
    return it;
  } else if constexpr (!stl::is_lvalue_reference_v<subscript_of<It>>) {
    if constexpr (compiles<get_of, It>) {
      return detail::to_pointer(it.get()); // thrust::device_ptr
    } else {
      return detail::to_pointer(it.base()); // a Thrust container's iterator
    }
  } else if constexpr (compiles<arrow_of, It>) {
    return detail::to_pointer(it.operator->());
  } else {
    return &*it;
  }
}

/// A contiguous iterator becomes a pointer. Any other operand stays as it is.
LOCKSTEP_ANY_CALLEE
template <class Operand>
LOCKSTEP_HOST_DEVICE auto unwrap(const Operand& operand) {
  if constexpr (is_iterator<Operand>) {
    if constexpr (THRUST_NS_QUALIFIER::is_contiguous_iterator<Operand>::value) {
      return detail::to_pointer(operand);
    } else {
      return operand;
    }
  } else {
    return operand;
  }
}

template <class Operand>
inline constexpr bool is_common_input = stl::is_same_v<Operand, position> || is_scalar<Operand>;

/// Valid for an iterator that yields its own value type, a class that can stand alone: __half, a
/// complex number, a string. A proxy is an aggregate, or has to be told what it stands for.
template <class It, class T>
using yields_values =
    stl::enable_if_t<stl::is_same_v<stl::remove_cv_t<T>, value_type_of<It>> &&
                     stl::is_default_constructible_v<T> && !stl::is_aggregate_v<T> &&
                     !stl::is_empty_v<T> && !compiles<size_of_tuple, T>>;

template <class Operand>
LOCKSTEP_HOST_DEVICE constexpr bool is_read_only() {
  if constexpr (!is_iterator<Operand>) {
    return false;
  } else if constexpr (stl::is_reference_v<subscript_of<Operand>>) {
    return stl::is_const_v<stl::remove_reference_t<subscript_of<Operand>>>;
  } else {
    return stl::is_scalar_v<subscript_of<Operand>> ||
           compiles<yields_values, Operand, subscript_of<Operand>>;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_TRAITS_HPP
