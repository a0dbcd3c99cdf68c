// One call, through the interface that a macro picks. compile_time.py builds each.
#ifdef WITH_CUB
#  include <cub/device/device_transform.cuh>
#elif defined(WITH_FACADE)
#  include <lockstep/device_transform.cuh>
#elif defined(WITH_STRIDED)
#  include <lockstep/transform_strided.cuh>
#elif defined(WITH_ROWS)
#  include <lockstep/transform_rows.cuh>
#elif defined(WITH_BATCHED)
#  include <lockstep/transform_batched.cuh>
#else
#  include <lockstep/transform.cuh>
#endif

using cuda::std::tuple;

struct triad {
  __device__ float operator()(float a, float b) const { return a + 3 * b; }
  __device__ float operator()(float a, float b, float sum) const { return a + sum * b; }
};

cudaError_t call(const float* a, const float* b, float* out, long count) {
#ifdef WITH_CUB
  return cub::DeviceTransform::Transform(tuple{a, b}, out, count, triad{});
#elif defined(WITH_FACADE)
  return lockstep::DeviceTransform::Transform(tuple{a, b}, out, count, triad{});
#elif defined(WITH_STRIDED)
  return lockstep::transform_strided(tuple{lockstep::view(a, {count, 9}), lockstep::view(b, {9})},
                                     lockstep::view(out, {count, 9}), triad{});
#elif defined(WITH_ROWS)
  return lockstep::transform_rows(tuple{lockstep::view(a, {count, 9}), lockstep::view(b, {9})},
                                  lockstep::view(out, {count, 9}), lockstep::row_sum{triad{}},
                                  triad{});
#elif defined(WITH_BATCHED)
  return lockstep::transform_batched(tuple{&a, &b}, &out, &count, 1, triad{});
#else
  return lockstep::transform(tuple{a, b}, out, count, triad{});
#endif
}
