// A folding tile as one thread sees it, on each of its two routes. Packet k is that of round k.
//
// Packets start where their operands are aligned, so some reach beyond the tile. Those items may be
// read, but only the live ones are worked.
#ifndef LOCKSTEP_DETAIL_FOLD_TILES_HPP
#define LOCKSTEP_DETAIL_FOLD_TILES_HPP

#include "../walk/tile.hpp"
#include "map.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct fold_round {
  bool valid;
  uint32_t live;
  int round;
};

template <class Place>
struct fold_spot : Place, fold_round {
  using fold_round::valid;
  static constexpr bool is_partial = true;
};

template <int K, int V>
struct fold_rounds : fold_seat {
  static constexpr int64_t packets = largest_count; // spots say where they end
  const fold_map<K>& folds;

  LOCKSTEP_DEVICE bool has_round(int k) const {
    return k * (folds.round_items + folds.round_rows) < reach;
  }

  LOCKSTEP_DEVICE uint32_t index_in(int k) const {
    return index + static_cast<uint32_t>(k) * folds.round_step;
  }

  LOCKSTEP_DEVICE fold_round round_at(int k) const {
    const uint32_t begun = k == 0 || folds.round_items == 0 ? ~0U << larger(-x, 0) : ~0U;
    const uint32_t beyond = ~0U << larger(smaller(width - x - k * folds.round_items, V), 0);
    return {has_round(k), V == 1 ? 1 : begun & ~beyond, k};
  }
};

/// For any layout: each packet is located, as in a linear tile. The last may reach beyond the last
/// item.
template <int K, int V>
struct located_fold_tile : fold_rounds<K, V>, linear_tile<K, V> {
  using fold_rounds<K, V>::packets;
  using spot_type = fold_spot<linear_spot<K>>;
  static constexpr bool streams = false; // several packets are in flight instead

  LOCKSTEP_DEVICE located_fold_tile(const fold_map<K>& all, const fold_seat& seat)
      : fold_rounds<K, V>{seat, all}, linear_tile<K, V>{{}, all.items, 0, 0, 0} {}

  LOCKSTEP_DEVICE spot_type packet(int k) const {
    const uint32_t number = this->index_in(k);
    return {this->folds.items_have_one_axis ? this->spot_on_one_axis(number)
                                            : this->spot_of(number),
            this->round_at(k)};
  }

  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& spot) const {
    const uint32_t run = this->map.dense[k] ? items_left(spot) : spot.left_in_row;
    return (this->step(k) == 1) & (run >= V); // NOLINT(readability-implicit-bool-conversion)
  }

  LOCKSTEP_DEVICE int items_in_row(const spot_type& spot) const {
    return spot.left_in_row == items_left(spot) ? V : linear_tile<K, V>::items_in_row(spot);
  }

  template <int Count, class Visit>
  LOCKSTEP_DEVICE void for_each_offset(int k, const spot_type& spot, Visit visit) const {
    uint32_t at[size_t{Count}] = {};
    if (Count == 1 || spot.left_in_plane >= Count) {
      linear_tile<K, V>::template for_each_offset<Count>(
          k, spot, [&](int j, uint32_t offset) { at[j] = offset; });
    } else {
      // Rare, so this is one short loop. Registers cannot be indexed, and shift instead.
      LOCKSTEP_NO_UNROLL
      for (uint32_t item = 0; item < Count; ++item) {
        LOCKSTEP_UNROLL
        for (int j = 1; j < Count; ++j) {
          at[j - 1] = at[j];
        }
        at[Count - 1] =
            this->map.table.locate(spot.index + smaller(item, items_left(spot) - 1)).at.of[k];
      }
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      visit(j, at[j]);
    }
  }

private:
  LOCKSTEP_DEVICE uint32_t items_left(const spot_type& spot) const {
    return static_cast<uint32_t>(this->map.count) - spot.index;
  }
};

template <int K>
struct regular_place {
  offsets<K> at;
  int items_left; // in the whole launch, if those may be fewer than V
};

/// For layouts that a thread can walk.
template <int K, int V>
struct regular_fold_tile : fold_rounds<K, V>, even_tile<K> {
  using spot_type = fold_spot<regular_place<K>>;
  using even_tile<K>::first, even_tile<K>::offset_of, even_tile<K>::step;
  static constexpr bool lists_offsets = true;

  bool repeats[size_t{K}]; // worked out in each round, it makes the kernel spill
  bool is_wary = false;    // of a packet that reaches beyond the last item

  LOCKSTEP_DEVICE regular_fold_tile(const fold_map<K>& all, const fold_seat& seat)
      : fold_rounds<K, V>{seat, all},
        even_tile<K>{{}, all.items.table.axes[0].step, all.round_offsets, {}} {
    // What lies before a row may belong to another, at any offset.
    const auto early = static_cast<uint32_t>(larger(-seat.x, 0));
    first = all.items_have_one_axis ? all.items.table.along_first(seat.index + early)
                                    : all.items.table.locate(seat.index + early).at;
    first.advance(0 - early, this->item_steps);
    LOCKSTEP_UNROLL
    for (int k = 0; k < K; ++k) {
      repeats[k] = step(k) == 0;
    }
  }

  LOCKSTEP_DEVICE spacing spacing_of(int k) const {
    return repeats[k] ? spacing::repeated : spacing::whole;
  }

  LOCKSTEP_DEVICE spot_type packet(int k) const {
    const fold_round round = this->round_at(k);
    return {{this->offsets_in(k), is_wary ? static_cast<int>(count() - this->index_in(k)) : V},
            round};
  }

  LOCKSTEP_DEVICE uint32_t count() const { return static_cast<uint32_t>(this->folds.items.count); }

  LOCKSTEP_DEVICE bool must_be_wary() const {
    return count() % V != 0 && this->nears_row_end &&
           this->index_in(this->folds.rounds - 1) + V > count();
  }

  // The items that are not live may lie outside the operand.
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& spot) const {
    return step(k) == 1 && spot.live == (1U << V) - 1;
  }

  template <int Count, class Visit>
  LOCKSTEP_DEVICE void for_each_offset(int k, const spot_type& spot, Visit visit) const {
    LOCKSTEP_UNROLL
    for (int j = 0; j < Count; ++j) {
      visit(j, (spot.live & (1U << j)) != 0 ? offset_of(k, spot, j) : 0);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_TILES_HPP
