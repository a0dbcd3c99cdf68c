// One summary: the type of its total, with one clear error for each mistake, and how terms join
// that.
#ifndef LOCKSTEP_DETAIL_SUMMARY_RULE_HPP
#define LOCKSTEP_DETAIL_SUMMARY_RULE_HPP

#include "function.hpp"

LOCKSTEP_CONVERSIONS_BEGIN
LOCKSTEP_BEGIN
namespace detail {

/// The host cannot know what a __device__ lambda returns, so plans keep this much room for it.
inline constexpr int most_implied_bytes = 16;
inline constexpr int most_summary_bytes = 64;

template <class Combine>
inline constexpr bool is_statistic = stl::is_base_of_v<statistic, Combine>;

template <class Summary, class Identity = decltype(Summary::identity)>
inline constexpr int room_for =
    is_statistic<decltype(Summary::combine)> ? size_of<flagged<moments::state<double>>>
    : stl::is_same_v<Identity, implied> || is_number<Identity>
        ? size_of<flagged<chunk<most_implied_bytes>>>
        : size_of<flagged<summed_as<Identity>>>;

template <class Combine, class Identity, class Term, class Then>
struct summary_rule
    : reduction_rule<Combine, Identity, Term, stl::true_type, Then, stl::false_type> {
  using typename summary_rule::reduction_rule::total;
  using typename summary_rule::reduction_rule::value;

  /// What `then` gets.
  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE value shown(const value& sum) { return sum; }
  /// What joins the total for one term.
  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE Term lifted(const Term& term) { return term; }

  /// `earlier`, and `term(j)` for each j below V. Only one step looks at a flag.
  LOCKSTEP_ANY_CALLEE
  template <int V, class Terms>
  LOCKSTEP_EITHER_SIDE total with_terms(const total& earlier, const Terms& term) const {
    value own = detail::convert<value>(term(0));
    LOCKSTEP_UNROLL
    for (int j = 1; j < V; ++j) {
      own = this->combined(own, detail::convert<value>(term(j)));
    }
    return (*this)(earlier, this->total_of(own));
  }

  /// Whether `across` needs terms in every thread of a row that exists.
  static constexpr bool needs_terms = summary_rule::is_flagged;

  template <class Lanes>
  LOCKSTEP_DEVICE value across(const value& own, const Lanes& lanes, bool row_exists) const {
    const value sum = lanes.reduce(own, [rule = *this, row_exists](const value& a, const value& b) {
      return row_exists || !needs_terms ? rule.combined(a, b) : a;
    });
    return summary_rule::commutes ? sum : lanes.spread(sum);
  }
};

/// The same for a statistic in numbers of type T.
template <class Statistic, class T, class Then, class State = typename Statistic::template state<T>>
struct statistic_rule
    : reduction_rule<Statistic, implied, State, stl::false_type, Then, stl::false_type> {
  static constexpr bool needs_terms = Statistic::needs_terms;

  template <class Lanes>
  static LOCKSTEP_DEVICE State across(const State& own, const Lanes& lanes, bool /*row_exists*/) {
    return Statistic::across(own, lanes);
  }

  static LOCKSTEP_EITHER_SIDE auto shown(const State& sum) { return Statistic::result_of(sum); }

  template <class Term>
  static LOCKSTEP_EITHER_SIDE State lifted(const Term& term) {
    return Statistic::state_of(detail::convert<T>(term));
  }

  LOCKSTEP_ANY_CALLEE
  template <int V, class Terms>
  static LOCKSTEP_EITHER_SIDE State with_terms(const State& earlier, const Terms& term) {
    T terms[size_t{V}];
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      terms[j] = detail::convert<T>(term(j));
    }
    return Statistic::with_terms(earlier, terms);
  }

  LOCKSTEP_ANY_CALLEE
  template <class Result>
  LOCKSTEP_EITHER_SIDE Result finish(const State& sum) const {
    const auto whole = shown(sum);
    return const_cast<Then&>(this->then)(whole);
  }
};

template <class Rule>
using shown_by = const plain<decltype(Rule::shown(stl::declval<typename Rule::value>()))>&;
template <class Rule>
using result_of_rule = plain<call_result<decltype(Rule::then), shown_by<Rule>>>;

template <class Then, class Shown>
LOCKSTEP_HOST_DEVICE constexpr bool check_then() {
  if constexpr (compiles<call_result, Then, Shown>) {
    constexpr bool returns = copies_as_bits<plain<call_result<Then, Shown>>>;
    static_assert(returns, "lockstep: 'then' must return a result that is trivially copyable");
    return returns;
  } else {
    static_assert(sizeof(Then) == 0, "lockstep: 'then' must take the row's total, and no more");
    return false;
  }
}

/// Whether terms of this type suit a summary. If not, one static_assert says why.
template <class Combine, class Identity, class Term, class Then>
LOCKSTEP_HOST_DEVICE constexpr bool check_terms() {
  constexpr bool is_implied = stl::is_same_v<Identity, implied>;
  using total = typename total_type<Combine, Identity, Term, stl::true_type>::type;
  // NOLINTNEXTLINE(bugprone-branch-clone): one error at a time
  if constexpr (!detail::can_combine<total, Combine, is_implied>()) {
    return false;
  } else if constexpr (sizeof(total) > (is_implied ? most_implied_bytes : most_summary_bytes) ||
                       alignof(total) > 16) {
    static_assert(sizeof(total) == 0, "lockstep: the total of a row may have 16 bytes, or 64 in "
                                      "row_reduce, and be aligned to at most 16");
    return false;
  } else if constexpr (!detail::check_then<Then, const total&>()) {
    return false;
  } else if constexpr (!converts<total, Term>) {
    static_assert(sizeof(total) == 0, "lockstep: a term must convert to the type of the identity");
    return false;
  } else {
    return summary_rule<Combine, Identity, Term, Then>::template admits<Term>();
  }
}

/// The type of the rule by which a summary's terms are combined, or `rejected`.
template <class F, class Combine, class Identity, class Then, class... Arguments>
LOCKSTEP_HOST_DEVICE constexpr auto find_rule(type_is<summary<F, Combine, Identity, Then>>,
                                              type_list<Arguments...>) {
  if constexpr (!compiles<result_of_call, F, Arguments...>) {
    static_assert(!detail::check_read_only<F, Arguments...>(),
                  "lockstep: a summary's function must take one argument for each input, or each "
                  "value of per_item, then the result of each summary before its pass");
    return type_is<rejected>{};
  } else if constexpr (stl::is_void_v<result_of_call<F, Arguments...>>) {
    static_assert(sizeof(F) == 0, "lockstep: a summary's function must return the item's term");
    return type_is<rejected>{};
  } else {
    using term = typename caller_of<false, F, Arguments...>::result;
    if constexpr (!is_statistic<Combine>) {
      return type_is<stl::conditional_t<detail::check_terms<Combine, Identity, term, Then>(),
                                        summary_rule<Combine, Identity, term, Then>, rejected>>{};
    } else if constexpr (is_number<term>) {
      using real = stl::conditional_t<stl::is_same_v<term, double>, double, float>;
      using rule = statistic_rule<Combine, real, Then>;
      return type_is<
          stl::conditional_t<detail::check_then<Then, shown_by<rule>>(), rule, rejected>>{};
    } else {
      static_assert(sizeof(F) == 0,
                    "lockstep: the terms of row_exp_sum and row_moments must be numbers");
      return type_is<rejected>{};
    }
  }
}

template <class Summary, class Arguments>
using rule_for = typename decltype(detail::find_rule(type_is<Summary>{}, Arguments{}))::type;

/// A test for `takes_as`. What a `then` returns is the caller's own, and may be taken as any value
/// may, but for a small float.
template <class Rule>
struct losing_result {
  template <class T>
  static constexpr bool passes =
      stl::is_same_v<decltype(Rule::then), unchanged>
          ? losing<typename Rule::typing, typename Rule::known>::template passes<T>
          : is_small_float<T> && !stl::is_same_v<T, result_of_rule<Rule>>;
};

/// Whether F takes the results of these rules whole, after the items.
template <class F, class... Items, class... Rules, size_t... At>
LOCKSTEP_HOST_DEVICE constexpr bool takes_results(type_list<Items...>, type_list<Rules...>,
                                                  stl::index_sequence<At...>) {
  constexpr bool narrows = (detail::takes_as<losing_result<Rules>, F, sizeof...(Items) + At>(
                                taken_by<F, Items..., const result_of_rule<Rules>&...>{}) ||
                            ...);
  static_assert(!narrows, "lockstep: a function would narrow the result of a summary; take it in a "
                          "type that holds it, such as float, double or int64_t");
  return !narrows;
}

} // namespace detail
LOCKSTEP_END
LOCKSTEP_CONVERSIONS_END

#endif // LOCKSTEP_DETAIL_SUMMARY_RULE_HPP
