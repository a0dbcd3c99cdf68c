// The bytes that the operands of a box have, for the aliasing rule.
#ifndef LOCKSTEP_DETAIL_SHAPE_BOX_BYTES_HPP
#define LOCKSTEP_DETAIL_SHAPE_BOX_BYTES_HPP
#pragma once

#include "../core/checks.hpp"
#include "box.hpp"
#include "bundling.hpp"
#include "overlap.hpp"

#include <cstring>

LOCKSTEP_BEGIN
namespace detail {

/// Whether two elements of a view are the same.
LOCKSTEP_RARE inline verdict elements_repeat(const layout* view) {
  const box<1> own = box_of(view != nullptr ? *view : layout{});
  return repeats(own.strides[0], own.rank, own.extents);
}

/// Not yet measured. A taken or bundled view has all the bytes of its source.
template <int K>
footprint footprint_in(const box<K>& space, const strided_facts* operands, int k) {
  const strided_facts& operand = operands[k];
  if (const layout* source = operand.source) {
    return {operand.address, operand.size, source->rank, source->extents, source->strides};
  }
  if (operand.shape == nullptr) {
    return {operand.address, static_cast<int64_t>(bytes_of(operand, space.count))};
  }
  return {operand.address + static_cast<uint64_t>(space.origins[k] * operand.size), operand.size,
          space.rank, space.extents, space.strides[k]};
}

/// For operands that have passed their checks.
template <int K>
byte_span span_in(const box<K>& space, const strided_facts* operands, int k) {
  footprint bytes = detail::footprint_in(space, operands, k);
  return is_memory(operands[k]) && bytes.measure() ? bytes.span : byte_span{};
}

/// Operands laid over a box, for check_operands.
template <int K>
struct box_shapes {
  const box<K>& space;
  roster<strided_facts> operands;
  footprint bytes[size_t{K}] = {};

  LOCKSTEP_FRUGAL const char* fault(int k) {
    const strided_facts& operand = operands[k];
    const char* own = fault_of(operand, operand.shape != nullptr ? 1 : space.count);
    if (own != nullptr || !is_memory(operand)) {
      return own;
    }
    bytes[k] = detail::footprint_in(space, operands.facts, k);
    if (!bytes[k].measure()) {
      return " does not fit in the address space";
    }
    const verdict found = !operands.is_written(k) || operand.adds ? verdict::no : items_repeat(k);
    return found == verdict::no    ? nullptr
           : found == verdict::yes ? " has several items on one element"
                                   : " may have several items on one element: the strides are too "
                                     "irregular to rule that out";
  }

  [[nodiscard]] verdict overlap(int a, int b) const {
    if (operands[a].picks == reach::bits && operands[b].picks == reach::bits) {
      return runs_meet(operands[a], operands[b], space.count) ? verdict::yes : verdict::no;
    }
    if (!bytes[a].span.meets(bytes[b].span)) {
      return verdict::no;
    }
    return same(a, b) ? verdict::yes : overlaps(bytes[a], bytes[b]);
  }

  [[nodiscard]] bool same(int a, int b) const {
    if (operands[a].bundle + operands[b].bundle > 0) {
      return start_alike(operands[a], operands[b]) && operands[a].bundle == operands[b].bundle &&
             space.has_same_steps(a, b) &&
             std::memcmp(operands[a].bundled->offsets, operands[b].bundled->offsets,
                         sizeof(bundling::offsets)) == 0;
    }
    const footprint& own = bytes[a];
    return start_alike(operands[a], operands[b]) && own.rank == bytes[b].rank &&
           (own.rank == 0 || std::memcmp(own.strides, bytes[b].strides,
                                         sizeof(int64_t) * static_cast<size_t>(own.rank)) == 0);
  }

private:
  /// Not counting the items that are meant to meet: those of a total, or with equal indices.
  [[nodiscard]] verdict items_repeat(int k) const {
    const strided_facts& operand = operands[k];
    return operand.picks == reach::elements && operand.bundle == 0
               ? repeats(space.strides[k], space.rank, space.extents)
               : elements_repeat(operand.source != nullptr ? operand.source : operand.shape);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_BOX_BYTES_HPP
