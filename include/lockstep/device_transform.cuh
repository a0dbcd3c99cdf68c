// cub::DeviceTransform's interface over lockstep's kernels: change the header and the namespace.
// docs/from-cub.md lists the differences.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_DEVICE_TRANSFORM_CUH
#  define LOCKSTEP_DEVICE_TRANSFORM_CUH

#  include "detail/flat/call.hpp"
#  include "detail/flat/fill_op.hpp"
#  include "detail/launch/any_stream.hpp"

LOCKSTEP_BEGIN
inline namespace LOCKSTEP_PER_BUILD {

/// Inputs and outputs are one iterator or a cuda::std::tuple of them. `stream` is a stream,
/// anything that converts to one, or an execution environment. With -rdc=true, device code may call
/// these too.
struct DeviceTransform {
  /// `outputs[i]... = op(inputs[i]...)`. The op may get copies of the elements.
  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t Transform(Inputs inputs, Outputs outputs, Count count,
                                                  Op op, detail::any_stream stream = {}) {
    return detail::run_call("DeviceTransform::Transform", detail::flat_call_for(count), inputs,
                            outputs, op, stream.handle);
  }

  /// As Transform, for the items where `predicate(inputs[i]...)` holds.
  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Predicate, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t TransformIf(Inputs inputs, Outputs outputs, Count count,
                                                    Predicate predicate, Op op,
                                                    detail::any_stream stream = {}) {
    return detail::run_call("DeviceTransform::TransformIf", detail::flat_call_for(count), inputs,
                            outputs, detail::guard(predicate, op), stream.handle);
  }

  /// As Transform, but each argument is the element in the caller's array, so its address has
  /// meaning.
  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t TransformStableArgumentAddresses(
      Inputs inputs, Outputs outputs, Count count, Op op, detail::any_stream stream = {}) {
    return detail::run_call("DeviceTransform::TransformStableArgumentAddresses",
                            detail::flat_call_for<true>(count), inputs, outputs, op, stream.handle);
  }

  /// `outputs[i]... = generator()`.
  LOCKSTEP_ANY_CALLEE
  template <class Outputs, class Count, class Generator>
  static LOCKSTEP_LAUNCHING cudaError_t Generate(Outputs outputs, Count count, Generator generator,
                                                 detail::any_stream stream = {}) {
    return detail::run_call("DeviceTransform::Generate", detail::flat_call_for(count),
                            ::cuda::std::tuple<>{}, outputs, generator, stream.handle);
  }

  /// `outputs[i]... = value`.
  LOCKSTEP_ANY_CALLEE
  template <class Outputs, class Count, class Value>
  static LOCKSTEP_LAUNCHING cudaError_t Fill(Outputs outputs, Count count, Value value,
                                             detail::any_stream stream = {}) {
    return detail::run_call("DeviceTransform::Fill", detail::flat_call_for(count),
                            ::cuda::std::tuple<>{}, outputs,
                            detail::fill_op_for<Value, Outputs>{value}, stream.handle);
  }

  // The same five in CUB's two-phase form. None needs storage: a null `storage` sets `bytes` to 1
  // and launches nothing.

  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t Transform(void* storage, detail::size_t& bytes,
                                                  Inputs inputs, Outputs outputs, Count count,
                                                  Op op, detail::any_stream stream = {}) {
    return storage == nullptr ? ask_for_one(bytes) : Transform(inputs, outputs, count, op, stream);
  }

  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Predicate, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t TransformIf(void* storage, detail::size_t& bytes,
                                                    Inputs inputs, Outputs outputs, Count count,
                                                    Predicate predicate, Op op,
                                                    detail::any_stream stream = {}) {
    return storage == nullptr ? ask_for_one(bytes)
                              : TransformIf(inputs, outputs, count, predicate, op, stream);
  }

  LOCKSTEP_ANY_CALLEE
  template <class Inputs, class Outputs, class Count, class Op>
  static LOCKSTEP_LAUNCHING cudaError_t TransformStableArgumentAddresses(
      void* storage, detail::size_t& bytes, Inputs inputs, Outputs outputs, Count count, Op op,
      detail::any_stream stream = {}) {
    return storage == nullptr
               ? ask_for_one(bytes)
               : TransformStableArgumentAddresses(inputs, outputs, count, op, stream);
  }

  LOCKSTEP_ANY_CALLEE
  template <class Outputs, class Count, class Generator>
  static LOCKSTEP_LAUNCHING cudaError_t Generate(void* storage, detail::size_t& bytes,
                                                 Outputs outputs, Count count, Generator generator,
                                                 detail::any_stream stream = {}) {
    return storage == nullptr ? ask_for_one(bytes) : Generate(outputs, count, generator, stream);
  }

  LOCKSTEP_ANY_CALLEE
  template <class Outputs, class Count, class Value>
  static LOCKSTEP_LAUNCHING cudaError_t Fill(void* storage, detail::size_t& bytes, Outputs outputs,
                                             Count count, Value value,
                                             detail::any_stream stream = {}) {
    return storage == nullptr ? ask_for_one(bytes) : Fill(outputs, count, value, stream);
  }

private:
  static LOCKSTEP_HOST_DEVICE cudaError_t ask_for_one(detail::size_t& bytes) {
    bytes = 1;
    return cudaSuccess;
  }
};

} // namespace LOCKSTEP_PER_BUILD
LOCKSTEP_END

#endif // LOCKSTEP_DEVICE_TRANSFORM_CUH
