// Outputs that combine the op's results into totals. docs/reductions.md is their manual.
//
// target  A `T*`, for one total of the whole call. In a strided call also a view of the call's
//         rank, for totals over the axes where its extent is 1. In a batch also a view with one
//         element for each member.
//
// No result is narrowed before it is combined, and no total before it is stored.
// The same call on the same device gives the same bits every time. No items give the identity.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_REDUCTIONS_HPP
#  define LOCKSTEP_REDUCTIONS_HPP

#  include "detail/arithmetic/combines.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the four have in common.
template <class Target, class Combine, class Identity, class Then = unchanged,
          class Accumulates = stl::false_type>
struct reduction {
  using reduction_type = reduction;

  /// Stores `g(total)` in place of the total.
  template <class G>
  [[nodiscard]] reduction<Target, Combine, Identity, G, Accumulates> then(G g) const {
    static_assert(stl::is_same_v<Then, unchanged>, "lockstep: a reduction takes only one 'then'");
    return {target, combine, identity, g};
  }

  /// The target's old value joins the total, ahead of any `then`.
  [[nodiscard]] reduction<Target, Combine, Identity, Then, stl::true_type> accumulate() const {
    return {target, combine, identity, finish};
  }

  Target target;
  Combine combine;
  Identity identity;
  Then finish;
};

} // namespace detail

/// The sum. One that does not fit an integer target wraps around.
template <class Target>
struct sum_to : detail::reduction<Target, detail::plus, detail::implied> {
  explicit sum_to(Target to) : sum_to::reduction{to, {}, {}, {}} {}
};

/// The least result, or NaN if there is one.
template <class Target>
struct min_to : detail::reduction<Target, detail::least, detail::implied> {
  explicit min_to(Target to) : min_to::reduction{to, {}, {}, {}} {}
};

/// The greatest result, or NaN if there is one.
template <class Target>
struct max_to : detail::reduction<Target, detail::greatest, detail::implied> {
  explicit max_to(Target to) : max_to::reduction{to, {}, {}, {}} {}
};

/// `neutral` and the results, each once, combined in any order and grouping.
template <class Target, class Combine, class Identity>
struct reduce_to : detail::reduction<Target, Combine, Identity> {
  reduce_to(Target to, Combine join, Identity neutral)
      : reduce_to::reduction{to, join, neutral, {}} {}
};

LOCKSTEP_END

#endif // LOCKSTEP_REDUCTIONS_HPP
