// Zip iterators in transform: each part is an operand, and the op sees the zip's own values.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

namespace test::zips {

template <class... Its>
auto zip(Its... parts) {
  return thrust::make_zip_iterator(thrust::make_tuple(parts...));
}

struct mingle {
  ANYWHERE tuple<thrust::tuple<int, u8>, int> operator()(const thrust::tuple<int, int>& both,
                                                         int third) const {
    return {thrust::make_tuple(thrust::get<0>(both) + thrust::get<1>(both), u8{7}), -third};
  }
};

struct first_is_odd {
  template <class Pair>
  ANYWHERE bool operator()(const Pair& both, int /*third*/) const {
    return thrust::get<0>(both) % 2 != 0;
  }
};

BACKEND_TEST("zips are taken apart, as inputs and outputs and under a predicate", "[flat]") {
  constexpr int count = 1003;
  const buffer<TestType, int> a(iota(count), 1);
  const buffer<TestType, int> b(iota(count, 5));
  const buffer<TestType, u8> c{std::vector<u8>(count)};
  const tuple inputs{zip(a.data(), thrust::make_counting_iterator(1)), b.data()};
  const tuple outputs{zip(a.data(), c.data()), b.data()};

  require_ok(
      lockstep::transform_if(inputs, outputs, count, first_is_odd{}, mingle{}, TestType::where()));
  require_holds(a, tabulate<int>(count, [](int i) { return i % 2 != 0 ? 2 * i + 1 : i; }));
  require_holds(b, tabulate<int>(count, [](int i) { return i % 2 != 0 ? -i - 5 : i + 5; }));
  require_holds(c, tabulate<u8>(count, [](int i) { return i % 2 * 7; }));

  const buffer<TestType, int> d(iota(count));
  require_ok(lockstep::fill(tuple{zip(a.data(), c.data()), zip(b.data(), d.data())}, count,
                            tuple{3, 4}, TestType::where()));
  require_holds(a, std::vector<int>(count, 3));
  require_holds(b, std::vector<int>(count, 3));
  require_holds(c, std::vector<u8>(count, 4));
  require_holds(d, std::vector<int>(count, 4));

  // Only parts that are known as arrays can be checked.
  require_refusal(lockstep::transform_if(inputs, tuple{zip(a.data() + 1, c.data()), b.data()},
                                         count - 1, first_is_odd{}, mingle{}, TestType::where()),
                  "output 0 partly overlaps input 0");
}

/// Refers to its argument.
struct swap_parts {
  template <class Pair>
  ANYWHERE auto operator()(Pair& both) const {
    return cuda::std::make_tuple(cuda::std::tie(thrust::get<1>(both), thrust::get<0>(both)), 1);
  }
};

BACKEND_TEST("zips may be nested, have one part or be tied, and a result may refer to one",
             "[flat]") {
  const buffer<TestType, int> a(iota(70));
  const buffer<TestType, int> b(iota(70, 100));
  const buffer<TestType, int> c(iota(70));
  const buffer<TestType, int> d(iota(70));
  const auto both = zip(a.data(), b.data());
  require_ok(lockstep::transform(cuda::std::tie(both), zip(zip(c.data(), d.data()), a.data()), 70,
                                 lockstep::compact{swap_parts{}}, TestType::where()));
  require_holds(c, iota(70, 100));
  require_holds(d, iota(70));
  require_holds(a, std::vector<int>(70, 1));

  require_ok(lockstep::transform(zip(b.data()), zip(d.data()), 70, lockstep::compact{identity{}},
                                 TestType::where()));
  require_holds(d, iota(70, 100));
}

using pair_zip = decltype(zip(std::declval<const int*>(), std::declval<const int*>()));

struct adding_zip : pair_zip {
  using value_type = int;
  explicit adding_zip(const pair_zip& base) : pair_zip(base) {}
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  ANYWHERE int operator[](int64_t i) const {
    return thrust::get<0>(get_iterator_tuple())[i] + thrust::get<1>(get_iterator_tuple())[i];
  }
};

BACKEND_TEST("a class that derives from a zip keeps its own subscript", "[flat]") {
  const buffer<TestType, int> a(iota(50));
  const buffer<TestType, int> sums(iota(50));
  const int* both = a.data();
  require_ok(lockstep::transform(adding_zip(zip(both, both)), sums.data(), 50,
                                 lockstep::compact{identity{}}, TestType::where()));
  require_holds(sums, tabulate<int>(50, [](int i) { return 2 * i; }));
}

} // namespace test::zips
