// The work of one block, whatever its tile and its movers: load N, apply, store M.
#ifndef LOCKSTEP_DETAIL_KERNEL_BLOCK_HPP
#define LOCKSTEP_DETAIL_KERNEL_BLOCK_HPP

#include "mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Mover, class Spot>
using target_of = decltype(stl::declval<Mover&>().element(stl::declval<const Spot&>(), 0));

/// The registers of several movers. An aggregate: a tuple would zero them, and is slow to compile.
template <size_t At, class T>
struct register_slot {
  T value;
};

template <class Indices, class... Ts>
struct registers;

template <size_t... At, class... Ts>
struct registers<stl::index_sequence<At...>, Ts...> : register_slot<At, Ts>... {};

template <size_t At, class T>
LOCKSTEP_DEVICE T& at(register_slot<At, T>& slot) {
  return slot.value;
}

/// The one place where kernels call an op, so that one for the host alone gets one error, and not
/// one for each kernel and width.
template <class F, class... Arguments>
LOCKSTEP_DEVICE call_result<F, Arguments...> invoke(F& f, Arguments&&... arguments) {
  return f(static_cast<Arguments&&>(arguments)...);
}

template <class Policy, class Tile, class Readers, class Writers, class Op,
          class = stl::make_index_sequence<tuple_size<Readers>>,
          class = stl::make_index_sequence<tuple_size<Writers>>>
class block_work;

/// Its phases are what a thread does between the block's barriers.
template <class Policy, class Tile, class... Readers, class... Writers, class Op, size_t... N,
          size_t... M>
class block_work<Policy, Tile, stl::tuple<Readers...>, stl::tuple<Writers...>, Op,
                 stl::index_sequence<N...>, stl::index_sequence<M...>> {
  using spot_type = decltype(stl::declval<const Tile&>().packet(0));

  template <int V>
  using arguments = registers<stl::index_sequence<N...>, typename Readers::template held<V>...>;
  template <int V>
  using results = registers<stl::index_sequence<M...>, typename Writers::template held<V>...>;

public:
  static constexpr bool valid = signature<Op, type_list<typename Readers::argument...>,
                                          type_list<target_of<Writers, spot_type>...>>::valid;

  // By value, here and in movers. For sm_100 and later, nvcc 12.9 and 13.0 can take every pointer
  // of a struct for a local one if the struct also refers to a local variable.
  Tile tile;
  stl::tuple<Readers...> readers;
  stl::tuple<Writers...> writers;

  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] thread_id thread) {
    (stl::get<N>(readers).prefetch(thread), ...);
  }

  LOCKSTEP_DEVICE void fetch([[maybe_unused]] thread_id thread) {
    (stl::get<N>(readers).fetch(thread), ...);
  }

  /// Calls `before_loads` ahead of each of its two loops, in the threads that enter it. Inside a
  /// loop it would order nothing: compilers lift an op's own loads out of loops.
  template <class Hook>
  LOCKSTEP_DEVICE void compute(thread_id thread, Op& op, Hook before_loads) {
    // A thread's packets lie a block apart, so that each access of a warp is one contiguous run.
    if (int k = thread.index; k < tile.packets) {
      before_loads();
      LOCKSTEP_NO_UNROLL
      do {
        work_packets(k, thread.count, op);
        k += Policy::depth * thread.count;
      } while (Policy::loops && k < tile.packets);
    }
    if constexpr (Policy::has_singles) {
      // From the last thread down: in a short tile those have no packet to wait for first.
      if (int k = (thread.count - 32 - (thread.index & ~31)) | (thread.index & 31);
          k < tile.singles) {
        before_loads();
        LOCKSTEP_NO_UNROLL
        do {
          work_single(tile.single(k), op);
          k += thread.count;
        } while (k < tile.singles);
      }
    }
  }

  LOCKSTEP_DEVICE void flush([[maybe_unused]] thread_id thread) {
    ((packs<M>() ? stl::get<M>(writers).flush(thread) : void()), ...);
  }

private:
  template <size_t At>
  using writer = stl::tuple_element_t<At, stl::tuple<Writers...>>;

  template <class F>
  using result_of = call_result<F, typename Readers::argument...>;
  template <class Result>
  static constexpr bool lone = is_lone_value<Result, target_of<Writers, spot_type>...>;

  /// Whether output At takes its results in packets. Under a predicate none can: items may be left
  /// out.
  template <size_t At>
  static LOCKSTEP_DEVICE constexpr bool packs() {
    if constexpr (is_guarded<Op>) {
      return false;
    } else {
      using result = result_of<Op>;
      return writer<At>::template packs<decltype(detail::result_for<At, lone<result>>(
          stl::declval<result>()))>;
    }
  }

  /// One round: all of its loads start before the first is used.
  LOCKSTEP_DEVICE void work_packets(int first, int step, Op& op) {
    constexpr int V = Policy::packet_items;
    constexpr int depth = Policy::depth;
    spot_type spots[depth];
    arguments<V> held[depth];
    bool live[depth];
    LOCKSTEP_UNROLL
    for (int u = 0; u < depth; ++u) {
      const int k = first + u * step;
      spots[u] = tile.packet(k);
      live[u] = (u == 0 || k < tile.packets) && spots[u].valid;
      if (live[u]) {
        load<V>(held[u], spots[u]);
      }
    }
    LOCKSTEP_UNROLL
    for (int u = 0; u < depth; ++u) {
      if (live[u]) {
        apply<V>(held[u], spots[u], op);
      }
    }
  }

  LOCKSTEP_DEVICE void work_single(const spot_type& spot, Op& op) {
    if (spot.valid) {
      arguments<1> held;
      load<1>(held, spot);
      apply<1>(held, spot, op);
    }
  }

  template <int V>
  LOCKSTEP_DEVICE void load([[maybe_unused]] arguments<V>& held,
                            [[maybe_unused]] const spot_type& spot) {
    (stl::get<N>(readers).template load<V>(detail::at<N>(held), spot), ...);
  }

  template <int V>
  LOCKSTEP_DEVICE void apply([[maybe_unused]] arguments<V>& held, const spot_type& spot, Op& op) {
    (stl::get<N>(readers).template finish<V>(detail::at<N>(held), spot), ...);
    results<V> packed;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      call(op, packed, spot, j, stl::get<N>(readers).get(detail::at<N>(held), spot, j)...);
    }
    (store<M, V>(detail::at<M>(packed), spot), ...);
  }

  template <class F, class Packed>
  LOCKSTEP_DEVICE void call(F& f, [[maybe_unused]] Packed& packed,
                            [[maybe_unused]] const spot_type& spot, [[maybe_unused]] int j,
                            typename Readers::argument&&... values) {
    if constexpr (is_guarded<F>) {
      if (detail::invoke(f.predicate, values...)) {
        call(f.op, packed, spot, j, static_cast<typename Readers::argument&&>(values)...);
      }
    } else if constexpr (sizeof...(M) == 0) {
      detail::invoke(f, static_cast<typename Readers::argument&&>(values)...);
    } else {
      using result = result_of<F>;
      auto&& returned = detail::invoke(f, static_cast<typename Readers::argument&&>(values)...);
      auto&& detached = detail::detach(static_cast<result&&>(returned));
      (put<M>(detail::at<M>(packed), spot, j,
              detail::result_for<M, lone<result>>(static_cast<decltype(detached)>(detached))),
       ...);
    }
  }

  template <size_t At, class Held, class Value>
  LOCKSTEP_DEVICE void put([[maybe_unused]] Held& held, [[maybe_unused]] const spot_type& spot,
                           int j, Value&& value) {
    if constexpr (packs<At>()) {
      uninitialized<typename writer<At>::value_type> element;
      detail::assign(element.value, static_cast<Value&&>(value));
      held.put(j, element.value);
    } else {
      detail::assign(stl::get<At>(writers).element(spot, j), static_cast<Value&&>(value));
    }
  }

  template <size_t At, int V, class Held>
  LOCKSTEP_DEVICE void store([[maybe_unused]] const Held& held,
                             [[maybe_unused]] const spot_type& spot) {
    if constexpr (packs<At>()) {
      stl::get<At>(writers).template store<V>(held, spot);
    }
  }
};

/// Binds every operand to its mover for `tile`.
template <class Policy, class Op, class Tile, class Inputs, class Outputs>
LOCKSTEP_DEVICE auto bind_block(const Tile& tile, const Inputs& inputs, const Outputs& outputs,
                                staging_area area) {
  auto readers = lockstep::tuple_transform(
      [&](const auto& input) { return Policy::template bind<false>(input, tile, area); }, inputs);
  auto writers = lockstep::tuple_transform(
      [&](const auto& output) { return Policy::template bind<true>(output, tile, area); }, outputs);
  return block_work<Policy, Tile, decltype(readers), decltype(writers), Op>{tile, readers, writers};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_BLOCK_HPP
