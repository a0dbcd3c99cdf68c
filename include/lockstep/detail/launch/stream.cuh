// The launcher for kernels that are compiled with the caller's file.
#ifndef LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH
#define LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH

#include "../core/op_side.hpp"
#include "../device/kernel.cuh"
#include "runtime.hpp"

#include <cuda_runtime.h>

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_BUILD {

class stream_launcher : public stream_runtime {
public:
  using stream_runtime::stream_runtime;

  LOCKSTEP_LAUNCHING status open(device_facts& facts) {
    facts.block_threads = launch_bound;
    return open_device(facts);
  }

  /// Adds what a plan of shared memory needs to know, from one of the kernels of its call.
  template <class... Kernel>
  status open_shared(device_facts& facts) const {
    kernel_facts kernel{};
    const status known = describe<Kernel...>(kernel);
    return known.ok() ? add_shared_limits(kernel, facts) : known;
  }

  template <class Policy, class Map, class Operands, class Op>
  status limit_clusters([[maybe_unused]] device_facts& facts) const {
    if constexpr (suits_stream<Op>::value) {
      return add_cluster_limit(
          reinterpret_cast<const void*>(transform_kernel<Policy, Map, Operands, Op>), facts);
    } else {
      return {};
    }
  }

  /// Tells nothing in device code.
  template <class Policy, class Map, class Operands, class Op>
  LOCKSTEP_LAUNCHING status describe([[maybe_unused]] kernel_facts& facts) const {
    if constexpr (suits_stream<Op>::value) {
      // The device's pass has to see the kernel too: in a dry run, nothing else names it.
      [[maybe_unused]] const auto kernel = transform_kernel<Policy, Map, Operands, Op>;
#ifndef __CUDA_ARCH__
      static per_device_cache<kernel_facts> cache;
      return look_up(reinterpret_cast<const void*>(kernel), cache, facts);
#else
      return {};
#endif
    } else {
      return {};
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Policy, class Map, class Operands, class Op>
  LOCKSTEP_LAUNCHING status launch([[maybe_unused]] grid dims, [[maybe_unused]] const Map& map,
                                   [[maybe_unused]] const Operands& operands,
                                   [[maybe_unused]] const Op& op) const {
    if constexpr (suits_stream<Op>::value) {
      [[maybe_unused]] const auto kernel = transform_kernel<Policy, Map, Operands, Op>;
      dims = detail::grid_for<Policy>(dims);
#ifndef __CUDA_ARCH__
      kernel_facts facts{};
      if (status known = describe<Policy, Map, Operands, Op>(facts); !known.ok()) {
        return known;
      }
      return launch_from_host(reinterpret_cast<const void*>(kernel), facts, dims,
                              {&map, &operands, &reinterpret_cast<const char&>(op)});
#elif defined(__CUDACC_RDC__)
      kernel<<<static_cast<unsigned>(dims.blocks), static_cast<unsigned>(dims.threads),
               static_cast<size_t>(dims.shared_bytes), choices.stream>>>(map, operands, op);
      return runtime_status(cudaPeekAtLastError());
#else
      return {}; // Never runs: this pass only has to see the kernel.
#endif
    } else {
      return {};
    }
  }

private:
  /// Only code for sm_90 or later has the wait and clusters, whatever the GPU. A relocatable kernel
  /// reports what it was linked for, and link-time optimisation may have started from any of its
  /// architectures.
  static bool has_sm_90_code(const cudaFuncAttributes& kernel) {
    int compiled_for = kernel.ptxVersion;
#if defined(__CUDACC_RDC__) && defined(__CUDA_ARCH_LIST__)
    constexpr int ascending[] = {__CUDA_ARCH_LIST__};
    compiled_for = smaller(compiled_for, ascending[0] / 10);
#endif
    return compiled_for >= 90;
  }

  [[gnu::noinline]] status look_up(const void* kernel, per_device_cache<kernel_facts>& cache,
                                   kernel_facts& facts) const {
    return runtime_status(cache.get(device_, facts, [kernel](kernel_facts& fresh) {
      cudaFuncAttributes attributes{};
      const cudaError_t result = cudaFuncGetAttributes(&attributes, kernel);
      fresh = facts_from(attributes, has_sm_90_code(attributes));
      return result;
    }));
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH
