// 100,000 random calls of every kind, from several threads, in and out of graphs.
#include "support/mix.hpp"
#include "support/tensors.hpp"

#include <lockstep/lockstep.cuh>

#include <malloc.h>

#include <future>

namespace test::soak {

/// One stream, with a region of memory for each operand and its mirror on the host. The whole of
/// each output region is compared after each call, so everything around an output is a guard.
class worker {
public:
  explicit worker(u64 seed) : dice_(seed) {}

  /// Returns how many calls gave wrong results.
  int run(int calls) {
    take_scratch();
    int wrong = 0;
    for (int call = 0; call < calls; ++call) {
      (this->*dice_.pick({&worker::flat, &worker::strided, &worker::batched, &worker::reduction,
                          &worker::rows, &worker::indexed, &worker::padded,
                          &worker::taken_sums}))();
      wrong += a_.matches(stream_) && c_.matches(stream_) ? 0 : 1;
    }
    return wrong;
  }

private:
  static constexpr int capacity = 24000;

  template <class T>
  struct region : mirrored<on_device, T> {
    using mirrored<on_device, T>::mirrored;
    std::vector<T> seen = this->values;

    bool matches(cudaStream_t on) {
      check(cudaMemcpyAsync(seen.data(), this->memory.data(), capacity * sizeof(T),
                            cudaMemcpyDeviceToHost, on));
      check(cudaStreamSynchronize(on));
      return seen == this->values;
    }
  };

  template <class Call>
  void launch(Call call) {
    if (dice_.one_in(8)) {
      graph(stream_, [&] { check(call()); }, cudaStreamCaptureModeThreadLocal).replay();
    } else {
      check(call());
    }
  }

  /// Few of the random calls are large enough to make the pool and the graphs reserve their memory.
  void take_scratch() {
    const auto call = [&] {
      const auto many = lockstep::view(b_.memory.data(), {capacity}).broadcast_to({200, capacity});
      auto* const ignored = reinterpret_cast<u32*>(scratch_.data());
      check(lockstep::transform_strided(many, lockstep::sum_to{ignored},
                                        lockstep::compact{identity{}}, stream_));
    };
    call();
    graph(stream_, call, cudaStreamCaptureModeThreadLocal).replay();
  }

  /// `a` is updated in place, and `c` is written.
  void expect(size_t a, size_t b, size_t c) {
    cuda::std::tie(a_.values[a], c_.values[c]) = op_(a_.values[a], b_.values[b]);
  }

  size_t offset() { return 16 + static_cast<size_t>(dice_.one_in(2) ? 0 : dice_.between(0, 40)); }

  void flat() {
    const auto count = static_cast<size_t>(dice_.between(0, dice_.pick({50, 3000, 20000})));
    const size_t a = offset();
    const size_t b = offset();
    const size_t c = offset();
    const lockstep::tuned choices{stream_, 32 * dice_.between(0, 12), dice_.pick({0, 8, 40}),
                                  dice_.one_in(2)};
    launch([&] {
      return lockstep::transform(tuple{a_.memory.data() + a, b_.memory.data() + b},
                                 tuple{a_.memory.data() + a, c_.memory.data() + c}, count, op_,
                                 choices);
    });
    for (size_t i = 0; i < count; ++i) {
      expect(a + i, b + i, c + i);
    }
  }

  void strided() {
    const shape extents = random_shape(dice_, dice_.pick({300, 6000}));
    const random_layout a(dice_, extents, false);
    const random_layout b(dice_, extents, true);
    const random_layout c(dice_, extents, false);
    if (std::max({a.span, b.span, c.span}) > capacity - 64) {
      flat();
      return;
    }
    const size_t at = offset();
    const auto in_place = a.over(a_.memory.data() + at);
    launch([&] {
      return lockstep::transform_strided(tuple{in_place, b.over(b_.memory.data())},
                                         tuple{in_place, c.over(c_.memory.data() + 16)}, op_,
                                         stream_);
    });
    for (int64_t i = 0, count = items_in(extents); i < count; ++i) {
      expect(at + a.element(i, extents), b.element(i, extents), 16 + c.element(i, extents));
    }
  }

  void batched() {
    const int members = dice_.between(1, dice_.pick({4, 200}));
    const int room = capacity / members / 16 * 16;
    std::vector<int> sizes;
    std::vector<u16*> a;
    std::vector<u8*> b;
    std::vector<u32*> c;
    for (int k = 0; k < members; ++k) {
      const size_t start = static_cast<size_t>(k * room) + (dice_.one_in(members) ? offset() : 16);
      sizes.push_back(dice_.between(0, room - 64));
      a.push_back(a_.memory.data() + start);
      b.push_back(b_.memory.data() + start);
      c.push_back(c_.memory.data() + start);
      for (size_t i = start; i < start + static_cast<size_t>(sizes.back()); ++i) {
        expect(i, i, i);
      }
    }
    launch([&] {
      return lockstep::transform_batched(tuple{a.data(), b.data()}, tuple{a.data(), c.data()},
                                         sizes.data(), members, op_, stream_);
    });
  }

  /// Adds `b` to totals in `c` along random axes, and to one of the whole.
  void reduction() {
    const shape extents = random_shape(dice_, capacity / 2);
    const random_layout b(dice_, extents, false);
    const random_layout c(dice_, some_axes_of(dice_, extents), false);
    if (std::max(b.span, c.span) > capacity - 64) {
      flat();
      return;
    }
    u32* const totals = c_.memory.data();
    const auto call = [&](const auto& where) {
      return lockstep::transform_strided(b.over(b_.memory.data()),
                                         tuple{lockstep::sum_to{c.over(totals + 16)}.accumulate(),
                                               lockstep::sum_to{totals}.accumulate()},
                                         twice{}, where);
    };
    const auto bytes = static_cast<size_t>(dice_.between(-capacity, capacity));
    launch([&] {
      return bytes <= capacity ? call(lockstep::workspace{stream_, scratch_.data(), bytes})
                               : call(stream_);
    });
    for (int64_t i = 0, count = items_in(extents); i < count; ++i) {
      c_.values[16 + c.element(i, extents)] += b_.values[b.element(i, extents)];
      c_.values[0] += b_.values[b.element(i, extents)];
    }
  }

  /// Updates `a` in place with the sum of each of its rows, and writes `c`.
  void rows() {
    shape extents = random_shape(dice_, 60);
    extents.push_back(
        dice_.between(1, dice_.pick({20, capacity / 2 / static_cast<int>(items_in(extents))})));
    const bool is_across = dice_.one_in(2);
    const shape axes = is_across ? random_axes(dice_, extents) : shape{-1};
    const random_layout a =
        dice_.one_in(3) ? random_layout(extents) : random_layout(dice_, extents, false);
    const random_layout c =
        dice_.one_in(3) ? random_layout(extents) : random_layout(dice_, extents, false);
    if (std::max(a.span, c.span) > capacity - 64) {
      flat();
      return;
    }
    const size_t at = offset();
    const auto in_place = a.over(a_.memory.data() + at);
    const auto call = [&](const auto& summaries) {
      return lockstep::transform_rows(in_place, tuple{in_place, c.over(c_.memory.data() + 16)},
                                      summaries, op_, stream_);
    };
    const lockstep::row_sum sum{identity{}};
    launch([&] {
      return is_across ? call(lockstep::across(axes.size(), axes.data(), sum)) : call(sum);
    });
    const random_layout numbers(one_for_each_row(extents, axes));
    std::vector<int> totals(static_cast<size_t>(numbers.span));
    for (int64_t i = 0; i < items_in(extents); ++i) {
      totals[numbers.element(i, extents)] += a_.values[at + a.element(i, extents)];
    }
    for (int64_t i = 0; i < items_in(extents); ++i) {
      u16& own = a_.values[at + a.element(i, extents)];
      cuda::std::tie(own, c_.values[16 + c.element(i, extents)]) =
          op_(own, totals[numbers.element(i, extents)]);
    }
  }

  /// Updates `a` in place with `b` shifted, which wraps downwards and is filled sideways.
  void padded() {
    const int width = dice_.pick({1, 7, 16, 48, 200});
    const int height = dice_.between(1, 100);
    const int down = dice_.between(0, height);
    const int right = dice_.between(0, 20);
    const size_t at = offset();
    const auto over = [&](auto* data) { return lockstep::view(data, {height, width}); };
    launch([&] {
      const auto all =
          over(b_.memory.data() + at).pad(0, down, 0, lockstep::border::wrap).pad(1, right, 0, 7);
      return lockstep::transform_strided(
          tuple{over(a_.memory.data()), all.slice(0, 0, height).slice(1, 0, width)},
          tuple{over(a_.memory.data()), over(c_.memory.data())}, op_, stream_);
    });
    for (int i = 0; i < height * width; ++i) {
      const auto own = static_cast<size_t>(i);
      const int from = (i + (height - down) * width) % (height * width) - right;
      cuda::std::tie(a_.values[own], c_.values[own]) = op_(
          a_.values[own], i % width < right ? u8{7} : b_.values[at + static_cast<size_t>(from)]);
    }
  }

  /// Adds bags of rows of `a`, which `b` names, to rows of `c`.
  void taken_sums() {
    const int width = dice_.pick({1, 5, 8, 64});
    const int bags = dice_.between(1, 100);
    const int terms = dice_.between(1, 20);
    launch([&] {
      return lockstep::transform_strided(
          lockstep::view(a_.memory.data(), {256, width})
              .take(0, lockstep::view(b_.memory.data(), {bags, terms})),
          lockstep::sum_to{lockstep::view(c_.memory.data(), {bags, 1, width})}.accumulate(),
          identity{}, stream_);
    });
    for (int i = 0; i < bags * terms * width; ++i) {
      const int from = b_.values[static_cast<size_t>(i / width)] * width + i % width;
      const int to = i / width / terms * width + i % width;
      c_.values[static_cast<size_t>(to)] += a_.values[static_cast<size_t>(from)];
    }
  }

  /// Gathers rows of `b` beside random bits, adds to rows of `c`, and writes bits into `a`.
  void indexed() {
    const int width = dice_.pick({1, 3, 4, 16, 40});
    const int count = dice_.between(1, 500);
    const int rows = dice_.between(1, 300);
    const int first = dice_.between(0, 99);
    const u8* const indices = b_.memory.data();
    const lockstep::random_bits noise{first, count};
    launch([&] {
      return lockstep::transform_strided(
          tuple{
              lockstep::view(b_.memory.data(), {rows, width}).take(0, indices + 1, count).or_skip(),
              noise},
          tuple{lockstep::packed<1>(a_.memory.data(), first),
                lockstep::atomic_add{lockstep::view(c_.memory.data(), {rows, width})
                                         .take(0, indices, count)
                                         .or_skip()}},
          op_, stream_);
    });
    auto words = lockstep::detail::random_operand{{}, noise}.on_host({});
    for (int i = 0; i < count * width; ++i) {
      const auto at = [&](size_t skipped) {
        const int element = b_.values[static_cast<size_t>(i / width) + skipped] * width + i % width;
        return static_cast<size_t>(element);
      };
      const size_t elements = static_cast<size_t>(rows) * static_cast<size_t>(width);
      const auto [bit, term] = op_(at(1) < elements ? b_.values[at(1)] : u8{0}, words[i]);
      u16& word = a_.values[static_cast<size_t>(first + i) / 16];
      const int shift = (first + i) % 16;
      word ^= static_cast<u16>((((word >> shift) ^ int{bit != 0}) & 1) << shift);
      c_.values[at(0)] += at(0) < elements ? term : 0;
    }
  }

  random dice_;
  stream stream_;
  mix<u16, u32> op_;
  region<u16> a_{dice_.elements<u16>(capacity)};
  region<u8> b_{dice_.elements<u8>(capacity)};
  region<u32> c_{dice_.elements<u32>(capacity)};
  buffer<on_device, char> scratch_{dice_.elements<char>(capacity)};
};

TEST_CASE("a soak run has no mismatch and no growth in memory", "[soak]") {
  worker workers[] = {worker(1), worker(2), worker(3), worker(4)};
  const auto run_all = [&](int calls) {
    std::vector<std::future<int>> results;
    for (worker& each : workers) {
      results.push_back(std::async(std::launch::async, [&each, calls] { return each.run(calls); }));
    }
    for (std::future<int>& wrong : results) {
      REQUIRE(wrong.get() == 0);
    }
    size_t available = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&available, &total));
    return std::pair{mallinfo2().uordblks, total - available};
  };
  // The first calls load kernels and fill the driver's pools.
  const auto [host_before, device_before] = run_all(2500);
  const auto [host_after, device_after] = run_all(25000);
  CHECK(host_after <= host_before + (1 << 20)); // under the smallest allocation for each call
  CHECK(device_after <= device_before);
}

} // namespace test::soak
