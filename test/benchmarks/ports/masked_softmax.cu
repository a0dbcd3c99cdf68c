// Softmax of scaled attention scores [batch, heads, queries, keys], under a causal mask and a key
// length per sequence. Unfused attention uses it, as in Megatron-style training and wherever the
// probabilities are kept.
#include "by_hand.cuh"

namespace ports::masked_softmax {

struct job {
  int batch, heads, queries, keys; // the last query sees the last key
  float scale;
  const __half* scores;
  const int* lengths; // at least 1
};

// A warp takes a row of a multiple of 8 keys. It reads the visible part twice, the second time from
// cache.
__global__ void kernel(job j, __half* out) {
  const int row = blockIdx.x * 4 + threadIdx.x / 32;
  const int first = threadIdx.x % 32 * 8;
  if (row >= j.batch * j.heads * j.queries) {
    return;
  }
  const int seen =
      min(j.lengths[row / (j.heads * j.queries)], row % j.queries + j.keys - j.queries + 1);
  const __half* x = j.scores + static_cast<i64>(row) * j.keys;
  float top = -1e30F;
  float sum = 0;
  for (int k = first; k < seen; k += 256) {
    floats v = load8(x + k);
    const float before = top;
    for (int i = 0; i < 8; ++i) {
      v[i] = k + i < seen ? v[i] * j.scale : -INFINITY;
      top = fmaxf(top, v[i]);
    }
    sum *= __expf(before - top);
    for (int i = 0; i < 8; ++i) {
      sum += __expf(v[i] - top);
    }
  }
  const float peak = warp_max(top);
  const float inverse = 1 / warp_sum(sum * __expf(top - peak));
  for (int k = first; k < j.keys; k += 256) {
    floats v{};
    if (k < seen) {
      v = load8(x + k);
      for (int i = 0; i < 8; ++i) {
        v[i] = k + i < seen ? __expf(v[i] * j.scale - peak) * inverse : 0;
      }
    }
    store8(out + static_cast<i64>(row) * j.keys + k, v);
  }
}
void by_hand(job j, __half* out, cudaStream_t stream) {
  kernel<<<blocks_for(j.batch * j.heads * j.queries, 4), 128, 0, stream>>>(j, out);
}

// Rows have no length of their own, so masked scores are read. All three functions apply the mask.
void with_lockstep(job j, __half* out, cudaStream_t stream) {
  const auto tensor = [&](auto* data) { return view(data, {j.batch, j.heads, j.queries, j.keys}); };
  const auto masked = [scale = j.scale, past = j.keys - j.queries] __device__(float v, i64 q, i64 k,
                                                                              int length) {
    return k < length && k <= q + past ? v * scale : -INFINITY;
  };
  must(lockstep::transform_rows(
      tuple{tensor(j.scores), lockstep::coordinate{-2}, lockstep::coordinate{-1},
            view(j.lengths, {j.batch, 1, 1, 1})},
      tensor(out),
      tuple{lockstep::row_max{masked},
            lockstep::row_sum{[=] __device__(float v, i64 q, i64 k, int length, float top) {
              return __expf(masked(v, q, k, length) - top);
            }}.then([] __device__(float sum) { return 1 / sum; })},
      [=] __device__(float v, i64 q, i64 k, int length, float top, float inverse) {
        return __expf(masked(v, q, k, length) - top) * inverse;
      },
      stream));
}

// With per_item, the mask is applied once.
void with_per_item(job j, __half* out, cudaStream_t stream) {
  const auto tensor = [&](auto* data) { return view(data, {j.batch, j.heads, j.queries, j.keys}); };
  must(lockstep::transform_rows(
      tuple{tensor(j.scores), lockstep::coordinate{-2}, lockstep::coordinate{-1},
            view(j.lengths, {j.batch, 1, 1, 1})},
      tensor(out),
      tuple{lockstep::per_item{[scale = j.scale, past = j.keys - j.queries] __device__(
                                   float v, int q, int k, int length) {
              return k < min(length, q + past + 1) ? v * scale : -INFINITY;
            }},
            lockstep::row_exp_sum{}.then([] __device__(lockstep::exp_sum<float> row) {
              return float2{row.top, 1 / row.sum};
            })},
      [] __device__(float v, float2 row) { return __expf(v - row.x) * row.y; }, stream));
}

void compare(const char* name, int batch, int heads, int queries, int keys) {
  const i64 count = static_cast<i64>(batch) * heads * queries * keys;
  const job j{batch,
              heads,
              queries,
              keys,
              0.125F,
              uniform<__half>(count, -200, 200, 1),
              uniform<int>(batch, keys / 2, keys + 1, 2)};
  // The bytes count masked scores too, so a kernel that skips them can pass a copy.
  compare_outputs<__half>(name, 4 * count, count, 5e-4,
                          {[&](__half* out, cudaStream_t s) { by_hand(j, out, s); },
                           [&](__half* out, cudaStream_t s) { with_lockstep(j, out, s); },
                           [&](__half* out, cudaStream_t s) { with_per_item(j, out, s); }},
                          3);
}

void port() {
  compare("masked_softmax 2048 x 2048", 4, 12, 2048, 2048);
  compare("masked_softmax 32 tokens", 32, 32, 1, 2048);
}
const listed entry("masked_softmax", kind::rows, port);

} // namespace ports::masked_softmax
