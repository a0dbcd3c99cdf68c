// BatchNorm at inference, from mean, variance, gamma and beta, then SiLU; bf16, in NCHW and NHWC.
// It follows most convolutions in networks such as EfficientNet and YOLO.
#include "by_hand.cuh"

namespace ports::norm_affine_silu {

struct job {
  int images, channels, pixels;
  bool channels_last;
  const bf16* x;
  const float *mean, *variance, *gamma, *beta;
};

__device__ float activate(float x, float mean, float variance, float gamma, float beta) {
  const float v = (x - mean) * (rsqrtf(variance + 1e-5F) * gamma) + beta;
  return __fdividef(v, 1 + __expf(-v));
}

// A thread takes eight items, so the fastest axis is a multiple of 8.
__global__ void nchw(job j, bf16* y, unsigned packs) {
  const unsigned id = blockIdx.x * 256 + threadIdx.x;
  const unsigned c = id / (j.pixels / 8) % j.channels;
  if (id >= packs) {
    return;
  }
  floats v = load8(j.x + id * 8LL);
  const float mean = j.mean[c];
  const float variance = j.variance[c];
  const float gamma = j.gamma[c];
  const float beta = j.beta[c];
  for (int i = 0; i < 8; ++i) {
    v[i] = activate(v[i], mean, variance, gamma, beta);
  }
  store8(y + id * 8LL, v);
}
// A thread keeps the parameters of eight channels, and takes eight pixels.
__global__ void nhwc(job j, bf16* y) {
  const unsigned id = blockIdx.x * 256 + threadIdx.x;
  const unsigned c = id % (j.channels / 8) * 8;
  const floats mean = load8(j.mean + c);
  const floats variance = load8(j.variance + c);
  const floats gamma = load8(j.gamma + c);
  const floats beta = load8(j.beta + c);
  const i64 first = id / (j.channels / 8) * 8LL;
  const i64 end = min(first + 8, i64{j.images} * j.pixels);
  for (i64 pixel = first; pixel < end; ++pixel) {
    floats v = load8(j.x + pixel * j.channels + c);
    for (int i = 0; i < 8; ++i) {
      v[i] = activate(v[i], mean[i], variance[i], gamma[i], beta[i]);
    }
    store8(y + pixel * j.channels + c, v);
  }
}
void by_hand(job j, bf16* y, cudaStream_t stream) {
  const i64 pixels = i64{j.images} * j.pixels;
  const i64 packs = pixels * j.channels / 8;
  if (j.channels_last) {
    nhwc<<<blocks_for((pixels + 7) / 8 * (j.channels / 8)), 256, 0, stream>>>(j, y);
  } else {
    nchw<<<blocks_for(packs), 256, 0, stream>>>(j, y, static_cast<unsigned>(packs));
  }
}

void with_lockstep(job j, bf16* y, cudaStream_t stream) {
  const auto tensor = [&](auto* data) {
    return j.channels_last ? view(data, {j.images, j.pixels, j.channels}).permute({0, 2, 1})
                           : view(data, {j.images, j.channels, j.pixels});
  };
  const auto each = [&](const float* data) { return view(data, {j.channels, 1}); };
  must(lockstep::transform_strided(
      tuple{tensor(j.x), each(j.mean), each(j.variance), each(j.gamma), each(j.beta)}, tensor(y),
      [] __device__(float x, float mean, float variance, float gamma, float beta) {
        return activate(x, mean, variance, gamma, beta);
      },
      stream));
}

void compare(const char* name, int images, int channels, int pixels, bool channels_last) {
  const i64 count = static_cast<i64>(images) * channels * pixels;
  const job j{images,
              channels,
              pixels,
              channels_last,
              uniform<bf16>(count, -3, 3, 1),
              uniform<float>(channels, -1, 1, 2),
              uniform<float>(channels, 0.5, 2, 3),
              uniform<float>(channels, 0.5, 1.5, 4),
              uniform<float>(channels, -1, 1, 5)};
  compare_outputs<bf16>(name, 4 * count, count, 1e-2,
                        {[&](bf16* y, cudaStream_t s) { by_hand(j, y, s); },
                         [&](bf16* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("norm_affine_silu NCHW", 192, 256, 56 * 56, false);
  compare("norm_affine_silu NHWC", 192, 256, 56 * 56, true);
}
const listed entry("norm_affine_silu", kind::map, port);

} // namespace ports::norm_affine_silu
