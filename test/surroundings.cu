// Only has to compile: lockstep among the macros, names and flags of a large program. The build
// adds the GNU dialect, a wrapped Thrust namespace and stricter warnings.

// clang-format off
// NOLINTBEGIN(modernize-deprecated-headers)
#include <complex.h>
#include <sys/dir.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>
// NOLINTEND(modernize-deprecated-headers)

#pragma push_macro("I") // Thrust's own headers do not survive it
#undef I
#include <thrust/iterator/zip_iterator.h>
#pragma pop_macro("I")

// As <complex.h>, <term.h>, <rpcsvc/key_prot.h>, Xlib, Qt and <windef.h> define them.
#undef I
#define I _Complex_I
#define columns cur_term->Numbers[0]
#define lines cur_term->Numbers[2]
#define opaque char
#define Bool int
#define Status int
#define None 0L
#define Success 0
#define emit
#define signals public
#define slots
#define far
#define near

#include <lockstep/device_transform.cuh>
#include <lockstep/dry_run.hpp>
#include <lockstep/lockstep.cuh>
#if CUDART_VERSION >= 12080
#  include <lockstep/nvrtc.hpp>
#endif
// clang-format on

namespace test::surroundings {
using cuda::std::tuple;
using lockstep::view;
namespace thrust = THRUST_NS_QUALIFIER;

// A function for each name that lockstep has. It is an error even to consider one.
template <class... Ts>
struct trap {
  static_assert(sizeof...(Ts) > 99, "lockstep looked for a function in the caller's namespace");
};
#define TRAP(name)                                                                                 \
  template <class... Ts>                                                                           \
  typename trap<Ts...>::type name(Ts&&...);                                                        \
  template <auto Value, class... Ts>                                                               \
  typename trap<Ts...>::type name(Ts&&...);
#ifdef OWN_NAMES
#  include OWN_NAMES
#endif

template <unsigned Words>
struct element {
  short words[Words];
};

enum length : unsigned char { nine = 9 };

struct twice {
  template <class T, class... Rest>
  __host__ __device__ tuple<const T&, T> operator()(const T& first, const Rest&... /*rest*/) const {
    return {first, first};
  }
};

struct always {
  template <class... Ts>
  __host__ __device__ bool operator()(const Ts&... /*items*/) const {
    return true;
  }
};

struct iterator {
  element<2>* data;
  __host__ __device__ element<2>& operator*() const { return *data; }
  __host__ __device__ element<2>& operator[](long i) const { return data[i]; }
};

template <class T, class Where>
void every_call(T* p, const unsigned* count, Where where, lockstep::status* results) {
  using lists = tuple<T* const*, T* const*>;
  const lists both{&p, &p};
  const iterator it{};
  const length sizes[] = {nine};
  const view<T> v = view<T>(p, {9U, 4UL}).slice(-1, 0, nine).permute({1, 0}).broadcast_to({4, 9});
  lockstep::prepared_batch<lists, lists> batch;

  results[0] =
      lockstep::transform(tuple{p, it, lockstep::scalar{p}, lockstep::position{}}, tuple{p, p},
                          lockstep::device_count{count, nine}, twice{}, where);
  results[1] =
      lockstep::transform_if(it, tuple{it, lockstep::discard{}}, nine, always{}, twice{}, where);
  results[2] = lockstep::fill(tuple{p, p}, 9UL, *p, where);
  results[3] =
      lockstep::transform_strided(tuple{v, lockstep::coordinate{0}}, tuple{v, v}, twice{}, where);
  results[4] = lockstep::transform_batched(lockstep::per_array{it.data}, tuple{&it.data, &it.data},
                                           sizes, 1, twice{}, where);
  results[5] =
      lockstep::prepare_batch(batch, both, both, count, 1, p, batch.storage_bytes(1), where);
  results[6] = lockstep::transform_batched(batch, twice{}, where);
  results[7] =
      lockstep::transform_strided_if(v, tuple{v, v}, always{}, lockstep::compact{twice{}}, where);
  results[8] = lockstep::transform_batched_if(batch, always{}, lockstep::compact{twice{}}, where);
}

cudaError_t everywhere(element<2>* small, element<40>* large, const unsigned* count,
                       lockstep::status* results) {
  every_call(small, count, cudaStreamPerThread, results);
  every_call(large, count, lockstep::host, results);
  return lockstep::DeviceTransform::TransformStableArgumentAddresses(
      thrust::make_zip_iterator(thrust::make_tuple(small, large)),
      tuple{lockstep::discard{}, lockstep::discard{}}, 9, twice{});
}

template <class... Ts>
bool divide(Ts... numbers) {
  return ((numbers / lockstep::fast_divide_by_constant<Ts>{numbers} ==
           lockstep::unravel({numbers, numbers})(numbers)[0]) &&
          ...);
}
template bool divide(signed char, unsigned short, int, unsigned, long, unsigned long);

} // namespace test::surroundings
