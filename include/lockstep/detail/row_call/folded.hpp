// Reductions into views, beside rows that do not walk. One launch records the results of the rows,
// and a fold recalls them. Rows take turns if the scratch has no room for all their records.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_FOLDED_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_FOLDED_HPP

#include "../strided/call.hpp"
#include "launch.hpp"
#include "numbered.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline namespace LOCKSTEP_PER_BUILD {

template <bool Compact, bool Across, class Launcher, class Operands, class Program>
class folded_rows {
  static constexpr int K = Operands::track_count;
  using Numbered = decltype(detail::with_row_numbers(stl::declval<Operands>()));
  using Placed = decltype(detail::placed_at(stl::declval<Numbered>(), nullptr));
  using recorder = recording_for<Operands, Program>;
  using recaller = recalling<stl::true_type, Program, recorder>;
  using reducer = reducing_launcher<Launcher, Placed>;

  /// Each input has a byte of a record, or its old value.
  static constexpr int room = [] {
    int bytes = larger(Program::results * Program::relayed_bytes, most_summary_bytes);
    for (int k = 0; k < Operands::inputs; ++k) {
      bytes += (recorder::updatable & only(k)) != 0 ? Placed::carried_bytes(k) + 32 : 1;
    }
    return round_up(bytes, 16);
  }();

public:
  folded_rows(Launcher& launcher, const shaped_call_for<Operands>& call, const Operands& operands,
              const Program& program, input_set updated)
      : launcher_(launcher), call_(call), operands_(operands),
        numbered_(detail::with_row_numbers(operands)), op_{program, nullptr, updated},
        kept_(detail::kept_axes(call.space, call.facts.of)) {}

  status run() {
    const box<K>& space = call_.space;
    if (call_.hollow) {
      const auto numbered = detail::numbered_call<Numbered>(call_, space);
      return strided_job<Compact, Numbered, recaller>{numbered_, numbered, op_}.run(launcher_);
    }
    scratch_space<Launcher> scratch(launcher_);
    const int64_t rows = space.count_of(~row());
    most_rows_ = smaller(rows, scratch.room() / 2 / room);
    Launcher rest = launcher_;
    rest.scratch = {rest.scratch.stream, scratch.at(most_rows_ * room),
                    static_cast<size_t>(scratch.room() - most_rows_ * room)};
    // The totals of all columns have to wait between two turns, and a turn is one launch.
    if (most_rows_ < rows &&
        (most_rows_ == 0 ||
         space.axis_to_cut(row(), box<K>::narrow_limit, box<K>::narrow_limit) >= 0 ||
         space.count_of(kept_ & row()) > reducer(rest, call_.device).carry_capacity())) {
      most_rows_ = rows;
    }
    takes_turns_ = most_rows_ < rows;

    status result;
    while (!scratch.take(smaller(most_rows_, longest_span / room) * room, result)) {
    }
    op_.records = records_ = scratch.at(0);
    reducer folds(rest, call_.device);
    if (result.ok() && (takes_turns_ || !space.is_narrow())) {
      result = folds.reserve(true);
    }
    // The totals that wait must outlast the next rows' passes.
    Launcher passes = rest;
    passes.scratch.bytes = takes_turns_ ? 0 : rest.scratch.bytes;
    return result.ok() ? work(passes, folds, space, {}, {}) : result;
  }

private:
  [[nodiscard]] unsigned row() const { return call_.of_row(); }

  /// Cuts go between totals first, so that the turns that share totals follow each other.
  status work(Launcher& passes, reducer& folds, const box<K>& part, turn whole, turn each) const {
    if (!takes_turns_ || (part.count_of(~row()) <= most_rows_ && part.is_narrow())) {
      const status recorded = record(passes, part);
      return recorded.ok() ? fold(folds, part, whole, each) : recorded;
    }
    const int between = part.axis_to_cut(kept_ & ~row(), largest_count, 1);
    const bool within = between < 0;
    const int axis = within ? part.axis_to_cut(~row(), largest_count, 1) : between;
    const status first = work(passes, folds, part.half(axis, false), {whole.opens, false},
                              {each.opens, each.closes && !within});
    return first.ok() ? work(passes, folds, part.half(axis, true), {false, whole.closes},
                             {each.opens && !within, each.closes})
                      : first;
  }

  status record(Launcher& passes, const box<K>& part) const {
    const auto list =
        detail::with_operand<Operands::inputs>(operands_, record_operand<room>{{}, records_},
                                               inputs_of<Operands>{}, stl::index_sequence<>{});
    const auto call = detail::numbered_call<plain<decltype(list)>>(call_, part);
    const auto placed = detail::placed_at(list, call.space.origins);
    const auto program = op_.program.with_op(recorder{});
    row_launcher<Compact, true, Launcher, plain<decltype(placed)>, plain<decltype(program)>> rows(
        passes, call, placed, program, 0);
    if constexpr (Across) {
      status result;
      rows.cross(result, true);
      return result;
    } else {
      return rows.hold_or_reread();
    }
  }

  status fold(reducer& folds, const box<K>& part, turn whole, turn each) const {
    auto call = detail::numbered_call<Numbered>(call_, part);
    const auto unsorted = stl::exchange(call.space, {});
    call.space.append(unsorted, ~0U);
    ::memcpy(call.space.origins, unsorted.origins, sizeof unsorted.origins);
    const int leader = leading_view(call.facts.all());
    call.space.simplify(leader, call.facts.of[leader].index_step);
    const strided_job<Compact, Numbered, recaller> job{numbered_, call, op_};
    return job.launch_parts(
        folds, box_cutter<K + 1>(call.space, true, job.kept, folds.carry_capacity()), whole, each);
  }

  Launcher& launcher_;
  const shaped_call_for<Operands>& call_;
  const Operands& operands_;
  Numbered numbered_;
  recaller op_;
  unsigned kept_;
  char* records_ = nullptr;
  int64_t most_rows_ = 0;
  bool takes_turns_ = false;
};

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_FOLDED_HPP
