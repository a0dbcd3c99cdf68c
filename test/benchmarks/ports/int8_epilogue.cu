// Turns the int32 sums of an int8 matrix product into bf16, with a scale and a zero point for each
// token, and a scale and a bias for each channel. It follows every quantised linear layer that has
// no fused epilogue.
#include "by_hand.cuh"

namespace ports::int8_epilogue {

struct job {
  int tokens, channels; // channels are a multiple of 8
  const int *sums, *zeros, *weight_sums;
  const float *token_scales, *channel_scales;
  const bf16* bias;
};

__device__ float restored(int sum, float token_scale, int zero, float channel_scale, int weight_sum,
                          float bias) {
  return static_cast<float>(sum - zero * weight_sum) * token_scale * channel_scale + bias;
}

// A thread keeps the parameters of eight channels, and takes four tokens.
__global__ void kernel(job j, bf16* y) {
  const unsigned c = (blockIdx.x * 128 + threadIdx.x) * 8;
  if (c >= j.channels) {
    return;
  }
  const floats scale = load8(j.channel_scales + c);
  const floats bias = load8(j.bias + c);
  const pack<int> weight_sum = *reinterpret_cast<const pack<int>*>(j.weight_sums + c);
  for (i64 token = blockIdx.y * 4; token < min(blockIdx.y * 4 + 4, j.tokens); ++token) {
    const pack<int> sum = *reinterpret_cast<const pack<int>*>(j.sums + token * j.channels + c);
    const float token_scale = j.token_scales[token];
    const int zero = j.zeros[token];
    floats v;
    for (int i = 0; i < 8; ++i) {
      v[i] = restored(sum[i], token_scale, zero, scale[i], weight_sum[i], bias[i]);
    }
    store8(y + token * j.channels + c, v);
  }
}
void by_hand(job j, bf16* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.channels / 8, 128), blocks_for(j.tokens, 4)), 128, 0, stream>>>(j, y);
}

void with_lockstep(job j, bf16* y, cudaStream_t stream) {
  const auto by_token = [&](auto* data) { return view(data, {j.tokens, 1}); };
  const auto by_channel = [&](auto* data) { return view(data, {j.channels}); };
  must(lockstep::transform_strided(
      tuple{view(j.sums, {j.tokens, j.channels}), by_token(j.token_scales), by_token(j.zeros),
            by_channel(j.channel_scales), by_channel(j.weight_sums), by_channel(j.bias)},
      view(y, {j.tokens, j.channels}),
      [] __device__(int sum, float token_scale, int zero, float channel_scale, int weight_sum,
                    float bias) {
        return restored(sum, token_scale, zero, channel_scale, weight_sum, bias);
      },
      stream));
}

void compare(const char* name, int tokens, int channels) {
  const i64 count = static_cast<i64>(tokens) * channels;
  const job j{tokens,
              channels,
              uniform<int>(count, -1e5, 1e5, 1),
              uniform<int>(tokens, -20, 20, 2),
              uniform<int>(channels, -3000, 3000, 3),
              uniform<float>(tokens, 0.01, 0.02, 4),
              uniform<float>(channels, 0.001, 0.002, 5),
              uniform<bf16>(channels, -1, 1, 6)};
  compare_outputs<bf16>(name, 6 * count, count, 1e-2,
                        {[&](bf16* y, cudaStream_t s) { by_hand(j, y, s); },
                         [&](bf16* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("int8_epilogue 16384 tokens", 16384, 7168);
  compare("int8_epilogue 32 tokens", 32, 7168);
}
const listed entry("int8_epilogue", kind::map, port);

} // namespace ports::int8_epilogue
