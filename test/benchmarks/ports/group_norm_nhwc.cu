// GroupNorm with 32 groups and channel weights, then SiLU, over NHWC f16.
// It opens each residual block of diffusion U-Nets and their autoencoders.
#include "by_hand.cuh"

namespace ports::group_norm_nhwc {

struct job {
  int images, pixels, channels, groups; // channels are a multiple of 8
  const __half *x, *gamma, *beta;
};
struct alignas(8) sums {
  float plain, squares;
  __host__ __device__ sums operator+(sums other) const {
    return {plain + other.plain, squares + other.squares};
  }
};
__device__ float2 mean_and_rstd(sums s, float share) {
  return {s.plain * share, rsqrtf(s.squares * share - s.plain * share * s.plain * share + 1e-5F)};
}
__device__ float silu(float v) {
  return __fdividef(v, 1 + __expf(-v));
}

// In both kernels a block takes 256 pixels of one image, and a thread keeps to eight channels.
__global__ void gather(job j, sums* totals) {
  extern __shared__ sums partial[];
  const int c = threadIdx.x * 8;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread < j.groups) {
    partial[thread] = {};
  }
  __syncthreads();
  sums mine[8] = {};
  for (int p = blockIdx.x * 256 + threadIdx.y; p < min(j.pixels, blockIdx.x * 256 + 256);
       p += blockDim.y) {
    const floats v = load8(j.x + (static_cast<i64>(blockIdx.y) * j.pixels + p) * j.channels + c);
    for (int i = 0; i < 8; ++i) {
      mine[i] = mine[i] + sums{v[i], v[i] * v[i]};
    }
  }
  const auto add = [](sums& to, sums s) {
    atomicAdd(&to.plain, s.plain), atomicAdd(&to.squares, s.squares);
  };
  for (int i = 0; i < 8; ++i) {
    add(partial[(c + i) / (j.channels / j.groups)], mine[i]);
  }
  __syncthreads();
  if (thread < j.groups) {
    add(totals[blockIdx.y * j.groups + thread], partial[thread]);
  }
}
__global__ void apply(job j, const sums* totals, __half* y) {
  const int c = threadIdx.x * 8;
  const int size = j.channels / j.groups;
  floats scale = load8(j.gamma + c);
  floats shift = load8(j.beta + c);
  for (int i = 0; i < 8; ++i) {
    const float2 m =
        mean_and_rstd(totals[blockIdx.y * j.groups + (c + i) / size], 1.F / (j.pixels * size));
    scale[i] *= m.y;
    shift[i] -= m.x * scale[i];
  }
  for (int p = blockIdx.x * 256 + threadIdx.y; p < min(j.pixels, blockIdx.x * 256 + 256);
       p += blockDim.y) {
    const i64 at = (static_cast<i64>(blockIdx.y) * j.pixels + p) * j.channels + c;
    floats v = load8(j.x + at);
    for (int i = 0; i < 8; ++i) {
      v[i] = silu(v[i] * scale[i] + shift[i]);
    }
    store8(y + at, v);
  }
}
void by_hand(job j, sums* totals, __half* y, cudaStream_t stream) {
  const dim3 grid(blocks_for(j.pixels), j.images);
  const dim3 block(j.channels / 8, 2048 / j.channels);
  must(cudaMemsetAsync(totals, 0, sizeof(sums) * j.images * j.groups, stream));
  gather<<<grid, block, sizeof(sums) * j.groups, stream>>>(j, totals);
  apply<<<grid, block, 0, stream>>>(j, totals, y);
}

void with_lockstep(job j, __half* y, lockstep::workspace where) {
  const int size = j.channels / j.groups;
  const auto tensor = [&](auto* data) { return view(data, {j.images, j.pixels, j.groups, size}); };
  const auto moments =
      lockstep::row_moments{}.then([] __device__(lockstep::mean_variance<float> m) {
        return float2{m.mean, rsqrtf(m.variance + 1e-5F)};
      });
  must(lockstep::transform_rows(
      tuple{tensor(j.x), view(j.gamma, {j.groups, size}), view(j.beta, {j.groups, size})},
      tensor(y), lockstep::across({1, 3}, moments),
      [] __device__(float v, float w, float b, float2 m) { return silu((v - m.x) * m.y * w + b); },
      where));
}

void compare(const char* name, int images, int pixels, int channels, int groups) {
  const i64 count = static_cast<i64>(images) * pixels * channels;
  __half* x = uniform<__half>(count, -1, 3, 1);
  __half* want = zeros<__half>(count);
  __half* got = zeros<__half>(count);
  const int step = 4099; // outliers, so that the groups' moments differ
  must(cudaMemcpy2D(x, 2 * step, uniform<__half>(count / step, -99, 99, 2), 2, 2, count / step,
                    cudaMemcpyDefault));
  const __half* weights = uniform<__half>(2 * channels, -2, 2, 3);
  const job j{images, pixels, channels, groups, x, weights, weights + channels};
  sums* totals = zeros<sums>(images * groups);
  u8* scratch = zeros<u8>(8 << 20);
  const auto hand = [&](cudaStream_t s) { by_hand(j, totals, want, s); };
  const auto ours = [&](cudaStream_t s) { with_lockstep(j, got, {s, scratch, 8 << 20}); };
  hand(nullptr);
  ours(nullptr);
  expect_near(name, got, want, count, 2e-3);
  race(name, 4 * count, hand, ours);
}

void port() {
  compare("group_norm_nhwc 320 channels", 128, 64 * 64, 320, 32);
  compare("group_norm_nhwc 512 channels", 16, 128 * 128, 512, 32);
}
const listed entry("group_norm_nhwc", kind::shaped, port);

} // namespace ports::group_norm_nhwc
