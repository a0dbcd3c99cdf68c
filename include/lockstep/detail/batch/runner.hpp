// Runs the tables of one batch in turn, on the CPU or through a launcher.
#ifndef LOCKSTEP_DETAIL_BATCH_RUNNER_HPP
#define LOCKSTEP_DETAIL_BATCH_RUNNER_HPP

#include "../flat/call.hpp"
#include "map.hpp"
#include "plan.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Once a block has its member, it is a flat call. But a table's tiles have one length, whichever
/// kernel runs them.
template <route Path, class Operands>
struct batch_policy : run_policy<Path, Operands> {
  static constexpr bool loops = true;
};

inline namespace LOCKSTEP_PER_BUILD {

/// Runs the members of a table that has some.
template <bool Compact, class Executor, class Operands, class Table, class Op>
status run_table([[maybe_unused]] Executor& executor, const Operands& operands,
                 [[maybe_unused]] const batch_plan& plan, const batch_map<Table>& map,
                 [[maybe_unused]] int64_t tiles, const Op& op) {
  if constexpr (is_host<Executor>) {
    for (int member = 0; member < map.members; ++member) {
      detail::run_on_host(map.size_of(member), detail::sequences_of(operands, map.site_of(member)),
                          op);
    }
    return {};
  } else {
    return detail::launch_route<Compact, batch_policy, route::direct, route::staged>(
        executor, tiling<const batch_map<Table>&>{plan.path, {tiles, plan.threads}, map}, operands,
        op);
  }
}

/// Concludes the totals of a table's members, and returns what they add to those of the whole.
template <class Operands, class Table, class Op>
auto reduce_table_on_host(const Operands& operands, const batch_map<Table>& map, int64_t tiles,
                          const Op& op) {
  return host_reducer<Operands, Op>(operands, op)
      .work(map.members, tiles * map.tile_items, [&](int64_t part) {
        const auto member = static_cast<int>(part);
        const auto sequences = [&operands, site = map.site_of(member)] {
          return detail::sequences_of(operands, site);
        };
        return detail::run_part(map.size_of(member), sequences, part);
      });
}

/// `tables(run)` calls `run(operands, map, tiles, stage)` for each table in turn, while that
/// succeeds. A batch with reductions has at least one, which may be empty.
template <bool Compact, class Executor, class Operands, class Op, class Tables>
status run_tables([[maybe_unused]] Executor& executor, [[maybe_unused]] const device_facts& device,
                  [[maybe_unused]] const Operands& first_operands, const batch_plan& plan,
                  const Op& op, const Tables& tables) {
  if constexpr (!Operands::reduces) {
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, stage /*turn*/) {
      return detail::run_table<Compact>(executor, operands, plan, map, tiles, op);
    });
  } else if constexpr (is_host<Executor>) {
    const auto wholes = wholes_of<Operands>::among(first_operands);
    cascade sum(wholes);
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, stage turn) {
      sum.add(wholes, detail::reduce_table_on_host(operands, map, tiles, op));
      if (turn.closes) {
        wholes.conclude(sum.sum(wholes), {}, 0, same_offset{0});
      }
      return status{};
    });
  } else {
    reducing_launcher<Executor, Operands> launcher(executor, device);
    launcher.hollow = plan.hollow;
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, stage turn) {
      launcher.whole = turn;
      const status reserved =
          turn.opens && !turn.closes && !plan.hollow ? launcher.reserve(false) : status{};
      return !reserved.ok() ? reserved
             : tiles == 0   ? launcher.write_identities(operands)
                            : detail::run_table<Compact>(launcher, operands, plan, map, tiles, op);
    });
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_RUNNER_HPP
