// A batch whose table is written once, into the caller's storage.
#ifndef LOCKSTEP_DETAIL_BATCH_PREPARED_HPP
#define LOCKSTEP_DETAIL_BATCH_PREPARED_HPP

#include "call.hpp"

#include <optional>

LOCKSTEP_BEGIN
namespace detail {

/// The operands of a batch, for the tuples of its inputs and outputs.
template <class Inputs, class Outputs>
using batch_operands = decltype(detail::adopt_all<call_of<family::batched>, false, false>(
    stl::declval<Inputs>(), stl::declval<Outputs>(), indices_of<Inputs>(), indices_of<Outputs>()));

/// An optional that can be assigned even if its value cannot, as one with a lambda.
template <class T>
struct reassignable : std::optional<T> {
  reassignable() = default;
  reassignable(const reassignable&) = default;
  reassignable& operator=(const reassignable& other) {
    if (const std::optional<T> copy = other) {
      this->emplace(*copy);
    } else {
      this->reset();
    }
    return *this;
  }
};

template <class Operands>
struct stored_batch {
  using placed = typename batch_types<Operands>::placed;
  int memory = any_memory;
  int64_t tiles = 0;
  batch_plan plan{};
  batch_map<const uint64_t*> map{};
  /// What a workspace is checked against: the bytes of the common operands, and of the table.
  byte_span spans[size_t{Operands::slot_count + 1}] = {};
  /// Empty until the batch is prepared.
  stl::conditional_t<stl::is_copy_assignable_v<placed>, std::optional<placed>, reassignable<placed>>
      operands;
};

/// Carries part of a table as a kernel parameter. Unlike a copy from the host, that never waits and
/// can be captured.
struct table_part {
  static constexpr int64_t capacity = 1024;
  uint64_t words[capacity];
  LOCKSTEP_HOST_DEVICE uint64_t operator()(int64_t i) const { return words[i]; }
};

inline status check_storage(const void* storage, size_t bytes, int64_t words) {
  if (words > 0x7fff'ffff) {
    return refusal("the batch has too many arrays to prepare");
  }
  if (storage == nullptr || detail::misalignment(storage, 8) != 0) {
    return refusal("the storage is a null pointer, or not aligned to 8 bytes");
  }
  return bytes / 8 < static_cast<size_t>(words)
             ? refusal("the storage is too small: this batch needs ", 8 * words, " bytes")
             : status{};
}

inline namespace LOCKSTEP_PER_BUILD {

template <class Executor>
status upload(Executor& executor, const device_facts& device, uint64_t* to, const uint64_t* from,
              int64_t words) {
  status result;
  table_part part{};
  for (int64_t done = 0; done < words && result.ok(); done += table_part::capacity) {
    const int64_t count = smaller(words - done, table_part::capacity);
    std::memcpy(part.words, from + done, static_cast<size_t>(count) * sizeof(uint64_t));
    const operands_of<1, position_operand, array_operand<uint64_t, true>> operands{
        {}, {{{}, to + done}}};
    result = detail::run_flat<true>(executor, device, operands, count, part);
  }
  return result;
}

/// Preparing is a call without an op.
template <class Stored, class Size>
struct preparing_call : call_of<family::batched> {
  const Size* sizes;
  int64_t members;
  Stored& stored;
  void* storage;
  size_t bytes;

  template <bool Compact, class Executor, class Operands>
  status run(Executor& executor, const Operands& operands, nothing /*op*/) const {
    batch_job<Operands, Size> batch(operands, sizes, members);
    stored.operands.reset();
    stored.tiles = 0;
    stored.map = {};
    status result = batch.checked;
    if (batch.has_work()) {
      result = batch.totals.records > 0 ? store(executor, batch) : batch.make_plan(executor);
    }
    if (result.ok()) {
      stored.plan = batch.plan;
      stored.memory = batch.device.ordinal;
      stored.operands.emplace(batch.placed());
      if constexpr (Operands::reduces) {
        for (int k = 0; k < Operands::slot_count; ++k) {
          stored.spans[k] = batch.common.span(k);
        }
      }
    }
    return result;
  }

  template <class Executor, class Batch>
  status store(Executor& executor, Batch& batch) const {
    const int64_t records = batch.totals.records;
    const int64_t words = records * (batch.writer.record_words() + 1);
    status result = check_storage(storage, bytes, words);
    const byte_span table_bytes{detail::address_of(storage),
                                detail::address_of(storage) + static_cast<uint64_t>(8 * words)};
    stored.spans[Batch::K] = table_bytes;
    if constexpr (Batch::known::has_common) {
      result = result.ok() ? batch.common.check_storage(table_bytes) : result;
    }
    if (result.ok()) {
      result = detail::check_members_apart(batch.list, records, table_bytes);
    }
    if (result.ok()) {
      result = batch.make_plan(executor);
    }
    if (!result.ok()) {
      return result;
    }
    const std::unique_ptr<uint64_t[]> table = try_allocate<uint64_t>(words);
    if (!table) {
      return out_of_host_memory();
    }
    int64_t next = 0;
    stored.tiles = batch.writer.write(stored.map, table.get(), records, next, batch.plan);
    detail::write_hints(stored.map, table.get(), stored.tiles);
    stored.map.table = static_cast<const uint64_t*>(storage);
    return detail::upload(executor, batch.device, static_cast<uint64_t*>(storage), table.get(),
                          words);
  }
};

/// Running a prepared batch is a call that is given no operands.
template <class Operands>
struct prepared_call : call_of<family::batched> {
  const stored_batch<Operands>& stored;

  template <bool Compact, class Executor, class Op>
  status run(Executor& executor, operands_of<0> /*none*/, const Op& op) const {
    if (!stored.operands) {
      return refusal("the batch has not been prepared");
    }
    if constexpr (Operands::reduces) {
      const byte_span scratch = detail::scratch_span(executor);
      const status checked =
          stored.tiles > 0 && scratch.meets(stored.spans[Operands::slot_count])
              ? refusal("the workspace overlaps the storage")
              : detail::check_scratch(
                    scratch, roster<operand_facts>{nullptr, Operands::inputs, Operands::slot_count},
                    [this](int k) { return stored.spans[k]; });
      if (!checked.ok()) {
        return checked;
      }
    } else if (stored.plan.hollow) {
      return {};
    }
    device_facts device{};
    if (status opened = executor.open(device); !opened.ok()) {
      return opened;
    }
    if (device.ordinal != stored.memory) {
      return refusal("the batch was prepared for another device");
    }
    fault_log faults;
    auto operands = *stored.operands;
    operands.report_to(faults);
    return faults.after(detail::run_tables<Compact>(
        executor, device, operands, stored.plan, op,
        [&](const auto& run) { return run(operands, stored.map, stored.tiles, turn{}); }));
  }
};

template <class Operands, class Op, class Where>
status run_prepared(const char* name, const stored_batch<Operands>& stored, const Op& op,
                    Where& where) {
  return detail::run_call(name, prepared_call<Operands>{{}, stored}, stl::tuple<>{}, stl::tuple<>{},
                          op, where);
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_PREPARED_HPP
