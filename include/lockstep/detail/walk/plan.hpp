// Fills the map of a walk whose course is set.
#ifndef LOCKSTEP_DETAIL_WALK_PLAN_HPP
#define LOCKSTEP_DETAIL_WALK_PLAN_HPP

#include "course.hpp"
#include "tile.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <int K, class Offset>
struct walk_planner {
  const walk_course<K>& course;
  packet_fit<K> fit; // of the box as it was given
  const tuning& measured;
  walk_map<K, Offset>& map;

  /// The kernel has so many `registers`, or 0 if that is not known.
  LOCKSTEP_FRUGAL grid plan(int registers) const {
    LOCKSTEP_EXPECT(fit.space.count > 0 && fit.space.count <= box<K>::narrow_limit,
                    "indices fit 32 bits");
    LOCKSTEP_EXPECT(sizeof(Offset) == 8 || fit.space.is_narrow(), "offsets fit their type");
    map.rounds = course.rounds;
    map.abreast_log2 = ceil_log2(course.abreast);
    map.reach = static_cast<int>(course.extent(course.axis) + course.abreast - 1);
    for (int k = 0; k < K; ++k) {
      map.item_steps.of[k] = static_cast<Offset>(course.space.strides[k][0]);
      map.round_steps.of[k] = step(k, course.axis, course.abreast);
      const bool whole = fit.operands[k].carried && fit.is_whole(k, course.packet_items);
      map.spacings[k] = (course.kept & only(k)) == 0 ? (whole ? spacing::whole : spacing::repeated)
                        : whole                      ? spacing::kept_whole
                                                     : spacing::kept_stepped;
    }
    lay_threads();
    plan_prefetches(registers);
    return {divide_up<int64_t>(map.threads, course.threads), course.threads};
  }

private:
  /// For so many rows along an axis, or packets along the first.
  [[nodiscard]] Offset step(int k, int axis, int64_t rows) const {
    return static_cast<Offset>(course.space.strides[k][axis]) *
           static_cast<Offset>(axis == 0 ? rows * course.packet_items : rows);
  }

  void lay_threads() const {
    int axes = 0;
    map.threads = 1;
    const auto add_axis = [&](int axis, int64_t extent, int64_t rows) {
      if (extent > 1 || axes == 0) {
        table_axis<K + 1, Offset>& own = map.table[axes++];
        for (int k = 0; k < K; ++k) {
          own.step.of[k] = step(k, axis, rows);
        }
        own.step.of[K] = static_cast<Offset>(axis == course.axis ? rows : 0);
        own.extent = divider_for(extent);
        map.threads *= static_cast<uint32_t>(extent);
      }
    };
    const int64_t padded_row = pad_rows();
    const int64_t band = course.abreast * course.rounds;
    for (int axis = 0; axis < course.space.rank; ++axis) {
      if (axis == course.axis && course.rounds > 1) {
        add_axis(axis, course.abreast, 1);
        add_axis(axis, divide_up(course.extent(axis), band), band);
      } else {
        add_axis(axis, axis == 0 ? padded_row : course.extent(axis), 1);
      }
    }
    map.divided_axes = axes - 1;
    map.last_step = map.table[axes - 1].step;
  }

  /// Puts idle threads around long rows of single items, if each warp then stores whole sectors of
  /// the first output. Returns the threads of a row.
  [[nodiscard]] int64_t pad_rows() const {
    const box<K>& space = course.space;
    const int k = smaller(fit.inputs, K - 1);
    const strided_facts& output = fit.operands[k];
    map.width = static_cast<uint32_t>(course.extent(0));
    bool pays = course.packet_items == 1 && (course.axis > 0 || course.rounds == 1) &&
                output.picks == reach::elements && space.strides[k][0] == 1 &&
                space.extents[0] >= measured.min_padded_row_items &&
                space.count < box<K>::narrow_limit / 2;
    for (int axis = 1; axis < space.rank; ++axis) {
      pays = pays && space.strides[k][axis] * output.size % sector_bytes == 0;
    }
    if (!pays) {
      return map.width;
    }
    const auto first = static_cast<int64_t>(output.address / static_cast<uint64_t>(output.size)) +
                       space.origins[k];
    map.lead = static_cast<uint32_t>(first % warp_size);
    return round_up<int64_t>(map.lead + map.width, warp_size);
  }

  /// As many rounds as a multiprocessor's threads may have on their way together. So a kernel with
  /// more registers, and fewer threads, looks further ahead.
  void plan_prefetches(int registers) const {
    int bytes = 0;
    for (int k = 0; k < K; ++k) {
      const strided_facts& operand = fit.operands[k];
      map.streams[k] = streams(k);
      if (map.streams[k] && k < fit.inputs && course.space.strides[k][0] != 0) {
        const bool is_run =
            operand.bundle == 0 || operand.bundled->is_run; // or one element is asked for
        bytes += operand.picks == reach::bits
                     ? divide_up(course.packet_items * operand.bits, 8)
                     : course.packet_items * (is_run ? item_bytes(operand) : operand.size);
      }
    }
    const int resident = multiprocessor_registers / round_up(larger(registers, 32), 8);
    const int ahead = measured.prefetched_walk_bytes / resident / larger(bytes, 1);
    map.prefetch_mask = smaller(1 << floor_log2(larger(ahead, 1)), course.rounds) - 1;
    for (bool& streams : map.streams) {
      streams = streams && ahead > 0;
    }
  }

  /// Whether a track is worth prefetching.
  [[nodiscard]] bool streams(int k) const {
    const box<K>& space = course.space;
    const strided_facts& operand = fit.operands[k];
    if (is_scattered(operand) || operand.picks == reach::indices) {
      return fit.streams(k);
    }
    // A small input stays in L2, where all threads would be asking for the same few lines.
    if (k >= fit.inputs || course.rounds == 1 || space.strides[k][course.axis] == 0 ||
        (fit.repeats(k) &&
         space.count_of(space.varying_axes(k)) * operand.size < measured.cached_input_bytes)) {
      return false;
    }
    // Lines with wide gaps would come whole.
    if (operand.picks == reach::elements && 3 * (space.greatest_offset(k) - space.origins[k]) >
                                                4 * space.count * larger(operand.bundle, 1)) {
      return false;
    }
    // Of shifted views of one tensor, the foremost brings in all.
    const auto first = [](const strided_facts& own) {
      return own.address + (own.is_padded ? static_cast<uint64_t>(own.start * own.size) : 0);
    };
    for (int other = 0; other < fit.inputs; ++other) {
      const uint64_t ahead = first(fit.operands[other]) - first(operand);
      if (ahead > 0 && ahead <= static_cast<uint64_t>(measured.shifted_bytes) &&
          space.has_same_steps(k, other)) {
        return false;
      }
    }
    return true;
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_WALK_PLAN_HPP
