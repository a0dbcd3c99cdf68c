// What the operators share: tensors become views, and a refusal becomes a Python exception.
#pragma once

#include <lockstep/status.hpp>
#include <lockstep/view.hpp>

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

inline void check(const lockstep::status& result) {
  TORCH_CHECK(result.ok(), "lockstep: ", result.message());
}

/// Throws unless the tensor holds floats on `device`, and needs no gradient.
inline float* floats_of(const at::Tensor& tensor, at::Device device) {
  TORCH_CHECK(tensor.is_cuda() && tensor.device() == device,
              "all tensors must be on one CUDA device");
  TORCH_CHECK(!tensor.is_neg(), "call resolve_neg() on a lazily negated tensor first");
  TORCH_CHECK(!(c10::GradMode::is_enabled() && tensor.requires_grad()) &&
                  !tensor._fw_grad(0).defined(),
              "this operator has no gradient: call it under torch.no_grad(), on plain tensors");
  return tensor.data_ptr<float>();
}

/// Tells autograd, which then refuses a backward pass that saved the old values.
inline void mark_written(at::TensorList tensors) {
  for (const at::Tensor& tensor : tensors) {
    tensor.unsafeGetTensorImpl()->bump_version();
  }
}

inline lockstep::view<float> view_of(const at::Tensor& tensor, at::Device device) {
  return {floats_of(tensor, device), tensor.dim(), tensor.sizes().data(), tensor.strides().data()};
}
