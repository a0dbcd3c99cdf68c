// What only the emulator can see of the schedule and the routes.
#include "support/mix.hpp"

#include <lockstep/lockstep.cuh>

namespace test::schedule {
using lockstep::view;
using lockstep::detail::route;

/// Gives 1 in a thread that has joined the stream.
struct has_joined {
  int operator()(int /*item*/) const { return emulated_group::running->joined ? 1 : 0; }
};

/// Runs `op` as a dense strided call, a broadcast, a transpose, and a short and a long batch.
template <class Op, class Where>
void run_siblings(Op op, Where where) {
  constexpr int side = 45;
  constexpr int count = side * side;
  const buffer<on_emulator, int> x(iota(count));
  const buffer<on_emulator, int> y(iota(count));
  const auto require_ones = [&](const lockstep::status& result) {
    require_ok(result);
    require_holds(y, std::vector<int>(count, 1));
    y.write(iota(count));
  };
  const view to(y.data(), {side, side});
  for (const view<int>& from : {view(x.data(), {side, side}), view(x.data(), {side}),
                                view(x.data(), {side, side}, {1, side})}) {
    require_ones(lockstep::transform_strided(from, to, op, where));
  }
  for (const int size : {count, 5}) {
    const auto starts = tabulate<int*>(count / size, [&](int k) { return y.data() + k * size; });
    const std::vector<int> sizes(starts.size(), size);
    require_ones(lockstep::transform_batched(starts.data(), starts.data(), sizes.data(),
                                             sizes.size(), op, where));
  }
}

TEST_CASE("in strided and batched calls, a thread joins the stream before it calls the op",
          "[schedule]") {
  std::vector<route> routes;
  run_siblings(has_joined{}, emulator{{}, 2, &routes});
  REQUIRE(routes ==
          std::vector{route::direct, route::linear, route::patches, route::direct, route::staged});
}

/// Counts the kernels that are compiled for it.
struct census : emulator {
  static inline int kernels = 0;
  template <class... Kernel>
  static inline const int number = ++kernels;

  template <class Policy, class Map, class... Rest>
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  lockstep::status launch(lockstep::detail::grid shape, const Map& map, const Rest&... rest) const {
    REQUIRE(number<Policy, Map> > 0);
    return emulator::launch<Policy>(shape, map, rest...);
  }
};

TEST_CASE("a compact strided call has one kernel, and so has a compact batch", "[schedule]") {
  std::vector<route> routes;
  run_siblings(lockstep::compact{has_joined{}}, census{{{}, 2, &routes}});
  REQUIRE(routes == std::vector(5, route::compact));
  REQUIRE(census::kernels == 2);
}

TEST_CASE("the emulator reports a barrier that some threads miss", "[schedule]") {
  const auto run = [](int arriving) {
    emulated_block state;
    return emulate_block({state, false, 0, 0, 64, nullptr}, [&](emulated_group& group) {
      group.wait_for_producer();
      if (group.thread < arriving) {
        group.sync();
      }
    });
  };
  REQUIRE(run(64) == nullptr);
  REQUIRE(run(63) == std::string("not all threads met a barrier"));
}

} // namespace test::schedule
