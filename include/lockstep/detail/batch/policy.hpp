// The kernel's shape on each route of a batch.
#ifndef LOCKSTEP_DETAIL_BATCH_POLICY_HPP
#define LOCKSTEP_DETAIL_BATCH_POLICY_HPP

#include "../flat/policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Once a block has its member, it is a flat call. But a table's tiles have one length, whichever
/// kernel runs them.
template <route Path, class Operands>
struct batch_policy : run_policy<Path, Operands> {
  static constexpr bool loops = true;
  static constexpr bool aligned = false;
  static constexpr residency resident{};
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_POLICY_HPP
