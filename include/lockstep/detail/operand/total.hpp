// `sum_to` and its siblings with a pointer as the target, and what a kernel gets of any reduction.
#ifndef LOCKSTEP_DETAIL_OPERAND_TOTAL_HPP
#define LOCKSTEP_DETAIL_OPERAND_TOTAL_HPP

#include "../../reductions.hpp"
#include "../arithmetic/rule.hpp"
#include "../core/invocation.hpp"
#include "array.hpp"
#include "discard.hpp"

LOCKSTEP_BEGIN
namespace detail {

LOCKSTEP_ANY_CALLEE
template <class T, size_t... At>
LOCKSTEP_EITHER_SIDE stl::array<T, sizeof...(At)> copies_of(const T& value,
                                                            stl::index_sequence<At...>) {
  return {{(static_cast<void>(At), value)...}};
}

/// A thread's totals for one tile. Item j of each packet joins accumulator j, as far as there are
/// accumulators. The reducing schedule collects them.
template <class Rule, size_t Accumulators>
struct total_mover : mover {
  using total = typename Rule::total;
  Rule rule;
  stl::array<total, Accumulators> accumulators =
      detail::copies_of(Rule::identity(), stl::make_index_sequence<Accumulators>{});

  template <class Spot>
  LOCKSTEP_DEVICE joining<Rule> element(const Spot& /*spot*/, int j) {
    return {rule, accumulators[static_cast<size_t>(j) % Accumulators]};
  }

  LOCKSTEP_DEVICE total joined() const {
    total sum = accumulators[0];
    LOCKSTEP_UNROLL
    for (size_t j = 1; j < Accumulators; ++j) {
      sum = rule(sum, accumulators[j]);
    }
    return sum;
  }

  /// Concludes V accumulators in as many targets, which are aligned as a packet.
  template <int V, class T, class... Length>
  LOCKSTEP_DEVICE void store_totals(T* first, Length... length) const {
    if constexpr (V == 1) {
      rule.store(rule.opened(accumulators[0], *first), *first, length...);
    } else {
      using packed = packet<T, V>;
      packed old;
      packed made;
      if constexpr (Rule::accumulates) {
        old.template load<packed::wide>(first);
      }
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        T target = Rule::accumulates ? old.get(j) : T{};
        rule.store(rule.opened(accumulators.data()[j], target), target, length...);
        made.put(j, target);
      }
      made.template store<packed::wide>(first);
    }
  }

  LOCKSTEP_DEVICE void clear() {
    accumulators = detail::copies_of(Rule::identity(), stl::make_index_sequence<Accumulators>{});
  }
};

/// With ByItem, the items of a packet may belong to different totals.
template <class T, class Rule, scope Scope, bool ByItem = false>
struct total_operand : operand_base {
  using element = T;
  using rule_type = Rule;
  using total = typename Rule::total;
  static constexpr scope totals = Scope;
  static constexpr bool binding_reads = false;

  T* data;
  int64_t step; // elements for each unit of an offset, which is 1 by item
  Rule rule;

  LOCKSTEP_EITHER_SIDE T& target(int64_t offset) const {
    return data[ByItem ? offset : offset * step];
  }

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return detail::facts_of_memory(reach::total, data);
  }
  total_operand placed(placement /*place*/) const { return *this; }
  LOCKSTEP_HOST_DEVICE void report_to(const fault_site& site) { rule.report_to(site); }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& /*site*/) const {
    using value = typename Rule::value;
    static_cast<void>(&try_on_device<decltype(Rule::combine), const value&, const value&>);
    if constexpr (Rule::takes_length()) {
      static_cast<void>(&try_on_device<decltype(Rule::then), const value&, const int64_t&>);
    } else {
      static_cast<void>(&try_on_device<decltype(Rule::then), const value&>);
    }
    // A few accumulators shorten the chains of dependent steps, and with them the rounding error.
    constexpr int few = smaller(larger(16 / size_of<value>, 1), 4);
    constexpr auto accumulators =
        static_cast<size_t>(ByItem ? Site::packet_items : smaller(Site::packet_items, few));
    return total_mover<Rule, accumulators>{{}, rule};
  }

  /// A stand-in. host/reducer.hpp gives the loop accumulators in its place.
  static discard_operand on_host(host_site /*site*/) { return {}; }
};

template <class T, class Rule>
using whole_operand = total_operand<T, Rule, scope::whole>;

/// Whether a reduction into elements of type T can work. If not, one static_assert says why.
template <class T, class Total, class Combine, bool Implied, bool Accumulates>
LOCKSTEP_HOST_DEVICE constexpr bool is_sound() {
  if constexpr (stl::is_const_v<T> || stl::is_volatile_v<T>) {
    static_assert(sizeof(T) == 0, "lockstep: the target of a reduction is const or volatile");
    return false;
  } else if constexpr (Implied && stl::is_pointer_v<T>) {
    static_assert(sizeof(T) == 0, "lockstep: a total for each member of a batch needs "
                                  "view(pointer, {array_count}) as its target");
    return false;
  } else if constexpr (detail::can_combine<Total, Combine, Implied>()) {
    constexpr bool reads_back = !Accumulates || converts<Total, T>;
    static_assert(reads_back, "lockstep: 'accumulate' needs a target that converts to the total");
    return reads_back;
  } else {
    return false;
  }
}

/// The Operand of a reduction into elements of type T, or `rejected`. `place` is all that it has
/// before its rule.
LOCKSTEP_ANY_CALLEE
template <template <class, class> class Operand, class T, class Target, class Combine,
          class Identity, class Then, class Accumulates, class... Place>
LOCKSTEP_HOST_DEVICE auto adopt_reduction(
    [[maybe_unused]] const reduction<Target, Combine, Identity, Then, Accumulates>& given,
    [[maybe_unused]] const Place&... place) {
  using used = stl::bool_constant<!stl::is_same_v<Then, unchanged>>;
  using total = typename total_type<Combine, Identity, T, used>::type;
  if constexpr (detail::is_sound<T, total, Combine, stl::is_same_v<Identity, implied>,
                                 Accumulates::value>()) {
    return Operand<T, reduction_rule<Combine, Identity, T, used, Then, Accumulates>>{
        place..., {given.identity, given.combine, given.finish}};
  } else {
    return rejected{};
  }
}

template <class Given>
using target_of = decltype(Given::reduction_type::target);

template <class Given, class Use>
struct kind_of<Given, Use, stl::enable_if_t<Use::output && is_contiguous<target_of<Given>>>> {
  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_HOST_DEVICE auto adopt(const Given& given) {
    using T = stl::remove_pointer_t<decltype(detail::unwrap(given.target))>;
    return detail::adopt_reduction<whole_operand, T>(given, operand_base{},
                                                     detail::unwrap(given.target), int64_t{0});
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_TOTAL_HPP
