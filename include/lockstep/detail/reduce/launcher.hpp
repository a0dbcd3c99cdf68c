// A launcher for operands with reductions. It stands in for the call's own, so the families plan
// and launch as they always do, and it adds the scratch and the finishing kernel.
#ifndef LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP
#define LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP

#include "../launch/where.hpp"
#include "finish.hpp"
#include "scratch.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class... Rules>
constexpr bool rules_suit_stream(type_list<Rules...>) {
  return detail::are_objects<decltype(Rules::combine)..., decltype(Rules::then)...>() &&
         (suits_stream<Rules>::value && ...);
}

/// Whether one total of each rule fits in so many bytes, flags aside.
template <class... Rules>
constexpr bool totals_fit(type_list<Rules...>, int bytes) {
  return (0 + ... + size_of<typename Rules::value>) <= bytes &&
         ((alignof(typename Rules::value) <= 16) && ...);
}

/// Whether a kernel can work these reductions. If not, one static_assert says why.
template <class Wholes, class Eaches>
constexpr bool suit_kernel() {
  constexpr bool small = detail::totals_fit(typename Wholes::rules{}, 512) &&
                         detail::totals_fit(typename Eaches::rules{}, 128);
  static_assert(small, "lockstep: on a stream, the totals of a call may take 512 bytes for its "
                       "pointer targets and 128 for its views, aligned to at most 16");
  return small && detail::rules_suit_stream(typename Wholes::rules{}) &&
         detail::rules_suit_stream(typename Eaches::rules{});
}

template <class Eaches, class Map>
sectioning sections_of([[maybe_unused]] const Map& map) {
  if constexpr (Eaches::any) {
    return map.sections();
  } else {
    return {};
  }
}

inline namespace LOCKSTEP_PER_BUILD {

/// Finishes the totals in Eaches, and with `closes` those of the whole call, if any are left to do.
template <class Eaches, class Launcher, class Map, class Operands>
status launch_finish(Launcher& launcher, const device_facts& device, const assignment& plan,
                     [[maybe_unused]] const Map& map, const Operands& operands, bool closes) {
  using Wholes = wholes_of<Operands>;
  // Without view targets, one kernel serves every route.
  if constexpr (!Eaches::any && !stl::is_same_v<Map, nothing>) {
    return detail::launch_finish<Eaches>(launcher, device, plan, nothing{}, operands, closes);
  } else {
    finishing_map<Map> job{plan, 0, 0, 0, map};
    const grid dims =
        detail::plan_finish(job, detail::sections_of<Eaches>(map), Wholes::any && closes, device);
    const finishing_operands<Wholes, Eaches> targets{Wholes::among(operands),
                                                     Eaches::among(operands)};
    return dims.blocks == 0 ? status{}
                            : launcher.template launch<finishing_policy<Wholes, Eaches>>(
                                  dims, job, targets, nothing{});
  }
}

template <class Launcher, class Operands>
class reducing_launcher : public executor_base {
  using Wholes = wholes_of<Operands>;
  using Eaches = eaches_of<Operands>;
  static constexpr int whole_carry =
      Wholes::waits_in_targets ? 0 : round_up(Wholes::total_bytes, 16);
  static constexpr int each_carry = Eaches::waits_in_targets ? 0 : Eaches::total_bytes;

public:
  /// A call of several launches sets these before each.
  turn whole;
  turn each;
  /// For a call that has no items: launches only write identities.
  bool hollow = false;

  /// For a launcher that is open, and whose workspace has been checked.
  reducing_launcher(Launcher& launcher, const device_facts& device)
      : launcher_(launcher), device_(device), scratch_(launcher) {
    if constexpr (each_carry > 0) {
      carry_capacity_ = larger<int64_t>((scratch_.room() / 2 - whole_carry) / each_carry, 1);
    }
  }

  /// How many totals of view targets can wait between two launches.
  [[nodiscard]] int64_t carry_capacity() const { return carry_capacity_; }

  /// Takes scratch for a call of several launches, before the first can write. `carries_each` says
  /// whether totals of view targets span launches.
  status reserve(bool carries_each) {
    carry_bytes_ =
        whole_carry +
        (carries_each && each_carry > 0 ? round_up<int64_t>(carry_capacity_ * each_carry, 16) : 0);
    status taken;
    while (
        !scratch_.take(carry_bytes_ <= scratch_.room() ? scratch_.room() : full_scratch, taken)) {
    }
    return taken;
  }

  template <class Policy, class Map, class Op>
  status launch(grid dims, const Map& map, const Operands& operands, const Op& op) {
    if constexpr (detail::suit_kernel<Wholes, Eaches>()) {
      if (hollow) {
        return finish(assignment{}, map, operands);
      }
      assignment plan;
      if (status assigned = assign(plan, dims.blocks, detail::sections_of<Eaches>(map));
          !assigned.ok()) {
        return assigned;
      }
      const status started = launcher_.template launch<reducing_policy<Policy, Operands>>(
          {plan.blocks, dims.threads}, assigned_map<Map>{plan, map}, operands, op);
      return started.ok() ? finish(plan, map, operands) : started;
    } else {
      return {};
    }
  }

  /// For a call that has no items, and no totals in views.
  status write_identities(const Operands& operands) {
    if constexpr (detail::suit_kernel<Wholes, Eaches>()) {
      return detail::launch_finish<eaches_of<list_of<0>>>(launcher_, device_, {}, nothing{},
                                                          operands, true);
    } else {
      return {};
    }
  }

private:
  /// Assigns the tiles, and takes the scratch for that.
  status assign(assignment& plan, int64_t tiles, const sectioning& parts) {
    scratch_parts needed{carry_bytes_};
    status taken;
    do {
      // 15 bytes may be lost between the two kinds of partials.
      plan = assign_tiles(tiles, parts, Wholes::total_bytes, Eaches::total_bytes,
                          scratch_.room() - carry_bytes_ - 15, device_);
      needed.whole = round_up<int64_t>(plan.whole_partials() * Wholes::total_bytes, 16);
      needed.each = plan.each_partials() * Eaches::total_bytes;
    } while (!scratch_.take(needed.bytes(), taken));
    plan.whole = {whole, nullptr, scratch_.at(0)};
    plan.each = {each, nullptr, scratch_.at(carry_bytes_ > 0 ? whole_carry : 0)};
    scratch_.place(plan, needed);
    return taken;
  }

  template <class Map>
  status finish(const assignment& plan, const Map& map, const Operands& operands) {
    return detail::launch_finish<Eaches>(launcher_, device_, plan, map, operands,
                                         !hollow || whole.closes);
  }

  Launcher& launcher_;
  device_facts device_;
  scratch_space<Launcher> scratch_;
  int64_t carry_bytes_ = 0;
  int64_t carry_capacity_ = largest_count;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP
