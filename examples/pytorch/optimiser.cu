// Operators over lists of parameters: AdamW and gradient clipping.
#include "tensors.cuh"

#include <lockstep/transform_batched.cuh>
#include <lockstep/transform_strided.cuh>

#include <ATen/MemoryOverlap.h>

#include <cmath>
#include <vector>

namespace {

using cuda::std::tuple;

/// With PyTorch's default betas and epsilon.
struct adamw_step {
  float kept; // the share of a weight that decay leaves
  float step_size;
  float root_correction;

  __device__ tuple<float, float, float> operator()(float weight, float gradient, float mean,
                                                   float variance) const {
    mean = 0.9F * mean + 0.1F * gradient;
    variance = 0.999F * variance + 0.001F * gradient * gradient;
    return {kept * weight - step_size * mean / (sqrtf(variance) / root_correction + 1e-8F), mean,
            variance};
  }
};

void adamw(at::TensorList weights, at::TensorList gradients, at::TensorList means,
           at::TensorList variances, int64_t step, double rate, double decay) {
  TORCH_CHECK(step >= 1, "step counts from 1");
  TORCH_CHECK(gradients.size() == weights.size() && means.size() == weights.size() &&
                  variances.size() == weights.size(),
              "the four lists must have one length");
  if (weights.empty()) {
    return;
  }
  const at::Device device = weights[0].device();
  std::vector<float*> w, g, m, v; // NOLINT(readability-isolate-declaration)
  std::vector<int64_t> sizes;
  std::vector<size_t> irregular;
  for (size_t k = 0; k < weights.size(); ++k) {
    bool flat = true;
    for (const auto& [tensor, pointers] :
         {std::pair{&weights[k], &w}, {&gradients[k], &g}, {&means[k], &m}, {&variances[k], &v}}) {
      TORCH_CHECK(tensor->sizes() == weights[k].sizes(), "the tensors of parameter ", k,
                  " differ in shape");
      pointers->push_back(floats_of(*tensor, device));
      flat = flat && tensor->is_contiguous();
    }
    sizes.push_back(flat ? weights[k].numel() : 0);
    if (!flat) {
      irregular.push_back(k);
    }
  }

  const auto t = static_cast<double>(step);
  const adamw_step op{static_cast<float>(1 - rate * decay),
                      static_cast<float>(rate / (1 - std::pow(0.9, t))),
                      static_cast<float>(std::sqrt(1 - std::pow(0.999, t)))};
  const c10::cuda::CUDAGuard guard(device);
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  for (const at::TensorList written : {weights, means, variances}) {
    mark_written(written);
  }
  // Contiguous parameters share one batch. Each of the others takes a strided call, and is checked
  // only then.
  check(lockstep::transform_batched(tuple{w.data(), g.data(), m.data(), v.data()},
                                    tuple{w.data(), m.data(), v.data()}, sizes.data(), sizes.size(),
                                    op, stream));
  for (const size_t k : irregular) {
    const auto view = [&](at::TensorList list) { return view_of(list[k], device); };
    check(lockstep::transform_strided(
        tuple{view(weights), view(gradients), view(means), view(variances)},
        tuple{view(weights), view(means), view(variances)}, op, stream));
  }
}

/// Contiguous tensors as the members of a batch, and the others as views.
struct sorted_tensors {
  std::vector<float*> pointers;
  std::vector<int64_t> sizes;
  std::vector<lockstep::view<float>> views;

  sorted_tensors(at::TensorList tensors, at::Device device) {
    for (const at::Tensor& tensor : tensors) {
      if (tensor.is_contiguous()) {
        pointers.push_back(floats_of(tensor, device));
        sizes.push_back(tensor.numel());
      } else {
        views.push_back(view_of(tensor, device));
      }
    }
  }
};

float* lone_float_of(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.numel() == 1, "the sum of squares must have one element");
  return floats_of(tensor, tensor.device());
}

void sum_squares(at::TensorList tensors, const at::Tensor& total) {
  const lockstep::sum_to sum{lone_float_of(total)};
  const sorted_tensors all(tensors, total.device());
  const auto square = [] __device__(float x) { return x * x; };
  const c10::cuda::CUDAGuard guard(total.device());
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  mark_written({total});
  check(lockstep::transform_batched(all.pointers.data(), sum, all.sizes.data(), all.sizes.size(),
                                    square, stream));
  for (const lockstep::view<float>& view : all.views) {
    check(lockstep::transform_strided(view, sum.accumulate(), square, stream));
  }
}

/// Scales the tensors down if the root of `squares` exceeds `limit`. The host never waits for it.
void clip(at::TensorList tensors, const at::Tensor& squares, double limit) {
  const lockstep::scalar total{lone_float_of(squares)};
  const sorted_tensors all(tensors, squares.device());
  for (const at::Tensor& tensor : tensors) {
    at::assert_no_internal_overlap(tensor);
  }
  const auto shrink = [most = static_cast<float>(limit)] __device__(float x, float sum) {
    const float factor = most / (sqrtf(sum) + 1e-6F);
    return factor >= 1 ? x : x * factor;
  };
  const c10::cuda::CUDAGuard guard(squares.device());
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  mark_written(tensors);
  check(lockstep::transform_batched(tuple{all.pointers.data(), total}, all.pointers.data(),
                                    all.sizes.data(), all.sizes.size(), shrink, stream));
  for (const lockstep::view<float>& view : all.views) {
    check(lockstep::transform_strided(tuple{view, total}, view, shrink, stream));
  }
}

} // namespace

TORCH_LIBRARY_FRAGMENT(lockstep, library) {
  library.def("adamw(Tensor(a!)[] weights, Tensor[] gradients, Tensor(b!)[] means, Tensor(c!)[] "
              "variances, SymInt step, float rate, float decay) -> ()");
  library.def("sum_squares(Tensor[] tensors, Tensor(a!) total) -> ()");
  library.def("clip(Tensor(a!)[] tensors, Tensor squares, float limit) -> ()");
}

// For every device, so that a tensor on the wrong one gets our message.
TORCH_LIBRARY_IMPL(lockstep, CompositeExplicitAutograd, library) {
  library.impl("adamw", adamw);
  library.impl("sum_squares", sum_squares);
  library.impl("clip", clip);
}
