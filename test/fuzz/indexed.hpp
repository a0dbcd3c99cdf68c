// The fuzzer's calls with taken, added, packed and random operands.
#pragma once

#include "arbitrary.hpp"

namespace fuzz {

/// Stands where a launcher would, and looks at some packets of a call whose operands are a taken
/// view and random bits, then packed items and an added view.
struct indexed_inspector : stand_in {
  bytes* data;
  lockstep::view<const stl::uint16_t> source;
  lockstep::view<const int64_t> indices;
  lockstep::view<float> sums;
  wide first_bit; // from address 0
  int launches = 0;

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid shape, const Map& map, const Operands& operands, const Op& /*op*/) {
    require(shape.blocks >= 1 && shape.blocks <= max_blocks);
    for_some_spots<Policy>(*data, map, shape, [&](const auto& tile, const auto& spot) {
      inspect<Policy>(tile, spot, operands);
    });
    return ++launches < 4 ? status{} : refusal("enough");
  }

  template <class Policy, class Tile, class Spot, class Operands>
  void inspect(const Tile& tile, const Spot& spot, const Operands& operands) const {
    wide items = 1;
    for (int axis = 0; axis < sums.rank(); ++axis) {
      items *= sums.extent(axis);
    }
    const auto& table = at<0>(operands).elements;
    const int64_t* const stored = table.indices;
    const int64_t index = data->PickValueInArray(
        {int64_t{0}, static_cast<int64_t>(table.rule.limit - 1), number(*data)});
    int64_t further = 0;
    const bool inside = table.leads(index, further);
    const auto& bits = at<2>(operands).first;
    for (const int j : {0, Policy::packet_items - 1}) {
      const auto offset = [&](int track) {
        return wide{tile.base(track)} + wide{static_cast<int>(tile.offset_of(track, spot, j))};
      };
      if (inside) {
        require_inside(source, table.data, further / 2 + offset(0));
        require(!Policy::walks || j > 0 || tile.is_constant(0, spot) ||
                (wide{address_of(table.data)} + further + 2 * offset(0)) %
                        (2 * Policy::packet_items) ==
                    0);
      }
      require_inside(indices, stored, offset(4));
      require_inside(sums, at<3>(operands).elements.data, offset(3));
      const wide position = at<1>(operands).origin + offset(1);
      require(position >= 0 && position < items &&
              8 * wide{address_of(bits.byte)} + bits.shift + 2 * offset(2) ==
                  first_bit + 2 * position);
    }
  }
};

struct both {
  stl::tuple<int, float> operator()(int x, uint32_t /*bits*/) const { return {x, 1.0F}; }
};

inline void fuzz_indexed(bytes& data) {
  const int rank = data.ConsumeIntegralInRange(1, 4);
  int64_t extents[5] = {};
  int64_t taken[5] = {};
  for (int axis = 0; axis <= rank; ++axis) {
    extents[axis] = data.ConsumeIntegralInRange<int64_t>(
        0, int64_t{2} << data.ConsumeIntegralInRange(0, 56 / rank));
    taken[axis] = extents[axis];
  }
  const int axis = data.ConsumeIntegralInRange(0, rank - 1);
  taken[axis] = number(data);
  const bool paged = data.ConsumeBool();

  constexpr uint64_t quarter = uint64_t{1} << 62;
  const auto source =
      any_view<const stl::uint16_t>(data, rank + (paged ? 1 : 0), taken, 3 * quarter + 1, 1 << 24);
  const auto sums = any_view<float>(data, rank, extents, 3 * quarter + 3, 2 * quarter);
  const auto indices = any_view<const int64_t>(data, 1, extents + axis, 7, 0);
  auto* const bits = pointer<stl::uint8_t>(data);
  const int64_t first = number(data);
  static_cast<void>(lockstep::transform_strided(
      stl::tuple{paged ? source.take({axis, rank}, indices) : source.take({axis}, indices),
                 lockstep::random_bits{0, 0}},
      stl::tuple{lockstep::packed<2>(bits, first), lockstep::atomic_add{sums}}, both{},
      indexed_inspector{
          {}, &data, source, indices, sums, 8 * wide{address_of(bits)} + 2 * wide{first}}));
}

} // namespace fuzz
