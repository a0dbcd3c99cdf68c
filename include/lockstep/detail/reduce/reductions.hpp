// The reductions of a call that have one scope, worked as a single one with a compound total.
#ifndef LOCKSTEP_DETAIL_REDUCE_REDUCTIONS_HPP
#define LOCKSTEP_DETAIL_REDUCE_REDUCTIONS_HPP

#include "../core/route.hpp"
#include "../operand/total.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Where a launch keeps the totals of one scope that are not final.
struct ledger : turn {
  void* partials = nullptr; // of its blocks, for its finishing kernel
  void* carried = nullptr;  // for the next launch, unless they can wait in their targets
};

/// One offset for every target.
struct same_offset {
  int64_t offset;
  LOCKSTEP_EITHER_SIDE int64_t operator()(size_t /*slot*/) const { return offset; }
};

template <class Slots, class... Reductions>
struct reduction_list;

template <size_t... Slot, class... Reductions>
struct reduction_list<stl::index_sequence<Slot...>, Reductions...> : entry<Slot, Reductions>... {
  struct total : entry<Slot, typename Reductions::total>... {};
  using rules = type_list<typename Reductions::rule_type...>;

  static constexpr bool any = sizeof...(Slot) > 0;
  static constexpr int total_bytes = any ? size_of<total> : 0;
  static constexpr bool waits_in_targets =
      ((stl::is_same_v<typename Reductions::rule_type::value, typename Reductions::element> &&
        Reductions::rule_type::is_plain_once_opened) &&
       ...);

  LOCKSTEP_ANY_CALLEE
  template <class Operands>
  static LOCKSTEP_EITHER_SIDE reduction_list among([[maybe_unused]] const Operands& operands) {
    return {{detail::at<Slot>(operands)}...};
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total identity() const {
    return {{detail::at<Slot>(*this).rule.identity()}...};
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total operator()([[maybe_unused]] const total& a,
                                        [[maybe_unused]] const total& b) const {
    return {{detail::at<Slot>(*this).rule(detail::at<Slot>(a), detail::at<Slot>(b))}...};
  }

  // Movers may have Extra inputs that the operands lack.

  template <int Extra = 0, class Movers>
  static LOCKSTEP_DEVICE total accumulator([[maybe_unused]] const Movers& movers,
                                           [[maybe_unused]] int j) {
    return {{detail::at<int{Slot} + Extra>(movers).accumulators[static_cast<size_t>(j)]}...};
  }

  template <int Extra, class Movers>
  static LOCKSTEP_DEVICE void set_accumulator([[maybe_unused]] Movers& movers,
                                              [[maybe_unused]] int j,
                                              [[maybe_unused]] const total& sum) {
    ((detail::at<int{Slot} + Extra>(movers).accumulators[static_cast<size_t>(j)] =
          detail::at<Slot>(sum)),
     ...);
  }

  template <int Extra = 0, class Movers>
  static LOCKSTEP_DEVICE total joined([[maybe_unused]] const Movers& movers) {
    return {{detail::at<int{Slot} + Extra>(movers).joined()}...};
  }

  template <class Movers>
  static LOCKSTEP_DEVICE void clear(Movers& movers) {
    (detail::at<Slot>(movers).clear(), ...);
  }

  /// Takes all that one launch adds to total number `index`, whose targets lie at `place(slot)`.
  /// That of a segment comes with its length.
  LOCKSTEP_ANY_CALLEE
  template <class Place, class... Length>
  LOCKSTEP_EITHER_SIDE void conclude(total sum, const ledger& books, [[maybe_unused]] int index,
                                     [[maybe_unused]] const Place& place,
                                     [[maybe_unused]] Length... length) const {
    if (books.opens) {
      sum = {{detail::at<Slot>(*this).rule.opened(detail::at<Slot>(sum), target<Slot>(place))}...};
    } else if constexpr (waits_in_targets) {
      sum = (*this)(total{{Reductions::rule_type::total_of(target<Slot>(place))}...}, sum);
    } else {
      sum = (*this)(static_cast<const total*>(books.carried)[index], sum);
    }
    if (books.closes) {
      (detail::at<Slot>(*this).rule.store(detail::at<Slot>(sum), target<Slot>(place), length...),
       ...);
    } else if constexpr (waits_in_targets) {
      (static_cast<void>(target<Slot>(place) =
                             Reductions::rule_type::value_of(detail::at<Slot>(sum))),
       ...);
    } else {
      static_cast<total*>(books.carried)[index] = sum;
    }
  }

  /// Concludes a thread's accumulators, which have all terms of V consecutive totals.
  template <int V, class Movers, class Place>
  LOCKSTEP_DEVICE void store([[maybe_unused]] const Movers& movers,
                             [[maybe_unused]] const Place& place,
                             [[maybe_unused]] int64_t length) const {
    (detail::at<Slot>(movers).template store_totals<V>(&target<Slot>(place), length), ...);
  }

  LOCKSTEP_ANY_CALLEE
  template <size_t At, class Place>
  LOCKSTEP_EITHER_SIDE auto& target(const Place& place) const {
    return detail::at<At>(*this).target(place(At));
  }
};

template <scope Scope, class Operands, class Slots = stl::index_sequence<>, size_t Next = 0,
          bool = Next == size_t{Operands::slot_count}>
struct filter;

template <scope Scope, class Operands, size_t... Slot, size_t Next>
struct filter<Scope, Operands, stl::index_sequence<Slot...>, Next, false>
    : filter<Scope, Operands,
             stl::conditional_t<type_at<Next, Operands>::totals == Scope,
                                stl::index_sequence<Slot..., Next>, stl::index_sequence<Slot...>>,
             Next + 1> {};

template <scope Scope, class Operands, size_t... Slot, size_t Next>
struct filter<Scope, Operands, stl::index_sequence<Slot...>, Next, true> {
  using type = reduction_list<stl::index_sequence<Slot...>, type_at<Slot, Operands>...>;
};

/// For operands as a kernel gets them.
template <class Operands>
using wholes_of = typename filter<scope::whole, Operands>::type;
template <class Operands>
using eaches_of = typename filter<scope::each, Operands>::type;

/// Joins a long series of totals so that rounding errors grow about as in a pairwise sum: each
/// level is emptied into the next after 32 additions.
template <class Reductions>
class cascade {
public:
  using total = typename Reductions::total;

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE explicit cascade(const Reductions& join)
      : low_(join.identity()), middle_(low_), high_(low_) {}

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE void add(const Reductions& join, const total& value) {
    low_ = join(low_, value);
    if (++count_ % 32 == 0) {
      middle_ = join(middle_, low_);
      low_ = join.identity();
      if (count_ % 1024 == 0) {
        high_ = join(high_, middle_);
        middle_ = join.identity();
      }
    }
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_EITHER_SIDE total sum(const Reductions& join) const {
    return join(high_, join(middle_, low_));
  }

private:
  total low_;
  total middle_;
  total high_;
  uint32_t count_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_REDUCTIONS_HPP
