// SwiGLU over the two halves of each row, writing the result and an 8-bit copy in one pass.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

#include <cuda_bf16.h>

namespace {

using cuda::std::tuple;
using bf16 = __nv_bfloat16;

struct swiglu {
  float scale;

  __host__ __device__ tuple<bf16, std::int8_t> operator()(float gate, float up) const {
    const float y = gate / (1 + expf(-gate)) * up;
    return {__float2bfloat16(y),
            static_cast<std::int8_t>(rintf(fminf(fmaxf(y * scale, -127.0F), 127.0F)))};
  }
};

} // namespace

int main() {
  return example::run([](auto where) {
    constexpr int rows = 512;
    constexpr int width = 1376;
    constexpr std::size_t count = std::size_t{rows} * width;
    const std::vector<bf16> x = example::scattered<bf16>(2 * count, -3, 3);
    const example::array<bf16> in(x);
    const example::array<bf16> out(count);
    const example::array<std::int8_t> quantized(count);

    const lockstep::view<const bf16> both(in.data(), {rows, 2 * width});
    const swiglu op{16};
    example::check(lockstep::transform_strided(
        tuple{both.slice(1, 0, width), both.slice(1, width, both.extent(1))},
        tuple{lockstep::view(out.data(), {rows, width}),
              lockstep::view(quantized.data(), {rows, width})},
        op, where));

    const std::vector<bf16> y = out.to_host();
    const std::vector<std::int8_t> q = quantized.to_host();
    bool right = true;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t gate = i / width * 2 * width + i % width;
      const auto [expected, expected_8] = op(x[gate], x[gate + width]);
      right = right && example::close(y[i], expected, 1e-2F) && std::abs(q[i] - expected_8) <= 1;
    }
    return right;
  });
}
