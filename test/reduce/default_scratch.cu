// Default scratch works wherever a workspace does: in graphs of every kind, and with memory full.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>
#include <lockstep/transform_rows.cuh>

namespace test::default_scratch {
using ints = buffer<on_device, int>;
using lockstep::compact;

constexpr int n = 1 << 20;

struct row_total {
  __device__ int operator()(int /*x*/, int total) const { return total; }
};

/// A reduction and a very long row, which each take scratch, and each count the ones.
struct counting {
  ints ones{std::vector<int>(n, 1)};
  ints counts{{0, 0}};
  stream own;

  void queue() const {
    check(lockstep::transform(ones.data(), lockstep::sum_to{counts.data()}, n, compact{identity{}},
                              own));
    check(lockstep::transform_rows(lockstep::view(ones.data(), {n}),
                                   lockstep::per_row{lockstep::view(counts.data() + 1, {1})},
                                   lockstep::row_sum{identity{}}, compact{row_total{}}, own));
  }

  [[nodiscard]] cudaGraph_t capture() const {
    cudaGraph_t made = nullptr;
    check(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal));
    queue();
    check(cudaStreamEndCapture(own, &made));
    return made;
  }

  /// Destroys each as soon as it may.
  void require_counts(cudaGraph_t made, int instances = 1) const {
    std::vector<cudaGraphExec_t> all(static_cast<size_t>(instances));
    for (cudaGraphExec_t& instance : all) {
      check(cudaGraphInstantiate(&instance, made));
    }
    check(cudaGraphDestroy(made));
    for (cudaGraphExec_t instance : all) {
      queue(); // which frees what no graph needs
      counts.write({0, 0});
      check(cudaGraphLaunch(instance, own));
      check(cudaGraphExecDestroy(instance));
      require_holds(counts, {n, n});
    }
  }
};

TEST_CASE("a captured call can be instantiated twice, cloned and nested", "[reduce]") {
  const counting work;
  work.require_counts(work.capture(), 2);

  cudaGraph_t original = work.capture();
  cudaGraph_t clone = nullptr;
  cudaGraph_t parent = nullptr;
  cudaGraphNode_t child = nullptr;
  check(cudaGraphClone(&clone, original));
  check(cudaGraphCreate(&parent, 0));
  check(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, original));
  check(cudaGraphDestroy(original));
  work.require_counts(clone);
  work.require_counts(parent);
}

#if CUDART_VERSION >= 13000
TEST_CASE("a captured call can be the body of a conditional node", "[reduce][conditional]") {
  const counting work;
  cudaGraph_t parent = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNodeParams choice{};
  choice.type = cudaGraphNodeTypeConditional;
  choice.conditional.type = cudaGraphCondTypeIf;
  choice.conditional.size = 1;
  check(cudaGraphCreate(&parent, 0));
  check(cudaGraphConditionalHandleCreate(&choice.conditional.handle, parent, 1,
                                         cudaGraphCondAssignDefault));
  check(cudaGraphAddNode(&node, parent, nullptr, nullptr, 0, &choice));
  check(cudaStreamBeginCaptureToGraph(work.own, choice.conditional.phGraph_out[0], nullptr, nullptr,
                                      0, cudaStreamCaptureModeGlobal));
  work.queue();
  check(cudaStreamEndCapture(work.own, nullptr));
  work.require_counts(parent);
}
#endif

size_t free_bytes() {
  size_t free = 0;
  size_t all = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemGetInfo(&free, &all));
  return free;
}

TEST_CASE("graphs that have been destroyed give their scratch back", "[whole device]") {
  const counting work;
  work.require_counts(work.capture());
  const size_t before = free_bytes();
  for (int round = 0; round < 5000; ++round) {
    check(cudaGraphDestroy(work.capture()));
  }
  REQUIRE(free_bytes() + (16 << 20) > before);
}

// Run alone, it finds the pool empty.
TEST_CASE("with memory full, a call does without scratch", "[whole device][provokes errors]") {
  const counting work;
  const ints few({1, 0});
  check(lockstep::transform(few.data(), lockstep::sum_to{few.data() + 1}, 1, compact{identity{}}));
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> hoard;
  for (size_t bytes = free_bytes(); bytes >= 4 << 20;) {
    if (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess) {
      hoard.emplace_back(memory, cudaFree);
    } else {
      bytes /= 2;
    }
  }
  REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
  work.queue();
  REQUIRE(cudaPeekAtLastError() == cudaSuccess);
  require_holds(work.counts, {n, n});
}

} // namespace test::default_scratch
