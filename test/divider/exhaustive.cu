// What only a GPU can cover in seconds, and what only a GPU has.
#include "agrees.hpp"
#include "for_all.hpp"

#include <lockstep/unravel.hpp>

#include <catch2/catch_template_test_macros.hpp>

#include <cstdint>

namespace test::divider_exhaustive {
using lockstep::fast_divide_by_constant;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

TEMPLATE_TEST_CASE("every pair of 16 bits", "[divider][exhaustive]", std::uint16_t, std::int16_t) {
  const auto holds = [] __device__(const char*, long long i) {
    const fast_divide_by_constant<TestType> d{static_cast<TestType>(i >> 8)};
    bool right = true;
    for (int low = 0; low < 256; ++low) {
      right = right && agrees(static_cast<TestType>(i * 256 + low), d);
    }
    return right;
  };
  require_for_all(1 << 24, holds);
}

template <class T, int Bits = width_of<T>>
struct every_divisor {
  __device__ bool operator()(const char* /*unused*/, long long i) const {
    return agrees_at_edges(fast_divide_by_constant<T, Bits>{static_cast<T>(i)});
  }
};

TEST_CASE("every divisor of 32 bits, at the critical numerators", "[divider][exhaustive]") {
  require_for_all(1LL << 32, every_divisor<uint32_t>{});
  require_for_all(1LL << 32, every_divisor<int32_t>{});
  require_for_all(1LL << 32, every_divisor<int32_t, 31>{});
  require_for_all(1LL << 32, every_divisor<uint32_t, 23>{});
}

struct every_numerator {
  __device__ bool operator()(const fast_divide_by_constant<int32_t>* d, long long i) const {
    return agrees(static_cast<int32_t>(i), *d);
  }
};

TEST_CASE("every signed numerator of 32 bits, for some divisors", "[divider][exhaustive]") {
  for (const int32_t d :
       {0, 1, -1, 2, 3, 7, -7, -1024, 65537, -715827883, max_of<int32_t>, min_of<int32_t>}) {
    CAPTURE(d);
    require_for_all(1LL << 32, every_numerator{}, std::vector{fast_divide_by_constant<int32_t>{d}});
  }
}

template <int Bits>
struct divisors_of_each_width {
  __device__ bool operator()(const char* /*unused*/, long long i) const {
    const uint64_t d = (static_cast<uint64_t>(i) * 0x9e3779b97f4a7c15U) >> (i % 64);
    return agrees_at_edges(fast_divide_by_constant<uint64_t, Bits>{d});
  }
};

TEST_CASE("a billion divisors of 64 bits, at the critical numerators", "[divider][exhaustive]") {
  require_for_all(1LL << 30, divisors_of_each_width<52>{});
  require_for_all(1LL << 30, divisors_of_each_width<64>{});
}

struct signed_divisors_of_each_width {
  __device__ bool operator()(const char* /*unused*/, long long i) const {
    const uint64_t random = static_cast<uint64_t>(i) * 0x9e3779b97f4a7c15U;
    const int64_t divisor = static_cast<int64_t>(random) >> (i % 64);
    const fast_divide_by_constant<int64_t> d{divisor};
    bool right = agrees_at_edges(d);
    // Beside a multiple, beside a step of the quotient's first digit, and where a guess is a tie.
    const uint64_t size = divisor == 0 ? 1 : lockstep::detail::divide::magnitude(divisor);
    const uint64_t q = ((random * random) >> (1 + i / 64 % 63)) / size;
    for (const uint64_t centre : {q * size, (q >> 12 << 12) * size, q * size + size / 2}) {
      for (const uint64_t n : {centre - 1, centre, centre + 1}) {
        right =
            right && agrees(static_cast<int64_t>(n), d) && agrees(static_cast<int64_t>(0 - n), d);
      }
    }
    return right;
  }
};

TEST_CASE("a billion signed divisors of 64 bits, at the critical numerators",
          "[divider][exhaustive]") {
  require_for_all(1LL << 30, signed_divisors_of_each_width{});
}

__constant__ fast_divide_by_constant<int> in_constant[2] = {fast_divide_by_constant<int>{7}};

struct through_other_memories {
  __device__ bool operator()(const char* /*unused*/, long long i) const {
    const auto n = static_cast<int>(i);
    bool right = n / in_constant[0] == n / 7 && n / in_constant[1] == n;
#ifdef __NVCC__ // clang allows no constructor on a __shared__ variable
    __shared__ fast_divide_by_constant<int> in_shared[128];
    in_shared[threadIdx.x] = fast_divide_by_constant<int>{static_cast<int>(threadIdx.x) + 1};
    __syncthreads();
    right = right && n / in_shared[127 - threadIdx.x] == n / static_cast<int>(128 - threadIdx.x);
#endif
    return right;
  }
};

TEST_CASE("dividers in __constant__ and __shared__ arrays", "[divider]") {
  require_for_all(1024, through_other_memories{});
}

struct unravels {
  lockstep::unravel<uint32_t, 4> shape{{5, 7, 1, 56}};

  __host__ __device__ constexpr bool operator()(const char* /*unused*/, long long i) const {
    const auto c = shape(static_cast<uint32_t>(i));
    return c[0] == i / 56 / 7 && c[1] == i / 56 % 7 && c[2] == 0 && c[3] == i % 56;
  }
};

static_assert(unravels{}(nullptr, 1234));
static_assert(lockstep::unravel<int, 1>{{9}}(4)[0] == 4);

TEST_CASE("unravel gives row-major coordinates", "[divider]") {
  require_for_all(5000, unravels{});
}

} // namespace test::divider_exhaustive
