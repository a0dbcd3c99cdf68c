// Streams, graphs and threads.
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

/// Holds more values at once than a block of 384 threads has registers for.
struct hungry {
  const volatile int* zero;

  __device__ int operator()(int x) const {
    constexpr int count = 190;
    int held[count];
#pragma unroll
    for (int k = 0; k < count; ++k) {
      held[count - 1 - k] = *zero;
    }
#pragma unroll
    for (int k = 0; k < count; ++k) { // NOLINT(modernize-loop-convert): that is not unrolled
      x = x * (held[k] + 1) + 1;
    }
    return x;
  }
};

TEST_CASE("an op with many registers gets blocks that can be launched", "[streams]") {
  const ints zero({0});
  const ints data(iota(n));
  const ints copied(iota(n - 1));
  const hungry op{zero.data()};
  for (const int threads : {0, 384}) {
    const lockstep::tuned where{nullptr, threads};
    require_ok(lockstep::transform(data.data(), data.data(), n, lockstep::compact{op}, where));
    require_ok(lockstep::transform(data.data(), data.data(), n, op, where));
    require_ok(lockstep::transform(data.data() + 1, copied.data(), n - 1, op, where));
  }
  require_holds(data, iota(n, 4 * 190));
  require_holds(copied, iota(n - 1, 5 * 190 + 1));
}

TEST_CASE("the caller's pending error is left alone", "[streams][provokes errors]") {
  const ints data(iota(n));
  REQUIRE(cudaSetDevice(12345) == cudaErrorInvalidDevice);
  require_ok(lockstep::transform(data.data(), data.data(), n, add_one{}));
  REQUIRE(cudaGetLastError() == cudaErrorInvalidDevice);
  require_holds(data, iota(n, 1));
}

} // namespace test::flat_streams
