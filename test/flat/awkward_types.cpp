// Elements and iterators that lack what is usually taken for granted.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

namespace test::flat_awkward_types {

constexpr int n = 3001;

struct no_default {
  int value;
  ANYWHERE explicit no_default(int v) : value(v) {}
};

/// Right only if it is never copied as bytes.
struct self_aware {
  int value;
  int assigned = 0;
  ANYWHERE explicit self_aware(int v) : value(v) {}
  ANYWHERE self_aware(const self_aware& other) : value(other.value) {}
  ANYWHERE self_aware&
  operator=(const self_aware& other) { // NOLINT(bugprone-unhandled-self-assignment)
    value = other.value;
    ++assigned;
    return *this;
  }
};

/// Plain bytes, but assigning a number keeps half of them.
struct keeps_tag {
  short tag;
  short value;
  ANYWHERE keeps_tag& operator=(int64_t v) {
    value = static_cast<short>(v);
    return *this;
  }
};

struct increment {
  template <class T>
  ANYWHERE T operator()(const T& x) const {
    return T(x.value + 1);
  }
};

BACKEND_TEST("elements with no default constructor, or with their own copying", "[flat]") {
  const buffer<TestType, int> plain(iota(n), 1);
  auto* wrapped = reinterpret_cast<no_default*>(plain.data());
  require_ok(lockstep::transform(wrapped, wrapped, n, increment{}, TestType::where()));
  require_holds(plain, iota(n, 1));

  const buffer<TestType, int> pairs(iota(2 * n));
  auto* aware = reinterpret_cast<self_aware*>(pairs.data());
  require_ok(lockstep::transform(aware, aware, n, increment{}, TestType::where()));
  require_holds(pairs, iota(2 * n, 1));
}

BACKEND_TEST("an element's own assignment sees the old element", "[flat]") {
  for (const int offset : {0, 2}) {
    const buffer<TestType, short> halves(std::vector<short>(2 * n, -1), offset);
    require_ok(lockstep::transform(lockstep::position{},
                                   reinterpret_cast<keeps_tag*>(halves.data()), n, identity{},
                                   TestType::where()));
    require_holds(halves, tabulate<short>(2 * n, [](int i) { return i % 2 == 0 ? -1 : i / 2; }));
  }
}

struct swap_references {
  template <class T>
  ANYWHERE auto operator()(const T& a, const T& b) const {
    return cuda::std::tie(b, a);
  }
};

BACKEND_TEST("a result may refer to large elements that it overwrites", "[flat]") {
  random dice(1);
  const mirrored<TestType, blob<80>> a(dice.elements<blob<80>>(n));
  const mirrored<TestType, blob<80>> b(dice.elements<blob<80>>(n));
  const tuple both{a.memory.data(), b.memory.data()};
  require_ok(lockstep::transform(both, both, n, swap_references{}, TestType::where()));
  require_holds(a.memory, b.values);
  require_holds(b.memory, a.values);
}

/// No assignment and no default constructor.
struct every_other {
  using value_type = int;
  using difference_type = int;
  const int* const data;
  ANYWHERE const int& operator*() const { return *data; }
  ANYWHERE const int& operator[](int i) const { return data[2 * i]; }
};

/// Its value type is void, and its proxy adds instead of assigning.
struct accumulating {
  using value_type = void;
  using difference_type = void;
  int* data;

  struct proxy {
    int* element;
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    ANYWHERE void operator=(int x) const { *element += x; }
  };
  ANYWHERE proxy operator*() const { return {data}; }
  ANYWHERE proxy operator[](int64_t i) const { return {data + i}; }
};

BACKEND_TEST("iterators mean it[i], whatever else they lack", "[flat]") {
  const buffer<TestType, int> wide(iota(2 * n));
  const buffer<TestType, u8> narrow(std::vector<u8>(n, 2), 1);
  const buffer<TestType, int> out(iota(n));
  require_ok(lockstep::transform(tuple{every_other{wide.data()}, narrow.data()},
                                 accumulating{out.data()}, n, sum{}, TestType::where()));
  require_holds(out, tabulate<int>(n, [](int i) { return 3 * i + 2; }));
  require_ok(lockstep::transform(tuple{every_other{wide.data()}, narrow.data()}, out.data(), n,
                                 sum{}, TestType::where()));
  require_holds(out, tabulate<int>(n, [](int i) { return 2 * i + 2; }));
}

/// Gives proxies by value, and calls them its value type, as a transform iterator would.
struct upper_halves {
  struct value_type {
    short* element;
    ANYWHERE value_type& operator=(int64_t x) {
      *element = static_cast<short>(x);
      return *this;
    }
  };
  short* data;
  ANYWHERE value_type operator*() const { return {data + 1}; }
  ANYWHERE value_type operator[](int64_t i) const { return {data + 2 * i + 1}; }
};

BACKEND_TEST("a proxy is not taken for a temporary", "[flat]") {
  const buffer<TestType, short> halves(std::vector<short>(2 * n, -1));
  require_ok(lockstep::transform(lockstep::position{}, upper_halves{halves.data()}, n, identity{},
                                 TestType::where()));
  require_holds(halves, tabulate<short>(2 * n, [](int i) { return i % 2 == 0 ? -1 : i / 2; }));
}

#ifndef __CUDACC__
struct tied {
  int* data;
  std::tuple<int&, int&> operator*() const { return (*this)[0]; }
  std::tuple<int&, int&> operator[](int64_t i) const { return {data[2 * i], data[2 * i + 1]}; }
};

TEST_CASE("a std::tuple of references is a proxy for one output", "[flat]") {
  std::vector<int> data(4);
  require_ok(lockstep::fill(tied{data.data()}, 2, std::tuple{1, 2}, lockstep::host));
  REQUIRE(data == std::vector<int>{1, 2, 1, 2});
}
#endif

} // namespace test::flat_awkward_types
