// The movers of `packed`, for any tile. They touch no byte that holds none of their items.
#ifndef LOCKSTEP_DETAIL_OPERAND_PACKED_MOVER_HPP
#define LOCKSTEP_DETAIL_OPERAND_PACKED_MOVER_HPP

#include "../arithmetic/numbers.hpp"
#include "../device/meeting.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What a result is converted to, before its low bits are stored.
template <int Bits>
using packed_code = stl::conditional_t<Bits == 1, bool, int>;

/// Whether results of this type can be stored. If not, one static_assert says why.
template <int Bits, class Value>
LOCKSTEP_HOST_DEVICE constexpr bool check_code() {
  constexpr bool whole = Bits == 1 || !is_real<number_in<Value>>;
  static_assert(whole,
                "lockstep: packed items of 2 or 4 bits take integers; round the result in the op");
  return whole;
}

/// Where an item lies.
template <int Bits, class Byte>
struct bit_place {
  Byte* byte;
  int shift;

  /// In the arithmetic of `items`, which may be negative.
  template <class Offset>
  LOCKSTEP_EITHER_SIDE bit_place after(Offset items) const {
    constexpr int per_byte = 8 / Bits;
    const Offset item = items + (shift & 7) / Bits;
    return {byte + (item >> floor_log2(per_byte)), static_cast<int>(item & (per_byte - 1)) * Bits};
  }

  LOCKSTEP_EITHER_SIDE stl::uint8_t item() const {
    return static_cast<stl::uint8_t>((*byte >> shift) & ((1 << Bits) - 1));
  }

  /// Whether `bytes` from here on move in one access.
  LOCKSTEP_DEVICE bool is_aligned(int bytes) const {
    return (shift | detail::misalignment(byte, bytes)) == 0;
  }
};

/// The bits of V items, in registers.
template <int Bits, int V>
struct bit_packet {
  static constexpr int length = Bits * V;
  static constexpr int bytes = divide_up(length, 8);
  using word = stl::conditional_t<(length > 32), uint64_t, uint32_t>;
  static constexpr word all = ~word{0} >> (8 * size_of<word> - length);

  word words[1] = {};

  LOCKSTEP_DEVICE void load(const void* from) {
    const chunk<bytes> whole = *static_cast<const chunk<bytes>*>(from);
    ::memcpy(words, &whole, bytes);
  }

  LOCKSTEP_DEVICE void store(void* to) const {
    chunk<bytes> whole;
    ::memcpy(&whole, words, bytes);
    *static_cast<chunk<bytes>*>(to) = whole;
  }

  LOCKSTEP_DEVICE void put(int j, int value) {
    words[0] |= static_cast<word>(value & ((1 << Bits) - 1)) << (j * Bits);
  }
};

template <int Bits, class Track>
struct bit_reader : mover {
  using argument = const stl::uint8_t&;
  using place = bit_place<Bits, const unsigned char>;
  place first;
  Track track;

  template <int V>
  struct held : bit_packet<Bits, V> {
    uint32_t last_byte = 0;
    bool whole = false; // whether it came in one access
  };

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    track.for_each_cache_line(
        Bits, group, [&](const auto& spot) { ptx::prefetch(first.after(track.of(spot)).byte); });
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(held<V>& items, const Spot& spot) const {
    constexpr int bytes = held<V>::bytes;
    if (track.template is_run<V>(spot)) {
      const place own = first.after(track.of(spot));
      if constexpr (bytes == 1) {
        items.words[0] = *own.byte;
        items.last_byte = V > 1 ? last_byte<V>(own) : 0;
      } else if (own.is_aligned(bytes)) {
        items.load(own.byte);
        items.whole = true;
      }
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void finish(held<V>& items, const Spot& spot) const {
    using word = typename held<V>::word;
    constexpr int bytes = held<V>::bytes;
    word& bits = items.words[0];
    if (items.whole) {
      return;
    }
    if (!track.template is_run<V>(spot)) {
      track.template for_each_offset<V>(
          spot, [&](int j, auto at) { items.put(j, first.after(at).item()); });
    } else if (const place own = first.after(track.of(spot)); bytes == 1) {
      bits = (bits | items.last_byte << 8) >> own.shift;
    } else {
      LOCKSTEP_UNROLL
      for (int b = 0; b < bytes; ++b) {
        bits |= word{own.byte[b]} << (8 * b);
      }
      bits = bits >> own.shift | word{last_byte<V>(own)} << 1 << (8 * bytes - 1 - own.shift);
    }
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE stl::uint8_t get(const held<V>& items, const Spot& /*spot*/, int j) const {
    return static_cast<stl::uint8_t>((items.words[0] >> (j * Bits)) & ((1U << Bits) - 1));
  }

private:
  template <int V>
  static LOCKSTEP_DEVICE uint32_t last_byte(const place& own) {
    return own.byte[static_cast<unsigned>(own.shift + Bits * V - 1) / 8];
  }
};

/// A whole byte is stored by one thread, which first gets the bits that its neighbours have for it.
/// Parts of a byte are changed atomically.
template <int Bits, class Track>
struct bit_writer : mover {
  using value_type = packed_code<Bits>;
  using place = bit_place<Bits, unsigned char>;
  place first;
  owned_words owned;
  Track track;

  template <int V>
  using held = bit_packet<Bits, V>;
  template <class Value>
  static constexpr bool packs = detail::check_code<Bits, Value>();
  static constexpr bool stores_some = true;

  /// Names the type.
  template <class Spot>
  LOCKSTEP_DEVICE value_type& element(const Spot& spot, int j) const;

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const held<V>& items, const Spot& spot) const {
    write<V>(items.words[0], held<V>::all, spot);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const held<V>& items, const Spot& spot, uint32_t chosen) const {
    held<V> mask;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      mask.put(j, (chosen & (1U << j)) != 0 ? -1 : 0);
    }
    write<V>(items.words[0], mask.words[0], spot);
  }

private:
  template <int V, class Word, class Spot>
  LOCKSTEP_DEVICE void write(Word bits, Word mask, const Spot& spot) const {
    constexpr int length = held<V>::length;
    if (!track.template is_run<V>(spot)) {
      constexpr uint32_t item = (1U << Bits) - 1;
      LOCKSTEP_NO_UNROLL
      for (int j = 0; mask != 0; ++j, bits >>= Bits, mask >>= Bits) {
        if ((mask & item) != 0) {
          const place own = first.after(track.of(spot, j));
          change(own.byte, (static_cast<uint32_t>(bits) & item) << own.shift, item << own.shift);
        }
      }
    } else if (const place own = first.after(track.of(spot));
               length >= 8 && mask == held<V>::all && own.is_aligned(held<V>::bytes)) {
      held<V>{{bits}}.store(own.byte);
    } else if (!fills_byte<length>(bits, mask, own)) {
      write_run<length>(bits, mask, own);
    }
  }

  /// The quick way for runs that fill a byte together. False if this one was not written.
  template <int Length, class Word>
  static LOCKSTEP_DEVICE bool fills_byte([[maybe_unused]] Word bits, [[maybe_unused]] Word mask,
                                         [[maybe_unused]] const place& own) {
    if constexpr (Length < 8) {
      const auto byte = static_cast<typename Track::offset>(detail::address_of(own.byte));
      const uint32_t all =
          detail::or_with_peers<8 / Length>(byte, (bits | mask << 16) << own.shift);
      if (all >> 16 == 0xFF) {
        *own.byte = static_cast<unsigned char>(all);
        return true;
      }
    }
    return false;
  }

  /// Writes the bytes that start in this run, and the one before unless another thread does.
  template <int Length, class Word>
  LOCKSTEP_DEVICE void write_run(Word bits, Word mask, const place& own) const {
    const adjoining_runs runs(8 * detail::address_of(own.byte) + static_cast<unsigned>(own.shift),
                              Length);
    const int head = -own.shift & 7;
    // The first bits, with their mask in the upper half. Short runs gain those of their followers.
    uint32_t front = static_cast<uint32_t>((bits & 0xFF) | (mask & 0xFF) << 16);
    if constexpr (Length < 8) {
      LOCKSTEP_UNROLL
      for (unsigned distance = 1; distance * Length < Length + 7; distance *= 2) {
        front |= runs.from_follower(front, distance) << (distance * Length);
      }
      if (head < Length) {
        put_byte(own.byte + (head + 7) / 8, front >> head, front >> 16 >> head);
      }
    } else {
      const uint32_t next = runs.from_follower(front, 1);
      bits = bits >> head | Word{next & 0xFF} << 1 << (Length - 1 - head);
      mask = mask >> head | Word{next >> 16} << 1 << (Length - 1 - head);
      LOCKSTEP_NO_UNROLL
      for (int b = 0; b < Length / 8; ++b, bits >>= 8, mask >>= 8) {
        put_byte(own.byte + (head + 7) / 8 + b, static_cast<uint32_t>(bits),
                 static_cast<uint32_t>(mask));
      }
    }
    if (head > 0 && !runs.follows) {
      change(own.byte, front << own.shift, front >> 16 << own.shift);
    }
  }

  // These take the low 8 of `bits` and `mask`.

  LOCKSTEP_DEVICE void put_byte(unsigned char* byte, uint32_t bits, uint32_t mask) const {
    if ((mask & 0xFF) == 0xFF) {
      *byte = static_cast<unsigned char>(bits);
    } else {
      change(byte, bits, mask);
    }
  }

  LOCKSTEP_DEVICE void change(unsigned char* byte, uint32_t bits, uint32_t mask) const {
    if ((mask & 0xFF) != 0) {
      change_bits(byte, bits & 0xFF, mask & 0xFF, owned.has(byte));
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_PACKED_MOVER_HPP
