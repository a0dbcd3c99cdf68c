// Reductions in batches, direct and prepared, and views as their inputs.
#include "../support/mix.hpp"
#include "../support/scratch.hpp"

#include <lockstep/transform_batched.cuh>

namespace test::reduce_batched {
using lockstep::max_to;
using lockstep::reduce_to;
using lockstep::sum_to;
using lockstep::view;

struct scale {
  ANYWHERE tuple<u32, u32, u32, u32> operator()(u32 x, u16 factor) const {
    return {x * factor, x * factor, x, x};
  }
};

struct add {
  ANYWHERE u64 operator()(u64 a, u64 b) const { return a + b; }
};

struct upper_half {
  ANYWHERE u64 operator()(u64 total) const { return total >> 32; }
};

/// Members of one allocation, updated in place.
template <class Backend>
struct batch {
  std::vector<int> sizes;
  std::vector<size_t> starts;
  mirrored<Backend, u32> items;
  std::vector<u32*> pointers;
  mirrored<Backend, u16> factors;
  mirrored<Backend, u32> each; // sums and maxima, interleaved
  mirrored<Backend, u32> whole{{3}};

  batch(random& dice, int members, int longest)
      : items(dice.elements<u32>(lay_out(dice, members, longest))),
        factors(dice.elements<u16>(members)), each(dice.elements<u32>(2 * members)) {
    for (size_t k = 0; k < sizes.size(); ++k) {
      pointers.push_back(sizes[k] > 0 ? items.memory.data() + starts[k] : nullptr);
    }
  }

  auto inputs() {
    const auto n = static_cast<int64_t>(sizes.size());
    return tuple{pointers.data(), view(factors.memory.data(), {n}).slice(0, n - 1, -1, -1)};
  }

  // The whole's total is wider than its target, so it cannot wait there between launches.
  auto outputs() {
    return tuple{pointers.data(), sum_to{view(each.memory.data(), {sizes.size()}, {2})},
                 max_to{view(each.memory.data() + 1, {sizes.size()}, {2})}.accumulate(),
                 reduce_to{whole.memory.data(), add{}, u64{0}}.then(upper_half{})};
  }

  void check_one_run() {
    u64 total = 0;
    for (size_t k = 0; k < sizes.size(); ++k) {
      each.values[2 * k] = 0;
      for (size_t i = starts[k]; i < starts[k] + static_cast<size_t>(sizes[k]); ++i) {
        total += items.values[i];
        each.values[2 * k + 1] = std::max(each.values[2 * k + 1], items.values[i]);
        items.values[i] *= factors.values[sizes.size() - 1 - k];
        each.values[2 * k] += items.values[i];
      }
    }
    require_holds(items.memory, items.values);
    require_holds(each.memory, each.values);
    require_holds(whole.memory, {static_cast<u32>(total >> 32)});
  }

private:
  int64_t lay_out(random& dice, int members, int longest) {
    const size_t alignment = dice.pick<size_t>({1, 4});
    size_t end = 0;
    for (int k = 0; k < members; ++k) {
      sizes.push_back(dice.one_in(5) ? 0
                                     : dice.between(0, dice.one_in(4) ? longest : longest / 50));
      starts.push_back(end);
      end = (end + static_cast<size_t>(sizes.back()) + alignment - 1) / alignment * alignment;
    }
    return static_cast<int64_t>(end);
  }
};

/// Members, and the most items in one. The longest lists take several launches.
constexpr std::pair<int, int> batch_shapes[] = {{0, 0},     {3, 0},     {1, 50'000}, {7, 90'000},
                                                {60, 9000}, {300, 700}, {2100, 60},  {2100, 0}};

BACKEND_TEST("a batch has totals for each member and for all, and reads a view", "[reduce]") {
  random dice(1);
  for (int round = 0; round < (on_gpu ? 4 : 2); ++round) {
    for (const auto& [members, longest] : batch_shapes) {
      CAPTURE(round, members, longest);
      batch<TestType> all(dice, members, longest);
      with_any_scratch<TestType>(dice, [&](auto where) {
        require_ok(lockstep::transform_batched(all.inputs(), all.outputs(), all.sizes.data(),
                                               all.sizes.size(), scale{}, where));
      });
      all.check_one_run();
    }
  }
}

BACKEND_TEST("a prepared batch reduces each time it runs", "[reduce]") {
  random dice(2);
  for (const auto& [members, longest] : batch_shapes) {
    CAPTURE(members, longest);
    batch<TestType> all(dice, members, longest);
    lockstep::prepared_batch<decltype(all.inputs()), decltype(all.outputs())> prepared;
    const size_t bytes = decltype(prepared)::storage_bytes(all.sizes.size());
    const buffer<TestType, char> storage{std::vector<char>(bytes)};
    require_ok(lockstep::prepare_batch(prepared, all.inputs(), all.outputs(), all.sizes.data(),
                                       all.sizes.size(), storage.data(), bytes, TestType::where()));
    for (int run = 0; run < (on_gpu ? 3 : 2); ++run) {
      with_any_scratch<TestType>(dice, [&](auto where) {
        require_ok(lockstep::transform_batched(prepared, scale{}, where));
      });
      all.check_one_run();
    }
  }
}

struct is_even {
  ANYWHERE bool operator()(u32 x) const { return x % 2 == 0; }
};

BACKEND_TEST("a batch with one total skips its empty members, over several launches", "[reduce]") {
  random dice(3);
  for (const auto& [members, longest] : {std::pair{4, 0}, {5, 30'000}, {4000, 200}}) {
    batch<TestType> all(dice, members, longest);
    with_any_scratch<TestType>(dice, [&](auto where) {
      require_ok(lockstep::transform_batched_if(
          all.pointers.data(), sum_to{all.whole.memory.data()}.accumulate(), all.sizes.data(),
          all.sizes.size(), is_even{}, lockstep::compact{identity{}}, where));
    });
    for (size_t k = 0; k < all.sizes.size(); ++k) {
      for (size_t i = 0; i < static_cast<size_t>(all.sizes[k]); ++i) {
        const u32 x = all.items.values[all.starts[k] + i];
        all.whole.values[0] += x % 2 == 0 ? x : 0;
      }
    }
    require_holds(all.whole.memory, all.whole.values);
  }
}

} // namespace test::reduce_batched
