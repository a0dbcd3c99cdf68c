// Decides for one shape of tile which arrays are staged, and lays them out in shared memory.
#ifndef LOCKSTEP_DETAIL_ROWS_LAYOUT_HPP
#define LOCKSTEP_DETAIL_ROWS_LAYOUT_HPP

#include "../shape/box.hpp"
#include "forms.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Axis 0 of the box is the row, and a tile's rows lie along axis `y`.
template <int K>
struct row_layout {
  const box<K>& space;
  const strided_facts* operands;
  int inputs;
  int packet_items;
  int y;
  const tuning& measured;
  int lead = -1; // the operand whose aligned addresses packets start at, if not at the row's start

  /// Whether operand k has a new element for each item of a tile.
  [[nodiscard]] bool streams(int k) const {
    return operands[k].carried && (space.strides[k][0] != 0 || space.extents[0] == 1) &&
           (space.strides[k][y] != 0 || space.extents[y] == 1);
  }

  /// Aligns packets with the first output that runs along the row, or else with such an input.
  LOCKSTEP_FRUGAL void shear(row_map<K>& map, bool allowed) {
    lead = -1;
    int found = -1;
    for (int n = K - 1; n >= 0; --n) {
      const int k = (inputs + n) % K;
      found = streams(k) && space.strides[k][0] == 1 ? k : found;
    }
    if (allowed && found >= 0 && !is_wide(found) &&
        map.piece_items >= int64_t{measured.min_sheared_packets} * packet_items) {
      lead = found;
    }
    map.ragged = lead >= 0 || map.length % packet_items != 0;
    map.shear_mask = static_cast<uint32_t>(lead < 0 ? 0 : packet_items - 1);
    map.shear_step = static_cast<uint32_t>(lead_stride(y));
    map.shear_phase = static_cast<uint32_t>(lead_phase());
  }

  [[nodiscard]] int64_t lead_stride(int axis) const {
    return lead < 0 ? 0 : space.strides[lead][axis];
  }

  /// Whether 31 bits count the bytes of every operand's tile.
  [[nodiscard]] LOCKSTEP_FRUGAL static bool has_short_offsets(const row_map<K>& map) {
    bool holds = true;
    for (const row_access& own : map.access) {
      holds = holds && absolute(own.step) < (1 << 30) / map.piece_items &&
              absolute(own.row_step) < (1 << 30) / map.tile_rows;
    }
    return holds;
  }

  [[nodiscard]] LOCKSTEP_FRUGAL bool is_regular(const row_form& form) const {
    bool regular = form.packet_items > 0;
    for (int k = 0; k < K && regular; ++k) {
      const bool repeats = space.strides[k][0] == 0;
      const int slot = steers(operands[k]) ? operands[k].owner : k;
      regular = (form.per_row & only(slot)) != 0 ? repeats
                                                 : !operands[k].carried || is_wide(k) ||
                                                       (repeats && (form.tested & only(k)) != 0);
      regular = regular &&
                (operands[k].picks != reach::coordinates ||
                 space.greatest_offset(k) <= box<K>::narrow_limit) &&
                ((form.runs & only(k)) == 0 || space.strides[k][0] == 1);
    }
    return regular;
  }

  /// Leaves every operand where it lies.
  LOCKSTEP_FRUGAL void unstage(row_map<K>& map) const {
    map.stages_outputs = false;
    for (int k = 0; k < K; ++k) {
      const int size = operands[k].carried ? operands[k].size : 0;
      map.access[k] = {space.strides[k][0] * size, space.strides[k][y] * size,
                       size > 0 && is_wide(k)};
    }
  }

  /// The bytes of an item in the inputs that the rows of a tile have in common.
  [[nodiscard]] int per_column_bytes() const {
    int bytes = 0;
    for (int k = 0; k < K; ++k) {
      bytes += is_per_column(k) ? operands[k].size : 0;
    }
    return bytes;
  }

  /// Stages what gains by it, from byte `used` on, and returns where that ends.
  LOCKSTEP_FRUGAL int64_t stage(row_map<K>& map, int64_t used, int threads, bool bulk,
                                bool stages_per_column) const {
    unstage(map);
    bool overlaid[size_t{K}] = {};
    for (int k = 0; k < K; ++k) {
      row_access staged = map.access[k];
      const int64_t bytes = lay_out(staged, map, k, threads, bulk);
      if (bytes == 0 || (k >= inputs && stores_directly(map, k)) ||
          (is_per_column(k) && !stages_per_column)) {
        continue;
      }
      for (int input = 0; input < inputs && k >= inputs && staged.start < 0; ++input) {
        if (!overlaid[input] && may_overlay(map, k, input)) {
          overlaid[input] = true;
          staged.start = map.access[input].start;
        }
      }
      if (staged.start < 0) {
        staged.start = static_cast<int>(smaller<int64_t>(used, max_planned_shared));
        used += bytes;
      }
      map.access[k] = staged;
      map.stages_outputs = map.stages_outputs || k >= inputs;
    }
    return used;
  }

private:
  [[nodiscard]] bool is_per_column(int k) const {
    return operands[k].carried && space.strides[k][0] != 0 && !streams(k);
  }

  [[nodiscard]] uint64_t address(int k) const {
    return operands[k].address + static_cast<uint64_t>(space.origins[k] * operands[k].size);
  }

  [[nodiscard]] uint64_t lead_phase() const {
    return lead < 0 ? 0 : address(lead) / static_cast<uint64_t>(operands[lead].size);
  }

  /// Whether the first packet of every row of operand k starts at a multiple of `bytes`.
  [[nodiscard]] LOCKSTEP_FRUGAL bool is_aligned(int k, int bytes) const {
    const auto size = static_cast<uint64_t>(operands[k].size);
    uint64_t bits = address(k) - lead_phase() * size;
    for (int axis = 1; axis < space.rank; ++axis) {
      bits |= static_cast<uint64_t>(space.strides[k][axis] - lead_stride(axis)) * size;
    }
    return bits % static_cast<uint64_t>(bytes) == 0;
  }

  /// Whether every packet of operand k takes whole, aligned accesses.
  [[nodiscard]] bool is_wide(int k) const {
    return packet_items == 1 || (space.strides[k][0] == 1 &&
                                 is_aligned(k, access_width(packet_items * operands[k].size)));
  }

  /// Stores that fill part of a sector are slow.
  [[nodiscard]] bool stores_directly(const row_map<K>& map, int k) const {
    const int bytes = packet_items * operands[k].size;
    const int shortest =
        lead < 0 && is_aligned(k, sector_bytes) ? sector_bytes : measured.direct_store_bytes;
    return map.team.low == 0 && space.strides[k][0] == 1 && is_wide(k) &&
           (packet_items > 1 ? bytes <= 16 : bytes == operands[k].alignment) &&
           bytes * map.team.size >= shortest;
  }

  /// Whether an output can take an input's place, item by item. No thread may then read around its
  /// packet.
  [[nodiscard]] LOCKSTEP_FRUGAL bool may_overlay(const row_map<K>& map, int k, int input) const {
    const int size = operands[k].size;
    uint64_t apart = address(k) - address(input);
    for (int axis = 0; axis < space.rank; ++axis) {
      apart |= static_cast<uint64_t>((space.strides[k][axis] - space.strides[input][axis]) * size);
    }
    return map.access[input].start >= 0 && operands[input].size == size && apart % 128 == 0 &&
           space.strides[k][0] == space.strides[input][0] &&
           space.strides[k][y] == space.strides[input][y] &&
           (size >= 4 || space.strides[k][0] != 1 || is_wide(input));
  }

  /// Returns the bytes needed, or 0 if the operand has no runs that are worth copying.
  LOCKSTEP_FRUGAL int64_t lay_out(row_access& staged, const row_map<K>& map, int k, int threads,
                                  bool bulk) const {
    const int size = operands[k].size;
    staged.across = space.strides[k][0] != 1;
    if (!operands[k].carried || (staged.across && space.strides[k][y] != 1)) {
      return 0;
    }
    const int64_t items = staged.across ? map.tile_rows : map.piece_items;
    const int64_t stride = space.strides[k][staged.across ? 0 : y];
    const int64_t runs = stride == 0 ? 1 : staged.across ? map.piece_items : map.tile_rows;
    staged.joined = stride == items && items == space.extents[staged.across ? y : 0];
    const int64_t run = items * size * (staged.joined ? runs : 1);
    // Runs keep their alignment, and lie an odd number of chunks apart to spare the banks.
    int64_t pitch = items * size + ((stride - items) * size & 15);
    pitch = stride == 0 ? 0 : staged.joined || pitch % 32 != 0 ? pitch : pitch + 16;
    staged.padded = !staged.across;
    staged.step = staged.across ? pitch : size;
    staged.row_step = staged.across ? size : pitch;
    const int most = ceil_log2(threads);
    int run_copiers_log2 = bulk && run >= measured.min_bulk_bytes + 30
                               ? warp_log2
                               : smaller(ceil_log2(run / 16), most);
    // All runs of one thread are aligned alike.
    while (!staged.joined && runs > threads >> run_copiers_log2 &&
           (stride * size & 15) * (threads >> run_copiers_log2) % 16 != 0) {
      --run_copiers_log2;
    }
    staged.run_copiers_log2 = static_cast<short>(run_copiers_log2);
    staged.copiers = static_cast<int>(
        smaller<int64_t>((staged.joined ? 1 : runs) << staged.run_copiers_log2, threads));
    return run < 32 ? 0 : round_up<int64_t>((runs - 1) * pitch + items * size + 127 + 4, 128);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_LAYOUT_HPP
