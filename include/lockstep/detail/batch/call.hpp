// A batch from its operands to its launches, with the table in kernel parameters.
#ifndef LOCKSTEP_DETAIL_BATCH_CALL_HPP
#define LOCKSTEP_DETAIL_BATCH_CALL_HPP

#include "../operand/member_view.hpp"
#include "../operand/per_array.hpp"
#include "../operand/pointer_list.hpp"
#include "../operand/shaped_total.hpp"
#include "common.hpp"
#include "overlap.hpp"
#include "runner.hpp"
#include "table.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Operands>
struct batch_types;

template <int Inputs, class Slots, class... Operands>
struct batch_types<operand_list<Inputs, Slots, Operands...>> {
  /// The operands as the kernel gets them.
  using placed = operands_of<Inputs, decltype(stl::declval<Operands>().placed({}))...>;
  static constexpr flat_types types = detail::types_of<placed>();
  static constexpr bool numbered =
      placed::reduces_each ||
      operand_list<Inputs, Slots, Operands...>::template has<strided_facts>();
  static constexpr bool has_common = numbered || placed::reduces;
  static constexpr int most_record_words = (2 + ... + divide_up(Operands::entry_bytes, 8));
};

inline namespace LOCKSTEP_PER_BUILD {

/// A batch on its way from the checks to the plan.
template <class Operands, class Size>
struct batch_job {
  using known = batch_types<Operands>;
  static constexpr int K = Operands::slot_count;

  const Operands& operands;
  fact_sheet<batch_facts, K> facts = operands.template describe<batch_facts>();
  batch_list<K, Size> list;
  stl::conditional_t<known::has_common, common_operands<K>, nothing> common;
  batch_totals totals{};
  status checked = check();
  table_writer<K, Size> writer{list, totals};
  batch_plan plan{totals.size_bits == 0};
  device_facts device{};

  batch_job(const Operands& all, const Size* sizes, int64_t members)
      : operands(all), list(facts.of, Operands::inputs, sizes, members, known::types.packet_items,
                            known::numbered) {}

  [[nodiscard]] bool has_work() const {
    return checked.ok() && (Operands::reduces || !plan.hollow);
  }

  /// For a batch that has work.
  template <class Executor>
  status make_plan(Executor& executor) {
    status result = executor.open(device);
    if constexpr (known::has_common) {
      result = result.ok() ? common.check_memory(device.ordinal) : result;
    }
    for (int k = 0; k < K && result.ok(); ++k) {
      if (is_common(k)) {
        result = check_reach(facts.of[k].address, device, name_of(k, Operands::inputs));
      }
    }
    return result.ok() && totals.records > 0
               ? plan_batch(plan, known::types, totals, device, Operands::reduces)
               : result;
  }

  /// For a table that starts with member `first`.
  [[nodiscard]] auto placed(int64_t first = 0) const {
    return operands.template map<operand_list>([this, first](const auto& operand, int slot) {
      return operand.placed({0, writer.field(slot), first});
    });
  }

private:
  /// Whether the batch touches operand k, and no member has one of its own.
  [[nodiscard]] bool is_common(int k) const {
    if constexpr (known::has_common) {
      if (facts.of[k].picks == reach::total) {
        return common.span(k).high > 0;
      }
    }
    return facts.of[k].picks == reach::one_element && !plan.hollow;
  }

  status check() {
    status result = check_array_count(list.members);
    if constexpr (known::has_common) {
      result = result.ok()
                   ? common.check(operands.template describe<strided_facts>().all(), list.members)
                   : result;
      result = result.ok() ? detail::check_batch(list, totals) : result;
      return result.ok() ? common.check_against(list) : result;
    } else {
      return result.ok() ? detail::check_batch(list, totals) : result;
    }
  }
};

/// Runs the batch in as many launches as tables of `Words` words take, or in one that is empty.
template <bool Compact, int Words, class Executor, class Batch, class Op>
status run_in_tables(Executor& executor, const Batch& batch, const Op& op) {
  const auto tables = [&](const auto& run) {
    batch_map<uint64_t[size_t{Words + 1}]> map{};
    const int capacity = Words / batch.writer.record_words();
    status result;
    int64_t next = 0;
    int64_t left = batch.totals.records;
    do {
      const int64_t first = next;
      const int64_t tiles =
          left > 0 ? batch.writer.write(map, map.table, capacity, next, batch.plan) : 0;
      left -= map.members;
      result = run(batch.placed(first), map, tiles, turn{first == 0, left == 0});
    } while (left > 0 && result.ok());
    return result;
  };
  return detail::run_tables<Compact>(executor, batch.device, batch.placed(), batch.plan, op,
                                     tables);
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
                                static_cast<int>(alignof(Op)) -
                                (Operands::reduces ? size_of<finishing_map<nothing>> + 32 : 0)) /
                               8;
    constexpr int short_words = Compact ? long_words : smaller(long_words, short_table_words);
    static_assert(long_words >= known::most_record_words,
                  "lockstep: the op is too large to share a kernel's parameters with a batch");

    batch_job<Operands, Size> batch(operands, sizes, members);
    if (!batch.has_work()) {
      return batch.checked;
    }
    if (status apart = detail::check_members_apart_quickly(batch.list, batch.totals); !apart.ok()) {
      return apart;
    }
    if constexpr (Operands::reduces) {
      if (status checked = batch.common.check_workspace(batch.list, detail::scratch_span(executor));
          !checked.ok()) {
        return checked;
      }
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
