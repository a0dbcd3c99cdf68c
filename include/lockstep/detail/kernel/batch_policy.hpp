// Picks each operand's mover for a batch: once a block has its member, it is a flat call.
#ifndef LOCKSTEP_DETAIL_KERNEL_BATCH_POLICY_HPP
#define LOCKSTEP_DETAIL_KERNEL_BATCH_POLICY_HPP

#include "../tile/batch.hpp"
#include "run_policy.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// An operand that differs by member, as the kernel gets it: where in a row its pointer or its
/// value lies.
template <class T>
struct member_array {
  batch_field field;
};

template <class T>
struct member_value {
  batch_field field; // starts on a word
};

template <class T>
LOCKSTEP_HOST_DEVICE T* resolve(member_array<T> operand, const uint64_t* row) {
  // Not __cvta_global_to_generic: with that, nvcc 13.0 never finishes compiling some ops.
  return reinterpret_cast<T*>(operand.field.read(row));
}

template <class T>
LOCKSTEP_HOST_DEVICE scalar<T> resolve(member_value<T> operand, const uint64_t* row) {
  return {reinterpret_cast<const T*>(row + operand.field.offset / 8)};
}

template <class Operand>
LOCKSTEP_HOST_DEVICE Operand resolve(Operand operand, const uint64_t* /*row*/) {
  return operand;
}

template <class Operand>
using resolved = decltype(detail::resolve(stl::declval<Operand>(), nullptr));

template <route Path, class Inputs, class Outputs>
struct batch_policy;

template <route Path, class... Inputs, class... Outputs>
struct batch_policy<Path, stl::tuple<Inputs...>, stl::tuple<Outputs...>>
    : run_policy<Path, type_list<resolved<Inputs>...>, type_list<resolved<Outputs>...>> {
  using flat = run_policy<Path, type_list<resolved<Inputs>...>, type_list<resolved<Outputs>...>>;
  static constexpr bool reads_memory = (is_scalar<Inputs> || ...);

  template <bool Output, class Operand>
  static LOCKSTEP_DEVICE auto bind(const Operand& operand,
                                   const batch_tile<flat::packet_items>& tile, staging_area& area) {
    return flat::template bind<Output>(detail::resolve(operand, tile.row), tile, area);
  }

  /// The table holds a value's bytes, at no more than 8-byte alignment.
  template <bool Output, class T>
  static LOCKSTEP_DEVICE auto bind(const member_value<T>& operand,
                                   const batch_tile<flat::packet_items>& tile,
                                   staging_area& /*area*/) {
    packet<T, 1> bytes;
    bytes.template load<8>(tile.row + operand.field.offset / 8);
    return constant_mover<T>{{}, bytes.get(0)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_KERNEL_BATCH_POLICY_HPP
