// The mover for patches. An operand that runs along y is copied through shared memory line by line,
// in 16-byte accesses. Any other moves as in a linear tile.
#ifndef LOCKSTEP_DETAIL_STRIDED_PATCH_MOVER_HPP
#define LOCKSTEP_DETAIL_STRIDED_PATCH_MOVER_HPP

#include "../flat/staged_mover.hpp"
#include "movers.hpp"
#include "patch_map.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, int Slot, int K, int Width, bool Prefetches>
struct patch_mover : strided_mover<T, Slot, patch_tile<K, Width>> {
  using base = strided_mover<T, Slot, patch_tile<K, Width>>;
  using value_type = stl::remove_const_t<T>;
  using byte = stl::conditional_t<stl::is_const_v<T>, const char, char>;

  char* shared; // the element at x = y = 0

  LOCKSTEP_DEVICE patch_mover(T* origin, const patch_tile<K, Width>& patch, char* area)
      : base{{}, origin, patch}, shared(area) {
    if (is_staged()) {
      const int before = lowest_element() * size_of<T>;
      shared += staging().start + detail::misalignment(corner() - before, 16) + before;
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) const {
    if constexpr (Prefetches) {
      if (!map().stages_inputs) {
        base::prefetch(group);
      }
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void fetch(Group& group) const {
    copy_lines<true>(group);
  }

  template <class Group>
  LOCKSTEP_DEVICE void flush(Group& group, bool stored) const {
    if (stored) {
      copy_lines<false>(group);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load(packet<value_type, V>& items, const patch_spot<K>& spot) const {
    if (!is_staged()) {
      base::load(items, spot);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void finish(packet<value_type, V>& items, const patch_spot<K>& spot) const {
    if (!is_staged()) {
      base::finish(items, spot);
      return;
    }
    walk<V>(spot, [&](int j, const char* from) { items.load_element(j, from); });
  }

  template <int V>
  LOCKSTEP_DEVICE void store(const packet<value_type, V>& items, const patch_spot<K>& spot) const {
    if (!is_staged()) {
      base::store(items, spot);
      return;
    }
    walk<V>(spot, [&](int j, char* to) { items.store_element(j, to); });
  }

private:
  static constexpr int grain = smaller(static_cast<int>(alignof(T)), 16);

  LOCKSTEP_DEVICE const patch_map<K>& map() const { return this->tile.map; }
  LOCKSTEP_DEVICE const patch_staging& staging() const { return map().staging[Slot]; }
  LOCKSTEP_DEVICE bool is_staged() const { return staging().start >= 0; }
  LOCKSTEP_DEVICE byte* corner() const {
    return reinterpret_cast<byte*>(this->at(this->tile.origin.of[Slot]));
  }
  LOCKSTEP_DEVICE int y_bytes() const {
    return static_cast<int>(map().y_step.of[Slot]) * size_of<T>;
  }

  LOCKSTEP_DEVICE int line_start(int x) const {
    return x * staging().pitch +
           static_cast<int>(static_cast<unsigned>(x) / Width) * staging().skew;
  }

  /// Visits each item's place in shared memory.
  template <int V, class Visit>
  LOCKSTEP_DEVICE void walk(const patch_spot<K>& spot, Visit visit) const {
    char* const first = shared + (line_start(spot.x) + spot.y * y_bytes());
    // Only a sheared packet reaches into the next skew. That test is the same for a whole block.
    if (V > 1 && map().shear_mask != 0 && staging().skew != 0) {
      const int before_skew = Width - (spot.x & (Width - 1));
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        visit(j, first + (j * staging().pitch + (j >= before_skew ? staging().skew : 0)));
      }
    } else {
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        visit(j, first + j * staging().pitch);
      }
    }
  }

  /// How many elements before the corner the first line starts, where an axis runs backward.
  LOCKSTEP_DEVICE int lowest_element() const {
    return (y_bytes() < 0 ? this->tile.rows - 1 : 0) +
           (staging().pitch < 0 ? (this->tile.width - 1) * this->tile.rows : 0);
  }

  template <bool Inward, class Group>
  LOCKSTEP_DEVICE void copy_lines(Group& group) const {
    if (!is_staged()) {
      return;
    }
    const int before = lowest_element() * size_of<T>;
    byte* const global = corner() - before;
    char* const local = shared - before;
    const int line_count = staging().joined ? 1 : this->tile.width;
    const int bytes = this->tile.rows * (staging().joined ? this->tile.width : 1) * size_of<T>;
    const int64_t global_pitch = int64_t{static_cast<int>(map().x_step.of[Slot])} * size_of<T>;
    const bool ragged =
        ((detail::misalignment(global, 16) | bytes | (line_count > 1 ? staging().pitch : 0)) &
         15) != 0;

    // Away from the ends of the axis, an input's lines can simply be read a little longer.
    const int64_t rows_around =
        smaller(this->tile.rows_before, map().y_extent - this->tile.rows_before - this->tile.rows);
    const int excess = Inward && staging().padded && rows_around * size_of<T> >= 15 ? 15 : 0;

    const int lanes_log2 = staging().lanes_log2;
    const int lane = 16 * (group.thread & ((1 << lanes_log2) - 1));
    for (int line = group.thread >> lanes_log2; line < line_count;
         line += group.threads >> lanes_log2) {
      byte* const in_global = global + line * global_pitch;
      char* const in_shared = local + line_start(line);
      const int head = ((excess - detail::misalignment(in_global, 16)) & 15) - excess;
      LOCKSTEP_NO_UNROLL
      for (int at = head + lane; at + 16 <= bytes + excess; at += 16 << lanes_log2) {
        if constexpr (Inward) {
          group.load_chunk(in_shared + at, in_global + at);
        } else {
          detail::copy_chunk<16>(in_global + at, in_shared + at);
        }
      }
    }
    if (ragged && excess == 0) {
      copy_ragged_ends<Inward>(group, global, local, line_count, bytes, global_pitch);
    }
  }

  template <bool Inward, class Group>
  LOCKSTEP_DEVICE void copy_ragged_ends(Group& group, byte* global, char* local, int line_count,
                                        int bytes, int64_t global_pitch) const {
    constexpr int line_pieces = 32 / grain; // for each line
    constexpr int depth = Inward ? 4 : 1;   // loads that are in flight together
    LOCKSTEP_NO_UNROLL
    for (int first = group.thread; first < line_count * line_pieces;
         first += depth * group.threads) {
      [[maybe_unused]] chunk<grain> pieces[depth] = {};
      int places[depth];
      LOCKSTEP_UNROLL
      for (int u = 0; u < depth; ++u) {
        const auto piece = static_cast<unsigned>(first + u * group.threads);
        const auto line = static_cast<int>(piece / line_pieces);
        places[u] = -1;
        if (line < line_count) {
          byte* const in_global = global + line * global_pitch;
          if (const int at =
                  byte_run(in_global, bytes).ragged(static_cast<int>(piece % line_pieces) * grain);
              at >= 0) {
            places[u] = line_start(line) + at;
            if constexpr (Inward) {
              detail::copy_chunk<grain>(&pieces[u], in_global + at);
            } else {
              detail::copy_chunk<grain>(in_global + at, local + places[u]);
            }
          }
        }
      }
      LOCKSTEP_UNROLL
      for (int u = 0; u < depth; ++u) {
        if (Inward && places[u] >= 0) {
          detail::copy_chunk<grain>(local + places[u], &pieces[u]);
        }
      }
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PATCH_MOVER_HPP
