// A diffusion transformer's adaptive LayerNorm: the gated residual is added, and the normalised sum
// gets a scale and a shift of its own for each image.
#include "by_hand.cuh"

namespace ports::modulated_layer_norm {

struct job {
  int images, tokens, width; // the width is a multiple of 256, up to 8192
  const bf16 *x, *update;
  const bf16* modulation; // [images, 3, width]: the gate, the scale and the shift
};

// A block takes a token. The sums go to the first half of `out`.
__global__ void __launch_bounds__(1024) kernel(job j, bf16* out) {
  const i64 at = static_cast<i64>(blockIdx.x) * j.width + threadIdx.x * 8;
  const bf16* own = j.modulation + blockIdx.x / j.tokens * 3 * j.width + threadIdx.x * 8;
  floats v = load8(j.x + at);
  const floats update = load8(j.update + at);
  const floats gate = load8(own);
  const floats scale = load8(own + j.width);
  const floats shift = load8(own + 2 * j.width);
  float sum = 0;
  for (int i = 0; i < 8; ++i) {
    v[i] += gate[i] * update[i];
    sum += v[i];
  }
  store8(out + at, v);
  const float mean = block_sum(sum) / j.width;
  float squares = 0;
  for (int i = 0; i < 8; ++i) {
    squares += (v[i] - mean) * (v[i] - mean);
  }
  const float by = rsqrtf(block_sum(squares) / j.width + 1e-6F);
  for (int i = 0; i < 8; ++i) {
    v[i] = (v[i] - mean) * by * (1 + scale[i]) + shift[i];
  }
  store8(out + static_cast<i64>(gridDim.x) * j.width + at, v);
}
void by_hand(job j, bf16* out, cudaStream_t stream) {
  kernel<<<j.images * j.tokens, j.width / 8, 0, stream>>>(j, out);
}

template <class Summaries, class Op>
void over_tokens(job j, bf16* out, Summaries summaries, Op op, cudaStream_t stream) {
  const auto tensor = [&](auto* data) { return view(data, {j.images, j.tokens, j.width}); };
  const view modulation(j.modulation, {j.images, 3, j.width});
  must(lockstep::transform_rows(
      tuple{tensor(j.x), tensor(j.update), modulation.slice(1, 0, 1), modulation.slice(1, 1, 2),
            modulation.slice(1, 2, 3)},
      tuple{tensor(out), tensor(out + i64{j.images} * j.tokens * j.width)}, summaries, op, stream));
}

void with_lockstep(job j, bf16* out, cudaStream_t stream) {
  const float share = 1 / static_cast<float>(j.width);
  over_tokens(
      j, out,
      tuple{
          lockstep::row_sum{[] __device__(float x, float u, float gate, float, float) {
            return x + gate * u;
          }}.then([share] __device__(float sum) { return sum * share; }),
          lockstep::row_sum{[] __device__(float x, float u, float gate, float, float, float mean) {
            return (x + gate * u - mean) * (x + gate * u - mean);
          }}.then([share] __device__(float squares) { return rsqrtf(squares * share + 1e-6F); })},
      [] __device__(float x, float u, float gate, float scale, float shift, float mean, float by) {
        return tuple{x + gate * u, (x + gate * u - mean) * by * (1 + scale) + shift};
      },
      stream);
}

void with_moments(job j, bf16* out, cudaStream_t stream) {
  over_tokens(
      j, out,
      tuple{
          lockstep::per_item{[] __device__(float x, float u, float gate, float scale, float shift) {
            return tuple{x + gate * u, scale, shift};
          }},
          lockstep::row_moments{}.then([] __device__(lockstep::mean_variance<float> row) {
            return float2{row.mean, rsqrtf(row.variance + 1e-6F)};
          })},
      [] __device__(float v, float scale, float shift, float2 row) {
        return tuple{v, (v - row.x) * row.y * (1 + scale) + shift};
      },
      stream);
}

void compare(const char* name, int images, int tokens, int width) {
  const i64 count = i64{images} * tokens * width;
  const job j{images,
              tokens,
              width,
              uniform<bf16>(count, -2, 3, 1),
              uniform<bf16>(count, -1, 1, 2),
              uniform<bf16>(3L * images * width, -0.5, 0.5, 3)};
  compare_outputs<bf16>(name, 8 * count, 2 * count, 1e-2,
                        {[&](bf16* out, cudaStream_t s) { by_hand(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_lockstep(j, out, s); },
                         [&](bf16* out, cudaStream_t s) { with_moments(j, out, s); }});
}

void port() {
  compare("modulated_layer_norm 32768 tokens", 8, 4096, 3072);
  compare("modulated_layer_norm 512 tokens", 2, 256, 1280);
}
const listed entry("modulated_layer_norm", kind::rows, port);

} // namespace ports::modulated_layer_norm
