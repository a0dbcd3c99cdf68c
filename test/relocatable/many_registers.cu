// For far_call.cu: a function that takes nearly all the registers that a thread can have.

/// 240 times `*x`.
__device__ int sum_of_copies(const volatile int* x) {
  constexpr int copies = 240;
  int held[copies];
#pragma unroll
  for (int k = 0; k < copies; ++k) {
    held[copies - 1 - k] = *x;
  }
  // The chain starts with the last load, so all values are alive at once.
  const int zero = *x - held[0];
  int total = 0;
#pragma unroll
  for (int k = 0; k < copies; ++k) { // NOLINT(modernize-loop-convert): that is not unrolled
    total = (total ^ zero) + held[k];
  }
  return total;
}
