// One layer of graph attention: a softmax over each node's incoming edges, and the sum of its
// neighbours' features with those weights. Some nodes have no edge, and one has thousands.
#include "support.cuh"

#include <lockstep/transform_strided.cuh>

namespace {

using cuda::std::tuple;
using example::array;
using example::check;
using lockstep::per_segment;
using lockstep::view;

constexpr int nodes = 2000;
constexpr int width = 32;

struct same {
  __host__ __device__ float operator()(float score) const { return score; }
};

/// Leaves each score's exponential in its place, and adds them up.
struct exponential {
  __host__ __device__ tuple<float, float> operator()(float score, float top) const {
    const float weight = expf(score - top);
    return {weight, weight};
  }
};

struct share {
  __host__ __device__ float operator()(float weight, float sum) const { return weight / sum; }
};

struct weighted {
  __host__ __device__ float operator()(float feature, float weight) const {
    return weight * feature;
  }
};

/// The edges that end in node k are those from `starts[k]` up to `starts[k + 1]`.
struct graph {
  std::vector<int> starts{0};
  std::vector<int> sources;
  std::vector<float> scores;
  std::vector<float> features = example::scattered<float>(std::size_t{nodes} * width, -1, 1);

  graph() {
    for (int node = 0; node < nodes; ++node) {
      starts.push_back(starts.back() + (node == 7 ? 9000 : node * 31 % 12));
    }
    sources = example::scattered<int>(static_cast<std::size_t>(starts.back()), 0, nodes);
    scores = example::scattered<float>(sources.size(), 90, 110); // too large for a plain expf
  }

  [[nodiscard]] bool explains(const std::vector<float>& weights,
                              const std::vector<float>& mixed) const {
    bool right = true;
    for (std::size_t node = 0; node < nodes; ++node) {
      const auto begin = static_cast<std::size_t>(starts[node]);
      const auto end = static_cast<std::size_t>(starts[node + 1]);
      double sum = 0;
      for (std::size_t edge = begin; edge < end; ++edge) {
        sum += std::exp(double{scores[edge]});
      }
      std::vector<double> row(width);
      for (std::size_t edge = begin; edge < end; ++edge) {
        const double weight = std::exp(double{scores[edge]}) / sum;
        right = right && std::fabs(weights[edge] - weight) < 1e-5 * weight;
        for (std::size_t k = 0; k < width; ++k) {
          row[k] += weight * features[static_cast<std::size_t>(sources[edge]) * width + k];
        }
      }
      for (std::size_t k = 0; k < width; ++k) {
        right = right && example::close(mixed[node * width + k], static_cast<float>(row[k]), 1e-5F);
      }
    }
    return right;
  }
};

template <class Where>
bool attend(Where where) {
  const graph given;
  const int edges = given.starts.back();
  const array<int> starts(given.starts);
  const array<int> sources(given.sources);
  const array<float> scores(given.scores);
  const array<float> features(given.features);
  const array<float> top_memory(nodes);
  const array<float> sum_memory(nodes);
  const array<float> mixed(std::size_t{nodes} * width);

  const lockstep::segments incoming{0, starts.data(), nodes};
  const per_segment tops{incoming, view(top_memory.data(), {nodes})};
  const per_segment sums{incoming, view(sum_memory.data(), {nodes})};
  const view weights(scores.data(), {edges});
  check(lockstep::transform_strided(weights, lockstep::max_to{tops}, same{}, where));
  check(lockstep::transform_strided(tuple{weights, tops}, tuple{weights, lockstep::sum_to{sums}},
                                    exponential{}, where));
  check(lockstep::transform_strided(tuple{weights, sums}, weights, share{}, where));
  check(lockstep::transform_strided(
      tuple{view(features.data(), {nodes, width}).take(0, sources.data(), edges),
            weights.reshape({edges, 1})},
      lockstep::sum_to{per_segment{incoming, view(mixed.data(), {nodes, width})}}, weighted{},
      where));

  std::printf("%d nodes with %d edges\n", nodes, edges);
  return given.explains(scores.to_host(), mixed.to_host());
}

} // namespace

int main() {
  return example::run([](auto where) { return attend(where); });
}
