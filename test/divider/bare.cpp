// The divider with no CCCL and no test framework, so that it also builds for 32-bit targets.
#include "agrees.hpp"

#include <cstdint>
#include <random>

int main() {
  std::mt19937_64 engine(1);
  bool right = true;
  for (int k = 0; k < 100000; ++k) {
    const std::uint64_t d = engine() >> (k % 64);
    right = right && test::agrees_at_edges(lockstep::fast_divide_by_constant<std::uint64_t>{d}) &&
            test::agrees(
                static_cast<std::int64_t>(engine()),
                lockstep::fast_divide_by_constant<std::int64_t>{static_cast<std::int64_t>(d)}) &&
            test::agrees_at_edges(
                lockstep::fast_divide_by_constant<std::int32_t>{static_cast<std::int32_t>(d)});
  }
  return right ? 0 : 1;
}
