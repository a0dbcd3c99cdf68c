// A launcher that runs the kernel's own schedule, tile maps and movers on the CPU, where sanitizers
// can see them. It throws if a kernel breaks a rule of the GPU.
#pragma once

#include "fibers.hpp"

#include <lockstep/detail/core/executor.hpp>
#include <lockstep/detail/core/route.hpp>
#include <lockstep/detail/device/schedule.hpp>

#include <array>
#include <cstring>
#include <stdexcept>

namespace test {

/// What the threads of a block share.
struct emulated_block {
  struct load {
    char* to;
    const char* from;
    int bytes;
  };
  std::vector<load> loads;         // started, and not yet waited for
  std::vector<const void*> offers; // what each thread has brought to `reduce`
  int posted = 0;
  const char* fault = nullptr;
};

/// The counterpart of gpu_group. A load into shared memory arrives only when it is waited for.
struct emulated_group {
  /// The thread that is running, for tests that watch it from an op.
  static inline const emulated_group* running = nullptr;

  emulated_block& state;
  bool copies_in_bulk;
  int block;
  int thread;
  int threads;
  char* shared;
  int cluster = 1;
  int shared_bytes = 0; // from one block's to that of the cluster's next
  bool joined = false;
  bool may_post = false;

  void wait_for_producer(std::uint32_t /*early*/ = 0) { joined = true; }
  void release_dependents() const {}
  void fail_if(bool /*mistaken*/, const char* /*message*/) const {} // the call's fault_log has it

  void sync() {
    require(joined, "a thread met a barrier before it had joined the stream");
    fibers::instance().barrier();
    running = this;
  }

  template <class T, class Join>
  T reduce(T value, int bits, const Join& join) {
    return offer(value, [&] { return butterfly<T>(fiber(), bits, 16, join); });
  }

  template <class T, class Join>
  T reduce_few(T value, int bits, const Join& join) {
    return reduce(value, bits, join);
  }

  template <class T>
  T spread(const T& value, int bits) {
    return offer(value, [&] { return offered<T>(fiber() - (thread & bits)); });
  }

  int count_votes(bool yes, int bits) { return reduce(yes ? 1 : 0, bits, std::plus<>{}); }

  std::uint32_t votes(bool yes) { return reduce(yes ? 1U << thread % 32 : 0, 31, std::bit_or<>{}); }

  template <class T>
  T from_below(const T& value, int distance) {
    return offer(value,
                 [&] { return offered<T>(fiber() - (thread % 32 < distance ? 0 : distance)); });
  }

  // Here every barrier is one of the whole cluster.
  void sync_threads() { sync(); }
  void sync_warp() { sync(); }
  void sync_cluster() { sync(); }
  void open_cluster() { may_post = true; }

  template <class T>
  void post(T* place, const T& value, int rank) const {
    require(may_post && rank < cluster && sizeof(T) % 4 == 0, "a post that cannot arrive");
    std::memcpy(reinterpret_cast<char*>(place) +
                    std::ptrdiff_t{rank - block % cluster} * shared_bytes,
                &value, sizeof value);
    state.posted += int{sizeof value};
  }

  void await_posts(int bytes) {
    sync();
    require(state.posted == bytes * cluster, "other posts than awaited");
    sync();
    state.posted = thread == 0 && block % cluster == 0 ? 0 : state.posted;
    sync();
  }

  template <int Bytes = 16>
  void load_chunk(char* to, const char* from) const {
    start_load(to, from, Bytes, Bytes);
  }

  void bulk_load(char* to, const char* from, int bytes) const {
    require(copies_in_bulk, "a bulk copy, where there are none");
    start_load(to, from, bytes);
  }

  void bulk_store(char* to, const char* from, int bytes) const {
    require(copies_in_bulk, "a bulk copy, where there are none");
    check_copy(to, from, bytes);
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }

  void await_loads() {
    sync();
    for (const auto& load : std::exchange(state.loads, {})) {
      std::memcpy(load.to, load.from, static_cast<std::size_t>(load.bytes));
    }
  }

private:
  [[nodiscard]] int fiber() const { return block % cluster * threads + thread; }

  /// Calls `take` while every thread offers its value.
  template <class T, class Take>
  T offer(const T& value, const Take& take) {
    state.offers.resize(static_cast<std::size_t>(cluster) * static_cast<std::size_t>(threads));
    state.offers[static_cast<std::size_t>(fiber())] = &value;
    sync();
    const T result = take();
    sync();
    return result;
  }

  template <class T>
  const T& offered(int by) const {
    return *static_cast<const T*>(state.offers[static_cast<std::size_t>(by)]);
  }

  template <class T, class Join>
  T butterfly(int first, int bits, int bit, const Join& join) const {
    if (bit == 0) {
      return offered<T>(first);
    }
    const T own = butterfly<T>(first, bits, bit / 2, join);
    return (bits & bit) == 0 ? own : join(own, butterfly<T>(first ^ bit, bits, bit / 2, join));
  }

  void require(bool holds, const char* otherwise) const {
    state.fault = holds ? state.fault : otherwise;
  }

  void check_copy(const char* to, const char* from, int bytes, int unit = 16) const {
    using lockstep::detail::misalignment;
    require(joined, "a thread copied before it had joined the stream");
    require((misalignment(to, unit) | misalignment(from, unit) | bytes % unit) == 0,
            "a misaligned copy");
  }

  void start_load(char* to, const char* from, int bytes, int unit = 16) const {
    check_copy(to, from, bytes, unit);
    state.loads.push_back({to, from, bytes});
  }
};

/// Runs each thread of one cluster. Returns what went wrong, or null.
inline const char* emulate_block(emulated_group first,
                                 const std::function<void(emulated_group&)>& body) {
  const bool together = fibers::instance().run(first.cluster * first.threads, [&](int fiber) {
    emulated_group group = first;
    group.thread = fiber % first.threads;
    group.block += fiber / first.threads;
    group.shared += std::ptrdiff_t{fiber / first.threads} * first.shared_bytes;
    emulated_group::running = &group;
    body(group);
    emulated_group::running = nullptr;
  });
  return together ? first.state.fault : "not all threads met a barrier";
}

struct emulator : lockstep::detail::executor_base {
  /// Few, so that small counts get the tiles that large ones get on a GPU.
  int multiprocessors = 2;
  /// If not null, gets the route of each launch.
  std::vector<lockstep::detail::route>* routes = nullptr;
  /// If not null, counts the allocations. While it is negative they fail.
  int* allocations = nullptr;
  int shared_bytes = 32 << 10;
  int cluster_blocks = 3;
  int stream_cluster_blocks = 8;

  lockstep::status open(lockstep::detail::device_facts& facts) const {
    facts = {0, multiprocessors, 1 << 17};
    return {};
  }

  template <class...>
  lockstep::status open_shared(lockstep::detail::device_facts& facts) const {
    facts.shared_bytes = shared_bytes;
    facts.cluster_blocks = cluster_blocks;
    return {};
  }

  template <class...>
  lockstep::status limit_clusters(lockstep::detail::device_facts& facts) const {
    facts.cluster_blocks = std::min(facts.cluster_blocks, stream_cluster_blocks);
    return {};
  }

  lockstep::status allocate(void*& memory, std::size_t bytes) const {
    if (allocations != nullptr && (*allocations)++ < 0) {
      return lockstep::detail::failure(cudaErrorMemoryAllocation, "out of memory");
    }
    memory = std::memset(::operator new(bytes), '?', bytes);
    return {};
  }
  static void release(void* memory) { ::operator delete(memory); }

  template <class Policy, class Map, class Operands, class Op>
  lockstep::status launch(lockstep::detail::grid shape, const Map& map, const Operands& operands,
                          const Op& op) const {
    static_assert(Policy::shared_bytes <= 64 * 1024 - 8,
                  "more shared memory than a block may have on every GPU");
    if (routes != nullptr) {
      routes->push_back(Policy::path);
    }
    shape = lockstep::detail::grid_for<Policy>(shape);
    if constexpr (Policy::shared_bytes == lockstep::detail::planned_shared) {
      if (shape.shared_bytes > shared_bytes ||
          shape.cluster > std::min(cluster_blocks, stream_cluster_blocks)) {
        throw std::logic_error("this GPU could not launch this grid");
      }
    } else {
      shape.shared_bytes = Policy::shared_bytes;
    }
    run_grid(shape, Policy::uses_bulk_copy, [&](emulated_group& group) {
      Op own = op;
      Policy::schedule::template run<Policy>(group, map, operands, own);
    });
    return {};
  }

private:
  static void run_grid(lockstep::detail::grid shape, bool uses_bulk_copy,
                       const std::function<void(emulated_group&)>& body) {
    if (shape.blocks < 1 || shape.blocks > lockstep::detail::max_blocks || shape.threads < 32 ||
        shape.threads > lockstep::detail::max_block_threads || shape.blocks % shape.cluster != 0 ||
        shape.shared_bytes % 128 != 0) {
      throw std::logic_error("no GPU could launch this grid");
    }
    struct alignas(128) line {
      std::array<char, 128> bytes;
    };
    std::vector<line> lines(static_cast<std::size_t>(shape.shared_bytes / 128 * shape.cluster));
    for (int block = 0; block < shape.blocks; block += shape.cluster) {
      for (line& each : lines) {
        each.bytes.fill('?');
      }
      // Blocks take turns as a GPU with bulk copies and one without.
      static bool newer = false;
      newer = !newer;
      emulated_block state;
      if (const char* fault = emulate_block({state, uses_bulk_copy && newer, block, 0,
                                             shape.threads, reinterpret_cast<char*>(lines.data()),
                                             shape.cluster, shape.shared_bytes},
                                            body)) {
        throw std::logic_error(fault);
      }
    }
  }
};

} // namespace test
