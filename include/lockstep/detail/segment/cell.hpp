// What a scan keeps of a call's totals.
#ifndef LOCKSTEP_DETAIL_SEGMENT_CELL_HPP
#define LOCKSTEP_DETAIL_SEGMENT_CELL_HPP

#include "../reduce/reductions.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Total, bool Skips>
struct cell_form {
  using type = Total;

  static LOCKSTEP_DEVICE Total of(const Total& sum) { return sum; }
  static LOCKSTEP_DEVICE Total total_of(const Total& kept) { return kept; }
};

/// Unless a predicate skips items, each has a result, and a flag would say nothing.
template <class T>
struct cell_form<flagged<T>, false> {
  struct type {
    decltype(flagged<T>::words) words;
  };

  static LOCKSTEP_DEVICE type of(const flagged<T>& sum) {
    type kept;
    ::memcpy(kept.words, sum.words, sizeof kept);
    return kept;
  }

  static LOCKSTEP_DEVICE flagged<T> total_of(const type& kept) {
    flagged<T> sum{{}, 1};
    ::memcpy(sum.words, kept.words, sizeof kept);
    return sum;
  }
};

/// A cell has no identity: one that has no item must never be joined.
template <class Eaches, bool Skips>
struct cell_rule;

template <size_t... Slot, class... Reductions, bool Skips>
struct cell_rule<reduction_list<stl::index_sequence<Slot...>, Reductions...>, Skips> {
  using Eaches = reduction_list<stl::index_sequence<Slot...>, Reductions...>;
  using total = typename Eaches::total;
  template <class Reduction>
  using form = cell_form<typename Reduction::total, Skips>;

  struct cell : entry<Slot, typename form<Reductions>::type>... {};
  static constexpr int cell_bytes = Eaches::any ? size_of<cell> : 0;
  static constexpr bool is_flagged = (Reductions::rule_type::is_flagged || ...);

  const Eaches& join;

  static LOCKSTEP_DEVICE cell of([[maybe_unused]] const total& sum) {
    return {{form<Reductions>::of(detail::at<Slot>(sum))}...};
  }

  static LOCKSTEP_DEVICE total total_of([[maybe_unused]] const cell& kept) {
    return {{form<Reductions>::total_of(detail::at<Slot>(kept))}...};
  }

  LOCKSTEP_DEVICE cell operator()(const cell& a, const cell& b) const {
    return of(join(total_of(a), total_of(b)));
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_CELL_HPP
