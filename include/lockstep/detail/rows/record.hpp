// The results of each row, stored for a reduction that takes its items in another order. One call
// records them, and the reduction's op recalls them.
#ifndef LOCKSTEP_DETAIL_ROWS_RECORD_HPP
#define LOCKSTEP_DETAIL_ROWS_RECORD_HPP

#include "../device/mover.hpp"
#include "../summary/program.hpp"
#include "forms.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The op that makes a row's record: its Results, after the old values of those inputs that an
/// output may update.
template <input_set Updatable, int Results>
struct recording {
  static constexpr input_set updatable = Updatable;

  template <class Slots, class... All>
  struct record;
  template <size_t... At, class... All>
  struct record<stl::index_sequence<At...>, All...>
      : entry<At,
              stl::conditional_t<(At + Results >= sizeof...(All) || (Updatable & only(At)) != 0),
                                 All, nothing>>... {
    LOCKSTEP_ANY_CALLEE
    static LOCKSTEP_EITHER_SIDE record of(const All&... all) {
      return {{as(type_is<type_at<At, record>>{}, all)}...};
    }
  };

  template <class... All>
  LOCKSTEP_EITHER_SIDE record<stl::index_sequence_for<All...>, All...>
  operator()(const All&... all) const {
    return record<stl::index_sequence_for<All...>, All...>::of(all...);
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <class T>
  static LOCKSTEP_EITHER_SIDE T as(type_is<T>, const T& value) {
    return value;
  }
  template <class T>
  static LOCKSTEP_EITHER_SIDE nothing as(type_is<nothing>, const T& /*dropped*/) {
    return {};
  }
};

template <input_set Updatable, int Results>
inline constexpr bool skips_maker<recording<Updatable, Results>> = true;

/// The output of that op, on a stream. Its offsets number the rows. The host cannot know a record's
/// size, and keeps Room for each.
template <int Room>
struct record_operand : operand_base {
  static constexpr bool binding_reads = false;

  char* records;

  struct target {
    char* records;
    int64_t row;
    bool keeps;

    template <class Record>
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy
    LOCKSTEP_DEVICE void operator=(const Record& record) const {
      static_assert(size_of<Record> <= Room && alignof(Record) <= 16,
                    "lockstep: beside a reduction into a view, the results of 'then' may take 64 "
                    "bytes in all, aligned to at most 16");
      if (keeps) {
        ::memcpy(static_cast<void*>(reinterpret_cast<Record*>(records) + row), &record,
                 sizeof record);
      }
    }
  };

  template <int Slot, class Tile>
  struct writer : mover {
    char* records;
    Tile tile;

    template <class Spot>
    LOCKSTEP_DEVICE target element(const Spot& spot, int j) const {
      return {records, tile.row_offset(Slot, spot, j), tile.starts_row(spot, j)};
    }
  };

  record_operand placed(placement /*place*/) const { return *this; }

  template <class Policy, int Slot, class Tile>
  LOCKSTEP_DEVICE writer<Slot, Tile> bind(const binding_site<Policy, Slot, Tile>& site) const {
    return {{}, records, site.tile};
  }
};

/// The program's op, as a function of the call's items and then of their row's number.
template <class OnDevice, class Program, class Recording>
struct recalling {
  Program program;
  const void* records;
  input_set updated;

  LOCKSTEP_ANY_CALLEE
  template <class... All>
  LOCKSTEP_EITHER_SIDE auto operator()(const All&... all) {
    return split(list_of<0, const All&...>{{all}...},
                 stl::make_index_sequence<sizeof...(All) - 1>{});
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <class All, size_t... N>
  LOCKSTEP_EITHER_SIDE auto split(const All& all, stl::index_sequence<N...> items) {
    using given = type_list<decltype(detail::at<N>(all))...>;
    return apply(detail::at<sizeof...(N)>(all), results_for<Program, given>{},
                 stl::make_index_sequence<size_t{Program::results}>{}, items,
                 detail::at<N>(all)...);
  }

  LOCKSTEP_ANY_CALLEE
  template <class... Results, size_t... R, size_t... N, class... Given>
  LOCKSTEP_EITHER_SIDE auto apply(int64_t row, type_list<Results...>, stl::index_sequence<R...>,
                                  stl::index_sequence<N...>, const Given&... given) {
    using record = call_result<Recording, const Given&..., const Results&...>;
    [[maybe_unused]] const record& own = static_cast<const record*>(records)[row];
    auto&& op = detail::function_after<OnDevice::value, type_list<const Given&...>,
                                       decltype(Program::maker), true>(program, program.op);
    return caller_of<OnDevice::value, plain<decltype(op)>, const Given&...,
                     const Results&...>::call(op, old<N>(detail::at<N>(own), given)...,
                                              detail::at<sizeof...(N) + R>(own)...);
  }

  LOCKSTEP_ANY_CALLEE
  template <size_t At, class T>
  LOCKSTEP_EITHER_SIDE T old(const T& recorded, const T& item) const {
    return (updated & only(At)) != 0 ? recorded : item;
  }
  template <size_t At, class T>
  static LOCKSTEP_EITHER_SIDE const T& old(nothing /*recorded*/, const T& item) {
    return item; // NOLINT(bugprone-return-const-ref-from-parameter): the op takes it at once
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_RECORD_HPP
