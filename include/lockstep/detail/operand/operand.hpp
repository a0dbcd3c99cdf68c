// What a call asks of an operand. Each kind answers in its own file. Nothing has a default, but
// that only reductions have a scope.
//
// A call gives each item an offset in each operand. The kind says what that offset means.
//
//   kind_of<Given, Use>::adopt(given)   takes the caller's argument, for the uses that it suits
//   argument                            inputs: the type that the op gets
//   facts()                             for the checks and the plan: see facts.hpp
//   placed(placement)                   strided and batched calls: the operand of one launch
//
// What `adopt` returns to a flat call, or `placed` to the others, is passed to the kernel. It has:
//
//   carried_bytes   the element size of an array that `bind` hands to `site.carry`, or 0
//   itemwise        whether each item is an access of its own, which wants packets of one item
//   binding_reads   whether `bind` reads global memory
//   bind(site)      its mover for one tile: see device/mover.hpp
//   on_host(site)   its meaning on the CPU: anything with `[offset]`
#ifndef LOCKSTEP_DETAIL_OPERAND_OPERAND_HPP
#define LOCKSTEP_DETAIL_OPERAND_OPERAND_HPP

#include "facts.hpp"

#include <cuda/std/array>

LOCKSTEP_BEGIN
namespace detail {

enum class family : unsigned char { flat, strided, batched, rows };

template <family Family, bool Output, bool ByReference, bool OnHost>
struct use {
  /// A call over rows takes all that a strided one does.
  static constexpr family call = Family == family::rows ? family::strided : Family;
  static constexpr bool in_rows = Family == family::rows;
  static constexpr bool output = Output;
  /// Elements must be used where they lie: their addresses matter, or a flat call may skip them.
  static constexpr bool by_reference = ByReference;
  static constexpr bool on_host = OnHost;
};

template <class Given, class Use, class = void>
struct kind_of {};

template <class Given, class Use>
using operand_for = decltype(kind_of<Given, Use>::adopt(stl::declval<const Given&>()));

/// What a reduction has totals for: the whole call, or each element of a view.
enum class scope : unsigned char { none, whole, each };

template <class Operand>
inline constexpr scope scope_of = scope::none;

/// Where something lies in the record of a batch's member.
struct record_field {
  int offset; // in bytes
  int bytes;

  LOCKSTEP_HOST_DEVICE uint64_t read(const uint64_t* record) const {
    const auto word = static_cast<unsigned>(offset) / 8;
    const int shift = 8 * (offset & 7);
    return ((record[word] >> shift) | (record[word + 1] << 1 << (63 - shift))) &
           (~uint64_t{0} >> (64 - 8 * bytes));
  }
};

struct placement {
  int64_t origin = 0;   // the offset that becomes 0
  record_field field{}; // where the entries of the operand's list went
  int64_t member = 0;   // the member of a batch that becomes 0
};

struct host_site {
  const uint64_t* record = nullptr; // of the member, in a batch
  int member = 0;
  int64_t column = 0; // of the item at offset 0, along the fastest axis of a box
};

/// Values of several types. An aggregate: a tuple would zero them, and is slow to compile.
template <size_t At, class T>
struct cell {
  T value;
};

template <size_t At, class T>
LOCKSTEP_EITHER_SIDE T& at(cell<At, T>& found) {
  return found.value;
}

template <size_t At, class T>
LOCKSTEP_EITHER_SIDE const T& at(const cell<At, T>& found) {
  return found.value;
}

template <size_t At, class List>
using type_at = plain<decltype(detail::at<At>(stl::declval<List&>()))>;

template <int Inputs, class Slots, class... Operands>
struct operand_list;

/// The operands of a call, or their movers. Slots count the inputs first, then the outputs.
template <int Inputs, size_t... Slot, class... Operands>
struct operand_list<Inputs, stl::index_sequence<Slot...>, Operands...> : cell<Slot, Operands>... {
  static constexpr int inputs = Inputs;
  static constexpr int total = sizeof...(Slot);
  static constexpr bool reduces = ((scope_of<Operands> != scope::none) || ...);
  static constexpr bool reduces_each = ((scope_of<Operands> == scope::each) || ...);
  using input_indices = stl::make_index_sequence<size_t{Inputs}>;
  using output_indices = stl::make_index_sequence<size_t{total - Inputs}>;

  /// The list of `f(operand, slot)`.
  template <class F>
  auto map([[maybe_unused]] const F& f) const {
    return operand_list<Inputs, stl::index_sequence<Slot...>,
                        call_result<const F, const Operands&, int>...>{
        {f(detail::at<Slot>(*this), int{Slot})}...};
  }

  LOCKSTEP_ANY_CALLEE
  template <class Facts>
  LOCKSTEP_HOST_DEVICE stl::array<Facts, sizeof...(Slot)> describe() const {
    return {Facts{detail::at<Slot>(*this).facts()}...};
  }

  template <class Facts>
  static constexpr bool has() {
    return (stl::is_same_v<decltype(stl::declval<Operands>().facts()), Facts> || ...);
  }

  static LOCKSTEP_HOST_DEVICE constexpr int carried_bytes(int slot) {
    const int sizes[] = {Operands::carried_bytes..., 0};
    return sizes[slot];
  }

  static LOCKSTEP_HOST_DEVICE constexpr bool itemwise() { return (Operands::itemwise || ...); }

  /// An iterator's own copy constructor may read memory too.
  static LOCKSTEP_HOST_DEVICE constexpr bool binding_reads() {
    return ((Operands::binding_reads || !stl::is_trivially_copyable_v<Operands>) || ...);
  }
};

template <int Inputs, class... Operands>
using list_of = operand_list<Inputs, stl::index_sequence_for<Operands...>, Operands...>;

/// The operands with `origins` as their offsets 0.
template <class Operands>
auto placed_at(const Operands& operands, const int64_t* origins) {
  return operands.map(
      [origins](const auto& operand, int slot) { return operand.placed({origins[slot]}); });
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_OPERAND_HPP
