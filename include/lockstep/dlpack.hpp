// Views of DLPack tensors. DLPack's header is not needed here: its layout and codes are a stable
// ABI.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_DLPACK_HPP
#  define LOCKSTEP_DLPACK_HPP

#  include "view.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

/// The DLDataTypeCode of T, or -1.
template <class T>
inline constexpr int dlpack_code =
    stl::is_same_v<T, bool> ? 6
    : stl::is_integral_v<T> ? (stl::is_signed_v<T> ? 0 : 1)
    : stl::is_same_v<T, float> || stl::is_same_v<T, double> || stl::is_same_v<T, __half> ? 2
    : stl::is_same_v<T, __nv_bfloat16>                                                   ? 4
    : stl::is_same_v<T, __nv_fp8_e4m3>                                                   ? 10
    : stl::is_same_v<T, __nv_fp8_e5m2>                                                   ? 12
                                                                                         : -1;

enum dlpack_device : unsigned char {
  dlpack_cpu = 1,
  dlpack_cuda = 2,
  dlpack_cuda_host = 3,
  dlpack_cuda_managed = 13
};

} // namespace detail

/// A view of a `DLTensor`, byte offset included. The call that gets it refuses a tensor whose
/// elements are not T, whose address is not aligned for T, or whose device is not where the call
/// runs.
template <class T, class Tensor>
view<T> from_dlpack(const Tensor& tensor) {
  constexpr int code = detail::dlpack_code<::cuda::std::remove_const_t<T>>;
  static_assert(code >= 0, "lockstep: from_dlpack takes bool, integers, float, double, __half, "
                           "bfloat16 and the two 8-bit floats");

  const auto start = detail::address_of(tensor.data);
  const auto address = static_cast<detail::uintptr_t>(start == 0 ? 0 : start + tensor.byte_offset);
  view<T> result(reinterpret_cast<T*>(address), tensor.ndim, tensor.shape, tensor.strides);

  detail::layout& layout = detail::view_access::layout_of(result);
  layout.require(tensor.dtype.code == code && tensor.dtype.bits == 8 * sizeof(T) &&
                     tensor.dtype.lanes == 1,
                 " is a DLPack tensor of another element type");
  layout.require(address >= start, " does not fit in the address space");
  const auto type = static_cast<int>(tensor.device.device_type);
  if (type == detail::dlpack_cpu) {
    layout.memory = detail::host_memory;
  } else if (type == detail::dlpack_cuda && tensor.device.device_id >= 0) {
    layout.memory = tensor.device.device_id;
  } else {
    layout.require(type == detail::dlpack_cuda_host || type == detail::dlpack_cuda_managed,
                   " is a DLPack tensor on neither the CPU nor a CUDA device");
  }
  return result;
}

LOCKSTEP_END

#endif // LOCKSTEP_DLPACK_HPP
