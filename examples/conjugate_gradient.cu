// Solves a Poisson problem on a square by conjugate gradients. Each dot product comes out of the
// pass that makes its vector, and stays in device memory, so an iteration is one graph.
#include "support.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using lockstep::scalar;
using lockstep::sum_to;

constexpr int side = 130; // with a border of zeros
constexpr int points = side * side;
constexpr int iterations = 450;

/// q = A p, and p . q
struct apply_matrix {
  __host__ __device__ tuple<double, double> operator()(double p, double up, double down,
                                                       double left, double right) const {
    const double q = 4 * p - up - down - left - right;
    return {q, p * q};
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

/// The inner points of a grid, moved by some rows and columns.
lockstep::view<double> inner(const array<double>& grid, int down = 0, int right = 0) {
  return lockstep::view(grid.data(), {side, side})
      .slice(0, 1 + down, side - 1 + down)
      .slice(1, 1 + right, side - 1 + right);
}

bool is_inner(std::size_t i) {
  return i / side > 0 && i / side < side - 1 && i % side > 0 && i % side < side - 1;
}

/// The length of b - A x, by a plain loop.
double residual_of(const std::vector<double>& x, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < points; ++i) {
    if (is_inner(i)) {
      sum += std::pow(b[i] - 4 * x[i] + x[i - side] + x[i + side] + x[i - 1] + x[i + 1], 2);
    }
  }
  return std::sqrt(sum);
}

template <class Where>
bool solve(Where where) {
  std::vector<double> b = example::scattered<double>(points, 0, 1);
  for (std::size_t i = 0; i < points; ++i) {
    b[i] = is_inner(i) ? b[i] : 0;
  }
  const array<double> x(points);
  const array<double> r(b);
  const array<double> p(b);
  const array<double> q(points);
  const array<double> products(3);
  double* const r_r = products.data();
  double* const next_r_r = r_r + 1;
  double* const p_q = r_r + 2;

  check(lockstep::transform(r.data(), sum_to{r_r}, points, square{}, where));
  const auto iterate = example::replayable(
      [&] {
        check(lockstep::transform_strided(
            tuple{inner(p), inner(p, -1), inner(p, 1), inner(p, 0, -1), inner(p, 0, 1)},
            tuple{inner(q), sum_to{p_q}}, apply_matrix{}, where));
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

  const double before = residual_of(std::vector<double>(points), b);
  const double after = residual_of(x.to_host(), b);
  const double tracked = std::sqrt(products.to_host()[0]);
  std::printf("%d iterations: the residual falls from %.3g to %.3g\n", iterations, before, after);
  return after < 1e-8 * before && std::fabs(tracked - after) < 1e-10 * before;
}

} // namespace

int main() {
  return example::run([](auto where) { return solve(where); });
}
