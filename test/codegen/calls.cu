// Calls that reach every tile map, route and mover, for check_code.py to read. Never run.
#include "../support/hidden_loads.cuh"

#include <lockstep/device_transform.cuh>
#include <lockstep/lockstep.cuh>

#include <cuda/std/mdspan>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/zip_iterator.h>

namespace test::codegen {
using cuda::std::tuple;
using lockstep::view;
using u8 = unsigned char;

/// Too large to travel as bytes.
struct record {
  float fields[20];
};

struct add_one {
  __device__ float operator()(float x) const { return x + 1; }
};
struct sum {
  template <class... Ts>
  __device__ float operator()(Ts... xs) const {
    return (0.0F + ... + static_cast<float>(xs));
  }
};
struct sum_and_difference {
  template <class T>
  __device__ tuple<T, T> operator()(T a, T b) const {
    return {static_cast<T>(a + b), static_cast<T>(a - b)};
  }
};
struct is_positive {
  __device__ bool operator()(float x) const { return x > 0; }
};
struct reverse {
  __device__ uchar3 operator()(uchar3 pixel) const { return {pixel.z, pixel.y, pixel.x}; }
};
struct last_field {
  __device__ float operator()(const record& x) const { return x.fields[19]; }
};
struct sum_of_zip {
  template <class Pair>
  __device__ float operator()(const Pair& both) const {
    return sum{}(cuda::std::get<0>(both), cuda::std::get<1>(both));
  }
};

struct every_other : cuda::std::default_accessor<float> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  __device__ static float& access(float* p, std::size_t i) { return p[2 * i]; }
};

struct arrays {
  float* x;
  float* y;
  u8* a;
  u8* b;
  uchar3* pixels;
  record* records;
  __half* half;
  int* indices;
  cudaTextureObject_t texture;
  long n;
};

template <class... Results>
bool all_succeed(const Results&... results) {
  return ((results == cudaSuccess) && ...);
}

struct to_planes {
  __device__ tuple<u8, u8, u8> operator()(uchar3 pixel) const {
    return {pixel.x, pixel.y, pixel.z};
  }
};

bool flat(const arrays& m) {
  const long n = m.n;
  return all_succeed(
      lockstep::transform(m.x, m.y, n, add_one{}),
      lockstep::transform(tuple{m.a, m.b}, tuple{m.a, m.b}, n, sum_and_difference{}),
      lockstep::transform(m.pixels, m.pixels, n, reverse{}),
      lockstep::transform(m.pixels, tuple{m.a, m.b, m.b + n}, n, to_planes{}),
      lockstep::transform(m.records, m.y, n, last_field{}),
      lockstep::transform(tuple{m.x, lockstep::position{}, lockstep::scalar{m.a}}, m.y,
                          lockstep::device_count{m.indices, n}, sum{}),
      lockstep::transform(thrust::make_permutation_iterator(m.x, m.indices), lockstep::discard{}, n,
                          add_one{}),
      lockstep::transform_if(m.x, m.y, n, is_positive{}, add_one{}), lockstep::fill(m.y, n, 1.0F),
      lockstep::DeviceTransform::Transform(thrust::make_zip_iterator(thrust::make_tuple(m.x, m.a)),
                                           m.y, n, sum_of_zip{}),
      lockstep::DeviceTransform::TransformStableArgumentAddresses(
          thrust::make_zip_iterator(thrust::make_tuple(thrust::make_counting_iterator(0), m.a)),
          m.y, n, sum_of_zip{}));
}

bool hidden_loads(const arrays& m) {
  const long n = m.n;
  return all_succeed(
      lockstep::transform(m.x, m.y, n, scaled<through_half_ldg>{m.half}),
      lockstep::transform(m.x, m.y, n, lockstep::compact{scaled<through_half_ldg>{m.half}}),
      lockstep::generate(m.y, n, scaled<through_float_ldg>{m.x}),
      lockstep::generate(m.y, n, lockstep::compact{scaled<through_float_ldg>{m.x}}),
      lockstep::generate(m.y, n, lockstep::compact{scaled<through_restrict>{m.x}}),
      lockstep::generate(m.y, n, scaled<through_pure_assembly>{m.x}),
      lockstep::generate(m.y, n, scaled<through_pure_call>{m.x}),
      lockstep::generate(m.y, n, scaled_by_texture{m.texture}),
      lockstep::transform(m.x, m.y, n, scaled_by_texture{m.texture}),
      lockstep::transform(m.x, m.y, n, scaled<through_pure_assembly>{m.x}),
      lockstep::generate(m.y, n, lockstep::compact{scaled_by_texture{m.texture}}),
      lockstep::transform(reads_when_copied{m.x}, m.y, n, add_one{}));
}

struct unchanged {
  __device__ cuda::std::array<float, 2> operator()(cuda::std::array<float, 2> pair) const {
    return pair;
  }
};

bool strided(const arrays& m) {
  const view<float> y(m.y, {m.n, 9});
  return all_succeed(
      lockstep::transform_strided(view(m.x, {9, m.n}).permute({1, 0}), y,
                                  scaled<through_half_ldg>{m.half}),
      lockstep::transform_strided(
          tuple{lockstep::repeated{view(m.a, {9})}, lockstep::coordinate{0}, lockstep::scalar{m.x}},
          y, sum{}),
      lockstep::transform_strided(cuda::std::mdspan<float, cuda::std::dextents<long, 1>,
                                                    cuda::std::layout_right, every_other>(m.x, 9),
                                  y, add_one{}),
      lockstep::transform_strided_if(view(m.x, {9}), y, is_positive{},
                                     lockstep::compact{scaled<through_half_ldg>{m.half}}),
      lockstep::transform_strided(view(m.records, {9}), y, last_field{}),
      lockstep::transform_strided(view(m.x, {m.n, 9, 2}).bundle<2>(),
                                  view(m.y, {m.n, 9, 2}).bundle<2>(), unchanged{}),
      lockstep::transform_strided(view(m.a, {m.n, 7}).pad(1, 1, 1, lockstep::border::wrap), y,
                                  add_one{}));
}

bool batched(const arrays& m,
             const lockstep::prepared_batch<tuple<u8* const*, u8* const*>,
                                            tuple<u8* const*, u8* const*>>& prepared) {
  return all_succeed(
      lockstep::transform_batched(&m.x, &m.y, &m.n, 1, scaled<through_half_ldg>{m.half}),
      lockstep::transform_batched(tuple{&m.x, lockstep::per_array{m.x}}, &m.y, &m.n, 1, sum{}),
      lockstep::transform_batched(&m.x, &m.y, &m.n, 1,
                                  lockstep::compact{scaled_by_texture{m.texture}}),
      lockstep::transform_batched(prepared, sum_and_difference{}));
}

bool reductions(const arrays& m) {
  const lockstep::sum_to each{view(m.y, {1, m.n})};
  return all_succeed(
      lockstep::transform(m.x, lockstep::max_to{m.y}, m.n, scaled<through_half_ldg>{m.half}),
      lockstep::transform_strided(view(m.x, {9, m.n}), each, scaled_by_texture{m.texture}),
      lockstep::transform_batched(tuple{&m.x, view(m.a, {1})}, each, &m.n, 1,
                                  lockstep::compact{sum{}}));
}

struct scaled_sum : scaled<through_half_ldg> {
  __device__ float operator()(float x, float total = 0) const {
    return scaled::operator()(x) + total;
  }
};

bool rows(const arrays& m) {
  const scaled_sum op{{m.half}};
  return all_succeed(
      lockstep::transform_rows(view(m.x, {9, m.n}), lockstep::per_row{view(m.y, {9})},
                               lockstep::row_max{op}, op),
      lockstep::transform_rows(view(m.x, {9, m.n}), lockstep::sum_to{view(m.y, {1, m.n})},
                               lockstep::row_sum{op}, lockstep::compact{op}),
      lockstep::transform_rows(view(m.x, {9, m.n}), view(m.y, {9, m.n}),
                               lockstep::across({0}, lockstep::row_max{op}), op));
}

bool indexed(const arrays& m) {
  const view<float> x(m.x, {9, m.n});
  const tuple inputs{lockstep::packed<4>(m.a), lockstep::random_bits{0, &m.n}};
  return all_succeed(
      lockstep::transform(inputs, lockstep::packed<1>(m.b), m.n, lockstep::compact{sum{}}),
      lockstep::transform_strided(x.take(0, m.indices, 5),
                                  lockstep::atomic_add{view(m.half, {5, m.n})}, add_one{}),
      lockstep::transform_strided(x.take(0, view(m.indices, {3, 5})),
                                  lockstep::sum_to{view(m.y, {3, 1, m.n})},
                                  scaled<through_half_ldg>{m.half}));
}

bool segments(const arrays& m) {
  const lockstep::segments parts{0, m.indices, 5};
  return all_succeed(lockstep::transform_strided(
      tuple{view(m.x, {9, m.n}), lockstep::per_segment{parts, view(m.x, {5, 1})}},
      lockstep::sum_to{lockstep::per_segment{parts, view(m.y, {5, m.n})}}, scaled_sum{{m.half}}));
}

} // namespace test::codegen
