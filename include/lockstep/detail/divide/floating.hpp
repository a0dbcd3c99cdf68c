// Division on the GPU's floating-point units. The bits of a small integer, read as a float, are a
// subnormal number, so no conversion is needed on the way in or out.
#ifndef LOCKSTEP_DETAIL_DIVIDE_FLOATING_HPP
#define LOCKSTEP_DETAIL_DIVIDE_FLOATING_HPP

#include "magic.hpp"

// Whether device code divides through FP64. The results are the same either way. Only sm_90 code is
// sure to meet fast FP64: code for sm_80 and sm_100 also runs on chips where it is slow.
#ifndef LOCKSTEP_DIVIDE_WITH_FP64
#  if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900
#    define LOCKSTEP_DIVIDE_WITH_FP64 1
#  else
#    define LOCKSTEP_DIVIDE_WITH_FP64 0
#  endif
#endif

#ifdef __CUDA_ARCH__

LOCKSTEP_BEGIN
namespace detail::divide {

/// Whether numerators below 2^Bits go through floating point on this target.
template <class U, int Bits>
inline constexpr bool uses_floats = bits_of<U> <= 64 && (Bits <= 23 || LOCKSTEP_DIVIDE_WITH_FP64);

/// Whether numerators of type T below 2^Bits also have their signs handled in floating point.
template <class T, int Bits>
inline constexpr bool uses_signed_floats =
    is_signed<T> && uses_floats<T, Bits> &&
    (bits_of<T> <= 16 || Bits > (bits_of<T> == 32 ? 23 : 63));

LOCKSTEP_DEVICE double as_double(u64 bits) {
  return __longlong_as_double(static_cast<long long>(bits));
}

LOCKSTEP_DEVICE u64 as_bits(double value) {
  return static_cast<u64>(__double_as_longlong(value));
}

/// floor(n * factor), for n < 2^52.
LOCKSTEP_DEVICE u64 scale_down(u64 n, u64 factor) {
  return as_bits(__dmul_rz(as_double(n), as_double(factor)));
}

/// n - q * d, exact where q is the quotient of n < 2^52.
LOCKSTEP_DEVICE u64 float_remainder(u64 n, u64 q, u64 d) {
  return as_bits(__fma_rn(as_double(q), -__ull2double_rn(d), as_double(n)));
}

/// n / d for d >= 1.
template <class U, int Bits>
LOCKSTEP_DEVICE U float_quotient(U n, [[maybe_unused]] U d, const magic<U, Bits>& m) {
  if constexpr (Bits <= 23) {
    // In PTX, because --use_fast_math would make the intrinsic flush subnormals to zero.
    float q = 0;
    asm("mul.rz.f32 %0, %1, %2;"
        : "=f"(q)
        : "f"(__uint_as_float(static_cast<u32>(n))), "f"(__uint_as_float(m.reciprocal)));
    return static_cast<U>(__float_as_uint(q));
  } else if constexpr (Bits <= 52) {
    return static_cast<U>(scale_down(n, m.reciprocal));
  } else if (m.shift < 40) {
    // Long division in two digits: the top 52 bits, then their remainder with the other 12.
    const u64 high = scale_down(n >> 12, m.reciprocal);
    const double rest =
        __fma_rn(as_double(float_remainder(n >> 12, high, d)), 4096.0, as_double(n & 4095U));
    return (high << 12) | static_cast<u32>(scale_down(as_bits(rest), m.reciprocal));
  } else {
    // The quotient has at most 24 bits. From the top 52 bits and 4096/d rounded down, it is right
    // or 1 short.
    const auto guess = static_cast<u32>(scale_down(n >> 12, m.reciprocal + (u64{12} << 52) - 1U));
    return guess + (n + guess * (0U - d) >= d ? 1U : 0U);
  }
}

/// n / d, truncated, for up to 32 bits. The magnitude of a sum with a negative bias counts down,
/// so its low bits are the negated quotient.
template <class T, class U, int Bits>
LOCKSTEP_DEVICE T signed_float_quotient(T n, T d, const magic<U, Bits>& m) {
  constexpr bool bounded = Bits < bits_of<T>;
  constexpr u32 sign = 1U << 31;
  const u32 size = bounded ? wrap(n) : magnitude(int{n});
  // The top word of a float or a double, with the sign of the quotient.
  const u32 bias = (bounded ? 0U : wrap(n) & sign) ^ (d < 0 ? sign + (1U << 20) : 1U << 20);
  if constexpr (Bits <= 23) {
    float q = 0;
    asm("fma.rm.f32 %0, %1, %2, %3;"
        : "=f"(q)
        : "f"(__uint_as_float(size)), "f"(__uint_as_float(m.reciprocal)),
          "f"(__uint_as_float(bias)));
    return static_cast<T>(__float_as_uint(q));
  } else {
    return static_cast<T>(
        as_bits(__fma_rd(as_double(size), as_double(m.reciprocal), as_double(u64{bias} << 32))));
  }
}

/// n / d, truncated, for 64 bits. Adding a bias turns two's complement into a double's sign and
/// magnitude, and back.
template <class T, int Bits>
LOCKSTEP_DEVICE T signed_float_quotient(T n, T d, const magic<u64, Bits>& m) {
  constexpr u64 bias = u64{1} << 52;
  // n >> 12. The bias is added to the high word alone, which spares a carry.
  const double top = __dadd_rz(
      __hiloint2double(static_cast<int>(n >> 44) + int{bias >> 32}, static_cast<int>(n >> 12)),
      -as_double(bias));
  const double divisor = __ll2double_rn(d == 0 ? 1 : d);
  if (m.shift < 40) {
    // Long division in two digits. The first falls short, so that the rest has the sign of n.
    const u64 reciprocal = m.reciprocal | (wrap(d) >> 63 << 63);
    const double high = __dmul_rz(top, as_double(reciprocal - 1U));
    const double rest = __fma_rn(__fma_rn(high, -divisor, top), 4096.0, as_double(wrap(n) & 4095U));
    const double low = __dmul_rz(rest, as_double(reciprocal));
    // The two biases cancel.
    return static_cast<T>((as_bits(__dadd_rz(high, as_double(bias - (bias >> 12)))) << 12) +
                          as_bits(__dadd_rz(low, as_double(bias))));
  }
  // The integer nearest to n / |d| is the truncated quotient, or 1 further from zero.
  const auto guess = static_cast<int>(
      as_bits(__fma_rn(top, as_double(m.reciprocal + (u64{12} << 52)), as_double(bias))));
  const auto sign = static_cast<int>(n >> 63);
  const auto rest = static_cast<T>(wrap(n) + wrap(T{sign}) + wrap(T{guess}) * (0U - magnitude(d)));
  const int q = (guess + static_cast<int>(rest >> 63) - sign) * (d < 0 ? -1 : 1);
  return q;
}

} // namespace detail::divide
LOCKSTEP_END

#endif // __CUDA_ARCH__

#endif // LOCKSTEP_DETAIL_DIVIDE_FLOATING_HPP
