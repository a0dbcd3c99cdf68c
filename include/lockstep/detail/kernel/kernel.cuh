// The one kernel. A tile map says which items a block owns; a policy picks how each operand
// travels.
#ifndef LOCKSTEP_DETAIL_KERNEL_KERNEL_CUH
#define LOCKSTEP_DETAIL_KERNEL_KERNEL_CUH

#include "../plan/tuning.hpp"
#include "block.hpp"

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_TARGET {

#ifdef LOCKSTEP_RELOCATABLE
/// An op may call a function of another file, which is free to use all 255 registers.
inline constexpr int launch_bound = 256;
#else
inline constexpr int launch_bound = max_block_threads;
#endif

// The map is a grid constant, so that its tables are indexed where they lie. The op is not: it may
// be mutable.
template <class Policy, class Map, class Inputs, class Outputs, class Op>
__global__ void __launch_bounds__(launch_bound)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no references
    transform_kernel(const __grid_constant__ Map map, const __grid_constant__ Inputs inputs,
                     const __grid_constant__ Outputs outputs, Op op) {
  const thread_id thread{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x)};
  constexpr bool stages = Policy::shared_bytes > 0;

  constexpr bool bulk = Policy::uses_bulk_copy && ptx::has_bulk_copy();

  staging_area area{};
  if constexpr (stages) {
    // Static, because an extern __shared__ array would pad every other kernel of the caller's file.
    __shared__ __align__(128) char bytes[Policy::shared_bytes];
    __shared__ uint64_t barrier;
    area.next = bytes;
    area.barrier = &barrier;
  }
  if constexpr (bulk) {
    if (thread.index == 0) {
      ptx::init_barrier(area.barrier);
    }
    __syncthreads();
  }

  // The launch may overlap the previous kernel, so nothing touches global memory before this call.
  // It comes as late as it can: what precedes it is free. The next kernel is released no sooner, or
  // many kernels pile up on the multiprocessors, which costs small calls a quarter of their speed.
  const auto join_stream = [&] {
    ptx::wait_for_producer();
    if constexpr (!Policy::releases_late) {
      ptx::release_dependents();
    }
  };
  constexpr bool joins_first = Map::reads_memory || Policy::reads_memory;
  if constexpr (joins_first) {
    join_stream();
  }

  const auto tile = map.template locate<Policy::packet_items>(static_cast<int>(blockIdx.x));
  auto work = detail::bind_block<Policy, Op>(tile, inputs, outputs, area);
  if constexpr (decltype(work)::valid && !stages) {
    work.prefetch(thread);
    work.compute(thread, op, [&] {
      if constexpr (!joins_first) {
        join_stream();
      }
    });
  } else if constexpr (decltype(work)::valid) {
    if constexpr (!joins_first) {
      join_stream();
    }
    work.fetch(thread);
    ptx::finish_chunk_loads();
    __syncthreads();
    if constexpr (bulk) {
      if (thread.index == 0) {
        ptx::arrive(area.barrier);
      }
      ptx::wait(area.barrier);
    }
    work.compute(thread, op, [] {});
    if constexpr (bulk) {
      ptx::fence_before_bulk_copy();
    }
    __syncthreads();
    work.flush(thread);
  }
  if constexpr (Policy::releases_late) {
    ptx::release_dependents();
  }
}

} // namespace LOCKSTEP_PER_TARGET
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_KERNEL_CUH
