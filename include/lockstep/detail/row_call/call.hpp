// A call over rows from its operands to its launches: check, then pick a way.
#ifndef LOCKSTEP_DETAIL_ROW_CALL_CALL_HPP
#define LOCKSTEP_DETAIL_ROW_CALL_CALL_HPP

#include "../summary/side.hpp"
#include "checks.hpp"
#include "folded.hpp"
#include "host.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline namespace LOCKSTEP_PER_BUILD {

/// For a call that has passed its checks, on a launcher that is open.
template <bool Compact, bool Across, class Launcher, class Operands, class Placed, class Program>
status launch_rows(Launcher& launcher, const shaped_call_for<Operands>& call,
                   [[maybe_unused]] const Operands& operands, const Placed& placed,
                   const Program& program, input_set updated) {
  if constexpr (Operands::reduces) {
    if (call.space.count == 0) {
      return reducing_launcher<Launcher, Placed>(launcher, call.device).write_identities(placed);
    }
  }
  row_launcher<Compact, false, Launcher, Placed, Program> rows(launcher, call, placed, program,
                                                               updated);
  if constexpr (Across && !Operands::reduces_each) {
    if constexpr (decltype(rows)::may_walk) {
      if (status result; call.row_axes == 2 && rows.walk_tiles(result)) {
        return result;
      }
    }
    if (status result; rows.cross(result, Compact || call.row_axes > 1)) {
      return result;
    }
  }
  if constexpr (decltype(rows)::may_walk) {
    if (status result; !call.hollow && call.row_axes == 1 && rows.walk(result, call.space)) {
      return result;
    }
  }
  if constexpr (Operands::reduces_each) {
    return folded_rows<Compact, Across, Launcher, Operands, Program>(launcher, call, operands,
                                                                     program, updated)
        .run();
  } else if constexpr (Across && Compact) {
    return {}; // not reached
  } else {
    return rows.hold_or_reread();
  }
}

/// Axes are those of `across`, or else `nothing`.
template <class Summaries, class Axes>
struct rows_call : call_of<family::rows> {
  static constexpr bool is_across = !stl::is_same_v<Axes, nothing>;
  Summaries summaries;
  Axes axes;

  template <bool Compact, class Executor, class Operands, class Op>
  status run([[maybe_unused]] Executor& executor, [[maybe_unused]] Operands& operands,
             const Op& op) const {
    constexpr bool has_shape = Operands::template has<strided_facts>();
    static_assert(has_shape, "lockstep: a call over rows needs a view to give it a shape");
    static_assert(!Operands::has_segments,
                  "lockstep: segments work only in transform_strided; a ragged norm is a "
                  "reduction, and then a map with a per_segment input");
    constexpr bool runs = has_shape && !Operands::has_segments;
    [[maybe_unused]] auto program = detail::program_of(op, summaries, indices_of<Summaries>());
    if constexpr (runs && tuple_size<Summaries> == 0 && !Operands::has_per_row && !is_across) {
      return strided_call{{}, true}.run<Compact>(executor, operands, op);
    } else if constexpr (runs && !stl::is_same_v<decltype(program), rejected>) {
      fault_log faults;
      program.faults = &faults;
      return faults.after(check_and_run<Compact>(executor, operands, program));
    } else {
      return {};
    }
  }

private:
  template <bool Compact, class Executor, class Operands, class Program>
  status check_and_run(Executor& executor, Operands& operands, const Program& program) const {
    shaped_call_for<Operands> shaped(operands.template describe<strided_facts>());
    input_set updated = 0;
    const status opened = shaped.template open<true>(
        executor, [&] { return detail::make_row_box(shaped, axes, updated); });
    if (!shaped.has_work(opened)) {
      return opened;
    }
    operands.set_count(shaped.items());
    if constexpr (is_host<Executor>) {
      return host_rows<is_across, Operands, Program>(shaped, operands, program, updated).run();
    } else {
      const auto placed = detail::placed_at(operands, shaped.space.origins);
      using Placed = plain<decltype(placed)>;
      if constexpr (Program::suits_stream() &&
                    detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
        return detail::insulated([&] {
          return detail::launch_rows<Compact, is_across>(executor, shaped, operands, placed,
                                                         program, updated);
        });
      } else {
        return {};
      }
    }
  }
};

template <class Summaries>
rows_call<tuple_of<Summaries>, nothing> rows_call_of(const Summaries& summaries) {
  return {{}, detail::as_tuple(summaries), {}};
}

template <class Summaries>
rows_call<tuple_of<Summaries>, row_axes> rows_call_of(const across<Summaries>& given) {
  return {{}, detail::as_tuple(given.summaries), given.axes};
}

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_CALL_HPP
