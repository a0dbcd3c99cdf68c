// The type of a summary's total, which follows the rule of any total.
#include "../support/totals.hpp"
#include "trial.hpp"

namespace test::rows_totals {
using lockstep::view;
using namespace test::widths;

/// What the op makes of each of three rows of `length` equal items.
template <class Backend, class T, class Item, class Summary, class Op>
void require_each(T expected, Item item, int length, const Summary& summary, const Op& op) {
  CAPTURE(length);
  const buffer<Backend, Item> x(std::vector<Item>(3 * static_cast<size_t>(length), item));
  const buffer<Backend, T> y(std::vector<T>(3));
  require_ok(lockstep::transform_rows(view(x.data(), {3, length}),
                                      lockstep::per_row{view(y.data(), {3})}, summary, op,
                                      Backend::where()));
  require_holds(y, std::vector<T>(3, expected));
}

BACKEND_TEST("a row's integers are summed in 64 bits", "[rows]") {
  require_each<TestType>(int64_t{60000}, u16{60000}, 65536, lockstep::row_sum{identity{}},
                         lockstep::compact{divide<int64_t>{65536}});
}

struct weight_of {
  ANYWHERE double operator()(const weighted& /*item*/, const weighted& all) const {
    return all.weight;
  }
};

BACKEND_TEST("only its terms and one identity join a row's total", "[rows]") {
  for (const int length : {1, 7, 1000, 3001, on_gpu ? 400'001 : 20'001}) {
    require_each<TestType>(static_cast<double>(length), weighted{}, length,
                           lockstep::row_sum{identity{}}, weight_of{});
    require_each<TestType>(100 + length, 1, length,
                           lockstep::row_reduce{identity{}, cuda::std::plus<>{}, 100},
                           lockstep::compact{divide<int>{1}});
  }
}

} // namespace test::rows_totals
