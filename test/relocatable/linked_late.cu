// Compiled for lto_80, and linked for sm_90: its kernels look new enough to overlap, but have no
// wait.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

void queue_late_write(int* data, int count, int value, cudaStream_t stream);

namespace test::linked_late {

TEST_CASE("a kernel that was linked for a newer GPU keeps stream order", "[streams]") {
  constexpr int count = 4099;
  const stream own;
  const buffer<on_device, int> in(iota(count));
  const buffer<on_device, int> out(iota(count));
  for (const int value : {1, 2, 3}) {
    queue_late_write(in.data(), count, value, own);
    require_ok(lockstep::transform(in.data(), out.data(), count, identity{}, own));
    require_holds(out, std::vector<int>(count, value));
  }
}

} // namespace test::linked_late
