// The functions of a call over rows, and their types: what each summary's total and result are,
// with one clear error for each mistake.
#ifndef LOCKSTEP_DETAIL_ROWS_PROGRAM_HPP
#define LOCKSTEP_DETAIL_ROWS_PROGRAM_HPP

#include "../../summaries.hpp"
#include "../call/op_side.hpp"
#include "../operand/total.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The host cannot know what a __device__ lambda returns, so plans keep this much room for it.
inline constexpr int most_implied_bytes = 16;
inline constexpr int most_summary_bytes = 64;

template <class F, class Combine, class Identity, class Then>
constexpr int room_for(const summary<F, Combine, Identity, Then>* /*type*/) {
  return stl::is_same_v<Identity, implied> ? most_implied_bytes : round_up(size_of<Identity>, 16);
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

  list_of<0, Summaries...> summaries;
  Op op;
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

template <class Term>
using widened = stl::conditional_t<stl::is_integral_v<Term> && sizeof(Term) < sizeof(int), int,
                                   summed_as<Term>>;

template <class Total, class Combine, class Then, bool Implied>
LOCKSTEP_HOST_DEVICE constexpr bool check_total() {
  if constexpr (stl::is_arithmetic_v<Combine>) {
    static_assert(sizeof(Total) == 0, "lockstep: the order is row_reduce{f, combine, identity}");
    return false;
  } else if constexpr (Implied) {
    constexpr bool suits = Combine::template takes<Total> && sizeof(Total) <= most_implied_bytes;
    static_assert(suits, "lockstep: row_sum needs terms that have a +, and row_min and row_max "
                         "numbers, of at most 16 bytes; use row_reduce");
    if constexpr (suits) {
      return detail::check_total<Total, Combine, Then, false>();
    } else {
      return false;
    }
  } else if constexpr (!copies_as_bits<Total> || sizeof(Total) > most_summary_bytes ||
                       alignof(Total) > 16) {
    static_assert(sizeof(Total) == 0, "lockstep: the total of a row must be trivially copyable, "
                                      "of at most 64 bytes, and aligned to at most 16");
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
    using total = stl::conditional_t<is_implied, widened<term>, Identity>;
    using rule = reduction_rule<total, Combine, Then, stl::false_type, stl::true_type>;
    if constexpr (!detail::check_total<total, Combine, Then, is_implied>()) {
      return rejected{};
    } else if constexpr (!converts<total, term>) {
      static_assert(sizeof(F) == 0, "lockstep: a term must convert to the type of the identity");
      return rejected{};
    } else if constexpr (stl::is_same_v<total, int> && stl::is_integral_v<term> &&
                         sizeof(term) > sizeof(int)) {
      static_assert(sizeof(F) == 0, "lockstep: wide terms would be combined as int; give "
                                    "row_reduce an identity of their type");
      return rejected{};
    } else if constexpr (is_implied) {
      return rule{Combine::template identity<total>(), given.combine, given.finish};
    } else {
      return rule{given.identity, given.combine, given.finish};
    }
  }
}

template <class Rule>
using result_of_rule = plain<call_result<decltype(Rule::then), const typename Rule::total&>>;

/// Where a summary's terms go.
template <class Rule>
using summary_output = total_operand<typename Rule::total, Rule, scope::whole>;

/// The list of the summaries' result types, or `rejected` if the program has a mistake.
template <class Program, size_t At = 0, class... Arguments, class... Results>
LOCKSTEP_HOST_DEVICE constexpr auto results_of(type_list<Arguments...> items,
                                               type_list<Results...> results = {}) {
  if constexpr (At < Program::count) {
    using rule = decltype(detail::rule_of(stl::declval<type_at<At, decltype(Program::summaries)>>(),
                                          type_list<Arguments..., const Results&...>{}));
    if constexpr (stl::is_same_v<rule, rejected>) {
      return rejected{};
    } else {
      return detail::results_of<Program, At + 1>(items,
                                                 type_list<Results..., result_of_rule<rule>>{});
    }
  } else if constexpr (compiles<call_result, decltype(Program::op), Arguments...,
                                const Results&...>) {
    return results;
  } else {
    static_assert(
        !detail::check_read_only<decltype(Program::op), Arguments..., const Results&...>(),
        "lockstep: the op must take one argument for each input, then the result of "
        "each summary");
    return rejected{};
  }
}

template <class Program, class Items>
using results_for = decltype(detail::results_of<Program>(Items{}, type_list<>{}));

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
