// Turns a call's `where` into its executor: the CPU, or a launcher.
//
// Each has `choices`, `scratch`, and `open`, which says what it runs on and comes before any work.
// A launcher also has `launch`, and unless it `has_scratch`, can `allocate` and `release` some. The
// tests have launchers of their own.
#ifndef LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP
#define LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP

#include "../../status.hpp"
#include "../call/op_side.hpp"
#include "../operand/subscript.hpp"
#include "../tuning.hpp"

#ifdef __CUDACC__
#  include "stream.cuh"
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

struct host_executor {
  tuned choices;
  workspace scratch;

  static status open(device_facts& device) {
    device = {host_memory, 1, 0};
    return {};
  }
};

template <class Executor>
inline constexpr bool is_host = stl::is_same_v<Executor, host_executor>;

inline namespace LOCKSTEP_PER_BUILD {

template <class Where>
LOCKSTEP_LAUNCHING auto executor_for([[maybe_unused]] Where& where) {
  if constexpr (stl::is_same_v<plain<Where>, host_t>) {
    return host_executor{};
  } else if constexpr (compiles<choices_of, Where>) {
    return where;
#ifdef __CUDACC__
  } else if constexpr (is_dressed_stream<plain<Where>>) {
    return stream_launcher(where);
  } else if constexpr (names_stream<Where>) {
    return stream_launcher(tuned{detail::stream_of(where)});
#endif
  } else {
    constexpr bool stream = names_stream<Where> || is_dressed_stream<plain<Where>>;
    static_assert(stream, "lockstep: 'where' must be a stream or lockstep::host");
    static_assert(!stream, "lockstep: running on a stream needs a CUDA compiler; this one can only "
                           "use lockstep::host");
    return rejected{};
  }
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_WHERE_HPP
