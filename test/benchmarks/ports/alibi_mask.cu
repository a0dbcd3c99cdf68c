// Scales f16 attention scores [batch, heads, queries, keys], adds ALiBi's bias, and masks them to a
// causal window. It stands between the first product and the softmax of unfused attention, as in
// BLOOM and MPT.
#include "by_hand.cuh"

namespace ports::alibi_mask {

struct job {
  int batch, heads, queries, keys,
      window; // keys are a multiple of 8, and the last query sees the last
  float scale;
  const __half* scores;
  const float* slopes;
};

template <class Index>
__device__ float biased(const job& j, float score, float slope, Index query, Index key) {
  const Index distance = query + (j.keys - j.queries) - key;
  return distance >= 0 && distance < j.window
             ? score * j.scale - slope * static_cast<float>(distance)
             : -INFINITY;
}

// A thread takes eight keys.
__global__ void kernel(job j, __half* y) {
  const int key = (blockIdx.x * 128 + threadIdx.x) * 8;
  const int query = blockIdx.y;
  if (key >= j.keys) {
    return;
  }
  const i64 at = (static_cast<i64>(blockIdx.z) * j.queries + query) * j.keys + key;
  floats v = load8(j.scores + at);
  const float slope = j.slopes[blockIdx.z % j.heads];
  for (int i = 0; i < 8; ++i) {
    v[i] = biased(j, v[i], slope, query, key + i);
  }
  store8(y + at, v);
}
void by_hand(job j, __half* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.keys / 8, 128), j.queries, j.batch * j.heads), 128, 0, stream>>>(j, y);
}

void with_lockstep(job j, __half* y, cudaStream_t stream) {
  const auto tensor = [&](auto* data) { return view(data, {j.batch, j.heads, j.queries, j.keys}); };
  must(lockstep::transform_strided(
      tuple{tensor(j.scores), view(j.slopes, {j.heads, 1, 1}), lockstep::coordinate{-2},
            lockstep::coordinate{-1}},
      tensor(y),
      [j] __device__(float score, float slope, i64 query, i64 key) {
        return biased(j, score, slope, query, key);
      },
      stream));
}

void compare(const char* name, int batch, int heads, int queries, int keys) {
  const i64 count = static_cast<i64>(batch) * heads * queries * keys;
  const job j{batch,
              heads,
              queries,
              keys,
              1500,
              0.125F,
              uniform<__half>(count, -40, 40, 1),
              uniform<float>(heads, 0.001, 0.1, 2)};
  compare_outputs<__half>(name, 4 * count, count, 1e-3,
                          {[&](__half* y, cudaStream_t s) { by_hand(j, y, s); },
                           [&](__half* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("alibi_mask 2048 x 2048", 3, 16, 2048, 2048);
  compare("alibi_mask 8 tokens", 8, 16, 1, 2048);
}
const listed entry("alibi_mask", kind::map, port);

} // namespace ports::alibi_mask
