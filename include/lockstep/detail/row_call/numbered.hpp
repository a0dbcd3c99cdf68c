// A call over rows with one more operand after its inputs, whose offsets number the rows.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_NUMBERED_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_NUMBERED_HPP

#include "../operand/position.hpp"
#include "../rows/record.hpp"
#include "../shape/opening.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The first Inputs of `operands`, then `added`, then the Outputs that are left. The result has
/// NewInputs.
template <int NewInputs, class Operands, class Added, size_t... N, size_t... M>
auto with_operand([[maybe_unused]] const Operands& operands, const Added& added,
                  stl::index_sequence<N...>, stl::index_sequence<M...>) {
  constexpr size_t inputs = sizeof...(N);
  return operands_of<NewInputs, type_at<N, Operands>..., Added, type_at<inputs + M, Operands>...>{
      {detail::at<N>(operands)}..., {added}, {detail::at<inputs + M>(operands)}...};
}

template <class Operands>
using inputs_of = stl::make_index_sequence<size_t{Operands::inputs}>;

/// The operands for `recalling`.
template <class Operands>
auto with_row_numbers(const Operands& operands) {
  return detail::with_operand<Operands::inputs + 1>(
      operands, position_operand{{}, 0}, inputs_of<Operands>{},
      stl::make_index_sequence<size_t{Operands::slot_count - Operands::inputs}>{});
}

/// The call of such a List over `part`. It has all outputs of `call`, or else only its own.
template <class List, int K, bool Reduces>
LOCKSTEP_FRUGAL shaped_call_for<List> numbered_call(const shaped_call<K, Reduces>& call,
                                                    const box<K>& part) {
  const int added = call.facts.inputs;
  shaped_call_for<List> result({List::inputs, List::slot_count, {}});
  result.device = call.device;
  result.hollow = call.hollow;
  result.row_axes = call.row_axes;
  auto& space = result.space;
  space.rank = part.rank;
  space.count = part.count;
  for (int k = 0; k < List::track_count; ++k) {
    const int own = k < added ? k : k + call.facts.slot_count - List::slot_count;
    if (k != added) {
      result.facts.of[k] = call.facts.of[own];
      result.facts.of[k].owner += call.facts.of[own].owner >= added ? 1 : 0;
      space.origins[k] = part.origins[own];
    }
    for (int axis = 0; axis < part.rank; ++axis) {
      space.extents[axis] = part.extents[axis];
      space.strides[k][axis] = k != added ? part.strides[own][axis]
                               : axis < call.row_axes || call.hollow
                                   ? 0
                                   : part.count_of(((1U << axis) - 1) & ~call.of_row());
    }
  }
  return result;
}

template <class Operands, class Program>
using recording_for =
    recording<detail::row_form_of(
                  route::compact, 1,
                  type_list<decltype(detail::placed_at(stl::declval<Operands>(), nullptr))>{})
                  .tested,
              Program::results>;

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_NUMBERED_HPP
