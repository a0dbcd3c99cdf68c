// The mean of each bag of embedding rows of 128 f32, where offsets mark the bags in one list of
// indices. Recommendation models spend much of their time in it; PyTorch calls it EmbeddingBag.
#include <random>

#include "by_hand.cuh"

namespace ports::embedding_bag {

struct job {
  int words, width, bags, entries; // the width is a multiple of 4
  const float* table;
  const int *indices, *offsets; // bag b has the entries from offsets[b] up to offsets[b + 1]
};

// A warp takes a bag.
__global__ void kernel(job j, float* y) {
  const i64 bag = blockIdx.x * 8 + threadIdx.x / 32;
  if (bag >= j.bags) {
    return;
  }
  const int begin = j.offsets[bag];
  const int end = j.offsets[bag + 1];
  for (int column = threadIdx.x % 32 * 4; column < j.width; column += 128) {
    pack<float, 4> sum{};
    for (int k = begin; k < end; ++k) {
      const auto v = *reinterpret_cast<const pack<float, 4>*>(
          j.table + static_cast<i64>(j.indices[k]) * j.width + column);
      for (int i = 0; i < 4; ++i) {
        sum[i] += v[i];
      }
    }
    for (int i = 0; i < 4; ++i) {
      sum[i] /= max(end - begin, 1);
    }
    *reinterpret_cast<pack<float, 4>*>(y + bag * j.width + column) = sum;
  }
}
void by_hand(job j, float* y, cudaStream_t stream) {
  kernel<<<blocks_for(j.bags, 8), 256, 0, stream>>>(j, y);
}

// Workaround: nothing takes offsets, so the op walks its bag and reads the table itself.
void with_lockstep(job j, float* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      tuple{view(j.offsets, {j.bags, 1}), view(j.offsets + 1, {j.bags, 1}),
            lockstep::coordinate{1}},
      view(y, {j.bags, j.width}),
      [j] __device__(int begin, int end, i64 column) {
        float sum = 0;
        for (int k = begin; k < end; ++k) {
          sum += j.table[static_cast<i64>(j.indices[k]) * j.width + column];
        }
        return sum / max(end - begin, 1);
      },
      stream));
}
// The manual's way. Workaround: a first call turns the offsets into each entry's bag and share.
void with_atomics(job j, int* owners, float* shares, float* y, cudaStream_t stream) {
  must(lockstep::transform(
      tuple{j.offsets, j.offsets + 1, lockstep::position{}}, tuple<>{}, j.bags,
      [=] __device__(int begin, int end, int bag) {
        for (int k = begin; k < end; ++k) {
          owners[k] = bag;
          shares[k] = 1.F / (end - begin);
        }
      },
      stream));
  must(lockstep::fill(y, static_cast<i64>(j.bags) * j.width, 0, stream));
  must(lockstep::transform_strided(
      tuple{view(j.table, {j.words, j.width}).take(0, j.indices, j.entries),
            view(shares, {j.entries, 1})},
      lockstep::atomic_add{view(y, {j.bags, j.width}).take(0, owners, j.entries)},
      [] __device__(float v, float share) { return v * share; }, stream));
}

void port() {
  const int words = 1 << 22;
  const int width = 128;
  const int bags = 1 << 16;
  std::vector<int> offsets{0};
  for (std::mt19937 random(1); offsets.size() <= bags;) {
    offsets.push_back(offsets.back() + static_cast<int>(random() % 41));
  }
  const int entries = offsets.back();
  const job j{words,
              width,
              bags,
              entries,
              uniform<float>(static_cast<i64>(words) * width, -1, 1, 2),
              uniform<int>(entries, 0, words, 3),
              upload(offsets)};
  const i64 count = static_cast<i64>(bags) * width;
  float* want = zeros<float>(count);
  float* got = zeros<float>(count);
  float* added = zeros<float>(count);
  int* owners = zeros<int>(entries);
  float* shares = zeros<float>(entries);
  const auto hand = [&](cudaStream_t s) { by_hand(j, want, s); };
  const auto ours = [&](cudaStream_t s) { with_lockstep(j, got, s); };
  const auto atomics = [&](cudaStream_t s) { with_atomics(j, owners, shares, added, s); };
  hand(nullptr);
  ours(nullptr);
  atomics(nullptr);
  expect_near("embedding_bag", got, want, count, 1e-5);
  expect_near("embedding_bag, atomics", added, want, count, 1e-5);
  const i64 bytes = 4L * entries * (width + 1) + 4 * count;
  race("embedding_bag, loop in the op", bytes, hand, ours);
  race("embedding_bag, atomic_add", bytes, hand, atomics);
}
const listed entry("embedding_bag", kind::other, port);

} // namespace ports::embedding_bag
