// min_to and max_to among awkward numbers. Also built with fast math.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <cmath>
#include <limits>

namespace test::reduce_extremes {
using lockstep::max_to;
using lockstep::min_to;

template <class Backend, class T>
std::vector<T> ends_of(const std::vector<T>& values) {
  const buffer<Backend, T> x(values);
  const buffer<Backend, T> ends({1, 2});
  require_ok(lockstep::transform(x.data(), tuple{min_to{ends.data()}, max_to{ends.data() + 1}},
                                 values.size(), lockstep::compact{twice{}}, Backend::where()));
  return ends.read();
}

template <class Backend, class T>
void check_extremes() {
  using limits = std::numeric_limits<T>;
  const auto negatives = tabulate<T>(4099, [](int i) { return -5 - i; });
  REQUIRE(ends_of<Backend>(negatives) == std::vector<T>{-4103, -5});
  REQUIRE(ends_of<Backend, T>({}) == std::vector<T>{limits::infinity(), -limits::infinity()});
  REQUIRE(first_difference(ends_of<Backend, T>({0.0F, -0.0F, 0.0F}), {-0.0F, 0.0F}) == -1);
  REQUIRE(first_difference(ends_of<Backend, T>({limits::denorm_min(), -limits::denorm_min()}),
                           {-limits::denorm_min(), limits::denorm_min()}) == -1);
  for (const int count : {1, 4099, 30'001}) {
    for (const int at : {0, count / 2, count - 1}) {
      std::vector<T> values = tabulate<T>(
          count, [](int i) { return i % 2 == 0 ? limits::infinity() : -limits::infinity(); });
      values[static_cast<size_t>(at)] = at % 4 == 0 ? limits::quiet_NaN() : -limits::quiet_NaN();
      const std::vector<T> ends = ends_of<Backend>(values);
      REQUIRE((std::isnan(ends[0]) && std::isnan(ends[1])));
    }
  }
}

BACKEND_TEST("extremes know negatives, zeros, NaN and nothing at all", "[reduce]") {
  TestType::require();
  check_extremes<TestType, float>();
  check_extremes<TestType, double>();
}

} // namespace test::reduce_extremes
