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

void with_lockstep(job j, float* y, cudaStream_t stream) {
  const lockstep::segments bags{0, j.offsets, j.bags};
  must(lockstep::transform_strided(
      view(j.table, {j.words, j.width}).take(0, j.indices, j.entries),
      lockstep::sum_to{lockstep::per_segment{bags, view(y, {j.bags, j.width})}}.then(
          [] __device__(float sum, int n) { return sum / max(n, 1); }),
      [] __device__(float v) { return v; }, stream));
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
  compare_outputs<float>("embedding_bag", 4L * entries * (width + 1) + 4 * count, count, 1e-5,
                         {[&](float* y, cudaStream_t s) { by_hand(j, y, s); },
                          [&](float* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}
const listed entry("embedding_bag", kind::ragged, port);

} // namespace ports::embedding_bag
