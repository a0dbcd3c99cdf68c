// Rows on the CPU. As in the kernel, each pass is an ordinary map with more inputs.
#ifndef LOCKSTEP_DETAIL_ROWS_HOST_HPP
#define LOCKSTEP_DETAIL_ROWS_HOST_HPP

#include "../../status.hpp"
#include "../host/box.hpp"
#include "../operand/scalar.hpp"
#include "../shape/cutter.hpp"
#include "program.hpp"

#include <new>

LOCKSTEP_BEGIN
namespace detail {

/// An input that gives an item one of the results for its row.
template <class Record, size_t At>
struct stored_result : operand_base {
  const Record* records;

  stored_result placed(placement place) const { return {{}, records + place.origin}; }
  stored_result on_host(host_site /*site*/) const { return *this; }
  const type_at<At, Record>& operator[](int64_t row) const { return detail::at<At>(records[row]); }
};

template <class>
struct blank : operand_base {};

inline namespace LOCKSTEP_PER_BUILD {
template <class Operands, class Program, class = stl::make_index_sequence<size_t{Operands::inputs}>,
          class = stl::make_index_sequence<size_t{Operands::slot_count - Operands::inputs}>,
          class = stl::make_index_sequence<size_t{Program::count}>>
class host_rows;

template <class Operands, class Program, size_t... N, size_t... M, size_t... S>
class host_rows<Operands, Program, stl::index_sequence<N...>, stl::index_sequence<M...>,
                stl::index_sequence<S...>> {
  static constexpr int K = Operands::track_count;
  static constexpr size_t inputs = sizeof...(N);
  using Op = decltype(Program::op);
  using row_type = decltype(detail::row_from(stl::declval<corner<K>>(), stl::declval<box<K>>(),
                                             stl::declval<Operands>()));
  using items = type_list<typename host_loop<row_type>::template argument<N>...>;

public:
  host_rows(const box<K>& space, const strided_facts* facts, const Operands& operands,
            const Program& program)
      : space_(space), kept_(detail::kept_axes(space, facts)), operands_(operands),
        program_(program) {}

  status run([[maybe_unused]] bool hollow) const {
    if constexpr (suits_host<Program>::value) {
      using results = results_for<Program, items>;
      if constexpr (stl::is_same_v<results, rejected>) {
        return {};
      } else if constexpr (Operands::reduces) {
        return reduce(results{}, hollow);
      } else {
        map();
        return {};
      }
    } else {
      return {};
    }
  }

private:
  /// The inputs of `list`, then some more, then its outputs.
  template <template <int, class, class...> class Result, class List, class... More>
  static auto with_inputs(const List& list, const More&... more) {
    return Result<inputs + sizeof...(More),
                  stl::make_index_sequence<size_t{List::slot_count} + sizeof...(More)>,
                  type_at<N, List>..., More..., type_at<inputs + M, List>...>{
        {detail::at<N>(list)}..., {more}..., {detail::at<inputs + M>(list)}...};
  }

  /// Calls `visit(number, row, op, results...)`. Threads get rows, or else parts of each long row.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const int64_t length = space_.extents[0];
    const bool threaded = host_loop<row_type>::allows_threads && length < min_threaded_items;
    detail::for_ranges(space_.count, threaded, [&](host_range range) {
      Program own = program_;
      const int64_t rows = space_.count / length;
      for (int64_t number = range.begin(rows); number < range.end(rows); ++number) {
        const row_type row =
            detail::row_from(corner<K>(space_).moved(space_, ~1U, number), space_, operands_);
        summarise<0>(row, own,
                     [&](const auto&... results) { visit(number, row, own.op, results...); });
      }
    });
  }

  template <size_t At, class Visit, class... Results>
  void summarise([[maybe_unused]] const row_type& row, [[maybe_unused]] Program& program,
                 const Visit& visit, const Results&... results) const {
    if constexpr (At < Program::count) {
      auto& step = detail::at<At>(program.summaries);
      auto rule = detail::rule_of(
          step,
          type_list<typename host_loop<row_type>::template argument<N>..., const Results&...>{});
      // The reducer looks only at the last of these.
      const list_of<inputs + At, blank<index_constant<N>>..., blank<Results>...,
                    whole_operand<typename decltype(rule)::value, decltype(rule)>>
          operands{
              {blank<index_constant<N>>{}}..., {blank<Results>{}}..., {{{}, nullptr, 0, rule}}};
      const auto sequences = [&] {
        return list_of<inputs + At, type_at<N, row_type>..., constant<Results, true>...,
                       discard_operand>{{detail::at<N>(row)}..., {{{}, results}}..., {}};
      };
      host_reducer<plain<decltype(operands)>, decltype(step.term)> reducer(operands, step.term);
      const int64_t length = space_.extents[0];
      const auto sum = reducer.work(
          1, length, [&](int64_t /*part*/) { return detail::run_part(length, sequences, 0); });
      summarise<At + 1>(
          row, program, visit, results...,
          detail::result_of_row<Results...>(program, rule, detail::at<inputs + At>(sum), items{}));
    } else {
      visit(results...);
    }
  }

  void map() const {
    const int64_t length = space_.extents[0];
    for_each_row([length](int64_t /*number*/, const row_type& row, Op& op, const auto&... results) {
      const auto sequences =
          with_inputs<slot_list>(row, constant<plain<decltype(results)>, true>{{}, results}...);
      if (length < min_threaded_items) {
        host_loop<plain<decltype(sequences)>>::template run<Op&>(0, length, sequences, op);
      } else {
        detail::run_on_host(length, sequences, op);
      }
    });
  }

  /// Totals take their items in another order than row by row, so all results are stored first.
  template <class... Results>
  status reduce(type_list<Results...> /*results*/, bool hollow) const {
    using record = list_of<0, Results...>;
    struct alignas(record) room {
      char bytes[sizeof(record)];
    };
    const int64_t rows = hollow ? 0 : space_.count / space_.extents[0];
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
    auto* const records = reinterpret_cast<record*>(memory.first);
    if (!hollow) {
      for_each_row(
          [records](int64_t number, const row_type& /*row*/, Op& /*op*/, const auto&... results) {
            ::new (static_cast<void*>(records + number)) record{{results}...};
          });
    }

    box<K + Program::count> wider{space_.rank, space_.count, {}, {}, {}};
    for (int k = 0; k < K + Program::count; ++k) {
      const bool is_result = k >= Operands::inputs && k < Operands::inputs + Program::count;
      const int own = k < Operands::inputs ? k : k - Program::count;
      wider.origins[k] = is_result ? 0 : space_.origins[own];
      for (int axis = 0; axis < space_.rank; ++axis) {
        const int64_t rows_within = axis == 0 || hollow ? 0 : space_.count_of((1U << axis) - 2);
        wider.extents[axis] = space_.extents[axis];
        wider.strides[k][axis] = is_result ? rows_within : space_.strides[own][axis];
      }
    }
    detail::reduce_box_on_host(
        wider, kept_, hollow,
        with_inputs<operand_list>(operands_, stored_result<record, S>{{}, records}...),
        program_.op);
    return {};
  }

  box<K> space_;
  unsigned kept_;
  const Operands& operands_;
  const Program& program_;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_HOST_HPP
