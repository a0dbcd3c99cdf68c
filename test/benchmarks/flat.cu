// The flat transform beside CUB, Thrust and a device-to-device copy.
#include "flat_workloads.cuh"

#include <cub/device/device_transform.cuh>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/transform.h>
#include <thrust/zip_function.h>

namespace {

using namespace bench;

template <class T>
const T* for_peer(const T* input) {
  return input;
}

auto for_peer(lockstep::position input) {
  return thrust::make_counting_iterator(static_cast<int>(input.start));
}

template <class... Ts>
auto zipped(const tuple<Ts...>& operands) {
  if constexpr (sizeof...(Ts) == 1) {
    return cuda::std::get<0>(operands);
  } else {
    return thrust::make_zip_iterator(operands);
  }
}

template <class Load>
work with_lockstep(const Load& w) {
  return [&w] { check(lockstep::transform(w.inputs, w.outputs, w.count, w.op, stream())); };
}

// CUB's best: the op allows copies of its arguments, the count has 32 bits, and outputs stay apart
// where CUB can do that.
template <class Load>
work with_cub(const Load& w) {
  const auto inputs =
      lockstep::tuple_transform([](auto input) { return for_peer(input); }, w.inputs);
#if CUB_VERSION >= 300300
  const auto outputs = [&] {
    if constexpr (cuda::std::tuple_size_v<decltype(w.outputs)> == 1) {
      return zipped(w.outputs);
    } else {
      return w.outputs;
    }
  }();
#else
  const auto outputs = zipped(w.outputs);
#endif
  return [=, &w] {
    check(cub::DeviceTransform::Transform(inputs, outputs, static_cast<int>(w.count),
                                          cuda::proclaim_copyable_arguments(w.op), stream()));
  };
}

template <class Load>
work with_thrust(const Load& w) {
  const auto inputs =
      lockstep::tuple_transform([](auto input) { return for_peer(input); }, w.inputs);
  return [=, &w] {
    const auto policy = thrust::cuda::par_nosync.on(stream());
    const auto op = cuda::proclaim_copyable_arguments(w.op);
    const auto first = cuda::std::get<0>(inputs);
    if constexpr (cuda::std::tuple_size_v<decltype(inputs)> == 1) {
      thrust::transform(policy, first, first + w.count, zipped(w.outputs), op);
    } else if constexpr (cuda::std::tuple_size_v<decltype(inputs)> == 2) {
      thrust::transform(policy, first, first + w.count, cuda::std::get<1>(inputs),
                        zipped(w.outputs), op);
    } else {
      thrust::transform(policy, zipped(inputs), zipped(inputs) + w.count, zipped(w.outputs),
                        thrust::make_zip_function(op));
    }
  };
}

/// Measures rows into one table, and collects our ratios to CUB and to the copy.
struct table {
  report& out;
  arena& memory;
  std::vector<double> over_cub;
  std::vector<double> over_copy;

  table(report& to, arena& from, const std::string& title) : out(to), memory(from) {
    out.section(title + ", GB/s", {"lockstep", "CUB", "Thrust", "copy", "/ CUB", "/ copy"});
  }

  /// More than one call means a graph of that many.
  template <class Row>
  void measure(const Row& row, const std::string& name, std::int64_t count, int calls) {
    memory.reset();
    const typename Row::type w(memory, count, row.misaligned);
    const std::int64_t bytes = count * w.item_bytes;
    std::vector<work> contenders{with_lockstep(w), with_cub(w), with_thrust(w)};
    for (const work& contender : contenders) {
      w.verify_run(name, contender);
    }
    contenders.push_back(copy_of(memory, bytes));
    for (work& contender : contenders) {
      contender = calls > 1 ? graph_of(contender, calls) : contender;
    }
    std::vector<double> cells = seconds_of(contenders);
    for (double& cell : cells) {
      cell = static_cast<double>(bytes) * calls / cell * 1e-9;
    }
    cells.push_back(
        over_cub.emplace_back(out.lowest_with_earlier(name, "/ CUB", cells[0] / cells[1])));
    cells.push_back(over_copy.emplace_back(cells[0] / cells[3]));
    out.row(name, cells);
  }
};

table measure_streaming(report& out, arena& memory, const char* title, int divisor) {
  table rows(out, memory, title);
  for_each_streaming_row([&](auto row) {
    rows.measure(row, row.name, (row.mebi_items << 20) / divisor, divisor == 1 ? 1 : 100);
  });
  return rows;
}

template <class Row>
void sweep_counts(report& out, arena& memory, const Row& row) {
  table rows(out, memory, std::string("sweep, ") + row.name);
  for (std::int64_t power = 1 << 10; power <= 1 << 30; power *= 2) {
    for (const std::int64_t count : {power, power * 10 / 7}) {
      if (count <= 1 << 30) {
        rows.measure(row, std::to_string(count), count, count <= 1 << 24 ? 50 : 1);
      }
    }
  }
  out.at_least("lowest of the sweep over CUB", lowest(rows.over_cub), 0.95);
}

void measure_host_time(report& out, arena& memory) {
  memory.reset();
  const flat_workload<triad, types<float, float>, types<float>> w(memory, 1024, false);
  const std::vector<double> seconds =
      host_seconds_of({with_lockstep(w), with_cub(w), with_thrust(w)});
  out.section("host time, us", {"lockstep", "CUB", "Thrust"});
  out.row("triad f32", {seconds[0] * 1e6, seconds[1] * 1e6, seconds[2] * 1e6});
  out.at_most("host time over CUB's", seconds[0] / seconds[1], 1.0);
}

/// x -> y -> x, with the second call walking forward or backward.
void measure_chains(report& out, arena& memory) {
  out.section("chain of copies, GB/s", {"forward", "alternating", "gain"});
  for (const std::int64_t mebibytes : {8, 16, 32, 64, 128}) {
    memory.reset();
    const flat_workload<identity, types<float>, types<float>> w(memory, mebibytes << 18, false);
    auto* const x = const_cast<float*>(cuda::std::get<0>(w.inputs));
    const auto chain = [&](bool backward) {
      const work there_and_back = [&] {
        check(lockstep::transform(x, w.outputs, w.count, w.op, stream()));
        check(lockstep::transform(w.outputs, x, w.count, w.op,
                                  lockstep::tuned{stream(), 0, 0, backward}));
      };
      w.verify_run("chain", there_and_back);
      return graph_of(there_and_back, 20);
    };
    const std::vector<double> seconds = seconds_of({chain(false), chain(true)});
    const double gigabytes = static_cast<double>(40 * w.count * decltype(w)::item_bytes) * 1e-9;
    out.row(std::to_string(mebibytes) + " MiB",
            {gigabytes / seconds[0], gigabytes / seconds[1], seconds[0] / seconds[1]});
  }
}

void run_all(report& out) {
  std::printf("%s, CCCL %d.%d.%d\n", device_name().c_str(), CCCL_MAJOR_VERSION, CCCL_MINOR_VERSION,
              CCCL_PATCH_VERSION);
  arena memory(std::size_t{25} << 30);

  const table large = measure_streaming(out, memory, "large", 1);
  out.at_least("large, lowest over copy", lowest(large.over_copy), 0.94);
  out.at_least("large, lowest over CUB", lowest(large.over_cub), 0.99);

  const table cached = measure_streaming(out, memory, "cached", 64);
  out.at_least("cached, geometric mean over CUB", geometric_mean(cached.over_cub), 1.35);
  out.at_least("cached, lowest over CUB", lowest(cached.over_cub), 1.0);

  const table small = measure_streaming(out, memory, "small", 512);
  out.at_least("small, geometric mean over CUB", geometric_mean(small.over_cub), 1.5);
  out.at_least("small, lowest over CUB", lowest(small.over_cub), 1.0);

  table heavy(out, memory, "compute-heavy");
  for_each_heavy_row([&](auto row) { heavy.measure(row, row.name, row.mebi_items << 20, 1); });
  out.at_least("compute-heavy, lowest over CUB", lowest(heavy.over_cub), 0.98);

  table bytes(out, memory, "bytes");
  bytes.measure(row<mix_bytes, types<u8, u8>, types<u8, u8, u8>>{"", 0, true},
                "2 -> 3 u8, misaligned", 256 << 20, 1);
  out.at_least("bytes over copy", bytes.over_copy[0], 0.95);

  measure_host_time(out, memory);
  measure_chains(out, memory);
  sweep_counts(out, memory, row<triad, types<float, float>, types<float>>{"triad f32", 0});
  sweep_counts(out, memory,
               row<relu_and_mask, types<bf16, bf16>, types<bf16, bool>>{"relu bf16 + mask", 0});
  sweep_counts(out, memory, row<add, types<u8, u8>, types<u8>>{"add u8, misaligned", 0, true});
}

} // namespace

int main(int argc, char** argv) {
  return bench::run_beside_cub(argc, argv, run_all);
}
