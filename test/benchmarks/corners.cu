// Calls that are not just arrays through a light op: ops with many registers, iterators, a count in
// memory, predicates.
#include "flat_corners.cuh"
#include "predicates.cuh"

namespace {
using namespace bench;

void measure_corners(report& out, arena& memory) {
  std::vector<double> over_cub;
  for (const int power : {26, 20, 16}) {
    out.section("corners, 2^" + std::to_string(power) + ", GB/s", {"lockstep", "CUB", "/ CUB"});
    memory.reset();
    for (const corner& row : corners(memory, 1 << power)) {
      row.verify_run(row.ours);
      row.verify_run(row.peer);
      const int calls = power > 20 ? 1 : 100;
      const std::vector<double> seconds =
          seconds_of({graph_of(row.ours, calls), graph_of(row.peer, calls)}, 5);
      const double gigabytes = static_cast<double>(row.item_bytes << power) * calls * 1e-9;
      over_cub.push_back(out.lowest_with_earlier(row.name, "/ CUB", seconds[1] / seconds[0]));
      out.row(row.name, {gigabytes / seconds[0], gigabytes / seconds[1], over_cub.back()});
    }
  }
  out.at_least("corners, lowest over CUB", lowest(over_cub), 0.97);
}

void measure_count_in_memory(report& out, arena& memory) {
  constexpr int most = 64 << 20;
  out.section("device_count of at most 64 Mi, us", {"in memory", "fixed"});
  memory.reset();
  flat_workload<identity, types<float>, types<float>> w(memory, most, false);
  int* const stored = memory.take<int>(1);
  for (const int count : {most, most / 8, 1000}) {
    w.count = count;
    check(lockstep::fill(stored, 1, count, stream()));
    const work counted = [&] {
      check(lockstep::transform(w.inputs, w.outputs, lockstep::device_count{stored, most}, w.op,
                                stream()));
    };
    const work fixed = [&] {
      check(lockstep::transform(w.inputs, w.outputs, count, w.op, stream()));
    };
    w.verify_run("device_count", counted);
    const std::vector<double> seconds = seconds_of({graph_of(counted, 10), graph_of(fixed, 10)});
    out.row(std::to_string(count), {seconds[0] * 1e5, seconds[1] * 1e5});
    if (count == 1000) {
      out.at_most("a small count, us", seconds[0] * 1e5, 10);
    }
  }
}

void run_all(report& out) {
  std::printf("%s, CCCL %d.%d.%d\n", device_name().c_str(), CCCL_MAJOR_VERSION, CCCL_MINOR_VERSION,
              CCCL_PATCH_VERSION);
  arena memory(std::size_t{1} << 30);
  measure_corners(out, memory);
  measure_count_in_memory(out, memory);
  predicates::measure_all(out);
}

} // namespace

int main(int argc, char** argv) {
  return bench::run_beside_cub(argc, argv, run_all);
}
