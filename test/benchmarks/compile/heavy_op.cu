// An op of tens of thousands of instructions, in a minimal kernel or as a compact call. Both have
// the tuple header, as a program with several operands would.
#include <cuda/std/tuple>

#ifndef BY_HAND
#  include <lockstep/transform.cuh>
#endif

struct heavy {
  __device__ __forceinline__ float operator()(float a, float b) const {
#pragma unroll
    for (int k = 1; k <= 128; ++k) {
      a = erfcf(a * b) + lgammaf(b + static_cast<float>(k)) * atan2f(a, b);
      b = log1pf(fabsf(a - b));
    }
    return a;
  }
};

#ifdef BY_HAND
__global__ void minimal(const float* a, const float* b, float* out, long count) {
  if (const long i = long{blockIdx.x} * blockDim.x + threadIdx.x; i < count) {
    out[i] = heavy{}(a[i], b[i]);
  }
}
#endif

cudaError_t call(const float* a, const float* b, float* out, long count) {
#ifdef BY_HAND
  minimal<<<static_cast<unsigned>((count + 255) / 256), 256>>>(a, b, out, count);
  return cudaGetLastError();
#else
  return lockstep::transform(cuda::std::tuple{a, b}, out, count, lockstep::compact{heavy{}});
#endif
}
