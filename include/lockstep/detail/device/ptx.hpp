// Lone instructions of PTX, with their portable meaning. CCCL 2.3 wraps none of them. Of the
// transforms, only this file and group.cuh ask for the architecture.
#ifndef LOCKSTEP_DETAIL_DEVICE_PTX_HPP
#define LOCKSTEP_DETAIL_DEVICE_PTX_HPP
#pragma once

#include "../base/basics.hpp"

#ifndef __CUDACC_RTC__
#  include <string.h> // NOLINT(modernize-deprecated-headers): device code has only ::memcpy
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#  define LOCKSTEP_FROM_SM90(...) asm volatile(__VA_ARGS__ : "memory")
#else
#  define LOCKSTEP_FROM_SM90(...) static_cast<void>(0)
#endif

LOCKSTEP_BEGIN
namespace detail {

/// `Bytes` bytes that move in one access.
template <int Bytes>
struct alignas(Bytes) chunk {
  using unit = stl::conditional_t<Bytes == 1, stl::uint8_t,
                                  stl::conditional_t<Bytes == 2, stl::uint16_t, uint32_t>>;
  unit units[size_t{larger(Bytes / 4, 1)}];
}
#if defined(__GNUC__) && !defined(__CUDACC__)
__attribute__((may_alias))
#endif
;

template <int Bytes>
LOCKSTEP_DEVICE void copy_chunk(void* to, const void* from) {
  *static_cast<chunk<Bytes>*>(to) = *static_cast<const chunk<Bytes>*>(from);
}

namespace ptx {

LOCKSTEP_HOST_DEVICE bool in_kernel() {
#ifdef __CUDA_ARCH__
  return true;
#else
  return false;
#endif
}

/// Fails an assertion, whatever NDEBUG says. The CPU has a fault_log for that.
LOCKSTEP_EITHER_SIDE void fail([[maybe_unused]] const char* message) {
#if defined(__CUDA_ARCH__) && (defined(__CUDACC_RTC__) || !defined(__NVCC__))
  __assertfail(message, "lockstep", 0, "", 1);
  __builtin_unreachable();
#elif defined(__CUDA_ARCH__)
  __assert_fail(message, "lockstep", 0, "");
  __builtin_unreachable();
#endif
}

/// Asks for a line to be brought into L2. It may come before wait_for_producer: L2 is never stale.
LOCKSTEP_DEVICE void prefetch(const void* global) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(global)));
#else
  static_cast<void>(
      *static_cast<const volatile char*>(global)); // so that sanitizers check the address
#endif
}

/// As prefetch, for a whole run, where bulk copies exist. Address and size are multiples of 16.
LOCKSTEP_DEVICE void bulk_prefetch([[maybe_unused]] const void* global,
                                   [[maybe_unused]] int bytes) {
  LOCKSTEP_FROM_SM90(
      "cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(__cvta_generic_to_global(global)),
      "r"(bytes));
#ifndef __CUDA_ARCH__
  prefetch(static_cast<const char*>(global) + bytes - 1);
#endif
}

enum class real : unsigned char { f32, f16, bf16 };

/// Adds 1, 2 or 4 words of numbers atomically, at an address that is aligned to their size. False,
/// and does nothing, where the GPU can only add them one by one.
template <real Kind, int Words>
LOCKSTEP_DEVICE bool add_at_once([[maybe_unused]] void* global,
                                 [[maybe_unused]] const uint32_t* w) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const size_t to = __cvta_generic_to_global(global);
#  define LOCKSTEP_ADD(rounding, type)                                                             \
    if constexpr (Words == 4) {                                                                    \
      LOCKSTEP_FROM_SM90("red.global.add" rounding ".v4" type                                      \
                         " [%0], {%1, %2, %3, %4};" : : "l"(to),                                   \
                         "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]));                              \
    } else if constexpr (Words == 2) {                                                             \
      LOCKSTEP_FROM_SM90("red.global.add" rounding ".v2" type " [%0], {%1, %2};" : : "l"(to),      \
                         "r"(w[0]), "r"(w[1]));                                                    \
    } else {                                                                                       \
      LOCKSTEP_FROM_SM90("red.global.add" rounding type " [%0], %1;" : : "l"(to), "r"(w[0]));      \
    }
  if constexpr (Kind == real::f32) {
    LOCKSTEP_ADD("", ".f32")
  } else if constexpr (Kind == real::f16) {
    LOCKSTEP_ADD(".noftz", ".f16x2")
  } else {
    LOCKSTEP_ADD(".noftz", ".bf16x2")
  }
#  undef LOCKSTEP_ADD
  return true;
#elif defined(__CUDA_ARCH__)
  if constexpr (Kind == real::f16) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < Words; ++k) {
      asm volatile("red.global.add.noftz.f16x2 [%0], %1;"
                   :
                   : "l"(__cvta_generic_to_global(global) + 4 * k), "r"(w[k])
                   : "memory");
    }
  }
  return Kind == real::f16;
#else
  return false;
#endif
}

/// Tells the compiler what a plan has seen to. The emulator checks it.
LOCKSTEP_DEVICE void assume([[maybe_unused]] bool holds) {
#ifdef __CUDA_ARCH__
  __builtin_assume(holds);
#else
  LOCKSTEP_EXPECT(holds, "what a kernel assumes is true");
#endif
}

/// One word of a wide load. Clang 22, and for sm_100 and later nvcc 12.9 and 13.0, can take all
/// those words for the same, and so turn bytes 1, 4, 7 and 10 into a swap of the first four. This
/// keeps them apart.
LOCKSTEP_DEVICE uint32_t apart(uint32_t word) {
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ >= 1000 || defined(__clang__))
  asm("" : "+r"(word));
#endif
  return word;
}

struct halves {
  uint32_t low;
  uint32_t high;
};

/// Given a product of 64 bits, nvcc adds a zero to each high half.
LOCKSTEP_EITHER_SIDE halves multiply(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return {a * b, __umulhi(a, b)};
#else
  return {a * b, static_cast<uint32_t>(uint64_t{a} * b >> 32)};
#endif
}

/// The 32 bits that start `bytes` (0 to 4) into the pair low, high.
LOCKSTEP_DEVICE uint32_t funnel(uint32_t low, uint32_t high, int bytes) {
#ifdef __CUDA_ARCH__
  return __funnelshift_rc(low, high, static_cast<uint32_t>(8 * bytes));
#else
  return static_cast<uint32_t>(((uint64_t{high} << 32) | low) >> (8 * bytes));
#endif
}

/// The upper or lower half of a word. In PTX, because the assembler pairs 16-bit arithmetic up
/// again only in this form.
LOCKSTEP_DEVICE stl::uint16_t half_of(uint32_t word, bool upper) {
#ifdef __CUDA_ARCH__
  stl::uint16_t low = 0;
  stl::uint16_t high = 0;
  asm("mov.b32 {%0, %1}, %2;" : "=h"(low), "=h"(high) : "r"(word));
  return upper ? high : low;
#else
  return static_cast<stl::uint16_t>(upper ? word >> 16 : word);
#endif
}

/// `word`, with another byte number `at`.
LOCKSTEP_DEVICE uint32_t with_byte(uint32_t word, int at, unsigned char byte) {
#ifdef __CUDA_ARCH__
  asm("bfi.b32 %0, %1, %0, %2, 8;" : "+r"(word) : "r"(uint32_t{byte}), "r"(8 * at));
  return word;
#else
  return (word & ~(0xFFU << 8 * at)) | uint32_t{byte} << 8 * at;
#endif
}

/// The greater or the lesser of two floats or doubles, with -0 below +0, or NaN if either is. No
/// fast-math option changes that.
template <bool Greatest, class T>
LOCKSTEP_EITHER_SIDE T extreme(T a, T b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4 && Greatest) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else if constexpr (sizeof(T) == 4) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else
#endif
  {
    using word = stl::conditional_t<sizeof(T) == 4, stl::int32_t, int64_t>;
    constexpr auto top = static_cast<word>(largest_count >> (64 - 8 * sizeof(T)));
    constexpr word infinity = top - (top >> (sizeof(T) == 4 ? 8 : 11));
    const auto rank = [](T value) {
      word bits = 0;
      ::memcpy(&bits, &value, sizeof bits);
      const word ordered = bits < 0 ? bits ^ top : bits;
      return (bits & top) > infinity ? top : Greatest ? ordered : ~ordered;
    };
    return rank(a) >= rank(b) ? a : b;
  }
}

/// e to the power of x. On the GPU a float's is the hardware's: 0 below e^-87, and as exact as
/// __expf above.
template <class T>
LOCKSTEP_EITHER_SIDE T exponential(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.442695041F));
    return x;
  } else {
    return ::exp(x);
  }
#else
  if constexpr (sizeof(T) == 4) {
    return __builtin_expf(x);
  } else {
    return __builtin_exp(x);
  }
#endif
}

/// 1 / x, for an x from 1 to 2^64. On the GPU a float's may be off by one in its last bit.
template <class T>
LOCKSTEP_EITHER_SIDE T reciprocal(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else
#endif
  {
    return 1 / x;
  }
}

/// a + b, which no compiler regroups with the sums around it.
template <class T>
LOCKSTEP_DEVICE T add(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm("add.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  } else {
    asm("add.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
  }
  return a;
#else
  return a + b;
#endif
}

} // namespace ptx
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_PTX_HPP
