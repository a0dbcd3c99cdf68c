// The fuzzer's calls over rows.
#pragma once

#include "arbitrary.hpp"

#include <functional>

namespace fuzz {

/// Stands where a launcher would, and looks at some tiles of each launch.
struct row_inspector : stand_in {
  bytes* data;
  lockstep::view<const stl::uint16_t> in;
  lockstep::view<uint32_t> out;
  lockstep::view<uint32_t> target;
  bool sums_columns;
  int shared_bytes = data->PickValueInArray({48 << 10, 64 << 10, max_planned_shared});
  int cluster_blocks = data->PickValueInArray({1, max_cluster_blocks});

  template <class...>
  status open_shared(device_facts& facts) const {
    facts.shared_bytes = shared_bytes;
    facts.cluster_blocks = cluster_blocks;
    return {};
  }
  status allocate(void*& /*memory*/, size_t /*bytes*/) const {
    require(sums_columns);
    return refusal("enough");
  }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class Operands>
  status launch(grid shape, const Map& /*map*/, const Operands& /*operands*/,
                nothing /*op*/) const {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks);
    return {};
  }

  template <class Policy, int K, class Operands, class... Functions>
  status launch(grid shape, const row_map<K>& map, const Operands& operands,
                const row_program<Functions...>& /*program*/) const {
    require(shape.blocks >= 1 && shape.blocks <= map.jobs && shape.blocks % shape.cluster == 0);
    require(shape.threads % 32 == 0 && shape.threads <= max_row_threads &&
            shape.shared_bytes <= shared_bytes && shape.cluster <= cluster_blocks);
    require(wide{count_of(map.pieces)} * map.piece_items >= map.length);
    for (const int number : {0, map.jobs - 1, data->ConsumeIntegralInRange(0, map.jobs - 1)}) {
      const row_job job = map.template job<Operands::reduces_each>(number);
      require(job.first < job.end);
      const auto tile =
          map.template tile<typename Policy::tile_type::index>(job.end - 1, job.piece);
      require(tile.rows > 0 && tile.items > 0);
      for (const int row : {0, tile.rows - 1}) {
        for (const auto x : {tile.items - tile.items, tile.items - 1}) {
          require_inside(in, at<0>(operands).data, tile.offset_of(0, {{}, row, x}, 0));
          require_inside(out, at<1>(operands).data, tile.offset_of(1, {{}, row, x}, 0));
          if constexpr (Operands::reduces_each) {
            require_inside(target, at<2>(operands).data, tile.offset_of(2, {{}, row, x}, 0));
          }
        }
      }
      for (const row_access& own : map.access) {
        const wide last = wide{own.row_step} * (tile.rows - 1) + wide{own.step} * (tile.items - 1);
        require(own.start < 0 ||
                (own.start >= map.bands.cells && own.start + last + 128 < shape.shared_bytes));
      }
      if (map.plan.row_totals > 0) {
        require(address_of(map.plan.each.partials) +
                    4 * wide{map.plan.partial_at(job.partial, false, map.totals_in(tile))} <=
                wide{address_of(scratch.pointer)} + scratch.bytes);
      }
    }
    return {};
  }
};

struct twice_the_total {
  stl::tuple<int, int> operator()(int /*x*/, int total) const { return {total, total}; }
};

inline void fuzz_rows(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(1, 4);
  int64_t extents[4] = {};
  int64_t kept[4] = {};
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = data.ConsumeIntegralInRange<int64_t>(
        0, int64_t{2} << data.ConsumeIntegralInRange(0, 56 / rank));
    kept[axis] = data.ConsumeBool() ? extents[axis] : 1;
  }
  constexpr uint64_t quarter = uint64_t{1} << 62;
  const auto in = any_view<const stl::uint16_t>(data, rank, extents, 3 * quarter + 1, 1 << 24);
  const auto out = any_view<uint32_t>(data, rank, extents, 3 * quarter + 3, 2 * quarter);
  const auto target = any_view<uint32_t>(data, rank, kept, 3, 3 * quarter);
  const lockstep::workspace scratch{
      nullptr, reinterpret_cast<void*>(data.ConsumeIntegralInRange<uint64_t>(1, 16)),
      data.ConsumeIntegral<uint32_t>() >> data.ConsumeIntegralInRange(8, 31)};
  const bool reduces = data.ConsumeBool();
  const row_inspector where{{{{}, scratch, true}},           &data, in, out, target,
                            reduces && target.extent(-1) > 1};
  const lockstep::row_sum summary{copy{}};
  static_cast<void>(reduces
                        ? lockstep::transform_rows(in, stl::tuple{out, lockstep::sum_to{target}},
                                                   summary, twice_the_total{}, where)
                        : lockstep::transform_rows(in, out, summary, std::plus<>{}, where));
}

} // namespace fuzz
