// An Adam step whose two moments are 8-bit codes, with a scale for each 256. Codes and scales are
// updated in place. Memory-saving optimisers do this. Here the codes are linear in the first moment
// and in the root of the second.
#include "by_hand.cuh"

namespace ports::adam_8_bit {

using i8 = std::int8_t;
struct job {
  i64 blocks;
  float rate, beta1, beta2;
  const bf16* gradient;
  float* weight;
  i8* first;
  u8* root;
  float2* scales; // of the first moment, and of the root
};

__device__ float2 moments(const job& j, float g, i8 first, u8 root, float2 scale) {
  const float r = root * scale.y;
  return {fmaf(j.beta1, first * scale.x, (1 - j.beta1) * g),
          sqrtf(fmaf(j.beta2, r * r, (1 - j.beta2) * g * g))};
}
__device__ float stepped(const job& j, float w, float2 m) {
  return w - j.rate * __fdividef(m.x, m.y + 1e-8F);
}
__device__ float inverse_for(float top, float codes) {
  return codes / fmaxf(top, 1e-20F);
}

// A warp takes a block of 256.
__global__ void kernel(job j) {
  const i64 id = blockIdx.x * 256LL + threadIdx.x;
  if (id / 32 >= j.blocks) {
    return;
  }
  auto first = reinterpret_cast<pack<i8>*>(j.first)[id];
  auto root = reinterpret_cast<pack<u8>*>(j.root)[id];
  floats weight = load8(j.weight + id * 8);
  floats g = load8(j.gradient + id * 8);
  float2 m[8];
  float2 top{};
  float2 scale = j.scales[id / 32];
  for (int i = 0; i < 8; ++i) {
    m[i] = moments(j, g[i], first[i], root[i], scale);
    weight[i] = stepped(j, weight[i], m[i]);
    top = {fmaxf(top.x, fabsf(m[i].x)), fmaxf(top.y, m[i].y)};
  }
  const float2 by{inverse_for(warp_max(top.x), 127), inverse_for(warp_max(top.y), 255)};
  for (int i = 0; i < 8; ++i) {
    first[i] = __float2int_rn(m[i].x * by.x);
    root[i] = __float2int_rn(m[i].y * by.y);
  }
  store8(j.weight + id * 8, weight);
  reinterpret_cast<pack<i8>*>(j.first)[id] = first, reinterpret_cast<pack<u8>*>(j.root)[id] = root;
  if (id % 32 == 0) {
    j.scales[id / 32] = {1 / by.x, 1 / by.y};
  }
}
void by_hand(job j, cudaStream_t stream) {
  kernel<<<blocks_for(j.blocks * 32), 256, 0, stream>>>(j);
}

// The old scales are copied first, and the moments are worked out twice.
void with_lockstep(job j, float2* old_scales, cudaStream_t stream) {
  must(lockstep::transform(
      j.scales, old_scales, j.blocks, [] __device__(float2 scale) { return scale; }, stream));
  const auto rows = [&](auto* data) { return view(data, {j.blocks, 256}); };
  must(lockstep::transform_rows(
      tuple{rows(j.weight), rows(j.gradient), rows(j.first), rows(j.root),
            view(old_scales, {j.blocks, 1})},
      tuple{rows(j.weight), rows(j.first), rows(j.root),
            lockstep::per_row{view(j.scales, {j.blocks})}},
      lockstep::row_reduce{
          [j] __device__(float, float g, i8 first, u8 root, float2 scale) {
            const float2 m = moments(j, g, first, root, scale);
            return float2{fabsf(m.x), m.y};
          },
          [] __device__(float2 a, float2 b) { return float2{fmaxf(a.x, b.x), fmaxf(a.y, b.y)}; },
          float2{}}
          .then([] __device__(float2 top) {
            return float2{inverse_for(top.x, 127), inverse_for(top.y, 255)};
          }),
      [j] __device__(float weight, float g, i8 first, u8 root, float2 scale, float2 by) {
        const float2 m = moments(j, g, first, root, scale);
        return tuple{stepped(j, weight, m), __float2int_rn(m.x * by.x), __float2int_rn(m.y * by.y),
                     float2{1 / by.x, 1 / by.y}};
      },
      stream));
}

// The scales are updated in place, and per_item works the moments out once.
void with_per_item(job j, cudaStream_t stream) {
  const auto rows = [&](auto* data) { return view(data, {j.blocks, 256}); };
  const view scales(j.scales, {j.blocks, 1});
  must(lockstep::transform_rows(
      tuple{rows(j.weight), rows(j.gradient), rows(j.first), rows(j.root), scales},
      tuple{rows(j.weight), rows(j.first), rows(j.root), lockstep::per_row{scales}},
      tuple{lockstep::per_item{
                [j] __device__(float weight, float g, i8 first, u8 root, float2 scale) {
                  const float2 m = moments(j, g, first, root, scale);
                  return tuple{stepped(j, weight, m), m.x, m.y};
                }},
            tuple{lockstep::row_max{[] __device__(float, float m, float) { return fabsf(m); }}.then(
                      [] __device__(float top) { return inverse_for(top, 127); }),
                  lockstep::row_max{[] __device__(float, float, float r) { return r; }}.then(
                      [] __device__(float top) { return inverse_for(top, 255); })}},
      [] __device__(float weight, float m, float r, float m_by, float r_by) {
        return tuple{weight, __float2int_rn(m * m_by), __float2int_rn(r * r_by),
                     float2{1 / m_by, 1 / r_by}};
      },
      stream));
}

void compare(const char* name, i64 blocks) {
  const i64 count = blocks * 256;
  const bf16* gradient = uniform<bf16>(count, -4, 4, 1);
  const auto state = [&] {
    return job{blocks,
               0.1F,
               0.9F,
               0.99F,
               gradient,
               uniform<float>(count, -1, 1, 2),
               uniform<i8>(count, -127, 128, 3),
               uniform<u8>(count, 20, 256, 4),
               reinterpret_cast<float2*>(uniform<float>(2 * blocks, 0.01, 0.02, 5))};
  };
  const job want = state();
  const job got[] = {state(), state()};
  float2* old_scales = zeros<float2>(blocks);
  const auto hand = [&](cudaStream_t s) { by_hand(want, s); };
  const auto plain = [&](cudaStream_t s) { with_lockstep(got[0], old_scales, s); };
  const auto best = [&](cudaStream_t s) { with_per_item(got[1], s); };
  hand(nullptr);
  plain(nullptr);
  best(nullptr);
  for (const job& own : got) {
    expect_near(name, own.weight, want.weight, count, 1e-5);
    expect_near(name, &own.scales->x, &want.scales->x, 2 * blocks, 1e-7);
    expect_near(name, own.first, want.first, count, 0, count / 10000);
    expect_near(name, own.root, want.root, count, 0, count / 10000);
  }
  race(name, 14 * count + 16 * blocks, hand, plain, best);
}

void port() {
  compare("adam_8_bit 2^26 weights", 1 << 18);
}
const listed entry("adam_8_bit", kind::rows, port);

} // namespace ports::adam_8_bit
