// Ops as text, compiled when the program runs. Works under a plain C++ compiler too.
// Needs CUDA 12.8 or later, and linking with NVRTC: `lockstep::nvrtc` in CMake.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_NVRTC_HPP
#  define LOCKSTEP_NVRTC_HPP

#  include <cuda_runtime_api.h>

#  if CUDART_VERSION < 12080
#    error "lockstep: nvrtc.hpp needs CUDA 12.8 or later"
#  endif

#  include "detail/nvrtc/launcher.hpp"
#  include "lockstep.cuh"

LOCKSTEP_BEGIN

/// An op for any call on a stream, from CUDA C++ that defines a function named `op`:
///
///     lockstep::nvrtc_op add("float op(float a, float b) { return a + b; }");
///
/// The first call with each set of argument types compiles it. If that fails, the call writes
/// nothing and returns `cudaErrorInvalidSource`, with the compiler's first error as its message.
///
/// It is a handle, which threads may copy and share. Equal texts and options share their code,
/// which stays loaded until the program ends.
class nvrtc_op {
public:
  /// `options` go to NVRTC, such as "--use_fast_math" or "-DNAME=value".
  explicit nvrtc_op(const std::string& text, const std::vector<std::string>& options = {})
      : source_(detail::op_source::find(text, options)) {}

  /// This op with values that `op` gets after its other arguments. Other values of the same types
  /// compile nothing.
  template <class... Values>
  [[nodiscard]] auto with(Values... values) const {
    static_assert((detail::copies_as_bits<Values> && ...),
                  "lockstep: the values of an nvrtc_op must be trivially copyable");
    return detail::with_values<nvrtc_op, ::cuda::std::index_sequence_for<Values...>, Values...>{
        {values}..., *this};
  }

  /// The compiler's whole log, of the latest compilation or failed call.
  [[nodiscard]] std::string log() const { return source_->log(); }

private:
  friend struct detail::text_access;
  const detail::op_source* source_;
};

LOCKSTEP_END

#endif // LOCKSTEP_NVRTC_HPP
