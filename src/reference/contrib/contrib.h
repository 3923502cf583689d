#pragma once

#include <string_view>

#include "reference/kernel.h"
#include "reference/nn/checks.h"

namespace onnxwhy {

/// The domain of ONNX Runtime's own operators.
inline constexpr std::string_view kMicrosoft = "com.microsoft";

/// Throws unless `tensor` has this shape, in which a negative size stands for any.
void expect_shape(std::string_view role, const Tensor& tensor, const Shape& shape);

/// `x + addend` in the shape and type of `x`, which must be floating. `addend` may be undefined.
Tensor add_into(const Tensor& x, const Tensor& addend);

/// The result of an operator of the default domain, by its meaning in opset 21.
Tensor compute(std::string_view op_type, const Values& inputs,
               decltype(Node::attributes) attributes = {});

}  // namespace onnxwhy
