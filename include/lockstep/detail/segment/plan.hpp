// Chooses the route of a call with segments, and its shares. It knows the count of segments and the
// extent of their axis, and nothing of their lengths.
#ifndef LOCKSTEP_DETAIL_SEGMENT_PLAN_HPP
#define LOCKSTEP_DETAIL_SEGMENT_PLAN_HPP

#include "../reduce/scratch.hpp"
#include "../shape/packet_fit.hpp"
#include "box.hpp"
#include "finish.hpp"
#include "schedule.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the types of a call's operands settle.
struct segment_forms {
  int window_items;  // 0 in a compact call
  int scanned_items; // in a packet
  int (*regular_step)(int track);
  int walked_items;
  int whole_bytes;
  int each_bytes;
  int cell_bytes;
};

/// Of a multiprocessor, as far as they are known.
struct block_needs {
  int registers; // for each thread
  int shared_bytes;
};

template <class Offset, int K>
offset_list<Offset> offsets_of(const segmented_box<K>& cut, fault_log& faults) {
  constexpr int bits = smaller(8 * size_of<Offset> - (stl::is_signed_v<Offset> ? 1 : 0), 63);
  return {reinterpret_cast<const Offset*>(cut.parts.offsets.address),
          cut.parts.count,
          static_cast<typename offset_list<Offset>::position>(
              smaller(cut.length, largest_count >> (63 - bits))),
          cut.length,
          {&faults, cut.owner}};
}

template <int K, class Offset>
class segment_planner {
public:
  tiling<segment_map<K, Offset>> plan{};

  LOCKSTEP_FRUGAL segment_planner(const segmented_box<K>& cut, roster<strided_facts> operands,
                                  const offset_list<Offset>& bounds, const segment_forms& forms,
                                  const device_facts& device)
      : cut_(cut), operands_(operands), forms_(forms), measured_(tuning_for(device)),
        multiprocessors_(static_cast<uint64_t>(device.multiprocessors)) {
    plan.path = suits_windows()   ? route::scanned_segments
                : suits_packets() ? route::walked_segments
                                  : route::item_segments;
    segment_map<K, Offset>& map = plan.map;
    map.bounds = bounds;
    map.weight = static_cast<uint64_t>(scans() ? measured_.scanned_end_items : 1);
    map.column_axes.count = static_cast<uint64_t>(cut.column_box.count);
    map.column_axes.rank = cut.column_box.rank;
    map.units = wide_divider{
        map.column_axes.count /
        static_cast<uint64_t>(plan.path == route::walked_segments ? forms.walked_items : 1)};
    for (int axis = 0; axis < cut.column_box.rank; ++axis) {
      map.column_axes.axes[axis].extent =
          wide_divider{static_cast<uint64_t>(cut.column_box.extents[axis])};
      for (int k = 0; k < K; ++k) {
        map.column_axes.axes[axis].step.of[k] =
            static_cast<uint64_t>(cut.column_box.strides[k][axis]);
      }
    }
    for (int k = 0; k < K; ++k) {
      map.item_steps.of[k] = static_cast<uint64_t>(cut.item_steps[k]);
      map.segment_steps.of[k] = static_cast<uint64_t>(cut.segment_steps[k]);
    }
    if (scans() && cut.length > 0) {
      align_windows();
    }
    plan_search();
  }

  /// Deals out the shares, for a kernel with these `needs`. Returns the bytes of scratch that they
  /// take, which are at most `room`.
  LOCKSTEP_FRUGAL int64_t share_out(int64_t room, block_needs needs) {
    segment_map<K, Offset>& map = plan.map;
    const uint64_t places =
        static_cast<uint64_t>(cut_.length) + map.weight * static_cast<uint64_t>(cut_.parts.count);
    const uint64_t fewest = divide_up(places, map.most_share_places);
    uint64_t shares = larger(wanted_shares(places, needs), fewest);

    const int64_t whole_room = room / 32 * 16;
    const int64_t whole_blocks =
        forms_.whole_bytes == 0
            ? max_blocks
            : larger<int64_t>(
                  smaller<int64_t>(whole_room / forms_.whole_bytes, measured_.most_partials), 1);
    whole_bytes_ = whole_blocks == 1 ? 0 : round_up<int64_t>(whole_blocks * forms_.whole_bytes, 16);
    // With too little room, the shares take whole segments.
    const uint64_t fitting = shares_within(room - whole_bytes_);
    cuts_ = forms_.each_bytes > 0 && shares > 1 &&
            fitting >=
                larger(larger<uint64_t>(shares / static_cast<uint64_t>(measured_.share_thrift), 2),
                       fewest);
    shares = cuts_ ? smaller(shares, fitting) : shares;
    map.shares = wide_divider{shares};
    map.uncut_items = forms_.each_bytes == 0 || (cuts_ && scans()) ? 0
                      : cuts_ ? places / shares / static_cast<uint64_t>(measured_.uncut_parts)
                              : ~uint64_t{0};
    map.jobs = divide_up<uint64_t>(shares * map.units.divisor(), scans() ? 1 : segment_threads);
    map.plan.blocks = static_cast<int>(smaller(map.jobs, static_cast<uint64_t>(whole_blocks)));
    plan.dims = {map.plan.blocks, segment_threads};
    whole_bytes_ = round_up<int64_t>(map.plan.whole_partials() * forms_.whole_bytes, 16);
    const int64_t bytes = whole_bytes_ + (cuts_ ? 2 * partial_bytes() + seam_bytes() : 0);
    LOCKSTEP_EXPECT(bytes <= larger<int64_t>(room, 0), "the partials fit the room");
    return bytes;
  }

  template <class Scratch>
  void place(const Scratch& scratch) {
    plan.map.plan.whole.partials = scratch.at(0);
    if (cuts_) {
      plan.map.cuts = {reinterpret_cast<seam*>(scratch.at(whole_bytes_ + 2 * partial_bytes())),
                       scratch.at(whole_bytes_), scratch.at(whole_bytes_ + partial_bytes())};
    }
  }

  /// The grid is empty if no segment is cut.
  [[nodiscard]] tiling<seam_map<K>> seams() const {
    const segment_map<K, Offset>& map = plan.map;
    if (!cuts_) {
      return {};
    }
    const auto shares = static_cast<int64_t>(map.shares.divisor());
    const int64_t runs = divide_up<int64_t>(cut_.column_box.count, seam_run(forms_.each_bytes));
    const int width_log2 = ceil_log2(smaller<int64_t>(runs, most_seam_width));
    const int64_t slices = divide_up(runs, int64_t{1} << width_log2);
    return {
        route::finishing,
        {slices * divide_up<int64_t>(shares, finishing_threads >> width_log2), finishing_threads},
        {map.cuts, shares, width_log2, divider_for(slices), map.segment_steps, map.column_axes}};
  }

private:
  [[nodiscard]] bool scans() const { return plan.path == route::scanned_segments; }

  [[nodiscard]] int warp_items() const {
    return forms_.window_items / (segment_threads / warp_size);
  }

  [[nodiscard]] uint64_t first_of(int k) const {
    return operands_[k].address +
           static_cast<uint64_t>(cut_.column_box.origins[k] * operands_[k].size);
  }

  /// A block for each column has to pay, and a window's offsets have 32 bits.
  [[nodiscard]] bool suits_windows() const {
    bool suits = forms_.window_items > 0 &&
                 (cut_.runs_along || cut_.column_box.count <= measured_.few_columns) &&
                 (cut_.column_box.count == 1 || cut_.length >= measured_.min_scanned_items);
    bool stores_items = false;
    for (int k = 0; k < K; ++k) {
      const int64_t step = cut_.item_steps[k];
      suits = suits && absolute(step) <= box<K>::narrow_limit / forms_.window_items;
      stores_items = stores_items || (step != 0 && operands_.is_written(k));
    }
    return suits && (stores_items || forms_.cell_bytes <= measured_.widest_scanned_total);
  }

  [[nodiscard]] bool suits_packets() const {
    const int items = forms_.walked_items;
    box<K> space = cut_.column_box;
    space.extents[space.rank] = 2;
    for (int k = 0; k < K; ++k) {
      space.strides[k][space.rank] = cut_.item_steps[k] + cut_.segment_steps[k];
    }
    ++space.rank;
    const packet_fit<K> fit{space, operands_.facts, operands_.inputs};
    bool suits = items > 1 && space.extents[0] % items == 0 && !fit.scatters(items);
    for (int k = 0; k < K && suits; ++k) {
      const strided_facts& own = operands_[k];
      const bool moves = own.carried || (own.picks == reach::total && own.parts != nullptr);
      suits =
          (is_scattered(own) ? fit.is_whole(k, items) : !moves || fit.is_one_access(k, items)) &&
          (forms_.regular_step(k) != 0 || cut_.item_steps[k] == 0);
    }
    return suits;
  }

  /// Windows are aligned for the first output that is a run of memory, or else for the first input.
  /// They are regular if that aligns the packets of all arrays.
  void align_windows() {
    segment_map<K, Offset>& map = plan.map;
    const box<K>& space = cut_.column_box;
    int leader = -1;
    for (int k = 0; k < K; ++k) {
      const bool is_better =
          leader < 0 || (operands_.is_written(k) && !operands_.is_written(leader));
      leader = cut_.item_steps[k] == 1 && forms_.regular_step(k) == 1 && is_better ? k : leader;
    }
    const auto stride = [&](int k, int axis) {
      return k < 0 ? 0 : static_cast<uint64_t>(space.strides[k][axis]);
    };
    map.phase = leader < 0 ? 0
                           : static_cast<uint32_t>(first_of(leader) /
                                                   static_cast<uint64_t>(operands_[leader].size));
    for (int axis = 0; axis < space.rank; ++axis) {
      map.column_axes.axes[axis].step.of[K - 1] = stride(leader, axis);
    }
    map.cut_mask = static_cast<uint64_t>(warp_items() - 1);
    map.is_regular = true;
    for (int k = 0; k < K; ++k) {
      const int step = forms_.regular_step(k);
      const auto size = static_cast<uint64_t>(operands_[k].size);
      uint64_t apart = first_of(k) - map.phase * size;
      for (int axis = 0; axis < space.rank; ++axis) {
        apart |= (stride(k, axis) - stride(leader, axis)) * size;
      }
      map.is_regular = map.is_regular && (step == any_step || step == cut_.item_steps[k]) &&
                       (step != 1 || forms_.scanned_items == 1 ||
                        apart % (size * static_cast<uint64_t>(forms_.scanned_items)) == 0);
    }
  }

  /// A job's threads look for the starts of all its shares at once.
  void plan_search() {
    segment_map<K, Offset>& map = plan.map;
    const uint64_t starts =
        scans() ? 2 : divide_up<uint64_t>(segment_threads, map.units.divisor()) + 1;
    map.searchers_log2 =
        floor_log2(larger(smaller(segment_threads / static_cast<int>(starts), warp_size), 1));
    const int digit = larger(map.searchers_log2, 1);
    map.first_step_log2 = (ceil_log2(cut_.parts.count + 1) - 1) / digit * digit;
    map.prefetch_step_log2 = larger(ceil_log2(cut_.parts.count / measured_.prefetched_probes),
                                    floor_log2(cache_line_bytes / 2 / size_of<Offset>));
  }

  [[nodiscard]] uint64_t wanted_shares(uint64_t places, block_needs needs) const {
    // A second, thin wave would take as long as the first.
    const int resident = smaller(
        multiprocessor_registers / round_up(larger(needs.registers, 32), 8) / segment_threads,
        measured_.multiprocessor_shared_bytes / (needs.shared_bytes + reserved_shared_bytes));
    const int per_multiprocessor = scans() ? resident : resident * segment_threads;
    const int shortest = scans() ? forms_.window_items - warp_items() : measured_.min_walked_share;
    const uint64_t units = multiprocessors_ * static_cast<uint64_t>(per_multiprocessor);
    return larger<uint64_t>(smaller(units / plan.map.units.divisor(),
                                    divide_up(places, static_cast<uint64_t>(shortest))),
                            1);
  }

  [[nodiscard]] uint64_t shares_within(int64_t room) const {
    const int64_t usable = room - 2 * 16; // for aligning the three parts
    return usable < cut_.column_box.count
               ? 0
               : static_cast<uint64_t>(
                     usable / (2 * cut_.column_box.count * forms_.each_bytes + size_of<seam>));
  }

  [[nodiscard]] int64_t partial_bytes() const {
    return round_up<int64_t>(static_cast<int64_t>(plan.map.shares.divisor()) *
                                 cut_.column_box.count * forms_.each_bytes,
                             16);
  }
  [[nodiscard]] int64_t seam_bytes() const {
    return static_cast<int64_t>(plan.map.shares.divisor()) * size_of<seam>;
  }

  const segmented_box<K>& cut_;
  roster<strided_facts> operands_;
  segment_forms forms_;
  tuning measured_;
  uint64_t multiprocessors_;
  bool cuts_ = false;
  int64_t whole_bytes_ = 0;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_SEGMENT_PLAN_HPP
