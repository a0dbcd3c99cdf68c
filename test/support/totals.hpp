// Functions and terms for the tests of a total's type.
#pragma once

#include "backends.hpp"

#include <cuda/std/functional>
#include <vector_types.h>

namespace test::widths {

struct larger {
  template <class T>
  ANYWHERE T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

/// Takes the total as a T, as a `then` or as the op of a row.
template <class T>
struct divide {
  T by;
  ANYWHERE T operator()(T total) const { return total / by; }
  template <class Item>
  ANYWHERE T operator()(Item /*item*/, T total) const {
    return total / by;
  }
};

struct divide_pair {
  float by;
  ANYWHERE float2 operator()(float2 total) const { return {total.x / by, total.y / by}; }
};

/// Its default is no zero.
struct weighted {
  double value = 0;
  double weight = 1;
  ANYWHERE weighted operator+(weighted b) const { return {value + b.value, weight + b.weight}; }
};

} // namespace test::widths
