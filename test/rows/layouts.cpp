// Calls over rows: random lengths and layouts against a plain loop.
#include "mixed_trial.hpp"

namespace test::rows_layouts {
using namespace mixed_rows;

BACKEND_TEST("rows of any length and layout are summarised and mapped, in place too", "[rows]") {
  try_maps<TestType, u16, u8>(1, 150);
}

BACKEND_TEST("rows of wide elements are summarised and mapped", "[rows]") {
  try_maps<TestType, u32, u64>(2, 100);
}

BACKEND_TEST("rows of bytes are summarised and widened", "[rows]") {
  try_maps<TestType, u8, u64>(5, 50);
}

BACKEND_TEST("rows of 3-byte elements are summarised and mapped", "[rows]") {
  try_maps<TestType, blob<3>, u16>(3, 50);
}

BACKEND_TEST("a compact op works rows", "[rows]") {
  try_maps<TestType, u16, u8, form::compact>(4, 40);
}

/// For lengths that are `excess` above a multiple of 16.
template <class Backend>
void try_limits(u64 seed, int rows, int excess) {
  Backend::require();
  random dice(seed);
  mixed_trial<Backend, u16, u8> roomy(dice, {rows, most_row_items / rows}, true);
  const std::vector<int> limits =
      plan_limits(most_row_items / rows, excess, [&](int length, plan_reader reader) {
        const auto cut = [&](const auto& whole) {
          return lockstep::view(whole.data.memory.data(), {rows, length});
        };
        require_ok(
            lockstep::transform_rows(tuple{cut(roomy.x), cut(roomy.x), lockstep::position{}},
                                     tuple{cut(roomy.y), cut(roomy.z), per_row{roomy.firsts.all()}},
                                     roomy.summaries(), mix<u16, u8, u32>{}, reader));
      });
  REQUIRE(limits.size() > 6);
  for (const int limit : limits) {
    for (const int length : {limit - 16, limit, limit + dice.between(-limit / 8, 40)}) {
      CAPTURE(length);
      mixed_trial<Backend, u16, u8> all(dice, {rows, length}, true);
      all.w = {dice, all.extents, true};
      all.template map<form::usual>(Backend::where());
      all.check_map();
    }
  }
}

BACKEND_TEST("a round row is right on both sides of each limit of its plans", "[rows]") {
  try_limits<TestType>(7, 1, 0);
}

BACKEND_TEST("an odd row is right on both sides of each limit of its plans", "[rows]") {
  try_limits<TestType>(8, 1, 1);
}

BACKEND_TEST("round rows are right on both sides of each limit of their plans", "[rows]") {
  try_limits<TestType>(9, 5, 0);
}

BACKEND_TEST("odd rows are right on both sides of each limit of their plans", "[rows]") {
  try_limits<TestType>(10, 5, 1);
}

BACKEND_TEST("rows of each length up to 64 are right", "[rows]") {
  TestType::require();
  random dice(5);
  for (int length = 1; length <= 64; ++length) {
    CAPTURE(length);
    mixed_trial<TestType, u16, u8> all(dice, {dice.between(1, 300), length}, true);
    all.template map<form::usual>(TestType::where());
    all.check_map();
  }
}

BACKEND_TEST("reductions of any axes run beside the summaries of rows", "[rows]") {
  try_reductions<TestType, false>(6, 150);
}

} // namespace test::rows_layouts
