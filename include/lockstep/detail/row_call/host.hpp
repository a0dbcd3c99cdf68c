// Rows on the CPU. As in the kernel, each pass is an ordinary map with more inputs.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_HOST_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_HOST_HPP

#include "../../status.hpp"
#include "../host/box.hpp"
#include "../operand/scalar.hpp"
#include "../shape/cutter.hpp"
#include "../summary/pass.hpp"
#include "numbered.hpp"

#include <new>

LOCKSTEP_BEGIN
namespace detail {

template <class>
struct blank : operand_base {};

/// Gives what joins the total of Rule, for each term of F.
template <class Rule, class F>
struct lifting {
  F f;

  template <class... Arguments>
  auto operator()(const Arguments&... arguments) {
    return Rule::lifted(caller_of<false, F, const Arguments&...>::call(f, arguments...));
  }
};

inline namespace LOCKSTEP_PER_BUILD {
template <class Operands, class Program, class = inputs_of<Operands>,
          class = stl::make_index_sequence<size_t{Operands::slot_count - Operands::inputs}>>
class host_rows;

template <class Operands, class Program, size_t... N, size_t... M>
class host_rows<Operands, Program, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr int K = Operands::track_count;
  static constexpr size_t inputs = sizeof...(N);
  using row_type = decltype(detail::row_from(stl::declval<corner<K>>(), stl::declval<box<K>>(),
                                             stl::declval<Operands>()));
  using given = type_list<typename host_loop<row_type>::template argument<N>...>;

public:
  host_rows(const shaped_call_for<Operands>& call, const Operands& operands, const Program& program,
            input_set updated)
      : call_(call), operands_(operands), program_(program), updated_(updated) {}

  [[nodiscard]] status run() const {
    if constexpr (suits_host<Program>::value) {
      using results = results_for<Program, given>;
      if constexpr (stl::is_same_v<results, rejected>) {
        return {};
      } else if constexpr (Operands::reduces) {
        return reduce(results{});
      } else {
        map();
        return {};
      }
    } else {
      return {};
    }
  }

private:
  template <class F>
  static decltype(auto) function_for(Program& program, F& f) {
    return detail::function_after<false, given, decltype(Program::maker)>(program, f);
  }

  /// Calls `visit(number, row, program, results...)`. Threads get rows, or else parts of each long
  /// row.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const box<K>& space = call_.space;
    const bool threaded = host_loop<row_type>::allows_threads && length() < min_threaded_items;
    detail::for_ranges(space.count, threaded, [&](host_range range) {
      Program own = program_;
      const int64_t rows = space.count / length();
      for (int64_t number = range.begin(rows); number < range.end(rows); ++number) {
        const row_type row =
            detail::row_from(corner<K>(space).moved(space, ~1U, number), space, operands_);
        summarise<0>(row, own,
                     [&](const auto&... results) { visit(number, row, own, results...); });
      }
    });
  }

  template <size_t Step, class Visit, class... Results>
  void summarise([[maybe_unused]] const row_type& row, [[maybe_unused]] Program& program,
                 const Visit& visit, const Results&... results) const {
    if constexpr (Step < Program::passes) {
      using Pass = summary_pass<Program, Step, items_for<Program, given>, type_list<Results...>>;
      const auto own =
          finish<Step>(Pass::of(program), typename Pass::numbers{}, row, program, results...);
      detail::spread_out(own, typename Pass::numbers{}, [&](const auto&... more) {
        summarise<Step + 1>(row, program, visit, results..., more...);
      });
    } else {
      visit(results...);
    }
  }

  /// Summaries that share a pass on the GPU each have their own loop here.
  template <size_t Step, class Pass, size_t... At, class... Results>
  auto finish(const Pass& pass, stl::index_sequence<At...>, const row_type& row, Program& program,
              const Results&... results) const {
    auto& group = detail::at<Step>(program.groups);
    return pass.finish(
        program, {{total(detail::at<At>(pass.rules),
                         function_for(program, detail::at<At>(group).term), row, results...)}...});
  }

  template <class Rule, class F, class... Results>
  auto total(const Rule& rule, const F& f, const row_type& row, const Results&... results) const {
    constexpr size_t slot = inputs + sizeof...(Results);
    // The reducer looks only at the last of these.
    const list_of<slot, blank<index_constant<N>>..., blank<Results>...,
                  whole_operand<typename Rule::value, Rule>>
        operands{{blank<index_constant<N>>{}}..., {blank<Results>{}}..., {{{}, nullptr, 0, rule}}};
    const auto sequences = [&] {
      return list_of<slot, type_at<N, row_type>..., constant<Results, true>..., discard_operand>{
          {detail::at<N>(row)}..., {{{}, results}}..., {}};
    };
    const lifting<Rule, F> term{f};
    host_reducer<plain<decltype(operands)>, lifting<Rule, F>> reducer(operands, term);
    return detail::at<slot>(reducer.work(
        1, length(), [&](int64_t /*part*/) { return detail::run_part(length(), sequences, 0); }));
  }

  void map() const {
    for_each_row([length = length(), waits = Operands::has_per_row && updated_ != 0](
                     int64_t /*number*/, const row_type& row, Program& program,
                     const auto&... results) {
      const list_of<inputs + sizeof...(results), type_at<N, row_type>...,
                    constant<plain<decltype(results)>, true>..., type_at<inputs + M, row_type>...>
          sequences{{detail::at<N>(row)}..., {{{}, results}}..., {detail::at<inputs + M>(row)}...};
      using loop = host_loop<plain<decltype(sequences)>>;
      auto&& op = function_for(program, program.op);
      // A first item that updates its row's values comes last.
      const int64_t first = waits ? 1 : 0;
      if (length < min_threaded_items) {
        loop::template run<plain<decltype(op)>&>(first, length, sequences, op);
      } else {
        detail::for_ranges(length, loop::allows_threads, [&](host_range range) {
          loop::run(larger(range.begin(length), first), range.end(length), sequences, op);
        });
      }
      if constexpr (Operands::has_per_row) {
        loop::template run<plain<decltype(op)>&>(0, first, sequences, op);
      }
    });
  }

  /// Totals take their items in another order than row by row, so all results are stored first.
  template <class... Results>
  status reduce(type_list<Results...> /*results*/) const {
    using recorder = recording_for<Operands, Program>;
    using record = call_result<recorder, typename host_loop<row_type>::template argument<N>...,
                               const Results&...>;
    struct alignas(record) room {
      char bytes[sizeof(record)];
    };
    const int64_t rows = call_.hollow ? 0 : call_.space.count / length();
    const struct owner { // <memory> would add a thirtieth to a call's compile time
      room* first;
      ~owner() { delete[] first; }
    } memory{rows < longest_span / size_of<room> ? new (std::nothrow)
                                                       room[static_cast<size_t>(rows)]
                                                 : nullptr};
    if (memory.first == nullptr) {
      return detail::failure(cudaErrorMemoryAllocation, "no memory for the results of ", rows,
                             " rows");
    }
    if (!call_.hollow) {
      for_each_row([first = memory.first](int64_t number, [[maybe_unused]] row_type row,
                                          Program& /*program*/, const auto&... results) {
        ::new (static_cast<void*>(first + number))
            record(recorder{}(detail::host_read(detail::at<N>(row), 0)..., results...));
      });
    }
    const auto numbered = detail::with_row_numbers(operands_);
    detail::reduce_box_on_host(
        detail::numbered_call<plain<decltype(numbered)>>(call_, call_.space).space,
        detail::kept_axes(call_.space, call_.facts.of), call_.hollow, numbered,
        recalling<stl::false_type, Program, recorder>{program_, memory.first, updated_});
    return {};
  }

  [[nodiscard]] int64_t length() const { return call_.space.extents[0]; }

  const shaped_call_for<Operands>& call_;
  const Operands& operands_;
  const Program& program_;
  input_set updated_;
};

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_HOST_HPP
