// Launches the kernel on a stream. The only code that calls the CUDA runtime.
#ifndef LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH
#define LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH

#include "../call/op_side.hpp"
#include "../call/route.hpp"
#include "../device/kernel.cuh"

#include <atomic>
#include <cuda_runtime.h>

LOCKSTEP_BEGIN
namespace detail {

LOCKSTEP_LAUNCHING status runtime_status(cudaError_t code) {
  return code == cudaSuccess ? status{} : detail::failure(code, cudaGetErrorString(code));
}

/// Remembers one value other than 0 for each device. Failures are never remembered, and threads
/// that race all get the first answer.
template <class T = int>
class per_device_cache {
public:
  template <class Query>
  cudaError_t get(int device, T& value, Query query) {
    const bool fits = device < capacity;
    value = fits ? values_[device].load(std::memory_order_acquire) : T{};
    if (value != T{}) {
      return cudaSuccess;
    }
    const cudaError_t code = query(value);
    if (T first{};
        fits && code == cudaSuccess && !values_[device].compare_exchange_strong(first, value)) {
      value = first;
    }
    return code;
  }

private:
  static constexpr int capacity = 64;
  std::atomic<T> values_[capacity] = {};
};

/// Without this, a capture on any stream of any thread would forbid the pool's calls, and fail.
template <class Call>
cudaError_t beside_captures(const Call& call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  const cudaError_t code = call();
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  return code;
}

/// A pool of the library's own, so that its settings touch nobody else. It keeps some memory
/// between calls, and never makes one stream wait for another in order to reuse it.
inline cudaError_t create_pool(int device, cudaMemPool_t& pool) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  uint64_t kept_bytes = 8 * workspace::full_speed_bytes;
  int may_wait = 0;
  cudaError_t code = cudaMemPoolCreate(&pool, &properties);
  code = code != cudaSuccess
             ? code
             : cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
  return code != cudaSuccess
             ? code
             : cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &may_wait);
}

inline namespace LOCKSTEP_PER_BUILD {

template <cudaDeviceAttr Attribute>
LOCKSTEP_LAUNCHING cudaError_t get_attribute(int device, int& value) {
#ifdef __CUDA_ARCH__
  return cudaDeviceGetAttribute(&value, Attribute, device);
#else
  static per_device_cache<> cache;
  return cache.get(device, value, [device](int& fresh) {
    return cudaDeviceGetAttribute(&fresh, Attribute, device);
  });
#endif
}

class stream_launcher {
public:
  tuned choices;
  workspace scratch;
  bool has_scratch = false;

  struct alignas(4) kernel_facts {
    bool known;
    bool starts_early;
    bool has_stack;
    unsigned char registers;
    bool operator!=(kernel_facts other) const { return known != other.known; }
  };

  LOCKSTEP_LAUNCHING explicit stream_launcher(const tuned& where) : choices(where) {}
  LOCKSTEP_LAUNCHING explicit stream_launcher(const workspace& where)
      : choices{where.stream}, scratch(where), has_scratch(true) {}

  /// Looks up the current device.
  LOCKSTEP_LAUNCHING status open(device_facts& facts) {
    cudaError_t code = cudaGetDevice(&device_);
    facts.ordinal = device_;
    facts.block_threads = launch_bound;
    code = code != cudaSuccess
               ? code
               : get_attribute<cudaDevAttrMultiProcessorCount>(device_, facts.multiprocessors);
    code =
        code != cudaSuccess ? code : get_attribute<cudaDevAttrL2CacheSize>(device_, facts.l2_bytes);
    return runtime_status(code);
  }

  /// Adds what a plan of shared memory needs to know, for the kernels of one call.
  template <class Operands, class Op>
  status open_shared([[maybe_unused]] device_facts& facts) const {
    if constexpr (suits_stream<Op>::value) {
      static per_device_cache<> clusters;
      const cudaError_t code = clusters.get(device_, facts.cluster_blocks, [](int& fresh) {
        cudaFuncAttributes probe{};
        const cudaError_t result = cudaFuncGetAttributes(
            &probe, reinterpret_cast<const void*>(probe_kernel<Operands, Op>));
        fresh = has_sm_90_code(probe) ? max_cluster_blocks : 1;
        return result;
      });
      return runtime_status(code != cudaSuccess ? code : get_shared_limit(facts.shared_bytes));
    } else {
      return {};
    }
  }

  /// All zero in device code, and after a failure, which is left for the launch to report.
  template <class Policy, class Map, class Operands, class Op>
  LOCKSTEP_LAUNCHING kernel_facts facts_of() const {
    kernel_facts facts{};
#ifndef __CUDA_ARCH__
    if constexpr (suits_stream<Op>::value) {
      static_cast<void>(describe<Policy, Map, Operands, Op>(facts));
    }
#endif
    return facts;
  }

  LOCKSTEP_ANY_CALLEE
  template <class Policy, class Map, class Operands, class Op>
  LOCKSTEP_LAUNCHING status launch([[maybe_unused]] grid dims, [[maybe_unused]] const Map& map,
                                   [[maybe_unused]] const Operands& operands,
                                   [[maybe_unused]] const Op& op) const {
    if constexpr (suits_stream<Op>::value) {
      [[maybe_unused]] const auto kernel = transform_kernel<Policy, Map, Operands, Op>;
#ifndef __CUDA_ARCH__
      kernel_facts facts{};
      const cudaError_t code = describe<Policy, Map, Operands, Op>(facts);
      const void* arguments[] = {&map, &operands, &reinterpret_cast<const char&>(op)};
      return runtime_status(code != cudaSuccess
                                ? code
                                : launch_from_host(reinterpret_cast<const void*>(kernel),
                                                   facts.starts_early, dims,
                                                   const_cast<void**>(arguments)));
#elif defined(__CUDACC_RDC__)
      kernel<<<static_cast<unsigned>(dims.blocks), static_cast<unsigned>(dims.threads), 0,
               choices.stream>>>(map, operands, op);
      return runtime_status(cudaPeekAtLastError());
#else
      return {}; // Never runs: this pass only has to see the kernel.
#endif
    } else {
      return {};
    }
  }

  /// Memory for the work that the stream gets until `release`.
  status allocate(void*& memory, size_t bytes) const {
    static per_device_cache<cudaMemPool_t> pools;
    const cudaError_t code = detail::beside_captures([&] {
      cudaMemPool_t pool = nullptr;
      const cudaError_t found = pools.get(
          device_, pool, [&](cudaMemPool_t& fresh) { return create_pool(device_, fresh); });
      return found != cudaSuccess ? found
                                  : cudaMallocFromPoolAsync(&memory, bytes, pool, choices.stream);
    });
    return code == cudaSuccess ? status{}
                               : detail::failure(code, "no scratch: ", cudaGetErrorString(code));
  }

  /// Fails only on a stream that is broken, which its next use reports.
  void release(void* memory) const {
    static_cast<void>(
        detail::beside_captures([&] { return cudaFreeAsync(memory, choices.stream); }));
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

  cudaError_t get_shared_limit(int& bytes) const {
    const cudaError_t code = get_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>(device_, bytes);
    bytes = smaller(bytes, max_planned_shared);
    return code;
  }

  /// More than 48 KiB have to be asked for, and a reset of the device forgets that. Every call asks
  /// for the same, so that threads do not undo each other's.
  cudaError_t allow_shared(const void* kernel, int bytes) const {
    if (bytes <= 40 * 1024) { // the op may have some of its own
      return cudaSuccess;
    }
    const cudaError_t code = get_shared_limit(bytes);
    return code != cudaSuccess
               ? code
               : cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

  template <class Policy, class Map, class Operands, class Op>
  cudaError_t describe(kernel_facts& facts) const {
    static per_device_cache<kernel_facts> cache;
    return describe(reinterpret_cast<const void*>(transform_kernel<Policy, Map, Operands, Op>),
                    cache, facts);
  }

  cudaError_t describe(const void* kernel, per_device_cache<kernel_facts>& cache,
                       kernel_facts& facts) const {
    return cache.get(device_, facts, [kernel](kernel_facts& fresh) {
      cudaFuncAttributes attributes{};
      const cudaError_t result = cudaFuncGetAttributes(&attributes, kernel);
      // No wait holds back a read of __constant__ memory, which the kernel ahead may be writing.
      fresh = {true, has_sm_90_code(attributes) && attributes.constSizeBytes == 0,
               attributes.localSizeBytes > 0, static_cast<unsigned char>(attributes.numRegs)};
      return result;
    });
  }

  // Returns the launch's own result. cudaGetLastError would take an error that is the caller's.
  cudaError_t launch_from_host(const void* kernel, bool early, grid dims, void** arguments) const {
    const cudaError_t code = allow_shared(kernel, dims.shared_bytes);
    if (code != cudaSuccess) {
      return code;
    }

    cudaLaunchAttribute extras[2] = {};
    extras[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    extras[0].val.programmaticStreamSerializationAllowed = 1;
    extras[1].id = cudaLaunchAttributeClusterDimension;
    extras[1].val.clusterDim = {static_cast<unsigned>(dims.cluster), 1, 1};

    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(dims.blocks));
    config.blockDim = dim3(static_cast<unsigned>(dims.threads));
    config.stream = choices.stream;
    config.dynamicSmemBytes = static_cast<size_t>(dims.shared_bytes);
    config.attrs = early ? extras : extras + 1;
    config.numAttrs = (early ? 1U : 0U) + (dims.cluster > 1 ? 1U : 0U);
    return cudaLaunchKernelExC(&config, kernel, arguments);
  }

  int device_ = 0;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_STREAM_CUH
