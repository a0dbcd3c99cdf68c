// Elements that fit no access width, or the narrowest. Also built with -G and with -rdc=true.
#include "trial.hpp"

namespace test::flat_odd_sizes {

BACKEND_TEST("elements of 3, 5, 12, 32 and 1000 bytes, and over-aligned ones", "[flat]") {
  trial<TestType, types<blob<3>>, types<u8, u32>>::run_random(30);
  trial<TestType, types<u8, blob<5>>, types<blob<3>>>::run_random(30);
  trial<TestType, types<blob<12, 4>, blob<6, 2>>, types<blob<12, 4>>>::run_random(20, 9000);
  trial<TestType, types<blob<32, 32>>, types<blob<32, 32>>>::run_random(10, 3000);
  trial<TestType, types<blob<1000>, u8>, types<u16, blob<256, 256>>>::run_random(10, 1500);
}

BACKEND_TEST("results that are classes of one byte, as FP8 numbers are", "[flat]") {
  trial<TestType, types<u16>, types<blob<1>>>::run_random(30);
}

#ifdef __CUDACC__
__global__ void uses_three_bytes(char* out) {
  __shared__ char bytes[3];
  bytes[threadIdx.x] = *out;
  __syncthreads();
  *out = bytes[1];
}

TEST_CASE("other kernels' shared memory is unchanged", "[flat]") {
  require_gpu();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, uses_three_bytes));
  REQUIRE(attributes.sharedSizeBytes == 3);
}
#endif

} // namespace test::flat_odd_sizes
