// The ways that a reduction can get its scratch.
#pragma once

#include "buffer.hpp"

namespace test {

/// Calls `run(where)` with the pool, or with a workspace of garbage: misaligned, tiny or ample.
template <class Backend, class Run>
void with_any_scratch(random& dice, const Run& run) {
  if (dice.one_in(2)) {
    run(Backend::where());
    return;
  }
  const int bytes = dice.pick({0, 0, 7, 100, 3000, 50000});
  CAPTURE(bytes);
  const buffer<Backend, char> garbage(dice.elements<char>(bytes), dice.between(0, 16));
  run(Backend::within(garbage.data(), static_cast<size_t>(bytes)));
  static_cast<void>(garbage.read());
}

} // namespace test
