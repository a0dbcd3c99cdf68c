// Execution-space annotations and the versioned namespace.
#ifndef LOCKSTEP_DETAIL_BASE_CONFIG_HPP
#define LOCKSTEP_DETAIL_BASE_CONFIG_HPP
#pragma once

#include "../../version.hpp"

// LOCKSTEP_HOST_DEVICE marks code for both sides. LOCKSTEP_DEVICE marks kernel code, which a plain
// C++ compiler builds as ordinary functions, so that tests can run it on the CPU.
// LOCKSTEP_EITHER_SIDE marks code that the kernel shares with the CPU loop, and must inline.
#ifdef __CUDACC__
#  define LOCKSTEP_HOST_DEVICE __host__ __device__ inline
#  define LOCKSTEP_DEVICE __device__ __forceinline__
#  define LOCKSTEP_EITHER_SIDE __host__ __device__ __forceinline__
#else
#  define LOCKSTEP_HOST_DEVICE inline
#  define LOCKSTEP_DEVICE inline
#  define LOCKSTEP_EITHER_SIDE inline
#endif

// Marks the way from a flat call to its launch. Device code can launch only when relocatable.
#ifdef __CUDACC_RDC__
#  define LOCKSTEP_LAUNCHING __host__ __device__ inline
#else
#  define LOCKSTEP_LAUNCHING inline
#endif

// Lets a host-and-device template call whatever it was given, from the side that can run it.
#if defined(__NVCC__) && !defined(__clang__)
#  define LOCKSTEP_ANY_CALLEE _Pragma("nv_exec_check_disable")
#else
#  define LOCKSTEP_ANY_CALLEE
#endif

// What only the host's compilers know.
#ifdef __CUDACC_RTC__
#  define LOCKSTEP_FRUGAL
#  define LOCKSTEP_RARE
#  define LOCKSTEP_HIDDEN
#  define LOCKSTEP_CONVERSIONS_BEGIN
#  define LOCKSTEP_CONVERSIONS_END
#else
// Planners take longer to optimise for speed than kernels do. FRUGAL asks for small code, and is
// for functions that run under `insulated`. RARE is for those that most calls never reach.
#  define LOCKSTEP_FRUGAL [[gnu::cold]]
#  define LOCKSTEP_RARE [[gnu::noinline, gnu::cold]]
#  define LOCKSTEP_HIDDEN __attribute__((visibility("hidden")))
// Around the calls of the caller's functions. Those may take a total of 64 bits as an int, which is
// checked when they run.
#  define LOCKSTEP_CONVERSIONS_BEGIN                                                               \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wconversion\"")              \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"")
#  define LOCKSTEP_CONVERSIONS_END _Pragma("GCC diagnostic pop")
#endif

// States what a planner relies on or promises. Only the project's own tests check it.
#ifdef LOCKSTEP_CHECK_CONTRACTS
#  include <cassert>
#  define LOCKSTEP_EXPECT(condition, reason) assert((condition) && (reason))
#else
#  define LOCKSTEP_EXPECT(condition, reason) static_cast<void>(0)
#endif

#ifdef __CUDA_ARCH__
#  define LOCKSTEP_UNROLL _Pragma("unroll")
#  define LOCKSTEP_NO_UNROLL _Pragma("unroll 1")
#else
#  define LOCKSTEP_UNROLL
#  define LOCKSTEP_NO_UNROLL
#endif

#define LOCKSTEP_PASTE(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                        \
  a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p
#define LOCKSTEP_JOIN(...) LOCKSTEP_PASTE(__VA_ARGS__, , , , , , , , , , , , , , , , )

// Everything lives in this inline namespace, so that two versions can share a process.
#define LOCKSTEP_VERSIONED                                                                         \
  LOCKSTEP_JOIN(v, LOCKSTEP_VERSION_MAJOR, _, LOCKSTEP_VERSION_MINOR, _, LOCKSTEP_VERSION_PATCH)
#define LOCKSTEP_BEGIN                                                                             \
  namespace lockstep {                                                                             \
  inline namespace LOCKSTEP_VERSIONED {
#define LOCKSTEP_END                                                                               \
  }                                                                                                \
  }

// Kernels, and every function on the way to one, also carry the options that they were built with,
// and stay inside their shared library. Otherwise the linker may merge two instantiations, and one
// file gets the other's GPU, default stream, threads or profiler ranges.
#ifdef __CUDA_ARCH_LIST__
#  define LOCKSTEP_ARCHITECTURES LOCKSTEP_JOIN(sm_, __CUDA_ARCH_LIST__)
#elif defined(__CUDACC__)
#  define LOCKSTEP_ARCHITECTURES sm_unlisted
#else
#  define LOCKSTEP_ARCHITECTURES cpu_only
#endif
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
#  define LOCKSTEP_RELOCATABLE
#  define LOCKSTEP_LINKING _rdc
#else
#  define LOCKSTEP_LINKING _whole
#endif
// The runtime renames this under --default-stream per-thread. Plain C++ has not read it yet.
#if defined(cudaLaunchKernelExC) ||                                                                \
    (!defined(__CUDACC__) && defined(CUDA_API_PER_THREAD_DEFAULT_STREAM))
#  define LOCKSTEP_STREAM _per_thread
#else
#  define LOCKSTEP_STREAM _legacy
#endif
#ifdef _OPENMP
#  define LOCKSTEP_THREADS _openmp
#else
#  define LOCKSTEP_THREADS _serial
#endif
#ifdef LOCKSTEP_ENABLE_NVTX
#  define LOCKSTEP_RANGES _nvtx
#else
#  define LOCKSTEP_RANGES
#endif

// A kernel's name leaves out what only the host's pass of the compiler may know.
#define LOCKSTEP_TARGET LOCKSTEP_JOIN(LOCKSTEP_ARCHITECTURES, LOCKSTEP_LINKING)
#define LOCKSTEP_PER_TARGET LOCKSTEP_TARGET LOCKSTEP_HIDDEN
#define LOCKSTEP_PER_BUILD                                                                         \
  LOCKSTEP_JOIN(LOCKSTEP_TARGET, LOCKSTEP_STREAM, LOCKSTEP_THREADS, LOCKSTEP_RANGES) LOCKSTEP_HIDDEN

#endif // LOCKSTEP_DETAIL_BASE_CONFIG_HPP
