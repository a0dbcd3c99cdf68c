// `position` and `coordinate`: inputs whose value is the item's offset.
#ifndef LOCKSTEP_DETAIL_OPERAND_POSITION_HPP
#define LOCKSTEP_DETAIL_OPERAND_POSITION_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"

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

struct coordinate_operand : operand_base {
  using argument = int64_t;
  int axis;

  operand_facts facts() const { return {reach::coordinates, 0, 0, 1, 0, axis}; }
  static position_operand placed(placement place) { return {{}, place.origin}; }
};

template <class Use>
struct kind_of<coordinate, Use, stl::enable_if_t<Use::call == family::strided && !Use::output>> {
  static coordinate_operand adopt(coordinate given) { return {{}, given.axis}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_POSITION_HPP
