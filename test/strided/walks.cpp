// Every walking route, for inputs that are full, per row and per column, against a naive loop.
#include "walk_trial.hpp"

namespace test::walks {
using lockstep::coordinate;
using lockstep::repeated;
using lockstep::view;

/// The later inputs of a trial are all per row, or all per column, or one of each, or anything.
inline role role_of(int scheme, int input) {
  return input == 0    ? role::full
         : scheme == 0 ? role::per_row
         : scheme == 1 ? role::per_column
         : scheme == 2 ? (input % 2 != 0 ? role::per_row : role::per_column)
                       : role::any;
}

struct as_they_are {
  template <class... Views>
  auto operator()(const Views&... views) const {
    return cuda::std::make_tuple(views...);
  }
};

/// `dress` makes the call's inputs of the views.
template <class Backend, form Form = form::usual, class... Inputs, class... Outputs,
          class Dress = as_they_are>
void run_walks(types<Inputs...> /*inputs*/, types<Outputs...> /*outputs*/,
               std::initializer_list<const char*> routes, Dress dress = {}) {
  random dice(sizeof(tuple<Inputs..., Outputs...>));
  route_log<Backend> log;
  for (int trial = 0; trial < 80; ++trial) {
    const shape extents = walkable_shape(dice);
    CAPTURE(trial, extents);
    auto next_role = [scheme = trial % 4, input = 0]() mutable { return role_of(scheme, input++); };
    std::tuple<laid_tensor<Backend, Inputs>...> inputs{
        laid_tensor<Backend, Inputs>(dice, walkable_layout(dice, extents, next_role()))...};
    std::tuple<laid_tensor<Backend, Outputs>...> outputs{
        laid_tensor<Backend, Outputs>(dice, walkable_layout(dice, extents, role::full))...};
    const auto from = std::apply([&](const auto&... each) { return dress(each.all()...); }, inputs);
    const auto to =
        std::apply([](const auto&... each) { return as_they_are{}(each.all()...); }, outputs);

    const mix<Outputs...> op;
    if constexpr (Form == form::guarded) {
      require_ok(lockstep::transform_strided_if(from, to, most{}, op, log.where()));
    } else {
      require_ok(lockstep::transform_strided(from, to, as<Form>(op), log.where()));
    }

    for (int64_t i = 0, count = items_in(extents); i < count; ++i) {
      const auto item = [&](auto&... each) { return cuda::std::tie(each.at(i, extents)...); };
      if (Form != form::guarded || cuda::std::apply(most{}, std::apply(item, inputs))) {
        std::apply(item, outputs) = cuda::std::apply(op, std::apply(item, inputs));
      }
    }
    std::apply([](const auto&... each) { (each.check(), ...); }, outputs);
  }
  log.require_seen(routes);
}

BACKEND_TEST("wider inputs are guessed to repeat, rightly or wrongly", "[strided]") {
  run_walks<TestType>(
      types<u16, u32, blob<12, 4>>{}, types<u16>{},
      {"per_row_walk+", "per_column_walk+", "mixed_walk+", "walk+", "walk", "item_walk+"});
}

BACKEND_TEST("narrow inputs that follow the data are guessed to repeat, under a predicate",
             "[strided]") {
  run_walks<TestType, form::guarded>(types<u16, u16, u8, u16>{}, types<u16>{},
                                     {"per_row_walk+", "per_column_walk+", "walk+"});
}

BACKEND_TEST("repeated inputs mean what their views mean, in any layout", "[strided]") {
  const auto hinted = [](const auto& x, const auto& a, const auto& b) {
    return tuple{x, repeated{a}, b};
  };
  run_walks<TestType>(types<u32, u32, u32>{}, types<u32, u8>{},
                      {"per_row_walk+", "per_column_walk+", "walk+"}, hinted);
  run_walks<TestType, form::compact>(types<u32, u32, u32>{}, types<u32>{}, {"compact"}, hinted);
}

struct hash_twice {
  template <class... Arguments>
  ANYWHERE tuple<u16, u64> operator()(const Arguments&... arguments) const {
    return {static_cast<u16>(hash{}(arguments...)), hash{}(arguments...)};
  }
};

BACKEND_TEST("coordinates and a repeated taken view walk beside a total", "[strided]") {
  random dice(5);
  route_log<TestType> log;
  for (int trial = 0; trial < 80; ++trial) {
    shape extents = walkable_shape(dice);
    extents.resize(std::max<size_t>(extents.size(), 2), 48);
    const int rank = static_cast<int>(extents.size());
    const int axes[] = {dice.between(0, rank - 1),
                        dice.one_in(2) ? rank - 1 : dice.between(0, rank - 1)};
    CAPTURE(trial, extents, axes[0], axes[1]);
    laid_tensor<TestType, u32> table(dice, walkable_layout(dice, extents, role_of(trial % 2, 1)));
    laid_tensor<TestType, u16> y(dice, walkable_layout(dice, extents, role::full));
    const int rows = static_cast<int>(table.layout.extents[0]);
    const mirrored<TestType, int> indices(
        tabulate<int>(rows, [&](int) { return dice.between(-1, rows - 1); }));
    const buffer<TestType, u64> total({0});
    require_ok(lockstep::transform_strided(
        tuple{repeated{table.all().take(0, indices.memory.data(), rows)}, coordinate{axes[0]},
              coordinate{axes[1]}},
        tuple{y.all(), lockstep::sum_to{total.data()}}, hash_twice{}, log.where()));

    const shape dense = random_layout(extents).strides;
    u64 sum = 0;
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const auto along = [&](int axis) {
        return i / dense[static_cast<size_t>(axis)] % extents[static_cast<size_t>(axis)];
      };
      const int row = indices.values[static_cast<size_t>(along(0) % rows)];
      const u32 value = hash{}(row < 0 ? 0 : table.at(row * dense[0] + i % dense[0], extents),
                               along(axes[0]), along(axes[1]));
      y.at(i, extents) = static_cast<u16>(value);
      sum += value;
    }
    y.check();
    require_holds(total, {sum});
  }
  log.require_seen({"per_row_walk+", "mixed_walk+", "per_column_walk+", "walk+"});
}

BACKEND_TEST("a stencil walks by items, wherever its rows start", "[strided]") {
  random dice(7);
  route_log<TestType> log;
  for (int trial = 0; trial < 40; ++trial) {
    const int height = dice.between(3, dice.pick({5, 70}));
    const int width = dice.one_in(4) ? dice.between(45, 600) : 8 * dice.between(38, 80);
    const int left = trial + 1;
    CAPTURE(height, width, left);
    const mirrored<TestType, u32> x(dice.elements<u32>(height * width));
    mirrored<TestType, u32> y(dice.elements<u32>(height * width));
    const auto at = [&](const auto& grid, int down, int right) {
      return view(grid.memory.data(), {height, width})
          .slice(0, 1 + down, height - 1 + down)
          .slice(1, left + right, width - 1 + right);
    };
    require_ok(lockstep::transform_strided(
        tuple{at(x, -1, 0), at(x, 1, 0), at(x, 0, -1), at(x, 0, 1), at(y, 0, 0)}, at(y, 0, 0),
        hash{}, log.where()));
    for (int i = width; i < (height - 1) * width; ++i) {
      const u32* const p = x.values.data() + i;
      u32& own = y.values[static_cast<size_t>(i)];
      own = i % width >= left && i % width < width - 1
                ? hash{}(p[-width], p[width], p[-1], p[1], own)
                : own;
    }
    require_holds(y.memory, y.values);
  }
  log.require_seen({"item_walk", "item_walk+"});
}

BACKEND_TEST("per_row of a strided call takes each row's first chosen item", "[strided]") {
  random dice(9);
  route_log<TestType> log;
  for (int trial = 0; trial < 150; ++trial) {
    shape extents = trial % 3 == 0 ? random_shape(dice, 20'000) : walkable_shape(dice);
    extents.resize(std::max<size_t>(extents.size(), 1), 1);
    shape rows = extents;
    rows.back() = 1;
    rows.resize(rows.size() - (dice.one_in(2) ? 1 : 0));
    CAPTURE(trial, extents, rows);
    const int mishaps = trial % 3 == 0 ? 1 : 12;
    laid_tensor<TestType, u16> x(dice, walkable_layout(dice, extents, role::full, mishaps));
    laid_tensor<TestType, u32> scale(dice, walkable_layout(dice, extents, role::per_row));
    laid_tensor<TestType, u16> y(dice, walkable_layout(dice, extents, role::full, mishaps));
    laid_tensor<TestType, u64> firsts(dice, random_layout(dice, rows, false));
    require_ok(lockstep::transform_strided_if(tuple{x.all(), scale.all()},
                                              tuple{y.all(), lockstep::per_row{firsts.all()}},
                                              most{}, hash_twice{}, log.where()));
    for (int64_t i = 0; i < items_in(extents); ++i) {
      if (most{}(x.at(i, extents), scale.at(i, extents))) {
        const auto [each, first] = hash_twice{}(x.at(i, extents), scale.at(i, extents));
        y.at(i, extents) = each;
        firsts.at(i / extents.back(), rows) =
            i % extents.back() == 0 ? first : firsts.at(i / extents.back(), rows);
      }
    }
    y.check();
    firsts.check();
  }
  log.require_seen({"per_row_walk+", "linear", "patches"});
}

BACKEND_TEST("per_row stands beside column totals, and has the rules of rows", "[strided]") {
  using lockstep::per_row;
  const buffer<TestType, int> x(iota(15));
  const buffer<TestType, int> firsts(iota(3));
  const buffer<TestType, int> sums(iota(5));
  const view matrix(x.data(), {3, 5});
  require_ok(lockstep::transform_strided(
      matrix.slice(1, 4, -1, -1),
      tuple{per_row{view(firsts.data(), {3})}, lockstep::sum_to{view(sums.data(), {1, 5})}},
      twice{}, TestType::where()));
  require_holds(firsts, {4, 9, 14});
  require_holds(sums, {27, 24, 21, 18, 15});

  const auto call = [](const view<int>& from, const view<int>& to) {
    return lockstep::transform_strided(from, per_row{to}, identity{}, TestType::where());
  };
  require_refusal(call(matrix, view(sums.data(), {5})),
                  "output 0 is per_row, so its shape must be [3] or [3, 1], not [5]");
  require_refusal(call(view(x.data(), {3, 1}), view(x.data(), {3, 1})),
                  "output 0 overlaps input 0");
  require_refusal(call(view(x.data(), {3, 0}), view(sums.data(), {3})),
                  "output 0 is per_row, but the rows have no items");
  require_refusal(call(view(x.data(), {}), view(sums.data(), {})),
                  "output 0 is per_row, but the call's shape has rank 0, and so no rows");
  require_holds(x, iota(15));
}

} // namespace test::walks
