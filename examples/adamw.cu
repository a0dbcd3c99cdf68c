// Mixed-precision AdamW over all the parameters of BERT-Mini, with gradients clipped by their
// global norm. Both passes are captured once, and replayed for each step.
#include "support.cuh"

#include <lockstep/transform_batched.cuh>

#include <cuda_bf16.h>

#include <numeric>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using bf16 = __nv_bfloat16;

/// What changes with each step. It lives in device memory, so the graph need not change.
struct schedule {
  float rate;
  float mean_correction;
  float variance_correction;
};

struct square {
  __host__ __device__ float operator()(bf16 gradient) const {
    return __bfloat162float(gradient) * __bfloat162float(gradient);
  }
};

/// From the sum of all squares to the factor that brings the norm down to 1. A NaN stays one.
struct clip_factor {
  __host__ __device__ float operator()(float squares) const {
    return squares < 1 ? 1 : 1 / sqrtf(squares);
  }
};

struct adamw {
  __host__ __device__ tuple<float, float, float, bf16> operator()(bf16 gradient, float weight,
                                                                  float mean, float variance,
                                                                  float decay, float clip,
                                                                  schedule now) const {
    const float g = clip * __bfloat162float(gradient);
    mean = 0.9F * mean + 0.1F * g;
    variance = 0.999F * variance + 0.001F * g * g;
    weight -= now.rate * (decay * weight + mean / now.mean_correction /
                                               (sqrtf(variance / now.variance_correction) + 1e-8F));
    return {weight, mean, variance, __float2bfloat16(weight)};
  }
};

struct model {
  std::vector<std::size_t> sizes;
  std::vector<float> decays;

  /// 4 layers of width 256. Matrices decay; biases and norms do not.
  model() {
    constexpr std::size_t width = 256;
    for (const std::size_t rows : {30522U, 512U, 2U}) {
      add(rows * width, 0.01F); // word, position and segment embeddings
    }
    add_norm(width);
    for (int layer = 0; layer < 4; ++layer) {
      for (int projection = 0; projection < 4; ++projection) {
        add_linear(width, width);
      }
      add_norm(width);
      add_linear(width, 4 * width);
      add_linear(4 * width, width);
      add_norm(width);
    }
    add_linear(width, width); // the pooler
  }

  void add(std::size_t size, float decay) {
    sizes.push_back(size);
    decays.push_back(decay);
  }
  void add_linear(std::size_t from, std::size_t to) {
    add(from * to, 0.01F);
    add(to, 0);
  }
  void add_norm(std::size_t width) {
    add(width, 0);
    add(width, 0);
  }
};

/// One array for each parameter.
template <class T>
struct tensors {
  std::vector<array<T>> arrays;
  std::vector<T*> pointers;

  tensors(const model& shapes, double low, double high) {
    for (const std::size_t size : shapes.sizes) {
      pointers.push_back(arrays.emplace_back(example::scattered<T>(size, low, high)).data());
    }
  }
};

template <class Where>
bool train(Where where) {
  const model bert;
  const tensors<bf16> g(bert, -1, 1);
  const tensors<float> w(bert, -2, 2);
  const tensors<float> m(bert, 0, 0);
  const tensors<float> v(bert, 0, 0);
  const tensors<bf16> w16(bert, 0, 0);
  const array<float> clip(1);
  const array<schedule> now(1);

  const tuple inputs{g.pointers.data(),
                     w.pointers.data(),
                     m.pointers.data(),
                     v.pointers.data(),
                     lockstep::per_array{bert.decays.data()},
                     lockstep::scalar{clip.data()},
                     lockstep::scalar{now.data()}};
  const tuple outputs{w.pointers.data(), m.pointers.data(), v.pointers.data(), w16.pointers.data()};
  const auto step = example::replayable(
      [&] {
        check(lockstep::transform_batched(g.pointers.data(),
                                          lockstep::sum_to{clip.data()}.then(clip_factor{}),
                                          bert.sizes.data(), bert.sizes.size(), square{}, where));
        check(lockstep::transform_batched(inputs, outputs, bert.sizes.data(), bert.sizes.size(),
                                          adamw{}, where));
      },
      where);

  std::vector<schedule> steps;
  for (const float t : {1.0F, 2.0F, 3.0F}) {
    steps.push_back({0.01F * t, 1 - std::pow(0.9F, t), 1 - std::pow(0.999F, t)});
    example::copy_bytes(now.data(), &steps.back(), sizeof(schedule));
    step();
  }

  double squares = 0;
  for (const array<bf16>& gradients : g.arrays) {
    for (const bf16 gradient : gradients.to_host()) {
      squares += square{}(gradient);
    }
  }
  const float factor = clip_factor{}(static_cast<float>(squares));
  bool right = example::close(clip.to_host()[0] / factor, 1, 1e-6F);
  for (std::size_t k = 0; k < bert.sizes.size(); ++k) {
    const std::vector<bf16> gradients = g.arrays[k].to_host();
    const std::vector<float> start = example::scattered<float>(bert.sizes[k], -2, 2);
    const std::vector<float> weights = w.arrays[k].to_host();
    const std::vector<bf16> copies = w16.arrays[k].to_host();
    for (std::size_t i = 0; i < start.size(); ++i) {
      float weight = start[i];
      float mean = 0;
      float variance = 0;
      for (const schedule& then : steps) {
        cuda::std::tie(weight, mean, variance, cuda::std::ignore) =
            adamw{}(gradients[i], weight, mean, variance, bert.decays[k], factor, then);
      }
      right = right && example::close(weights[i], weight, 1e-5F) &&
              example::close(copies[i], weight, 1e-2F);
    }
  }
  std::printf("%zu steps over %zu arrays, %zu parameters, a gradient norm of %.1f\n", steps.size(),
              bert.sizes.size(),
              std::accumulate(bert.sizes.begin(), bert.sizes.end(), std::size_t{0}),
              std::sqrt(squares));
  return right;
}

} // namespace

int main() {
  return example::run([](auto where) { return train(where); });
}
