// `per_row`: an output that keeps the result for each row's first item.
#ifndef LOCKSTEP_DETAIL_OPERAND_PER_ROW_HPP
#define LOCKSTEP_DETAIL_OPERAND_PER_ROW_HPP

#include "shaped_total.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The column is an extra track: the item's coordinate along the call's last axis.
template <class T, int Slot, int Column, class Tile>
struct per_row_mover
    : stl::conditional_t<Tile::mixes_rows && travels_as_bytes<T>, packing_mover<T>, mover> {
  T* data;
  int64_t first_column;
  Tile tile;

  template <class Spot>
  LOCKSTEP_DEVICE target_if<T, true> element(const Spot& spot, int j) const {
    const offset_track<Slot, Tile> own{tile};
    const offset_track<Column, Tile> column{tile};
    if constexpr (Tile::knows_rows) {
      return {data + tile.row_offset(Slot, spot, j), tile.starts_row(spot, j)};
    } else if constexpr (Tile::has_short_coordinates) { // such a walk goes forward along the rows
      return {data + own.of(spot), j == 0 && static_cast<int>(first_column) + column.of(spot) == 0};
    } else {
      return {data + own.base() + own.of(spot, j),
              first_column + column.base() + column.of(spot, j) == 0};
    }
  }

  /// Where any item may start a row, one test serves the packet.
  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const packet<T, V>& items, const Spot& spot) const {
    LOCKSTEP_UNROLL
    for (int j = 0; j < V && spot.firsts != 0; ++j) {
      if (tile.starts_row(spot, j)) {
        items.store_element(j, data + tile.row_offset(Slot, spot, j));
      }
    }
  }
};

template <class T>
struct per_row_operand : operand_base {
  static constexpr int extra_tracks = 1;
  static constexpr int per_row_bytes = size_of<T>;
  static constexpr bool binding_reads = false;

  T* data;
  int64_t first_column;

  template <class Policy, int Slot, class Tile, int Column>
  LOCKSTEP_DEVICE per_row_mover<T, Slot, Column, Tile>
  bind(const binding_site<Policy, Slot, Tile, Column>& site) const {
    return {{}, data, first_column, site.tile};
  }

  per_row_operand on_host(host_site /*site*/) const { return *this; }
  target_if<T, true> at(int64_t offset, int64_t column) const {
    return {data + offset, first_column + column == 0};
  }
};

template <class T>
struct shaped_per_row_operand : operand_base {
  static constexpr int extra_tracks = 1;
  static constexpr int per_row_bytes = size_of<T>;
  view<T> tensor;

  condensed_facts facts() const {
    return {
        {detail::facts_of_memory(reach::per_row, tensor.data()), &view_access::layout_of(tensor)}};
  }
  static strided_facts extra_facts(int /*k*/) { return {{reach::coordinates, 0, 0, 1, 0, -1}}; }
  per_row_operand<T> placed(placement place) const {
    return {{}, tensor.data() + place.origin, place.extras[0]};
  }
};

template <class View>
using tensor_in =
    decltype(stl::declval<operand_for<View, use<family::strided, true, false, false>>>().tensor,
             stl::declval<plain_tensor<View>>());

template <class View, class Use>
struct kind_of<
    per_row<View>, Use,
    stl::enable_if_t<Use::call == family::strided && Use::output && compiles<tensor_in, View>>> {
  static auto adopt([[maybe_unused]] const per_row<View>& given) {
    using T = stl::remove_pointer_t<plain_tensor<View>>;
    static_assert(!stl::is_const_v<T>, "lockstep: the view of a per_row output is const");
    if constexpr (stl::is_const_v<T>) {
      return rejected{};
    } else {
      return shaped_per_row_operand<T>{{}, kind_of<View, Use>::adopt(given.target).tensor};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_PER_ROW_HPP
