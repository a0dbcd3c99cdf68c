// What launching on a stream asks of the CUDA runtime, wherever the kernels come from.
#ifndef LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP
#define LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP

#include "../../where.hpp"
#include "../call/route.hpp"
#include "../tuning.hpp"

#include <cuda_runtime_api.h>

LOCKSTEP_BEGIN
namespace detail {

LOCKSTEP_LAUNCHING status runtime_status(cudaError_t code) {
  return code == cudaSuccess ? status{} : detail::failure(code, cudaGetErrorString(code));
}

/// Remembers one value other than 0 for each device. Failures are never remembered, and threads
/// that race all get the first answer. <atomic> would add a fiftieth to a flat call's compile time.
template <class T = int>
class per_device_cache {
public:
  template <class Query>
  cudaError_t get(int device, T& value, Query query) {
    const bool fits = device < capacity;
    value = T{};
    if (fits) {
      __atomic_load(&values_[device], &value, __ATOMIC_ACQUIRE);
    }
    if (value != T{}) {
      return cudaSuccess;
    }
    const cudaError_t code = query(value);
    if (T first{}; fits && code == cudaSuccess &&
                   !__atomic_compare_exchange(&values_[device], &first, &value, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      value = first;
    }
    return code;
  }

private:
  static constexpr int capacity = 64;
  T values_[capacity] = {};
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

/// Only code for sm_90 or later has the wait. No wait holds back a read of __constant__ memory,
/// which the kernel ahead may be writing.
inline kernel_facts facts_from(const cudaFuncAttributes& kernel, bool has_sm_90_code) {
  return {true, has_sm_90_code && kernel.constSizeBytes == 0, kernel.localSizeBytes > 0,
          static_cast<unsigned char>(kernel.numRegs)};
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

class stream_runtime {
public:
  tuned choices;
  workspace scratch;
  bool has_scratch = false;

  LOCKSTEP_LAUNCHING explicit stream_runtime(const tuned& where) : choices(where) {}
  LOCKSTEP_LAUNCHING explicit stream_runtime(const workspace& where)
      : choices{where.stream}, scratch(where), has_scratch(true) {}

  /// Looks up the current device.
  LOCKSTEP_LAUNCHING status open_device(device_facts& facts) {
    cudaError_t code = cudaGetDevice(&device_);
    facts.ordinal = device_;
    code = code != cudaSuccess
               ? code
               : get_attribute<cudaDevAttrMultiProcessorCount>(device_, facts.multiprocessors);
    code =
        code != cudaSuccess ? code : get_attribute<cudaDevAttrL2CacheSize>(device_, facts.l2_bytes);
    return runtime_status(code);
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

protected:
  cudaError_t get_shared_limit(int& bytes) const {
    const cudaError_t code = get_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>(device_, bytes);
    bytes = smaller(bytes, max_planned_shared);
    return code;
  }

  // Returns the launch's own result. cudaGetLastError would take an error that is the caller's.
  [[gnu::noinline]] status launch_from_host(const void* kernel, kernel_facts facts, grid dims,
                                            const void* const (&arguments)[3]) const {
    if (const cudaError_t code = allow_shared(kernel, dims.shared_bytes); code != cudaSuccess) {
      return runtime_status(code);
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
    config.attrs = facts.starts_early ? extras : extras + 1;
    config.numAttrs = (facts.starts_early ? 1U : 0U) + (dims.cluster > 1 ? 1U : 0U);
    return runtime_status(cudaLaunchKernelExC(&config, kernel, const_cast<void**>(arguments)));
  }

  int device_ = 0;

private:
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
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP
