// Runs the tables of one batch in turn, on the CPU or through a launcher.
#ifndef LOCKSTEP_DETAIL_BATCH_RUNNER_HPP
#define LOCKSTEP_DETAIL_BATCH_RUNNER_HPP

#include "../flat/call.hpp"
#include "map.hpp"
#include "plan.hpp"

#include <optional>

LOCKSTEP_BEGIN
namespace detail {

/// Once a block has its member, it is a flat call. But a table's tiles have one length, whichever
/// kernel runs them.
template <route Path, class Operands>
struct batch_policy : run_policy<Path, Operands> {
  static constexpr bool loops = true;
};

inline namespace LOCKSTEP_PER_BUILD {

/// Runs the tables of a batch without reductions.
template <bool Compact, class Executor, class Operands, class Op, bool = Operands::reduces,
          bool = is_host<Executor>>
struct table_runner {
  Executor& executor;
  const Op& op;

  table_runner(Executor& where, const device_facts& /*device*/, const Op& work, bool /*hollow*/)
      : executor(where), op(work) {}

  template <class Table>
  status run(const Operands& operands, [[maybe_unused]] const batch_plan& plan,
             const batch_map<Table>& map, int64_t tiles, stage /*turn*/) const {
    if constexpr (is_host<Executor>) {
      for (int member = 0; member < map.members; ++member) {
        detail::run_on_host(map.size_of(member),
                            detail::sequences_of(operands, map.site_of(member)), op);
      }
      return {};
    } else {
      return tiles == 0
                 ? status{}
                 : detail::launch_route<Compact, batch_policy, route::direct, route::staged>(
                       executor,
                       tiling<const batch_map<Table>&>{plan.path, {tiles, plan.threads}, map},
                       operands, op);
    }
  }
};

/// With reductions, on the CPU.
template <bool Compact, class Executor, class Operands, class Op>
struct table_runner<Compact, Executor, Operands, Op, true, true> {
  const Op& op;
  std::optional<cascade<wholes_of<Operands>>> sum;

  table_runner(Executor& /*host*/, const device_facts& /*device*/, const Op& work, bool /*hollow*/)
      : op(work) {}

  template <class Table>
  status run(const Operands& operands, const batch_plan& plan, const batch_map<Table>& map,
             int64_t tiles, stage turn) {
    const auto join = wholes_of<Operands>::among(operands);
    if (turn.opens) {
      sum.emplace(join);
    }
    host_reducer<Operands, Op> reducer(operands, op);
    sum->add(join, reducer.work(map.members, tiles * plan.tile_items, [&](int64_t part) {
      const auto member = static_cast<int>(part);
      return detail::run_part(
          map.size_of(member),
          [&operands, site = map.site_of(member)] { return detail::sequences_of(operands, site); },
          part);
    }));
    if (turn.closes) {
      reducer.conclude(sum->sum(join));
    }
    return {};
  }
};

/// With reductions, on a stream.
template <bool Compact, class Executor, class Operands, class Op>
struct table_runner<Compact, Executor, Operands, Op, true, false> {
  using launcher_type = reducing_launcher<Executor, Operands>;
  launcher_type launcher;
  table_runner<Compact, launcher_type, Operands, Op, false> plain_runner;

  table_runner(Executor& where, const device_facts& device, const Op& op, bool hollow)
      : launcher(where, device), plain_runner(launcher, device, op, hollow) {
    launcher.hollow = hollow;
  }

  template <class Table>
  status run(const Operands& operands, const batch_plan& plan, const batch_map<Table>& map,
             int64_t tiles, stage turn) {
    if (tiles == 0) {
      return launcher.write_identities(operands);
    }
    launcher.whole = turn;
    const status reserved =
        turn.opens && !turn.closes && !launcher.hollow ? launcher.reserve(false) : status{};
    return reserved.ok() ? plain_runner.run(operands, plan, map, tiles, turn) : reserved;
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BATCH_RUNNER_HPP
