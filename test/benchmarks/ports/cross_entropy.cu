// The cross-entropy loss of each row of bf16 logits, and its scaled gradient in their place. A
// label of -1 is ignored. It ends the forward pass in training a language model. The vocabulary is
// Llama 3's, of 128256 words.
#include "by_hand.cuh"

namespace ports::cross_entropy {

struct job {
  int tokens, words; // words are a multiple of 8
  float loss_scale;
  const int* labels;
};

// A block takes a row. It finds the maximum and the sum in one pass, and reads the row again for
// the gradient.
__global__ void __launch_bounds__(1024) kernel(job j, bf16* logits, float* losses) {
  bf16* x = logits + static_cast<i64>(blockIdx.x) * j.words;
  const int label = j.labels[blockIdx.x];
  const float labelled = label < 0 ? 0 : static_cast<float>(x[label]);
  const float scale = label < 0 ? 0 : j.loss_scale;
  float top = -1e30F;
  float sum = 0;
  for (int k = threadIdx.x * 8; k < j.words; k += 8192) {
    const floats v = load8(x + k);
    const float before = top;
    for (int i = 0; i < 8; ++i) {
      top = fmaxf(top, v[i]);
    }
    sum *= __expf(before - top);
    for (int i = 0; i < 8; ++i) {
      sum += __expf(v[i] - top);
    }
  }
  const float peak = block_max(top);
  const float lse = peak + logf(block_sum(sum * __expf(top - peak)));
  for (int k = threadIdx.x * 8; k < j.words; k += 8192) {
    floats v = load8(x + k);
    for (int i = 0; i < 8; ++i) {
      v[i] = (__expf(v[i] - lse) - static_cast<float>(k + i == label)) * scale;
    }
    store8(x + k, v);
  }
  if (threadIdx.x == 0) {
    losses[blockIdx.x] = label < 0 ? 0 : lse - labelled;
  }
}
void by_hand(job j, bf16* logits, float* losses, cudaStream_t stream) {
  kernel<<<j.tokens, 1024, 0, stream>>>(j, logits, losses);
}

struct sums {
  float powers, labelled;
  __host__ __device__ sums operator+(sums other) const {
    return {powers + other.powers, labelled + other.labelled};
  }
};
// A summary cannot pick one item, so the labelled logit is a sum with one term that is
// not zero.
void with_lockstep(job j, bf16* logits, float* losses, cudaStream_t stream) {
  const view x(logits, {j.tokens, j.words});
  must(lockstep::transform_rows(
      tuple{x, view(j.labels, {j.tokens, 1}), lockstep::coordinate{-1}},
      tuple{x, lockstep::per_row{view(losses, {j.tokens})}},
      tuple{lockstep::row_max{[] __device__(float v, int, int) { return v; }},
            lockstep::row_sum{[] __device__(float v, int label, int word, float top) {
              return sums{__expf(v - top), word == label ? v - top : 0};
            }}.then([] __device__(sums s) {
              return float2{1 / s.powers, logf(s.powers) - s.labelled};
            })},
      [scale = j.loss_scale] __device__(float v, int label, int word, float top, float2 row) {
        return label < 0 ? tuple{0.F, 0.F}
                         : tuple{(__expf(v - top) * row.x - (word == label)) * scale, row.y};
      },
      stream));
}

// With row_exp_sum, the maximum and both sums share a pass.
void with_exp_sum(job j, bf16* logits, float* losses, cudaStream_t stream) {
  const view x(logits, {j.tokens, j.words});
  must(lockstep::transform_rows(
      tuple{x, view(j.labels, {j.tokens, 1}), lockstep::coordinate{-1}},
      tuple{x, lockstep::per_row{view(losses, {j.tokens})}},
      cuda::std::make_tuple(
          tuple{lockstep::row_exp_sum{}.then([] __device__(lockstep::exp_sum<float> row) {
                  return row.top + logf(row.sum);
                }),
                lockstep::row_sum{[] __device__(float v, int label, int word) {
                  return word == label ? v : 0;
                }}}),
      [scale = j.loss_scale] __device__(float v, int label, int word, float lse, float labelled) {
        return tuple{(__expf(v - lse) - (word == label ? 1.F : 0.F)) * (label < 0 ? 0 : scale),
                     label < 0 ? 0 : lse - labelled};
      },
      stream));
}

void compare(const char* name, int tokens, int words) {
  const i64 count = static_cast<i64>(tokens) * words;
  int* labels = uniform<int>(tokens, 0, words, 1);
  must(cudaMemset(labels + 5, -1, sizeof(int)));
  const job j{tokens, words, 65536, labels};
  std::vector<version> all;
  std::vector<std::pair<bf16*, float*>> results;
  for (const auto run : {by_hand, with_lockstep, with_exp_sum}) {
    const auto own = results.emplace_back(uniform<bf16>(count, -4, 4, 2), zeros<float>(tokens));
    all.emplace_back([=](cudaStream_t s) { run(j, own.first, own.second, s); })(nullptr);
    expect_near(name, own.first, results[0].first, count, 1e-2);
    expect_near(name, own.second, results[0].second, tokens, 1e-5);
  }
  race(name, 4 * count, all[0], all[1], all[2]);
}

void port() {
  compare("cross_entropy 1920 tokens", 1920, 128256);
  compare("cross_entropy 32 tokens", 32, 128256);
}
const listed entry("cross_entropy", kind::rows, port);

} // namespace ports::cross_entropy
