// Timing, device memory and random data for the GPU benchmarks.
#pragma once

#include "report.hpp"

#include <lockstep/status.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace bench {

using bf16 = __nv_bfloat16;
using work = std::function<void()>;

inline void check(cudaError_t code) {
  if (code != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(code));
  }
}

inline void check(const lockstep::status& result) {
  if (!result.ok()) {
    throw std::runtime_error(result.message());
  }
}

inline cudaStream_t stream() {
  static cudaStream_t one = [] {
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    return created;
  }();
  return one;
}

inline void synchronize() {
  check(cudaStreamSynchronize(stream()));
}

inline std::string device_name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return properties.name;
}

/// One allocation that every row reuses. Arrays start on 512-byte boundaries, as cudaMalloc's do.
class arena {
public:
  explicit arena(std::size_t bytes) : size_(bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    memory_.reset(static_cast<char*>(memory));
  }

  template <class T>
  T* take(std::int64_t count, int offset = 0) {
    char* start = memory_.get() + used_;
    used_ += (static_cast<std::size_t>(count + offset) * sizeof(T) + 511) / 512 * 512;
    if (used_ > size_) {
      throw std::runtime_error("the arena is too small");
    }
    return reinterpret_cast<T*>(start) + offset;
  }

  void reset() { used_ = 0; }

private:
  std::unique_ptr<char, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  std::size_t size_;
  std::size_t used_ = 0;
};

template <class F>
__global__ void for_each_kernel(std::int64_t count, F f) {
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    f(i);
  }
}

/// The plainest way to run `f(i)`, for set-up and for references.
template <class F>
void for_each(std::int64_t count, F f) {
  for_each_kernel<<<4096, 256, 0, stream()>>>(count, f);
  check(cudaGetLastError());
}

__host__ __device__ inline std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 29)) * 0xd1342543de82ef95ULL;
  return x ^ (x >> 32);
}

/// Integers of 1 and 8 bytes get any value, other integers 0 to 1023, and real numbers `low` to
/// `low` + 2.
template <class T>
void randomize(T* data, std::int64_t count, float low = -1.0F) {
  if constexpr (std::is_same_v<T, uchar3> || std::is_same_v<T, float2> ||
                std::is_same_v<T, float3>) {
    randomize(&data->x, count * std::int64_t{sizeof(T) / sizeof(data->x)}, low);
  } else {
    for_each(count, [data, low] __device__(std::int64_t i) {
      const std::uint64_t bits = scramble(reinterpret_cast<std::uintptr_t>(data + i));
      const float real = low + static_cast<float>(bits >> 40) * 0x1p-23F;
      if constexpr (std::is_integral_v<T>) {
        data[i] = static_cast<T>(sizeof(T) == 8 ? bits : bits % 1024);
      } else {
        data[i] = static_cast<T>(real);
      }
    });
  }
}

template <class T>
void poison(T* data, std::int64_t count) {
  check(cudaMemsetAsync(data, 0xA5, static_cast<std::size_t>(count) * sizeof(T), stream()));
}

struct workload {
  std::int64_t bytes; // read and written
  work call;
  work verify;
};

template <class T>
T* random_array(arena& memory, std::int64_t count) {
  auto* data = memory.take<T>(count);
  randomize(data, count);
  return data;
}

template <class T>
T* poisoned_array(arena& memory, std::int64_t count) {
  auto* data = memory.take<T>(count);
  poison(data, count);
  return data;
}

template <class T>
__device__ bool same_bytes(const T& a, const T& b) {
  bool same = true;
  for (std::size_t k = 0; k < sizeof(T); ++k) {
    same = same && reinterpret_cast<const char*>(&a)[k] == reinterpret_cast<const char*>(&b)[k];
  }
  return same;
}

/// Throws unless `is_right(i)` for every i below `count`.
template <class F>
void verify(const std::string& what, std::int64_t count, F is_right) {
  static int* const wrong = [] {
    int* flag = nullptr;
    check(cudaMallocHost(&flag, sizeof(int)));
    return flag;
  }();
  *wrong = 0;
  for_each(count, [is_right, flag = wrong] __device__(std::int64_t i) {
    if (!is_right(i)) {
      *flag = 1;
    }
  });
  synchronize();
  if (*wrong != 0) {
    throw std::runtime_error("wrong results: " + what);
  }
}

/// Captures `calls` runs of `body`, and returns work that replays them.
inline work graph_of(const work& body, int calls) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  for (int k = 0; k < calls; ++k) {
    body();
  }
  check(cudaStreamEndCapture(stream(), &graph));
  check(cudaGraphInstantiate(&instance, graph));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner(instance, cudaGraphExecDestroy);
  return [owner] { check(cudaGraphLaunch(owner.get(), stream())); };
}

/// Median seconds of each piece of work. They take turns, so that drift hits all alike. Each sample
/// is queued behind an untimed run, which hides the host's share, and then behind `before`.
inline std::vector<double>
seconds_of(const std::vector<work>& contenders, int samples = 9, const work& before = [] {}) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<std::vector<double>> times(contenders.size());
  for (int sample = 0; sample < samples; ++sample) {
    for (std::size_t k = 0; k < contenders.size(); ++k) {
      contenders[k]();
      before();
      check(cudaEventRecord(start, stream()));
      contenders[k]();
      check(cudaEventRecord(stop, stream()));
      check(cudaEventSynchronize(stop));
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, start, stop));
      times[k].push_back(milliseconds * 1e-3);
    }
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::vector<double> medians(times.size());
  std::transform(times.begin(), times.end(), medians.begin(), median);
  return medians;
}

/// Median seconds that the host spends in one call of each, with the GPU's queue never full.
inline std::vector<double> host_seconds_of(const std::vector<work>& contenders) {
  constexpr int calls = 200;
  std::vector<std::vector<double>> times(contenders.size());
  for (int sample = 0; sample < 51; ++sample) {
    for (std::size_t k = 0; k < contenders.size(); ++k) {
      synchronize();
      times[k].push_back(wall_seconds([&] {
                           for (int call = 0; call < calls; ++call) {
                             contenders[k]();
                           }
                         }) /
                         calls);
    }
  }
  std::vector<double> medians(times.size());
  std::transform(times.begin(), times.end(), medians.begin(), median);
  return medians;
}

/// A device-to-device copy that reads and writes `bytes` in all.
inline work copy_of(arena& memory, std::int64_t bytes) {
  auto* from = memory.take<std::uint8_t>(bytes / 2);
  auto* to = memory.take<std::uint8_t>(bytes / 2);
  randomize(from, bytes / 2);
  return [=] {
    check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes / 2), cudaMemcpyDeviceToDevice,
                          stream()));
  };
}

} // namespace bench
