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
  batch_list(const batch_facts* operands, int inputs, const Size* sizes, int64_t members, const flat_types& types)
      : operands_(operands), inputs_(inputs), sizes_(sizes), members_(members), types_(types) {
    for (int k = 0; k < K; ++k) {
      assign_column(k);
    }
  }

  [[nodiscard]] int64_t members() const { return members_; }
  [[nodiscard]] int64_t size(int64_t member) const { return to_count(sizes_[member]); }
  [[nodiscard]] int column(int k) const { return columns_[k]; }
  [[nodiscard]] int row_words() const { return row_words_; }
  /// Members that have items. Known after check.
  [[nodiscard]] int64_t rows() const { return rows_; }

  [[nodiscard]] operand_facts facts(int k, int64_t member) const {
    operand_facts result = operands_[k];
    result.address = address(k, member);
    return result;
  }

  /// Checks each member as a flat call.
  status check() {
    if (members_ < 0) {
      return refusal("the number of arrays is negative, or above 2^63 - 1");
    }
    if (members_ > 0 && sizes_ == nullptr) {
      return refusal("sizes is a null pointer");
    }
    for (int k = 0; k < K && members_ > 0; ++k) {
      if (operands_[k].entry_bytes > 0 && operands_[k].list == nullptr) {
        return refusal(name_of(k, inputs_), " is a null pointer");
      }
    }
    for (int64_t member = 0; member < members_; ++member) {
      const int64_t items = size(member);
      if (items == 0) {
        continue;
      }
      bool aligned = true;
      if (!is_plainly_right(member, items, aligned)) {
        if (const status checked = check_fully(member, items); !checked.ok()) {
          return refusal("array ", member, ": ", checked.message());
        }
      }
      ++rows_;
      items_ += static_cast<double>(items);
      misaligned_items_ += aligned ? 0.0 : static_cast<double>(items);
    }
    return {};
  }

  /// For a checked batch that has rows.
  status plan(batch_plan& result, const device_facts& device) const {
    const tuning table = tuning_for(device);
    // On the direct route a misaligned member goes one item at a time, which a few may.
    const bool stages = types_.can_stage && (!types_.can_direct || types_.split_stores || misaligned_items_ * 8 > items_);
    const route path = stages ? route::staged : route::direct;
    const int packet_items = packet_items_of(types_, path);
    const double spread = static_cast<double>(table.block_threads) * device.multiprocessors * table.min_tiles_per_multiprocessor;
    const double full = items_to_fill(types_, path, table.block_threads, table.batch_tile_bytes);
    result = {path, table.block_threads, tile_items_for(types_, path, table.block_threads, static_cast<int>(smaller(full, items_ / spread)))};
    // Small members get small blocks, so that more of them run at once.
    while (result.threads > 32 && items_ / static_cast<double>(rows_) < 2.0 * result.threads * packet_items) {
      result.threads /= 2;
    }
    const bool fits = items_ / result.tile_items + static_cast<double>(rows_) < static_cast<double>(max_blocks);
    return fits ? status{} : refusal("the batch needs more blocks than a launch can have");
  }

  /// Writes up to `capacity` rows from member `next` on, and moves `next` past them. Fills `map` but
  /// for its table, and returns the number of tiles.
  template <class Table>
  int64_t write_rows(batch_map<Table>& map, uint64_t* row, int64_t capacity, int64_t& next, const batch_plan& plan) const {
    const fast_divide_by_constant<uint64_t> tile_items{static_cast<uint64_t>(plan.tile_items)};
    uint64_t tiles = 0;
    int written = 0;
    for (; next < members_ && written < capacity; ++next) {
      const auto items = static_cast<uint64_t>(size(next));
      if (items == 0) {
        continue;
      }
      uint64_t misaligned = 0;
      for (int d = 0; d < distinct_count_; ++d) {
        const distinct& operand = distinct_[d];
        if (operand.step != 0) {
          misaligned |= (row[operand.column] = operand.address(next)) & operand.packet_mask;
        }
      }
      for (int k = 0; k < inputs_ && has_values_; ++k) {
        if (const auto bytes = static_cast<size_t>(operands_[k].entry_bytes); bytes > 0 && operands_[k].kind != operand_kind::array) {
          std::memcpy(row + columns_[k], static_cast<const char*>(operands_[k].list) + static_cast<size_t>(next) * bytes, bytes);
        }
      }
      row[tiles_column] = 2 * tiles + (misaligned == 0 || plan.path == route::staged ? 1 : 0);
      row[size_column] = items;
      tiles += (items - 1) / tile_items + 1;
      row += row_words_;
      ++written;
    }
    map.members = written;
    map.row_words = row_words_;
    map.tile_items = plan.tile_items;
    return static_cast<int64_t>(tiles);
  }

private:
  /// An operand in memory. One list that is both input and output counts once.
  struct distinct {
    const char* entries;
    size_t step; // 0 for a scalar, which has one address and one element
    uint64_t size;
    uint64_t element_mask;
    uint64_t packet_mask;
    int column;
    uint64_t written; // all ones, or zero

    [[nodiscard]] uint64_t address(int64_t member) const {
      uint64_t value = 0;
      std::memcpy(&value, entries + static_cast<size_t>(member) * step, sizeof value);
      return value;
    }
  };

  [[nodiscard]] uint64_t address(int k, int64_t member) const {
    const batch_facts& operand = operands_[k];
    return operand.kind == operand_kind::array ? distinct{static_cast<const char*>(operand.list), sizeof(void*), 0, 0, 0, 0, 0}.address(member) : operand.address;
  }

  void assign_column(int k) {
    const batch_facts& operand = operands_[k];
    const bool is_array = operand.kind == operand_kind::array;
    const auto size = static_cast<uint64_t>(operand.size);
    const auto element_mask = static_cast<uint64_t>(operand.alignment - 1);
    const uint64_t written = k >= inputs_ ? ~uint64_t{0} : 0;
    for (int d = 0; d < distinct_count_ && is_array; ++d) {
      distinct& same = distinct_[d];
      if (same.entries == operand.list && same.size == size && same.element_mask == element_mask && same.written == 0) {
        same.written = written;
        columns_[k] = same.column;
        return;
      }
    }
    columns_[k] = row_words_;
    row_words_ += divide_up(operand.entry_bytes, 8);
    has_values_ = has_values_ || (!is_array && operand.entry_bytes > 0);
    latest_start_ = larger(latest_start_, operand.start);
    if (is_memory(operand)) {
      const bool packs = is_array && types_.packet_items > 1;
      const auto packet_mask = static_cast<uint64_t>(packs ? access_width(types_.packet_items * operand.size) - 1 : 0);
      distinct_[distinct_count_++] = {static_cast<const char*>(is_array ? operand.list : &operand.address), is_array ? sizeof(void*) : 0, size, element_mask, packet_mask, columns_[k], written};
    }
  }

  /// The usual case, quickly: sound pointers whose arrays lie apart. Thousands of members wait on this.
  bool is_plainly_right(int64_t member, int64_t items, bool& aligned) const {
    uint64_t starts[K + 1];
    uint64_t ends[K + 1];
    uint64_t faults = (static_cast<uint64_t>(items) >> 31) | (static_cast<uint64_t>(latest_start_) >> 62);
    uint64_t overlaps = 0; // in the top bit
    uint64_t misaligned = 0;
    // Bounded by K so that the loops unroll, and free of branches on the data.
    for (int d = 0; d < K && d < distinct_count_; ++d) {
      const distinct& operand = distinct_[d];
      const uint64_t start = starts[d] = operand.address(member);
      const uint64_t end = ends[d] = start + operand.size * (operand.step != 0 ? static_cast<uint64_t>(items) : 1);
      faults |= (start & operand.element_mask) | ((start - 1) >> 62);
      misaligned |= start & operand.packet_mask;
      for (int other = 0; other < d; ++other) {
        overlaps |= (start - ends[other]) & (starts[other] - end) & (operand.written | distinct_[other].written);
      }
    }
    faults |= overlaps >> 63;
    aligned = misaligned == 0;
    return faults == 0;
  }

  [[nodiscard]] status check_fully(int64_t member, int64_t items) const {
    operand_facts all[K + 1];
    for (int k = 0; k < K; ++k) {
      all[k] = facts(k, member);
    }
    return check_flat(all, inputs_, K, items);
  }

  const batch_facts* operands_;
  int inputs_;
  const Size* sizes_;
  int64_t members_;
  flat_types types_;

  int columns_[K + 1] = {};
  int row_words_ = first_operand_column;
  distinct distinct_[K + 1] = {};
  int distinct_count_ = 0;
  bool has_values_ = false;
  int64_t latest_start_ = 0; // of the positions

  int64_t rows_ = 0;
  double items_ = 0; // these only guide the plan, and cannot overflow
  double misaligned_items_ = 0;
};

/// Writes the hints that follow the rows of `table`, and sets the map's shift to match.
template <class Table>
void write_hints(batch_map<Table>& map, uint64_t* table, int64_t tiles) {
  map.hint_shift = ceil_log2(divide_up<int64_t>(tiles, map.members));
  int member = 0;
  const auto member_of = [&](int64_t tile) {
    while (member + 1 < map.members && table[(member + 1) * map.row_words + tiles_column] / 2 <= static_cast<uint64_t>(tile)) {
      ++member;
    }
    return static_cast<uint64_t>(member);
  };
  for (int64_t h = 0; h < map.members; ++h) {
    const uint64_t first = member_of(h << map.hint_shift);
    table[int64_t{map.members} * map.row_words + h] = first | (member_of(((h + 1) << map.hint_shift) - 1) << 32);
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PLAN_BATCH_HPP
