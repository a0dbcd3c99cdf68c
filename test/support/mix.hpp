// An op for any element types, in which every byte of every result depends on every input byte.
#pragma once

#include "buffer.hpp"

namespace test {

template <int Size, int Alignment = 1>
struct alignas(Alignment) blob {
  unsigned char bytes[Size];
};

ANYWHERE inline u32 stir(u32 state, u32 value) {
  state = (state ^ value) * 0x9e3779b1U;
  return state ^ (state >> 15);
}

template <class T>
ANYWHERE u32 absorb(u32 state, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return stir(state,
                static_cast<u32>(value) + static_cast<u32>(static_cast<u64>(value) >> 32) * 7);
  } else {
    for (const unsigned char byte : value.bytes) {
      state = stir(state, byte);
    }
    return state;
  }
}

template <class T>
ANYWHERE T squeeze(u32& state) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    state = stir(state, 1);
    value = state % 2 != 0;
  } else if constexpr (std::is_integral_v<T>) {
    state = stir(state, 1);
    value = static_cast<T>(state * u64{0x100000003});
  } else {
    for (unsigned char& byte : value.bytes) {
      state = stir(state, 1);
      byte = static_cast<unsigned char>(state);
    }
  }
  return value;
}

template <class... Outputs>
struct mix {
  template <class... Inputs>
  ANYWHERE tuple<Outputs...> operator()(const Inputs&... inputs) const {
    u32 state = 17;
    ((state = absorb(state, inputs)), ...);
    return tuple<Outputs...>{squeeze<Outputs>(state)...};
  }
};

struct hash {
  template <class... Arguments>
  ANYWHERE u32 operator()(const Arguments&... arguments) const {
    return cuda::std::get<0>(mix<u32>{}(arguments...));
  }
};

struct twice {
  template <class T>
  ANYWHERE tuple<T, T> operator()(T x) const {
    return {x, x};
  }
};

struct identity {
  template <class T>
  ANYWHERE T operator()(const T& x) const {
    return x;
  }
};

struct sum {
  template <class... Ts>
  ANYWHERE auto operator()(Ts... xs) const {
    return (xs + ...);
  }
};

struct sum_and_difference {
  template <class T>
  ANYWHERE tuple<T, T> operator()(T a, T b) const {
    return {static_cast<T>(a + b), static_cast<T>(a - b)};
  }
};

// NOLINTNEXTLINE(readability-non-const-parameter)
ANYWHERE inline void add_atomically(unsigned long long* total, unsigned long long amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, amount);
#else
  __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
#endif
}

/// Holds for about nine items in ten, so that packets are both whole and broken.
struct most {
  template <class... Inputs>
  ANYWHERE bool operator()(const Inputs&... inputs) const {
    return hash{}(inputs...) % 10 != 0;
  }
};

/// How a trial passes its op.
enum class form : unsigned char { usual, compact, guarded };

template <form Form, class Op>
auto as(Op op) {
  if constexpr (Form == form::compact) {
    return lockstep::compact{op};
  } else {
    return op;
  }
}

/// Counts its calls.
struct counting {
  unsigned long long* calls;

  ANYWHERE void operator()() const { add_atomically(calls, 1); }

  /// Faults on padding, whose value would be 0.
  template <class T>
  ANYWHERE T operator()(T x) const {
    (*this)();
    return static_cast<T>(100 / x);
  }
};

} // namespace test
