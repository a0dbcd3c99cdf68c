// fast_divide_by_constant on the GPU, beside the built-in operator and cuda::fast_mod_div.
#include "harness.cuh"

#include <lockstep/fast_divide_by_constant.hpp>

#include <cuda/cmath>

namespace {

using namespace bench;
using lockstep::fast_divide_by_constant;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr int threads = 1 << 20;
constexpr int rounds = 2048;

#if CCCL_VERSION >= 3001000
template <class T>
using peer = cuda::fast_mod_div<T>;
constexpr const char* peer_name = "fast_mod_div";
#else
template <class T>
using peer = T;
constexpr const char* peer_name = "(no peer)";
#endif

enum class loop : unsigned char { divide, visit, unravel, per_lane };

/// Keeps the compiler from knowing a numerator's range or its progression, as with data from
/// memory.
__device__ void hide(uint32_t& x) {
  asm("" : "+r"(x));
}
__device__ void hide(uint64_t& x) {
  asm("" : "+l"(x));
}

/// Numerators step through the range below 2^Bits. Bits is 0 for the whole type.
template <class T, int Bits, loop Loop, int Unroll, class Divider>
__device__ T run_rounds(uint64_t seed, const Divider& d0, const Divider& d1, const Divider& d2,
                        const Divider& d3) {
  using U = std::make_unsigned_t<T>;
  constexpr int spare = Bits == 0 ? 0 : 8 * sizeof(T) - Bits;
  // A bounded numerator starts in the lower half and takes steps too short to leave the range.
  auto x = static_cast<U>(static_cast<U>(scramble(seed)) >> (Bits == 0 ? 0 : spare + 1));
  const auto step = static_cast<U>(static_cast<U>(scramble(~seed)) >> (Bits == 0 ? 0 : spare + 12));
  T sum = 0;
#pragma unroll Unroll
  for (int k = 0; k < rounds; ++k) {
    x += step;
    hide(x);
    T n = static_cast<T>(x);
    if constexpr (Loop == loop::unravel) {
      const auto peel = [&](const Divider& d) {
        if constexpr (std::is_base_of_v<fast_divide_by_constant<T, 8 * sizeof(T) - spare>,
                                        Divider>) {
          const auto [quotient, remainder] = d.divmod(n);
          sum ^= remainder;
          n = quotient;
        } else {
          sum ^= n % d;
          n = n / d;
        }
      };
      peel(d0);
      peel(d1);
      peel(d2);
      peel(d3);
      sum ^= n;
    } else {
      sum ^= n / d0;
    }
  }
  return sum;
}

template <class T, int Bits, loop Loop, int Unroll, class Divider>
__global__ void divide_kernel(T* sums, Divider d0, Divider d1, Divider d2, Divider d3,
                              const Divider* lanes) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if constexpr (Loop == loop::per_lane) {
    const Divider own = lanes[i % 32];
    sums[i] = run_rounds<T, Bits, Loop, Unroll>(i, own, own, own, own);
  } else if constexpr (Loop == loop::visit) {
    sums[i] = d0.visit([i](auto d) { return run_rounds<T, Bits, Loop, Unroll>(i, d, d, d, d); });
  } else {
    sums[i] = run_rounds<T, Bits, Loop, Unroll>(i, d0, d1, d2, d3);
  }
}

template <class T, int Bits, loop Loop, class Divider>
work contender(arena& memory, T* sums, T divisor) {
  std::vector<Divider> lanes;
  for (T d = 2; d < 34; ++d) {
    lanes.push_back(Divider(d));
  }
  auto* on_device = memory.take<Divider>(32);
  check(cudaMemcpyAsync(on_device, lanes.data(), 32 * sizeof(Divider), cudaMemcpyHostToDevice,
                        stream()));
  synchronize();
  const auto unrolled = [&](auto factor) -> work {
    const auto kernel = divide_kernel<T, Bits, Loop, decltype(factor)::value, Divider>;
    return [=] {
      kernel<<<threads / 256, 256, 0, stream()>>>(sums, Divider(divisor), Divider(T{56}),
                                                  Divider(T{64}), Divider(T{3}), on_device);
      check(cudaGetLastError());
    };
  };
  // Loops this short depend on how far they are unrolled, so each contender gets its best.
  std::vector<work> variants{unrolled(std::integral_constant<int, 4>{}),
                             unrolled(std::integral_constant<int, 16>{})};
  if constexpr (Loop != loop::unravel && !std::is_integral_v<Divider>) {
    variants.push_back(unrolled(std::integral_constant<int, 64>{}));
  }
  const std::vector<double> seconds = seconds_of(variants, 3);
  return variants[static_cast<std::size_t>(std::min_element(seconds.begin(), seconds.end()) -
                                           seconds.begin())];
}

template <class T>
void compare_sums(const std::string& name, const T* expected, const T* sums) {
  verify(name, threads, [=] __device__(int64_t i) { return sums[i] == expected[i]; });
}

struct ratios {
  double over_built_in;
  double over_peer;
};

/// Promise is our divider's NumeratorBits. cuda::fast_mod_div takes no negative numerators.
template <class T, loop Loop, int Bits = 0, int Promise = 8 * sizeof(T)>
ratios measure(report& out, arena& memory, const std::string& name, T divisor) {
  constexpr loop plain_loop = Loop == loop::visit ? loop::divide : Loop;
  constexpr bool has_peer = std::is_unsigned_v<T> || Bits != 0;
  memory.reset();
  T* sums[] = {memory.take<T>(threads), memory.take<T>(threads), memory.take<T>(threads)};
  std::vector<work> contenders{
      contender<T, Bits, Loop, fast_divide_by_constant<T, Promise>>(memory, sums[0], divisor),
      contender<T, Bits, plain_loop, T>(memory, sums[1], divisor)};
  if constexpr (has_peer) {
    contenders.push_back(contender<T, Bits, plain_loop, peer<T>>(memory, sums[2], divisor));
  }
  std::vector<double> cells = seconds_of(contenders, 7);
  compare_sums(name, sums[1], sums[0]);
  compare_sums(name, sums[1], sums[contenders.size() - 1]);
  for (double& cell : cells) {
    cell = double{threads} * rounds / cell * 1e-9;
  }
  const ratios result{cells[0] / cells[1], cells[0] / cells.back()};
  if (has_peer) {
    cells.push_back(result.over_peer);
  }
  out.row(name, cells);
  return result;
}

void run_all(report& out) {
  std::printf("%s, CCCL %d.%d.%d\n", device_name().c_str(), CCCL_MAJOR_VERSION, CCCL_MINOR_VERSION,
              CCCL_PATCH_VERSION);
  arena memory(std::size_t{1} << 26);
  out.section("divider, 10^9 items/s", {"lockstep", "built-in", peer_name, "/ peer"});
  const auto bar = [&](ratios measured, double least) {
    out.at_least("over the peer", measured.over_peer, least);
  };
  constexpr uint64_t large = (uint64_t{1} << 45) + 12345;

  bar(measure<uint32_t, loop::divide>(out, memory, "u32, d = 7", 7), 1.8);
  bar(measure<uint32_t, loop::unravel>(out, memory, "u32, unravel", 7), 1.7);
  bar(measure<uint32_t, loop::per_lane>(out, memory, "u32, per lane", 7), 2.0);
  measure<uint32_t, loop::divide>(out, memory, "u32, d = 1024", 1024);
  bar(measure<uint32_t, loop::visit>(out, memory, "u32, d = 1024, visit", 1024), 1.0);
  measure<uint32_t, loop::divide, 23, 23>(out, memory, "u32 below 2^23, d = 7", 7);

  bar(measure<uint64_t, loop::divide>(out, memory, "u64, d = 7", 7), 1.5);
  bar(measure<uint64_t, loop::divide>(out, memory, "u64, d = 2^45 + 12345", large), 1.15);
  measure<uint64_t, loop::unravel>(out, memory, "u64, unravel", 7);
  measure<uint64_t, loop::per_lane>(out, memory, "u64, per lane", 7);
  measure<uint64_t, loop::divide>(out, memory, "u64, d = 1024", 1024);
  bar(measure<uint64_t, loop::visit>(out, memory, "u64, d = 1024, visit", 1024), 1.0);
  bar(measure<uint64_t, loop::divide, 52, 52>(out, memory, "u64 below 2^52, d = 7", 7), 4.0);
  measure<uint64_t, loop::unravel, 52, 52>(out, memory, "u64 below 2^52, unravel", 7);

  bar(measure<int32_t, loop::divide, 31>(out, memory, "i32, not negative, d = 7", 7), 0.85);
  measure<int32_t, loop::divide, 31, 31>(out, memory, "i32 promised not negative, d = 7", 7);
  bar(measure<int64_t, loop::divide, 63>(out, memory, "i64, not negative, d = 7", 7), 0.75);
  out.at_least(
      "over the built-in",
      measure<int32_t, loop::divide>(out, memory, "i32, mixed signs, d = -7", -7).over_built_in,
      1.0);
  out.at_least(
      "over the built-in",
      measure<int64_t, loop::divide>(out, memory, "i64, mixed signs, d = -7", -7).over_built_in,
      1.0);
}

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, run_all);
}
