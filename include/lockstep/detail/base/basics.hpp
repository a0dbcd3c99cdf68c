// Names and small integer helpers that every layer of the transforms uses.
#ifndef LOCKSTEP_DETAIL_BASE_BASICS_HPP
#define LOCKSTEP_DETAIL_BASE_BASICS_HPP
#pragma once

#include "config.hpp"

#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

LOCKSTEP_BEGIN
namespace detail {

namespace stl = ::cuda::std;
using stl::size_t;
using stl::uint32_t;
using stl::uintptr_t;
#ifdef __CUDACC_RTC__ // It has these as long long, but the names of kernels come from the host.
using int64_t = long;
using uint64_t = unsigned long;
#else
using stl::int64_t;
using stl::uint64_t;
#endif

inline constexpr int64_t largest_count = 0x7fff'ffff'ffff'ffff;
/// The most bytes that an operand may span. No address space has as many, and sums of a few spans
/// cannot overflow.
inline constexpr int64_t longest_span = int64_t{1} << 58;

inline constexpr int warp_size = 32;
inline constexpr int multiprocessor_registers = 65536;
/// The shared memory that the system takes for each block.
inline constexpr int reserved_shared_bytes = 1024;
/// The least that device memory moves, and what a cache holds together.
inline constexpr int sector_bytes = 32;
inline constexpr int cache_line_bytes = 128;

/// Which memory something is known to lie in: a CUDA device's ordinal, or one of these.
inline constexpr int any_memory = -1;
inline constexpr int host_memory = -2;

template <class T>
using plain = stl::remove_cv_t<stl::remove_reference_t<T>>;

template <class T>
inline constexpr int size_of = static_cast<int>(sizeof(T));

template <class Void, template <class...> class Expression, class... Ts>
inline constexpr bool detect = false;
template <template <class...> class Expression, class... Ts>
inline constexpr bool detect<stl::void_t<Expression<Ts...>>, Expression, Ts...> = true;

/// Whether Expression<Ts...> is a valid type.
template <template <class...> class Expression, class... Ts>
inline constexpr bool compiles = detect<void, Expression, Ts...>;

template <template <class...> class Template, class T>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Ts>
inline constexpr bool is_a<Template, Template<Ts...>> = true;

template <class... Ts>
struct type_list {};

/// Stands in for something that a static_assert has reported, so that no more errors follow.
struct rejected {};

template <class F, class... Arguments>
using call_result = decltype(stl::declval<F&>()(stl::declval<Arguments>()...));

// Every class has its own name as a member, so `if_is<A, typename heir<A>::name>` knows a class
// without its header. In the class itself that name means the constructor.
template <class A>
struct heir : stl::conditional_t<stl::is_final_v<A>, stl::false_type, A> {};
template <class A, class Name>
using if_is = stl::enable_if_t<stl::is_same_v<A, Name>>;

template <class T>
LOCKSTEP_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
LOCKSTEP_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
LOCKSTEP_HOST_DEVICE constexpr T divide_up(T n, T d) {
  return n / d + (n % d != 0 ? 1 : 0);
}

template <class T>
LOCKSTEP_HOST_DEVICE constexpr T round_up(T n, T step) {
  return divide_up(n, step) * step;
}

/// The widest access, up to 16 bytes, that divides a run of `bytes` evenly.
LOCKSTEP_HOST_DEVICE constexpr int access_width(int bytes) {
  return smaller(bytes & -bytes, 16);
}

/// The smallest k with 2^k >= n.
LOCKSTEP_HOST_DEVICE constexpr int ceil_log2(int64_t n) {
#ifdef __CUDA_ARCH__ // where n is a constant
  int k = 0;
  while ((int64_t{1} << k) < n) {
    ++k;
  }
  return k;
#else
  return n <= 1 ? 0 : 64 - __builtin_clzll(static_cast<uint64_t>(n - 1));
#endif
}

/// The greatest k with 2^k <= n, for n > 0.
LOCKSTEP_HOST_DEVICE constexpr int floor_log2(int n) {
  return ceil_log2(int64_t{n} + 1) - 1;
}

inline constexpr int warp_log2 = floor_log2(warp_size);
LOCKSTEP_HOST_DEVICE constexpr int warp_of(int thread) {
  return thread >> warp_log2;
}
LOCKSTEP_HOST_DEVICE constexpr int lane_of(int thread) {
  return thread & (warp_size - 1);
}

LOCKSTEP_HOST_DEVICE uintptr_t address_of(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// How far `pointer` lies past a multiple of `boundary`, a power of two.
LOCKSTEP_HOST_DEVICE int misalignment(const volatile void* pointer, int boundary) {
  return static_cast<int>(static_cast<uint32_t>(address_of(pointer)) &
                          static_cast<uint32_t>(boundary - 1));
}

/// From an operand's first byte to one past its last.
struct byte_span {
  uint64_t low = 0;
  uint64_t high = 0;

  [[nodiscard]] LOCKSTEP_HOST_DEVICE bool meets(const byte_span& other) const {
    return larger(low, other.low) < smaller(high, other.high);
  }
};

/// A count of any integer type as 64 bits. One that does not fit becomes -1, which every check
/// refuses.
template <class Integer>
LOCKSTEP_HOST_DEVICE constexpr int64_t to_count(Integer n) {
  if constexpr (stl::is_enum_v<Integer> && stl::is_convertible_v<Integer, int64_t>) {
    return detail::to_count(+n);
  } else {
    static_assert(stl::is_integral_v<Integer>,
                  "lockstep: a count, size or extent must be an integer");
    const auto narrowed = static_cast<int64_t>(n);
    const bool fits =
        static_cast<Integer>(narrowed) == n && (stl::is_signed_v<Integer> || narrowed >= 0);
    return fits ? narrowed : -1;
  }
}

/// Calls `step` through a pointer that the compiler cannot follow. GCC would take all code around a
/// frugal function for cold, in every caller, and so stop vectorising the user's own loops.
template <class Step>
auto insulated(const Step& step) {
  call_result<const Step> (*const volatile call)(const Step&) = [](const Step& s) { return s(); };
  return call(step);
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BASE_BASICS_HPP
