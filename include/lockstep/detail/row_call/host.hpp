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
/// A row is lines along axis 0. Without Across it has one.
template <bool Across, class Operands, class Program, class = inputs_of<Operands>,
          class = stl::make_index_sequence<size_t{Operands::slot_count - Operands::inputs}>>
class host_rows;

template <bool Across, class Operands, class Program, size_t... N, size_t... M>
class host_rows<Across, Operands, Program, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr int K = Operands::track_count;
  static constexpr size_t inputs = sizeof...(N);
  using line_type = decltype(detail::row_from(stl::declval<corner<K>>(), stl::declval<box<K>>(),
                                              stl::declval<Operands>()));
  using given = type_list<typename host_loop<line_type>::template argument<N>...>;

  struct row_type {
    corner<K> start;
    line_type first;
  };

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
    const bool threaded = host_loop<line_type>::allows_threads && row_items() < min_threaded_items;
    detail::for_ranges(space.count, threaded, [&](host_range range) {
      Program own = program_;
      const int64_t rows = space.count / row_items();
      for (int64_t number = range.begin(rows); number < range.end(rows); ++number) {
        const corner<K> start = corner<K>(space).moved(space, ~call_.of_row(), number);
        const row_type row{start, detail::row_from(start, space, operands_)};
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
    const auto sequences = [&](int64_t number) {
      [[maybe_unused]] const line_type line = line_of(row, number);
      return list_of<slot, type_at<N, line_type>..., constant<Results, true>..., discard_operand>{
          {detail::at<N>(line)}..., {{{}, results}}..., {}};
    };
    const auto offset_of = [](size_t /*slot*/, int /*total*/) { return int64_t{0}; };
    const lifting<Rule, F> term{f};
    host_reducer<plain<decltype(operands)>, lifting<Rule, F>> reducer(operands, term);
    return detail::at<slot>(reducer.work(1, row_items(), [&](int64_t /*part*/) {
      return host_part<decltype(sequences), decltype(offset_of)>{line_count(), length(), false,
                                                                 sequences, offset_of};
    }));
  }

  void map() const {
    for_each_row(
        [this](int64_t /*number*/, const row_type& row, Program& program, const auto&... results) {
          const auto sequences = [&](int64_t number) {
            [[maybe_unused]] const line_type line = line_of(row, number);
            return list_of<inputs + sizeof...(results), type_at<N, line_type>...,
                           constant<plain<decltype(results)>, true>...,
                           type_at<inputs + M, line_type>...>{
                {detail::at<N>(line)}..., {{{}, results}}..., {detail::at<inputs + M>(line)}...};
          };
          using loop = host_loop<decltype(sequences(0))>;
          auto&& op = function_for(program, program.op);
          using Op = plain<decltype(op)>;
          const auto run = [&, length = length()](int64_t begin, int64_t end, Op& own) {
            for (int64_t line = Across ? begin / length : 0; line * length < end; ++line) {
              loop::template run<Op&>(larger<int64_t>(begin - line * length, 0),
                                      smaller(end - line * length, length), sequences(line), own);
            }
          };
          // A first item that updates its row's values comes last.
          const int64_t first = Operands::has_per_row && updated_ != 0 ? 1 : 0;
          const int64_t items = row_items();
          if (items < min_threaded_items) {
            run(first, items, op);
          } else {
            detail::for_ranges(items, loop::allows_threads, [&](host_range range) {
              Op own = op;
              run(larger(range.begin(items), first), range.end(items), own);
            });
          }
          if constexpr (Operands::has_per_row) {
            run(0, first, op);
          }
        });
  }

  /// Totals take their items in another order than row by row, so all results are stored first.
  template <class... Results>
  status reduce(type_list<Results...> /*results*/) const {
    using recorder = recording_for<Operands, Program>;
    using record = call_result<recorder, typename host_loop<line_type>::template argument<N>...,
                               const Results&...>;
    struct alignas(record) room {
      char bytes[sizeof(record)];
    };
    const int64_t rows = call_.hollow ? 0 : call_.space.count / row_items();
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
            record(recorder{}(detail::host_read(detail::at<N>(row.first), 0)..., results...));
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
  [[nodiscard]] int64_t line_count() const {
    return Across ? call_.space.count_of(call_.of_row() - 1) : 1;
  }
  [[nodiscard]] int64_t row_items() const { return length() * line_count(); }

  [[nodiscard]] line_type line_of(const row_type& row, [[maybe_unused]] int64_t number) const {
    if constexpr (Across) {
      return detail::row_from(row.start.moved(call_.space, call_.of_row() - 1, number), call_.space,
                              operands_);
    } else {
      return row.first;
    }
  }

  const shaped_call_for<Operands>& call_;
  const Operands& operands_;
  const Program& program_;
  input_set updated_;
};

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_HOST_HPP
