// The last argument of DeviceTransform: whatever CUB takes there, as a stream.
#ifndef LOCKSTEP_DETAIL_LAUNCH_ANY_STREAM_HPP
#define LOCKSTEP_DETAIL_LAUNCH_ANY_STREAM_HPP

#include "../core/subscript.hpp"
#include "where.hpp"

// Environments came with CCCL 3.1. The public header for this one query costs far more to compile.
#if __has_include(<cuda/__stream/get_stream.h>)
#  include <cuda/__stream/get_stream.h>
#  define LOCKSTEP_HAS_ENVIRONMENTS 1
#else
#  define LOCKSTEP_HAS_ENVIRONMENTS 0
#endif

LOCKSTEP_BEGIN
namespace detail {

template <class Env>
using stream_member = decltype(stl::declval<Env&>().stream());
template <class Env>
using get_stream_member = decltype(stl::declval<Env&>().get_stream());

template <class Env>
using thrust_system = typename Env::tag_type;
template <class Env>
using query_alone = decltype(stl::declval<Env&>().query());

struct with_query {
  int query;
};
template <class Env>
struct beside_query : Env, with_query {};
/// Ambiguous if Env has a `query` of its own, whatever that takes.
template <class Env>
using no_query = decltype(&beside_query<Env>::query);

/// Whether an object that has shown no stream means the default one, as an environment does.
/// Anything else might hold a stream in some other way, or name another place to run.
template <class Env>
LOCKSTEP_HOST_DEVICE constexpr bool is_environment() {
  if constexpr (stl::is_same_v<Env, host_t> || compiles<thrust_system, Env> ||
                compiles<query_alone, Env>) {
    return false;
  } else if constexpr (stl::is_empty_v<Env> || stl::is_final_v<Env>) {
    return stl::is_empty_v<Env>;
  } else {
    return !compiles<no_query, Env>;
  }
}

struct any_stream {
  cudaStream_t handle = nullptr;

  LOCKSTEP_HOST_DEVICE any_stream(cudaStream_t stream = nullptr) : handle(stream) {}

  LOCKSTEP_ANY_CALLEE
  template <class Env,
            stl::enable_if_t<stl::is_class_v<plain<Env>> && !stl::is_same_v<plain<Env>, any_stream>,
                             int> = 0>
  LOCKSTEP_HOST_DEVICE
  any_stream([[maybe_unused]] Env&& env) { // NOLINT(bugprone-forwarding-reference-overload)
    if constexpr (names_stream<Env>) {
      handle = detail::stream_of(env);
    } else if constexpr (compiles<stream_member, Env>) {
      handle = any_stream(env.stream()).handle;
    } else if constexpr (compiles<get_stream_member, Env>) {
      handle = any_stream(env.get_stream()).handle;
#if LOCKSTEP_HAS_ENVIRONMENTS
    } else if constexpr (compiles<call_result, const ::cuda::get_stream_t, Env&>) {
      handle = ::cuda::get_stream_t{}(env).get();
#endif
    } else {
      static_assert(is_environment<plain<Env>>(),
                    "lockstep: the last argument must be a stream or an execution environment");
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_ANY_STREAM_HPP
