// Adds two nullable columns in Arrow's layout, in one pass: the values, the validity mask and the
// count of nulls. The columns are slices, so their masks start within a byte.
#include "support.cuh"

#include <lockstep/transform.cuh>

#include <cstdint>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::packed;
using std::size_t;
using std::uint8_t;

struct column {
  array<double> values;
  array<uint8_t> validity;
  size_t offset; // of the first row, in both
};

struct add_nullable {
  __host__ __device__ tuple<double, bool, int> operator()(double a, bool has_a, double b,
                                                          bool has_b) const {
    const bool valid = has_a && has_b;
    return {valid ? a + b : 0, valid, valid ? 0 : 1};
  }
};

column sliced_column(size_t offset, size_t length, double least_byte) {
  return {array(example::scattered<double>(offset + length, -5, 5)),
          array(example::scattered<uint8_t>((offset + length + 7) / 8, least_byte, 256)), offset};
}

bool bit(const std::vector<uint8_t>& mask, size_t i) {
  return (mask[i / 8] >> (i % 8) & 1) != 0;
}

template <class Where>
bool add_columns(Where where) {
  constexpr size_t length = 100'003;
  const column a = sliced_column(3, length, 0);
  const column b = sliced_column(21, length, 200);
  const column sum{array<double>(length), array<uint8_t>((length + 7) / 8), 0};
  const array<long long> null_count(1);

  example::check(lockstep::transform(
      tuple{a.values.data() + a.offset, packed<1>(a.validity.data(), a.offset),
            b.values.data() + b.offset, packed<1>(b.validity.data(), b.offset)},
      tuple{sum.values.data(), packed<1>(sum.validity.data()), lockstep::sum_to{null_count.data()}},
      length, add_nullable{}, where));

  const std::vector<double> values[] = {a.values.to_host(), b.values.to_host(),
                                        sum.values.to_host()};
  const std::vector<uint8_t> masks[] = {a.validity.to_host(), b.validity.to_host(),
                                        sum.validity.to_host()};
  bool right = true;
  long long nulls = 0;
  for (size_t i = 0; i < length; ++i) {
    const bool valid = bit(masks[0], a.offset + i) && bit(masks[1], b.offset + i);
    nulls += valid ? 0 : 1;
    right = right && bit(masks[2], i) == valid &&
            values[2][i] == (valid ? values[0][a.offset + i] + values[1][b.offset + i] : 0);
  }
  std::printf("%lld of %zu sums are null\n", null_count.to_host()[0], length);
  return right && null_count.to_host()[0] == nulls;
}

} // namespace

int main() {
  return example::run([](auto where) { return add_columns(where); });
}
