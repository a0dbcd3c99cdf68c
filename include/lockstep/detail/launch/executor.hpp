// Turns a call's `where` into the thing that runs it.
#ifndef LOCKSTEP_DETAIL_LAUNCH_EXECUTOR_HPP
#define LOCKSTEP_DETAIL_LAUNCH_EXECUTOR_HPP

#include "../../status.hpp"
#include "../../where.hpp"
#include "../plan/tuning.hpp"
#include "op_side.hpp"

#ifdef __CUDACC__
#  include "stream_launcher.cuh"
#endif

LOCKSTEP_BEGIN
namespace detail {

template <class Where>
using choices_of = decltype(stl::declval<Where&>().choices);
template <class Where>
using wrapped_stream = stl::enable_if_t<stl::is_same_v<plain<get_of<Where>>, cudaStream_t>>;

template <class Where>
inline constexpr bool names_stream =
    stl::is_convertible_v<Where&, cudaStream_t> || compiles<wrapped_stream, Where>;

LOCKSTEP_ANY_CALLEE
template <class Where>
LOCKSTEP_HOST_DEVICE cudaStream_t stream_of(Where& where) {
  if constexpr (stl::is_convertible_v<Where&, cudaStream_t>) {
    return where;
  } else {
    return where.get(); // cuda::stream_ref, whose header moves between CCCL versions
  }
}

template <class Executor>
inline constexpr bool is_host = stl::is_same_v<plain<Executor>, host_t>;

/// Stands in for a `where` that a static_assert has rejected.
struct nowhere {};

template <class Executor>
inline constexpr bool is_somewhere = !stl::is_same_v<plain<Executor>, nowhere>;

inline namespace LOCKSTEP_PER_BUILD {

/// `host`, or a launcher.
template <class Where>
LOCKSTEP_LAUNCHING auto executor_for([[maybe_unused]] Where& where) {
  if constexpr (is_host<Where> || compiles<choices_of, Where>) {
    return where;
#ifdef __CUDACC__
  } else if constexpr (stl::is_same_v<plain<Where>, tuned>) {
    return stream_launcher(where);
  } else if constexpr (names_stream<Where>) {
    return stream_launcher(tuned{detail::stream_of(where)});
#endif
  } else {
    constexpr bool stream = names_stream<Where> || stl::is_same_v<plain<Where>, tuned>;
    static_assert(stream, "lockstep: `where` must be a stream or lockstep::host");
    static_assert(!stream, "lockstep: running on a stream needs a CUDA compiler; this one can only "
                           "use lockstep::host");
    return nowhere{};
  }
}

/// The same for strided and batched calls, which take only the stream from `tuned`.
template <class Where>
auto untuned_executor_for(Where& where) {
  auto executor = detail::executor_for(where);
  if constexpr (compiles<choices_of, decltype(executor)>) {
    executor.choices = tuned{executor.choices.stream};
  }
  return executor;
}

/// Says what the executor runs on. Comes before any launch.
template <class Executor>
status open([[maybe_unused]] Executor& executor, device_facts& device) {
  if constexpr (is_host<Executor>) {
    device = {host_memory, 0, 1, 0};
    return {};
  } else {
    return executor.open(device);
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_EXECUTOR_HPP
