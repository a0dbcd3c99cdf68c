// Mistakes in the data, as the CPU and the emulator report them. faults.cu has the GPU's way.
#include "support/mix.hpp"
#include "support/totals.hpp"

#include <lockstep/lockstep.cuh>

namespace test::faults {
using lockstep::compact;
using lockstep::view;

void require_fault(const lockstep::status& result, const std::string& message) {
  CHECK(result.message() == message);
  REQUIRE(static_cast<cudaError_t>(result) == cudaErrorAssert);
}

BACKEND_TEST("an index past the end is an error that names it", "[indexed]") {
  for (const int width : {1, 4, 5}) {
    const buffer<TestType, int> table(iota(4 * width));
    const buffer<TestType, int> rows(iota(3 * width));
    const view all(rows.data(), {3, width});
    for (const u64 stray : {u64{4}, ~u64{0}}) {
      const buffer<TestType, u64> indices({3, stray, 0});
      const auto taken = view(table.data(), {4, width}).take(0, indices.data(), 3);
      const std::string cause =
          " 0 has the index " + std::to_string(stray) + ", which is past the end of its axis of 4";
      require_fault(lockstep::transform_strided(taken, all, identity{}, TestType::where()),
                    "input" + cause);
      require_fault(lockstep::transform_strided(all, taken, identity{}, TestType::where()),
                    "output" + cause);
      require_fault(lockstep::transform_strided(all, lockstep::atomic_add{taken},
                                                compact{identity{}}, TestType::where()),
                    "output" + cause);
      require_fault(lockstep::transform_rows(taken, all, lockstep::row_max{identity{}},
                                             compact{widths::larger{}}, TestType::where()),
                    "input" + cause);
    }
  }
}

struct below {
  int end;
  bool operator()(int x) const { return x < end; }
};

BACKEND_TEST("a negative index is padding, and an unchosen one is not used", "[indexed]") {
  for (const int width : {1, 4, 5}) {
    const buffer<TestType, int> table(iota(width, 100));
    const buffer<TestType, int> rows(iota(3 * width));
    const buffer<TestType, int> indices({-1, 0, 9});
    require_ok(lockstep::transform_strided_if(
        view(rows.data(), {3, width}), view(table.data(), {1, width}).take(0, indices.data(), 3),
        below{2 * width}, identity{}, TestType::where()));
    require_holds(table, iota(width, width));
  }
}

BACKEND_TEST("a total that does not fit the integer that takes it is an error", "[reduce]") {
  const std::string misfit = ", which does not fit the integer type that a function takes it in";
  const std::string cause = " has the total 3932160000" + misfit;
  const buffer<TestType, u16> x(std::vector<u16>(65536, 60000));
  const buffer<TestType, u16> mean({0});
  const widths::divide<int> share{65536};
  require_fault(lockstep::transform(x.data(), lockstep::sum_to{mean.data()}.then(share), 65536,
                                    compact{identity{}}, TestType::where()),
                "output 0" + cause);
  require_fault(
      lockstep::transform_rows(view(x.data(), {65536}), lockstep::per_row{view(mean.data(), {1})},
                               lockstep::row_sum{identity{}}, compact{share}, TestType::where()),
      "summary 0" + cause);

  const buffer<TestType, u32> top({0});
  require_fault(lockstep::fill(lockstep::max_to{top.data()}.then(share), 1, 3'000'000'000U,
                               TestType::where()),
                "output 0 has the total 3000000000" + misfit);
  require_fault(lockstep::fill(lockstep::sum_to{mean.data()}.then(widths::divide<u64>{1}), 4, -1,
                               TestType::where()),
                "output 0 has the total -4" + misfit);
}

} // namespace test::faults
