// Segments among streams and graphs.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"
#include "trial.hpp"

namespace test::segment_streams {
using words = buffer<on_device, u32>;
using lockstep::view;

/// Rows of `width` ones, so that a sum is its segment's length.
struct lengths {
  static constexpr int rows = 100'000;
  static constexpr int count = 3000;
  int width;
  stream own;
  words ones{std::vector<u32>(size_t{rows} * static_cast<size_t>(width), 1)};
  words offsets{iota<u32>(count + 1)};
  words sums{iota<u32>(count * width)};

  explicit lengths(int row) : width(row) {}

  void queue() const {
    const lockstep::segments parts{0, offsets.data(), count};
    check(lockstep::transform_strided(
        view(ones.data(), {rows, width}),
        lockstep::sum_to{lockstep::per_segment{parts, view(sums.data(), {count, width})}},
        identity{}, own));
  }

  void require(const std::vector<u32>& of) const {
    require_holds(sums, tabulate<u32>(count * width, [&](int i) {
                    const auto k = static_cast<size_t>(i / width);
                    return of[k + 1] - of[k];
                  }));
  }
};

TEST_CASE("a graph replays with new offsets", "[segments]") {
  for (const int width : {1, 16}) {
    const lengths call{width};
    const graph step(call.own, [&] { call.queue(); });
    for (int seed = 0; seed < 20; ++seed) {
      random dice(static_cast<u64>(seed));
      const shape made = random_offsets(dice, lengths::rows, lengths::count);
      std::vector<u32> offsets(made.begin(), made.end());
      offsets.resize(lengths::count + 1, offsets.back());
      call.offsets.write(offsets);
      step.replay();
      call.require(offsets);
    }
  }
}

TEST_CASE("offsets are read after the kernel before has ended", "[segments]") {
  for (const int width : {1, 16}) {
    const lengths call{width};
    for (const u32 end : {70'000U, 90'000U}) {
      write_late<<<1, 256, 0, call.own>>>(call.offsets.data() + 1, lengths::count, end);
      call.queue();
      call.require(tabulate<u32>(lengths::count + 1, [&](int k) { return k > 0 ? end : 0; }));
    }
  }
}

} // namespace test::segment_streams
