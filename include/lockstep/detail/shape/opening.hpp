// The steps between the checks of a call with a shape, and its plan.
#ifndef LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
#define LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
#pragma once

#include "checks.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Checks where views lie, and the operands of which a box has only one element.
template <int K>
LOCKSTEP_FRUGAL status check_places(const box<K>& space, roster<strided_facts> operands,
                                    const device_facts& device) {
  if (status checked = check_location(operands, device.ordinal); !checked.ok()) {
    return checked;
  }
  for (int k = 0; k < K; ++k) {
    bool is_one = is_memory(operands[k]);
    for (int axis = 0; axis < space.rank && operands[k].picks != reach::positions; ++axis) {
      is_one = is_one && (space.strides[k][axis] == 0 || space.extents[axis] == 1);
    }
    if (is_one && operands[k].picks != reach::taken) {
      if (status checked = detail::check_reach(operands[k].address, device, operands.name(k));
          !checked.ok()) {
        return checked;
      }
    }
  }
  return {};
}

inline namespace LOCKSTEP_PER_BUILD {

template <int K, bool Reduces>
struct shaped_call {
  fact_sheet<strided_facts, K> facts;
  box<K> space;
  device_facts device{};
  /// Whether the call has no items. Its box then has one for each total of a view, or none.
  bool hollow = false;
  /// In a call over rows, so many of the box's first axes are those of a row.
  int row_axes = 1;

  explicit shaped_call(const fact_sheet<strided_facts, K>& given) : facts(given) {}

  /// Makes the box and checks it. Opens the executor, unless nothing is to be done.
  template <bool UsesScratch, class Executor, class MakeBox>
  status open(Executor& executor, const MakeBox& make_box) {
    return detail::insulated([&]() -> status {
      status made = make_box();
      hollow = space.count == 0;
      if (Reduces && hollow && made.ok()) {
        made = detail::make_hollow_box(space, facts);
      }
      if (!has_work(made)) {
        return made;
      }
      if constexpr (UsesScratch) {
        const auto span = [this](int k) { return detail::span_in(space, facts.of, k); };
        if (status checked = detail::check_scratch(scratch_span(executor), facts.all(), span);
            !checked.ok()) {
          return checked;
        }
      }
      if (status opened = executor.open(device); !opened.ok()) {
        return opened;
      }
      return detail::check_places(space, facts.all(), device);
    });
  }

  [[nodiscard]] bool has_work(const status& opened) const {
    return opened.ok() && (Reduces || !hollow);
  }
  [[nodiscard]] unsigned of_row() const { return (1U << row_axes) - 1; }
  [[nodiscard]] int64_t items() const { return hollow ? 0 : space.count; }
};

template <class Operands>
using shaped_call_for = shaped_call<Operands::track_count, Operands::reduces>;

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
