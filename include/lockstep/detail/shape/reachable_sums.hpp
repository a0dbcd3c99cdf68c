// Whether a sum of bounded multiples can land in a range: a knapsack problem.
#ifndef LOCKSTEP_DETAIL_SHAPE_REACHABLE_SUMS_HPP
#define LOCKSTEP_DETAIL_SHAPE_REACHABLE_SUMS_HPP
#pragma once

#include "../core/checks.hpp"
#include "layout.hpp"

#include <numeric>

LOCKSTEP_BEGIN
namespace detail {

/// For d > 0.
inline int64_t divide_down(int64_t n, int64_t d) {
  return n / d - (n % d < 0 ? 1 : 0);
}

/// The `count` multiples of `step` from `first * step` on.
struct multiples {
  int64_t step;
  int64_t first;
  int64_t count;
};

inline multiples multiples_between(int64_t step, int64_t low, int64_t high) {
  const int64_t first = divide_down(low - 1, step) + 1;
  return {step, first, larger<int64_t>(divide_down(high, step) + 1 - first, 0)};
}

/// Whether one of `xs`, plus any multiple of `step`, lies from `low` to `high`. As in Euclid's
/// algorithm, the two steps trade places and shrink.
inline bool pair_reaches(multiples xs, int64_t step, int64_t low, int64_t high) {
  while (xs.count > 0 && high - low < step - 1) {
    low -= xs.first * xs.step;
    high -= xs.first * xs.step;
    const int64_t rest = xs.step % step;
    xs = multiples_between(step, low - rest * (xs.count - 1), high);
    step = rest;
  }
  return xs.count > 0;
}

/// A sum of terms, each `step * (0 to most)`. Callers keep the largest sum below 2^61.
class reachable_sums {
public:
  /// Adds the term `step * (low to high)`, for any signs.
  void add(int64_t step, int64_t low, int64_t high) {
    base_ += step * (step < 0 ? high : low);
    step = absolute(step);
    if (step == 0 || high == low) {
      return;
    }
    int at = 0;
    while (at < count_ && terms_[at].step > step) {
      ++at;
    }
    if (at == count_ || terms_[at].step != step) {
      for (int k = count_++; k > at; --k) {
        terms_[k] = terms_[k - 1];
      }
      terms_[at] = {step, 0};
    }
    terms_[at].most += high - low;
  }

  /// Two ways to search take turns, with a growing budget. Favouring large steps suits regular
  /// layouts. Not doing so settles two matrices within the square of their shorter side.
  verdict reaches(int64_t low, int64_t high, int64_t most_trials) {
    for (int64_t trials = 256; trials <= most_trials; trials *= 2) {
      favours_leaders_ = !favours_leaders_;
      budget_ = trials;
      if (search((term_set{1} << count_) - 1, low - base_, high - base_)) {
        return verdict::yes;
      }
      if (budget_ >= 0) {
        return verdict::no;
      }
    }
    return verdict::undecided;
  }

private:
  struct term {
    int64_t step;
    int64_t most;
  };
  using term_set = uint64_t; // bit k stands for terms_[k]

  LOCKSTEP_FRUGAL bool search(term_set set, int64_t low, int64_t high) {
    int chosen[2 * max_rank];
    int size = 0;
    int64_t reach = 0;
    for (int k = count_ - 1; k >= 0; --k) {
      if ((set >> k & 1U) == 0) {
        continue;
      }
      if (terms_[k].step <= high - low + 1) { // it cannot jump the range, so it only widens it
        low -= terms_[k].step * terms_[k].most;
        set ^= term_set{1} << k;
      } else {
        chosen[size++] = k;
        reach += terms_[k].step * terms_[k].most;
      }
    }

    // The sums of some terms that the other terms could still bring into range.
    const auto candidates = [&](int64_t divisor, int64_t own_reach) {
      return multiples_between(divisor, larger<int64_t>(low - (reach - own_reach), 0),
                               smaller(high, own_reach));
    };
    if (size <= 2) {
      const term top = size > 0 ? terms_[chosen[size - 1]] : term{1, 0};
      return pair_reaches(candidates(top.step, top.step * top.most),
                          size == 2 ? terms_[chosen[0]].step : 0, low, high);
    }

    // Split off the terms with the fewest candidates. In a regular layout the largest steps have
    // one or two. A term from further down narrows nothing else, so it may count for more.
    term_set part = 0;
    multiples sums{};
    double lowest_cost = 0;
    const auto consider = [&](term_set terms, multiples own, bool leads) {
      const auto count = static_cast<double>(own.count);
      const double cost = leads || !favours_leaders_ ? count : count * count;
      if (own.count == 0 || (terms != set && (part == 0 || cost < lowest_cost))) {
        part = terms;
        sums = own;
        lowest_cost = cost;
      }
    };
    term_set leaders = 0;
    int64_t divisor = 0;
    int64_t leaders_reach = 0;
    for (int at = size - 1; at >= 0; --at) {
      const term next = terms_[chosen[at]];
      leaders |= term_set{1} << chosen[at];
      divisor = std::gcd(divisor, next.step);
      leaders_reach += next.step * next.most;
      consider(leaders, candidates(divisor, leaders_reach), true);
      consider(term_set{1} << chosen[at], candidates(next.step, next.step * next.most), false);
    }

    for (int64_t k = 0; k < sums.count && --budget_ >= 0; ++k) {
      const int64_t sum = (sums.first + k) * sums.step;
      if (search(set ^ part, low - sum, high - sum) && search(part, sum, sum)) {
        return true;
      }
    }
    return false;
  }

  term terms_[2 * max_rank]; // largest step first
  int count_ = 0;
  bool favours_leaders_ = false;
  int64_t budget_ = 0;
  int64_t base_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SHAPE_REACHABLE_SUMS_HPP
