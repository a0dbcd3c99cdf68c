// Fills the tile map of patches.
#ifndef LOCKSTEP_DETAIL_PATCH_PLAN_HPP
#define LOCKSTEP_DETAIL_PATCH_PLAN_HPP

#include "../core/route.hpp"
#include "../shape/packet_fit.hpp"
#include "layout.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K>
class patch_planner {
public:
  patch_planner(const packet_fit<K>& fit, int packet_items, int depth, const tuning& measured)
      : fit_(fit), space_(fit.space), operands_(fit.operands), packet_(packet_items), depth_(depth),
        measured_(measured), leader_(fit.leading_output()) {}

  /// Fills an empty map. There should be `spread` patches. They shrink until shared memory holds
  /// their staged operands. If even the smallest has no room for all, the rest go unstaged, and
  /// items go one by one.
  LOCKSTEP_FRUGAL grid plan(patch_map<K>& map, int64_t spread) const {
    int worth[size_t{K}];
    int narrowest = 16;
    for (int k = 0; k < K; ++k) {
      worth[k] = size_of_carried(k) * (k < fit_.inputs ? measured_.input_run_worth : 16);
      narrowest = worth[k] > 0 ? smaller(narrowest, size_of_carried(k)) : narrowest;
    }
    for (int area = wanted_items(spread);; map = patch_map<K>{}) {
      const bool is_smallest = area <= measured_.min_patch_items;
      patch_frame<K> frame{space_, {space_, worth, area, 128 / narrowest}, packet_};
      form_lines(map, frame);
      if (frame.sheared && !is_smallest) {
        overlap_patches(map, frame);
      }
      set_edge_guard(map, frame);
      int local_steps[size_t{K}][axis_room] = {};
      const int bytes = stage_operands(map, frame, local_steps);
      const bool fits = bytes <= patch_staging_bytes && map.beyond >> head_shift == 0;
      if (fits || is_smallest) {
        measure_lines(map, frame, fits || packet_ == 1);
        count_lines(map, frame, local_steps);
        LOCKSTEP_EXPECT(map.beyond >> head_shift == 0,
                        "the edge guard's fields stay below its heads");
        LOCKSTEP_EXPECT(frame.shape.items <= 1 << 16, "small divisors are exact within a patch");
        return {count_patches(map, frame), measured_.block_threads};
      }
      const int64_t room =
          int64_t{frame.shape.items} * (patch_staging_bytes - 1024) / larger(bytes, 1);
      area = static_cast<int>(smaller<int64_t>(area - area / 16, room + 1));
    }
  }

private:
  [[nodiscard]] int size_of_carried(int k) const {
    return operands_[k].carried ? operands_[k].size : 0;
  }

  [[nodiscard]] LOCKSTEP_FRUGAL int wanted_items(int64_t spread) const {
    // In bytes of an item.
    int crossing[2] = {}; // inputs and outputs
    int widest_output = 1;
    int streaming = 0;
    int gapped = 0;
    for (int k = 0; k < K; ++k) {
      const int size = size_of_carried(k);
      crossing[k < fit_.inputs ? 0 : 1] +=
          fit_.items_in_order(k) < measured_.patch_bytes / larger(size, 1) ? size : 0;
      if (k < fit_.inputs) {
        streaming += fit_.streams(k) ? size : 0;
      } else {
        widest_output = larger(widest_output, size);
        gapped += fit_.splits_sectors(k) ? 2 * size : 0;
      }
    }
    const int prefetched = larger((crossing[0] > 0 ? 0 : streaming) + gapped, 1);
    int items = smaller(measured_.patch_bytes / larger(crossing[0] + crossing[1], widest_output),
                        measured_.prefetched_patch_bytes / prefetched);
    while (items > 2 * measured_.min_patch_items && space_.count / items < spread) {
      items /= 2;
    }
    return larger(items, 1);
  }

  void set_edge_guard(patch_map<K>& map, patch_frame<K>& frame) const {
    uint32_t lowest = 1;
    for (int axis = 0; axis < space_.rank; ++axis) {
      if (frame.shape.lack(axis) > 0) {
        const uint32_t top = lowest << ceil_log2(frame.shape.extents[axis]);
        frame.guard_steps[axis] = lowest;
        frame.guard_fields[axis] = top - lowest;
        map.edge_guard += top - low_word(frame.shape.extents[axis]) * lowest;
        map.beyond |= top;
        lowest = 2 * top;
      }
    }
  }

  /// Whether a line goes on along this axis. That spares it singles, but bends other operands.
  [[nodiscard]] bool extends_line(const patch_frame<K>& frame, int axis) const {
    const int items = frame.line_items;
    const bool continues = leader_ >= 0 && space_.strides[leader_][axis] == items;
    return frame.shape.is_whole(axis - 1) && frame.shape.extents[axis] > 1 &&
           items < packet_ * (!continues             ? 2
                              : items % packet_ == 0 ? measured_.even_line_packets
                                                     : measured_.odd_line_packets);
  }

  LOCKSTEP_FRUGAL void form_lines(patch_map<K>& map, patch_frame<K>& frame) const {
    int axis = 0;
    do {
      offsets<K> steps{};
      for (int k = 0; k < K; ++k) {
        steps.of[k] = low_word(space_.strides[k][axis]);
      }
      map.along.append(frame.shape.extents[axis], steps);
      frame.line_items = map.along.count;
      ++axis;
    } while (axis < space_.rank && extends_line(frame, axis));
    frame.line_rank = axis;

    for (int k = 0; k < K; ++k) {
      for (int b = 0; b < map.along.bend_count; ++b) {
        map.bend_counts[k] = map.along.bends[b].jump.of[k] != 0 ? b + 1 : map.bend_counts[k];
      }
      map.even_step.of[k] = map.bend_counts[k] > 0 ? map.uneven : map.along.step.of[k];
    }
    if (leader_ >= 0 && map.even_step.of[leader_] == 1) {
      frame.sheared = !is_aligned(frame, leader_, -1);
    }
    if (frame.sheared) {
      map.edge_guard = low_word(-first_element(leader_)) << head_shift;
      map.head_mask = packet_ - 1;
    }
  }

  /// Spares long lines the singles at each cut. Staged outputs rule it out: they are written whole.
  LOCKSTEP_FRUGAL void overlap_patches(patch_map<K>& map, patch_frame<K>& frame) const {
    const int axis = frame.line_rank - 1;
    const int inner = frame.line_items / frame.shape.extents[axis];
    const int patches = frame.shape.patches_along(axis);
    const int boundary = patches < measured_.sector_patches
                             ? packet_
                             : larger(packet_, sector_bytes / operands_[leader_].size);
    const int grain = boundary / smaller(inner & -inner, boundary);
    const int apart = frame.shape.extents[axis] / grain * grain;
    const int common = divide_up(boundary - 1, inner);
    map.overlaps = apart >= measured_.overlap_ratio * common &&
                   patches >= measured_.min_overlapping_patches && space_.is_narrow();
    for (int k = fit_.inputs; k < K; ++k) {
      map.overlaps = map.overlaps && !wants_staging(map, frame, k);
    }
    if (map.overlaps) {
      map.head_mask = boundary - 1;
      frame.shape.overlap(axis, apart, common);
      frame.line_items = inner * (apart + common);
    }
  }

  /// Of `items`, the first `owned` may start a packet.
  [[nodiscard]] patch_line line_of(int items, int owned, int most_head, bool has_packets) const {
    patch_line line;
    line.items = items;
    line.packets = has_packets ? owned / packet_ : 0;
    const int parts =
        packet_ == 16 ? larger(line.packets / (depth_ * measured_.line_threads), 1) : 1;
    // An odd number would have two stores share a sector.
    line.abreast = small_divisor::of(
        round_up(divide_up(line.packets, depth_ * parts), line.packets >= 16 ? 2 : 1));
    line.threads = parts * line.abreast.value;
    // A head and a tail together are whole packets longer than this.
    const int rest = items % packet_;
    const int singles = rest + (most_head + packet_ - 1 - rest) / packet_ * packet_;
    line.singles = small_divisor::of(has_packets ? smaller(singles, items) : items);
    return line;
  }

  LOCKSTEP_FRUGAL void measure_lines(patch_map<K>& map, const patch_frame<K>& frame,
                                     bool has_packets) const {
    const int last = frame.line_rank - 1;
    const int inner = frame.line_items / frame.shape.extents[last];
    const int last_items = frame.line_items - inner * frame.shape.lack(last);
    map.lines_of[0] =
        line_of(frame.line_items, inner * frame.shape.step(last), map.head_mask, has_packets);
    map.last_along_line = low_word(frame.shape.patches_along(last) - 1);
    map.lines_of[1] = line_of(last_items, last_items, map.head_mask, has_packets);
  }

  [[nodiscard]] int64_t first_element(int k) const {
    return static_cast<int64_t>(operands_[k].address / static_cast<uint64_t>(operands_[k].size) %
                                32) +
           space_.origins[k];
  }

  /// Whether every line starts at a packet's boundary in operand k, or as in operand `other`.
  [[nodiscard]] bool is_aligned(const patch_frame<K>& frame, int k, int other) const {
    int64_t bits = first_element(k) - (other < 0 ? 0 : first_element(other));
    for (int axis = 0; axis < space_.rank; ++axis) {
      const int apart = axis < frame.line_rank ? frame.shape.step(axis) : 1;
      const int64_t stride =
          space_.strides[k][axis] - (other < 0 ? 0 : space_.strides[other][axis]);
      bits |= apart < space_.extents[axis] ? stride * apart : 0;
    }
    return bits % packet_ == 0;
  }

  /// Unless each packet takes one access.
  [[nodiscard]] bool wants_staging(const patch_map<K>& map, const patch_frame<K>& frame,
                                   int k) const {
    const strided_facts& operand = operands_[k];
    const uint32_t step = map.even_step.of[k];
    if (!operand.carried || frame.line_items == 1 || (k < fit_.inputs && step == 0)) {
      return false;
    }
    return step != 1 || !is_aligned(frame, k, frame.sheared ? leader_ : -1) ||
           (packet_ > 1 && operand.address % static_cast<uint64_t>(operand.size) != 0);
  }

  /// Returns the bytes that all of them would take.
  LOCKSTEP_FRUGAL int stage_operands(patch_map<K>& map, const patch_frame<K>& frame,
                                     int (*local_steps)[axis_room]) const {
    int wanted = 0;
    bool fetches = false;
    int used = 0;
    for (int k = 0; k < K; ++k) {
      map.staging[k].found = map.even_step.of[k] == 0 && k < fit_.inputs ? patch_staging::constant
                                                                         : patch_staging::whole;
      if (wants_staging(map, frame, k)) {
        const patch_layout<K> layout(frame, k, operands_[k], k < fit_.inputs, used, measured_);
        if (used + layout.bytes <= patch_staging_bytes) {
          map.staging[k] = layout.plan;
          ::memcpy(local_steps[k], layout.steps, sizeof layout.steps);
          used += layout.bytes;
          fetches = fetches || k < fit_.inputs;
        }
        wanted += layout.bytes;
      }
    }
    // Beside a staged input, a prefetch would only delay its copy.
    for (int k = 0; k < K; ++k) {
      map.streams[k] = k < fit_.inputs ? !fetches && !map.staging[k].is_staged() && fit_.streams(k)
                                       : fit_.splits_sectors(k);
    }
    return wanted;
  }

  [[nodiscard]] uint32_t head_step(const patch_frame<K>& frame, int axis, int items) const {
    return frame.sheared ? low_word(-space_.strides[leader_][axis] * items) << head_shift : 0;
  }

  /// Neighbouring lines are neighbours in the first staged operand too, so that a warp that works
  /// several meets different banks.
  LOCKSTEP_FRUGAL void count_lines(patch_map<K>& map, const patch_frame<K>& frame,
                                   const int (*local_steps)[axis_room]) const {
    int guide = 0;
    while (guide < K - 1 && !map.staging[guide].is_staged()) {
      ++guide;
    }
    for (unsigned axes = frame.shape.long_axes() & ~0U << frame.line_rank; axes != 0;) {
      const int fastest = space_.fastest_axis(guide, axes);
      const int axis = fastest >= 0 ? fastest : floor_log2(static_cast<int>(axes));
      axes &= ~(1U << axis);
      offsets<2 * K + 1> steps{};
      for (int k = 0; k < K; ++k) {
        steps.of[k] = low_word(space_.strides[k][axis]);
        steps.of[K + k] = low_word(local_steps[k][axis]);
      }
      steps.of[2 * K] = frame.guard_steps[axis] + head_step(frame, axis, 1);
      map.across.append(frame.shape.extents[axis], steps);
    }
    map.line_count = small_divisor::of(map.across.count);
    map.depth = depth_;
  }

  /// Patches that share lines of memory should run at about the same time, so the axes that cut
  /// runs come first.
  LOCKSTEP_FRUGAL int64_t count_patches(patch_map<K>& map, const patch_frame<K>& frame) const {
    int order[axis_room];
    for (const bool cuts_runs : {true, false}) {
      for (int axis = 0; axis < space_.rank; ++axis) {
        if (!frame.shape.is_whole(axis) && (frame.shape.extents[axis] > 1) == cuts_runs) {
          order[map.rank++] = axis;
        }
      }
    }
    int64_t patches = 1;
    map.line_axis = -1;
    for (int a = 0; a < map.rank; ++a) {
      const int axis = order[a];
      const int extent = frame.shape.step(axis);
      map.line_axis = axis == frame.line_rank - 1 ? a : map.line_axis;
      auto& outer = map.axes[a];
      outer.patches = divider_for(frame.shape.patches_along(axis));
      outer.head_step = head_step(frame, axis, extent);
      outer.last_lacks = low_word(frame.shape.lack(axis)) * frame.guard_steps[axis];
      for (int k = 0; k < K; ++k) {
        outer.step.of[k] = space_.strides[k][axis] * extent;
      }
      patches *= frame.shape.patches_along(axis);
    }
    return patches;
  }

  packet_fit<K> fit_;
  const box<K>& space_;
  const strided_facts* operands_;
  int packet_;
  int depth_; // packets of one line that a thread works together
  const tuning& measured_;
  int leader_; // the output that packets are aligned for, or -1
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_PATCH_PLAN_HPP
