// Quantises bf16 to NVFP4: e2m1 codes, and one e4m3 scale for each 16, stored in tiles of 128 rows
// by 4 scales. Activations pass through it ahead of each FP4 matrix product; tensor cores want the
// scales in that swizzled order.
#include "by_hand.cuh"

namespace ports::nvfp4_quantise {

using e4m3 = __nv_fp8_e4m3;
struct job {
  int rows, width; // the width is a multiple of 64
  float global_scale;
  const bf16* x;
};

__host__ __device__ i64 swizzled(int row, int group, int width) {
  return (static_cast<i64>(row / 128) * (width / 64) + group / 4) * 512 + row % 32 * 16 +
         row % 128 / 32 * 4 + group % 4;
}
struct scaling {
  e4m3 stored;
  float inverse;
};
__device__ scaling scaling_for(float top, float global_scale) {
  const e4m3 stored(top * (global_scale / 6));
  return {stored, static_cast<float>(stored) == 0 ? 0 : global_scale / static_cast<float>(stored)};
}
// The code is linear in the magnitude over three ranges. Adding 2^23 rounds it to nearest even.
__device__ unsigned e2m1(float v) {
  const float a = fabsf(v);
  const float big = 0x1p23F;
  const float code =
      fminf(fminf(fmaf(a, 2, big), a + (big + 2)), fminf(fmaf(a, 0.5F, big + 4), big + 7));
  return (__float_as_uint(code) & 7) | __float_as_uint(v) >> 31 << 3;
}

// A thread takes a group.
__global__ void kernel(job j, u8* codes, e4m3* scales) {
  const unsigned id = blockIdx.x * 256 + threadIdx.x;
  const unsigned row = id / (j.width / 16);
  if (row >= j.rows) {
    return;
  }
  const floats a = load8(j.x + id * 16LL);
  const floats b = load8(j.x + id * 16LL + 8);
  float top = 0;
  for (int i = 0; i < 8; ++i) {
    top = fmaxf(top, fmaxf(fabsf(a[i]), fabsf(b[i])));
  }
  const scaling by = scaling_for(top, j.global_scale);
  uint2 words{};
  for (int i = 0; i < 8; ++i) {
    words.x |= e2m1(a[i] * by.inverse) << 4 * i, words.y |= e2m1(b[i] * by.inverse) << 4 * i;
  }
  reinterpret_cast<uint2*>(codes)[id] = words;
  scales[swizzled(row, id % (j.width / 16), j.width)] = by.stored;
}
void by_hand(job j, u8* codes, e4m3* scales, cudaStream_t stream) {
  kernel<<<blocks_for(static_cast<i64>(j.rows) * j.width / 16), 256, 0, stream>>>(j, codes, scales);
}

// A row is a group, whose codes are packed.
void on_items(view<const bf16> x, u8* codes, view<e4m3> scales, float global, cudaStream_t stream) {
  must(lockstep::transform_rows(
      x, tuple{lockstep::packed<4>(codes), lockstep::per_row{scales}},
      lockstep::row_max{[] __device__(float v) { return fabsf(v); }}.then(
          [global] __device__(float top) { return scaling_for(top, global); }),
      [] __device__(float v, scaling by) { return tuple{e2m1(v * by.inverse), by.stored}; },
      stream));
}
// With bundles, an item is the two values of one byte.
void on_pairs(view<const bf16> x, u8* codes, view<e4m3> scales, float global, cudaStream_t stream) {
  using two = array<float, 2>;
  const auto groups = [&](auto* data, auto... last) {
    return view(data, {x.extent(0), x.extent(1), x.extent(2), x.extent(3), 4, last...});
  };
  must(lockstep::transform_rows(
      groups(x.data(), 8, 2).bundle<2>(), tuple{groups(codes, 8), lockstep::per_row{scales}},
      lockstep::row_max{[] __device__(two v) { return fmaxf(fabsf(v[0]), fabsf(v[1])); }}.then(
          [global] __device__(float top) { return scaling_for(top, global); }),
      [] __device__(two v, scaling by) {
        return tuple{e2m1(v[0] * by.inverse) | e2m1(v[1] * by.inverse) << 4, by.stored};
      },
      stream));
}
// The swizzle is a view only for whole tiles, whole quarters or under 32 rows, so it takes up to 3
// calls.
template <auto Groups>
void with_lockstep(job j, u8* codes, e4m3* scales, cudaStream_t stream) {
  for (int first = 0, left = j.rows; left > 0; left = j.rows - first) {
    const int tiles = std::max(left / 128, 1);
    const int quarters = std::clamp(left / 32, 1, 4);
    const int lines = std::min(left, 32);
    const i64 before = static_cast<i64>(first) * j.width;
    Groups(view(j.x + before, {tiles, quarters, lines, j.width / 64, 4, 16}), codes + before / 2,
           view(scales + swizzled(first, 0, j.width), {tiles, quarters, lines, j.width / 64, 4},
                {j.width / 64 * 512, 4, 16, 512, 1}),
           j.global_scale, stream);
    first += tiles * quarters * lines;
  }
}

void compare(const char* name, int rows, int width) {
  const i64 count = i64{rows} * width;
  const i64 padded = (rows + 127) / 128 * 128LL * width / 16;
  const job j{rows, width, 448 * 6 / 4.F, uniform<bf16>(count, -4, 4, 1)};
  // The scales follow the codes.
  const auto into = [&](auto run) {
    return
        [=](u8* out, cudaStream_t s) { run(j, out, reinterpret_cast<e4m3*>(out + count / 2), s); };
  };
  compare_outputs<u8>(
      name, count * 41 / 16, count / 2 + padded, 0,
      {into(by_hand), into(with_lockstep<on_items>), into(with_lockstep<on_pairs>)});
}

void port() {
  compare("nvfp4_quantise 32768 tokens", 32768, 7168);
  compare("nvfp4_quantise 32 tokens", 32, 7168);
  compare("nvfp4_quantise 40 tokens", 40, 7168);
}
const listed entry("nvfp4_quantise", kind::rows, port);

} // namespace ports::nvfp4_quantise
