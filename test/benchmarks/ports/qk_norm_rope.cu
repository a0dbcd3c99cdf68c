// RMSNorm of each q and k head in a fused qkv buffer, then NeoX RoPE from a cos/sin cache, in
// place. It runs before attention in every layer of models such as Qwen3 and Gemma 3.
#include "by_hand.cuh"

namespace ports::qk_norm_rope {

constexpr int head = 128, half_head = head / 2;
struct job {
  int tokens, q_heads, kv_heads, cached;
  const bf16 *q_weight, *k_weight;
  const float* cos_sin; // [cached, head]: cosines, then sines
  const i64* positions;
};

// Eight lanes take a head. Each holds eight items of both halves.
__global__ void kernel(job j, bf16* qkv) {
  const int heads = j.q_heads + j.kv_heads;
  const int id = (blockIdx.x * 256 + threadIdx.x) / 8;
  const int at = threadIdx.x % 8 * 8;
  const int token = min(id / heads, j.tokens - 1);
  const int h = id % heads;
  bf16* x = qkv + (static_cast<i64>(token) * (heads + j.kv_heads) + h) * head + at;
  const bf16* weight = (h < j.q_heads ? j.q_weight : j.k_weight) + at;
  const float* angle = j.cos_sin + j.positions[token] * head + at;
  floats low = load8(x);
  floats high = load8(x + half_head);
  const floats u = load8(weight);
  const floats w = load8(weight + half_head);
  const floats c = load8(angle);
  const floats s = load8(angle + half_head);
  float squares = 0;
  for (int i = 0; i < 8; ++i) {
    squares += low[i] * low[i] + high[i] * high[i];
  }
  const float scale = rsqrtf(warp_sum<8>(squares) / head + 1e-6F);
  for (int i = 0; i < 8; ++i) {
    const float a = low[i] * scale * u[i];
    const float b = high[i] * scale * w[i];
    low[i] = a * c[i] - b * s[i];
    high[i] = b * c[i] + a * s[i];
  }
  if (id / heads < j.tokens) {
    store8(x, low);
  }
  store8(x + half_head, high);
}
void by_hand(job j, bf16* qkv, cudaStream_t stream) {
  kernel<<<blocks_for(static_cast<i64>(j.tokens) * (j.q_heads + j.kv_heads) * 8), 256, 0, stream>>>(
      j, qkv);
}

// A row is 64 pairs, and each operand is passed as two halves.
void norm_and_rotate(job j, view<bf16> x, const bf16* weight, cudaStream_t stream) {
  const view cache(j.cos_sin, {j.cached, 1, head});
  const auto low = x.slice(2, 0, half_head);
  const auto high = x.slice(2, half_head, head);
  must(lockstep::transform_rows(
      tuple{low, high, view(weight, {half_head}), view(weight + half_head, {half_head}),
            cache.slice(2, 0, half_head).take(0, j.positions, j.tokens),
            cache.slice(2, half_head, head).take(0, j.positions, j.tokens)},
      tuple{low, high},
      lockstep::row_sum{[] __device__(float a, float b, float, float, float, float) {
        return a * a + b * b;
      }}.then([] __device__(float squares) { return rsqrtf(squares / head + 1e-6F); }),
      [] __device__(float a, float b, float u, float w, float c, float s, float scale) {
        a = a * scale * u;
        b = b * scale * w;
        return tuple{a * c - b * s, b * c + a * s};
      },
      stream));
}
// With bundles, an item is such a pair.
void on_pairs(job j, view<bf16> x, const bf16* weight, cudaStream_t stream) {
  using two = array<float, 2>;
  const auto pairs = x.reshape({j.tokens, -1, 2, half_head}).permute({0, 1, 3, 2}).bundle<2>();
  const auto cache = view(j.cos_sin, {j.cached, 1, 2, half_head}).permute({0, 1, 3, 2});
  must(lockstep::transform_rows(
      tuple{pairs, view(weight, {2, half_head}).permute({1, 0}).bundle<2>(),
            cache.take(0, j.positions, j.tokens).bundle<2>()},
      pairs, lockstep::row_sum{[] __device__(two v, two, two) {
               return v[0] * v[0] + v[1] * v[1];
             }}.then([] __device__(float squares) { return rsqrtf(squares / head + 1e-6F); }),
      [] __device__(two v, two w, two turn, float scale) {
        const float a = v[0] * scale * w[0];
        const float b = v[1] * scale * w[1];
        return two{a * turn[0] - b * turn[1], b * turn[0] + a * turn[1]};
      },
      stream));
}
// Two calls, since q and k have different weights.
template <auto Heads>
void with_lockstep(job j, bf16* qkv, cudaStream_t stream) {
  const view all(qkv, {j.tokens, j.q_heads + 2 * j.kv_heads, head});
  Heads(j, all.slice(1, 0, j.q_heads), j.q_weight, stream);
  Heads(j, all.slice(1, j.q_heads, j.q_heads + j.kv_heads), j.k_weight, stream);
}

void compare(const char* name, int tokens, int q_heads, int kv_heads) {
  const int cached = 8192;
  const job j{tokens,
              q_heads,
              kv_heads,
              cached,
              uniform<bf16>(head, 0.5, 1.5, 1),
              uniform<bf16>(head, 0.5, 1.5, 2),
              uniform<float>(cached * head, -1, 1, 3),
              uniform<i64>(tokens, 0, cached, 4)};
  const i64 count = static_cast<i64>(tokens) * (q_heads + 2 * kv_heads) * head;
  compare_outputs<bf16>(
      name, 4L * tokens * (q_heads + kv_heads) * head, count, 1e-2,
      {[&](bf16* qkv, cudaStream_t s) { by_hand(j, qkv, s); },
       [&](bf16* qkv, cudaStream_t s) { with_lockstep<norm_and_rotate>(j, qkv, s); },
       [&](bf16* qkv, cudaStream_t s) { with_lockstep<on_pairs>(j, qkv, s); }},
      3);
}

void port() {
  compare("qk_norm_rope 32768 tokens", 32768, 32, 8);
  compare("qk_norm_rope 32 tokens", 32, 32, 8);
}
const listed entry("qk_norm_rope", kind::rows, port);

} // namespace ports::qk_norm_rope
