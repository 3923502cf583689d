#include <array>

#include "reference/contrib/contrib.h"
#include "reference/ml/forest.h"
#include "reference/ml/scores.h"

namespace onnxwhy {
namespace {

using Aggregate = Forest::Aggregate;

Kernel tree_ensemble(const Node& node) {
  const int64_t aggregate = node.integer("aggregate_function", 1);
  const int64_t transform = node.integer("post_transform", 0);
  if (aggregate < 0 || aggregate > static_cast<int64_t>(Aggregate::max))
    fail("aggregate_function is {}", aggregate);
  if (transform < 0 || transform > static_cast<int64_t>(PostTransform::probit))
    fail("post_transform is {}", transform);
  return [=, forest = Forest::from_positions(node)](const Inputs& inputs) -> Values {
    require_floating(inputs[0], "X");
    return {transform_scores(forest.scores(inputs[0], static_cast<Aggregate>(aggregate)),
                             static_cast<PostTransform>(transform), inputs[0].type())};
  };
}

Kernel tree_regressor(const Node& node) {
  const Aggregate aggregate =
      std::array{Aggregate::sum, Aggregate::average, Aggregate::min, Aggregate::max}.at(
          choice_index(node, "aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"}));
  return [aggregate, forest = Forest::from_node_ids(node, "target", node.integer("n_targets", 1)),
          base = reals_or_tensor(node, "base_values"),
          transform = post_transform_of(node)](const Inputs& inputs) -> Values {
    return {transform_scores(with_offsets(forest.scores(inputs[0], aggregate), base), transform)};
  };
}

/// Exporters give a model of two classes one score: a probability of the second class, or a margin.
/// The specification is silent on this. Runtimes tell the two by the signs of the weights.
Kernel tree_classifier(const Node& node) {
  const Tensor labels = strings_or_integers(node, "classlabels_strings", "classlabels_int64s");
  const PostTransform transform = post_transform_of(node);
  const auto classes = node.integers("class_ids");
  const auto weights = reals_or_tensor(node, "class_weights");
  const bool one_score =
      labels.size() == 2 &&
      std::adjacent_find(classes.begin(), classes.end(), std::not_equal_to<>()) == classes.end();
  std::vector<double> base = reals_or_tensor(node, "base_values");
  const bool probabilities =
      transform == PostTransform::none && base.size() < 2 &&
      std::all_of(weights.begin(), weights.end(), [](double weight) { return weight >= 0; });
  if (one_score && base.size() == 2) base = {base[1]};

  return [=, forest = Forest::from_node_ids(node, "class", one_score ? 1 : labels.size())](
             const Inputs& inputs) -> Values {
    Tensor scores = with_offsets(forest.scores(inputs[0], Aggregate::sum), base);
    if (one_score) scores = both_classes(scores, probabilities);
    return {best_labels(scores, labels), transform_scores(scores, transform)};
  };
}

}  // namespace

// They round their inputs themselves. Their sums round as well, so they are not `discrete`.
std::vector<Operator> ml_trees_operators() {
  return {
      {"TreeEnsemble", tree_ensemble, Rounding::composite, kMachineLearning},
      {"TreeEnsembleRegressor", tree_regressor, Rounding::composite, kMachineLearning},
      {"TreeEnsembleClassifier", tree_classifier, Rounding::composite, kMachineLearning},
  };
}

}  // namespace onnxwhy
