// On the CPU: lockstep::host beside hand-written loops, and the divider beside libdivide and
// cuda::fast_mod_div.
#include "report.hpp"

#include <lockstep/fast_divide_by_constant.hpp>
#include <lockstep/transform.cuh>
#include <lockstep/transform_batched.cuh>
#include <lockstep/transform_strided.cuh>

#include <cuda/cmath>
#include <libdivide.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <stdexcept>

namespace {

using namespace bench;
using cuda::std::tuple;
using std::int64_t;
using std::size_t;
using work = std::function<void()>;

/// Nanoseconds for each of `items`: the best of many turns, since a CPU's noise only adds.
std::vector<double> nanoseconds_of(const std::vector<work>& contenders, size_t items) {
  const size_t runs = 1 + (size_t{1} << 19) / items;
  std::vector<double> best(contenders.size(), 1e9);
  for (int turn = 0; turn < 200; ++turn) {
    for (size_t k = 0; k < contenders.size(); ++k) {
      best[k] = std::min(best[k], wall_seconds([&] {
                                    for (size_t run = 0; run < runs; ++run) {
                                      contenders[k]();
                                    }
                                  }) * 1e9 /
                                      static_cast<double>(runs * items));
    }
  }
  return best;
}

template <class T>
std::vector<T> random_values(size_t count) {
  static std::mt19937_64 engine(1);
  std::vector<T> values(count);
  for (T& value : values) {
    value = static_cast<T>(std::is_integral_v<T> ? engine() : engine() % 1000);
  }
  return values;
}

/// Demands that each contender leaves the same `results`.
template <class T>
void verify(const std::string& name, const std::vector<work>& contenders, std::vector<T>& results) {
  std::vector<T> expected;
  for (const work& contender : contenders) {
    std::fill(results.begin(), results.end(), T{1});
    contender();
    if (!expected.empty() && results != expected) {
      throw std::runtime_error("wrong results: " + name);
    }
    expected = results;
  }
}

template <class T>
double compare_loops(report& out, const std::string& type, size_t count) {
  const std::vector<T> first = random_values<T>(count);
  const std::vector<T> second = random_values<T>(count);
  std::vector<T> results(2 * count);
  const T* a = first.data();
  const T* b = second.data();
  T* x = results.data();
  T* y = x + count;
  const auto measure = [&](const std::string& title, const std::vector<work>& contenders) {
    const std::string name = title + ", " + type + ", " + std::to_string(count);
    verify(name, contenders, results);
    const std::vector<double> times = nanoseconds_of(contenders, count);
    out.row(name, {times[0], times[1], times[1] / times[0]});
    return times[1] / times[0];
  };
  const auto triad = [](T p, T q) { return static_cast<T>(p + 3 * q); };
  const auto both = [](T p, T q) { return tuple{static_cast<T>(p + q), static_cast<T>(p - q)}; };
  // Arguments by value and no aliasing worries: the best case for a loop.
  const auto triad_loop = [triad](const T* p, const T* q, T* __restrict r, size_t n) {
    for (size_t i = 0; i < n; ++i) {
      r[i] = triad(p[i], q[i]);
    }
  };
  const auto both_loop = [](const T* p, const T* q, T* __restrict sums, T* __restrict differences,
                            size_t n) {
    for (size_t i = 0; i < n; ++i) {
      sums[i] = static_cast<T>(p[i] + q[i]);
      differences[i] = static_cast<T>(p[i] - q[i]);
    }
  };
  const double one = measure("triad", {[=] {
                                         static_cast<void>(lockstep::transform(
                                             tuple{a, b}, x, count, triad, lockstep::host));
                                       },
                                       [=] { triad_loop(a, b, x, count); }});
  return std::min(one, measure("sum and difference", {[=] {
                                                        static_cast<void>(lockstep::transform(
                                                            tuple{a, b}, tuple{x, y}, count, both,
                                                            lockstep::host));
                                                      },
                                                      [=] { both_loop(a, b, x, y, count); }}));
}

using triple = std::array<int64_t, 3>;

/// Hides a value from the optimiser, so that no loop is compiled for one shape.
template <class T>
T at_run_time(T value) {
  asm volatile("" : "+m"(value));
  return value;
}

template <class T>
lockstep::view<T> view_of(T* data, const triple& extents, const triple& strides) {
  return {data, 3, extents.data(), strides.data()};
}

template <class T>
T add(T p, T q) {
  return static_cast<T>(p + q);
}

/// Reports lockstep, which is the first contender, and returns its time over the loop's.
template <class T>
double time_over_loop(report& out, const std::string& name, const std::vector<work>& contenders,
                      std::vector<T>& results, int64_t items) {
  verify(name, contenders, results);
  const std::vector<double> times = nanoseconds_of(contenders, static_cast<size_t>(items));
  out.row(name, {times[0], times[1], times[0] / times[1]});
  return times[0] / times[1];
}

template <class T>
[[gnu::noinline]] void add_nested(const T* a, const T* b, T* __restrict x, triple n, triple sa,
                                  triple sb, triple sx) {
  for (int64_t i = 0; i < n[0]; ++i) {
    for (int64_t j = 0; j < n[1]; ++j) {
      for (int64_t k = 0; k < n[2]; ++k) {
        x[i * sx[0] + j * sx[1] + k * sx[2]] =
            add(a[i * sa[0] + j * sa[1] + k * sa[2]], b[i * sb[0] + j * sb[1] + k * sb[2]]);
      }
    }
  }
}

/// Adds a dense tensor and one with `strides`.
template <class T>
double compare_nested(report& out, const std::string& name, triple n, triple strides) {
  const triple dense{n[1] * n[2], n[2], 1};
  const int64_t items = n[0] * dense[0];
  const std::vector<T> a = random_values<T>(static_cast<size_t>(items));
  const std::vector<T> b = random_values<T>(
      static_cast<size_t>(n[0] * strides[0] + n[1] * strides[1] + n[2] * strides[2]));
  std::vector<T> x(a.size());
  const work ours = [&] {
    static_cast<void>(lockstep::transform_strided(
        tuple{view_of(a.data(), n, dense), view_of(b.data(), n, strides)},
        view_of(x.data(), n, dense), [](T p, T q) { return add(p, q); }, lockstep::host));
  };
  const work loop = [&] {
    add_nested(a.data(), b.data(), x.data(), at_run_time(n), at_run_time(dense),
               at_run_time(strides), at_run_time(dense));
  };
  return time_over_loop(out, name, {ours, loop}, x, items);
}

template <class T>
double compare_rows(report& out, const std::string& type) {
  double worst = 0;
  for (const int64_t length : {2, 3, 4, 7, 16, 100, 1000}) {
    const int64_t rows = 240'000 / length;
    const int64_t pitch = length + 3;
    const std::string suffix = ", " + type + ", rows of " + std::to_string(length);
    const auto measure = [&](const char* title, triple n, triple strides) {
      worst = std::max(worst, compare_nested<T>(out, title + suffix, n, strides));
    };
    measure("broadcast row", {1, rows, length}, {0, 0, 1});
    measure("broadcast column", {1, rows, length}, {0, 1, 0});
    measure("crop", {1, rows, length}, {0, pitch, 1});
    measure("rank 3, crop to 2", {rows / 2, 2, length}, {3 * pitch, pitch, 1});
    measure("rank 3, broadcast to 20", {rows / 20, 20, length}, {length, 0, 1});
  }
  return worst;
}

template <class T>
[[gnu::noinline]] void transpose_blocked(const T* a, T* __restrict x, int64_t rows,
                                         int64_t columns) {
  constexpr int64_t side = 32;
  for (int64_t top = 0; top < rows; top += side) {
    for (int64_t left = 0; left < columns; left += side) {
      for (int64_t i = top; i < std::min(top + side, rows); ++i) {
        for (int64_t j = left; j < std::min(left + side, columns); ++j) {
          x[i * columns + j] = a[j * rows + i];
        }
      }
    }
  }
}

template <class T>
double compare_transposes(report& out, const std::string& type) {
  double worst = 0;
  for (const auto& shape : {std::pair<int64_t, int64_t>{300, 500},
                            {1024, 1024},
                            {2000, 1500},
                            {2048, 2048},
                            {3, 500'000},
                            {500'000, 3}}) {
    const int64_t rows = shape.first;
    const int64_t columns = shape.second;
    const std::vector<T> a = random_values<T>(static_cast<size_t>(rows * columns));
    std::vector<T> x(a.size());
    const work ours = [&] {
      static_cast<void>(lockstep::transform_strided(
          lockstep::view(a.data(), {columns, rows}).permute({1, 0}),
          lockstep::view(x.data(), {rows, columns}), [](T p) { return p; }, lockstep::host));
    };
    const work loop = [&] {
      transpose_blocked(a.data(), x.data(), at_run_time(rows), at_run_time(columns));
    };
    const std::string name =
        type + ", to " + std::to_string(rows) + " x " + std::to_string(columns);
    worst = std::max(worst, time_over_loop(out, name, {ours, loop}, x, rows * columns));
  }
  return worst;
}

/// The members lie one after another, and have about `mean` items. Returns the ratio of the
/// prepared batch, since the direct call also checks each member and writes its record.
double compare_batch(report& out, size_t mean) {
  const size_t members = 500'000 / mean;
  const std::vector<float> a = random_values<float>(2 * members * mean);
  std::vector<float> x(a.size());
  std::vector<const float*> from;
  std::vector<float*> to;
  std::vector<size_t> sizes;
  size_t items = 0;
  for (const size_t random : random_values<size_t>(members)) {
    from.push_back(a.data() + items);
    to.push_back(x.data() + items);
    items += sizes.emplace_back(mean / 2 + random % (mean + 1));
  }
  const auto op = [](float p) { return 3 * p; };
  lockstep::prepared_batch<const float* const*, float* const*> batch;
  std::vector<std::uint64_t> storage(decltype(batch)::storage_bytes(members) / 8 + 1);
  static_cast<void>(lockstep::prepare_batch(batch, from.data(), to.data(), sizes.data(), members,
                                            storage.data(), 8 * storage.size(), lockstep::host));
  const work prepared = [&] {
    static_cast<void>(lockstep::transform_batched(batch, op, lockstep::host));
  };
  const work direct = [&] {
    static_cast<void>(lockstep::transform_batched(from.data(), to.data(), sizes.data(), members, op,
                                                  lockstep::host));
  };
  const work loop = [&] {
    for (size_t k = 0; k < members; ++k) {
      std::transform(from[k], from[k] + sizes[k], to[k], op);
    }
  };
  const std::string name = "f32, members of about " + std::to_string(mean);
  time_over_loop(out, name + ", direct", {direct, loop}, x, static_cast<int64_t>(items));
  return time_over_loop(out, name + ", prepared", {prepared, loop}, x, static_cast<int64_t>(items));
}

template <class T, class Divider>
[[gnu::noinline]] void divide_all(const T* __restrict in, T* __restrict out, size_t count,
                                  Divider d) {
  for (size_t i = 0; i < count; ++i) {
    out[i] = in[i] / d;
  }
}

template <class T>
double compare_dividing(report& out, const std::string& name, T divisor) {
  constexpr size_t count = 2048;
  const std::vector<T> in = random_values<T>(count);
  std::vector<T> results(count);
  const auto with = [&](auto d) -> work {
    return [&, d] { divide_all(in.data(), results.data(), count, d); };
  };
  const std::vector<work> contenders{with(lockstep::fast_divide_by_constant<T>{divisor}),
                                     with(divisor), with(libdivide::divider<T>{divisor}),
                                     with(libdivide::branchfree_divider<T>{divisor})};
  verify(name, contenders, results);
  const std::vector<double> times = nanoseconds_of(contenders, count);
  const double peer = std::min(times[2], times[3]);
  out.row(name, {times[0], times[1], peer, peer / times[0]});
  return peer / times[0];
}

#if CCCL_VERSION >= 3001000
template <class Divider, class T>
work constructing(const std::vector<T>& divisors) {
  return [&divisors] {
    for (const T divisor : divisors) {
      const Divider d{divisor};
      asm volatile("" : : "m"(d));
    }
  };
}

template <class T>
double compare_constructing(report& out, const std::string& name) {
  std::vector<T> divisors = random_values<T>(2048);
  for (size_t k = 0; k < divisors.size(); ++k) {
    divisors[k] = divisors[k] >> (k % (8 * sizeof(T))) | 2U;
  }
  const std::vector<double> times =
      nanoseconds_of({constructing<lockstep::fast_divide_by_constant<T>>(divisors),
                      constructing<libdivide::divider<T>>(divisors),
                      constructing<cuda::fast_mod_div<T>>(divisors)},
                     divisors.size());
  out.row(name, {times[0], times[1], times[2], times[2] / times[0]});
  return times[2] / times[0];
}
#endif

void run_all(report& out) {
  out.section("lockstep::host, ns for each item", {"lockstep", "loop", "speed / loop"});
  std::vector<double> loops;
  for (const size_t count : {size_t{50'000}, size_t{8'000'000}}) {
    loops.push_back(compare_loops<float>(out, "f32", count));
    loops.push_back(compare_loops<std::uint8_t>(out, "u8", count));
  }
  out.at_least("lowest over a hand-written loop", lowest(loops), 0.95);

  const std::vector<std::string> columns{"lockstep", "loop", "time / loop"};
  out.section("strided sums, ns for each item", columns);
  out.at_most("highest over a nested loop",
              std::max({compare_rows<float>(out, "f32"), compare_rows<std::uint8_t>(out, "u8")}),
              1.5);

  out.section("transposes, ns for each item", columns);
  out.at_most("highest over a blocked loop",
              std::max({compare_transposes<float>(out, "f32"),
                        compare_transposes<std::uint8_t>(out, "u8")}),
              1.5);

  out.section("batches, ns for each item", columns);
  out.at_most("highest of a prepared batch over a loop",
              std::max({compare_batch(out, 4), compare_batch(out, 16), compare_batch(out, 256)}),
              1.5);

  out.section("dividing an array by 7, ns for each item",
              {"lockstep", "built-in", "libdivide", "speed / lib."});
  out.at_least("lowest over libdivide",
               lowest({compare_dividing<std::uint32_t>(out, "u32", 7),
                       compare_dividing<std::uint64_t>(out, "u64", 7),
                       compare_dividing<std::int32_t>(out, "i32", 7),
                       compare_dividing<std::int64_t>(out, "i64", 7)}),
               0.95);

#if CCCL_VERSION >= 3001000
  out.section("constructing, ns", {"lockstep", "libdivide", "fast_mod_div", "speed / it"});
  out.at_least("lowest over cuda::fast_mod_div",
               lowest({compare_constructing<std::uint32_t>(out, "u32"),
                       compare_constructing<std::uint64_t>(out, "u64")}),
               15);
#else
  std::printf("\nconstructing: skipped, this CCCL has no cuda::fast_mod_div\n");
#endif
}

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, run_all);
}
