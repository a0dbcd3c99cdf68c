// Runs the tables of one batch in turn, on the CPU or through a launcher.
#ifndef LOCKSTEP_DETAIL_BATCH_RUNNER_HPP
#define LOCKSTEP_DETAIL_BATCH_RUNNER_HPP

#include "../flat/call.hpp"
#include "map.hpp"
#include "plan.hpp"
#include "policy.hpp"

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_BUILD {

/// Runs the members of a table that has some.
template <bool Compact, class Launcher, class Operands, class Table, class Op>
status run_table(Launcher& launcher, const Operands& operands, const batch_plan& plan,
                 const batch_map<Table>& map, int64_t tiles, const Op& op) {
  return detail::launch_route<Compact, batch_policy, route::direct, route::staged>(
      launcher, tiling<const batch_map<Table>&>{plan.path, {tiles, plan.threads}, map}, operands,
      op);
}

template <class Table>
int64_t items_in(const batch_map<Table>& map) {
  int64_t items = 0;
  for (int member = 0; member < map.members; ++member) {
    items += map.size_of(member);
  }
  return items;
}

/// The items of a batch, counted only as far as it takes to decide on threads.
template <class Tables>
int64_t items_for_threads([[maybe_unused]] const Tables& tables) {
  int64_t items = 0;
#ifdef _OPENMP
  static_cast<void>(tables([&](const auto& /*operands*/, const auto& map, int64_t, turn) {
    items += detail::items_in(map);
    return items < min_threaded_items ? status{} : refusal(); // which ends the count
  }));
#endif
  return items;
}

template <class Operands>
using member_loop = host_loop<decltype(detail::sequences_of(stl::declval<Operands>()))>;

/// Tells the compiler that no store through an output changes the op. One that is not trivially
/// copyable may point into itself.
template <class Op>
using op_pointer = stl::conditional_t<stl::is_trivially_copyable_v<Op>, Op* __restrict, Op*>;

/// Works a range of a table's items, which may be many members or a part of one. One copy of this
/// serves tables of all lengths.
template <class Operands, class Op>
[[gnu::noinline]] void run_members(Operands operands, batch_map<const uint64_t*> map,
                                   host_range range, op_pointer<Op> op) {
  const int64_t items = range.is_all() ? largest_count : detail::items_in(map);
  // Both count from the start of the member.
  int64_t begin = range.begin(items);
  int64_t end = range.end(items);
  for (int member = 0; member < map.members && end > 0; ++member) {
    const int64_t size = map.size_of(member);
    if (begin < size) {
      member_loop<Operands>::template run<Op&>(larger<int64_t>(begin, 0), smaller(end, size),
                                               detail::sequences_of(operands, map.site_of(member)),
                                               *op);
    }
    begin -= size;
    end -= size;
  }
}

/// Each thread goes through all tables by itself, so that threads start once and never wait.
template <class Operands, class Op, class Tables>
void run_tables_on_host(const Op& op, const Tables& tables) {
  const int64_t items = detail::items_for_threads(tables);
  detail::for_ranges(items, member_loop<Operands>::allows_threads, [&](host_range range) {
    Op own = op;
    static_cast<void>(tables([&](const Operands& operands, const auto& map, int64_t, turn) {
      detail::run_members<Operands, Op>(
          operands, {{}, map.members, map.record_words, 0, map.size, 0, 0, map.table}, range,
          __builtin_addressof(own));
      return status{};
    }));
  });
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

/// `tables(run)` calls `run(operands, map, tiles, turn)` for each table in turn, while that
/// succeeds. A batch with reductions has at least one, which may be empty.
template <bool Compact, class Executor, class Operands, class Op, class Tables>
status run_tables([[maybe_unused]] Executor& executor, [[maybe_unused]] const device_facts& device,
                  [[maybe_unused]] const Operands& first_operands, const batch_plan& plan,
                  const Op& op, const Tables& tables) {
  if constexpr (!Operands::reduces && is_host<Executor>) {
    detail::run_tables_on_host<Operands>(op, tables);
    return {};
  } else if constexpr (!Operands::reduces) {
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, turn /*own*/) {
      return detail::run_table<Compact>(executor, operands, plan, map, tiles, op);
    });
  } else if constexpr (is_host<Executor>) {
    const auto wholes = wholes_of<Operands>::among(first_operands);
    cascade sum(wholes);
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, turn own) {
      sum.add(wholes, detail::reduce_table_on_host(operands, map, tiles, op));
      if (own.closes) {
        wholes.conclude(sum.sum(wholes), {}, 0, same_offset{0});
      }
      return status{};
    });
  } else {
    reducing_launcher<Executor, Operands> launcher(executor, device);
    launcher.hollow = plan.hollow;
    return tables([&](const Operands& operands, const auto& map, int64_t tiles, turn own) {
      launcher.whole = own;
      const status reserved =
          own.opens && !own.closes && !plan.hollow ? launcher.reserve(false) : status{};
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
