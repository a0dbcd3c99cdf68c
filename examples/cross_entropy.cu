// The loss of a language model and its gradient, in one pass over the logits. The gradient takes
// their place, so no second matrix of that size is needed.
#include "support.cuh"

#include <lockstep/transform_rows.cuh>

#include <algorithm>

namespace {

using cuda::std::tuple;
using example::array;
using lockstep::view;
using std::int64_t;

constexpr std::size_t tokens = 24;
constexpr std::size_t words = 50257;
constexpr int ignored = -100; // the label of a token that does not count

/// The row's logit at its label.
struct labelled_logit {
  __host__ __device__ float operator()(float logit, int label, int64_t word) const {
    return word == label ? logit : -INFINITY;
  }
};

struct normaliser {
  float top;
  float inverse;
  float log_sum;
};

struct normaliser_for {
  __host__ __device__ normaliser operator()(lockstep::exp_sum<float> row) const {
    return {row.top, 1 / row.sum, logf(row.sum)};
  }
};

struct gradient_and_loss {
  __host__ __device__ tuple<float, float> operator()(float logit, int label, int64_t word,
                                                     normaliser row, float labelled) const {
    if (label == ignored) {
      return {0, 0};
    }
    if (static_cast<std::size_t>(label) >= words) {
      return {NAN, NAN};
    }
    return {expf(logit - row.top) * row.inverse - (word == label ? 1.0F : 0.0F),
            row.log_sum - (labelled - row.top)};
  }
};

template <class Where>
bool differentiate(Where where) {
  const std::vector<float> values = example::scattered<float>(tokens * words, 80, 100);
  std::vector<int> answers = example::scattered<int>(tokens, 0, words);
  answers[5] = ignored;
  answers[6] = words; // mistakes, which must show
  answers[7] = -1;
  const array<float> memory(values);
  const array<int> labels(answers);
  const array<float> losses(tokens);

  const view logits(memory.data(), {tokens, words});
  const tuple one_pass{lockstep::row_exp_sum{}.then(normaliser_for{}),
                       lockstep::row_max{labelled_logit{}}};
  example::check(lockstep::transform_rows(
      tuple{logits, view(labels.data(), {tokens, 1}), lockstep::coordinate{-1}},
      tuple{logits, lockstep::per_row{view(losses.data(), {tokens})}},
      cuda::std::make_tuple(one_pass), gradient_and_loss{}, where));

  const std::vector<float> gradients = memory.to_host();
  const std::vector<float> found = losses.to_host();
  bool right = true;
  for (std::size_t token = 0; token < tokens; ++token) {
    const float* const row = values.data() + token * words;
    const int label = answers[token];
    if (label != ignored && static_cast<std::size_t>(label) >= words) {
      right = right && std::isnan(found[token]);
      continue;
    }
    double total = 0;
    std::for_each(row, row + words, [&](double logit) { total += std::exp(logit); });
    const double loss = label == ignored ? 0 : std::log(total) - row[label];
    right = right && std::fabs(found[token] - loss) <= 1e-5 * loss;
    for (std::size_t word = 0; word < words; ++word) {
      const double share = std::exp(double{row[word]}) / total;
      const double gradient =
          label == ignored ? 0 : share - (static_cast<int>(word) == label ? 1 : 0);
      right = right &&
              std::fabs(gradients[token * words + word] - gradient) <= 1e-5 * std::fabs(gradient);
    }
  }
  std::printf("%zu tokens, %zu words; the first loss is %g\n", tokens, words, found[0]);
  return right;
}

} // namespace

int main() {
  return example::run([](auto where) { return differentiate(where); });
}
