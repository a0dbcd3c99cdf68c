// What the kernels for rows take for granted about each input. As for walks, that is guessed from
// the types and checked by the planner.
#ifndef LOCKSTEP_DETAIL_ROWS_FORMS_HPP
#define LOCKSTEP_DETAIL_ROWS_FORMS_HPP

#include "../reduce/reductions.hpp"
#include "../walk/forms.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// The kernel of one route for rows.
struct row_form {
  int packet_items = 0;  // 0 if it is not compiled
  int packets = 0;       // that a thread keeps in registers
  input_set per_row = 0; // inputs that are one value for a row
  input_set tested = 0;  // tensors that may be
  input_set runs = 0;    // the operands whose offsets count up along a packet
};

/// What the types of a call say, and its checks.
struct row_types {
  int inputs;
  int packet_items; // unless it walks
  int passes;
  int summary_bytes; // of a total: for any pass, and for all reductions of each scope
  int whole_bytes;
  int each_bytes;
  bool rereads; // whether it has no other kernel
  row_form guessed;
  row_form walked;
  row_form items;
  row_form guessed_regular;
  row_form regular;
  input_set updated; // by `per_row` outputs
};

struct row_slots {
  const slot_type* operands;
  int inputs;
  int slot_count;
  int sizeless_items;
  int total_bytes; // of the view targets

  /// The arrays that a `per_row` output may be.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set updatable() const {
    input_set found = 0;
    for (int k = 0; k < inputs; ++k) {
      for (int m = inputs; m < slot_count && is_array(k); ++m) {
        found |= operands[m].per_row_bytes == operands[k].size ? only(k) : 0;
      }
    }
    return found;
  }

  /// The last coordinate, if there is one.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set likely_column() const {
    input_set last = 0;
    for (int k = 0; k < inputs; ++k) {
      last = operands[k].repeats == repetition::coordinate ? only(k) : last;
    }
    return last;
  }

  /// Those that the caller names, the arrays with wider elements than the data, and the coordinates
  /// before the last. If there are none, the call may widen its first input, such as logits.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set likely_per_row() const {
    input_set named = 0;
    input_set coordinates = 0;
    for (int k = 0; k < inputs; ++k) {
      named |= operands[k].repeats == repetition::promised ? only(k) : 0;
      coordinates |= operands[k].repeats == repetition::coordinate ? only(k) : 0;
    }
    const input_set found =
        (named != 0 ? named : arrays_wider_than(widest_output())) | (coordinates - likely_column());
    return found != 0 ? found : arrays_wider_than(larger(operands[0].size, 2));
  }

  /// All arrays but the first of the narrowest, which is taken for the data. In a walk, taken views
  /// count too.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set tested_beside(input_set per_row,
                                                                       bool walks) const {
    input_set arrays = 0;
    input_set data = 0;
    for (int k = 0; k < inputs; ++k) {
      const bool counts = is_array(k) || (walks && operands[k].size > 0 && operands[k].bundle == 0);
      const input_set own = counts ? only(k) & ~per_row : 0;
      arrays |= own;
      data = data == 0 && operands[k].size == narrowest_input(per_row) ? own : data;
    }
    return arrays - data;
  }

  /// The widest output moves in 16 bytes, or the narrowest input if that is wider. A bundle that
  /// fills an access is a packet by itself. With `planes`, the packet of any other is a run for
  /// each of its elements.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr row_form walk(input_set per_row,
                                                             bool planes = false) const {
    int widest = 0;
    int held_bytes = total_bytes;
    input_set runs = 0;
    for (int k = 0; k < slot_count; ++k) {
      const slot_type& own = operands[k];
      if ((per_row & only(k)) != 0) {
        continue;
      }
      if (own.itemwise && own.bundle == 0 && !own.is_padded) {
        return {};
      }
      runs |= (own.size > 0 && (own.bundle == 0 || planes)) || own.follows_items ? only(k) : 0;
      widest = larger(widest, bytes_of(k) >= 16 ? most_packet_bytes : bytes_of(k));
      held_bytes += k >= inputs ? 0 : own.repeats == repetition::coordinate ? 4 : bytes_of(k);
    }
    const int pace = larger(narrowest_input(per_row), widest_output());
    int items = widest == 0 ? sizeless_items : access_width(pace) == pace ? 16 / pace : 1;
    while (items > 1 &&
           (items * widest > most_packet_bytes || items * held_bytes > most_walked_packet_bytes)) {
      items /= 2;
    }
    return {items, walked_row_packets(items * held_bytes), per_row, tested_beside(per_row, true),
            runs};
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr row_form regular(int items,
                                                                input_set per_row) const {
    return {items > 1 ? items : 0, 0, per_row, tested_beside(per_row, false), likely_column()};
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr bool has_bundles() const {
    bool found = false;
    for (int k = 0; k < slot_count; ++k) {
      found = found || operands[k].bundle > 0;
    }
    return found;
  }

private:
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr bool is_array(int k) const {
    return operands[k].size > 0 && !operands[k].is_addressed;
  }

  /// And wider than the narrowest input.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr input_set arrays_wider_than(int size) const {
    const int data = larger(narrowest_input(0), size);
    input_set found = 0;
    for (int k = 0; k < inputs && !has_bundles(); ++k) {
      found |= is_array(k) && operands[k].size > data ? only(k) : 0;
    }
    return found;
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr int bytes_of(int k) const {
    return operands[k].size * larger(operands[k].bundle, 1);
  }

  /// 0 if there is none.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr int narrowest_input(input_set without) const {
    int size = 0;
    for (int k = 0; k < inputs; ++k) {
      const int own = (without & only(k)) != 0 ? 0 : operands[k].size;
      size = size == 0 || (own > 0 && own < size) ? own : size;
    }
    return size;
  }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE constexpr int widest_output() const {
    int size = 0;
    for (int k = inputs; k < slot_count; ++k) {
      size = larger(size, operands[k].size);
    }
    return size;
  }
};

/// `items` is the width of a packet on the routes that do not walk.
template <int Inputs, class Slots, class... Operands>
LOCKSTEP_HOST_DEVICE constexpr row_form
row_form_of(route path, int items, type_list<operand_list<Inputs, Slots, Operands...>>) {
  using list = operand_list<Inputs, Slots, Operands...>;
  const slot_type operands[] = {slot_type::of<Operands>()...};
  const row_slots all{operands, Inputs, list::slot_count, list::sizeless_packet_items(),
                      eaches_of<list>::total_bytes};
  const input_set guess = all.likely_per_row();
  switch (path) {
  case route::walked_rows:
    return all.walk(0);
  case route::guessed_rows:
    if (const bool planes = all.has_bundles() && all.walk(guess).packet_items > 1;
        planes || guess != 0) {
      row_form form = all.walk(guess, planes);
      form.runs |= all.likely_column();
      return form;
    }
    return {};
  case route::item_rows:
    return all.total_bytes > 0 && all.walk(0).packet_items > 1
               ? row_form{1, walked_row_items(all.walk(0).packet_items)}
               : row_form{};
  case route::regular_rows:
    return all.regular(items, 0);
  case route::guessed_regular_rows:
    return guess != 0 ? all.regular(items, guess) : row_form{};
  default: // what is updated has to be read once, ahead of the passes
    return {items, 0, 0, all.updatable()};
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_FORMS_HPP
