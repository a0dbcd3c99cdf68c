// Chooses the tile map for a box of fewer than 2^31 items.
#ifndef LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
#define LOCKSTEP_DETAIL_STRIDED_PLAN_HPP

#include "../linear/plan.hpp"
#include "../patch/plan.hpp"
#include "../walk/plan.hpp"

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

/// The kernels that a call has. A walk that it lacks has no items in its packets.
struct strided_forms {
  int linear_items; // also those of patches
  walk_form walks[walk_routes];

  [[nodiscard]] const walk_form& of(route path) const {
    return walks[static_cast<int>(path) - static_cast<int>(route::walk)];
  }
};

/// Plans one box. Only operands that are carried may go through shared memory.
template <int K>
class strided_planner {
public:
  route path = route::compact;

  /// A compact call has no forms.
  strided_planner(const box<K>& space, roster<strided_facts> operands, const strided_forms* forms,
                  const device_facts& device)
      : space_(space), operands_(operands), forms_(forms), measured_(tuning_for(device)),
        multiprocessors_(device.multiprocessors) {
    if (forms == nullptr) {
      walks(path, {1});
    } else {
      path = choose();
    }
    space_.pad_to(3);
  }

  /// The kernel has so many `registers`, if that is known.
  template <route Path>
  [[nodiscard]] auto tiles(int registers = 0) const {
    using offset = stl::conditional_t<Path == route::compact, uint64_t, uint32_t>;
    tiling<stl::conditional_t<
        Path == route::patches, patch_map<K>,
        stl::conditional_t<Path == route::linear, linear_map<K>, walk_map<K, offset>>>>
        result{};
    if constexpr (Path == route::patches) {
      const int depth = strided_packets_in_flight(items(), operands_.slot_count, true);
      result.dims = patch_planner<K>(fit(), items(), depth, measured_).plan(result.map, spread());
    } else if constexpr (Path == route::linear) {
      result.dims = detail::plan_linear(result.map, fit(), items(), measured_, spread());
    } else {
      result.dims = walk_planner<K, offset>{course_, fit(), measured_, result.map}.plan(registers);
    }
    return result;
  }

private:
  [[nodiscard]] packet_fit<K> fit() const { return {space_, operands_.facts, operands_.inputs}; }
  [[nodiscard]] int items() const { return forms_->linear_items; }
  bool walks(route way, const walk_form& form) {
    return course_.take(fit(), way, form, measured_,
                        int64_t{multiprocessors_} * measured_.walks_per_multiprocessor);
  }
  bool walks(route way) { return walks(way, forms_->of(way)); }
  /// The tiles that keep every multiprocessor busy.
  [[nodiscard]] int64_t spread() const {
    return int64_t{multiprocessors_} * measured_.min_tiles_per_multiprocessor;
  }

  LOCKSTEP_FRUGAL route choose() {
    const bool may_patch = K <= max_patch_tracks && space_.count >= measured_.min_patch_items;
    if (!space_.is_narrow() || (may_patch && crosses())) {
      return route::patches; // each has an origin of 64 bits
    }
    for (const route way :
         {route::per_row_walk, route::mixed_walk, route::per_column_walk, route::walk}) {
      if (walks(way)) {
        return way;
      }
    }
    if (has_many_misfits() && walks(route::item_walk)) {
      return route::item_walk;
    }
    // A linear packet crosses at most one plane.
    if (may_patch && (wants_shear() || space_.count_of(3) < items())) {
      return route::patches;
    }
    // Linear packets would break up, with a request to memory for each item.
    if (items() > 1 && !fit().scatters(items())) {
      return route::linear;
    }
    if (walks(route::narrow_walk)) {
      return route::narrow_walk;
    }
    walks(route::item_walk, {1});
    return route::item_walk;
  }

  /// Whether some array soon wants another order of the axes.
  [[nodiscard]] bool crosses() const {
    bool found = false;
    for (int k = 0; k < K; ++k) {
      found = found || (operands_[k].carried &&
                        fit().items_in_order(k) * operands_[k].size < measured_.linear_run_bytes);
    }
    return found;
  }

  /// Only patches can bring the stores of a misaligned output into line.
  [[nodiscard]] bool wants_shear() const {
    bool found = false;
    for (int k = operands_.inputs; k < K && items() > 1; ++k) {
      const bool has_long_rows = space_.strides[k][0] == 1 &&
                                 space_.extents[0] >= measured_.min_sheared_row_packets * items();
      found = found || (operands_[k].carried && !fit().is_whole(k, items()) &&
                        (operands_[k].size < 4 || has_long_rows));
    }
    return found;
  }

  /// Each array whose packets are shifted or stepped costs instructions and registers. With many,
  /// as in a stencil, neighbouring threads had best take neighbouring items.
  [[nodiscard]] bool has_many_misfits() const {
    int arrays = 0;
    int full_words = 0; // arrays that move enough by items to keep memory busy
    int misfits = 0;
    for (int k = 0; k < K; ++k) {
      if (operands_[k].carried) {
        ++arrays;
        full_words += operands_[k].size >= 4 && !fit().repeats(k) ? 1 : 0;
        misfits += fit().is_one_access(k, items()) ? 0 : 1;
      }
    }
    return misfits >= (full_words >= measured_.many_arrays ? 1 : measured_.min_misfits) ||
           (arrays >= measured_.many_arrays && wants_shear());
  }

  box<K> space_;
  roster<strided_facts> operands_;
  const strided_forms* forms_;
  tuning measured_;
  int multiprocessors_;
  walk_course<K> course_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_STRIDED_PLAN_HPP
