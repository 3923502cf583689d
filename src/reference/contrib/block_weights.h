#pragma once

#include "reference/kernel.h"

namespace onnxwhy {

/// The weights of a MatMulNBits node as numbers, of shape [N, K]. Input 0 may be omitted.
Tensor dequantize_block_weights(const Node& node, const Inputs& inputs);

}  // namespace onnxwhy
