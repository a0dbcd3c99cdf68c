// Reductions in strided calls: random shapes, axes and layouts against a plain loop.
#include "../support/mix.hpp"
#include "../support/scratch.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

#include <cuda/std/array>

namespace test::reduce_strided {
using lockstep::max_to;
using lockstep::sum_to;
using lockstep::view;

template <class T>
ANYWHERE u32 blend(T a, T b, int64_t i) {
  return (static_cast<u32>(a) * 2654435761U ^ static_cast<u32>(b)) + static_cast<u32>(i);
}

/// The operands of one trial. The totals' shape has 1 along a random set of axes.
template <class Backend, class T>
struct trial {
  shape extents;
  shape reduced;
  tensor<Backend, T> x;
  tensor<Backend, T> w;
  tensor<Backend, T> y;
  tensor<Backend, u32> sums;
  tensor<Backend, u16> tops;
  mirrored<Backend, u64> whole{{77}};

  trial(random& dice, const shape& all, bool dense)
      : extents(all), reduced(some_axes_of(dice, all)), x(dice, all, dense),
        w(dice, some_axes_of(dice, all), dense, true), y(dice, all, dense || dice.one_in(2)),
        sums(dice, reduced, dense), tops(dice, reduced, dice.one_in(2)) {}

  [[nodiscard]] auto inputs() const { return tuple{x.all(), w.all(), lockstep::position{}}; }

  /// Calls `visit(position, value)` for each item.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (int64_t i = 0; i < items_in(extents); ++i) {
      visit(i, blend(x.at(i, extents), w.at(i, extents), i));
    }
  }

  void check() const {
    y.check();
    sums.check();
    tops.check();
    require_holds(whole.memory, whole.values);
  }
};

template <class T, size_t Results>
struct mixer {
  ANYWHERE cuda::std::array<u32, Results> operator()(T a, T b, int64_t i) const {
    cuda::std::array<u32, Results> results{};
    for (u32& result : results) {
      result = blend(a, b, i);
    }
    if constexpr (Results > 2) {
      results[2] &= 0xFFFF; // for a maximum of 16 bits
    }
    return results;
  }
};

template <class Backend, class T, class Body>
void try_shapes(u64 seed, int trials, const Body& body) {
  random dice(seed);
  for (int k = 0; k < (on_gpu ? 3 : 1) * trials; ++k) {
    const shape extents = random_shape(dice, dice.pick({600, 20'000, on_gpu ? 400'000 : 60'000}));
    trial<Backend, T> all(dice, extents, dice.one_in(2));
    CAPTURE(k, extents, all.reduced, all.x.layout.strides, all.y.layout.strides);
    with_any_scratch<Backend>(dice, [&](auto where) { body(all, where); });
    all.check();
  }
}

template <class Backend, class T>
void try_every_output(u64 seed) {
  try_shapes<Backend, T>(seed, 120, [](auto& t, auto where) {
    require_ok(
        lockstep::transform_strided(t.inputs(),
                                    tuple{sum_to{t.sums.all()}.accumulate(), t.y.all(),
                                          max_to{t.tops.all()}, sum_to{t.whole.memory.data()}},
                                    mixer<T, 4>{}, where));
    t.whole.values = {0};
    t.for_each([&](int64_t i, u32 /*value*/) { t.tops.at(i, t.extents) = 0; });
    t.for_each([&](int64_t i, u32 value) {
      t.sums.at(i, t.extents) += value;
      t.y.at(i, t.extents) = static_cast<T>(value);
      t.tops.at(i, t.extents) = std::max(t.tops.at(i, t.extents), static_cast<u16>(value));
      t.whole.values[0] += value;
    });
  });
}

BACKEND_TEST("view targets reduce any axes of any layout, beside other outputs", "[reduce]") {
  try_every_output<TestType, u16>(1);
  try_every_output<TestType, u64>(2);
}

struct some {
  ANYWHERE bool operator()(u8 /*a*/, u8 /*b*/, int64_t i) const { return i % 3 != 0; }
};

BACKEND_TEST("view targets alone take their shape from the inputs, under a predicate", "[reduce]") {
  try_shapes<TestType, u8>(3, 120, [](auto& t, auto where) {
    require_ok(lockstep::transform_strided_if(t.inputs(), sum_to{t.sums.all()}, some{},
                                              mixer<u8, 1>{}, where));
    t.for_each([&](int64_t i, u32 /*value*/) { t.sums.at(i, t.extents) = 0; });
    t.for_each([&](int64_t i, u32 value) { t.sums.at(i, t.extents) += i % 3 != 0 ? value : 0; });
  });
}

BACKEND_TEST("a compact op reduces axes", "[reduce]") {
  try_shapes<TestType, u32>(4, 40, [](auto& t, auto where) {
    require_ok(lockstep::transform_strided(t.inputs(), sum_to{t.sums.all()}.accumulate(),
                                           lockstep::compact{mixer<u32, 1>{}}, where));
    t.for_each([&](int64_t i, u32 value) { t.sums.at(i, t.extents) += value; });
  });
}

BACKEND_TEST("a pointer target reduces a whole strided call, transposed ones too", "[reduce]") {
  try_shapes<TestType, u32>(5, 80, [](auto& t, auto where) {
    require_ok(lockstep::transform_strided(
        t.inputs(), tuple{t.y.all(), sum_to{t.whole.memory.data()}.accumulate()}, mixer<u32, 2>{},
        where));
    t.for_each([&](int64_t i, u32 value) {
      t.y.at(i, t.extents) = value;
      t.whole.values[0] += value;
    });
  });
}

BACKEND_TEST("no packet passes the end of an array whose last slice is shorter than one",
             "[reduce]") {
  for (int width = 63'503; width < 63'510; width += 2) {
    const buffer<TestType, u32> x(iota<u32>(3 * int64_t{width}));
    const buffer<TestType, u32> sums(iota<u32>(width));
    require_ok(lockstep::transform_strided(view(x.data(), {3, width}),
                                           sum_to{view(sums.data(), {1, width})}, identity{},
                                           TestType::where()));
    require_holds(sums, tabulate<u32>(width, [width](int i) { return 3 * (i + width); }));
  }
}

BACKEND_TEST("a reduced extent of 0 gives identities, and a kept one no totals", "[reduce]") {
  const buffer<TestType, int> totals(std::vector<int>(5001, 9));
  const auto run = [&](view<int> in, view<int> each) {
    require_ok(lockstep::transform_strided(in, tuple{max_to{each}, sum_to{totals.data() + 5000}},
                                           lockstep::compact{twice{}}, TestType::where()));
  };
  std::vector<int> expected(5001, 9);
  expected[5000] = 0;
  run({nullptr, {0, 7}}, {nullptr, {0, 1}});
  require_holds(totals, expected);

  totals.write(std::vector<int>(5001, 9));
  run({nullptr, {50, 0, 50}}, {totals.data(), {50, 1, 50}, {2, 1, 100}});
  for (size_t k = 0; k < 5000; k += 2) {
    expected[k] = INT32_MIN;
  }
  require_holds(totals, expected);
}

} // namespace test::reduce_strided
