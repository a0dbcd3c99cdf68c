// Two PyTorch operators on lockstep. Tensors become views, work goes on PyTorch's current stream,
// and a refusal becomes a Python exception. Both write into given tensors, so like PyTorch's out=
// operators they have no gradient; lockstep_ops.py builds one that has.
#include <lockstep/transform_batched.cuh>
#include <lockstep/transform_strided.cuh>

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <cmath>
#include <vector>

namespace {

using cuda::std::tuple;

void check(const lockstep::status& result) {
  TORCH_CHECK(result.ok(), "lockstep: ", result.message());
}

/// Throws unless the tensor holds floats on `device`, and needs no gradient.
float* floats_of(const at::Tensor& tensor, at::Device device) {
  TORCH_CHECK(tensor.is_cuda() && tensor.device() == device,
              "all tensors must be on one CUDA device");
  TORCH_CHECK(!tensor.is_neg(), "call resolve_neg() on a lazily negated tensor first");
  TORCH_CHECK(!(c10::GradMode::is_enabled() && tensor.requires_grad()) &&
                  !tensor._fw_grad(0).defined(),
              "this operator has no gradient: call it under torch.no_grad(), on plain tensors");
  return tensor.data_ptr<float>();
}

/// Tells autograd, which then refuses a backward pass that saved the old values.
void mark_written(at::TensorList tensors) {
  for (const at::Tensor& tensor : tensors) {
    tensor.unsafeGetTensorImpl()->bump_version();
  }
}

lockstep::view<float> view_of(const at::Tensor& tensor, at::Device device) {
  return {floats_of(tensor, device), tensor.dim(), tensor.sizes().data(), tensor.strides().data()};
}

struct add_and_rectify {
  __device__ tuple<float, float> operator()(float x, float bias) const {
    const float sum = x + bias;
    return {sum, sum < 0 ? 0 : sum};
  }
};

void add_relu(const at::Tensor& x, const at::Tensor& bias, const at::Tensor& sum,
              const at::Tensor& activation) {
  const at::Device device = sum.device();
  const tuple inputs{view_of(x, device), view_of(bias, device)};
  const tuple outputs{view_of(sum, device), view_of(activation, device)};
  const c10::cuda::CUDAGuard guard(device);
  mark_written({sum, activation});
  check(lockstep::transform_strided(inputs, outputs, add_and_rectify{},
                                    c10::cuda::getCurrentCUDAStream()));
}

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

} // namespace

TORCH_LIBRARY(lockstep, library) {
  library.def("add_relu(Tensor x, Tensor bias, Tensor(a!) sum, Tensor(b!) activation) -> ()");
  library.def("adamw(Tensor(a!)[] weights, Tensor[] gradients, Tensor(b!)[] means, Tensor(c!)[] "
              "variances, SymInt step, float rate, float decay) -> ()");
}

// For every device, so that a tensor on the wrong one gets the message above.
TORCH_LIBRARY_IMPL(lockstep, CompositeExplicitAutograd, library) {
  library.impl("add_relu", add_relu);
  library.impl("adamw", adamw);
}
