// `position` and `coordinate`: inputs whose value is the item's offset.
#ifndef LOCKSTEP_DETAIL_OPERAND_POSITION_HPP
#define LOCKSTEP_DETAIL_OPERAND_POSITION_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct position_operand : operand_base {
  using argument = int64_t;
  static constexpr bool binding_reads = false;

  int64_t start;

  LOCKSTEP_HOST_DEVICE int64_t operator[](int64_t offset) const { return start + offset; }

  LOCKSTEP_HOST_DEVICE operand_facts facts() const { return {reach::positions, 0, 0, 1, start}; }
  position_operand placed(placement place) const { return {{}, start + place.origin}; }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    return site.template subscript<const int64_t>(*this);
  }

  position_operand on_host(host_site /*site*/) const { return *this; }
};

template <class Use>
struct kind_of<position, Use, stl::enable_if_t<!Use::output>> {
  static LOCKSTEP_HOST_DEVICE position_operand adopt(position given) { return {{}, given.start}; }
};

/// Widens last, so that the compiler can narrow the op's arithmetic again.
template <class Track>
struct short_coordinate_mover : mover {
  using argument = const int64_t&;
  template <int V>
  using held = packet<uint32_t, V>;

  uint32_t start;
  Track track;

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& spot) const {
    track.template for_each_offset<V>(
        spot, [&](int j, auto at) { items.put(j, start + static_cast<uint32_t>(at)); });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE int64_t get(const held<V>& items, const Spot& /*spot*/, int j) const {
    const uint32_t coordinate = items.get(j);
    ptx::assume(static_cast<int>(coordinate) >= 0);
    return coordinate;
  }
};

struct placed_coordinate : position_operand {
  static constexpr repetition repeats = repetition::coordinate;

  template <class Site> // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    if constexpr (Site::tile_type::has_short_coordinates) {
      return short_coordinate_mover<typename Site::track>{
          {}, static_cast<uint32_t>(start), {site.tile}};
    } else {
      return position_operand::bind(site);
    }
  }
};

struct coordinate_operand : operand_base {
  using argument = int64_t;
  int axis;

  operand_facts facts() const { return {reach::coordinates, 0, 0, 1, 0, axis}; }
  static placed_coordinate placed(placement place) { return {{{}, place.origin}}; }
};

template <class Use>
struct kind_of<coordinate, Use, stl::enable_if_t<Use::call == family::strided && !Use::output>> {
  static coordinate_operand adopt(coordinate given) { return {{}, given.axis}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_POSITION_HPP
