// What the two benchmarks of reductions share: a workspace, and the check of their totals.
#pragma once

#include "harness.cuh"

#include <lockstep/where.hpp>

#include <cuda/std/tuple>
#include <cuda_fp8.h>

namespace bench {

using fp8 = __nv_fp8_e4m3;

inline lockstep::workspace workspace_in(arena& memory) {
  constexpr std::size_t bytes = lockstep::workspace::full_speed_bytes;
  return {stream(), memory.take<char>(bytes), bytes};
}

/// Throws unless each `found[t]` is within 1e-5 of the sum of `term(t, k)` for k below `terms`,
/// taken in double. The terms must not cancel.
template <class Term>
void verify_sums(const std::string& what, arena& memory, const float* found, std::int64_t totals,
                 std::int64_t terms, Term term) {
  auto* sums = memory.take<double>(totals);
  check(cudaMemsetAsync(sums, 0, static_cast<std::size_t>(totals) * sizeof(double), stream()));
  const std::int64_t sharers = (terms + 1023) / 1024;
  for_each(totals * sharers, [=] __device__(std::int64_t i) {
    double sum = 0;
    for (std::int64_t k = i / totals; k < terms; k += sharers) {
      sum += term(i % totals, k);
    }
    atomicAdd(sums + i % totals, sum);
  });
  verify(what, totals,
         [=] __device__(std::int64_t t) { return fabs(found[t] - sums[t]) <= 1e-5 * sums[t]; });
}

struct to_fp8 {
  __device__ cuda::std::tuple<fp8, float> operator()(bf16 x) const {
    const float value = __bfloat162float(x);
    return {fp8(value * 64), fabsf(value)};
  }
};

/// Input for to_fp8, whose greatest magnitude is 3.
inline bf16* activations(arena& memory, std::int64_t count) {
  auto* x = memory.take<bf16>(count);
  randomize(x, count);
  for_each(1, [=] __device__(std::int64_t) { x[count / 3] = __float2bfloat16(-3); });
  return x;
}

} // namespace bench
