// As misuse.cpp, for the mistakes that need nvcc to be made.
#include <lockstep/device_transform.cuh>
#include <lockstep/lockstep.cuh>

#include <cuda_fp16.h>

using lockstep::host;

struct device_only {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

struct host_only {
  float operator()(float x) const { return x; }
};

struct answers_on_host {
  __device__ answers_on_host operator()(float /*x*/) const { return {}; }
  explicit operator bool() const { return true; }
};

template <class F>
struct generated {
  F f;
  __host__ __device__ auto operator*() const { return f(0); }
  __host__ __device__ auto operator[](long i) const { return f(static_cast<float>(i)); }
};

struct to_half {
  __host__ __device__ __half operator()(float x) const { return x; }
};

/// Holds a stream, but not in a way that CUB or lockstep knows.
struct queue {
  cudaStream_t handle;
  [[nodiscard]] cudaError_t query() const { return cudaStreamQuery(handle); }
};

template <class Op>
cudaError_t from_a_template(float* x, Op op) {
  return lockstep::transform_strided(lockstep::view(x, {9}), lockstep::view(x, {9}), op, host);
}

cudaError_t misuse(float* x) {
  [[maybe_unused]] const auto on_device = [] __device__(float v) { return v; };
  [[maybe_unused]] const auto on_host = [](float v) { return v; };
  [[maybe_unused]] const auto on_both = [] __host__ __device__(float v) { return v; };
  [[maybe_unused]] const auto any_sum = [] __host__ __device__(float a, float b) { return a + b; };
  [[maybe_unused]] const lockstep::view all(x, {9});
  [[maybe_unused]] const int nine = 9;
#if MISUSE == 1 // a __device__ lambda cannot run on lockstep::host
  return lockstep::transform(x, x, 9, on_device, host);
#elif MISUSE == 2  // a __device__ lambda cannot run on lockstep::host
  return lockstep::transform_if(x, x, 9, on_device, lockstep::compact{on_both}, host);
#elif MISUSE == 3  // a __device__ lambda cannot run on lockstep::host
  return from_a_template(x, [] __device__(float v) -> float { return v; });
#elif MISUSE == 4  // first: calling a __device__ function
  return lockstep::transform(x, x, 9, device_only{}, host);
#elif MISUSE == 5  // first: calling a __device__ function
  return lockstep::transform_strided(all, all, lockstep::compact{device_only{}}, host);
#elif MISUSE == 6  // first: calling a __device__ function
  return lockstep::transform_batched(&x, &x, &nine, 1, device_only{}, host);
#elif MISUSE == 7  // a lambda that runs on a stream must be marked __device__
  return lockstep::transform(x, x, 9, on_host);
#elif MISUSE == 8  // a lambda that runs on a stream must be marked __device__
  return lockstep::DeviceTransform::TransformIf(x, x, 9, on_host, on_device);
#elif MISUSE == 9  // an output is const, or its iterator yields temporaries
  return lockstep::transform(x, generated<to_half>{}, 9, on_device);
#elif MISUSE == 10 // the last argument must be a stream or an execution environment
  return lockstep::DeviceTransform::Fill(x, 9, 0, host);
#elif MISUSE == 11 // the last argument must be a stream or an execution environment
  return lockstep::DeviceTransform::Fill(x, 9, 0, queue{});
#elif MISUSE == 12 // first: calling a __host__ function
  return lockstep::transform(x, x, 9, host_only{});
#elif MISUSE == 13 // first: calling a __host__ function
  return lockstep::transform_if(x, x, 9, answers_on_host{}, on_device);
#elif MISUSE == 14 // a lambda that runs on a stream must be marked __device__
  return lockstep::fill(lockstep::sum_to{x}.then(on_host), 9, 1);
#elif MISUSE == 15 // first: calling a __host__ function
  return lockstep::fill(lockstep::sum_to{x}.then(host_only{}), 9, 1);
#elif MISUSE == 16 // first: a __device__ lambda cannot run on lockstep::host
  return lockstep::fill(lockstep::sum_to{x}.then(on_device), 9, 1, host);
#elif MISUSE == 17 // first: calling a __device__ function
  return lockstep::fill(lockstep::sum_to{x}.then(device_only{}), 9, 1, host);
#elif MISUSE == 18 // must be functors or lambdas
  return lockstep::fill(lockstep::reduce_to{x, fmaxf, 0.0F}, 9, 1);
#elif MISUSE == 19 // a lambda that runs on a stream must be marked __device__
  return lockstep::transform_rows(all, all, lockstep::row_sum{on_host}, any_sum);
#elif MISUSE == 20 // first: a __device__ lambda cannot run on lockstep::host
  return lockstep::transform_rows(all, all, lockstep::row_sum{on_device}, any_sum, host);
#elif MISUSE == 21 // first: calling a __device__ function
  return lockstep::transform_rows(all, all, lockstep::row_sum{on_both}.then(device_only{}), any_sum,
                                  host);
#else
  return lockstep::transform(x, x, 9, on_both, host).ok()
             ? from_a_template(x, on_host)
             : lockstep::transform_if(x, x, 9, on_both, on_device);
#endif
}
