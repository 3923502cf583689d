#pragma once

#include "tensor/tensor.h"

namespace onnxwhy {

/// The largest difference in roundings of float32 at the size of `expected`. It is 0 or infinite
/// for tensors that are not floating.
double roundings_apart(const Tensor& expected, const Tensor& actual);

/// Two witnesses this near each other need no third.
inline constexpr double kPlainlyEqual = 64;

}  // namespace onnxwhy
