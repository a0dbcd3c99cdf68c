// Batches against a loop over their members, called directly and prepared.
#include "../support/mix.hpp"

#include <lockstep/transform_batched.cuh>

namespace test::batched_members {

/// One operand's members in one buffer, each on a 16-element boundary or, by choice, off it.
template <class Backend, class T>
struct members {
  std::vector<int> starts;
  std::vector<T> values;
  buffer<Backend, T> memory;
  std::vector<T*> pointers;

  members(random& dice, const std::vector<int>& sizes, int misaligned_one_in)
      : starts(place(dice, sizes, misaligned_one_in)), values(dice.elements<T>(starts.back())),
        memory(values) {
    for (size_t k = 0; k < sizes.size(); ++k) {
      pointers.push_back(sizes[k] == 0 ? nullptr : memory.data() + starts[k]);
    }
  }

  T& at(size_t member, int i) {
    return values[static_cast<size_t>(starts[member]) + static_cast<size_t>(i)];
  }

  static std::vector<int> place(random& dice, const std::vector<int>& sizes,
                                int misaligned_one_in) {
    std::vector<int> result;
    int end = 0;
    for (const int size : sizes) {
      result.push_back((end + 15) / 16 * 16 +
                       (dice.one_in(misaligned_one_in) ? dice.between(1, 15) : 0));
      end = result.back() + size;
    }
    result.push_back(end);
    return result;
  }
};

/// Updates `a` in place and writes `c`, from `a`, `b` and every other kind of input.
template <class Backend, class A, class B, class C, form Form = form::usual>
void run(random& dice, const std::vector<int>& sizes, int misaligned_one_in) {
  members<Backend, A> a(dice, sizes, misaligned_one_in);
  members<Backend, B> b(dice, sizes, misaligned_one_in);
  members<Backend, C> c(dice, sizes, misaligned_one_in);
  const auto tags = dice.elements<blob<12, 4>>(static_cast<int64_t>(sizes.size()));
  const buffer<Backend, u32> shared({77});
  const tuple inputs{a.pointers.data(), b.pointers.data(), lockstep::per_array{tags.data()},
                     lockstep::position{3}, lockstep::scalar{shared.data()}};
  const tuple outputs{a.pointers.data(), lockstep::discard{}, c.pointers.data()};
  const mix<A, u8, C> op;

  const auto expect_one_step = [&] {
    for (size_t k = 0; k < sizes.size(); ++k) {
      for (int i = 0; i < sizes[k]; ++i) {
        const tuple items{a.at(k, i), b.at(k, i), tags[k], int64_t{3} + i, u32{77}};
        if (Form != form::guarded || cuda::std::apply(most{}, items)) {
          cuda::std::tie(a.at(k, i), cuda::std::ignore, c.at(k, i)) = cuda::std::apply(op, items);
        }
      }
    }
    require_holds(a.memory, a.values);
    require_holds(c.memory, c.values);
  };

  const auto step = [&](const auto&... batch) {
    if constexpr (Form == form::guarded) {
      require_ok(lockstep::transform_batched_if(batch..., most{}, op, Backend::where()));
    } else {
      require_ok(lockstep::transform_batched(batch..., as<Form>(op), Backend::where()));
    }
    expect_one_step();
  };
  step(inputs, outputs, sizes.data(), sizes.size());

  lockstep::prepared_batch<decltype(inputs), decltype(outputs)> batch;
  const size_t bytes = batch.storage_bytes(sizes.size());
  const buffer<Backend, char> storage{std::vector<char>(bytes)};
  require_ok(lockstep::prepare_batch(batch, inputs, outputs, sizes.data(), sizes.size(),
                                     storage.data(), bytes, Backend::where()));
  step(batch);
}

BACKEND_TEST("empty members, wherever they stand", "[batched]") {
  random dice(1);
  const auto run_sizes = [&](const std::vector<int>& sizes) {
    run<TestType, u32, u16, u8>(dice, sizes, 1000);
  };
  run_sizes({});
  run_sizes({5, 0});
  run_sizes(std::vector<int>(1000, 0));
  run_sizes(tabulate<int>(1500, [](int k) { return k % 3 * 5; }));
  // With every second one empty, there is one at each launch boundary, wherever those fall.
  run_sizes(tabulate<int>(2501, [](int k) { return k % 2 * 3; }));
}

BACKEND_TEST("random lists, aligned, misaligned and mixed", "[batched]") {
  random dice(2);
  for (int trial = 0; trial < 40; ++trial) {
    const int longest = dice.pick({3, 100, 3000});
    std::vector<int> sizes = tabulate<int>(dice.between(1, dice.pick({3, 90})),
                                           [&](int) { return dice.between(0, longest); });
    sizes[sizes.size() / 2] = dice.pick({1, 1024, 4096, 40001});
    CAPTURE(trial, sizes);
    run<TestType, u32, u16, u8>(dice, sizes, dice.pick({1, 40, 100000}));
    run<TestType, blob<3>, u8, u16>(dice, sizes, dice.pick({1, 100000}));
    if (trial % 3 == 0) {
      run<TestType, u32, u16, u8, form::guarded>(dice, sizes, dice.pick({1, 40, 100000}));
      run<TestType, u32, u16, u8, form::compact>(dice, sizes, dice.pick({1, 40, 100000}));
    }
  }
}

BACKEND_TEST("a batch with no inputs", "[batched]") {
  random dice(3);
  const std::vector<int> sizes{700, 0, 33, 5000};
  members<TestType, u32> out(dice, sizes, 2);
  const mix<u32> op;
  require_ok(lockstep::transform_batched(tuple<>{}, out.pointers.data(), sizes.data(), sizes.size(),
                                         op, TestType::where()));
  for (size_t k = 0; k < sizes.size(); ++k) {
    std::fill_n(&out.at(k, 0), sizes[k], cuda::std::get<0>(op()));
  }
  require_holds(out.memory, out.values);
}

} // namespace test::batched_members
