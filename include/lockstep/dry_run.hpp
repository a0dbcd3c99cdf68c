// Shows what a call would do on the current GPU.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_DRY_RUN_HPP
#  define LOCKSTEP_DRY_RUN_HPP

#  include "detail/listing/launcher.hpp"

LOCKSTEP_BEGIN

/// As `where`: the call is checked and planned as on a stream, but touches no operand and allocates
/// no device memory. This object then describes it, until the next call.
class dry_run {
public:
  dry_run() = default;
  /// For a call that would get these as its `where`.
  explicit dry_run(const tuned& choices) : state_{{choices}, {}} {}
  explicit dry_run(const workspace& scratch) : state_{{{}, scratch, true}, {}} {}

  [[nodiscard]] int launches() const { return state_.list.launches; }

  /// Each launch's route and grid, and how each array is accessed. The wording may change.
  [[nodiscard]] const std::string& text() const { return state_.list.text; }

private:
  friend struct detail::dry_access;
  detail::dry_state state_;
};

LOCKSTEP_END

#endif // LOCKSTEP_DRY_RUN_HPP
