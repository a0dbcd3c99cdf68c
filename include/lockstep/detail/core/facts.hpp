// What checks and plans know of an operand. Addresses are integers: nothing is dereferenced.
#ifndef LOCKSTEP_DETAIL_CORE_FACTS_HPP
#define LOCKSTEP_DETAIL_CORE_FACTS_HPP
#pragma once

#include "../../status.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What an item's offset picks.
enum class reach : unsigned char {
  none,        // nothing that can be known: an iterator, or a discarded output
  one_element, // the element at `address`, whatever the offset
  elements,    // one element for each item, from `address` on
  adapted,     // the same behind an iterator. With a `start` of -1, from below `address` downwards.
  total,       // an element that the results of many items are combined into
  per_row,     // an element that the first item of a row is stored in
  positions,   // a number, counted from `start`. The offset is the item's row-major position.
  coordinates, // a number. The offset is the item's coordinate along `axis`.
  bits,        // some `bits`, from bit `start` at `address` on. The offset is as for positions.
  taken,       // an element of a source view, together with an index
  indices,     // that index, on an extra track
  per_segment, // an element of a `source` view, or a number, for the item's segment
  offsets,     // those of the segments, on an extra track
  edges        // on an extra track, the coordinate along one axis of a padded view's source
};

struct operand_facts {
  reach picks = reach::none;
  uint64_t address = 0;
  int size = 0;
  int alignment = 1;
  int64_t start = 0;
  int axis = 0;
  int bits = 0;           // of an item that shares its word, or its block of random numbers
  bool carried = false;   // whether the elements travel as bytes
  bool adds = false;      // whether results are added atomically
  bool updates = false;   // whether it may be exactly an input, although it condenses
  bool is_padded = false; // then its elements are those of its source, from `start` on
  int owner = 0;          // the slot that an extra track belongs to
};

struct layout;
struct bundling;
struct segment_facts;

/// The facts of a tensor. Any other operand of a strided call has no shape.
struct strided_facts : operand_facts {
  const layout* shape = nullptr;
  const layout* source =
      nullptr;             // all the elements of a taken, padded, bundled or per_segment view
  int64_t index_step = 0;  // about how far apart its indices lead
  int index_alignment = 0; // the low 4 bits of the strides that they step by, ORed
  const bundling* bundled = nullptr;
  int bundle = 0;             // elements in an item
  bool has_far_edges = false; // whether the way back from a padded view's pads needs 64 bits
  const segment_facts* parts = nullptr;
};

/// The facts of a tensor that does not give a call its shape.
struct condensed_facts : strided_facts {};

/// The facts of what differs by member. `list` is a host array with an entry for each: the address
/// of its elements, or else a value. Any other operand of a batch has no list.
struct batch_facts : operand_facts {
  const void* list = nullptr;
  int entry_bytes = 0;
};

template <class T>
LOCKSTEP_HOST_DEVICE operand_facts facts_of_memory(reach picks, const T* pointer) {
  return {picks, detail::address_of(pointer), size_of<T>, static_cast<int>(alignof(T))};
}

/// Whether an operand has one element for many items, which is not by broadcasting.
LOCKSTEP_HOST_DEVICE bool condenses(const operand_facts& operand) {
  return operand.picks == reach::total || operand.picks == reach::per_row ||
         operand.picks == reach::per_segment;
}

/// Whether an extra track is an array of integers, which is only read.
LOCKSTEP_HOST_DEVICE bool is_lookup(const operand_facts& track) {
  return track.picks == reach::indices || track.picks == reach::offsets;
}

/// Positions may have one element besides, which they depend on.
LOCKSTEP_HOST_DEVICE bool is_memory(const operand_facts& operand) {
  return operand.size > 0 && operand.picks != reach::none;
}

/// Whether several items may reach one element in any order.
LOCKSTEP_HOST_DEVICE bool is_scattered(const operand_facts& operand) {
  return operand.picks == reach::taken || operand.adds;
}

/// Whether an extra track changes which elements its owner has.
inline bool steers(const operand_facts& track) {
  return track.picks == reach::indices || track.picks == reach::edges;
}

inline int item_bytes(const strided_facts& operand) {
  return operand.size * larger(operand.bundle, 1);
}

inline bool is_view_target(const strided_facts& operand) {
  return operand.picks == reach::total && operand.shape != nullptr;
}

/// The facts of a call's tracks: those of its inputs, of its outputs, and then the extra ones.
template <class Facts>
struct roster {
  const Facts* facts;
  int inputs;
  int slot_count;
  int track_count = slot_count;

  LOCKSTEP_HOST_DEVICE const Facts& operator[](int k) const { return facts[k]; }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE bool is_written(int k) const {
    return k < slot_count ? k >= inputs : facts[k].owner >= inputs && !is_lookup(facts[k]);
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE operand_name name(int k) const {
    if (k < slot_count) { // a prepared batch has no facts
      return name_of(k, inputs);
    }
    operand_name own = name_of(facts[k].owner, inputs);
    if (facts[k].picks == reach::indices) {
      own.role =
          facts[k].owner < inputs ? "the index array of input " : "the index array of output ";
    } else if (facts[k].picks == reach::offsets) {
      own.role =
          facts[k].owner < inputs ? "the offset array of input " : "the offset array of output ";
    }
    return own;
  }
};

/// Holds what a roster lists.
template <class Facts, int Tracks>
struct fact_sheet {
  int inputs = 0;
  int slot_count = Tracks;
  Facts of[size_t{larger(Tracks, 1)}];

  [[nodiscard]] LOCKSTEP_HOST_DEVICE roster<Facts> all() const {
    return {of, inputs, slot_count, Tracks};
  }

  /// Forgets all but the targets of reductions, which are all that a call without items touches.
  LOCKSTEP_HOST_DEVICE void keep_targets() {
    for (Facts& own : of) {
      own = own.picks == reach::total ? own : Facts{};
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_FACTS_HPP
