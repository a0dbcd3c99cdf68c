// What calls refuse of indexed, atomic, packed and random operands. The checks are the same
// anywhere.
#include "models.hpp"

#include <cuda/std/functional>
#include <cuda_fp16.h>

namespace test::indexed_refusals {
using lockstep::atomic_add;
using lockstep::packed;
using lockstep::view;

template <class From, class To>
lockstep::status copy(const From& from, const To& to) {
  return lockstep::transform_strided(from, to, identity{}, lockstep::host);
}

template <class From, class To>
lockstep::status copy(const From& from, const To& to, int64_t count) {
  return lockstep::transform(from, to, count, identity{}, lockstep::host);
}

TEST_CASE("a last axis of 1 gives packed items no width", "[indexed]") {
  std::vector<u8> codes(16, 0x21);
  const std::vector<int> scales{1, 2, 3, 4};
  const auto scale = [&](const view<const int>& by) {
    return lockstep::transform_strided(tuple{packed<4>(codes.data()), by}, packed<4>(codes.data()),
                                       cuda::std::multiplies<>{}, lockstep::host);
  };
  const view<const int> each(scales.data(), {4, 1});
  require_refusal(scale(each), "input 0 is packed, and the inputs' shape [4, 1] gives it no width; "
                               "use broadcast_to for the call's whole shape");
  REQUIRE(codes == std::vector<u8>(16, 0x21));
  REQUIRE_FALSE(scale(view<const int>(scales.data(), {4}).reshape({-1, 1})).ok());
  require_ok(scale(each.broadcast_to({4, 8})));
  REQUIRE(codes == tabulate<u8>(16, [](int k) { return 0x21 * (k / 4 + 1); }));
  require_ok(scale(each.broadcast_to({4, 1})));
  REQUIRE((codes[0] == 0x41 && codes[1] == 0x83 && codes[2] == 0x21));
}

TEST_CASE("bad takes are refused, and nothing is written", "[indexed]") {
  std::vector<int> x = iota(24);
  std::vector<int> y = iota(24);
  const std::vector<int> indices{1, 0};
  const int* const two = indices.data();
  const view<int> table(x.data(), {6, 4});
  const view<int> rows(y.data(), {2, 4});

  require_refusal(copy(table.take(2, two, 2), rows),
                  "input 0 was taken along an axis that it lacks");
  require_refusal(copy(table.take({0, -2}, two, 2), rows),
                  "input 0 was taken twice along one axis");
  require_refusal(copy(table.take({0, 1, 1}, two, 2), rows),
                  "input 0 was taken over neither one axis nor two");
  require_refusal(copy(rows, table.take(0, two, -1)), "output 0 was taken with a negative count");
  require_refusal(copy(table.take(1, two, 2), rows),
                  "input 0 does not broadcast to the outputs' shape: [6, 2] to [2, 4]");
  require_refusal(copy(table.take(0, static_cast<int*>(nullptr), 2), rows),
                  "the index array of input 0 is a null pointer");
  require_refusal(copy(view<int>(nullptr, {6, 4}).take(0, two, 2), rows),
                  "input 0 is a null pointer");
  require_refusal(copy(view(x.data(), {INT64_MAX / 4, 4}).take(0, two, 2), rows),
                  "input 0 does not fit in the address space");

  const std::string in_place = "output 0 overlaps input 0: take and atomic_add count their whole "
                               "view, and never work in place";
  require_refusal(copy(table.take(0, two, 2), table.slice(0, 4, 6)), in_place);
  require_refusal(copy(table.slice(0, 4, 6), table.take(0, two, 2)), in_place);
  require_refusal(copy(table.take(0, two, 2), table.take(0, two, 2)), in_place);
  require_refusal(copy(table.take(0, y.data() + 7, 2), rows),
                  "output 0 overlaps the index array of input 0");
  require_refusal(copy(rows, table.take(0, x.data() + 22, 2)),
                  "output 0 overlaps the index array of output 0");
  require_refusal(copy(rows, view(x.data(), {6, 4}, {1, 1}).take(0, two, 2)),
                  "output 0 has several items on one element");
  require_refusal(copy(rows, atomic_add{rows}), in_place);

  require_ok(copy(table.take(0, static_cast<int*>(nullptr), 0), rows.slice(0, 0, 0)));
  REQUIRE(x == iota(24));
  REQUIRE(y == iota(24));

  require_ok(copy(table.slice(1, 0, 2).take(0, two, 2), table.slice(1, 2, 4).take(0, two, 2)));
  REQUIRE(x == tabulate<int>(24, [](int i) { return i < 8 ? i & ~2 : i; }));
}

TEST_CASE("an empty call does not look at the strides of an added view", "[indexed]") {
  __half* const none = nullptr;
  int total = 7;
  require_ok(lockstep::transform_strided(
      lockstep::position{},
      tuple{atomic_add(view(none, {0, 3}, {1, -INT64_MAX})), lockstep::sum_to{&total}},
      [](int64_t) { return tuple{1.0F, 1}; }, lockstep::host));
  REQUIRE(total == 0);
}

TEST_CASE("bad bits are refused, and nothing is written", "[indexed]") {
  std::vector<u64> words(2, 0x0123'4567'89AB'CDEF);
  u64* const p = words.data();
  u8* const bytes = reinterpret_cast<u8*>(p);
  const std::string beyond =
      "input 0 has a first item that is negative, or beyond the address space";

  require_refusal(copy(packed<1>(p, -1), packed<1>(p + 1), 8), beyond);
  require_refusal(copy(packed<1>(p, UINT64_MAX), packed<1>(p + 1), 8), beyond);
  require_refusal(copy(packed<1>(p), packed<1>(static_cast<u64*>(nullptr), 99), 8),
                  "output 0 is a null pointer");
  require_refusal(copy(packed<1>(p), packed<1>(p, 1), 8), "output 0 partly overlaps input 0");
  require_refusal(copy(packed<1>(p, 3), packed<1>(p, 10), 8), "output 0 partly overlaps input 0");
  require_refusal(copy(packed<1>(p), packed<4>(p), 8), "output 0 partly overlaps input 0");
  require_refusal(copy(packed<1>(p), bytes, 1), "output 0 partly overlaps input 0");
  require_refusal(copy(packed<1>(p, 7), view(bytes + 1, {2})), "output 0 partly overlaps input 0");
  require_refusal(copy(packed<4>(p), lockstep::discard{}, INT64_MAX),
                  "input 0 does not fit in the address space");
  require_refusal(copy(lockstep::random_bits{1, static_cast<u64*>(nullptr)}, p, 1),
                  "input 0 is a null pointer");
  require_refusal(copy(lockstep::random_bits{1, p + 1}, p, 2), "output 0 partly overlaps input 0");
  REQUIRE(words == std::vector<u64>(2, 0x0123'4567'89AB'CDEF));

  require_ok(copy(packed<1>(p, 3), packed<1>(p, 11), 8));
  REQUIRE(words[0] == 0x0123'4567'89AD'EDEF);
}

} // namespace test::indexed_refusals
