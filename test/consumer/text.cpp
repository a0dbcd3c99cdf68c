// Has NVRTC find the headers of the copy that this program was built with. That needs no GPU.
#ifdef VENDORED
#  include "third_party/elementwise/nvrtc.hpp"
#else
#  include <lockstep/nvrtc.hpp>
#endif

#include <cstdio>

int main() {
  namespace detail = lockstep::detail;
  const lockstep::nvrtc_op op("static_assert(CCCL_VERSION == " + std::to_string(CCCL_VERSION) +
                              "); int op() { return 42; }");
  const detail::compilation made = detail::compile(*detail::text_access::source_of(op), {}, 75);
  std::fputs(made.log.c_str(), stderr);

  int* on_device = nullptr;
  int value = 0;
  if (cudaMalloc(reinterpret_cast<void**>(&on_device), sizeof(int)) != cudaSuccess) {
    return made.result.ok() ? 0 : 1;
  }
  const bool ok = lockstep::generate(on_device, 1, op).ok() &&
                  cudaMemcpy(&value, on_device, sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess;
  return ok && value == 42 ? 0 : 1;
}
