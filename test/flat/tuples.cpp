#include "../support/buffer.hpp"

#include <lockstep/transform.cuh>
#include <lockstep/tuple.hpp>

#include <thrust/tuple.h>

namespace test::flat_tuples {
using cuda::std::get;

struct product {
  template <class... Ts>
  ANYWHERE constexpr auto operator()(Ts... xs) const {
    return (xs * ...);
  }
};

struct keep {
  template <class T>
  ANYWHERE constexpr T& operator()(T& x) const {
    return x;
  }
};

template <class T>
struct reference_to {
  using type = T&;
};

/// Appends each digit that it is given to a number.
struct append_digit {
  int* digits;
  ANYWHERE constexpr int operator()(int x) const { return *digits = *digits * 10 + x; }
};

struct move_only {
  int value;
  ANYWHERE constexpr explicit move_only(int v) : value(v) {}
  move_only(move_only&&) = default;
};

struct pass_on {
  ANYWHERE constexpr move_only operator()(move_only x) const { return move_only{x.value + 1}; }
};

/// One bit for each property that holds.
struct properties {
  ANYWHERE constexpr int operator()() const {
    const auto mixed = lockstep::tuple_transform(
        product{}, tuple{2, 1.5}, cuda::std::pair<int, int>{3, 4}, cuda::std::array<int, 2>{5, 10});
    static_assert(cuda::std::is_same_v<decltype(mixed), const tuple<int, double>>);

    thrust::tuple<int, char> source{1, 'a'};
    auto references = lockstep::tuple_transform<reference_to>(keep{}, source);
    static_assert(
        cuda::std::is_same_v<decltype(references),
                             lockstep::tuple_transform_t<reference_to, tuple<int, char>>>);
    static_assert(cuda::std::is_same_v<decltype(references), tuple<int&, char&>>);
    static_assert(cuda::std::is_same_v<decltype(lockstep::tuple_transform(keep{}, source)),
                                       tuple<int, char>>);
    get<0>(references) = 8;

    int order = 0;
    lockstep::tuple_transform(append_digit{&order}, tuple{1, 2, 3});
    lockstep::tuple_for_each(append_digit{&order}, cuda::std::array<int, 2>{4, 5});
    lockstep::tuple_for_each(append_digit{&order}, tuple<>{});
    static_assert(
        cuda::std::is_same_v<decltype(lockstep::tuple_transform(product{}, tuple<>{}, tuple<>{})),
                             tuple<>>);

    const auto moved = lockstep::tuple_transform(
        pass_on{}, tuple<move_only, move_only>{move_only{1}, move_only{5}});

    return (get<0>(mixed) == 30 && get<1>(mixed) == 60.0 ? 1 : 0) + (get<0>(source) == 8 ? 2 : 0) +
           (order == 12345 ? 4 : 0) + (get<1>(moved).value == 6 ? 8 : 0);
  }
};

static_assert(properties{}() == 15);

BACKEND_TEST("tuple functions keep references and order, and take move-only and empty tuples",
             "[tuple]") {
  const buffer<TestType, int> held({0});
  require_ok(lockstep::generate(held.data(), 1, properties{}, TestType::where()));
  REQUIRE(held.read()[0] == 15);
}

} // namespace test::flat_tuples
