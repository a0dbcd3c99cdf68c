// What a call asks of an operand. Each kind answers in its own file. No member has a default. The
// traits below do: they are for what few kinds have.
//
// A call gives each item an offset in each operand. The kind says what that offset means.
//
//   kind_of<Given, Use>::adopt(given)   takes the caller's argument, for the uses that it suits
//   argument                            inputs: the type that the op gets
//   facts()                             for the checks and the plan: see facts.hpp
//   placed(placement)                   strided and batched calls: the operand of one launch
//   set_count(items)                    if it has this: the items of a call that passed its checks
//   report_to(fault_site)               if it has this: where mistakes in its data go
//
// What `adopt` returns to a flat call, or `placed` to the others, is passed to the kernel. It has:
//
//   carried_bytes   the element size of an array that `bind` hands to `site.carry`, or 0
//   itemwise        whether each item is an access of its own, which wants packets of one item
//   binding_reads   whether `bind` reads global memory
//   bind(site)      its mover for one tile: see device/mover.hpp
//   on_host(site)   its meaning on the CPU: anything with `[offset]`
#ifndef LOCKSTEP_DETAIL_CORE_OPERAND_HPP
#define LOCKSTEP_DETAIL_CORE_OPERAND_HPP

#include "facts.hpp"
#include "faults.hpp"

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

/// Whether each item has a second offset in this operand, which picks its index. Such a kind has
/// `index_facts()`.
template <class Operand>
inline constexpr bool is_indexed = false;

/// The element size of a tensor that has a mover of its own. Packets are as wide as it allows.
template <class Operand>
inline constexpr int addressed_bytes = 0;

/// Items that share one access or one computation. They make a packet if no element size does.
template <class Operand>
inline constexpr int joint_items = 1;

/// For a kind that is `itemwise`: how many items it would still take together.
template <class Operand>
inline constexpr int items_in_word = 1;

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
  int64_t index = 0;    // the second offset that becomes 0
};

struct host_site {
  const uint64_t* record = nullptr; // of the member, in a batch
  int member = 0;
  int64_t column = 0; // of the item at offset 0, along the fastest axis of a box
};

/// Values of several types. An aggregate: a tuple would zero them, and is slow to compile.
template <size_t At, class T>
struct entry {
  T value;
};

template <size_t At, class T>
LOCKSTEP_EITHER_SIDE T& at(entry<At, T>& found) {
  return found.value;
}

template <size_t At, class T>
LOCKSTEP_EITHER_SIDE const T& at(const entry<At, T>& found) {
  return found.value;
}

template <size_t At, class List>
using type_at = plain<decltype(detail::at<At>(stl::declval<List&>()))>;

template <class Operand>
using takes_count = decltype(stl::declval<Operand&>().set_count(0));
template <class Operand>
using reports_faults = decltype(stl::declval<Operand&>().report_to(fault_site{}));

template <int Inputs, class Slots, class... Operands>
struct operand_list;

/// The operands of a call, or their movers. Slots count the inputs first, then the outputs. Each
/// has a track of offsets, and the tracks of any indices follow those.
template <int Inputs, size_t... Slot, class... Operands>
struct operand_list<Inputs, stl::index_sequence<Slot...>, Operands...> : entry<Slot, Operands>... {
  static constexpr int inputs = Inputs;
  static constexpr int slots = sizeof...(Slot);
  static constexpr int track_count = (slots + ... + int{is_indexed<Operands>});
  static constexpr bool addresses = ((addressed_bytes<Operands> > 0) || ...);
  static constexpr bool reports = (compiles<reports_faults, Operands> || ...);
  static constexpr bool reduces = ((scope_of<Operands> != scope::none) || ...);
  static constexpr bool reduces_each = ((scope_of<Operands> == scope::each) || ...);
  using input_indices = stl::make_index_sequence<size_t{Inputs}>;
  using output_indices = stl::make_index_sequence<size_t{slots - Inputs}>;

  /// The list of `f(operand, slot)`.
  template <class F>
  auto map([[maybe_unused]] const F& f) const {
    return operand_list<Inputs, stl::index_sequence<Slot...>,
                        call_result<const F, const Operands&, int>...>{
        {f(detail::at<Slot>(*this), int{Slot})}...};
  }

  LOCKSTEP_ANY_CALLEE
  template <class Facts>
  LOCKSTEP_HOST_DEVICE stl::array<Facts, size_t{track_count}> describe() const {
    stl::array<Facts, size_t{track_count}> all{Facts{detail::at<Slot>(*this).facts()}...};
    if constexpr (track_count > slots) {
      (describe_indices(all.data(), detail::at<Slot>(*this), int{Slot}), ...);
    }
    return all;
  }

  LOCKSTEP_HOST_DEVICE void set_count([[maybe_unused]] int64_t items) {
    (tell_count(detail::at<Slot>(*this), items), ...);
  }

  LOCKSTEP_HOST_DEVICE void report_to([[maybe_unused]] fault_log& log) {
    (tell_site(detail::at<Slot>(*this), {&log, name_of(int{Slot}, Inputs)}), ...);
  }

  /// The track of an operand's second offsets, or its own if it has none.
  static LOCKSTEP_HOST_DEVICE constexpr int index_track(int slot) {
    const bool indexed[] = {is_indexed<Operands>..., false};
    int track = slots;
    for (int k = 0; k < slot; ++k) {
      track += indexed[k] ? 1 : 0;
    }
    return indexed[slot] ? track : slot;
  }

  template <class Facts>
  static constexpr bool has() {
    return (stl::is_same_v<decltype(stl::declval<Operands>().facts()), Facts> || ...);
  }

  static LOCKSTEP_HOST_DEVICE constexpr int carried_bytes(int slot) {
    const int sizes[] = {Operands::carried_bytes..., 0};
    return sizes[slot];
  }

  /// The size of an element that moves in packets, by any mover.
  static LOCKSTEP_HOST_DEVICE constexpr int element_bytes(int slot) {
    const int sizes[] = {(Operands::carried_bytes + addressed_bytes<Operands>)..., 0};
    return sizes[slot];
  }

  /// The items in a packet, if no operand has an element size.
  static LOCKSTEP_HOST_DEVICE constexpr int sizeless_packet_items() {
    int most = 1;
    ((most = larger(most, joint_items<Operands>)), ...);
    return itemwise() ? 1 : most;
  }

  static LOCKSTEP_HOST_DEVICE constexpr bool itemwise() { return (Operands::itemwise || ...); }

  /// The most items in a packet that every such operand suits.
  static LOCKSTEP_HOST_DEVICE constexpr int itemwise_packet_items() {
    int most = 4;
    ((most = smaller(most, Operands::itemwise ? items_in_word<Operands> : most)), ...);
    return most;
  }

  /// An iterator's own copy constructor may read memory too.
  static LOCKSTEP_HOST_DEVICE constexpr bool binding_reads() {
    return ((Operands::binding_reads || !stl::is_trivially_copy_constructible_v<Operands>) || ...);
  }

private:
  template <class Operand>
  static void describe_indices([[maybe_unused]] strided_facts* all,
                               [[maybe_unused]] const Operand& operand, [[maybe_unused]] int slot) {
    if constexpr (is_indexed<Operand>) {
      all[index_track(slot)] = operand.index_facts();
      all[index_track(slot)].owner = slot;
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Operand>
  static LOCKSTEP_HOST_DEVICE void tell_count([[maybe_unused]] Operand& operand,
                                              [[maybe_unused]] int64_t items) {
    if constexpr (compiles<takes_count, Operand>) {
      operand.set_count(items);
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Operand>
  static LOCKSTEP_HOST_DEVICE void tell_site([[maybe_unused]] Operand& operand,
                                             [[maybe_unused]] const fault_site& site) {
    if constexpr (compiles<reports_faults, Operand>) {
      operand.report_to(site);
    }
  }
};

template <int Inputs, class... Operands>
using list_of = operand_list<Inputs, stl::index_sequence_for<Operands...>, Operands...>;

/// The operands with `origins` as their offsets 0.
template <class Operands>
auto placed_at(const Operands& operands, const int64_t* origins) {
  return operands.map([origins](const auto& operand, int slot) {
    return operand.placed({origins[slot], {}, 0, origins[Operands::index_track(slot)]});
  });
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_OPERAND_HPP
