// A launcher that runs the kernel's own tile maps and movers on the CPU, where sanitizers can see
// them.
#pragma once

#include <lockstep/detail/kernel/block.hpp>
#include <lockstep/detail/plan/flat.hpp>

#include <catch2/catch_test_macros.hpp>

#include <array>
#include <memory>

namespace test {

struct emulator {
  lockstep::tuned choices;
  /// Few, so that small counts get the tiles that large ones get on a GPU.
  int multiprocessors = 2;
  int* launches = nullptr;

  lockstep::status open(lockstep::detail::device_facts& facts) const {
    facts = {0, 9, multiprocessors, 1 << 17};
    return {};
  }

  template <class Policy, class Map, class Inputs, class Outputs, class Op>
  lockstep::status launch(lockstep::detail::grid shape, const Map& map, const Inputs& inputs,
                          const Outputs& outputs, const Op& op) const {
    namespace detail = lockstep::detail;
    static_assert(Policy::shared_bytes <= 48 * 1024 - 8,
                  "more static shared memory than a block may have");
    if (shape.blocks < 1 || shape.blocks > detail::max_blocks || shape.threads < 32 ||
        shape.threads > detail::max_block_threads) {
      FAIL("no GPU could launch this grid");
    }
    if (launches != nullptr) {
      ++*launches;
    }
    struct alignas(128) shared_memory {
      std::array<char, Policy::shared_bytes> bytes;
    };
    const auto shared = std::make_unique<shared_memory>();

    for (int block = 0; block < shape.blocks; ++block) {
      shared->bytes.fill('?');
      const auto tile = map.template locate<Policy::packet_items>(block);
      auto work =
          detail::bind_block<Policy, Op>(tile, inputs, outputs, {shared->bytes.data(), nullptr});
      // Each phase ends at a barrier. Last thread first, so that nothing relies on their order.
      const auto phase = [&](auto step) {
        for (int index = shape.threads - 1; index >= 0; --index) {
          step(detail::thread_id{index, shape.threads});
        }
      };
      phase([&](detail::thread_id thread) { work.prefetch(thread); });
      phase([&](detail::thread_id thread) { work.fetch(thread); });
      phase([&](detail::thread_id thread) {
        Op own = op;
        work.compute(thread, own, [] {});
      });
      phase([&](detail::thread_id thread) { work.flush(thread); });
    }
    return {};
  }
};

} // namespace test
