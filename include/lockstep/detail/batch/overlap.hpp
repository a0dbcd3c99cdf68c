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

/// Whether each output's arrays follow each other in memory, with no other operand's among them.
template <int K, class Size>
bool lie_in_order(const batch_list<K, Size>& batch) {
  byte_span hulls[size_t{K + 1}];
  std::fill_n(hulls, K, byte_span{~uint64_t{0}, 0});
  for (int64_t first = 0; first < batch.members; first += bundle) {
    const int64_t end = smaller(first + bundle, batch.members);
    for (int d = 0; d < batch.distinct_count; ++d) {
      const distinct_operand operand = batch.distinct[d];
      byte_span hull = hulls[d];
      bool falls = false;
      for (int64_t member = first; member < end && operand.list != nullptr; ++member) {
        if (const auto items = static_cast<uint64_t>(batch.sizes[member]); items > 0) {
          const uint64_t start = address_in(operand.list, member);
          falls |= start < hull.high;
          hull = {smaller(hull.low, start), larger(hull.high, start + items * operand.size)};
        }
      }
      hulls[d] = hull;
      bool doubt = falls && operand.written;
      for (int other = 0; other < d; ++other) {
        doubt |= (operand.written || batch.distinct[other].written) && hull.meets(hulls[other]);
      }
      if (doubt) {
        return false;
      }
    }
  }
  return true;
}

/// 64 bits that depend on all that decides whether members overlap.
template <int K, class Size>
uint64_t fingerprint_of(const batch_list<K, Size>& batch) {
  const auto mix = [](uint64_t a, uint64_t b) {
    const auto product = __extension__ static_cast<unsigned __int128>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  constexpr uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  uint64_t all = odd;
  for (int d = 0; d < batch.distinct_count; ++d) {
    const distinct_operand operand = batch.distinct[d];
    uint64_t own = 2 * uint64_t{operand.size} + (operand.written ? 1 : 0);
    uint64_t salt = all;
    for (int64_t member = 0; member < batch.members && operand.list != nullptr; ++member) {
      salt += odd;
      own += mix(address_in(operand.list, member) ^ odd,
                 static_cast<uint64_t>(batch.sizes[member]) ^ salt);
    }
    all = mix(own ^ all, odd);
  }
  return all;
}

/// The same check for a direct call. Sorting takes several times as long as all its other work, so
/// the lists that have passed are remembered.
template <int K, class Size>
LOCKSTEP_HIDDEN status check_members_apart_quickly(const batch_list<K, Size>& batch,
                                                   int64_t records) {
  if (detail::lie_in_order(batch)) {
    return {};
  }
  // In sets of four, with the newest first.
  static uint64_t passed[64][4];
  uint64_t own = detail::fingerprint_of(batch) | 1;
  auto& set = passed[own >> 58];
  for (const uint64_t& known : set) {
    if (__atomic_load_n(&known, __ATOMIC_RELAXED) == own) {
      return {};
    }
  }
  const status checked = detail::check_members_apart(batch, records, {});
  for (uint64_t& known : set) {
    own = checked.ok() ? __atomic_exchange_n(&known, own, __ATOMIC_RELAXED) : own;
  }
  return checked;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_OVERLAP_HPP
