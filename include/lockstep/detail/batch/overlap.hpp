// Finds an output that shares bytes with another member of its batch, by sorting all the arrays.
#ifndef LOCKSTEP_DETAIL_BATCH_OVERLAP_HPP
#define LOCKSTEP_DETAIL_BATCH_OVERLAP_HPP

#include "checks.hpp"

#include <algorithm>
#include <memory>
#include <new>

LOCKSTEP_BEGIN
namespace detail {

/// A host array that is null, instead of throwing, when memory is short.
template <class T>
std::unique_ptr<T[]> try_allocate(int64_t count) {
  return std::unique_ptr<T[]>(new (std::nothrow) T[static_cast<size_t>(count)]());
}

inline status out_of_host_memory() {
  return failure(cudaErrorMemoryAllocation, "out of host memory");
}

/// For a checked batch. Nothing may share bytes with `storage` either. Targets belong to no one
/// member, and are checked by common_operands.
template <int K, class Size>
status check_members_apart(const batch_list<K, Size>& batch, int64_t records, byte_span storage) {
  const int inputs = batch.inputs;
  struct span {
    uint64_t start;
    uint64_t end;
    int64_t member;
    int slot;
  };
  const std::unique_ptr<span[]> spans = try_allocate<span>(records * K);
  if (!spans) {
    return out_of_host_memory();
  }
  span* last = spans.get();
  for (int64_t member = 0; member < batch.members; ++member) {
    for (int k = 0; k < K && batch.size(member) > 0; ++k) {
      if (const operand_facts operand = batch.facts(k, member);
          is_memory(operand) && operand.picks != reach::total) {
        *last = {operand.address, operand.address + bytes_of(operand, batch.size(member)), member,
                 k};
        if (storage.meets({last->start, last->end})) {
          return refusal("array ", member, ": ", name_of(k, inputs), " overlaps the storage");
        }
        ++last;
      }
    }
  }

  // Outputs go first among equals, so that an output meets its neighbours before its own input
  // hides them.
  std::sort(spans.get(), last, [](const span& a, const span& b) {
    return a.start != b.start ? a.start < b.start : a.slot > b.slot;
  });
  span furthest{};
  span furthest_output{};
  for (const span* next = spans.get(); next != last; ++next) {
    const bool is_output = next->slot >= inputs;
    const span& rival = is_output ? furthest : furthest_output;
    if (next->start < rival.end && next->member != rival.member) {
      const span& output = is_output ? *next : rival;
      const span& other = is_output ? rival : *next;
      return refusal("array ", output.member, ": ", name_of(output.slot, inputs), " overlaps ",
                     name_of(other.slot, inputs), " of array ", other.member);
    }
    furthest = next->end > furthest.end ? *next : furthest;
    furthest_output = is_output ? *next : furthest_output;
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_OVERLAP_HPP
