// transform_strided beside a device-to-device copy. pytorch_peers.py adds PyTorch to the same rows.
// A second argument is the seed of the random layouts.
#include "random_layouts.hpp"
#include "strided_trial.cuh"

#include <map>

namespace {

using namespace bench;

struct normalize {
  __device__ __half operator()(u8 x) const {
    return __float2half(static_cast<float>(x) * (1.0F / 255));
  }
};

struct below {
  __device__ bf16 operator()(bf16 x, int64_t limit) const { return limit > 0 ? x : bf16{}; }
};

class suite : strided_trials {
public:
  explicit suite(report& out) : strided_trials(out), out_(out) {}

  void named_rows() {
    section("strided");
    const auto bias = [&](const char* name, int n, int c, int side) {
      return measure(name, add{}, tensor<bf16>(n, c, side, side), tensor<bf16>(n, c, side, side),
                     tensor<bf16>(c, 1, 1));
    };
    std::vector<double> rows{measure("bf16 [65536,4096] + [4096]", add{}, tensor<bf16>(65536, 4096),
                                     tensor<bf16>(65536, 4096), tensor<bf16>(4096)),
                             bias("bf16 [256,256,56,56] + [256,1,1]", 256, 256, 56),
                             bias("bf16 [2048,2048,7,7] + [2048,1,1]", 2048, 2048, 7),
                             measure("bf16 [16,4096,32,128], axes 1 and 2 swapped", identity{},
                                     tensor<bf16>(16, 32, 4096, 128),
                                     tensor<bf16>(16, 4096, 32, 128).permute({0, 2, 1, 3}))};
    const view<bf16> halves = tensor<bf16>(32768, 11008);
    rows.push_back(measure("bf16 left + right half of [32768,11008]", add{},
                           tensor<bf16>(32768, 5504), halves.slice(1, 0, 5504),
                           halves.slice(1, 5504, 11008)));
    rows.push_back(measure("f32 columns 1 to 8193 of [16384,8195]", identity{},
                           tensor<float>(16384, 8192),
                           tensor<float>(16384, 8195).slice(1, 1, 8193)));

    const std::vector<double> transposing{
        measure("f32 A + transpose(B), [8192,16384]", add{}, tensor<float>(8192, 16384),
                tensor<float>(8192, 16384), tensor<float>(16384, 8192).permute({1, 0})),
        measure("bf16 transpose [16384,16384]", identity{}, tensor<bf16>(16384, 16384),
                tensor<bf16>(16384, 16384).permute({1, 0})),
        measure("bf16 NCHW -> NHWC [256,256,56,56]", identity{}, tensor<bf16>(256, 56, 56, 256),
                tensor<bf16>(256, 256, 56, 56).permute({0, 2, 3, 1}))};
    const double image =
        measure("u8 [64,1080,1920,3] -> f16 planes", normalize{}, tensor<__half>(64, 3, 1080, 1920),
                tensor<u8>(64, 1080, 1920, 3).permute({0, 3, 1, 2}));

    out_.at_least("rows, lowest over copy", lowest(rows), 0.95);
    out_.at_least("transposing, lowest over copy", lowest(transposing), 0.90);
    out_.at_least("image over copy", image, 0.85);
  }

  void awkward_rows() {
    section("awkward");
    std::vector<double> shares;
    awkward_rows<u8>("u8", shares);
    awkward_rows<bf16>("bf16", shares);
    awkward_rows<float>("f32", shares);
    awkward_rows<u64>("u64", shares);
    out_.at_least("awkward, lowest over copy", lowest(shares), 0.75);
  }

  /// Beside operands that are wider, but take next to no memory.
  void mixed_sizes() {
    section("mixed sizes");
    constexpr int rows = 1 << 17;
    for (const int row : {1024, 1001}) {
      const std::string size = " [n," + std::to_string(row) + "]";
      measure("bf16" + size + " beside an i64 for each row", below{}, tensor<bf16>(rows, row),
              tensor<bf16>(rows, row), tensor<int64_t>(rows, 1));
      measure("bf16" + size + " beside an i64 for each column", below{}, tensor<bf16>(rows, row),
              tensor<bf16>(rows, row), tensor<int64_t>(row));
      measure("f32" + size + " of a crop -> u8", quantize{}, tensor<u8>(rows, row),
              tensor<float>(rows, row + 16).slice(1, 0, row));
      measure("f32" + size + " transposed -> u8", quantize{}, tensor<u8>(rows, row),
              tensor<float>(row, rows).permute({1, 0}));
    }
  }

  void short_axes() {
    section("short axes");
    out_.at_least(
        "short axes, lowest over copy",
        lowest({copy<u8>({13, 256, 77, 256, 3}, {{1, 13, 2555904, 3328, 851968}}),
                copy<u8>({1248, 8, 256, 77}, {{2048, 1, 8, 2555904}}),
                copy<bf16>({11, 12, 50257, 14}, {{1, 552827, 11, 6633924}}),
                copy<u8>({6374992, 8}, {{1, 6374992}}), copy<bf16>({48701, 77, 7}, {{539, 1, 77}}),
                copy<u64>({4854, 1000, 3}, {{1, 4854, 4854000}}),
                copy<float>({246, 12, 1024, 16}, {{192, 1, 47232, 12}}),
                both<float>({42846, 8, 16, 4}, {}, {}, {{1, 42846, 342768, 5484288}})}),
        0.4);
    both<u8>({876, 32, 56, 49}, {}, {}, {{351232, 5488, 98, 1}, 0, int64_t{876} * 351232});
  }

  void sweep(std::uint64_t seed) {
    section("sweep");
    layout_dice dice(seed);
    std::map<std::string, std::vector<double>> shares;
    for (int round = 0; round < 150; ++round) {
      random_case<u8>(dice, round, shares);
      random_case<bf16>(dice, round, shares);
      random_case<float>(dice, round, shares);
      random_case<u64>(dice, round, shares);
    }
    out_.section("sweep of seed " + std::to_string(seed) + ", share of copy",
                 {"cases", "mean", "10th", "lowest"});
    for (auto& [name, own] : shares) {
      std::sort(own.begin(), own.end());
      out_.row(name, {static_cast<double>(own.size()), geometric_mean(own), own[own.size() / 10],
                      own[0]});
    }
    const bool h200 = device_name().find("H200") != std::string::npos;
    out_.at_least("sweep, geometric mean", geometric_mean(shares["all"]), h200 ? 0.92 : 0.95);
    out_.at_least("permutations", geometric_mean(shares["permuted"]), h200 ? 0.80 : 0.85);
    out_.at_least("gapless outputs, lowest", lowest(shares["all with gapless outputs"]), 0.4);
  }

  void host_time() {
    const view<float> a = tensor<float>(3, 5, 7, 9);
    const view<float> crossed = tensor<float>(9, 5, 3, 7).permute({2, 1, 3, 0});
    const view<float> b = tensor<float>(5, 1, 9);
    const view<float> c = tensor<float>(3, 5, 7, 9);
    const std::vector<double> seconds = host_seconds_of(
        {[&] { check(lockstep::transform_strided(tuple{a, b}, c, add{}, stream())); },
         [&] { check(lockstep::transform_strided(tuple{crossed, b}, c, add{}, stream())); },
         [&] {
           check(lockstep::transform(tuple{a.data(), a.data()}, c.data(), 3 * 5 * 7 * 9, add{},
                                     stream()));
         }});
    out_.section("host time, us", {"strided", "permuted", "flat"});
    out_.row("rank 4", {seconds[0] * 1e6, seconds[1] * 1e6, seconds[2] * 1e6});
    out_.at_most("planning, as a share of a flat call", seconds[0] / seconds[2] - 1, 0.5);
  }

private:
  /// Awkward extents, on tensors of about 256 MiB.
  template <class T>
  void awkward_rows(const std::string& type, std::vector<double>& shares) {
    const int64_t items = (int64_t{1} << 28) / static_cast<int64_t>(sizeof(T));
    for (const int inner : {3, 7, 49, 197, 1000, 50257}) {
      const int64_t n = items / inner;
      const std::string shape = type + " [n," + std::to_string(inner) + "]";
      shares.push_back(measure(shape + " + row", add{}, tensor<T>(n, inner), tensor<T>(n, inner),
                               tensor<T>(inner)));
      shares.push_back(measure(shape + " + column", add{}, tensor<T>(n, inner), tensor<T>(n, inner),
                               tensor<T>(n, 1)));
    }
    const auto transpose = [&](int64_t rows, int64_t columns) {
      const std::string name =
          type + " transpose [" + std::to_string(rows) + "," + std::to_string(columns) + "]";
      shares.push_back(measure(name, identity{}, tensor<T>(columns, rows),
                               tensor<T>(rows, columns).permute({1, 0})));
    };
    transpose(8192, items / 8192);
    transpose(8191, items / 8192 + 3);
    transpose(197, items / 197 | 1);
    transpose(items / 197 | 1, 197);
    transpose(3, items / 4);
    transpose(items / 4, 3);
    shares.push_back(measure(type + " into 1001 of 1003 columns", identity{},
                             tensor<T>(items / 1003, 1003).slice(1, 1, 1002),
                             tensor<T>(items / 1003, 1001)));
  }

  /// Without strides it is row-major, and without a span it has no gaps.
  template <class T>
  view<T> placed(const shape& extents, const placing& place) {
    return {tensor<T>(place.span > 0 ? place.span : items_in(extents)).data() + place.origin,
            static_cast<int64_t>(extents.size()), extents.data(),
            place.strides.empty() ? nullptr : place.strides.data()};
  }

  template <class T>
  static std::string name_of(const shape& extents, std::initializer_list<placing> operands) {
    std::string name = std::to_string(sizeof(T)) + " B [" + text_of(extents) + "]";
    for (const placing& place : operands) {
      name += " (" + text_of(place.strides) + ")";
    }
    return name;
  }

  template <class T>
  double copy(const shape& extents, const placing& x) {
    return measure(name_of<T>(extents, {x}), identity{}, placed<T>(extents, {}),
                   placed<T>(extents, x));
  }

  template <class T>
  double sum(const shape& extents, const placing& x, const placing& y) {
    return measure(name_of<T>(extents, {x, y}), add{}, placed<T>(extents, {}),
                   placed<T>(extents, x), placed<T>(extents, y));
  }

  template <class T>
  double both(const shape& extents, const placing& x, const placing& y, const placing& second) {
    return measure(name_of<T>(extents, {x, y, second}), sum_and_difference{},
                   tuple{placed<T>(extents, {}), placed<T>(extents, second)}, placed<T>(extents, x),
                   placed<T>(extents, y));
  }

  /// The first output is row-major, and has 48 to 192 MiB.
  template <class T>
  void random_case(layout_dice& dice, int round,
                   std::map<std::string, std::vector<double>>& shares) {
    const shape extents = dice.extents((int64_t{192} << 20) / int64_t{sizeof(T)});
    const auto any_input = [&] {
      return dice.place(extents, static_cast<manner>(dice.between(0, 5)));
    };
    const auto file = [&](const char* kind, double share, bool gapless = true) {
      const std::string size = ", " + std::to_string(sizeof(T)) + " B";
      for (const std::string& name :
           {std::string("all"), "all" + size, std::string(kind), kind + size}) {
        shares[name].push_back(share);
      }
      if (gapless) {
        shares["all with gapless outputs"].push_back(share);
      }
    };
    const auto one_input = [&](const char* kind, manner how) {
      file(kind, copy<T>(extents, dice.place(extents, how)));
    };
    switch (round % 10) {
    case 0:
    case 1:
      return file("broadcast", sum<T>(extents, {}, dice.place(extents, manner::broadcast)));
    case 2:
      return one_input("cropped", manner::cropped);
    case 3:
      return one_input("stepped", manner::stepped);
    case 4:
      return one_input("flipped", manner::flipped);
    case 5: {
      const placing x = any_input();
      return file("any two inputs", sum<T>(extents, x, any_input()));
    }
    case 6: {
      const auto how = static_cast<manner>(dice.between(2, 5));
      const placing y = any_input();
      return file("two outputs", both<T>(extents, {}, y, dice.place(extents, how)),
                  how == manner::permuted || how == manner::flipped);
    }
    default:
      return one_input("permuted", manner::permuted);
    }
  }

  report& out_;
};

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [&](report& out) {
    std::printf("%s\n", device_name().c_str());
    suite all(out);
    all.named_rows();
    all.awkward_rows();
    all.mixed_sizes();
    all.short_axes();
    all.sweep(argc > 2 ? std::stoull(argv[2]) : 2027);
    all.host_time();
  });
}
