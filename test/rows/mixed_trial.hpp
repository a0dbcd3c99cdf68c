// Calls over rows of random layouts, and the plain loop that checks them. The arithmetic is exact
// in any order, and every result depends on every item of its row.
#pragma once

#include "trial.hpp"

namespace test::mixed_rows {
using lockstep::max_to;
using lockstep::per_row;
using lockstep::row_max;
using lockstep::row_sum;
using lockstep::sum_to;

/// With Across, a row spans any axes.
template <class Backend, class In, class Out, bool Across = false>
struct mixed_trial {
  shape extents;
  shape axes;
  shape rows;
  tensor<Backend, In> x;
  tensor<Backend, In> w;
  tensor<Backend, In> y;
  tensor<Backend, Out> z;
  tensor<Backend, u32> firsts;
  bool in_place;

  mixed_trial(random& dice, const shape& all, bool dense)
      : extents(all), axes(Across ? random_axes(dice, all) : shape{-1}),
        rows(one_for_each_row(all, axes)), x(dice, all, dense),
        w(dice, some_axes_of(dice, all), dense, true), y(dice, all, dense || dice.one_in(2)),
        z(dice, all, dense || dice.one_in(2)), firsts(dice, rows, dense), in_place(dice.one_in(3)) {
  }

  auto& target() { return in_place ? x : y; }
  [[nodiscard]] auto inputs() const { return tuple{x.all(), w.all(), lockstep::position{}}; }

  [[nodiscard]] auto summaries() const {
    const tuple both{row_sum{hash{}}, row_max{hash{}}.then(hash{})};
    if constexpr (Across) {
      return lockstep::across(axes.size(), axes.data(), both);
    } else {
      return both;
    }
  }

  /// Calls `visit(position, op's arguments...)` for each item.
  template <class Visit>
  void for_each(const Visit& visit) {
    const random_layout numbers(rows);
    std::vector<u64> sums(static_cast<size_t>(numbers.span));
    std::vector<u32> tops(sums.size());
    for (int pass = 0; pass < 3; ++pass) {
      for (int64_t i = 0; i < items_in(extents); ++i) {
        const size_t row = numbers.element(i, extents);
        const In own = x.at(i, extents);
        const In weight = w.at(i, extents);
        if (pass == 0) {
          sums[row] += hash{}(own, weight, i);
        } else if (pass == 1) {
          tops[row] = std::max(tops[row], hash{}(own, weight, i, sums[row]));
        } else {
          visit(i, own, weight, i, sums[row], hash{}(tops[row]));
        }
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
    std::vector<bool> is_set(firsts.data.values.size());
    for_each([&](int64_t i, auto... arguments) {
      const auto [same, other, first] = mix<In, Out, u32>{}(arguments...);
      target().at(i, extents) = same;
      z.at(i, extents) = other;
      if (const size_t row = firsts.layout.element(i, extents); !is_set[row]) {
        is_set[row] = true;
        firsts.data.values[row] = first;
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

template <class Backend, class In, class Out, bool Across, class Body>
void try_shapes(u64 seed, int trials, const Body& body) {
  random dice(seed);
  for (int k = 0; k < trials; ++k) {
    mixed_trial<Backend, In, Out, Across> all(dice, Across ? blocky_shape(dice) : random_rows(dice),
                                              Across ? !dice.one_in(4) : dice.one_in(2));
    CAPTURE(k, all.extents, all.axes, all.x.layout.strides, all.w.layout.extents,
            all.w.layout.strides, all.y.layout.strides, all.z.layout.strides, all.in_place);
    with_any_scratch<Backend>(dice, [&](auto where) { body(dice, all, where); });
  }
}

template <class Backend, class In, class Out, form Form = form::usual, bool Across = false>
void try_maps(u64 seed, int trials) {
  try_shapes<Backend, In, Out, Across>(seed, trials, [](random& /*dice*/, auto& t, auto where) {
    t.template map<Form>(where);
    t.check_map();
  });
}

template <class Backend, bool Across>
void try_reductions(u64 seed, int trials) {
  try_shapes<Backend, u16, u8, Across>(seed, trials, [](random& dice, auto& t, auto where) {
    const shape reduced = some_axes_of(dice, t.extents);
    CAPTURE(reduced);
    tensor<Backend, u32> sums(dice, reduced, dice.one_in(2));
    tensor<Backend, u16> tops(dice, reduced, dice.one_in(2));
    mirrored<Backend, u64> whole{{77}};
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

} // namespace test::mixed_rows
