// Heat spreads over a plate with periodic edges. Each step is one call, which needs no ghost cells.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

namespace {

using example::array;
using lockstep::border;
using lockstep::view;

constexpr std::size_t height = 96;
constexpr std::size_t width = 160;
constexpr int steps = 40;
constexpr float rate = 0.2F; // stable up to 0.25

struct diffuse {
  /// A point is in the middle of its window.
  __host__ __device__ float operator()(cuda::std::array<float, 9> p) const {
    return p[4] + rate * (p[1] + p[3] + p[5] + p[7] - 4 * p[4]);
  }
};

template <class Where>
void step(const float* now, float* next, Where where) {
  const auto plate =
      view(now, {height, width}).pad(0, 1, 1, border::wrap).pad(1, 1, 1, border::wrap);
  example::check(lockstep::transform_strided(plate.window(0, 3).window(1, 3).bundle<3, 3>(),
                                             view(next, {height, width}), diffuse{}, where));
}

std::vector<double> step_on_host(const std::vector<double>& now) {
  const auto at = [&](std::size_t row, std::size_t column) {
    return now[row % height * width + column % width];
  };
  std::vector<double> next;
  next.reserve(now.size());
  for (std::size_t r = height; r < 2 * height; ++r) {
    for (std::size_t c = width; c < 2 * width; ++c) {
      const double around = at(r - 1, c) + at(r + 1, c) + at(r, c - 1) + at(r, c + 1);
      next.push_back(at(r, c) + rate * (around - 4 * at(r, c)));
    }
  }
  return next;
}

template <class Where>
bool spread(Where where) {
  std::vector<float> start = example::scattered<float>(height * width, 0, 1);
  start[0] = 1000; // a hot corner, which warms the other three
  const array<float> even(start);
  const array<float> odd(start.size());
  const auto two_steps = example::replayable(
      [&] {
        step(even.data(), odd.data(), where);
        step(odd.data(), even.data(), where);
      },
      where);

  std::vector<double> expected(start.begin(), start.end());
  for (int done = 0; done < steps; done += 2) {
    two_steps();
    expected = step_on_host(step_on_host(expected));
  }

  const std::vector<float> found = even.to_host();
  std::printf("After %d steps the hot corner has %.3f, and the opposite one %.3f\n", steps,
              found.front(), found.back());
  return std::equal(found.begin(), found.end(), expected.begin(), [](float value, double exact) {
    return example::close(value, static_cast<float>(exact), 1e-5F);
  });
}

} // namespace

int main() {
  return example::run([](auto where) { return spread(where); });
}
