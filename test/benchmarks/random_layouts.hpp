// Seeded random shapes and layouts, the same on every platform.
#pragma once

#include <algorithm>
#include <array>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace bench {

using shape = std::vector<std::int64_t>;

inline std::int64_t items_in(const shape& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies<>{});
}

inline std::string text_of(const shape& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) {
    text += (text.empty() ? "" : ",") + std::to_string(number);
  }
  return text;
}

enum class manner : unsigned char { dense, broadcast, permuted, cropped, stepped, flipped };

/// A tensor within an allocation of `span` elements.
struct placing {
  shape strides;
  std::int64_t origin = 0;
  std::int64_t span = 0;
};

class layout_dice {
public:
  explicit layout_dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  /// Rank 2 to 5, and `most` / 4 to `most` items. A third of the extents are tiny, a third common
  /// in models and images, and a third arbitrary. One of them takes what is left.
  shape extents(std::int64_t most) {
    constexpr std::array common{16,  28,  32,  49,  56,   64,   77,   96,   128,   197,
                                224, 256, 512, 768, 1000, 1024, 1920, 4096, 11008, 50257};
    shape result(static_cast<std::size_t>(between(2, 5)));
    do {
      for (std::int64_t& extent : result) {
        const std::int64_t kind = between(0, 2);
        extent = kind == 0   ? between(2, 14)
                 : kind == 1 ? common[below(common.size())]
                             : between(15, std::int64_t{32} << between(0, 7));
      }
      result[0] = 1;
    } while (items_in(result) > most / 8);
    result[0] = between(most / 4, most) / items_in(result);
    if (result[0] > 64 && between(0, 1) == 0) {
      result[0] -= result[0] % 32;
    }
    std::swap(result[0], result[below(result.size())]);
    return result;
  }

  /// The manner applies to one axis, and to each other with a chance of a third.
  placing place(const shape& extents, manner how) {
    std::vector<std::size_t> order(extents.size());
    std::iota(order.rbegin(), order.rend(), std::size_t{0});
    while (how == manner::permuted && std::is_sorted(order.rbegin(), order.rend())) {
      for (std::size_t k = 1; k < order.size(); ++k) {
        std::swap(order[k], order[below(k + 1)]);
      }
    }
    placing result{shape(extents.size()), 0, 1};
    const std::size_t surely = below(extents.size());
    for (const std::size_t axis : order) {
      const bool chosen = axis == surely || (how != manner::stepped && between(0, 2) == 0);
      const manner own = chosen ? how : manner::dense;
      if (own != manner::broadcast) {
        const std::int64_t step = own == manner::stepped   ? between(2, 3)
                                  : own == manner::flipped ? -1
                                                           : 1;
        const std::int64_t margin =
            own == manner::cropped ? between(1, std::min<std::int64_t>(extents[axis] / 4 + 1, 16))
                                   : 0;
        result.strides[axis] = step * result.span;
        result.origin += (step < 0 ? extents[axis] - 1 : between(0, margin)) * result.span;
        result.span *= extents[axis] * std::abs(step) + margin;
      }
    }
    return result;
  }

private:
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(engine_() % count); }

  std::mt19937_64 engine_;
};

} // namespace bench
