// The summaries of one pass, worked as a single one with a compound total.
#ifndef LOCKSTEP_DETAIL_SUMMARY_PASS_HPP
#define LOCKSTEP_DETAIL_SUMMARY_PASS_HPP

#include "program.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Program, size_t Step, class Items, class Earlier,
          class Group = group_at<Program, Step>,
          class = stl::make_index_sequence<size_t{Group::count}>>
struct summary_pass;

/// Has `rule` check a total as argument At of each function from pass Step on.
template <class Program, size_t Step, size_t At, class Rule, class... Items, class... Earlier>
LOCKSTEP_EITHER_SIDE void check_fit_from(const Rule& rule, const typename Rule::value& sum,
                                         type_list<Items...>, type_list<Earlier...>) {
  if constexpr (Step < Program::passes) {
    summary_pass<Program, Step, type_list<Items...>, type_list<Earlier...>>::template check_fit<At>(
        rule, sum);
  } else {
    using Op = decltype(Program::op);
    rule.template check_fit<Op, At, taken_by<Op, Items..., const Earlier&...>>(sum);
  }
}

/// For a program that has no mistake. `Earlier` are the results before pass Step.
template <class Program, size_t Step, class... Items, class... Earlier, class... Summaries,
          size_t... At>
struct summary_pass<Program, Step, type_list<Items...>, type_list<Earlier...>,
                    summary_group<Summaries...>, stl::index_sequence<At...>> {
  template <class Summary>
  using rule = rule_for<Summary, type_list<Items..., const Earlier&...>>;
  struct total : entry<At, typename rule<Summaries>::total>... {};
  /// Without flags.
  struct value : entry<At, typename rule<Summaries>::value>... {};
  struct results : entry<At, result_of_rule<rule<Summaries>>>... {};
  using numbers = stl::index_sequence<At...>;

  static constexpr bool is_flagged = (rule<Summaries>::is_flagged || ...);
  static constexpr bool needs_terms = (rule<Summaries>::needs_terms || ...);

  list_of<0, rule<Summaries>...> rules;

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE summary_pass of(const Program& program) {
    const auto& group = detail::at<Step>(program.groups);
    return {{{{{detail::at<At>(group).identity, detail::at<At>(group).combine,
                detail::at<At>(group).finish}}}...}};
  }

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE total identity() { return {{rule<Summaries>::identity()}...}; }

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE value value_of(const total& sum) {
    return {{rule<Summaries>::value_of(detail::at<At>(sum))}...};
  }

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE total total_of(const value& sum) {
    return {{rule<Summaries>::total_of(detail::at<At>(sum))}...};
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total operator()(const total& a, const total& b) const {
    return {{detail::at<At>(rules)(detail::at<At>(a), detail::at<At>(b))}...};
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE value combined(const value& a, const value& b) const {
    return {{detail::at<At>(rules).combined(detail::at<At>(a), detail::at<At>(b))}...};
  }

  /// Joins the values of several threads, and gives each the same bits.
  template <class Lanes>
  LOCKSTEP_DEVICE value across(const value& own, const Lanes& lanes, bool row_exists) const {
    return {{detail::at<At>(rules).across(detail::at<At>(own), lanes, row_exists)}...};
  }

  /// Adds V items to a total. `term(f, j)` calls a summary's function for item j.
  template <int V, class Term>
  LOCKSTEP_DEVICE total with_items(Program& program, const total& sum, const Term& term) const {
    return {{with_terms<V>(detail::at<At>(rules), detail::at<At>(sum),
                           detail::at<At>(detail::at<Step>(program.groups)).term, term)}...};
  }

  /// The results for the total of a row's terms.
  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE results finish(const Program& program, const total& sum) const {
    return {
        {result<sizeof...(Earlier) + At>(program, detail::at<At>(rules), detail::at<At>(sum))}...};
  }

  template <size_t Argument, class Rule>
  static LOCKSTEP_EITHER_SIDE void check_fit(const Rule& own, const typename Rule::value& sum) {
    (own.template check_fit<decltype(Summaries::term), Argument,
                            taken_by<decltype(Summaries::term), Items..., const Earlier&...>>(sum),
     ...);
    check_fit_later<Argument>(own, sum);
  }

private:
  template <int V, class Rule, class F, class Term>
  static LOCKSTEP_DEVICE typename Rule::total
  with_terms(const Rule& own, const typename Rule::total& sum, F& f, const Term& term) {
    using one = typename Rule::value;
    static_cast<void>(&try_on_device<decltype(Rule::combine), const one&, const one&>);
    static_cast<void>(&try_on_device<decltype(Rule::then), shown_by<Rule>>);
    return own.template with_terms<V>(sum, [&](int j) { return term(f, j); });
  }

  template <size_t Argument, class Rule>
  static LOCKSTEP_EITHER_SIDE void check_fit_later(const Rule& own,
                                                   const typename Rule::value& sum) {
    detail::check_fit_from<Program, Step + 1, Argument>(
        own, sum, type_list<Items...>{},
        type_list<Earlier..., result_of_rule<rule<Summaries>>...>{});
  }

  LOCKSTEP_ANY_CALLEE
  template <size_t Number, class Rule>
  static LOCKSTEP_EITHER_SIDE result_of_rule<Rule> result(const Program& program, Rule own,
                                                          const typename Rule::total& terms) {
    own.report_to({program.faults, {"summary ", int64_t{Number}}});
    const typename Rule::total sum = own.opened(terms);
    if constexpr (Rule::may_not_fit && stl::is_same_v<decltype(Rule::then), unchanged>) {
      check_fit_later<sizeof...(Items) + Number>(own, Rule::value_of(sum));
    }
    return own.template finish<result_of_rule<Rule>>(sum);
  }
};

/// Calls `visit` with the entries of a list.
LOCKSTEP_ANY_CALLEE
template <class List, size_t... At, class Visit>
LOCKSTEP_EITHER_SIDE void spread_out([[maybe_unused]] const List& list, stl::index_sequence<At...>,
                                     const Visit& visit) {
  visit(detail::at<At>(list)...);
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SUMMARY_PASS_HPP
