// A batch from its operands to its launches, with the table in kernel parameters.
#ifndef LOCKSTEP_DETAIL_LAUNCH_BATCH_HPP
#define LOCKSTEP_DETAIL_LAUNCH_BATCH_HPP

#include "../kernel/batch_policy.hpp"
#include "../plan/batch.hpp"
#include "flat.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Operand>
inline constexpr bool is_pointer_list =
    stl::is_pointer_v<Operand> && stl::is_pointer_v<stl::remove_pointer_t<Operand>> &&
    is_iterator<plain<stl::remove_pointer_t<Operand>>>;

template <class Operand>
inline constexpr bool is_per_array = false;
template <class T>
inline constexpr bool is_per_array<per_array<T>> = true;

template <class Operand>
inline constexpr int entry_bytes = is_pointer_list<Operand> ? size_of<void*> : 0;
template <class T>
inline constexpr int entry_bytes<per_array<T>> = size_of<T>;

template <class Operand>
inline constexpr bool fits_in_row = true;
template <class T>
inline constexpr bool fits_in_row<per_array<T>> = travels_as_bytes<T>;

template <class Operand>
batch_facts batch_facts_of(const Operand& operand) {
  if constexpr (is_pointer_list<Operand>) {
    return {detail::facts_of(plain<decltype(*operand)>{}), static_cast<const void*>(operand),
            entry_bytes<Operand>};
  } else if constexpr (is_per_array<Operand>) {
    return {{}, static_cast<const void*>(operand.values), entry_bytes<Operand>};
  } else {
    return {detail::facts_of(operand)};
  }
}

/// An operand as the kernel gets it.
template <bool Output, class Operand>
auto in_row([[maybe_unused]] const Operand& operand, [[maybe_unused]] batch_field field) {
  if constexpr (is_pointer_list<Operand>) {
    using T = stl::remove_reference_t<decltype(**operand)>;
    return member_array<stl::conditional_t<Output, T, const T>>{field};
  } else if constexpr (is_per_array<Operand>) {
    return member_value<plain<decltype(*operand.values)>>{field};
  } else {
    return operand;
  }
}

template <class... Inputs, class... Outputs>
constexpr bool check_batch_types(const stl::tuple<Inputs...>* /*inputs*/,
                                 const stl::tuple<Outputs...>* /*outputs*/) {
  constexpr bool inputs =
      ((is_pointer_list<Inputs> || is_per_array<Inputs> || is_common_input<Inputs>) && ...);
  constexpr bool outputs = ((is_pointer_list<Outputs> || stl::is_same_v<Outputs, discard>) && ...);
  constexpr bool writable = !(is_read_only<plain<stl::remove_pointer_t<Outputs>>>() || ...);
  constexpr bool values = (fits_in_row<Inputs> && ...);
  constexpr bool listed = check_lists<Inputs..., Outputs...>();
  static_assert(
      inputs || !listed,
      "lockstep: a batch input must be a host array of pointers, per_array, position or scalar");
  static_assert(outputs || !listed,
                "lockstep: a batch output must be a host array of pointers or discard");
  static_assert(writable, "lockstep: an output is const");
  static_assert(values,
                "lockstep: a per_array value must be trivially copyable, of at most 64 bytes");
  return inputs && outputs && writable && values;
}

/// A batch's operands as the caller gives them (Inputs, Outputs) and as the kernel gets them.
template <class Inputs, class Outputs, class = decltype(indices_of<Inputs>()),
          class = decltype(indices_of<Outputs>())>
struct batch_operands;

template <class... Inputs, class... Outputs, size_t... N, size_t... M>
struct batch_operands<stl::tuple<Inputs...>, stl::tuple<Outputs...>, stl::index_sequence<N...>,
                      stl::index_sequence<M...>> {
  static constexpr int input_count = sizeof...(N);
  static constexpr int K = sizeof...(N) + sizeof...(M);
  static constexpr int most_row_words = 2 + (0 + ... + divide_up(entry_bytes<Inputs>, 8)) +
                                        (0 + ... + divide_up(entry_bytes<Outputs>, 8));

  using kernel_inputs = stl::tuple<decltype(detail::in_row<false>(stl::declval<Inputs>(), {}))...>;
  using kernel_outputs = stl::tuple<decltype(detail::in_row<true>(stl::declval<Outputs>(), {}))...>;
  template <route Path>
  using policy = batch_policy<Path, kernel_inputs, kernel_outputs>;
  static constexpr flat_types types = policy<route::direct>::types;

  kernel_inputs inputs;
  kernel_outputs outputs;

  /// Checks the batch, then calls `then(list, operands)`.
  template <class Size, class Then>
  static status describe([[maybe_unused]] const stl::tuple<Inputs...>& given_inputs,
                         [[maybe_unused]] const stl::tuple<Outputs...>& given_outputs,
                         const Size* sizes, int64_t members, const Then& then) {
    const batch_facts facts[size_t{K + 1}] = {
        detail::batch_facts_of(stl::get<N>(given_inputs))...,
        detail::batch_facts_of(stl::get<M>(given_outputs))...};
    batch_list<K, Size> list(facts, input_count, sizes, members, types);
    if (status checked = list.check(); !checked.ok()) {
      return checked;
    }
    return then(
        list, batch_operands{
                  kernel_inputs{detail::in_row<false>(stl::get<N>(given_inputs), list.field(N))...},
                  kernel_outputs{detail::in_row<true>(stl::get<M>(given_outputs),
                                                      list.field(input_count + M))...}});
  }

  /// The operands of one member's flat call on the CPU.
  auto inputs_at([[maybe_unused]] const uint64_t* row) const {
    return stl::make_tuple(from_row(stl::get<N>(inputs), row)...);
  }
  auto outputs_at([[maybe_unused]] const uint64_t* row) const {
    return stl::make_tuple(from_row(stl::get<M>(outputs), row)...);
  }

private:
  template <class Operand>
  static auto from_row(Operand operand, const uint64_t* row) {
    return detail::resolve(operand, row);
  }

  template <class T>
  static repeated<T> from_row(member_value<T> operand, const uint64_t* row) {
    alignas(T) char bytes[sizeof(T)];
    std::memcpy(bytes, row + operand.field.offset / 8, sizeof(T));
    return {*reinterpret_cast<const T*>(bytes)};
  }
};

inline namespace LOCKSTEP_PER_BUILD {

/// Plans a checked batch that has rows, and says which memory it will run on.
template <class Executor, class List>
status plan_batch(Executor& executor, const List& list, batch_plan& plan, device_facts& device) {
  const status opened = detail::open(executor, device);
  return opened.ok() ? list.plan(plan, device) : opened;
}

/// Runs the rows of one table.
template <class Executor, class Operands, class Table, class Op>
status run_table([[maybe_unused]] Executor& executor, const Operands& operands,
                 [[maybe_unused]] const batch_plan& plan, const batch_map<Table>& map,
                 [[maybe_unused]] int64_t tiles, const Op& op) {
  if constexpr (is_host<Executor>) {
    for (int member = 0; member < map.members; ++member) {
      const uint64_t* row = &map.table[member * map.row_words];
      detail::run_flat_on_host(static_cast<int64_t>(map.size.read(row)), operands.inputs_at(row),
                               operands.outputs_at(row), op);
    }
    return {};
  } else {
    const grid shape{tiles, plan.threads};
    if constexpr (Operands::types.can_stage && Operands::types.can_direct) {
      if (plan.path == route::staged) {
        return executor.template launch<typename Operands::template policy<route::staged>>(
            shape, map, operands.inputs, operands.outputs, op);
      }
    }
    constexpr route usual = Operands::types.can_direct ? route::direct : route::staged;
    return executor.template launch<typename Operands::template policy<usual>>(
        shape, map, operands.inputs, operands.outputs, op);
  }
}

/// Runs the batch in as many launches as tables of `Words` words take.
template <int Words, class Executor, class Operands, class List, class Op>
status run_in_tables(Executor& executor, const Operands& operands, const List& list,
                     const batch_plan& plan, const Op& op) {
  batch_map<uint64_t[size_t{Words + 1}]> map{};
  status result;
  for (int64_t next = 0; next < list.members() && result.ok();) {
    if (const int64_t tiles = list.write_rows(map, map.table, Words / list.row_words(), next, plan);
        tiles > 0) {
      result = detail::run_table(executor, operands, plan, map, tiles, op);
    }
  }
  return result;
}

template <class Inputs, class Outputs, class Size, class Op, class Where>
status transform_members(const Inputs& given_inputs, const Outputs& given_outputs,
                         const Size* sizes, int64_t members, const Op& op, Where& where) {
  const auto& inputs = detail::as_tuple(given_inputs);
  const auto& outputs = detail::as_tuple(given_outputs);
  auto executor = detail::untuned_executor_for(where);
  if constexpr (is_somewhere<decltype(executor)> &&
                detail::check_batch_types(decltype(&inputs){}, decltype(&outputs){})) {
    using operands_type = batch_operands<plain<decltype(inputs)>, plain<decltype(outputs)>>;
    // A kernel takes 32764 bytes of parameters, but a launch costs the host more for each of them,
    // so short lists use a second size.
    constexpr int long_words =
        (32764 - size_of<Op> - size_of<operands_type> - 80 - static_cast<int>(alignof(Op))) / 8;
    constexpr int short_words = smaller(long_words, 480);
    static_assert(long_words >= operands_type::most_row_words,
                  "lockstep: the op is too large to share a kernel's parameters with a batch");

    return operands_type::describe(
        inputs, outputs, sizes, members, [&](const auto& list, const operands_type& operands) {
          batch_plan plan{};
          device_facts device{};
          if (list.rows() == 0) {
            return status{};
          }
          if (status planned = detail::plan_batch(executor, list, plan, device); !planned.ok()) {
            return planned;
          }
          return list.rows() <= short_words / list.row_words()
                     ? detail::run_in_tables<short_words>(executor, operands, list, plan, op)
                     : detail::run_in_tables<long_words>(executor, operands, list, plan, op);
        });
  } else {
    return {};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_BATCH_HPP
