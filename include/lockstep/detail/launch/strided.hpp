// A strided call from its operands to its launches: check, simplify, plan, launch.
#ifndef LOCKSTEP_DETAIL_LAUNCH_STRIDED_HPP
#define LOCKSTEP_DETAIL_LAUNCH_STRIDED_HPP

#include "../kernel/strided_policy.hpp"
#include "../mdspans.hpp"
#include "../plan/strided.hpp"
#include "flat.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T>
inline constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<view<T>> = true;

template <class T>
inline constexpr bool is_accessed = false;
template <class Iterator>
inline constexpr bool is_accessed<accessed_view<Iterator>> = true;

template <class T>
inline constexpr bool is_tensor = is_view<T> || compiles<strided_mdspan, T>;

template <class Operand>
strided_facts strided_facts_of(const Operand& operand) {
  if constexpr (is_view<Operand> || is_accessed<Operand>) {
    return {detail::facts_of(operand.data()), &view_access::layout_of(operand)};
  } else if constexpr (stl::is_same_v<Operand, coordinate>) {
    return {detail::facts_of(position{}), nullptr, true, operand.axis};
  } else {
    return {detail::facts_of(operand)};
  }
}

template <class Operand>
inline constexpr bool is_index =
    stl::is_same_v<Operand, position> || stl::is_same_v<Operand, coordinate>;

/// The operand of a flat call that starts at `origin`.
template <bool Output, class Operand>
auto flat_from(const Operand& operand, [[maybe_unused]] int64_t origin) {
  if constexpr (is_view<Operand> && Output) {
    return operand.data() + origin;
  } else if constexpr (is_view<Operand>) {
    return to_flat_input{}(operand.data() + origin);
  } else if constexpr (is_accessed<Operand>) {
    auto moved = operand.origin;
    moved.first += origin;
    return moved;
  } else if constexpr (is_index<Operand>) {
    return position{origin};
  } else {
    return operand;
  }
}

/// A flat operand with a step, for one row on the CPU.
template <class It>
struct stepping {
  It first;
  int64_t step;
  auto& operator*() const { return *first; }
  auto& operator[](int64_t i) const { return first[i * step]; }
};

struct stepping_index {
  int64_t first;
  int64_t step;
  int64_t operator*() const { return first; }
  int64_t operator[](int64_t i) const { return first + i * step; }
};

template <class Flat>
auto with_step(Flat flat, [[maybe_unused]] int64_t step) {
  if constexpr (is_iterator<Flat>) {
    return stepping<Flat>{flat, step};
  } else if constexpr (stl::is_same_v<Flat, position>) {
    return stepping_index{flat.start, step};
  } else {
    return flat;
  }
}

template <int Slot, class Flat>
auto with_slot(Flat flat) {
  if constexpr (is_iterator<Flat>) {
    return strided_array<Flat, Slot>{flat};
  } else if constexpr (stl::is_same_v<Flat, position>) {
    return strided_index<Slot>{flat.start};
  } else {
    return flat;
  }
}

template <class Output>
constexpr bool is_const_tensor() {
  if constexpr (is_view<Output>) {
    return is_read_only<decltype(stl::declval<Output>().data())>();
  } else if constexpr (is_tensor<Output>) {
    return stl::is_const_v<typename Output::element_type>;
  } else {
    return false;
  }
}

template <class... Inputs, class... Outputs>
constexpr bool check_strided_types(const stl::tuple<Inputs...>* /*inputs*/,
                                   const stl::tuple<Outputs...>* /*outputs*/) {
  constexpr bool inputs = ((is_tensor<Inputs> || is_index<Inputs> || is_scalar<Inputs>) && ...);
  constexpr bool outputs = ((is_tensor<Outputs> || stl::is_same_v<Outputs, discard>) && ...);
  constexpr bool writable = !(is_const_tensor<Outputs>() || ...);
  constexpr bool shaped = (is_tensor<Inputs> || ...) || (is_tensor<Outputs> || ...);
  constexpr bool accessible =
      (has_usable_accessor<Inputs>() && ...) && (has_usable_accessor<Outputs>() && ...);
  constexpr bool listed = check_lists<Inputs..., Outputs...>();
  static_assert(accessible,
                "lockstep: an mdspan's accessor must turn an element_type* into an element_type&");
  static_assert(
      inputs || !listed,
      "lockstep: a strided input must be a view, a strided mdspan, position, coordinate or scalar");
  static_assert(outputs || !listed,
                "lockstep: a strided output must be a view, a strided mdspan or discard");
  static_assert(writable, "lockstep: an output is const");
  static_assert(shaped || !inputs || !outputs,
                "lockstep: a strided call needs a view to give it a shape");
  return inputs && outputs && writable && shaped && accessible;
}

inline namespace LOCKSTEP_PER_BUILD {

template <class Inputs, class Outputs, class = decltype(indices_of<Inputs>()),
          class = decltype(indices_of<Outputs>())>
class strided_call;

template <class Inputs, class Outputs, size_t... N, size_t... M>
class strided_call<Inputs, Outputs, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr int input_count = sizeof...(N);
  static constexpr int K = sizeof...(N) + sizeof...(M);

public:
  strided_call(const Inputs& inputs, const Outputs& outputs)
      : inputs_(inputs), outputs_(outputs),
        facts_{detail::strided_facts_of(stl::get<N>(inputs))...,
               detail::strided_facts_of(stl::get<M>(outputs))...} {}

  template <class Executor, class Op>
  status run(Executor& executor, const Op& op) const {
    box<K> space;
    status result = make_box(space, facts_, input_count);
    if (!result.ok() || space.count == 0) {
      return result;
    }
    device_facts device{};
    result = detail::open(executor, device);
    if (result.ok()) {
      result = check_location(facts_, input_count, K, device.ordinal);
    }
    if (!result.ok()) {
      return result;
    }
    if (is_flat(space, facts_)) {
      return detail::run_flat<false>(executor, stl::make_tuple(input<N>(space.origins)...),
                                     stl::make_tuple(output<M>(space.origins)...), space.count, op,
                                     stl::index_sequence<N...>{}, stl::index_sequence<M...>{});
    }
    if constexpr (is_host<Executor>) {
      detail::for_ranges(space.count, true, [&](int64_t begin, int64_t end) {
        run_rows_on_host(space, begin, end, op);
      });
    } else {
      space.for_each_narrow_part([&](const box<K>& part) {
        result = launch(executor, device, part, op, detail::with_slot<N>(input<N>(part.origins))...,
                        detail::with_slot<input_count + M>(output<M>(part.origins))...);
        return result.ok();
      });
    }
    return result;
  }

private:
  template <size_t At>
  auto input(const int64_t* origins) const {
    return detail::flat_from<false>(stl::get<At>(inputs_), origins[At]);
  }

  template <size_t At>
  auto output(const int64_t* origins) const {
    return detail::flat_from<true>(stl::get<At>(outputs_), origins[input_count + At]);
  }

  template <class Launcher, class Op, class... Operands>
  status launch(Launcher& launcher, const device_facts& device, const box<K>& part, const Op& op,
                Operands... operands) const {
    const stl::tuple<Operands...> all{operands...};
    const auto inputs = stl::make_tuple(stl::get<N>(all)...);
    const auto outputs = stl::make_tuple(stl::get<input_count + M>(all)...);
    using rows = strided_policy<false, Operands...>;
    using patches = strided_policy<true, Operands...>;

    const bool movable[] = {(strided_size<Operands> > 0)...};
    strided_planner<K> planner(part, facts_, movable, input_count, rows::packet_items, device);
    if constexpr (patches::shared_bytes > 0) {
      if (planner.choose_patches()) {
        patch_map<K> map{};
        const grid shape = planner.plan(map);
        return launcher.template launch<patches>(shape, map, inputs, outputs, op);
      }
    }
    rows_map<K> map{};
    const grid shape = planner.plan(map);
    return launcher.template launch<rows>(shape, map, inputs, outputs, op);
  }

  /// Runs items `begin` to `end` as flat loops, one for each row.
  template <class Op>
  void run_rows_on_host(const box<K>& space, int64_t begin, int64_t end, const Op& op) const {
    const int64_t length = space.extents[0];
    for (int64_t row = begin / length; row * length < end; ++row) {
      int64_t origins[size_t{K}];
      for (int k = 0; k < K; ++k) {
        origins[k] = space.origins[k];
      }
      int64_t rest = row;
      for (int axis = 1; axis < space.rank; ++axis) {
        for (int k = 0; k < K; ++k) {
          origins[k] += rest % space.extents[axis] * space.strides[k][axis];
        }
        rest /= space.extents[axis];
      }
      detail::run_items_on_host(
          larger<int64_t>(begin - row * length, 0), smaller(end - row * length, length),
          stl::make_tuple(detail::with_step(input<N>(origins), space.strides[N][0])...),
          stl::make_tuple(
              detail::with_step(output<M>(origins), space.strides[input_count + M][0])...),
          op);
    }
  }

  const Inputs& inputs_;
  const Outputs& outputs_;
  strided_facts facts_[size_t{K}];
};

template <class Inputs, class Outputs, class Op, class Where>
status transform_tensors(const Inputs& given_inputs, const Outputs& given_outputs, const Op& op,
                         Where& where) {
  const auto& inputs = detail::as_tuple(given_inputs);
  const auto& outputs = detail::as_tuple(given_outputs);
  auto executor = detail::untuned_executor_for(where);
  if constexpr (is_somewhere<decltype(executor)> &&
                detail::check_strided_types(decltype(&inputs){}, decltype(&outputs){})) {
    const as_view<is_host<decltype(executor)>> to_view;
    const auto input_views = lockstep::tuple_transform(to_view, inputs);
    const auto output_views = lockstep::tuple_transform(to_view, outputs);
    return strided_call<plain<decltype(input_views)>, plain<decltype(output_views)>>(input_views,
                                                                                     output_views)
        .run(executor, op);
  } else {
    return {};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_STRIDED_HPP
