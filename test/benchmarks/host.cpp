// On the CPU: lockstep::host beside hand-written loops, and the divider beside libdivide and
// cuda::fast_mod_div.
#include "report.hpp"

#include <lockstep/fast_divide_by_constant.hpp>
#include <lockstep/transform.cuh>

#include <cuda/cmath>
#include <libdivide.h>

#include <cstdint>
#include <functional>
#include <random>
#include <stdexcept>

namespace {

using namespace bench;
using cuda::std::tuple;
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
