// Lays out and writes the records that batch_map reads.
#ifndef LOCKSTEP_DETAIL_BATCH_TABLE_HPP
#define LOCKSTEP_DETAIL_BATCH_TABLE_HPP

#include "../../fast_divide_by_constant.hpp"
#include "map.hpp"
#include "plan.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// For a checked batch. Sizes take 4 bytes and pointers 6 where all of them fit, because the host
/// pays for each byte of a kernel's parameters.
template <int K, class Size>
class table_writer {
public:
  table_writer(const batch_list<K, Size>& list, const batch_totals& totals)
      : list_(list), size_{4, (totals.size_bits >> 32) == 0 ? 4 : 8} {
    const int pointer_bytes = (totals.address_bits >> 48) == 0 ? 6 : 8;
    int end = size_.offset + size_.bytes;
    for (int k = 0; k < K; ++k) {
      if (is_array(k)) {
        fields_[k] = list.twins[k] != k
                         ? fields_[list.twins[k]]
                         : record_field{stl::exchange(end, end + pointer_bytes), pointer_bytes};
      }
    }
    words_ = divide_up(end, 8);
    for (int k = 0; k < K; ++k) {
      if (!is_array(k)) {
        fields_[k] = {8 * words_, list.operands[k].entry_bytes};
        words_ += divide_up(list.operands[k].entry_bytes, 8);
      }
    }
  }

  [[nodiscard]] record_field field(int k) const { return fields_[k]; }
  [[nodiscard]] int record_words() const { return words_; }

  /// Writes up to `capacity` records from member `next` on, and moves `next` past them. Fills `map`
  /// but for its table, and returns the number of tiles.
  template <class Table>
  int64_t write(batch_map<Table>& map, uint64_t* record, int64_t capacity, int64_t& next,
                const batch_plan& plan) const {
    const fast_divide_by_constant<uint64_t> tile_items{static_cast<uint64_t>(plan.tile_items)};
    // Copies, which the stores into the table cannot change.
    const int64_t words = words_;
    const Size* const sizes = list_.sizes;
    const bool long_sizes = size_.bytes == 8;
    const bool keeps_empty = list_.numbered;
    uint64_t tiles = 0;
    uint64_t most_tiles = 1;
    int written = 0;
    while (next < list_.members && written < capacity) {
      // Up to a sheaf of members that get a record, one field at a time.
      int64_t chosen[sheaf];
      int count = 0;
      const int64_t end =
          smaller(next + smaller<int64_t>(capacity - written, sheaf), list_.members);
      for (int64_t member = stl::exchange(next, end); member < end; ++member) {
        chosen[count] = member;
        count += sizes[member] != 0 || keeps_empty ? 1 : 0;
      }
      write_entries(record, chosen, count);
      uint64_t aligned = ~(plan.has_misaligned ? find_misaligned(chosen, count) : 0);
      for (int j = 0; j < count; ++j, record += words, aligned >>= 1) {
        const auto items = static_cast<uint64_t>(detail::to_count(sizes[chosen[j]]));
        record[0] = (items << 32) | (2 * tiles + (aligned & 1));
        if (long_sizes) {
          put(record, size_.offset, items);
        }
        const uint64_t own_tiles = (larger<uint64_t>(items, 1) - 1) / tile_items + 1;
        tiles += own_tiles;
        most_tiles = larger(most_tiles, own_tiles);
      }
      written += count;
    }
    map.size = size_;
    map.members = written;
    map.record_words = words_;
    map.tile_items = plan.tile_items;
    map.most_tiles = static_cast<int>(most_tiles);
    return static_cast<int64_t>(tiles);
  }

private:
  static void put(uint64_t* record, int offset, uint64_t value) {
    std::memcpy(reinterpret_cast<char*>(record) + offset, &value, sizeof value);
  }

  [[nodiscard]] bool is_array(int k) const { return list_.operands[k].picks == reach::elements; }

  /// Bit j says that member `chosen[j]` has misaligned packets.
  [[nodiscard]] uint64_t find_misaligned(const int64_t* chosen, int count) const {
    uint64_t bits = 0;
    for (int d = 0; d < list_.distinct_count; ++d) {
      const distinct_operand operand = list_.distinct[d];
      for (int j = 0; j < count && operand.list != nullptr; ++j) {
        if ((address_in(operand.list, chosen[j]) & operand.packet_mask) != 0) {
          bits |= uint64_t{1} << j;
        }
      }
    }
    return bits;
  }

  void write_entries(uint64_t* record, const int64_t* chosen, int count) const {
    const int64_t words = words_;
    for (int d = 0; d < list_.distinct_count; ++d) {
      const void* const addresses = list_.distinct[d].list;
      const int offset = fields_[list_.distinct[d].slot].offset;
      for (int j = 0; j < count && addresses != nullptr; ++j) {
        // A whole word is quicker. What it spills over is written later.
        put(record + j * words, offset, address_in(addresses, chosen[j]));
      }
    }
    for (int k = 0; k < K; ++k) {
      const auto bytes = static_cast<size_t>(is_array(k) ? 0 : list_.operands[k].entry_bytes);
      for (int j = 0; j < count && bytes > 0; ++j) {
        std::memcpy(record + j * words + fields_[k].offset / 8,
                    entry_of(list_.operands[k].list, chosen[j], bytes), bytes);
      }
    }
  }

  const batch_list<K, Size>& list_;
  record_field size_;
  record_field fields_[size_t{K + 1}] = {};
  int words_ = 0;
};

/// Writes the hints that follow the records of `table`, and sets the map's shift to match.
inline void write_hints(batch_map<const uint64_t*>& map, uint64_t* table, int64_t tiles) {
  map.hint_shift = ceil_log2(divide_up<int64_t>(tiles, map.members));
  int member = 0;
  const auto member_of = [&](int64_t tile) {
    while (member + 1 < map.members &&
           static_cast<uint32_t>(table[(member + 1) * map.record_words]) / 2 <= tile) {
      ++member;
    }
    return static_cast<uint64_t>(member);
  };
  for (int64_t h = 0; h < map.members; ++h) {
    const uint64_t first = member_of(h << map.hint_shift);
    table[int64_t{map.members} * map.record_words + h] =
        first | (member_of(((h + 1) << map.hint_shift) - 1) << 32);
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_TABLE_HPP
