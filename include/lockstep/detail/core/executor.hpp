// What a call asks of the place where it runs: the CPU, or a launcher. The tests have their own.
//
//   open(device)                                what it runs on; comes before any work
//   launch<Policy>(grid, map, operands, op)     launchers: starts a kernel
//   allocate(memory, bytes), release(memory)    launchers: scratch, if the workspace will not do
//   open_shared<Kernel...>(device)              launchers, for rows: adds shared memory's limits
#ifndef LOCKSTEP_DETAIL_CORE_EXECUTOR_HPP
#define LOCKSTEP_DETAIL_CORE_EXECUTOR_HPP
#pragma once

#include "../../status.hpp"
#include "../../where.hpp"
#include "../base/tuning.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What a launcher can tell of a kernel. All zero where it cannot.
struct alignas(8) kernel_facts {
  bool known;
  bool has_sm_90_code;
  bool starts_early;
  bool has_stack;
  unsigned char registers;
  unsigned short own_shared_bytes; // that the op and the movers declare
  bool operator!=(kernel_facts other) const { return known != other.known; }
};

struct executor_base {
  tuned choices{};
  workspace scratch{}; // NOLINT(readability-redundant-member-init): it may be left out
  bool has_scratch = false;

  /// A Kernel is its policy, map, operands and op.
  template <class... Kernel>
  static LOCKSTEP_HOST_DEVICE status describe(kernel_facts& /*facts*/) {
    return {};
  }

  /// Lowers the size of clusters to what the stream allows.
  template <class... Kernel>
  static status limit_clusters(device_facts& /*facts*/) {
    return {};
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_EXECUTOR_HPP
