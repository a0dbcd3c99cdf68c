// Ways for an op to read memory that a compiler takes for constant, and so feels free to read
// early.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace test {

/// The toolkit writes this overload as assembly that claims to touch no memory.
struct through_half_ldg {
  using stored = __half;
  __device__ static float read(const stored* from) { return __half2float(__ldg(from)); }
};

struct through_float_ldg {
  using stored = float;
  __device__ static float read(const stored* from) { return __ldg(from); }
};

struct through_restrict {
  using stored = float;
  __device__ static float read(const stored* __restrict__ from) { return *from; }
};

struct through_pure_assembly {
  using stored = float;
  __device__ static float read(const stored* from) {
    float value = 0;
    asm("ld.global.ca.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
  }
};

struct through_pure_call {
  using stored = float;
  __device__ __attribute__((noinline, const)) static float read(const stored* from) {
    return __ldg(from);
  }
};

/// Multiplies by a value that it reads for itself.
template <class Reader>
struct scaled {
  const typename Reader::stored* scale;
  __device__ float operator()(float x = 1) const { return x * Reader::read(scale); }
};

struct scaled_by_texture {
  cudaTextureObject_t scale;
  __device__ float operator()(float x = 1) const { return x * tex1Dfetch<float>(scale, 0); }
};

/// An iterator that gives every item one value, which it reads whenever it is copied on the device.
struct reads_when_copied {
  const float* from;
  float value = 0;

  explicit reads_when_copied(const float* source) : from(source) {}
  __host__ __device__ reads_when_copied(const reads_when_copied& other) : from(other.from) {
#ifdef __CUDA_ARCH__
    value = __ldg(from);
#endif
  }
  reads_when_copied& operator=(const reads_when_copied&) = delete;

  __device__ float operator*() const { return value; }
  __device__ float operator[](std::int64_t /*i*/) const { return value; }
};

} // namespace test
