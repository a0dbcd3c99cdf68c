// Streams and graphs for the tests that need a GPU.
#pragma once

#include <catch2/catch_test_macros.hpp>

#include <cuda_runtime.h>

#include <stdexcept>

namespace test {

inline bool has_gpu() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

inline void require_gpu() {
  static const bool present = has_gpu();
  if (!present) {
    SKIP("no GPU");
  }
}

/// Throws, so that any thread may use it.
inline void check(cudaError_t code) {
  if (code != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(code));
  }
}

/// Owns a stream, cannot be copied, and converts to cudaStream_t.
class stream {
public:
  stream() {
    require_gpu();
    check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking));
  }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { cudaStreamDestroy(handle_); }

  operator cudaStream_t() const { return handle_; }

private:
  cudaStream_t handle_ = nullptr;
};

/// What `body` queues on a stream, captured.
class graph {
public:
  template <class Body>
  graph(cudaStream_t on, Body body, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
      : stream_(on) {
    check(cudaStreamBeginCapture(on, mode));
    body();
    check(cudaStreamEndCapture(on, &graph_));
    check(cudaGraphInstantiate(&instance_, graph_));
  }
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() {
    cudaGraphExecDestroy(instance_);
    cudaGraphDestroy(graph_);
  }

  void replay() const { check(cudaGraphLaunch(instance_, stream_)); }

  void update(const graph& other) const {
    cudaGraphExecUpdateResultInfo outcome{};
    check(cudaGraphExecUpdate(instance_, other.graph_, &outcome));
  }

  [[nodiscard]] std::size_t nodes() const {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph_, nullptr, &count));
    return count;
  }

private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t instance_ = nullptr;
};

} // namespace test
