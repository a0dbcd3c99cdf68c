// Whether strided operands share bytes. That is a knapsack problem, so the search has a budget, and
// only an overlap that it has found counts.
#ifndef LOCKSTEP_DETAIL_PLAN_OVERLAP_HPP
#define LOCKSTEP_DETAIL_PLAN_OVERLAP_HPP

#include "../layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Asks whether a sum of terms, each `step * (0 to most)`, can land in a range. Callers keep the
/// largest sum below 2^62.
class reachable_sums {
public:
  /// Adds the term `step * (low to high)`, for any signs.
  void add(int64_t step, int64_t low, int64_t high) {
    base_ += step * (step < 0 ? high : low);
    step = step < 0 ? -step : step;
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
      terms_[at] = {step, 0, 0, 0};
    }
    terms_[at].most += high - low;
  }

  bool reaches(int64_t low, int64_t high) {
    int64_t reach = 0;
    int64_t divisor = 0;
    for (int k = count_ - 1; k >= 0; --k) {
      terms_[k].reach_after = reach;
      reach += terms_[k].step * terms_[k].most;
      terms_[k].divisor = divisor = common_divisor(terms_[k].step, divisor);
    }
    return search(0, low - base_, high - base_);
  }

private:
  struct term {
    int64_t step;
    int64_t most;
    int64_t reach_after; // the largest sum of the later terms
    int64_t divisor;     // of this step and all later ones
  };

  static int64_t common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
      a = stl::exchange(b, a % b);
    }
    return a;
  }

  // Largest step first: in a regular layout that leaves one or two candidates for each term.
  bool search(int k, int64_t low, int64_t high) {
    if (high < 0 || k == count_) {
      return low <= 0 && high >= 0;
    }
    const term& t = terms_[k];
    if (high - high % t.divisor < low) {
      return false;
    }
    const int64_t last = smaller(t.most, high / t.step);
    for (int64_t z = divide_up(larger<int64_t>(low - t.reach_after, 0), t.step);
         z <= last && budget_ > 0; ++z) {
      --budget_;
      if (search(k + 1, low - z * t.step, high - z * t.step)) {
        return true;
      }
    }
    return false;
  }

  term terms_[2 * max_rank];
  int count_ = 0;
  int budget_ = 4096;
  int64_t base_ = 0;
};

/// The bytes of one operand: `strides` in elements, over extents that all operands share.
struct footprint {
  uint64_t address;
  int size;
  const int64_t* strides;
  uint64_t low;  // its first byte
  uint64_t high; // one past its last
};

inline bool same_elements(const footprint& a, const footprint& b, int rank) {
  bool same = a.address == b.address && a.size == b.size;
  for (int axis = 0; axis < rank && same; ++axis) {
    same = a.strides[axis] == b.strides[axis];
  }
  return same;
}

inline bool proven_to_overlap(const footprint& a, const footprint& b, int rank,
                              const int64_t* extents) {
  if (a.low >= b.high || b.low >= a.high) {
    return false;
  }
  // The address of an element of a, less that of an element of b.
  reachable_sums difference;
  for (int axis = 0; axis < rank; ++axis) {
    difference.add(a.strides[axis] * a.size, 0, extents[axis] - 1);
    difference.add(-b.strides[axis] * b.size, 0, extents[axis] - 1);
  }
  const auto apart = static_cast<int64_t>(a.address - b.address);
  return difference.reaches(1 - a.size - apart, b.size - 1 - apart);
}

/// Whether two items are the same element. Every extent is above 1.
inline bool proven_to_repeat(const int64_t* strides, int rank, const int64_t* extents) {
  const auto length = [strides](int axis) {
    return strides[axis] < 0 ? -strides[axis] : strides[axis];
  };
  for (int axis = 0; axis < rank; ++axis) {
    // Look for two items that differ along this axis, and along none with a longer stride.
    const auto is_inner = [&](int other) {
      return length(other) < length(axis) || (length(other) == length(axis) && other < axis);
    };
    int64_t inner_span = 0;
    for (int other = 0; other < rank; ++other) {
      inner_span += is_inner(other) ? length(other) * (extents[other] - 1) : 0;
    }
    if (length(axis) > inner_span) {
      continue;
    }
    reachable_sums difference;
    difference.add(strides[axis], 1, extents[axis] - 1);
    for (int other = 0; other < rank; ++other) {
      difference.add(is_inner(other) ? strides[other] : 0, 1 - extents[other], extents[other] - 1);
    }
    if (difference.reaches(0, 0)) {
      return true;
    }
  }
  return false;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PLAN_OVERLAP_HPP
