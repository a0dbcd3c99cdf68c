// Indices, bits and atomic sums among streams and graphs.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

#include <cuda_fp16.h>

namespace test::indexed_streams {
using words = buffer<on_device, u32>;
using lockstep::view;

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

TEST_CASE("halves are added atomically in a graph", "[indexed]") {
  const stream own;
  const buffer<on_device, __half> ones(std::vector<__half>(800, 1.0F));
  const buffer<on_device, __half> sums(std::vector<__half>(8, 1.0F));
  const graph add(own, [&] {
    check(lockstep::transform_strided(
        view(ones.data(), {100, 8}),
        lockstep::atomic_add{view(sums.data(), {8}).broadcast_to({100, 8})}, identity{}, own));
  });
  add.replay();
  add.replay();
  require_holds(sums, std::vector<__half>(8, 201.0F));
}

} // namespace test::indexed_streams
