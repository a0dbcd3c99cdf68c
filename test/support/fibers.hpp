// Runs the threads of a block on one thread of the CPU, each until it ends or meets a barrier.
#pragma once

#include <ucontext.h>

#include <array>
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
  using place = std::array<void*, 5>;

  struct fiber {
    static constexpr std::size_t stack_bytes = 256 << 10;
    std::unique_ptr<char[]> stack{new char[stack_bytes]};
    ucontext_t context{};
    place paused{};
    bool has_started = false;

    fiber() {
      getcontext(&context);
      context.uc_stack = {stack.get(), 0, stack_bytes};
      makecontext(&context, work, 0);
    }
  };

  static void work() {
    for (fibers& all = instance();; all.pause()) {
      while (all.unstarted_ > 0) {
        all.body_(--all.unstarted_);
      }
    }
  }

  // Only a fiber's start takes a ucontext, whose system calls would be a third of the tests' time.
  // It is marked as never returning so that no tail call gives up the frame that was saved.
  [[noreturn, gnu::noinline, gnu::no_sanitize_address]] static void jump(place& to) {
    __builtin_longjmp(to.data(), 1);
  }

  [[gnu::noinline, gnu::no_sanitize_address]] void resume(fiber* next) {
    running_ = next;
    if (__builtin_setjmp(scheduler_.data()) == 0) {
      if (std::exchange(running_->has_started, true)) {
        jump(running_->paused);
      }
      setcontext(&running_->context);
    }
  }

  [[gnu::noinline, gnu::no_sanitize_address]] void pause() {
    if (__builtin_setjmp(running_->paused.data()) == 0) {
      jump(scheduler_);
    }
  }

  std::function<void(int)> body_;
  int unstarted_ = 0;
  std::vector<std::unique_ptr<fiber>> pool_;
  std::vector<fiber*> waiting_;
  fiber* running_ = nullptr;
  place scheduler_{};
};

} // namespace test
