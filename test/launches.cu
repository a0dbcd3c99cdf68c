// What launches assume of CUDA: graph updates, green contexts, shared memory and reachable memory.
#include "support/mix.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/lockstep.cuh>

#include <cuda.h>

namespace test::launches {
using floats = buffer<on_device, float>;
using lockstep::compact;
using lockstep::view;

/// Declares shared memory of its own, as a look-up table would.
template <size_t Floats>
struct roomy {
  __device__ float operator()(float x, float sum = 0) const {
    __shared__ volatile float own[Floats];
    float const result = x + sum;
    own[Floats - 1 - threadIdx.x] = result;
    return own[Floats - 1 - threadIdx.x];
  }
};

/// Rows of ones, each of which gets its sum added.
struct rows_of_ones {
  int length;
  int rows = 3;
  floats x{std::vector<float>(static_cast<size_t>(rows * length), 1)};
  floats y{std::vector<float>(static_cast<size_t>(rows * length))};

  template <class Where>
  void queue(Where&& on) const {
    require_ok(lockstep::transform_rows(view(x.data(), {rows, length}),
                                        view(y.data(), {rows, length}),
                                        lockstep::row_sum{identity{}}, roomy<4096>{}, on));
  }

  void require_all(int value) const {
    require_holds(y, tabulate<float>(rows * length, [value](int) { return value; }));
  }
};

TEST_CASE("a graph with clusters can be updated by one without", "[rows]") {
  const stream own;
  const rows_of_ones clustered{200'000};
  lockstep::dry_run plan;
  clustered.queue(plan);
  if (plan.text().find("clusters") == std::string::npos) {
    SKIP("this code has no clusters");
  }
  // The first inherits the clusters, with a kernel that has never had any.
  for (const auto& [length, rows] :
       {std::pair{256, 3001}, {256, 3}, {5000, 3}, {40'000, 3}, {5000, 333}}) {
    const rows_of_ones other{length, rows};
    const graph updated(own, [&] { clustered.queue(own); });
    updated.update(graph(own, [&] { other.queue(own); }));
    updated.replay();
    other.require_all(length + 1);
  }
}

TEST_CASE("an op may declare shared memory", "[rows]") {
  for (const int length : {4096, 8192, 9984, 12'000, 100'000}) {
    const rows_of_ones rows{length, 300};
    rows.queue(nullptr);
    rows.require_all(length + 1);
  }

  constexpr int n = 300;
  const floats x(iota<float>(n * n));
  const floats y(iota<float>(n * n));
  require_ok(lockstep::transform_strided(view(x.data(), {n, n}).permute({1, 0}),
                                         view(y.data(), {n, n}), roomy<4096>{}));
  require_holds(y, tabulate<float>(n * n, [](int i) { return i % n * n + i / n; }));
}

#if CUDART_VERSION >= 13000
#  define DRIVER(name) driver_function<decltype(name)>(#name)

template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &found, CUDART_VERSION, cudaEnableDefault));
  return reinterpret_cast<Function*>(found);
}

TEST_CASE("long rows fit their clusters to a green context", "[rows][green]") {
  const rows_of_ones rows{200'000};
  CUdevResource all{};
  CUdevResource few{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  CUstream narrow = nullptr;
  unsigned groups = 1;
  REQUIRE(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM) == 0);
  REQUIRE(DRIVER(cuDevSmResourceSplitByCount)(&few, &groups, &all, nullptr,
                                              CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING,
                                              8) == 0);
  REQUIRE(DRIVER(cuDevResourceGenerateDesc)(&description, &few, 1) == 0);
  REQUIRE(DRIVER(cuGreenCtxCreate)(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) == 0);
  REQUIRE(DRIVER(cuGreenCtxStreamCreate)(&narrow, context, CU_STREAM_NON_BLOCKING, 0) == 0);
  rows.queue(narrow);
  check(cudaStreamSynchronize(narrow));
  check(cudaStreamDestroy(narrow));
  REQUIRE(DRIVER(cuGreenCtxDestroy)(context) == 0);
  rows.require_all(200'001);
}
#endif

TEST_CASE("one element that the GPU cannot reach is refused", "[streams]") {
  const floats x({1, 2});
  int reads_any = 0;
  check(cudaDeviceGetAttribute(&reads_any, cudaDevAttrPageableMemoryAccess, 0));
  if (reads_any != 0) {
    SKIP("this GPU reaches all of the host's memory");
  }
  const std::string cause = " is in host memory that the GPU cannot reach";
  const compact<identity> same{};
  const lockstep::sum_to on_gpu{x.data() + 1};
  float local = 0;
  const int count = 1;
  float* const list = x.data();
  require_refusal(lockstep::transform(x.data(), lockstep::sum_to{&local}, 2, same),
                  "output 0" + cause);
  require_refusal(lockstep::transform(x.data(), lockstep::sum_to{&local}, 0, same),
                  "output 0" + cause);
  require_refusal(lockstep::transform(&local, on_gpu, 1, same), "input 0" + cause);
  require_refusal(lockstep::transform(lockstep::scalar{&local}, x.data(), 2, same),
                  "input 0" + cause);
  require_refusal(lockstep::fill(x.data(), lockstep::device_count{&count, 2}, 0),
                  "the count" + cause);
  require_refusal(lockstep::transform_strided(view(&local, {1}), view(x.data(), {2}), same),
                  "input 0" + cause);
  require_refusal(lockstep::transform_batched(lockstep::scalar{&local}, &list, &count, 1, same),
                  "input 0" + cause);
  require_holds(x, {1, 2});
}

TEST_CASE("pinned memory and a graph's own are within reach", "[streams]") {
  const floats x({1, 2});
  const stream own;
  float* pinned = nullptr;
  check(cudaMallocHost(&pinned, sizeof(float)));
  const graph sums(own, [&] {
    float* temporary = nullptr;
    check(cudaMallocAsync(&temporary, sizeof(float), own));
    require_ok(
        lockstep::transform(x.data(), lockstep::sum_to{temporary}, 2, compact{identity{}}, own));
    require_ok(
        lockstep::transform(lockstep::scalar{temporary}, pinned, 1, compact{identity{}}, own));
    check(cudaFreeAsync(temporary, own));
  });
  sums.replay();
  check(cudaStreamSynchronize(own));
  REQUIRE(*pinned == 3);
  check(cudaFreeHost(pinned));
}

} // namespace test::launches
