// Random shapes, permutations, steps, broadcasts and element types, against a naive loop.
#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/transform_strided.cuh>

namespace test::strided_layouts {

template <class Backend, class T>
struct tensor {
  random_layout layout;
  std::vector<T> values;
  buffer<Backend, T> memory;

  tensor(random& dice, const shape& extents, bool is_input)
      : layout(dice, extents, is_input), values(dice.elements<T>(layout.span)),
        memory(values, dice.one_in(3) ? dice.between(1, 17) : 0) {
    UNSCOPED_INFO("strides " << Catch::Detail::stringify(layout.strides));
  }
};

template <class Backend, form Form = form::usual, class... Inputs, class... Outputs>
void run_random(types<Inputs...> /*inputs*/, types<Outputs...> /*outputs*/, int trials) {
  random dice(sizeof(tuple<Inputs..., Outputs...>) + static_cast<size_t>(trials));
  for (int trial = 0; trial < trials; ++trial) {
    const int largest = dice.pick({300, 5000, 5000, 70000});
    const shape extents =
        dice.one_in(4) ? crumbled_shape(dice, largest) : random_shape(dice, largest);
    CAPTURE(trial, extents);
    const std::tuple<tensor<Backend, Inputs>...> inputs{
        tensor<Backend, Inputs>(dice, extents, true)...};
    std::tuple<tensor<Backend, Outputs>...> outputs{
        tensor<Backend, Outputs>(dice, extents, false)...};
    const auto views = [](const auto&... operand) {
      return cuda::std::make_tuple(operand.layout.over(operand.memory.data())...);
    };

    const mix<Outputs...> op;
    const auto from = std::apply(views, inputs);
    const auto to = std::apply(views, outputs);
    if constexpr (Form == form::guarded) {
      require_ok(lockstep::transform_strided_if(from, to, most{}, op, Backend::where()));
    } else {
      require_ok(lockstep::transform_strided(from, to, as<Form>(op), Backend::where()));
    }

    for (int64_t i = 0, count = items_in(extents); i < count; ++i) {
      const auto item = [&](auto&... operand) {
        return cuda::std::tie(operand.values[operand.layout.element(i, extents)]...);
      };
      if (Form != form::guarded || cuda::std::apply(most{}, std::apply(item, inputs))) {
        std::apply(item, outputs) = cuda::std::apply(op, std::apply(item, inputs));
      }
    }
    // The gaps between elements must be unchanged too.
    std::apply([](const auto&... output) { (require_holds(output.memory, output.values), ...); },
               outputs);
  }
}

BACKEND_TEST("random layouts of 1-byte elements", "[strided]") {
  run_random<TestType>(types<u8, u8>{}, types<u8>{}, 700);
}

BACKEND_TEST("random layouts of mixed sizes, with two outputs", "[strided]") {
  run_random<TestType>(types<u16, u8>{}, types<u16, u8>{}, 700);
}

BACKEND_TEST("random layouts of wide elements, some at any address", "[strided]") {
  run_random<TestType>(types<u32, blob<8, 4>>{}, types<blob<4, 1>>{}, 700);
}

BACKEND_TEST("random layouts of odd-sized and large elements", "[strided]") {
  run_random<TestType>(types<blob<3>, blob<68, 4>, blob<36, 4>>{}, types<blob<36, 4>>{}, 200);
}

BACKEND_TEST("random layouts of more operands than shared memory holds", "[strided]") {
  run_random<TestType>(types<u64, u64, u64, u64, u64, u64, u64>{}, types<u64, u64>{}, 40);
}

BACKEND_TEST("random layouts under a predicate", "[strided]") {
  run_random<TestType, form::guarded>(types<u16, u8>{}, types<u32, u8>{}, 200);
}

BACKEND_TEST("random layouts with a compact op", "[strided]") {
  run_random<TestType, form::compact>(types<u16, u8>{}, types<u16>{}, 200);
}

BACKEND_TEST("random layouts with no inputs", "[strided]") {
  run_random<TestType>(types<>{}, types<u32, u64>{}, 100);
}

} // namespace test::strided_layouts
