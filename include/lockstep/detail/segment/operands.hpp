// `segments` as an input, and `per_segment` as an input or a target.
//
// Along the segments' axis, the tracks of these count segments, where all others count items. A
// tile of segments has that offset as `by_segment(track, spot, j)`, and says whether a packet
// `mixes_segments`.
#ifndef LOCKSTEP_DETAIL_SEGMENT_OPERANDS_HPP
#define LOCKSTEP_DETAIL_SEGMENT_OPERANDS_HPP

#include "../../segments.hpp"
#include "../operand/per_row.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A call's segments, whatever the type of their offsets.
struct segment_facts {
  int64_t axis;
  operand_facts offsets;
  bool is_signed;
  int64_t count;

  template <class Offset>
  static segment_facts of(const segments<Offset>& given) {
    return {given.axis, detail::facts_of_memory(reach::offsets, given.offsets),
            stl::is_signed_v<Offset>, given.count};
  }
};

/// The base of these kinds, until they are placed.
template <class Offset>
struct segmented_operand : operand_base {
  using segment_offset = Offset;
  segment_facts parts;

  /// For a view with an element for each segment. An empty one is never touched.
  template <class T>
  condensed_facts facts_of(reach picks, const view<T>& values) const {
    condensed_facts own{{detail::facts_of_memory(picks, values.data())}};
    own.source = &view_access::layout_of(values);
    own.size = own.source->is_empty() ? 0 : own.size;
    own.parts = &parts;
    return own;
  }
};

template <class Places, int Slot, int Coordinate, class Tile>
struct place_mover : mover {
  using argument = const segment_place&;
  Places places;
  offset_track<Coordinate, Tile> track;

  template <class Spot>
  LOCKSTEP_DEVICE segment_place get(nothing /*held*/, const Spot& spot, int j) const {
    return places.at(track.tile.by_segment(Slot, spot, j), track.base() + track.of(spot, j));
  }
};

/// Its own track is the segment's number, and its extra one the item's coordinate.
template <class Offset>
struct place_operand : operand_base {
  static constexpr int extra_tracks = 1;
  static constexpr bool binding_reads = false;
  static constexpr bool reads_segment = true;

  const Offset* offsets;
  int64_t first_segment;
  int64_t first_item;

  /// Unsigned: bad offsets are reported elsewhere, and must not overflow here.
  LOCKSTEP_EITHER_SIDE segment_place at(int64_t segment, int64_t item) const {
    const int64_t index = first_segment + segment;
    const auto begin = static_cast<uint64_t>(detail::to_count(offsets[index]));
    const auto end = static_cast<uint64_t>(detail::to_count(offsets[index + 1]));
    return {index, static_cast<int64_t>(static_cast<uint64_t>(first_item + item) - begin),
            static_cast<int64_t>(end - begin)};
  }

  template <class Policy, int Slot, class Tile, int Coordinate>
  LOCKSTEP_DEVICE place_mover<place_operand, Slot, Coordinate, Tile>
  bind(const binding_site<Policy, Slot, Tile, Coordinate>& site) const {
    return {{}, *this, {site.tile}};
  }

  place_operand on_host(host_site /*site*/) const { return *this; }
};

template <class Offset>
struct shaped_place_operand : segmented_operand<Offset> {
  using argument = const segment_place&;
  static constexpr int extra_tracks = 1;

  const Offset* offsets;

  condensed_facts facts() const {
    condensed_facts own{{{reach::per_segment}}};
    own.parts = &this->parts;
    return own;
  }

  strided_facts extra_facts(int /*k*/) const {
    return {{reach::coordinates, 0, 0, 1, 0, static_cast<int>(this->parts.axis)}};
  }

  place_operand<Offset> placed(placement place) const {
    return {{}, offsets, place.origin, place.extras[0]};
  }
};

/// Where a packet has items of several segments, each reads its element as the op takes it.
template <class T, int Slot, class Tile>
struct per_segment_mover : mover {
  using argument = T&;
  T* data;
  Tile tile;

  template <class Spot>
  LOCKSTEP_DEVICE T& get(nothing /*held*/, const Spot& spot, int j) const {
    return data[tile.by_segment(Slot, spot, j)];
  }
};

template <class T>
struct per_segment_operand : array_operand<T, travels_as_bytes<T>> {
  static constexpr bool reads_segment = true;

  template <class Policy, int Slot, class Tile>
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  LOCKSTEP_DEVICE auto bind(const binding_site<Policy, Slot, Tile>& site) const {
    if constexpr (!Tile::mixes_segments) {
      return array_operand<T, travels_as_bytes<T>>::bind(site);
    } else {
      return per_segment_mover<T, Slot, Tile>{{}, this->data, site.tile};
    }
  }
};

template <class Offset, class T>
struct shaped_per_segment_operand : segmented_operand<Offset> {
  using argument = T&;

  view<T> values;

  condensed_facts facts() const {
    condensed_facts own = this->facts_of(reach::per_segment, values);
    own.carried = travels_as_bytes<T>;
    return own;
  }

  per_segment_operand<T> placed(placement place) const {
    return {{{}, values.data() + place.origin}};
  }
};

template <class Offset, class T, class Rule>
struct segment_total_operand : segmented_operand<Offset> {
  static constexpr scope totals = scope::each;

  view<T> values;
  Rule rule;

  condensed_facts facts() const { return this->facts_of(reach::total, values); }
  void report_to(const fault_site& site) { rule.report_to(site); }

  total_operand<T, Rule, scope::each, true> placed(placement place) const {
    return {{}, values.data() + place.origin, 1, rule};
  }
};

template <class Offset, class Use>
struct kind_of<segments<Offset>, Use,
               stl::enable_if_t<Use::call == family::strided && !Use::output>> {
  static auto adopt([[maybe_unused]] const segments<Offset>& given) {
    if constexpr (stl::is_integral_v<Offset>) {
      return shaped_place_operand<Offset>{{{}, segment_facts::of(given)}, given.offsets};
    } else {
      return rejected{};
    }
  }
};

/// The view that a view, or an mdspan that is no more than one, stands for.
template <class View, class Use, class Operand = operand_for<View, Use>>
using view_in = decltype(stl::declval<Operand>().tensor, stl::declval<Operand>().placed({}).data);

template <class Offset, class View, class Use>
struct kind_of<per_segment<Offset, View>, Use,
               stl::enable_if_t<Use::call == family::strided && !Use::output &&
                                stl::is_integral_v<Offset> && compiles<view_in, View, Use>>> {
  static auto adopt(const per_segment<Offset, View>& given) {
    using T = stl::remove_pointer_t<plain<view_in<View, Use>>>;
    return shaped_per_segment_operand<Offset, T>{{{}, segment_facts::of(given.parts)},
                                                 kind_of<View, Use>::adopt(given.values).tensor};
  }
};

template <class Given, class Use>
struct kind_of<Given, Use,
               stl::enable_if_t<Use::call == family::strided && Use::output &&
                                compiles<tensor_in, decltype(target_of<Given>::values)> &&
                                is_a<per_segment, target_of<Given>>>> {
  using View = decltype(target_of<Given>::values);
  using Offset = pointee<decltype(stl::declval<target_of<Given>>().parts.offsets)>;
  template <class T, class Rule>
  using shaped = segment_total_operand<Offset, T, Rule>;

  static auto adopt(const Given& given) {
    using T = stl::remove_pointer_t<plain_tensor<View>>;
    return detail::adopt_reduction<shaped, T>(
        given, segmented_operand<Offset>{{}, segment_facts::of(given.target.parts)},
        view<T>(kind_of<View, Use>::adopt(given.target.values).tensor));
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_OPERANDS_HPP
