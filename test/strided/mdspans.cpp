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

BACKEND_TEST("mdspans of rank 0, and with no elements", "[strided]") {
  const copier<TestType> copy;
  require_ok(copy(mdspan<u16, cuda::std::extents<int>>(copy.in.data() + 5)));
  require_holds(copy.out, std::vector<u16>(6, 5));
  const mdspan<u16, extents> empty(nullptr, 0, 3);
  require_ok(lockstep::transform_strided(empty, empty, identity{}, TestType::where()));
  require_refusal(copy(mdspan<u16, extents>(nullptr, 2, 3)), "input 0 is a null pointer");
}

/// Reads `p[(First + Step * i) ^ Flip]`.
template <int First, int Step, int Flip = 0>
struct placing : cuda::std::default_accessor<u16> {
  ANYWHERE u16& access(u16* p,
                       size_t i) const { // NOLINT(bugprone-derived-method-shadowing-base-method)
    return p[(First + Step * static_cast<int>(i)) ^ Flip];
  }
};

struct tagged : cuda::std::default_accessor<u16> {
  int tag = 0;
};

template <class Accessor>
mdspan<u16, extents, cuda::std::layout_right, Accessor> through(u16* data) {
  return {data, cuda::std::layout_right::mapping<extents>(extents(2, 3)), Accessor{}};
}

BACKEND_TEST("an mdspan's accessor says where the elements are", "[strided]") {
  const copier<TestType> copy;
  u16* const p = copy.in.data();
  require_refusal(copy(through<placing<0, 1, 1>>(p)),
                  "input 0 is an mdspan whose accessor does not space its elements evenly");
  require_holds(copy.out, std::vector<u16>(6, 99));

  require_ok(copy(through<placing<0, 2>>(p)));
  require_holds(copy.out, {0, 2, 4, 6, 8, 10});
  require_ok(copy(through<placing<0, 1>>(p)));
  require_holds(copy.out, {0, 1, 2, 3, 4, 5});
  require_ok(copy(through<placing<15, -3>>(p)));
  require_holds(copy.out, {15, 12, 9, 6, 3, 0});
  require_ok(copy(through<tagged>(p + 1)));
  require_holds(copy.out, {1, 2, 3, 4, 5, 6});
#if CCCL_VERSION >= 3000000
  require_ok(copy(cuda::restrict_mdspan<const u16, extents>(p + 2, 2, 3)));
  require_holds(copy.out, {2, 3, 4, 5, 6, 7});
  require_ok(copy(through<cuda::restrict_accessor<placing<1, 2>>>(p)));
  require_holds(copy.out, {1, 3, 5, 7, 9, 11});
  STATIC_REQUIRE(lockstep::detail::is_plain_accessor<cuda::restrict_accessor<tagged>>());
#endif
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
  require_ok(copy(mdspan<u16, extents, upside_down, placing<1, 2>>(copy.in.data(), 2, 3)));
  require_holds(copy.out, {11, 13, 15, 3, 5, 7});
}

} // namespace test::strided_mdspans
