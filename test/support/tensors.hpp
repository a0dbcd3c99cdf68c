// Tensors of random layouts, in a backend's memory.
#pragma once

#include "buffer.hpp"
#include "layouts.hpp"

namespace test {

/// A tensor in a random layout, or as often in a dense one, which takes other paths.
template <class Backend, class T>
struct tensor {
  random_layout layout;
  mirrored<Backend, T> data;

  tensor(random& dice, const shape& extents, bool dense, bool may_broadcast = false)
      : layout(dense ? random_layout(extents) : random_layout(dice, extents, may_broadcast)),
        data(dice.elements<T>(layout.span), dice.one_in(6) ? dice.between(1, 5) : 0) {}

  [[nodiscard]] lockstep::view<T> all() const { return layout.over(data.memory.data()); }
  T& at(int64_t position, const shape& extents) {
    return data.values[layout.element(position, extents)];
  }
  void check() const { require_holds(data.memory, data.values); }
};

} // namespace test
