// Mistakes that must not compile. MISUSE picks one; the comment above it is the one error expected,
// or after "first:" the first of up to three. With none picked, the file compiles.
#include <lockstep/lockstep.cuh>

#if MISUSE == 63
#  include <lockstep/dry_run.hpp>
#elif MISUSE > 189
#  include <lockstep/nvrtc.hpp>
#endif

#include <cuda_fp16.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <complex>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#ifdef __CUDACC__
#  define WHERE cudaStreamPerThread
#else
#  define WHERE lockstep::host
#endif

using cuda::std::tuple;

struct add {
  LOCKSTEP_HOST_DEVICE int operator()(int a, int b) const { return a + b; }
};

struct increments {
  LOCKSTEP_HOST_DEVICE int operator()(int& x) const { return ++x; }
};

template <class Result>
struct returns {
  LOCKSTEP_HOST_DEVICE Result operator()() const { return *stored; }
  Result* stored;
};

template <class T>
struct yields {
  LOCKSTEP_HOST_DEVICE T operator*() const;
  LOCKSTEP_HOST_DEVICE T operator[](long i) const;
};

struct yields_strings : yields<std::string> {
  using value_type = std::string;
};

struct nothing {
  LOCKSTEP_HOST_DEVICE void operator()(int /*a*/, int /*b*/) const {}
};

/// Like __half.
struct small_number {
  short bits;
  small_number() = default;
  LOCKSTEP_HOST_DEVICE small_number(int x);
  LOCKSTEP_HOST_DEVICE small_number& operator=(int x);
};

/// The members of an mdspan that say what kind it is.
template <class Reference>
struct mdspan_with {
  using element_type = int;
  using reference = Reference;
  using data_handle_type = int*;
  using accessor_type = nothing;
  static constexpr bool is_always_strided() { return true; }
};

lockstep::status misuse(int* a, const int* b, [[maybe_unused]] int** list) {
#if MISUSE == 1 // the op must take one argument for each input
  return lockstep::transform(b, a, 9, add{}, WHERE);
#elif MISUSE == 2   // the op must return one value for each output
  return lockstep::transform(tuple{a, b}, tuple{a, a + 9}, 9, add{}, WHERE);
#elif MISUSE == 3   // the predicate must take one argument for each input
  return lockstep::transform_if(b, a, 9, add{}, add{}, WHERE);
#elif MISUSE == 4   // a result of the op cannot be assigned to its output
  return lockstep::transform(tuple{a, b}, list, 9, add{}, WHERE);
#elif MISUSE == 5   // an output is const
  return lockstep::transform(tuple{a, b}, b, 9, add{}, WHERE);
#elif MISUSE == 6   // an input must be a random-access iterator
  return lockstep::transform(tuple{b, 5}, a, 9, add{}, WHERE);
#elif MISUSE == 7   // an output must be a random-access iterator
  return lockstep::transform(tuple{a, b}, std::vector<int>(9), 9, add{}, WHERE);
#elif MISUSE == 8   // 'where' must be a stream
  return lockstep::transform(tuple{a, b}, a, 9, add{}, "GPU");
#elif MISUSE == 9   // must be an integer
  return lockstep::transform(tuple{a, b}, a, 9.5, add{}, WHERE);
#elif MISUSE == 10  // a strided input must be a view
  return lockstep::transform_strided(tuple{a, b}, lockstep::view(a, {9}), add{}, WHERE);
#elif MISUSE == 11  // a batch output must be a host array of pointers
  return lockstep::transform_batched(tuple{list, list}, a, b, 9, add{}, WHERE);
#elif MISUSE == 12  // cast it to that type
  return lockstep::fill(a, *b, (1LL << 40) / lockstep::fast_divide_by_constant<int>{7}, WHERE);
#elif MISUSE == 13  // arguments are read-only
  return lockstep::transform(a, a, 9, increments{}, WHERE);
#elif MISUSE == 14  // arguments are read-only
  return lockstep::transform_if(a, a, 9, increments{}, increments{}, WHERE);
#elif MISUSE == 15  // several results must come as a cuda::std::tuple
  return lockstep::generate(tuple{a, a + 9}, 9, returns<std::pair<int, int>>{}, WHERE);
#elif MISUSE == 16  // several results must come as a cuda::std::tuple
  return lockstep::fill(tuple{a, a + 9}, 9, std::tuple{1, *b}, WHERE);
#elif MISUSE == 17  // must come as one cuda::std::tuple
  return lockstep::transform(std::tuple{a, b}, std::pair{a, a + 9}, 9, add{}, WHERE);
#elif MISUSE == 18  // must come as one cuda::std::tuple
  const lockstep::view all(a, {9});
  return lockstep::transform_strided(std::pair{all, all}, all, add{}, WHERE);
#elif MISUSE == 19  // must come as one cuda::std::tuple
  return lockstep::transform_batched(cuda::std::pair{list, list}, list, b, 9, add{}, WHERE);
#elif MISUSE == 20  // first: take a raw pointer
  return lockstep::transform(tuple{b, lockstep::scalar{2}}, a, 9, add{}, WHERE);
#elif MISUSE == 21  // first: take a raw pointer
  return lockstep::transform_batched(tuple{list, lockstep::per_array{*a}}, list, b, 9, add{},
                                     WHERE);
#elif MISUSE == 22  // first: take a raw pointer
  return lockstep::fill(a, lockstep::device_count{*b, 9}, 0, WHERE);
#elif MISUSE == 23  // an output is const, or its iterator yields temporaries
  return lockstep::transform(tuple{a, b}, yields<float>{}, 9, add{}, WHERE);
#elif MISUSE == 24  // an output is const, or its iterator yields temporaries
  return lockstep::transform(tuple{a, b}, yields<small_number>{}, 9, add{}, WHERE);
#elif MISUSE == 25  // an output is const, or its iterator yields temporaries
  return lockstep::transform(tuple{a, b}, yields<std::complex<double>>{}, 9, add{}, WHERE);
#elif MISUSE == 26  // an output is const, or its iterator yields temporaries
  return lockstep::fill(yields<tuple<int&, long>>{}, 9, tuple{*a, *b}, WHERE);
#elif MISUSE == 27  // an output is const, or its iterator yields temporaries
  return lockstep::fill(yields_strings{}, *a + *b, 'x', WHERE);
#elif MISUSE == 28  // an mdspan's accessor must turn an element_type* into an element_type&
  return lockstep::transform_strided(mdspan_with<int>{}, tuple{}, add{}, WHERE);
#elif MISUSE == 29  // the predicate must return something that converts to bool
  return lockstep::transform_if(tuple{a, b}, a, 9, nothing{}, add{}, WHERE);
#elif MISUSE == 30  // an input must be a random-access iterator, position, scalar
  return lockstep::transform(tuple{b, lockstep::coordinate{0}}, a, 9, add{}, WHERE);
#elif MISUSE == 31  // a batch input must be a host array of pointers
  return lockstep::transform_batched(tuple{list, lockstep::discard{}}, list, b, 9, add{}, WHERE);
#elif MISUSE == 32  // a strided call needs a view to give it a shape
  return lockstep::transform_strided(tuple{lockstep::position{}, lockstep::scalar{a}},
                                     lockstep::discard{}, add{}, WHERE);
#elif MISUSE == 33  // the predicate must take one argument for each input
  return lockstep::transform_strided_if(lockstep::view(b, {9}), lockstep::view(a, {9}), add{},
                                        add{}, WHERE);
#elif MISUSE == 34  // an output is const
  return lockstep::transform_batched_if(tuple{list, list}, &b, a, 1, add{}, add{}, WHERE);
#elif MISUSE == 35  // the op must take one argument for each input
  return lockstep::transform(thrust::make_zip_iterator(a, b), a, 9, add{}, WHERE);
#elif MISUSE == 36  // a result of the op cannot be assigned to its output
  return lockstep::transform(tuple{b, b}, thrust::make_zip_iterator(a, a + 9), 9, add{}, WHERE);
#elif MISUSE == 37  // the target of a reduction must be a pointer or a contiguous iterator
  return lockstep::fill(lockstep::sum_to{lockstep::view(a, {1})}, 9, *b, WHERE);
#elif MISUSE == 38  // the target of a reduction is const
  return lockstep::fill(lockstep::max_to{b}, 9, *a, WHERE);
#elif MISUSE == 39  // a reduction is an output, not an input
  return lockstep::transform(tuple{b, lockstep::sum_to{a}}, a, 9, add{}, WHERE);
#elif MISUSE == 40  // a result of the op cannot be assigned to its output
  return lockstep::fill(lockstep::sum_to{a}, 9, b, WHERE);
#elif MISUSE == 41  // a reduction takes only one 'then'
  return lockstep::fill(lockstep::sum_to{a}.then(add{}).then(std::negate<>{}), 9, *b, WHERE);
#elif MISUSE == 42  // 'combine' must take two totals
  return lockstep::fill(lockstep::reduce_to{a, increments{}, 0}, 9, *b, WHERE);
#elif MISUSE == 43  // 'then' must take a total
  return lockstep::fill(lockstep::sum_to{a}.then(add{}), 9, *b, WHERE);
#elif MISUSE == 44  // floating-point results would be combined as integers
  return lockstep::fill(lockstep::sum_to{a}.then(std::negate<>{}), *b, 0.5, WHERE);
#elif MISUSE == 45  // floating-point results would be combined as integers
  return lockstep::fill(lockstep::reduce_to{new float, std::plus<>{}, 0}, *a + *b, 0.5, WHERE);
#elif MISUSE == 46  // the order is reduce_to{target, combine, identity}
  return lockstep::fill(lockstep::reduce_to{a, 0, add{}}, 9, *b, WHERE);
#elif MISUSE == 47  // needs view(pointer, {array_count}) as its target
  return lockstep::transform_batched(tuple{list, list}, lockstep::sum_to{&a}, b, 1, add{}, WHERE);
#elif MISUSE == 48  // a sum needs a target or terms that have a +
  return lockstep::fill(lockstep::sum_to{new add}, *a + *b, add{}, WHERE);
#elif MISUSE == 49  // 'summaries' must be a row_sum
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}), add{}, add{},
                                  WHERE);
#elif MISUSE == 50  // a summary's function must take one argument for each input
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  lockstep::row_sum{add{}}, add{}, WHERE);
#elif MISUSE == 51  // then the result of each summary
  return lockstep::transform_rows(tuple{lockstep::view(b, {9}), lockstep::position{}},
                                  lockstep::view(a, {9}), lockstep::row_sum{add{}}, add{}, WHERE);
#elif MISUSE == 52  // floating-point results would be combined as integers
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  lockstep::row_reduce{std::negate<float>{}, add{}, 0}, add{},
                                  WHERE);
#elif MISUSE == 53  // 'then' must take the row's total
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  lockstep::row_max{std::negate<>{}}.then(add{}), add{}, WHERE);
#elif MISUSE == 54  // per_row takes a view without indices, and is an output
  return lockstep::fill(lockstep::per_row{lockstep::view(a, {1})}, 9, *b, WHERE);
#elif MISUSE == 55  // 'combine' or 'then' would narrow the total
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  lockstep::row_reduce{std::negate<long>{}, add{}, 0}, add{},
                                  WHERE);
#elif MISUSE == 56  // per_row
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::per_row{lockstep::sum_to{a}},
                                  lockstep::row_sum{std::negate<>{}}, add{}, WHERE);
#elif MISUSE == 57  // a taken view is an operand of transform_strided or transform_rows
  return lockstep::fill(lockstep::view(a, {9}).take(0, b, 9), 9, 0, WHERE);
#elif MISUSE == 58  // atomic_add takes a view or a taken view
  return lockstep::fill(lockstep::atomic_add{a}, 9, *b, WHERE);
#elif MISUSE == 59  // atomic_add needs integers of 32 or 64 bits
  return lockstep::transform_strided(tuple{lockstep::scalar{a}, lockstep::scalar{b}},
                                     lockstep::atomic_add{lockstep::view(new short, {})}, add{},
                                     WHERE);
#elif MISUSE == 60  // packed items have 1, 2 or 4 bits
  return lockstep::fill(lockstep::packed<3>(new unsigned), *a, *b, WHERE);
#elif MISUSE == 61  // packed takes a raw pointer to bytes or to unsigned words
  return lockstep::fill(lockstep::packed<1>(new bool), *a, *b, WHERE);
#elif MISUSE == 62  // the indices of 'take' must be a raw pointer to integers
  return lockstep::transform_strided(lockstep::view(b, {9}).take(0, std::vector<int>(9).begin(), 9),
                                     lockstep::view(a, {9}), std::negate<>{}, WHERE);
#elif MISUSE == 63  // a dry_run cannot prepare a batch
  lockstep::prepared_batch<int* const*, int* const*> batch;
  lockstep::dry_run run;
  return lockstep::prepare_batch(batch, &a, &a, b, 1, a, 99, run);
#elif MISUSE == 64  // floating-point results would be combined as integers
  return lockstep::fill(lockstep::sum_to{a}, *b, 0.75F, WHERE);
#elif MISUSE == 65  // floating-point results would be combined as integers
  return lockstep::transform_strided(tuple{}, lockstep::atomic_add{lockstep::view(a, {*b})},
                                     returns<float>{}, WHERE);
#elif MISUSE == 66  // results would be narrowed before they are combined
  return lockstep::fill(lockstep::sum_to{new float}, *a + *b, 1e300, WHERE);
#elif MISUSE == 67  // results would be narrowed before they are combined
  return lockstep::fill(lockstep::min_to{a}.then(std::negate<>{}), *b, 1L << 32, WHERE);
#elif MISUSE == 68  // results would be narrowed before they are combined
  return lockstep::fill(lockstep::reduce_to{a, std::plus<>{}, 0}, *b, 1L << 32, WHERE);
#elif MISUSE == 69  // 'combine' or 'then' would narrow the total
  return lockstep::fill(lockstep::sum_to{new char}.then(std::negate<char>{}), *a, *b, WHERE);
#elif MISUSE == 70  // a function would narrow the result of a summary
  return lockstep::transform_rows(
      lockstep::view(b, {9}), lockstep::view(a, {9}), lockstep::row_sum{std::negate<float>{}},
      [](auto item, __half /*total*/) { return item; }, WHERE);
#elif MISUSE == 71  // indices of plain char may be negative
  return lockstep::transform_strided(lockstep::view(b, {256}).take(0, "café", 5),
                                     lockstep::view(a, {5}), std::negate<>{}, WHERE);
#elif MISUSE == 72  // packed items of 2 or 4 bits take integers
  return lockstep::fill(lockstep::packed<4>(new unsigned), *a + *b, 2.5F, WHERE);
#elif MISUSE == 73  // assignment of read-only location
  return lockstep::transform(
      thrust::make_zip_iterator(a, b), tuple{}, 9,
      [](auto pair) { thrust::get<0>(pair) = thrust::get<1>(pair); }, WHERE);
#elif MISUSE == 74  // assignment of read-only location
  return lockstep::transform(
      thrust::make_reverse_iterator(thrust::make_zip_iterator(a, b) + 9), tuple{}, 9,
      [](auto pair) { thrust::get<0>(pair) = thrust::get<1>(pair); }, WHERE);
#elif MISUSE == 75  // 'combine' or 'then' would narrow the total
  return lockstep::fill(lockstep::reduce_to{new long, std::plus<int>{}, 0}, *a, *b, WHERE);
#elif MISUSE == 76  // floating-point results would be combined as integers
  return lockstep::fill(lockstep::reduce_to{new double, std::plus<>{}, 0}.accumulate(), *a, *b,
                        WHERE);
#elif MISUSE == 77  // results would be narrowed before they are combined
  return lockstep::fill(
      lockstep::reduce_to{a, [](auto x, auto y) { return x < y ? y : x; }, size_t{0}}, 9, *b,
      WHERE);
#elif MISUSE == 78  // repeated takes a view
  return lockstep::transform_strided(lockstep::repeated{lockstep::scalar{b}},
                                     lockstep::view(a, {9}), std::negate<>{}, WHERE);
#elif MISUSE == 79  // repeated takes a view
  return lockstep::transform_strided(
      lockstep::view(b, {9}), lockstep::repeated{lockstep::view(a, {9})}, std::negate<>{}, WHERE);
#elif MISUSE == 80  // which make 1 to 32 elements
  return lockstep::transform_strided(lockstep::view(b, {3, 11}).bundle<3, 11>(),
                                     lockstep::view(a, {}), std::negate<>{}, WHERE);
#elif MISUSE == 81  // a bundled view is an operand of transform_strided or transform_rows
  return lockstep::fill(lockstep::view(a, {2}).bundle<2>(), 9, *b, WHERE);
#elif MISUSE == 82  // would share their random_bits
  return lockstep::transform_strided(
      lockstep::random_bits{*b, 0}, lockstep::view(a, {9, 2}).bundle<2>(),
      [](unsigned) { return cuda::std::array{0, 1}; }, WHERE);
#elif MISUSE == 83  // a result of the op cannot be assigned to its output
  return lockstep::transform_strided(
      lockstep::view(b, {9}), lockstep::view(a, {9, 2}).bundle<2>(),
      [](int) { return cuda::std::array{0, 1, 2}; }, WHERE);
#elif MISUSE == 84  // the op must take one argument for each input
  return lockstep::transform_strided(
      lockstep::view(b, {9, 2}).bundle<2>(), lockstep::view(a, {9}),
      [](cuda::std::array<int, 3>) { return 0; }, WHERE);
#elif MISUSE == 85  // a bundled output is const
  return lockstep::transform_strided(
      lockstep::view(a, {9}), lockstep::view<const int>(b, {9, 2}).bundle<2>(),
      [](int) { return cuda::std::array{0, 1}; }, WHERE);
#elif MISUSE == 86  // the elements of a bundle must be trivially copyable
  return lockstep::transform_strided(
      lockstep::view(new std::string, {1}).bundle<1>(), lockstep::view(a, {*b}),
      [](auto) { return 0; }, WHERE);
#elif MISUSE == 87  // A per_item may only come first
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  tuple{lockstep::row_max{}, lockstep::per_item{add{}}}, add{},
                                  WHERE);
#elif MISUSE == 88  // the function of per_item must take one argument for each input
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  tuple{lockstep::per_item{add{}}, lockstep::row_max{}}, add{},
                                  WHERE);
#elif MISUSE == 89  // the terms of row_exp_sum and row_moments must be numbers
  return lockstep::transform_rows(lockstep::view(new add, {*b}), lockstep::view(a, {9}),
                                  lockstep::row_moments{}, add{}, WHERE);
#elif MISUSE == 90  // a view can be padded along at most three axes
  return lockstep::transform_strided(lockstep::view(b, {1, 1, 1, 1})
                                         .pad(0, 0, 0, 0)
                                         .pad(1, 0, 0, 0)
                                         .pad(2, 0, 0, 0)
                                         .pad(3, 0, 0, 0),
                                     lockstep::view(a, {1, 1, 1, 1}), std::negate<>{}, WHERE);
#elif MISUSE == 91  // a padded view is an input of transform_strided or transform_rows
  return lockstep::transform_strided(lockstep::view(b, {9}), lockstep::view(a, {7}).pad(0, 1, 1, 0),
                                     std::negate<>{}, WHERE);
#elif MISUSE == 92  // a padded view is an input of transform_strided or transform_rows
  return lockstep::transform(lockstep::view(b, {7}).pad(0, 1, 1, 0), a, 9, std::negate<>{}, WHERE);
#elif MISUSE == 93  // the elements of a padded view must be trivially copyable
  return lockstep::transform_strided(
      lockstep::view(new std::string, {1}).pad(0, 1, 1, lockstep::border::clamp),
      lockstep::view(a, {*b}), [](auto) { return 0; }, WHERE);
#elif MISUSE == 94  // 'across' goes around them all
  return lockstep::transform_rows(lockstep::view(b, {9}), lockstep::view(a, {9}),
                                  tuple{lockstep::across({0}, lockstep::row_max{})}, add{}, WHERE);
#elif MISUSE == 95  // the offsets of segments must be a raw pointer to integers
  return lockstep::transform_strided(
      lockstep::segments{0, std::vector<int>{*b}, 0}, lockstep::view(a, {9}),
      [](auto) { return 0; }, WHERE);
#elif MISUSE == 96  // segments work only in transform_strided
  return lockstep::transform_rows(
      lockstep::segments{0, b, 2}, lockstep::view(a, {9}), tuple<>{}, [](auto) { return 0; },
      WHERE);
#elif MISUSE == 97  // every view that a reduction has as its target must be per_segment
  return lockstep::transform_strided(
      tuple{lockstep::view(b, {9}), lockstep::segments{0, b, 2}},
      lockstep::sum_to{lockstep::view(a, {1})}, [](int x, auto) { return x; }, WHERE);
#elif MISUSE == 98  // per_segment may also be the target of a reduction
  return lockstep::transform_strided(
      lockstep::view(b, {9}),
      lockstep::per_segment{lockstep::segments{0, b, 2}, lockstep::view(a, {2})}, std::negate<>{},
      WHERE);
#elif MISUSE == 99  // 'combine' or 'then' would narrow the total
  return lockstep::transform_strided(
      lockstep::view(b, {9}),
      lockstep::sum_to{lockstep::per_segment{lockstep::segments{0, b, 2}, lockstep::view(a, {2})}}
          .then([](short sum, long n) { return sum / n; }),
      std::negate<>{}, WHERE);
#elif MISUSE == 100 // 'then' must take a total
  return lockstep::transform(b, lockstep::sum_to{a}.then([](long sum, long n) { return sum / n; }),
                             9, std::negate<>{}, WHERE);
#elif MISUSE == 197 // an nvrtc_op cannot run on lockstep::host
  return lockstep::transform(b, a, 9, lockstep::nvrtc_op(""), lockstep::host);
#elif MISUSE == 198 // an nvrtc_op can only be the op of a call
  return lockstep::transform_if(b, a, 9, lockstep::nvrtc_op(""),
                                lockstep::compact{lockstep::nvrtc_op("")});
#elif MISUSE == 199 // the values of an nvrtc_op must be trivially copyable
  return lockstep::transform(b, a, 9, lockstep::nvrtc_op("").with(std::string()));
#else
  return lockstep::transform(tuple{a, b}, a, 9, add{}, WHERE);
#endif
}
