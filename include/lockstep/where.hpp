// Where a call runs, and how to tune one call.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_WHERE_HPP
#  define LOCKSTEP_WHERE_HPP

#  include "detail/base/basics.hpp"

#  include <driver_types.h>

LOCKSTEP_BEGIN

/// The type of `host`.
struct host_t {};

/// As `where`: run synchronously on the CPU, over host memory.
inline constexpr host_t host{};

/// As `where`: a stream, with device memory for the partial totals of reductions, which otherwise
/// comes from a pool. It needs no initialising, and any size gives the right result. Calls that may
/// run at the same time need one each.
struct workspace {
  /// No call uses more.
  static constexpr ::cuda::std::size_t full_speed_bytes = 8 << 20;

  workspace() = default;
  template <class Integer>
  LOCKSTEP_HOST_DEVICE constexpr workspace(cudaStream_t on, void* memory, Integer size)
      : stream(on), pointer(memory),
        bytes(static_cast<::cuda::std::size_t>(
            detail::larger<detail::int64_t>(detail::to_count(size), 0))) {}

  cudaStream_t stream = nullptr;
  void* pointer = nullptr;
  ::cuda::std::size_t bytes = 0;
};

/// As `where` of a flat call: a stream, with choices that replace the library's own. Results are
/// the same, but for the rounding of floating-point totals.
struct tuned {
  cudaStream_t stream = nullptr;
  /// Threads in a block: a multiple of 32 up to 384, or 0 for the library's choice.
  int block_threads = 0;
  /// Items for each thread, up to 65536, or 0 for the library's choice. Rounded to what the kernel
  /// can do.
  int items_per_thread = 0;
  /// Start at the end of the arrays, where the previous call's last results are still in L2.
  bool backward = false;
};

/// Wraps an op, so that it is compiled once, into one kernel. For heavy ops.
template <class Op>
struct compact {
  Op op;
};
template <class Op>
compact(Op) -> compact<Op>;

LOCKSTEP_END

#endif // LOCKSTEP_WHERE_HPP
