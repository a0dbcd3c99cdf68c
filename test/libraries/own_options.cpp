// Each file's calls follow that file's compiler options, whatever else is linked.
#include "../support/gpu.cuh"
#include "options.hpp"

#include <omp.h>

#include <set>
#include <vector>

calls built_plain();
calls built_per_thread();
calls built_threaded();

TEST_CASE("each file has its own default stream", "[streams]") {
  test::require_gpu();
  CHECK(built_per_thread().uses_per_thread_stream());
  CHECK_FALSE(built_plain().uses_per_thread_stream());
}

TEST_CASE("only a file that enables OpenMP uses its threads", "[host]") {
  omp_set_num_threads(3);
  const auto threads_of = [](const calls& file) {
    std::vector<std::thread::id> threads(100000);
    REQUIRE(file.note_threads(threads.data(), static_cast<int>(threads.size())));
    return std::set(threads.begin(), threads.end()).size();
  };
  CHECK(threads_of(built_threaded()) == 3);
  CHECK(threads_of(built_plain()) == 1);
}
