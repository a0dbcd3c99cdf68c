// A histogram whose bin width is known only at run time: histogram [WIDTH]
#include "support.cuh"

#include <lockstep/fast_divide_by_constant.hpp>
#include <lockstep/transform.cuh>

#include <cuda/atomic>

namespace {

struct count_into {
  unsigned* bins;
  lockstep::fast_divide_by_constant<unsigned> width;

  __host__ __device__ void operator()(unsigned sample) const {
    // The CPU may use several threads too.
    cuda::atomic_ref<unsigned, cuda::thread_scope_device>(bins[sample / width])
        .fetch_add(1, cuda::memory_order_relaxed);
  }
};

} // namespace

int main(int argc, char** argv) {
  constexpr unsigned range = 1'000'000;
  const long width = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 777;
  if (width < 1 || width > range) {
    std::fprintf(stderr, "The bin width must be 1 to %u.\n", range);
    return 1;
  }
  return example::run([width = static_cast<unsigned>(width)](auto where) {
    const std::vector<unsigned> samples = example::scattered<unsigned>(2'000'000, 0, range);
    std::vector<unsigned> expected(range / width + 1);
    const example::array<unsigned> in(samples);
    const example::array<unsigned> bins(expected);

    const count_into op{bins.data(), lockstep::fast_divide_by_constant<unsigned>{width}};
    example::check(lockstep::transform(in.data(), cuda::std::tuple<>{}, samples.size(), op, where));

    for (const unsigned sample : samples) {
      ++expected[sample / width];
    }
    std::printf("%zu bins of width %u\n", expected.size(), width);
    return bins.to_host() == expected;
  });
}
