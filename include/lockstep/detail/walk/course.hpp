// Chooses how far the threads of a walk go, and along which axis.
#ifndef LOCKSTEP_DETAIL_WALK_COURSE_HPP
#define LOCKSTEP_DETAIL_WALK_COURSE_HPP

#include "fit.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A walk through a box of fewer than 2^31 items.
template <int K>
class walk_course {
public:
  box<K> space;
  int packet_items = 1;
  int threads = 0; // in a block
  int rounds = 1;  // a power of two
  int axis = 0;
  int64_t abreast = 1; // rows along it that are worked side by side: a power of two
  input_set kept = 0;  // the inputs that are loaded ahead of all rounds

  /// Takes this walk, unless the box does not suit its kernel. `spread` blocks keep every
  /// multiprocessor busy.
  LOCKSTEP_FRUGAL bool take(const packet_fit<K>& fit, route path, const walk_form& form,
                            const tuning& measured, int64_t spread) {
    if (!detail::suits_walk(fit, path, form)) {
      return false;
    }
    space = fit.space;
    packet_items = form.packet_items;
    const bool is_wide = packet_items > 1 && path != route::narrow_walk;
    if (is_wide) {
      cut_panels(fit, measured);
    }
    input_set gathered = 0;
    for (int k = 0; k < fit.inputs && is_wide; ++k) {
      gathered |= fit.operands[k].carried && !fit.is_one_access(k, packet_items) ? only(k) : 0;
    }
    const auto [block_threads, most] = block_for(fit, is_wide, gathered != 0, measured);
    const int64_t spare = space.count / (spread * block_threads * packet_items);
    const bool may_split = path != route::compact && space.rank < max_rank;
    threads = block_threads;
    rounds =
        may_split
            ? 1 << floor_log2(static_cast<int>(larger<int64_t>(smaller<int64_t>(most, spare), 1)))
            : 1;

    const input_set needed = form.per_column | gathered;
    choose_axis(fit, needed,
                fit.has_addressed() ? measured.taken_run_threads : measured.walk_run_threads);
    const input_set same = rounds > 1 ? still_along(fit, axis) : needed;
    kept = path == route::walk ? same : form.per_column;
    // Gathering a packet pays only for several rounds.
    return (same & needed) == needed && (gathered == 0 || rounds >= measured.walk_rounds);
  }

  /// In packets.
  [[nodiscard]] int64_t extent(int along) const {
    return along == 0 ? space.extents[0] / packet_items : space.extents[along];
  }

private:
  struct block_shape {
    int threads;
    int most_rounds;
  };

  /// Long rows that are gathered or added to are worked in panels, all rows of one before the next.
  /// A row whose index repeats is then more often in L2.
  void cut_panels(const packet_fit<K>& fit, const tuning& measured) {
    int64_t panel = space.extents[0];
    int64_t bytes =
        fit.taken_row_bytes([&](int k) { return k < fit.inputs || fit.operands[k].adds; });
    for (; bytes / 2 >= measured.panel_bytes && panel % (16 * packet_items) == 0; bytes /= 2) {
      panel /= 2;
    }
    if (panel < space.extents[0] && space.rank < max_rank) {
      const int outer = space.rank++;
      space.extents[outer] = stl::exchange(space.extents[0], panel) / panel;
      for (int64_t* own : space.strides) {
        own[outer] = own[0] * panel;
      }
    }
  }

  /// Memory serves short walks best. A thread goes on until that has paid for finding its place in
  /// every operand, and for loading what it keeps.
  [[nodiscard]] block_shape block_for(const packet_fit<K>& fit, bool is_wide, bool gathers,
                                      const tuning& measured) const {
    if (fit.has_addressed()) {
      return is_wide ? block_shape{measured.walk_threads, measured.light_rounds}
                     : block_shape{measured.narrow_threads, fit.has_long_rows()
                                                                ? measured.narrow_rounds
                                                                : measured.sparse_rounds};
    }
    int moved_bytes = 0; // of a packet
    int kept_bytes = 0;
    int widest = 0;
    int edges = 0;
    bool is_light = K <= 3;
    for (int k = 0; k < K; ++k) {
      const strided_facts& operand = fit.operands[k];
      if (is_wide && operand.bits > 0) {
        return {measured.bitwise_walk_threads, measured.walk_rounds};
      }
      if (operand.picks == reach::elements && space.strides[k][0] != 0) {
        (fit.repeats(k) ? kept_bytes : moved_bytes) += packet_items * item_bytes(operand);
        widest = larger(widest, item_bytes(operand));
      }
      is_light = is_light && operand.bundle == 0;
      edges += operand.picks == reach::edges ? 1 : 0;
    }
    if (packet_items == 1) {
      const int most = widest < 4 ? measured.longest_walk : measured.keeping_rounds;
      return {measured.walk_threads,
              smaller(measured.item_walk_bytes / larger(moved_bytes, 1), most)};
    }
    return {measured.walk_threads, gathers ? measured.longest_walk
                                   : kept_bytes >= measured.heavy_kept_bytes || moved_bytes <= 16 ||
                                           edges >= measured.many_edges
                                       ? measured.keeping_rounds
                                   : is_light ? measured.light_rounds
                                              : measured.walk_rounds};
  }

  /// The inputs that stay the same along an axis, with their indices and edges.
  [[nodiscard]] input_set still_along(const packet_fit<K>& fit, int along) const {
    input_set same = 0;
    for (int k = 0; k < K; ++k) {
      if (k < fit.inputs && space.strides[k][along] == 0) {
        same |= only(k);
      } else if (steers(fit.operands[k]) && space.strides[k][along] != 0) {
        same &= ~only(fit.operands[k].owner);
      }
    }
    return same;
  }

  /// Takes the axis that spares the most loads, among those that leave a warp consecutive packets.
  /// If none does, there is one round. Going down is better than going along, since the next row of
  /// a stencil has much of this one.
  void choose_axis(const packet_fit<K>& fit, input_set needed, int run_threads) {
    axis = 0;
    abreast = 1;
    int best = -1;
    int64_t inner = 1;
    for (int next = 0; next < space.rank && rounds > 1; inner *= extent(next++)) {
      int64_t rows = 1;
      while (inner * rows < run_threads && 2 * rows * rounds <= extent(next)) {
        rows *= 2;
      }
      const input_set same = still_along(fit, next);
      int worth = (next > 0 ? 1 : 0) + ((same & needed) == needed ? 1 << 20 : 0);
      for (int k = 0; k < fit.inputs; ++k) {
        worth += (same & only(k)) != 0 && space.strides[k][0] != 0 ? 2 * fit.operands[k].size : 0;
      }
      if (worth > best && extent(next) >= rounds && inner * rows >= warp_size) {
        best = worth;
        axis = next;
        abreast = rows;
      }
    }
    rounds = best < 0 ? 1 : rounds;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_COURSE_HPP
