// Copies a staged operand's runs between global and shared memory.
#ifndef LOCKSTEP_DETAIL_PATCH_COPY_HPP
#define LOCKSTEP_DETAIL_PATCH_COPY_HPP

#include "../device/byte_run.hpp"
#include "staging.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Inward if T is const.
template <class T, class Tile>
class patch_copy {
  using way = run_copy<T>;
  using byte = typename way::byte;
  static constexpr bool inward = way::inward;

public:
  /// The patch's first item lies at `global`, and `corner` bytes into `area`.
  LOCKSTEP_DEVICE patch_copy(const patch_staging& staging, const Tile& tile, T* global, char* area,
                             int corner)
      : plan_(staging), tile_(tile), global_(reinterpret_cast<byte*>(global)), area_(area),
        corner_(corner) {
    const bool is_cut = (tile.lacks & staging.cut_field) != 0;
    first_ = (is_cut ? staging.cut_skips : 0) - staging.corner;
    bytes_ = staging.run_bytes - (is_cut ? staging.cut_bytes : 0);
  }

  template <class Group>
  LOCKSTEP_DEVICE void run(Group& group, int64_t origin) const {
    if (plan_.item_step != 0) {
      for_each_run(group, plan_.copiers,
                   [&](byte* global, int local, int copier) { copy_items(global, local, copier); });
      return;
    }
    const bool roomy = inward && origin >= plan_.roomy_from && origin <= plan_.roomy_to;
    const int excess = roomy ? 15 : 0;
    for_each_run(group, plan_.copiers, [&](byte* global, int local, int copier) {
      const int head = ((excess - detail::misalignment(global, 16)) & 15) - excess;
      LOCKSTEP_NO_UNROLL
      for (int at = head + 16 * copier; at + 16 <= bytes_ + excess;
           at += 16 * plan_.copiers.value) {
        way::chunk(group, global + at, in_area(local + at));
      }
    });
    if constexpr (grain < 16) {
      if (plan_.ragged && !roomy) {
        for_each_run(group, small_divisor{}, [&](byte* global, int local, int /*copier*/) {
          copy_pieces<grain, true>(global, local, 0);
        });
      }
    }
  }

private:
  static constexpr int grain = smaller(static_cast<int>(alignof(T)), 16);

  template <class Group, class Copy>
  LOCKSTEP_DEVICE void for_each_run(Group& group, small_divisor copiers, const Copy& copy) const {
    LOCKSTEP_NO_UNROLL
    for (int k = group.thread; k < plan_.runs.count * copiers.value; k += group.threads) {
      const divmod_result<int> own = copiers.divmod(k);
      const offsets<4> at = plan_.runs.locate(own.quotient);
      if (tile_.is_inside(at.of[patch_staging::edge_guard])) {
        const int64_t offset = static_cast<int>(at.of[patch_staging::global]);
        copy(global_ + (offset * size_of<T> + first_),
             corner_ + (plan_.place_of(at.of[patch_staging::local], at.of[patch_staging::number]) +
                        first_),
             own.remainder);
      }
    }
  }

  /// For a run with gaps between its items. Several loads are in flight together. Beyond the end
  /// they read the last item again.
  LOCKSTEP_DEVICE void copy_items(byte* global, int local, int copier) const {
    constexpr int depth = inward ? smaller(larger(32 / size_of<T>, 1), 8) : 1;
    const int last = bytes_ / size_of<T> - 1;
    const auto in_global = [&](int item) { return global + int64_t{item} * plan_.item_step; };
    LOCKSTEP_NO_UNROLL
    for (int first = copier; first <= last; first += depth * plan_.copiers.value) {
      packet<stl::remove_const_t<T>, 1> items[size_t{depth}];
      LOCKSTEP_UNROLL
      for (int u = 0; u < depth; ++u) {
        const int item = smaller(first + u * plan_.copiers.value, last);
        items[u].load_element(0, way::source(in_global(item), in_area(local + item * size_of<T>)));
      }
      LOCKSTEP_UNROLL
      for (int u = 0; u < depth; ++u) {
        if (const int item = first + u * plan_.copiers.value; item <= last) {
          items[u].store_element(0,
                                 way::target(in_global(item), in_area(local + item * size_of<T>)));
        }
      }
    }
  }

  /// What lies before and after a run's whole 16 bytes: ever wider pieces, then ever narrower ones.
  /// All are read before the first is written.
  template <int Width, bool Rising>
  LOCKSTEP_DEVICE void copy_pieces(byte* global, int local, int at) const {
    if constexpr (Width == 16) {
      copy_pieces<8, false>(global, local, at + ((bytes_ - at) & ~15));
    } else if constexpr (Width >= grain) {
      const bool has =
          at + Width <= bytes_ && (!Rising || (detail::misalignment(global + at, 16) & Width) != 0);
      chunk<Width> piece{};
      if (has) {
        detail::copy_chunk<Width>(&piece, way::source(global + at, in_area(local + at)));
      }
      copy_pieces<(Rising ? 2 * Width : Width / 2), Rising>(global, local, at + (has ? Width : 0));
      if (has) {
        detail::copy_chunk<Width>(way::target(global + at, in_area(local + at)), &piece);
      }
    }
  }

  LOCKSTEP_DEVICE char* in_area(int place) const { return area_ + plan_.spread(place); }

  const patch_staging& plan_;
  Tile tile_;
  byte* global_;
  char* area_;
  int corner_;
  int first_; // a run's lowest byte, from its item that comes first in the patch
  int bytes_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_COPY_HPP
