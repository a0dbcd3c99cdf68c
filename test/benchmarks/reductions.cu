// Flat and batched reductions beside CUB and a device-to-device copy. pytorch_peers.py adds PyTorch
// to the batches.
#include "lists.hpp"
#include "totals.cuh"

#include <lockstep/transform.cuh>
#include <lockstep/transform_batched.cuh>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

#include <numeric>

namespace {

using namespace bench;
using cuda::std::tuple;
using lockstep::sum_to;
using std::int64_t;

constexpr int64_t mebi = 1 << 20;

struct same {
  __device__ float operator()(float x) const { return x; }
};
struct square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};
struct root {
  __device__ float operator()(float x) const { return sqrtf(x); }
};
struct axpy {
  __device__ float operator()(float x, float y) const { return fmaf(0.001F, x, y); }
};
struct axpy_and_square {
  __device__ tuple<float, float> operator()(float x, float y) const {
    y = axpy{}(x, y);
    return {y, y * y};
  }
};
struct cast_alone {
  __device__ fp8 operator()(bf16 x) const { return cuda::std::get<0>(to_fp8{}(x)); }
};
struct magnitude {
  __host__ __device__ float operator()(bf16 x) const { return fabsf(__bfloat162float(x)); }
};

struct flat_figures {
  double of_copy;
  double over_cub;
};

struct flat_rows {
  arena& memory;
  report& out;
  lockstep::workspace scratch = {nullptr, nullptr, 0};
  float* total = nullptr;

  void begin() {
    memory.reset();
    scratch = workspace_in(memory);
    total = memory.take<float>(1);
  }

  float* random_floats(int64_t count) {
    auto* x = memory.take<float>(count);
    randomize(x, count, 0.0F);
    return x;
  }

  /// CUB's reduction, in the same workspace.
  template <class In, class Combine, class Map>
  void cub_reduce(const In* in, int64_t count, Combine combine, Map map) const {
    std::size_t bytes = scratch.bytes;
    check(cub::DeviceReduce::TransformReduce(
        scratch.pointer, bytes, in, total, static_cast<int>(count), combine, map, 0.0F, stream()));
  }

  /// Checks and times `ours(where)` and `theirs()`. Short calls are replayed in a graph.
  template <class Ours>
  flat_figures row(const std::string& name, int64_t bytes, const Ours& ours, const work& theirs,
                   const work& is_right) {
    const int calls = bytes < 256 * mebi ? 100 : 1;
    std::vector<work> contenders = {[&] { check(ours(scratch)); }, [&] { check(ours(stream())); },
                                    theirs};
    for (const work& contender : contenders) {
      poison(total, 1);
      contender();
      is_right();
    }
    contenders.push_back(copy_of(memory, bytes));
    for (work& contender : contenders) {
      contender = calls > 1 ? graph_of(contender, calls) : contender;
    }
    const std::vector<double> seconds = seconds_of(contenders, 15);
    const flat_figures figures{seconds[3] / seconds[0], seconds[2] / seconds[0]};
    const double scale = 1e6 / calls;
    out.row(name, {seconds[0] * scale, seconds[1] * scale, seconds[2] * scale, figures.of_copy,
                   figures.over_cub});
    return figures;
  }

  flat_figures sum(const std::string& name, int64_t count) {
    begin();
    const float* x = random_floats(count);
    return row(
        name, 4 * count,
        [&](auto where) { return lockstep::transform(x, sum_to{total}, count, same{}, where); },
        [&] {
          std::size_t bytes = scratch.bytes;
          check(cub::DeviceReduce::Sum(scratch.pointer, bytes, x, total, static_cast<int>(count),
                                       stream()));
        },
        [&] { verify_sums(name, memory, total, 1, count, element<same>{x}); });
  }

  flat_figures step(const std::string& name, int64_t count) {
    begin();
    const float* x = random_floats(count);
    float* y = random_floats(count);
    return row(
        name, 12 * count,
        [&](auto where) {
          return lockstep::transform(tuple{x, y}, tuple{y, sum_to{total}}, count, axpy_and_square{},
                                     where);
        },
        [&] {
          check(cub::DeviceTransform::Transform(tuple{x, y}, y, count, axpy{}, stream()));
          cub_reduce(y, count, cuda::std::plus<>{}, square{});
        },
        [&] { verify_sums(name, memory, total, 1, count, element<square>{y}); });
  }

  flat_figures cast(const std::string& name, int64_t count) {
    begin();
    const bf16* x = activations(memory, count);
    auto* y = memory.take<fp8>(count);
    return row(
        name, 3 * count,
        [&](auto where) {
          return lockstep::transform(x, tuple{y, lockstep::max_to{total}}, count, to_fp8{}, where);
        },
        [&] {
          check(cub::DeviceTransform::Transform(x, y, count, cast_alone{}, stream()));
          cub_reduce(x, count, cuda::maximum<>{}, magnitude{});
        },
        [&] {
          verify(name, count, is_cast{x, y, total});
          poison(y, count);
        });
  }

  template <class F>
  struct element {
    const float* data;
    __device__ float operator()(int64_t /*total*/, int64_t k) const { return F{}(data[k]); }
  };

  struct is_cast {
    const bf16* x;
    const fp8* y;
    const float* top;
    __device__ bool operator()(int64_t i) const {
      return *top == 3 && same_bytes(y[i], cast_alone{}(x[i]));
    }
  };
};

void flat(arena& memory, report& out) {
  out.section("flat, on " + device_name(),
              {"workspace us", "pool us", "CUB us", "of copy", "over CUB"});
  flat_rows rows{memory, out};
  const flat_figures cast = rows.cast("bf16 -> fp8 and greatest magnitude, 256 Mi", 256 * mebi);
  const flat_figures large = rows.step("f32 axpy and sum of squares, 128 Mi", 128 * mebi);
  const flat_figures cached = rows.step("f32 axpy and sum of squares, 2 Mi", 2 * mebi);
  const flat_figures small = rows.step("f32 axpy and sum of squares, 256 Ki", mebi / 4);
  const flat_figures sum = rows.sum("f32 sum, 256 Mi", 256 * mebi);
  rows.sum("f32 sum, 4 Mi", 4 * mebi);
  rows.sum("f32 sum, 512 Ki", mebi / 2);
  rows.sum("f32 sum, 2000", 2000);
  out.at_least("lowest large row, of copy", lowest({cast.of_copy, large.of_copy, sum.of_copy}),
               0.95);
  out.at_least("large sum over CUB", sum.over_cub, 0.98);
  out.at_least("large axpy over CUB", large.over_cub, 1.2);
  out.at_least("cached axpy over CUB", cached.over_cub, 1.6);
  out.at_least("small axpy over CUB", small.over_cub, 1.8);
}

/// The squares of one member, and zeros after them.
struct member_square {
  float* const* pointers;
  const int64_t* sizes;
  __device__ float operator()(int64_t member, int64_t k) const {
    return k < sizes[member] ? square{}(pointers[member][k]) : 0;
  }
};

template <class T>
T* uploaded(arena& memory, const std::vector<T>& values) {
  T* copy = memory.take<T>(static_cast<int64_t>(values.size()));
  check(cudaMemcpyAsync(static_cast<void*>(copy), static_cast<const void*>(values.data()),
                        values.size() * sizeof(T), cudaMemcpyDefault, stream()));
  return copy;
}

void norms(arena& memory, report& out, const size_list& list) {
  memory.reset();
  const std::string name = "norms, " + list.name;
  const auto members = static_cast<int64_t>(list.sizes.size());
  const lockstep::workspace scratch = workspace_in(memory);
  std::vector<float*> arrays;
  arrays.reserve(list.sizes.size());
  for (const int64_t size : list.sizes) {
    arrays.push_back(memory.take<float>(size));
  }
  randomize(arrays.front(), arrays.back() + list.sizes.back() - arrays.front());
  auto* found = memory.take<float>(members);
  const auto outputs = sum_to{lockstep::view(found, {members})}.then(root{});

  lockstep::prepared_batch<float**, decltype(outputs)> batch;
  const std::size_t bytes = decltype(batch)::storage_bytes(list.sizes.size());
  check(lockstep::prepare_batch(batch, arrays.data(), outputs, list.sizes.data(), members,
                                memory.take<char>(static_cast<int64_t>(bytes)), bytes, stream()));
  const std::vector<work> contenders = {
      [&] {
        check(lockstep::transform_batched(arrays.data(), outputs, list.sizes.data(), members,
                                          square{}, scratch));
      },
      [&] { check(lockstep::transform_batched(batch, square{}, scratch)); },
      copy_of(memory, 4 * std::accumulate(list.sizes.begin(), list.sizes.end(), int64_t{0}))};
  const member_square term{uploaded(memory, arrays), uploaded(memory, list.sizes)};
  for (const work& contender : {contenders[0], contenders[1]}) {
    poison(found, members);
    contender();
    for_each(members, [found] __device__(int64_t k) { found[k] *= found[k]; });
    verify_sums(name, memory, found, members,
                *std::max_element(list.sizes.begin(), list.sizes.end()), term);
  }
  // As pytorch_peers.py times its calls: from a cold L2, behind other work.
  auto* other = memory.take<char>(256 * mebi);
  const std::vector<double> seconds =
      seconds_of(contenders, 41, [&] { poison(other, 256 * mebi); });
  out.row(name, {seconds[0] * 1e6, seconds[1] * 1e6, seconds[2] / seconds[1]});
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [](report& out) {
    arena memory(std::size_t{4} << 30);
    flat(memory, out);
    out.section("batched", {"direct us", "prepared us", "of copy"});
    for (const size_list& list : {small_members(2000), mixed_members(), large_members()}) {
      norms(memory, out, list);
    }
  });
}
