// Chooses the tile map for a box of fewer than 2^31 items.
#ifndef LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
#define LOCKSTEP_DETAIL_STRIDED_PLAN_HPP

#include "../linear/plan.hpp"
#include "../patch/plan.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Whether each operand that varies just counts up, so that the flat kernel can do the work.
template <int K>
bool is_flat(const box<K>& space, const strided_facts* operands) {
  bool flat = space.rank == 1;
  for (int k = 0; k < K; ++k) {
    const reach picks = operands[k].picks;
    const bool varies =
        picks != reach::none && picks != reach::one_element && picks != reach::total;
    flat = flat && (!varies || space.strides[k][0] == 1);
  }
  return flat;
}

/// Plans one box. Only operands that are carried may go through shared memory.
template <int K>
class strided_planner : public linear_planner<K> {
  using base = linear_planner<K>;
  using base::fit, base::measured_, base::operands_, base::packet_items_, base::plan, base::space_;

public:
  strided_planner(const box<K>& space, roster<strided_facts> operands, int packet_items,
                  const device_facts& device, bool compact)
      : base(space, operands, packet_items, device, compact ? route::compact : route::linear) {
    if (!compact && K <= max_patch_tracks && suits_patches()) {
      this->path = route::patches;
    }
  }

  template <route Path>
  [[nodiscard]] auto tiles() const {
    using regular = regular_map<K, stl::conditional_t<Path == route::compact, uint64_t, uint32_t>>;
    tiling<stl::conditional_t<Path == route::patches, patch_map<K>,
                              stl::conditional_t<Path == route::linear, linear_map<K>, regular>>>
        result{};
    result.dims = plan(result.map);
    return result;
  }

private:
  [[nodiscard]] bool suits_patches() const {
    if (!space_.is_narrow()) {
      return true; // each has an origin of 64 bits
    }
    // A linear packet crosses at most one plane.
    bool suits = space_.extents[0] * space_.extents[1] < packet_items_;
    for (int k = 0; k < K; ++k) {
      suits = suits || (operands_[k].carried &&
                        (fit().items_in_order(k) * operands_[k].size < measured_.linear_run_bytes ||
                         (k >= operands_.inputs && wants_shear(k))));
    }
    return suits && space_.count >= measured_.min_patch_items;
  }

  /// Only patches can bring the stores of a misaligned output into line.
  [[nodiscard]] bool wants_shear(int k) const {
    const bool has_long_rows =
        space_.strides[k][0] == 1 &&
        space_.extents[0] >= measured_.min_sheared_row_packets * packet_items_;
    return packet_items_ > 1 && !fit().is_whole(k, packet_items_) &&
           (operands_[k].size < 4 || has_long_rows);
  }

  grid plan(patch_map<K>& map) const {
    const int depth = strided_packets_in_flight(packet_items_, operands_.slot_count, true);
    return patch_planner<K>(fit(), packet_items_, depth, measured_).plan(map, this->spread_);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
