// What launching on a stream asks of the CUDA runtime, wherever the kernels come from.
#ifndef LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP
#define LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP

#include "../core/executor.hpp"
#include "../core/route.hpp"
#include "pool.hpp"

#include <cuda_runtime_api.h>

#include <sys/uio.h>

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

// Not from <unistd.h>, whose other names would meet the caller's.
extern "C" pid_t getpid() noexcept; // NOLINT(readability-redundant-declaration)

/// Whether an address leads to the CPU's own memory, on a system whose GPU cannot read that. CUDA
/// also disowns the addresses of a graph's allocation nodes, but the CPU cannot read those.
LOCKSTEP_RARE inline bool is_hosts_alone(uint64_t address) {
  void* const pointer = reinterpret_cast<void*>(address);
  cudaPointerAttributes known{};
  if (cudaPointerGetAttributes(&known, pointer) != cudaSuccess ||
      known.type != cudaMemoryTypeUnregistered) {
    return false;
  }
  int device = 0;
  int reads_any = 0;
  char byte = 0;
  const iovec from{pointer, 1};
  const iovec to{&byte, 1};
  return cudaGetDevice(&device) == cudaSuccess &&
         cudaDeviceGetAttribute(&reads_any, cudaDevAttrPageableMemoryAccess, device) ==
             cudaSuccess &&
         reads_any == 0 && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

/// Only code for sm_90 or later has the wait. No wait holds back a read of __constant__ memory,
/// which the kernel ahead may be writing.
inline kernel_facts facts_from(const cudaFuncAttributes& kernel, bool has_sm_90_code) {
  return {true,
          has_sm_90_code,
          has_sm_90_code && kernel.constSizeBytes == 0,
          kernel.localSizeBytes > 0,
          static_cast<unsigned char>(kernel.numRegs),
          static_cast<unsigned short>(kernel.sharedSizeBytes)};
}

inline namespace LOCKSTEP_PER_BUILD {

/// Asking would add a tenth to a call's time, so the pages that have passed are remembered. One
/// that has changed hands since then faults in the kernel, as any array might.
inline bool is_beyond_gpu(uint64_t address) {
  static uint64_t passed[256];
  const uint64_t page = address / 4096;
  uint64_t* const known = &passed[page * 0x9E37'79B9'7F4A'7C15 >> 56];
  if (__atomic_load_n(known, __ATOMIC_RELAXED) == page) {
    return false;
  }
  const bool beyond = is_hosts_alone(address);
  __atomic_store_n(known, beyond ? 0 : page, __ATOMIC_RELAXED);
  return beyond;
}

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

class stream_runtime : public executor_base {
public:
  LOCKSTEP_LAUNCHING explicit stream_runtime(const tuned& where) : executor_base{where} {}
  LOCKSTEP_LAUNCHING explicit stream_runtime(const workspace& where)
      : executor_base{{where.stream}, where, true} {}

  /// Looks up the current device.
  LOCKSTEP_LAUNCHING status open_device(device_facts& facts) {
    cudaError_t code = cudaGetDevice(&device_);
    facts.ordinal = device_;
#ifndef __CUDA_ARCH__
    facts.is_beyond_reach = is_beyond_gpu;
#endif
    code = code != cudaSuccess
               ? code
               : get_attribute<cudaDevAttrMultiProcessorCount>(device_, facts.multiprocessors);
    code =
        code != cudaSuccess ? code : get_attribute<cudaDevAttrL2CacheSize>(device_, facts.l2_bytes);
    return runtime_status(code);
  }

  /// Memory for the work that the stream gets until `release`. A failure leaves no error pending.
  status allocate(void*& memory, size_t bytes) {
    const bool was_clear = cudaPeekAtLastError() == cudaSuccess;
    const cudaError_t code = detail::beside_captures([&] {
      scratch_pool* const pool = scratch_pool::of(device_);
      cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
      cudaGraph_t graph = nullptr;
      const cudaError_t asked = cudaStreamGetCaptureInfo(choices.stream, &state, nullptr, &graph);
      is_captured_ = state != cudaStreamCaptureStatusNone;
      return asked != cudaSuccess ? asked
             : pool == nullptr    ? cudaErrorNotSupported
             : is_captured_       ? pool->lend(device_, graph, bytes, memory)
                                  : pool->take(device_, choices.stream, bytes, memory);
    });
    if (code != cudaSuccess && was_clear) {
      static_cast<void>(cudaGetLastError());
    }
    return code == cudaSuccess ? status{}
                               : detail::failure(code, "no scratch: ", cudaGetErrorString(code));
  }

  /// Fails only on a stream that is broken, which its next use reports.
  void release(void* memory) const {
    if (!is_captured_) {
      static_cast<void>(
          detail::beside_captures([&] { return cudaFreeAsync(memory, choices.stream); }));
    }
  }

protected:
  status add_shared_limits(kernel_facts kernel, device_facts& facts) const {
    facts.cluster_blocks = kernel.has_sm_90_code ? max_cluster_blocks : 1;
    return runtime_status(get_shared_limit(kernel, facts.shared_bytes));
  }

  /// The stream of a green context may have smaller clusters than its device. Asking would add a
  /// sixth to a call's time, so the answer is kept with the stream's number, which a capture hides.
  LOCKSTEP_FRUGAL status add_cluster_limit(const void* kernel, device_facts& facts) const {
    static unsigned long long answers[64];
    unsigned long long id = 0;
    const bool has_id = !may_capture() && cudaStreamGetId(choices.stream, &id) == cudaSuccess;
    const unsigned long long kept = __atomic_load_n(&answers[id % 64], __ATOMIC_RELAXED);
    int most = has_id && kept / 256 == id ? static_cast<int>(kept % 256) : 0;
    if (most == 0) {
      cudaLaunchConfig_t config{};
      config.gridDim = dim3(max_cluster_blocks);
      config.blockDim = dim3(max_row_threads);
      config.stream = choices.stream;
      cudaError_t code = allow_clusters(kernel, max_cluster_blocks);
      code =
          code != cudaSuccess ? code : cudaOccupancyMaxPotentialClusterSize(&most, kernel, &config);
      if (code != cudaSuccess) {
        return runtime_status(code);
      }
      if (has_id) {
        __atomic_store_n(&answers[id % 64], id * 256 + static_cast<unsigned>(most),
                         __ATOMIC_RELAXED);
      }
    }
    facts.cluster_blocks = smaller(facts.cluster_blocks, larger(most, 1));
    return {};
  }

  // Returns the launch's own result. cudaGetLastError would take an error that is the caller's.
  [[gnu::noinline]] status launch_from_host(const void* kernel, kernel_facts facts, grid dims,
                                            const void* const (&arguments)[3]) const {
    cudaError_t code = allow_shared(kernel, facts, dims.shared_bytes);
    if (code == cudaSuccess && facts.has_sm_90_code) {
      // Allowing adds a fifth to a call's time, and only a graph can be updated.
      const bool may_inherit = dims.has_spare_blocks && may_capture();
      code = allow_clusters(kernel, may_inherit ? max_cluster_blocks : dims.cluster);
    }
    if (code != cudaSuccess) {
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
    config.numAttrs =
        (facts.starts_early ? 1U : 0U) + (dims.names_cluster && facts.has_sm_90_code ? 1U : 0U);
    return runtime_status(cudaLaunchKernelExC(&config, kernel, const_cast<void**>(arguments)));
  }

  int device_ = 0;

private:
  [[nodiscard]] bool may_capture() const {
    cudaStreamCaptureStatus state = cudaStreamCaptureStatusActive;
    return cudaStreamIsCapturing(choices.stream, &state) != cudaSuccess ||
           state != cudaStreamCaptureStatusNone;
  }

  /// What a kernel can be given, beside its own.
  cudaError_t get_shared_limit(kernel_facts kernel, int& bytes) const {
    const cudaError_t code = get_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>(device_, bytes);
    bytes = smaller(bytes - kernel.own_shared_bytes, max_planned_shared);
    return code;
  }

  /// More than 48 KiB in all have to be asked for, and a reset of the device forgets that. Every
  /// call asks for the same, so that threads do not undo each other's.
  cudaError_t allow_shared(const void* kernel, kernel_facts facts, int bytes) const {
    if (bytes + facts.own_shared_bytes <= 48 * 1024) {
      return cudaSuccess;
    }
    const cudaError_t code = get_shared_limit(facts, bytes);
    return code != cudaSuccess
               ? code
               : cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

  static cudaError_t allow_clusters(const void* kernel, int blocks) {
    return blocks <= portable_cluster_blocks
               ? cudaSuccess
               : cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  }

  bool is_captured_ = false;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_RUNTIME_HPP
