// Flat calls that are not arrays through a light op: many registers, no arrays, a count in memory.
#pragma once

#include "flat_workloads.cuh"

#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

namespace bench {

/// The last term meets the first, so all are live at once.
template <int Terms>
struct many_registers {
  __device__ unsigned operator()(unsigned x) const {
    unsigned terms[Terms];
#pragma unroll
    for (unsigned& term : terms) {
      term = x = x * x + 3;
    }
    unsigned sum = 0;
#pragma unroll
    for (int k = 0; k < Terms; ++k) {
      sum += terms[Terms - 1 - k] * terms[Terms - 1 - k] % 23 * (terms[k] * terms[k] % 23 + sum);
    }
    return sum;
  }
};

template <class T>
struct tripled {
  __host__ __device__ T operator()(int x) const { return static_cast<T>(3 * x); }
};

template <class In, class Out, class Op>
struct is_mapped {
  In in;
  const Out* out;
  __device__ bool operator()(std::int64_t i) const { return out[i] == Op{}(in[i]); }
};

/// Calls `measure(name, bytes, ours, CUB's, verify_run)` for each row. Ours takes a `where`.
template <class Measure>
void for_each_corner(arena& memory, int count, Measure measure) {
  const auto mapping = [&](const char* name, int item_bytes, auto in, auto out, auto op,
                           auto is_right) {
    measure(
        name, std::int64_t{item_bytes} * count,
        [=](auto where) { check(lockstep::transform(in, out, count, op, where)); },
        [=] {
          check(cub::DeviceTransform::Transform(in, out, count,
                                                cuda::proclaim_copyable_arguments(op), stream()));
        },
        [=](const work& contender) {
          poison(const_cast<std::remove_const_t<std::remove_pointer_t<decltype(is_right.out)>>*>(
                     is_right.out),
                 count);
          contender();
          verify(name, count, is_right);
        });
  };
  const auto plain = [&](const char* name, int item_bytes, auto in, auto* out, auto op) {
    mapping(name, item_bytes, in, out, op,
            is_mapped<decltype(in), std::remove_pointer_t<decltype(out)>, decltype(op)>{in, out});
  };
  const unsigned* x = random_array<unsigned>(memory, count);
  auto* const y = memory.take<unsigned>(count);
  const thrust::counting_iterator<int> counter(0);

  plain("128 live registers, u32", 8, x, y, many_registers<128>{});
  plain("256 live registers, u32", 8, x, y, many_registers<256>{});
  plain("a transform iterator -> i16", 2,
        thrust::make_transform_iterator(counter, tripled<short>{}), reinterpret_cast<short*>(y),
        identity{});
  plain("a counting iterator -> u32", 4, counter, y, tripled<unsigned>{});
  mapping("u32 -> a transform output iterator", 8, x,
          thrust::make_transform_output_iterator(y, tripled<unsigned>{}), identity{},
          is_mapped<const unsigned*, unsigned, tripled<unsigned>>{x, y});
}

} // namespace bench
