// How a thread holds an input that is one value for a row. These wrap the input's own mover, and
// read the value in `keep`, which comes first in each row.
#ifndef LOCKSTEP_DETAIL_ROWS_HOLDING_HPP
#define LOCKSTEP_DETAIL_ROWS_HOLDING_HPP

#include "../device/mover.hpp"
#include "../walk/holding.hpp"
#include "forms.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Known to be one value, so the compiler shares the functions' work on it.
template <class Mover>
struct row_value : per_column_input<Mover, 1, false> {
  using per_column_input<Mover, 1, false>::per_column_input;

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& at) {
    Mover::keep(at);
    per_column_input<Mover, 1, false>::keep(at);
  }

  template <class Spot>
  LOCKSTEP_DEVICE decltype(auto) get(nothing /*held*/, const Spot& at, int /*j*/) {
    return Mover::get(this->items, at, 0);
  }
};

/// An array that the plan may find to be one.
template <class Mover, int Slot>
struct tested_value : Mover {
  template <int V>
  using held = typename Mover::template held<V>;

  held<1> one;

  LOCKSTEP_DEVICE explicit tested_value(const Mover& own) : Mover(own) {}

  template <class Spot>
  LOCKSTEP_DEVICE void keep(const Spot& at) {
    if (this->tile.is_constant(Slot, at)) {
      Mover::template load<1>(one, at);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& at) const {
    if (!this->tile.is_constant(Slot, at)) {
      Mover::template load<V>(items, at);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& at) const {
    if (this->tile.is_constant(Slot, at)) {
      items.put(0, one.get(0));
      items.spread_first();
    }
  }
};

/// The base of the policies for rows.
template <route Path, class Operands, int Items = 0>
struct holding_policy : policy_base<Path> {
  static constexpr row_form form = detail::row_form_of(Path, Items, type_list<Operands>{});
  static constexpr int packet_items = form.packet_items;
  static constexpr bool possible = packet_items > 0;
  static constexpr residency resident{max_row_threads, 1};
  static constexpr int shared_bytes = planned_shared;

  template <int Slot>
  static constexpr bool is_per_row = (form.per_row & only(Slot)) != 0;
  template <int Slot>
  static constexpr bool is_tested = (form.tested & only(Slot)) != 0;

  template <int Slot, class Mover>
  static LOCKSTEP_DEVICE auto hold(const Mover& own) {
    if constexpr (is_per_row<Slot>) {
      return row_value<Mover>(own);
    } else if constexpr (is_tested<Slot> && !is_row_walk(Path)) { // those test for all at once
      return tested_value<Mover, Slot>(own);
    } else {
      return own;
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_HOLDING_HPP
