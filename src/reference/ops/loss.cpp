#include "reference/machinery/axes.h"
#include "reference/nn/checks.h"
#include "reference/nn/normalize.h"
#include "reference/nn/vector_loops.h"

namespace onnxwhy {
namespace {

class LikelihoodLoss {
 public:
  explicit LikelihoodLoss(const Node& node)
      : reduction_(choice<Reduction>(node, "reduction", {"mean", "sum", "none"})) {
    if (node.has("ignore_index")) ignored_ = node.integer("ignore_index");
  }

  Tensor operator()(const Tensor& log_probabilities, const Inputs& in) const {
    require_floating(log_probabilities, "the input");
    const AroundAxis classes = around_axis(log_probabilities.shape(), 1);
    Shape shape = log_probabilities.shape();
    shape.erase(shape.begin() + 1);
    require_shape(in[1], shape, "the target");
    require_shape(optional_input(in, 2), {classes.length}, "the weights");

    const auto x = log_probabilities.reals();
    const auto targets = in[1].integers();
    const auto class_weights = in.has(2) ? in[2].reals() : Elements<double>();
    const Buffer<double> losses(in[1].size(), 0.0);
    const Buffer<double> weights(in[1].size(), 0.0);
    for (int64_t i = 0; i < in[1].size(); ++i) {
      if (targets[i] == ignored_) continue;
      const int64_t target = normalize_index(targets[i], classes.length);
      weights[i] = class_weights.empty() ? 1 : class_weights[target];
      losses[i] = -x[classes.start_of(i) + target * classes.inner] * weights[i];
    }
    const DType type = log_probabilities.type();
    if (reduction_ == Reduction::none) return {type, shape, losses};
    const double divisor = reduction_ == Reduction::mean ? sum_about(weights, 0) : 1;
    return Tensor::of_reals(type, {}, {sum_about(losses, 0) / divisor});
  }

 private:
  enum class Reduction : uint8_t { mean, sum, none };

  Reduction reduction_;
  std::optional<int64_t> ignored_;
};

Kernel negative_log_likelihood(const Node& node) {
  return [loss = LikelihoodLoss(node)](const Inputs& in) -> Values { return {loss(in[0], in)}; };
}

Kernel softmax_cross_entropy(const Node& node) {
  return [loss = LikelihoodLoss(node)](const Inputs& in) -> Values {
    const int64_t axis = normalize_axis(1, in[0].rank());
    const Tensor log_probabilities = map_lines(in[0], axis, axis + 1, log_softmax_row);
    return {loss(log_probabilities, in), log_probabilities};
  };
}

}  // namespace

std::vector<Operator> loss_operators() {
  return {
      {"NegativeLogLikelihoodLoss", negative_log_likelihood, Rounding::composite},
      {"SoftmaxCrossEntropyLoss", softmax_cross_entropy, Rounding::composite},
  };
}

}  // namespace onnxwhy
