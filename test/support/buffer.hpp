// Arrays in a backend's memory.
#pragma once

#include "backends.hpp"
#include "random.hpp"

#include <algorithm>
#include <memory>
#include <vector>

namespace test {

template <class... Ts>
struct types {};

/// An array that starts `offset` alignments into an allocation which ends where the array does, so
/// that sanitizers see any access past it. The bytes before it must stay as they are.
template <class Backend, class T>
class buffer {
public:
  buffer(const std::vector<T>& values, int offset = 0)
      : count_(values.size()), front_(static_cast<size_t>(offset) * alignof(T)),
        memory_(static_cast<char*>(Backend::allocate(total())), Backend::release) {
    write(values);
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get() + front_); }

  void write(const std::vector<T>& values) const {
    std::vector<char> bytes(total(), guard);
    std::copy_n(reinterpret_cast<const char*>(values.data()), count_ * sizeof(T),
                bytes.data() + front_);
    Backend::copy(memory_.get(), bytes.data(), bytes.size());
  }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<char> bytes(total());
    Backend::copy(bytes.data(), memory_.get(), bytes.size());
    if (static_cast<size_t>(std::count(bytes.data(), bytes.data() + front_, guard)) != front_) {
      FAIL("bytes before the array were written");
    }
    std::vector<T> values(count_);
    std::copy_n(bytes.data() + front_, count_ * sizeof(T), reinterpret_cast<char*>(values.data()));
    return values;
  }

private:
  static constexpr char guard = 0x5A;
  [[nodiscard]] size_t total() const { return std::max<size_t>(front_ + count_ * sizeof(T), 1); }

  size_t count_;
  size_t front_;
  std::unique_ptr<char, void (*)(void*)> memory_;
};

/// A buffer, and what it should hold.
template <class Backend, class T>
struct mirrored {
  std::vector<T> values;
  buffer<Backend, T> memory;

  explicit mirrored(std::vector<T> initial, int offset = 0)
      : values(std::move(initial)), memory(values, offset) {}
};

/// `f(0)`, `f(1)` and so on.
template <class T, class F>
std::vector<T> tabulate(int64_t count, F f) {
  std::vector<T> values;
  values.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) {
    values.push_back(static_cast<T>(f(i)));
  }
  return values;
}

template <class T = int>
std::vector<T> iota(int64_t count, int first = 0) {
  return tabulate<T>(count, [first](int i) { return first + i; });
}

/// The index of the first element whose bytes differ, or -1.
template <class T>
int64_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i >= a.size() || i >= b.size() ||
        std::memcmp(static_cast<const void*>(&a[i]), static_cast<const void*>(&b[i]), sizeof(T)) !=
            0) {
      return static_cast<int64_t>(i);
    }
  }
  return -1;
}

template <class Backend, class T>
void require_holds(const buffer<Backend, T>& array, const std::vector<T>& expected) {
  REQUIRE(first_difference(array.read(), expected) == -1);
}

} // namespace test
