// Where scratch comes from if the caller gives no workspace.
#ifndef LOCKSTEP_DETAIL_LAUNCH_POOL_HPP
#define LOCKSTEP_DETAIL_LAUNCH_POOL_HPP

#include "../../where.hpp"

#include <cuda_runtime_api.h>

#include <new>
#include <pthread.h>
#include <semaphore.h>

LOCKSTEP_BEGIN
namespace detail {

/// Without this, a capture on any stream of any thread would forbid the pool's calls, and fail.
template <class Call>
cudaError_t beside_captures(const Call& call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  const cudaError_t code = call();
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  return code;
}

inline namespace LOCKSTEP_PER_BUILD {

/// One device's pool. It is the library's own, so that its settings touch nobody else. It keeps
/// some memory between calls, and never makes one stream wait for another in order to reuse it.
class scratch_pool {
public:
  /// Null beyond the devices that there is room for.
  static scratch_pool* of(int device) {
    static scratch_pool all[64];
    // Apart from the pools, which stay usable while other static objects are destroyed.
    static const struct closer {
      ~closer() {
        for (scratch_pool& each : all) {
          each.close();
        }
      }
    } at_unloading;
    return device < 64 ? &all[device] : nullptr;
  }

  /// Memory for the work that `stream` gets next. The caller frees it in that stream.
  cudaError_t take(int device, cudaStream_t stream, size_t bytes, void*& memory) {
    pthread_mutex_lock(&lock_);
    const cudaError_t code = handle_ != nullptr ? cudaSuccess : create(device);
    reclaim(stream);
    pthread_mutex_unlock(&lock_);
    return code != cudaSuccess ? code : cudaMallocFromPoolAsync(&memory, bytes, handle_, stream);
  }

  /// Memory that lasts as long as `graph`, its copies and their instances. An allocation node would
  /// keep the graph from having any of those.
  cudaError_t lend(int device, cudaGraph_t graph, size_t bytes, void*& memory) {
    cudaStream_t aside = nullptr;
    cudaError_t code = cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking);
    if (code != cudaSuccess) {
      return code;
    }
    code = take(device, aside, bytes, memory);
    if (code == cudaSuccess) {
      code = tie(graph, memory);
      if (code != cudaSuccess) {
        static_cast<void>(cudaFreeAsync(memory, aside));
      }
    }
    code = code != cudaSuccess ? code : cudaStreamSynchronize(aside);
    static_cast<void>(cudaStreamDestroy(aside));
    return code;
  }

private:
  /// CUDA says that a graph has ended through a callback, which may not call CUDA and may come
  /// after this library has been unloaded. So the callback is the C library's sem_post.
  struct loan {
    sem_t ended;
    void* memory;
    loan* next;
  };

  cudaError_t create(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    uint64_t kept_bytes = 8 * workspace::full_speed_bytes;
    int may_wait = 0;
    cudaMemPool_t made = nullptr;
    cudaError_t code = cudaMemPoolCreate(&made, &properties);
    if (code != cudaSuccess) {
      return code;
    }
    handle_ = made;
    code = cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
    return code != cudaSuccess ? code
                               : cudaMemPoolSetAttribute(
                                     made, cudaMemPoolReuseAllowInternalDependencies, &may_wait);
  }

  cudaError_t tie(cudaGraph_t graph, void* memory) {
    auto* const own = new (std::nothrow) loan{{}, memory, nullptr};
    if (own == nullptr) {
      return cudaErrorMemoryAllocation;
    }
    sem_init(&own->ended, 0, 0);
    cudaUserObject_t owner = nullptr;
    const auto post = reinterpret_cast<cudaHostFn_t>(reinterpret_cast<void (*)()>(sem_post));
    cudaError_t code =
        cudaUserObjectCreate(&owner, &own->ended, post, 1, cudaUserObjectNoDestructorSync);
    if (code != cudaSuccess) {
      delete own;
      return code;
    }
    code = cudaGraphRetainUserObject(graph, owner);
    own->memory = code == cudaSuccess ? memory : nullptr;
    pthread_mutex_lock(&lock_);
    append(own);
    pthread_mutex_unlock(&lock_);
    static_cast<void>(cudaUserObjectRelease(owner));
    return code;
  }

  void append(loan* own) {
    own->next = nullptr;
    (oldest_ == nullptr ? oldest_ : newest_->next) = own;
    newest_ = own;
  }

  /// Frees the loans that have ended, up to the second that has not. So a call takes the same time
  /// however many graphs there are, and ended loans cannot outgrow the others.
  void reclaim(cudaStream_t stream) {
    for (int live = 0; live < 2 && oldest_ != nullptr;) {
      loan* const own = stl::exchange(oldest_, oldest_->next);
      if (sem_trywait(&own->ended) != 0) {
        append(own);
        ++live;
        continue;
      }
      if (own->memory != nullptr) {
        static_cast<void>(cudaFreeAsync(own->memory, stream));
      }
      delete own;
    }
  }

  /// A graph cannot run without this library's kernels, so all memory goes. A semaphore that is
  /// still to be posted has to stay.
  void close() {
    pthread_mutex_lock(&lock_);
    static_cast<void>(handle_ == nullptr ? cudaSuccess : detail::beside_captures([this] {
      while (oldest_ != nullptr) {
        loan* const own = stl::exchange(oldest_, oldest_->next);
        static_cast<void>(cudaFree(own->memory));
        if (sem_trywait(&own->ended) == 0) {
          delete own;
        }
      }
      return cudaMemPoolDestroy(stl::exchange(handle_, nullptr));
    }));
    pthread_mutex_unlock(&lock_);
  }

  pthread_mutex_t lock_ = PTHREAD_MUTEX_INITIALIZER; // <mutex> would slow every call's compilation
  cudaMemPool_t handle_ = nullptr;
  loan* oldest_ = nullptr;
  loan* newest_ = nullptr;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_POOL_HPP
