// Calls over rows with few items or none, in place, and with totals of users' own types.
#include "trial.hpp"

namespace test::rows_cases {
using lockstep::per_row;
using lockstep::row_reduce;
using lockstep::row_sum;
using lockstep::view;

/// Counts as a call of the op if it gets the total of a row that is not there.
struct checked {
  unsigned long long* calls;
  ANYWHERE int operator()(int total) const {
    if (total == 0) {
      add_atomically(calls, 1);
    }
    return total;
  }
};

struct with_total {
  unsigned long long* calls;
  ANYWHERE tuple<int, int, int> operator()(int x, int total) const {
    add_atomically(calls, 1);
    return {100 / x, total, total}; // faults on padding
  }
};

BACKEND_TEST("the op is called once for each item, also of rows of 1 and of no rows", "[rows]") {
  for (const auto& [rows, length] :
       {std::pair{300, 1}, {1, 1}, {0, 7}, {0, 0}, {33, 7}, {2, 20'001}}) {
    CAPTURE(rows, length);
    const int64_t count = int64_t{rows} * length;
    const buffer<TestType, int> x(std::vector<int>(static_cast<size_t>(count), 5));
    const buffer<TestType, int> totals(iota(rows));
    const buffer<TestType, int> whole({-1});
    const buffer<TestType, unsigned long long> calls({0});
    const view all(x.data(), {rows, length});
    require_ok(lockstep::transform_rows(
        all, tuple{all, per_row{view(totals.data(), {rows})}, lockstep::sum_to{whole.data()}},
        row_sum{identity{}}.then(checked{calls.data()}), with_total{calls.data()},
        TestType::where()));
    require_holds(x, std::vector<int>(static_cast<size_t>(count), 20));
    require_holds(totals, std::vector<int>(static_cast<size_t>(rows), 5 * length));
    require_holds(whole, {static_cast<int>(static_cast<u32>(5 * count * length))});
    require_holds(calls, {static_cast<unsigned long long>(count)});
  }
}

/// Each item gets the old state of its row, and so does each total.
struct advance {
  template <class... Total>
  ANYWHERE tuple<int, int, int> operator()(int x, int state, Total... total) const {
    return {x + state, (state + ... + static_cast<int>(total)) + 1, state};
  }
};

struct state_of_row {
  ANYWHERE int operator()(int /*x*/, int state) const { return state; }
};

template <class Backend, bool Totals, class... Summary>
void try_updates(const Summary&... summary) {
  Backend::require();
  constexpr int longest = on_gpu || std::is_same_v<Backend, on_host> ? 2'000'000 : 50'000;
  for (const auto& [rows, length] :
       {std::pair{500, 4}, {70, 7}, {9, 256}, {3, 2001}, {2, 16'384}, {2, longest}}) {
    CAPTURE(rows, length);
    const int n = length;
    const buffer<Backend, int> x(
        std::vector<int>(static_cast<size_t>(rows) * static_cast<size_t>(n), 5));
    const buffer<Backend, int> states(iota(rows, 1));
    const buffer<Backend, int> sums(iota(n));
    const view all(x.data(), {rows, n});
    const view state(states.data(), {rows, 1});
    const auto last = [&] {
      if constexpr (Totals) {
        return lockstep::sum_to{view(sums.data(), {1, n})};
      } else {
        return lockstep::discard{};
      }
    };
    require_ok(lockstep::transform_rows(tuple{all, state}, tuple{all, per_row{state}, last()},
                                        tuple<Summary...>{summary...}, advance{},
                                        Backend::where()));
    require_holds(x, tabulate<int>(int64_t{rows} * n, [n](int i) { return 6 + i / n; }));
    require_holds(states, tabulate<int>(rows, [n](int row) {
                    return (row + 1) * (1 + n * int{sizeof...(Summary)}) + 1;
                  }));
    require_holds(sums, Totals ? std::vector<int>(static_cast<size_t>(n), rows * (rows + 1) / 2)
                               : iota(n));
  }
}

BACKEND_TEST("a per_row output may be an input, whose old value every item sees", "[rows]") {
  try_updates<TestType, false>();
  try_updates<TestType, false>(row_sum{state_of_row{}});
  try_updates<TestType, true>(row_sum{state_of_row{}});
}

/// Three bytes, so that it fills no word.
struct candidate {
  u8 value;
  u8 place[2];
};

struct propose {
  ANYWHERE candidate operator()(u8 x, int64_t column) const {
    return {x, {static_cast<u8>(column), static_cast<u8>(column >> 8)}};
  }
  ANYWHERE int operator()(u8 /*x*/, int64_t /*column*/, const candidate& best) const {
    return best.place[0] + 256 * best.place[1];
  }
};

/// Leaves ties to the order of its arguments.
struct better {
  ANYWHERE candidate operator()(const candidate& a, const candidate& b) const {
    return b.value > a.value ? b : a;
  }
};

BACKEND_TEST("all items of a row get the same result, however ties are broken", "[rows]") {
  random dice(1);
  for (const int length : {3, 64, 1000, 9000, 65'000}) {
    constexpr int rows = 3;
    const auto values =
        tabulate<u8>(int64_t{rows} * length, [&](int) { return dice.between(1, 9); });
    const buffer<TestType, u8> x(values);
    const buffer<TestType, int> places(std::vector<int>(values.size(), -1));
    require_ok(lockstep::transform_rows(
        tuple{view(x.data(), {rows, length}), lockstep::coordinate{-1}},
        view(places.data(), {rows, length}), row_reduce{propose{}, better{}, candidate{}},
        propose{}, TestType::where()));
    const std::vector<int> found = places.read();
    for (int first = 0; first < rows * length; first += length) {
      const auto own = found.begin() + first;
      const auto row = values.begin() + first;
      REQUIRE(std::count(own, own + length, *own) == length);
      REQUIRE(row[*own] == *std::max_element(row, row + length));
    }
  }
}

} // namespace test::rows_cases
