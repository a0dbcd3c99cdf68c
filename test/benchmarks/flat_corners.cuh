// Flat calls that are not arrays through a light op: ops with many registers, and iterators.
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

struct widened {
  __host__ __device__ float operator()(bf16 x) const { return x; }
};

struct seven {
  __device__ u8 operator()(int /*ignored*/) const { return 7; }
};

struct corner {
  std::string name;
  std::int64_t item_bytes;
  work ours;
  work peer;
  std::function<void(const work&)> verify_run;
};

inline std::vector<corner> corners(arena& memory, int count) {
  const unsigned* x = random_array<unsigned>(memory, count);
  auto* const y = memory.take<unsigned>(count);
  const thrust::counting_iterator<int> counter(0);

  std::vector<corner> rows;
  // `to` stores `meaning(in[i])` in `out[i]`.
  const auto add_row = [&](const char* name, auto in, auto to, auto op, auto* out, auto meaning) {
    using Out = std::remove_pointer_t<decltype(out)>;
    rows.push_back({name, int{sizeof(Out)} + lockstep::detail::bytes_behind<decltype(in)>(),
                    [=] { check(lockstep::transform(in, to, count, op, stream())); },
                    [=] {
                      check(cub::DeviceTransform::Transform(
                          in, to, count, cuda::proclaim_copyable_arguments(op), stream()));
                    },
                    [=](const work& contender) {
                      poison(out, count);
                      contender();
                      verify(name, count, is_mapped<decltype(in), Out, decltype(meaning)>{in, out});
                    }});
  };
  const auto add_plain = [&](const char* name, auto in, auto* out, auto op) {
    add_row(name, in, out, op, out, op);
  };
  add_plain("128 live registers, u32", x, y, many_registers<128>{});
  add_plain("256 live registers, u32", x, y, many_registers<256>{});
  add_plain("a transform iterator -> i16",
            thrust::make_transform_iterator(counter, tripled<short>{}), reinterpret_cast<short*>(y),
            identity{});
  auto* const shorts = reinterpret_cast<short*>(y);
  const auto* const given_shorts = reinterpret_cast<const short*>(x);
  add_plain("a transform iterator over i16",
            thrust::make_transform_iterator(given_shorts, tripled<short>{}), shorts, identity{});
  add_plain("a transform iterator over misaligned i16",
            thrust::make_transform_iterator(given_shorts + 1, tripled<short>{}), shorts,
            identity{});
  add_plain("a transform iterator over bf16 -> f32",
            thrust::make_transform_iterator(random_array<bf16>(memory, count), widened{}),
            reinterpret_cast<float*>(y), identity{});
  add_plain("a transform iterator over u32",
            thrust::make_transform_iterator(x, tripled<unsigned>{}), y, identity{});
  add_plain("a reverse iterator over i16", cuda::std::make_reverse_iterator(given_shorts + count),
            shorts, identity{});
  add_plain("a reverse iterator over u32", cuda::std::make_reverse_iterator(x + count), y,
            identity{});
  add_plain("a reverse iterator over u8",
            cuda::std::make_reverse_iterator(reinterpret_cast<const u8*>(x) + count),
            reinterpret_cast<u8*>(y), identity{});
  add_plain("a counting iterator -> u32", counter, y, tripled<unsigned>{});
  add_row("u32 -> a transform output iterator", x,
          thrust::make_transform_output_iterator(y, tripled<unsigned>{}), identity{}, y,
          tripled<unsigned>{});

  auto* const bytes = reinterpret_cast<u8*>(y);
  add_plain("fill, u8", counter, bytes, seven{});
  rows.back().ours = [=] { check(lockstep::fill(bytes, count, u8{7}, stream())); };
#if CUB_VERSION >= 300100
  rows.back().peer = [=] { check(cub::DeviceTransform::Fill(bytes, count, u8{7}, stream())); };
#endif
  return rows;
}

} // namespace bench
