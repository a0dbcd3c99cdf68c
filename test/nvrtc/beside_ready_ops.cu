// Ops as text in a file that a CUDA compiler builds.
#include "../support/buffer.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/nvrtc.hpp>

namespace test::beside_ready_ops {

const char* const text = "int op(int x) { return 3 * x; }";

struct thrice {
  __device__ int operator()(int x) const { return 3 * x; }
};

__global__ void empty_kernel() {}

/// Whether this file's code is for the GPU's own architecture, as that of a text always is.
bool is_native() {
  cudaFuncAttributes kernel{};
  cudaDeviceProp device{};
  check(cudaFuncGetAttributes(&kernel, empty_kernel));
  check(cudaGetDeviceProperties(&device, 0));
  return kernel.ptxVersion == 10 * device.major + device.minor;
}

TEST_CASE("text has the plan and the registers of the same op compiled ahead", "[nvrtc]") {
  constexpr int count = 20'000'000;
  const buffer<on_device, int> x(iota(count));
  if (!is_native()) {
    SKIP("this file was compiled for another architecture");
  }
  for (const int offset : {0, 1}) {
    lockstep::dry_run ahead(lockstep::tuned{nullptr, 64 * offset});
    lockstep::dry_run late = ahead;
    const auto call = [&](auto op, lockstep::dry_run& run) {
      require_ok(lockstep::transform(x.data() + offset, x.data() + count / 2, count / 3, op, run));
    };
    call(thrice{}, ahead);
    call(lockstep::nvrtc_op(text), late);
    CHECK(ahead.launches() == 1);
    CHECK(ahead.text() == late.text());
    CHECK((ahead.text().find(" x 64 threads") != std::string::npos) == (offset == 1));
  }
  require_holds(x, iota(count));
}

TEST_CASE("text runs a prepared batch", "[nvrtc]") {
  const buffer<on_device, int> x(iota(5000));
  const buffer<on_device, u64> storage(std::vector<u64>(100));
  int* const members[] = {x.data(), x.data() + 1001};
  const int sizes[] = {1001, 3999};
  lockstep::prepared_batch<int* const*, int* const*> batch;
  require_ok(lockstep::prepare_batch(batch, members, members, sizes, 2, storage.data(), 800));
  require_ok(lockstep::transform_batched(batch, lockstep::nvrtc_op(text)));
  require_holds(x, tabulate<int>(5000, [](int i) { return 3 * i; }));
}

} // namespace test::beside_ready_ops
