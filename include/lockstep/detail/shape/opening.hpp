// The steps between the checks of a call with a shape, and its plan.
#ifndef LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
#define LOCKSTEP_DETAIL_SHAPE_OPENING_HPP

#include "checks.hpp"

LOCKSTEP_BEGIN
namespace detail {
/// Checks the operands of which a box has only one element.
template <int K>
status check_reach(const box<K>& space, roster<strided_facts> operands,
                   const device_facts& device) {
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

template <int K>
struct shaped_call {
  fact_sheet<strided_facts, K> facts;
  box<K> space;
  device_facts device{};
  /// Whether the call has no items. Its box then has one for each total of a view, or none.
  bool hollow = false;
  bool has_work = false;

  explicit shaped_call(const fact_sheet<strided_facts, K>& given) : facts(given) {}

  /// The last checks, given the result of making the box. Opens the executor, unless nothing is to
  /// be done.
  template <bool UsesScratch, class Executor, class Operands>
  status open(status result, Executor& executor, Operands& operands) {
    hollow = space.count == 0;
    if (!result.ok() || (hollow && !Operands::reduces)) {
      return result;
    }
    if constexpr (Operands::reduces) {
      result = hollow ? detail::make_hollow_box(space, facts) : result;
    }
    if constexpr (UsesScratch) {
      const auto span = [this](int k) { return detail::span_in(space, facts.of, k); };
      result =
          result.ok() ? detail::check_scratch(scratch_span(executor), facts.all(), span) : result;
    }
    result = result.ok() ? executor.open(device) : result;
    result = result.ok() ? check_location(facts.all(), device.ordinal) : result;
    result = result.ok() ? detail::check_reach(space, facts.all(), device) : result;
    has_work = result.ok();
    operands.set_count(has_work && !hollow ? space.count : 0);
    return result;
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_OPENING_HPP
