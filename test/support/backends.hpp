// The places a test can run. A CUDA compiler builds a test for the GPU. A C++ compiler builds the
// same source for lockstep::host and for the emulator.
#pragma once

#include <lockstep/status.hpp>
#include <lockstep/where.hpp>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <tuple>

#ifdef __CUDACC__
#  include "on_device.hpp"
#  define ANYWHERE __host__ __device__
#else
#  include "emulator.hpp"
#  define ANYWHERE
#endif

/// A test case for each backend, which it sees as TestType.
#define BACKEND_TEST(name, tags) TEMPLATE_LIST_TEST_CASE(name, tags, test::backends)

namespace test {

struct host_memory {
  static void require() {}
  static void* allocate(std::size_t bytes) { return ::operator new(bytes, std::align_val_t{256}); }
  static void release(void* memory) { ::operator delete(memory, std::align_val_t{256}); }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
};

struct on_host : host_memory {
  static lockstep::host_t where(lockstep::tuned /*choices*/ = {}) { return lockstep::host; }
  static lockstep::host_t within(void* /*scratch*/, std::size_t /*bytes*/) {
    return lockstep::host;
  }
};

#ifdef __CUDACC__

using backends = std::tuple<on_device>;
inline constexpr bool on_gpu = true;

#else

struct on_emulator : host_memory {
  static emulator where(lockstep::tuned choices = {}) { return {{choices}}; }
  static emulator within(void* scratch, std::size_t bytes) {
    return {{{}, {nullptr, scratch, bytes}, true}};
  }
};
using backends = std::tuple<on_host, on_emulator>;
inline constexpr bool on_gpu = false;

#endif

inline void require_ok(const lockstep::status& result) {
  INFO(result.message());
  REQUIRE(result.ok());
}

inline void require_refusal(const lockstep::status& result, const std::string& message) {
  CHECK(result.message() == message);
  REQUIRE(static_cast<cudaError_t>(result) == cudaErrorInvalidValue);
}

} // namespace test
