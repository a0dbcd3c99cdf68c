// The fuzzer's calls with segments. Their offsets have a target of their own.
#pragma once

#include "arbitrary.hpp"

namespace fuzz {

/// Stands where a launcher would, for sizes that no memory has.
struct segment_inspector : stand_in {
  static status allocate(void*& /*memory*/, size_t /*bytes*/) {
    return refusal("it has a workspace");
  }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid shape, [[maybe_unused]] const Map& map, const Operands& /*operands*/,
                const Op& /*op*/) const {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks);
    if constexpr (stl::is_same_v<typename Policy::schedule, seam_schedule>) {
      require(wide{address_of(map.cuts.seams + map.shares)} <=
              wide{address_of(scratch.pointer)} + scratch.bytes);
    } else if constexpr (Policy::path != route::finishing) {
      require(map.bounds.length + wide{map.weight} * map.bounds.count <=
              wide{map.shares.divisor()} * map.most_share_places);
      require(wide{map.jobs} * (Policy::path == route::scanned_segments ? 1 : segment_threads) >=
              wide{map.shares.divisor()} * map.units.divisor());
    }
    return {};
  }
};

inline void fuzz_segments(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(1, 4);
  const int axis = data.ConsumeIntegralInRange(0, rank - 1);
  int64_t extents[4] = {};
  for (int own = 0; own < rank; ++own) {
    extents[own] = number(data);
  }
  constexpr uint64_t half = uint64_t{1} << 63;
  const auto in = any_view<const stl::uint16_t>(data, rank, extents, half + 1, 1 << 24);
  extents[axis] = number(data);
  const auto target = any_view<uint32_t>(data, rank, extents, 3, half + half / 2);
  const lockstep::segments parts{axis, reinterpret_cast<const int*>(half), extents[axis]};
  const lockstep::workspace scratch{
      nullptr, reinterpret_cast<void*>(data.ConsumeIntegralInRange<uint64_t>(1, 16)),
      data.ConsumeIntegral<uint32_t>() >> data.ConsumeIntegralInRange(8, 31)};
  static_cast<void>(
      lockstep::transform_strided(in, lockstep::sum_to{lockstep::per_segment{parts, target}},
                                  copy{}, segment_inspector{{{{}, scratch, true}}}));
}

} // namespace fuzz
