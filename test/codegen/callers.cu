// The host code around each family's call, and the op in the CPU's loop, must be optimised for
// speed. .ci/codegen fails if a call of `hot` lies in one of GCC's sections for cold code.
#include <lockstep/lockstep.cuh>

extern "C" void hot();

using lockstep::view;

struct twice {
  __host__ __device__ float operator()(float x, float = 0) const { return 2 * x; }
};

struct twice_on_host {
  float operator()(float x, float = 0) const {
    hot();
    return 2 * x;
  }
};

template <class Call>
[[gnu::noinline]] bool caller(Call call) {
  hot();
  const bool ok = call().ok();
  hot();
  return ok;
}

template <class Op, class Where>
bool callers(float* x, float* y, long n, Op op, Where where) {
  const auto in = view(x, {n, n});
  const auto out = view(y, {n, n});
  const lockstep::sum_to column_sums{view(y, {n})};
  return caller([&] { return lockstep::transform(x, lockstep::sum_to{y}, n, op, where); }) &&
         caller([&] { return lockstep::transform_strided(in, out, op, where); }) &&
         caller([&] { return lockstep::transform_strided(in, column_sums, op, where); }) &&
         caller(
             [&] { return lockstep::transform_rows(in, out, lockstep::row_sum{op}, op, where); });
}

bool on_a_stream(float* x, float* y, long n, cudaStream_t stream) {
  return callers(x, y, n, twice{}, stream);
}

bool on_the_host(float* x, float* y, long n) {
  return callers(x, y, n, twice_on_host{}, lockstep::host);
}
