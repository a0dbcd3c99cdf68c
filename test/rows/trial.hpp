// Random shapes for calls over rows, with lengths on both sides of the limits of their plans.
#pragma once

#include "../support/mix.hpp"
#include "../support/scratch.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_rows.cuh>

#include <cmath>

namespace test {

inline constexpr int most_row_items = on_gpu ? 700'000 : 40'000;

/// Stands where a launcher would, and notes what kind of plan a call got.
struct plan_reader : lockstep::detail::executor_base {
  std::vector<int>* kind;

  static lockstep::status open(lockstep::detail::device_facts& facts) {
#ifdef __CUDACC__
    return lockstep::detail::stream_launcher(lockstep::tuned{}).open(facts);
#else
    return emulator{}.open(facts);
#endif
  }

  template <class... Kernel>
  static lockstep::status open_shared(lockstep::detail::device_facts& facts) {
#ifdef __CUDACC__
    lockstep::detail::stream_launcher launcher(lockstep::tuned{});
    require_ok(launcher.open(facts));
    return launcher.open_shared<Kernel...>(facts);
#else
    return emulator{}.open_shared(facts);
#endif
  }

  static lockstep::status allocate(void*& /*memory*/, size_t /*bytes*/) { return {}; }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class... Rest>
  lockstep::status launch(lockstep::detail::grid dims, const Map& map,
                          const Rest&... /*rest*/) const {
    *kind = {static_cast<int>(Policy::path), dims.cluster, map.team.size};
    if constexpr (!lockstep::detail::is_row_walk(Policy::path)) {
      kind->push_back(map.relays);
    }
    return {};
  }
};

/// The first length of each kind of plan that `plan(length, reader)` gets, found by bisection among
/// the lengths that are `excess` above a multiple of 16.
template <class Plan>
std::vector<int> plan_limits(int longest, int excess, const Plan& plan) {
  const auto kind_of = [&](int units) {
    std::vector<int> kind;
    plan(16 * units + excess, plan_reader{{}, &kind});
    return kind;
  };
  const int most = longest / 16 - 1;
  std::vector<int> limits;
  for (int below = 1; kind_of(below) != kind_of(most); below = limits.back() / 16) {
    int above = most;
    for (const std::vector<int> kind = kind_of(below); above - below > 1;) {
      const int middle = (below + above) / 2;
      (kind_of(middle) == kind ? below : above) = middle;
    }
    limits.push_back(16 * above + excess);
  }
  return limits;
}

/// Rows of any length, often a round one, under up to three other axes.
inline shape random_rows(random& dice) {
  const int most = dice.pick({600, 5000, most_row_items / 8, most_row_items});
  const auto length = static_cast<int>(std::pow(most, dice.between(0, 1000) / 1000.0));
  const int unit = dice.pick({1, 1, 8, 128});
  shape extents = random_shape(dice, most / length);
  extents.resize(std::min<size_t>(extents.size(), 3));
  extents.push_back(length < unit ? length : length / unit * unit);
  return extents;
}

/// Up to rank 5, with extents such as tiles, groups and planes have.
inline shape blocky_shape(random& dice) {
  const int most = dice.pick({2000, most_row_items / 4, most_row_items});
  shape extents;
  for (int rank = dice.between(2, 5); rank > 0; --rank) {
    const int room = most / static_cast<int>(items_in(extents));
    const int extent = rank == 1 && !dice.one_in(3)
                           ? dice.between(room / 2, room)
                           : dice.pick({1, 2, 3, 4, 8, 8, 10, 16, 16, 24, 32, 49, 64, 128, 392});
    extents.push_back(std::clamp(extent > 16 && rank == 1 ? extent / 8 * 8 : extent, 1, room));
  }
  dice.shuffle(extents);
  return extents;
}

} // namespace test
