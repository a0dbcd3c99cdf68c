// Turns a call's `where` into its executor: the CPU, or a launcher.
#ifndef LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP
#define LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP

#include "../core/executor.hpp"
#include "../core/op_side.hpp"
#include "../core/signature.hpp"
#include "../core/subscript.hpp"

#ifdef __CUDACC__
#  include "stream.cuh"
#endif

LOCKSTEP_BEGIN
class dry_run;
class nvrtc_op;

namespace detail {

template <class Where>
using wrapped_stream = stl::enable_if_t<stl::is_same_v<plain<get_of<Where>>, cudaStream_t>>;

template <class Where>
inline constexpr bool names_stream =
    stl::is_convertible_v<Where&, cudaStream_t> || compiles<wrapped_stream, Where>;

template <class Where>
inline constexpr bool is_dressed_stream =
    stl::is_same_v<Where, tuned> || stl::is_same_v<Where, workspace>;

LOCKSTEP_ANY_CALLEE
template <class Where>
LOCKSTEP_HOST_DEVICE cudaStream_t stream_of(Where& where) {
  if constexpr (stl::is_convertible_v<Where&, cudaStream_t>) {
    return where;
  } else {
    return where.get(); // cuda::stream_ref, whose header moves between CCCL versions
  }
}

struct host_executor : executor_base {

  static status open(device_facts& device) {
    device = {host_memory, 1, 0};
    return {};
  }
};

template <class Executor>
inline constexpr bool is_host = stl::is_same_v<Executor, host_executor>;

/// Whether an op is text, under any wrappers.
template <class Op>
inline constexpr bool is_text = stl::is_same_v<Op, nvrtc_op>;
template <class Op>
inline constexpr bool is_text<compact<Op>> = is_text<Op>;
template <class Predicate, class Op>
inline constexpr bool is_text<guarded<Predicate, Op>> = is_text<Op>;

inline namespace LOCKSTEP_PER_BUILD {

/// Where the kernels of a call come from, if its op is not text.
struct ready_kernels {
  static constexpr bool run_on_host = true;

  template <class Op>
  static LOCKSTEP_LAUNCHING ready_kernels of(const Op& /*op*/) {
    return {};
  }

  template <class Dressed>
  LOCKSTEP_LAUNCHING auto launcher([[maybe_unused]] const Dressed& where) const {
#ifdef __CUDACC__
    return stream_launcher(where);
#else
    static_assert(sizeof(Dressed) == 0,
                  "lockstep: running on a stream needs a CUDA compiler or an nvrtc_op; this call "
                  "can only use lockstep::host");
    return rejected{};
#endif
  }
};

// These come with <lockstep/nvrtc.hpp> and <lockstep/dry_run.hpp>.
template <class... Types>
struct text_kernels;
template <class Kernels>
struct listing;

LOCKSTEP_ANY_CALLEE
template <class Where, class Kernels>
LOCKSTEP_LAUNCHING auto executor_for([[maybe_unused]] Where& where,
                                     [[maybe_unused]] const Kernels& kernels) {
  if constexpr (stl::is_same_v<plain<Where>, host_t>) {
    static_assert(Kernels::run_on_host, "lockstep: an nvrtc_op cannot run on lockstep::host");
    return stl::conditional_t<Kernels::run_on_host, host_executor, rejected>{};
  } else if constexpr (stl::is_base_of_v<executor_base, Where>) {
    return where;
  } else if constexpr (is_dressed_stream<plain<Where>>) {
    return kernels.launcher(where);
  } else if constexpr (names_stream<Where>) {
    return kernels.launcher(tuned{detail::stream_of(where)});
  } else if constexpr (stl::is_same_v<Where, dry_run>) {
    return listing<Kernels>::launcher(where, kernels);
  } else {
    static_assert(sizeof(Where) == 0, "lockstep: 'where' must be a stream or lockstep::host");
    return rejected{};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP
