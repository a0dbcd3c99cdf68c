// One step of a transformer's decoding, in one pass: turns each token's keys by its position, with
// factors gathered from a table, and scatters them into a paged cache.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

#include <cuda_fp16.h>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::view;
using std::size_t;

constexpr size_t tokens = 37;
constexpr size_t heads = 8;
constexpr size_t half = 64; // of a head. Its two halves are turned together.
constexpr size_t longest = 512;
constexpr size_t pages = 12;
constexpr size_t page_size = 16;

struct turn {
  __host__ __device__ tuple<float, float> operator()(float x, float y, float cosine,
                                                     float sine) const {
    return {x * cosine - y * sine, y * cosine + x * sine};
  }
};

double angle(size_t position, size_t k) {
  return static_cast<double>(position) * std::pow(1e4, -static_cast<double>(k) / half);
}

template <class Where>
bool fill_cache(Where where) {
  std::vector<__half> factors(longest * 2 * half);
  for (size_t i = 0; i < factors.size(); ++i) {
    const double by = angle(i / (2 * half), i % half);
    factors[i] = i / half % 2 == 0 ? std::cos(by) : std::sin(by);
  }
  const std::vector<int> positions = example::scattered<int>(tokens, 0, longest);
  std::vector<int> slots(tokens); // page * page_size + place in the page
  for (size_t token = 0; token < tokens; ++token) {
    slots[token] = token % 10 == 9 ? -1 : static_cast<int>(token * 29 % (pages * page_size));
  }
  const std::vector<__half> keys = example::scattered<__half>(tokens * heads * 2 * half, -2, 2);

  const array<__half> table(factors);
  const array<int> position_of(positions);
  const array<int> slot_of(slots);
  const array<__half> fresh(keys);
  const array<__half> cache(pages * heads * page_size * 2 * half);

  const auto key = [&](size_t part) {
    return view(fresh.data(), {tokens, heads, 2 * half}).slice(-1, part * half, (part + 1) * half);
  };
  const auto factor = [&](size_t part) { // the same for every head
    return view(table.data(), {longest, 1, 2 * half})
        .slice(-1, part * half, (part + 1) * half)
        .take(0, position_of.data(), tokens);
  };
  const auto cached = [&](size_t part) { // a slot of -1 is padding, and writes nothing
    return view(cache.data(), {pages, heads, page_size, 2 * half})
        .slice(-1, part * half, (part + 1) * half)
        .take({0, 2}, slot_of.data(), tokens);
  };
  example::check(lockstep::transform_strided(tuple{key(0), key(1), factor(0), factor(1)},
                                             tuple{cached(0), cached(1)}, turn{}, where));

  std::vector<double> expected(pages * heads * page_size * 2 * half);
  for (size_t row = 0; row < tokens * heads; ++row) {
    const size_t token = row / heads;
    const auto slot = static_cast<size_t>(slots[token]);
    for (size_t k = 0; k < half && slots[token] >= 0; ++k) {
      const size_t to =
          ((slot / page_size * heads + row % heads) * page_size + slot % page_size) * 2 * half + k;
      const double by = angle(static_cast<size_t>(positions[token]), k);
      const double x = static_cast<float>(keys[row * 2 * half + k]);
      const double y = static_cast<float>(keys[row * 2 * half + half + k]);
      expected[to] = x * std::cos(by) - y * std::sin(by);
      expected[to + half] = y * std::cos(by) + x * std::sin(by);
    }
  }
  const std::vector<__half> found = cache.to_host();
  std::printf("%zu tokens into %zu pages of %zu\n", tokens, pages, page_size);
  return std::equal(found.begin(), found.end(), expected.begin(), [](float value, double wanted) {
    return example::close(value, static_cast<float>(wanted), 2e-3F);
  });
}

} // namespace

int main() {
  return example::run([](auto where) { return fill_cache(where); });
}
