// The steps between the checks of a call with a shape, and its plan.
#ifndef LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
#define LOCKSTEP_DETAIL_SHAPE_OPENING_HPP

#include "../base/tuning.hpp"
#include "checks.hpp"

LOCKSTEP_BEGIN
namespace detail {
/// Checks the operands of which a box has only one element.
template <int K>
status check_reach(const box<K>& space, const strided_facts* operands, int inputs,
                   const device_facts& device) {
  for (int k = 0; k < K; ++k) {
    bool is_one = is_memory(operands[k]);
    for (int axis = 0; axis < space.rank && operands[k].picks != reach::positions; ++axis) {
      is_one = is_one && (space.strides[k][axis] == 0 || space.extents[axis] == 1);
    }
    if (is_one && operands[k].picks != reach::taken) {
      if (status checked =
              detail::check_reach(operands[k].address, device, name_in(operands, k, inputs));
          !checked.ok()) {
        return checked;
      }
    }
  }
  return {};
}

inline namespace LOCKSTEP_PER_BUILD {

/// The last checks of a call whose box has been made. An empty box with reductions becomes a
/// hollow one. Opens the executor, unless nothing is to be done.
template <class Operands, bool UsesScratch, class Executor>
status open_for_box(Executor& executor, device_facts& device, box<Operands::track_count>& space,
                    strided_facts* operands) {
  constexpr int K = Operands::track_count;
  status result;
  if (space.count == 0) {
    if constexpr (Operands::reduces) {
      result = detail::make_hollow_box(space, operands, Operands::inputs);
    } else {
      return result;
    }
  }
  if constexpr (UsesScratch) {
    const auto span = [&](int k) { return detail::span_in(space, operands, k); };
    const byte_span scratch = detail::scratch_span(executor);
    if (result.ok()) {
      result = detail::check_scratch(scratch, Operands::inputs, Operands::slots, span);
    }
    for (int k = Operands::slots; k < K && result.ok(); ++k) {
      if (scratch.meets(span(k))) {
        result = refusal("the workspace overlaps ", name_in(operands, k, Operands::inputs));
      }
    }
  }
  if (result.ok()) {
    result = executor.open(device);
  }
  if (result.ok()) {
    result = check_location(operands, Operands::inputs, Operands::slots, device.ordinal);
  }
  return result.ok() ? detail::check_reach(space, operands, Operands::inputs, device) : result;
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
