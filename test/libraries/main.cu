// Each library must run its own kernel. The one from another version negates its answer.
#include <cstdio>

int architecture_of_75();
int architecture_of_80();
int architecture_of_other_version();

int main() {
  int major = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) != cudaSuccess ||
      major < 8) {
    std::puts("skipped: no GPU of compute capability 8.0 or later");
    return 4;
  }
  return architecture_of_75() == 750 && architecture_of_80() == 800 &&
                 architecture_of_other_version() == -750
             ? 0
             : 1;
}
