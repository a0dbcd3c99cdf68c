// Counts, strides and members beyond 32 bits, in real memory.
#include "support/mix.hpp"

#include <lockstep/lockstep.cuh>

#include <numeric>

namespace test::huge {
using lockstep::view;

constexpr int64_t two_32 = int64_t{1} << 32;

template <class T>
auto allocate(int64_t count) {
  require_gpu();
  size_t available = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&available, &total));
  if (available < static_cast<size_t>(count) * sizeof(T) + (size_t{1} << 28)) {
    SKIP("too little GPU memory");
  }
  return std::unique_ptr<T, void (*)(void*)>(
      static_cast<T*>(on_device::allocate(static_cast<size_t>(count) * sizeof(T))),
      on_device::release);
}

/// Data with no period that a wrapped index could hide in.
struct pattern {
  __device__ u32 operator()(int64_t i) const { return absorb(5, i); }
};

template <class F>
__global__ void count_wrong(int64_t count, F is_right, int* wrong) {
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x) {
    if (!is_right(i)) {
      *wrong = 1;
    }
  }
}

template <class F>
void require_all(int64_t count, F is_right) {
  const buffer<on_device, int> wrong({0});
  count_wrong<<<2048, 256>>>(count, is_right, wrong.data());
  require_holds(wrong, {0});
}

TEST_CASE("2^30 + 123456 words, counted in an int", "[huge]") {
  constexpr int count = (1 << 30) + 123456;
  const auto memory = allocate<u32>(count);
  u32* const p = memory.get();
  require_ok(lockstep::transform(lockstep::position{}, p, count, pattern{}));
  require_ok(lockstep::transform(tuple{p, p}, p, count, sum{}));
  require_all(count, [p] __device__(int64_t i) { return p[i] == 2 * pattern{}(i); });
}

TEST_CASE("2^32 + 77 bytes, on every route", "[huge]") {
  constexpr int64_t count = two_32 + 77;
  const auto memory = allocate<u8>(2 * count + 256);
  for (const int offset : {0, 1}) {
    u8* const a = memory.get() + offset;
    u8* const b = memory.get() + two_32 + 256;
    require_ok(lockstep::transform(lockstep::position{offset}, a, count, pattern{}));
    require_ok(lockstep::transform(a, b, count, identity{}));
    require_ok(lockstep::transform(tuple{a, b}, tuple{a, b}, count, sum_and_difference{}));
    require_all(count, [=] __device__(int64_t i) {
      return a[i] == static_cast<u8>(2 * pattern{}(i + offset)) && b[i] == 0;
    });
  }
}

TEST_CASE("more than 2^32 strided items, and strides of 2^31", "[huge]") {
  constexpr int64_t rows = 65539;
  constexpr int64_t columns = 65541;
  const auto memory = allocate<u8>(2 * rows * columns);
  u8* const a = memory.get();
  u8* const b = a + rows * columns;
  require_ok(lockstep::transform(lockstep::position{}, a, rows * columns, pattern{}));

  require_ok(lockstep::transform_strided(view<u8>(a, {rows, columns}).permute({1, 0}),
                                         view<u8>(b, {columns, rows}), identity{}));
  require_all(rows * columns, [=] __device__(int64_t i) {
    return b[i] == static_cast<u8>(pattern{}(i % rows * columns + i / rows));
  });

  require_ok(lockstep::transform_strided(view<u8>(a, {rows, columns}).slice(0, rows - 1, -1, -1),
                                         view<u8>(b, {rows, columns}), identity{}));
  require_all(rows * columns, [=] __device__(int64_t i) {
    return b[i] == static_cast<u8>(pattern{}((rows - 1 - i / columns) * columns + i % columns));
  });

  require_ok(lockstep::transform_strided(view<u8>(a + two_32, {3, 5}, {-two_32 / 2, 1}),
                                         view<u8>(b, {3, 5}), identity{}));
  require_all(15, [=] __device__(int64_t i) {
    return b[i] == static_cast<u8>(pattern{}(two_32 - i / 5 * (two_32 / 2) + i % 5));
  });

  constexpr int64_t step = two_32 / 128;
  require_ok(lockstep::transform_strided(view<u8>(a, {36, 36, 36}, {step, step + 1, step + 36}),
                                         view<u8>(b, {36, 36, 36}), lockstep::compact{identity{}}));
  require_all(36 * 36 * 36, [=] __device__(int64_t i) {
    return b[i] == static_cast<u8>(pattern{}(i / 1296 * step + i / 36 % 36 * (step + 1) +
                                             i % 36 * (step + 36)));
  });
}

TEST_CASE("coordinates on both sides of 2^31", "[huge]") {
  constexpr int64_t columns = two_32 / 2 + 4096;
  const auto memory = allocate<u8>(2 * columns + 16);
  u8* const y = memory.get();
  require_ok(lockstep::transform_strided(
      tuple{lockstep::coordinate{0}, lockstep::coordinate{1}},
      tuple{view(y, {2, columns}), lockstep::per_row{view(y + 2 * columns, {2})}},
      [] __device__(int64_t row, int64_t column) {
        return tuple{row + column / 1000003, 5 + row + column};
      }));
  require_all(2 * columns + 2, [=] __device__(int64_t i) {
    return y[i] ==
           static_cast<u8>(i < 2 * columns ? i / columns + i % columns / 1000003 : 5 + i % columns);
  });
}

TEST_CASE("a member of 2^32 + 1 bytes among small ones", "[huge]") {
  const auto memory = allocate<u8>(two_32 + 1024);
  u8* const p = memory.get();
  u8* const members[] = {p, p + 256, p + two_32 + 512};
  const int64_t sizes[] = {100, two_32 + 1, 7};
  require_ok(lockstep::transform_batched(lockstep::position{}, members, sizes, 3, pattern{}));
  for (int k = 0; k < 3; ++k) {
    require_all(sizes[k], [member = members[k]] __device__(int64_t i) {
      return member[i] == static_cast<u8>(pattern{}(i));
    });
  }
}

TEST_CASE("totals of more than 2^32 items, flat and cut into launches", "[huge]") {
  constexpr int64_t rows = 65539;
  constexpr int64_t columns = 65541;
  const auto memory = allocate<u8>(rows * columns);
  u8* const a = memory.get();
  const buffer<on_device, u64> wholes({0, 0});
  require_ok(lockstep::transform(lockstep::position{}, a, rows * columns, pattern{}));
  require_ok(lockstep::transform(a, lockstep::sum_to{wholes.data()}, rows * columns, identity{}));

  for (const bool by_row : {true, false}) {
    const int64_t totals = by_row ? rows : columns;
    const buffer<on_device, u32> each{std::vector<u32>(static_cast<size_t>(totals))};
    require_ok(lockstep::transform_strided(
        view(a, {rows, columns}),
        tuple{lockstep::sum_to{view(each.data(), {by_row ? rows : 1, by_row ? 1 : columns})},
              lockstep::sum_to{wholes.data() + 1}},
        twice{}));
    require_all(totals, [=, sums = each.data()] __device__(int64_t t) {
      u32 expected = 0;
      for (int64_t k = 0; k < rows * columns / totals; ++k) {
        expected += static_cast<u8>(pattern{}(by_row ? t * columns + k : k * columns + t));
      }
      return sums[t] == expected;
    });
    const std::vector<u32> sums = each.read();
    const u64 all = std::accumulate(sums.begin(), sums.end(), u64{0});
    require_holds(wholes, {all, all});
  }
}

TEST_CASE("rows of more than 2^32 items in all, short, long and lone", "[huge]") {
  constexpr int64_t count = 2 * 65539 * int64_t{32771};
  const auto memory = allocate<u8>(count);
  u8* const a = memory.get();
  for (const int64_t length : {int64_t{2}, int64_t{65539}, count}) {
    const view rows(a, {count / length, length});
    require_ok(lockstep::transform(lockstep::position{}, a, count, pattern{}));
    require_ok(lockstep::transform_rows(
        tuple{rows, lockstep::position{}}, rows,
        tuple{lockstep::row_max{[] __device__(u8, int64_t i) { return i; }},
              lockstep::row_sum{[] __device__(u8 x, int64_t i, int64_t) {
                return x == static_cast<u8>(pattern{}(i)) ? u64{1} : 0;
              }}},
        [] __device__(u8 x, int64_t, int64_t last, u64 seen) {
          return static_cast<u8>(absorb(absorb(x, last), seen));
        }));
    require_all(count, [=] __device__(int64_t i) {
      const int64_t last = i - i % length + length - 1;
      return a[i] == static_cast<u8>(absorb(absorb(static_cast<u8>(pattern{}(i)), last), length));
    });
  }
}

TEST_CASE("int indices into more than 2^32 elements, and as many bits", "[huge]") {
  constexpr int rows = (1 << 26) + 9;
  constexpr int64_t count = 64 * int64_t{rows};
  const auto memory = allocate<u8>(count + count / 8);
  u8* const table = memory.get();
  require_ok(lockstep::transform(lockstep::position{}, table, count, pattern{}));
  const buffer<on_device, int> indices({rows - 1, 0, 1 << 25, 1 << 26});
  const buffer<on_device, u8> picked(iota<u8>(4 * 64));
  require_ok(lockstep::transform_strided(view(table, {rows, 64}).take(0, indices.data(), 4),
                                         view(picked.data(), {4, 64}),
                                         lockstep::compact{identity{}}));
  require_all(4 * 64, [from = indices.data(), to = picked.data()] __device__(int64_t i) {
    return to[i] == static_cast<u8>(pattern{}(from[i / 64] * int64_t{64} + i % 64));
  });

  u8* const bits = table + count;
  require_ok(lockstep::transform_strided(
      tuple{view(table, {rows, 64}).slice(1, 0, 63), lockstep::random_bits{1, 2}},
      lockstep::packed<1>(bits, 5), [] __device__(u8 x, u32 word) { return (x + word) & 1; }));
  require_all(63 * int64_t{rows}, [=] __device__(int64_t i) {
    using namespace lockstep::detail;
    const u32 word = philox(philox_keys(1), static_cast<u64>(i / 4), 2).words[i % 4];
    return ((bits[(i + 5) / 8] >> (i + 5) % 8 ^ (table[i + i / 63] + word)) & 1) == 0;
  });
}

template <class Offset>
void require_huge_segments(const u8* bytes, int64_t count, int length) {
  const auto memory = allocate<Offset>(count + 1);
  const auto results = allocate<u32>(count);
  Offset* const offsets = memory.get();
  u32* const sums = results.get();
  require_ok(
      lockstep::transform(lockstep::position{}, offsets, count + 1, [length] __device__(int64_t k) {
        return static_cast<Offset>(k * length);
      }));
  const lockstep::sum_to totals{
      lockstep::per_segment{lockstep::segments{0, offsets, count}, view(sums, {count})}};
  for (const bool walks : {false, true}) {
    const view all(bytes, {count * length});
    require_ok(lockstep::fill(sums, count, 0));
    require_ok(walks ? lockstep::transform_strided(all, totals, lockstep::compact{identity{}})
                     : lockstep::transform_strided(all, totals, identity{}));
    require_all(count, [=] __device__(int64_t k) {
      u32 sum = 0;
      for (int64_t i = k * length; i < (k + 1) * length; ++i) {
        sum += bytes[i];
      }
      return sums[k] == sum;
    });
  }
}

TEST_CASE("2^24 + 1 segments of 200 bytes, and of 300", "[huge]") {
  constexpr int64_t count = (1 << 24) + 1;
  const auto bytes = allocate<u8>(count * 300);
  require_ok(lockstep::transform(lockstep::position{}, bytes.get(), count * 300, pattern{}));
  require_huge_segments<u32>(bytes.get(), count, 200);
  require_huge_segments<int64_t>(bytes.get(), count, 200);
  require_huge_segments<int64_t>(bytes.get(), count, 300);
}

} // namespace test::huge
