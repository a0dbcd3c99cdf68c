// `sum_to` and its siblings with a view as the target: a total for each of its elements.
#ifndef LOCKSTEP_DETAIL_OPERAND_SHAPED_TOTAL_HPP
#define LOCKSTEP_DETAIL_OPERAND_SHAPED_TOTAL_HPP

#include "mdspan.hpp"
#include "total.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class T, class Rule, family Family>
struct shaped_total_operand : operand_base {
  static constexpr scope totals = scope::each;

  view<T> tensor;
  Rule rule;

  condensed_facts facts() const {
    return {
        {detail::facts_of_memory(reach::total, tensor.data()), &view_access::layout_of(tensor)}};
  }

  void report_to(const fault_site& site) { rule.report_to(site); }

  /// A strided call's offsets count elements, and a batch's count members.
  total_operand<T, Rule, scope::each, Family == family::strided> placed(placement place) const {
    const int64_t step = Family == family::strided ? 1 : tensor.stride(0);
    return {{}, tensor.data() + place.origin + place.member * step, step, rule};
  }
};

/// A view, or an mdspan that is no more than one.
template <class Target>
using plain_tensor =
    decltype(stl::declval<operand_for<Target, use<family::strided, true, false, false>>>()
                 .placed({})
                 .data);

template <class Given, class Use>
struct kind_of<
    Given, Use,
    stl::enable_if_t<Use::output && Use::call != family::flat && !is_contiguous<target_of<Given>> &&
                     compiles<plain_tensor, target_of<Given>>>> {
  template <class T, class Rule>
  using shaped = shaped_total_operand<T, Rule, Use::call>;

  static auto adopt(const Given& given) {
    using T = stl::remove_pointer_t<plain_tensor<target_of<Given>>>;
    using as_output = kind_of<target_of<Given>, use<family::strided, true, false, false>>;
    return detail::adopt_reduction<shaped, T>(given, operand_base{},
                                              view<T>(as_output::adopt(given.target).tensor));
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_SHAPED_TOTAL_HPP
