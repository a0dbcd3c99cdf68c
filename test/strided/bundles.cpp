// Bundles along and across the fastest axis, taken and converted, against naive loops.
#include "walk_trial.hpp"

#include <cuda_fp16.h>

namespace test::bundles {
using cuda::std::array;
using lockstep::view;

/// Every element of the result depends on every element of the inputs, and on their order.
template <class Out, size_t Count>
struct stirred {
  template <class T, size_t N>
  ANYWHERE array<Out, Count> operator()(const array<T, N>& elements, u32 state) const {
    for (const T& element : elements) {
      state = absorb(state, element);
    }
    array<Out, Count> results{};
    for (Out& result : results) {
      result = squeeze<Out>(state);
    }
    return results;
  }
};

struct mostly {
  template <class Array>
  ANYWHERE bool operator()(const Array& elements, u32 state) const {
    return most{}(elements[0], state);
  }
};

/// The last `axes` of `extents` are the fastest, or the slowest, or anywhere.
inline random_layout bundled_layout(random& dice, const shape& extents, size_t axes,
                                    bool is_input) {
  if (dice.one_in(6)) {
    return {dice, extents, false};
  }
  const auto split = extents.end() - static_cast<int64_t>(axes);
  shape held = extents;
  for (size_t axis = 0; axis + axes < held.size(); ++axis) {
    held[axis] = is_input && dice.one_in(6) ? 1 : held[axis];
  }
  const auto turn = dice.one_in(2) ? 0 : split - extents.begin();
  std::rotate(held.begin(), held.begin() + turn, held.end());
  random_layout layout(held);
  for (shape* each : {&layout.extents, &layout.strides}) {
    std::rotate(each->begin(), each->end() - turn, each->end());
  }
  layout.origin = dice.one_in(10) ? 1 : 0;
  layout.span += layout.origin;
  return layout;
}

template <class Backend, form Form, class In, class Out, int... N, int... M>
void run_bundles(std::integer_sequence<int, N...> /*in*/, std::integer_sequence<int, M...> /*out*/,
                 std::initializer_list<const char*> routes) {
  constexpr int in_count = (N * ...);
  constexpr int out_count = (M * ...);
  random dice(in_count * 100 + out_count);
  route_log<Backend> log;
  for (int trial = 0; trial < 60; ++trial) {
    shape extents = walkable_shape(dice);
    extents[0] = extents.size() > 1 ? std::max<int64_t>(extents[0] * 4 / (in_count + out_count), 1)
                                    : extents[0];
    shape from = extents;
    shape to = extents;
    from.insert(from.end(), {N...});
    to.insert(to.end(), {M...});
    CAPTURE(trial, extents);
    laid_tensor<Backend, In> x(dice, bundled_layout(dice, from, sizeof...(N), true));
    laid_tensor<Backend, u32> salt(dice, walkable_layout(dice, extents, role::any));
    laid_tensor<Backend, Out> y(dice, bundled_layout(dice, to, sizeof...(M), false));
    const stirred<Out, out_count> op;
    const tuple inputs{x.all().template bundle<N...>(), salt.all()};
    if constexpr (Form == form::guarded) {
      require_ok(lockstep::transform_strided_if(inputs, y.all().template bundle<M...>(), mostly{},
                                                op, log.where()));
    } else {
      require_ok(lockstep::transform_strided(inputs, y.all().template bundle<M...>(), as<Form>(op),
                                             log.where()));
    }

    for (int64_t i = 0; i < items_in(extents); ++i) {
      array<In, in_count> item{};
      for (int n = 0; n < in_count; ++n) {
        item.data()[n] = x.at(i * in_count + n, from);
      }
      const auto results = op(item, salt.at(i, extents));
      for (int n = 0;
           n < out_count && (Form != form::guarded || mostly{}(item, salt.at(i, extents))); ++n) {
        y.at(i * out_count + n, to) = results.data()[n];
      }
    }
    y.check();
  }
  log.require_seen(routes);
}

template <int... N>
constexpr std::integer_sequence<int, N...> of{};

BACKEND_TEST("random layouts of pairs, under a predicate", "[strided]") {
  run_bundles<TestType, form::guarded, u16, u16>(
      of<2>, of<2>, {"walk", "narrow_walk+", "item_walk+", "per_row_walk+"});
}

BACKEND_TEST("random layouts of odd and nested bundles", "[strided]") {
  run_bundles<TestType, form::usual, u8, u8>(of<3>, of<3>, {"walk", "narrow_walk", "item_walk"});
  run_bundles<TestType, form::usual, u32, u32>(of<3, 3>, of<1>, {"walk", "item_walk"});
}

BACKEND_TEST("random layouts of bundles whose planes fill no whole words", "[strided]") {
  run_bundles<TestType, form::usual, blob<9>, u64>(of<2>, of<1>, {"walk"});
}

BACKEND_TEST("random layouts of the largest bundles, and of compact ones", "[strided]") {
  run_bundles<TestType, form::usual, u8, u16>(of<2, 16>, of<8>, {"item_walk"});
  run_bundles<TestType, form::compact, blob<3>, u64>(of<2>, of<2, 1>, {"compact"});
}

struct swapped {
  template <class T>
  ANYWHERE array<T, 2> operator()(array<T, 2> pair) const {
    return {pair[1], pair[0]};
  }
};

BACKEND_TEST("bundles are gathered and scattered, with padding", "[strided]") {
  for (const int width : {1, 5, 64}) {
    for (const bool across : {false, true}) {
      CAPTURE(width, across);
      const int row = 2 * width;
      const buffer<TestType, u16> x(iota<u16>(3 * row, 1));
      const buffer<TestType, u16> y(std::vector<u16>(static_cast<size_t>(5 * row), 7));
      const buffer<TestType, int> from({2, -1, 9, 0});
      const buffer<TestType, int> to({4, 0, 1, -1});
      const auto pairs = [&](u16* data, int rows) {
        return across ? view(data, {rows, 2, width}).permute({0, 2, 1})
                      : view(data, {rows, width, 2});
      };
      require_ok(lockstep::transform_strided(
          lockstep::repeated{
              pairs(x.data(), 3).take(0, from.data(), 4).or_skip().template bundle<2>()},
          pairs(y.data(), 5).take(0, to.data(), 4).template bundle<2>(), swapped{},
          TestType::where()));
      require_holds(y, tabulate<u16>(5 * row, [&](int i) {
                      const int partner = across ? (i + width) % row : (i % row) ^ 1;
                      return i < 2 * row ? 0 : i < 4 * row ? 7 : 2 * row + partner + 1;
                    }));
    }
  }
}

struct rotated {
  template <class Pair>
  ANYWHERE array<double, 2> operator()(array<float, 2> pair, const Pair& same, int64_t position,
                                       int64_t last) const {
    const auto [first, second] = same;
    return {static_cast<double>(second) + static_cast<double>(position),
            pair[0] - static_cast<double>(last)};
  }
};

BACKEND_TEST("arrays convert by element, work in place, and count as one item", "[strided]") {
  const buffer<TestType, __half> x(tabulate<__half>(3 * 32, [](int i) { return i; }));
  const auto pairs = view(x.data(), {3, 2, 16}).permute({0, 2, 1}).template bundle<2>();
  require_ok(lockstep::transform_strided(
      tuple{pairs, pairs, lockstep::position{}, lockstep::coordinate{-1}}, pairs, rotated{},
      TestType::where()));
  require_holds(x, tabulate<__half>(3 * 32, [](int i) {
                  return i % 32 < 16 ? i + 16 + i / 32 * 16 + i % 16 : i - 16 - i % 16;
                }));
}

struct ordered {
  ANYWHERE tuple<bool, int> operator()(array<int, 2> pair) const {
    return {pair[0] < pair[1], pair[1]};
  }
};
struct first_of {
  ANYWHERE int operator()(array<u8, 2> pair) const { return pair[0]; }
};
struct less_total {
  ANYWHERE array<int, 2> operator()(array<u8, 2> pair, int64_t sum) const {
    return {pair[1], static_cast<int>(sum) - pair[0]};
  }
};

BACKEND_TEST("bundles stand beside bits, totals and summaries", "[strided]") {
  const buffer<TestType, u8> x({1, 2, 4, 3, 5, 6, 8, 7, 9, 9, 0, 1});
  const auto pairs = view(x.data(), {2, 3, 2}).template bundle<2>();
  const buffer<TestType, u8> mask({0xC0});
  const buffer<TestType, int> sums({0, 0, 0});
  require_ok(lockstep::transform_strided(
      pairs, tuple{lockstep::packed<1>(mask.data()), lockstep::sum_to{view(sums.data(), {1, 3})}},
      ordered{}, TestType::where()));
  require_holds(mask, {0xE5});
  require_holds(sums, {9, 12, 7});

  const buffer<TestType, int> y(iota(12));
  require_ok(lockstep::transform_rows(pairs, view(y.data(), {2, 3, 2}).template bundle<2>(),
                                      lockstep::row_sum{first_of{}}, less_total{},
                                      TestType::where()));
  require_holds(y, {2, 9, 3, 6, 6, 5, 7, 9, 9, 8, 1, 17});
}

BACKEND_TEST("mistakes in bundles are refused, and overlap is judged by element", "[strided]") {
  const buffer<TestType, u16> x(iota<u16>(32));
  const buffer<TestType, int> indices({0, 1});
  u16* const p = x.data();
  const auto call = [](const auto& from, const view<u16>& to) {
    return lockstep::transform_strided(from.template bundle<2>(), to.bundle<2>(), swapped{},
                                       TestType::where());
  };
  const view far(p + 16, {4, 2});
  const std::string misfit = " was bundled with other extents than those of its last axes";
  require_refusal(call(view(p, {4, 3}), far), "input 0" + misfit);
  require_refusal(call(far, view(p, {})), "output 0" + misfit);
  require_refusal(call(view(p, {4, 2}).slice(0, 0, 5), far),
                  "input 0 was sliced beyond its extent");
  require_refusal(call(view(p, {4, 2}).take(1, indices.data(), 2), far),
                  "input 0 was bundled over its taken axis");
  require_refusal(call(far, view(p, {4, 2}, {1, 1})), "output 0 has several items on one element");
  require_refusal(call(far, view(p, {4, 2}, {1, 0})), "output 0 has several items on one element");
  require_refusal(call(view(p, {4, 2}, {1, 4}), view(p + 7, {4, 2})),
                  "output 0 partly overlaps input 0");
  require_refusal(call(view(p, {4, 2}, {2, 1}), view(p, {4, 2}, {2, 9})),
                  "output 0 partly overlaps input 0");
  require_refusal(call(view(p, {1, 2}), view(p, {4, 2})), "output 0 partly overlaps input 0");
  require_refusal(call(view<u16>(nullptr, {4, 2}), far), "input 0 is a null pointer");
  require_ok(call(view<u16>(nullptr, {0, 2}), view<u16>(nullptr, {0, 2})));
  require_holds(x, iota<u16>(32));

  // Windows of an input may overlap, and outputs may lie between them.
  require_ok(call(view(p, {2, 2}, {2, 2}), view(p + 1, {2, 2}, {4, 2})));
  require_holds(x, tabulate<u16>(32, [](int i) {
                  return i == 1 || i == 7 ? 2 : i == 3 ? 0 : i == 5 ? 4 : i;
                }));
}

} // namespace test::bundles
