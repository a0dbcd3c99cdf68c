// Shared by the entry points that race.py loads. Each returns a cudaError_t.
#pragma once

#include <lockstep/transform_rows.cuh>
#include <lockstep/transform_strided.cuh>

#include <cuda_bf16.h>

#include <cstdio>

namespace peers {

using cuda::std::tuple;
using lockstep::exp_sum;
using lockstep::row_exp_sum;
using lockstep::row_sum;
using lockstep::sum_to;
using lockstep::view;
using bf16 = __nv_bfloat16;

constexpr float epsilon = 1e-5F;

struct moments {
  float mean;
  float scale; // 1 / standard deviation
};

inline float share_of(long count) {
  return 1 / static_cast<float>(count);
}

inline lockstep::workspace with(cudaStream_t stream, void* scratch) {
  return {stream, scratch, lockstep::workspace::full_speed_bytes};
}

inline cudaError_t reported(const lockstep::status& result) {
  if (!result.ok()) {
    std::fprintf(stderr, "lockstep: %s\n", result.message());
  }
  return result;
}

} // namespace peers
