// A port is one real kernel written twice: by hand, as a competent first attempt, and as its user
// would call lockstep. Each file checks that the two agree, and then has them race.
#pragma once

#include "../harness.cuh"

#include <lockstep/lockstep.cuh>

#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda_fp8.h>

namespace ports {

using bench::bf16;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using cuda::std::array;
using cuda::std::tuple;
using lockstep::view;

/// One version of a kernel, which runs on the stream that it is given.
using version = std::function<void(cudaStream_t)>;

/// Each has its own bars. Shaped ones need `across`, `pad` or a view of indices, and ragged ones
/// `segments`.
enum class kind : unsigned char { map, rows, shaped, stencil_2d, stencil_3d, ragged };

/// Each port has one of these, which puts it on the list. `run` calls `race`.
struct listed {
  listed(const char* name, kind what, void (*run)());
};

/// `bytes` is what one ideal pass moves. `plain` uses views alone, and `hinted` has hints,
/// bundles or the newer summaries where those are natural. Check values first: timing runs each
/// many times.
void race(const char* name, i64 bytes, const version& hand, const version& plain,
          const version& hinted = nullptr);

/// It lasts until the port ends.
bench::arena& memory();

inline void must(cudaError_t error) {
  bench::check(error);
}
inline void must(const lockstep::status& status) {
  if (!status.ok()) {
    throw std::runtime_error(status.message());
  }
}

template <class T>
T* zeros(i64 count) {
  T* const data = memory().take<T>(count);
  must(cudaMemset(data, 0, static_cast<std::size_t>(count) * sizeof(T)));
  return data;
}

/// Uniform from `low` up to `high`; integers are truncated. The same seed gives the same values.
template <class T>
T* uniform(i64 count, double low, double high, unsigned seed) {
  T* const data = memory().take<T>(count);
  bench::for_each(count, [=] __device__(i64 i) {
    const std::uint64_t bits = bench::scramble(bench::scramble(i + 1) + seed);
    data[i] = static_cast<T>(low + (high - low) * (static_cast<double>(bits >> 11) * 0x1p-53));
  });
  bench::synchronize();
  return data;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* const data = memory().take<T>(static_cast<i64>(values.size()));
  must(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

/// Throws if more than `allowed` items differ by over tolerance * (1 + |want|), or if `want` is all
/// zeros.
template <class T>
void expect_near(const char* name, const T* got, const T* want, i64 count, double tolerance,
                 i64 allowed = 0) {
  auto* const counters = zeros<unsigned long long>(2);
  must(cudaGetLastError());
  must(cudaDeviceSynchronize());
  bench::for_each(count, [=] __device__(i64 i) {
    const auto a = static_cast<double>(got[i]);
    const auto b = static_cast<double>(want[i]);
    const bool near = a == b || (isfinite(b) && fabs(a - b) <= tolerance * (1 + fabs(b)));
    if (!near) {
      atomicAdd(counters, 1);
    }
    if (b != 0) {
      counters[1] = 1;
    }
  });
  bench::synchronize();
  i64 seen[2];
  must(cudaMemcpy(seen, counters, sizeof seen, cudaMemcpyDeviceToHost));
  if (seen[0] > allowed || seen[1] == 0) {
    throw std::runtime_error(std::string("wrong results: ") + name + ": " +
                             (seen[1] == 0 ? "all zeros" : std::to_string(seen[0]) + " differ"));
  }
}

/// The whole comparison, for a kernel with one output of `count` elements. The versions take that
/// output and a stream. It starts out with the same values for each, of up to `spread` either way.
template <class T>
void compare_outputs(const char* name, i64 bytes, i64 count, double tolerance,
                     const std::vector<std::function<void(T*, cudaStream_t)>>& hand_and_ours,
                     double spread = 0) {
  std::vector<version> all;
  const T* want = nullptr;
  for (const auto& one : hand_and_ours) {
    T* const own = uniform<T>(count, -spread, spread, 5);
    one(own, nullptr);
    if (want != nullptr) {
      expect_near(name, own, want, count, tolerance);
    }
    want = want != nullptr ? want : own;
    all.emplace_back([=](cudaStream_t stream) { one(own, stream); });
  }
  all.resize(3);
  race(name, bytes, all[0], all[1], all[2]);
}

} // namespace ports
