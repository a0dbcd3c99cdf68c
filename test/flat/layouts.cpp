// Every mix of element sizes, alignments and counts, against a loop.
#include "../support/mix.hpp"

#include <lockstep/transform.cuh>

#include <array>

namespace {
using namespace test;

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

BACKEND_TEST("each operand at each offset, at counts around a packet and a tile", "[flat]") {
  using three = trial<TestType, types<u8, u16>, types<u8>>;
  test::random dice(1);
  for (size_t operand = 0; operand < 3; ++operand) {
    for (int offset = 0; offset <= 16; ++offset) {
      for (const int count : {0, 1, 7, 8, 9, 16, 17, 31, 1023, 1025, 2047, 2048, 2049, 4096, 4105}) {
        typename three::offsets at{};
        at[operand] = offset;
        three::run(dice, count, at);
      }
    }
  }
}

BACKEND_TEST("random counts, offsets and tunings over elements of 1 to 16 bytes", "[flat]") {
  trial<TestType, types<u8, u8>, types<u8>>::run_random(60);
  trial<TestType, types<u16, u16>, types<u16, u16>>::run_random(40);
  trial<TestType, types<u32>, types<u8>>::run_random(40);
  trial<TestType, types<u8, u64, u32>, types<u32, u16>>::run_random(40);
  trial<TestType, types<blob<16, 16>, blob<4>>, types<blob<16, 4>>>::run_random(20, 9000);
  trial<TestType, types<>, types<u16>>::run_random(20);
}

BACKEND_TEST("elements of 3, 5, 12, 32 and 1000 bytes, and over-aligned ones", "[flat]") {
  trial<TestType, types<blob<3>>, types<u8, u32>>::run_random(30);
  trial<TestType, types<u8, blob<5>>, types<blob<3>>>::run_random(30);
  trial<TestType, types<blob<12, 4>, blob<6, 2>>, types<blob<12, 4>>>::run_random(20, 9000);
  trial<TestType, types<blob<32, 32>>, types<blob<32, 32>>>::run_random(10, 3000);
  trial<TestType, types<blob<1000>, u8>, types<u16, blob<256, 256>>>::run_random(10, 1500);
}

} // namespace
