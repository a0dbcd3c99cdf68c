// Operators for layers. They write into given tensors, so like PyTorch's out= operators they have
// no gradient; lockstep_ops.py builds those that have.
#include "tensors.cuh"

#include <lockstep/transform_rows.cuh>
#include <lockstep/transform_strided.cuh>

namespace {

using cuda::std::tuple;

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

void check_columns(const at::Tensor& x, const at::Tensor& given, const char* name) {
  TORCH_CHECK(x.dim() > 0 && given.dim() == 1 && given.size(0) == x.size(-1), name,
              " must have one element for each of the last axis");
}

/// 1 over the length of a row, for which there must be one weight each.
float share_of(const at::Tensor& x, const at::Tensor& weight) {
  check_columns(x, weight, "weight");
  return 1 / static_cast<float>(x.size(-1));
}

/// `scales` has the shape of `x`, with a last axis of 1.
void rms_norm(const at::Tensor& x, const at::Tensor& weight, double epsilon, const at::Tensor& y,
              const at::Tensor& scales) {
  const at::Device device = x.device();
  const float share = share_of(x, weight);
  const auto least = static_cast<float>(epsilon);
  const tuple inputs{view_of(x, device), view_of(weight, device)};
  const tuple outputs{view_of(y, device), lockstep::per_row{view_of(scales, device)}};
  const c10::cuda::CUDAGuard guard(device);
  mark_written({y, scales});
  check(lockstep::transform_rows(
      inputs, outputs,
      lockstep::row_sum{[] __device__(float v, float) { return v * v; }}.then(
          [share, least] __device__(float sum) { return rsqrtf(sum * share + least); }),
      [] __device__(float v, float w, float scale) { return tuple{v * scale * w, scale}; },
      c10::cuda::getCurrentCUDAStream()));
}

/// `of_weight` has the rank of `x`, and an extent of 1 along all axes but the last.
void rms_norm_backward(const at::Tensor& of_y, const at::Tensor& x, const at::Tensor& weight,
                       const at::Tensor& scales, const at::Tensor& of_x,
                       const at::Tensor& of_weight) {
  const at::Device device = x.device();
  const float share = share_of(x, weight);
  const tuple inputs{view_of(of_y, device), view_of(x, device), view_of(weight, device),
                     view_of(scales, device)};
  const tuple outputs{view_of(of_x, device), lockstep::sum_to{view_of(of_weight, device)}};
  const c10::cuda::CUDAGuard guard(device);
  mark_written({of_x, of_weight});
  check(lockstep::transform_rows(
      inputs, outputs,
      lockstep::row_sum{[share] __device__(float g, float v, float w, float scale) {
        return g * w * v * scale * share;
      }},
      [] __device__(float g, float v, float w, float scale, float mean) {
        return tuple{(g * w - v * scale * mean) * scale, g * v * scale};
      },
      c10::cuda::getCurrentCUDAStream()));
}

/// `means` and `scales` have the shape of `x`, with a last axis of 1.
void layer_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                double epsilon, const at::Tensor& y, const at::Tensor& means,
                const at::Tensor& scales) {
  const at::Device device = x.device();
  check_columns(x, weight, "weight");
  check_columns(x, bias, "bias");
  const auto least = static_cast<float>(epsilon);
  const tuple inputs{view_of(x, device), view_of(weight, device), view_of(bias, device)};
  const tuple outputs{view_of(y, device), lockstep::per_row{view_of(means, device)},
                      lockstep::per_row{view_of(scales, device)}};
  const c10::cuda::CUDAGuard guard(device);
  mark_written({y, means, scales});
  check(lockstep::transform_rows(
      inputs, outputs,
      lockstep::row_moments{}.then([least] __device__(lockstep::mean_variance<float> row) {
        return float2{row.mean, rsqrtf(row.variance + least)};
      }),
      [] __device__(float v, float w, float b, float2 row) {
        return tuple{(v - row.x) * row.y * w + b, row.x, row.y};
      },
      c10::cuda::getCurrentCUDAStream()));
}

void layer_norm_backward(const at::Tensor& of_y, const at::Tensor& x, const at::Tensor& weight,
                         const at::Tensor& means, const at::Tensor& scales, const at::Tensor& of_x,
                         const at::Tensor& of_weight, const at::Tensor& of_bias) {
  const at::Device device = x.device();
  const float share = share_of(x, weight);
  const tuple inputs{view_of(of_y, device), view_of(x, device), view_of(weight, device),
                     lockstep::repeated{view_of(means, device)},
                     lockstep::repeated{view_of(scales, device)}};
  const tuple outputs{view_of(of_x, device), lockstep::sum_to{view_of(of_weight, device)},
                      lockstep::sum_to{view_of(of_bias, device)}};
  const tuple both_sums{
      lockstep::row_sum{[] __device__(float g, float, float w, float, float) { return g * w; }},
      lockstep::row_sum{[] __device__(float g, float v, float w, float mean, float scale) {
        return g * w * (v - mean) * scale;
      }}};
  const c10::cuda::CUDAGuard guard(device);
  mark_written({of_x, of_weight, of_bias});
  check(lockstep::transform_rows(
      inputs, outputs, cuda::std::make_tuple(both_sums),
      [share] __device__(float g, float v, float w, float mean, float scale, float plain,
                         float weighted) {
        const float normal = (v - mean) * scale;
        return tuple{(g * w - (plain + normal * weighted) * share) * scale, g * normal, g};
      },
      c10::cuda::getCurrentCUDAStream()));
}

} // namespace

TORCH_LIBRARY_FRAGMENT(lockstep, library) {
  library.def("add_relu(Tensor x, Tensor bias, Tensor(a!) sum, Tensor(b!) activation) -> ()");
  library.def(
      "rms_norm(Tensor x, Tensor weight, float epsilon, Tensor(a!) y, Tensor(b!) scales) -> ()");
  library.def("rms_norm_backward(Tensor of_y, Tensor x, Tensor weight, Tensor scales, Tensor(a!) "
              "of_x, Tensor(b!) of_weight) -> ()");
  library.def("layer_norm(Tensor x, Tensor weight, Tensor bias, float epsilon, Tensor(a!) y, "
              "Tensor(b!) means, Tensor(c!) scales) -> ()");
  library.def("layer_norm_backward(Tensor of_y, Tensor x, Tensor weight, Tensor means, Tensor "
              "scales, Tensor(a!) of_x, Tensor(b!) of_weight, Tensor(c!) of_bias) -> ()");
}

// For every device, so that a tensor on the wrong one gets our message.
TORCH_LIBRARY_IMPL(lockstep, CompositeExplicitAutograd, library) {
  library.impl("add_relu", add_relu);
  library.impl("rms_norm", rms_norm);
  library.impl("rms_norm_backward", rms_norm_backward);
  library.impl("layer_norm", layer_norm);
  library.impl("layer_norm_backward", layer_norm_backward);
}
