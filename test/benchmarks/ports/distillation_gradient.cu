// The gradient of the Kullback-Leibler loss between a student's logits and a teacher's, at a
// temperature: the difference of their two softmaxes. It ends each step of a distillation.
#include "by_hand.cuh"

namespace ports::distillation_gradient {

struct job {
  int tokens, words; // words are a multiple of 8
  float coolness;    // 1 / temperature
  const bf16 *student, *teacher;
  const float* weights; // of each token's loss
};

// The greatest of a block's scaled logits, and 1 over the sum of their exponentials.
__device__ float2 normaliser(const bf16* x, const job& j) {
  float top = -1e30F;
  float sum = 0;
  for (int k = threadIdx.x * 8; k < j.words; k += 8192) {
    const floats v = load8(x + k);
    const float before = top;
    for (int i = 0; i < 8; ++i) {
      top = fmaxf(top, v[i] * j.coolness);
    }
    sum *= __expf(before - top);
    for (int i = 0; i < 8; ++i) {
      sum += __expf(v[i] * j.coolness - top);
    }
  }
  const float peak = block_max(top);
  return {peak, 1 / block_sum(sum * __expf(top - peak))};
}

__device__ float difference(float s, float t, float2 of_s, float2 of_t) {
  return __expf(s - of_s.x) * of_s.y - __expf(t - of_t.x) * of_t.y;
}

// A block takes a token, and reads its rows a second time from cache.
__global__ void __launch_bounds__(1024) kernel(job j, bf16* out) {
  const i64 row = static_cast<i64>(blockIdx.x) * j.words;
  const float2 of_s = normaliser(j.student + row, j);
  const float2 of_t = normaliser(j.teacher + row, j);
  const float weight = j.weights[blockIdx.x];
  for (int k = threadIdx.x * 8; k < j.words; k += 8192) {
    floats s = load8(j.student + row + k);
    const floats t = load8(j.teacher + row + k);
    for (int i = 0; i < 8; ++i) {
      s[i] = difference(s[i] * j.coolness, t[i] * j.coolness, of_s, of_t) * weight;
    }
    store8(out + row + k, s);
  }
}
void by_hand(job j, bf16* out, cudaStream_t stream) {
  kernel<<<j.tokens, 1024, 0, stream>>>(j, out);
}

auto inputs_of(job j) {
  return tuple{view(j.student, {j.tokens, j.words}), view(j.teacher, {j.tokens, j.words}),
               view(j.weights, {j.tokens, 1})};
}

// Each pass has a pair of totals.
void with_lockstep(job j, bf16* out, cudaStream_t stream) {
  const float c = j.coolness;
  must(lockstep::transform_rows(
      inputs_of(j), view(out, {j.tokens, j.words}),
      tuple{lockstep::row_reduce{
                [c] __device__(float s, float t, float) { return float2{s * c, t * c}; },
                [] __device__(float2 a, float2 b) {
                  return float2{fmaxf(a.x, b.x), fmaxf(a.y, b.y)};
                },
                float2{-INFINITY, -INFINITY}},
            lockstep::row_sum{[c] __device__(float s, float t, float, float2 top) {
              return float2{__expf(s * c - top.x), __expf(t * c - top.y)};
            }}.then([] __device__(float2 sum) { return float2{1 / sum.x, 1 / sum.y}; })},
      [c] __device__(float s, float t, float weight, float2 top, float2 by) {
        return difference(s * c, t * c, {top.x, by.x}, {top.y, by.y}) * weight;
      },
      stream));
}

void with_exp_sums(job j, bf16* out, cudaStream_t stream) {
  const auto inverted = [] __device__(lockstep::exp_sum<float> row) {
    return float2{row.top, 1 / row.sum};
  };
  must(lockstep::transform_rows(
      inputs_of(j), view(out, {j.tokens, j.words}),
      tuple{lockstep::per_item{[c = j.coolness] __device__(float s, float t, float weight) {
              return tuple{s * c, t * c, weight};
            }},
            tuple{lockstep::row_exp_sum{}.then(inverted),
                  lockstep::row_exp_sum{[] __device__(float, float t, float) { return t; }}.then(
                      inverted)}},
      [] __device__(float s, float t, float weight, float2 of_s, float2 of_t) {
        return difference(s, t, of_s, of_t) * weight;
      },
      stream));
}

void compare(const char* name, int tokens, int words) {
  const i64 count = i64{tokens} * words;
  const job j{tokens,
              words,
              0.5F,
              uniform<bf16>(count, -8, 8, 1),
              uniform<bf16>(count, -8, 8, 2),
              uniform<float>(tokens, 1000, 2000, 3)};
  compare_outputs<bf16>(name, 6 * count, count, 1e-2,
                        {[&](bf16* out, cudaStream_t s) { by_hand(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_lockstep(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_exp_sums(j, out, s); }});
}

void port() {
  compare("distillation_gradient 4096 tokens", 4096, 32000);
  compare("distillation_gradient 32 tokens", 32, 32000);
}
const listed entry("distillation_gradient", kind::rows, port);

} // namespace ports::distillation_gradient
