#include "reference/ml/scores.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "reference/contrib/contrib.h"
#include "reference/machinery/vector_math.h"
#include "reference/nn/normalize.h"

namespace onnxwhy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The inverse of the normal distribution function.
double probit(double p) {
  if (p > 0.5) return -probit(1 - p);
  if (p == 0) return -kInfinity;
  if (p == 0.5) return 0;
  // Newton's method on log(cdf), which is concave, so that it converges from the left.
  constexpr int kSteps = 12;
  double x = -std::sqrt(-2 * std::log(p));
  for (int step = 0; step < kSteps; ++step) {
    const double cdf = std::erfc(-x / std::numbers::sqrt2) / 2;
    const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    x -= std::log(cdf / p) * cdf / density;
  }
  return x;
}

void probit_row(std::span<double> row) {
  for (double& score : row) score = probit(score);
}

void logistic_row(std::span<double> row) { vector_math::sigmoid(row, row); }

/// A softmax in which zeros stay zero.
void softmax_zero_row(std::span<double> row) {
  std::replace(row.begin(), row.end(), 0.0, -kInfinity);
  softmax_row(row);
}

}  // namespace

PostTransform post_transform_of(const Node& node) {
  return choice<PostTransform>(node, "post_transform",
                               {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Tensor as_rows(const Tensor& x) {
  if (x.rank() != 1 && x.rank() != 2) fail("expected [rows, features], but found {}", describe(x));
  const Buffer<double> values(x.size());
  x.read_reals(0, values);
  return {DType::f64, {x.rank() == 1 ? 1 : x.dim(0), x.dim(-1)}, values};
}

std::vector<double> reals_or_tensor(const Node& node, const std::string& name) {
  if (!node.has(name + "_as_tensor")) return node.reals(name);
  const auto values = node.tensor(name + "_as_tensor").reals();
  return {values.begin(), values.end()};
}

Tensor matrix_attribute(const Node& node, std::string_view name, int64_t columns) {
  const std::vector<double> values = node.reals(name);
  if (columns <= 0 || values.empty() || std::ssize(values) % columns != 0) {
    fail("{} has {} values, which make no rows of {}", name, values.size(), columns);
  }
  return Tensor::of_reals(DType::f64, {std::ssize(values) / columns, columns}, values);
}

Tensor strings_or_integers(const Node& node, std::string_view strings, std::string_view integers) {
  const auto texts = node.texts(strings);
  const auto numbers = node.integers(integers);
  if (texts.empty() == numbers.empty())
    fail("exactly one of {} and {} is needed", strings, integers);
  if (numbers.empty()) return {{std::ssize(texts)}, texts};
  return Tensor::of_integers(DType::i64, {std::ssize(numbers)}, numbers);
}

Tensor with_offsets(const Tensor& scores, const std::vector<double>& offsets) {
  if (offsets.empty()) return scores;
  return add_into(scores, Tensor::of_reals(DType::f64, {std::ssize(offsets)}, offsets));
}

Tensor transform_scores(const Tensor& scores, PostTransform transform, DType type) {
  const auto by_row = [&](void (*f)(std::span<double>)) {
    return map_lines(scores, 1, 2, f).retyped(type);
  };
  switch (transform) {
    case PostTransform::softmax:
      return by_row(softmax_row);
    case PostTransform::logistic:
      return by_row(logistic_row);
    case PostTransform::softmax_zero:
      return by_row(softmax_zero_row);
    case PostTransform::probit:
      return by_row(probit_row);
    case PostTransform::none:
      break;
  }
  return scores.retyped(type);
}

Tensor both_classes(const Tensor& scores, bool probabilities) {
  const auto second = scores.reals();
  const Buffer<double> both(2 * scores.size());
  for (size_t row = 0; row < second.size(); ++row) {
    both[2 * row] = (probabilities ? 1 : 0) - second[row];
    both[2 * row + 1] = second[row];
  }
  return {DType::f64, {scores.size(), 2}, both};
}

Tensor best_labels(const Tensor& scores, const Tensor& labels) {
  const int64_t classes = scores.dim(1);
  if (classes != labels.size()) fail("there are {} labels for {} classes", labels.size(), classes);
  // Classes that tie in float32, as the votes of a forest often do, go to the first.
  const auto values = scores.retyped(DType::f32).narrowed().reals();
  const Buffer<int64_t> best(scores.dim(0));
  for (int64_t row = 0; row < scores.dim(0); ++row) {
    const auto line = values.subspan(row * classes, classes);
    best[row] = std::max_element(line.begin(), line.end()) - line.begin();
  }
  return take(labels, {scores.dim(0)}, best);
}

}  // namespace onnxwhy
