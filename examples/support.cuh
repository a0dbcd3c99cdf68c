// What the examples share: they run on the GPU if there is one, and on the CPU if not.
#pragma once

#include <lockstep/status.hpp>
#include <lockstep/where.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

namespace example {

inline void check(cudaError_t code) {
  if (code != cudaSuccess) {
    std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(code));
    std::exit(1);
  }
}

inline void check(const lockstep::status& result) {
  if (!result.ok()) {
    std::fprintf(stderr, "lockstep: %s\n", result.message());
    std::exit(1);
  }
}

inline bool has_gpu() {
  static const bool present = [] {
    int devices = 0;
    return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
  }();
  return present;
}

inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (has_gpu()) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  } else {
    std::memcpy(to, from, bytes);
  }
}

/// An array where the example runs.
template <class T>
class array {
public:
  explicit array(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    if (has_gpu()) {
      check(cudaMalloc(&memory, size_ * sizeof(T)));
      data_.reset(static_cast<T*>(memory), cudaFree);
    } else {
      data_.reset(new T[size_], std::default_delete<T[]>());
    }
    copy_bytes(data(), values.data(), size_ * sizeof(T));
  }
  explicit array(std::size_t size) : array(std::vector<T>(size)) {}

  [[nodiscard]] T* data() const { return data_.get(); }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    copy_bytes(values.data(), data(), size_ * sizeof(T));
    return values;
  }

private:
  std::size_t size_;
  std::shared_ptr<T> data_;
};

/// `size` values from `low` to `high`, in no simple order.
template <class T>
std::vector<T> scattered(std::size_t size, double low, double high) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) {
    values[i] =
        static_cast<T>(low + (high - low) * 0x1p-32 * static_cast<unsigned>(i * 2654435761U));
  }
  return values;
}

inline bool close(float value, float expected, float tolerance) {
  return std::fabs(value - expected) <= tolerance * (1 + std::fabs(expected));
}

/// `step`, captured once as a graph if it runs on a stream.
inline std::function<void()> replayable(const std::function<void()>& step,
                                        lockstep::host_t /*where*/) {
  return step;
}

inline std::function<void()> replayable(const std::function<void()>& step, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&instance, graph));
  check(cudaGraphDestroy(graph));
  return [stream, owner = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)] {
    check(cudaGraphLaunch(owner.get(), stream));
  };
}

/// Calls `body(where)`, which returns whether its results were right. Returns main's exit code.
template <class Body>
int run(Body body) {
  bool right = false;
  if (has_gpu()) {
    cudaDeviceProp properties{};
    cudaStream_t stream = nullptr;
    check(cudaGetDeviceProperties(&properties, 0));
    check(cudaStreamCreate(&stream));
    std::printf("Device: %s\n", properties.name);
    right = body(stream);
    check(cudaStreamDestroy(stream));
  } else {
    std::printf("No GPU found: running on the CPU with lockstep::host.\n");
    right = body(lockstep::host);
  }
  std::printf(right ? "All results match the host reference.\n"
                    : "MISMATCH with the host reference.\n");
  return right ? 0 : 1;
}

} // namespace example
