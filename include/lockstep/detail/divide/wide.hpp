// Double-width multiplication and division: native where the compiler has the type, else in
// half-width limbs.
#ifndef LOCKSTEP_DETAIL_DIVIDE_WIDE_HPP
#define LOCKSTEP_DETAIL_DIVIDE_WIDE_HPP

#include "integers.hpp"

LOCKSTEP_BEGIN
namespace detail::divide {

/// The high half of n * m + a.
template <class U>
LOCKSTEP_HOST_DEVICE constexpr U multiply_add_high(U n, U m, U a) {
  constexpr int bits = bits_of<U>;
  if constexpr (has_double<U>) {
    using wide = wrapping_t<unsigned_t<2 * bits>>;
    return static_cast<U>((wide{n} * m + a) >> bits);
  } else {
    constexpr int half = bits / 2;
    using limb = unsigned_t<half>;
    const U n0 = static_cast<limb>(n);
    const U m0 = static_cast<limb>(m);
    // A product of two limbs plus two more limbs never overflows.
    const U low = n0 * m0 + static_cast<limb>(a);
    const U left = (n >> half) * m0 + (low >> half) + (a >> half);
    const U right = n0 * (m >> half) + static_cast<limb>(left);
    return (n >> half) * (m >> half) + (left >> half) + (right >> half);
  }
}

/// floor(high * 2^bits / d), for high < d and d with its top bit set.
template <class U>
LOCKSTEP_HOST_DEVICE constexpr U divide_shifted(U high, U d) {
  constexpr int bits = bits_of<U>;
  if constexpr (has_double<U>) {
    return static_cast<U>((unsigned_t<2 * bits>{high} << bits) / d);
  } else {
    // Long division in two digits. A digit guessed from the top limb of d is at most 2 too large.
    constexpr int half = bits / 2;
    const U top = d >> half;
    const U bottom = d - (top << half);
    U quotient = 0;
    for (int step = 0; step < 2; ++step) {
      U digit = high / top;
      U rest = high - digit * top;
      while ((rest >> half) == 0 && ((digit >> half) != 0 || digit * bottom > (rest << half))) {
        --digit;
        rest += top;
      }
      high = (high << half) - digit * d;
      quotient = (quotient << half) | digit;
    }
    return quotient;
  }
}

} // namespace detail::divide
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DIVIDE_WIDE_HPP
