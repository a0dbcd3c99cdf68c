// `scalar`: an input that is one value in memory, read when the call runs.
#ifndef LOCKSTEP_DETAIL_OPERAND_SCALAR_HPP
#define LOCKSTEP_DETAIL_OPERAND_SCALAR_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Gives every item the same value: as a mover, and on the CPU.
template <class T, bool Copied = travels_as_bytes<T>>
struct constant : mover {
  using argument = const T&;
  stl::conditional_t<Copied, T, const T&> value;

  template <class Spot>
  LOCKSTEP_DEVICE const T& get(nothing /*held*/, const Spot& /*spot*/, int /*j*/) const {
    return value;
  }

  const T& operator[](int64_t /*offset*/) const { return value; }
};

template <class T>
struct scalar_operand : operand_base {
  using argument = const T&;
  static constexpr bool binding_reads = true;

  const T* pointer;

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return detail::facts_of_memory(reach::one_element, pointer);
  }
  scalar_operand placed(placement /*place*/) const { return *this; }

  template <class Site>
  LOCKSTEP_DEVICE constant<T> bind(const Site& /*site*/) const {
    return {{}, *pointer};
  }

  constant<T> on_host(host_site /*site*/) const { return {{}, *pointer}; }
};

template <class T, class Use>
struct kind_of<scalar<T>, Use, stl::enable_if_t<!Use::output>> {
  static LOCKSTEP_HOST_DEVICE scalar_operand<T> adopt(scalar<T> given) {
    return {{}, given.pointer};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_SCALAR_HPP
