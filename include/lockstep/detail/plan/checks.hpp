// Refuses a flat call, or one member of a batch, whose operands cannot be right.
#ifndef LOCKSTEP_DETAIL_PLAN_CHECKS_HPP
#define LOCKSTEP_DETAIL_PLAN_CHECKS_HPP

#include "../../status.hpp"

LOCKSTEP_BEGIN
namespace detail {

enum class operand_kind : unsigned char {
  unknown, // nothing can be known: an iterator, or a discarded output
  array,   // one element for each item, from `address` on
  single,  // one element at `address`, shared by all items
  counter  // counts up from `start`
};

/// All that planning knows of an operand. Addresses are integers: nothing is dereferenced.
struct operand_facts {
  operand_kind kind = operand_kind::unknown;
  uint64_t address = 0;
  int size = 0;
  int alignment = 1;
  int64_t start = 0;
};

template <class T>
LOCKSTEP_HOST_DEVICE operand_facts facts_of_memory(operand_kind kind, const T* pointer) {
  return {kind, detail::address_of(pointer), size_of<T>, static_cast<int>(alignof(T)), 0};
}

LOCKSTEP_HOST_DEVICE bool is_memory(const operand_facts& operand) {
  return operand.kind == operand_kind::array || operand.kind == operand_kind::single;
}

LOCKSTEP_HOST_DEVICE uint64_t bytes_of(const operand_facts& operand, int64_t count) {
  return static_cast<uint64_t>(operand.kind == operand_kind::array ? count : 1) *
         static_cast<uint64_t>(operand.size);
}

/// What is wrong with one operand of `count` > 0 items, or null.
LOCKSTEP_HOST_DEVICE const char* fault_of(const operand_facts& operand, int64_t count) {
  if (operand.kind == operand_kind::counter && operand.start > largest_count - (count - 1)) {
    return " counts beyond 64 bits";
  }
  if (!is_memory(operand)) {
    return nullptr;
  }
  if (operand.address == 0) {
    return " is a null pointer";
  }
  if ((operand.address & static_cast<uint64_t>(operand.alignment - 1)) != 0) {
    return " is not aligned for its element type";
  }
  // No element has 2^31 bytes, so only a large count needs the division.
  const bool huge = operand.kind == operand_kind::array && count > longest_span >> 31 &&
                    count > longest_span / operand.size;
  return huge || bytes_of(operand, count) > ~operand.address ? " does not fit in the address space"
                                                             : nullptr;
}

LOCKSTEP_HOST_DEVICE bool share_bytes(const operand_facts& a, const operand_facts& b,
                                      int64_t count) {
  return is_memory(a) && is_memory(b) && a.address < b.address + bytes_of(b, count) &&
         b.address < a.address + bytes_of(a, count);
}

LOCKSTEP_HOST_DEVICE status overlap_refusal(int slot, int other, int inputs, bool same) {
  return refusal(name_of(slot, inputs), same ? " is the same array as " : " partly overlaps ",
                 name_of(other, inputs));
}

/// Checks `total` operands, of which the first `inputs` are inputs.
LOCKSTEP_HOST_DEVICE status check_flat(const operand_facts* operands, int inputs, int total,
                                       int64_t count) {
  if (count < 0) {
    return refusal("the count is negative, or above 2^63 - 1");
  }
  for (int k = 0; k < total && count > 0; ++k) {
    const operand_facts& operand = operands[k];
    if (const char* fault = fault_of(operand, count)) {
      return refusal(name_of(k, inputs), fault);
    }
    for (int other = 0; other < k && k >= inputs; ++other) {
      const operand_facts& earlier = operands[other];
      if (!share_bytes(operand, earlier, count)) {
        continue;
      }
      const bool same = operand.address == earlier.address &&
                        bytes_of(operand, count) == bytes_of(earlier, count) &&
                        operand.size == earlier.size;
      if (!same || other >= inputs) {
        return overlap_refusal(k, other, inputs, same);
      }
    }
  }
  return {};
}

/// Checks a count that lives in memory against operands that check_flat has accepted.
LOCKSTEP_HOST_DEVICE status check_count(const operand_facts& stored, const operand_facts* operands,
                                        int inputs, int total, int64_t maximum) {
  if (const char* fault = fault_of(stored, 1)) {
    return refusal("the count", fault);
  }
  for (int k = inputs; k < total; ++k) {
    if (share_bytes(operands[k], stored, maximum)) {
      return refusal(name_of(k, inputs), " overlaps the count");
    }
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PLAN_CHECKS_HPP
