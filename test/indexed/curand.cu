// random_bits beside cuRAND's device generator.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"

#include <lockstep/transform.cuh>

#include <curand_kernel.h>

namespace test::indexed_curand {
using words = buffer<on_device, u32>;

__global__ void draw(u32* out, int count, u64 seed, u64 sequence) {
  curandStatePhilox4_32_10_t state;
  curand_init(seed, sequence, 0, &state);
  for (int i = 0; i < count; ++i) {
    out[i] = curand(&state);
  }
}

TEST_CASE("random bits are cuRAND's, for the sequence number at each replay", "[indexed]") {
  constexpr int count = 5003;
  constexpr u64 seed = 0xFEDC'BA98'7654'3210;
  const stream own;
  const words found(iota<u32>(count), 1);
  const words expected(iota<u32>(count));
  const buffer<on_device, u64> sequence({0});
  for (const u64 number : {u64{1}, u64{2}, ~u64{0}}) { // the first round loads the kernels
    const auto work = [&] {
      write_late<<<1, 32, 0, own>>>(sequence.data(), 1, number);
      check(lockstep::transform(lockstep::random_bits{seed, sequence.data()}, found.data(), count,
                                identity{}, own));
    };
    number <= 2 ? work() : graph(own, work).replay();
    draw<<<1, 1, 0, own>>>(expected.data(), count, seed, number);
    require_holds(found, expected.read());
  }
}

} // namespace test::indexed_curand
