// Flat indices to coordinates, for extents that are known only at run time.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_UNRAVEL_HPP
#  define LOCKSTEP_UNRAVEL_HPP

#  include "fast_divide_by_constant.hpp"

#  include <cuda/std/array>

LOCKSTEP_BEGIN

/// Turns a row-major index into Rank coordinates, with no hardware division. The first extent is
/// not needed for that, so an index past the end gives a first coordinate past the end.
template <class T, int Rank, int IndexBits = detail::divide::bits_of<T>>
class unravel {
  static_assert(Rank >= 1, "lockstep: unravel needs at least one extent");

public:
  using coordinates = ::cuda::std::array<T, unsigned{Rank}>;

  LOCKSTEP_HOST_DEVICE constexpr explicit unravel(const T (&extents)[unsigned{Rank}]) noexcept {
    for (int axis = 1; axis < Rank; ++axis) {
      inner_[axis - 1] = fast_divide_by_constant<T, IndexBits>{extents[axis]};
    }
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr coordinates operator()(T index) const noexcept {
    coordinates result{};
    LOCKSTEP_UNROLL
    for (unsigned axis = Rank; axis > 1; --axis) {
      const divmod_result<T> parts = inner_[axis - 2].divmod(index);
      result[axis - 1] = parts.remainder;
      index = parts.quotient;
    }
    result[0] = index;
    return result;
  }

private:
  fast_divide_by_constant<T, IndexBits> inner_[unsigned{Rank > 1 ? Rank - 1 : 1}];
};
template <class T, unsigned Rank>
unravel(const T (&extents)[Rank]) -> unravel<T, int{Rank}>;

LOCKSTEP_END

#endif // LOCKSTEP_UNRAVEL_HPP
