// Crops, mirrors and normalises an 8-bit interleaved image into half-precision planes, in one pass.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

#include <cuda_fp16.h>

namespace {

struct normalize {
  __host__ __device__ __half operator()(std::uint8_t value, __half mean, __half deviation) const {
    return __float2half((static_cast<float>(value) / 255 - __half2float(mean)) /
                        __half2float(deviation));
  }
};

} // namespace

int main() {
  return example::run([](auto where) {
    constexpr int height = 480;
    constexpr int width = 640;
    constexpr int side = 224;
    constexpr int top = 100;
    constexpr int right_edge = 430;
    const auto pixels = example::scattered<std::uint8_t>(std::size_t{height} * width * 3, 0, 256);
    const std::vector<__half> means{0.485F, 0.456F, 0.406F};
    const std::vector<__half> deviations{0.229F, 0.224F, 0.225F};
    const example::array<std::uint8_t> image(pixels);
    const example::array<__half> mean(means);
    const example::array<__half> deviation(deviations);
    const example::array<__half> planes(std::size_t{3} * side * side);

    using lockstep::view;
    const auto crop = view(image.data(), {height, width, 3})
                          .slice(0, top, top + side)
                          .slice(1, right_edge, right_edge - side, -1);
    example::check(lockstep::transform_strided(
        cuda::std::tuple{crop.permute({2, 0, 1}), view(mean.data(), {3, 1, 1}),
                         view(deviation.data(), {3, 1, 1})},
        view(planes.data(), {3, side, side}), normalize{}, where));

    const std::vector<__half> out = planes.to_host();
    bool right = true;
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t channel = i / side / side;
      const std::size_t pixel = (top + i / side % side) * width + right_edge - i % side;
      right = right && example::close(out[i],
                                      normalize{}(pixels[3 * pixel + channel], means[channel],
                                                  deviations[channel]),
                                      1e-3F);
    }
    return right;
  });
}
