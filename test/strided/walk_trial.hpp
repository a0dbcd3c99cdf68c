// Layouts that a thread can walk, and the routes that calls over them take.
#pragma once

#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/lockstep.cuh>

#include <set>

namespace test {

#ifdef __CUDACC__
struct usual_launcher : lockstep::detail::stream_launcher {
  usual_launcher() : stream_launcher(on_device::where()) {}
};
#else
struct usual_launcher : emulator {
  usual_launcher() : emulator{} { shared_bytes = 64 << 10; }
};
#endif

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)

/// Notes its routes. A plus marks a walk of several rounds.
struct small_device : usual_launcher {
  std::set<std::string>* seen;

  /// It has one multiprocessor, so that small calls take several rounds.
  lockstep::status open(lockstep::detail::device_facts& facts) {
    const lockstep::status opened = usual_launcher::open(facts);
    facts.multiprocessors = 1;
    return opened;
  }

  template <class Policy, class Map, class... Rest>
  lockstep::status launch(lockstep::detail::grid dims, const Map& map, const Rest&... rest) const {
    note(Policy::path, Policy::path != lockstep::detail::route::compact &&
                           Policy::path != lockstep::detail::route::finishing &&
                           rounds_of(map) > 1);
    return usual_launcher::launch<Policy>(dims, map, rest...);
  }

private:
  void note(lockstep::detail::route path, bool walks_on) const {
    const std::string name = std::string(name_of(path)) + (walks_on ? "+" : "");
    UNSCOPED_INFO(name);
    seen->insert(name);
  }

  template <class Map>
  static int rounds_of(const Map& /*map*/) {
    return 1;
  }
  template <int K>
  static int rounds_of(const lockstep::detail::walk_map<K, u32>& map) {
    return map.rounds;
  }
  template <int K>
  static int rounds_of(const lockstep::detail::row_walk_map<K>& map) {
    return map.rounds;
  }
  template <class Map>
  static int rounds_of(const lockstep::detail::assigned_map<Map>& job) {
    return rounds_of(job.map);
  }
};

// NOLINTEND(bugprone-derived-method-shadowing-base-method)

template <class Backend>
class route_log {
public:
  auto where() {
    if constexpr (std::is_same_v<Backend, on_host>) {
      return lockstep::host;
    } else {
      return small_device{{}, &seen_};
    }
  }

  /// The CPU has no routes.
  void require_seen(std::initializer_list<const char*> routes) const {
    CAPTURE(seen_);
    for (const char* route : routes) {
      CAPTURE(route);
      REQUIRE(seen_.count(route) == (std::is_same_v<Backend, on_host> ? 0 : 1));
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
