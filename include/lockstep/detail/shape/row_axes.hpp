// The axes that `across` names.
#ifndef LOCKSTEP_DETAIL_SHAPE_ROW_AXES_HPP
#define LOCKSTEP_DETAIL_SHAPE_ROW_AXES_HPP
#pragma once

#include "../../status.hpp"
#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

class row_axes {
public:
  /// A longer list than any rank has a mistake among its first axes.
  template <class Integer>
  row_axes(int64_t count, const Integer* list)
      : count_(list == nullptr
                   ? 0
                   : static_cast<int>(smaller<int64_t>(larger<int64_t>(count, 0), axis_room))) {
    for (int k = 0; k < count_; ++k) {
      const any_number axis = list[k];
      axes_[k] = axis.too_large ? largest_count : axis.value;
    }
  }

  /// Sets a bit for each, in a shape of this rank.
  status find(int rank, unsigned& found) const {
    found = 0;
    for (int k = 0; k < count_; ++k) {
      const int axis = axis_in(rank, axes_[k]);
      if (axis < 0) {
        return refusal("'across' names the axis ", axes_[k], ", but the call's shape has rank ",
                       int64_t{rank});
      }
      if ((found >> axis & 1) != 0) {
        return refusal("'across' names the axis ", int64_t{axis}, " twice");
      }
      found |= 1U << axis;
    }
    return found == 0 ? refusal("'across' names no axis") : status{};
  }

private:
  int count_;
  int64_t axes_[axis_room] = {};
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_ROW_AXES_HPP
