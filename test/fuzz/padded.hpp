// The fuzzer's calls with windows of padded views.
#pragma once

#include "arbitrary.hpp"

namespace fuzz {

/// Stands where a launcher would, and follows some items of a padded input back over its edges.
struct padded_inspector : stand_in {
  bytes* data;
  lockstep::view<const stl::uint16_t> source;
  lockstep::view<uint32_t> out;
  int launches = 0;

  static status allocate(void*& /*memory*/, size_t /*bytes*/) { return refusal("enough"); }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid shape, [[maybe_unused]] const Map& map,
                [[maybe_unused]] const Operands& operands, const Op& /*op*/) {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks);
    constexpr route path = Policy::path;
    // Other folds are the strided fuzzer's.
    if constexpr (path != route::regular_folds && path != route::located_folds &&
                  path != route::finishing) {
      for_some_spots<Policy>(*data, map, shape, [&](const auto& tile, const auto& spot) {
        inspect<Policy>(tile, spot, operands);
      });
    }
    return ++launches < 4 ? status{} : refusal("enough");
  }

  template <class Policy, class Tile, class Spot, class Operands>
  void inspect(const Tile& tile, const Spot& spot, const Operands& operands) const {
    const auto& elements = at<0>(operands).elements;
    for (const int j : {0, Policy::packet_items - 1}) {
      const auto offset = [&](int track) {
        using own = typename offset_track<0, Tile>::offset;
        return tile.base(track) + static_cast<own>(tile.offset_of(track, spot, j));
      };
      typename plain<decltype(elements)>::template detour<int64_t> way;
      bool seems_inside = true;
      for (int p = 0; p < 2; ++p) {
        const int64_t coordinate = offset(2 + p);
        elements.fold(way, p, elements.coordinates[0][p] + coordinate);
        seems_inside = seems_inside && coordinate >= elements.insides[0][p].first &&
                       coordinate < elements.insides[0][p].end;
      }
      require(!seems_inside || (way.filler < 0 && way.step == 0));
      if (way.filler < 0) {
        require(Policy::packet_items == 1 || way.step == static_cast<int>(way.step));
        // The first place may lie below address 0.
        const auto address =
            address_of(elements.firsts[0]) + 2 * static_cast<uint64_t>(offset(0) + way.step);
        require_inside(source, reinterpret_cast<const void*>(address), 0);
      }
      require_inside(out, at<1>(operands).data, offset(1));
    }
  }
};

inline void fuzz_padded(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(2, 4);
  const auto amount = [&](int bits) {
    return data.ConsumeIntegralInRange<int64_t>(0,
                                                int64_t{2} << data.ConsumeIntegralInRange(0, bits));
  };
  int64_t extents[5] = {};
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = amount(56 / rank);
  }
  constexpr uint64_t quarter = uint64_t{1} << 62;
  const auto source = any_view<const stl::uint16_t>(data, rank, extents, 3 * quarter + 1, 1 << 24);
  const auto axis = [&] { return data.ConsumeIntegralInRange(0, rank - 1); };
  const auto pad = [&](const auto& given) {
    const int along = axis();
    const int64_t before = data.ConsumeBool() ? amount(3) : number(data);
    const int64_t after = data.ConsumeBool() ? amount(3) : number(data);
    const int way = data.ConsumeIntegralInRange(-1, 3);
    return way < 0 ? given.pad(along, before, after, 0)
                   : given.pad(along, before, after, static_cast<lockstep::border>(way));
  };
  auto padded = pad(pad(source));
  if (data.ConsumeIntegralInRange(0, 7) == 1) {
    padded = padded.slice(axis(), number(data), number(data), number(data));
  }
  const auto windows = padded.window(axis(), amount(6), data.ConsumeBool() ? 1 : number(data));
  for (int k = 0; k <= rank; ++k) {
    extents[k] = windows.extent(k);
  }
  const bool reduces = data.ConsumeBool();
  extents[rank] = reduces ? 1 : extents[rank];
  const auto out = any_view<uint32_t>(data, rank + 1, extents, 3 * quarter + 3, 2 * quarter);
  const padded_inspector where{{}, &data, source, out};
  static_cast<void>(reduces
                        ? lockstep::transform_strided(windows, lockstep::sum_to{out}, copy{}, where)
                        : lockstep::transform_strided(windows, out, copy{}, where));
}

} // namespace fuzz
