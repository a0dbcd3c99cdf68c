// The backend for a GPU.
#pragma once

#include "gpu.cuh"

#include <lockstep/where.hpp>

namespace test {

struct on_device {
  static void require() { require_gpu(); }
  static void* allocate(std::size_t bytes) {
    require_gpu();
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return memory;
  }
  static void release(void* memory) { cudaFree(memory); }
  /// Waits for every stream, before and after.
  static void copy(void* to, const void* from, std::size_t bytes) {
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }
  static lockstep::tuned where(lockstep::tuned choices = {}) {
    require_gpu();
    return choices;
  }
  static lockstep::workspace within(void* scratch, std::size_t bytes) {
    require_gpu();
    return {nullptr, scratch, bytes};
  }
};

} // namespace test
