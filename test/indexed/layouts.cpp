// Indexed, packed and random operands in random layouts, on every route and at every packet width.
#include "models.hpp"

namespace test::indexed_layouts {
using namespace models;
using models::role;
constexpr role in = role::input;
constexpr role out = role::output;

BACKEND_TEST("flat bits beside words", "[indexed]") {
  using B = TestType;
  run_random<B, call::flat>(types<array<B, u32, in>, bits<B, 1, in>, bits<B, 4, in>, noise>{},
                            types<array<B, u32, out>, bits<B, 1, out>, bits<B, 2, out>>{}, 150);
}

BACKEND_TEST("flat bits alone, with a sum", "[indexed]") {
  using B = TestType;
  run_random<B, call::flat>(types<bits<B, 1, in>, bits<B, 2, in>, noise>{},
                            types<bits<B, 1, out>, bits<B, 4, out>, totals<B, true>>{}, 150);
}

BACKEND_TEST("flat bits under a predicate", "[indexed]") {
  using B = TestType;
  run_random<B, call::flat, form::guarded>(types<array<B, u64, in>, bits<B, 4, in>, noise>{},
                                           types<bits<B, 1, out>, bits<B, 4, out>>{}, 100);
}

BACKEND_TEST("gathers and scatters of narrow elements, with bits", "[indexed]") {
  using B = TestType;
  run_random<B, call::strided>(
      types<taken<B, u16, in>, strided<B, u8, in>, bits<B, 4, in>, noise>{},
      types<taken<B, u16, out, int64_t>, strided<B, u8, out>, bits<B, 1, out>>{}, 300);
}

BACKEND_TEST("gathers, scatters and bits under a predicate", "[indexed]") {
  using B = TestType;
  run_random<B, call::strided, form::guarded>(types<taken<B, u32, in, u32>>{},
                                              types<taken<B, u8, out>, bits<B, 2, out>>{}, 200);
}

BACKEND_TEST("gathers and scatters of odd-sized and large elements, compactly", "[indexed]") {
  using B = TestType;
  run_random<B, call::strided, form::compact>(
      types<taken<B, blob<68, 4>, in>, taken<B, blob<3>, in>, bits<B, 2, in>, noise>{},
      types<taken<B, blob<68, 4>, out>, taken<B, blob<8, 4>, out>, added<B, u64>,
            bits<B, 1, out>>{},
      60);
}

BACKEND_TEST("gathers, scatters and bits beside sums along axes", "[indexed]") {
  using B = TestType;
  run_random<B, call::strided>(types<taken<B, u32, in>, bits<B, 1, in>, noise>{},
                               types<taken<B, u32, out>, bits<B, 4, out>, totals<B, false>>{}, 200);
}

BACKEND_TEST("gathers, scatters and bits in rows", "[indexed]") {
  using B = TestType;
  run_random<B, call::rows>(types<taken<B, u32, in>, strided<B, u32, in>, bits<B, 2, in>, noise>{},
                            types<taken<B, u32, out>, bits<B, 1, out>>{}, 100);
}

} // namespace test::indexed_layouts
