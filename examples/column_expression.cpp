// A query engine's projection, in plain C++: column_expression "price * quantity * (1 - discount)"
// One pass works the expression out for every row, and sums it. Exits with 4 if there is no GPU.
#include "support.cuh"

#include <lockstep/dry_run.hpp>
#include <lockstep/nvrtc.hpp>

#include <string>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;

/// On lines of its own, a comment in the expression ends with it, and errors name its place.
std::string text_for(const std::string& expression) {
  return "auto op(double price, int quantity, float discount) {\n"
         "  const double value = (\n"
         "#line 1 \"expression\"\n" +
         expression + "\n);\n  return cuda::std::pair{value, value};\n}";
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 2 || std::strpbrk(argv[1], ";{}#\\") != nullptr) {
    std::fprintf(stderr, "Give one C++ expression of price, quantity and discount.\n");
    return 2;
  }
  if (!example::has_gpu()) {
    std::printf("No GPU found: an op from text cannot run on the CPU.\n");
    return 4;
  }

  constexpr std::size_t rows = 1'000'000;
  const array<double> prices(example::scattered<double>(rows, 10, 100));
  const array<int> quantities(example::scattered<int>(rows, 3, 50));
  const array<float> discounts(example::scattered<float>(rows, 0.25, 0.5));
  const array<double> values(rows);
  const array<double> total(1);

  const lockstep::nvrtc_op op(text_for(argv[1]));
  const auto project = [&](auto&& where) {
    return lockstep::transform(tuple{prices.data(), quantities.data(), discounts.data()},
                               tuple{values.data(), lockstep::sum_to{total.data()}}, rows, op,
                               where);
  };
  lockstep::dry_run plan;
  check(project(plan)); // compiles
  check(project(cudaStreamPerThread));

  const std::vector<double> found = values.to_host();
  std::printf("%sFirst row: %g\nSum: %g\n", plan.text().c_str(), found[0], total.to_host()[0]);
}
