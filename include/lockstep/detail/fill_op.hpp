// The op behind fill.
#ifndef LOCKSTEP_DETAIL_FILL_OP_HPP
#define LOCKSTEP_DETAIL_FILL_OP_HPP

#include "results.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Outputs>
inline constexpr size_t operand_count = 1;
template <class... Outputs>
inline constexpr size_t operand_count<stl::tuple<Outputs...>> = sizeof...(Outputs);

/// Returns `value` for M outputs: as it is if it has a part for each, and otherwise M times.
template <class Value, size_t M, class = stl::make_index_sequence<M>>
struct fill_op;

template <class Value, size_t M, size_t... I>
struct fill_op<Value, M, stl::index_sequence<I...>> {
  Value value;

  LOCKSTEP_HOST_DEVICE decltype(auto) operator()() const {
    if constexpr (M == 1 || values_in<Value>() == static_cast<int>(M)) {
      return (value);
    } else {
      return stl::tie((static_cast<void>(I), value)...);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_FILL_OP_HPP
