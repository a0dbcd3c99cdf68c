// A launcher for operands with reductions. It stands in for the call's own, so the families plan
// and launch as they always do, and it adds the scratch and the finishing kernel.
#ifndef LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP
#define LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP

#include "../launch/where.hpp"
#include "finish.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class... Rules>
constexpr bool rules_suit_stream(type_list<Rules...>) {
  constexpr bool objects =
      ((stl::is_class_v<decltype(Rules::combine)> && stl::is_class_v<decltype(Rules::then)>) &&
       ...);
  static_assert(objects, "lockstep: on a stream, `combine` and `then` must be functors or lambdas");
  return objects && (suits_stream<Rules>::value && ...);
}

/// Whether a kernel can work these reductions. If not, one static_assert says why.
template <class Wholes, class Eaches>
constexpr bool suit_kernel() {
  constexpr bool small = Wholes::total_bytes <= 512 && Eaches::total_bytes <= 128 &&
                         alignof(typename Wholes::total) <= 16 &&
                         alignof(typename Eaches::total) <= 16;
  static_assert(small, "lockstep: on a stream, the totals of a call may take 512 bytes for its "
                       "pointer targets and 128 for its views, aligned to at most 16");
  return small && detail::rules_suit_stream(typename Wholes::rules{}) &&
         detail::rules_suit_stream(typename Eaches::rules{});
}

inline namespace LOCKSTEP_PER_BUILD {

template <class Launcher, class Operands>
class reducing_launcher {
  using Wholes = wholes_of<Operands>;
  using Eaches = eaches_of<Operands>;
  static constexpr int whole_carry =
      Wholes::waits_in_targets ? 0 : round_up(Wholes::total_bytes, 16);
  static constexpr int each_carry = Eaches::waits_in_targets ? 0 : Eaches::total_bytes;

public:
  /// A call of several launches sets these before each.
  stage whole;
  stage each;
  /// For a call that has no items: launches only write identities.
  bool hollow = false;

  /// For a launcher that is open, and whose workspace has been checked.
  reducing_launcher(Launcher& launcher, const device_facts& device)
      : launcher_(launcher), device_(device) {
    if (const workspace& given = launcher.scratch; launcher.has_scratch) {
      const int skipped = -detail::misalignment(given.pointer, 16) & 15;
      room_ = larger<int64_t>(static_cast<int64_t>(smaller(given.bytes, full_room)) - skipped, 0);
      memory_ = room_ > 0 ? static_cast<char*>(given.pointer) + skipped : nullptr;
    }
    if constexpr (each_carry > 0) {
      carry_capacity_ = larger<int64_t>((room_ / 2 - whole_carry) / each_carry, 1);
    }
  }

  reducing_launcher(const reducing_launcher&) = delete;
  reducing_launcher& operator=(const reducing_launcher&) = delete;

  ~reducing_launcher() {
    if (allocated_) {
      launcher_.release(memory_);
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
    if (launcher_.has_scratch && carry_bytes_ <= room_) {
      return {};
    }
    room_ = full_room;
    return allocate(room_);
  }

  template <class Policy, class Map, class Op>
  status launch(grid dims, const Map& map, const Operands& operands, const Op& op) {
    if constexpr (detail::suit_kernel<Wholes, Eaches>()) {
      if (hollow) {
        return finish(shares{}, map, operands);
      }
      // 15 bytes may be lost between the two kinds of partials.
      shares plan = plan_shares(dims.blocks, segments_of(map), Wholes::total_bytes,
                                Eaches::total_bytes, room_ - carry_bytes_ - 15, device_);
      const int64_t whole_bytes =
          round_up<int64_t>(plan.whole_partials() * Wholes::total_bytes, 16);
      const int64_t bytes = whole_bytes + plan.each_partials() * Eaches::total_bytes;
      if (bytes > 0 && memory_ == nullptr) {
        if (status taken = allocate(bytes); !taken.ok()) {
          return taken;
        }
      }
      plan.whole = {whole, at(carry_bytes_), at(0)};
      plan.each = {each, at(carry_bytes_ + whole_bytes), at(carry_bytes_ > 0 ? whole_carry : 0)};
      const status started = launcher_.template launch<reducing_policy<Policy, Operands>>(
          {plan.blocks, dims.threads}, shared_map<Map>{plan, map}, operands, op);
      return started.ok() ? finish(plan, map, operands) : started;
    } else {
      return {};
    }
  }

  /// For a call that has no items, and no totals in views.
  status write_identities(const Operands& operands) {
    if constexpr (detail::suit_kernel<Wholes, Eaches>()) {
      return finish_with<eaches_of<list_of<0>>>(shares{}, nothing{}, {}, operands);
    } else {
      return {};
    }
  }

private:
  static constexpr size_t full_room = workspace::full_speed_bytes;

  template <class Map>
  static segmenting segments_of([[maybe_unused]] const Map& map) {
    if constexpr (Eaches::any) {
      return map.segments();
    } else {
      return {};
    }
  }

  [[nodiscard]] char* at(int64_t offset) const {
    return memory_ == nullptr ? nullptr : memory_ + offset;
  }

  status allocate(int64_t bytes) {
    void* memory = nullptr;
    const status result = launcher_.allocate(memory, static_cast<size_t>(bytes));
    allocated_ = result.ok();
    memory_ = static_cast<char*>(memory);
    return result;
  }

  template <class Map>
  status finish(const shares& plan, [[maybe_unused]] const Map& map, const Operands& operands) {
    if constexpr (Eaches::any) {
      return finish_with<Eaches>(plan, map, map.segments(), operands);
    } else { // one kernel serves every route
      return finish_with<Eaches>(plan, nothing{}, {}, operands);
    }
  }

  template <class Finished, class Map>
  status finish_with(const shares& plan, const Map& map, const segmenting& parts,
                     const Operands& operands) {
    finishing_map<Map> job{plan, 0, 0, 0, map};
    const grid dims =
        detail::plan_finish(job, parts, Wholes::any && (!hollow || whole.closes), device_);
    const finishing_operands<Wholes, Finished> targets{Wholes::among(operands),
                                                       Finished::among(operands)};
    return dims.blocks == 0 ? status{}
                            : launcher_.template launch<finishing_policy<Wholes, Finished>>(
                                  dims, job, targets, nothing{});
  }

  Launcher& launcher_;
  device_facts device_;
  char* memory_ = nullptr;
  int64_t room_ = full_room;
  int64_t carry_bytes_ = 0;
  int64_t carry_capacity_ = largest_count;
  bool allocated_ = false;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_LAUNCHER_HPP
