// lockstep::host with OpenMP.
#include "support/mix.hpp"

#include <lockstep/lockstep.cuh>

#include <omp.h>

#include <cmath>
#include <numeric>
#include <set>

namespace test::threaded_host {

TEST_CASE("large host calls are shared among threads, and every item is done once", "[host]") {
  constexpr int rows = 701;
  constexpr int columns = 333;
  omp_set_num_threads(3);
  std::vector<int> items(size_t{rows} * columns);
  std::vector<int> threads(items.size());
  const auto op = [](int old, int64_t i) { return tuple{old + i, omp_get_thread_num()}; };

  require_ok(lockstep::transform(tuple{items.begin(), lockstep::position{}},
                                 tuple{items.begin(), threads.begin()}, items.size(), op,
                                 lockstep::host));
  REQUIRE(items == iota(int64_t{rows} * columns));
  REQUIRE(std::set<int>(threads.begin(), threads.end()).size() == 3);

  std::fill(threads.begin(), threads.end(), 0);
  const lockstep::view matrix(items.data(), {rows, columns});
  require_ok(lockstep::transform_strided(
      tuple{matrix, lockstep::coordinate{0}},
      tuple{matrix, lockstep::view(threads.data(), {rows, columns})}, op, lockstep::host));
  REQUIRE(items == tabulate<int>(int64_t{rows} * columns, [](int i) { return i + i / columns; }));
  REQUIRE(std::set<int>(threads.begin(), threads.end()).size() == 3);
}

TEST_CASE("an output that yields tuples of references is shared among threads", "[host]") {
  struct both {
    int* data;
    tuple<int&, int&> operator*() const { return (*this)[0]; }
    tuple<int&, int&> operator[](int64_t i) const { return {data[2 * i], data[2 * i + 1]}; }
  };
  omp_set_num_threads(3);
  std::vector<int> threads(200000);
  require_ok(lockstep::generate(
      both{threads.data()}, threads.size() / 2, [] { return tuple{omp_get_thread_num(), 0}; },
      lockstep::host));
  REQUIRE(std::set<int>(threads.begin(), threads.end()).size() == 3);
}

TEST_CASE("outputs behind proxies are written by one thread", "[host]") {
  constexpr int count = 1000003;
  omp_set_num_threads(3);
  std::vector<bool> bits(count);
  std::vector<int> threads(count, -1);
  require_ok(lockstep::generate(
      tuple{bits.begin(), threads.begin()}, count, [] { return tuple{true, omp_get_thread_num()}; },
      lockstep::host));
  REQUIRE(std::count(bits.begin(), bits.end(), true) == count);
  REQUIRE(std::count(threads.begin(), threads.end(), 0) == count);
}

TEST_CASE("totals have the same bits for any number of threads", "[host]") {
  constexpr int rows = 3001;
  constexpr int columns = 700;
  const auto items = tabulate<float>(int64_t{rows} * columns, [](int i) { return i % 977 * 0.1; });
  const auto totals_with = [&](int threads) {
    omp_set_num_threads(threads);
    std::vector<float> totals(columns + 1);
    std::vector<int> seen(items.size());
    require_ok(lockstep::transform_strided(
        lockstep::view(items.data(), {rows, columns}),
        tuple{lockstep::sum_to{lockstep::view(totals.data(), {1, columns})},
              lockstep::sum_to{&totals.back()}, lockstep::view(seen.data(), {rows, columns})},
        [](float x) { return tuple{x, x, omp_get_num_threads()}; }, lockstep::host));
    REQUIRE(std::set<int>(seen.begin(), seen.end()) == std::set<int>{threads});
    return totals;
  };
  const std::vector<float> alone = totals_with(1);
  REQUIRE(std::abs(alone.back() / std::accumulate(items.begin(), items.end(), 0.0) - 1) < 1e-6);
  REQUIRE(totals_with(3) == alone);
}

TEST_CASE("threads share short rows or each long one, and change no bit", "[host]") {
  const auto items = tabulate<float>(900'000, [](int i) { return i % 977 * 0.1; });
  for (const int length : {9, 300'000}) {
    const auto sums_with = [&](int threads) {
      omp_set_num_threads(threads);
      std::vector<float> sums(items.size());
      std::vector<int> seen(items.size());
      const auto rows = [&](auto* data) {
        return lockstep::view(data, {items.size()}).reshape({-1, length});
      };
      require_ok(lockstep::transform_rows(
          rows(items.data()), tuple{rows(sums.data()), rows(seen.data())},
          lockstep::row_sum{identity{}},
          [](float, float sum) { return tuple{sum, omp_get_thread_num()}; }, lockstep::host));
      REQUIRE(std::set<int>(seen.begin(), seen.end()).size() == static_cast<size_t>(threads));
      return sums;
    };
    const std::vector<float> alone = sums_with(1);
    REQUIRE(std::abs(alone.back() / std::accumulate(items.end() - length, items.end(), 0.0) - 1) <
            1e-6);
    REQUIRE(sums_with(3) == alone);
  }
}

TEST_CASE("threads add atomically, and share no byte of a packed output", "[host]") {
  constexpr int count = 300'001;
  omp_set_num_threads(3);
  std::vector<float> sums(3);
  std::vector<int> threads(count);
  const std::vector<int> indices = tabulate<int>(count, [](int i) { return i % 3; });
  require_ok(lockstep::transform_strided(
      lockstep::position{},
      tuple{lockstep::atomic_add{lockstep::view(sums.data(), {3}).take(0, indices.data(), count)},
            lockstep::view(threads.data(), {count})},
      [](int64_t) { return tuple{1, omp_get_thread_num()}; }, lockstep::host));
  REQUIRE(sums == std::vector<float>{100'001, 100'000, 100'000});
  REQUIRE(std::set<int>(threads.begin(), threads.end()).size() == 3);

  std::vector<u8> bytes(count / 8 + 1);
  int others = -1;
  require_ok(lockstep::generate(
      tuple{lockstep::packed<1>(bytes.data(), 7), lockstep::max_to{&others}}, count,
      [] { return tuple{true, omp_get_thread_num()}; }, lockstep::host));
  REQUIRE(others == 0);
  REQUIRE(bytes == tabulate<u8>(count / 8 + 1, [](int k) { return k == 0 ? 0x80 : 0xFF; }));
}

} // namespace test::threaded_host
