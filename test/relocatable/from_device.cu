// DeviceTransform called by a kernel. Built as relocatable device code.
#include "../support/mix.hpp"

#include <lockstep/device_transform.cuh>

namespace test::from_device {

__global__ void launch_from_device(int* a, int* b, int count, int* codes) {
  codes[0] = lockstep::DeviceTransform::Fill(b, count, 1);
  codes[1] =
      lockstep::DeviceTransform::Transform(tuple{a, b}, tuple{a, b}, count, sum_and_difference{});
  codes[2] =
      lockstep::DeviceTransform::Transform(tuple{a, b}, tuple{a, a}, count, sum_and_difference{});
}

TEST_CASE("a kernel may launch a transform", "[facade][nested launch]") {
  constexpr int n = 70001;
  for (const int offset : {0, 1}) {
    const buffer<on_device, int> a(iota(n), offset);
    const buffer<on_device, int> b(iota(n));
    const buffer<on_device, int> codes({-1, -1, -1});
    launch_from_device<<<1, 1>>>(a.data(), b.data(), n, codes.data());
    require_holds(codes, {cudaSuccess, cudaSuccess, cudaErrorInvalidValue});
    require_holds(a, iota(n, 1));
    require_holds(b, iota(n, -1));
  }
}

__global__ void reduce_from_device(lockstep::sum_to<int*> total, int* code) {
  *code = lockstep::DeviceTransform::Fill(total, 70001, 1);
}

TEST_CASE("only the host may launch a reduction", "[facade][nested launch]") {
  const buffer<on_device, int> results({5, -1});
  const lockstep::sum_to total{results.data()};
  reduce_from_device<<<1, 1>>>(total, results.data() + 1);
  require_holds(results, {5, cudaErrorInvalidValue});
  check(lockstep::DeviceTransform::Fill(total, 70001, 1));
  require_holds(results, {70001, cudaErrorInvalidValue});
}

} // namespace test::from_device
