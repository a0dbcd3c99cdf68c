// The functions of a call over rows, pass by pass, and the types of their results.
#ifndef LOCKSTEP_DETAIL_SUMMARY_PROGRAM_HPP
#define LOCKSTEP_DETAIL_SUMMARY_PROGRAM_HPP

#include "../core/op_side.hpp"
#include "rule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Summaries that share a pass.
template <class... Summaries>
struct summary_group : list_of<0, Summaries...> {
  static constexpr int count = sizeof...(Summaries);
  /// Enough for all of their totals.
  static constexpr int total_bytes =
      (0 + ... + round_up(room_for<Summaries>, count > 1 ? 16 : flag_bytes));

  static constexpr bool suits_stream() {
    return detail::are_objects<decltype(Summaries::term)..., decltype(Summaries::combine)...,
                               decltype(Summaries::finish)...>();
  }
};

/// What a kernel gets in place of the op. Maker is `nothing` without a `per_item`.
template <class Op, class Maker, class... Groups>
struct row_program {
  static constexpr int passes = sizeof...(Groups); // before the op's
  static constexpr int results = (0 + ... + Groups::count);
  /// Enough for the totals of any pass.
  static constexpr int total_bytes = [] {
    int most = flag_bytes;
    ((most = larger(most, Groups::total_bytes)), ...);
    return most;
  }();
  /// In scratch, each total is aligned for any type.
  static constexpr int relayed_bytes = round_up(total_bytes, 16);

  Maker maker;
  list_of<0, Groups...> groups;
  Op op;
  fault_log* faults = nullptr;

  template <class Other>
  row_program<Other, Maker, Groups...> with_op(const Other& other) const {
    return {maker, groups, other, faults};
  }

  static constexpr bool suits_stream() {
    if constexpr (!stl::is_same_v<Maker, nothing>) {
      if (!detail::are_objects<decltype(Maker::function)>()) {
        return false;
      }
    }
    return (Groups::suits_stream() && ...);
  }
};

template <class Given>
summary_group<typename Given::summary_type> group_of(const Given& given) {
  return {{{given}}};
}

template <class... Given, size_t... At>
summary_group<typename Given::summary_type...> group_of(const stl::tuple<Given...>& given,
                                                        stl::index_sequence<At...>) {
  return {{{stl::get<At>(given)}...}};
}

template <class... Given, stl::enable_if_t<(sizeof...(Given) > 0), int> = 0>
summary_group<typename Given::summary_type...> group_of(const stl::tuple<Given...>& given) {
  return detail::group_of(given, stl::index_sequence_for<Given...>{});
}

template <class Given>
using group_in = decltype(detail::group_of(stl::declval<const Given&>()));

/// A row_program, or `rejected`.
template <class Op, class Maker, class... Given>
auto program_with([[maybe_unused]] const Op& op, [[maybe_unused]] const Maker& maker,
                  [[maybe_unused]] const Given&... given) {
  if constexpr ((compiles<group_in, Given> && ...)) {
    return row_program<Op, Maker, group_in<Given>...>{maker, {{detail::group_of(given)}...}, op};
  } else {
    static_assert(sizeof(Op) == 0,
                  "lockstep: 'summaries' must be a row_sum, row_max, row_min, row_exp_sum, "
                  "row_moments or row_reduce, or a cuda::std::tuple of them and of tuples of them. "
                  "A per_item may only come first, and 'across' goes around them all");
    return rejected{};
  }
}

template <class Op, class F, class... Given>
auto program_with(const Op& op, const nothing& /*maker*/, const per_item<F>& first,
                  const Given&... given) {
  return detail::program_with(op, item_maker<F>::of(first), given...);
}

template <class Op, class... Given, size_t... At>
auto program_of(const Op& op, [[maybe_unused]] const stl::tuple<Given...>& given,
                stl::index_sequence<At...>) {
  return detail::program_with(op, nothing{}, stl::get<At>(given)...);
}

template <class Program, size_t Step>
using group_at = type_at<Step, decltype(Program::groups)>;

template <class Program, size_t Step, class... Items, class... Rules>
LOCKSTEP_HOST_DEVICE constexpr auto find_results(type_list<Items...> items,
                                                 type_list<Rules...> rules);

template <class Program, size_t Step, class... Summaries, class... Items, class... Rules>
LOCKSTEP_HOST_DEVICE constexpr auto find_results(type_is<summary_group<Summaries...>>,
                                                 type_list<Items...> items,
                                                 type_list<Rules...> rules) {
  using arguments = type_list<Items..., const result_of_rule<Rules>&...>;
  if constexpr (!(detail::takes_results<decltype(Summaries::term)>(
                      items, rules, stl::index_sequence_for<Rules...>{}) &&
                  ...)) { // NOLINT(bugprone-branch-clone): one error at a time
    return rejected{};
  } else if constexpr ((stl::is_same_v<rule_for<Summaries, arguments>, rejected> || ...)) {
    return rejected{};
  } else {
    return detail::find_results<Program, Step + 1>(
        items, type_list<Rules..., rule_for<Summaries, arguments>...>{});
  }
}

/// Goes on from pass Step, after the summaries that have these rules.
template <class Program, size_t Step, class... Items, class... Rules>
LOCKSTEP_HOST_DEVICE constexpr auto find_results(type_list<Items...> items,
                                                 type_list<Rules...> rules) {
  using Op = decltype(Program::op);
  if constexpr (Step < Program::passes) {
    return detail::find_results<Program, Step>(type_is<group_at<Program, Step>>{}, items, rules);
  } else if constexpr (!detail::takes_results<Op>(items, rules,
                                                  stl::index_sequence_for<Rules...>{})) {
    return rejected{};
  } else if constexpr (compiles<result_of_call, Op, Items..., const result_of_rule<Rules>&...>) {
    return type_list<result_of_rule<Rules>...>{};
  } else {
    static_assert(!detail::check_read_only<Op, Items..., const result_of_rule<Rules>&...>(),
                  "lockstep: the op must take one argument for each input, or each value of "
                  "per_item, then the result of each summary");
    return rejected{};
  }
}

template <class Program, size_t Step>
LOCKSTEP_HOST_DEVICE constexpr rejected find_results(rejected none, type_list<>) {
  return none;
}

/// What the summaries and the op take first, where the inputs give items of the types Given.
template <class Program, class Given>
using items_for = decltype(detail::items_after<decltype(Program::maker)>(Given{}));

/// The list of the summaries' result types, or `rejected` if the program has a mistake.
template <class Program, class Given>
using results_for =
    decltype(detail::find_results<Program, 0>(items_for<Program, Given>{}, type_list<>{}));

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SUMMARY_PROGRAM_HPP
