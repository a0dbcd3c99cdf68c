// How lockstep::host shares out and orders its work. Most of this needs OpenMP.
#include "support/mix.hpp"

#include <lockstep/lockstep.cuh>

#ifdef _OPENMP
#  include <omp.h>
#endif

#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace test::threaded_host {
namespace {

/// Returns the number of threads that a large call then has.
int use_threads([[maybe_unused]] int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
  return threads;
#else
  return 1;
#endif
}

/// Counts the copies of itself that are called.
struct counts_copies {
  std::atomic<int>* copies;
  bool called = false;

  int operator()(int x) {
    *copies += std::exchange(called, true) ? 0 : 1;
    return x + 1;
  }
};

/// Members of the given sizes, one after another.
struct members {
  std::vector<int> sizes;
  std::vector<int> items = std::vector<int>(std::accumulate(sizes.begin(), sizes.end(), size_t{0}));

  std::vector<int*> starts() {
    std::vector<int*> result;
    result.reserve(sizes.size());
    int* next = items.data();
    for (const int size : sizes) {
      result.push_back(std::exchange(next, next + size));
    }
    return result;
  }
};

} // namespace

TEST_CASE("each thread works with one copy of the op", "[host]") {
  const int threads = use_threads(3);
  members batch{std::vector<int>(20'000, 6)};
  const std::vector<int*> starts = batch.starts();
  std::vector<int> source(2 * batch.items.size());
  std::atomic<int> copies = 0;
  const counts_copies op{&copies};
  const auto copies_in = [&](const lockstep::status& result) {
    require_ok(result);
    return copies.exchange(0);
  };
  const auto copies_for = [&](const lockstep::view<int>& from, const lockstep::view<int>& to) {
    return copies_in(lockstep::transform_strided(from, to, op, lockstep::host));
  };
  int* const to = batch.items.data();
  const lockstep::view crop(source.data(), {10'000, 2, 2, 3}, {23, 10, 4, 1});

  CHECK(copies_in(lockstep::transform(to, to, batch.items.size(), op, lockstep::host)) == threads);
  CHECK(copies_for(crop, {to, {10'000, 2, 2, 3}}) == threads);
  CHECK(copies_for(crop.slice(0, 0, 100), {to, {100, 2, 2, 3}}) == 1);
  CHECK(copies_for({source.data(), {300, 400}, {1, 300}}, {to, {300, 400}}) == threads);
  for (const int count : {5000, 20'000}) {
    CHECK(copies_in(lockstep::transform_batched(starts.data(), starts.data(), batch.sizes.data(),
                                                count, op, lockstep::host)) ==
          (count == 5000 ? 1 : threads));
  }
}

TEST_CASE("tiles cover permuted tensors once, as a naive loop does", "[host]") {
  using five = std::array<int64_t, 5>;
  for (const five& n : {five{1, 1, 1, 257, 131}, five{1, 1, 1, 3, 11'003}, five{1, 1, 33, 35, 37},
                        five{3, 67, 2, 41, 5}, five{1, 2, 3, 4, 5}}) {
    const int64_t count = n[0] * n[1] * n[2] * n[3] * n[4];
    const std::vector<int> source = iota(count);
    const lockstep::view<const int> dense(source.data(), 5, n.data(), nullptr);
    for (const auto& from : {dense.permute({0, 1, 2, 4, 3}), dense.permute({4, 3, 2, 1, 0}),
                             dense.permute({3, 0, 4, 1, 2}).slice(2, n[4] - 1, -1, -1),
                             dense.permute({2, 1, 3, 0, 4})}) {
      std::vector<uint32_t> random(source.size());
      require_ok(lockstep::transform(lockstep::random_bits{7, 1}, random.data(), count, identity{},
                                     lockstep::host));
      std::vector<int64_t> expected(source.size());
      five extents{};
      for (int64_t i = 0; i < count; ++i) {
        int64_t offset = 0;
        int64_t rest = i;
        for (int axis = 4; axis >= 0; rest /= from.extent(axis--)) {
          extents[static_cast<size_t>(axis)] = from.extent(axis);
          offset += rest % from.extent(axis) * from.stride(axis);
        }
        expected[static_cast<size_t>(i)] =
            from.data()[offset] + 3 * i + random[static_cast<size_t>(i)];
      }
      for (const int threads : {1, 3}) {
        use_threads(threads);
        std::vector<int64_t> results(source.size());
        const lockstep::view to(results.data(), 5, extents.data(), nullptr);
        require_ok(lockstep::transform_strided(
            tuple{to, from, lockstep::position{}, lockstep::random_bits{7, 1}}, to,
            [](int64_t old, int x, int64_t i, uint32_t bits) { return old + x + 3 * i + bits; },
            lockstep::host));
        REQUIRE(results == expected);
      }
    }
  }
}

TEST_CASE("tiles serve taken views and packed outputs", "[host]") {
  constexpr int rows = 211;
  constexpr int columns = 173;
  use_threads(3);
  const std::vector<int> source = iota(int64_t{rows} * columns);
  const auto indices = tabulate<int>(rows, [](int i) { return i * 7 % rows; });
  const lockstep::view turned(source.data(), {rows, columns}, {1, rows});
  std::vector<int> results(source.size());
  std::vector<u8> bits(source.size() / 8 + 1);
  require_ok(lockstep::transform_strided(
      tuple{turned, turned.take(0, indices.data(), rows)},
      tuple{lockstep::view(results.data(), {rows, columns}), lockstep::packed<1>(bits.data())},
      [](int x, int taken) { return tuple{taken, x % 3 == 0}; }, lockstep::host));
  std::vector<u8> expected(bits.size());
  for (int i = 0; i < rows * columns; ++i) {
    const int x = i % columns * rows + i / columns;
    expected[static_cast<size_t>(i / 8)] |= static_cast<u8>(x % 3 == 0 ? 1 << i % 8 : 0);
  }
  REQUIRE(bits == expected);
  REQUIRE(results == tabulate<int>(int64_t{rows} * columns, [](int i) {
            return i % columns * rows + i / columns * 7 % rows;
          }));
}

#ifdef _OPENMP

TEST_CASE("threads share small members, and each large one", "[host]") {
  omp_set_num_threads(3);
  const auto threads_for = [](std::vector<int> sizes, bool prepares) {
    members batch{std::move(sizes)};
    const std::vector<int*> starts = batch.starts();
    const auto op = [](int old) { return 10 * old + 1 + omp_get_thread_num(); };
    if (prepares) {
      lockstep::prepared_batch<int* const*, int* const*> prepared;
      std::vector<uint64_t> storage(decltype(prepared)::storage_bytes(starts.size()) / 8 + 1);
      require_ok(lockstep::prepare_batch(prepared, starts.data(), starts.data(), batch.sizes.data(),
                                         starts.size(), storage.data(), 8 * storage.size(),
                                         lockstep::host));
      require_ok(lockstep::transform_batched(prepared, op, lockstep::host));
    } else {
      require_ok(lockstep::transform_batched(starts.data(), starts.data(), batch.sizes.data(),
                                             starts.size(), op, lockstep::host));
    }
    return std::set<int>(batch.items.begin(), batch.items.end());
  };
  for (const bool prepares : {false, true}) {
    CHECK(threads_for(tabulate<int>(20'000, [](int k) { return k % 5; }), prepares) ==
          std::set<int>{1, 2, 3});
    CHECK(threads_for({3, 0, 100'001, 5}, prepares) == std::set<int>{1, 2, 3});
    CHECK(threads_for(std::vector<int>(32'767, 1), prepares) == std::set<int>{1});
    CHECK(threads_for(std::vector<int>(32'768, 1), prepares) == std::set<int>{1, 2, 3});
  }
}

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

TEST_CASE("threads share short segments and each long one, and change no bit", "[host]") {
  constexpr int count = 1 << 20;
  const auto items = tabulate<float>(count, [](int i) { return i % 977 * 0.1; });
  const auto offsets = tabulate<int>(50'001, [](int k) { return k < 50'000 ? 3 * k : count; });
  const auto sums_with = [&](int threads) {
    omp_set_num_threads(threads);
    std::vector<float> sums(50'000);
    std::vector<int> seen(count);
    const lockstep::per_segment each{lockstep::segments{0, offsets.data(), sums.size()},
                                     lockstep::view(sums.data(), {sums.size()})};
    require_ok(lockstep::transform_strided(
        lockstep::view(items.data(), {count}),
        tuple{lockstep::sum_to{each}, lockstep::view(seen.data(), {count})},
        [](float x) { return tuple{x, omp_get_num_threads()}; }, lockstep::host));
    REQUIRE(std::set<int>(seen.begin(), seen.end()) == std::set<int>{threads});
    return sums;
  };
  REQUIRE(sums_with(3) == sums_with(1));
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

#endif // _OPENMP

} // namespace test::threaded_host
