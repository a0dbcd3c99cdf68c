// transform_batched beside a device-to-device copy. pytorch_peers.py adds PyTorch to the same
// lists.
#include "harness.cuh"
#include "lists.hpp"

#include <lockstep/transform_batched.cuh>

#include <numeric>
#include <random>

namespace {

using namespace bench;
using cuda::std::tuple;
using std::int64_t;

/// The arithmetic of PyTorch's fused AdamW, at step 10 with its default settings.
struct adamw {
  float rate = 1e-3F;
  float decay = 1e-2F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float step_size = 1e-3F / (1 - std::pow(0.9F, 10.0F));
  float root_correction = std::sqrt(1 - std::pow(0.999F, 10.0F));

  __device__ tuple<float, float, float> operator()(float weight, float gradient, float mean,
                                                   float variance) const {
    weight = fmaf(-rate * decay, weight, weight);
    mean = fmaf(beta1, mean, (1 - beta1) * gradient);
    variance = fmaf(beta2, variance, (1 - beta2) * gradient * gradient);
    return {weight - step_size * mean / (sqrtf(variance) / root_correction + epsilon), mean,
            variance};
  }
};

struct add {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct sum_check {
  const char* inside;
  const float* a;
  const float* b;
  const float* sums;

  __device__ bool operator()(int64_t i) const {
    return sums[i] == (inside[i] != 0 ? a[i] + b[i] : a[i]);
  }
};

/// One operand: a pointer for each member, each on a 512-byte boundary as PyTorch allocates them.
struct arrays {
  std::vector<float*> pointers;
  int64_t span;
  float* before; // a copy of everything, for the check

  arrays(arena& memory, const std::vector<int64_t>& sizes) {
    for (const int64_t size : sizes) {
      pointers.push_back(memory.take<float>(size));
    }
    span = pointers.back() + sizes.back() - pointers.front();
    before = memory.take<float>(span);
    randomize(before, span, 0.0F);
  }

  void restore() const {
    check(cudaMemcpyAsync(pointers[0], before, static_cast<std::size_t>(span) * 4,
                          cudaMemcpyDeviceToDevice, stream()));
  }
};

struct timing {
  double direct;
  double share_of_copy;
};

struct list {
  arena& memory;
  std::vector<int64_t> sizes;
  arrays w{memory, sizes};
  arrays g{memory, sizes};
  arrays m{memory, sizes};
  arrays v{memory, sizes};

  /// Which elements belong to a member.
  [[nodiscard]] const char* mask() const {
    char* inside = memory.take<char>(w.span);
    check(cudaMemsetAsync(inside, 0, static_cast<std::size_t>(w.span), stream()));
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      check(cudaMemsetAsync(inside + (w.pointers[k] - w.pointers[0]), 1,
                            static_cast<std::size_t>(sizes[k]), stream()));
    }
    return inside;
  }

  template <class Inputs, class Outputs, class Op, class IsRight>
  timing measure(report& out, const std::string& name, int item_bytes, Inputs inputs,
                 Outputs outputs, Op op, IsRight is_right) const {
    lockstep::prepared_batch<Inputs, Outputs> batch;
    const std::size_t storage = batch.storage_bytes(sizes.size());
    check(lockstep::prepare_batch(batch, inputs, outputs, sizes.data(), sizes.size(),
                                  memory.take<char>(static_cast<int64_t>(storage)), storage,
                                  stream()));
    const work direct = [&] {
      check(lockstep::transform_batched(inputs, outputs, sizes.data(), sizes.size(), op, stream()));
    };
    const work prepared = [&] { check(lockstep::transform_batched(batch, op, stream())); };
    for (const work& contender : {direct, prepared}) {
      for (const arrays* operand : {&w, &g, &m, &v}) {
        operand->restore();
      }
      contender();
      verify(name, w.span, is_right);
    }

    const int64_t bytes = item_bytes * std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    // Each sample starts on an idle GPU, so the host's time counts. Short lists take many samples,
    // since the driver is slow with large parameters until its buffers have been used once.
    const std::vector<double> idle =
        seconds_of({direct, prepared}, bytes < (1 << 28) ? 401 : 41, synchronize);
    const std::vector<double> queued =
        seconds_of({graph_of(direct, 1), prepared, copy_of(memory, bytes)});
    out.row(name, {idle[0] * 1e6, idle[1] * 1e6, queued[0] * 1e6,
                   static_cast<double>(bytes) / queued[0] * 1e-9, queued[2] / queued[0],
                   queued[2] / queued[1]});
    return {idle[0], queued[2] / std::max(queued[0], queued[1])};
  }

  timing measure_adamw(report& out, const std::string& name) const {
    const auto is_right = [inside = mask(), w0 = w.before, g0 = g.before, m0 = m.before,
                           v0 = v.before, w1 = w.pointers[0], m1 = m.pointers[0],
                           v1 = v.pointers[0], op = adamw{}] __device__(int64_t i) {
      return tuple{w1[i], m1[i], v1[i]} ==
             (inside[i] != 0 ? op(w0[i], g0[i], m0[i], v0[i]) : tuple{w0[i], m0[i], v0[i]});
    };
    return measure(
        out, "AdamW, " + name, 28,
        tuple{w.pointers.data(), g.pointers.data(), m.pointers.data(), v.pointers.data()},
        tuple{w.pointers.data(), m.pointers.data(), v.pointers.data()}, adamw{}, is_right);
  }

  [[nodiscard]] sum_check is_added() const { return {mask(), w.before, g.before, w.pointers[0]}; }

  timing measure_add(report& out, const std::string& name) const {
    return measure(out, "add, " + name, 12, tuple{w.pointers.data(), g.pointers.data()},
                   w.pointers.data(), add{}, is_added());
  }
};

/// Members that do not lie in the order of their addresses are sorted, to find overlap.
void measure_orders(arena& memory, report& out) {
  memory.reset();
  const list members{memory, small_members(2000).sizes};
  members.w.restore();
  members.g.restore();
  std::vector<float*> w = members.w.pointers;
  std::vector<float*> g = members.g.pointers;
  std::vector<int64_t> sizes = members.sizes;
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  const auto shuffle = [&] {
    for (std::size_t k = 1; k < sizes.size(); ++k) {
      const std::size_t other = random() % (k + 1);
      std::swap(w[k], w[other]);
      std::swap(g[k], g[other]);
      std::swap(sizes[k], sizes[other]);
    }
  };
  const work direct = [&] {
    check(lockstep::transform_batched(tuple{w.data(), g.data()}, w.data(), sizes.data(),
                                      sizes.size(), add{}, stream()));
  };
  const auto microseconds_after = [&](const work& change) {
    std::vector<double> times(401);
    for (double& time : times) {
      change();
      synchronize();
      time = wall_seconds(direct) * 1e6;
    }
    return median(times);
  };
  out.section("host time of a direct call, us", {"in order", "shuffled anew", "repeated"});
  out.row("add, 2000 of 1 to 4096",
          {microseconds_after([] {}), microseconds_after(shuffle), microseconds_after([] {})});
  members.w.restore();
  direct();
  verify("shuffled members", members.w.span, members.is_added());
}

void run_all(report& out) {
  std::printf("%s\n", device_name().c_str());
  arena memory(std::size_t{24} << 30);
  out.section("batched",
              {"direct us", "prepared us", "graph us", "graph GB/s", "graph/copy", "prep./copy"});
  const auto both = [&](const size_list& given) {
    memory.reset();
    const list members{memory, given.sizes};
    const timing step = members.measure_adamw(out, given.name);
    return timing{step.direct,
                  std::min(step.share_of_copy, members.measure_add(out, given.name).share_of_copy)};
  };

  const timing few = both(small_members(2000));
  const timing many = both(small_members(20000));
  const timing mixed = both(mixed_members());
  const timing large = both(large_members());
  out.at_least("large lists, lowest over copy", std::min(mixed.share_of_copy, large.share_of_copy),
               0.95);
  out.at_most("time for ten times the arrays", many.direct / few.direct, 11);
  measure_orders(memory, out);
}

} // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, run_all);
}
