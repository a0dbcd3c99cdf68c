// The numbers that totals are made of: which types are numbers, which holds which, and how one
// becomes another.
#ifndef LOCKSTEP_DETAIL_ARITHMETIC_NUMBERS_HPP
#define LOCKSTEP_DETAIL_ARITHMETIC_NUMBERS_HPP

#include "../core/parameters.hpp"
#include "../device/packet.hpp"

#include <cuda/std/limits>

#include <vector_types.h>

LOCKSTEP_BEGIN
namespace detail {

/// Not a class that would cut a float to an integer on its way in.
template <class T>
inline constexpr bool is_made_of_reals = stl::is_constructible_v<T, probe<exactly<float>>> ||
                                         stl::is_constructible_v<T, probe<exactly<double>>>;

template <class T>
using sum_of = decltype(stl::declval<const T&>() + stl::declval<const T&>());

/// Knows the 16- and 8-bit floating-point types of CUDA and of other libraries without their
/// headers. Those that have a + convert to float implicitly. Any other + has a meaning of its own.
template <class T>
inline constexpr bool is_small_float =
    sizeof(T) <= 2 && !stl::is_integral_v<T> && !stl::is_enum_v<T> &&
    stl::is_constructible_v<T, float> && stl::is_constructible_v<float, T> &&
    (!stl::is_class_v<T> ||
     (is_made_of_reals<T> && (stl::is_convertible_v<T, float> || !compiles<sum_of, T>)));

template <class T>
inline constexpr bool is_real = stl::is_floating_point_v<T> || is_small_float<T>;

template <class T>
inline constexpr bool is_number = stl::is_integral_v<T> || is_real<T>;

template <class T>
inline constexpr bool is_pair =
    stl::is_same_v<T, float2> || stl::is_same_v<T, __half2> || stl::is_same_v<T, __nv_bfloat162>;

/// Valid for a complex number of any library.
template <class T>
using complex_part = stl::enable_if_t<
    stl::is_same_v<decltype(stl::declval<const T&>().imag()), typename T::value_type> &&
        sizeof(T) == 2 * sizeof(typename T::value_type),
    typename T::value_type>;

template <class T>
inline constexpr bool is_complex = compiles<complex_part, T>;

template <class T>
struct type_is {
  using type = T;
};

template <class T>
using promoted = decltype(+stl::declval<const T&>());

template <class T>
LOCKSTEP_HOST_DEVICE constexpr auto find_number() {
  if constexpr (is_pair<T> || stl::is_same_v<T, float4>) {
    return type_is<decltype(T::x)>{};
  } else if constexpr (is_complex<T>) {
    return type_is<complex_part<T>>{};
  } else if constexpr (!is_number<T> && compiles<promoted, T>) {
    return type_is<stl::conditional_t<stl::is_arithmetic_v<promoted<T>>, promoted<T>, T>>{};
  } else {
    return type_is<T>{};
  }
}

/// The numbers that a T consists of, or that it stands for, as a proxy does. Else T itself.
template <class T>
using number_in = typename decltype(detail::find_number<plain<T>>())::type;

template <class T, class = void>
struct widened
    : type_is<
          stl::conditional_t<is_pair<T>, float2, stl::conditional_t<is_small_float<T>, float, T>>> {
};
template <template <class> class Complex, class Part>
struct widened<Complex<Part>, stl::enable_if_t<is_complex<Complex<Part>>>>
    : type_is<Complex<typename widened<Part>::type>> {};

/// T, with floats in place of any small ones.
template <class T>
using summed_as = typename widened<plain<T>>::type;

/// Whether every value of the number From is a value of the number To.
template <class To, class From>
LOCKSTEP_HOST_DEVICE constexpr bool holds() {
  if constexpr (is_small_float<To> || is_small_float<From>) {
    return stl::is_same_v<To, From> || stl::is_floating_point_v<To>;
  } else {
    return (is_real<To> || !is_real<From>) && (stl::is_signed_v<To> || !stl::is_signed_v<From>) &&
           stl::numeric_limits<To>::digits >= stl::numeric_limits<From>::digits;
  }
}

template <class To, class From>
inline constexpr bool converts =
    (is_number<To> && is_number<From>) || (is_pair<To> && is_pair<From>) ||
    (is_complex<To> && is_complex<From>) || stl::is_constructible_v<To, const From&>;

/// Rounds at most once.
LOCKSTEP_ANY_CALLEE
template <class To, class From>
LOCKSTEP_EITHER_SIDE To convert(const From& value) {
  if constexpr (stl::is_same_v<To, From>) {
    return value;
  } else if constexpr (is_pair<To> && is_pair<From>) {
    return To{detail::convert<number_in<To>>(value.x), detail::convert<number_in<To>>(value.y)};
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return To(detail::convert<number_in<To>>(value.real()),
              detail::convert<number_in<To>>(value.imag()));
  } else if constexpr (is_number<To> && is_number<From> &&
                       (is_small_float<From> || !stl::is_constructible_v<To, const From&>)) {
    // Small floats may offer no other way, or too many to choose from.
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse)
  }
}

/// Whether an integer is a value of the integer type To.
template <class To, class From>
LOCKSTEP_EITHER_SIDE bool fits_in(From value) {
  const auto narrowed = static_cast<To>(value);
  return static_cast<From>(narrowed) == value && (narrowed > 0) == (value > 0);
}

/// The nearest integer of type To, towards zero. Unlike a cast, it keeps the order of any two
/// numbers.
template <class To, class From>
LOCKSTEP_EITHER_SIDE To saturate(From value) {
  constexpr To low = stl::numeric_limits<To>::lowest();
  constexpr To high = static_cast<To>(~low);
  if constexpr (stl::is_integral_v<From>) {
    return detail::fits_in<To>(value) ? static_cast<To>(value) : value > 0 ? high : low;
  } else {
    return value >= static_cast<From>(high)  ? high
           : value > static_cast<From>(low)  ? static_cast<To>(value)
           : value <= static_cast<From>(low) ? low
                                             : To{0};
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ARITHMETIC_NUMBERS_HPP
