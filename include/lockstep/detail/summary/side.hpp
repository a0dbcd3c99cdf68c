// As core/op_side.hpp, for the functions of a call over rows.
#ifndef LOCKSTEP_DETAIL_SUMMARY_SIDE_HPP
#define LOCKSTEP_DETAIL_SUMMARY_SIDE_HPP

#include "pass.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class F, class... Taken>
auto try_taken(F& f, type_list<Taken...>)
    -> decltype(detail::try_on_host(f, stl::declval<Taken&>()...));

template <class F, class... Arguments>
using tried_function =
    decltype(detail::try_taken(stl::declval<F&>(), taken_by<F, const plain<Arguments>&...>{}));

template <class Summary, class... Arguments>
auto try_summary(Summary& given, type_list<Arguments...> arguments) {
  using rule = rule_for<Summary, decltype(arguments)>;
  static_cast<void>(compiles<tried_function, decltype(given.term), Arguments...>);
  if constexpr (!stl::is_same_v<rule, rejected>) {
    const auto total = rule::value_of(rule::identity());
    const auto shown = rule::shown(total);
    detail::try_on_host(given.combine, total, total);
    detail::try_on_host(given.finish, shown);
  }
}

template <class Program, size_t Step, class... Arguments>
auto try_program(type_list<Arguments...> arguments);

template <class Program, size_t Step, class... Summaries, class... Arguments>
auto try_group(type_is<summary_group<Summaries...>>, type_list<Arguments...> arguments) {
  using tried [[maybe_unused]] =
      type_list<decltype(detail::try_summary(stl::declval<Summaries&>(), arguments))...>;
  if constexpr (!(stl::is_same_v<rule_for<Summaries, decltype(arguments)>, rejected> || ...)) {
    detail::try_program<Program, Step + 1>(
        type_list<Arguments...,
                  const result_of_rule<rule_for<Summaries, decltype(arguments)>>&...>{});
  }
}

template <class Program, size_t Step, class... Arguments>
auto try_program([[maybe_unused]] type_list<Arguments...> arguments) {
  if constexpr (Step < Program::passes) {
    detail::try_group<Program, Step>(type_is<group_at<Program, Step>>{}, arguments);
  } else {
    static_cast<void>(compiles<tried_function, decltype(Program::op), Arguments...>);
  }
}

template <class Program, class... Given>
auto try_program_with(type_list<Given...> given) {
  if constexpr (!stl::is_same_v<decltype(Program::maker), nothing>) {
    static_cast<void>(compiles<tried_function, decltype(Program::maker.function), Given...>);
  }
  if constexpr (!stl::is_same_v<items_for<Program, decltype(given)>, rejected>) {
    detail::try_program<Program, 0>(items_for<Program, decltype(given)>{});
  }
}

template <class... Inputs>
type_list<
    const plain<typename operand_for<Inputs, use<family::rows, false, false, true>>::argument>&...>
arguments_from(const stl::tuple<Inputs...>& inputs);
template <class Program, class Inputs>
using tried_program = decltype(detail::try_program_with<Program>(
    detail::arguments_from(stl::declval<tuple_of<Inputs>>())));

template <class Where, class Inputs, class Summaries, class Op>
auto try_rows() {
#ifdef __NVCC__
  if constexpr (is_a<across, Summaries>) {
    detail::try_rows<Where, Inputs, decltype(Summaries::summaries), Op>();
  } else if constexpr (stl::is_same_v<plain<Where>, host_t>) {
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

#endif // LOCKSTEP_DETAIL_SUMMARY_SIDE_HPP
