// A thread's packets of one row, in registers: its inputs, or what `per_item` makes of them.
#ifndef LOCKSTEP_DETAIL_ROW_WALK_HELD_HPP
#define LOCKSTEP_DETAIL_ROW_WALK_HELD_HPP

#include "../rows/passes.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Policy, class Program, class Movers, class Maker = decltype(Program::maker),
          class = typename Movers::input_indices, class = typename Movers::output_indices>
struct held_row;

/// Maker is the program's, until its items are made.
template <class Policy, class Program, class Movers, class Maker, size_t... N, size_t... M>
struct held_row<Policy, Program, Movers, Maker, stl::index_sequence<N...>,
                stl::index_sequence<M...>> : tile_work<Movers, row_walk_spot, nothing> {
  static constexpr int V = Policy::packet_items;
  static constexpr int P = Policy::form.packets;
  static constexpr size_t inputs = sizeof...(N);
  using works = pass_works<Program, Movers, row_walk_spot, Maker>;
  using reading = typename works::reading;
  using reading::movers;

  typename Policy::tile_type tile;
  typename reading::template arguments<V> packets[size_t{P}];

  LOCKSTEP_DEVICE held_row(const Movers& bound, const typename Policy::tile_type& own)
      : reading{bound}, tile(own) {}

  /// Calls `visit(k, spot)` for each packet from number First on.
  template <int First = 0, class Visit>
  LOCKSTEP_DEVICE void for_each_packet([[maybe_unused]] const Visit& visit) const {
    if constexpr (First < P) {
      if (First < tile.packets) {
        visit(First, tile.packet(First));
        for_each_packet<First + 1>(visit);
      }
    }
  }

  /// Reads the row's indices and its own values, which may be done a round ahead.
  template <class Group>
  LOCKSTEP_DEVICE void look_up(Group& group) {
    if (tile.packets > 0) {
      (detail::at<N>(movers).keep(tile.packet(0)), ...);
      (detail::at<inputs + M>(movers).keep(tile.packet(0)), ...);
    }
    this->conclude(group);
  }

  /// Starts all other loads. `ahead` are the movers that took `look_up`.
  LOCKSTEP_DEVICE void start(const Movers& ahead) {
    (take_over<N>(ahead), ...);
    (take_over<inputs + M>(ahead), ...);
    for_each_packet([&]([[maybe_unused]] int k, [[maybe_unused]] const row_walk_spot& spot) {
      (load_array<N>(k, spot), ...);
    });
    (load_indexed<N>(), ...);
  }

  /// One test spares all the work for the tested inputs, unless one is a value for each row.
  LOCKSTEP_DEVICE void repeat_values() {
    if (Policy::form.tested != 0 && tile.map.repeats && tile.packets > 0) {
      (repeat<N>(), ...);
    }
  }

  /// Returns the row that the passes work. That has the items of `per_item` if there is room.
  LOCKSTEP_DEVICE auto finished(Program& program) {
    return finished(program, items_for<Program, typename works::given>{});
  }

  /// What a pass holds for packet k, with one more input for each result.
  template <class Work, class... Results>
  LOCKSTEP_DEVICE typename Work::template arguments<V>
  held_in([[maybe_unused]] int k, const Work& /*work*/, const Results&... results) const {
    return {{detail::at<N>(packets[k])}..., {(static_cast<void>(results), nothing{})}...};
  }

private:
  /// Only these have anything that is worth its registers from one round to the next.
  template <size_t At>
  LOCKSTEP_DEVICE void take_over([[maybe_unused]] const Movers& ahead) {
    if constexpr (Policy::template is_per_row<int{At}> || type_at<At, Movers>::may_fail) {
      ::memcpy(static_cast<void*>(&detail::at<At>(movers)), &detail::at<At>(ahead),
               sizeof(type_at<At, Movers>));
    }
  }

  template <size_t At>
  LOCKSTEP_DEVICE bool repeats() const {
    return Policy::template is_tested<int{At}> && tile.map.item_steps.of[At] == 0;
  }

  template <size_t At>
  LOCKSTEP_DEVICE void load_array(int k, const row_walk_spot& spot) {
    if (!type_at<At, Movers>::may_fail && !repeats<At>()) {
      detail::at<At>(movers).template load<V>(detail::at<At>(packets[k]), spot);
    }
  }

  /// The index is tested once for all packets. If it leads nowhere, no load touches memory.
  template <size_t At>
  LOCKSTEP_DEVICE void load_indexed() {
    if constexpr (type_at<At, Movers>::may_fail) {
      const auto load = [&](int k, const row_walk_spot& spot) {
        detail::at<At>(movers).template load<V>(detail::at<At>(packets[k]), spot);
      };
      if (detail::at<At>(movers).finder.kept_row == nullptr) {
        LOCKSTEP_UNROLL
        for (int k = 0; k < P; ++k) {
          load(k, tile.packet(k));
        }
      } else if (!repeats<At>()) {
        for_each_packet(load);
      }
    }
  }

  template <size_t At>
  LOCKSTEP_DEVICE void repeat() {
    if constexpr (Policy::template is_tested<int{At}>) {
      if (repeats<At>()) {
        typename type_at<At, Movers>::template held<1> one;
        detail::at<At>(movers).template load<1>(one, tile.packet(0));
        LOCKSTEP_UNROLL
        for (auto& own : packets) {
          detail::at<At>(own).put(0, one.get(0));
          detail::at<At>(own).spread_first();
        }
      }
    }
  }

  template <class... Items>
  LOCKSTEP_DEVICE auto finished([[maybe_unused]] Program& program, type_list<Items...>) {
    if constexpr (!stl::is_same_v<Maker, nothing> && (travels_as_bytes<plain<Items>> && ...) &&
                  P * V * (0 + ... + size_of<plain<Items>>) <= most_made_bytes) {
      using made = list_of<sizeof...(Items), packing_mover<const plain<Items>>...,
                           type_at<inputs + M, Movers>...>;
      held_row<Policy, Program, made, nothing> row(
          {{packing_mover<const plain<Items>>{}}..., {detail::at<inputs + M>(movers)}...}, tile);
      for_each_packet([&](int k, const row_walk_spot& spot) {
        this->template finish<V>(packets[k], spot);
        LOCKSTEP_UNROLL
        for (int j = 0; j < V; ++j) {
          row.put(k, j,
                  program.maker.template items<true>(
                      this->template read<function_in<Maker>, N, V>(packets[k], spot, j)...));
        }
      });
      return row;
    } else {
      for_each_packet(
          [&](int k, const row_walk_spot& spot) { this->template finish<V>(packets[k], spot); });
      return *this;
    }
  }

public:
  template <class Items>
  LOCKSTEP_DEVICE void put([[maybe_unused]] int k, [[maybe_unused]] int j,
                           [[maybe_unused]] const Items& items) {
    (detail::at<N>(packets[k]).put(j, detail::at<N>(items)), ...);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROW_WALK_HELD_HPP
