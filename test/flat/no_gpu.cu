// Run with every GPU hidden.
#include <lockstep/transform.cuh>

#include <cstdio>

int main() {
  int stand_in = 5;
  for (int attempt = 0; attempt < 2; ++attempt) {
    const lockstep::status result = lockstep::fill(&stand_in, 1, 7);
    std::printf("%s\n", result.message());
    if (result.ok() || result == cudaErrorInvalidValue || stand_in != 5) {
      return 1;
    }
  }
  // The same program can still use the CPU, and an op that only the CPU can run.
  const auto host_only = [] { return std::puts("on the CPU") >= 0 ? 7 : 0; };
  return lockstep::generate(&stand_in, 1, host_only, lockstep::host).ok() && stand_in == 7 ? 0 : 1;
}
