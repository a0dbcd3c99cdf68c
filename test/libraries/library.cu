// Built into several shared libraries, each with the same instantiation for another architecture or
// version.
#include <lockstep/transform.cuh>

struct report_architecture {
  __device__ int operator()() const {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
  }
};

int ENTRY_POINT() {
  int* seen = nullptr;
  int architecture = -1;
  if (cudaMalloc(&seen, sizeof(int)) == cudaSuccess &&
      lockstep::generate(seen, 1, report_architecture{}).ok()) {
    cudaMemcpy(&architecture, seen, sizeof(int), cudaMemcpyDeviceToHost);
  }
  cudaFree(seen);
  return LOCKSTEP_VERSION_MAJOR == 99 ? -architecture : architecture;
}
