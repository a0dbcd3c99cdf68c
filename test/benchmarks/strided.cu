// transform_strided beside a device-to-device copy. pytorch_peers.py adds PyTorch to the same rows.
#include "flat_workloads.cuh"

#include <lockstep/transform_strided.cuh>

namespace {

using namespace bench;
using lockstep::view;
using std::int64_t;

struct normalize {
  __device__ __half operator()(u8 x) const {
    return __float2half(static_cast<float>(x) * (1.0F / 255));
  }
};

/// A view as the reference kernel reads it: broadcast to the output, with plain 64-bit division.
template <class T>
struct naive {
  const T* data;
  int rank;
  int64_t extents[4] = {};
  int64_t strides[4] = {};
  int64_t bytes = sizeof(T);

  template <class Out>
  naive(const view<T>& tensor, const view<Out>& shape) : data(tensor.data()), rank(shape.rank()) {
    for (int axis = 0; axis < rank; ++axis) {
      const int own = axis - (rank - tensor.rank());
      extents[axis] = shape.extent(axis);
      strides[axis] = own >= 0 && tensor.extent(own) > 1 ? tensor.stride(own) : 0;
      bytes *= strides[axis] != 0 ? extents[axis] : 1;
    }
  }

  __device__ T operator[](int64_t i) const {
    int64_t offset = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      offset += i % extents[axis] * strides[axis];
      i /= extents[axis];
    }
    return data[offset];
  }
};

template <class Op, class Out, class... Ins>
struct reference {
  naive<Out> out;
  tuple<naive<Ins>...> inputs;

  __device__ bool operator()(int64_t i) const {
    return same_bytes(
        out[i], cuda::std::apply([i](const auto&... input) { return Op{}(input[i]...); }, inputs));
  }
};

class suite {
public:
  explicit suite(report& out) : out_(out) {}

  /// A new row-major tensor of random elements.
  template <class T, class... Extents>
  view<T> tensor(Extents... extents) {
    const int64_t count = (int64_t{1} * ... * extents);
    T* data = memory_.take<T>(count);
    randomize(data, count);
    return {data, {extents...}};
  }

  /// Returns our share of the copy's speed, and frees the tensors.
  template <class Op, class Out, class... Ins>
  double measure(const std::string& name, Op op, const view<Out>& result,
                 const view<Ins>&... inputs) {
    const work ours = [&] {
      check(lockstep::transform_strided(tuple{inputs...}, result, op, stream()));
    };
    const reference<Op, Out, Ins...> expected{{result, result}, {naive<Ins>(inputs, result)...}};
    ours();
    verify(name, expected.out.bytes / static_cast<int64_t>(sizeof(Out)), expected);

    const int64_t bytes = expected.out.bytes + (naive<Ins>(inputs, result).bytes + ...);
    const std::vector<double> seconds = seconds_of({ours, copy_of(memory_, bytes)});
    const double gigabytes = static_cast<double>(bytes) * 1e-9;
    out_.row(name, {gigabytes / seconds[0], gigabytes / seconds[1], seconds[1] / seconds[0]});
    memory_.reset();
    return seconds[1] / seconds[0];
  }

  void named_rows() {
    out_.section("strided, GB/s", {"lockstep", "copy", "/ copy"});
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

  /// Awkward extents, on tensors of about 256 MiB.
  template <class T>
  void sweep(const std::string& type, std::vector<double>& shares) {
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

  void host_time() {
    const view<float> a = tensor<float>(3, 5, 7, 9);
    const view<float> b = tensor<float>(5, 1, 9);
    const view<float> c = tensor<float>(3, 5, 7, 9);
    const std::vector<double> seconds = host_seconds_of(
        {[&] { check(lockstep::transform_strided(tuple{a, b}, c, add{}, stream())); },
         [&] {
           check(lockstep::transform(tuple{a.data(), a.data()}, c.data(), 3 * 5 * 7 * 9, add{},
                                     stream()));
         }});
    out_.section("host time, us", {"strided", "flat"});
    out_.row("rank 4", {seconds[0] * 1e6, seconds[1] * 1e6});
    out_.at_most("planning, as a share of a flat call", seconds[0] / seconds[1] - 1, 0.5);
  }

private:
  report& out_;
  arena memory_{std::size_t{4} << 30};
};

void run_all(report& out) {
  std::printf("%s\n", device_name().c_str());
  suite all(out);
  all.named_rows();
  all.host_time();

  out.section("sweep, GB/s", {"lockstep", "copy", "/ copy"});
  std::vector<double> shares;
  all.sweep<u8>("u8", shares);
  all.sweep<bf16>("bf16", shares);
  all.sweep<float>("f32", shares);
  all.sweep<u64>("u64", shares);
  out.at_least("sweep, lowest over copy", lowest(shares), 0.75);
}

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, run_all);
}
