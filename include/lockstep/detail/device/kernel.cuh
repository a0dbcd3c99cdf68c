// The one kernel: a policy's schedule, run by a block of the GPU.
#ifndef LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH
#define LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH
#pragma once

#include "../core/route.hpp"
#include "group.cuh"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_TARGET {

#ifdef LOCKSTEP_RELOCATABLE
/// An op may call a function of another file, which is free to use all 255 registers.
inline constexpr int launch_bound = roomy_block_threads;
inline constexpr bool may_limit_registers = false;
#else
inline constexpr int launch_bound = max_block_threads;
inline constexpr bool may_limit_registers = true;
#endif

// The map is a grid constant, so that its tables are indexed where they lie. The op is not: it may
// be mutable.
template <class Policy, class Map, class Operands, class Op>
__global__ void __launch_bounds__(smaller(Policy::resident.threads, launch_bound),
                                  may_limit_registers ? Policy::resident.blocks : 0)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no references
    transform_kernel(const __grid_constant__ Map map, const __grid_constant__ Operands operands,
                     Op op) {
  gpu_group<Policy::uses_bulk_copy> group;
  if constexpr (has_static_shared<Policy>) {
    __shared__ __align__(128) char bytes[Policy::shared_bytes];
    __shared__ uint64_t barrier;
    group.use_shared(bytes, &barrier);
  } else if constexpr (Policy::shared_bytes != 0) {
    extern __shared__ chunk<16> given[]; // NOLINT(readability-redundant-declaration)
    char* const bytes = reinterpret_cast<char*>(given);
    group.use_shared(bytes, reinterpret_cast<uint64_t*>(bytes + larger(Policy::shared_bytes, 0)));
  }
  Policy::schedule::template run<Policy>(group, map, operands, op);
  if (group.failed) {
    ptx::fail(group.fault);
  }
}

} // namespace LOCKSTEP_PER_TARGET
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH
