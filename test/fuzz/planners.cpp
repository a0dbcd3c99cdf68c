// A libFuzzer target. Arbitrary counts, addresses, extents and strides must give a refusal, or a
// plan whose accesses stay inside the operands. Nothing is dereferenced, so sizes may be
// astronomical.
#include "indexed.hpp"
#include "padded.hpp"
#include "rows.hpp"
#include "segments.hpp"

#include <ctime>

namespace {
using namespace fuzz;

/// Stands where a launcher would, and shows `inspect` the first, the last and some other tile.
template <class Inspect>
struct inspector : stand_in {
  bytes* data;
  Inspect inspect;
  int launches = 0;

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid shape, const Map& map, const Operands& operands, const Op& /*op*/) {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks && shape.threads % 32 == 0 &&
            shape.threads <= max_block_threads);
    for (const int64_t block : {int64_t{0}, shape.blocks - 1, larger<int64_t>(shape.blocks - 3, 0),
                                data->ConsumeIntegralInRange<int64_t>(0, shape.blocks - 1)}) {
      inspect(Policy{}, some_tile<Policy>(*data, map, shape, block), at<0>(operands),
              at<1>(operands));
    }
    return ++launches < 4 ? status{} : refusal("enough");
  }
};

template <class Inspect>
inspector<Inspect> inspecting(bytes& data, Inspect inspect, lockstep::tuned choices = {}) {
  return {{{choices}}, &data, inspect};
}

/// A run of items, with what its route reads around it, lies in `count` items of sound memory.
template <class Policy, int V, class In, class Out>
void check_run(Policy /*policy*/, const run_tile<V>& tile, In* in, Out* out, int64_t count) {
  const route path = Policy::path;
  const int margin = path == route::shifted && tile.packets > 0 ? V : 0;
  require(tile.packets >= 0 && tile.singles >= 0 && tile.first >= margin &&
          wide{tile.first} + tile.items() + margin <= count);
  require(wide{tile.first} + tile.prefetched * V <= count);
  require(path != route::staged || tile.items() <= Policy::capacity);
  const wide from = address_of(in);
  const wide to = address_of(out);
  require(from > 0 && to > 0 && (from + wide{count} * size_of<In>) >> 64 == 0 &&
          (to + wide{count} * size_of<Out>) >> 64 == 0);
  require(from + wide{count} * size_of<In> <= to || to + wide{count} * size_of<Out> <= from);
  if (tile.packets > 0 && path != route::staged) {
    require(path == route::shifted ||
            (from + wide{tile.first} * size_of<In>) % (V * size_of<In>) == 0);
    require((to + wide{tile.first} * size_of<Out>) % (V * size_of<Out>) == 0);
  }
}

void fuzz_flat(bytes& data) {
  const int64_t count = number(data);
  const lockstep::tuned choices{nullptr, 32 * data.ConsumeIntegralInRange(-1, 13),
                                data.ConsumeIntegralInRange(-1, 65537), data.ConsumeBool()};
  const auto inspect = [&](auto policy, const auto& tile, auto in, auto out) {
    check_run(policy, tile, in.data, out.data, count);
  };
  static_cast<void>(lockstep::transform(
      pointer<stl::uint16_t>(data), pointer<uint32_t>(data), count, copy{},
      inspecting(data, inspect, data.ConsumeBool() ? choices : lockstep::tuned{})));
}

void fuzz_batch(bytes& data) {
  int64_t sizes[6];
  stl::uint16_t* from[6];
  uint32_t* to[6];
  for (int k = 0; k < 6; ++k) {
    sizes[k] = number(data);
    from[k] = pointer<stl::uint16_t>(data);
    to[k] = pointer<uint32_t>(data);
  }
  const auto inspect = [&](auto policy, const auto& tile, auto in, auto out) {
    const int64_t size = tile.member_items;
    bool is_member = false;
    for (int k = 0; k < 6; ++k) {
      is_member = is_member || (sizes[k] == size && from[k] == in.in(tile.record).data &&
                                to[k] == out.in(tile.record).data);
    }
    require(is_member && tile.items() > 0);
    check_run(policy, tile, in.in(tile.record).data, out.in(tile.record).data, size);
  };
  static_cast<void>(lockstep::transform_batched(from, to, sizes, data.ConsumeIntegralInRange(-1, 6),
                                                copy{}, inspecting(data, inspect)));
}

/// Overlap is decided exactly for these, in a time that is short only beside the work they stand
/// for.
bool is_vast_matrix(int rank, const int64_t* extents) {
  int long_axes = 0;
  bool vast = true;
  for (int axis = 0; axis < rank; ++axis) {
    long_axes += extents[axis] > 1 ? 1 : 0;
    vast = vast && (extents[axis] == 1 || extents[axis] > 256);
  }
  return long_axes == 2 && vast;
}

void fuzz_strided(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(0, data.ConsumeBool() ? 4 : max_rank + 1);
  int64_t extents[max_rank + 1] = {};
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = number(data);
  }
  // Vast matrices are kept apart.
  const uint64_t apart = is_vast_matrix(rank, extents) ? uint64_t{1} << 63 : 0;
  const auto in = any_view<const stl::uint16_t>(data, rank, extents, apart, 0);
  const auto out = any_view<uint32_t>(data, rank, extents, apart, apart + apart / 2);

  const auto inspect = [&](auto policy, const auto& tile, auto from, auto to) {
    if constexpr (decltype(policy)::path < route::linear) {
      for (int k = tile.items() - 1; k >= 0; k -= 1 + k / 2) {
        const int64_t item = tile.first + k;
        require_inside(in, from.data, item);
        require_inside(out, to.data, item);
      }
    } else {
      const auto check_spot = [&](const auto& spot, auto items) {
        if (spot.valid) {
          using tile_type = plain<decltype(tile)>;
          offset_track<0, tile_type>{tile}.template for_each_offset<items>(
              spot, [&](int /*j*/, auto offset) {
                require_inside(in, from.data, tile.base(0) + offset);
              });
          offset_track<1, tile_type>{tile}.template for_each_offset<items>(
              spot,
              [&](int /*j*/, auto offset) { require_inside(out, to.data, tile.base(1) + offset); });
        }
      };
      for_some_packets<decltype(policy)>(tile, [&](const auto& spot) {
        check_spot(spot, stl::integral_constant<int, decltype(policy)::packet_items>{});
      });
      if constexpr (decltype(policy)::has_singles) {
        for (int k = tile.singles - 1; k >= 0; k -= 1 + k / 4) {
          check_spot(tile.single(k), stl::integral_constant<int, 1>{});
        }
      }
    }
  };
  static_cast<void>(lockstep::transform_strided(in, out, copy{}, inspecting(data, inspect)));
}

/// Stands where a launcher would, and looks at some threads of a strided reduction's first kernel.
struct fold_inspector : stand_in {
  bytes* data;
  lockstep::view<const stl::uint16_t> in;
  lockstep::view<uint32_t> target;
  int launches = 0;

  static status allocate(void*& /*memory*/, size_t /*bytes*/) {
    return refusal("it has a workspace");
  }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class Operands>
  status launch(grid shape, const Map& /*map*/, const Operands& /*operands*/, nothing /*op*/) {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks && shape.threads % 32 == 0);
    return ++launches < 6 ? status{} : refusal("enough");
  }

  template <class Policy, class Operands>
  status launch(grid shape, const assigned_map<fold_map<2>>& job, const Operands& operands,
                copy /*op*/) {
    const assignment& plan = job.plan;
    require(shape.blocks >= 1 && shape.blocks * plan.tiles_per_block >= plan.tiles);
    require(plan.each_partials() == 0 ||
            address_of(plan.each.partials) + 4 * wide{plan.each_partials()} <=
                wide{address_of(scratch.pointer)} + scratch.bytes);
    for (const int index : {0, plan.tiles - 1, data->ConsumeIntegralInRange(0, plan.tiles - 1)}) {
      for (const int thread :
           {0, fold_threads - 1, data->ConsumeIntegralInRange(0, fold_threads - 1)}) {
        inspect<Policy>({job.map, job.map.template seat<Policy::packet_items>(index, thread)},
                        at<0>(operands).data, at<1>(operands).data);
      }
    }
    return ++launches < 6 ? status{} : refusal("enough");
  }

  template <class Policy>
  void inspect(const typename Policy::tile_type& tile, const void* from, const void* to) const {
    const fold_cells& cells = tile.folds.cells;
    const int last = tile.part.totals - 1;
    const auto [unit, within] = split(cells.unit_totals, last);
    require(last >= 0 && (tile.part.tiles == 1 || last < fold_threads >> cells.joiners_log2));
    require(unit * cells.unit_step + within + (cells.inner - 1) * cells.inner_step +
                (cells.outer - 1) * cells.outer_step <
            Policy::capacity);
    require_inside(target, to, tile.folds.place_of(tile.part, last)(1));
    for (int round = 0; tile.has_round(round); ++round) {
      const auto spot = tile.packet(round);
      require(spot.live != 0 && round < most_rounds);
      tile.template for_each_offset<Policy::packet_items>(0, spot, [&](int /*j*/, uint32_t offset) {
        require_inside(in, from, static_cast<int>(offset));
      });
      if constexpr (Policy::regular) {
        require(tile.step(0) == 0 || (address_of(from) + uint64_t{2} * spot.at.of[0]) % 16 == 0);
        if (tile.step(0) != 0 && !tile.must_be_wary()) {
          require_inside(in, from, static_cast<int>(spot.at.of[0]));
          require_inside(in, from,
                         wide{static_cast<int>(spot.at.of[0])} + Policy::packet_items - 1);
        }
      }
    }
  }
};

void fuzz_folds(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(1, 5);
  int64_t extents[5] = {};
  int64_t kept[5] = {};
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = data.ConsumeIntegralInRange<int64_t>(
        0, int64_t{2} << data.ConsumeIntegralInRange(0, 60 / rank));
    kept[axis] = data.ConsumeBool() ? extents[axis] : 1;
  }
  constexpr uint64_t half = uint64_t{1} << 63;
  const auto in = any_view<const stl::uint16_t>(data, rank, extents, half + 15, 1 << 24);
  const auto target = any_view<uint32_t>(data, rank, kept, 3, half + half / 2);
  const lockstep::workspace scratch{
      nullptr, reinterpret_cast<void*>(data.ConsumeIntegralInRange<uint64_t>(1, 16)),
      data.ConsumeIntegral<uint32_t>() >> data.ConsumeIntegralInRange(8, 31)};
  static_cast<void>(
      lockstep::transform_strided(in, lockstep::sum_to{target}, copy{},
                                  fold_inspector{{{{}, scratch, true}}, &data, in, target}));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input,
                                      std::size_t size) { // NOLINT(readability-identifier-naming)
  const std::clock_t start = std::clock();
  bytes data(input, size);
  data.PickValueInArray({fuzz_flat, fuzz_batch, fuzz_strided, fuzz_strided, fuzz_folds, fuzz_rows,
                         fuzz_indexed, fuzz_padded, fuzz_segments})(data);
  // A long search for overlap is run to its end, but not bred from: it would crowd out the rest.
  return std::clock() - start > CLOCKS_PER_SEC / 200 ? -1 : 0;
}
