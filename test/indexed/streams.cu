// Indices, bits and sequence numbers among streams and graphs, and cuRAND as the reference.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

#include <curand_kernel.h>

namespace test::indexed_streams {
using words = buffer<on_device, u32>;
using lockstep::view;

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

TEST_CASE("indices and bits are read after the kernel before has ended", "[indexed]") {
  constexpr int count = 999;
  const stream own;
  const words table(iota<u32>(8 * 4));
  const words written(iota<u32>(count));
  const words rows(iota<u32>(count * 4));
  const view all(rows.data(), {count, 4});
  for (const u32 value : {1U, 2U, 3U}) {
    write_late<<<1, 256, 0, own>>>(written.data(), count, value);
    check(lockstep::transform_strided(view(table.data(), {8, 4}).take(0, written.data(), count),
                                      all, identity{}, own));
    require_holds(rows, tabulate<u32>(count * 4, [&](int i) { return 4 * value + (i & 3); }));

    write_late<<<1, 256, 0, own>>>(written.data(), count, value * 0x1111'1111);
    check(lockstep::transform(lockstep::packed<4>(written.data()), rows.data(), count * 4,
                              identity{}, own));
    require_holds(rows, std::vector<u32>(count * 4, value));
  }
}

} // namespace test::indexed_streams
