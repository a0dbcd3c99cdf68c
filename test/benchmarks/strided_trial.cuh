// One strided call: checked against a naive kernel, and timed beside a copy.
#pragma once

#include "flat_workloads.cuh"

#include <lockstep/transform_strided.cuh>

namespace bench {

using lockstep::view;
using std::int64_t;

/// A view as the reference kernel reads it: broadcast to the output, with plain division.
template <class T>
struct naive {
  const T* data;
  int rank;
  unsigned extents[5] = {};
  int64_t strides[5] = {};
  int64_t elements = 1;

  template <class Out>
  naive(const view<T>& tensor, const view<Out>& whole) : data(tensor.data()), rank(whole.rank()) {
    for (int axis = 0; axis < rank; ++axis) {
      const int own = axis - (rank - tensor.rank());
      extents[axis] = static_cast<unsigned>(whole.extent(axis));
      strides[axis] = own >= 0 && tensor.extent(own) > 1 ? tensor.stride(own) : 0;
      elements *= strides[axis] != 0 ? extents[axis] : 1;
    }
  }

  __device__ const T& operator[](int64_t position) const {
    auto i = static_cast<unsigned>(position);
    int64_t offset = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      offset += i % extents[axis] * strides[axis];
      i /= extents[axis];
    }
    return data[offset];
  }
};

template <class Op, class Outputs, class... Ins>
struct reference;

template <class Op, class... Outs, class... Ins>
struct reference<Op, tuple<Outs...>, Ins...> {
  tuple<naive<Outs>...> outputs;
  tuple<naive<Ins>...> inputs;
  /// A flag for each 32-byte sector from `memory` on.
  bool* touched;
  std::uintptr_t memory;

  template <class T>
  __device__ T touch(const T& element) const {
    touched[(reinterpret_cast<std::uintptr_t>(&element) - memory) / 32] = true;
    return element;
  }

  __device__ bool operator()(int64_t i) const {
    const tuple<Outs...> expected{
        cuda::std::apply([&](const auto&... input) { return Op{}(touch(input[i])...); }, inputs)};
    bool right = true;
    lockstep::tuple_for_each(
        [&](const auto& output, auto value) { right &= same_bytes(touch(output[i]), value); },
        outputs, expected);
    return right;
  }
};

struct flag_counter {
  const bool* flags;
  unsigned long long* count;
  static constexpr int share = 256;

  __device__ void operator()(int64_t k) const {
    unsigned long long own = 0;
    for (int j = 0; j < share; ++j) {
      own += flags[k * share + j] ? 1 : 0;
    }
    atomicAdd(count, own);
  }
};

class strided_trials {
public:
  explicit strided_trials(report& out) : out_(out) {}

  void section(const std::string& title) {
    out_.section(title + ", GB/s", {"lockstep", "copy", "/ copy"});
  }

  /// A new row-major tensor of random elements.
  template <class T, class... Extents>
  view<T> tensor(Extents... extents) {
    return {random_array<T>(memory_, (int64_t{1} * ... * extents)), {extents...}};
  }

  /// Returns our share of the speed of a copy of all sectors that the call touches, and frees the
  /// tensors.
  template <class Op, class... Outs, class... Ins>
  double measure(const std::string& name, Op op, const tuple<view<Outs>...>& results,
                 const view<Ins>&... inputs) {
    const work ours = [&] {
      check(lockstep::transform_strided(tuple{inputs...}, results, op, stream()));
    };
    ours();
    const auto& whole = cuda::std::get<0>(results);
    const auto read = [&](const auto& tensor) { return naive(tensor, whole); };
    const int64_t bytes = verify_and_count(
        name, read(whole).elements,
        reference<Op, tuple<Outs...>, Ins...>{
            lockstep::tuple_transform(read, results), {read(inputs)...}, nullptr, start_});

    const std::vector<double> seconds = seconds_of({ours, copy_of(memory_, bytes)}, 5);
    const double gigabytes = static_cast<double>(bytes) * 1e-9;
    out_.row(name, {gigabytes / seconds[0], gigabytes / seconds[1], seconds[1] / seconds[0]});
    memory_.reset();
    return seconds[1] / seconds[0];
  }

  template <class Op, class Out, class... Ins>
  double measure(const std::string& name, Op op, const view<Out>& result,
                 const view<Ins>&... inputs) {
    return measure(name, op, tuple{result}, inputs...);
  }

private:
  /// Returns the bytes of the touched sectors.
  template <class Reference>
  int64_t verify_and_count(const std::string& name, int64_t items, Reference expected) {
    auto* const sectors = memory_.take<unsigned long long>(1);
    const auto used = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(sectors) - start_);
    const int64_t shares = used / 32 / flag_counter::share + 1;
    expected.touched = memory_.take<bool>(shares * flag_counter::share);
    check(cudaMemsetAsync(sectors, 0, static_cast<std::size_t>(512 + shares * flag_counter::share),
                          stream()));
    verify(name, items, expected);
    for_each(shares, flag_counter{expected.touched, sectors});
    unsigned long long count = 0;
    check(cudaMemcpyAsync(&count, sectors, sizeof count, cudaMemcpyDeviceToHost, stream()));
    synchronize();
    return 32 * static_cast<int64_t>(count);
  }

  report& out_;
  arena memory_{std::size_t{8} << 30};
  std::uintptr_t start_ = reinterpret_cast<std::uintptr_t>(memory_.take<char>(0));
};

} // namespace bench
