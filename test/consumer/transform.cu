#ifdef VENDORED
#  include "third_party/elementwise/lockstep.cuh"
#else
#  include <lockstep/lockstep.cuh>
#endif

#ifdef EXPECTED_CCCL
static_assert(CCCL_VERSION / 1000 == EXPECTED_CCCL, "not the CCCL that the consumer chose");
#endif

int main() {
  int* on_device = nullptr;
  int value = 0;
  if (cudaMalloc(&on_device, sizeof(int)) != cudaSuccess) {
    return lockstep::fill(&value, 1, 42, lockstep::host).ok() && value == 42 ? 0 : 1;
  }
  const bool ok = lockstep::fill(on_device, 1, 42).ok() &&
                  cudaMemcpy(&value, on_device, sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess;
  return ok && value == 42 ? 0 : 1;
}
