// Indexed, packed and random operands beside a device-to-device copy. pytorch_peers.py adds
// PyTorch.
#include "indexed_workloads.cuh"

namespace {

using namespace bench;
using namespace bench::indexed;

class table {
public:
  table(arena& memory, report& out, const std::string& title) : memory_(memory), out_(out) {
    out.section(title, {"lockstep", "of copy"});
  }

  /// Frees the workload's memory.
  void row(const std::string& name, const workload& task) {
    const std::vector<double> seconds = seconds_of({task.call, copy_of(memory_, task.bytes)}, 5);
    task.verify();
    shares.push_back(seconds[1] / seconds[0]);
    out_.row(name, {static_cast<double>(task.bytes) * 1e-9 / seconds[0], shares.back()});
    memory_.reset();
  }

  std::vector<double> shares;

private:
  arena& memory_;
  report& out_;
};

std::string name_of(const std::string& kind, const picks& rows) {
  return kind + " [" + std::to_string(rows.count) + "," + std::to_string(rows.width) + "] of " +
         std::to_string(rows.table);
}

/// Rows of 4 bytes to 16 KiB, in a table that is as large as their sum, or that fits in L2.
template <class T>
void sweep(arena& memory, report& out, const std::string& type) {
  constexpr int64_t size = sizeof(T);
  std::vector<picks> shapes;
  for (const int64_t bytes : {4, 8, 12, 16, 32, 40, 64, 128, 256, 516, 1024, 4096, 16384}) {
    shapes.push_back({(int64_t{256} << 20) / std::max<int64_t>(bytes, 16), bytes / size});
  }
  for (const int64_t width : {1, 3, 197}) {
    shapes.push_back({(int64_t{64} << 20) / std::max<int64_t>(width, 4), width, 1 << 16});
  }
  shapes.push_back({1 << 18, 256, 1 << 12});

  table selected(memory, out, type + " gathers, GB/s");
  for (const picks& rows : shapes) {
    selected.row(name_of("select " + type, rows),
                 gather<T, unchanged>(memory, rows, random_indices(memory, rows)));
  }
  table added(memory, out, type + " atomic scatters, GB/s");
  for (const picks& rows : shapes) {
    added.row(name_of("add " + type, rows),
              add_rows<T>(memory, rows, random_indices(memory, rows)));
  }
}

template <class T>
void dropouts(arena& memory, report& out, const std::string& type) {
  constexpr int calls = 10;
  for (const int64_t count : {1 << 14, 1 << 18, 1 << 22, 1 << 27}) {
    const workload task = dropout<T>(memory, count);
    const double seconds = seconds_of({graph_of(task.call, calls)})[0];
    task.verify();
    out.row("dropout " + type + " " + std::to_string(count), {seconds * 1e6 / calls});
    memory.reset();
  }
}

struct alternating {
  __device__ float operator()(int64_t i) const { return i % 2 == 0 ? 1.0F : -1.0F; }
};

/// Seconds for 65536 additions to a few bins. Terms are +-1 in turn, so that each changes its bin.
template <class T>
double few_bins(arena& memory, int bins, int stride) {
  constexpr int count = 1 << 16;
  int* const indices = memory.take<int>(count);
  T* const sums = memory.take<T>(bins * stride);
  for_each(count, [=] __device__(int64_t i) { indices[i] = static_cast<int>(i / 2 % bins); });
  for_each(bins * stride, [=] __device__(int64_t i) { sums[i] = 1.0F; });
  const double seconds = seconds_of({[&] {
    check(lockstep::transform_strided(
        lockstep::position{},
        lockstep::atomic_add{view(sums, {bins}, {stride}).take(0, indices, count)}, alternating{},
        stream()));
  }})[0];
  if (bins == 16 || std::is_same_v<T, float>) { // elsewhere a 16-bit sum may pass 256, and round
    verify("few bins", bins * stride,
           [=] __device__(int64_t i) { return static_cast<float>(sums[i]) == 1; });
  }
  return seconds;
}

void crowded_bins(arena& memory, report& out) {
  out.section("65536 atomic additions, us", {"f32", "bf16"});
  double worst = 0;
  for (const auto& [bins, stride] : {std::pair{3, 1}, {15, 1}, {16, 2}}) {
    const double wide = few_bins<float>(memory, bins, stride);
    const double narrow = few_bins<bf16>(memory, bins, stride);
    out.row(std::to_string(bins) + " bins of stride " + std::to_string(stride),
            {wide * 1e6, narrow * 1e6});
    worst = std::max(worst, narrow / wide);
  }
  out.at_most("bf16 over f32, in few bins", worst, 10);
}

void measure(report& out) {
  std::printf("%s\n", device_name().c_str());
  arena memory(std::size_t{5} << 30);

  table six(memory, out, "indexed, packed and random, GB/s");
  const picks rows{2 << 20, 128};
  six.row(name_of("gather bf16", rows),
          gather<bf16, scaled>(memory, rows, random_permutation(memory, rows.count)));
  six.row(name_of("scatter bf16", rows),
          scatter(memory, rows, random_permutation(memory, rows.count)));
  six.row("nullable f32 sum and null count, 128 Mi", nullable_sum(memory, 128 << 20, 0));
  six.row("4-bit codes, a scale for 32 -> f16, 512 Mi", dequantise(memory, 512 << 20, 32));
  six.row("bf16 ReLU and mask, 256 Mi", relu(memory, 256 << 20, 0));
  six.row("f32 dropout and mask, 128 Mi", dropout<float>(memory, 128 << 20));
  out.at_least("lowest, of copy", lowest(six.shares), 0.9);

  table others(memory, out, "other shapes, GB/s");
  for (const int64_t width : {8, 24, 100, 197, 4096}) {
    const picks own{(128 << 20) / width, width};
    others.row(name_of("scatter bf16", own),
               scatter(memory, own, random_permutation(memory, own.count)));
  }
  others.row("nullable sum, into a mask from bit 5", nullable_sum(memory, 100'000'003, 5));
  others.row("4-bit codes, a scale for 128", dequantise(memory, 400'000'000, 128));
  others.row("4-bit codes, a scale for 50", dequantise(memory, 400'000'000, 50));
  others.row("bf16 ReLU, into a mask from bit 5", relu(memory, 200'000'003, 5));
  others.row("bf16 dropout and mask", dropout<bf16>(memory, 200'000'003));

  sweep<float>(memory, out, "f32");
  sweep<bf16>(memory, out, "bf16");

  out.section("dropout, us", {"replayed"});
  dropouts<float>(memory, out, "f32");
  dropouts<bf16>(memory, out, "bf16");
  crowded_bins(memory, out);
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv, measure);
}
