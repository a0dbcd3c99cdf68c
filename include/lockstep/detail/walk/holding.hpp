// How a walking thread holds an input. These wrap the input's own mover.
//
// A test at run time can spare loads, but never arithmetic. So where the kernel knows that an input
// repeats, the op gets one value for several items, and the compiler shares the work on it.
#ifndef LOCKSTEP_DETAIL_WALK_HOLDING_HPP
#define LOCKSTEP_DETAIL_WALK_HOLDING_HPP

#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// One value for all items of a packet.
template <class Mover>
struct per_row_input : Mover {
  template <int>
  using held = typename Mover::template held<1>;

  template <int, class Spot>
  LOCKSTEP_DEVICE void load(held<1>& item, const Spot& spot) {
    Mover::template load<1>(item, spot);
  }
  template <int, class Spot>
  LOCKSTEP_DEVICE void finish(held<1>& item, const Spot& spot) {
    Mover::template finish<1>(item, spot);
  }
  template <class Spot>
  LOCKSTEP_DEVICE decltype(auto) get(const held<1>& item, const Spot& spot, int /*j*/) {
    return Mover::get(item, spot, 0);
  }
};

/// A packet that outlives its round.
template <class Mover, int V>
struct kept_input : Mover {
  template <int>
  using held = nothing;

  typename Mover::template held<V> items;

  LOCKSTEP_DEVICE explicit kept_input(const Mover& own) : Mover(own) {}

  template <class Spot>
  LOCKSTEP_DEVICE decltype(auto) get(nothing /*held*/, const Spot& spot, int j) {
    return Mover::get(items, spot, j);
  }
};

/// The same values in all rounds.
template <class Mover, int V, bool IsArray>
struct per_column_input : kept_input<Mover, V> {
  using kept_input<Mover, V>::kept_input, kept_input<Mover, V>::items;
  using mover::load, mover::finish, mover::prefetch;

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& at) {
    if constexpr (IsArray) {
      Mover::template load_kept<V>(items, at);
    } else {
      Mover::template load<V>(items, at);
      Mover::template finish<V>(items, at);
    }
  }
};

/// An array that the plan may find to be either.
template <class Mover, int V>
struct tested_input : kept_input<Mover, V> {
  using kept_input<Mover, V>::kept_input, kept_input<Mover, V>::items;

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& first) {
    if (Mover::is_kept()) {
      Mover::template load_kept<V>(items, first);
    }
  }
  template <int, class Spot>
  LOCKSTEP_DEVICE void load(nothing /*held*/, const Spot& spot) {
    Mover::template load<V>(items, spot);
  }
  template <int, class Spot>
  LOCKSTEP_DEVICE void finish(nothing /*held*/, const Spot& spot) {
    Mover::template finish<V>(items, spot);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_HOLDING_HPP
