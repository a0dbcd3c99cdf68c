// A mistake in the data fails an assertion on the GPU, which ends the context. So each is made in a
// process of its own: faults MISTAKE
#define NDEBUG
#include <lockstep/lockstep.cuh>

#include <cstdio>
#include <string>

namespace {
using lockstep::view;

struct same {
  __device__ int operator()(int x, int /*total*/ = 0) const { return x; }
};

/// `memory` has a table of four ints, a row, and two indices.
lockstep::status make(const std::string& mistake, int* memory) {
  const auto taken = view(memory, {4}).take(0, memory + 6, 2);
  const view row(memory + 4, {2});
  if (mistake == "gather") {
    return lockstep::transform_strided(taken, row, same{});
  }
  if (mistake == "scatter") {
    return lockstep::transform_strided(row, taken, lockstep::compact{same{}});
  }
  if (mistake == "rows") {
    return lockstep::transform_rows(taken, row, lockstep::row_max{same{}},
                                    lockstep::compact{same{}});
  }
  if (mistake == "folded") {
    return lockstep::transform_strided(taken, lockstep::sum_to{view(memory + 4, {1})},
                                       lockstep::compact{same{}});
  }
  if (mistake == "scanned" || mistake == "walked") { // the offsets 3 and 4 on an axis of 1
    const int width = mistake == "walked" ? 2 : 1;
    const lockstep::per_segment sums{lockstep::segments{0, memory + 6, 1},
                                     view(memory + 4, {1, width})};
    return lockstep::transform_strided(view(memory, {1, width}), lockstep::sum_to{sums}, same{});
  }
  return lockstep::transform_strided(row, lockstep::sum_to{memory}.then(same{}),
                                     lockstep::compact{same{}});
}

} // namespace

int main(int /*argc*/, char** argv) {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("skipped: no GPU");
    return 4;
  }
  const int values[] = {1, 2, 3, 4, INT32_MAX, INT32_MAX, 3, 4};
  int* memory = nullptr;
  return cudaMalloc(&memory, sizeof values) == cudaSuccess &&
                 cudaMemcpy(memory, values, sizeof values, cudaMemcpyDefault) == cudaSuccess &&
                 make(argv[1], memory).ok() && cudaDeviceSynchronize() == cudaErrorAssert
             ? 0
             : 1;
}
