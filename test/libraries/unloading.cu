// Loads a plug-in again and again, which must leave no device memory behind.
#include "../support/buffer.hpp"

#include <dlfcn.h>

namespace test {

TEST_CASE("a plug-in that is unloaded leaves no scratch behind", "[whole device]") {
  const buffer<on_device, int> total({0});
  const stream own;
  std::vector<size_t> free(8);
  for (size_t& after : free) {
    void* const library = dlopen(PLUG_IN, RTLD_NOW);
    REQUIRE(library != nullptr);
    const auto add_ones = reinterpret_cast<int (*)(int*, cudaStream_t)>(dlsym(library, "add_ones"));
    REQUIRE(add_ones(total.data(), own) == 0);
    {
      const graph outliving(own, [&] { REQUIRE(add_ones(total.data(), own) == 0); });
      outliving.replay();
      require_holds(total, {1 << 20});
      REQUIRE(dlclose(library) == 0);
    }
    REQUIRE(dlopen(PLUG_IN, RTLD_NOW | RTLD_NOLOAD) == nullptr);
    size_t all = 0;
    check(cudaDeviceSynchronize());
    check(cudaMemGetInfo(&after, &all));
  }
  REQUIRE(free.back() + (16 << 20) > free.front());
}

} // namespace test
