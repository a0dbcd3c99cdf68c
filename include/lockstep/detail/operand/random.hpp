// `random_bits`: an input that is a function of the item's position.
#ifndef LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP
#define LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP

#include "../../operands.hpp"
#include "../device/mover.hpp"
#include "operand.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct philox_block {
  uint32_t words[4];
};

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3".
LOCKSTEP_EITHER_SIDE philox_block philox(uint64_t key, uint64_t low, uint64_t high) {
  const auto lower = [](uint64_t n) { return static_cast<uint32_t>(n); };
  const auto upper = [](uint64_t n) { return static_cast<uint32_t>(n >> 32); };
  philox_block state{{lower(low), upper(low), lower(high), upper(high)}};
  LOCKSTEP_UNROLL
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{state.words[0]} * 0xD251'1F53U;
    const uint64_t second = uint64_t{state.words[2]} * 0xCD9E'8D57U;
    state = {{upper(second) ^ state.words[1] ^ (lower(key) + round * 0x9E37'79B9U), lower(second),
              upper(first) ^ state.words[3] ^ (upper(key) + round * 0xBB67'AE85U), lower(first)}};
  }
  return state;
}

template <class Column>
struct random_mover;

struct random_operand {
  using argument = const uint32_t&;
  static constexpr int carried_bytes = 0;
  static constexpr bool itemwise = false;
  static constexpr bool binding_reads = false;

  random_bits given;
  int64_t origin = 0;

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return {reach::positions, address_of(given.stored_), given.is_stored_ ? 8 : 0, 8};
  }
  random_operand placed(placement place) const { return {given, place.origin}; }

  LOCKSTEP_EITHER_SIDE uint64_t sequence() const {
    return given.is_stored_ ? *static_cast<const uint64_t*>(given.stored_) : given.sequence_;
  }

  /// The block that holds the item at `position`, or one that is `later`.
  LOCKSTEP_EITHER_SIDE philox_block block(uint64_t sequence, int64_t position,
                                          int later = 0) const {
    return philox(given.seed_, static_cast<uint64_t>((position >> 2) + later), sequence);
  }

  template <class Site>
  LOCKSTEP_DEVICE random_mover<typename Site::column> bind(const Site& site) const {
    return {{}, {given, origin + site.tile.base()}, {site.tile}};
  }

  struct on_cpu;
  on_cpu on_host(host_site /*site*/) const;
};

/// Keeps the last block.
struct random_operand::on_cpu {
  random_operand source;
  uint64_t sequence = source.sequence();
  int64_t number = -1;
  philox_block last{};

  uint32_t operator[](int64_t offset) {
    const int64_t position = source.origin + offset;
    if (stl::exchange(number, position >> 2) != position >> 2) {
      last = source.block(sequence, position);
    }
    return last.words[position & 3];
  }
};

inline random_operand::on_cpu random_operand::on_host(host_site /*site*/) const {
  return {*this};
}

template <>
inline constexpr int sharing_items<random_operand> = 4;

template <class Column>
struct random_mover : mover {
  using argument = const uint32_t&;
  random_operand source;
  Column column;

  template <int V>
  struct held : packet<uint32_t, V> {
    uint64_t sequence;
  };

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& /*spot*/) const {
    items.sequence = source.sequence();
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& spot) const {
    if (column.template is_run<V>(spot)) {
      draw<V>(items.words, items.sequence, source.origin + column.of(spot));
    } else if constexpr (V > 1) {
      // A block for each item, so this is one short loop. Registers cannot be indexed, and shift.
      ::memset(items.words, 0, sizeof items.words);
      LOCKSTEP_NO_UNROLL
      for (int item = 0; item < V; ++item) {
        LOCKSTEP_UNROLL
        for (int j = 1; j < V; ++j) {
          items.words[j - 1] = items.words[j];
        }
        draw<1>(&items.words[V - 1], items.sequence, source.origin + column.of(spot, item));
      }
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE uint32_t get(const held<V>& items, const Spot& /*spot*/, int j) const {
    return items.words[j];
  }

private:
  /// The words of V items from `position` on.
  template <int V>
  LOCKSTEP_DEVICE void draw(uint32_t* words, uint64_t sequence, int64_t position) const {
    constexpr int blocks = divide_up(V, 4);
    uint32_t all[size_t{4 * blocks + 4}] = {};
    const auto fill = [&](int later) {
      const philox_block next = source.block(sequence, position, later);
      LOCKSTEP_UNROLL
      for (int w = 0; w < 4; ++w) {
        all[4 * later + w] = next.words[w];
      }
    };
    LOCKSTEP_UNROLL
    for (int later = 0; later < blocks; ++later) {
      fill(later);
    }
    if (const int skipped = static_cast<int>(position & 3); V < 4 || skipped != 0) {
      if (V > 1 && skipped + V > 4) {
        fill(blocks);
      }
      LOCKSTEP_UNROLL
      for (int step = 2; step > 0; --step) {
        LOCKSTEP_UNROLL
        for (int w = 0; w < V + step - 1; ++w) {
          all[w] = (skipped & step) != 0 ? all[w + step] : all[w];
        }
      }
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      words[j] = all[j];
    }
  }
};

template <class Use>
struct kind_of<random_bits, Use, stl::enable_if_t<!Use::output && Use::call != family::batched>> {
  static LOCKSTEP_HOST_DEVICE random_operand adopt(random_bits given) { return {given}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP
