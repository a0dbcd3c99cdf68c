// Checks each member of a batch as a flat call, and adds up what the plan needs to know.
#ifndef LOCKSTEP_DETAIL_BATCH_CHECKS_HPP
#define LOCKSTEP_DETAIL_BATCH_CHECKS_HPP

#include "../core/checks.hpp"
#include "list.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct batch_totals {
  int64_t records = 0;    // members that have items, or all if they are numbered
  uint64_t size_bits = 0; // of all sizes
  uint64_t address_bits = 0;
  bool ascends = true; // whether the arrays of each list follow each other, within each sheaf
  double items = 0;    // these only guide the plan, and cannot overflow
  double misaligned_items = 0;
};

/// Adds up to a sheaf of members to `totals`. Thousands of members wait on this, so it also tells
/// the usual case, which check_flat would accept: sound pointers, short arrays, and no shared byte
/// with an output but for one list used in place. It refuses nothing itself.
template <int K, class Size, class Count>
bool tally_plainly_sound(const batch_list<K, Size>& list, int64_t first, Count count,
                         batch_totals& totals) {
  uint64_t items[sheaf];
  uint64_t misaligned[sheaf];
  uint64_t starts[size_t{K + 1}][sheaf];
  uint64_t ends[size_t{K + 1}][sheaf];
  uint64_t doubts = 0;
  uint64_t size_bits = 0;
  uint64_t address_bits = 0;
  uint64_t overlaps = 0; // in the top bit
  for (int k = 0; k < K; ++k) {
    doubts |= static_cast<uint64_t>(larger<int64_t>(list.operands[k].start, 0)) >> 62;
  }
  for (int j = 0; j < count; ++j) {
    items[j] = static_cast<uint64_t>(list.size(first + j));
    misaligned[j] = 0;
    size_bits |= items[j];
  }
  for (int d = 0; d < list.distinct_count; ++d) {
    const distinct_operand operand = list.distinct[d];
    const bool is_array = operand.list != nullptr;
    if (is_array) {
      std::memcpy(starts[d], entry_of(operand.list, first), static_cast<size_t>(count) * 8);
    }
    for (int j = 0; j < count && !is_array; ++j) {
      starts[d][j] = operand.address;
    }
    for (int j = 0; j < count; ++j) {
      const uint64_t start = starts[d][j];
      const uint64_t has_items = 0U - ((0U - items[j]) >> 63);
      ends[d][j] =
          start + uint64_t{operand.size} * (is_array ? static_cast<uint32_t>(items[j]) : 1U);
      doubts |= ((start & operand.element_mask) | ((start - 1) >> 62)) & has_items;
      address_bits |= start & has_items;
      misaligned[j] |= start & operand.packet_mask;
    }
    if (is_array && totals.ascends) {
      uint64_t falls = starts[d][0]; // in the top bit
      for (int j = 1; j < count; ++j) {
        falls |= starts[d][j] | (starts[d][j] - ends[d][j - 1]);
      }
      totals.ascends = ((falls >> 63) | (size_bits >> 31)) == 0;
    }
    for (int other = 0; other < d; ++other) {
      if (operand.written || list.distinct[other].written) {
        for (int j = 0; j < count; ++j) {
          overlaps |= (starts[d][j] - ends[other][j]) & (starts[other][j] - ends[d][j]);
        }
      }
    }
  }
  int64_t records = 0;
  double total = 0;
  for (int j = 0; j < count; ++j) {
    const auto amount = static_cast<double>(static_cast<int64_t>(items[j]));
    records += items[j] != 0 ? 1 : 0;
    total += amount;
    if (misaligned[j] != 0) {
      totals.misaligned_items += amount;
    }
  }
  totals.records += records;
  totals.items += total;
  totals.size_bits |= size_bits;
  totals.address_bits |= address_bits;
  return (doubts | (size_bits >> 31) | (overlaps >> 63)) == 0;
}

template <int K, class Size>
status check_member(const batch_list<K, Size>& list, int64_t member) {
  operand_facts all[size_t{K + 1}];
  for (int k = 0; k < K; ++k) {
    all[k] = list.facts(k, member);
  }
  const status checked = check_flat({all, list.inputs, K}, list.size(member));
  return checked.ok() ? checked : refusal("array ", member, ": ", checked.message());
}

inline status check_array_count(int64_t members) {
  if (members < 0) {
    return refusal("the number of arrays is negative, or above 2^63 - 1");
  }
  return members > longest_span / size_of<uint64_t>
             ? refusal("a list of that many arrays does not fit in the address space")
             : status{};
}

/// For a number of members that check_array_count has accepted.
template <int K, class Size>
status check_batch(const batch_list<K, Size>& list, batch_totals& totals) {
  if (list.members > 0 && list.sizes == nullptr) {
    return refusal("sizes is a null pointer");
  }
  for (int k = 0; k < K && list.members > 0; ++k) {
    if (list.operands[k].entry_bytes > 0 && list.operands[k].list == nullptr) {
      return refusal(name_of(k, list.inputs), " is a null pointer");
    }
  }
  for (int64_t first = 0; first < list.members; first += sheaf) {
    const auto count = static_cast<int>(smaller<int64_t>(list.members - first, sheaf));
    const bool sound =
        count == sheaf
            ? detail::tally_plainly_sound(list, first, stl::integral_constant<int, sheaf>{}, totals)
            : detail::tally_plainly_sound(list, first, count, totals);
    for (int j = 0; j < count && !sound; ++j) {
      if (status checked = detail::check_member(list, first + j); !checked.ok()) {
        return checked;
      }
    }
  }
  totals.records = list.numbered ? list.members : totals.records;
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_CHECKS_HPP
