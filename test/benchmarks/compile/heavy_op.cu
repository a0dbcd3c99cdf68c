// An op of some thousand instructions, in a minimal kernel or through the interface that a macro
// picks. Every variant has the tuple header, as a program with several operands would.
#include <cuda/std/tuple>

#if defined(WITH_CUB)
#  include <cub/device/device_transform.cuh>
#elif !defined(BY_HAND)
#  include <lockstep/transform.cuh>
#endif

struct heavy {
  __device__ __forceinline__ float operator()(float a, float b) const {
#pragma unroll
    for (int k = 1; k <= 48; ++k) {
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
#if defined(BY_HAND)
  minimal<<<static_cast<unsigned>((count + 255) / 256), 256>>>(a, b, out, count);
  return cudaGetLastError();
#elif defined(WITH_CUB)
  return cub::DeviceTransform::Transform(cuda::std::tuple{a, b}, out, count, heavy{});
#elif defined(WITH_COMPACT)
  return lockstep::transform(cuda::std::tuple{a, b}, out, count, lockstep::compact{heavy{}});
#else
  return lockstep::transform(cuda::std::tuple{a, b}, out, count, heavy{});
#endif
}
