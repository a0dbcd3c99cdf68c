// Strided calls whose offsets pass 32 bits. Their few elements lie far apart in address space that
// is otherwise untouched.
#include "../support/mix.hpp"
#include "../support/scratch.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

#include <memory>
#include <sys/mman.h>

namespace test::reduce_stages {
using lockstep::reduce_to;
using lockstep::view;

struct third {
  int64_t operator()(int64_t total) const { return total / 3; }
};

/// Totals of type int64_t can wait in targets of that type, and not in narrower ones.
template <class Target>
void try_far_apart(u8* memory) {
  random dice(sizeof(Target));
  for (int trial = 0; trial < 40; ++trial) {
    const shape extents{dice.between(1, 5), dice.between(2, 4), dice.between(1, 700)};
    const shape strides{int64_t{5} << 30, int64_t{1} << 30, 1};
    const shape reduced = some_axes_of(dice, extents);
    CAPTURE(trial, extents, reduced);
    const random_layout layout(reduced);
    std::vector<Target> each(static_cast<size_t>(layout.span), 7);
    std::vector<Target> expected = each;
    Target whole = 9;
    Target all = whole;
    for (int64_t i = 0; i < items_in(extents); ++i) {
      const u8 value = memory[offset_at(i, extents, strides)] =
          static_cast<u8>(dice.between(0, 255));
      expected[layout.element(i, extents)] += value;
      all += value;
    }
    const auto thirds = [](auto target) {
      return reduce_to{target, std::plus<>{}, int64_t{0}}.accumulate().then(third{});
    };
    with_any_scratch<on_emulator>(dice, [&](emulator where) {
      std::vector<lockstep::detail::route> launches;
      where.routes = &launches;
      require_ok(
          lockstep::transform_strided(view(memory, 3, extents.data(), strides.data()),
                                      tuple{thirds(layout.over(each.data())), thirds(&whole)},
                                      lockstep::compact{twice{}}, where));
      REQUIRE((launches.size() > 1 || extents[0] * extents[1] == 2));
    });
    for (Target& total : expected) {
      total /= 3;
    }
    REQUIRE(each == expected);
    REQUIRE(whole == all / 3);
  }
}

std::shared_ptr<u8> vast_memory() {
  constexpr size_t bytes = size_t{24} << 30;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  return {static_cast<u8*>(memory), [](u8* start) { munmap(start, bytes); }};
}

TEST_CASE("totals are carried from launch to launch", "[reduce]") {
  try_far_apart<int64_t>(vast_memory().get());
  try_far_apart<int>(vast_memory().get());
}

template <form Form>
void move_far_apart(u8* memory) {
  random dice(3);
  for (int trial = 0; trial < 30; ++trial) {
    const shape extents{dice.between(1, 4), dice.between(2, 4), dice.between(1, 300)};
    const shape strides{int64_t{5} << 30, -(int64_t{1} << 30), dice.pick({1, 3, 1 << 20})};
    u8* const origin = memory + (int64_t{3} << 30);
    CAPTURE(trial, extents, strides);
    const random_layout layout(dice, extents, false);
    std::vector<u8> out(static_cast<size_t>(layout.span));
    std::vector<u8> expected = out;
    int64_t all = 0;
    for (int64_t i = 0; i < items_in(extents); ++i) {
      all += expected[layout.element(i, extents)] = origin[offset_at(i, extents, strides)] =
          static_cast<u8>(dice.between(0, 255));
    }
    int64_t whole = 0;
    std::vector<lockstep::detail::route> launches;
    require_ok(lockstep::transform_strided(view(origin, 3, extents.data(), strides.data()),
                                           tuple{layout.over(out.data()), lockstep::sum_to{&whole}},
                                           as<Form>(twice{}), emulator{{}, 2, &launches}));
    REQUIRE(out == expected);
    REQUIRE(whole == all);
    REQUIRE(launches.size() <= 2); // one finishes the total
  }
}

TEST_CASE("few items take one launch, however far apart", "[strided]") {
  move_far_apart<form::usual>(vast_memory().get());
  move_far_apart<form::compact>(vast_memory().get());
}

} // namespace test::reduce_stages
