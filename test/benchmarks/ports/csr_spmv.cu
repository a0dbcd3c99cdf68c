// y = A x for an f32 matrix in compressed sparse rows, with 0 to 64 entries in a row, near the
// diagonal. It is the main cost of iterative solvers and of graph algorithms such as PageRank.
#include <random>

#include "by_hand.cuh"

namespace ports::csr_spmv {

struct job {
  int rows, entries;
  const int *offsets, *columns;
  const float *values, *x;
};

// Eight lanes take a row.
__global__ void kernel(job j, float* y) {
  const int row = blockIdx.x * 32 + threadIdx.x / 8;
  float sum = 0;
  if (row < j.rows) {
    for (int k = j.offsets[row] + threadIdx.x % 8, end = j.offsets[row + 1]; k < end; k += 8) {
      sum += j.values[k] * j.x[j.columns[k]];
    }
  }
  sum = warp_sum<8>(sum);
  if (row < j.rows && threadIdx.x % 8 == 0) {
    y[row] = sum;
  }
}
void by_hand(job j, float* y, cudaStream_t stream) {
  kernel<<<blocks_for(j.rows, 32), 256, 0, stream>>>(j, y);
}

void with_lockstep(job j, float* y, cudaStream_t stream) {
  const lockstep::segments rows{0, j.offsets, j.rows};
  must(lockstep::transform_strided(
      tuple{view(j.values, {j.entries}), view(j.x, {j.rows}).take(0, j.columns, j.entries)},
      lockstep::sum_to{lockstep::per_segment{rows, view(y, {j.rows})}},
      [] __device__(float a, float x) { return a * x; }, stream));
}

// Spreads each row's entries, in order, over a band around the diagonal. `columns` holds random
// numbers at first.
__global__ void place(const int* offsets, int* columns, int rows, int band) {
  const int row = blockIdx.x * 256 + threadIdx.x;
  if (row >= rows) {
    return;
  }
  const int begin = offsets[row];
  const int count = offsets[row + 1] - begin;
  const int left = min(max(row - band / 2, 0), rows - band);
  for (int k = 0; k < count; ++k) {
    columns[begin + k] = left + k * (band / count) + columns[begin + k] % (band / count);
  }
}

void compare(const char* name, int rows, int band) {
  std::vector<int> offsets{0};
  for (std::mt19937 random(1); static_cast<int>(offsets.size()) <= rows;) {
    offsets.push_back(offsets.back() + static_cast<int>(random() % 65));
  }
  const int entries = offsets.back();
  int* columns = uniform<int>(entries, 0, 1 << 30, 2);
  const job j{rows,
              entries,
              upload(offsets),
              columns,
              uniform<float>(entries, -1, 1, 3),
              uniform<float>(rows, -1, 1, 4)};
  place<<<blocks_for(rows), 256>>>(j.offsets, columns, rows, band);
  compare_outputs<float>(name, 8L * entries + 12L * rows, rows, 1e-5,
                         {[&](float* y, cudaStream_t s) { by_hand(j, y, s); },
                          [&](float* y, cudaStream_t s) { with_lockstep(j, y, s); }});
}

void port() {
  compare("csr_spmv 2^21 rows", 1 << 21, 2048);
}
const listed entry("csr_spmv", kind::ragged, port);

} // namespace ports::csr_spmv
