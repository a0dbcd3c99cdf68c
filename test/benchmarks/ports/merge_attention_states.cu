// Merges two partial attention outputs [tokens, heads, 128] by their log-sum-exps, and writes the
// merged one too. LLM servers use it for split-KV decoding, chunked prefill and shared prefixes.
#include "by_hand.cuh"

namespace ports::merge_attention_states {

constexpr int head = 128;
struct job {
  int tokens, heads;
  const bf16 *a, *b;
  const float *a_lse, *b_lse; // [tokens, heads]
};

struct blend {
  float a, b, lse;
};
__device__ blend blend_of(float a_lse, float b_lse) {
  const float top = fmaxf(a_lse, b_lse);
  const float a = expf(a_lse - top);
  const float b = expf(b_lse - top);
  return {a / (a + b), b / (a + b), top + logf(a + b)};
}

// Sixteen threads take a head.
__global__ void kernel(job j, bf16* out, float* lse) {
  const i64 id = blockIdx.x * 256LL + threadIdx.x;
  const i64 row = id / (head / 8);
  if (row >= static_cast<i64>(j.tokens) * j.heads) {
    return;
  }
  floats a = load8(j.a + id * 8);
  const floats b = load8(j.b + id * 8);
  const blend by = blend_of(j.a_lse[row], j.b_lse[row]);
  for (int i = 0; i < 8; ++i) {
    a[i] = a[i] * by.a + b[i] * by.b;
  }
  store8(out + id * 8, a);
  if (id % (head / 8) == 0) {
    lse[row] = by.lse;
  }
}
void by_hand(job j, bf16* out, float* lse, cudaStream_t stream) {
  kernel<<<blocks_for(static_cast<i64>(j.tokens) * j.heads * head / 8), 256, 0, stream>>>(j, out,
                                                                                          lse);
}

struct merged {
  __device__ tuple<float, float> operator()(float a, float b, float a_lse, float b_lse) const {
    const blend by = blend_of(a_lse, b_lse);
    return {a * by.a + b * by.b, by.lse};
  }
};

// A call over rows with no summary.
void with_lockstep(job j, bf16* out, float* lse, cudaStream_t stream) {
  const auto wide = [&](auto* data) { return view(data, {j.tokens, j.heads, head}); };
  const auto narrow = [&](auto* data) { return view(data, {j.tokens, j.heads, 1}); };
  must(lockstep::transform_rows(tuple{wide(j.a), wide(j.b), narrow(j.a_lse), narrow(j.b_lse)},
                                tuple{wide(out), lockstep::per_row{narrow(lse)}}, tuple<>{},
                                merged{}, stream));
}
void with_hints(job j, bf16* out, float* lse, cudaStream_t stream) {
  using lockstep::repeated;
  const auto wide = [&](auto* data) { return view(data, {j.tokens, j.heads, head}); };
  const auto narrow = [&](auto* data) { return view(data, {j.tokens, j.heads, 1}); };
  must(lockstep::transform_strided(
      tuple{wide(j.a), wide(j.b), repeated{narrow(j.a_lse)}, repeated{narrow(j.b_lse)}},
      tuple{wide(out), lockstep::per_row{narrow(lse)}}, merged{}, stream));
}

void compare(const char* name, int tokens, int heads) {
  const i64 rows = i64{tokens} * heads;
  const i64 count = rows * head;
  const job j{tokens,
              heads,
              uniform<bf16>(count, -4, 4, 1),
              uniform<bf16>(count, -4, 4, 2),
              uniform<float>(rows, 2, 6, 3),
              uniform<float>(rows, 2, 6, 4)};
  const auto outputs_for = [&](auto* run) {
    bf16* const out = zeros<bf16>(count);
    float* const lse = zeros<float>(rows);
    const version bound = [=](cudaStream_t s) { run(j, out, lse, s); };
    bound(nullptr);
    return std::tuple{bound, out, lse};
  };
  const auto [hand, want, want_lse] = outputs_for(by_hand);
  std::vector<version> ours;
  for (auto* const run : {with_lockstep, with_hints}) {
    const auto [bound, got, got_lse] = outputs_for(run);
    expect_near(name, got, want, count, 1e-2);
    expect_near(name, got_lse, want_lse, rows, 1e-6);
    ours.push_back(bound);
  }
  race(name, 6 * count + 12 * rows, hand, ours[0], ours[1]);
}

void port() {
  compare("merge_attention_states 32768 tokens", 32768, 32);
  compare("merge_attention_states 32 tokens", 32, 32);
}
const listed entry("merge_attention_states", kind::map, port);

} // namespace ports::merge_attention_states
