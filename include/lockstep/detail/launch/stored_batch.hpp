// A batch whose table is written once, into the caller's storage.
#ifndef LOCKSTEP_DETAIL_LAUNCH_STORED_BATCH_HPP
#define LOCKSTEP_DETAIL_LAUNCH_STORED_BATCH_HPP

#include "../plan/batch_overlap.hpp"
#include "batch.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Operands>
struct stored_batch {
  bool prepared = false;
  int memory = any_memory;
  int64_t tiles = 0;
  batch_plan plan{};
  batch_map<const uint64_t*> map{};
  Operands operands{};
};

/// Carries part of a table as a kernel parameter. Unlike a copy from the host, that never waits and
/// can be captured.
struct table_part {
  static constexpr int64_t capacity = 1024;
  uint64_t words[capacity];
  LOCKSTEP_HOST_DEVICE uint64_t operator()(int64_t i) const { return words[i]; }
};

inline namespace LOCKSTEP_PER_BUILD {

template <class Executor>
status upload(Executor& executor, uint64_t* to, const uint64_t* from, int64_t words) {
  status result;
  table_part part{};
  for (int64_t done = 0; done < words && result.ok(); done += table_part::capacity) {
    const int64_t count = smaller(words - done, table_part::capacity);
    std::memcpy(part.words, from + done, static_cast<size_t>(count) * sizeof(uint64_t));
    result = detail::transform_flat<true>(position{}, to + done, count, part, executor);
  }
  return result;
}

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

template <class Operands, class List, class Executor>
status store_table(stored_batch<Operands>& batch, const List& list, void* storage, size_t bytes,
                   Executor& executor) {
  const int64_t words = list.rows() * (list.row_words() + 1);
  device_facts device{};
  status result = check_storage(storage, bytes, words);
  if (result.ok()) {
    result = detail::check_members_apart(list, Operands::input_count, detail::address_of(storage),
                                         static_cast<uint64_t>(8 * words));
  }
  if (result.ok()) {
    result = detail::plan_batch(executor, list, batch.plan, device);
  }
  if (!result.ok()) {
    return result;
  }
  const std::unique_ptr<uint64_t[]> table = try_allocate<uint64_t>(words);
  if (!table) {
    return out_of_host_memory();
  }
  int64_t next = 0;
  batch.tiles = list.write_rows(batch.map, table.get(), list.rows(), next, batch.plan);
  detail::write_hints(batch.map, table.get(), batch.tiles);
  batch.map.table = static_cast<const uint64_t*>(storage);
  batch.memory = device.ordinal;
  return detail::upload(executor, static_cast<uint64_t*>(storage), table.get(), words);
}

template <class Operands, class Inputs, class Outputs, class Size, class Where>
status store_batch(stored_batch<Operands>& batch, const Inputs& inputs, const Outputs& outputs,
                   const Size* sizes, int64_t members, void* storage, size_t bytes, Where& where) {
  batch = {};
  auto executor = detail::untuned_executor_for(where);
  if constexpr (is_somewhere<decltype(executor)>) {
    return Operands::describe(detail::as_tuple(inputs), detail::as_tuple(outputs), sizes, members,
                              [&](const auto& list, const Operands& operands) {
                                const status result =
                                    list.rows() == 0 ? status{}
                                                     : detail::store_table(batch, list, storage,
                                                                           bytes, executor);
                                batch.operands = operands;
                                batch.prepared = result.ok();
                                return result;
                              });
  } else {
    return {};
  }
}

template <class Operands, class Op, class Where>
status run_stored(const stored_batch<Operands>& batch, const Op& op, Where& where) {
  auto executor = detail::untuned_executor_for(where);
  if constexpr (is_somewhere<decltype(executor)>) {
    if (!batch.prepared || batch.tiles == 0) {
      return batch.prepared ? status{} : refusal("the batch has not been prepared");
    }
    device_facts device{};
    if (status opened = detail::open(executor, device); !opened.ok()) {
      return opened;
    }
    if (device.ordinal != batch.memory) {
      return refusal("the batch was prepared for another device");
    }
    return detail::run_table(executor, batch.operands, batch.plan, batch.map, batch.tiles, op);
  } else {
    return {};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_STORED_BATCH_HPP
