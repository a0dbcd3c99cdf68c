// The host's description of a batch. Members are numbered as the caller numbers them.
#ifndef LOCKSTEP_DETAIL_BATCH_LIST_HPP
#define LOCKSTEP_DETAIL_BATCH_LIST_HPP

#include "../core/facts.hpp"
#include "../flat/types.hpp"

#include <cstring>

LOCKSTEP_BEGIN
namespace detail {

static_assert(sizeof(void*) == sizeof(uint64_t), "lockstep: batches need 64-bit pointers");

/// Members are looked at this many at a time, one operand after another, so that loops vectorise.
inline constexpr int sheaf = 64;

inline const void* entry_of(const void* list, int64_t member, size_t bytes = sizeof(void*)) {
  return static_cast<const char*>(list) + static_cast<size_t>(member) * bytes;
}

inline uint64_t address_in(const void* list, int64_t member) {
  uint64_t address = 0;
  std::memcpy(&address, entry_of(list, member), sizeof address);
  return address;
}

/// An operand in memory. One list that is both input and output counts once.
struct distinct_operand {
  const void* list; // or null for one element at `address`
  uint64_t address;
  uint32_t size;
  uint64_t element_mask;
  uint64_t packet_mask; // the bits of an address that make its packets misaligned
  int slot;             // the first operand that it is
  bool written;
};

template <int K, class Size>
struct batch_list {
  const batch_facts* operands;
  int inputs;
  const Size* sizes;
  int64_t members;
  /// Whether some operand is a view, with an element for each member's number.
  bool numbered;

  int twins[size_t{K + 1}] = {}; // the first operand with the same list
  distinct_operand distinct[size_t{K + 1}] = {};
  int distinct_count = 0;

  batch_list(const batch_facts* all, int input_count, const Size* member_sizes, int64_t count,
             int packet_items, bool has_views = false)
      : operands(all), inputs(input_count), sizes(member_sizes), members(count),
        numbered(has_views) {
    for (int k = 0; k < K; ++k) {
      add_operand(k, packet_items);
    }
  }

  [[nodiscard]] int64_t size(int64_t member) const { return detail::to_count(sizes[member]); }

  [[nodiscard]] operand_facts facts(int k, int64_t member) const {
    operand_facts result = operands[k];
    if (result.picks == reach::elements) {
      result.address = address_in(operands[k].list, member);
    }
    return result;
  }

private:
  void add_operand(int k, int packet_items) {
    const batch_facts& operand = operands[k];
    const bool is_array = operand.picks == reach::elements;
    const auto size = static_cast<uint32_t>(operand.size);
    const auto element_mask = static_cast<uint64_t>(operand.alignment - 1);
    for (int d = 0; d < distinct_count && is_array; ++d) {
      distinct_operand& same = distinct[d];
      if (same.list == operand.list && same.size == size && same.element_mask == element_mask &&
          !same.written) {
        same.written = k >= inputs;
        twins[k] = same.slot;
        return;
      }
    }
    twins[k] = k;
    if (is_memory(operand)) {
      const int width =
          is_array && packet_items > 1 ? access_width(packet_items * operand.size) : 1;
      distinct[distinct_count++] = {is_array ? operand.list : nullptr,
                                    operand.address,
                                    size,
                                    element_mask,
                                    static_cast<uint64_t>(width - 1),
                                    k,
                                    k >= inputs};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_LIST_HPP
