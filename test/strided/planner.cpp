// The strided planner on its own, with addresses as integers.
#include "../support/mix.hpp"
#include "../support/tensors.hpp"

#include <lockstep/dlpack.hpp>
#include <lockstep/transform_strided.cuh>

#include <set>

namespace test::strided_planner {
using lockstep::view;
namespace detail = lockstep::detail;

template <class T>
view<T> at(u64 address, const shape& extents, const shape& strides) {
  return {reinterpret_cast<T*>(address), static_cast<int64_t>(extents.size()), extents.data(),
          strides.data()};
}

template <class In, class Out>
lockstep::status make_box(detail::box<2>& space, const view<In>& in, const view<Out>& out) {
  const detail::strided_facts facts[] = {detail::strided_facts_of(in),
                                         detail::strided_facts_of(out)};
  return detail::make_box(space, facts, 1);
}

std::multiset<int64_t> bytes_of(int64_t address, int size, const shape& extents,
                                const shape& strides) {
  std::multiset<int64_t> bytes;
  for (int64_t i = 0; i < items_in(extents) * size; ++i) {
    bytes.insert(address + offset_at(i / size, extents, strides) * size + i % size);
  }
  return bytes;
}

template <class In, class Out>
void compare_with_brute_force() {
  random dice(sizeof(In));
  int refused = 0;
  constexpr int trials = 10000;
  for (int trial = 0; trial < trials; ++trial) {
    const shape extents =
        tabulate<int64_t>(dice.between(1, 3), [&](int) { return dice.between(2, 4); });
    const auto some_strides = [&] {
      return tabulate<int64_t>(static_cast<int64_t>(extents.size()),
                               [&](int) { return dice.between(-14, 14); });
    };
    const shape out_strides = some_strides();
    const shape in_strides = dice.one_in(3) ? out_strides : some_strides();
    const int64_t from = 4096 + dice.between(-12, 12) * static_cast<int64_t>(alignof(In));

    const auto read = bytes_of(from, sizeof(In), extents, in_strides);
    const auto written = bytes_of(4096, sizeof(Out), extents, out_strides);
    const bool same = from == 4096 && sizeof(In) == sizeof(Out) && in_strides == out_strides;
    const bool illegal = std::any_of(written.begin(), written.end(), [&](int64_t byte) {
      return written.count(byte) > 1 || (!same && read.count(byte) > 0);
    });

    detail::box<2> space;
    CAPTURE(extents, in_strides, out_strides, from);
    REQUIRE(make_box(space, at<In>(static_cast<u64>(from), extents, in_strides),
                     at<Out>(4096, extents, out_strides))
                .ok() == !illegal);
    refused += illegal ? 1 : 0;
  }
  REQUIRE(refused > trials / 10);
  REQUIRE(refused < trials * 9 / 10);
}

TEST_CASE("on small views, the overlap test agrees with brute force", "[strided][plan]") {
  compare_with_brute_force<u32, u32>();
  compare_with_brute_force<u8, u32>();
  compare_with_brute_force<blob<3>, u16>();
}

TEST_CASE("a dense problem in any common axis order is flat", "[strided][plan]") {
  for (const shape& strides : {shape{35, 99, 7, 1}, shape{1, 0, 3, 15}, shape{7, 1, -21, -1}}) {
    const view<int> in = at<int>(1 << 20, {3, 1, 5, 7}, strides);
    const view<int> out = at<int>(1 << 21, {3, 1, 5, 7}, strides);
    const detail::strided_facts facts[] = {detail::strided_facts_of(in),
                                           detail::strided_facts_of(out)};
    detail::box<2> space;
    require_ok(detail::make_box(space, facts, 1));
    REQUIRE(detail::is_flat(space, facts));
    REQUIRE(space.extents[0] == 105);
  }
}

TEST_CASE("boxes are cut only where 32 bits do not reach, into parts that cover them",
          "[strided][plan]") {
  const auto parts_of = [](const shape& extents, const shape& in_strides,
                           const shape& out_strides) {
    detail::box<2> space;
    require_ok(make_box(space, at<u8>(u64{1} << 50, extents, in_strides),
                        at<u8>(u64{1} << 52, extents, out_strides)));
    int parts = 0;
    int64_t items = 0;
    space.for_each_narrow_part([&](const detail::box<2>& part) {
      for (const int64_t* strides : part.strides) {
        int64_t span = 0;
        for (int axis = 0; axis < part.rank; ++axis) {
          span += std::abs(strides[axis]) * (part.extents[axis] - 1);
        }
        REQUIRE(span < int64_t{1} << 31);
      }
      items += part.count;
      return ++parts > 0;
    });
    REQUIRE(items == items_in(extents));
    return parts;
  };
  REQUIRE(parts_of({40000, 50000}, {0, 1}, {50000, 1}) == 1);
  REQUIRE(parts_of({100000, 50000}, {0, 1}, {50000, 1}) == 4);
  REQUIRE(parts_of({3, 5}, {-(int64_t{1} << 31), 1}, {5, 1}) == 3);
}

/// The members of DLTensor.
struct dl_tensor {
  void* data;
  struct {
    int device_type;
    int device_id;
  } device;
  int ndim;
  struct {
    u8 code;
    u8 bits;
    u16 lanes;
  } dtype;
  int64_t* shape;
  int64_t* strides;
  u64 byte_offset;
};

TEST_CASE("a DLPack tensor converts with its type, device and offset checked", "[strided]") {
  std::vector<float> data = iota<float>(7);
  std::vector<float> out(6);
  int64_t extents[] = {2, 3};
  int64_t by_columns[] = {1, 2};
  const dl_tensor good{data.data(), {1, 0}, 2, {2, 32, 1}, extents, nullptr, 4};
  const auto copy = [&](auto change, auto where) {
    dl_tensor tensor = good;
    change(tensor);
    return lockstep::transform_strided(lockstep::from_dlpack<const float>(tensor),
                                       view<float>(out.data(), {2, 3}), identity{}, where);
  };

  require_ok(copy([](dl_tensor&) {}, lockstep::host));
  REQUIRE(out == std::vector<float>{1, 2, 3, 4, 5, 6});
  require_ok(copy(
      [&](dl_tensor& t) {
        t.strides = by_columns;
        t.device = {2, 0};
      },
      emulator{}));
  REQUIRE(out == std::vector<float>{1, 3, 5, 2, 4, 6});

  require_refusal(copy([](dl_tensor&) {}, emulator{}),
                  "input 0 is in host memory, but the call runs on a GPU");
  require_refusal(copy([](dl_tensor& t) { t.device = {2, 0}; }, lockstep::host),
                  "input 0 is on device 0, where the call does not run");
  require_refusal(copy([](dl_tensor& t) { t.device = {2, 3}; }, emulator{}),
                  "input 0 is on device 3, where the call does not run");
  require_refusal(copy([](dl_tensor& t) { t.device = {7, 0}; }, lockstep::host),
                  "input 0 is a DLPack tensor on neither the CPU nor a CUDA device");
  require_refusal(copy([](dl_tensor& t) { t.dtype.code = 0; }, lockstep::host),
                  "input 0 is a DLPack tensor of another element type");
  require_refusal(copy([](dl_tensor& t) { t.dtype.lanes = 2; }, lockstep::host),
                  "input 0 is a DLPack tensor of another element type");
  require_refusal(copy([](dl_tensor& t) { t.byte_offset = 2; }, lockstep::host),
                  "input 0 is not aligned for its element type");
}

} // namespace test::strided_planner
