// V consecutive elements of one operand, held in registers as whole words.
#ifndef LOCKSTEP_DETAIL_DEVICE_PACKET_HPP
#define LOCKSTEP_DETAIL_DEVICE_PACKET_HPP
#pragma once

#include "ptx.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __nv_bfloat16;
struct __half2; // the pairs have copy constructors that only copy bits
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

/// Whether elements of type T may travel as raw bytes, in registers and through shared memory.
/// Larger ones would spill, so they are used where they lie.
template <class T>
inline constexpr bool travels_as_bytes =
    !stl::is_volatile_v<T> && sizeof(T) <= 64 && alignof(T) <= 16 &&
    stl::is_copy_constructible_v<T> &&
    (stl::is_trivially_copyable_v<T> || stl::is_same_v<plain<T>, __half2> ||
     stl::is_same_v<plain<T>, __nv_bfloat162>);

/// Room for a T that no constructor has run on.
template <class T>
union uninitialized {
  // NOLINTNEXTLINE(modernize-use-equals-default): that would be deleted
  LOCKSTEP_EITHER_SIDE uninitialized() {}
  T value;
};

/// Every index here is a constant once loops are unrolled, so that the words stay in registers.
/// Elements and pieces must be put in ascending order.
template <class T, int V>
struct packet {
  static constexpr int bytes = V * size_of<T>;
  static constexpr int word_count = (bytes + 3) / 4;
  /// The alignment at which a packet moves in the fewest accesses.
  static constexpr int wide = access_width(bytes);
  static constexpr int narrow = static_cast<int>(alignof(T));

#ifdef __CUDA_ARCH__
  // Zeroing would cost an instruction for each word of a packet that a branch may leave unloaded.
  LOCKSTEP_DEVICE packet() {} // NOLINT(modernize-use-equals-default)
  uint32_t words[word_count];
#else
  uint32_t words[size_t{word_count}] = {};
#endif

  template <int Alignment>
  LOCKSTEP_DEVICE void load(const void* from) {
    constexpr int width = smaller(Alignment, wide);
    LOCKSTEP_UNROLL
    for (int at = 0; at < bytes; at += width) {
      put_piece(at, *reinterpret_cast<const chunk<width>*>(static_cast<const char*>(from) + at));
    }
  }

  template <int Alignment>
  LOCKSTEP_DEVICE void store(void* to) const {
    constexpr int width = smaller(Alignment, wide);
    LOCKSTEP_UNROLL
    for (int at = 0; at < bytes; at += width) {
      *reinterpret_cast<chunk<width>*>(static_cast<char*>(to) + at) = piece<width>(at);
    }
  }

  /// Stores the elements whose bits are set.
  template <int Alignment>
  LOCKSTEP_DEVICE void store_chosen(T* to, uint32_t chosen) const {
    if (chosen == (1U << V) - 1) {
      store<Alignment>(to);
      return;
    }
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      if ((chosen & (1U << j)) != 0) {
        store_element(j, to + j);
      }
    }
  }

  /// Takes the bytes that start `offset` (0 to 3) into an array of word_count + 1 words.
  LOCKSTEP_DEVICE void cut_from(const uint32_t* source, int offset) {
    LOCKSTEP_UNROLL
    for (int w = 0; w < word_count; ++w) {
      words[w] = narrow >= 4 ? source[w] : ptx::funnel(source[w], source[w + 1], offset);
    }
  }

  /// Loads whole words and shifts them, which reads up to 3 bytes before and 4 after the elements.
  /// `offset` is how far they lie past a word. Where that would not spare loads, it is a plain
  /// load.
  LOCKSTEP_DEVICE void load_around(const void* from, [[maybe_unused]] int offset) {
    if constexpr (narrow < 4 && bytes % 4 == 0) {
      packet<uint32_t, word_count + 1> around;
      around.template load<4>(static_cast<const char*>(from) - offset);
      cut_from(around.words, offset);
    } else {
      load<narrow>(from);
    }
  }

  /// In wide accesses if `like` is aligned for those, as `to` then is.
  LOCKSTEP_DEVICE void store_at_best(void* to, const void* like) const {
    if (wide > narrow && detail::misalignment(like, wide) == 0) {
      store<wide>(to);
    } else {
      store<narrow>(to);
    }
  }

  /// Stores whole words, and what lies before and after them in pieces. For any address.
  LOCKSTEP_DEVICE void store_in_words(char* to) const {
    const int head = -detail::misalignment(to, 4) & 3;
    const auto store_piece = [to](auto part, int at, uint32_t word) {
      part.units[0] = static_cast<typename decltype(part)::unit>(word);
      *reinterpret_cast<decltype(part)*>(to + at) = part;
    };
    LOCKSTEP_UNROLL
    for (int w = 0; w < word_count; ++w) {
      if (w + 1 < word_count || head == 0) {
        store_piece(chunk<4>{}, head + 4 * w,
                    ptx::funnel(words[w], words[smaller(w + 1, word_count - 1)], head));
      }
    }
    const uint32_t last = words[word_count - 1];
    if (narrow == 1 && (head & 1) != 0) {
      store_piece(chunk<1>{}, 0, words[0]);
      store_piece(chunk<1>{}, bytes - 1, last >> 24);
    }
    if (head >= 2) {
      store_piece(chunk<2>{}, head - 2, words[0] >> 8 * (head - 2));
    }
    if (head == 1 || head == 2) {
      store_piece(chunk<2>{}, bytes - 4 + head, last >> 8 * head);
    }
  }

  /// `count` copies of `first`, then copies of `second`. For elements of 1 or 2 bytes.
  LOCKSTEP_DEVICE void repeat(const packet<T, 1>& first, const packet<T, 1>& second, int count) {
    constexpr uint32_t spread = sizeof(T) == 1 ? 0x0101'0101 : 0x0001'0001;
    LOCKSTEP_UNROLL
    for (int w = 0; w < word_count; ++w) {
      const int later_bytes = 4 * (w + 1) - count * size_of<T>;
      words[w] = ptx::funnel(first.words[0] * spread, second.words[0] * spread,
                             smaller(larger(later_bytes, 0), 4));
    }
  }

  /// Makes all elements copies of the first.
  LOCKSTEP_DEVICE void spread_first() {
    const T first = get(0);
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      put(j, first);
    }
  }

  LOCKSTEP_DEVICE T get(int j) const {
    uninitialized<T> element;
    LOCKSTEP_UNROLL
    for (int at = 0; at < size_of<T>; at += grain) {
      const chunk<grain> part = piece<grain>(j * size_of<T> + at);
      ::memcpy(reinterpret_cast<char*>(&element) + at, &part, grain);
    }
    return element.value;
  }

  /// For bf16, in one instruction. Converting what `get` returns takes two for an upper half.
  LOCKSTEP_DEVICE float get_float(int j) const {
    const uint32_t bits = j % 2 == 0 ? words[j / 2] << 16 : words[j / 2] & 0xFFFF'0000;
    float value = 0;
    ::memcpy(&value, &bits, sizeof value);
    return value;
  }

  LOCKSTEP_DEVICE void put(int j, const T& element) {
    LOCKSTEP_UNROLL
    for (int at = 0; at < size_of<T>; at += grain) {
      chunk<grain> part;
      ::memcpy(&part, &reinterpret_cast<const char&>(element) + at, grain);
      put_piece(j * size_of<T> + at, part);
    }
  }

  /// As put, for a byte that a conversion has made, in half the instructions. The compiler cannot
  /// see through it, so a byte that is only passed on would cost as many, in place of none.
  LOCKSTEP_DEVICE void put_converted(int j, const T& element) {
    const auto byte = reinterpret_cast<const unsigned char&>(element);
    words[j / 4] = j % 4 == 0 ? byte : ptx::with_byte(words[j / 4], j % 4, byte);
  }

  /// As put, in any order, once every element has a value.
  LOCKSTEP_DEVICE void replace(int j, const T& element) {
    packet<T, 1> one;
    one.put(0, element);
    LOCKSTEP_UNROLL
    for (int at = 0; at < size_of<T>; at += grain) {
      const int to = j * size_of<T> + at;
      constexpr uint32_t bits = ~0U >> (32 - 8 * grain);
      words[to / 4] = (words[to / 4] & ~(bits << 8 * (to % 4))) |
                      (one.words[at / 4] >> 8 * (at % 4) & bits) << 8 * (to % 4);
    }
  }

  /// Reads element j from memory.
  LOCKSTEP_DEVICE void load_element(int j, const void* from) {
    constexpr int width = smaller(narrow, 16);
    LOCKSTEP_UNROLL
    for (int at = 0; at < size_of<T>; at += width) {
      put_piece(j * size_of<T> + at,
                *reinterpret_cast<const chunk<width>*>(static_cast<const char*>(from) + at));
    }
  }

  /// Reads only the first `count` elements, in a loop that is slow but needs no more registers.
  LOCKSTEP_DEVICE void load_first(const T* from, int count) {
    constexpr int step = smaller(narrow, 4);
    LOCKSTEP_NO_UNROLL
    for (int at = 0; at < 4 * word_count; at += step) {
      const char* next = reinterpret_cast<const char*>(from) + (at < count * size_of<T> ? at : 0);
      const uint32_t last = reinterpret_cast<const chunk<step>*>(next)->units[0];
      LOCKSTEP_UNROLL
      for (int w = 0; w < word_count; ++w) {
        words[w] = ptx::funnel(words[w], w + 1 < word_count ? words[w + 1] : last, step);
      }
    }
  }

  LOCKSTEP_DEVICE void store_element(int j, void* to) const {
    constexpr int width = smaller(narrow, 16);
    LOCKSTEP_UNROLL
    for (int at = 0; at < size_of<T>; at += width) {
      *reinterpret_cast<chunk<width>*>(static_cast<char*>(to) + at) =
          piece<width>(j * size_of<T> + at);
    }
  }

private:
  /// The widest piece of an element that never straddles two words.
  static constexpr int grain = smaller(access_width(size_of<T>), 4);

  template <int Width>
  LOCKSTEP_DEVICE chunk<Width> piece(int at) const {
    chunk<Width> part;
    if constexpr (Width == 2) {
      part.units[0] = ptx::half_of(words[at / 4], at % 4 != 0);
    } else {
      LOCKSTEP_UNROLL
      for (int w = 0; w < larger(Width / 4, 1); ++w) {
        part.units[w] =
            static_cast<typename chunk<Width>::unit>(words[at / 4 + w] >> (8 * (at % 4)));
      }
    }
    return part;
  }

  template <int Width>
  LOCKSTEP_DEVICE void put_piece(int at, const chunk<Width> part) {
    LOCKSTEP_UNROLL
    for (int w = 0; w < larger(Width / 4, 1); ++w) {
      uint32_t& word = words[at / 4 + w];
      word = Width > 4     ? ptx::apart(part.units[w])
             : at % 4 == 0 ? part.units[w]
                           : word | (uint32_t{part.units[w]} << (8 * (at % 4)));
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_DEVICE_PACKET_HPP
