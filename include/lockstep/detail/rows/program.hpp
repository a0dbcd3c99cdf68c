// The functions of a call over rows, and their types: what each summary's total and result are,
// with one clear error for each mistake.
#ifndef LOCKSTEP_DETAIL_ROWS_PROGRAM_HPP
#define LOCKSTEP_DETAIL_ROWS_PROGRAM_HPP

#include "../../summaries.hpp"
#include "../core/op_side.hpp"
#include "../operand/total.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The host cannot know what a __device__ lambda returns, so plans keep this much room for it.
inline constexpr int most_implied_bytes = 16;
inline constexpr int most_summary_bytes = 64;

template <class F, class Combine, class Identity, class Then>
constexpr int room_for(const summary<F, Combine, Identity, Then>* /*type*/) {
  constexpr bool follows_terms = stl::is_same_v<Identity, implied> || is_number<Identity>;
  return follows_terms ? size_of<flagged<chunk<most_implied_bytes>>>
                       : size_of<flagged<summed_as<Identity>>>;
}

/// What a kernel gets in place of the op.
template <class Op, class... Summaries>
struct row_program {
  static constexpr int count = sizeof...(Summaries);
  /// Enough for any of their totals.
  static constexpr int total_bytes = [] {
    int most = 0;
    ((most = larger(most, detail::room_for(static_cast<const Summaries*>(nullptr)))), ...);
    return most;
  }();

  /// In scratch, each total is aligned for any type.
  static constexpr int relayed_bytes = round_up(total_bytes, 16);

  list_of<0, Summaries...> summaries;
  Op op;
  fault_log* faults = nullptr;

  static constexpr bool suits_stream() {
    return detail::are_objects<decltype(Summaries::term)..., decltype(Summaries::combine)...,
                               decltype(Summaries::finish)...>();
  }
};

template <class Given>
using summary_in = typename Given::summary_type;

/// A row_program, or `rejected`.
template <class Op, class... Given, size_t... At>
auto program_of([[maybe_unused]] const Op& op, [[maybe_unused]] const stl::tuple<Given...>& given,
                stl::index_sequence<At...>) {
  constexpr bool known = (compiles<summary_in, Given> && ...);
  static_assert(known, "lockstep: 'summaries' must be a row_sum, row_max, row_min or row_reduce, "
                       "or a cuda::std::tuple of them");
  if constexpr (known) {
    return row_program<Op, summary_in<Given>...>{{{stl::get<At>(given)}...}, op};
  } else {
    return rejected{};
  }
}

template <class Total, class Combine, class Then, bool Implied>
LOCKSTEP_HOST_DEVICE constexpr bool check_total() {
  if constexpr (!detail::can_combine<Total, Combine, Implied>()) {
    return false;
  } else if constexpr (sizeof(Total) > (Implied ? most_implied_bytes : most_summary_bytes) ||
                       alignof(Total) > 16) {
    static_assert(sizeof(Total) == 0, "lockstep: the total of a row may have 16 bytes, or 64 in "
                                      "row_reduce, and be aligned to at most 16");
    return false;
  } else if constexpr (compiles<call_result, Then, const Total&>) {
    constexpr bool returns = copies_as_bits<plain<call_result<Then, const Total&>>>;
    static_assert(returns, "lockstep: 'then' must return a result that is trivially copyable");
    return returns;
  } else {
    static_assert(sizeof(Total) == 0, "lockstep: 'then' must take the row's total, and no more");
    return false;
  }
}

/// The rule by which a summary's terms are combined, or `rejected`.
LOCKSTEP_ANY_CALLEE
template <class F, class Combine, class Identity, class Then, class... Arguments>
LOCKSTEP_HOST_DEVICE auto rule_of([[maybe_unused]] const summary<F, Combine, Identity, Then>& given,
                                  type_list<Arguments...>) {
  constexpr bool is_implied = stl::is_same_v<Identity, implied>;
  if constexpr (!compiles<call_result, F, Arguments...>) {
    static_assert(!detail::check_read_only<F, Arguments...>(),
                  "lockstep: a summary's function must take one argument for each input, then "
                  "the result of each summary before it");
    return rejected{};
  } else if constexpr (stl::is_void_v<call_result<F, Arguments...>>) {
    static_assert(sizeof(F) == 0, "lockstep: a summary's function must return the item's term");
    return rejected{};
  } else {
    using term = plain<call_result<F, Arguments...>>;
    using total = typename total_type<Combine, Identity, term, stl::true_type>::type;
    using rule = reduction_rule<Combine, Identity, term, stl::true_type, Then, stl::false_type>;
    constexpr bool suits = detail::check_total<total, Combine, Then, is_implied>();
    static_assert(!suits || converts<total, term>,
                  "lockstep: a term must convert to the type of the identity");
    if constexpr (suits && converts<total, term>) {
      if constexpr (rule::template admits<term>()) {
        return rule{given.identity, given.combine, given.finish};
      } else {
        return rejected{};
      }
    } else {
      return rejected{};
    }
  }
}

template <class Rule>
using result_of_rule = plain<call_result<decltype(Rule::then), const typename Rule::value&>>;

/// Function number Step of a program: a summary's, or at the end the op.
template <size_t Step, class Program>
LOCKSTEP_HOST_DEVICE constexpr auto function_at() {
  if constexpr (Step < Program::count) {
    return type_is<decltype(type_at<Step, decltype(Program::summaries)>::term)>{};
  } else {
    return type_is<decltype(Program::op)>{};
  }
}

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
                                type_list<Items..., const result_of_rule<Rules>&...>{}) ||
                            ...);
  static_assert(!narrows, "lockstep: a function would narrow the result of a summary; take it in a "
                          "type that holds it, such as float, double or int64_t");
  return !narrows;
}

/// The list of the summaries' rules, or `rejected` if the program has a mistake.
template <class Program, class... Items, class... Rules>
LOCKSTEP_HOST_DEVICE constexpr auto rules_of(type_list<Items...> items, type_list<Rules...> rules) {
  constexpr size_t step = sizeof...(Rules);
  using F = typename decltype(detail::function_at<step, Program>())::type;
  if constexpr (!detail::takes_results<F>(items, rules, stl::index_sequence_for<Rules...>{})) {
    return rejected{};
  } else if constexpr (step < Program::count) {
    using rule =
        decltype(detail::rule_of(stl::declval<type_at<step, decltype(Program::summaries)>>(),
                                 type_list<Items..., const result_of_rule<Rules>&...>{}));
    if constexpr (stl::is_same_v<rule, rejected>) {
      return rejected{};
    } else {
      return detail::rules_of<Program>(items, type_list<Rules..., rule>{});
    }
  } else if constexpr (compiles<call_result, F, Items..., const result_of_rule<Rules>&...>) {
    return rules;
  } else {
    static_assert(!detail::check_read_only<F, Items..., const result_of_rule<Rules>&...>(),
                  "lockstep: the op must take one argument for each input, then the result of "
                  "each summary");
    return rejected{};
  }
}

template <class... Rules>
LOCKSTEP_HOST_DEVICE type_list<result_of_rule<Rules>...> results_of(type_list<Rules...>);
LOCKSTEP_HOST_DEVICE rejected results_of(rejected none) {
  return none;
}

/// The list of the summaries' result types, or `rejected`.
template <class Program, class Items>
using results_for = decltype(detail::results_of(detail::rules_of<Program>(Items{}, type_list<>{})));

/// Checks a total as argument At of each function from Step on. `Arguments` are those of the first
/// of them, and `all` are the program's results.
template <class Program, size_t Step, size_t At, class Rule, class... Arguments, class... Results>
LOCKSTEP_EITHER_SIDE void check_fit_from(const Rule& rule, const typename Rule::value& sum,
                                         type_list<Arguments...>, type_list<Results...> all) {
  using F = typename decltype(detail::function_at<Step, Program>())::type;
  rule.template check_fit<F, At, type_list<Arguments...>>(sum);
  if constexpr (Step < Program::count) {
    using next = type_at<Step, list_of<0, Results...>>;
    detail::check_fit_from<Program, Step + 1, At>(rule, sum, type_list<Arguments..., const next&>{},
                                                  all);
  }
}

/// The result of a summary, for the total of a row's terms. `Earlier` are the results before it.
LOCKSTEP_ANY_CALLEE
template <class... Earlier, class Program, class Rule, class... Items>
LOCKSTEP_EITHER_SIDE result_of_rule<Rule> result_of_row(const Program& program, Rule rule,
                                                        const typename Rule::total& terms,
                                                        type_list<Items...>) {
  constexpr size_t step = sizeof...(Earlier);
  rule.report_to({program.faults, {"summary ", int64_t{step}}});
  const typename Rule::total sum = rule.opened(terms);
  if constexpr (Rule::may_not_fit && stl::is_same_v<decltype(Rule::then), unchanged>) {
    detail::check_fit_from<Program, step + 1, sizeof...(Items) + step>(
        rule, Rule::value_of(sum),
        type_list<Items..., const Earlier&..., const typename Rule::value&>{},
        results_for<Program, type_list<Items...>>{});
  }
  return rule.template finish<result_of_rule<Rule>>(sum);
}

/// As try_ops, for each function of a program that has no mistake.
template <class Program, size_t At, class... Arguments>
auto try_program(Program& program, const Arguments&... arguments) {
  if constexpr (At < Program::count) {
    auto& step = detail::at<At>(program.summaries);
    detail::try_on_host(step.term, arguments...);
    auto rule = detail::rule_of(step, type_list<const Arguments&...>{});
    if constexpr (!stl::is_same_v<decltype(rule), rejected>) {
      detail::try_rule(rule);
      return decltype(detail::try_program<Program, At + 1>(
          program, arguments..., stl::declval<result_of_rule<decltype(rule)>>()))();
    }
  } else {
    detail::try_on_host(program.op, arguments...);
  }
}

template <class Program, class... Inputs>
auto try_program_with(const stl::tuple<Inputs...>& inputs)
    -> decltype(detail::try_program<Program, 0>(
        stl::declval<Program&>(),
        stl::declval<
            typename operand_for<Inputs, use<family::rows, false, false, true>>::argument>()...));
template <class Program, class Inputs>
using tried_program = decltype(detail::try_program_with<Program>(stl::declval<tuple_of<Inputs>>()));

template <class Where, class Inputs, class Summaries, class Op>
auto try_rows() {
#ifdef __NVCC__
  if constexpr (stl::is_same_v<plain<Where>, host_t>) {
    using program =
        decltype(detail::program_of(stl::declval<Op>(), stl::declval<tuple_of<Summaries>>(),
                                    indices_of<tuple_of<Summaries>>()));
    if constexpr (!stl::is_same_v<program, rejected> && !anywhere_in<device_lambda, program>) {
      static_cast<void>(compiles<tried_program, program, Inputs>);
    }
  }
#endif
  return 0;
}

template <class Where, class Inputs, class Summaries, class Op>
using if_rows_run = decltype(detail::try_rows<Where, Inputs, Summaries, Op>());

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_PROGRAM_HPP
