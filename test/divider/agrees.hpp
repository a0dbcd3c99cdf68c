// The divider's whole contract, stated with the built-in operators.
#pragma once

#include <lockstep/fast_divide_by_constant.hpp>

namespace test {

template <class T>
constexpr int width_of = 8 * static_cast<int>(sizeof(T));
template <class T>
constexpr bool has_sign = static_cast<T>(-1) < static_cast<T>(1);
template <class T>
using bits_for = lockstep::detail::divide::unsigned_t<width_of<T>>;
template <class T>
constexpr T max_of =
    static_cast<T>(static_cast<bits_for<T>>(~bits_for<T>{0}) >> (has_sign<T> ? 1 : 0));
template <class T>
constexpr T min_of = static_cast<T>(~max_of<T>);

template <class T>
struct answers {
  T quotient;
  T remainder;
  T floor;
  T floor_remainder;
  T ceiling;
};

template <class T>
LOCKSTEP_HOST_DEVICE constexpr answers<T> answers_for(T n, T d) {
  if (d == 0 || (has_sign<T> && n == min_of<T> && d == static_cast<T>(-1))) {
    const T r = d == 0 ? n : T{0};
    return {n, r, n, r, n};
  }
  const auto q = static_cast<T>(n / d);
  const auto r = static_cast<T>(n % d);
  if (r != 0 && (n > 0) != (d > 0)) {
    return {q, r, static_cast<T>(q - 1), static_cast<T>(r + d), q};
  }
  return {q, r, q, r, static_cast<T>(r != 0 ? q + 1 : q)};
}

template <class T>
struct gives {
  T n;
  answers<T> right;

  template <class Divider>
  LOCKSTEP_HOST_DEVICE constexpr bool operator()(const Divider& d) const {
    const auto parts = d.divmod(n);
    return n / d == right.quotient && n % d == right.remainder &&
           parts.quotient == right.quotient && parts.remainder == right.remainder &&
           d.floor_div(n) == right.floor && d.floor_mod(n) == right.floor_remainder &&
           d.ceil_div(n) == right.ceiling && d.divides(n) == (right.remainder == 0);
  }
};

/// Whether every operation is right for `n`, both directly and through visit.
template <class T, int Bits>
LOCKSTEP_HOST_DEVICE constexpr bool agrees(T n,
                                           const lockstep::fast_divide_by_constant<T, Bits>& d) {
  const gives<T> check{n, answers_for(n, d.divisor())};
  return check(d) && d.visit(check);
}

/// The numerators where an error would show first: around the divisor and its largest multiple, and
/// at both ends.
template <class T, int Bits>
LOCKSTEP_HOST_DEVICE constexpr bool
agrees_at_edges(const lockstep::fast_divide_by_constant<T, Bits>& d) {
  using U = bits_for<T>;
  constexpr bool bounded = Bits < width_of<T>;
  constexpr U top =
      bounded ? static_cast<U>(max_of<U> >> (width_of<T> - Bits)) : static_cast<U>(max_of<T>);
  const auto size = static_cast<U>(d.divisor() > 0 ? static_cast<U>(d.divisor())
                                                   : U{0} - static_cast<U>(d.divisor()));
  const U centres[] = {1, size, static_cast<U>(size == 0 ? 0 : top - top % size), top};
  bool right = true;
  for (const U centre : centres) {
    for (int k = 0; k < (has_sign<T> && !bounded ? 6 : 3); ++k) {
      const auto near = static_cast<U>(centre + static_cast<U>(k % 3) - 1U);
      right = right && agrees(static_cast<T>(bounded ? near & top : k < 3 ? near : U{0} - near), d);
    }
  }
  return right;
}

} // namespace test
