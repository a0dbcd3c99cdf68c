// Finds an output that shares bytes with another member of its batch.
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

struct member_span : byte_span {
  int64_t member;
  int slot;
};

/// Sorts by address, with outputs first among equals, so that an output meets its neighbours before
/// its own input hides them. Spans are first dealt into as many ranges of addresses, which leaves
/// little to compare. Null if memory is short.
inline std::unique_ptr<member_span[]> sorted(const member_span* spans, int64_t count) {
  std::unique_ptr<member_span[]> result = try_allocate<member_span>(count);
  const std::unique_ptr<int64_t[]> ends = try_allocate<int64_t>(count + 2);
  if (!result || !ends) {
    return nullptr;
  }
  byte_span starts{~uint64_t{0}, 0};
  for (int64_t k = 0; k < count; ++k) {
    starts = {smaller(starts.low, spans[k].low), larger(starts.high, spans[k].low)};
  }
  int shift = 0;
  while (count > 0 && (starts.high - starts.low) >> shift > static_cast<uint64_t>(count)) {
    ++shift;
  }
  const auto range_of = [&](int64_t k) { return (spans[k].low - starts.low) >> shift; };
  for (int64_t k = 0; k < count; ++k) {
    ++ends[range_of(k) + 1];
  }
  int64_t* const end = ends.get();
  for (int64_t range = 0; range < count; ++range) {
    end[range + 1] += end[range];
  }
  for (int64_t k = 0; k < count; ++k) {
    result.get()[end[range_of(k)]++] = spans[k];
  }
  for (int64_t range = 0, first = 0; range <= count; first = end[range++]) {
    std::sort(result.get() + first, result.get() + end[range],
              [](const member_span& a, const member_span& b) {
                return a.low != b.low ? a.low < b.low : a.slot > b.slot;
              });
  }
  return result;
}

/// For spans that are sorted.
inline status check_apart(const member_span* spans, int64_t count, int inputs) {
  member_span furthest{};
  member_span furthest_output{};
  for (const member_span* next = spans; next != spans + count; ++next) {
    const bool is_output = next->slot >= inputs;
    const member_span& rival = is_output ? furthest : furthest_output;
    if (next->low < rival.high && next->member != rival.member) {
      const member_span& output = is_output ? *next : rival;
      const member_span& other = is_output ? rival : *next;
      return refusal("array ", output.member, ": ", name_of(output.slot, inputs), " overlaps ",
                     name_of(other.slot, inputs), " of array ", other.member);
    }
    furthest = next->high > furthest.high ? *next : furthest;
    furthest_output = is_output ? *next : furthest_output;
  }
  return {};
}

/// For a checked batch. Nothing may share bytes with `storage` either. Targets belong to no one
/// member, and are checked by common_operands.
template <int K, class Size>
status check_members_apart(const batch_list<K, Size>& batch, int64_t records, byte_span storage) {
  const std::unique_ptr<member_span[]> spans =
      try_allocate<member_span>(records * batch.distinct_count);
  if (!spans) {
    return out_of_host_memory();
  }
  int64_t count = 0;
  for (int k = 0; k < K; ++k) {
    // Of the operands with one list, the last stands for all: an output, if there is one.
    if (!is_memory(batch.operands[k]) || batch.operands[k].picks == reach::total ||
        std::count(batch.twins + k, batch.twins + K, batch.twins[k]) > 1) {
      continue;
    }
    for (int64_t member = 0; member < batch.members; ++member) {
      if (const int64_t size = batch.size(member); size > 0) {
        const byte_span own = span_of(batch.facts(k, member), size);
        if (storage.meets(own)) {
          return refusal("array ", member, ": ", name_of(k, batch.inputs), " overlaps the storage");
        }
        spans.get()[count++] = {own, member, k};
      }
    }
  }
  const std::unique_ptr<member_span[]> ordered = sorted(spans.get(), count);
  return ordered ? check_apart(ordered.get(), count, batch.inputs) : out_of_host_memory();
}

/// For a batch that `ascends`: whether its sheaves do too, and each output lies apart from the
/// other lists.
template <int K, class Size>
bool lie_in_order(const batch_list<K, Size>& batch) {
  const int64_t last = batch.members - 1;
  const auto end_of = [&batch](const distinct_operand& operand, int64_t member) {
    return address_in(operand.list, member) +
           static_cast<uint64_t>(batch.size(member)) * operand.size;
  };
  for (int d = 0; d < batch.distinct_count; ++d) {
    const distinct_operand own = batch.distinct[d];
    for (int other = 0; other < d && own.list != nullptr; ++other) {
      const distinct_operand& rival = batch.distinct[other];
      if (rival.list != nullptr && (own.written || rival.written) &&
          address_in(own.list, 0) < end_of(rival, last) &&
          address_in(rival.list, 0) < end_of(own, last)) {
        return false;
      }
    }
    for (int64_t member = sheaf - 1; member < last && own.list != nullptr; member += sheaf) {
      if (address_in(own.list, member + 1) < end_of(own, member)) {
        return false;
      }
    }
  }
  return true;
}

/// 64 bits that depend on `seed` and on each of the bytes.
inline uint64_t digest(uint64_t seed, const void* from, size_t bytes) {
  constexpr uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  const auto mix = [](uint64_t a, uint64_t b) {
    const auto product = __extension__ static_cast<unsigned __int128>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  uint64_t salt = mix(seed ^ odd, bytes + odd);
  uint64_t sum = 0;
  const auto add = [&](const void* next) {
    sum += mix(address_in(next, 0) ^ salt, address_in(next, 1) + salt) +
           mix(address_in(next, 2) - salt, address_in(next, 3) ^ ~salt);
    salt += odd;
  };
  const auto* next = static_cast<const char*>(from);
  for (; bytes >= 32; bytes -= 32, next += 32) {
    add(next);
  }
  char rest[32] = {};
  add(std::memcpy(rest, next, bytes));
  return sum;
}

/// The same check for a direct call. Sorting takes longer than all its other work, so digests of
/// the lists that have passed are remembered.
template <int K, class Size>
LOCKSTEP_HIDDEN status check_members_apart_quickly(const batch_list<K, Size>& batch,
                                                   const batch_totals& totals) {
  if (totals.records < 2 || (totals.ascends && detail::lie_in_order(batch))) {
    return {};
  }
  const auto members = static_cast<size_t>(batch.members);
  uint64_t own = detail::digest(0, batch.sizes, members * sizeof(Size));
  for (int d = 0; d < batch.distinct_count; ++d) {
    if (const distinct_operand& operand = batch.distinct[d]; operand.list != nullptr) {
      own = detail::digest(own + 2 * uint64_t{operand.size} + (operand.written ? 1 : 0),
                           operand.list, members * sizeof(void*));
    }
  }
  static uint64_t passed[64][4]; // in sets, with the newest first
  own |= 1;
  auto& set = passed[own >> 58];
  for (const uint64_t& known : set) {
    if (__atomic_load_n(&known, __ATOMIC_RELAXED) == own) {
      return {};
    }
  }
  const status checked = detail::check_members_apart(batch, totals.records, {});
  for (uint64_t& known : set) {
    own = checked.ok() ? __atomic_exchange_n(&known, own, __ATOMIC_RELAXED) : own;
  }
  return checked;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_OVERLAP_HPP
