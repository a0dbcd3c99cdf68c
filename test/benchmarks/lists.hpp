// The sizes of the members in the batched benchmarks. pytorch_peers.py makes the same lists.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

struct size_list {
  std::string name;
  std::vector<std::int64_t> sizes;
};

/// Sizes spread evenly over 0 to 1 by the golden ratio.
template <class F>
size_list sizes_from(int members, const std::string& range, F size_at) {
  size_list list{std::to_string(members) + " of " + range, {}};
  for (int k = 1; k <= members; ++k) {
    list.sizes.push_back(
        static_cast<std::int64_t>(size_at(std::fmod(k * 0.6180339887498949, 1.0))));
  }
  return list;
}

inline size_list small_members(int members) {
  return sizes_from(members, "1 to 4096", [](double u) { return 1 + 4096 * u; });
}

inline size_list mixed_members() {
  return sizes_from(500, "64 to 4 Mi", [](double u) { return 64 * std::exp2(16 * u); });
}

inline size_list large_members() {
  return sizes_from(64, "4 Mi", [](double /*u*/) { return 4 << 20; });
}

} // namespace bench
