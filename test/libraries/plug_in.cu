// A library that sums with default scratch, and is then unloaded.
#include <lockstep/transform.cuh>

extern "C" int add_ones(int* total, cudaStream_t stream) {
  return lockstep::fill(lockstep::sum_to{total}, 1 << 20, 1, stream);
}
