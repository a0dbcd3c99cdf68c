// Exact division by an integer that is known only at run time, but used many times. This header
// needs no other part of the library, and works under g++, clang, nvcc and NVRTC.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_FAST_DIVIDE_BY_CONSTANT_HPP
#  define LOCKSTEP_FAST_DIVIDE_BY_CONSTANT_HPP

#  include "detail/divide/floating.hpp"

#  ifndef __CUDACC_RTC__
#    include <cassert>
#  endif

LOCKSTEP_BEGIN

/// What `divmod` returns. As an op's result, it feeds two outputs.
template <class T>
struct divmod_result {
  T quotient;
  T remainder;
};

namespace detail::divide {

/// What is known of a divisor's magnitude when the code compiles.
enum class form : unsigned char { any, identity, shift, multiply, compare };

/// The operations of fast_divide_by_constant, and of the dividers that its `visit` hands out.
///
/// Each takes a numerator whose values all fit T, or that the built-in operator would convert to T.
template <class T, int Bits, form Form>
class divider {
  static_assert(is_integer<T> && !traits::is_same_v<T, bool>,
                "lockstep: a divider's type must be an integer");
  static_assert(Bits >= 1 && Bits <= bits_of<T>,
                "lockstep: NumeratorBits must be 1 to the width of the type");

  using U = unsigned_t<bits_of<T>>;
  static constexpr bool bounded = Bits < bits_of<T>;

public:
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T divisor() const noexcept { return divisor_; }

  /// The quotient, truncated as in C++. Divisors 0 and 1 give `n`, and MIN / -1 wraps to MIN.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T divide(N numerator) const noexcept {
    const T n = admit(numerator);
#  ifdef __CUDA_ARCH__
    // With a sign to handle, floating point beats even a shift.
    if constexpr (uses_signed_floats<T, Bits> && Form != form::identity &&
                  (Form != form::shift || !bounded)) {
      if (!__builtin_is_constant_evaluated()) {
        return signed_float_quotient(n, divisor_, magic_);
      }
    }
#  elif LOCKSTEP_HAS_INT128
    if constexpr (is_signed<T> && Bits == 64 && bits_of<T> == 64 &&
                  (Form == form::any || Form == form::multiply)) {
      return static_cast<T>(signed_quotient(n, magic_) * (divisor_ < 0 ? ~u64{0} : 1U));
    }
#  endif
    constexpr bool as_is = bounded || Form == form::identity;
    const auto q = wrap(divide_magnitudes(as_is ? static_cast<U>(n) : magnitude(n)));
    // All ones if the signs differ: q is then negated without a branch.
    const auto flip = wrap(
        is_negative(static_cast<T>(as_is ? divisor_ : n ^ divisor_)) ? static_cast<T>(-1) : T{0});
    return static_cast<T>((q ^ flip) - flip);
  }

  /// The truncated quotient and its remainder: `n == quotient * divisor() + remainder`, always.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr divmod_result<T> divmod(N numerator) const noexcept {
    const T n = admit(numerator);
    const T q = divide(n);
    return {q, remainder_of(n, q)};
  }

  /// The quotient rounded down, as in Python.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T floor_div(N n) const noexcept {
    const divmod_result<T> parts = divmod(n);
    return static_cast<T>(wrap(parts.quotient) - (was_rounded(parts.remainder, true) ? 1U : 0U));
  }

  /// The remainder of floor_div. It has the divisor's sign, as in Python.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T floor_mod(N n) const noexcept {
    const T r = divmod(n).remainder;
    return was_rounded(r, true) ? static_cast<T>(r + divisor_) : r;
  }

  /// The quotient rounded up.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T ceil_div(N n) const noexcept {
    const divmod_result<T> parts = divmod(n);
    return static_cast<T>(wrap(parts.quotient) + (was_rounded(parts.remainder, false) ? 1U : 0U));
  }

  /// Whether `n` is a multiple of the divisor. 0 divides only 0.
  template <class N>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr bool divides(N n) const noexcept {
    return divmod(n).remainder == 0;
  }

  template <class N>
  friend LOCKSTEP_HOST_DEVICE constexpr T operator/(N n, const divider& d) noexcept {
    return d.divide(n);
  }

  template <class N>
  friend LOCKSTEP_HOST_DEVICE constexpr T operator%(N n, const divider& d) noexcept {
    return d.divmod(n).remainder;
  }

  template <class N>
  friend LOCKSTEP_HOST_DEVICE constexpr N& operator/=(N& n, const divider& d) noexcept {
    return n = static_cast<N>(n / d);
  }

  template <class N>
  friend LOCKSTEP_HOST_DEVICE constexpr N& operator%=(N& n, const divider& d) noexcept {
    return n = static_cast<N>(n % d);
  }

  /// Calls `f` once, with a divider that has these same operations but code for this divisor's
  /// class alone: identity, shift, multiply, or one comparison. `f` must return one type for all
  /// four.
  LOCKSTEP_ANY_CALLEE
  template <class F>
  LOCKSTEP_HOST_DEVICE constexpr decltype(auto) visit(F&& f) const {
    const U d = positive_divisor();
    if (d == 1) {
      return f(as<form::identity>());
    }
    if ((d & (d - 1U)) == 0) {
      return f(as<form::shift>());
    }
    if constexpr (!is_signed<T>) {
      if (magic_.shift == bits_of<T> - 1) {
        return f(as<form::compare>());
      }
    }
    return f(as<form::multiply>());
  }

protected:
  LOCKSTEP_HOST_DEVICE constexpr explicit divider(T d) noexcept
      : magic_(make_magic<Bits>(d == 0 ? U{1} : magnitude(d))), divisor_(d) {}

private:
  template <class, int, form>
  friend class divider;

  LOCKSTEP_HOST_DEVICE constexpr divider(T d, const magic<U, Bits>& m) noexcept
      : magic_(m), divisor_(d) {}

  template <form Known>
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr divider<T, Bits, Known> as() const noexcept {
    return {divisor_, magic_};
  }

  template <class N>
  static LOCKSTEP_HOST_DEVICE constexpr T admit(N numerator) noexcept {
    static_assert(converts_to<N, T>(), "lockstep: this numerator may not fit the divider's type: "
                                       "cast it to that type, or use a wider divider");
    const auto n = static_cast<T>(numerator); // NOLINT(bugprone-signed-char-misuse)
    if constexpr (bounded) {
      assert((static_cast<U>(n) >> Bits) == 0 &&
             "lockstep: the numerator breaks its NumeratorBits promise");
    }
    return n;
  }

  /// The divisor's magnitude, with 0 as 1.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr U positive_divisor() const noexcept {
    return divisor_ == 0 ? U{1} : magnitude(divisor_);
  }

  /// Whether truncation left this remainder from a negative exact quotient, or from a positive one.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr bool was_rounded(T remainder,
                                                                bool negative) const noexcept {
    return remainder != 0 && divisor_ != 0 &&
           (is_negative(remainder) != is_negative(divisor_)) == negative;
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr U divide_magnitudes(U n) const noexcept {
    if constexpr (Form == form::identity) {
      return n;
    } else if constexpr (Form == form::shift) {
      return static_cast<U>(n >> magic_.shift);
    } else if constexpr (Form == form::compare) {
      return n >= magnitude(divisor_) ? U{1} : U{0};
    } else {
#  ifdef __CUDA_ARCH__
      if constexpr (uses_floats<U, Bits>) {
        if (!__builtin_is_constant_evaluated()) {
          return float_quotient(n, positive_divisor(), magic_);
        }
      }
#  endif
      return integer_quotient(n, magic_);
    }
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr T remainder_of(T n, T q) const noexcept {
    if constexpr (Form == form::shift && !is_signed<T>) {
      return static_cast<T>(n & (divisor_ - 1U));
    } else {
#  ifdef __CUDA_ARCH__
      // One fused multiply-add, where a 64-bit integer product takes three.
      if constexpr (uses_floats<U, Bits> && Bits > 32 && Bits <= 52 && !is_signed<T> &&
                    (Form == form::any || Form == form::multiply)) {
        if (!__builtin_is_constant_evaluated()) {
          return float_remainder(n, q, divisor_);
        }
      }
#  endif
      return static_cast<T>(wrap(n) - wrap(q) * wrap(divisor_));
    }
  }

  magic<U, Bits> magic_;
  T divisor_;
};

} // namespace detail::divide

/// Divides by one divisor, exactly, for every numerator and divisor of the integer type T. Nothing
/// is undefined. Trivially copyable, constexpr, and valid on any device wherever it was made.
///
///   n / d;  n % d;  n /= d;  n %= d;  d.divide(n);  d.divmod(n);  d.divisor();
///   d.floor_div(n);  d.floor_mod(n);  d.ceil_div(n);  d.divides(n);  d.visit(f);
///
/// With fewer NumeratorBits than T has, the caller promises 0 <= n < 2^NumeratorBits. That is
/// asserted unless NDEBUG is defined. On a GPU, 52 bits and 23 bits each allow a faster form.
template <class T, int NumeratorBits = detail::divide::bits_of<T>>
class fast_divide_by_constant
    : public detail::divide::divider<T, NumeratorBits, detail::divide::form::any> {
public:
  /// Divides by 1.
  LOCKSTEP_HOST_DEVICE constexpr fast_divide_by_constant() noexcept
      : fast_divide_by_constant(T{1}) {}

  LOCKSTEP_HOST_DEVICE constexpr explicit fast_divide_by_constant(T divisor) noexcept
      : detail::divide::divider<T, NumeratorBits, detail::divide::form::any>(divisor) {}
};

LOCKSTEP_END

#endif // LOCKSTEP_FAST_DIVIDE_BY_CONSTANT_HPP
