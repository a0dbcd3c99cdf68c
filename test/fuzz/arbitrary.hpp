// Numbers, addresses and views from a fuzzer's bytes, and what must hold for any of them.
#pragma once

#include <lockstep/lockstep.cuh>

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>

namespace fuzz {
using namespace lockstep::detail;
using lockstep::status;
using wide = __int128_t;
using bytes = FuzzedDataProvider;

constexpr device_facts device{0, 132, 50 << 20};

/// The base of what stands where a launcher would.
struct stand_in : executor_base {
  static status open(device_facts& facts) {
    facts = device;
    return {};
  }
};

inline void require(bool holds, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (!holds) {
    std::fprintf(stderr, "the property at %s:%d does not hold\n", file, line);
    std::abort();
  }
}

/// A number of any magnitude, often a small one.
inline int64_t number(bytes& data) {
  return data.ConsumeIntegral<int64_t>() >>
         (data.ConsumeBool() ? data.ConsumeIntegralInRange(0, 63) : 56);
}

template <class T>
T* pointer(bytes& data) {
  return reinterpret_cast<T*>(data.ConsumeIntegral<uint64_t>() >>
                              data.ConsumeIntegralInRange(0, 63));
}

struct copy {
  template <class T>
  T operator()(T x) const {
    return x;
  }
};

template <class T>
lockstep::view<T> any_view(bytes& data, int rank, const int64_t* extents, uint64_t cleared,
                           uint64_t set) {
  int64_t strides[max_rank + 1];
  for (int axis = 0; axis < rank; ++axis) {
    strides[axis] = data.ConsumeBool()
                        ? number(data)
                        : data.PickValueInArray<int64_t>({0, 1, -1, extents[0], extents[rank - 1]});
  }
  const uint64_t address = (address_of(pointer<T>(data)) & ~cleared) | set;
  const lockstep::view<T> whole(reinterpret_cast<T*>(address), rank, extents,
                                data.ConsumeBool() ? strides : nullptr);
  return data.ConsumeIntegralInRange(0, 7) == 1
             ? whole.slice(data.ConsumeIntegralInRange(-1, 3), number(data), number(data),
                           number(data))
             : whole;
}

template <class T>
void require_inside(const lockstep::view<T>& tensor, const void* origin, wide offset) {
  wide low = address_of(tensor.data());
  wide high = low;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    (tensor.stride(axis) < 0 ? low : high) +=
        wide{tensor.stride(axis)} * (tensor.extent(axis) - 1) * size_of<T>;
  }
  const wide address = wide{address_of(origin)} + offset * size_of<T>;
  require(low > 0 && low <= address && address <= high && high >> 64 == 0);
}

/// A block's tile, as some thread of it sees it.
template <class Policy, class Map>
auto some_tile(bytes& data, const Map& map, grid shape, int64_t block) {
  const struct {
    int threads;
    int thread;
  } group{shape.threads, data.ConsumeIntegralInRange(0, shape.threads - 1)};
  return tile_of<Policy::packet_items>(map, static_cast<int>(block), group);
}

/// Visits the valid packets of some of a tile's threads.
template <class Policy, class Tile, class Visit>
void for_some_packets(const Tile& tile, const Visit& visit) {
  for (int k = tile.packets - 1; k >= 0; k -= 1 + k / 3) {
    for (int u = 0; u < (Tile::groups_packets ? Policy::depth : 1); ++u) {
      auto spot = tile.packet(k);
      if constexpr (Tile::groups_packets) {
        spot = tile.beside(spot, u);
      }
      if (spot.valid) {
        visit(spot);
      }
    }
  }
}

/// Calls `visit(tile, spot)` for some packets of the first, the last and another block.
template <class Policy, class Map, class Visit>
void for_some_spots(bytes& data, const Map& map, grid shape, const Visit& visit) {
  for (const int64_t block :
       {int64_t{0}, shape.blocks - 1, data.ConsumeIntegralInRange<int64_t>(0, shape.blocks - 1)}) {
    const auto tile = some_tile<Policy>(data, map, shape, block);
    for_some_packets<Policy>(tile, [&](const auto& spot) { visit(tile, spot); });
  }
}

} // namespace fuzz
