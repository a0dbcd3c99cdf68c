// Strided reductions whose offsets pass 32 bits, and so take several launches. Their few elements
// lie far apart in address space that is otherwise untouched.
#include "../support/mix.hpp"
#include "../support/scratch.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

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

TEST_CASE("totals are carried from launch to launch", "[reduce]") {
  constexpr size_t bytes = size_t{24} << 30;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  try_far_apart<int64_t>(static_cast<u8*>(memory));
  try_far_apart<int>(static_cast<u8*>(memory));
  munmap(memory, bytes);
}

} // namespace test::reduce_stages
