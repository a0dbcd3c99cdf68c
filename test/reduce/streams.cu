// The scratch of reductions among streams, graphs and threads, and lambdas in their rules.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

#include <future>

namespace test::reduce_streams {
using ints = buffer<on_device, int>;
using lockstep::compact;
using lockstep::sum_to;
using lockstep::view;

constexpr int n = 1 << 20;

struct times {
  int factor;
  __device__ int operator()(int x) const { return factor * x; }
};

/// Adds `factor * n` to `*total`, in two kernels.
template <class Where>
lockstep::status add_up(const ints& ones, int* total, int factor, const Where& where) {
  return lockstep::transform(ones.data(), sum_to{total}.accumulate(), n, compact{times{factor}},
                             where);
}

TEST_CASE("the first reduction ever may be captured, and replayed", "[reduce]") {
  const ints ones(std::vector<int>(n, 1));
  const ints totals({0, 0});
  const buffer<on_device, char> garbage(random(1).elements<char>(100'000));
  const stream own;
  const graph pooled(own, [&] { check(add_up(ones, totals.data(), 1, own)); });
  const graph within(own, [&] {
    check(add_up(ones, totals.data() + 1, 2, lockstep::workspace{own, garbage.data(), 100'000}));
  });
  REQUIRE(within.nodes() == 2); // and none allocates
  require_holds(totals, {0, 0});
  for (int run = 0; run < 2; ++run) {
    pooled.replay();
    within.replay();
  }
  require_holds(totals, {2 * n, 4 * n});
}

TEST_CASE("threads reduce on their own streams, while another captures", "[reduce]") {
  const ints ones(std::vector<int>(n, 1));
  const ints totals(std::vector<int>(7, 0));
  const stream streams[7];
  const graph captured(streams[6], [&] {
    check(add_up(ones, totals.data() + 6, 1, streams[6]));
    std::vector<std::future<void>> threads;
    threads.reserve(6);
    for (int k = 0; k < 6; ++k) {
      threads.push_back(std::async(std::launch::async, [&, k] {
        for (int call = 0; call < 10; ++call) {
          check(add_up(ones, totals.data() + k, k, streams[k]));
        }
      }));
    }
    for (std::future<void>& thread : threads) {
      thread.get();
    }
  });
  captured.replay();
  require_holds(totals, tabulate<int>(7, [](int k) { return k < 6 ? 10 * k * n : n; }));
}

TEST_CASE("a reduction waits for the kernel before it, and is waited for", "[reduce]") {
  const ints data(std::vector<int>(n, 0));
  const ints totals(std::vector<int>(4, 0));
  const buffer<on_device, char> scratch{std::vector<char>(1 << 20)};
  const stream own;
  const lockstep::workspace where{own, scratch.data(), 1 << 20};
  for (const int value : {3, 5}) { // the first round loads the kernels
    write_late<<<1, 1024, 0, own>>>(data.data(), n, value);
    check(lockstep::transform_strided(view(data.data(), {n / 2, 2}),
                                      sum_to{view(totals.data(), {1, 2})}, compact{times{1}},
                                      where));
    check(lockstep::transform(totals.data(), totals.data() + 2, 2, compact{times{2}}, where));
    require_holds(totals, {value * n / 2, value * n / 2, value * n, value * n});
  }
}

TEST_CASE("the device's own pool is left alone", "[reduce]") {
  const ints ones(std::vector<int>(n, 1));
  const ints total({0});
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  require_ok(add_up(ones, total.data(), 1, cudaStreamPerThread));
  require_holds(total, {n});
  for (const cudaMemPoolAttr attribute :
       {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrUsedMemHigh}) {
    u64 value = 1;
    check(cudaMemPoolGetAttribute(pool, attribute, &value));
    REQUIRE(value == 0);
  }
}

TEST_CASE("reductions go on after the device is reset", "[reduce][provokes errors]") {
  for (int round = 0; round < 2; ++round) {
    {
      const ints ones(std::vector<int>(n, 1));
      const ints total({0});
      require_ok(add_up(ones, total.data(), 1, cudaStreamLegacy));
      require_holds(total, {n});
    }
    check(cudaDeviceReset());
  }
}

TEST_CASE("lambdas that capture may combine and finish totals", "[reduce]") {
  const ints values(iota(n));
  const buffer<on_device, double> totals({0, 0});
  const int modulus = random(1).between(900'000, 1'000'000);
  const double scale = modulus / 4.0;
  const auto add = [modulus] __host__ __device__(int a, int b) { return (a + b) % modulus; };
  require_ok(lockstep::transform(
      values.data(),
      tuple{lockstep::reduce_to{totals.data(), add, 0}.then(
                [scale] __device__(int total) { return scale * total; }),
            lockstep::max_to{totals.data() + 1}.then([] __device__(double top) { return -top; })},
      n, compact{[] __device__(int x) { return tuple{x, x}; }}));
  require_holds(totals, {scale * static_cast<double>(int64_t{n} * (n - 1) / 2 % modulus), 1.0 - n});
}

} // namespace test::reduce_streams
