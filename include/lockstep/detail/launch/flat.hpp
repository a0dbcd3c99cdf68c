// A flat call from its operands to its launch: check, plan, launch.
#ifndef LOCKSTEP_DETAIL_LAUNCH_FLAT_HPP
#define LOCKSTEP_DETAIL_LAUNCH_FLAT_HPP

#include "../kernel/run_policy.hpp"
#include "executor.hpp"
#include "host_loop.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Operand>
LOCKSTEP_HOST_DEVICE operand_facts facts_of([[maybe_unused]] const Operand& operand) {
  if constexpr (stl::is_pointer_v<Operand>) {
    return detail::facts_of_memory(operand_kind::array, operand);
  } else if constexpr (is_scalar<Operand>) {
    return detail::facts_of_memory(operand_kind::single, operand.pointer);
  } else if constexpr (stl::is_same_v<Operand, position>) {
    return {operand_kind::counter, 0, 0, 1, operand.start};
  } else if constexpr (is_in_situ<Operand>) {
    return detail::facts_of(operand.iterator);
  } else {
    return {};
  }
}

/// An input as the kernel gets it. Arrays become const, so that fewer kernels differ in name alone.
struct to_flat_input {
  LOCKSTEP_ANY_CALLEE
  template <class Operand>
  LOCKSTEP_HOST_DEVICE auto operator()(const Operand& operand) const {
    using unwrapped = decltype(detail::unwrap(operand));
    using result = stl::conditional_t<stl::is_pointer_v<unwrapped>,
                                      const stl::remove_pointer_t<unwrapped>*, unwrapped>;
    return result(detail::unwrap(operand));
  }
};

/// Contiguous iterators become pointers. With InSitu, the elements are then used where they lie.
template <bool InSitu>
struct unwrapping {
  LOCKSTEP_ANY_CALLEE
  template <class Operand>
  LOCKSTEP_HOST_DEVICE auto operator()(const Operand& operand) const {
    if constexpr (InSitu && is_iterator<Operand>) {
      return in_situ<decltype(detail::unwrap(operand))>{detail::unwrap(operand)};
    } else {
      return detail::unwrap(operand);
    }
  }
};

template <class... Inputs, class... Outputs>
LOCKSTEP_HOST_DEVICE constexpr bool check_flat_types(const stl::tuple<Inputs...>* /*inputs*/,
                                                     const stl::tuple<Outputs...>* /*outputs*/) {
  constexpr bool inputs =
      ((is_iterator<Inputs> || is_common_input<Inputs> || is_in_situ<Inputs>) && ...);
  constexpr bool outputs = ((is_iterator<Outputs> || stl::is_same_v<Outputs, discard>) && ...);
  constexpr bool writable =
      !(is_read_only<decltype(detail::unwrap(stl::declval<Outputs>()))>() || ...);
  constexpr bool listed = check_lists<Inputs..., Outputs...>();
  static_assert(inputs || !listed,
                "lockstep: an input must be a random-access iterator, position or scalar");
  static_assert(outputs || !listed,
                "lockstep: an output must be a random-access iterator or discard");
  static_assert(writable, "lockstep: an output is const, or its iterator yields temporaries");
  return inputs && outputs && writable;
}

template <class Op>
LOCKSTEP_HOST_DEVICE const auto& bare_op(const Op& op) {
  if constexpr (is_compact<Op>) {
    return op.op;
  } else {
    return op;
  }
}

template <class Count>
inline constexpr bool is_device_count = false;
template <class Integer>
inline constexpr bool is_device_count<device_count<Integer>> = true;

template <class Count>
LOCKSTEP_HOST_DEVICE auto to_flat_count(Count count) {
  if constexpr (is_device_count<Count>) {
    return count;
  } else {
    return detail::to_count(count);
  }
}

inline namespace LOCKSTEP_PER_BUILD {

LOCKSTEP_ANY_CALLEE
template <route Path, class Launcher, class... Inputs, class... Outputs, class Count, class Op>
LOCKSTEP_LAUNCHING status launch_route(Launcher& launcher, const flat_plan& plan,
                                       const stl::tuple<Inputs...>& inputs,
                                       const stl::tuple<Outputs...>& outputs, Count count,
                                       const Op& op) {
  const bool backward = launcher.choices.backward;
  const flat_map<Count> map{
      plan.split,
      plan.tile_items,
      plan.body_tiles,
      backward ? plan.body_tiles - 1 : 0,
      backward ? -1 : 1,
      plan.group > 1 && !is_device_count<Count> ? plan.body_tiles - plan.group : 0,
      plan.group - 1,
      count};
  // A smaller count may have a tail where the largest has none.
  const grid shape{is_device_count<Count> ? plan.body_tiles + int64_t{2} : plan.launch.blocks,
                   plan.launch.threads};
  return launcher.template launch<run_policy<Path, type_list<Inputs...>, type_list<Outputs...>>>(
      shape, map, inputs, outputs, op);
}

/// Plans and launches. Only the routes that the operands' types allow are compiled.
LOCKSTEP_ANY_CALLEE
template <bool Compact, class Launcher, class... Inputs, class... Outputs, class Count, class Op>
LOCKSTEP_LAUNCHING status launch_flat(Launcher& launcher, const operand_facts* facts,
                                      const stl::tuple<Inputs...>& inputs,
                                      const stl::tuple<Outputs...>& outputs, Count count,
                                      int64_t maximum, const Op& op) {
  constexpr flat_types types =
      Compact ? flat_types{}
              : detail::describe_types(type_list<Inputs...>{}, type_list<Outputs...>{});
  device_facts device{};
  flat_plan plan{};
  if (status opened = launcher.open(device); !opened.ok()) {
    return opened;
  }
  if (status planned =
          plan_flat(plan, types, facts, sizeof...(Inputs), sizeof...(Inputs) + sizeof...(Outputs),
                    maximum, device, launcher.choices);
      !planned.ok()) {
    return planned;
  }
  if constexpr (types.can_shift) {
    if (plan.path == route::shifted) {
      return detail::launch_route<route::shifted>(launcher, plan, inputs, outputs, count, op);
    }
  }
  if constexpr (types.can_direct && types.can_stage) {
    if (plan.path == route::staged) {
      return detail::launch_route<route::staged>(launcher, plan, inputs, outputs, count, op);
    }
  }
  constexpr route usual = types.can_direct  ? route::direct
                          : types.can_stage ? route::staged
                                            : route::plain;
  return detail::launch_route<usual>(launcher, plan, inputs, outputs, count, op);
}

LOCKSTEP_ANY_CALLEE
template <bool Compact, class Executor, class Inputs, class Outputs, class Count, class Op,
          size_t... N, size_t... M>
LOCKSTEP_LAUNCHING status run_flat([[maybe_unused]] Executor& executor, const Inputs& inputs,
                                   const Outputs& outputs, Count count, const Op& op,
                                   stl::index_sequence<N...>, stl::index_sequence<M...>) {
  constexpr int input_count = sizeof...(N);
  constexpr int total = sizeof...(N) + sizeof...(M);
  const operand_facts facts[size_t{total + 1}] = {detail::facts_of(stl::get<N>(inputs))...,
                                                  detail::facts_of(stl::get<M>(outputs))...};
  const int64_t maximum = detail::maximum_of(count);

  status checked = check_flat(facts, input_count, total, maximum);
  if constexpr (is_device_count<Count>) {
    if (checked.ok() && maximum > 0) {
      checked = check_count(detail::facts_of_memory(operand_kind::single, count.pointer), facts,
                            input_count, total, maximum);
    }
  }
  if (!checked.ok() || maximum == 0) {
    return checked;
  }
  if constexpr (is_host<Executor>) {
    detail::run_flat_on_host(detail::read_count(count), inputs, outputs, op);
    return {};
  } else {
    return detail::launch_flat<Compact>(executor, facts, inputs, outputs, count, maximum, op);
  }
}

/// Where every flat entry point leads.
LOCKSTEP_ANY_CALLEE
template <bool Compact, class Inputs, class Outputs, class Count, class Op, class Where>
LOCKSTEP_LAUNCHING status transform_flat(const Inputs& given_inputs, const Outputs& given_outputs,
                                         Count count, const Op& op, Where& where) {
  const auto& inputs = detail::as_tuple(given_inputs);
  const auto& outputs = detail::as_tuple(given_outputs);
  auto executor = detail::executor_for(where);
  if constexpr (is_somewhere<decltype(executor)> &&
                detail::check_flat_types(decltype(&inputs){}, decltype(&outputs){})) {
    return detail::run_flat<Compact>(
        executor, lockstep::tuple_transform(to_flat_input{}, inputs),
        lockstep::tuple_transform(unwrapping<is_guarded<Op>>{}, outputs),
        detail::to_flat_count(count), op, indices_of<decltype(inputs)>(),
        indices_of<decltype(outputs)>());
  } else {
    return {};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_FLAT_HPP
