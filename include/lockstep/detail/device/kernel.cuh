// The one kernel: the schedule, run by a block of the GPU.
#ifndef LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH
#define LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH

#include "../tuning.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// One block's threads, as one of them sees them. Addresses and sizes of copies are multiples
/// of 16.
template <bool Bulk>
struct gpu_group {
  /// Whether `bulk_load` and `bulk_store` may be used.
  static constexpr bool copies_in_bulk = Bulk;

  int block = static_cast<int>(blockIdx.x);
  int thread = static_cast<int>(threadIdx.x);
  int threads = static_cast<int>(blockDim.x);
  char* shared = nullptr;
  uint64_t* barrier = nullptr;

  static LOCKSTEP_DEVICE void wait_for_producer() { ptx::wait_for_producer(); }
  static LOCKSTEP_DEVICE void release_dependents() { ptx::release_dependents(); }

  /// Waits for all threads. Their writes to shared memory are then visible, to bulk stores too.
  static LOCKSTEP_DEVICE void sync() {
    if constexpr (Bulk) {
      ptx::fence_before_bulk_copy();
    }
    __syncthreads();
  }

  static LOCKSTEP_DEVICE void load_chunk(char* to, const char* from) { ptx::load_chunk(to, from); }
  LOCKSTEP_DEVICE void bulk_load(char* to, const char* from, int bytes) const {
    ptx::bulk_load(to, from, bytes, barrier);
  }
  static LOCKSTEP_DEVICE void bulk_store(char* to, const char* from, int bytes) {
    ptx::bulk_store(to, from, bytes);
  }

  /// Waits for all threads, and for the loads into shared memory that they started. Once a block.
  LOCKSTEP_DEVICE void await_loads() const {
    ptx::finish_chunk_loads();
    __syncthreads();
    if constexpr (Bulk) {
      if (thread == 0) {
        ptx::arrive(barrier);
      }
      ptx::wait(barrier);
    }
  }
};

inline namespace LOCKSTEP_PER_TARGET {

#ifdef LOCKSTEP_RELOCATABLE
/// An op may call a function of another file, which is free to use all 255 registers.
inline constexpr int launch_bound = 256;
#else
inline constexpr int launch_bound = max_block_threads;
#endif

// The map is a grid constant, so that its tables are indexed where they lie. The op is not: it may
// be mutable.
template <class Policy, class Map, class Operands, class Op>
__global__ void __launch_bounds__(launch_bound)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no references
    transform_kernel(const __grid_constant__ Map map, const __grid_constant__ Operands operands,
                     Op op) {
  gpu_group<Policy::uses_bulk_copy && ptx::has_bulk_copy()> group;
  if constexpr (Policy::shared_bytes > 0) {
    // Static, because an extern __shared__ array would pad every other kernel of the caller's file.
    __shared__ __align__(128) char bytes[Policy::shared_bytes];
    __shared__ uint64_t barrier;
    group.shared = bytes;
    group.barrier = &barrier;
  }
  if constexpr (decltype(group)::copies_in_bulk) {
    if (group.thread == 0) {
      ptx::init_barrier(group.barrier);
    }
    __syncthreads();
  }
  detail::run_block<Policy>(group, map, operands, op);
}

} // namespace LOCKSTEP_PER_TARGET

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_KERNEL_CUH
