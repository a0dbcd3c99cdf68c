// The tile map of a batch: each block finds its member in a table, and owns one run of its items.
#ifndef LOCKSTEP_DETAIL_BATCH_MAP_HPP
#define LOCKSTEP_DETAIL_BATCH_MAP_HPP

#include "../flat/map.hpp"
#include "../reduce/assignment.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int V>
struct batch_tile : run_tile<V> {
  const uint64_t* record;
  int64_t member_items;
  int member; // the record's number
};

/// A table has one record of whole 64-bit words for each member that has items, and a word to spare
/// after the last. If an operand goes by members' numbers, empty ones have a record too, and an
/// empty tile. A record starts with 32 bits: twice the number of tiles before this member, plus 1
/// if its packets are aligned. Its size, its pointers and its values follow.
///
/// Table is an array, which travels as a kernel parameter, or a pointer to device memory.
template <class Table>
struct batch_map : map_base {
  static constexpr bool reads_memory = stl::is_pointer_v<Table>;

  int members;
  int record_words;
  int tile_items;
  record_field size;
  /// A table in memory is slow to search, so a hint for each member follows its records. Hint h
  /// holds the first and, in its upper half, the last member that blocks h << hint_shift on can
  /// belong to.
  int hint_shift;
  int most_tiles; // of one member
  Table table;

  template <int V>
  LOCKSTEP_DEVICE batch_tile<V> tile(int block) const {
    // The last member that starts at or before this block.
    const uint32_t key = 2U * static_cast<uint32_t>(block) + 1U;
    int start = 0;
    int member = 0;
    int length = members;
    if constexpr (reads_memory) {
      const uint64_t hint = table[members * record_words + (block >> hint_shift)];
      member = static_cast<int>(static_cast<uint32_t>(hint));
      start = member * record_words;
      length = static_cast<int>((hint >> 32) - static_cast<uint32_t>(hint)) + 1;
    }
    LOCKSTEP_NO_UNROLL
    while (length > 1) {
      const int half = length / 2;
      const int middle = start + half * record_words;
      const bool reached = static_cast<uint32_t>(table[middle]) <= key;
      start = reached ? middle : start;
      member += reached ? half : 0;
      length -= half;
    }
    const uint64_t* record = &table[start];
    const auto tiles = static_cast<uint32_t>(record[0]);
    const int64_t first = int64_t{block - static_cast<int>(tiles / 2)} * tile_items;
    const auto member_items = static_cast<int64_t>(size.read(record));
    const auto items = static_cast<int>(smaller<int64_t>(member_items - first, tile_items));
    const int packets = V == 1 || tiles % 2 != 0 ? items / V : 0;
    return {{{}, first, packets, items - packets * V}, record, member_items, member};
  }

  [[nodiscard]] host_site site_of(int member) const {
    return {&table[member * record_words], member};
  }
  [[nodiscard]] int64_t size_of(int member) const {
    return static_cast<int64_t>(size.read(site_of(member).record));
  }

  // For view targets, each member is a section with one total.

  [[nodiscard]] sectioning sections() const { return {members, most_tiles, 1, false}; }

  LOCKSTEP_DEVICE section section_at(int member, int all_tiles) const {
    const auto first_tile = [this](int k) {
      return static_cast<int>(static_cast<uint32_t>(table[k * record_words]) / 2);
    };
    const int end = member + 1 < members ? first_tile(member + 1) : all_tiles;
    return {first_tile(member), end - first_tile(member), member, 1};
  }

  template <int V>
  LOCKSTEP_DEVICE section section_of(const batch_tile<V>& tile, int all_tiles) const {
    return section_at(tile.member, all_tiles);
  }

  static LOCKSTEP_DEVICE same_offset place_of(const section& part, int /*total*/) {
    return {part.first_total};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_MAP_HPP
