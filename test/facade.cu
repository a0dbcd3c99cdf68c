// DeviceTransform, and Thrust's iterators.
#include "support/mix.hpp"

#include <lockstep/device_transform.cuh>

#include <cuda_fp16.h>
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

#if __has_include(<cuda/iterator>)
#  include <cuda/iterator>
#endif
#if CCCL_VERSION >= 3005000
#  include <cuda/std/execution>
#endif
#if CCCL_VERSION < 3002000
#  include <thrust/iterator/constant_iterator.h>
#endif

namespace test::facade {
using cuda::std::get;
using lockstep::DeviceTransform;
using ints = buffer<on_device, int>;

constexpr int n = 5003;

static_assert(std::is_same_v<
              decltype(lockstep::detail::unwrap(thrust::device_vector<int>::iterator{})), int*>);
static_assert(
    std::is_same_v<decltype(lockstep::detail::unwrap(thrust::device_vector<int>::const_iterator{})),
                   const int*>);
static_assert(std::is_same_v<decltype(lockstep::detail::unwrap(thrust::device_ptr<int>{})), int*>);
static_assert(
    std::is_same_v<decltype(lockstep::detail::unwrap(std::vector<int>::iterator{})), int*>);
static_assert(lockstep::detail::travels_as_bytes<__half2>);

struct twice {
  ANYWHERE int operator()(int x) const { return 2 * x; }
};
struct is_odd {
  ANYWHERE bool operator()(int x) const { return x % 2 != 0; }
};
struct seven {
  ANYWHERE int operator()() const { return 7; }
};
struct index_in {
  const int* array;
  ANYWHERE int operator()(const int& element) const { return static_cast<int>(&element - array); }
  ANYWHERE int operator()(tuple<const int&, const int&> both) const {
    return (*this)(get<1>(both));
  }
};

// NOLINTBEGIN(modernize-use-nullptr): a literal 0 must work as a stream
TEST_CASE("each algorithm, in one phase and in two", "[facade]") {
  const ints a(iota(n), 1);
  const ints b(iota(n));
  char storage = 0;
  const auto in_two_phases = [&](auto call, const std::vector<int>& expected) {
    const std::vector<int> before = b.read();
    size_t bytes = 0;
    check(call(nullptr, bytes));
    REQUIRE(bytes == 1);
    require_holds(b, before);
    check(call(&storage, bytes));
    require_holds(b, expected);
  };
  in_two_phases(
      [&](void* s, size_t& bytes) {
        return DeviceTransform::Transform(s, bytes, a.data(), b.data(), n, twice{});
      },
      tabulate<int>(n, twice{}));
  in_two_phases(
      [&](void* s, size_t& bytes) { return DeviceTransform::Fill(s, bytes, b.data(), n, 3, 0); },
      std::vector<int>(n, 3));
  in_two_phases(
      [&](void* s, size_t& bytes) {
        return DeviceTransform::Generate(s, bytes, b.data(), n, seven{}, nullptr);
      },
      std::vector<int>(n, 7));
  in_two_phases(
      [&](void* s, size_t& bytes) {
        return DeviceTransform::TransformIf(s, bytes, tuple{a.data()}, b.data(), n, is_odd{},
                                            twice{});
      },
      tabulate<int>(n, [](int i) { return i % 2 != 0 ? 2 * i : 7; }));
  in_two_phases(
      [&](void* s, size_t& bytes) {
        return DeviceTransform::TransformStableArgumentAddresses(
            s, bytes, thrust::device_pointer_cast(a.data()), b.data(), n, index_in{a.data()});
      },
      iota(n));

  check(DeviceTransform::Transform(tuple{a.data(), b.data()}, tuple{a.data(), b.data()}, n,
                                   sum_and_difference{}));
  require_holds(a, tabulate<int>(n, twice{}));
  REQUIRE(DeviceTransform::Transform(a.data(), a.data() + 1, 9, twice{}) == cudaErrorInvalidValue);
}

// NOLINTEND(modernize-use-nullptr)

struct has_stream {
  cudaStream_t handle;
  [[nodiscard]] cudaStream_t stream() const { return handle; }
};

struct empty_environment {};
struct environment_without_stream {
  int priority = 0;
  template <class Query>
  [[nodiscard]] auto query(Query /*query*/) const -> decltype(Query::asks_for_priority) {
    return priority;
  }
};

TEST_CASE("the last argument may be a stream or an environment", "[facade]") {
  const ints a(iota(n));
  const stream own;
  size_t calls = 0;
  const auto call = [&](const auto& env) {
    check(DeviceTransform::Transform(a.data(), a.data(), n, twice{}, env));
    ++calls;
  };
  const graph captured(own, [&] {
    call(own);
    call(has_stream{own});
#if LOCKSTEP_HAS_ENVIRONMENTS
    const cuda::stream_ref reference{static_cast<cudaStream_t>(own)};
    call(reference);
    call(cuda::std::execution::env{reference});
    call(cuda::std::execution::prop{cuda::get_stream, reference});
#endif
  });
  REQUIRE(captured.nodes() == calls);

  calls = 0;
  call(empty_environment{});
  call(environment_without_stream{});
#if LOCKSTEP_HAS_ENVIRONMENTS
  call(cuda::std::execution::env<>{});
#endif
#if CCCL_VERSION >= 3005000
  call(cuda::execution::gpu);
#endif
  require_holds(a, tabulate<int>(n, [&](int i) { return i << calls; }));
}

TEST_CASE("Thrust's fancy iterators, with proxies unwrapped", "[facade]") {
  const ints a(iota(n));
  const ints order(tabulate<int>(n, [](int i) { return n - 1 - i; }));
  const ints out(iota(n));
  const auto reversed = thrust::make_permutation_iterator(
      thrust::device_pointer_cast(a.data()), thrust::device_pointer_cast(order.data()));
#if CCCL_VERSION < 3002000
  const auto five = thrust::make_constant_iterator(5);
#else
  const auto five = cuda::make_constant_iterator(5);
#endif
  check(DeviceTransform::Transform(tuple{reversed, thrust::make_counting_iterator(0), five,
                                         thrust::make_transform_iterator(a.data(), twice{})},
                                   thrust::make_transform_output_iterator(out.data(), twice{}), n,
                                   sum{}));
  require_holds(out, tabulate<int>(n, [](int i) { return 2 * (n + 4 + 2 * i); }));

  check(DeviceTransform::TransformStableArgumentAddresses(reversed, out.data(), n,
                                                          index_in{a.data()}));
  require_holds(out, order.read());
  check(DeviceTransform::Transform(tuple{out.data(), five},
                                   tuple{thrust::make_discard_iterator(), reversed}, n,
                                   sum_and_difference{}));
  require_holds(a, iota(n, -5));
}

struct swap_and_add {
  ANYWHERE thrust::tuple<short, int> operator()(int extra,
                                                const thrust::tuple<int, short>& both) const {
    return {get<1>(both), get<0>(both) + extra};
  }
};
struct extra_is_odd {
  ANYWHERE bool operator()(int extra, const thrust::tuple<int, short>& /*both*/) const {
    return extra % 2 != 0;
  }
};

struct swap_parts {
  template <class Both>
  ANYWHERE auto operator()(const Both& both) const {
    return cuda::std::tie(get<1>(both), get<0>(both));
  }
};
struct count_items {
  counting count;
  ANYWHERE void operator()(const thrust::tuple<int, int>& /*both*/) const { count(); }
};

TEST_CASE("an op over a zip may return references into it, or nothing", "[facade]") {
  const ints a(iota(n));
  const ints b(iota(n, 7));
  const auto both = thrust::make_zip_iterator(thrust::make_tuple(a.data(), b.data()));
  check(DeviceTransform::Transform(both, tuple{a.data(), b.data()}, n, swap_parts{}));
  require_holds(a, iota(n, 7));
  require_holds(b, iota(n));

  const buffer<on_device, unsigned long long> calls({0});
  check(DeviceTransform::Transform(both, tuple<>{}, n, count_items{{calls.data()}}));
  require_holds(calls, {n});
}

TEST_CASE("zips are taken apart", "[facade]") {
  const ints a(iota(n));
  const buffer<on_device, short> b(iota<short>(n, 9), 1);
  const ints c(iota(n));
  const buffer<on_device, short> d(iota<short>(n));
  const auto in = thrust::make_zip_iterator(
      thrust::make_tuple(thrust::device_pointer_cast(a.data()), b.data()));
  const auto out = thrust::make_zip_iterator(thrust::make_tuple(d.data(), c.data()));

  check(DeviceTransform::Fill(out, n, tuple<short, int>{short{1}, 2}));
  check(DeviceTransform::TransformIf(tuple{a.data(), in}, out, n, extra_is_odd{}, swap_and_add{}));
  require_holds(c, tabulate<int>(n, [](int i) { return i % 2 != 0 ? 2 * i : 2; }));
  check(DeviceTransform::Transform(tuple{a.data(), in}, out, n, swap_and_add{}));
  require_holds(c, tabulate<int>(n, twice{}));
  require_holds(d, iota<short>(n, 9));

  const ints e(iota(n, 1));
  check(DeviceTransform::TransformStableArgumentAddresses(
      thrust::make_zip_iterator(thrust::make_tuple(a.data(), c.data())), e.data(), n,
      index_in{c.data()}));
  require_holds(e, iota(n));

  // Only arrays that were taken out of their zip can be seen to overlap.
  REQUIRE(DeviceTransform::Transform(
              tuple{a.data(), in},
              thrust::make_zip_iterator(thrust::make_tuple(d.data(), a.data() + 1)), 9,
              swap_and_add{}) == cudaErrorInvalidValue);
}

} // namespace test::facade
