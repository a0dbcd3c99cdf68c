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

  LOCKSTEP_DEVICE void clear() {
    accumulators = detail::copies_of(Rule::identity(), stl::make_index_sequence<Accumulators>{});
  }
};

/// With ByItem, the items of a packet may belong to different totals.
template <class T, class Rule, scope Scope, bool ByItem = false>
struct total_operand {
  using element = T;
  using rule_type = Rule;
  using total = typename Rule::total;
  static constexpr int carried_bytes = 0;
  static constexpr bool itemwise = false;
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
    static_cast<void>(&try_on_device<decltype(Rule::then), const value&>);
    // A few accumulators shorten the chains of dependent steps, and with them the rounding error.
    constexpr int few = smaller(larger(16 / size_of<value>, 1), 4);
    constexpr auto accumulators =
        static_cast<size_t>(ByItem ? Site::packet_items : smaller(Site::packet_items, few));
    return total_mover<Rule, accumulators>{{}, rule};
  }

  /// A stand-in. reduce/host.hpp gives the loop accumulators in its place.
  static discard_operand on_host(host_site /*site*/) { return {}; }
};

template <class T, class Rule, scope Scope, bool ByItem>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes the substituted enumerator for one
inline constexpr scope scope_of<total_operand<T, Rule, Scope, ByItem>> = Scope;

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
  } else if constexpr (stl::is_arithmetic_v<Combine>) {
    static_assert(sizeof(T) == 0, "lockstep: the order is reduce_to{target, combine, identity}");
    return false;
  } else if constexpr (Implied) {
    constexpr bool suits = Combine::template takes<Total>;
    static_assert(suits, "lockstep: sum_to needs a target whose elements have a +, and min_to and "
                         "max_to one of numbers; use reduce_to");
    return suits && detail::is_sound<T, Total, Combine, false, Accumulates>();
  } else {
    constexpr bool travels = copies_as_bits<Total>;
    constexpr bool reads_back = !Accumulates || converts<Total, T>;
    static_assert(travels, "lockstep: a total must be trivially copyable");
    static_assert(reads_back, "lockstep: 'accumulate' needs a target that converts to the total");
    return travels && reads_back;
  }
}

/// The rule of a reduction into elements of type T, or `rejected`.
LOCKSTEP_ANY_CALLEE
template <class T, class Target, class Combine, class Identity, class Then, class Accumulates>
LOCKSTEP_HOST_DEVICE auto
rule_for([[maybe_unused]] const reduction<Target, Combine, Identity, Then, Accumulates>& given) {
  using used = stl::bool_constant<!stl::is_same_v<Then, unchanged>>;
  using total = typename total_type<Combine, Identity, T, used>::type;
  if constexpr (detail::is_sound<T, total, Combine, stl::is_same_v<Identity, implied>,
                                 Accumulates::value>()) {
    return reduction_rule<Combine, Identity, T, used, Then, Accumulates>{
        given.identity, given.combine, given.finish};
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
    using rule = decltype(detail::rule_for<T>(given));
    if constexpr (stl::is_same_v<rule, rejected>) {
      return rejected{};
    } else {
      return total_operand<T, rule, scope::whole>{detail::unwrap(given.target), 0,
                                                  detail::rule_for<T>(given)};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_TOTAL_HPP
