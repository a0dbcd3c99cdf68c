// Every mix of even element sizes, alignments and counts.
#include "trial.hpp"

namespace test::flat_layouts {

BACKEND_TEST("each operand at each offset, at counts around a packet and a tile", "[flat]") {
  using three = trial<TestType, types<u8, u16>, types<u8>>;
  random dice(1);
  for (size_t operand = 0; operand < 3; ++operand) {
    for (int offset = 0; offset <= 16; ++offset) {
      for (const int count :
           {0, 1, 7, 8, 9, 16, 17, 31, 1023, 1025, 2047, 2048, 2049, 4096, 4105}) {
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

} // namespace test::flat_layouts
