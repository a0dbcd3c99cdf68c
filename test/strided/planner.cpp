// The strided planner on its own, with addresses as integers.
#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

#include <set>

namespace test::strided_planner {
using lockstep::view;
namespace detail = lockstep::detail;

template <class T>
view<T> at(u64 address, const shape& extents, const shape& strides) {
  return {reinterpret_cast<T*>(address), static_cast<int64_t>(extents.size()), extents.data(),
          strides.data()};
}

template <class T>
detail::strided_facts facts_of(const view<T>& tensor) {
  using use = detail::use<detail::family::strided, false, false, false>;
  return detail::kind_of<view<T>, use>::adopt(tensor).facts();
}

template <class In, class Out>
lockstep::status make_box(detail::box<2>& space, const view<In>& in, const view<Out>& out) {
  const detail::strided_facts facts[] = {facts_of(in), facts_of(out)};
  return detail::make_box(space, {facts, 1, 2});
}

std::multiset<int64_t> bytes_of(int64_t address, int size, const shape& extents,
                                const shape& strides) {
  std::multiset<int64_t> bytes;
  for (int64_t i = 0; i < items_in(extents) * size; ++i) {
    bytes.insert(address + offset_at(i / size, extents, strides) * size + i % size);
  }
  return bytes;
}

template <class In, class Out>
void compare_with_brute_force() {
  random dice(sizeof(In));
  int refused = 0;
  constexpr int trials = 10000;
  for (int trial = 0; trial < trials; ++trial) {
    const shape extents =
        tabulate<int64_t>(dice.between(1, 3), [&](int) { return dice.between(2, 4); });
    const auto some_strides = [&] {
      return tabulate<int64_t>(static_cast<int64_t>(extents.size()),
                               [&](int) { return dice.between(-14, 14); });
    };
    const shape out_strides = some_strides();
    const shape in_strides = dice.one_in(3) ? out_strides : some_strides();
    const int64_t from = 4096 + dice.between(-12, 12) * static_cast<int64_t>(alignof(In));

    const auto read = bytes_of(from, sizeof(In), extents, in_strides);
    const auto written = bytes_of(4096, sizeof(Out), extents, out_strides);
    const bool same = from == 4096 && sizeof(In) == sizeof(Out) && in_strides == out_strides;
    const bool illegal = std::any_of(written.begin(), written.end(), [&](int64_t byte) {
      return written.count(byte) > 1 || (!same && read.count(byte) > 0);
    });

    detail::box<2> space;
    CAPTURE(extents, in_strides, out_strides, from);
    REQUIRE(make_box(space, at<In>(static_cast<u64>(from), extents, in_strides),
                     at<Out>(4096, extents, out_strides))
                .ok() == !illegal);
    refused += illegal ? 1 : 0;
  }
  REQUIRE(refused > trials / 10);
  REQUIRE(refused < trials * 9 / 10);
}

TEST_CASE("on small views, the overlap test agrees with brute force", "[strided][plan]") {
  compare_with_brute_force<u32, u32>();
  compare_with_brute_force<u8, u32>();
  compare_with_brute_force<blob<3>, u16>();
}

TEST_CASE("the search for a sum agrees with trying them all", "[strided][plan]") {
  random dice(5);
  int reached = 0;
  constexpr int trials = 20000;
  for (int trial = 0; trial < trials; ++trial) {
    const int terms = dice.between(1, 6);
    const int longest = dice.pick({10, 300, 100000});
    detail::reachable_sums search;
    std::vector<int64_t> sums{0};
    for (int k = 0; k < terms; ++k) {
      const int64_t step = dice.between(-longest, longest) * int64_t{dice.pick({1, 1, 6})};
      const int most = dice.between(0, terms <= 2 ? dice.pick({5, 90}) : terms <= 4 ? 6 : 2);
      search.add(step, 0, most);
      const std::vector<int64_t> before = sums;
      for (int z = 1; z <= most; ++z) {
        for (const int64_t sum : before) {
          sums.push_back(sum + z * step);
        }
      }
    }
    const int64_t low =
        sums[static_cast<size_t>(dice.between(0, static_cast<int>(sums.size()) - 1))] +
        dice.between(-9, 9);
    const int64_t high = low + dice.pick({0, 1, 6});
    const bool expected = std::any_of(sums.begin(), sums.end(),
                                      [&](int64_t sum) { return sum >= low && sum <= high; });
    CAPTURE(trial);
    REQUIRE(search.reaches(low, high, 1 << 20) ==
            (expected ? detail::verdict::yes : detail::verdict::no));
    reached += expected ? 1 : 0;
  }
  REQUIRE(reached > trials / 10);
  REQUIRE(reached < trials * 9 / 10);
}

TEST_CASE("overlap between large matrices is decided", "[strided][plan]") {
  constexpr u64 base = u64{1} << 40;
  const auto check = [](const shape& extents, const shape& in_strides, int64_t apart,
                        const shape& out_strides) {
    detail::box<2> space;
    return make_box(space, at<float>(base, extents, in_strides),
                    at<float>(base + static_cast<u64>(4 * apart), extents, out_strides));
  };
  const std::string overlap = "output 0 partly overlaps input 0";
  for (const int64_t n : {20000, 2000000}) {
    // Output rows drift by one element each, and meet the input's only late, or just not.
    require_refusal(check({n, n / 4}, {n, 1}, n / 2, {n + 1, 1}), overlap);
    require_refusal(check({n / 4 + 3, n / 4}, {n, 1}, n / 2, {n + 1, 1}), overlap);
    require_ok(check({n / 4 + 2, n / 4}, {n, 1}, n / 2, {n + 1, 1}));
    // Steps with nothing in common.
    require_ok(check({n / 32, n / 32}, {n, 3}, n / 2, {n + 1, 5}));
    require_refusal(check({n / 2, n / 32}, {n, 3}, n / 2, {n + 1, 5}), overlap);
    require_ok(check({n * 100, 2}, {16, 2}, 4, {24, 3}));
    // Vectors that first meet at their last elements.
    require_refusal(check({n + 1}, {n + 1}, n, {n}), overlap);
    require_ok(check({n}, {n + 1}, n, {n}));
    // An output whose two axes first meet at the far corners.
    require_refusal(check({n + 2, n + 1}, {0, 0}, 1, {n, n + 1}),
                    "output 0 has several items on one element");
    require_ok(check({n + 1, n + 1}, {0, 0}, 1, {n, n + 1}));
  }
}

TEST_CASE("long, narrow matrices take trials only for their short sides", "[strided][plan]") {
  detail::reachable_sums search;
  search.add(34173595648, 0, 946);
  search.add(15899800496, 0, 262135);
  search.add(15899800480, 0, 946);
  search.add(7949900248, 0, 262135);
  constexpr int64_t low = 2116275322992485;
  REQUIRE(search.reaches(low, low + 4, int64_t{4} * 947 * 947) != detail::verdict::undecided);
}

TEST_CASE("views that are too irregular to decide are refused", "[strided][plan]") {
  random dice(7);
  const shape extents(16, 2);
  const auto some_strides = [&] {
    return tabulate<int64_t>(16, [&](int) {
      return (int64_t{dice.between(1, 1 << 24)} << 24) + dice.between(0, 1 << 24);
    });
  };
  detail::box<2> space;
  require_refusal(make_box(space, at<u8>(4096, extents, some_strides()),
                           at<u8>(u64{1} << 49, extents, some_strides())),
                  "output 0 may overlap input 0: the strides are too irregular to rule that out");
}

TEST_CASE("a dense problem in any common axis order is flat", "[strided][plan]") {
  for (const shape& strides : {shape{35, 99, 7, 1}, shape{1, 0, 3, 15}, shape{7, 1, -21, -1}}) {
    const view<int> in = at<int>(1 << 20, {3, 1, 5, 7}, strides);
    const view<int> out = at<int>(1 << 21, {3, 1, 5, 7}, strides);
    const detail::strided_facts facts[] = {facts_of(in), facts_of(out)};
    detail::box<2> space;
    require_ok(detail::make_box(space, {facts, 1, 2}));
    REQUIRE(detail::is_flat(space, facts));
    REQUIRE(space.extents[0] == 105);
  }
}

TEST_CASE("boxes are cut in proportion to their items, into parts that cover them",
          "[strided][plan]") {
  const auto parts_of = [](const shape& extents, const shape& in_strides,
                           const shape& out_strides) {
    detail::box<2> space;
    require_ok(make_box(space, at<u8>(u64{1} << 50, extents, in_strides),
                        at<u8>(u64{1} << 52, extents, out_strides)));
    int parts = 0;
    int64_t items = 0;
    require_ok(detail::box_cutter<2>(space).for_each(
        space, {}, {}, [&](const detail::box<2>& part, detail::turn, detail::turn) {
          REQUIRE(part.count < int64_t{1} << 31);
          items += part.count;
          ++parts;
          return lockstep::status{};
        }));
    REQUIRE(items == items_in(extents));
    return parts;
  };
  constexpr int64_t far = int64_t{1} << 31;
  REQUIRE(parts_of({40000, 50000}, {0, 1}, {50000, 1}) == 1);
  REQUIRE(parts_of({100000, 50000}, {0, 1}, {50000, 1}) == 4);
  REQUIRE(parts_of({3, 5}, {-far, 1}, {5, 1}) == 1);
  REQUIRE(parts_of({36, 36, 36}, {far, far, far}, {1296, 36, 1}) == 1);
  REQUIRE(parts_of({500000, 500000}, {1, 500000}, {500000, 1}) <= 1024);
}

} // namespace test::strided_planner
