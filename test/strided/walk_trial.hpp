// Layouts that a thread can walk, and the routes that calls over them take.
#pragma once

#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/lockstep.cuh>

#include <set>

namespace test {

/// It has one multiprocessor, so that small calls take several rounds.
#ifdef __CUDACC__
struct small_device : lockstep::detail::stream_launcher {
  small_device() : stream_launcher(on_device::where()) {}
  lockstep::status open(lockstep::detail::device_facts&
                            facts) { // NOLINT(bugprone-derived-method-shadowing-base-method)
    const lockstep::status opened = stream_launcher::open(facts);
    facts.multiprocessors = 1;
    return opened;
  }
};
#else
struct small_device : emulator {
  small_device() : emulator{} { multiprocessors = 1; }
};
#endif

/// Runs calls, and notes their routes. A plus marks a walk of several rounds.
template <class Backend>
class route_log {
public:
  template <class Call>
  void run(const Call& call) {
    lockstep::detail::launch_list list;
    require_ok(call(lockstep::detail::listing_launcher<small_device>{{}, list}));
    UNSCOPED_INFO(list.text);
    if (const size_t at = list.text.find("launch 1: "); at != std::string::npos) {
      const bool walks_on = list.text.find("rounds: ") != std::string::npos &&
                            list.text.find("rounds: 1\n") == std::string::npos;
      seen_.insert(list.text.substr(at + 10, list.text.find('\n', at) - at - 10) +
                   (walks_on ? "+" : ""));
    }
    if constexpr (std::is_same_v<Backend, on_host>) {
      require_ok(call(lockstep::host));
    } else {
      require_ok(call(small_device{}));
    }
  }

  void require_seen(std::initializer_list<const char*> routes) const {
    CAPTURE(seen_);
    for (const char* route : routes) {
      CAPTURE(route);
      REQUIRE(seen_.count(route) == 1);
    }
  }

private:
  std::set<std::string> seen_;
};

/// Its rows are mostly whole packets.
inline shape walkable_shape(random& dice) {
  shape extents{dice.one_in(6) ? dice.between(1, 700)
                               : 16 * dice.between(1, dice.pick({2, 9, 70}))};
  const int largest = dice.pick({1500, 12'000, 12'000, 40'000});
  for (int rank = dice.between(0, 3); rank > 0; --rank) {
    const int room = largest / static_cast<int>(items_in(extents));
    extents.insert(extents.begin(),
                   dice.between(1, std::max(rank == 1 ? room : std::min(room, 9), 1)));
  }
  dice.shuffle(extents, 1);
  return extents;
}

enum class role : unsigned char { full, per_row, per_column, any };

/// Row-major, with rows that stay aligned, but for one in `mishaps`.
inline random_layout walkable_layout(random& dice, const shape& extents, role own,
                                     int mishaps = 12) {
  if (dice.one_in(2 * mishaps)) {
    return {dice, extents, own != role::full};
  }
  shape held = extents;
  for (size_t axis = 0; axis < held.size(); ++axis) {
    const bool is_last = axis + 1 == held.size();
    const bool repeats = own == role::per_row      ? is_last || dice.one_in(4)
                         : own == role::per_column ? !is_last && !dice.one_in(5)
                                                   : own == role::any && dice.one_in(2);
    held[axis] = repeats ? 1 : held[axis];
  }
  const int step = own == role::per_column && dice.one_in(5) ? 3 : 1;
  shape padded = held;
  padded.back() = held.back() * step + dice.pick({0, 0, 0, 32});
  random_layout layout(padded);
  layout.origin = dice.one_in(2 * mishaps) ? dice.between(1, 40) : 0;
  layout.span += layout.origin - (padded.back() - (held.back() - 1) * step - 1);
  layout.strides.back() = step;
  layout.extents = held;
  return layout;
}

template <class Backend, class T>
struct laid_tensor {
  random_layout layout;
  mirrored<Backend, T> data;

  laid_tensor(random& dice, random_layout given)
      : layout(std::move(given)), data(dice.elements<T>(layout.span)) {}

  [[nodiscard]] lockstep::view<T> all() const { return layout.over(data.memory.data()); }
  T& at(int64_t position, const shape& extents) {
    return data.values[layout.element(position, extents)];
  }
  void check() const { require_holds(data.memory, data.values); }
};

} // namespace test
