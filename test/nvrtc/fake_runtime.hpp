// The state of fake_runtime.cpp.
#pragma once

#include <atomic>

namespace test::fake {

struct device {
  int architecture = 90;
  bool is_full = false;
  std::atomic<int> libraries = 0;
  std::atomic<int> kernels = 0;
  std::atomic<int> variables = 0; // in the last library
  std::atomic<int> launches = 0;
};

inline device gpu;

} // namespace test::fake
