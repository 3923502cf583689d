#pragma once

#include <initializer_list>
#include <string_view>

#include "reference/kernel.h"

namespace onnxwhy {

// Each throws an Error that calls the tensor `role`.
void require_floating(const Tensor& tensor, std::string_view role);
void require_rank(const Tensor& tensor, int64_t rank, std::string_view role);
/// An undefined tensor, which stands for an omitted input, passes.
void require_shape(const Tensor& tensor, const Shape& shape, std::string_view role);

/// An input, or an undefined tensor if it is omitted.
inline Tensor optional_input(const Inputs& inputs, size_t index) {
  return inputs.has(index) ? inputs[index] : Tensor();
}

/// Whether the node names this output.
inline bool wants_output(const Node& node, size_t index) {
  return index < node.outputs.size() && !node.outputs[index].empty();
}

/// The place of a text attribute's value in `names`, of which the first is the default.
size_t choice_index(const Node& node, std::string_view attribute,
                    std::initializer_list<std::string_view> names);

/// The same as an enumeration that is in the order of `names`.
template <class Enum>
Enum choice(const Node& node, std::string_view attribute,
            std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(choice_index(node, attribute, names));
}

/// `values` as a tensor of any numeric type: integers are rounded to nearest and saturate.
Tensor tensor_of(DType type, Shape shape, const Buffer<double>& values);

}  // namespace onnxwhy
