// What a call over rows refuses, and what it needs of the device. The checks are the same anywhere.
#include "trial.hpp"

namespace test::rows_refusals {
using lockstep::per_row;
using lockstep::row_sum;
using lockstep::view;
using lockstep::detail::route;

template <class Output>
lockstep::status add_sums(const view<int>& in, const Output& out, const emulator& where = {}) {
  return lockstep::transform_rows(in, out, row_sum{}, sum{}, where);
}

TEST_CASE("bad rows are refused, and nothing is written", "[rows]") {
  std::vector<int> x = iota(24);
  std::vector<int> y = iota(24);
  const view<int> all(x.data(), {2, 3, 4});
  const auto each = [&](const shape& extents) {
    return per_row{random_layout(extents).over(y.data())};
  };

  require_refusal(add_sums({x.data(), {}}, view(y.data(), {})),
                  "the call's shape has rank 0, and so no rows");
  require_refusal(add_sums(all, each({6})),
                  "output 0 is per_row, so its shape must be [2, 3] or [2, 3, 1], not [6]");
  require_refusal(add_sums(all, each({2, 3, 4})),
                  "output 0 is per_row, so its shape must be [2, 3] or [2, 3, 1], not [2, 3, 4]");
  require_refusal(add_sums(all, each({1, 3})),
                  "output 0 is per_row, so its shape must be [2, 3] or [2, 3, 1], not [1, 3]");
  require_refusal(add_sums(all.slice(2, 0, 0), each({2, 3})),
                  "output 0 is per_row, but the rows have no items");
  require_refusal(add_sums(all, per_row{view(y.data(), {2, 3}, {1, 0})}),
                  "output 0 has several items on one element");
  require_refusal(add_sums(all, per_row{all.slice(2, 0, 1)}), "output 0 overlaps input 0");
  require_refusal(lockstep::transform_rows(tuple{all, view(y.data(), {2, 3})}, all, row_sum{},
                                           sum{}, emulator{}),
                  "input 1 does not broadcast to the outputs' shape: [2, 3] to [2, 3, 4]; one "
                  "value for each row needs a last axis of 1");
  const view<int> states(y.data(), {2, 3, 1});
  require_refusal(lockstep::transform_rows(tuple{all, states.slice(0, 0, 1)}, per_row{states},
                                           lockstep::row_max{}, sum{}, emulator{}),
                  "output 0 overlaps input 1");
  require_refusal(add_sums(all, view(x.data() + 1, {2, 3, 4})), "output 0 partly overlaps input 0");
  require_refusal(add_sums(all, view(y.data(), {2, 3, 1})),
                  "input 0 does not broadcast to the outputs' shape: [2, 3, 4] to [2, 3, 1]; an "
                  "output with one element for each row needs per_row");
  require_ok(add_sums(all.slice(2, 0, 0), view(y.data(), {2, 3, 0})));
  REQUIRE(x == iota(24));
  REQUIRE(y == iota(24));
}

TEST_CASE("rows that fit on chip take one launch and no scratch", "[rows]") {
  std::vector<int> x(100'000, 1);
  const auto routes_of = [&](int rows, int length, int cluster_blocks, int allocations) {
    std::vector<route> routes;
    int allocated = 0;
    emulator where{{}, 2, &routes};
    where.allocations = &allocated;
    where.cluster_blocks = cluster_blocks;
    const view<int> all(x.data(), {rows, length});
    require_ok(add_sums(all, all, where));
    REQUIRE(allocated == allocations);
    return routes;
  };
  REQUIRE(routes_of(100, 64, 1, 0) == std::vector{route::walked_rows});
  REQUIRE(routes_of(100, 7, 1, 0) == std::vector{route::held_rows});
  REQUIRE(routes_of(2, 20'000, 3, 0) == std::vector{route::regular_rows});
  REQUIRE(routes_of(2, 20'000, 1, 1) == std::vector{route::reread_rows, route::reread_rows});
}

TEST_CASE("a long row does without scratch", "[rows]") {
  std::vector<int> x(100'000, 1);
  const view<int> row(x.data(), {x.size()});
  int allocations = -1;
  emulator where{};
  where.allocations = &allocations;
  require_ok(add_sums(row, row, where));
  REQUIRE(x == std::vector<int>(x.size(), 100'001));

  std::fill(x.begin(), x.end(), 1);
  where.has_scratch = true; // an empty workspace
  require_ok(add_sums(row, row, where));
  REQUIRE(allocations == 0);
  REQUIRE(x == std::vector<int>(x.size(), 100'001));
}

TEST_CASE("clusters are no larger than their stream allows", "[rows]") {
  std::vector<int> x(20'000, 1);
  const view<int> row(x.data(), {x.size()});
  emulator where{};
  where.stream_cluster_blocks = 2; // which the emulator checks
  require_ok(add_sums(row, row, where));
  REQUIRE(x == std::vector<int>(x.size(), 20'001));
}

TEST_CASE("the CPU reports that it has no room for the results of rows", "[rows]") {
  int item = 1;
  int total = 7;
  const lockstep::status result =
      lockstep::transform_rows(view(&item, {}).broadcast_to({int64_t{1} << 60, 2}),
                               lockstep::sum_to{&total}, row_sum{}, sum{}, lockstep::host);
  REQUIRE(static_cast<cudaError_t>(result) == cudaErrorMemoryAllocation);
  REQUIRE(total == 7);
}

} // namespace test::rows_refusals
