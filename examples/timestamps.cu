// Splits timestamps into days and seconds in one pass. Floor division keeps times before 1970
// right.
#include "support.cuh"

#include <lockstep/fast_divide_by_constant.hpp>
#include <lockstep/transform.cuh>

namespace {

using std::int64_t;

struct split {
  lockstep::fast_divide_by_constant<int64_t> day;

  __host__ __device__ cuda::std::pair<int64_t, int64_t> operator()(int64_t time) const {
    return {day.floor_div(time), day.floor_mod(time)};
  }
};

} // namespace

int main() {
  return example::run([](auto where) {
    constexpr int64_t day = 86400;
    std::vector<int64_t> times = example::scattered<int64_t>(1'000'000, -4e9, 4e9);
    times[0] = -1;
    const example::array<int64_t> in(times);
    const example::array<int> days(times.size());
    const example::array<int> seconds(times.size());

    const split op{lockstep::fast_divide_by_constant<int64_t>{day}};
    example::check(lockstep::transform(in.data(), cuda::std::tuple{days.data(), seconds.data()},
                                       times.size(), op, where));

    const std::vector<int> d = days.to_host();
    const std::vector<int> s = seconds.to_host();
    std::printf("Timestamp -1 is second %d of day %d\n", s[0], d[0]);
    bool right = true;
    for (std::size_t i = 0; i < times.size(); ++i) {
      const int64_t expected = times[i] / day - (times[i] % day < 0 ? 1 : 0);
      right = right && d[i] == expected && s[i] == times[i] - expected * day;
    }
    return right;
  });
}
