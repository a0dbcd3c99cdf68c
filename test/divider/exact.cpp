// fast_divide_by_constant against built-in division, for every type.
#include "agrees.hpp"
#include "for_all.hpp"

#include <catch2/catch_template_test_macros.hpp>

#include <cstdint>
#include <random>
#include <type_traits>

namespace test::divider_exact {
using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

template <class T, int Bits = width_of<T>>
using divider = lockstep::fast_divide_by_constant<T, Bits>;

static_assert(std::is_trivially_copyable_v<divider<int64_t>>);
static_assert(sizeof(divider<uint8_t>) == 12 && sizeof(divider<int16_t>) == 16 &&
              sizeof(divider<uint32_t>) == 32 && sizeof(divider<uint64_t>) == 40);

/// `one` is 1. As a run-time value, it keeps the compiler from working the answers out.
struct known_answers {
  LOCKSTEP_HOST_DEVICE constexpr bool operator()(const uint8_t* one, long long /*i*/) const {
    const uint8_t k = *one;
    const divider<uint64_t> seven{uint64_t{7} * k};
    const divider<int32_t> two{2 * k};
    constexpr int32_t lowest = min_of<int32_t>;
    long compound = 47;
    compound /= divider<long>{2L * k};
    compound %= divider<long long>{10LL * k};
    return 4294967291U / divider<uint32_t>{7U * k} == 613566755 &&
           2169470302U / divider<uint32_t>{32767U * k} == 66208 &&
           4294967295U / divider<uint32_t>{7U * k} == 613566756 &&
           ~uint64_t{0} / seven == 2635249153387078802 && ~uint64_t{0} % seven == 1 &&
           (max_of<int64_t> - 1) / divider<int64_t>{int64_t{7} * k} == 1317624576693539400 &&
           (max_of<int64_t> - 1) % divider<int64_t>{int64_t{7} * k} == 6 &&
           uint8_t{100} / divider<uint16_t>{static_cast<uint16_t>(3 * k)} == 33 &&
           uint8_t{100} % divider<uint16_t>{static_cast<uint16_t>(3 * k)} == 1 &&
           int8_t{100} / divider<int16_t>{static_cast<int16_t>(2 * k)} == 50 && -7 / two == -3 &&
           -7 % two == -1 && two.floor_div(-7) == -4 && two.floor_mod(-7) == 1 &&
           lowest / divider<int32_t>{3 * k} == -715827882 &&
           lowest / divider<int32_t>{lowest * k} == 1 && lowest / divider<int32_t>{-k} == lowest &&
           5 / divider<int>{k} == 5 && 5 / divider<int>{k - 1} == 5 &&
           5 % divider<int>{k - 1} == 5 && 5 / divider<int>{} == 5 && compound == 3 &&
           'd' / divider<char>{static_cast<char>(9 * k)} == 11 &&
           100 / divider<std::size_t>{std::size_t{9} * k} == 11 &&
           -1 / seven == 2635249153387078802;
  }
};

constexpr uint8_t one = 1;
static_assert(known_answers{}(&one, 0));
static_assert(agrees_at_edges(divider<uint64_t>{max_of<uint64_t> - 1}) &&
              agrees_at_edges(divider<int64_t>{-7}));

TEST_CASE("the divider gives the known answers", "[divider]") {
  require_for_all(1, known_answers{}, std::vector<uint8_t>{1});
}

template <class T>
struct every_pair {
  LOCKSTEP_HOST_DEVICE bool operator()(const char* /*unused*/, long long i) const {
    return agrees(static_cast<T>(i), divider<T>{static_cast<T>(i >> 8)});
  }
};

TEMPLATE_TEST_CASE("every pair of 8 bits", "[divider]", uint8_t, int8_t) {
  require_for_all(1 << 16, every_pair<TestType>{});
}

/// Dividers made on the host, each with a random numerator.
template <class T, int Bits>
struct sample {
  divider<T, Bits> d;
  T n;

  LOCKSTEP_HOST_DEVICE bool operator()(const sample* samples, long long i) const {
    const sample& own = samples[i];
    return agrees(own.n, own.d) && agrees_at_edges(own.d) &&
           agrees(own.n, divider<T, Bits>{own.d.divisor()});
  }
};

template <class T, int Bits = width_of<T>>
void check_samples() {
  using U = bits_for<T>;
  std::mt19937_64 engine(Bits);
  const auto any = [&] {
    const uint64_t words[] = {engine(), engine()};
    U bits = 0;
    std::memcpy(&bits, words, sizeof bits);
    return bits;
  };
  std::vector<sample<T, Bits>> samples;
  const auto add = [&](U d) {
    for (const U divisor : {d, static_cast<U>(U{0} - d)}) {
      samples.push_back({divider<T, Bits>{static_cast<T>(divisor)},
                         static_cast<T>(any() >> (width_of<T> - Bits))});
    }
  };
  for (int shift = 0; shift < width_of<T>; ++shift) {
    for (const unsigned offset : {0U, 1U, 2U, 3U, 4U}) {
      add(static_cast<U>(static_cast<U>(U{1} << shift) + offset - 2U));
    }
  }
  for (int k = 0; k < 4096; ++k) {
    add(any());
    add(static_cast<U>(any() >> (k % width_of<T>)));
  }
  CAPTURE(width_of<T>, Bits);
  require_for_all(static_cast<long long>(samples.size()), sample<T, Bits>{}, samples);
}

TEMPLATE_TEST_CASE("edge and random divisors", "[divider]", uint16_t, int16_t, uint32_t, int32_t,
                   uint64_t, int64_t) {
  check_samples<TestType>();
}

TEST_CASE("128-bit dividers", "[divider]") {
#if LOCKSTEP_HAS_INT128
  static_assert(sizeof(divider<__uint128_t>) == 80);
  check_samples<__uint128_t>();
  check_samples<__int128_t>();
#else
  SKIP("built without 128-bit integers");
#endif
}

TEST_CASE("bounded dividers, on both sides of each form's bound", "[divider]") {
  check_samples<int16_t, 15>();
  check_samples<uint32_t, 23>();
  check_samples<int32_t, 23>();
  check_samples<uint32_t, 24>();
  check_samples<int32_t, 31>();
  check_samples<uint64_t, 23>();
  check_samples<uint64_t, 52>();
  check_samples<int64_t, 52>();
  check_samples<uint64_t, 53>();
  check_samples<int64_t, 53>();
}

template <class T, int Bits, lockstep::detail::divide::form Form>
constexpr int class_of(const lockstep::detail::divide::divider<T, Bits, Form>& /*d*/) {
  return static_cast<int>(Form);
}

TEST_CASE("visit calls once, with the divisor's class", "[divider]") {
  std::vector<int> classes;
  for (const uint32_t d : {0U, 1U, 2U, 0x80000000U, 3U, 0x7fffffffU, 0x80000001U}) {
    divider<uint32_t>{d}.visit([&](const auto& known) { classes.push_back(class_of(known)); });
  }
  REQUIRE(classes == std::vector<int>{1, 1, 2, 2, 3, 3, 4});
}

} // namespace test::divider_exact
