// The totals of `row_exp_sum` and `row_moments`. Each is a combine for reduction_rule, which also
// has:
//
//   state<T>, result_of(state)   what is kept of some terms, and what the caller sees of that
//   state_of(term)               for one term
//   with_terms(state, terms)     for a packet of them, in fewer steps than joining each
//   across(state, lanes)         for those of several threads, likewise. Each gets the same bits.
#ifndef LOCKSTEP_DETAIL_ARITHMETIC_STATISTICS_HPP
#define LOCKSTEP_DETAIL_ARITHMETIC_STATISTICS_HPP

#include "combines.hpp"

#include <cuda/std/limits>

LOCKSTEP_BEGIN

/// The result of `row_exp_sum`.
template <class T>
struct exp_sum {
  T top;
  T sum;
};

/// The result of `row_moments`.
template <class T>
struct mean_variance {
  T mean;
  T variance;
};

namespace detail {

struct statistic {
  template <class State>
  static constexpr bool has_identity = true;
};

struct exp_sums : statistic {
  static constexpr bool needs_terms = false;
  template <class T>
  using state = exp_sum<T>;

  template <class State>
  static LOCKSTEP_EITHER_SIDE State identity() {
    return {-stl::numeric_limits<decltype(State::top)>::infinity(), 0};
  }

  template <class T>
  static LOCKSTEP_EITHER_SIDE exp_sum<T> state_of(T term) {
    return {term, term == finite(term) ? 1 : ptx::exponential(term - finite(term))};
  }

  template <class T, size_t Count>
  static LOCKSTEP_EITHER_SIDE exp_sum<T> with_terms(exp_sum<T> earlier, const T (&terms)[Count]) {
    T top = earlier.top;
    LOCKSTEP_UNROLL
    for (const T term : terms) {
      top = ptx::extreme<true>(top, term);
    }
    const T base = finite(top);
    T sum = ptx::exponential(terms[0] - base);
    LOCKSTEP_UNROLL
    for (size_t j = 1; j < Count; ++j) {
      sum += ptx::exponential(terms[j] - base);
    }
    return {top, sum + earlier.sum * ptx::exponential(earlier.top - base)};
  }

  template <class T>
  LOCKSTEP_EITHER_SIDE exp_sum<T> operator()(exp_sum<T> a, exp_sum<T> b) const {
    const T top = ptx::extreme<true>(a.top, b.top);
    const bool rises = a.top < b.top;
    const T share = ptx::exponential((rises ? a.top : b.top) - finite(top));
    return {top, (rises ? b.sum : a.sum) + (rises ? a.sum : b.sum) * share};
  }

  template <class T, class Lanes>
  static LOCKSTEP_DEVICE exp_sum<T> across(exp_sum<T> own, const Lanes& lanes) {
    const T top = lanes.reduce(own.top, greatest{});
    return {top, lanes.reduce(own.sum * ptx::exponential(own.top - finite(top)), plus{})};
  }

  template <class T>
  static LOCKSTEP_EITHER_SIDE exp_sum<T> result_of(exp_sum<T> all) {
    return all;
  }

private:
  /// What is subtracted in place of a top, so that infinite terms give no NaN.
  template <class T>
  static LOCKSTEP_EITHER_SIDE T finite(T top) {
    constexpr T most = (stl::numeric_limits<T>::max)(); // NOLINT(readability-redundant-parentheses)
    return ptx::extreme<false>(ptx::extreme<true>(top, -most), most);
  }
};

/// Only differences are summed, so equal terms give exactly their value.
struct moments : statistic {
  /// Whether each state must have some, in `across`.
  static constexpr bool needs_terms = true;
  template <class T>
  struct state {
    T count;
    T mean;
    T squares; // of the distances from the mean
  };

  template <class State>
  static LOCKSTEP_EITHER_SIDE State identity() {
    return {};
  }

  template <class T>
  static LOCKSTEP_EITHER_SIDE state<T> state_of(T term) {
    return {1, term, term - term}; // NOLINT(misc-redundant-expression): NaN unless it is finite
  }

  template <class T, size_t Count>
  static LOCKSTEP_EITHER_SIDE state<T> with_terms(state<T> earlier, const T (&terms)[Count]) {
    const T origin = earlier.count == 0 ? terms[0] : earlier.mean;
    state<T> sums{earlier.count + Count, terms[0] - origin, 0};
    sums.squares = sums.mean * sums.mean;
    LOCKSTEP_UNROLL
    for (size_t j = 1; j < Count; ++j) {
      const T apart = terms[j] - origin;
      sums.mean += apart;
      sums.squares += apart * apart;
    }
    state<T> all = around(origin, sums);
    all.squares += earlier.squares;
    return all;
  }

  template <class T, class Lanes>
  static LOCKSTEP_DEVICE state<T> across(state<T> own, const Lanes& lanes) {
    const T origin = lanes.spread(own.mean);
    const T apart = own.mean - origin;
    const state<T> sums{own.count, own.count * apart, own.squares + own.count * apart * apart};
    return around(origin, lanes.reduce(sums, [](state<T> a, state<T> b) {
      return state<T>{ptx::add(a.count, b.count), ptx::add(a.mean, b.mean),
                      ptx::add(a.squares, b.squares)};
    }));
  }

  template <class T>
  LOCKSTEP_EITHER_SIDE state<T> operator()(state<T> a, state<T> b) const {
    const T count = a.count + b.count;
    const T apart = b.mean - a.mean;
    const T shift = a.count == 0 ? apart : apart * (b.count * ptx::reciprocal(count));
    return {count, a.mean + shift, a.squares + b.squares + shift * a.count * apart};
  }

  template <class T>
  static LOCKSTEP_EITHER_SIDE mean_variance<T> result_of(state<T> all) {
    return {all.mean, all.squares / all.count};
  }

private:
  /// The state for sums of distances from `origin`, and of their squares. Little cancels, as long
  /// as that is the mean of a fair part of the terms.
  template <class T>
  static LOCKSTEP_EITHER_SIDE state<T> around(T origin, state<T> sums) {
    const T shift = sums.mean * ptx::reciprocal(sums.count);
    return {sums.count, origin + shift, sums.squares - sums.mean * shift};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ARITHMETIC_STATISTICS_HPP
