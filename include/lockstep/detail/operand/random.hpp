// `random_bits`: an input that is a function of the item's position.
#ifndef LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP
#define LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP

#include "../../operands.hpp"
#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

struct philox_block {
  uint32_t words[4];
};

/// The key of each round. Worked out ahead, they take no registers.
struct philox_keys {
  uint32_t words[10][2] = {};

  LOCKSTEP_HOST_DEVICE explicit philox_keys(uint64_t key) {
    for (uint32_t round = 0; round < 10; ++round) {
      words[round][0] = static_cast<uint32_t>(key) + round * 0x9E37'79B9U;
      words[round][1] = static_cast<uint32_t>(key >> 32) + round * 0xBB67'AE85U;
    }
  }
};

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: "Parallel random numbers: as easy as 1, 2, 3".
LOCKSTEP_EITHER_SIDE philox_block philox(const philox_keys& keys, uint64_t low, uint64_t high) {
  const auto lower = [](uint64_t n) { return static_cast<uint32_t>(n); };
  const auto upper = [](uint64_t n) { return static_cast<uint32_t>(n >> 32); };
  philox_block state{{lower(low), upper(low), lower(high), upper(high)}};
  LOCKSTEP_UNROLL
  for (const auto& key : keys.words) {
    const ptx::halves first = ptx::multiply(state.words[0], 0xD251'1F53U);
    const ptx::halves second = ptx::multiply(state.words[2], 0xCD9E'8D57U);
    state = {{second.high ^ state.words[1] ^ key[0], second.low,
              first.high ^ state.words[3] ^ key[1], first.low}};
  }
  return state;
}

template <class Track>
struct random_mover;

struct random_operand : operand_base {
  using argument = const uint32_t&;
  static constexpr int joint_items = 4;
  static constexpr bool binding_reads = false;

  random_bits given;
  int64_t origin = 0;
  philox_keys keys{given.seed_};

  LOCKSTEP_HOST_DEVICE operand_facts facts() const {
    return {reach::positions, address_of(given.stored_), given.is_stored_ ? 8 : 0, 8, 0, 0, 32};
  }
  random_operand placed(placement place) const { return {{}, given, place.origin, keys}; }

  LOCKSTEP_EITHER_SIDE uint64_t sequence() const {
    return given.is_stored_ ? *static_cast<const uint64_t*>(given.stored_) : given.sequence_;
  }

  /// The words of the items from `4 * number` on.
  LOCKSTEP_EITHER_SIDE philox_block block(uint64_t sequence, int64_t number) const {
    return philox(keys, static_cast<uint64_t>(number), sequence);
  }

  template <class Site>
  LOCKSTEP_DEVICE random_mover<typename Site::track> bind(const Site& site) const {
    return {{}, {{}, given, origin + site.base(), keys}, {site.tile}};
  }

  struct reader;
  reader on_host(host_site /*site*/) const;
};

/// Gives words one by one, and keeps the last block.
struct random_operand::reader {
  random_operand source;
  uint64_t sequence;
  int64_t number = -1;
  philox_block last{};

  LOCKSTEP_EITHER_SIDE uint32_t operator[](int64_t offset) {
    const int64_t position = source.origin + offset;
    if (number != position >> 2) {
      number = position >> 2;
      last = source.block(sequence, number);
    }
    // Registers cannot be indexed.
    const bool odd = (position & 1) != 0;
    return (position & 2) != 0 ? (odd ? last.words[3] : last.words[2])
                               : (odd ? last.words[1] : last.words[0]);
  }
};

inline random_operand::reader random_operand::on_host(host_site /*site*/) const {
  return {*this, sequence()};
}

template <class Track>
struct random_mover : mover {
  using argument = const uint32_t&;
  random_operand source;
  Track track;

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
    if constexpr (V >= 4) {
      const int64_t first = track.template is_run<V>(spot) ? source.origin + track.of(spot) : 1;
      if ((first & 3) == 0) {
        LOCKSTEP_UNROLL
        for (int j = 0; j < V; j += 4) {
          const philox_block block = source.block(items.sequence, (first >> 2) + j / 4);
          ::memcpy(items.words + j, block.words, sizeof block.words);
        }
        return;
      }
    }
    // One short loop, through which the words shift.
    random_operand::reader words{source, items.sequence};
    ::memset(items.words, 0, sizeof items.words);
    LOCKSTEP_NO_UNROLL
    for (int item = 0; item < V; ++item) {
      LOCKSTEP_UNROLL
      for (int j = 1; j < V; ++j) {
        items.words[j - 1] = items.words[j];
      }
      items.words[V - 1] = words[track.of(spot, item)];
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE uint32_t get(const held<V>& items, const Spot& /*spot*/, int j) const {
    return items.words[j];
  }
};

template <class Use>
struct kind_of<random_bits, Use, stl::enable_if_t<!Use::output && Use::call != family::batched>> {
  static LOCKSTEP_HOST_DEVICE random_operand adopt(random_bits given) { return {{}, given}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_RANDOM_HPP
