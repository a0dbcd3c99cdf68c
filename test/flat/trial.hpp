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

  static void run(test::random& dice, int count, const offsets& at, lockstep::tuned choices = {}) {
    CAPTURE(count, at, choices.block_threads, choices.items_per_thread, choices.backward);
    const tuple<std::vector<Inputs>...> given{dice.elements<Inputs>(count)...};
    tuple<std::vector<Outputs>...> expected{dice.elements<Outputs>(count)...};
    size_t slot = 0;
    const auto place = [&](const auto& values) { return buffer<Backend, typename std::decay_t<decltype(values)>::value_type>(values, at[slot++]); };
    const auto inputs = lockstep::tuple_transform(place, given);
    const auto outputs = lockstep::tuple_transform(place, expected);
    const auto pointer = [](const auto& array) { return array.data(); };

    const mix<Outputs...> op;
    require_ok(lockstep::transform(lockstep::tuple_transform(pointer, inputs), lockstep::tuple_transform(pointer, outputs), count, op, Backend::where(choices)));

    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      const auto results = cuda::std::apply([&](const auto&... values) { return op(values[i]...); }, given);
      lockstep::tuple_for_each([i](auto& values, const auto& result) { values[i] = result; }, expected, results);
    }
    lockstep::tuple_for_each([](const auto& array, const auto& values) { require_holds(array, values); }, outputs, expected);
  }

  static void run_random(int trials, int largest = 40000) {
    test::random dice(sizeof(tuple<Inputs..., Outputs...>));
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
