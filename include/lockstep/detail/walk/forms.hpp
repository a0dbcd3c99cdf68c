// Which walks a call compiles. It guesses from the types which inputs repeat, and the planner
// checks that. So a wrong guess costs only the time to compile it.
#ifndef LOCKSTEP_DETAIL_WALK_FORMS_HPP
#define LOCKSTEP_DETAIL_WALK_FORMS_HPP

#include "../core/operand.hpp"
#include "../core/route.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the types tell of one operand.
struct slot_type {
  int size;   // of an element that moves in packets, or 0
  int bundle; // elements in an item, or 0 if they are not bundled
  bool is_addressed;
  bool itemwise;
  repetition repeats;
  int per_row_bytes;
  bool follows_items; // whether its offsets are row-major positions
  bool is_padded;

  template <class Operand>
  static LOCKSTEP_HOST_DEVICE constexpr slot_type of() {
    return {Operand::carried_bytes + Operand::addressed_bytes,
            Operand::bundle,
            Operand::addressed_bytes > 0,
            Operand::itemwise,
            Operand::repeats,
            Operand::per_row_bytes,
            Operand::joint_items > 1,
            Operand::is_padded};
  }
};

/// A set of inputs, with a bit for each of the first 64.
using input_set = uint64_t;

LOCKSTEP_HOST_DEVICE constexpr input_set only(int slot) {
  return slot < 64 ? input_set{1} << slot : 0;
}

/// Inputs with the same number of pads, if that is several, are likely shifted slices of one view.
/// A walk in packets then keeps the coordinates of the first alone. `pads` has that number for
/// each.
LOCKSTEP_HOST_DEVICE constexpr int likely_twin(int slot, const int* pads) {
  int first = 0;
  while (first < slot && (pads[slot] < 2 || pads[first] != pads[slot])) {
    ++first;
  }
  return first;
}

template <int Inputs, class Slots, class... Operands>
LOCKSTEP_HOST_DEVICE constexpr int
likely_twin(int slot, type_list<operand_list<Inputs, Slots, Operands...>>) {
  const int pads[] = {(Operands::is_padded ? Operands::extra_tracks : 0)...};
  return likely_twin(slot, pads);
}

/// The kernel of one walking route.
struct walk_form {
  int packet_items = 0; // 0 if it is not compiled
  input_set per_row = 0;
  input_set per_column = 0;
};

struct walk_types {
  const slot_type* operands;
  int inputs;
  int slot_count;
  int sizeless_items;

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr walk_form form_of(route path) const {
    const input_set sides = likely_to_repeat();
    const input_set coordinates = inputs_that_are(repetition::coordinate);
    const input_set all = sides | coordinates;
    // Users list the coordinate along the row last, and so the columns of an outer product.
    const input_set last = last_of(coordinates != 0 ? coordinates : sides);
    const bool has_two = sides != last && sides - last == last_of(sides - last);
    switch (path) {
    case route::per_row_walk:
      return all != 0 ? wide(all, 0) : walk_form{};
    case route::per_column_walk:
      return sides != 0 ? wide(0, sides) : walk_form{};
    case route::mixed_walk:
      return coordinates != 0 || has_two ? wide(all - last, last) : walk_form{};
    case route::walk:
      return wide(0, 0);
    case route::linear: // it has only the width
      return wide(0, 0, most_located_bytes);
    case route::narrow_walk:
      return {narrow_items()};
    default:
      return {1};
    }
  }

private:
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set inputs_that_are(repetition kind) const {
    input_set found = 0;
    for (int k = 0; k < inputs; ++k) {
      found |= operands[k].repeats == kind ? only(k) : 0;
    }
    return found;
  }

  static LOCKSTEP_HOST_DEVICE constexpr input_set last_of(input_set set) {
    while ((set & (set - 1)) != 0) {
      set &= set - 1;
    }
    return set;
  }

  /// Those that the caller names. Or else parameters: they have more bytes than the data, or they
  /// follow narrow data.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set likely_to_repeat() const {
    if (const input_set named = inputs_that_are(repetition::promised); named != 0) {
      return named;
    }
    int narrowest = most_data_bytes;
    int output = 0;
    int arrays = 0;
    for (int k = 0; k < slot_count; ++k) {
      if (operands[k].size > 0 && k < inputs) {
        narrowest = smaller(narrowest, operands[k].size);
        ++arrays;
      } else if (output == 0) {
        output = operands[k].size;
      }
    }
    input_set wider = 0;
    input_set later = 0;
    for (int k = 0, before = 0; k < inputs; before += operands[k++].size > 0 ? 1 : 0) {
      wider |= operands[k].size > larger(narrowest, output) ? only(k) : 0;
      later |= operands[k].size > 0 && before >= (arrays > 5 ? arrays / 2 : 1) ? only(k) : 0;
    }
    return wider != 0 ? wider : arrays > 2 && larger(narrowest, output) < 4 ? later : 0;
  }

  /// The widest output or addressed tensor moves in 16 bytes, or else the narrowest input, as far
  /// as a thread's registers allow. An input that is one value for a packet has no say.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr walk_form
  wide(input_set per_row, input_set per_column, int most_bytes = most_held_bytes) const {
    int pace = 0;
    int narrowest = 16;
    int widest = 0;
    int held_bytes = 0;
    for (int k = 0; k < slot_count; ++k) {
      const slot_type& own = operands[k];
      const bool leads = k >= inputs || (own.is_addressed && own.bundle == 0);
      // A stencil often uses few of its window's elements, and the others are never loaded.
      if (!own.is_padded && (own.bundle > 0 ? own.bundle > most_wide_bundle : own.itemwise)) {
        return {};
      }
      if (own.size > 0 && (per_row & only(k)) == 0) {
        pace = leads ? larger(pace, access_width(own.size) == own.size ? own.size : 16) : pace;
        narrowest = smaller(narrowest, 1 << ceil_log2(own.size));
        widest = larger(widest, own.size);
        held_bytes += k < inputs ? own.size * larger(own.bundle, 1) : 0;
      }
    }
    int items = widest == 0 ? sizeless_items : 16 / (pace > 0 ? pace : narrowest);
    while (items * widest > most_packet_bytes ||
           (items * widest > 16 && items * held_bytes > most_bytes)) {
      items /= 2;
    }
    return {items > 1 ? items : 0, per_row, per_column};
  }

  /// One word of each addressed tensor, and at most one access of each bundle that is a run.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr int narrow_items() const {
    const int most = wide(0, 0).packet_items;
    int items = most;
    for (int k = 0; k < slot_count; ++k) {
      if (const int bytes = operands[k].size * larger(operands[k].bundle, 1);
          operands[k].is_addressed) {
        const bool fills_access = operands[k].bundle > 0 && access_width(bytes) == bytes;
        items = smaller(items, (fills_access ? 16 : 4) / access_width(bytes));
      }
    }
    return items > 1 && items < most ? items : 0;
  }
};

template <int Inputs, class Slots, class... Operands>
LOCKSTEP_HOST_DEVICE constexpr walk_form
walk_form_of(route path, type_list<operand_list<Inputs, Slots, Operands...>>) {
  const slot_type operands[] = {slot_type::of<Operands>()...};
  return walk_types{operands, Inputs, int{sizeof...(Operands)},
                    operand_list<Inputs, Slots, Operands...>::sizeless_packet_items()}
      .form_of(path);
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_FORMS_HPP
