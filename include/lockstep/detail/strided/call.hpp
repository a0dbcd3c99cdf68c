// A strided call from its operands to its launches: check, simplify, plan, launch.
#ifndef LOCKSTEP_DETAIL_STRIDED_CALL_HPP
#define LOCKSTEP_DETAIL_STRIDED_CALL_HPP

#include "../flat/call.hpp"
#include "../operand/mdspan.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Every `step`-th item of a sequence, for one row on the CPU.
template <class Sequence>
struct stepping {
  Sequence sequence;
  int64_t step;
  target_for<Sequence> operator[](int64_t i) { return sequence[i * step]; }
};

/// The operands with `origins` as their offsets 0.
template <class Operands>
auto placed_at(const Operands& operands, const int64_t* origins) {
  return operands.map(
      [origins](const auto& operand, int slot) { return operand.placed({origins[slot]}); });
}

inline namespace LOCKSTEP_PER_BUILD {

/// Runs a box as flat loops, one for each row.
template <int K, class Operands, class Op>
void run_box_on_host(const box<K>& space, const Operands& operands, const Op& op) {
  const auto row_at = [&](int64_t row) {
    int64_t origins[size_t{K}];
    for (int k = 0; k < K; ++k) {
      origins[k] = space.origins[k];
    }
    for (int axis = 1; axis < space.rank; ++axis) {
      for (int k = 0; k < K; ++k) {
        origins[k] += row % space.extents[axis] * space.strides[k][axis];
      }
      row /= space.extents[axis];
    }
    return detail::sequences_of(detail::placed_at(operands, origins))
        .map([&](const auto& sequence, int slot) {
          return stepping<plain<decltype(sequence)>>{sequence, space.strides[slot][0]};
        });
  };
  using loop = host_loop<decltype(row_at(0))>;
  const int64_t length = space.extents[0];
  detail::for_ranges(space.count, loop::allows_threads, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin / length; row * length < end; ++row) {
      loop::run(larger<int64_t>(begin - row * length, 0), smaller(end - row * length, length),
                row_at(row), op);
    }
  });
}

struct strided_call : call_of<family::strided> {
  template <bool Compact, class Executor, class Operands, class Op>
  static status run(Executor& executor, const Operands& operands, const Op& op) {
    static_assert(Operands::template has<strided_facts>(),
                  "lockstep: a strided call needs a view to give it a shape");
    constexpr int K = Operands::total;
    const auto facts = operands.template describe<strided_facts>();
    box<K> space;
    status result = detail::make_box(space, facts.data(), Operands::inputs);
    if (!result.ok() || space.count == 0) {
      return result;
    }
    device_facts device{};
    result = executor.open(device);
    if (result.ok()) {
      result = check_location(facts.data(), Operands::inputs, K, device.ordinal);
    }
    if (!result.ok()) {
      return result;
    }
    if constexpr (!Compact || is_host<Executor>) {
      if (detail::is_flat(space, facts.data())) {
        return detail::run_flat<false>(executor, device, tuned{},
                                       detail::placed_at(operands, space.origins),
                                       fixed_count{space.count}, op);
      }
    }
    if constexpr (is_host<Executor>) {
      detail::run_box_on_host(space, operands, op);
    } else {
      space.for_each_narrow_part([&](const box<K>& part) {
        auto placed = detail::placed_at(operands, part.origins);
        using usual = strided_policy<Compact ? route::compact : route::linear, decltype(placed)>;
        const strided_planner<K> planner(part, facts.data(), Operands::inputs, usual::packet_items,
                                         device, Compact);
        result = detail::launch_route<Compact, strided_policy, route::patches, route::linear>(
            executor, planner, placed, op);
        return result.ok();
      });
    }
    return result;
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_CALL_HPP
