// A host array with one pointer for each member of a batch.
#ifndef LOCKSTEP_DETAIL_OPERAND_POINTER_LIST_HPP
#define LOCKSTEP_DETAIL_OPERAND_POINTER_LIST_HPP

#include "array.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The array whose address is in the member's record.
template <class Array>
struct member_array : operand_base {
  static constexpr int carried_bytes = Array::carried_bytes;
  static constexpr bool itemwise = Array::itemwise;
  static constexpr bool binding_reads = false;

  record_field field;

  static operand_facts facts() { return Array{}.facts(); }

  LOCKSTEP_HOST_DEVICE Array in(const uint64_t* record) const {
    // Not __cvta_global_to_generic: with that, nvcc 13.0 never finishes compiling some ops.
    return {{}, reinterpret_cast<decltype(Array::data)>(field.read(record))};
  }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    return in(site.tile.record).bind(site);
  }

  auto on_host(host_site site) const { return in(site.record).on_host(site); }
};

template <class Array>
struct pointer_list_operand : operand_base {
  using argument = typename Array::argument;
  static constexpr int entry_bytes = size_of<void*>;
  const void* list;

  batch_facts facts() const { return {member_array<Array>::facts(), list, entry_bytes}; }
  static member_array<Array> placed(placement place) { return {{}, place.field}; }
};

template <class Pointer, class Use>
struct kind_of<Pointer*, Use,
               stl::enable_if_t<Use::call == family::batched && stl::is_pointer_v<Pointer> &&
                                is_iterator<plain<Pointer>>>> {
  static pointer_list_operand<array_for<stl::remove_pointer_t<Pointer>, Use>> adopt(Pointer* list) {
    return {{}, static_cast<const void*>(list)};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_POINTER_LIST_HPP
