// One thread's movers for one tile, and each of their steps taken by all of them.
#ifndef LOCKSTEP_DETAIL_DEVICE_TILE_WORK_HPP
#define LOCKSTEP_DETAIL_DEVICE_TILE_WORK_HPP
#pragma once

#include "../core/invocation.hpp"
#include "../core/operand.hpp"
#include "../core/parameters.hpp"
#include "mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether a function that takes any type is as well served by a float as by a bf16.
template <class F>
inline constexpr bool prefers_floats = false;

/// Whether argument At is a bf16 that F takes as a float.
template <class F, size_t At, class Argument, class Arguments>
LOCKSTEP_HOST_DEVICE constexpr bool is_widened() {
  if constexpr (stl::is_same_v<Argument, const __nv_bfloat16&>) {
    return prefers_floats<F> || detail::takes_as<exactly<float>, F, At>(Arguments{});
  } else {
    return false;
  }
}

template <class Movers, class Spot, class Op, class = typename Movers::input_indices,
          class = typename Movers::output_indices>
struct tile_work;

template <class Movers, class Spot, class Op, size_t... N, size_t... M>
struct tile_work<Movers, Spot, Op, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr size_t inputs = sizeof...(N);
  template <size_t At>
  using reader = type_at<At, Movers>;
  template <size_t At>
  using writer = type_at<inputs + At, Movers>;
  template <size_t At>
  using target = decltype(stl::declval<writer<At>&>().element(stl::declval<const Spot&>(), 0));

  template <class F, size_t At>
  static constexpr bool widens = detail::is_widened<F, At, typename reader<At>::argument,
                                                    type_list<typename reader<N>::argument...>>();
  /// What `read` gives F.
  template <class F, size_t At>
  using argument = stl::conditional_t<widens<F, At>, const float&, typename reader<At>::argument>;

  using item = invocation<true, Op, decltype(detail::arguments_for<Op, argument<Op, N>...>()),
                          type_list<target<M>...>>;

  /// The registers for V items.
  template <int V>
  using arguments = list_of<0, typename reader<N>::template held<V>...>;
  template <int V>
  using results = list_of<0, typename writer<M>::template held<V>...>;

  template <class Group>
  static constexpr bool arranges =
      (!stl::is_same_v<nothing,
                       decltype(stl::declval<writer<M>&>().arrange(stl::declval<Group&>()))> ||
       ...);
  template <class Group>
  static constexpr bool fetches =
      arranges<Group> ||
      (!stl::is_same_v<nothing,
                       decltype(stl::declval<reader<N>&>().fetch(stl::declval<Group&>()))> ||
       ...);
  template <class Group>
  static constexpr bool flushes =
      (!stl::is_same_v<nothing,
                       decltype(stl::declval<writer<M>&>().flush(stl::declval<Group&>(), true))> ||
       ...);

  static constexpr bool may_fail = (reader<N>::may_fail || ...) || (writer<M>::may_fail || ...);

  Movers movers;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch([[maybe_unused]] Group& group) {
    (detail::at<N>(movers).prefetch(group), ...);
    (detail::at<inputs + M>(movers).prefetch(group), ...);
  }

  template <class Group>
  LOCKSTEP_DEVICE void fetch([[maybe_unused]] Group& group) {
    (detail::at<N>(movers).fetch(group), ...);
    (detail::at<N>(movers).arrange(group), ...);
    (detail::at<inputs + M>(movers).arrange(group), ...);
  }

  LOCKSTEP_DEVICE void keep([[maybe_unused]] const Spot& first) {
    (detail::at<N>(movers).keep(first), ...);
  }

  template <int V>
  LOCKSTEP_DEVICE void load([[maybe_unused]] arguments<V>& held,
                            [[maybe_unused]] const Spot& spot) {
    (detail::at<N>(movers).template load<V>(detail::at<N>(held), spot), ...);
  }

  template <int V>
  LOCKSTEP_DEVICE void finish([[maybe_unused]] arguments<V>& held,
                              [[maybe_unused]] const Spot& spot) {
    (detail::at<N>(movers).template finish<V>(detail::at<N>(held), spot), ...);
  }

  /// Item j of input At.
  template <class F, size_t At, int V>
  LOCKSTEP_DEVICE decltype(auto) read(arguments<V>& held, [[maybe_unused]] const Spot& spot,
                                      int j) {
    if constexpr (widens<F, At> &&
                  stl::is_same_v<type_at<At, arguments<V>>, packet<__nv_bfloat16, V>>) {
      return detail::at<At>(held).get_float(j);
    } else {
      return detail::at<At>(movers).get(detail::at<At>(held), spot, j);
    }
  }

  /// Calls the op for V items, and stores their results.
  template <int V>
  LOCKSTEP_DEVICE void apply([[maybe_unused]] arguments<V>& held, const Spot& spot, Op& op) {
    results<V> packed;
    uint32_t chosen = 0; // bit j says that item j has results
    (clear<M>(detail::at<M>(packed)), ...);
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      const auto deliver = [&](auto output, auto&& value) {
        chosen |= 1U << j;
        this->template put<decltype(output)::value>(packed, spot, j,
                                                    static_cast<decltype(value)>(value));
      };
      if constexpr (Spot::is_partial) {
        if ((spot.live & (1U << j)) == 0) {
          continue;
        }
      }
      item::apply(op, deliver, read<Op, N, V>(held, spot, j)...);
    }
    (store<M, V>(packed, spot, chosen), ...);
  }

  template <class Group>
  LOCKSTEP_DEVICE void flush([[maybe_unused]] Group& group) {
    (detail::at<inputs + M>(movers).flush(group, packs<M>() && !skips), ...);
  }

  template <class Group>
  LOCKSTEP_DEVICE void conclude([[maybe_unused]] Group& group) const {
    (detail::at<N>(movers).conclude(group), ...);
    (detail::at<inputs + M>(movers).conclude(group), ...);
  }

  /// Whether some items of a packet may have no results.
  static constexpr bool skips = is_guarded<Op> || Spot::is_partial;

  /// Whether output At takes its results in packets.
  template <size_t At>
  static LOCKSTEP_DEVICE constexpr bool packs() {
    return writer<At>::template packs<decltype(item::template part<At>(stl::declval<Op*>()))> &&
           (!skips || writer<At>::stores_some);
  }

private:
  /// Such as FP8, where no input has that type.
  template <class T>
  static constexpr bool is_converted_byte =
      sizeof(T) == 1 && stl::is_class_v<T> &&
      !(stl::is_same_v<plain<typename reader<N>::argument>, T> || ...);

  template <size_t At, class Held>
  static LOCKSTEP_DEVICE void clear([[maybe_unused]] Held& held) {
    if constexpr (skips && packs<At>()) {
      ::memset(held.words, 0, sizeof held.words);
    }
  }

  template <size_t At, class Results, class Value>
  LOCKSTEP_DEVICE void put([[maybe_unused]] Results& packed, [[maybe_unused]] const Spot& spot,
                           int j, Value&& value) {
    if constexpr (packs<At>()) {
      using T = typename writer<At>::value_type;
      uninitialized<T> element;
      detail::assign(element.value, static_cast<Value&&>(value));
      if constexpr (is_converted_byte<T>) {
        detail::at<At>(packed).put_converted(j, element.value);
      } else {
        detail::at<At>(packed).put(j, element.value);
      }
    } else {
      detail::assign(detail::at<inputs + At>(movers).element(spot, j), static_cast<Value&&>(value));
    }
  }

  template <size_t At, int V>
  LOCKSTEP_DEVICE void store([[maybe_unused]] const results<V>& packed,
                             [[maybe_unused]] const Spot& spot, [[maybe_unused]] uint32_t chosen) {
    if constexpr (skips && packs<At>()) {
      detail::at<inputs + At>(movers).template store_some<V>(detail::at<At>(packed), spot, chosen);
    } else if constexpr (packs<At>()) {
      detail::at<inputs + At>(movers).template store<V>(detail::at<At>(packed), spot);
    }
  }
};

template <class Operands, class Policy, int Slot, class Tile>
using site_in = binding_site<Policy, Slot, Tile, Operands::index_track(Slot)>;

/// Binds every operand to its mover for `tile`.
template <class Policy, class Tile, int Inputs, size_t... Slot, class... Operands>
LOCKSTEP_DEVICE auto
bind_movers(const operand_list<Inputs, stl::index_sequence<Slot...>, Operands...>& operands,
            const Tile& tile,
            // NOLINTNEXTLINE(readability-non-const-parameter)
            [[maybe_unused]] char* shared) {
  using list [[maybe_unused]] = plain<decltype(operands)>;
  using movers =
      list_of<Inputs,
              decltype(Policy::template hold<int{Slot}>(stl::declval<const Operands&>().bind(
                  stl::declval<site_in<list, Policy, Slot, Tile>>())))...>;
  return movers{{Policy::template hold<int{Slot}>(
      detail::at<Slot>(operands).bind(site_in<list, Policy, Slot, Tile>{tile, shared}))}...};
}

template <class Policy, class Op, class Tile, class Operands>
LOCKSTEP_DEVICE auto bind_operands(const Operands& operands, const Tile& tile, char* shared) {
  using movers = decltype(detail::bind_movers<Policy>(operands, tile, shared));
  return tile_work<movers, decltype(tile.packet(0)), Op>{
      detail::bind_movers<Policy>(operands, tile, shared)};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_TILE_WORK_HPP
