#include "reference/nn/checks.h"

#include <cmath>

namespace onnxwhy {

void require_floating(const Tensor& tensor, std::string_view role) {
  if (!is_float(tensor.type())) fail("{} must be floating, but is {}", role, describe(tensor));
}

void require_rank(const Tensor& tensor, int64_t rank, std::string_view role) {
  if (tensor.rank() != rank) fail("{} must have {} axes, but is {}", role, rank, describe(tensor));
}

void require_shape(const Tensor& tensor, const Shape& shape, std::string_view role) {
  if (tensor.defined() && tensor.shape() != shape) {
    fail("{} must have shape {}, but is {}", role, to_string(shape), describe(tensor));
  }
}

size_t choice_index(const Node& node, std::string_view attribute,
                    std::initializer_list<std::string_view> names) {
  const std::string value = node.text(attribute, *names.begin());
  const auto* found = std::find(names.begin(), names.end(), value);
  if (found != names.end()) return found - names.begin();

  std::string known;
  for (const std::string_view name : names) known.append(known.empty() ? "" : ", ").append(name);
  fail("{} is \"{}\", but must be one of {}", attribute, value, known);
}

Tensor tensor_of(DType type, Shape shape, const Buffer<double>& values) {
  if (is_float(type)) return {type, std::move(shape), values};
  const double lowest = lowest_of(type);
  const double largest = largest_of(type);
  std::vector<double> whole(values.begin(), values.end());
  for (double& value : whole) value = std::clamp(std::nearbyint(value), lowest, largest);
  return Tensor::of_reals(type, std::move(shape), whole);
}

}  // namespace onnxwhy
