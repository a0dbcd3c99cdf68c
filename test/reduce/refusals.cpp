// Targets and workspaces that are refused, with nothing written. The checks are the same for every
// launcher, so this is built for the CPU alone.
#include "../support/mix.hpp"

#include <lockstep/lockstep.cuh>

#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>

namespace test::reduce_refusals {
using lockstep::compact;
using lockstep::sum_to;
using lockstep::view;

/// Memory that no call may change.
struct untouched {
  buffer<on_emulator, int> memory{iota(20'000)};
  int* const p = memory.data();
  void check() const { require_holds(memory, iota(20'000)); }
};

TEST_CASE("a flat call refuses a target that is null or overlaps anything", "[reduce]") {
  const untouched all;
  int* const p = all.p;
  const auto call = [&](int* first, int* second, int count, const emulator& where = {}) {
    return lockstep::transform(p, tuple{sum_to{first}, sum_to{second}}, count, compact{twice{}},
                               where);
  };
  require_refusal(call(p + 10, nullptr, 10), "output 1 is a null pointer");
  require_refusal(call(nullptr, p, 0), "output 0 is a null pointer");
  require_refusal(call(p + 9, p + 10, 10), "output 0 overlaps input 0");
  require_refusal(call(p, p + 1, 1), "output 0 overlaps input 0");
  require_refusal(call(p + 10, p + 10, 10), "output 1 overlaps output 0");
  require_refusal(call(p, p, 0), "output 1 overlaps output 0");
  require_refusal(call(p + 10, p + 11, -1), "the count is negative, or above 2^63 - 1");
  require_refusal(call(p + 10, p + 11, 10, on_emulator::within(nullptr, 8)),
                  "the workspace is a null pointer");
  require_refusal(call(p + 10, p + 11, 10, on_emulator::within(p + 9, 1)),
                  "the workspace overlaps input 0");
  require_refusal(call(p + 10, p + 12, 0, on_emulator::within(p + 11, 5)),
                  "the workspace overlaps output 1");

  const auto counted = [&](int* count, const emulator& where) {
    return lockstep::fill(sum_to{p}, lockstep::device_count(count, 5), 1, where);
  };
  require_refusal(counted(p, {}), "output 0 overlaps the count");
  require_refusal(counted(p + 1, on_emulator::within(p + 1, 64)),
                  "the workspace overlaps the count");
  all.check();
}

TEST_CASE("a strided call refuses targets that do not fit its shape", "[reduce]") {
  const untouched all;
  int* const p = all.p;
  const auto call = [&](const view<int>& in, const view<int>& a, const view<int>& b,
                        const emulator& where = {}) {
    return lockstep::transform_strided(in, tuple{sum_to{a}, sum_to{b}}, compact{twice{}}, where);
  };
  const view<int> square(p, {4, 4});
  const view<int> rows(p + 100, {4, 1});
  const view<int> more_rows(p + 200, {4, 1});
  const std::string unfit = " must have the call's shape, with 1 for each reduced axis: ";
  require_refusal(call(square, {p + 100, {4}}, rows), "output 0" + unfit + "[4] for [4, 4]");
  require_refusal(call(square, rows, {p + 200, {2, 1}}), "output 1" + unfit + "[2, 1] for [4, 4]");
  require_refusal(call({p, {1, 4}}, rows, more_rows), "output 0" + unfit + "[4, 1] for [1, 4]");
  require_refusal(call(square, rows, {p + 200, {1, 4}}),
                  "output 1 differs in shape from the targets before it: [1, 4], not [4, 1]");
  require_refusal(call(square, rows, {p + 200, {4, 1}, {0, 1}}),
                  "output 1 has several items on one element");
  require_refusal(call(square, rows, square.slice(1, 0, 1)), "output 1 overlaps input 0");
  require_refusal(call(rows, rows, more_rows), "output 0 overlaps input 0");
  require_refusal(call(square, rows, {nullptr, {4, 1}}), "output 1 is a null pointer");
  require_refusal(call({p, {4, 0}}, rows, {p + 103, {4, 1}}), "output 1 overlaps output 0");
  require_refusal(call(square, rows.slice(0, 0, 9), rows), "output 0 was sliced beyond its extent");
  require_refusal(call(square.slice(0, 3, -1, -1), rows, more_rows, on_emulator::within(p, 4)),
                  "the workspace overlaps input 0");
  all.check();
}

struct first_twice {
  tuple<int, int> operator()(int x, int /*y*/) const { return {x, x}; }
};

TEST_CASE("a batch refuses views and targets that do not fit its members", "[reduce]") {
  const untouched all;
  int* const p = all.p;
  const int sizes[] = {4, 0, 4};
  int* const arrays[] = {p, nullptr, p + 10};
  int* const results[] = {p + 20, nullptr, p + 30};
  const auto call = [&](const view<int>& in, const view<int>& each, const emulator& where = {}) {
    return lockstep::transform_batched(tuple{arrays, in}, tuple{results, sum_to{each}}, sizes, 3,
                                       compact{first_twice{}}, where);
  };
  const view<int> values(p + 100, {3});
  const view<int> totals(p + 200, {3});
  require_refusal(call({p + 100, {2}}, totals),
                  "input 1 must have one element for each array: [2] for 3 arrays");
  require_refusal(call(values, {p + 200, {3, 1}}),
                  "output 1 must have one element for each array: [3, 1] for 3 arrays");
  require_refusal(call({nullptr, {3}}, totals), "input 1 is a null pointer");
  require_refusal(call(values, values), "output 1 overlaps input 1");
  require_refusal(call(values, {p + 200, {3}, {0}}), "output 1 has several items on one element");
  require_refusal(call(values, {p + 5, {3}, {4}}), "array 2: output 1 overlaps input 0");
  require_refusal(call({p + 43, {3}, {-5}}, totals), "array 2: output 0 overlaps input 1");
  require_refusal(call(values, totals, on_emulator::within(p + 33, 8)),
                  "array 2: the workspace overlaps output 0");

  lockstep::prepared_batch<tuple<int* const*, view<int>>, tuple<int* const*, sum_to<view<int>>>>
      batch;
  const auto prepare = [&](int* storage) {
    return lockstep::prepare_batch(batch, {arrays, values}, {results, sum_to{totals}}, sizes, 3,
                                   storage, 400, emulator{});
  };
  require_refusal(prepare(p + 196), "output 1 overlaps the storage");
  all.check();

  require_ok(call(values, {p + 4, {3}, {10}})); // between the arrays
  require_ok(prepare(p + 1000));
  const auto run = [&](int* scratch) {
    return lockstep::transform_batched(batch, compact{first_twice{}},
                                       on_emulator::within(scratch, 8));
  };
  require_refusal(run(p + 202), "the workspace overlaps output 1");
  require_refusal(run(p + 1001), "the workspace overlaps the storage");
}

TEST_CASE("a prepared batch with a lambda may be assigned, unprepared too", "[reduce]") {
  int items[] = {1, 2, 3};
  int* const arrays[] = {items};
  const int size = 3;
  int total = 0;
  u64 storage[8];
  const auto outputs = sum_to{&total}.then([size](int sum) { return sum / size; });
  using batch = lockstep::prepared_batch<int* const*, decltype(outputs)>;
  batch first;
  batch second;
  require_ok(
      lockstep::prepare_batch(first, arrays, outputs, &size, 1, storage, 64, lockstep::host));
  second = first;
  first = batch{};
  require_refusal(lockstep::transform_batched(first, identity{}, lockstep::host),
                  "the batch has not been prepared");
  require_ok(lockstep::transform_batched(second, identity{}, lockstep::host));
  REQUIRE(total == 2);
}

TEST_CASE("only a reduction without a workspace allocates, and it can do without", "[reduce]") {
  const untouched all;
  int* const p = all.p;
  int allocations = -1;
  emulator where;
  where.allocations = &allocations;
  const auto call = [&](auto second) {
    return lockstep::transform(p, tuple{p + 9000, second}, 9000, compact{twice{}}, where);
  };
  require_ok(call(sum_to{p + 19'002}));
  REQUIRE(p[19'002] == 8999 * 4500);

  require_ok(call(lockstep::discard{}));
  REQUIRE(allocations == 0);
  require_ok(call(sum_to{p + 19'000}));
  REQUIRE(allocations == 1);
  where.has_scratch = true;
  require_ok(call(sum_to{p + 19'001}));
  REQUIRE(allocations == 1);
  REQUIRE((p[19'000] == 8999 * 4500 && p[19'001] == p[19'000]));
}

TEST_CASE("each array of a zip behind an adaptor is kept apart from all others", "[reduce]") {
  std::vector<int> memory(64);
  int* const p = memory.data();
  const auto pair = [](int* a, int* b) {
    return thrust::make_reverse_iterator(thrust::make_zip_iterator(a + 4, b + 4));
  };
  const auto fill = [&](auto first, auto second, const int* count, int* scratch) {
    const auto both = cuda::std::make_tuple(1, 2);
    return lockstep::fill(tuple{first, second, lockstep::sum_to{p + 63}},
                          lockstep::device_count{count, 4}, tuple{both, both, 3},
                          on_emulator::within(scratch, 16));
  };
  p[32] = 4;
  require_refusal(fill(pair(p, p + 4), pair(p + 4, p + 8), p + 32, p + 40),
                  "output 0 is the same array as output 1");
  require_refusal(fill(pair(p, p + 2), pair(p + 8, p + 12), p + 32, p + 40),
                  "output 0 partly overlaps output 0");
  require_refusal(fill(pair(p, p + 4), pair(p + 8, p + 30), p + 32, p + 40),
                  "output 1 overlaps the count");
  require_refusal(fill(pair(p, p + 42), pair(p + 8, p + 12), p + 32, p + 40),
                  "the workspace overlaps output 0");
  require_ok(fill(pair(p, p + 4), pair(p + 8, p + 12), p + 32, p + 40));
  REQUIRE((p[3] == 1 && p[12] == 2 && p[63] == 12));
}

} // namespace test::reduce_refusals
