// Gathers each token's top-k expert outputs, which lie sorted by expert, and adds them up with the
// router's weights. It ends every mixture-of-experts layer. The sizes are DeepSeek-V3's: top 8,
// hidden 7168, bf16 with f32 sums.
#include <numeric>
#include <random>

#include "by_hand.cuh"

namespace ports::moe_unpermute {

struct job {
  int tokens, top_k, hidden; // hidden is a multiple of 8
  const bf16* expert_rows;   // [tokens * top_k, hidden]
  const int* sources;        // [tokens, top_k]
  const float* weights;      // [tokens, top_k]
};

// A thread takes eight columns of one token.
__global__ void kernel(job j, bf16* y) {
  const int column = (blockIdx.x * 128 + threadIdx.x) * 8;
  const i64 token = blockIdx.y;
  if (column >= j.hidden) {
    return;
  }
  floats sum{};
  for (i64 k = token * j.top_k; k < (token + 1) * j.top_k; ++k) {
    const floats v = load8(j.expert_rows + static_cast<i64>(j.sources[k]) * j.hidden + column);
    for (int i = 0; i < 8; ++i) {
      sum[i] += j.weights[k] * v[i];
    }
  }
  store8(y + token * j.hidden + column, sum);
}
void by_hand(job j, bf16* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.hidden / 8, 128), j.tokens), 128, 0, stream>>>(j, y);
}

void with_lockstep(job j, bf16* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      tuple{view(j.expert_rows, {j.tokens * j.top_k, j.hidden})
                .take(0, view(j.sources, {j.tokens, j.top_k})),
            view(j.weights, {j.tokens, j.top_k, 1})},
      lockstep::sum_to{view(y, {j.tokens, 1, j.hidden})},
      [] __device__(float v, float weight) { return weight * v; }, stream));
}

void compare(const char* name, int tokens, int top_k, int hidden) {
  std::vector<int> sources(tokens * top_k);
  std::iota(sources.begin(), sources.end(), 0);
  std::shuffle(sources.begin(), sources.end(), std::mt19937(1));
  const i64 count = static_cast<i64>(tokens) * hidden;
  const job j{tokens,          top_k,
              hidden,          uniform<bf16>(count * top_k, -8, 8, 2),
              upload(sources), uniform<float>(tokens * top_k, 0, 0.25, 3)};
  compare_outputs<bf16>(name, 2 * count * (top_k + 1), count, 1e-2,
                        {[&](bf16* y, cudaStream_t s) { by_hand(j, y, s); },
                         [&](bf16* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("moe_unpermute 6144 tokens", 6144, 8, 7168);
  compare("moe_unpermute 32 tokens", 32, 8, 7168);
}
const listed entry("moe_unpermute", kind::shaped, port);

} // namespace ports::moe_unpermute
