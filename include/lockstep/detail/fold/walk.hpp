// A walk for totals of few terms, such as the gathered rows of a token or the taps of a window. A
// thread has all terms of its totals, so it needs no other, and stores them as a packet.
#ifndef LOCKSTEP_DETAIL_FOLD_WALK_HPP
#define LOCKSTEP_DETAIL_FOLD_WALK_HPP

#include "../linear/plan.hpp"
#include "../reduce/schedule.hpp"
#include "../walk/fit.hpp"
#include "../walk/holding.hpp"
#include "../walk/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
struct fold_walk_map;

template <int K, int V>
struct fold_walk_tile : even_tile<K> {
  using spot_type = walk_spot<K, V, uint32_t>;
  static constexpr bool is_regular = true;
  static constexpr bool walks = true;

  const fold_walk_map<K>& map;
  int packets;

  LOCKSTEP_DEVICE spot_type packet(int k) const {
    // Summed apart from the thread's own place, these steps stay in the registers that a warp
    // shares.
    const auto term = static_cast<uint32_t>(k);
    offsets<K> steps{};
    steps.advance(term, map.near_steps);
    steps.advance(term * map.near_share >> 16, map.far_steps);
    spot_type own{{}, this->offsets_in(0)};
    own.at.advance(1, steps);
    return own;
  }
  LOCKSTEP_DEVICE int most_packets() const { return map.terms; }
  LOCKSTEP_DEVICE bool is_contiguous(int k, const spot_type& /*spot*/) const {
    return this->step(k) == 1;
  }
  LOCKSTEP_DEVICE spacing spacing_of(int k) const {
    return this->step(k) == 0 ? spacing::repeated : spacing::whole;
  }
  // Several packets are in flight instead.
  static LOCKSTEP_DEVICE int prefetched_round(int /*thread*/) { return 0; }
  static LOCKSTEP_DEVICE bool is_streamed(int /*track*/) { return false; }
};

/// Terms lie along at most two axes.
template <int K>
struct fold_walk_map : map_base {
  static constexpr bool walks = true;

  uint32_t threads;
  int terms;
  uint32_t near_share; // 2^16 over the terms along the near axis, which is exact enough for so few
  offsets<K> item_steps;
  offsets<K> near_steps;
  offsets<K> far_steps;  // from behind the last of those terms
  axis_table<K> packets; // of totals

  template <int V>
  LOCKSTEP_DEVICE fold_walk_tile<K, V> tile(uint32_t thread) const {
    return {{{}, item_steps, near_steps, packets.locate(thread).at},
            *this,
            thread < threads ? terms : 0};
  }
};

/// Stores its totals after the thread's last round.
template <class T, class Rule, int Slot, class Tile, int V>
struct storing_total_mover : total_mover<Rule, size_t{V}> {
  T* data;
  Tile tile;

  template <class Group>
  LOCKSTEP_DEVICE void conclude(Group& /*group*/) const {
    if (tile.packets > 0) {
      this->template store_totals<V>(data + tile.first(Slot));
    }
  }
};

/// A view target as an ordinary output.
template <class T, class Rule>
struct stored_total_operand : operand_base {
  static constexpr bool binding_reads = false;
  T* data;
  Rule rule;

  template <class Policy, int Slot, class Tile>
  LOCKSTEP_DEVICE storing_total_mover<T, Rule, Slot, Tile, Policy::packet_items>
  bind(const binding_site<Policy, Slot, Tile>& site) const {
    return {{{}, rule}, data, site.tile};
  }
};

template <class Operand>
Operand as_stored(const Operand& other) {
  return other;
}
template <class T, class Rule>
stored_total_operand<T, Rule> as_stored(const total_operand<T, Rule, scope::each, true>& target) {
  return {{}, target.data, target.rule};
}

/// Whether an operand is no reduction, or one whose targets can be stored as packets.
template <class Operand>
inline constexpr bool suits_fold_walk = Operand::totals == scope::none && Operand::bundle == 0;
template <class T, class Rule>
inline constexpr bool suits_fold_walk<total_operand<T, Rule, scope::each, true>> =
    (stl::is_scalar_v<T> || is_half<T>) &&
    sizeof(typename Rule::total) <= 16; // NOLINT(readability-redundant-typename): it is needed

/// Nothing is prefetched, so a thread can find its place before it joins the stream.
struct fold_walk_schedule {
  template <class Policy, class Group, class Map, class Operands, class Op>
  static LOCKSTEP_DEVICE void run(Group& group, const Map& map, const Operands& operands, Op& op) {
    const auto tile = detail::tile_of<Policy::packet_items>(map, group.block, group);
    detail::join_stream(group, tile.first.of[0], operands, op);
    auto work = detail::bind_operands<Policy, Op>(operands, tile, group.shared);
    if constexpr (decltype(work)::item::valid) {
      detail::work_tile<Policy>(group, tile, work, op, no_hook{});
      work.conclude(group);
    }
  }
};

/// The inputs that are likely one value for a packet have to be. On `guessed_folds`, all other
/// arrays are the same in each term.
template <route Path, class Operands>
struct fold_walk_policy : policy_base<Path> {
  using schedule = fold_walk_schedule;
  static constexpr walk_form form = [] {
    walk_form own = detail::walk_form_of(route::per_row_walk, type_list<Operands>{});
    own = own.packet_items > 0 ? own : detail::walk_form_of(route::walk, type_list<Operands>{});
    for (int k = 0; k < Operands::inputs && Path == route::guessed_folds; ++k) {
      own.per_column |= Operands::carried_bytes(k) > 0 ? only(k) & ~own.per_row : 0;
    }
    return own;
  }();
  static constexpr bool possible = Path == route::walked_folds || form.per_column != 0;
  static constexpr int packet_items = form.packet_items;
  static constexpr int depth = [] {
    int bytes = 0;
    for (int k = 0; k < Operands::inputs; ++k) {
      const int items = (form.per_row & only(k)) != 0 ? 1 : packet_items;
      bytes += (form.per_column & only(k)) != 0 ? 0 : Operands::item_bytes(k) * items;
    }
    return folded_packets_in_flight(bytes);
  }();
  static constexpr bool has_singles = false;

  template <int Slot, class Mover>
  static LOCKSTEP_DEVICE auto hold(const Mover& own) {
    if constexpr ((form.per_row & only(Slot)) != 0) {
      return per_row_input<Mover>{own};
    } else if constexpr ((form.per_column & only(Slot)) != 0) {
      return per_column_input<Mover, packet_items, false>(own);
    } else {
      return own;
    }
  }

  template <int Slot, class T, class Tile>
  static LOCKSTEP_DEVICE even_mover<T, Slot, Tile> carry(T* data, const Tile& tile,
                                                         char* /*shared*/) {
    return {{}, data, tile};
  }
};

/// Only calls whose movers find their own elements have these kernels. They lose the most in a
/// fold.
template <int Inputs, class Slots, class... Operands>
constexpr bool has_fold_walk(type_list<operand_list<Inputs, Slots, Operands...>> list) {
  return (suits_fold_walk<Operands> && ...) &&
         operand_list<Inputs, Slots, Operands...>::addresses &&
         detail::walk_form_of(route::walk, list).packet_items > 1;
}

/// False if the box does not suit the kernel of `form`. Totals differ along its `kept` axes.
template <int K>
LOCKSTEP_FRUGAL bool plan_fold_walk(tiling<fold_walk_map<K>>& plan, const packet_fit<K>& fit,
                                    unsigned kept, const walk_form& form,
                                    const device_facts& device) {
  const box<K>& space = fit.space;
  const tuning measured = tuning_for(device);
  box<K> terms;
  terms.append(space, ~kept);
  terms.merge_axes();
  const int64_t threads = space.count / terms.count / form.packet_items;
  const bool fills = threads >= int64_t{device.multiprocessors} * measured.busy_walked_threads;
  bool suits = (kept & 1) != 0 && terms.rank <= 2 && space.is_narrow() &&
               terms.count <= (fills ? most_rounds : measured.longest_walk) &&
               detail::suits_walk(fit, route::walked_folds, {form.packet_items, form.per_row});
  for (int k = 0; k < K; ++k) {
    suits = suits && (fit.operands[k].picks != reach::total || fit.is_whole(k, form.packet_items));
    suits = suits && ((form.per_column & only(k)) == 0 || terms.varying_axes(k) == 0);
    // A padded view takes the first and the last term for the extremes.
    suits = suits && (fit.operands[k].picks != reach::edges || terms.rank == 1 ||
                      terms.strides[k][0] * terms.strides[k][1] >= 0);
  }
  if (!suits) {
    return false;
  }
  box<K> packets;
  packets.append(space, kept);
  packets.extents[0] /= form.packet_items;
  terms.pad_to(2);
  fold_walk_map<K>& map = plan.map;
  for (int k = 0; k < K; ++k) {
    map.item_steps.of[k] = static_cast<uint32_t>(space.strides[k][0]);
    map.near_steps.of[k] = static_cast<uint32_t>(terms.strides[k][0]);
    map.far_steps.of[k] =
        static_cast<uint32_t>(terms.strides[k][1] - terms.extents[0] * terms.strides[k][0]);
    packets.strides[k][0] *= form.packet_items;
  }
  detail::fill_table(map.packets, packets);
  map.threads = static_cast<uint32_t>(threads);
  map.terms = static_cast<int>(terms.count);
  static_assert(most_rounds <= 256);
  map.near_share = static_cast<uint32_t>(divide_up<int64_t>(1 << 16, terms.extents[0]));
  plan.dims = {divide_up<int64_t>(threads, measured.walk_threads), measured.walk_threads};
  return true;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FOLD_WALK_HPP
