// Runs the threads of a block on one thread of the CPU, each until it ends or meets a barrier.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace test {

class fibers {
public:
  static fibers& instance() {
    static fibers only;
    return only;
  }

  /// Calls `body(thread)` for each thread, the last one first, so that nothing relies on their
  /// order. Returns false if some threads ended while others waited at a barrier.
  bool run(int threads, std::function<void(int)> body) {
    body_ = std::move(body);
    unstarted_ = threads;
    // A fiber goes on to the next thread when its own has ended, so most blocks need only one.
    for (std::size_t k = 0; unstarted_ > 0; ++k) {
      if (k == pool_.size()) {
        pool_.push_back(std::make_unique<fiber>());
      }
      resume(pool_[k].get());
    }
    bool together = true;
    while (!waiting_.empty()) {
      together = together && static_cast<int>(waiting_.size()) == threads;
      for (fiber* next : std::exchange(waiting_, {})) {
        resume(next);
      }
    }
    return together;
  }

  void barrier() {
    waiting_.push_back(running_);
    pause();
  }

private:
  struct fiber {
    static constexpr std::size_t stack_bytes = 256 << 10;
    std::unique_ptr<char[]> stack{new char[stack_bytes]};
    ucontext_t context{};

    fiber() {
      getcontext(&context);
      context.uc_stack = {stack.get(), 0, stack_bytes};
      makecontext(&context, work, 0);
      context.uc_stack = {}; // or AddressSanitizer forgets the stack's red zones at each switch
    }
  };

  static void work() {
    for (fibers& all = instance();; all.pause()) {
      while (all.unstarted_ > 0) {
        all.body_(--all.unstarted_);
      }
    }
  }

  void resume(fiber* next) {
    running_ = next;
    swapcontext(&scheduler_, &next->context);
  }
  void pause() { swapcontext(&running_->context, &scheduler_); }

  std::function<void(int)> body_;
  int unstarted_ = 0;
  std::vector<std::unique_ptr<fiber>> pool_;
  std::vector<fiber*> waiting_;
  fiber* running_ = nullptr;
  ucontext_t scheduler_{};
};

} // namespace test
