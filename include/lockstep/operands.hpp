// Operands that are not arrays.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_OPERANDS_HPP
#  define LOCKSTEP_OPERANDS_HPP

#  include "detail/basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Deduced for a T that was given in place of a pointer, to name that mistake.
template <class T>
struct not_a_pointer {
  static_assert(stl::is_pointer_v<T>, "lockstep: scalar, per_array and device_count take a raw "
                                      "pointer; a value that the host knows can go in the op");
  using type = T;
};

template <class T>
using if_not_pointer = stl::enable_if_t<!stl::is_pointer_v<T>, int>;

} // namespace detail

/// Input: `start + i` as `int64_t`. In a strided call i is the row-major position in the outputs'
/// shape; in a batch, the position in the item's own array.
struct position {
  ::cuda::std::int64_t start = 0;
};

/// Input: the one value at `pointer`, read when the kernel runs.
template <class T>
struct scalar {
  const T* pointer;
};
template <class T>
scalar(const T*) -> scalar<T>;
template <class T, detail::if_not_pointer<T> = 0>
scalar(T) -> scalar<typename detail::not_a_pointer<T>::type>;

/// Output: drops its result.
struct discard {};

/// Input of a strided call: the item's coordinate along `axis` of the outputs' shape, as `int64_t`.
struct coordinate {
  int axis;
};

/// Output of `transform_rows`: takes the op's result for each row's first item. `target` is a view
/// of the call's shape, with a last axis of 1 or none.
template <class View>
struct per_row {
  View target;
};
template <class View>
per_row(View) -> per_row<View>;

/// Input of a batch: `values[k]` for every item of array k. `values` is host memory.
template <class T>
struct per_array {
  const T* values;
};
template <class T>
per_array(const T*) -> per_array<T>;
template <class T, detail::if_not_pointer<T> = 0>
per_array(T) -> per_array<typename detail::not_a_pointer<T>::type>;

/// The count of a flat call, read from `pointer` when the kernel runs and clamped to 0 to
/// `maximum`. Every operand must hold `maximum` items.
template <class Integer>
struct device_count {
  template <class Maximum>
  LOCKSTEP_HOST_DEVICE constexpr device_count(const Integer* count, Maximum at_most)
      : pointer(count), maximum(detail::to_count(at_most)) {}

  const Integer* pointer;
  ::cuda::std::int64_t maximum;
};
template <class T, class Maximum, detail::if_not_pointer<T> = 0>
device_count(T, Maximum) -> device_count<typename detail::not_a_pointer<T>::type>;

LOCKSTEP_END

#endif // LOCKSTEP_OPERANDS_HPP
