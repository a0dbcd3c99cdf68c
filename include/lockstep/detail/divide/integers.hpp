// The integer types that the divider takes, and the little it needs from a standard library.
#ifndef LOCKSTEP_DETAIL_DIVIDE_INTEGERS_HPP
#define LOCKSTEP_DETAIL_DIVIDE_INTEGERS_HPP

#include "../base/config.hpp"

// NVRTC has only CCCL's traits, and a C++-only project may have only the standard ones.
#if defined(__CUDACC__) || __has_include(<cuda/std/bit>)
#  include <cuda/std/bit>
#  include <cuda/std/type_traits>
#  define LOCKSTEP_HAS_CCCL 1
#else
#  include <type_traits>
#  define LOCKSTEP_HAS_CCCL 0
#endif

// Define LOCKSTEP_DISABLE_INT128 to work in limbs although the compiler has 128-bit integers.
#if (defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)) &&                              \
    (!defined(__CUDACC_RTC__) || defined(__CUDACC_RTC_INT128__)) &&                                \
    !defined(LOCKSTEP_DISABLE_INT128) && !defined(CCCL_DISABLE_INT128_SUPPORT)
#  define LOCKSTEP_HAS_INT128 1
#else
#  define LOCKSTEP_HAS_INT128 0
#endif

LOCKSTEP_BEGIN
namespace detail::divide {

#if LOCKSTEP_HAS_CCCL
namespace traits = ::cuda::std;
#else
namespace traits = ::std;
#endif

using u32 = unsigned;
using u64 = unsigned long long;

template <class T>
inline constexpr int bits_of = 8 * static_cast<int>(sizeof(T));

template <class T>
inline constexpr bool is_integer = traits::is_integral_v<T>;

template <int Bits>
struct unsigned_with {};
template <>
struct unsigned_with<8> {
  using type = unsigned char;
};
template <>
struct unsigned_with<16> {
  using type = unsigned short;
};
template <>
struct unsigned_with<32> {
  using type = u32;
};
template <>
struct unsigned_with<64> {
  using type = u64;
};

#if LOCKSTEP_HAS_INT128
template <>
struct unsigned_with<128> {
  using type = __uint128_t;
};
// The standard traits deny these in strict modes.
template <>
inline constexpr bool is_integer<__int128_t> = true;
template <>
inline constexpr bool is_integer<__uint128_t> = true;
#endif

template <int Bits>
using unsigned_t = typename unsigned_with<Bits>::type;

template <class T>
inline constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1);

/// Whether the compiler has an integer twice as wide as U.
template <class U>
inline constexpr bool has_double = bits_of<U> <= (LOCKSTEP_HAS_INT128 ? 64 : 32);

/// The unsigned type that arithmetic on T is done in: it wraps, and is never promoted to int.
template <class T>
using wrapping_t = unsigned_t<(bits_of<T> < 32 ? 32 : bits_of<T>)>;

template <class T>
LOCKSTEP_HOST_DEVICE constexpr wrapping_t<T> wrap(T n) {
  return static_cast<wrapping_t<T>>(n); // NOLINT(bugprone-signed-char-misuse)
}

template <class T>
LOCKSTEP_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T n) {
  if constexpr (is_signed<T>) {
    return n < 0;
  } else {
    return false;
  }
}

template <class T>
LOCKSTEP_HOST_DEVICE constexpr unsigned_t<bits_of<T>> magnitude(T n) {
  return static_cast<unsigned_t<bits_of<T>>>(is_negative(n) ? 0U - wrap(n) : wrap(n));
}

/// floor(log2 n), for n > 0.
template <class U>
LOCKSTEP_HOST_DEVICE constexpr int floor_log2(U n) {
  if constexpr (bits_of<U> == 128) {
    const auto high = static_cast<u64>(n >> 64);
    return high != 0 ? 64 + floor_log2(high) : floor_log2(static_cast<u64>(n));
  } else {
#if LOCKSTEP_HAS_CCCL
    return 63 - ::cuda::std::countl_zero(static_cast<u64>(n));
#else
    return 63 - __builtin_clzll(n);
#endif
  }
}

/// Whether a numerator of type N may meet a divider of type T: all its values fit T, or the
/// built-in operator would convert it to a type just like T.
template <class N, class T>
LOCKSTEP_HOST_DEVICE constexpr bool converts_to() {
  if constexpr (is_integer<N>) {
    using common = decltype(N{} / T{1});
    const bool fits = is_signed<N> == is_signed<T> ? sizeof(N) <= sizeof(T)
                                                   : is_signed<T> && sizeof(N) < sizeof(T);
    return fits || traits::is_same_v<N, bool> ||
           (sizeof(common) == sizeof(T) && is_signed<common> == is_signed<T>);
  } else if constexpr (traits::is_enum_v<N> && traits::is_convertible_v<N, int>) {
    return converts_to<decltype(+N{}), T>();
  } else {
    return false;
  }
}

} // namespace detail::divide
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DIVIDE_INTEGERS_HPP
