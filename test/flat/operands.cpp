// What each kind of operand, op and result means.
#include "../support/mix.hpp"

#include <lockstep/fast_divide_by_constant.hpp>
#include <lockstep/transform.cuh>

#include <cuda/std/complex>
#include <thrust/iterator/transform_iterator.h>

namespace test::flat_operands {

constexpr int n = 5003;

template <class Backend, class Fetched, class Held, class Out>
void check_iterator_beside_array() {
  random dice(sizeof(Fetched));
  for (int trial = 0; trial < 60; ++trial) {
    const int count = dice.between(1, dice.pick({9, 3000, 30'000}));
    const mirrored<Backend, Fetched> x(dice.elements<Fetched>(count));
    const mirrored<Backend, Held> y(dice.elements<Held>(count),
                                    dice.one_in(2) ? 0 : dice.between(1, 9));
    mirrored<Backend, Out> z(dice.elements<Out>(count), dice.one_in(2) ? 0 : dice.between(1, 9));
    CAPTURE(trial, count);
    require_ok(lockstep::transform(
        tuple{cuda::std::make_reverse_iterator(x.memory.data() + count), y.memory.data()},
        z.memory.data(), count, mix<Out>{}, Backend::where({nullptr, 0, dice.pick({0, 0, 40})})));
    std::transform(
        x.values.rbegin(), x.values.rend(), y.values.begin(), z.values.begin(),
        [](const Fetched& a, const Held& b) { return cuda::std::get<0>(mix<Out>{}(a, b)); });
    require_holds(z.memory, z.values);
  }
}

BACKEND_TEST("an iterator that reads memory narrows the packets of arrays at any alignment",
             "[flat]") {
  check_iterator_beside_array<TestType, u16, u8, u16>();
  check_iterator_beside_array<TestType, u32, u8, blob<4, 1>>();
  check_iterator_beside_array<TestType, u64, blob<8, 4>, u32>();
}

/// Looks beside its element, so it needs that where it lies.
struct rise {
  ANYWHERE u16 operator()(const u16& x) const { return static_cast<u16>((&x)[1] - x); }
};

struct is_odd {
  ANYWHERE bool operator()(u16 x) const { return x % 2 != 0; }
};

BACKEND_TEST("a transform iterator gets its elements in place, at any alignment and count",
             "[flat]") {
  random dice(3);
  for (int trial = 0; trial < 40; ++trial) {
    const int count = 8 * dice.between(1, dice.pick({9, 3000})) + trial / 8 * 3;
    const mirrored<TestType, u16> x(dice.elements<u16>(count + 1), trial % 8);
    mirrored<TestType, u16> y(dice.elements<u16>(count));
    mirrored<TestType, u8> odd(std::vector<u8>(static_cast<size_t>(count + 7) / 8));
    const auto rises = thrust::make_transform_iterator(x.memory.data(), rise{});
    CAPTURE(trial, count);
    require_ok(lockstep::transform(rises, y.memory.data(), count, identity{}, TestType::where()));
    // Without an array, this call has packets but no route to fall back on.
    require_ok(lockstep::transform(rises, lockstep::packed<1>(odd.memory.data()), count, is_odd{},
                                   TestType::where()));
    for (size_t i = 0; i < y.values.size(); ++i) {
      y.values[i] = rise{}(x.values[i]);
      odd.values[i / 8] |= static_cast<u8>((y.values[i] & 1) << (i % 8));
    }
    require_holds(y.memory, y.values);
    require_holds(odd.memory, odd.values);
  }
}

struct to_planes {
  ANYWHERE tuple<u8, u8, u8> operator()(blob<3> pixel) const {
    return {pixel.bytes[0], pixel.bytes[1], pixel.bytes[2]};
  }
};

BACKEND_TEST("bytes that only change places stay apart", "[flat]") {
  constexpr int count = 64;
  const buffer<TestType, u8> x(iota<u8>(3 * count));
  const buffer<TestType, u8> y(iota<u8>(3 * count));
  require_ok(lockstep::transform(reinterpret_cast<const blob<3>*>(x.data()),
                                 tuple{y.data(), y.data() + count, y.data() + 2 * count}, count,
                                 to_planes{}, TestType::where()));
  require_holds(y, tabulate<u8>(3 * count, [](int i) { return i % count * 3 + i / count; }));
}

BACKEND_TEST("position, scalar and discard", "[flat]") {
  const buffer<TestType, int64_t> seven({7});
  const buffer<TestType, int64_t> out(iota<int64_t>(n), 1);
  const int64_t start = int64_t{1} << 40;
  require_ok(lockstep::transform(tuple{lockstep::position{start}, lockstep::scalar{seven.data()}},
                                 tuple{lockstep::discard{}, out.data()}, n, sum_and_difference{},
                                 TestType::where()));
  require_holds(out, tabulate<int64_t>(n, [&](int i) { return start + i - 7; }));
}

BACKEND_TEST("the op runs exactly once for each item, and never on padding", "[flat]") {
  for (const int offset : {0, 3}) {
    const buffer<TestType, unsigned long long> calls({0});
    const buffer<TestType, u8> data(std::vector<u8>(n, 4), offset);
    require_ok(lockstep::transform(data.data(), data.data(), n, counting{calls.data()},
                                   TestType::where()));
    require_holds(data, std::vector<u8>(n, 25));
    require_ok(lockstep::transform(tuple<>{}, tuple<>{}, u16{n}, counting{calls.data()},
                                   TestType::where()));
    require_holds(calls, {2 * n});
  }
}

struct swap_references {
  ANYWHERE tuple<const int&, const int&> operator()(const int& a, const int& b) const {
    return {b, a};
  }
};

BACKEND_TEST("two outputs may be the two inputs, in either order", "[flat]") {
  for (const int offset : {0, 1}) {
    const buffer<TestType, int> a(iota(n), offset);
    const buffer<TestType, int> b(iota(n, 9000));
    require_ok(lockstep::transform(tuple{a.data(), b.data()}, tuple{a.data(), b.data()}, n,
                                   swap_references{}, TestType::where()));
    require_holds(a, iota(n, 9000));
    require_holds(b, iota(n));
    require_ok(lockstep::transform(tuple{a.data(), b.data()}, tuple{b.data(), a.data()}, n,
                                   sum_and_difference{}, TestType::where()));
    require_holds(a, std::vector<int>(n, 9000));
    require_holds(b, tabulate<int>(n, [](int i) { return 9000 + 2 * i; }));
  }
}

struct as_pair {
  ANYWHERE cuda::std::pair<double, char> operator()(int x) const {
    return {(x + 0.5) / 7, static_cast<char>(x % 7)};
  }
};
struct as_array {
  ANYWHERE cuda::std::array<int, 2> operator()(int x) const { return {x / 7, x % 7}; }
};
struct as_divmod {
  lockstep::fast_divide_by_constant<int> seven{7};
  ANYWHERE auto operator()(int x) const { return seven.divmod(x); }
};

BACKEND_TEST("results may be a pair, an array or a divmod, and convert as in an assignment",
             "[flat]") {
  const buffer<TestType, int> in(iota(n));
  lockstep::tuple_for_each(
      [&](auto op) {
        const buffer<TestType, short> quotients(iota<short>(n));
        const buffer<TestType, float> remainders(iota<float>(n));
        require_ok(lockstep::transform(in.data(), tuple{quotients.data(), remainders.data()}, n, op,
                                       TestType::where()));
        require_holds(quotients, tabulate<short>(n, [](int i) { return i / 7; }));
        require_holds(remainders, tabulate<float>(n, [](int i) { return i % 7; }));
      },
      tuple<as_pair, as_array, as_divmod>{});
}

struct next_ticket {
  int offset;
  int last = 0;
  ANYWHERE int operator()(int64_t i) { return last = offset + static_cast<int>(i); }
};
struct lookup {
  int table[256];
  ANYWHERE int operator()(int64_t i) const { return table[i % 256]; }
};

BACKEND_TEST("an op may be mutable, large, or compact", "[flat]") {
  const buffer<TestType, int> out(iota(n));
  require_ok(
      lockstep::transform(lockstep::position{}, out.data(), n, next_ticket{40}, TestType::where()));
  require_holds(out, iota(n, 40));

  lookup squares{};
  for (int k = 0; k < 256; ++k) {
    squares.table[k] = k * k;
  }
  require_ok(lockstep::transform(lockstep::position{}, out.data(), n, squares, TestType::where()));
  require_holds(out, tabulate<int>(n, [](int i) { return (i % 256) * (i % 256); }));

  require_ok(lockstep::transform(tuple{lockstep::position{}, out.data()}, out.data(), n,
                                 lockstep::compact{sum{}}, TestType::where()));
  require_holds(out, tabulate<int>(n, [](int i) { return i + (i % 256) * (i % 256); }));
}

struct nine {
  ANYWHERE int operator()() const { return 9; }
};

BACKEND_TEST("fill and generate", "[flat]") {
  const buffer<TestType, u8> bytes(iota<u8>(n), 5);
  const buffer<TestType, float> reals(iota<float>(n));
  require_ok(
      lockstep::fill(tuple{bytes.data(), reals.data()}, n, tuple{3, 2.5}, TestType::where()));
  require_holds(bytes, std::vector<u8>(n, 3));
  require_holds(reals, std::vector<float>(n, 2.5F));
  require_ok(lockstep::fill(tuple{bytes.data(), reals.data()}, n, 4, TestType::where()));
  require_holds(bytes, std::vector<u8>(n, 4));
  require_holds(reals, std::vector<float>(n, 4));
  require_ok(lockstep::fill(reals.data(), n, 6, TestType::where()));
  require_holds(reals, std::vector<float>(n, 6));
  require_ok(lockstep::generate(bytes.data(), n, nine{}, TestType::where()));
  require_holds(bytes, std::vector<u8>(n, 9));
}

BACKEND_TEST("fill splits a value only if the outputs cannot take it whole", "[flat]") {
  using two = cuda::std::array<int, 2>;
  enum : unsigned char { count = 100 };
  const buffer<TestType, two> a{std::vector<two>(count)};
  const buffer<TestType, two> b{std::vector<two>(count)};
  require_ok(lockstep::fill(tuple{a.data(), b.data()}, count, two{1, 2}, TestType::where()));
  require_holds(b, std::vector<two>(count, two{1, 2}));

  using complex = cuda::std::complex<float>;
  const buffer<TestType, complex> c{std::vector<complex>(count)};
  require_ok(lockstep::fill(tuple{lockstep::discard{}, c.data()}, count, complex{1, 2},
                            TestType::where()));
  require_holds(c, std::vector<complex>(count, complex{1, 2}));
}

struct second_is_not_zero {
  ANYWHERE bool operator()(int /*a*/, int b) const { return b != 0; }
};
struct divide {
  ANYWHERE tuple<int, int> operator()(int a, int b) const { return {a / b, a % b}; }
};

BACKEND_TEST("transform_if leaves the other items alone, and hides them from the op", "[flat]") {
  const buffer<TestType, int> a(iota(n), 1);
  const buffer<TestType, int> b(tabulate<int>(n, [](int i) { return i % 3; }));
  const buffer<TestType, u8> rest(std::vector<u8>(n, 77), 3);
  require_ok(lockstep::transform_if(tuple{a.data(), b.data()}, tuple{a.data(), rest.data()}, n,
                                    second_is_not_zero{}, divide{}, TestType::where()));
  require_holds(a, tabulate<int>(n, [](int i) { return i % 3 == 0 ? i : i / (i % 3); }));
  require_holds(rest, tabulate<u8>(n, [](int i) { return i % 3 == 0 ? 77 : i % (i % 3); }));
}

template <class Backend, class In>
void sieve_narrow_elements() {
  random dice(sizeof(In));
  for (int trial = 0; trial < 40; ++trial) {
    const int count = on_gpu && trial == 0
                          ? 30'000'001 // enough to be staged
                          : dice.pick({dice.between(0, 99), dice.between(0, 200'000), 70'001});
    const int stretch = dice.pick({1, 3, 1000}); // of equal choices
    CAPTURE(trial, count, stretch);
    mirrored<Backend, In> in(tabulate<In>(count, [&](int i) { return absorb(trial, i / stretch); }),
                             dice.between(0, 5));
    mirrored<Backend, u8> bytes(iota<u8>(count), dice.between(0, 5));
    mirrored<Backend, In> same(iota<In>(count), dice.between(0, 1));
    const mix<u8, In> op;
    require_ok(lockstep::transform_if(in.memory.data(),
                                      tuple{bytes.memory.data(), same.memory.data()}, count, most{},
                                      op, Backend::where()));
    for (size_t i = 0; i < in.values.size(); ++i) {
      if (most{}(in.values[i])) {
        cuda::std::tie(bytes.values[i], same.values[i]) = op(in.values[i]);
      }
    }
    require_holds(bytes.memory, bytes.values);
    require_holds(same.memory, same.values);
  }
}

BACKEND_TEST("transform_if on narrow elements, at any alignment", "[flat]") {
  sieve_narrow_elements<TestType, u8>();
  sieve_narrow_elements<TestType, u16>();
}

BACKEND_TEST("a count in memory, with more tiles than blocks", "[flat]") {
  const int most = std::is_base_of_v<host_memory, TestType> ? 90'001 : 9'000'001;
  random dice(4);
  for (int trial = 0; trial < 24; ++trial) {
    const int stored = dice.pick({1000, dice.between(0, most), most});
    const int offsets[] = {trial % 3, trial % 3 * 2, trial % 3 == 2 ? 1 : trial % 3 * 2};
    const lockstep::tuned choices{nullptr, 32, 16, dice.one_in(2)};
    CAPTURE(trial, stored, choices.backward);
    const buffer<TestType, int> count({stored});
    const buffer<TestType, u16> in(iota<u16>(most), offsets[0]);
    const buffer<TestType, u16> a(std::vector<u16>(static_cast<size_t>(most), 1), offsets[1]);
    const buffer<TestType, u16> b(std::vector<u16>(static_cast<size_t>(most), 1), offsets[2]);
    require_ok(lockstep::transform(in.data(), tuple{a.data(), b.data()},
                                   lockstep::device_count{count.data(), most}, twice{},
                                   TestType::where(choices)));
    const auto expected = tabulate<u16>(most, [&](int i) { return i < stored ? i : 1; });
    require_holds(a, expected);
    require_holds(b, expected);
  }
}

BACKEND_TEST("a count in memory is clamped to 0 and its maximum", "[flat]") {
  for (const int offset : {0, 1}) {
    for (const int stored : {-5, 0, 1, 17, 2048, n - 1, n, n + 1, 0x7fffffff}) {
      CAPTURE(offset, stored);
      const buffer<TestType, int> count({stored});
      const buffer<TestType, u8> in(iota<u8>(n), offset);
      const buffer<TestType, u8> out(std::vector<u8>(n, 1), 2 * offset);
      require_ok(lockstep::transform(in.data(), out.data(), lockstep::device_count{count.data(), n},
                                     identity{}, TestType::where()));
      require_holds(out, tabulate<u8>(n, [&](int i) { return i < stored ? i : 1; }));
    }
  }
  const buffer<TestType, u64> huge({~u64{0}});
  const buffer<TestType, unsigned long long> calls({0});
  require_ok(lockstep::generate(tuple<>{}, lockstep::device_count{huge.data(), 9},
                                counting{calls.data()}, TestType::where()));
  require_holds(calls, {9});
}

struct passes_on {
  template <class T>
  ANYWHERE decltype(auto) operator()(T&& x, int /*item*/) const {
    return x; // a reference, so the argument must not be an rvalue
  }
};

struct widened {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  ANYWHERE const double& operator()(const double& x) const { return x; }
};

BACKEND_TEST("a result may refer to an argument that was converted for the op", "[flat]") {
  const buffer<TestType, int> from(iota(90));
  const buffer<TestType, float> to{std::vector<float>(90)};
  require_ok(lockstep::transform(from.data(), to.data(), 90, lockstep::compact{widened{}},
                                 TestType::where()));
  require_holds(to, iota<float>(90));
}

BACKEND_TEST("operands in a tuple of references are taken by value", "[flat]") {
  const buffer<TestType, int> data(iota(90));
  int* from = data.data();
  int* const to = data.data() + 1;
  lockstep::position start{5};
  require_refusal(lockstep::transform(cuda::std::tie(start, from), cuda::std::tie(to), 89,
                                      passes_on{}, TestType::where()),
                  "output 0 partly overlaps input 1");
  require_ok(lockstep::transform(cuda::std::tie(start, from), cuda::std::tie(from), 90, passes_on{},
                                 TestType::where()));
  require_holds(data, iota(90, 5));
}

} // namespace test::flat_operands
