// Lays one operand's part of a patch out in shared memory.
#ifndef LOCKSTEP_DETAIL_PATCH_LAYOUT_HPP
#define LOCKSTEP_DETAIL_PATCH_LAYOUT_HPP

#include "mover.hpp"
#include "shape.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the plan has settled before it stages operands.
template <int K>
struct patch_frame {
  const box<K>& space;
  patch_shape<K> shape;
  int packet_items;
  int line_rank = 1; // the axes that form a line
  int line_items = 1;
  bool sheared = false; // whether some lines have items before their first packet
  uint32_t guard_steps[axis_room] = {};
  uint32_t guard_fields[axis_room] = {};
};

template <int K>
class patch_layout {
public:
  patch_staging plan;
  int steps[axis_room] = {}; // in bytes of shared memory
  int bytes = 0;

  /// For operand k, from byte `start` on.
  LOCKSTEP_FRUGAL patch_layout(const patch_frame<K>& frame, int k, const operand_facts& operand,
                               bool is_input, int start, const tuning& measured)
      : frame_(frame), strides_(frame.space.strides[k]), size_(operand.size) {
    const unsigned varying = frame.space.varying_axes(k) & frame.shape.long_axes();
    const unsigned run = lay_run(k, varying, measured);
    plan.start = start;
    plan.ragged = plan.item_step == 0 && is_ragged(k, operand, run);
    const bool roomy = is_input && plan.ragged && find_room(k);
    if (operand.address % static_cast<uint64_t>(size_) == 0) { // or a gap would part an element
      spread_run(run);
    }
    lay_runs(varying & ~run, plan.run_bytes + (roomy ? 15 : 0));
    const int units = plan.item_step != 0 ? plan.run_bytes / size_
                                          : divide_up(plan.run_bytes + (roomy ? 15 : 0), 16);
    // A warp reads a run in as few requests as it can: L2 is the limit of most patches. Within
    // that, a thread has as few runs to find as it can.
    const int copiers =
        larger(warp_size, measured.block_threads / plan.runs.count / warp_size * warp_size);
    plan.copiers = small_divisor::of(plan.item_step != 0   ? divide_up(units, measured.copier_items)
                                     : units < copiers + 4 ? units
                                                           : copiers);
    lay_table();
  }

private:
  [[nodiscard]] int extent(int axis) const { return frame_.shape.extents[axis]; }

  /// A run is the fastest axes while they continue each other. If that is short and the operand has
  /// gaps, it is one longer axis, which is copied by items. Returns its axes.
  LOCKSTEP_FRUGAL unsigned lay_run(int k, unsigned axes, const tuning& measured) {
    unsigned run = 0;
    int items = 1;
    int last = -1;
    for (int axis = frame_.space.fastest_axis(k, axes);
         axis >= 0 && absolute(strides_[axis]) == items &&
         (last < 0 || frame_.shape.is_whole(last)) &&
         !(collides(axis, items * size_ * steps_apart(axis)) &&
           items * size_ >= measured.min_run_bytes);
         axis = frame_.space.fastest_axis(k, axes & ~run)) {
      run |= 1U << axis;
      items *= extent(axis);
      last = axis;
    }
    unsigned rest = axes;
    int axis = frame_.space.fastest_axis(k, rest);
    while (axis >= 0 && extent(axis) < measured.min_run_items) {
      axis = frame_.space.fastest_axis(k, rest &= ~(1U << axis));
    }
    if (items < measured.min_run_items && items * size_ < 16 && axis >= 0 &&
        absolute(strides_[axis]) < 1 << 20) {
      plan.item_step = static_cast<int>(strides_[axis]) * size_;
      steps[axis] = size_;
      run = 1U << axis;
      items = extent(axis);
      last = axis;
    }
    for (axis = 0; axis < frame_.space.rank && plan.item_step == 0; ++axis) {
      steps[axis] = (run >> axis & 1) != 0 ? static_cast<int>(strides_[axis]) * size_ : 0;
      plan.corner -= smaller(steps[axis], 0) * (extent(axis) - 1);
    }
    plan.run_bytes = items * size_;
    if (last >= 0) {
      plan.cut_field = frame_.guard_fields[last];
      plan.cut_bytes = frame_.shape.lack(last) * (plan.run_bytes / extent(last));
      plan.cut_skips = steps[last] < 0 ? plan.cut_bytes : 0;
    }
    return run;
  }

  /// Whether neighbouring threads crowd a few banks, if they lie so many bytes apart on this axis.
  [[nodiscard]] bool collides(int axis, int apart) const {
    return axis < frame_.line_rank && apart % 32 == 0 && extent(axis) > steps_apart(axis) &&
           frame_.packet_items > 1;
  }

  /// Along an axis of the line, from a thread's packet to one of its neighbours'.
  [[nodiscard]] int steps_apart(int axis) const {
    int inner = 1;
    for (int before = 0; before < axis; ++before) {
      inner *= extent(before);
    }
    return frame_.packet_items / smaller(inner & -inner, frame_.packet_items);
  }

  /// For a run that goes along the line in long steps.
  LOCKSTEP_FRUGAL void spread_run(unsigned run) {
    for (int axis = frame_.line_rank - 1; axis >= 0; --axis) {
      const int apart = larger(steps[axis], -steps[axis]) * steps_apart(axis);
      if ((run >> axis & 1) != 0 && collides(axis, apart) &&
          (frame_.packet_items < 16 || apart % 64 == 0)) {
        plan.spread_log2 = larger(floor_log2(apart & -apart), 7);
      }
    }
  }

  [[nodiscard]] bool is_ragged(int k, const operand_facts& operand, unsigned run) const {
    auto bits =
        static_cast<int64_t>(operand.address & 15) + frame_.space.origins[k] * size_ - plan.corner;
    bits |= plan.run_bytes | plan.cut_bytes;
    for (int axis = 0; axis < frame_.space.rank; ++axis) {
      const int apart = (run >> axis & 1) != 0 ? frame_.shape.step(axis) : 1;
      bits |= apart < frame_.space.extents[axis] ? strides_[axis] * apart * size_ : 0;
    }
    return (bits & 15) != 0;
  }

  /// In an operand without gaps, only patches near its two ends have to mind a run's ends.
  LOCKSTEP_FRUGAL bool find_room(int k) {
    if (!frame_.space.is_gapless(k)) {
      return false;
    }
    plan.roomy_from = divide_up(15, size_);
    plan.roomy_to = -plan.roomy_from;
    for (int axis = 0; axis < frame_.space.rank; ++axis) {
      const int64_t travel = strides_[axis] * (frame_.space.extents[axis] - extent(axis));
      (travel < 0 ? plan.roomy_from : plan.roomy_to) += travel;
    }
    return true;
  }

  /// Each run starts at the same place within 16 bytes as in global memory. Those that one line
  /// meets are neighbours, and numbered.
  LOCKSTEP_FRUGAL void lay_runs(unsigned axes, int run_room) {
    bytes = run_room;
    int numbered = 1;
    int run_items = 1; // of a line, in one run
    for (int axis = 0; axis < frame_.space.rank; ++axis) {
      const bool in_line = axis < frame_.line_rank;
      int number_step = 0;
      if ((axes >> axis & 1) != 0) {
        steps[axis] = bytes + static_cast<int>((strides_[axis] * size_ - bytes) & 15);
        if (in_line && numbered == 1) {
          spread_over_banks(axis, run_items);
        }
        number_step = in_line ? stl::exchange(numbered, numbered * extent(axis)) : 0;
        bytes = steps[axis] * extent(axis);
        plan.runs.append(extent(axis), {{low_word(steps[axis]), low_word(number_step),
                                         low_word(strides_[axis]), frame_.guard_steps[axis]}});
      }
      if (in_line) {
        plan.along.append(extent(axis), {{low_word(steps[axis]), low_word(number_step)}});
        run_items *= extent(axis);
        last_number_step_ = number_step;
      }
      bytes += axis + 1 == frame_.line_rank ? 16 * ((numbered - 1) >> plan.skew_log2) : 0;
    }
    bytes += 15 + 15 + 4;
    bytes = round_up(bytes + ((plan.start + bytes) >> plan.spread_log2) * 16, 16);
  }

  /// Neighbouring threads should lie an odd number of 16-byte units apart.
  void spread_over_banks(int axis, int run_items) {
    const int apart = steps_apart(axis);
    if ((apart == 1 || frame_.packet_items % run_items != 0) && steps[axis] % 32 == 0) {
      steps[axis] += 16;
    }
    if (steps[axis] * apart % 32 == 0) {
      plan.skew_log2 = ceil_log2(apart);
    }
  }

  LOCKSTEP_FRUGAL void lay_table() {
    const int packet = frame_.packet_items;
    const bool skews = plan.skew_log2 < 31;
    bool in_rows = !frame_.sheared || (plan.along.bend_count == 0 && !skews); // each packet is
    for (int b = 0; b < plan.along.bend_count; ++b) {
      in_rows = in_rows && plan.along.bends[b].period.value % packet == 0;
    }
    const bool straight = plan.along.step.of[patch_staging::local] == low_word(size_);
    plan.found = plan.spread_log2 < 31 ? patch_staging::spread_out
                 : in_rows && straight ? patch_staging::straight
                 : packet == 1 || (in_rows && plan.along.bend_count == 0) ? patch_staging::even
                                                                          : patch_staging::tabled;
    if (plan.found < patch_staging::tabled) {
      return;
    }
    // After whole steps of the line's last axis, and whole skews, the offsets repeat.
    int period = frame_.line_items / extent(frame_.line_rank - 1);
    for (int number = last_number_step_; skews && number % (1 << plan.skew_log2) != 0;
         number *= 2) {
      period *= 2;
    }
    plan.period = small_divisor::of(smaller(period, frame_.line_items));
    plan.period_bytes = static_cast<int>(
        plan.along.offset_at(patch_staging::local, period) +
        16 * (plan.along.offset_at(patch_staging::number, period) >> plan.skew_log2));
    plan.table = plan.start + bytes;
    plan.table_entries = divide_up(plan.period.value, packet) * 2 * packet;
    bytes += round_up(divide_up(plan.period.value, packet) * table_row_entries(packet) * 2, 16);
  }

  const patch_frame<K>& frame_;
  const int64_t* strides_;
  int size_;
  int last_number_step_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_LAYOUT_HPP
