// Calls over rows: random lengths and layouts against a plain loop. The arithmetic is exact in any
// order, and every result depends on every item of its row.
#include "trial.hpp"

namespace test::rows_layouts {
using lockstep::max_to;
using lockstep::per_row;
using lockstep::row_max;
using lockstep::row_sum;
using lockstep::sum_to;

template <class Backend, class In, class Out>
struct trial {
  shape extents;
  tensor<Backend, In> x;
  tensor<Backend, In> w;
  tensor<Backend, In> y;
  tensor<Backend, Out> z;
  tensor<Backend, u32> firsts;
  bool in_place;

  trial(random& dice, const shape& all, bool dense)
      : extents(all), x(dice, all, dense), w(dice, some_axes_of(dice, all), dense, true),
        y(dice, all, dense || dice.one_in(2)), z(dice, all, dense || dice.one_in(2)),
        firsts(dice, one_for_each_row(all), dense), in_place(dice.one_in(3)) {}

  auto& target() { return in_place ? x : y; }
  [[nodiscard]] auto inputs() const { return tuple{x.all(), w.all(), lockstep::position{}}; }

  static auto summaries() { return tuple{row_sum{hash{}}, row_max{hash{}}.then(hash{})}; }

  /// Calls `visit(position, op's arguments...)` for each item.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (int64_t first = 0; first < items_in(extents); first += extents.back()) {
      const int64_t end = first + extents.back();
      u64 sum = 0;
      u32 top = 0;
      for (int64_t i = first; i < end; ++i) {
        sum += hash{}(x.at(i, extents), w.at(i, extents), i);
      }
      for (int64_t i = first; i < end; ++i) {
        top = std::max(top, hash{}(x.at(i, extents), w.at(i, extents), i, sum));
      }
      for (int64_t i = first; i < end; ++i) {
        visit(i, x.at(i, extents), w.at(i, extents), i, sum, hash{}(top));
      }
    }
  }

  template <form Form, class Where>
  void map(Where where) {
    require_ok(lockstep::transform_rows(inputs(),
                                        tuple{target().all(), z.all(), per_row{firsts.all()}},
                                        summaries(), as<Form>(mix<In, Out, u32>{}), where));
  }

  void check_map() {
    for_each([&](int64_t i, auto... arguments) {
      const auto [same, other, first] = mix<In, Out, u32>{}(arguments...);
      target().at(i, extents) = same;
      z.at(i, extents) = other;
      if (i % extents.back() == 0) {
        firsts.at(i, extents) = first;
      }
    });
    check();
  }

  void check() const {
    x.check();
    y.check();
    z.check();
    firsts.check();
  }
};

template <class Backend, class In, class Out, class Body>
void try_shapes(u64 seed, int trials, const Body& body) {
  random dice(seed);
  for (int k = 0; k < trials; ++k) {
    trial<Backend, In, Out> all(dice, random_rows(dice), dice.one_in(2));
    CAPTURE(k, all.extents, all.x.layout.strides, all.w.layout.extents, all.w.layout.strides,
            all.y.layout.strides, all.z.layout.strides, all.in_place);
    with_any_scratch<Backend>(dice, [&](auto where) { body(dice, all, where); });
  }
}

template <class Backend, class In, class Out, form Form = form::usual>
void try_maps(u64 seed, int trials) {
  try_shapes<Backend, In, Out>(seed, trials, [](random& /*dice*/, auto& t, auto where) {
    t.template map<Form>(where);
    t.check_map();
  });
}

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
  trial<Backend, u16, u8> roomy(dice, {rows, most_row_items / rows}, true);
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
      trial<Backend, u16, u8> all(dice, {rows, length}, true);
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
    trial<TestType, u16, u8> all(dice, {dice.between(1, 300), length}, true);
    all.template map<form::usual>(TestType::where());
    all.check_map();
  }
}

BACKEND_TEST("reductions of any axes run beside the summaries of rows", "[rows]") {
  try_shapes<TestType, u16, u8>(6, 150, [](random& dice, auto& t, auto where) {
    const shape reduced = some_axes_of(dice, t.extents);
    CAPTURE(reduced);
    tensor<TestType, u32> sums(dice, reduced, dice.one_in(2));
    tensor<TestType, u16> tops(dice, reduced, dice.one_in(2));
    mirrored<TestType, u64> whole{{77}};
    require_ok(lockstep::transform_rows(t.inputs(),
                                        tuple{sum_to{sums.all()}.accumulate(), t.target().all(),
                                              max_to{tops.all()}, sum_to{whole.memory.data()}},
                                        t.summaries(), mix<u32, u16, u16, u32>{}, where));
    whole.values = {0};
    for (int64_t i = 0; i < items_in(reduced); ++i) {
      tops.at(i, reduced) = 0;
    }
    t.for_each([&](int64_t i, auto... arguments) {
      const auto [term, result, top, other] = mix<u32, u16, u16, u32>{}(arguments...);
      sums.at(i, t.extents) += term;
      t.target().at(i, t.extents) = result;
      tops.at(i, t.extents) = std::max(tops.at(i, t.extents), top);
      whole.values[0] += other;
    });
    t.check();
    sums.check();
    tops.check();
    require_holds(whole.memory, whole.values);
  });
}

} // namespace test::rows_layouts
