// Sums over segments of many lengths, types and widths, beside a copy and CUB.
#include "harness.cuh"

#include <lockstep/transform_strided.cuh>

#include <cub/device/device_segmented_reduce.cuh>

#include <random>

namespace {

using i64 = std::int64_t;
using lockstep::view;

/// The length of the next segment, given how much of the axis is done, from 0 to 1.
using lengths = std::function<i64(std::mt19937_64&, double)>;

lengths uniform(i64 low, i64 high) {
  return [=](std::mt19937_64& random, double) {
    return std::uniform_int_distribution<i64>(low, high)(random);
  };
}

/// One segment in n is longer than n.
i64 power_law(std::mt19937_64& random, double /*done*/) {
  return static_cast<i64>(1 / std::uniform_real_distribution<double>(1e-5, 1)(random));
}

template <class Offset>
struct ragged {
  i64 items;
  i64 count = 0;
  i64 longest = 0;
  Offset* offsets = nullptr;

  ragged(bench::arena& memory, i64 all, const lengths& next) : items(all) {
    std::mt19937_64 random(1);
    std::vector<Offset> made{0};
    for (i64 end = 0; end < items; ++count) {
      const i64 length = std::min(
          next(random, static_cast<double>(end) / static_cast<double>(items)), items - end);
      longest = std::max(longest, length);
      made.push_back(static_cast<Offset>(end += length));
    }
    offsets = memory.take<Offset>(count + 1);
    bench::synchronize();
    bench::check(
        cudaMemcpy(offsets, made.data(), made.size() * sizeof(Offset), cudaMemcpyHostToDevice));
    bench::check(cudaDeviceSynchronize());
  }
};

/// Items are the differences of these, so a sum is known from its two ends, and is exact.
__device__ int level(i64 item, i64 column) {
  return static_cast<int>(bench::scramble(static_cast<std::uint64_t>(item * 4099 + column)) % 64);
}

struct same {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

struct scaled {
  __device__ float operator()(float x, float scale) const { return x * scale; }
};

void must(const lockstep::status& result) {
  if (!result.ok()) {
    throw std::runtime_error(result.message());
  }
}

/// CUB is told the greatest length, where its version takes that. Only its dispatcher does.
template <class T, class Total, class Offset>
cudaError_t cub_sum(void* scratch, std::size_t& bytes, const T* x, Total* y,
                    const ragged<Offset>& parts, [[maybe_unused]] i64 hint) {
#if CUB_VERSION >= 300500
  return cub::detail::segmented_reduce::dispatch<Total>(
      scratch, bytes, x, y, parts.count, parts.offsets, parts.offsets + 1, cuda::std::plus<>{},
      Total{}, static_cast<std::size_t>(hint), bench::stream());
#else
  return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, y, parts.count, parts.offsets,
                                         parts.offsets + 1, bench::stream());
#endif
}

/// Shares of the copy's speed, for each contender after it. Short calls are replayed from a graph.
std::vector<double> race(std::vector<bench::work> all, i64 bytes) {
  const int calls = bytes < (64 << 20) ? 20 : 1;
  for (bench::work& one : all) {
    one = calls > 1 ? bench::graph_of(one, calls) : one;
  }
  const std::vector<double> seconds = bench::seconds_of(all, 5);
  std::vector<double> row{seconds[1] / calls * 1e6};
  for (std::size_t k = 1; k < all.size(); ++k) {
    row.push_back(seconds[0] / seconds[k]);
  }
  return row;
}

struct shape {
  i64 items;
  i64 columns = 1;
  bool columns_first = false;
};

/// Microseconds and the share of copy. For one column also those of CUB, plain and at its best.
template <class T, class Total, class Offset = int>
std::vector<double> sum(bench::arena& memory, const std::string& name, shape size,
                        const lengths& next) {
  memory.reset();
  const ragged<Offset> parts(memory, size.items, next);
  const auto over = [size](auto* data, i64 rows) {
    return size.columns_first ? view(data, {size.columns, rows}).permute({1, 0})
                              : view(data, {rows, size.columns});
  };
  const auto place = [size] __device__(i64 i, i64 rows) {
    return size.columns_first ? cuda::std::pair{i % rows, i / rows}
                              : cuda::std::pair{i / size.columns, i % size.columns};
  };
  T* const x = memory.take<T>(size.items * size.columns);
  Total* const y = memory.take<Total>(parts.count * size.columns);
  bench::for_each(size.items * size.columns, [=] __device__(i64 i) {
    const auto [item, column] = place(i, size.items);
    x[i] = static_cast<T>(level(item + 1, column) - level(item, column));
  });
  const i64 bytes =
      size.columns * (size.items * i64{sizeof(T)} + parts.count * i64{sizeof(Total)}) +
      parts.count * i64{sizeof(Offset)};
  std::vector<bench::work> all{
      bench::copy_of(memory, bytes), [&] {
        const lockstep::segments runs{0, parts.offsets, parts.count};
        must(lockstep::transform_strided(
            over(x, size.items),
            lockstep::sum_to{lockstep::per_segment{runs, over(y, parts.count)}}, same{},
            bench::stream()));
      }};
  // A hint need not be true: it picks a thread, a warp or a block for each segment.
  char* const scratch = memory.take<char>(1 << 20);
  for (const i64 hint : {i64{0}, parts.longest, i64{1}, i64{64}}) {
    if (size.columns == 1) {
      all.emplace_back([&, hint] {
        std::size_t room = 1 << 20;
        bench::check(cub_sum(scratch, room, x, y, parts, parts.longest > 1'000'000 ? 0 : hint));
      });
    }
  }
  for (std::size_t k = 1; k < all.size(); ++k) {
    bench::poison(y, parts.count * size.columns);
    all[k]();
    bench::verify(name, parts.count * size.columns, [=] __device__(i64 i) {
      const auto [k, column] = place(i, parts.count);
      return y[i] == static_cast<Total>(level(parts.offsets[k + 1], column) -
                                        level(parts.offsets[k], column));
    });
  }
  std::vector<double> row = race(all, bytes);
  if (size.columns == 1) {
    row[3] = *std::max_element(row.begin() + 2, row.end());
    row.resize(4);
  }
  return row;
}

/// A total of several words, all of which are sums.
template <class T, int Count>
struct sums {
  T of[Count];

  sums() = default;
  __device__ explicit sums(T x) {
    for (int k = 0; k < Count; ++k) {
      of[k] = x * static_cast<T>(k + 1);
    }
  }
  __device__ sums operator+(sums other) const {
    for (int k = 0; k < Count; ++k) {
      other.of[k] += of[k];
    }
    return other;
  }
};

template <class T, int Count>
std::vector<double> wide_sum(bench::arena& memory, const std::string& name, i64 items,
                             const lengths& next) {
  using total = sums<T, Count>;
  memory.reset();
  const ragged<int> parts(memory, items, next);
  T* const x = memory.take<T>(items);
  total* const y = memory.take<total>(parts.count);
  bench::poison(y, parts.count);
  bench::for_each(items,
                  [=] __device__(i64 i) { x[i] = static_cast<T>(level(i + 1, 0) - level(i, 0)); });
  const auto widen = [] __device__(T value) { return total(value); };
  const bench::work ours = [&] {
    const lockstep::segments runs{0, parts.offsets, parts.count};
    must(lockstep::transform_strided(
        view(x, {items}), lockstep::sum_to{lockstep::per_segment{runs, view(y, {parts.count})}},
        widen, bench::stream()));
  };
  ours();
  bench::verify(name, parts.count * Count, [=] __device__(i64 i) {
    const i64 k = i / Count;
    const int sum = level(parts.offsets[k + 1], 0) - level(parts.offsets[k], 0);
    return y[k].of[i % Count] == total(static_cast<T>(sum)).of[i % Count];
  });
  const i64 bytes = items * i64{sizeof(T)} + parts.count * i64{sizeof(total) + sizeof(int)};
  return race({bench::copy_of(memory, bytes), ours}, bytes);
}

/// Multiplies each item by a value of its segment.
std::vector<double> scale(bench::arena& memory, const std::string& name, shape size,
                          const lengths& next) {
  memory.reset();
  const ragged<int> parts(memory, size.items, next);
  const i64 count = size.items * size.columns;
  const float* const x = bench::random_array<float>(memory, count);
  const float* const scales = bench::random_array<float>(memory, parts.count * size.columns);
  float* const y = bench::poisoned_array<float>(memory, count);
  const bench::work ours = [&] {
    const lockstep::segments runs{0, parts.offsets, parts.count};
    must(lockstep::transform_strided(
        cuda::std::tuple{view(x, {size.items, size.columns}),
                         lockstep::per_segment{runs, view(scales, {parts.count, size.columns})}},
        view(y, {size.items, size.columns}), scaled{}, bench::stream()));
  };
  ours();
  bench::verify(name, parts.count * size.columns, [=] __device__(i64 i) {
    bool right = true;
    for (i64 item = parts.offsets[i / size.columns]; item < parts.offsets[i / size.columns + 1];
         ++item) {
      const i64 at = item * size.columns + i % size.columns;
      right = right && y[at] == x[at] * scales[i];
    }
    return right;
  });
  const i64 bytes = 8 * count + 4 * parts.count * (size.columns + 1);
  return race({bench::copy_of(memory, bytes), ours}, bytes);
}

void run(bench::report& out) {
  std::printf("%s, CUB %d\n", bench::device_name().c_str(), CUB_VERSION);
  bench::arena memory(std::size_t{8} << 30);
  const i64 large = 1 << 27;
  const auto f32 = [&](const std::string& name, shape size, const lengths& next) {
    const std::vector<double> row = sum<float, float>(memory, name, size, next);
    out.row(name, row);
    return row;
  };

  out.section("f32 sums of 2^27 items", {"us", "of copy", "CUB", "CUB, hinted"});
  std::vector<double> of_copy;
  std::vector<double> of_cub;
  for (const auto& [name, next] :
       std::vector<std::pair<std::string, lengths>>{{"0 to 8", uniform(0, 8)},
                                                    {"0 to 64", uniform(0, 64)},
                                                    {"1 to 512", uniform(1, 512)},
                                                    {"1 to 8192", uniform(1, 8192)},
                                                    {"a power law, up to 100,000", power_law}}) {
    const std::vector<double> row = f32(name, {large}, next);
    of_copy.push_back(row[1]);
    of_cub.push_back(row[1] / row[3]);
  }

  out.section("Other lengths", {"us", "of copy", "CUB", "CUB, hinted"});
  f32("all 1", {large / 4}, uniform(1, 1));
  f32("all 16", {large}, uniform(16, 16));
  f32("all 256", {large}, uniform(256, 256));
  f32("all 2^16", {large}, uniform(1 << 16, 1 << 16));
  f32("one segment", {large}, uniform(large, large));
  f32("99 in 100 empty, else 100", {large / 4},
      [](auto& random, double) { return random() % 100 == 0 ? 100 : 0; });
  f32("a quarter in 2s, the rest in 50,000s", {large},
      [](auto&, double done) { return done < 0.25 ? 2 : 50'000; });
  f32("0 to 64, 2^22 items", {1 << 22}, uniform(0, 64));
  f32("0 to 64, 2^18 items", {1 << 18}, uniform(0, 64));
  f32("1 to 8192, 2^22 items", {1 << 22}, uniform(1, 8192));

  out.section("Other types", {"us", "of copy", "CUB", "CUB, hinted"});
  for (const i64 longest : {64, 8192}) {
    const std::string of = ", 0 to " + std::to_string(longest);
    const lengths next = uniform(0, longest);
    out.row("f32, 64-bit offsets" + of, sum<float, float, i64>(memory, of, {large}, next));
    out.row("f64" + of, sum<double, double>(memory, of, {large / 2}, next));
    out.row("i16 to i32" + of, sum<short, int>(memory, of, {2 * large}, next));
    out.row("i8 to i32" + of, sum<signed char, int>(memory, of, {2 * large}, next));
  }

  out.section("Totals that are structs", {"us", "of copy"});
  for (const i64 longest : {64, 8192}) {
    const std::string of = ", 0 to " + std::to_string(longest);
    const lengths next = uniform(0, longest);
    out.row("f32 to 2 f32" + of, wide_sum<float, 2>(memory, of, large, next));
    out.row("f32 to 4 f32" + of, wide_sum<float, 4>(memory, of, large, next));
    out.row("f64 to 3 f64" + of, wide_sum<double, 3>(memory, of, large / 2, next));
  }

  out.section("f32 sums with columns", {"us", "of copy"});
  for (const i64 columns : {2, 3, 4, 8, 32, 100, 128, 4096}) {
    f32("0 to 64, rows of " + std::to_string(columns), {large / columns, columns}, uniform(0, 64));
  }
  f32("0 to 4, rows of 128", {large / 128, 128}, uniform(0, 4));
  f32("a power law, rows of 128", {large / 128, 128}, power_law);
  f32("one segment, rows of 128", {large / 128, 128}, uniform(large, large));
  f32("0 to 64, along 32 rows", {large / 32, 32, true}, uniform(0, 64));
  f32("0 to 64, along rows of 4096", {4096, large / 4096, true}, uniform(0, 64));
  f32("0 to 64, along rows of 256", {256, large / 256, true}, uniform(0, 64));

  out.section("f32 times a per_segment input", {"us", "of copy"});
  for (const i64 columns : {1, 4, 128}) {
    for (const i64 longest : {8, 8192}) {
      const std::string name =
          "0 to " + std::to_string(longest) + ", rows of " + std::to_string(columns);
      out.row(name, scale(memory, name, {large / 2 / columns, columns}, uniform(0, longest)));
    }
  }

  out.at_least("five distributions, mean share of copy", bench::geometric_mean(of_copy), 0.75);
  out.at_least("five distributions, lowest share of copy", bench::lowest(of_copy), 0.6);
  out.at_least("five distributions, lowest over CUB with its best hint", bench::lowest(of_cub),
               0.95);
}

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, run);
}
