// Seeded choices and data.
#pragma once

#include <cuda/std/tuple>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

namespace test {

using cuda::std::tuple;
using std::int64_t;
using std::size_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

class random {
public:
  explicit random(u64 seed) : engine_(seed) {}

  /// `low` to `high`, both included.
  int between(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<u64>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }

  /// All but the `last` few.
  template <class T>
  void shuffle(std::vector<T>& values, int last = 0) {
    std::shuffle(values.begin(), values.end() - last, engine_);
  }

  /// Elements of random bytes.
  template <class T>
  std::vector<T> elements(int64_t count) {
    std::vector<T> values(static_cast<size_t>(count));
    auto* bytes = reinterpret_cast<char*>(values.data());
    const size_t size = values.size() * sizeof(T);
    for (size_t at = 0; at < size; at += 8) {
      const u64 bits = engine_();
      std::memcpy(bytes + at, &bits, std::min<size_t>(8, size - at));
    }
    return values;
  }

private:
  std::mt19937_64 engine_;
};

} // namespace test
