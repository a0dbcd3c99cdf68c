// Real kernels beside their hand-written versions. A ratio is the hand kernel's time over ours.
#include "ports/port.cuh"

namespace ports {
namespace {

struct port {
  kind what;
  void (*run)();
};

std::map<std::string, port>& all_ports() {
  static std::map<std::string, port> all;
  return all;
}

struct result {
  kind what;
  bool is_small;
  double plain;
  double best;  // of the two forms
  double share; // of a copy, in the slower form
};

struct {
  bench::report* out = nullptr;
  kind what = kind::map;
  double copy_bytes_per_us = 0;
  std::vector<result> results;
} races;

/// On a stream: as a node of a graph, the same copy is far slower.
double copy_bytes_per_us() {
  constexpr i64 bytes = i64{1} << 30;
  return bytes / bench::seconds_of({bench::copy_of(memory(), bytes)})[0] * 1e-6;
}

template <class Chosen>
std::vector<double> ratios(double result::* form, const Chosen& chosen) {
  std::vector<double> found;
  for (const result& each : races.results) {
    if (chosen(each)) {
      found.push_back(each.*form);
    }
  }
  return found;
}

void run_all(bench::report& out) {
  std::printf("%s\n", bench::device_name().c_str());
  races.out = &out;
  races.copy_bytes_per_us = copy_bytes_per_us();
  for (const auto& [what, title] : {std::pair{kind::map, "maps"},
                                    {kind::rows, "rows"},
                                    {kind::shaped, "shaped ports"},
                                    {kind::stencil_2d, "clamped stencils, 2-D"},
                                    {kind::stencil_3d, "clamped stencils, 3-D"},
                                    {kind::ragged, "ragged ports"}}) {
    out.section(title, {"hand, us", "hand / copy", "plain, us", "plain ratio", "new form, us",
                        "its ratio"});
    races.what = what;
    for (const auto& [name, each] : all_ports()) {
      if (each.what == what) {
        memory().reset();
        each.run();
      }
    }
  }
  using bench::geometric_mean, bench::lowest;
  const auto large = [](const result& each) { return !each.is_small; };
  out.section("geometric means", {"plain ratio", "best ratio"});
  out.row("all large", {geometric_mean(ratios(&result::plain, large)),
                        geometric_mean(ratios(&result::best, large))});
  const auto of = [](kind what, bool is_small) {
    return [=](const result& each) { return each.what == what && each.is_small == is_small; };
  };
  const auto large_map = of(kind::map, false);
  out.at_least("plain maps, mean", geometric_mean(ratios(&result::plain, large_map)), 0.85);
  out.at_least("plain maps, lowest", lowest(ratios(&result::plain, large_map)), 0.6);
  out.at_least("best maps, mean", geometric_mean(ratios(&result::best, large_map)), 1);
  out.at_least("best maps, lowest", lowest(ratios(&result::best, large_map)), 0.85);
  out.at_least("best small maps, mean", geometric_mean(ratios(&result::best, of(kind::map, true))),
               0.9);
  const auto large_rows = of(kind::rows, false);
  out.at_least("plain rows, mean", geometric_mean(ratios(&result::plain, large_rows)), 0.8);
  out.at_least("best rows, mean", geometric_mean(ratios(&result::best, large_rows)), 1);
  out.at_least("best rows, lowest", lowest(ratios(&result::best, large_rows)), 0.75);
  out.at_least("best small rows, mean", geometric_mean(ratios(&result::best, of(kind::rows, true))),
               0.85);
  const auto large_shaped = of(kind::shaped, false);
  out.at_least("shaped, mean", geometric_mean(ratios(&result::best, large_shaped)), 1);
  out.at_least("shaped, lowest", lowest(ratios(&result::best, large_shaped)), 0.85);
  out.at_least("small shaped, lowest", lowest(ratios(&result::best, of(kind::shaped, true))), 0.85);
  out.at_least("ragged, lowest", lowest(ratios(&result::best, of(kind::ragged, false))), 0.95);
  out.at_least("all large, best form", geometric_mean(ratios(&result::best, large)), 1);
  out.at_least("all large, as first written", geometric_mean(ratios(&result::plain, large)), 0.7);
  out.at_least("clamped 5-point stencil, share of copy",
               lowest(ratios(&result::share, of(kind::stencil_2d, false))), 0.75);
  out.at_least("clamped 7-point stencil, share of copy",
               lowest(ratios(&result::share, of(kind::stencil_3d, false))), 0.65);
}

} // namespace

listed::listed(const char* name, kind what, void (*run)()) {
  all_ports()[name] = {what, run};
}

bench::arena& memory() {
  static bench::arena one(std::size_t{6} << 30);
  return one;
}

void race(const char* name, i64 bytes, const version& hand, const version& plain,
          const version& hinted) {
  const bool is_small = bytes < 20'000'000;
  const int calls = is_small ? 50 : 4;
  must(cudaDeviceSynchronize());
  std::vector<bench::work> graphs;
  for (const version& each : {hand, plain, hinted}) {
    if (each) {
      graphs.push_back(bench::graph_of([&] { each(bench::stream()); }, calls));
    }
  }
  std::vector<double> us = bench::seconds_of(graphs, 7);
  for (double& time : us) {
    time *= 1e6 / calls;
  }
  const double copy_us = static_cast<double>(bytes) / races.copy_bytes_per_us;
  races.results.push_back({races.what, is_small, us[0] / us[1], us[0] / std::min(us[1], us.back()),
                           copy_us / std::max(us[1], us.back())});
  races.out->row(name,
                 {us[0], copy_us / us[0], us[1], us[0] / us[1], us.back(), us[0] / us.back()});
}

} // namespace ports

int main(int argc, char** argv) {
  return bench::run(argc, argv, ports::run_all);
}
