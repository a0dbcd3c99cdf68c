// The backward pass of LayerNorm: dx in bf16, and dgamma and dbeta summed down the columns in f32.
// Training a transformer runs it twice in each layer.
#include "by_hand.cuh"

namespace ports::layer_norm_backward {

struct job {
  int rows, width; // the width is a multiple of 256, up to 8192
  const bf16 *x, *dy, *gamma;
  const float *mean, *rstd;
};

// A block walks down the rows. Each thread keeps the sums of eight columns, and adds them
// atomically at the end.
__global__ void __launch_bounds__(1024) kernel(job j, bf16* dx, float* dgamma, float* dbeta) {
  const int column = threadIdx.x * 8;
  const floats gamma = load8(j.gamma + column);
  floats gamma_sum{};
  floats beta_sum{};
  for (i64 row = blockIdx.x; row < j.rows; row += gridDim.x) {
    floats x = load8(j.x + row * j.width + column);
    floats g = load8(j.dy + row * j.width + column);
    const float mean = j.mean[row];
    const float rstd = j.rstd[row];
    float plain = 0;
    float weighted = 0;
    for (int i = 0; i < 8; ++i) {
      x[i] = (x[i] - mean) * rstd;
      gamma_sum[i] += g[i] * x[i];
      beta_sum[i] += g[i];
      g[i] *= gamma[i];
      plain += g[i];
      weighted += g[i] * x[i];
    }
    plain = block_sum(plain) / j.width;
    weighted = block_sum(weighted) / j.width;
    for (int i = 0; i < 8; ++i) {
      g[i] = (g[i] - plain - x[i] * weighted) * rstd;
    }
    store8(dx + row * j.width + column, g);
  }
  for (int i = 0; i < 8; ++i) {
    atomicAdd(dgamma + column + i, gamma_sum[i]), atomicAdd(dbeta + column + i, beta_sum[i]);
  }
}
void by_hand(job j, bf16* dx, float* dgamma, float* dbeta, cudaStream_t stream) {
  int processors = 0;
  must(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  must(cudaMemsetAsync(dgamma, 0, 4 * j.width, stream));
  must(cudaMemsetAsync(dbeta, 0, 4 * j.width, stream));
  kernel<<<std::min(j.rows, 2 * processors), j.width / 8, 0, stream>>>(j, dx, dgamma, dbeta);
}

struct means {
  float plain, weighted;
  __host__ __device__ means operator+(means other) const {
    return {plain + other.plain, weighted + other.weighted};
  }
};
void with_lockstep(job j, bf16* dx, float* dgamma, float* dbeta, lockstep::workspace where) {
  const auto matrix = [&](auto* data) { return view(data, {j.rows, j.width}); };
  must(lockstep::transform_rows(
      tuple{matrix(j.x), matrix(j.dy), view(j.gamma, {j.width}), view(j.mean, {j.rows, 1}),
            view(j.rstd, {j.rows, 1})},
      tuple{matrix(dx), lockstep::sum_to{view(dgamma, {1, j.width})},
            lockstep::sum_to{view(dbeta, {1, j.width})}},
      lockstep::row_sum{[] __device__(float x, float g, float gamma, float mean, float rstd) {
        return means{g * gamma, g * gamma * (x - mean) * rstd};
      }}.then([share = 1 / static_cast<float>(j.width)] __device__(means m) {
        return means{m.plain * share, m.weighted * share};
      }),
      [] __device__(float x, float g, float gamma, float mean, float rstd, means m) {
        const float normal = (x - mean) * rstd;
        return tuple{(g * gamma - m.plain - normal * m.weighted) * rstd, g * normal, g};
      },
      where));
}

void compare(const char* name, int rows, int width) {
  const i64 count = static_cast<i64>(rows) * width;
  const job j{rows,
              width,
              uniform<bf16>(count, -1, 3, 1),
              uniform<bf16>(count, -1, 2, 2),
              uniform<bf16>(width, 0.5, 1.5, 3),
              uniform<float>(rows, -1, 1, 4),
              uniform<float>(rows, 0.5, 1.5, 5)};
  bf16* want = zeros<bf16>(count);
  bf16* got = zeros<bf16>(count);
  float* want_sums = zeros<float>(2 * width);
  float* got_sums = zeros<float>(2 * width);
  u8* scratch = zeros<u8>(8 << 20);
  const auto hand = [&](cudaStream_t s) { by_hand(j, want, want_sums, want_sums + width, s); };
  const auto ours = [&](cudaStream_t s) {
    with_lockstep(j, got, got_sums, got_sums + width, {s, scratch, 8 << 20});
  };
  hand(nullptr);
  ours(nullptr);
  expect_near(name, got, want, count, 1e-2);
  expect_near(name, got_sums, want_sums, 2 * width, 5e-5);
  race(name, 6 * count, hand, ours);
}

void port() {
  compare("layer_norm_backward 32768 tokens", 32768, 4096);
  compare("layer_norm_backward 64 tokens", 64, 4096);
}
const listed entry("layer_norm_backward", kind::rows, port);

} // namespace ports::layer_norm_backward
