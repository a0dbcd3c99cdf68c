// Views of DLPack tensors. DLPack's header is not needed here: its layout and codes are a stable
// ABI.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_DLPACK_HPP
#  define LOCKSTEP_DLPACK_HPP

#  include "detail/arithmetic/numbers.hpp"
#  include "view.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

LOCKSTEP_BEGIN
namespace detail {

/// The DLDataTypeCode of T, or -1.
template <class T>
constexpr int dlpack_code() {
  if constexpr (compiles<complex_part, T>) { // of any library
    return detail::dlpack_code<complex_part<T>>() == 2 ? 5 : -1;
  } else {
    return stl::is_same_v<T, bool> ? 6
           : stl::is_integral_v<T> ? (stl::is_signed_v<T> ? 0 : 1)
           : stl::is_same_v<T, float> || stl::is_same_v<T, double> || stl::is_same_v<T, __half> ? 2
           : stl::is_same_v<T, __nv_bfloat16>                                                   ? 4
           : stl::is_same_v<T, __nv_fp8_e4m3>                                                   ? 10
           : stl::is_same_v<T, __nv_fp8_e5m2> ? 12
                                              : -1;
  }
}

enum dlpack_device : unsigned char {
  dlpack_cpu = 1,
  dlpack_cuda = 2,
  dlpack_cuda_host = 3,
  dlpack_cuda_managed = 13
};

template <class Tensor>
using dlpack_managed = decltype(stl::declval<const Tensor&>().dl_tensor);
template <class Tensor>
using dlpack_versioned = decltype(stl::declval<const Tensor&>().flags);

// <term.h> defines it.
#  pragma push_macro("device_type")
#  undef device_type

template <class T, class Tensor>
view<T> view_of_dlpack(const Tensor& tensor) {
  constexpr int code = detail::dlpack_code<stl::remove_const_t<T>>();
  static_assert(code >= 0, "lockstep: from_dlpack takes bool, integers, float, double, __half, "
                           "complex numbers of those three, bfloat16 and the two 8-bit floats");

  const uintptr_t start = detail::address_of(tensor.data);
  const auto address = static_cast<uintptr_t>(start == 0 ? 0 : start + tensor.byte_offset);
  view<T> result(reinterpret_cast<T*>(address), tensor.ndim, tensor.shape, tensor.strides);

  layout& shape = view_access::layout_of(result);
  shape.require(tensor.dtype.code == code && tensor.dtype.bits == 8 * sizeof(T) &&
                    tensor.dtype.lanes == 1,
                " is a DLPack tensor of another element type");
  shape.require(address >= start && tensor.byte_offset <= longest_span,
                " does not fit in the address space");
  const auto type = static_cast<int>(tensor.device.device_type);
  if (type == dlpack_cpu) {
    shape.memory = host_memory;
  } else if (type == dlpack_cuda && tensor.device.device_id >= 0) {
    shape.memory = tensor.device.device_id;
  } else {
    shape.require(type == dlpack_cuda_host || type == dlpack_cuda_managed,
                  " is a DLPack tensor on neither the CPU nor a CUDA device");
  }
  return result;
}

#  pragma pop_macro("device_type")

} // namespace detail

/// A view of a `DLTensor`, `DLManagedTensor` or `DLManagedTensorVersioned`, byte offset included.
/// The call that gets it refuses a tensor whose elements are not T, whose address is not aligned
/// for T, whose device is not where the call runs, or that is read-only and given as an output.
template <class T, class Tensor>
view<T> from_dlpack(const Tensor& tensor) {
  if constexpr (!detail::compiles<detail::dlpack_managed, Tensor>) {
    return detail::view_of_dlpack<T>(tensor);
  } else if constexpr (!detail::compiles<detail::dlpack_versioned, Tensor>) {
    return detail::view_of_dlpack<T>(tensor.dl_tensor);
  } else if (tensor.version.major == 1) {
    view<T> result = detail::view_of_dlpack<T>(tensor.dl_tensor);
    detail::view_access::layout_of(result).read_only = (tensor.flags & 1U) != 0;
    return result;
  } else { // its other members may lie elsewhere
    view<T> result(nullptr, {});
    detail::view_access::layout_of(result).fault =
        " is a DLPack tensor of a major version other than 1";
    return result;
  }
}

LOCKSTEP_END

#endif // LOCKSTEP_DLPACK_HPP
