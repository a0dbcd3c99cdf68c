// Expands 144-byte super-blocks of 256 four-bit weights, with eight 6-bit scales and minima each,
// to f16. The layout is like GGUF's Q4_K. Local LLM runtimes expand such weights ahead of a large
// matrix product.
#include "by_hand.cuh"

namespace ports::dequantise_blocks {

// A super-block is this header, then four runs of 32 bytes. A run's low nibbles are one group, its
// high ones the next.
struct alignas(16) header {
  __half scale, minimum;
  unsigned scales, minima, rest;
};
constexpr int block_bytes = 144;

// Groups 0 to 3 have six bits in a byte. Groups 4 to 7 have those bytes' top two bits, over a
// nibble of `rest`.
__device__ float2 scale_and_minimum(header h, int group) {
  const int shift = group % 4 * 8;
  const unsigned s = h.scales >> shift & 255;
  const unsigned m = h.minima >> shift & 255;
  const unsigned rest = h.rest >> shift & 255;
  return {static_cast<float>(h.scale) * (group < 4 ? s & 63 : s >> 6 << 4 | (rest & 15)),
          static_cast<float>(h.minimum) * (group < 4 ? m & 63 : m >> 6 << 4 | rest >> 4)};
}

// A warp takes a super-block, and each lane writes eight weights.
__global__ void kernel(const u8* blocks, __half* y, i64 count) {
  const i64 id = blockIdx.x * 256LL + threadIdx.x;
  if (id / 32 >= count) {
    return;
  }
  const u8* block = blocks + id / 32 * block_bytes;
  const int group = threadIdx.x % 32 / 4;
  const pack<u8> codes =
      *reinterpret_cast<const pack<u8>*>(block + 16 + group / 2 * 32 + threadIdx.x % 4 * 8);
  const float2 by = scale_and_minimum(*reinterpret_cast<const header*>(block), group);
  floats v;
  for (int i = 0; i < 8; ++i) {
    v[i] = by.x * (codes[i] >> group % 2 * 4 & 15) - by.y;
  }
  store8(y + id * 8, v);
}
void by_hand(const u8* blocks, __half* y, i64 count, cudaStream_t stream) {
  kernel<<<blocks_for(count * 32), 256, 0, stream>>>(blocks, y, count);
}

// packed<4> has no strides, so bytes are broadcast over a nibble axis.
void with_lockstep(const u8* blocks, __half* y, i64 count, cudaStream_t stream) {
  must(lockstep::transform_strided(
      tuple{view(reinterpret_cast<const header*>(blocks), {count, 1, 1, 1},
                 {block_bytes / 16, 0, 0, 0}),
            view(blocks + 16, {count, 4, 1, 32}, {block_bytes, 32, 0, 1}), lockstep::coordinate{1},
            lockstep::coordinate{2}},
      view(y, {count, 4, 2, 32}),
      [] __device__(header h, u8 codes, int run, int nibble) {
        const float2 by = scale_and_minimum(h, 2 * run + nibble);
        return by.x * (codes >> nibble * 4 & 15) - by.y;
      },
      stream));
}

// An item is eight weights.
void with_bundles(const u8* blocks, __half* y, i64 count, cudaStream_t stream) {
  must(lockstep::transform_strided(
      tuple{view(reinterpret_cast<const header*>(blocks), {count, 1, 1, 1},
                 {block_bytes / 16, 0, 0, 0}),
            view(blocks + 16, {count, 4, 1, 4, 8}, {block_bytes, 32, 0, 8, 1}).bundle<8>(),
            lockstep::coordinate{1}, lockstep::coordinate{2}},
      view(y, {count, 4, 2, 4, 8}).bundle<8>(),
      [] __device__(header h, array<u8, 8> codes, int run, int nibble) {
        const float2 by = scale_and_minimum(h, 2 * run + nibble);
        array<float, 8> weights;
        for (int i = 0; i < 8; ++i) {
          weights[i] = by.x * (codes[i] >> nibble * 4 & 15) - by.y;
        }
        return weights;
      },
      stream));
}

void compare(const char* name, i64 count) {
  u8* blocks = uniform<u8>(count * block_bytes, 0, 256, 1);
  const __half* finite = uniform<__half>(2 * count, 0.01, 0.1, 2);
  must(cudaMemcpy2D(blocks, block_bytes, finite, 4, 4, count, cudaMemcpyDeviceToDevice));
  compare_outputs<__half>(name, (block_bytes + 512) * count, count * 256, 1e-3,
                          {[&](__half* y, cudaStream_t s) { by_hand(blocks, y, count, s); },
                           [&](__half* y, cudaStream_t s) { with_lockstep(blocks, y, count, s); },
                           [&](__half* y, cudaStream_t s) { with_bundles(blocks, y, count, s); }});
}

void port() {
  compare("dequantise_blocks 28672 x 8192", 28672 * 8192 / 256);
  compare("dequantise_blocks 32 x 8192", 32 * 8192 / 256); // the embeddings of 32 tokens
}
const listed entry("dequantise_blocks", kind::map, port);

} // namespace ports::dequantise_blocks
