// Strided reductions beside a device-to-device copy: four workloads, to which pytorch_peers.py adds
// PyTorch, and sweeps over shapes.
#include "totals.cuh"

#include <lockstep/transform_strided.cuh>

namespace {

using namespace bench;
using cuda::std::tuple;
using lockstep::sum_to;
using lockstep::view;
using std::int64_t;

struct widen {
  template <class T>
  __device__ float operator()(T x) const {
    return static_cast<float>(x);
  }
};

struct moments {
  __device__ tuple<float, float> operator()(bf16 x) const {
    const float value = __bfloat162float(x);
    return {value, value * value};
  }
};

struct relu_backward {
  __device__ tuple<bf16, bf16> operator()(bf16 gradient, bf16 output) const {
    const bf16 passed = __bfloat162float(output) > 0 ? gradient : bf16{};
    return {passed, passed};
  }
};

struct to_fp8_twice {
  __device__ tuple<fp8, fp8, float> operator()(bf16 x) const {
    const auto [narrow, magnitude] = to_fp8{}(x);
    return {narrow, narrow, magnitude};
  }
};

/// Term k of total t in `[outer, totals, inner]`, to the given power.
template <class T>
struct term_of {
  const T* data;
  int64_t totals;
  int64_t inner;
  int power = 1;

  __device__ double operator()(int64_t t, int64_t k) const {
    const double value = widen{}(data[(k / inner * totals + t) * inner + k % inner]);
    return power == 1 ? value : value * value;
  }
};

struct rows {
  arena& memory;
  report& out;
  std::vector<double> shares;

  template <class T>
  T* positives(int64_t count) {
    auto* x = memory.take<T>(count);
    randomize(x, count, 0.0F);
    return x;
  }

  template <class T>
  T* poisoned(int64_t count) {
    auto* x = memory.take<T>(count);
    poison(x, count);
    return x;
  }

  /// Times a call on a stream, with scratch from the pool, and leaves its results to be checked.
  void row(const std::string& name, int64_t bytes, const work& call) {
    const std::vector<double> seconds = seconds_of({call, copy_of(memory, bytes)});
    shares.push_back(seconds[1] / seconds[0]);
    out.row(name, {static_cast<double>(bytes) * 1e-9 / seconds[0], shares.back()});
  }

  /// Sums `[outer, totals, inner]` over its first and last axes.
  template <class T>
  void sum(const std::string& name, int64_t outer, int64_t totals, int64_t inner) {
    memory.reset();
    const int64_t count = outer * totals * inner;
    const T* x = positives<T>(count);
    auto* sums = poisoned<float>(totals);
    row(name, count * int64_t{sizeof(T)} + 4 * totals, [&] {
      check(lockstep::transform_strided(view(x, {outer, totals, inner}),
                                        sum_to{view(sums, {1, totals, 1})}, widen{}, stream()));
    });
    verify_sums(name, memory, sums, totals, outer * inner, term_of<T>{x, totals, inner});
  }

  void bias_gradient(const std::string& name, int64_t height, int64_t width) {
    memory.reset();
    const int64_t count = height * width;
    const bf16* gradient = positives<bf16>(count);
    const bf16* output = activations(memory, count);
    auto* passed = poisoned<bf16>(count);
    auto* sums = poisoned<float>(width);
    row(name, 6 * count, [&] {
      check(lockstep::transform_strided(
          tuple{view(gradient, {height, width}), view(output, {height, width})},
          tuple{view(passed, {height, width}), sum_to{view(sums, {1, width})}}, relu_backward{},
          stream()));
    });
    verify(name, count, [=] __device__(int64_t i) {
      return same_bytes(passed[i], cuda::std::get<0>(relu_backward{}(gradient[i], output[i])));
    });
    verify_sums(name, memory, sums, width, height, term_of<bf16>{passed, width, 1});
  }

  void channel_moments(const std::string& name, int64_t n, int64_t c, int64_t side) {
    memory.reset();
    const int64_t plane = side * side;
    const bf16* x = positives<bf16>(n * c * plane);
    auto* sums = poisoned<float>(2 * c);
    row(name, 2 * n * c * plane, [&] {
      check(lockstep::transform_strided(
          view(x, {n, c, side, side}),
          tuple{sum_to{view(sums, {1, c, 1, 1})}, sum_to{view(sums + c, {1, c, 1, 1})}}, moments{},
          stream()));
    });
    verify_sums(name, memory, sums, c, n * plane, term_of<bf16>{x, c, plane});
    verify_sums(name, memory, sums + c, c, n * plane, term_of<bf16>{x, c, plane, 2});
  }

  void cast_and_transpose(const std::string& name, int64_t side) {
    memory.reset();
    const bf16* x = activations(memory, side * side);
    auto* y = poisoned<fp8>(side * side);
    auto* turned = poisoned<fp8>(side * side);
    auto* top = poisoned<float>(1);
    row(name, 4 * side * side, [&] {
      check(lockstep::transform_strided(view(x, {side, side}),
                                        tuple{view(y, {side, side}),
                                              view(turned, {side, side}).permute({1, 0}),
                                              lockstep::max_to{top}},
                                        to_fp8_twice{}, stream()));
    });
    verify(name, side * side, [=] __device__(int64_t i) {
      const fp8 expected = cuda::std::get<0>(to_fp8{}(x[i]));
      return *top == 3 && same_bytes(y[i], expected) &&
             same_bytes(turned[i % side * side + i / side], expected);
    });
  }

  void section(const std::string& title) {
    out.section(title, {"lockstep", "of copy"});
    shares.clear();
  }
};

constexpr int64_t sweep_bytes = int64_t{1} << 29;

template <class T>
void sweep(rows& all, const std::string& type) {
  constexpr int64_t items = sweep_bytes / int64_t{sizeof(T)};
  const auto named = [&](std::initializer_list<int64_t> extents) {
    std::string name = type + " [";
    for (const int64_t extent : extents) {
      name += std::to_string(extent) + ",";
    }
    name.back() = ']';
    return name;
  };
  for (const int64_t b : {2,   3,   4,   7,    8,    12,     16,     33,        64,      100,
                          129, 256, 777, 1024, 4096, 10'001, 65'536, 1'000'003, 1 << 22, 1 << 24}) {
    all.sum<T>(named({items / b, b}) + " along axis 0", items / b, b, 1);
    all.sum<T>(named({items / b, b}) + " along axis 1", 1, items / b, b);
  }
  constexpr int64_t images[][2] = {{3, 224}, {3, 299},  {32, 112}, {64, 55},   {256, 56},
                                   {96, 35}, {512, 28}, {768, 17}, {1024, 14}, {2048, 7},
                                   {16, 7},  {512, 4},  {1280, 2}};
  for (const auto& [c, side] : images) {
    const int64_t n = items / (c * side * side);
    all.sum<T>(named({n, c, side, side}) + " for each channel", n, c, side * side);
  }
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [](report& out) {
    arena memory(std::size_t{5} << 30);
    rows all{memory, out, {}};
    all.section("GB/s, on " + device_name());
    all.bias_gradient("bf16 ReLU backward, column sums [32768,4096]", 32768, 4096);
    all.channel_moments("bf16 channel moments [256,256,56,56]", 256, 256, 56);
    all.sum<float>("f32 row sums [16 Mi,12]", 1, 16 << 20, 12);
    all.cast_and_transpose("bf16 -> fp8, transpose, maximum [16384,16384]", 16384);
    out.at_least("lowest workload, of copy", lowest(all.shares), 0.85);

    all.section("sweep, GB/s");
    sweep<float>(all, "f32");
    sweep<bf16>(all, "bf16");
    out.row("geometric mean", {0, geometric_mean(all.shares)});
    out.at_least("lowest of the sweep, of copy", lowest(all.shares), 0.7);
  });
}
