// Checks the members of a batch, plans their tiles, and writes their rows.
#ifndef LOCKSTEP_DETAIL_PLAN_BATCH_HPP
#define LOCKSTEP_DETAIL_PLAN_BATCH_HPP

#include "../../fast_divide_by_constant.hpp"
#include "../tile/batch.hpp"
#include "flat.hpp"

#include <cstring>

LOCKSTEP_BEGIN
namespace detail {

/// `list` is a host array with an entry for each member: a pointer for an array, or else a value.
struct batch_facts : operand_facts {
  const void* list = nullptr;
  int entry_bytes = 0; // 0 for an operand that all members share
};

struct batch_plan {
  route path;
  int threads;
  int tile_items;
};

/// The host's description of a batch. Members are numbered as the caller numbers them.
template <int K, class Size>
class batch_list {
public:
  batch_list(const batch_facts* operands, int inputs, const Size* sizes, int64_t members,
             const flat_types& types)
      : operands_(operands), inputs_(inputs), sizes_(sizes), members_(members), types_(types) {
    for (int k = 0; k < K; ++k) {
      add_operand(k);
    }
  }

  [[nodiscard]] int64_t members() const { return members_; }
  [[nodiscard]] int64_t size(int64_t member) const { return detail::to_count(sizes_[member]); }

  // Known after check.
  [[nodiscard]] batch_field field(int k) const { return fields_[k]; }
  [[nodiscard]] int row_words() const { return row_words_; }
  /// Members that have items.
  [[nodiscard]] int64_t rows() const { return rows_; }

  [[nodiscard]] operand_facts facts(int k, int64_t member) const {
    operand_facts result = operands_[k];
    if (result.kind == operand_kind::array) {
      std::memcpy(&result.address, entry(operands_[k].list, member), sizeof(void*));
    }
    return result;
  }

  /// Checks each member as a flat call.
  status check() {
    if (members_ < 0) {
      return refusal("the number of arrays is negative, or above 2^63 - 1");
    }
    if (members_ > longest_span / size_of<uint64_t>) {
      return refusal("a list of that many arrays does not fit in the address space");
    }
    if (members_ > 0 && sizes_ == nullptr) {
      return refusal("sizes is a null pointer");
    }
    for (int k = 0; k < K && members_ > 0; ++k) {
      if (operands_[k].entry_bytes > 0 && operands_[k].list == nullptr) {
        return refusal(name_of(k, inputs_), " is a null pointer");
      }
    }
    for (int64_t first = 0; first < members_; first += group) {
      const int64_t count = smaller<int64_t>(members_ - first, group);
      if (count == group ? tally_group(first, stl::integral_constant<int, group>{})
                         : tally_group(first, static_cast<int>(count))) {
        continue;
      }
      for (int64_t member = first; member < first + count; ++member) {
        if (const status checked = check_fully(member); !checked.ok()) {
          return refusal("array ", member, ": ", checked.message());
        }
      }
    }
    lay_out_rows();
    return {};
  }

  /// For a checked batch that has rows.
  status plan(batch_plan& result, const device_facts& device) const {
    const tuning table = tuning_for(device);
    // On the direct route a misaligned member goes one item at a time, which a few may.
    const bool stages = types_.can_stage && (!types_.can_direct || types_.split_stores ||
                                             misaligned_items_ * 8 > items_);
    const route path = stages ? route::staged : route::direct;
    const int packet_items = packet_items_of(types_, path);
    const double spread = static_cast<double>(table.block_threads) * device.multiprocessors *
                          table.min_tiles_per_multiprocessor;
    const double full = items_to_fill(types_, path, table.block_threads,
                                      stages ? staging_bytes : table.batch_tile_bytes);
    result = {path, table.block_threads,
              tile_items_for(types_, path, table.block_threads,
                             static_cast<int>(smaller(full, items_ / spread)))};
    // Small members get small blocks, so that more of them run at once.
    while (result.threads > 32 &&
           items_ / static_cast<double>(rows_) < 2.0 * result.threads * packet_items) {
      result.threads /= 2;
    }
    const bool fits =
        items_ / result.tile_items + static_cast<double>(rows_) < static_cast<double>(max_blocks);
    return fits ? status{} : refusal("the batch needs more blocks than a launch can have");
  }

  /// Writes up to `capacity` rows from member `next` on, and moves `next` past them. Fills `map`
  /// but for its table, and returns the number of tiles.
  template <class Table>
  int64_t write_rows(batch_map<Table>& map, uint64_t* row, int64_t capacity, int64_t& next,
                     const batch_plan& plan) const {
    const fast_divide_by_constant<uint64_t> tile_items{static_cast<uint64_t>(plan.tile_items)};
    const int64_t words = row_words_;
    const uint64_t always_aligned = plan.path == route::staged ? 1 : 0;
    uint64_t tiles = 0;
    int written = 0;
    while (next < members_ && written < capacity) {
      // Up to a group of members that have items, one field at a time.
      int64_t chosen[group];
      uint64_t misaligned[group];
      int count = 0;
      for (const int64_t most = smaller<int64_t>(capacity - written, group);
           next < members_ && count < most; ++next) {
        chosen[count] = next;
        misaligned[count] = 0;
        count += sizes_[next] != 0 ? 1 : 0;
      }
      for (int d = 0; d < distinct_count_; ++d) {
        const distinct operand = distinct_[d];
        const int offset = fields_[operand.slot].offset;
        for (int j = 0; j < count && operand.is_array; ++j) {
          uint64_t address = 0;
          std::memcpy(&address, entry(operand.entries, chosen[j]), sizeof address);
          // A whole word is quicker. What it spills over is written later.
          put(row + j * words, offset, address);
          misaligned[j] |= address & operand.packet_mask;
        }
      }
      for (int k = 0; k < inputs_; ++k) {
        const auto bytes = static_cast<size_t>(
            operands_[k].kind == operand_kind::array ? 0 : operands_[k].entry_bytes);
        for (int j = 0; j < count && bytes > 0; ++j) {
          std::memcpy(row + j * words + fields_[k].offset / 8,
                      entry(operands_[k].list, chosen[j], bytes), bytes);
        }
      }
      for (int j = 0; j < count; ++j, row += words) {
        const auto items = static_cast<uint64_t>(size(chosen[j]));
        row[0] = (items << 32) | (2 * tiles + (misaligned[j] == 0 ? 1 : always_aligned));
        if (size_.bytes == 8) {
          put(row, size_.offset, items);
        }
        tiles += (items - 1) / tile_items + 1;
      }
      written += count;
    }
    map.size = size_;
    map.members = written;
    map.row_words = row_words_;
    map.tile_items = plan.tile_items;
    return static_cast<int64_t>(tiles);
  }

private:
  /// An operand in memory. One list that is both input and output counts once.
  struct distinct {
    const void* entries;
    bool is_array; // else a scalar, which has one address and one element
    uint32_t size;
    uint64_t element_mask;
    uint64_t packet_mask;
    int slot; // the first operand that it is
    bool written;

    void copy_addresses(uint64_t* to, int64_t first, int count) const {
      if (is_array) {
        std::memcpy(to, entry(entries, first), static_cast<size_t>(count) * sizeof(void*));
        return;
      }
      for (int j = 0; j < count; ++j) {
        std::memcpy(to + j, entries, sizeof(void*));
      }
    }
  };

  static_assert(sizeof(void*) == sizeof(uint64_t), "lockstep: batches need 64-bit pointers");

  static const void* entry(const void* list, int64_t member, size_t bytes = sizeof(void*)) {
    return static_cast<const char*>(list) + static_cast<size_t>(member) * bytes;
  }

  static void put(uint64_t* row, int offset, uint64_t value) {
    std::memcpy(reinterpret_cast<char*>(row) + offset, &value, sizeof value);
  }

  void lay_out_rows() {
    size_ = {4, (size_bits_ >> 32) == 0 ? 4 : 8};
    const int pointer_bytes = (address_bits_ >> 48) == 0 ? 6 : 8;
    int end = size_.offset + size_.bytes;
    for (int k = 0; k < K; ++k) {
      if (operands_[k].kind == operand_kind::array) {
        fields_[k] = twins_[k] != k
                         ? fields_[twins_[k]]
                         : batch_field{stl::exchange(end, end + pointer_bytes), pointer_bytes};
      }
    }
    row_words_ = divide_up(end, 8);
    for (int k = 0; k < K; ++k) {
      if (operands_[k].kind != operand_kind::array) {
        fields_[k] = {8 * row_words_, operands_[k].entry_bytes};
        row_words_ += divide_up(operands_[k].entry_bytes, 8);
      }
    }
  }

  void add_operand(int k) {
    const batch_facts& operand = operands_[k];
    const bool is_array = operand.kind == operand_kind::array;
    const auto size = static_cast<uint32_t>(operand.size);
    const auto element_mask = static_cast<uint64_t>(operand.alignment - 1);
    const bool written = k >= inputs_;
    for (int d = 0; d < distinct_count_ && is_array; ++d) {
      distinct& same = distinct_[d];
      if (same.entries == operand.list && same.size == size && same.element_mask == element_mask &&
          !same.written) {
        same.written = written;
        twins_[k] = same.slot;
        return;
      }
    }
    twins_[k] = k;
    latest_start_ = larger(latest_start_, operand.start);
    if (is_memory(operand)) {
      const bool packs = is_array && types_.packet_items > 1;
      const auto packet_mask =
          static_cast<uint64_t>(packs ? access_width(types_.packet_items * operand.size) - 1 : 0);
      distinct_[distinct_count_++] = {is_array ? operand.list : &operand.address,
                                      is_array,
                                      size,
                                      element_mask,
                                      packet_mask,
                                      k,
                                      written};
    }
  }

  /// Counts the rows and items of up to `group` members. Returns true in the usual case, sound
  /// pointers whose arrays lie apart. Thousands of members wait on this, so its loops are made to
  /// vectorise.
  template <class Count>
  bool tally_group(int64_t first, Count count) {
    uint64_t items[group];
    uint64_t misaligned[group];
    uint64_t starts[size_t{K + 1}][group];
    uint64_t ends[size_t{K + 1}][group];
    uint64_t faults = static_cast<uint64_t>(latest_start_) >> 62;
    uint64_t size_bits = 0;
    uint64_t address_bits = 0;
    uint64_t overlaps = 0; // in the top bit
    for (int j = 0; j < count; ++j) {
      items[j] = static_cast<uint64_t>(size(first + j));
      misaligned[j] = 0;
      size_bits |= items[j];
    }
    for (int d = 0; d < distinct_count_; ++d) {
      const distinct operand = distinct_[d];
      operand.copy_addresses(starts[d], first, count);
      for (int j = 0; j < count; ++j) {
        const uint64_t start = starts[d][j];
        const uint64_t has_items = 0U - ((0U - items[j]) >> 63);
        ends[d][j] = start + uint64_t{operand.size} *
                                 (operand.is_array ? static_cast<uint32_t>(items[j]) : 1U);
        faults |= ((start & operand.element_mask) | ((start - 1) >> 62)) & has_items;
        address_bits |= start & has_items;
        misaligned[j] |= start & operand.packet_mask;
      }
      for (int other = 0; other < d; ++other) {
        if (operand.written || distinct_[other].written) {
          for (int j = 0; j < count; ++j) {
            overlaps |= (starts[d][j] - ends[other][j]) & (starts[other][j] - ends[d][j]);
          }
        }
      }
    }
    int64_t rows = 0;
    double total = 0;
    for (int j = 0; j < count; ++j) {
      const auto amount = static_cast<double>(static_cast<int64_t>(items[j]));
      rows += items[j] != 0 ? 1 : 0;
      total += amount;
      if (misaligned[j] != 0) {
        misaligned_items_ += amount;
      }
    }
    rows_ += rows;
    items_ += total;
    size_bits_ |= size_bits;
    address_bits_ |= address_bits;
    return (faults | (size_bits >> 31) | (overlaps >> 63)) == 0;
  }

  [[nodiscard]] status check_fully(int64_t member) const {
    operand_facts all[size_t{K + 1}];
    for (int k = 0; k < K; ++k) {
      all[k] = facts(k, member);
    }
    return check_flat(all, inputs_, K, size(member));
  }

  static constexpr int group = 64;

  const batch_facts* operands_;
  int inputs_;
  const Size* sizes_;
  int64_t members_;
  flat_types types_;

  int twins_[size_t{K + 1}] = {}; // the first operand with the same list
  batch_field fields_[size_t{K + 1}] = {};
  batch_field size_{};
  int row_words_ = 0;
  uint64_t size_bits_ = 0; // of all sizes
  uint64_t address_bits_ = 0;
  distinct distinct_[size_t{K + 1}] = {};
  int distinct_count_ = 0;
  int64_t latest_start_ = 0; // of the positions

  int64_t rows_ = 0;
  double items_ = 0; // these only guide the plan, and cannot overflow
  double misaligned_items_ = 0;
};

/// Writes the hints that follow the rows of `table`, and sets the map's shift to match.
inline void write_hints(batch_map<const uint64_t*>& map, uint64_t* table, int64_t tiles) {
  map.hint_shift = ceil_log2(divide_up<int64_t>(tiles, map.members));
  int member = 0;
  const auto member_of = [&](int64_t tile) {
    while (member + 1 < map.members &&
           static_cast<uint32_t>(table[(member + 1) * map.row_words]) / 2 <= tile) {
      ++member;
    }
    return static_cast<uint64_t>(member);
  };
  for (int64_t h = 0; h < map.members; ++h) {
    const uint64_t first = member_of(h << map.hint_shift);
    table[int64_t{map.members} * map.row_words + h] =
        first | (member_of(((h + 1) << map.hint_shift) - 1) << 32);
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PLAN_BATCH_HPP
