// What transform_rows works out for each row, ahead of its op. docs/rows.md is their manual.
//
// f  Takes one item of each input, then the results of the summaries before it, and returns the
//    item's term. It may be called more than once for an item. Left out, it gives the first item.
//
// A total is at least as wide as its terms: float for smaller floats, and 64 bits for a sum of
// integers.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_SUMMARIES_HPP
#  define LOCKSTEP_SUMMARIES_HPP

#  include "detail/arithmetic/combines.hpp"
#  include "detail/arithmetic/statistics.hpp"
#  include "detail/shape/row_axes.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct first_item {
  template <class T, class... Others>
  LOCKSTEP_HOST_DEVICE const T& operator()(const T& item, const Others&... /*others*/) const {
    return item; // NOLINT(bugprone-return-const-ref-from-parameter): its caller copies it
  }
};

/// What all summaries have in common.
template <class F, class Combine, class Identity, class Then = unchanged>
struct summary {
  using summary_type = summary;

  /// The result is `g(total)` in place of the total.
  template <class G>
  [[nodiscard]] summary<F, Combine, Identity, G> then(G g) const {
    static_assert(stl::is_same_v<Then, unchanged>, "lockstep: a summary takes only one 'then'");
    return {term, combine, identity, g};
  }

  F term;
  Combine combine;
  Identity identity;
  Then finish;
};

} // namespace detail

/// First among the summaries: `f` takes one item of each input, and its result replaces those from
/// there on. A tuple or a pair is split.
template <class F>
struct per_item {
  explicit per_item(F f) : function(f) {}
  F function;
};

/// The sum of the row's terms.
template <class F = detail::first_item>
struct row_sum : detail::summary<F, detail::plus, detail::implied> {
  row_sum() = default;
  explicit row_sum(F f) : row_sum::summary{f, {}, {}, {}} {}
};

/// The least term, or NaN if there is one.
template <class F = detail::first_item>
struct row_min : detail::summary<F, detail::least, detail::implied> {
  row_min() = default;
  explicit row_min(F f) : row_min::summary{f, {}, {}, {}} {}
};

/// The greatest term, or NaN if there is one.
template <class F = detail::first_item>
struct row_max : detail::summary<F, detail::greatest, detail::implied> {
  row_max() = default;
  explicit row_max(F f) : row_max::summary{f, {}, {}, {}} {}
};

/// An `exp_sum<T>`: the greatest term as `top`, and the `sum` of exp(term - top). T is double for
/// terms of that type, and else float.
template <class F = detail::first_item>
struct row_exp_sum : detail::summary<F, detail::exp_sums, detail::implied> {
  row_exp_sum() = default;
  explicit row_exp_sum(F f) : row_exp_sum::summary{f, {}, {}, {}} {}
};

/// A `mean_variance<T>` of the terms, with the variance over the row's length. T is as above.
template <class F = detail::first_item>
struct row_moments : detail::summary<F, detail::moments, detail::implied> {
  row_moments() = default;
  explicit row_moments(F f) : row_moments::summary{f, {}, {}, {}} {}
};

/// `neutral` and the terms, each once, combined in any order and grouping.
template <class F, class Combine, class Identity>
struct row_reduce : detail::summary<F, Combine, Identity> {
  row_reduce(F f, Combine join, Identity neutral) : row_reduce::summary{f, join, neutral, {}} {}
};

/// In place of `summaries`: a row spans these axes of the call, not its last. They may be negative,
/// and in any order.
template <class Summaries>
struct across {
  across(std::initializer_list<detail::any_integer> list, const Summaries& given)
      : axes(static_cast<detail::int64_t>(list.size()), list.begin()), summaries(given) {}

  /// For a list that is chosen at run time. It is copied.
  across(detail::any_integer count, const ::cuda::std::int64_t* list, const Summaries& given)
      : axes(count.value, list), summaries(given) {}

  detail::row_axes axes;
  Summaries summaries;
};

LOCKSTEP_END

#endif // LOCKSTEP_SUMMARIES_HPP
