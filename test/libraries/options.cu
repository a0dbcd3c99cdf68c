// Built several times into one program, each time with the same instantiations and other options.
#include "options.hpp"

#include <lockstep/transform.cuh>

struct current_thread {
  std::thread::id operator()() const { return std::this_thread::get_id(); }
};

namespace {

/// While the per-thread stream is being captured, a launch on the legacy stream is an error.
bool uses_per_thread_stream() {
  int* item = nullptr;
  cudaGraph_t graph = nullptr;
  cudaMalloc(&item, sizeof(int));
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
  const bool captured = lockstep::fill(item, 1, 0).ok();
  if (cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess) {
    cudaGraphDestroy(graph);
  }
  cudaFree(item);
  return captured;
}

bool note_threads(std::thread::id* threads, int count) {
  return lockstep::generate(threads, count, current_thread{}, lockstep::host).ok();
}

} // namespace

calls ENTRY_POINT() {
  return {uses_per_thread_stream, note_threads};
}
