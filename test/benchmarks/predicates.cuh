// Each call with a predicate, beside a copy of all its items.
#pragma once

#include "harness.cuh"

#include <lockstep/lockstep.cuh>

namespace bench::predicates {
using std::int64_t;

/// Holds for all random items, or for about half.
struct chosen {
  bool all;
  template <class T>
  __device__ bool operator()(T x) const {
    return all || x > static_cast<T>(std::is_integral_v<T> ? 127 : 0);
  }
};

template <class F>
struct of_first {
  F f;
  template <class T>
  __device__ auto operator()(T x, int64_t /*coordinate*/) const {
    return f(x);
  }
};

struct halve {
  template <class T>
  __device__ T operator()(T x) const {
    return static_cast<T>(x / 2);
  }
};

template <class T>
void measure(report& out, const std::string& name, chosen predicate) {
  constexpr int64_t width = 4096;
  constexpr int64_t count = (int64_t{1} << 29) / int64_t{sizeof(T)};
  constexpr int64_t members = 64;
  arena memory(std::size_t{9} << 28);
  T* const x = memory.take<T>(count);
  T* const y = memory.take<T>(count);
  randomize(x, count);

  std::vector<T*> from;
  std::vector<T*> to;
  for (int64_t k = 0; k < members; ++k) {
    from.push_back(x + k * (count / members));
    to.push_back(y + k * (count / members));
  }
  const std::vector<int64_t> sizes(members, count / members);
  lockstep::prepared_batch<T**, T**> batch;
  const std::size_t bytes = batch.storage_bytes(members);
  check(lockstep::prepare_batch(batch, from.data(), to.data(), sizes.data(), members,
                                memory.take<char>(static_cast<int64_t>(bytes)), bytes, stream()));
  // The coordinate keeps the call from being a flat one.
  const cuda::std::tuple tensor{lockstep::view(x, {count / width, width}), lockstep::coordinate{0}};

  std::vector<work> contenders{
      [&] { check(lockstep::transform_if(x, y, count, predicate, halve{}, stream())); },
      [&] {
        check(lockstep::transform_strided_if(tensor, lockstep::view(y, {count / width, width}),
                                             of_first<chosen>{predicate}, of_first<halve>{},
                                             stream()));
      },
      [&] {
        check(lockstep::transform_batched_if(from.data(), to.data(), sizes.data(), members,
                                             predicate, halve{}, stream()));
      },
      [&] { check(lockstep::transform_batched_if(batch, predicate, halve{}, stream())); }};
  for (const work& call : contenders) {
    check(cudaMemsetAsync(y, 0, count * sizeof(T), stream()));
    call();
    verify(name, count,
           [=] __device__(int64_t i) { return y[i] == (predicate(x[i]) ? halve{}(x[i]) : T{}); });
  }
  contenders.push_back(copy_of(memory, 2 * count * int64_t{sizeof(T)}));
  const std::vector<double> seconds = seconds_of(contenders);
  out.row(name, {seconds[4] / seconds[0], seconds[4] / seconds[1], seconds[4] / seconds[2],
                 seconds[4] / seconds[3]});
}

inline void measure_all(report& out) {
  out.section("predicates, share of copy", {"flat", "strided", "batched", "prepared"});
  measure<float>(out, "f32, all items", {true});
  measure<float>(out, "f32, half at random", {false});
  measure<std::uint8_t>(out, "u8, all items", {true});
  measure<std::uint8_t>(out, "u8, half at random", {false});
}

} // namespace bench::predicates
