// Checks the operands that a batch's members have in common: targets of reductions, and views.
#ifndef LOCKSTEP_DETAIL_BATCH_COMMON_HPP
#define LOCKSTEP_DETAIL_BATCH_COMMON_HPP

#include "../shape/checks.hpp"
#include "checks.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Among themselves, they are the operands of a strided call with one item for each member.
template <int K>
class common_operands {
public:
  /// Comes first.
  status check(roster<strided_facts> all, int64_t members) {
    const int inputs = inputs_ = all.inputs;
    for (int k = 0; k < K; ++k) {
      const strided_facts& operand = all[k];
      const layout* shape = operand.shape;
      if (shape != nullptr && !suits(*shape, k >= inputs)) {
        return refuse_view(*shape, all.name(k));
      }
      if (shape != nullptr && (shape->rank != 1 || shape->extents[0] != members)) {
        return refusal(name_of(k, inputs),
                       " must have one element for each array: ", name_of(*shape), " for ", members,
                       " arrays");
      }
      const bool is_common = shape != nullptr ? members > 0 : operand.picks == reach::total;
      facts_[k] = is_common ? operand : strided_facts{};
    }
    layout numbers;
    numbers.set_shape(1, [members](int /*axis*/) { return larger<int64_t>(members, 1); });
    if (status checked = detail::lay_over(space_, numbers, own()); !checked.ok()) {
      return checked;
    }
    space_.simplify(0);
    for (int k = 0; k < K; ++k) {
      spans_[k] = detail::span_in(space_, facts_, k);
    }
    return {};
  }

  /// For members that have passed their own checks.
  template <class Size>
  [[nodiscard]] status check_against(const batch_list<K, Size>& list) const {
    for (int c = 0; c < K; ++c) {
      const auto collides = [&](byte_span bytes) { return touches(c, bytes); };
      // A pointer target has been checked with each member, and two inputs may overlap.
      if (const found hit = facts_[c].shape != nullptr
                                ? find(list, c < inputs_ ? inputs_ : 0, collides)
                                : found{};
          hit.slot >= 0) {
        return refusal("array ", hit.member, ": ", name_of(larger(c, hit.slot), inputs_),
                       " overlaps ", name_of(smaller(c, hit.slot), inputs_));
      }
    }
    return {};
  }

  template <class Size>
  [[nodiscard]] status check_workspace(const batch_list<K, Size>& list, byte_span scratch) const {
    const status checked =
        detail::check_scratch(scratch, own(), [this](int k) { return spans_[k]; });
    const found hit =
        checked.ok() && scratch.high > scratch.low
            ? find(list, 0, [scratch](byte_span bytes) { return scratch.meets(bytes); })
            : found{};
    return hit.slot < 0 ? checked
                        : refusal("array ", hit.member, ": the workspace overlaps ",
                                  name_of(hit.slot, inputs_));
  }

  [[nodiscard]] status check_storage(byte_span storage) const {
    for (int k = 0; k < K; ++k) {
      if (touches(k, storage)) {
        return refusal(name_of(k, inputs_), " overlaps the storage");
      }
    }
    return {};
  }

  [[nodiscard]] status check_memory(int memory) const { return check_location(own(), memory); }

  [[nodiscard]] byte_span span(int k) const { return spans_[k]; }

private:
  struct found {
    int64_t member = 0;
    int slot = -1;
  };

  [[nodiscard]] roster<strided_facts> own() const { return {facts_, inputs_, K}; }

  /// An operand of a member's own, from slot `first` on, for whose bytes `test` holds.
  template <class Size, class Test>
  found find(const batch_list<K, Size>& list, int first, const Test& test) const {
    for (int k = first; k < K; ++k) {
      if (is_memory(list.operands[k]) && !is_memory(facts_[k])) {
        for (int64_t member = 0; member < list.members; ++member) {
          const int64_t size = list.size(member);
          if (size > 0 && test(span_of(list.facts(k, member), size))) {
            return {member, k};
          }
        }
      }
    }
    return {};
  }

  /// Whether an element of operand k, and not only a gap between two, lies in `bytes`.
  [[nodiscard]] bool touches(int k, byte_span bytes) const {
    if (!spans_[k].meets(bytes)) {
      return false;
    }
    const auto size = static_cast<uint64_t>(facts_[k].size);
    const uint64_t pitch =
        larger(static_cast<uint64_t>(absolute(space_.strides[k][0])) * size, size);
    const uint64_t into = (larger(bytes.low, spans_[k].low) - spans_[k].low) % pitch;
    return into < size || bytes.low + (pitch - into) < bytes.high;
  }

  int inputs_ = 0;
  strided_facts facts_[size_t{K}];
  box<K> space_;
  byte_span spans_[size_t{K}];
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_COMMON_HPP
