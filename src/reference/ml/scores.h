#pragma once

#include <string_view>

#include "reference/kernel.h"
#include "reference/nn/checks.h"

// What the models of ai.onnx.ml share: features in, scores and labels out.
namespace onnxwhy {

inline constexpr std::string_view kMachineLearning = "ai.onnx.ml";

/// Numbered as in TreeEnsemble.
enum class PostTransform : uint8_t { none, softmax, logistic, softmax_zero, probit };

PostTransform post_transform_of(const Node& node);

/// `x` as [rows, features], in float64. A vector is one row.
Tensor as_rows(const Tensor& x);
/// A list attribute of floats, or the tensor attribute `<name>_as_tensor` that stands for it.
std::vector<double> reals_or_tensor(const Node& node, const std::string& name);
/// A list attribute of floats as a matrix of this width.
Tensor matrix_attribute(const Node& node, std::string_view name, int64_t columns);
/// The list in one of two attributes, as strings or as int64. Throws unless exactly one is given.
Tensor strings_or_integers(const Node& node, std::string_view strings, std::string_view integers);

/// `offsets` has none, one for all columns or one for each.
Tensor with_offsets(const Tensor& scores, const std::vector<double>& offsets);
/// Each row of a matrix transformed, as a tensor of `type`.
Tensor transform_scores(const Tensor& scores, PostTransform transform, DType type = DType::f32);
/// Two columns from the second class's score s: (1 - s, s) or (-s, s).
Tensor both_classes(const Tensor& scores, bool probabilities);
/// The label of each row's first largest score.
Tensor best_labels(const Tensor& scores, const Tensor& labels);

}  // namespace onnxwhy
