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
template <bool Compact, class Launcher, class Operands, class Placed, class Program>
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
  if constexpr (decltype(rows)::may_walk) {
    if (status result; !call.hollow && rows.walk(result)) {
      return result;
    }
  }
  if constexpr (Operands::reduces_each) {
    return folded_rows<Compact, Launcher, Operands, Program>(launcher, call, operands, program,
                                                             updated)
        .run();
  } else {
    return rows.hold_or_reread();
  }
}

template <class Summaries>
struct rows_call : call_of<family::rows> {
  Summaries summaries;

  template <bool Compact, class Executor, class Operands, class Op>
  status run([[maybe_unused]] Executor& executor, [[maybe_unused]] Operands& operands,
             const Op& op) const {
    constexpr bool has_shape = Operands::template has<strided_facts>();
    static_assert(has_shape, "lockstep: a call over rows needs a view to give it a shape");
    [[maybe_unused]] auto program = detail::program_of(op, summaries, indices_of<Summaries>());
    if constexpr (has_shape && tuple_size<Summaries> == 0 && !Operands::has_per_row) {
      return strided_call{{}, true}.run<Compact>(executor, operands, op);
    } else if constexpr (has_shape && !stl::is_same_v<decltype(program), rejected>) {
      fault_log faults;
      program.faults = &faults;
      return faults.after(check_and_run<Compact>(executor, operands, program));
    } else {
      return {};
    }
  }

private:
  template <bool Compact, class Executor, class Operands, class Program>
  static status check_and_run(Executor& executor, Operands& operands, const Program& program) {
    shaped_call_for<Operands> call(operands.template describe<strided_facts>());
    input_set updated = 0;
    const status opened = call.template open<true>(
        executor, [&] { return detail::make_row_box(call.space, call.facts, updated); });
    if (!call.has_work(opened)) {
      return opened;
    }
    operands.set_count(call.items());
    if constexpr (is_host<Executor>) {
      return host_rows<Operands, Program>(call, operands, program, updated).run();
    } else {
      const auto placed = detail::placed_at(operands, call.space.origins);
      using Placed = plain<decltype(placed)>;
      if constexpr (Program::suits_stream() &&
                    detail::suit_kernel<wholes_of<Placed>, eaches_of<Placed>>()) {
        return detail::insulated([&] {
          return detail::launch_rows<Compact>(executor, call, operands, placed, program, updated);
        });
      } else {
        return {};
      }
    }
  }
};

} // namespace LOCKSTEP_PER_BUILD

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_CALL_CALL_HPP
