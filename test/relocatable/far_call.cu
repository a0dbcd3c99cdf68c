// An op that calls a function in another file, whose registers the linker holds against the kernel.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

__device__ int sum_of_copies(const volatile int* x);

namespace test::far_call {

struct scale {
  const int* factor;
  __device__ int operator()(int x) const { return x * sum_of_copies(factor); }
};

TEST_CASE("an op may call a function that uses every register", "[flat]") {
  const buffer<on_device, int> one({1});
  const scale op{one.data()};
  // The larger count would otherwise get blocks of 384.
  for (const int n : {1001, 2000001}) {
    const buffer<on_device, int> in(iota(n));
    const buffer<on_device, int> out(iota(n));
    for (const int threads : {0, 384}) {
      const lockstep::tuned where{nullptr, threads};
      require_ok(lockstep::transform(in.data(), out.data(), n, op, where));
      require_holds(out, tabulate<int>(n, [](int i) { return 240 * i; }));
      require_ok(
          lockstep::transform(lockstep::position{1}, out.data(), n, lockstep::compact{op}, where));
      require_holds(out, tabulate<int>(n, [](int i) { return 240 * (i + 1); }));
    }
  }
}

} // namespace test::far_call
