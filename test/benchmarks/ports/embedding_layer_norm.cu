// The first layer of an encoder such as BERT: each token's word embedding plus that of its
// position, and then LayerNorm.
#include "by_hand.cuh"

namespace ports::embedding_layer_norm {

constexpr int width = 768;
struct job {
  int tokens, positions, words;
  const int *ids, *places;
  const bf16 *by_word, *by_position, *gamma, *beta;
};

// A warp takes a token, and keeps it in registers.
__global__ void kernel(job j, bf16* out) {
  const int token = blockIdx.x * 4 + threadIdx.x / 32;
  const int first = threadIdx.x % 32 * 8;
  if (token >= j.tokens) {
    return;
  }
  const bf16* word = j.by_word + static_cast<i64>(j.ids[token]) * width + first;
  const bf16* position = j.by_position + j.places[token] * width + first;
  floats v[width / 256];
  float sum = 0;
  for (int k = 0; k < width / 256; ++k) {
    v[k] = load8(word + k * 256);
    const floats p = load8(position + k * 256);
    for (int i = 0; i < 8; ++i) {
      v[k][i] += p[i];
      sum += v[k][i];
    }
  }
  const float mean = warp_sum(sum) / width;
  float squares = 0;
  for (const floats& own : v) {
    for (int i = 0; i < 8; ++i) {
      squares += (own[i] - mean) * (own[i] - mean);
    }
  }
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-12F);
  for (int k = 0; k < width / 256; ++k) {
    const floats g = load8(j.gamma + first + k * 256);
    const floats b = load8(j.beta + first + k * 256);
    for (int i = 0; i < 8; ++i) {
      v[k][i] = (v[k][i] - mean) * scale * g[i] + b[i];
    }
    store8(out + static_cast<i64>(token) * width + first + k * 256, v[k]);
  }
}
void by_hand(job j, bf16* out, cudaStream_t stream) {
  kernel<<<blocks_for(j.tokens, 4), 128, 0, stream>>>(j, out);
}

auto inputs_of(job j) {
  return tuple{view(j.by_word, {j.words, width}).take(0, j.ids, j.tokens),
               view(j.by_position, {j.positions, width}).take(0, j.places, j.tokens),
               view(j.gamma, {width}), view(j.beta, {width})};
}

void with_lockstep(job j, bf16* out, cudaStream_t stream) {
  must(lockstep::transform_rows(
      inputs_of(j), view(out, {j.tokens, width}),
      tuple{lockstep::row_sum{[] __device__(float w, float p, float, float) { return w + p; }}.then(
                [] __device__(float sum) { return sum / width; }),
            lockstep::row_sum{[] __device__(float w, float p, float, float, float mean) {
              return (w + p - mean) * (w + p - mean);
            }}.then([] __device__(float squares) { return rsqrtf(squares / width + 1e-12F); })},
      [] __device__(float w, float p, float g, float b, float mean, float scale) {
        return (w + p - mean) * scale * g + b;
      },
      stream));
}

void with_moments(job j, bf16* out, cudaStream_t stream) {
  must(lockstep::transform_rows(
      inputs_of(j), view(out, {j.tokens, width}),
      lockstep::row_moments{[] __device__(float w, float p, float, float) { return w + p; }}.then(
          [] __device__(lockstep::mean_variance<float> row) {
            return float2{row.mean, rsqrtf(row.variance + 1e-12F)};
          }),
      [] __device__(float w, float p, float g, float b, float2 row) {
        return (w + p - row.x) * row.y * g + b;
      },
      stream));
}

void compare(const char* name, int tokens) {
  const int words = 250'000;
  const int positions = 512;
  const i64 count = i64{tokens} * width;
  const job j{tokens,
              positions,
              words,
              uniform<int>(tokens, 0, words, 1),
              uniform<int>(tokens, 0, positions, 6),
              uniform<bf16>(i64{words} * width, -1, 2, 2),
              uniform<bf16>(i64{positions} * width, -1, 1, 3),
              uniform<bf16>(width, 0.5, 1.5, 4),
              uniform<bf16>(width, -1, 1, 5)};
  compare_outputs<bf16>(name, 4 * count, count, 1e-2,
                        {[&](bf16* out, cudaStream_t s) { by_hand(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_lockstep(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_moments(j, out, s); }});
}

void port() {
  compare("embedding_layer_norm 131072 tokens", 131072);
  compare("embedding_layer_norm 512 tokens", 512);
}
const listed entry("embedding_layer_norm", kind::rows, port);

} // namespace ports::embedding_layer_norm
