// A call may start before the kernel ahead of it ends. It must see all that this kernel writes.
#include "../support/hidden_loads.cuh"
#include "../support/write_late.cuh"
#include "fresh_scale.cuh"

namespace test::stream_order {
using ints = buffer<on_device, int>;

struct add_one {
  __device__ int operator()(int x) const { return x + 1; }
};

TEST_CASE("a transform waits for a producer that released it early", "[streams]") {
  constexpr int count = 4099;
  const stream own;
  // The offsets pick the direct, shifted and staged routes.
  for (const auto& [from, second] : {std::pair{0, 0}, std::pair{1, 0}, std::pair{1, 2}}) {
    const ints in(std::vector<int>(count, 0), from);
    const ints sums(iota(count));
    const ints differences(iota(count), second);
    for (const int value :
         {1, 2, 3}) { // the first round loads the kernel, which takes longer than the producer
      write_late<<<1, 256, 0, own>>>(in.data(), count, value);
      require_ok(lockstep::transform(tuple{in.data(), in.data()},
                                     tuple{sums.data(), differences.data()}, count,
                                     sum_and_difference{}, own));
      require_holds(sums, std::vector<int>(count, 2 * value));

      write_late<<<1, 256, 0, own>>>(in.data(), 1, 10 * value);
      require_ok(
          lockstep::transform(lockstep::scalar{in.data()}, sums.data(), count, identity{}, own));
      require_holds(sums, std::vector<int>(count, 10 * value));

      write_late<<<1, 256, 0, own>>>(in.data(), 1, value);
      require_ok(lockstep::fill(sums.data(), lockstep::device_count{in.data(), count}, -1, own));
      require_holds(sums, tabulate<int>(count, [&](int i) { return i < value ? -1 : 10 * value; }));
    }
  }
}

TEST_CASE("a chain of dependent calls keeps stream order", "[streams]") {
  constexpr int count = 1 << 20;
  const ints a(iota(count));
  const ints b(iota(count), 1);
  const stream own;
  for (int round = 0; round < 50; ++round) {
    require_ok(lockstep::transform(a.data(), b.data(), count, add_one{}, own));
    require_ok(lockstep::transform(b.data(), a.data(), count, add_one{},
                                   lockstep::tuned{own, 0, 0, true}));
  }
  require_holds(a, iota(count, 100));
}

TEMPLATE_TEST_CASE("an op sees what the kernel before it wrote, however it reads", "[streams]",
                   through_half_ldg, through_pure_assembly, through_pure_call) {
  using stored = typename TestType::stored;
  const stream own;
  const buffer<on_device, stored> scale({stored{0.0F}});
  require_fresh_scale(own, scaled<TestType>{scale.data()}, [&](float value) {
    write_late<<<1, 32, 0, own>>>(scale.data(), 1, stored{value});
  });
}

TEST_CASE("an op sees what the kernel before it wrote to a texture", "[streams]") {
  const stream own;
  const floats scale({0});
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = scale.data();
  resource.res.linear.desc = cudaCreateChannelDesc<float>();
  resource.res.linear.sizeInBytes = sizeof(float);
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  require_fresh_scale(own, scaled_by_texture{texture},
                      [&](float value) { write_late<<<1, 32, 0, own>>>(scale.data(), 1, value); });
  check(cudaDestroyTextureObject(texture));
}

TEST_CASE("an iterator is not copied before the kernel ahead has ended", "[streams]") {
  const stream own;
  const floats source({0});
  const floats copies(std::vector<float>(999, 0));
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    write_late<<<1, 32, 0, own>>>(source.data(), 1, value);
    require_ok(
        lockstep::transform(reads_when_copied{source.data()}, copies.data(), 999, identity{}, own));
    require_holds(copies, std::vector<float>(999, value));
  }
}

} // namespace test::stream_order
