// Solves a Poisson problem by conjugate gradients, with its matrix in compressed sparse rows. Each
// dot product comes out of the pass that makes its vector, and stays in device memory, so an
// iteration is one graph.
#include "support.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using lockstep::per_segment;
using lockstep::scalar;
using lockstep::sum_to;
using lockstep::view;

constexpr int side = 128;
constexpr int points = side * side;
constexpr int iterations = 450;

/// An entry's part of q = A p, and of p . q
struct apply_matrix {
  __host__ __device__ tuple<double, double> operator()(double entry, double p_of_column,
                                                       double p_of_row) const {
    const double term = entry * p_of_column;
    return {term, p_of_row * term};
  }
};

/// x += alpha p, r -= alpha q, and r . r
struct descend {
  __host__ __device__ tuple<double, double, double>
  operator()(double x, double r, double p, double q, double r_r, double p_q) const {
    const double alpha = r_r / p_q;
    r -= alpha * q;
    return {x + alpha * p, r, r * r};
  }
};

/// p = r + beta p
struct turn {
  __host__ __device__ double operator()(double p, double r, double next_r_r, double r_r) const {
    return r + next_r_r / r_r * p;
  }
};

struct square {
  __host__ __device__ double operator()(double x) const { return x * x; }
};

struct same {
  __host__ __device__ double operator()(double x) const { return x; }
};

/// Row k has the entries from `starts[k]` up to `starts[k + 1]`.
struct sparse_matrix {
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> entries;

  /// The Laplacian of a square, which has three to five entries in a row.
  sparse_matrix() {
    for (int row = 0; row < points; ++row) {
      for (const int column : {row - side, row - 1, row, row + 1, row + side}) {
        if (column >= 0 && column < points &&
            (column / side == row / side || column % side == row % side)) {
          columns.push_back(column);
          entries.push_back(column == row ? 4 : -1);
        }
      }
      starts.push_back(static_cast<int>(entries.size()));
    }
  }

  /// The length of b - A x, by a plain loop.
  [[nodiscard]] double residual(const std::vector<double>& x, std::vector<double> b) const {
    double sum = 0;
    for (std::size_t row = 0, k = 0; row < points; ++row) {
      for (; k < static_cast<std::size_t>(starts[row + 1]); ++k) {
        b[row] -= entries[k] * x[static_cast<std::size_t>(columns[k])];
      }
      sum += b[row] * b[row];
    }
    return std::sqrt(sum);
  }
};

template <class Where>
bool solve(Where where) {
  const sparse_matrix matrix;
  const std::vector<double> b = example::scattered<double>(points, 0, 1);
  const array<int> starts(matrix.starts);
  const array<int> columns(matrix.columns);
  const array<double> entries(matrix.entries);
  const array<double> x(points);
  const array<double> r(b);
  const array<double> p(b);
  const array<double> q(points);
  const array<double> products(3);
  double* const r_r = products.data();
  double* const next_r_r = r_r + 1;
  double* const p_q = r_r + 2;
  const int count = matrix.starts.back();
  const lockstep::segments rows{0, starts.data(), points};
  const view direction(p.data(), {points});

  check(lockstep::transform(r.data(), sum_to{r_r}, points, square{}, where));
  const auto iterate = example::replayable(
      [&] {
        check(lockstep::transform_strided(
            tuple{view(entries.data(), {count}), direction.take(0, columns.data(), count),
                  per_segment{rows, direction}},
            tuple{sum_to{per_segment{rows, view(q.data(), {points})}}, sum_to{p_q}}, apply_matrix{},
            where));
        check(lockstep::transform(
            tuple{x.data(), r.data(), p.data(), q.data(), scalar{r_r}, scalar{p_q}},
            tuple{x.data(), r.data(), sum_to{next_r_r}}, points, descend{}, where));
        check(lockstep::transform(tuple{p.data(), r.data(), scalar{next_r_r}, scalar{r_r}},
                                  p.data(), points, turn{}, where));
        check(lockstep::transform(next_r_r, r_r, 1, same{}, where));
      },
      where);
  for (int k = 0; k < iterations; ++k) {
    iterate();
  }

  const double before = matrix.residual(std::vector<double>(points), b);
  const double after = matrix.residual(x.to_host(), b);
  const double tracked = std::sqrt(products.to_host()[0]);
  std::printf("%d iterations: the residual falls from %.3g to %.3g\n", iterations, before, after);
  return after < 1e-8 * before && std::fabs(tracked - after) < 1e-10 * before;
}

} // namespace

int main() {
  return example::run([](auto where) { return solve(where); });
}
