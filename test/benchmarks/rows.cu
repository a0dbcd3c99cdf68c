// Calls over rows beside a device-to-device copy.  peers/race.py has them beside other libraries.
#include "row_workloads.cuh"

namespace {

using namespace bench;
using namespace bench::rows;

struct kind {
  std::string name;
  workload (*make)(arena&, shape);
};

class table {
public:
  table(arena& memory, report& out, const std::string& title) : memory_(memory), out_(out) {
    out.section(title, {"GB/s", "of copy"});
  }

  void row(const kind& of, const shape& all) {
    memory_.reset();
    const workload task = of.make(memory_, all);
    const std::vector<double> seconds = seconds_of({task.call, copy_of(memory_, task.bytes)});
    task.verify();
    shares.push_back(seconds[1] / seconds[0]);
    out_.row(of.name + " [" + std::to_string(all.outer) + "," + std::to_string(all.length) +
                 (all.inner > 1 ? "," + std::to_string(all.inner) + "], axis 1" : "]"),
             {static_cast<double>(task.bytes) * 1e-9 / seconds[0], shares.back()});
  }

  std::vector<double> shares;

private:
  arena& memory_;
  report& out_;
};

/// Each power of two, its odd neighbour, and a round and an odd length on the way to the next.
std::vector<int64_t> swept_lengths() {
  std::vector<int64_t> lengths;
  for (int64_t power = 8; power < 131072; power *= 2) {
    lengths.insert(lengths.end(), {power, power + 1, power * 3 / 2, power * 7 / 4 - 1});
  }
  lengths.insert(lengths.end(), {131071, 131072});
  return lengths;
}

void measure(report& out) {
  std::printf("%s\n", device_name().c_str());
  arena memory(std::size_t{5} << 30);
  const kind rms{"RMSNorm", rms_norm};
  const kind add_rms{"add and RMSNorm", add_and_rms_norm};
  const kind layer{"LayerNorm", layer_norm};
  const kind soft{"softmax", softmax<bf16>};
  const kind soft_f32{"f32 softmax", softmax<float>};
  const kind quantise{"to fp8", to_fp8};

  table ten(memory, out, "rows");
  ten.row(rms, {65536, 4096});
  ten.row(rms, {2 << 20, 128});
  ten.row(add_rms, {16384, 7168});
  ten.row(layer, {262144, 768});
  ten.row(soft, {1 << 20, 197});
  ten.row(soft, {4096, 50257});
  ten.row(soft_f32, {1024, 131072});
  ten.row(quantise, {65536, 4096});
  ten.row(quantise, {2 << 20, 128});
  ten.row(quantise, {8 << 20, 32});
  out.at_least("geometric mean, of copy", geometric_mean(ten.shares), 0.9);
  out.at_least("lowest, of copy", lowest(ten.shares), 0.7);

  for (const auto& [of, items] : {std::pair{rms, 1 << 27}, {soft_f32, 1 << 26}}) {
    table sweep(memory, out, "sweep of " + of.name);
    for (const int64_t length : swept_lengths()) {
      sweep.row(of, {items / length, length});
    }
    out.at_least("lowest, of copy", lowest(sweep.shares), 0.65);
  }

  table others(memory, out, "other shapes");
  for (const int64_t length : {197, 768, 4097, 16384}) {
    others.row({"LayerNorm backward", layer_norm_backward}, {(1 << 27) / length, length});
  }
  others.row(rms, {256, 1 << 20});
  others.row(soft_f32, {64, 1 << 20});
  others.row(soft_f32, {4, 1 << 24});

  table across(memory, out, "rows across memory");
  across.row(layer, {256, 256, 3136});
  across.row(layer, {512, 96, 3136});
  across.row(layer, {256, 1024, 784});
  across.row(layer, {64, 4096, 784});
  across.row(layer, {256, 256, 3025});
  across.row(layer, {2048, 2048, 49});
  across.row(soft_f32, {16, 21, 262144});
  across.row(soft_f32, {1, 8192, 16384});
  out.at_least("LayerNorm [256,256,3136], of copy", across.shares[0], 0.7);
}

} // namespace

int main(int argc, char** argv) {
  return run(argc, argv, measure);
}
