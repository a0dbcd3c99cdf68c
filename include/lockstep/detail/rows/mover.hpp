// The mover for arrays in a tile of rows. The plan stages an operand in shared memory, or leaves it
// where it lies. The passes see no difference: either way it is an address and two steps.
#ifndef LOCKSTEP_DETAIL_ROWS_MOVER_HPP
#define LOCKSTEP_DETAIL_ROWS_MOVER_HPP

#include "../device/byte_run.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// With Repeats, it may be one value for a row even on the regular route.
template <class T, int Slot, class Tile, route Path, bool Repeats>
struct row_mover : staging_mover<T, row_mover<T, Slot, Tile, Path, Repeats>> {
  using value_type = stl::remove_const_t<T>;
  using index = typename Tile::index;
  using spot = typename Tile::spot;

  static constexpr bool regular = has_regular_rows(Path);
  static constexpr bool may_stage = regular || Path == route::held_rows;

  Tile tile;
  T* data;
  char* first; // the tile's first item, where the passes find it

  LOCKSTEP_DEVICE row_mover(T* array, const Tile& own, char* shared)
      : tile(own), data(array),
        first(is_staged() ? shared + access().start + detail::misalignment(global(), 128)
                          : global()) {}

  template <int V>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, const spot& at) const {
    using packed = packet<value_type, V>;
    const char* from = address(at);
    if (V == 1 || is_wide()) {
      items.template load<V == 1 ? packed::narrow : packed::wide>(from);
    } else if (sizeof(T) < 4 && packed::bytes % 4 == 0 &&
               ((may_stage && access().padded) ||
                (step() == size_of<T> && at.x >= 4 && at.x + V + 4 <= tile.items))) {
      items.load_around(from, detail::misalignment(from, 4));
    } else if (step() == 0) {
      items.load_element(0, from);
      items.spread_first();
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j, from += step()) {
        items.load_element(j, from);
      }
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, const spot& at) const {
    using packed = packet<value_type, V>;
    char* to = address(at);
    if (V == 1 || is_wide()) {
      items.template store<V == 1 ? packed::narrow : packed::wide>(to);
    } else if (may_stage && step() == size_of<T>) {
      items.template store<packed::narrow>(to);
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j, to += step()) {
        items.store_element(j, to);
      }
    }
  }

  LOCKSTEP_DEVICE T& element(const spot& at, int j) const {
    return data[tile.offset_of(Slot, at, j)];
  }

  /// This thread's part in the copy of a staged tile.
  template <class Group>
  LOCKSTEP_DEVICE void copy_runs(Group& group) const {
    using copy = run_copy<T>;
    const row_access& own = access();
    // Operands begin in different warps, so that their waits overlap.
    const int thread = (group.thread + warp_size * Slot) & (group.threads - 1);
    if (thread >= own.copiers) {
      return;
    }
    const bool across = (Repeats || !regular) && own.across;
    const int items = static_cast<int>(tile.items);
    const int64_t pitch = (across ? tile.map.steps[Slot] : tile.map.row_steps[Slot]) * size_of<T>;
    const auto shared_pitch = static_cast<int>(across ? own.step : own.row_step);
    const int sides = pitch == 0 ? 1 : across ? items : tile.rows;
    const int runs = own.joined ? 1 : sides;
    const int copiers = 1 << own.run_copiers_log2;
    const int copier = thread & (copiers - 1);
    const int first_run = thread >> own.run_copiers_log2;
    // The plan sees to it that all runs of a thread are aligned alike.
    const byte_run run(global() + first_run * pitch,
                       (across ? tile.rows : items) * size_of<T> * (own.joined ? sides : 1));
    const auto in_each_run = [&](int at, const auto& visit) {
      LOCKSTEP_NO_UNROLL
      for (int r = first_run; r < runs; r += group.threads >> own.run_copiers_log2) {
        visit(global() + r * pitch + at, first + (r * shared_pitch + at));
      }
    };

    if constexpr (copy::inward) {
      group.wait_for_producer(static_cast<uint32_t>(run.body | runs)); // what precedes it is free
    }
    if (!group.copies_in_bulk || run.body < tile.map.min_bulk_bytes) {
      LOCKSTEP_NO_UNROLL
      for (int at = run.head + 16 * copier; at < run.head + run.body; at += 16 * copiers) {
        in_each_run(at, [&](char* outer, char* inner) { copy::chunk(group, outer, inner); });
      }
    } else if (copier == 0) {
      in_each_run(run.head,
                  [&](char* outer, char* inner) { copy::bulk(group, outer, inner, run.body); });
    }
    LOCKSTEP_NO_UNROLL
    for (int k = copier * grain; k < run.bytes - run.body; k += copiers * grain) {
      in_each_run(k < run.head ? k : k + run.body,
                  [](char* outer, char* inner) { copy::template piece<grain>(outer, inner); });
    }
  }

private:
  static constexpr int grain = static_cast<int>(alignof(T));

  LOCKSTEP_DEVICE char* global() const {
    return reinterpret_cast<char*>(const_cast<value_type*>(data) + tile.row_offset(Slot, {}));
  }
  LOCKSTEP_DEVICE const row_access& access() const { return tile.map.access[Slot]; }
  LOCKSTEP_DEVICE bool is_staged() const { return may_stage && access().start >= 0; }
  LOCKSTEP_DEVICE bool is_wide() const { return regular || access().wide; }
  LOCKSTEP_DEVICE index step() const {
    return regular ? size_of<T> : static_cast<index>(access().step);
  }

  LOCKSTEP_DEVICE char* address(const spot& at) const {
    const index row_start = at.row * static_cast<index>(access().row_step);
    if constexpr (regular) {
      return first + row_start + sizeof(T) * static_cast<uint32_t>(at.x);
    } else {
      return first + (row_start + at.x * step());
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_MOVER_HPP
