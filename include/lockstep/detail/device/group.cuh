// The GPU's group: what the threads of a block or a cluster do together.
#ifndef LOCKSTEP_DETAIL_DEVICE_GROUP_CUH
#define LOCKSTEP_DETAIL_DEVICE_GROUP_CUH
#pragma once

#include "ptx.hpp"

// For sm_120, a copy to shared::cluster becomes a call into the driver. shared::cta needs PTX 8.6,
// which came with sm_100.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
#  define LOCKSTEP_OWN_SHARED "shared::cta"
#else
#  define LOCKSTEP_OWN_SHARED "shared::cluster"
#endif

// Waits for the phase %1 of the barrier %0.
#define LOCKSTEP_AWAIT                                                                             \
  "{ .reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1;"             \
  "@!open bra again; }"

LOCKSTEP_BEGIN
namespace detail {

/// One block's threads, as one of them sees them. Addresses and sizes of bulk copies are
/// multiples of 16.
template <bool WantsBulk>
struct gpu_group {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  static constexpr bool copies_in_bulk = WantsBulk;
#else
  static constexpr bool copies_in_bulk = false; // so `bulk_load` and `bulk_store` must not be used
#endif

  char* shared = nullptr;
  bool failed = false; // whether this thread has met a mistake in the data
  const char* fault = nullptr;
  uint32_t barrier = 0; // opens after one arrival and all the bytes announced to it
  int phase = 0;        // of the barrier: it flips each time that opens
  int deliveries = -1;  // of posts, from `open_cluster` on
  int block = static_cast<int>(blockIdx.x);
  int thread = static_cast<int>(threadIdx.x);
  int threads = static_cast<int>(blockDim.x);

  LOCKSTEP_DEVICE void use_shared(char* bytes, uint64_t* room_for_barrier) {
    shared = bytes;
    barrier = in_shared(room_for_barrier);
    if constexpr (copies_in_bulk) {
      if (thread == 0) {
        LOCKSTEP_FROM_SM90(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" : : "r"(
                barrier));
      }
      __syncthreads();
    }
  }

  /// Has this thread fail an assertion once it has ended. A way out of its loops would slow them.
  LOCKSTEP_DEVICE void fail_if(bool mistaken, const char* message) {
    fault = failed ? fault : message;
    failed |= mistaken;
  }

  /// Returns once the kernel before this one has finished, and its writes are visible.
  ///
  /// A clobber does not hold back loads that the compiler or the assembler takes for constant, such
  /// as __ldg and texture fetches. Neither moves them above a loop, so the wait is one. It has one
  /// round, since every grid has one layer. `early` changes nothing, but has to be known first.
  static LOCKSTEP_DEVICE void wait_for_producer([[maybe_unused]] uint32_t early = 0) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    uint32_t layers = 1;
    do {
      asm volatile("griddepcontrol.wait; mov.u32 %0, %%nctaid.z;" : "=r"(layers) : : "memory");
    } while (layers > (early | 1));
#endif
  }

  /// Lets the next kernel start. It still has to wait for this one before it touches memory.
  static LOCKSTEP_DEVICE void release_dependents() {
    LOCKSTEP_FROM_SM90("griddepcontrol.launch_dependents;" : :);
  }

  /// Waits for all threads. Their writes to shared memory are then visible, to bulk stores too.
  static LOCKSTEP_DEVICE void sync() {
    if constexpr (copies_in_bulk) {
      LOCKSTEP_FROM_SM90("fence.proxy.async.shared::cta;" : :);
    }
    __syncthreads();
  }

  /// As `sync`, but nothing for bulk stores.
  static LOCKSTEP_DEVICE void sync_threads() { __syncthreads(); }

  /// The same for the threads of a warp.
  static LOCKSTEP_DEVICE void sync_warp() { __syncwarp(); }

  /// The same for all threads of a cluster. It waits for their accesses to global memory too.
  static LOCKSTEP_DEVICE void sync_cluster() {
    LOCKSTEP_FROM_SM90("barrier.cluster.arrive; barrier.cluster.wait;" : :);
  }

  /// Joins the values of the threads of a warp whose numbers differ only in `bits`. All threads
  /// call it. Each thread joins its own value with its partners', so their results may differ.
  template <class T, class Join>
  static LOCKSTEP_DEVICE T reduce(T value, int bits, const Join& join) {
    LOCKSTEP_UNROLL
    for (int bit = 1; bit < warp_size; bit *= 2) {
      if ((bits & bit) != 0) {
        value = join(value,
                     by_words(value, [bit](uint32_t w) { return __shfl_xor_sync(~0U, w, bit); }));
      }
    }
    return value;
  }

  /// The same as a loop, for a few neighbouring bits that are known only at run time.
  template <class T, class Join>
  static LOCKSTEP_DEVICE T reduce_few(T value, int bits, const Join& join) {
    LOCKSTEP_NO_UNROLL
    for (int bit = bits & -bits; (bits & bit) != 0; bit *= 2) {
      value =
          join(value, by_words(value, [bit](uint32_t w) { return __shfl_xor_sync(~0U, w, bit); }));
    }
    return value;
  }

  /// Gives all threads of such a set the value of its first.
  template <class T>
  LOCKSTEP_DEVICE T spread(const T& value, int bits) const {
    const int first = thread & ~bits;
    return by_words(value, [first](uint32_t w) { return __shfl_sync(~0U, w, first); });
  }

  /// How many threads of such a set say yes. `bits` are the lowest ones.
  LOCKSTEP_DEVICE int count_votes(bool yes, int bits) const {
    return __popc(votes(yes) >> (lane_of(thread) & ~bits) << (warp_size - 1 - bits));
  }

  /// A bit for each thread of the warp. All threads call it.
  static LOCKSTEP_DEVICE uint32_t votes(bool yes) { return __ballot_sync(~0U, yes ? 1 : 0); }

  /// The value of the thread that is `distance` lower in the warp, or else this one's own.
  template <class T>
  static LOCKSTEP_DEVICE T from_below(const T& value, int distance) {
    return by_words(value, [distance](uint32_t w) {
      return __shfl_up_sync(~0U, w, static_cast<unsigned>(distance));
    });
  }

  /// Comes before a block's first `post`, in all its threads. Clusters need sm_90.
  LOCKSTEP_DEVICE void open_cluster() {
    if (deliveries < 0) {
      deliveries = 0;
      if (thread == 0) {
        LOCKSTEP_FROM_SM90("mbarrier.init.shared::cta.b64 [%0 + 8], 1;"
                           "mbarrier.init.shared::cta.b64 [%0 + 16], 1;"
                           "fence.mbarrier_init.release.cluster;" : : "r"(barrier));
      }
      LOCKSTEP_FROM_SM90("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" : :);
    }
  }

  /// Starts to write whole words to the same place in the cluster's block number `rank`. A barrier
  /// of the cluster would do too, but it waits for all of a thread's accesses to global memory.
  template <class T>
  LOCKSTEP_DEVICE void post(T* place, const T& value, [[maybe_unused]] int rank) const {
    [[maybe_unused]] uint32_t to = in_shared(place);
    by_words(value, [&](uint32_t word) {
      LOCKSTEP_FROM_SM90("{ .reg .b32 to, box; mapa.shared::cluster.u32 to, %0, %3;"
                         "mapa.shared::cluster.u32 box, %2, %3;"
                         "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %1, "
                         "[box]; }" : : "r"(to),
                         "r"(word), "r"(mailbox()), "r"(rank));
      to += 4;
      return word;
    });
  }

  /// Waits until the cluster has posted `bytes` to this block. No block may post again before that.
  /// As for a bulk copy, the wait has the scope of the block: that of the cluster would empty L1.
  LOCKSTEP_DEVICE void await_posts([[maybe_unused]] int bytes) {
    if (thread == 0) {
      LOCKSTEP_FROM_SM90(
          "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" : : "r"(mailbox()), "r"(bytes));
    }
    LOCKSTEP_FROM_SM90(LOCKSTEP_AWAIT : : "r"(mailbox()), "r"((deliveries >> 1) & 1));
    deliveries = (deliveries + 1) & 3;
  }

  /// Starts a copy into shared memory, at addresses that are multiples of its size.
  template <int Bytes = 16>
  static LOCKSTEP_DEVICE void load_chunk(char* to, const char* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (Bytes == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                   :
                   : "r"(in_shared(to)), "l"(__cvta_generic_to_global(from))
                   : "memory");
    } else if constexpr (Bytes >= 4) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                   :
                   : "r"(in_shared(to)), "l"(__cvta_generic_to_global(from)), "n"(Bytes)
                   : "memory");
    } else
#endif
    {
      copy_chunk<Bytes>(to, from);
    }
  }

  LOCKSTEP_DEVICE void bulk_load([[maybe_unused]] char* to, [[maybe_unused]] const char* from,
                                 [[maybe_unused]] int bytes) const {
    LOCKSTEP_FROM_SM90("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%3], %2;"
                       "cp.async.bulk." LOCKSTEP_OWN_SHARED
                       ".global.mbarrier::complete_tx::bytes [%0], "
                       "[%1], %2, [%3];" : : "r"(in_shared(to)),
                       "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier));
  }

  /// Waits for all threads, and for the loads into shared memory that they started.
  LOCKSTEP_DEVICE void await_loads() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
    __syncthreads();
    if constexpr (copies_in_bulk) {
      if (thread == 0) {
        LOCKSTEP_FROM_SM90("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(barrier));
      }
      LOCKSTEP_FROM_SM90(LOCKSTEP_AWAIT : : "r"(barrier), "r"(phase));
      phase ^= 1;
    }
  }

  /// Starts a copy, and returns once it has read its shared memory.
  static LOCKSTEP_DEVICE void bulk_store([[maybe_unused]] char* to,
                                         [[maybe_unused]] const char* from,
                                         [[maybe_unused]] int bytes) {
    LOCKSTEP_FROM_SM90("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                       "cp.async.bulk.commit_group;"
                       "cp.async.bulk.wait_group.read 0;" : : "l"(__cvta_generic_to_global(to)),
                       "r"(in_shared(from)), "r"(bytes));
  }

private:
  /// Two barriers take turns, since a block may be one delivery ahead of another.
  LOCKSTEP_DEVICE uint32_t mailbox() const { return barrier + (deliveries % 2 == 0 ? 8 : 16); }

  template <class T, class Shuffle>
  static LOCKSTEP_DEVICE T by_words(T value, const Shuffle& shuffle) {
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    ::memcpy(words, &value, sizeof(T));
    LOCKSTEP_UNROLL
    for (uint32_t& word : words) {
      word = shuffle(word);
    }
    ::memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }

  static LOCKSTEP_DEVICE uint32_t in_shared(const void* pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
  }
};

} // namespace detail
LOCKSTEP_END

#undef LOCKSTEP_AWAIT
#undef LOCKSTEP_OWN_SHARED

#endif // LOCKSTEP_DETAIL_DEVICE_GROUP_CUH
