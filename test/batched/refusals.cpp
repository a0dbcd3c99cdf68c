// What a batch refuses, and what it leaves behind.
#include "../support/mix.hpp"

#include <lockstep/transform_batched.cuh>

namespace test::batched_refusals {
using list = std::vector<int*>;
using copy_batch = lockstep::prepared_batch<int* const*, int* const*>;

BACKEND_TEST("every member is checked before the first launch", "[batched]") {
  constexpr int count = 5000;
  const buffer<TestType, int> data(iota(int64_t{8} * count));
  const list from = tabulate<int*>(count, [&](int k) { return data.data() + int64_t{8} * k; });
  list to = tabulate<int*>(count, [&](int k) { return data.data() + int64_t{8} * k + 4; });
  std::vector<int64_t> sizes(count, 4);
  const auto copy = [&](int* const* in, const int64_t* lengths, int members) {
    return lockstep::transform_batched(in, to.data(), lengths, members, identity{},
                                       TestType::where());
  };

  sizes.back() = -1;
  require_refusal(copy(from.data(), sizes.data(), count),
                  "array 4999: the count is negative, or above 2^63 - 1");
  sizes.back() = int64_t{1} << 62;
  require_refusal(copy(from.data(), sizes.data(), count),
                  "array 4999: input 0 does not fit in the address space");
  sizes.back() = 5;
  require_refusal(copy(from.data(), sizes.data(), count),
                  "array 4999: output 0 partly overlaps input 0");
  sizes.back() = 1;
  to.back() = nullptr;
  require_refusal(copy(from.data(), sizes.data(), count), "array 4999: output 0 is a null pointer");
  to.back() = reinterpret_cast<int*>(reinterpret_cast<char*>(from.back()) + 6);
  require_refusal(copy(from.data(), sizes.data(), count),
                  "array 4999: output 0 is not aligned for its element type");
  require_refusal(copy(nullptr, sizes.data(), count), "input 0 is a null pointer");
  require_refusal(copy(from.data(), nullptr, count), "sizes is a null pointer");
  require_refusal(copy(from.data(), sizes.data(), -1),
                  "the number of arrays is negative, or above 2^63 - 1");
  require_ok(copy(nullptr, nullptr, 0));
  require_refusal(lockstep::transform_batched(tuple{from.data(), lockstep::scalar{to[1]}},
                                              tuple{from.data(), to.data()}, sizes.data(), 2,
                                              sum_and_difference{}, TestType::where()),
                  "array 1: output 1 partly overlaps input 1");
  require_refusal(lockstep::transform_batched(tuple{from.data(), lockstep::scalar{to[1]}},
                                              tuple{from.data(), from.data()}, sizes.data(), 1,
                                              sum_and_difference{}, TestType::where()),
                  "array 0: output 1 is the same array as output 0");
  require_holds(data, iota(int64_t{8} * count));
}

BACKEND_TEST("a direct batch refuses overlap between members, in any order", "[batched]") {
  constexpr int count = 300;
  const buffer<TestType, int> data(iota(8 * count));
  list from = tabulate<int*>(count, [&](int k) { return data.data() + 4 * k; });
  list to = tabulate<int*>(count, [&](int k) { return data.data() + 4 * (count + k); });
  std::vector<int64_t> sizes(count, 4);
  const auto copy = [&](const list& in) {
    return lockstep::transform_batched(in.data(), to.data(), sizes.data(), count, identity{},
                                       TestType::where());
  };
  const auto require_overlap = [&](const list& in) {
    const lockstep::status result = copy(in);
    REQUIRE(static_cast<cudaError_t>(result) == cudaErrorInvalidValue);
    REQUIRE(std::strstr(result.message(), " of array ") != nullptr);
  };
  random dice(1);
  for (int round = 0; round < 20; ++round) {
    require_ok(copy(from)); // which is remembered
    const std::vector<int> before = data.read();
    const auto one = static_cast<size_t>(dice.between(0, count - 1));
    const size_t other = (one + static_cast<size_t>(dice.pick({1, 64, count - 1}))) % count;

    int* const own = std::exchange(to[one], to[other]);
    require_overlap(to); // tied weights, in place
    to[one] = from[other];
    require_overlap(from);
    to[one] = own;
    const auto lowest = static_cast<size_t>(std::min_element(to.begin(), to.end()) - to.begin());
    sizes[lowest] = 5;
    require_overlap(to);
    sizes[lowest] = 4;
    require_holds(data, before);
    if (round >= 10) {
      dice.shuffle(to);
    }
  }
}

BACKEND_TEST("preparing refuses overlap between members, and bad storage", "[batched]") {
  const buffer<TestType, int> data(iota(100));
  const buffer<TestType, int> storage(iota(100));
  int* const p = data.data();
  const u8 sizes[] = {10, 10};
  copy_batch batch;
  const auto prepare = [&](const list& from, const list& to, void* table, size_t bytes = 400) {
    return lockstep::prepare_batch(batch, from.data(), to.data(), sizes, 2, table, bytes,
                                   TestType::where());
  };

  require_refusal(prepare({p, p + 10}, {p + 50, p + 59}, storage.data()),
                  "array 1: output 0 overlaps output 0 of array 0");
  require_refusal(prepare({p, p + 10}, {p + 10, p + 50}, storage.data()),
                  "array 0: output 0 overlaps input 0 of array 1");
  require_refusal(prepare({p + 5, p}, {p + 5, p + 50}, storage.data()),
                  "array 0: output 0 overlaps input 0 of array 1");
  require_refusal(prepare({p, p + 5}, {p, p + 50}, storage.data()),
                  "array 0: output 0 overlaps input 0 of array 1");
  require_refusal(prepare({p, p}, {p + 50, p + 60}, p + 68),
                  "array 1: output 0 overlaps the storage");
  require_refusal(prepare({p, p}, {p + 50, p + 60}, storage.data(), 63),
                  "the storage is too small: this batch needs 64 bytes");
  require_refusal(prepare({p, p}, {p + 50, p + 60}, storage.data() + 1),
                  "the storage is a null pointer, or not aligned to 8 bytes");
  constexpr size_t too_many = size_t{1} << 61;
  STATIC_REQUIRE(copy_batch::storage_bytes(too_many) == ~size_t{0});
  require_refusal(lockstep::prepare_batch(batch, &p, &p, &too_many, too_many, storage.data(),
                                          ~size_t{0}, TestType::where()),
                  "a list of that many arrays does not fit in the address space");
  require_refusal(lockstep::transform_batched(batch, identity{}, TestType::where()),
                  "the batch has not been prepared");
  require_holds(data, iota(100));
  require_holds(storage, iota(100));

  require_ok(prepare({p, p}, {p + 50, p + 60}, storage.data())); // members may share an input
  require_ok(lockstep::transform_batched(batch, identity{}, TestType::where()));
  require_holds(data, tabulate<int>(100, [](int i) { return i >= 50 && i < 70 ? i % 10 : i; }));
  if constexpr (!std::is_same_v<TestType, on_host>) {
    require_refusal(lockstep::transform_batched(batch, identity{}, lockstep::host),
                    "the batch was prepared for another device");
  }
}

#ifdef __CUDACC__
TEST_CASE("a captured batch outlives its host arrays", "[batched]") {
  constexpr int count = 3000;
  const buffer<on_device, int> data(iota(int64_t{2} * count));
  const buffer<on_device, char> storage{std::vector<char>(copy_batch::storage_bytes(count))};
  const stream own;
  for (const bool prepared : {false, true}) {
    data.write(iota(int64_t{2} * count));
    copy_batch batch;
    const graph setup(own, [&] {
      const list from = tabulate<int*>(count, [&](int k) { return data.data() + k; });
      const list to =
          tabulate<int*>(count, [&](int k) { return data.data() + int64_t{2} * count - 1 - k; });
      const std::vector<int64_t> sizes(count, 1);
      check(prepared
                ? lockstep::prepare_batch(batch, from.data(), to.data(), sizes.data(), count,
                                          storage.data(), copy_batch::storage_bytes(count), own)
                : lockstep::transform_batched(from.data(), to.data(), sizes.data(), count,
                                              identity{}, own));
    });
    setup.replay();
    if (prepared) {
      const graph step(own, [&] { check(lockstep::transform_batched(batch, identity{}, own)); });
      REQUIRE(step.nodes() == 1);
      step.replay();
    }
    require_holds(data, tabulate<int>(int64_t{2} * count,
                                      [](int i) { return i < count ? i : 2 * count - 1 - i; }));
  }
}
#else
TEST_CASE("one misaligned member leaves the others on the direct route", "[batched][plan]") {
  namespace detail = lockstep::detail;
  alignas(16) int data[404] = {};
  const list pointers{data, data + 200, data + 401};
  const int sizes[] = {200, 200, 3};
  const detail::batch_facts facts[] = {{detail::facts_of_memory(detail::reach::elements, data),
                                        static_cast<const void*>(pointers.data()), 8}};
  const int element_bytes = 4;
  const detail::flat_types ints = detail::describe_types(&element_bytes, 0, 1, false, 0);
  const detail::batch_list<1, int> members(facts, 0, sizes, 3, ints.packet_items);
  detail::batch_totals totals;
  detail::batch_plan plan{};
  require_ok(detail::check_batch(members, totals));
  require_ok(detail::plan_batch(plan, ints, totals, {0, 132, 1 << 20}));
  REQUIRE(plan.path == detail::route::direct);

  detail::batch_map<uint64_t[9]> map{};
  int64_t next = 0;
  REQUIRE(detail::table_writer(members, totals).write(map, map.table, 3, next, plan) == 3);
  REQUIRE(map.tile<4>(1).packets == 50);
  REQUIRE(map.tile<4>(2).singles == 3);
}
#endif

} // namespace test::batched_refusals
