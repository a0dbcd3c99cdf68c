// The test that an op reads a value only after the kernel ahead has written it.
#pragma once

#include "../support/mix.hpp"

#include <lockstep/lockstep.cuh>

namespace test {

using floats = buffer<on_device, float>;

/// Gives `op` to each kind of kernel, right after `produce(value)` has queued a new scale for it.
template <class Op, class Produce>
void require_fresh_scale(cudaStream_t on, Op op, Produce produce) {
  constexpr int side = 65;
  constexpr int count = side * side;
  const floats ones(std::vector<float>(count + 1, 1));
  const floats scaled(std::vector<float>(count, 0));
  float* const x = ones.data();
  float* const y = scaled.data();
  const lockstep::view square(x, {side, side});
  const lockstep::view result(y, {side, side});

  float scale = 1;
  const auto require_fresh = [&](auto call) {
    for (int round = 0; round < 3; ++round) {
      produce(++scale);
      require_ok(call());
      require_holds(scaled, std::vector<float>(count, scale));
    }
  };
  require_fresh([&] { return lockstep::transform(x, y, count, op, on); });
  require_fresh([&] { return lockstep::transform(x + 1, y, count, op, on); });
  require_fresh([&] { return lockstep::generate(y, count, op, on); });
  require_fresh([&] { return lockstep::generate(y, count, lockstep::compact{op}, on); });
  require_fresh([&] { return lockstep::transform_strided(square.slice(0, 0, 1), result, op, on); });
  require_fresh(
      [&] { return lockstep::transform_strided(square.permute({1, 0}), result, op, on); });
  require_fresh([&] { return lockstep::transform_batched(&x, &y, &count, 1, op, on); });
}

} // namespace test
