// The flat workloads: their ops, their operands, and the check of their results.
#pragma once

#include "harness.cuh"

#include <lockstep/transform.cuh>

namespace bench {

using cuda::std::tuple;
using u8 = std::uint8_t;
using u64 = std::uint64_t;

// Multiplies and adds are fused by hand, so that every contender rounds alike.

struct identity {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

struct triad {
  __device__ float operator()(float a, float b) const { return fmaf(3.0F, b, a); }
};

struct add {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return static_cast<T>(a + b);
  }
};

struct scaled_sum {
  __device__ int operator()(int a, float b, std::int64_t c) const {
    return static_cast<int>((static_cast<float>(a) + b) * static_cast<float>(static_cast<int>(c)));
  }
};

struct sum_and_difference {
  template <class T>
  __device__ tuple<T, T> operator()(T a, T b) const {
    return {static_cast<T>(a + b), static_cast<T>(a - b)};
  }
  __device__ tuple<float3, float3> operator()(float3 a, float3 b) const {
    return {float3{a.x + b.x, a.y + b.y, a.z + b.z}, float3{a.x - b.x, a.y - b.y, a.z - b.z}};
  }
};

struct relu_and_mask {
  __device__ tuple<bf16, bool> operator()(bf16 a, bf16 b) const {
    const float sum = __bfloat162float(a) + __bfloat162float(b);
    return {__float2bfloat16(fmaxf(sum, 0.0F)), sum > 0};
  }
};

struct adam {
  __device__ tuple<float, float, float, bf16> operator()(bf16 gradient, float weight, float mean,
                                                         float variance) const {
    const float g = __bfloat162float(gradient);
    mean = fmaf(0.9F, mean, 0.1F * g);
    variance = fmaf(0.999F, fabsf(variance), 0.001F * g * g);
    weight = fmaf(-1e-3F, mean / (sqrtf(variance) + 1e-8F), weight);
    return {weight, mean, variance, __float2bfloat16(weight)};
  }
};

struct mix_bytes {
  __device__ tuple<u8, u8, u8> operator()(u8 a, u8 b) const {
    return {static_cast<u8>(a + b), static_cast<u8>(a - b), static_cast<u8>(a ^ b)};
  }
};

struct mix_eight {
  __device__ auto operator()(float a, float b, float c, float d, float e, float f, float g,
                             float h) const {
    return tuple{a + b, b + c, c + d, d + e, e + f, f + g, g + h, h + a};
  }
};

template <class T>
struct split_channels {
  __device__ tuple<T, T, T> operator()(uchar3 p) const {
    return {static_cast<T>(p.x), static_cast<T>(p.y), static_cast<T>(p.z)};
  }
};

struct join_channels {
  __device__ uchar3 operator()(u8 r, u8 g, u8 b) const { return {r, g, b}; }
};

struct quantize {
  __device__ u8 operator()(float x) const { return static_cast<u8>(fmaf(x, 127.0F, 128.0F)); }
};

struct dequantize {
  __device__ float operator()(u8 x) const { return static_cast<float>(x) * (1.0F / 255); }
};

struct gelu {
  __device__ bf16 operator()(bf16 value) const {
    const float x = __bfloat162float(value);
    return __float2bfloat16(0.5F * x * __fadd_rn(1.0F, erff(x * 0.70710678F)));
  }
};

struct collatz_steps {
  __device__ int operator()(int n) const {
    int steps = 0;
    for (; n > 1; ++steps) {
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return steps;
  }
};

struct divmod_64 {
  __device__ tuple<u64, u64> operator()(u64 n, u64 d) const {
    d = (d >> 24) | 1;
    return {n / d, n % d};
  }
};

template <class... Ts>
struct types {};

/// The operands of one row: random inputs, then outputs. `lockstep::position` stands for a counter.
template <class Op, class Inputs, class Outputs>
struct flat_workload;

template <class Op, class... Inputs, class... Outputs>
struct flat_workload<Op, types<Inputs...>, types<Outputs...>> {
  template <class T>
  using operand = std::conditional_t<std::is_same_v<T, lockstep::position>, T, const T*>;
  static constexpr std::int64_t item_bytes =
      ((std::is_pointer_v<operand<Inputs>> ? sizeof(Inputs) : 0) + ...) + (sizeof(Outputs) + ...);

  std::int64_t count;
  int placed = 0;
  tuple<operand<Inputs>...> inputs;
  tuple<Outputs*...> outputs;
  Op op{};

  /// Misaligned operands start 1, 2, 3 and 5 elements into their allocations.
  flat_workload(arena& memory, std::int64_t items, bool misaligned)
      : count(items), inputs{place<Inputs>(memory, misaligned)...},
        outputs{place<Outputs>(memory, misaligned)...} {}

  /// Runs `contender` on poisoned outputs, and checks every item.
  void verify_run(const std::string& what, const work& contender) const {
    lockstep::tuple_for_each([this](auto* output) { poison(output, count); }, outputs);
    contender();
    verify(what, count, reference{inputs, outputs, op});
  }

  struct reference {
    tuple<operand<Inputs>...> inputs;
    tuple<Outputs*...> outputs;
    Op op;

    template <class T>
    static __device__ T read(const T* input, std::int64_t i) {
      return input[i];
    }
    static __device__ std::int64_t read(lockstep::position input, std::int64_t i) {
      return input.start + i;
    }

    __device__ bool operator()(std::int64_t i) const {
      const tuple<Outputs...> expected{
          cuda::std::apply([&](auto... input) { return op(read(input, i)...); }, inputs)};
      bool right = true;
      lockstep::tuple_for_each(
          [&](auto* output, auto value) { right = right && same_bytes(output[i], value); }, outputs,
          expected);
      return right;
    }
  };

private:
  template <class T>
  auto place([[maybe_unused]] arena& memory, [[maybe_unused]] bool misaligned) {
    if constexpr (std::is_same_v<T, lockstep::position>) {
      return lockstep::position{100};
    } else {
      constexpr int offsets[] = {1, 2, 3, 5};
      T* data = memory.take<T>(count, misaligned ? offsets[placed++ % 4] : 0);
      randomize(data, count);
      return data;
    }
  }
};

template <class Op, class Inputs, class Outputs>
struct row {
  using type = flat_workload<Op, Inputs, Outputs>;
  const char* name;
  std::int64_t mebi_items;
  bool misaligned = false;
};

/// Calls `f` with each row that is bound by memory.
template <class F>
void for_each_streaming_row(F f) {
  using eight = types<float, float, float, float, float, float, float, float>;
  f(row<identity, types<float>, types<float>>{"copy f32", 256});
  f(row<triad, types<float, float>, types<float>>{"triad f32", 128});
  f(row<add, types<bf16, bf16>, types<bf16>>{"add bf16", 256});
  f(row<add, types<u8, u8>, types<u8>>{"add u8", 512});
  f(row<scaled_sum, types<int, float, lockstep::position>, types<int>>{
      "(int + float) * counter -> int", 128});
  f(row<sum_and_difference, types<int, int>, types<int, int>>{"sum and difference, i32", 128});
  f(row<sum_and_difference, types<bf16, bf16>, types<bf16, bf16>>{"sum and difference, bf16", 256});
  f(row<sum_and_difference, types<u8, u8>, types<u8, u8>>{"sum and difference, u8", 512});
  f(row<relu_and_mask, types<bf16, bf16>, types<bf16, bool>>{"2 bf16 -> relu bf16 + bool mask",
                                                             256});
  f(row<adam, types<bf16, float, float, float>, types<float, float, float, bf16>>{
      "Adam: bf16 + 3 f32 -> 3 f32 + bf16", 64});
  f(row<mix_eight, eight, eight>{"8 -> 8 f32", 32});
  f(row<split_channels<float>, types<uchar3>, types<float, float, float>>{"uchar3 -> 3 f32", 128});
  f(row<split_channels<u8>, types<uchar3>, types<u8, u8, u8>>{"uchar3 -> 3 u8", 256});
  f(row<join_channels, types<u8, u8, u8>, types<uchar3>>{"3 u8 -> uchar3", 256});
  f(row<sum_and_difference, types<float3, float3>, types<float3, float3>>{"2 -> 2 float3", 32});
  f(row<quantize, types<float>, types<u8>>{"f32 -> u8", 256});
  f(row<dequantize, types<u8>, types<float>>{"u8 -> f32", 256});
  f(row<add, types<u8, u8>, types<u8>>{"add u8, misaligned", 512, true});
  f(row<add, types<bf16, bf16>, types<bf16>>{"add bf16, misaligned", 256, true});
  f(row<triad, types<float, float>, types<float>>{"triad f32, misaligned", 128, true});
  f(row<sum_and_difference, types<bf16, bf16>, types<bf16, bf16>>{
      "sum and difference bf16, misaligned", 256, true});
}

template <class F>
void for_each_heavy_row(F f) {
  f(row<gelu, types<bf16>, types<bf16>>{"erf GELU, bf16", 256});
  f(row<collatz_steps, types<int>, types<int>>{"data-dependent loop, i32", 32});
  f(row<divmod_64, types<u64, u64>, types<u64, u64>>{"divmod, u64", 64});
}

} // namespace bench
