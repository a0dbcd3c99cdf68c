// `per_array`: an input with one value for each member of a batch.
#ifndef LOCKSTEP_DETAIL_OPERAND_PER_ARRAY_HPP
#define LOCKSTEP_DETAIL_OPERAND_PER_ARRAY_HPP

#include "scalar.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The value whose bytes are in the member's record, at no more than 8-byte alignment.
template <class T>
struct member_value : operand_base {
  static constexpr bool binding_reads = false;

  record_field field; // starts on a word

  template <class Site>
  LOCKSTEP_DEVICE constant<T> bind(const Site& site) const {
    packet<T, 1> bytes;
    bytes.template load<8>(site.tile.record + field.offset / 8);
    return {{}, bytes.get(0)};
  }

  constant<T> on_host(host_site site) const {
    alignas(T) char bytes[sizeof(T)];
    ::memcpy(bytes, site.record + field.offset / 8, sizeof(T));
    return {{}, *reinterpret_cast<const T*>(bytes)};
  }
};

template <class T>
struct per_array_operand : operand_base {
  using argument = const T&;
  static constexpr int entry_bytes = size_of<T>;
  const T* values;

  batch_facts facts() const { return {{}, static_cast<const void*>(values), entry_bytes}; }
  static member_value<plain<T>> placed(placement place) { return {{}, place.field}; }
};

template <class T, class Use>
struct kind_of<per_array<T>, Use, stl::enable_if_t<Use::call == family::batched && !Use::output>> {
  static auto adopt([[maybe_unused]] per_array<T> given) {
    static_assert(travels_as_bytes<T>,
                  "lockstep: a per_array value must be trivially copyable, of at most 64 bytes");
    if constexpr (travels_as_bytes<T>) {
      return per_array_operand<T>{{}, given.values};
    } else {
      return rejected{};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_PER_ARRAY_HPP
