// Mistakes that must not compile. MISUSE picks one; the comment above it is the one error expected.
// With none picked, the file compiles.
#include <lockstep/lockstep.cuh>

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

lockstep::status misuse(int* a, const int* b, [[maybe_unused]] int** list) {
#if MISUSE == 1 // the op must take one argument for each input
  return lockstep::transform(b, a, 9, add{}, WHERE);
#elif MISUSE == 2  // the op must return one value for each output
  return lockstep::transform(tuple{a, b}, tuple{a, a + 9}, 9, add{}, WHERE);
#elif MISUSE == 3  // the predicate must take one argument for each input
  return lockstep::transform_if(b, a, 9, add{}, add{}, WHERE);
#elif MISUSE == 4  // a result of the op cannot be assigned to its output
  return lockstep::transform(tuple{a, b}, list, 9, add{}, WHERE);
#elif MISUSE == 5  // an output is const
  return lockstep::transform(tuple{a, b}, b, 9, add{}, WHERE);
#elif MISUSE == 6  // an input must be a random-access iterator
  return lockstep::transform(tuple{b, 5}, a, 9, add{}, WHERE);
#elif MISUSE == 7  // an output must be a random-access iterator
  return lockstep::transform(tuple{a, b}, std::vector<int>(9), 9, add{}, WHERE);
#elif MISUSE == 8  // `where` must be a stream
  return lockstep::transform(tuple{a, b}, a, 9, add{}, "GPU");
#elif MISUSE == 9  // must be an integer
  return lockstep::transform(tuple{a, b}, a, 9.5, add{}, WHERE);
#elif MISUSE == 10 // a strided input must be a view
  return lockstep::transform_strided(tuple{a, b}, lockstep::view(a, {9}), add{}, WHERE);
#elif MISUSE == 11 // a batch output must be a host array of pointers
  return lockstep::transform_batched(tuple{list, list}, a, b, 9, add{}, WHERE);
#elif MISUSE == 12 // cast it to that type
  return lockstep::fill(a, *b, (1LL << 40) / lockstep::fast_divide_by_constant<int>{7}, WHERE);
#else
  return lockstep::transform(tuple{a, b}, a, 9, add{}, WHERE);
#endif
}
