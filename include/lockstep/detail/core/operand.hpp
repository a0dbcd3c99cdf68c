// What a call asks of an operand. Each kind answers in its own file, and derives from
// `operand_base`, which has all that may be left out.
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
//   binding_reads   whether `bind` reads global memory
//   bind(site)      its mover for one tile: see device/mover.hpp
//   on_host(site)   its meaning on the CPU: anything with `[offset]`
#ifndef LOCKSTEP_DETAIL_CORE_OPERAND_HPP
#define LOCKSTEP_DETAIL_CORE_OPERAND_HPP
#pragma once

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

/// What is known of an input's chances to stay the same for many items.
enum class repetition : unsigned char { unknown, promised, coordinate };

struct operand_base {
  /// The element size of an array that `bind` hands to `site.carry`.
  static constexpr int carried_bytes = 0;
  /// That of a tensor that has a mover of its own. Packets are as wide as it allows.
  static constexpr int addressed_bytes = 0;
  /// What an input is known to read for each item, where neither of those counts it.
  static constexpr int fetched_bytes = 0;
  /// Items that have one access or one computation. They make a packet if no element size does.
  static constexpr int joint_items = 1;
  /// Whether each item is an access of its own, and how many such it would still take together.
  static constexpr bool itemwise = false;
  static constexpr int items_in_word = 1;
  /// Tracks besides its own, each with `extra_facts(k)`: its indices, its padded axes, or the later
  /// parts of a zip.
  static constexpr int extra_tracks = 0;
  static constexpr scope totals = scope::none;
  static constexpr repetition repeats = repetition::unknown;
  /// The elements in an item, if they are bundled. `addressed_bytes` is then that of each.
  static constexpr int bundle = 0;
  static constexpr bool is_padded = false;
  /// The type of the offsets, in a kind that has segments.
  using segment_offset = void;
  /// Whether an input has to know its item's segment.
  static constexpr bool reads_segment = false;
  /// The element size of a `per_row` output.
  static constexpr int per_row_bytes = 0;
  /// Of what it has for each member of a batch, in a list on the host.
  static constexpr int entry_bytes = 0;

  /// The items of a call that has passed its checks.
  template <class Count>
  static LOCKSTEP_HOST_DEVICE void set_count(Count /*items*/) {}
  /// Where mistakes in its data go.
  template <class FaultSite>
  static LOCKSTEP_HOST_DEVICE void report_to(const FaultSite& /*site*/) {}
};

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
  int64_t origin = 0;              // the offset that becomes 0
  record_field field{};            // where the entries of the operand's list went
  int64_t member = 0;              // the member of a batch that becomes 0
  const int64_t* extras = nullptr; // the offsets of its extra tracks that become 0
};

struct host_site {
  const uint64_t* record = nullptr; // of the member, in a batch
  int member = 0;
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

template <int Inputs, class Slots, class... Ts>
struct slot_list;

/// Something for each operand, such as its mover. Slots count the inputs first, then the outputs.
template <int Inputs, size_t... Slot, class... Ts>
struct slot_list<Inputs, stl::index_sequence<Slot...>, Ts...> : entry<Slot, Ts>... {
  static constexpr int inputs = Inputs;
  static constexpr int slot_count = sizeof...(Slot);
  using input_indices = stl::make_index_sequence<size_t{Inputs}>;
  using output_indices = stl::make_index_sequence<size_t{slot_count - Inputs}>;
};

template <int Inputs, class... Ts>
using list_of = slot_list<Inputs, stl::index_sequence_for<Ts...>, Ts...>;

template <int Inputs, class Slots, class... Operands>
struct operand_list;

/// The operands of a call. Each has a track of offsets, and any extra tracks follow those.
template <int Inputs, size_t... Slot, class... Operands>
struct operand_list<Inputs, stl::index_sequence<Slot...>, Operands...> : entry<Slot, Operands>... {
  static constexpr int inputs = Inputs;
  static constexpr int slot_count = sizeof...(Slot);
  static constexpr int track_count = (slot_count + ... + Operands::extra_tracks);
  static constexpr bool addresses = ((Operands::addressed_bytes > 0) || ...);
  static constexpr int fetched_bytes = (0 + ... + Operands::fetched_bytes);
  static constexpr bool bundles = ((Operands::bundle > 0) || ...);
  static constexpr bool has_per_row = ((Operands::per_row_bytes > 0) || ...);
  static constexpr bool has_segments = (!stl::is_void_v<typename Operands::segment_offset> || ...);
  static constexpr bool reads_segment = (Operands::reads_segment || ...);
  static constexpr bool reduces = ((Operands::totals != scope::none) || ...);
  static constexpr bool reduces_each = ((Operands::totals == scope::each) || ...);

  /// The list of `f(operand, slot)`.
  template <template <int, class, class...> class List = slot_list, class F>
  auto map([[maybe_unused]] const F& f) const {
    return List<Inputs, stl::index_sequence<Slot...>,
                call_result<const F, const Operands&, int>...>{
        {f(detail::at<Slot>(*this), int{Slot})}...};
  }

  LOCKSTEP_ANY_CALLEE
  template <class Facts, int Tracks = track_count>
  LOCKSTEP_HOST_DEVICE auto describe() const {
    fact_sheet<Facts, Tracks> all{Inputs, slot_count, {Facts{detail::at<Slot>(*this).facts()}...}};
    if constexpr (track_count > slot_count) {
      (describe_extras(all.of, detail::at<Slot>(*this), int{Slot}), ...);
    }
    return all;
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_HOST_DEVICE void set_count([[maybe_unused]] int64_t items) {
    (detail::at<Slot>(*this).set_count(items), ...);
  }

  LOCKSTEP_ANY_CALLEE
  LOCKSTEP_HOST_DEVICE void report_to([[maybe_unused]] fault_log& log) {
    (detail::at<Slot>(*this).report_to(fault_site{&log, name_of(int{Slot}, Inputs)}), ...);
  }

  /// An operand's first extra track, or its own if it has none.
  static LOCKSTEP_HOST_DEVICE constexpr int index_track(int slot) {
    const int extras[] = {Operands::extra_tracks..., 0};
    int track = slot_count;
    for (int k = 0; k < slot; ++k) {
      track += extras[k];
    }
    return extras[slot] > 0 ? track : slot;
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
    const int sizes[] = {(Operands::carried_bytes + Operands::addressed_bytes)..., 0};
    return sizes[slot];
  }

  static LOCKSTEP_HOST_DEVICE constexpr int item_bytes(int slot) {
    const int elements[] = {larger(Operands::bundle, 1)..., 0};
    return element_bytes(slot) * elements[slot];
  }

  /// The items in a packet, if no operand has an element size.
  static LOCKSTEP_HOST_DEVICE constexpr int sizeless_packet_items() {
    int most = 1;
    ((most = larger(most, Operands::joint_items)), ...);
    return itemwise() ? 1 : most;
  }

  static LOCKSTEP_HOST_DEVICE constexpr bool itemwise() { return (Operands::itemwise || ...); }

  /// The most items in a packet that every such operand suits.
  static LOCKSTEP_HOST_DEVICE constexpr int itemwise_packet_items() {
    int most = 4;
    ((most = smaller(most, Operands::itemwise ? Operands::items_in_word : most)), ...);
    return most;
  }

  /// An iterator's own copy constructor may read memory too.
  static LOCKSTEP_HOST_DEVICE constexpr bool binding_reads() {
    return ((Operands::binding_reads || !stl::is_trivially_copy_constructible_v<Operands>) || ...);
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <class Facts, class Operand>
  static LOCKSTEP_HOST_DEVICE void describe_extras([[maybe_unused]] Facts* all,
                                                   [[maybe_unused]] const Operand& operand,
                                                   [[maybe_unused]] int slot) {
    if constexpr (Operand::extra_tracks > 0) {
      for (int k = 0; k < Operand::extra_tracks; ++k) {
        all[index_track(slot) + k] = operand.extra_facts(k);
        all[index_track(slot) + k].owner = slot;
      }
    }
  }
};

template <int Inputs, class... Operands>
using operands_of = operand_list<Inputs, stl::index_sequence_for<Operands...>, Operands...>;

/// The operands with `origins` as their offsets 0.
template <class Operands>
auto placed_at(const Operands& operands, const int64_t* origins) {
  return operands.template map<operand_list>([origins](const auto& operand, int slot) {
    return operand.placed({origins[slot], {}, 0, origins + Operands::index_track(slot)});
  });
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_OPERAND_HPP
