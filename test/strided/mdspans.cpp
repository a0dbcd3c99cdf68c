// mdspans, with the standard policies and with the caller's own.
#include "../support/mix.hpp"

#include <lockstep/transform_strided.cuh>

#include <cuda/std/mdspan>
#if __has_include(<cuda/mdspan>)
#  include <cuda/mdspan>
#endif

namespace test::strided_mdspans {
using cuda::std::mdspan;
using extents = cuda::std::dextents<int, 2>;
using lockstep::view;

template <class Backend>
struct copier {
  buffer<Backend, u16> in{iota<u16>(16)};
  buffer<Backend, u16> out{std::vector<u16>(6, 99)};

  template <class Mdspan>
  lockstep::status operator()(const Mdspan& from) const {
    return lockstep::transform_strided(from, view(out.data(), {2, 3}), identity{},
                                       Backend::where());
  }
};

BACKEND_TEST("mdspans in right, left and stride layouts", "[strided]") {
  const buffer<TestType, u16> in(iota<u16>(12));
  const buffer<TestType, u16> out(iota<u16>(6));
  const mdspan<u16, extents, cuda::std::layout_left> left(in.data(), 2, 3);
  const mdspan<u16, extents, cuda::std::layout_stride> strided(
      in.data(),
      cuda::std::layout_stride::mapping<extents>(extents(2, 3), cuda::std::array<int, 2>{6, 2}));
  require_ok(lockstep::transform_strided(
      tuple{left, strided}, mdspan<u16, extents>(out.data(), 2, 3), sum{}, TestType::where()));
  require_holds(out, {0, 4, 8, 7, 11, 15});
}

BACKEND_TEST("an mdspan of rank 0", "[strided]") {
#if CCCL_VERSION / 1000 == 2008
  SKIP("nvcc 12.9 crashes on its own mdspan of rank 0");
#else
  const copier<TestType> copy;
  require_ok(copy(mdspan<u16, cuda::std::extents<int>>(copy.in.data() + 5)));
  require_holds(copy.out, std::vector<u16>(6, 5));
#endif
}

BACKEND_TEST("mdspans with no elements, or no memory", "[strided]") {
  const copier<TestType> copy;
  const mdspan<u16, extents> empty(nullptr, 0, 3);
  require_ok(lockstep::transform_strided(empty, empty, identity{}, TestType::where()));
  require_refusal(copy(mdspan<u16, extents>(nullptr, 2, 3)), "input 0 is a null pointer");
}

/// Reads `p[(first + step * i) ^ flip]`, and only on the side where the call runs.
struct placing : cuda::std::default_accessor<u16> {
  int first;
  int step;
  int flip;

  ANYWHERE placing(int from, int by, int bits = 0) : first(from), step(by), flip(bits) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  LOCKSTEP_DEVICE u16& access(u16* p, size_t i) const {
    return p[(first + step * static_cast<int>(i)) ^ flip];
  }
};

struct tagged : cuda::std::default_accessor<u16> {
  int tag = 0;
};

template <class Accessor>
mdspan<u16, extents, cuda::std::layout_right, Accessor> through(Accessor accessor, u16* data,
                                                                extents shape = extents(2, 3)) {
  return {data, cuda::std::layout_right::mapping<extents>(shape), accessor};
}

BACKEND_TEST("an mdspan's accessor says where the elements are", "[strided]") {
  const copier<TestType> copy;
  u16* const p = copy.in.data();
  require_ok(copy(through(placing{0, 2}, p)));
  require_holds(copy.out, {0, 2, 4, 6, 8, 10});
  require_ok(copy(through(placing{0, 1, 1}, p)));
  require_holds(copy.out, {1, 0, 3, 2, 5, 4});
  require_ok(copy(through(placing{15, -3}, p, extents(1, 3))));
  require_holds(copy.out, {15, 12, 9, 15, 12, 9});
  require_ok(copy(through(tagged{}, p + 1)));
  require_holds(copy.out, {1, 2, 3, 4, 5, 6});
#if CCCL_VERSION >= 3000000
  require_ok(copy(cuda::restrict_mdspan<const u16, extents>(p + 2, 2, 3)));
  require_holds(copy.out, {2, 3, 4, 5, 6, 7});
  STATIC_REQUIRE(lockstep::detail::is_standard_accessor<cuda::restrict_accessor<tagged>>());
  STATIC_REQUIRE(!lockstep::detail::is_standard_accessor<cuda::restrict_accessor<placing>>());
#endif
}

BACKEND_TEST("an output goes through its accessor, from dense and transposed inputs", "[strided]") {
  constexpr int side = 70;
  const buffer<TestType, u16> in(iota<u16>(int64_t{side} * side));
  const buffer<TestType, u16> out(std::vector<u16>(size_t{2} * side * side, 9));
  const view square(in.data(), {side, side});
  for (const int odd : {0, 1}) {
    require_ok(lockstep::transform_strided(
        odd == 0 ? square : square.permute({1, 0}),
        through(placing{odd, 2}, out.data(), extents(side, side)), identity{}, TestType::where()));
  }
  require_holds(out, tabulate<u16>(int64_t{2} * side * side, [](int i) {
                  return i % 2 == 0 ? i / 2 : i / 2 % side * side + i / 2 / side;
                }));
}

/// Rows of 4 from the bottom up, starting at column 1.
struct upside_down {
  template <class Extents>
  struct mapping : cuda::std::layout_right::mapping<Extents> {
    using layout_type = upside_down;
    using cuda::std::layout_right::mapping<Extents>::mapping;

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
    ANYWHERE int operator()(int row, int column) const {
      return 4 * (this->extents().extent(0) - 1 - row) + 1 + column;
    }
    [[nodiscard]] ANYWHERE int stride(size_t axis) const { return axis == 0 ? -4 : 1; }
    [[nodiscard]] ANYWHERE int required_span_size() const { return 4 * this->extents().extent(0); }
    ANYWHERE static constexpr bool is_always_exhaustive() { return false; }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  };
};

BACKEND_TEST("an mdspan's mapping need not start at 0", "[strided]") {
  const copier<TestType> copy;
  require_ok(copy(mdspan<u16, extents, upside_down>(copy.in.data(), 2, 3)));
  require_holds(copy.out, {5, 6, 7, 1, 2, 3});
  require_ok(copy(mdspan<u16, extents, upside_down, placing>(
      copy.in.data(), upside_down::mapping<extents>(extents(2, 3)), placing{1, 2})));
  require_holds(copy.out, {11, 13, 15, 3, 5, 7});
}

} // namespace test::strided_mdspans
