// Operands that are not arrays.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_OPERANDS_HPP
#  define LOCKSTEP_OPERANDS_HPP

#  include "detail/base/basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Deduced for a T that was given in place of a pointer, to name that mistake.
template <class T>
struct not_a_pointer {
  static_assert(stl::is_pointer_v<T>, "lockstep: scalar, per_array and device_count take a raw "
                                      "pointer; a value that the host knows can go in the op");
  using type = T;
};

template <class T>
using if_not_pointer = stl::enable_if_t<!stl::is_pointer_v<T>, int>;

struct random_operand;

template <int Bits, class Pointer>
struct packed_items {
  Pointer words;
  int64_t first;
};

} // namespace detail

/// Input: `start + i` as `int64_t`. In a strided call i is the row-major position in the outputs'
/// shape; in a batch, the position in the item's own array.
struct position {
  detail::int64_t start = 0;
};

/// Input: the one value at `pointer`, read when the kernel runs.
template <class T>
struct scalar {
  const T* pointer;
};
template <class T>
scalar(const T*) -> scalar<T>;
template <class T, detail::if_not_pointer<T> = 0>
scalar(T) -> scalar<typename detail::not_a_pointer<T>::type>;

/// Output: drops its result.
struct discard {};

/// Input of a strided call: the item's coordinate along `axis` of the outputs' shape, as `int64_t`.
struct coordinate {
  int axis;
};

/// Input of a strided call or one over rows: means what `input` means, which is a view, an mdspan,
/// or a taken, padded or bundled view. It hints that this is broadcast, and that the op does costly
/// work on it.
template <class View>
struct repeated {
  View input;
  explicit repeated(const View& view) : input(view) {}
};

/// Output of a strided call or one over rows: takes the op's result for each row's first item.
/// `target` is a view of the call's shape, with a last axis of 1 or none. With `across` it has an
/// extent of 1 along each of those axes.
template <class View>
struct per_row {
  View target;
};
template <class View>
per_row(View) -> per_row<View>;

/// Output of a strided call or one over rows: adds each result to its element atomically, in no
/// fixed order. `target` is a view, which may repeat elements, or a taken view.
template <class View>
struct atomic_add {
  View target;
  explicit atomic_add(const View& view) : target(view) {}
};

/// Input or output: items of 1, 2 or 4 bits in bytes or unsigned words, least significant first,
/// from item `first` on. The op gets a `uint8_t`, and a result is stored as a `bool`, or as the low
/// 2 or 4 bits of an integer. All other bits keep their values. In a call with a shape, the items
/// are the row-major positions.
template <int Bits, class Pointer, class Integer = int>
LOCKSTEP_HOST_DEVICE detail::packed_items<Bits, Pointer> packed(Pointer pointer,
                                                                Integer first = 0) {
  return {pointer, detail::to_count(first)};
}

/// Input: a `uint32_t` of random bits for each item. Item i gets word `i % 4` of Philox4x32-10,
/// with `seed` as the key, and `i / 4` and `sequence` as the low and high half of the counter. In a
/// call with a shape, i is the row-major position.
class random_bits {
public:
  template <class Seed, class Sequence>
  LOCKSTEP_HOST_DEVICE random_bits(Seed seed, Sequence sequence)
      : seed_(as_bits(seed)), sequence_(as_bits(sequence)) {}

  /// With a sequence number that is read when the call runs.
  template <class Seed, class Sequence>
  LOCKSTEP_HOST_DEVICE random_bits(Seed seed, Sequence* sequence)
      : seed_(as_bits(seed)), stored_(sequence), is_stored_(true) {
    static_assert(::cuda::std::is_integral_v<Sequence> && sizeof(Sequence) == 8,
                  "lockstep: a sequence number in memory must be an integer of 64 bits");
  }

private:
  friend struct detail::random_operand;

  template <class Integer>
  static LOCKSTEP_HOST_DEVICE detail::uint64_t as_bits(Integer n) {
    constexpr bool suits = ::cuda::std::is_integral_v<Integer> && sizeof(Integer) <= 8;
    static_assert(suits, "lockstep: a seed or sequence number must be an integer of at most 64 "
                         "bits; the sequence number may also be a raw pointer");
    if constexpr (suits) {
      return static_cast<detail::uint64_t>(n);
    } else {
      return 0;
    }
  }

  detail::uint64_t seed_;
  detail::uint64_t sequence_ = 0;
  const void* stored_ = nullptr;
  bool is_stored_ = false;
};

/// Input of a batch: `values[k]` for every item of array k. `values` is host memory.
template <class T>
struct per_array {
  const T* values;
};
template <class T>
per_array(const T*) -> per_array<T>;
template <class T, detail::if_not_pointer<T> = 0>
per_array(T) -> per_array<typename detail::not_a_pointer<T>::type>;

/// The count of a flat call, read from `pointer` when the kernel runs and clamped to 0 to
/// `maximum`. Every operand must hold `maximum` items.
template <class Integer>
struct device_count {
  template <class Maximum>
  LOCKSTEP_HOST_DEVICE constexpr device_count(const Integer* count, Maximum at_most)
      : pointer(count), maximum(detail::to_count(at_most)) {}

  const Integer* pointer;
  detail::int64_t maximum;
};
template <class T, class Maximum, detail::if_not_pointer<T> = 0>
device_count(T, Maximum) -> device_count<typename detail::not_a_pointer<T>::type>;

LOCKSTEP_END

#endif // LOCKSTEP_OPERANDS_HPP
