// Windows and padded views, against a model that pads copies as NumPy does.
#include "walk_trial.hpp"

namespace test::padding {
using cuda::std::array;
using lockstep::border;
using lockstep::view;

/// A dense copy of what a view shows.
template <class T>
struct model {
  shape extents;
  std::vector<T> values;

  /// With a new shape, whose item at some coordinates is `value(coordinates)`.
  template <class Value>
  void become(const shape& target, const Value& value) {
    values = tabulate<T>(items_in(target), [&](int64_t i) {
      shape at(target.size());
      for (size_t axis = at.size(); axis-- > 0; i /= target[axis]) {
        at[axis] = i % target[axis];
      }
      return value(at);
    });
    extents = target;
  }

  [[nodiscard]] T operator[](const shape& at) const {
    int64_t position = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      position = position * extents[axis] + at[axis];
    }
    return values[static_cast<size_t>(position)];
  }

  [[nodiscard]] shape with(size_t axis, int64_t extent) const {
    shape target = extents;
    target[axis] = extent;
    return target;
  }
};

/// Each step changes the model and the view alike.
template <class T>
struct steps {
  random& dice;
  model<T> copy;

  template <class View>
  auto pad(const View& given, size_t axis, int before, int after) {
    const int64_t n = copy.extents[axis];
    const int way = dice.between(std::max(before, after) < n ? 0 : 2, 3);
    const T value = dice.elements<T>(1)[0];
    UNSCOPED_INFO("pad " << axis << ", " << before << ", " << after << ", way " << way);
    copy.become(copy.with(axis, before + n + after), [&](shape at) {
      const int64_t c = at[axis] - before;
      at[axis] = way == 0   ? (c + n) % n
                 : way == 1 ? n - 1 - std::abs(n - 1 - std::abs(c))
                            : std::clamp<int64_t>(c, 0, n - 1);
      return way == 3 && at[axis] != c ? value : copy[at];
    });
    const array<border, 3> borders{border::wrap, border::reflect, border::clamp};
    return way == 3 ? given.pad(axis, before, after, value)
                    : given.pad(axis, before, after, borders[static_cast<size_t>(way)]);
  }

  template <class View>
  View window(const View& given, size_t axis, int size, int step) {
    UNSCOPED_INFO("window " << axis << ", " << size << ", " << step);
    shape target =
        copy.with(axis, copy.extents[axis] < size ? 0 : (copy.extents[axis] - size) / step + 1);
    target.push_back(size);
    copy.become(target, [&](shape at) {
      at[axis] = at[axis] * step + at.back();
      at.pop_back();
      return copy[at];
    });
    return given.window(axis, size, step);
  }

  template <class View>
  View slice(const View& given, size_t axis, int64_t start, int64_t count, int step) {
    UNSCOPED_INFO("slice " << axis << ", " << start << ", " << count << ", " << step);
    copy.become(copy.with(axis, count), [&](shape at) {
      at[axis] = start + at[axis] * step;
      return copy[at];
    });
    return given.slice(axis, start, start + (count - 1) * step + (step > 0 ? 1 : -1), step);
  }

  /// Maybe mirrors or steps an axis, and maybe swaps the first two.
  template <class View>
  View muddle(View given) {
    const auto axis = static_cast<size_t>(dice.between(0, 2));
    if (const int64_t n = copy.extents[axis]; n > 0 && dice.one_in(5)) {
      given =
          dice.one_in(2) ? slice(given, axis, n - 1, n, -1) : slice(given, axis, 0, (n + 1) / 2, 2);
    }
    if (dice.one_in(5)) {
      copy.become({copy.extents[1], copy.extents[0], copy.extents[2]},
                  [&](const shape& at) { return copy[{at[1], at[0], at[2]}]; });
      given = given.permute({1, 0, 2});
    }
    return given;
  }
};

/// A source of three axes, in an allocation that ends where it does.
template <class Backend, class T>
struct source {
  shape extents;
  tensor<Backend, T> x;
  steps<T> next;

  explicit source(random& dice)
      : extents{dice.between(1, 5), dice.between(1, dice.pick({3, 12, 40})),
                dice.one_in(5) ? dice.between(1, 40) : 16 * dice.between(1, dice.pick({1, 4}))},
        x(dice, extents, !dice.one_in(4), true), next{dice, {extents, {}}} {
    next.copy.values = tabulate<T>(items_in(extents), [&](int i) { return x.at(i, extents); });
  }

  [[nodiscard]] view<T> all() const { return x.layout.over(x.data.memory.data(), extents); }
};

struct folded {
  template <class T>
  ANYWHERE T operator()(const T& item) const {
    return item;
  }
  template <class T, size_t N>
  ANYWHERE T operator()(const array<T, N>& taps) const {
    u32 state = 1;
    for (const T& tap : taps) {
      state = absorb(state, tap);
    }
    return squeeze<T>(state);
  }
};

/// Maps items of Taps elements, or unbundled ones if that is 0.
template <class Backend, form Form, size_t Taps, class T, class Input, class Where>
void check_map(random& dice, const Input& input, model<T> copy, Where where) {
  copy.extents.resize(3);
  CAPTURE(copy.extents);
  if (items_in(copy.extents) == 0) {
    return;
  }
  tensor<Backend, T> y(dice, copy.extents, !dice.one_in(5));
  require_ok(lockstep::transform_strided(input, y.all(), as<Form>(folded{}), where));
  for (int64_t i = 0; i < items_in(copy.extents); ++i) {
    array<T, std::max<size_t>(Taps, 1)> taps{};
    std::copy_n(copy.values.begin() + i * static_cast<int64_t>(taps.size()), taps.size(),
                taps.begin());
    y.at(i, copy.extents) = Taps == 0 ? taps[0] : folded{}(taps);
  }
  y.check();
}

template <class Backend, class T, form Form = form::usual>
void try_pads(u64 seed, int trials, std::initializer_list<const char*> routes) {
  random dice(seed);
  route_log<Backend> log;
  for (int trial = 0; trial < trials; ++trial) {
    source<Backend, T> from(dice);
    CAPTURE(trial, from.extents, from.x.layout.strides);
    std::vector<size_t> order{0, 1, 2};
    dice.shuffle(order);
    const auto pad = [&](const auto& given, size_t axis) {
      const int before = dice.pick({0, 1, 2, 3, 16, 19}) / (axis == 2 ? 1 : 2);
      return from.next.pad(given, axis, before,
                           axis == 2 && !dice.one_in(4) ? -before & 15 : dice.between(0, 2));
    };
    const auto once = pad(from.all(), order[0]);
    const auto twice = pad(once, order[1]);
    const auto padded = from.next.muddle(pad(twice, order[2]));
    check_map<Backend, Form, 0>(dice, padded, from.next.copy, log.where());
  }
  log.require_seen(routes);
}

BACKEND_TEST("views are padded along three axes, with any borders", "[strided]") {
  try_pads<TestType, u16>(1, 100, {"walk", "walk+", "narrow_walk", "item_walk+"});
}

BACKEND_TEST("elements of odd sizes are padded, compactly", "[strided]") {
  try_pads<TestType, blob<3>, form::compact>(2, 25, {"compact"});
}

template <class Backend, class T>
void try_windows(u64 seed, int trials) {
  random dice(seed);
  route_log<Backend> log;
  for (int trial = 0; trial < trials; ++trial) {
    source<Backend, T> from(dice);
    CAPTURE(trial, from.extents, from.x.layout.strides);
    std::vector<size_t> axes{0, 1, 2};
    dice.shuffle(axes);
    auto& next = from.next;
    const int before = dice.between(0, 2);
    const auto once = next.window(next.pad(from.all(), axes[0], before, 2 - before), axes[0], 3,
                                  dice.pick({1, 1, 2}));
    const auto twice =
        next.window(next.pad(once, axes[1], before / 2, 1 - before / 2), axes[1], 2, 1);
    check_map<Backend, form::usual, 6>(dice, twice.template bundle<3, 2>(), next.copy, log.where());
  }
  log.require_seen({"walk", "item_walk"});
}

BACKEND_TEST("padded windows of bytes are bundled", "[strided]") {
  try_windows<TestType, u8>(3, 80);
}

BACKEND_TEST("padded windows of words are bundled", "[strided]") {
  try_windows<TestType, u32>(4, 60);
}

BACKEND_TEST("slices of padded views stand side by side, whether or not their edges agree",
             "[strided]") {
  random dice(7);
  route_log<TestType> log;
  for (int trial = 0; trial < 60; ++trial) {
    source<TestType, u32> from(dice);
    CAPTURE(trial, from.extents, from.x.layout.strides);
    const shape& extents = from.extents;
    steps<u32> other = from.next;
    const auto shifted = [&](steps<u32>& next, size_t axis) {
      const auto all = next.pad(next.pad(from.all(), axis, 1, 1), 2, 2, 2);
      const auto some = next.slice(all, axis, dice.between(0, 2), extents[axis], 1);
      return next.slice(some, 2, dice.between(0, 4), extents[2], 1);
    };
    const tuple inputs{shifted(from.next, 1), shifted(other, dice.one_in(3) ? 0 : 1)};
    tensor<TestType, u32> y(dice, extents, true);
    require_ok(lockstep::transform_strided(inputs, y.all(), mix<u32>{}, log.where()));
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const auto own = static_cast<size_t>(i);
      cuda::std::tie(y.at(i, extents)) =
          mix<u32>{}(from.next.copy.values[own], other.copy.values[own]);
    }
    y.check();
  }
  log.require_seen({"walk", "item_walk"});
}

BACKEND_TEST("a reduction over padded windows is a pooling of any size", "[strided]") {
  random dice(5);
  route_log<TestType> log;
  for (int trial = 0; trial < 80; ++trial) {
    source<TestType, u16> from(dice);
    CAPTURE(trial, from.extents, from.x.layout.strides);
    auto& next = from.next;
    const auto pooled = [&](const auto& given, size_t axis, int size) {
      return next.window(next.pad(given, axis, size / 2, (size - 1) / 2), axis, size,
                         dice.pick({1, 1, 3}));
    };
    const auto axis = static_cast<size_t>(dice.between(0, 2));
    const auto once = pooled(from.all(), axis, dice.between(1, 7));
    const int size = dice.pick({1, 2, 3});
    auto windows = pooled(once, (axis + 1) % 3, size);
    if (dice.one_in(4)) { // as a convolution has them
      windows = next.slice(windows, 4, size - 1, size, -1);
    }
    const shape extents = next.copy.extents;
    tensor<TestType, u32> sums(dice, {extents[0], extents[1], extents[2], 1, 1}, true);
    require_ok(lockstep::transform_strided(windows, lockstep::sum_to{sums.all()}.accumulate(),
                                           identity{}, log.where()));
    for (int64_t i = 0; i < items_in(extents); ++i) {
      sums.at(i, extents) += next.copy.values[static_cast<size_t>(i)];
    }
    sums.check();
  }
  log.require_seen({"walked_folds", "located_folds"});
}

BACKEND_TEST("padded views are inputs of rows, and broadcast", "[strided]") {
  random dice(6);
  for (int trial = 0; trial < 60; ++trial) {
    source<TestType, u16> from(dice);
    const auto axis = static_cast<size_t>(dice.between(0, 2));
    const auto padded = from.next.pad(from.all(), axis, dice.pick({1, 8}), dice.pick({0, 7, 8}));
    shape extents = from.next.copy.extents;
    extents.insert(extents.begin(), dice.between(1, 2));
    CAPTURE(trial, extents, from.x.layout.strides);
    tensor<TestType, u16> y(dice, extents, !dice.one_in(4));
    require_ok(lockstep::transform_rows(padded, y.all(), lockstep::row_sum{}, mix<u16>{},
                                        TestType::where()));
    const std::vector<u16>& values = from.next.copy.values;
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const auto own = values.begin() + i % static_cast<int64_t>(values.size());
      const auto first = own - i % extents.back();
      y.at(i, extents) = cuda::std::get<0>(
          mix<u16>{}(*own, std::accumulate(first, first + extents.back(), u64{0})));
    }
    y.check();
  }
}

template <class Backend>
struct short_line {
  buffer<Backend, int> x{{1, 2, 3}};
  buffer<Backend, int> y{std::vector<int>(16, -1)};
  view<const int> all = view<const int>(x.data(), {3});

  template <class Input>
  lockstep::status copy(const Input& input, int count) const {
    return lockstep::transform_strided(input, view(y.data(), {count}), identity{},
                                       Backend::where());
  }

  template <class Input>
  void require_shows(const Input& input, const std::vector<int>& expected) const {
    require_ok(copy(input, static_cast<int>(expected.size())));
    std::vector<int> seen = y.read();
    seen.resize(expected.size());
    REQUIRE(seen == expected);
  }
};

BACKEND_TEST("each border shows the elements that NumPy's does", "[strided]") {
  const short_line<TestType> line;
  line.require_shows(line.all.pad(0, 1, 2, border::clamp), {1, 1, 2, 3, 3, 3});
  line.require_shows(line.all.pad(0, 1, 2, border::wrap), {3, 1, 2, 3, 1, 2});
  line.require_shows(line.all.pad(-1, 1, 2, border::reflect), {2, 1, 2, 3, 2, 1});
  line.require_shows(line.all.pad(0, 1, 7, border::clamp), {1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3});
  line.require_shows(line.all.pad(0, 3, 3, border::wrap), {1, 2, 3, 1, 2, 3, 1, 2, 3});
  line.require_shows(view<const int>(nullptr, {0}).pad(0, 1, 1, 9), {9, 9});
  // Coordinates that are equal in 32 bits.
  constexpr int64_t far = int64_t{1} << 32;
  line.require_shows(line.all.pad(0, far, far, 0).slice(0, 1, 2 * far + 3, far), {0, 2, 0});
}

BACKEND_TEST("an axis of one element may have any stride under a pad", "[strided]") {
  const short_line<TestType> line;
  using limits = std::numeric_limits<int64_t>;
  for (const int64_t stride : {limits::min(), limits::min() / 2, limits::max()}) {
    const view<const int> two(line.x.data() + 1, {1}, {stride});
    for (const border way : {border::clamp, border::wrap, border::reflect}) {
      line.require_shows(two.pad(0, 0, 0, way), {2});
    }
    line.require_shows(two.pad(0, 0, 0, 9), {2});
    line.require_shows(two.pad(0, 1, 1, 9), {9, 2, 9});
    line.require_shows(two.pad(0, 1, 0, border::wrap), {2, 2});
    line.require_shows(two.pad(0, 0, 2, border::clamp), {2, 2, 2});
  }
}

BACKEND_TEST("the maxima of padded windows see only the view's values", "[strided]") {
  const buffer<TestType, int> x({-5, -9, -2});
  const buffer<TestType, int> y({0, 0, 0});
  require_ok(lockstep::transform_strided(
      view(x.data(), {3}).pad(0, 1, 1, std::numeric_limits<int>::lowest()).window(0, 3),
      lockstep::max_to{view(y.data(), {3, 1})}, identity{}, TestType::where()));
  require_holds(y, {-5, -2, -2});
}

BACKEND_TEST("mistakes in pads and windows are refused, and nothing is written", "[strided]") {
  const short_line<TestType> line;
  const auto refused = [&](const auto& input, const std::string& cause) {
    require_refusal(line.copy(input, 3), "input 0 " + cause);
  };
  const view<const int> all = line.all;
  refused(all.pad(0, 1, 7, border::wrap), "was wrapped by more than its extent");
  refused(all.pad(0, 1, 7, border::reflect), "was reflected by its extent or more");
  refused(all.pad(0, 3, 0, border::reflect), "was reflected by its extent or more");
  for (const border way : {border::clamp, border::wrap, border::reflect}) {
    refused(all.slice(0, 0, 0).pad(0, 0, 0, way), "was padded with a border along an empty axis");
  }
  refused(all.pad(0, -1, 1, 0), "was padded by a negative amount");
  refused(all.pad(1, 1, 1, 0), "was padded along an axis that it lacks");
  refused(all.pad(0, 0, std::numeric_limits<int64_t>::max(), 0),
          "does not fit in the address space");
  refused(all.slice(0, 0, 4).pad(0, 1, 1, 0), "was sliced beyond its extent");
  refused(all.pad(0, 1, 1, 0).slice(0, 0, 6), "was sliced beyond its extent");
  refused(all.pad(0, 1, 1, 0).pad(-1, 1, 1, 0), "was padded twice along one axis");
  refused(all.pad(0, 1, 1, 0).window(0, 2).pad(1, 1, 1, 0), "was padded twice along one axis");
  refused(all.window(0, 0), "was cut into windows with a size or a step below 1");
  refused(all.pad(0, 1, 1, 0).window(0, 2, 0),
          "was cut into windows with a size or a step below 1");
  refused(all.window(-2, 1), "was cut into windows along an axis that it lacks");
  const view<const int> own(line.y.data(), {3});
  require_refusal(
      line.copy(own.pad(0, 1, 0, border::clamp).slice(0, 0, 3), 3),
      "output 0 overlaps input 0: a padded input counts its whole view, and never works in place");
  require_refusal(lockstep::transform_strided(all.slice(0, 0, 1),
                                              view(line.y.data(), {4}).window(0, 2), identity{},
                                              TestType::where()),
                  "output 0 has several items on one element");
  require_holds(line.y, std::vector<int>(16, -1));
  REQUIRE((all.window(0, 4).extent(0) == 0 && all.window(0, 2, 2).extent(0) == 1));
}

} // namespace test::padding
