// One flat call over given types, against a loop.
#pragma once

#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <array>

namespace test {

template <class Backend, class Inputs, class Outputs>
struct trial;

template <class Backend, class... Inputs, class... Outputs>
struct trial<Backend, types<Inputs...>, types<Outputs...>> {
  using offsets = std::array<int, sizeof...(Inputs) + sizeof...(Outputs)>;

  static void run(random& dice, int count, const offsets& at, lockstep::tuned choices = {}) {
    CAPTURE(count, at, choices.block_threads, choices.items_per_thread, choices.backward);
    auto next_offset = [&at, slot = size_t{0}]() mutable { return at[slot++]; };
    const std::tuple<mirrored<Backend, Inputs>...> inputs{
        mirrored<Backend, Inputs>(dice.elements<Inputs>(count), next_offset())...};
    std::tuple<mirrored<Backend, Outputs>...> outputs{
        mirrored<Backend, Outputs>(dice.elements<Outputs>(count), next_offset())...};
    const auto pointers = [](const auto&... operand) {
      return cuda::std::make_tuple(operand.memory.data()...);
    };

    const mix<Outputs...> op;
    require_ok(lockstep::transform(std::apply(pointers, inputs), std::apply(pointers, outputs),
                                   count, op, Backend::where(choices)));

    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      const auto item = [i](auto&... operand) { return cuda::std::tie(operand.values[i]...); };
      std::apply(item, outputs) = cuda::std::apply(op, std::apply(item, inputs));
    }
    std::apply([](const auto&... output) { (require_holds(output.memory, output.values), ...); },
               outputs);
  }

  static void run_random(int trials, int largest = 40000) {
    random dice(sizeof(tuple<Inputs..., Outputs...>));
    for (int k = 0; k < trials; ++k) {
      offsets at{};
      const bool aligned = dice.one_in(3);
      for (int& offset : at) {
        offset = aligned ? 0 : dice.between(0, 130);
      }
      lockstep::tuned choices;
      if (dice.one_in(2)) {
        choices = {nullptr, 32 * dice.between(0, 8), dice.pick({0, 1, 5, 32, 200}), dice.one_in(2)};
      }
      run(dice, dice.between(0, dice.pick({40, largest / 20, largest})), at, choices);
    }
  }
};

} // namespace test
