// With PORTABLE_CLUSTERS set, the tests see a GPU whose clusters have at most 8 blocks. In larger
// ones, the synccheck of CUDA 13.0 reports a missing wait at any kernel's mbarrier, and ends the
// program. The linker sends the tests' query here.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
extern "C" cudaError_t
__real_cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                            const cudaLaunchConfig_t* config);

extern "C" cudaError_t
__wrap_cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                            const cudaLaunchConfig_t* config) {
  const cudaError_t code = __real_cudaOccupancyMaxPotentialClusterSize(blocks, kernel, config);
  if (code == cudaSuccess && std::getenv("PORTABLE_CLUSTERS") != nullptr) {
    *blocks = std::min(*blocks, 8);
  }
  return code;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
