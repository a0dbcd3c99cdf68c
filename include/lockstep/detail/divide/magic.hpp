// The one set-up for host and device: integer arithmetic alone, and one division. docs/divider.md
// has the proofs.
#ifndef LOCKSTEP_DETAIL_DIVIDE_MAGIC_HPP
#define LOCKSTEP_DETAIL_DIVIDE_MAGIC_HPP

#include "wide.hpp"

LOCKSTEP_BEGIN
namespace detail::divide {

/// The bits of the float that numerators below 2^Bits are multiplied with. 128-bit types have no
/// use for it.
template <int Bits>
using reciprocal_t = unsigned_t<(Bits <= 23 ? 32 : 64)>;

/// All that any form of division by d >= 1 needs, for numerators of type U below 2^Bits.
template <class U, int Bits>
struct magic {
  /// 1/d rounded up, as the bits of a float or a double.
  reciprocal_t<Bits> reciprocal;
  /// n / d is the high half of n * multiplier + addend, shifted right by `shift`.
  U multiplier;
  U addend;
  unsigned char shift;
};

template <int Bits, class U>
LOCKSTEP_HOST_DEVICE constexpr magic<U, Bits> make_magic(U d) {
  using work = unsigned_t<(bits_of<U> < 64 ? 64 : bits_of<U>)>;
  using reciprocal = reciprocal_t<Bits>;
  constexpr int width = bits_of<work>;
  constexpr int fraction = bits_of<reciprocal> == 32 ? 23 : 52;
  constexpr int bias = bits_of<reciprocal> == 32 ? 127 : 1023;

  const int s = floor_log2(d);
  const work top_bit = work{1} << (width - 1);
  const work normalized = work{d} << (width - 1 - s);
  // floor(2^(width + s) / d), the leading bits of 1/d. For a power of two that would be 2^width;
  // with one less, both forms below come out right without a case of their own.
  const bool power_of_two = normalized == top_bit;
  const work leading = power_of_two ? ~work{0} : divide_shifted(top_bit, normalized);

  const auto rounded_down = static_cast<U>(leading >> (width - bits_of<U>));
  const auto error_up = static_cast<U>((wrap(rounded_down) + 1U) * d);
  const bool round_up = !power_of_two && error_up <= (work{1} << s);

  // The significand's leading one adds 1 to the exponent field, and a carry out of it one more.
  // Past the smallest normal float every quotient is 0, and so is the reciprocal.
  const int exponent = bias - s - 2;
  const auto significand = static_cast<reciprocal>((leading >> (width - 1 - fraction)) + 1U);
  return {exponent < 0 ? reciprocal{0}
                       : (static_cast<reciprocal>(exponent) << fraction) + significand,
          static_cast<U>(rounded_down + (round_up ? 1U : 0U)), round_up ? U{0} : rounded_down,
          static_cast<unsigned char>(s)};
}

template <class U, int Bits>
LOCKSTEP_HOST_DEVICE constexpr U integer_quotient(U n, const magic<U, Bits>& m) {
#ifndef __CUDA_ARCH__
  // A carry between the halves of a 128-bit sum is slow on a CPU. Half an addend's worth of
  // rounding up does as well, in a multiplier of 65 bits whose top bit is added by hand.
  if constexpr (bits_of<U> == 64) {
    if (m.addend == ~U{0}) {
      return n >> m.shift; // a power of two
    }
    const U high = multiply_add_high<U>(n, 2 * m.multiplier + (m.addend != 0 ? 1U : 0U), 0);
    return (((n - high) >> 1) + high) >> m.shift;
  }
#endif
  return static_cast<U>(multiply_add_high(n, m.multiplier, m.addend) >> m.shift);
}

#if LOCKSTEP_HAS_INT128
/// n / d for a signed n, truncated, without taking its magnitude. A CPU has no 64-bit vector
/// multiply, so there each instruction saved counts.
template <int Bits>
LOCKSTEP_HOST_DEVICE constexpr u64 signed_quotient(long long n, const magic<u64, Bits>& m) {
  // The multiplier rounded up, less 2^64. A power of two takes 2^63 + 1 and a shorter shift, and 1
  // takes 2^64 + 1.
  const bool power_of_two = m.addend == ~u64{0};
  const u64 rounded_up =
      power_of_two ? (u64{m.shift != 0} << 63) + 1U : m.multiplier + u64{m.addend != 0};
  const int shift = m.shift - (power_of_two && m.shift != 0 ? 1 : 0);
  const auto high = static_cast<u64>((__int128_t{n} * static_cast<long long>(rounded_up)) >> 64);
  return static_cast<u64>(static_cast<long long>(high + wrap(n)) >> shift) + (wrap(n) >> 63);
}
#endif

} // namespace detail::divide
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DIVIDE_MAGIC_HPP
