// `repeated`: an input that the caller expects to stay the same for many items.
#ifndef LOCKSTEP_DETAIL_OPERAND_REPEATED_HPP
#define LOCKSTEP_DETAIL_OPERAND_REPEATED_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Placed>
struct repeated_operand : Placed {
  static constexpr repetition repeats = repetition::promised;
};

template <class Shaped>
struct shaped_repeated_operand : Shaped {
  auto placed(placement place) const { // NOLINT(bugprone-derived-method-shadowing-base-method)
    return repeated_operand<decltype(Shaped::placed(place))>{Shaped::placed(place)};
  }
};

/// Valid for what has a shape, and for what has been refused with a message of its own.
template <class Operand>
auto shaped_or_rejected(const Operand& operand) -> decltype(operand.facts().shape);
void shaped_or_rejected(rejected);

template <class View, class Use>
using if_tensor = decltype(detail::shaped_or_rejected(stl::declval<operand_for<View, Use>>()));

template <class View, class Use>
struct kind_of<repeated<View>, Use,
               stl::enable_if_t<Use::call == family::strided && !Use::output &&
                                compiles<if_tensor, View, Use>>> {
  static auto adopt(const repeated<View>& given) {
    using shaped = operand_for<View, Use>;
    return stl::conditional_t<stl::is_same_v<shaped, rejected>, rejected,
                              shaped_repeated_operand<shaped>>{
        kind_of<View, Use>::adopt(given.input)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_REPEATED_HPP
