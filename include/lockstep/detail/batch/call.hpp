// A batch from its operands to its launches, with the table in kernel parameters.
#ifndef LOCKSTEP_DETAIL_BATCH_CALL_HPP
#define LOCKSTEP_DETAIL_BATCH_CALL_HPP

#include "../flat/call.hpp"
#include "../operand/per_array.hpp"
#include "../operand/pointer_list.hpp"
#include "table.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Once a block has its member, it is a flat call. But a table's tiles have one length, whichever
/// kernel runs them.
template <route Path, class Operands>
struct batch_policy : run_policy<Path, Operands> {
  static constexpr bool loops = true;
};

template <class Operand>
constexpr int entry_words() {
  if constexpr (stl::is_same_v<decltype(stl::declval<Operand>().facts()), batch_facts>) {
    return divide_up(Operand::entry_bytes, 8);
  } else {
    return 0;
  }
}

template <class Operands>
struct batch_types;

template <int Inputs, class Slots, class... Operands>
struct batch_types<operand_list<Inputs, Slots, Operands...>> {
  /// The operands as the kernel gets them.
  using placed = list_of<Inputs, decltype(stl::declval<Operands>().placed({}))...>;
  static constexpr flat_types types = detail::types_of<placed>();
  static constexpr int most_record_words = (2 + ... + detail::entry_words<Operands>());
};

inline namespace LOCKSTEP_PER_BUILD {

/// A batch on its way from the checks to the plan.
template <class Operands, class Size>
struct batch_job {
  const Operands& operands;
  const Size* sizes;
  int64_t members;

  stl::array<batch_facts, size_t{Operands::total}> facts =
      operands.template describe<batch_facts>();
  batch_list<Operands::total, Size> list{facts.data(), Operands::inputs, sizes, members,
                                         batch_types<Operands>::types.packet_items};
  batch_totals totals{};
  status checked = detail::check_batch(list, totals);
  table_writer<Operands::total, Size> writer{list, totals};
  batch_plan plan{};
  device_facts device{};

  /// For a batch that has passed its checks and has items.
  template <class Executor>
  status make_plan(Executor& executor) {
    const status opened = executor.open(device);
    return opened.ok() ? plan_batch(plan, batch_types<Operands>::types, totals, device) : opened;
  }

  [[nodiscard]] auto placed() const {
    return operands.map(
        [this](const auto& operand, int slot) { return operand.placed({0, writer.field(slot)}); });
  }
};

/// Runs the members of one table.
template <bool Compact, class Executor, class Operands, class Table, class Op>
status run_table([[maybe_unused]] Executor& executor, const Operands& operands,
                 [[maybe_unused]] const batch_plan& plan, const batch_map<Table>& map,
                 [[maybe_unused]] int64_t tiles, const Op& op) {
  if constexpr (is_host<Executor>) {
    for (int member = 0; member < map.members; ++member) {
      const uint64_t* record = &map.table[member * map.record_words];
      detail::run_on_host(static_cast<int64_t>(map.size.read(record)),
                          detail::sequences_of(operands, {record}), op);
    }
    return {};
  } else {
    return detail::launch_route<Compact, batch_policy, route::direct, route::staged>(
        executor, tiling<const batch_map<Table>&>{plan.path, {tiles, plan.threads}, map}, operands,
        op);
  }
}

/// Runs the batch in as many launches as tables of `Words` words take.
template <bool Compact, int Words, class Executor, class Batch, class Op>
status run_in_tables(Executor& executor, const Batch& batch, const Op& op) {
  batch_map<uint64_t[size_t{Words + 1}]> map{};
  const int capacity = Words / batch.writer.record_words();
  status result;
  for (int64_t next = 0; next < batch.members && result.ok();) {
    if (const int64_t tiles = batch.writer.write(map, map.table, capacity, next, batch.plan);
        tiles > 0) {
      result = detail::run_table<Compact>(executor, batch.placed(), batch.plan, map, tiles, op);
    }
  }
  return result;
}

template <class Size>
struct batch_call : call_of<family::batched> {
  const Size* sizes;
  int64_t members;

  template <bool Compact, class Executor, class Operands, class Op>
  status run(Executor& executor, const Operands& operands, const Op& op) const {
    using known = batch_types<Operands>;
    // A kernel takes 32764 bytes of parameters. Short lists have a second kernel that takes fewer.
    constexpr int long_words = (32764 - size_of<Op> - size_of<typename known::placed> - 80 -
                                static_cast<int>(alignof(Op))) /
                               8;
    constexpr int short_words = Compact ? long_words : smaller(long_words, short_table_words);
    static_assert(long_words >= known::most_record_words,
                  "lockstep: the op is too large to share a kernel's parameters with a batch");

    batch_job<Operands, Size> batch{operands, sizes, members};
    if (!batch.checked.ok() || batch.totals.records == 0) {
      return batch.checked;
    }
    if (status planned = batch.make_plan(executor); !planned.ok()) {
      return planned;
    }
    return batch.totals.records <= short_words / batch.writer.record_words()
               ? detail::run_in_tables<Compact, short_words>(executor, batch, op)
               : detail::run_in_tables<Compact, long_words>(executor, batch, op);
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_CALL_HPP
