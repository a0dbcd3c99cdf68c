// The items in a packet of tensors, given whose pace it keeps. Maps choose that in walk/forms.hpp.
#ifndef LOCKSTEP_DETAIL_CORE_WIDTHS_HPP
#define LOCKSTEP_DETAIL_CORE_WIDTHS_HPP
#pragma once

#include "../base/tuning.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The sizes of the elements that move in packets, or 0 where there are none.
struct element_sizes {
  int widest = 0;
  int first_output = 0;
  int widest_output = 0;
  int narrowest_input = 0;
  int input_bytes = 0; // of one item
  bool even = true;    // whether each divides 16
  int sizeless_items = 1;

  /// Those of one 16-byte access to elements of `pace` bytes. A wider element takes several, within
  /// a bound on its registers.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr int packet_items(int pace, int most = 16) const {
    const int items = widest == 0 ? sizeless_items
                      : even      ? smaller(16 / pace, most_packet_bytes / widest)
                                  : 1;
    return smaller(items, 1 << floor_log2(larger(most, 1)));
  }
};

template <class Operands>
LOCKSTEP_HOST_DEVICE constexpr element_sizes sizes_of() {
  element_sizes all;
  all.even = !Operands::itemwise();
  all.sizeless_items = Operands::sizeless_packet_items();
  for (int k = 0; k < Operands::slot_count; ++k) {
    const int size = Operands::element_bytes(k);
    all.widest = larger(all.widest, size);
    all.even = all.even && access_width(size) == size;
    if (k >= Operands::inputs) {
      all.first_output = all.first_output > 0 ? all.first_output : size;
      all.widest_output = larger(all.widest_output, size);
    } else if (size > 0) {
      all.narrowest_input = all.narrowest_input > 0 ? smaller(all.narrowest_input, size) : size;
      all.input_bytes += Operands::item_bytes(k);
    }
  }
  return all;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_WIDTHS_HPP
