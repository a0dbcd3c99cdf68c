// Each call makes one profiler range, named after it. This file stands in for the profiler.
#define LOCKSTEP_ENABLE_NVTX
#define NVTX_NO_IMPL
#include <lockstep/lockstep.cuh>

#include <catch2/catch_test_macros.hpp>

#include <string>
#include <utility>

namespace {
std::string events;

std::string& events_of(nvtxDomainHandle_t domain) {
  return *reinterpret_cast<std::string*>(domain);
}
} // namespace

nvtxDomainHandle_t nvtxDomainCreateA(const char* name) {
  CHECK(std::string(name) == "lockstep");
  return reinterpret_cast<nvtxDomainHandle_t>(&events);
}

int nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* eventAttrib) {
  events_of(domain) += std::string(eventAttrib->message.ascii) + "(";
  return 0;
}

int nvtxDomainRangePop(nvtxDomainHandle_t domain) {
  events_of(domain) += ")";
  return 0;
}

TEST_CASE("a call's work lies in one range of its name", "[nvtx]") {
  using lockstep::host;
  const auto seen = [](const lockstep::status& /*result*/) { return std::exchange(events, ""); };
  const auto op = [](auto... /*items*/) {
    events += '.';
    return 1;
  };
  int item = 0;
  int* const x = &item;
  const int one = 1;
  const lockstep::view v(x, {1});
  CHECK(seen(lockstep::transform(x, x, 1, op, host)) == "transform(.)");
  CHECK(seen(lockstep::transform(x, x, -1, op, host)) == "transform()");
  CHECK(seen(lockstep::transform_if(x, x, 1, op, op, host)) == "transform_if(..)");
  CHECK(seen(lockstep::generate(x, 1, op, host)) == "generate(.)");
  CHECK(seen(lockstep::fill(x, 1, 0, host)) == "fill()");
  CHECK(seen(lockstep::transform_strided(v, v, op, host)) == "transform_strided(.)");
  CHECK(seen(lockstep::transform_rows(v, v, lockstep::row_sum{op}, op, host)) ==
        "transform_rows(..)");
  CHECK(seen(lockstep::transform_batched(&x, &x, &one, 1, op, host)) == "transform_batched(.)");

  lockstep::prepared_batch<int* const*, int* const*> batch;
  std::uint64_t storage[8];
  CHECK(seen(lockstep::prepare_batch(batch, &x, &x, &one, 1, storage, sizeof storage, host)) ==
        "prepare_batch()");
  CHECK(seen(lockstep::transform_batched_if(batch, op, op, host)) == "transform_batched_if(..)");
}
