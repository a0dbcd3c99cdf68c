// SiLU of the gate times the other half of a projection, quantised to FP8 with a scale for each
// 128. It feeds the second matrix product of each expert in models such as DeepSeek-V3.
#include "by_hand.cuh"

namespace ports::gated_quantise {

using e4m3 = __nv_fp8_e4m3;
constexpr int group = 128;
struct job {
  int tokens, width; // the width is a multiple of the group
  const bf16* x;     // [tokens, 2, width]
};

__device__ float gated(float gate, float up) {
  return __fdividef(gate, 1 + __expf(-gate)) * up;
}
__device__ float2 scaling_for(float top) {
  const float scale = fmaxf(top, 1e-10F) * (1.F / 448);
  return {scale, 1 / scale};
}

// Sixteen lanes take a group.
__global__ void kernel(job j, e4m3* codes, float* scales) {
  const unsigned id = blockIdx.x * 256 + threadIdx.x;
  const unsigned token = min(id / (j.width / 8), j.tokens - 1);
  const bf16* gate = j.x + 2LL * token * j.width + id % (j.width / 8) * 8;
  floats v = load8(gate);
  const floats up = load8(gate + j.width);
  float top = 0;
  for (int i = 0; i < 8; ++i) {
    v[i] = gated(v[i], up[i]);
    top = fmaxf(top, fabsf(v[i]));
  }
  const float2 by = scaling_for(warp_max<16>(top));
  for (int i = 0; i < 8; ++i) {
    v[i] *= by.y;
  }
  if (id / (j.width / 8) < j.tokens) {
    store8(codes + id * 8LL, v);
    if (id % 16 == 0) {
      scales[id / 16] = by.x;
    }
  }
}
void by_hand(job j, e4m3* codes, float* scales, cudaStream_t stream) {
  kernel<<<blocks_for(i64{j.tokens} * j.width / 8), 256, 0, stream>>>(j, codes, scales);
}

template <class Summaries, class Op>
void over_groups(job j, e4m3* codes, float* scales, Summaries summaries, Op op,
                 cudaStream_t stream) {
  const int groups = j.width / group;
  const view both(j.x, {j.tokens, 2 * groups, group});
  must(lockstep::transform_rows(tuple{both.slice(1, 0, groups), both.slice(1, groups, 2 * groups)},
                                tuple{view(codes, {j.tokens, groups, group}),
                                      lockstep::per_row{view(scales, {j.tokens, groups})}},
                                summaries, op, stream));
}

void with_lockstep(job j, e4m3* codes, float* scales, cudaStream_t stream) {
  over_groups(
      j, codes, scales, lockstep::row_max{[] __device__(float gate, float up) {
                          return fabsf(gated(gate, up));
                        }}.then([] __device__(float top) { return scaling_for(top); }),
      [] __device__(float gate, float up, float2 by) {
        return tuple{e4m3(gated(gate, up) * by.y), by.x};
      },
      stream);
}

void with_per_item(job j, e4m3* codes, float* scales, cudaStream_t stream) {
  over_groups(
      j, codes, scales,
      tuple{lockstep::per_item{[] __device__(float gate, float up) { return gated(gate, up); }},
            lockstep::row_max{[] __device__(float v) { return fabsf(v); }}.then(
                [] __device__(float top) { return scaling_for(top); })},
      [] __device__(float v, float2 by) { return tuple{e4m3(v * by.y), by.x}; }, stream);
}

void compare(const char* name, int tokens, int width) {
  const i64 count = i64{tokens} * width;
  const job j{tokens, width, uniform<bf16>(2 * count, -4, 4, 1)};
  // The scales follow the codes.
  const auto into = [&](auto run) {
    return [=](u8* out, cudaStream_t s) {
      run(j, reinterpret_cast<e4m3*>(out), reinterpret_cast<float*>(out + count), s);
    };
  };
  compare_outputs<u8>(name, 5 * count + count / group * 4, count + count / group * 4, 0,
                      {into(by_hand), into(with_lockstep), into(with_per_item)});
}

void port() {
  compare("gated_quantise 65536 tokens", 65536, 2048);
  compare("gated_quantise 256 tokens", 256, 2048);
}
const listed entry("gated_quantise", kind::rows, port);

} // namespace ports::gated_quantise
