// Streams, graphs, threads and stream order.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#if __has_include(<cuda/stream>)
#  include <cuda/stream>
#else
#  define LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE
#  include <cuda/stream_ref>
#endif

#include <atomic>
#include <thread>

namespace test::flat_streams {
using ints = buffer<on_device, int>;

constexpr int n = 70001;

struct add_one {
  __device__ int operator()(int x) const { return x + 1; }
};

TEST_CASE("the first call ever may be captured, as one node", "[streams]") {
  const ints data(iota(n));
  const stream own;
  lockstep::status result;
  const graph once(own, [&] {
    result = lockstep::transform(
        data.data(), data.data(), n, [] __device__(int x) { return x + 2; }, own);
  });
  require_ok(result);
  REQUIRE(once.nodes() == 1);
  require_holds(data, iota(n));
  once.replay();
  once.replay();
  require_holds(data, iota(n, 4));
}

TEST_CASE("every way to name a stream runs on that stream, and a count of 0 launches nothing",
          "[streams]") {
  const ints data(iota(n));
  const stream own;
  int* const p = data.data();
  const graph captured(own, [&] {
    check(lockstep::transform(p, p, n, add_one{}, own));
    check(lockstep::transform(p, p, n, add_one{}, static_cast<cudaStream_t>(own)));
    check(
        lockstep::transform(p, p, n, add_one{}, cuda::stream_ref{static_cast<cudaStream_t>(own)}));
    check(lockstep::transform(p, p, n, add_one{}, lockstep::tuned{own, 64, 8, true}));
    check(lockstep::transform(p, p, 0, add_one{}, own));
  });
  REQUIRE(captured.nodes() == 4);
  captured.replay();
  require_holds(data, iota(n, 4));
  require_ok(lockstep::transform(p, p, n, add_one{}));
  require_ok(lockstep::transform(p, p, n, add_one{}, 0)); // NOLINT(modernize-use-nullptr)
  require_ok(lockstep::transform(p, p, n, add_one{}, cudaStreamPerThread));
  require_holds(data, iota(n, 7));
  require_refusal(lockstep::transform(p, p, n, add_one{}, lockstep::tuned{own, 48}),
                  "block_threads must be a multiple of 32, up to 384");
  require_refusal(lockstep::transform(p, p, n, add_one{}, lockstep::tuned{own, 0, -1}),
                  "items_per_thread must be 0 to 65536");
}

TEST_CASE("a graph replays with the count that is in memory then", "[streams]") {
  const ints data(std::vector<int>(n, 0));
  const ints count({0});
  const stream own;
  const graph step(own, [&] {
    check(lockstep::transform(data.data(), data.data(), lockstep::device_count{count.data(), n},
                              add_one{}, own));
  });
  for (const int items : {5, 3000, n + 9}) {
    count.write({items});
    step.replay();
  }
  require_holds(data, tabulate<int>(n, [](int i) { return i < 5 ? 3 : i < 3000 ? 2 : 1; }));
}

__global__ void write_late(int* data, int count, int value) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (const long long start = clock64(); clock64() - start < 400'000;) {
  }
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) {
    data[i] = value;
  }
}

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

TEST_CASE("eight threads make their first call at the same moment", "[streams]") {
  const ints data(iota(8 * n));
  const stream streams[8];
  std::atomic<int> waiting{8};
  std::atomic<int> failures{0};
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int k = 0; k < 8; ++k) {
    threads.emplace_back([&, k] {
      for (--waiting; waiting > 0;) {
      }
      int* const own = data.data() + int64_t{k} * n;
      failures += lockstep::transform(tuple{own, own, own}, own, n, sum{}, streams[k]).ok() ? 0 : 1;
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  REQUIRE(failures == 0);
  require_holds(data, tabulate<int>(int64_t{8} * n, [](int i) { return 3 * i; }));
}

TEST_CASE("the caller's pending error is left alone", "[streams][provokes errors]") {
  const ints data(iota(n));
  REQUIRE(cudaSetDevice(12345) == cudaErrorInvalidDevice);
  require_ok(lockstep::transform(data.data(), data.data(), n, add_one{}));
  REQUIRE(cudaGetLastError() == cudaErrorInvalidDevice);
  require_holds(data, iota(n, 1));
}

} // namespace test::flat_streams
