// The op behind fill.
#ifndef LOCKSTEP_DETAIL_FLAT_FILL_OP_HPP
#define LOCKSTEP_DETAIL_FLAT_FILL_OP_HPP

#include "../operand/zip.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether an output would take all of `Value`. A proxy that claims to take anything is not
/// believed about a tuple.
template <class Output, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool takes_whole() {
  if constexpr (is_zip<Output>) {
    return stl::is_convertible_v<const Value&, value_type_of<Output>>;
  } else if constexpr (is_iterator<Output>) {
    using target = decltype(detail::see_through(stl::declval<subscript_of<Output>>()));
    return stl::is_assignable_v<target, const Value&> &&
           (stl::is_lvalue_reference_v<target> || !is_a<stl::tuple, Value>);
  } else {
    return true;
  }
}

/// Gives each output its own part of `value`, if there is one for each and the whole does not suit
/// them all.
template <class Value, class Outputs>
struct fill_op;

template <class Value, class... Outputs>
struct fill_op<Value, stl::tuple<Outputs...>> {
  Value value;

  LOCKSTEP_HOST_DEVICE decltype(auto) operator()() const {
    constexpr int outputs = sizeof...(Outputs);
    if constexpr (outputs == 1 ||
                  (values_in<Value>() == outputs && !(takes_whole<Outputs, Value>() && ...))) {
      return (value);
    } else {
      return stl::array<Value, sizeof...(Outputs)>{
          {(static_cast<void>(sizeof(Outputs)), value)...}};
    }
  }
};

/// For one output or a tuple of them.
template <class Value, class Outputs>
using fill_op_for = fill_op<Value, tuple_of<Outputs>>;

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FLAT_FILL_OP_HPP
