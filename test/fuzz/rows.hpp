// The fuzzer's calls over rows.
#pragma once

#include "arbitrary.hpp"

#include <functional>

namespace fuzz {

template <class Operand>
inline constexpr bool is_record = false;
template <int Bytes>
inline constexpr bool is_record<record_operand<Bytes>> = true;

/// Stands where a launcher would, and looks at some tiles of each launch.
struct row_inspector : stand_in {
  bytes* data;
  lockstep::view<const stl::uint16_t> in;
  lockstep::view<uint32_t> out;
  lockstep::view<uint32_t> target;
  bool reduces;
  int shared_bytes = data->PickValueInArray({48 << 10, 64 << 10, max_planned_shared});
  int cluster_blocks = data->PickValueInArray({1, max_cluster_blocks});

  template <class...>
  status open_shared(device_facts& facts) const {
    facts.shared_bytes = shared_bytes;
    facts.cluster_blocks = cluster_blocks;
    return {};
  }
  status allocate(void*& /*memory*/, size_t /*bytes*/) const {
    require(reduces);
    return refusal("enough");
  }
  static void release(void* /*memory*/) {}

  /// Folds and finishing kernels are the strided fuzzer's.
  template <class Policy, class Map, class... Rest>
  status launch(grid shape, const Map& map, const Rest&... rest) {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks && shape.blocks % shape.cluster == 0);
    require(shape.threads % 32 == 0 && shape.cluster <= cluster_blocks);
    inspect<Policy>(shape, map, rest...);
    return ++launches < 6 ? status{} : refusal("enough");
  }

  int launches = 0;

private:
  template <class Policy, class... Others>
  void inspect(const Others&... /*others*/) const {}

  template <class Policy, int K, class Operands, class Program>
  void inspect(const grid& shape, const row_map<K>& map, const Operands& operands,
               const Program& /*program*/) const {
    require(shape.blocks <= map.jobs && shape.threads <= max_row_threads &&
            shape.shared_bytes <= shared_bytes);
    require(wide{count_of(map.pieces)} * map.piece_items >= map.length);
    for (const int number : {0, map.jobs - 1, data->ConsumeIntegralInRange(0, map.jobs - 1)}) {
      const auto job = split(map.pieces, number);
      const auto tile = map.template tile<typename Policy::tile_type>(job.quotient, job.remainder);
      require(tile.rows > 0 && tile.items > 0);
      for (const int row : {0, tile.rows - 1}) {
        for (const auto x : {tile.items - tile.items, tile.items - 1}) {
          require_operands_inside(operands,
                                  [&](int k) { return tile.offset_of(k, {{}, row, x}, 0); });
        }
      }
      for (const row_access& own : map.access) {
        const wide last = wide{own.row_step} * (tile.rows - 1) + wide{own.step} * (tile.items - 1);
        require(own.start < 0 || (own.start >= map.team.shared_bytes() &&
                                  own.start + last + 128 < shape.shared_bytes));
      }
    }
  }

  template <class Policy, int K, class Operands, class Program>
  void inspect(const grid& shape, const row_walk_map<K>& map, const Operands& operands,
               const Program& /*program*/) const {
    require(shape.threads <= max_row_threads && shape.shared_bytes <= shared_bytes);
    const auto with_gaps = [&](wide column) {
      return column + (column >> map.line_log2) * map.gap;
    };
    require(wide{map.packets} * map.team_items +
                with_gaps(wide{map.fuller} * Policy::packet_items) ==
            with_gaps(map.length));
    require(wide{map.rounds} * map.abreast >= map.extent &&
            wide{count_of(map.walkers)} * map.team.per_block >= map.band_rows);
    const int rows = map.bands * map.band_rows;
    for (const int number : {0, rows - 1, data->ConsumeIntegralInRange(0, rows - 1)}) {
      const offsets<K + 1> row = map.row_at(number);
      const auto last = static_cast<uint32_t>(
          smaller((map.extent - 1 - static_cast<int>(row.of[K])) / map.round_rows, map.rounds - 1));
      for (const int column : {0, map.length - 1}) {
        for (const uint32_t round : {0U, last}) {
          offsets<K> place = map.place_in(row, static_cast<int>(with_gaps(column)));
          place.advance(round, map.round_steps);
          require_operands_inside(operands, [&](int k) { return place(static_cast<size_t>(k)); });
        }
      }
    }
    if (map.plan.row_totals > 0) {
      require(address_of(map.plan.each.partials) +
                  4 * wide{map.plan.partial_at(map.plan.tiles - 1, false, map.length)} <=
              wide{address_of(scratch.pointer)} + scratch.bytes);
    }
  }

  template <class Policy, int K, class Offset, class Operands, class Program>
  void inspect(const grid& shape, const across_map<K, Offset>& map, const Operands& operands,
               const Program& /*program*/) const {
    constexpr int V = Policy::packet_items;
    require(shape.blocks <= map.jobs && shape.threads <= max_row_threads &&
            shape.shared_bytes <= shared_bytes);
    for (const across_track& own : map.tracks) {
      require(own.start + wide{own.round_bytes} * map.rounds <= shape.shared_bytes);
    }
    if (map.launch % 2 != 0) { // it only joins totals
      return;
    }
    require(wide{map.chunks} * count_of(map.pieces) * count_of(map.teammates) >= map.strands);
    for (const int job : {map.jobs - 1, data->ConsumeIntegralInRange(0, map.jobs - 1)}) {
      auto tile = map.template tile<typename Policy::tile_type, V>(
          job, data->ConsumeIntegralInRange(0, shape.threads - 1));
      require(map.relayed_bytes == 0 ||
              address_of(map.relayed) + (wide{tile.number} + 1) * map.relayed_bytes <=
                  wide{address_of(scratch.pointer)} + scratch.bytes);
      for (const int chunk : {0, map.chunks - 1}) {
        tile.enter(chunk);
        for (int k = tile.packets - 1; k >= 0; k -= 1 + k / 2) {
          for (const int j : {0, V - 1}) {
            require_operands_inside(operands, [&](int track) {
              return wide{tile.base(track)} + static_cast<stl::make_signed_t<Offset>>(
                                                  tile.offset_of(track, tile.packet(k), j));
            });
          }
        }
      }
    }
  }

  /// A launch that records rows has neither the output nor the target.
  template <class Operands, class Offset>
  void require_operands_inside(const Operands& operands, const Offset& offset_of) const {
    require_inside(in, at<0>(operands).data, offset_of(0));
    if constexpr (!is_record<type_at<1, Operands>>) {
      require_inside(out, at<1>(operands).data, offset_of(1));
    }
    if constexpr (Operands::reduces_each) {
      require_inside(target, at<2>(operands).data, offset_of(2));
    }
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
  const row_inspector where{{{{}, scratch, true}}, &data, in, out, target, reduces};
  const lockstep::row_sum summary{copy{}};
  const auto run = [&](const auto& summaries) {
    static_cast<void>(reduces
                          ? lockstep::transform_rows(in, stl::tuple{out, lockstep::sum_to{target}},
                                                     summaries, twice_the_total{}, where)
                          : lockstep::transform_rows(in, out, summaries, std::plus<>{}, where));
  };
  const int64_t axes[] = {data.ConsumeIntegralInRange(-rank, rank),
                          data.ConsumeIntegralInRange(0, rank - 1),
                          data.ConsumeIntegralInRange(0, rank - 1)};
  if (const int count = data.ConsumeIntegralInRange(0, 3); count > 0) {
    run(lockstep::across(count, axes, summary));
  } else {
    run(summary);
  }
}

} // namespace fuzz
