// Gathers, scatters, masks and dropout, each with a check by a plain kernel.
#pragma once

#include "harness.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

#include <cuda/std/bit>

namespace bench::indexed {

using cuda::std::tuple;
using lockstep::packed;
using lockstep::view;
using std::int64_t;
using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// `count` rows of `width` elements, picked from a table of `table` rows.
struct picks {
  int64_t count;
  int64_t width;
  int64_t table = count;

  [[nodiscard]] int64_t items() const { return count * width; }
  [[nodiscard]] __device__ int64_t element(const int64_t* indices, int64_t item) const {
    return indices[item / width] * width + item % width;
  }
};

inline const int64_t* random_indices(arena& memory, const picks& rows) {
  auto* indices = memory.take<int64_t>(rows.count);
  for_each(rows.count, [=] __device__(int64_t i) {
    indices[i] = static_cast<int64_t>(scramble(static_cast<u64>(i)) >> 1) % rows.table;
  });
  return indices;
}

/// Repeats a bijection of some more numbers, until it gives one below `count`.
inline const int64_t* random_permutation(arena& memory, int64_t count) {
  auto* indices = memory.take<int64_t>(count);
  const int bits = cuda::std::bit_width(static_cast<u64>(count));
  for_each(count, [=] __device__(int64_t i) {
    auto x = static_cast<u64>(i);
    for (int round = 0; round % 4 != 0 || round == 0 || x >= static_cast<u64>(count); ++round) {
      x = (x * 0x9e3779b97f4a7c15ULL + 1) & ((u64{1} << bits) - 1);
      x ^= x >> (bits / 2 + 1);
    }
    indices[i] = static_cast<int64_t>(x);
  });
  return indices;
}

template <int Bits>
__device__ unsigned item_at(const u8* bytes, int64_t i) {
  return (bytes[i * Bits / 8] >> (i * Bits % 8)) & ((1U << Bits) - 1);
}

struct scaled {
  __device__ bf16 operator()(bf16 x) const { return static_cast<float>(x) * 1.7F; }
};

struct unchanged {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

template <class T, class Op>
workload gather(arena& memory, const picks& rows, const int64_t* indices) {
  const T* table = random_array<T>(memory, rows.table * rows.width);
  T* y = poisoned_array<T>(memory, rows.items());
  return {2 * rows.items() * int64_t{sizeof(T)} + 8 * rows.count,
          [=] {
            check(lockstep::transform_strided(
                view(table, {rows.table, rows.width}).take(0, indices, rows.count),
                view(y, {rows.count, rows.width}), Op{}, stream()));
          },
          [=] {
            verify("gather", rows.items(), [=] __device__(int64_t i) {
              return same_bytes(y[i], Op{}(table[rows.element(indices, i)]));
            });
          }};
}

inline workload scatter(arena& memory, const picks& rows, const int64_t* indices) {
  const bf16* x = random_array<bf16>(memory, rows.items());
  auto* table = poisoned_array<bf16>(memory, rows.items());
  return {4 * rows.items() + 8 * rows.count,
          [=] {
            check(lockstep::transform_strided(
                view(x, {rows.count, rows.width}),
                view(table, {rows.table, rows.width}).take(0, indices, rows.count), scaled{},
                stream()));
          },
          [=] {
            verify("scatter", rows.items(), [=] __device__(int64_t i) {
              return same_bytes(table[rows.element(indices, i)], scaled{}(x[i]));
            });
          }};
}

/// The terms are -1, 0 and 1, whose sums are exact in any order.
template <class T>
workload add_rows(arena& memory, const picks& rows, const int64_t* indices) {
  const int64_t elements = rows.table * rows.width;
  T* x = memory.take<T>(rows.items());
  T* table = poisoned_array<T>(memory, elements);
  auto* sums = memory.take<float>(elements);
  for_each(rows.items(), [=] __device__(int64_t i) {
    x[i] = static_cast<float>(scramble(~static_cast<u64>(i)) % 3) - 1;
  });
  const work call = [=] {
    check(lockstep::transform_strided(
        view(x, {rows.count, rows.width}),
        lockstep::atomic_add{view(table, {rows.table, rows.width}).take(0, indices, rows.count)},
        unchanged{}, stream()));
  };
  return {3 * rows.items() * int64_t{sizeof(T)} + 8 * rows.count, call, [=] {
            for_each(elements, [=] __device__(int64_t i) { table[i] = sums[i] = 0.0F; });
            for_each(rows.items(), [=] __device__(int64_t i) {
              atomicAdd(sums + rows.element(indices, i), static_cast<float>(x[i]));
            });
            call();
            verify("add", elements,
                   [=] __device__(int64_t i) { return static_cast<float>(table[i]) == sums[i]; });
          }};
}

struct add_nullable {
  __device__ tuple<float, bool, int> operator()(float a, u8 has_a, float b, u8 has_b) const {
    const bool valid = (has_a & has_b) != 0;
    return {a + b, valid, valid ? 0 : 1};
  }
};

inline workload nullable_sum(arena& memory, int64_t count, int first) {
  const float* a = random_array<float>(memory, count);
  const float* b = random_array<float>(memory, count);
  const u8* has_a = random_array<u8>(memory, count / 8 + 4);
  const u8* has_b = random_array<u8>(memory, count / 8 + 4);
  auto* sum = poisoned_array<float>(memory, count);
  u8* valid = poisoned_array<u8>(memory, count / 8 + 4);
  int* nulls = poisoned_array<int>(memory, 1);
  return {count * 12 + 3 * count / 8,
          [=] {
            check(lockstep::transform(tuple{a, packed<1>(has_a, 3), b, packed<1>(has_b, 21)},
                                      tuple{sum, packed<1>(valid, first), lockstep::sum_to{nulls}},
                                      count, add_nullable{}, stream()));
          },
          [=] {
            verify("nullable sum", count, [=] __device__(int64_t i) {
              const unsigned both = item_at<1>(has_a, i + 3) & item_at<1>(has_b, i + 21);
              atomicSub(nulls, both == 0 ? 1 : 0);
              return sum[i] == a[i] + b[i] && item_at<1>(valid, i + first) == both;
            });
            verify("null count", 1, [=] __device__(int64_t) { return *nulls == 0; });
          }};
}

struct decode {
  __device__ __half operator()(u8 code, __half scale) const {
    return static_cast<float>(code - 8) * static_cast<float>(scale);
  }
};

inline workload dequantise(arena& memory, int64_t count, int group) {
  const int64_t groups = count / group;
  const u8* codes = random_array<u8>(memory, count / 2);
  const __half* scales = random_array<__half>(memory, groups);
  auto* y = poisoned_array<__half>(memory, count);
  return {count / 2 + 2 * groups + 2 * count,
          [=] {
            check(lockstep::transform_strided(tuple{packed<4>(codes), view(scales, {groups, 1})},
                                              view(y, {groups, group}), decode{}, stream()));
          },
          [=] {
            verify("dequantise", groups * group, [=] __device__(int64_t i) {
              return same_bytes(y[i],
                                decode{}(static_cast<u8>(item_at<4>(codes, i)), scales[i / group]));
            });
          }};
}

struct rectify {
  __device__ tuple<bf16, bool> operator()(bf16 x) const {
    const bool passes = static_cast<float>(x) > 0;
    return {passes ? x : bf16(0.0F), passes};
  }
};

inline workload relu(arena& memory, int64_t count, int first) {
  const bf16* x = random_array<bf16>(memory, count);
  auto* y = poisoned_array<bf16>(memory, count);
  u8* mask = poisoned_array<u8>(memory, count / 8 + 4);
  return {
      4 * count + count / 8,
      [=] {
        check(lockstep::transform(x, tuple{y, packed<1>(mask, first)}, count, rectify{}, stream()));
      },
      [=] {
        verify("ReLU", count, [=] __device__(int64_t i) {
          const auto [value, passes] = rectify{}(x[i]);
          return same_bytes(y[i], value) && (item_at<1>(mask, i + first) != 0) == passes;
        });
      }};
}

/// Drops a tenth.
struct drop {
  __device__ tuple<float, bool> operator()(float x, u32 bits) const {
    const bool kept = bits >= 0x1999'999AU;
    return {kept ? x * (1 / 0.9F) : 0, kept};
  }
};

template <class T>
workload dropout(arena& memory, int64_t count) {
  const T* x = random_array<T>(memory, count);
  T* y = poisoned_array<T>(memory, count);
  u8* mask = poisoned_array<u8>(memory, count / 8 + 1);
  return {2 * count * int64_t{sizeof(T)} + count / 8,
          [=] {
            check(lockstep::transform(tuple{x, lockstep::random_bits{7, 11}},
                                      tuple{y, packed<1>(mask)}, count, drop{}, stream()));
          },
          [=] {
            verify("dropout", count, [=] __device__(int64_t i) {
              const auto block = lockstep::detail::philox(lockstep::detail::philox_keys(7),
                                                          static_cast<u64>(i / 4), 11);
              const auto [value, kept] = drop{}(x[i], block.words[i % 4]);
              return same_bytes(y[i], T(value)) && (item_at<1>(mask, i) != 0) == kept;
            });
          }};
}

} // namespace bench::indexed
