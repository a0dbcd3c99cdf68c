// `packed`: items that are smaller than a byte.
#ifndef LOCKSTEP_DETAIL_OPERAND_PACKED_HPP
#define LOCKSTEP_DETAIL_OPERAND_PACKED_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"
#include "packed_mover.hpp"

#ifdef __CUDACC_RTC__
namespace std {
enum class byte : unsigned char;
}
#else
#  include <cstddef>
#endif

LOCKSTEP_BEGIN
namespace detail {

/// An item on the CPU. Threads cannot share the outputs that have these.
template <int Bits>
struct bits_reference {
  unsigned char* byte;
  int shift;

  template <class Value, stl::enable_if_t<stl::is_assignable_v<packed_code<Bits>&, Value>, int> = 0>
  void operator=(Value&& value) const { // NOLINT(misc-unconventional-assign-operator): a proxy
    static_cast<void>(detail::check_code<Bits, Value>());
    packed_code<Bits> whole{};
    detail::assign(whole, static_cast<Value&&>(value));
    constexpr int mask = (1 << Bits) - 1;
    *byte = static_cast<unsigned char>((*byte & ~(mask << shift)) | ((int{whole} & mask) << shift));
  }
};

/// Byte is const in an input.
template <int Bits, class Byte>
struct packed_operand : operand_base {
  using argument = const stl::uint8_t&;
  static constexpr int joint_items = smaller(32 / Bits, 16);
  static constexpr bool binding_reads = false;

  bit_place<Bits, Byte> first; // its shift is negative if there is no such item
  owned_words owned{};

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return {reach::bits, detail::address_of(first.byte), 1, 1, first.shift, 0, Bits};
  }

  LOCKSTEP_HOST_DEVICE void set_count(int64_t items) {
    if (items > 0) {
      owned = owned_words::within(detail::address_of(first.byte) + (first.shift > 0 ? 1 : 0),
                                  detail::address_of(first.after(items).byte));
    }
  }

  packed_operand placed(placement place) const { return {{}, first.after(place.origin), owned}; }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    if constexpr (stl::is_const_v<Byte>) {
      return bit_reader<Bits, typename Site::track>{{}, first.after(site.base()), {site.tile}};
    } else {
      return bit_writer<Bits, typename Site::track>{
          {}, first.after(site.base()), owned, {site.tile}};
    }
  }

  packed_operand on_host(host_site /*site*/) const { return *this; }

  auto operator[](int64_t offset) const {
    const bit_place<Bits, Byte> own = first.after(offset);
    if constexpr (stl::is_const_v<Byte>) {
      return own.item();
    } else {
      return bits_reference<Bits>{own.byte, own.shift};
    }
  }
};

template <class Word>
inline constexpr bool holds_bits =
    (stl::is_unsigned_v<Word> && !stl::is_same_v<Word, bool>) || stl::is_void_v<Word> ||
    stl::is_same_v<Word, char> || stl::is_same_v<Word, signed char> ||
    stl::is_same_v<Word, std::byte> || stl::is_same_v<Word, stl::byte>;

template <int Bits, class Pointer, class Use>
struct kind_of<packed_items<Bits, Pointer>, Use, stl::enable_if_t<Use::call != family::batched>> {
  using Word = stl::remove_pointer_t<Pointer>;
  static LOCKSTEP_HOST_DEVICE auto adopt([[maybe_unused]] packed_items<Bits, Pointer> given) {
    if constexpr (Bits != 1 && Bits != 2 && Bits != 4) {
      static_assert(Bits == 1, "lockstep: packed items have 1, 2 or 4 bits");
      return rejected{};
    } else if constexpr (!stl::is_pointer_v<Pointer> || !holds_bits<stl::remove_const_t<Word>> ||
                         stl::is_volatile_v<Word>) {
      static_assert(Bits == 0,
                    "lockstep: packed takes a raw pointer to bytes or to unsigned words");
      return rejected{};
    } else if constexpr (Use::output && stl::is_const_v<Word>) {
      static_assert(Bits == 0, "lockstep: a packed output is const");
      return rejected{};
    } else {
      // As integers, and null stays null: the pointer has not been checked yet.
      using Byte = stl::conditional_t<Use::output, unsigned char, const unsigned char>;
      const uintptr_t address = detail::address_of(given.words);
      const auto skipped = static_cast<uint64_t>(given.first / (8 / Bits));
      const bool exists = given.first >= 0 && skipped <= smaller<uint64_t>(longest_span, ~address);
      return packed_operand<Bits, Byte>{
          {},
          {reinterpret_cast<Byte*>(address + (exists && address != 0 ? skipped : 0)),
           exists ? static_cast<int>(given.first % (8 / Bits)) * Bits : -1}};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_PACKED_HPP
