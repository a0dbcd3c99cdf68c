// `discard`: an output that drops its results. It is its own mover.
#ifndef LOCKSTEP_DETAIL_OPERAND_DISCARD_HPP
#define LOCKSTEP_DETAIL_OPERAND_DISCARD_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct discard_operand : operand_base, mover {
  static constexpr bool binding_reads = false;

  template <class Spot>
  LOCKSTEP_DEVICE sink element(const Spot& /*spot*/, int /*j*/) const {
    return {};
  }
  sink operator[](int64_t /*offset*/) const { return {}; }

  static LOCKSTEP_HOST_DEVICE operand_facts facts() { return {}; }
  static discard_operand placed(placement /*place*/) { return {}; }

  template <class Site>
  static LOCKSTEP_DEVICE discard_operand bind(const Site& /*site*/) {
    return {};
  }

  static discard_operand on_host(host_site /*site*/) { return {}; }
};

template <class Use>
struct kind_of<discard, Use, stl::enable_if_t<Use::output>> {
  static LOCKSTEP_HOST_DEVICE discard_operand adopt(discard /*given*/) { return {}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_DISCARD_HPP
