// Mistakes that lie in the data, and so show only while a call runs. A kernel fails an assertion.
// The CPU goes on, and the call returns the first one that was reported.
#ifndef LOCKSTEP_DETAIL_CORE_FAULTS_HPP
#define LOCKSTEP_DETAIL_CORE_FAULTS_HPP
#pragma once

#include "../../status.hpp"

LOCKSTEP_BEGIN
namespace detail {

class fault_log {
public:
  /// From any thread of the call.
  template <class... Parts>
  LOCKSTEP_RARE void report([[maybe_unused]] Parts... parts) {
#ifndef __CUDA_ARCH__
    if (!__atomic_test_and_set(&taken_, __ATOMIC_RELAXED)) {
      first_ = detail::failure(cudaErrorAssert, parts...);
    }
#endif
  }

  /// What a call returns that ended with `result`.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE status after(const status& result) const {
    return taken_ ? first_ : result;
  }

private:
  bool taken_ = false;
  status first_;
};

/// Where one operand or summary reports to.
struct fault_site {
  fault_log* log = nullptr;
  operand_name name{};

  /// The CPU's message is the name and these parts. In a kernel it does nothing: there a mover
  /// tells its group.
  template <class... Parts>
  LOCKSTEP_EITHER_SIDE void note([[maybe_unused]] Parts... parts) const {
#ifndef __CUDA_ARCH__
    log->report(name, parts...);
#endif
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_FAULTS_HPP
