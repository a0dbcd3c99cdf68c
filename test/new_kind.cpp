// Two operand kinds that the library does not have, each added in this file alone.
#include "support/mix.hpp"

#include <lockstep/lockstep.cuh>

#include <numeric>

namespace test {

/// Input: `step` times the item's position.
struct multiples {
  int64_t step;
};

struct totals {
  unsigned long long sum;
  unsigned long long blocks;
  unsigned long long missing; // not 0 if a thread has missed the end of its block
};

/// Output: adds its results to `target->sum`, once for each thread, at the end of the block.
struct add_to {
  totals* target;
};

} // namespace test

LOCKSTEP_BEGIN
namespace detail {

struct multiples_operand : operand_base {
  using argument = int64_t;
  static constexpr bool binding_reads = false;

  int64_t step;
  int64_t origin;

  ANYWHERE int64_t operator[](int64_t offset) const { return step * (origin + offset); }

  static ANYWHERE operand_facts facts() { return {reach::positions}; }
  multiples_operand placed(placement place) const { return {{}, step, origin + place.origin}; }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    return site.template subscript<argument>(*this);
  }

  multiples_operand on_host(host_site /*site*/) const { return *this; }
};

template <class Use>
struct kind_of<test::multiples, Use, stl::enable_if_t<!Use::output>> {
  static ANYWHERE multiples_operand adopt(test::multiples given) { return {{}, given.step, 0}; }
};

/// What a result is assigned to.
struct adding {
  unsigned long long& sum;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  ANYWHERE void operator=(int64_t value) const { sum += static_cast<unsigned long long>(value); }
};

struct add_to_mover : mover {
  test::totals* target;
  unsigned long long sum = 0;

  template <class Spot>
  LOCKSTEP_DEVICE adding element(const Spot& /*spot*/, int /*j*/) {
    return {sum};
  }

  template <class Group>
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  LOCKSTEP_DEVICE void flush(Group& group, bool /*stored*/) const {
    // The first thread takes away what all of them add.
    test::add_atomically(&target->missing,
                         group.thread == 0 ? 1ULL - static_cast<unsigned>(group.threads) : 1);
    group.sync();
    test::add_atomically(&target->sum, sum);
    test::add_atomically(&target->blocks, group.thread == 0 ? 1 : 0);
  }
};

struct add_to_operand : operand_base {
  static constexpr bool binding_reads = false;

  test::totals* target;

  adding operator[](int64_t /*offset*/) const { return {target->sum}; }

  static ANYWHERE operand_facts facts() { return {}; }
  add_to_operand placed(placement /*place*/) const { return *this; }

  template <class Site>
  LOCKSTEP_DEVICE add_to_mover bind(const Site& /*site*/) const {
    return {{}, target};
  }

  add_to_operand on_host(host_site /*site*/) const { return *this; }
};

template <class Use>
struct kind_of<test::add_to, Use, stl::enable_if_t<Use::output>> {
  static ANYWHERE add_to_operand adopt(test::add_to given) { return {{}, given.target}; }
};

} // namespace detail
LOCKSTEP_END

namespace test::new_kind {
using lockstep::view;
using lockstep::detail::route;

struct add_twice {
  ANYWHERE tuple<int64_t, int64_t> operator()(int x, int64_t multiple) const {
    return {x + multiple, x + multiple};
  }
};

/// With x counting from 0, `call(x, y, sum)` must set `y[i] = expected(i)`, and add those up.
template <class Backend, class Call, class Expected>
void check(int count, int offset, Call call, Expected expected) {
  const buffer<Backend, int> x(iota(count), offset);
  const buffer<Backend, int> y(std::vector<int>(static_cast<size_t>(count), -1));
  const buffer<Backend, totals> sum({totals{}});
  require_ok(call(x.data(), y.data(), add_to{sum.data()}));

  const std::vector<int> values = tabulate<int>(count, expected);
  require_holds(y, values);
  const totals found = sum.read()[0];
  REQUIRE(found.sum == std::accumulate(values.begin(), values.end(), 0ULL));
  REQUIRE(found.missing == 0);
  REQUIRE((found.blocks > 0) == !std::is_same_v<Backend, on_host>);
}

template <class Backend, class Where>
void use_in_every_call(Where where) {
  constexpr int height = 37;
  constexpr int width = 71;
  constexpr int count = height * width;
  constexpr multiples threes{3};
  const auto flat = [&](const int* x, int* y, add_to sum) {
    return lockstep::transform(tuple{x, threes}, tuple{y, sum}, count, add_twice{}, where);
  };
  check<Backend>(count, 0, flat, [](int i) { return 4 * i; });
  check<Backend>(count, 1, flat, [](int i) { return 4 * i; });

  const auto compact = [&](const int* x, int* y, add_to sum) {
    return lockstep::transform(tuple{x, threes}, tuple{y, sum}, count,
                               lockstep::compact{add_twice{}}, where);
  };
  check<Backend>(count, 0, compact, [](int i) { return 4 * i; });

  for (const auto& [across, down] : {std::pair{1, 0}, std::pair{height, 1}}) {
    const auto strided = [&, across = across, down = down](const int* x, int* y, add_to sum) {
      return lockstep::transform_strided(tuple{view(x, {height, width}, {down, across}), threes},
                                         tuple{view(y, {height, width}), sum}, add_twice{}, where);
    };
    check<Backend>(count, 0, strided, [across = across, down = down](int i) {
      return i / width * down + i % width * across + 3 * i;
    });
  }

  for (const int first : {1024, 1001}) {
    const auto batched = [&](const int* x, int* y, add_to sum) {
      const int* const from[] = {x, x + first};
      int* const to[] = {y, y + first};
      const int sizes[] = {first, count - first};
      return lockstep::transform_batched(tuple{+from, threes}, tuple{+to, sum}, sizes, 2,
                                         add_twice{}, where);
    };
    check<Backend>(count, 0, batched, [&](int i) { return i + 3 * (i < first ? i : i - first); });
  }
}

BACKEND_TEST("a new input and a new output work in flat, strided and batched calls", "[flat]") {
  if constexpr (std::is_same_v<TestType, on_host> || on_gpu) {
    use_in_every_call<TestType>(TestType::where());
  } else {
    auto where = TestType::where();
    std::vector<route> routes;
    where.routes = &routes;
    use_in_every_call<TestType>(where);
    REQUIRE(routes == std::vector{route::direct, route::shifted, route::compact, route::linear,
                                  route::patches, route::direct, route::staged});
  }
}

} // namespace test::new_kind
