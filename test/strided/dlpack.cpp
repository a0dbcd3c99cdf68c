// Views of DLPack tensors.
#include "../support/mix.hpp"

#include <lockstep/dlpack.hpp>
#include <lockstep/transform_strided.cuh>

#include <cuda/std/complex>

#include <complex>

namespace test::strided_dlpack {
using lockstep::view;

/// The members of DLTensor.
struct plain_tensor {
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
  const plain_tensor good{data.data(), {1, 0}, 2, {2, 32, 1}, extents, nullptr, 4};
  const auto copy = [&](auto change, auto where) {
    plain_tensor tensor = good;
    change(tensor);
    return lockstep::transform_strided(lockstep::from_dlpack<const float>(tensor),
                                       view<float>(out.data(), {2, 3}), identity{}, where);
  };

  require_ok(copy([](plain_tensor&) {}, lockstep::host));
  REQUIRE(out == std::vector<float>{1, 2, 3, 4, 5, 6});
  require_ok(copy(
      [&](plain_tensor& t) {
        t.strides = by_columns;
        t.device = {2, 0};
      },
      emulator{}));
  REQUIRE(out == std::vector<float>{1, 3, 5, 2, 4, 6});

  require_refusal(copy([](plain_tensor&) {}, emulator{}),
                  "input 0 is in host memory, but the call runs on a GPU");
  require_refusal(copy([](plain_tensor& t) { t.device = {2, 0}; }, lockstep::host),
                  "input 0 is on device 0, where the call does not run");
  require_refusal(copy([](plain_tensor& t) { t.device = {2, 3}; }, emulator{}),
                  "input 0 is on device 3, where the call does not run");
  require_refusal(copy([](plain_tensor& t) { t.device = {7, 0}; }, lockstep::host),
                  "input 0 is a DLPack tensor on neither the CPU nor a CUDA device");
  require_refusal(copy([](plain_tensor& t) { t.dtype.code = 0; }, lockstep::host),
                  "input 0 is a DLPack tensor of another element type");
  require_refusal(copy([](plain_tensor& t) { t.dtype.lanes = 2; }, lockstep::host),
                  "input 0 is a DLPack tensor of another element type");
  require_refusal(copy([](plain_tensor& t) { t.byte_offset = 2; }, lockstep::host),
                  "input 0 is not aligned for its element type");
  for (const int bits : {59, 63}) {
    require_refusal(
        copy([bits](plain_tensor& t) { t.byte_offset = u64{1} << bits; }, lockstep::host),
        "input 0 does not fit in the address space");
  }
}

/// The members of DLManagedTensor and DLManagedTensorVersioned.
struct managed_tensor {
  plain_tensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(managed_tensor*);
};
struct versioned_tensor {
  struct {
    u32 major;
    u32 minor;
  } version;
  void* manager_ctx;
  void (*deleter)(versioned_tensor*);
  u64 flags;
  plain_tensor dl_tensor;
};

TEST_CASE("a read-only DLPack tensor is an input, and no output", "[strided]") {
  std::vector<int> from{1, 2, 3};
  std::vector<int> to{0, 0, 0};
  int64_t extent = 3;
  const auto tensor = [&](std::vector<int>& data) {
    return plain_tensor{data.data(), {1, 0}, 1, {0, 32, 1}, &extent, nullptr, 0};
  };
  const auto versioned = [&](std::vector<int>& data, u64 flags, u32 major = 1) {
    return lockstep::from_dlpack<int>(
        versioned_tensor{{major, 1}, nullptr, nullptr, flags, tensor(data)});
  };
  const auto copy = [](const view<int>& in, const view<int>& out) {
    return lockstep::transform_strided(in, out, identity{}, lockstep::host);
  };
  constexpr u64 read_only = 1;
  constexpr u64 is_copied = 2;

  require_refusal(copy(versioned(from, 0), versioned(to, read_only)), "output 0 is read-only");
  require_refusal(copy(versioned(from, 0), versioned(to, read_only | is_copied)
                                               .slice(0, 2, -1, -1)
                                               .broadcast_to({1, 3})
                                               .permute({0, 1})),
                  "output 0 is read-only");
  require_refusal(copy(versioned(from, 0, 2), versioned(to, 0)),
                  "input 0 is a DLPack tensor of a major version other than 1");
  REQUIRE(to == std::vector<int>{0, 0, 0});

  require_ok(copy(versioned(from, read_only), versioned(to, is_copied)));
  REQUIRE(to == from);
  from[0] = 7;
  require_ok(copy(versioned(from, read_only),
                  lockstep::from_dlpack<int>(managed_tensor{tensor(to), nullptr, nullptr})));
  REQUIRE(to == from);
}

TEMPLATE_TEST_CASE("DLPack tensors of complex numbers", "[strided]", cuda::std::complex<float>,
                   cuda::std::complex<double>, std::complex<float>) {
  std::vector<TestType> data{{1, 2}, {3, 4}};
  int64_t extent = 2;
  plain_tensor tensor{data.data(), {1, 0}, 1, {5, 8 * sizeof(TestType), 1}, &extent, nullptr, 0};
  const auto square = [&] {
    const auto numbers = lockstep::from_dlpack<TestType>(tensor);
    return lockstep::transform_strided(
        numbers, numbers, [](TestType z) { return z * z; }, lockstep::host);
  };
  require_ok(square());
  tensor.dtype.code = 2;
  require_refusal(square(), "input 0 is a DLPack tensor of another element type");
  REQUIRE(first_difference(data, {{-3, 4}, {-7, 24}}) == -1);
}

} // namespace test::strided_dlpack
