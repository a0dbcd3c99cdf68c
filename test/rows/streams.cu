// Calls over rows among streams and graphs, with lambdas for all their functions.
#include "../support/mix.hpp"
#include "../support/write_late.cuh"

#include <lockstep/transform_rows.cuh>

namespace test::rows_streams {
using ints = buffer<on_device, int>;

/// Gives each item `factor` times its row's sum, plus its row's least value, plus `offset`.
lockstep::status add_up(const ints& x, const ints& y, int rows, int length, short factor,
                        double offset, cudaStream_t on) {
  const tuple summaries{
      lockstep::row_sum{[factor] __host__ __device__(int v) { return factor * v; }},
      lockstep::row_min{[] __device__(int v, int) { return v; }}.then(
          [offset] __host__ __device__(int least) { return least + offset; })};
  return lockstep::transform_rows(
      lockstep::view(x.data(), {rows, length}), lockstep::view(y.data(), {rows, length}), summaries,
      [] __device__(int, int total, double rest) { return total + static_cast<int>(rest); }, on);
}

TEST_CASE("rows wait for the kernel before them on every route, and may be captured", "[rows]") {
  const stream own;
  for (const auto& shape :
       {std::pair{50, 7}, std::pair{3, 4096}, std::pair{2, 100'000}, std::pair{1, 600'000}}) {
    const int rows = shape.first;
    const int length = shape.second;
    const auto count = static_cast<size_t>(rows) * static_cast<size_t>(length);
    const ints x{std::vector<int>(count)};
    const ints y{std::vector<int>(count)};
    for (const int value : {1, 2, 3}) { // the first round loads the kernels
      const auto work = [&] {
        write_late<<<1, 1024, 0, own>>>(x.data(), rows * length, value);
        check(add_up(x, y, rows, length, 3, 40, own));
      };
      value < 3 ? work() : graph(own, work).replay();
      require_holds(y, std::vector<int>(count, 3 * value * length + value + 40));
    }
  }
}

} // namespace test::rows_streams
