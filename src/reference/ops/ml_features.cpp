#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/ml/scores.h"

namespace onnxwhy {
namespace {

/// A list with one value for all features or one for each, as the value for a flat index.
template <class T>
auto by_feature(const Tensor& x, std::string_view name, const std::vector<T>& values) {
  const int64_t features = x.rank() == 0 ? 1 : x.dim(-1);
  if (values.size() != 1 && std::ssize(values) != features) {
    fail("{} has {} values for {} features", name, values.size(), features);
  }
  return [values](size_t index) { return values[index % values.size()]; };
}

Buffer<double> copy_of(const Tensor& x) {
  const Buffer<double> values(x.size());
  x.read_reals(0, values);
  return values;
}

Kernel scaler(const Node& node) {
  return [&node](const Inputs& inputs) -> Values {
    const Tensor& x = inputs[0];
    const auto offset =
        by_feature(x, "offset", node.has("offset") ? node.reals("offset") : std::vector{0.0});
    const auto scale =
        by_feature(x, "scale", node.has("scale") ? node.reals("scale") : std::vector{1.0});
    const Buffer<double> y = copy_of(x);
    for (size_t i = 0; i < y.size(); ++i) y[i] = (y[i] - offset(i)) * scale(i);
    return {Tensor(DType::f32, x.shape(), y)};
  };
}

Kernel normalizer(const Node& node) {
  enum class Norm : uint8_t { max, l1, l2 };
  const auto norm = choice<Norm>(node, "norm", {"MAX", "L1", "L2"});
  return [norm](const Inputs& inputs) -> Values {
    const int64_t width = as_rows(inputs[0]).dim(1);
    const Buffer<double> y = copy_of(inputs[0]);
    for (int64_t start = 0; start < std::ssize(y); start += width) {
      const auto row = y.subspan(start, width);
      double size = 0;
      for (const double value : row) size += norm == Norm::l2 ? value * value : std::abs(value);
      if (norm == Norm::l2) size = std::sqrt(size);
      if (norm == Norm::max) size = *std::max_element(row.begin(), row.end());
      if (size == 0) continue;
      for (double& value : row) value /= size;
    }
    return {Tensor(DType::f32, inputs[0].shape(), y)};
  };
}

Kernel binarizer(const Node& node) {
  return [threshold = node.real("threshold", 0.0F)](const Inputs& inputs) -> Values {
    const auto x = inputs[0].reals();
    std::vector<double> y(x.size());
    for (size_t i = 0; i < y.size(); ++i) y[i] = x[i] > threshold ? 1 : 0;
    return {Tensor::of_reals(inputs[0].type(), inputs[0].shape(), y)};
  };
}

Kernel imputer(const Node& node) {
  return [&node](const Inputs& inputs) -> Values {
    const Tensor& x = inputs[0];
    if (!is_float(x.type())) {
      const auto imputed =
          by_feature(x, "imputed_value_int64s", node.integers("imputed_value_int64s"));
      const int64_t replaced = node.integer("replaced_value_int64", 0);
      std::vector<int64_t> y = x.integer_list();
      for (size_t i = 0; i < y.size(); ++i) {
        if (y[i] == replaced) y[i] = wrap_to(x.type(), imputed(i));
      }
      return {Tensor::of_integers(x.type(), x.shape(), y)};
    }
    const auto imputed = by_feature(x, "imputed_value_floats", node.reals("imputed_value_floats"));
    const double replaced = node.real("replaced_value_float", 0.0F);
    const Buffer<double> y = copy_of(x);
    for (size_t i = 0; i < y.size(); ++i) {
      if (y[i] == replaced || (std::isnan(y[i]) && std::isnan(replaced))) y[i] = imputed(i);
    }
    return {Tensor(x.type(), x.shape(), y)};
  };
}

Kernel array_feature_extractor(const Node& /*node*/) {
  return [](const Inputs& inputs) -> Values {
    const Tensor y =
        select_along(inputs[0], normalize_axis(-1, inputs[0].rank()), inputs[1].integers());
    return {y.rank() == 1 ? y.reshaped({1, y.size()}) : y};
  };
}

/// Each input is cut or padded with zeros to its declared width.
Kernel feature_vectorizer(const Node& node) {
  return [widths = node.integers("inputdimensions")](const Inputs& inputs) -> Values {
    if (widths.size() != inputs.size()) {
      fail("inputdimensions has {} values for {} inputs", widths.size(), inputs.size());
    }
    std::vector<Tensor> parts;
    for (size_t i = 0; i < widths.size(); ++i) {
      const Tensor& x = inputs[i];
      const Tensor rows =
          as_rows(x.rank() > 2 ? x.reshaped({x.dim(0), count_between(x.shape(), 1, x.rank())}) : x);
      const int64_t kept = std::min(widths[i], rows.dim(1));
      parts.push_back(slice_axis(rows, 1, 0, kept));
      parts.push_back(Tensor::filled(DType::f64, {rows.dim(0), widths[i] - kept}, 0));
    }
    return {concatenate(parts, 1).retyped(DType::f32)};
  };
}

}  // namespace

std::vector<Operator> ml_features_operators() {
  return {
      {"Scaler", scaler, Rounding::composite, kMachineLearning},
      {"Normalizer", normalizer, Rounding::composite, kMachineLearning},
      {"Binarizer", binarizer, Rounding::discrete, kMachineLearning},
      {"Imputer", imputer, Rounding::discrete, kMachineLearning},
      {"ArrayFeatureExtractor", array_feature_extractor, Rounding::exact, kMachineLearning},
      {"FeatureVectorizer", feature_vectorizer, Rounding::single, kMachineLearning},
  };
}

}  // namespace onnxwhy
