// Stream order for __constant__ memory. In a file of its own: beside a constant no call starts
// early, which would leave nothing to test in stream_order.cu.
#include "../support/write_late.cuh"
#include "fresh_scale.cuh"

namespace test::constant_order {

__constant__ float constant_scale;

struct scaled_by_constant {
  __device__ float operator()(float x = 1) const { return x * constant_scale; }
};

TEST_CASE("an op sees what the kernel before it wrote to a constant", "[streams]") {
  const stream own;
  void* scale = nullptr;
  check(cudaGetSymbolAddress(&scale, constant_scale));
  require_fresh_scale(own, scaled_by_constant{}, [&](float value) {
    write_late<<<1, 32, 0, own>>>(static_cast<float*>(scale), 1, value);
  });
}

} // namespace test::constant_order
