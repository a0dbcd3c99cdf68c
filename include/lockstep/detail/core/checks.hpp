// Refuses operands that cannot be right: each on its own, then by the one aliasing rule.
#ifndef LOCKSTEP_DETAIL_CORE_CHECKS_HPP
#define LOCKSTEP_DETAIL_CORE_CHECKS_HPP
#pragma once

#include "executor.hpp"
#include "facts.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// One past the last bit of a packed operand, from its address.
LOCKSTEP_HOST_DEVICE int64_t end_bit(const operand_facts& operand, int64_t count) {
  return operand.start + count * operand.bits;
}

LOCKSTEP_HOST_DEVICE bool is_run(const operand_facts& operand) {
  return operand.picks == reach::elements || operand.picks == reach::adapted;
}

LOCKSTEP_HOST_DEVICE bool descends(const operand_facts& operand) {
  return operand.picks == reach::adapted && operand.start < 0;
}

LOCKSTEP_HOST_DEVICE uint64_t bytes_of(const operand_facts& operand, int64_t count) {
  if (operand.picks == reach::bits) {
    return static_cast<uint64_t>(end_bit(operand, count) + 7) / 8;
  }
  return static_cast<uint64_t>(is_run(operand) ? count : 1) * static_cast<uint64_t>(operand.size);
}

/// What is wrong with one operand of `count` > 0 items, or null.
LOCKSTEP_HOST_DEVICE const char* fault_of(const operand_facts& operand, int64_t count) {
  if (operand.picks == reach::positions && operand.start > largest_count - (count - 1)) {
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
  if (operand.picks == reach::bits && operand.start < 0) {
    return " has a first item that is negative, or beyond the address space";
  }
  // No element has 2^31 bytes, so only a large count needs the division.
  const bool huge = (is_run(operand) || operand.picks == reach::bits) &&
                    count > longest_span >> 31 && count > longest_span / operand.size;
  const uint64_t room = descends(operand) ? operand.address : ~operand.address;
  return huge || bytes_of(operand, count) > room ? " does not fit in the address space" : nullptr;
}

LOCKSTEP_HOST_DEVICE byte_span span_of(const operand_facts& operand, int64_t count) {
  const uint64_t bytes = is_memory(operand) ? bytes_of(operand, count) : 0;
  const uint64_t low = operand.address - (descends(operand) ? bytes : 0);
  return bytes > 0 ? byte_span{low, low + bytes} : byte_span{};
}

/// For runs of `count` items. Two packed ones may have a byte in common, and yet no bit.
LOCKSTEP_HOST_DEVICE bool runs_meet(const operand_facts& a, const operand_facts& b, int64_t count) {
  const bool meet = span_of(a, count).meets(span_of(b, count));
  if (meet && a.picks == reach::bits && b.picks == reach::bits) {
    const int64_t apart = 8 * static_cast<int64_t>(b.address - a.address);
    return a.start < apart + end_bit(b, count) && apart + b.start < end_bit(a, count);
  }
  return meet;
}

/// Whether item 0 is the same bits in both.
LOCKSTEP_HOST_DEVICE bool start_alike(const operand_facts& a, const operand_facts& b) {
  return a.address == b.address && a.size == b.size && a.bits == b.bits &&
         (a.bits == 0 || a.start == b.start);
}

enum class verdict : unsigned char { no, yes, undecided };

/// The aliasing rule: an output may be exactly an input, and shares no bit with any other operand.
/// One that condenses or is scattered shares none at all, unless it `updates`. `shapes` knows how
/// the operands lie: what is wrong with one alone, and how two in memory meet.
LOCKSTEP_ANY_CALLEE
template <class Facts, class Shapes>
LOCKSTEP_HOST_DEVICE status check_operands(roster<Facts> operands, Shapes&& shapes) {
  for (int k = 0; k < operands.track_count; ++k) {
    if (const char* fault = shapes.fault(k)) {
      return refusal(operands.name(k), fault);
    }
    for (int earlier = 0; earlier < k && k >= operands.inputs && is_memory(operands[k]);
         ++earlier) {
      const int output = operands.is_written(k) ? k : earlier;
      const int other = k + earlier - output;
      const verdict found = operands.is_written(output) && is_memory(operands[earlier])
                                ? shapes.overlap(output, other)
                                : verdict::no;
      if (found == verdict::undecided) {
        return refusal(operands.name(output), " may overlap ", operands.name(other),
                       ": the strides are too irregular to rule that out");
      }
      if (found == verdict::no) {
        continue;
      }
      if (operands[other].is_padded) {
        return refusal(operands.name(output), " overlaps ", operands.name(other),
                       ": a padded input counts its whole view, and never works in place");
      }
      const bool indexes = is_lookup(operands[other]);
      const bool scatters =
          !indexes && (is_scattered(operands[output]) || is_scattered(operands[other]));
      const bool updates =
          operands[output].updates && operands[other].carried && shapes.same(output, other);
      const char* const fault = indexes || scatters || (condenses(operands[output]) && !updates) ||
                                        condenses(operands[other])
                                    ? " overlaps "
                                : !shapes.same(output, other) ? " partly overlaps "
                                : operands.is_written(other)  ? " is the same array as "
                                                              : nullptr;
      if (fault != nullptr) {
        return refusal(operands.name(output), fault, operands.name(other),
                       scatters
                           ? ": take and atomic_add count their whole view, and never work in place"
                           : "");
      }
    }
  }
  return {};
}

/// Operands as runs of `count` > 0 consecutive items.
struct run_shapes {
  const operand_facts* operands;
  int64_t count;

  LOCKSTEP_HOST_DEVICE const char* fault(int k) const { return fault_of(operands[k], count); }

  LOCKSTEP_HOST_DEVICE verdict overlap(int a, int b) const {
    return runs_meet(operands[a], operands[b], count) ? verdict::yes : verdict::no;
  }

  LOCKSTEP_HOST_DEVICE bool same(int a, int b) const {
    if (descends(operands[a]) != descends(operands[b])) {
      return count == 1 && operands[a].size == operands[b].size &&
             span_of(operands[a], 1).low == span_of(operands[b], 1).low;
    }
    return start_alike(operands[a], operands[b]) &&
           bytes_of(operands[a], count) == bytes_of(operands[b], count);
  }
};

/// Checks a flat call, or one member of a batch.
LOCKSTEP_HOST_DEVICE status check_flat(roster<operand_facts> operands, int64_t count) {
  if (count <= 0) {
    return count == 0 ? status{} : refusal("the count is negative, or above 2^63 - 1");
  }
  return check_operands(operands, run_shapes{operands.facts, count});
}

/// Checks a count that lives in memory against operands that check_flat has accepted.
LOCKSTEP_HOST_DEVICE status check_count(const operand_facts& stored, roster<operand_facts> operands,
                                        int64_t maximum) {
  if (maximum == 0) {
    return {};
  }
  if (const char* fault = fault_of(stored, 1)) {
    return refusal("the count", fault);
  }
  for (int k = 0; k < operands.track_count; ++k) {
    if (operands.is_written(k) && runs_meet(operands[k], stored, maximum)) {
      return refusal(operands.name(k), " overlaps the count");
    }
  }
  return {};
}

/// For an operand of one element, which is easily a variable of the host's. Asking for every array
/// would take too long.
template <class Name>
LOCKSTEP_HOST_DEVICE status check_reach(uint64_t address, const device_facts& device, Name name) {
  return device.is_beyond_reach != nullptr && device.is_beyond_reach(address)
             ? refusal(name, " is in host memory that the GPU cannot reach")
             : status{};
}

/// The same for all such operands of a flat call that has passed its other checks.
LOCKSTEP_HOST_DEVICE status check_reach(roster<operand_facts> operands, int64_t count,
                                        const device_facts& device) {
  for (int k = 0; k < operands.track_count; ++k) {
    const operand_facts& operand = operands[k];
    if (is_memory(operand) && (count > 0 || operand.picks == reach::total) &&
        bytes_of(operand, count) == static_cast<uint64_t>(operand.size)) {
      if (status checked = check_reach(span_of(operand, count).low, device, operands.name(k));
          !checked.ok()) {
        return checked;
      }
    }
  }
  return {};
}

/// The part of an executor's workspace that a call may write.
LOCKSTEP_HOST_DEVICE byte_span scratch_span(const executor_base& executor) {
  const uint64_t low = detail::address_of(executor.scratch.pointer);
  return {low, low + smaller(executor.scratch.bytes, workspace::full_speed_bytes)};
}

/// Checks a workspace against `span_at(track)`, for each track.
LOCKSTEP_ANY_CALLEE
template <class Facts, class SpanAt>
LOCKSTEP_HOST_DEVICE status check_scratch(byte_span scratch, roster<Facts> operands,
                                          const SpanAt& span_at) {
  if (scratch.low == 0 && scratch.high > 0) {
    return refusal("the workspace is a null pointer");
  }
  for (int k = 0; k < operands.track_count && scratch.high > scratch.low; ++k) {
    if (scratch.meets(span_at(k))) {
      return refusal("the workspace overlaps ", operands.name(k));
    }
  }
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_CHECKS_HPP
