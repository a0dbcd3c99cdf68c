// `per_row`: an output that keeps the result for each row's first item.
#ifndef LOCKSTEP_DETAIL_OPERAND_PER_ROW_HPP
#define LOCKSTEP_DETAIL_OPERAND_PER_ROW_HPP

#include "shaped_total.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, int Slot, class Tile>
struct per_row_mover : mover {
  T* data;
  Tile tile;

  template <class Spot>
  LOCKSTEP_DEVICE target_if<T, true> element(const Spot& spot, int j) const {
    return {data + tile.row_offset(Slot, spot), j == 0 && tile.starts_row(spot)};
  }
};

template <class T>
struct per_row_operand : operand_base {
  static constexpr bool binding_reads = false;

  T* data;
  int64_t origin;

  template <class Policy, int Slot, class Tile>
  LOCKSTEP_DEVICE per_row_mover<T, Slot, Tile>
  bind(const binding_site<Policy, Slot, Tile, Slot>& site) const {
    return {{}, data + origin, site.tile};
  }

  /// On the CPU, an offset is that of the row's element plus the item's column.
  struct sequence {
    T* element;
    int64_t column;
    target_if<T, true> operator[](int64_t i) const { return {element, column + i == 0}; }
  };
  sequence on_host(host_site site) const { return {data + (origin - site.column), site.column}; }
};

template <class T>
struct shaped_per_row_operand : operand_base {
  view<T> tensor;

  condensed_facts facts() const {
    return {
        {detail::facts_of_memory(reach::per_row, tensor.data()), &view_access::layout_of(tensor)}};
  }
  per_row_operand<T> placed(placement place) const { return {{}, tensor.data(), place.origin}; }
};

template <class View>
using tensor_in =
    decltype(stl::declval<operand_for<View, use<family::strided, true, false, false>>>().tensor,
             stl::declval<plain_tensor<View>>());

template <class View, class Use>
struct kind_of<per_row<View>, Use,
               stl::enable_if_t<Use::in_rows && Use::output && compiles<tensor_in, View>>> {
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
