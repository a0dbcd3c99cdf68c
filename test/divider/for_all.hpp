// Runs a check for many indices: in a kernel under a CUDA compiler, and in a loop under a C++ one.
#pragma once

#include <catch2/catch_test_macros.hpp>

#include <cstring>
#include <vector>

#ifdef __CUDACC__
#  include "../support/gpu.cuh"
#endif

namespace test {

#ifdef __CUDACC__

template <class Check, class Item>
__global__ void failure_kernel(long long count, Check holds, const Item* items,
                               long long* failure) {
  for (long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += 1LL * gridDim.x * blockDim.x) {
    if (!holds(items, i)) {
      *failure = i;
    }
  }
}

#endif

/// Demands `holds(items, i)` for each i below `count`. A failure shows one i that breaks it.
template <class Check, class Item = char>
void require_for_all(long long count, Check holds,
                     const std::vector<Item>& items = std::vector<Item>(1)) {
  long long failure = -1;
#ifdef __CUDACC__
  require_gpu();
  Item* copy = nullptr;
  long long* result = nullptr;
  check(cudaMalloc(&copy, items.size() * sizeof(Item)));
  check(cudaMalloc(&result, sizeof failure));
  check(cudaMemcpy(copy, items.data(), items.size() * sizeof(Item), cudaMemcpyHostToDevice));
  check(cudaMemcpy(result, &failure, sizeof failure, cudaMemcpyHostToDevice));
  const unsigned blocks = count > (1 << 20) ? 4096 : 64;
  failure_kernel<<<blocks, 128>>>(count, holds, copy, result);
  check(cudaGetLastError());
  check(cudaMemcpy(&failure, result, sizeof failure, cudaMemcpyDeviceToHost));
  check(cudaFree(copy));
  check(cudaFree(result));
#else
  for (long long i = 0; i < count && failure < 0; ++i) {
    failure = holds(items.data(), i) ? -1 : i;
  }
#endif
  REQUIRE(failure == -1);
}

} // namespace test
