// A libFuzzer target. Kernels find their work in the offsets of segments, so these calls run, on
// the emulator and in real memory. A sanitizer sees where arbitrary offsets lead them.
#include "../support/emulator.hpp"
#include "arbitrary.hpp"

#include <algorithm>

namespace {
using namespace fuzz;

struct scaled_twice {
  stl::tuple<uint32_t, uint32_t> operator()(uint32_t x, uint32_t scale,
                                            lockstep::segment_place place) const {
    return {x * scale, static_cast<uint32_t>(place.length)};
  }
};

/// Sound offsets give each segment's length as its sum. Any others give an error.
void fuzz_offsets(bytes& data) {
  const int64_t width = data.PickValueInArray({1, 1, 3, 5, 8});
  const int64_t length =
      data.ConsumeIntegralInRange<int64_t>(0, 5000 / width) >> data.ConsumeIntegralInRange(0, 8);
  const int64_t count =
      1 + (data.ConsumeIntegralInRange(0, 300) >> data.ConsumeIntegralInRange(0, 6));
  test::emulator where;
  where.multiprocessors = 1;
  where.has_scratch = data.ConsumeBool();
  std::vector<int64_t> offsets(static_cast<size_t>(count + 1));
  int64_t last = 0;
  for (int64_t& offset : offsets) {
    const auto step = data.ConsumeIntegral<stl::uint8_t>();
    offset = last =
        step == 255   ? number(data)
        : step == 254 ? last / 2
                      : smaller(smaller(last, length) + step % 16 * (step > 200 ? 200 : 1), length);
  }

  const auto array = [](int64_t size) {
    return std::vector<uint32_t>(static_cast<size_t>(size), 1);
  };
  const std::vector<uint32_t> x = array(length * width);
  const std::vector<uint32_t> scales = array(count);
  std::vector<uint32_t> y = array(length * width);
  std::vector<uint32_t> sums = array(count * width);
  const lockstep::segments parts{0, offsets.data(), count};
  const status result = lockstep::transform_strided(
      stl::tuple{lockstep::view(x.data(), {length, width}),
                 lockstep::per_segment{parts, lockstep::view(scales.data(), {count, 1})}, parts},
      stl::tuple{lockstep::sum_to{
                     lockstep::per_segment{parts, lockstep::view(sums.data(), {count, width})}},
                 lockstep::view(y.data(), {length, width})},
      scaled_twice{}, where);

  const bool sound = std::is_sorted(offsets.begin(), offsets.end()) && offsets.front() >= 0 &&
                     offsets.back() <= length;
  require(result == (sound ? cudaSuccess : cudaErrorAssert));
  for (size_t total = 0; total < sums.size() && sound; ++total) {
    const size_t k = total / static_cast<size_t>(width);
    require(sums[total] == offsets[k + 1] - offsets[k]);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input,
                                      std::size_t size) { // NOLINT(readability-identifier-naming)
  bytes data(input, size);
  fuzz_offsets(data);
  return 0;
}
