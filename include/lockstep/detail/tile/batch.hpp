// The tile map of a batch: each block finds its member in a table, and owns one run of its items.
#ifndef LOCKSTEP_DETAIL_TILE_BATCH_HPP
#define LOCKSTEP_DETAIL_TILE_BATCH_HPP

#include "flat.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A table has one row of 64-bit words for each member that has items. The operands' columns follow
/// these two.
enum batch_column : unsigned char {
  tiles_column, // twice the number of tiles before this member, plus 1 if its packets are aligned
  size_column,
  first_operand_column
};

template <int V>
struct batch_tile : run_tile<V> {
  const uint64_t* row;
};

/// Table is an array, which travels as a kernel parameter, or a pointer to device memory.
template <class Table>
struct batch_map {
  static constexpr bool reads_memory = stl::is_pointer_v<Table>;

  int members;
  int row_words;
  int tile_items;
  /// A table in memory is slow to search, so a hint for each member follows its rows. Hint h holds
  /// the first and, in its upper half, the last member that blocks h << hint_shift on can belong
  /// to.
  int hint_shift;
  Table table;

  template <int V>
  LOCKSTEP_DEVICE batch_tile<V> locate(int block) const {
    // The last member that starts at or before this block.
    const uint32_t key = 2U * static_cast<uint32_t>(block) + 1U;
    int start = 0;
    int length = members;
    if constexpr (reads_memory) {
      const uint64_t hint = table[members * row_words + (block >> hint_shift)];
      start = static_cast<int>(static_cast<uint32_t>(hint)) * row_words;
      length = static_cast<int>((hint >> 32) - static_cast<uint32_t>(hint)) + 1;
    }
    LOCKSTEP_NO_UNROLL
    while (length > 1) {
      const int half = length / 2;
      const int middle = start + half * row_words;
      start = static_cast<uint32_t>(table[middle + tiles_column]) <= key ? middle : start;
      length -= half;
    }
    const uint64_t* row = &table[start];
    const auto tiles = static_cast<uint32_t>(row[tiles_column]);
    const int64_t first = int64_t{block - static_cast<int>(tiles / 2)} * tile_items;
    const auto items = static_cast<int>(
        smaller<int64_t>(static_cast<int64_t>(row[size_column]) - first, tile_items));
    const int packets = V == 1 || tiles % 2 != 0 ? items / V : 0;
    return {{first, packets, items - packets * V}, row};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_TILE_BATCH_HPP
