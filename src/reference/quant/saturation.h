#pragma once

#include "reference/quant/integer_layer.h"
#include "reference/quant/pair_sums.h"

// Which products ONNX Runtime's AVX2 kernels pair, layer by layer.
namespace onnxwhy {

/// Kernels saturate only where one operand is uint8 and the other, this one, is int8.
enum class SignedOperand : uint8_t { a, b };
SignedOperand signed_operand_of(const IntegerLayer& layer);

/// The weights of a layer whose signed operand is `b`, as [..., depth], with the depth in the order
/// in which it is paired. Undefined if the layer runs on a kernel that widens before it adds.
Tensor paired_weights(const IntegerLayer& layer, const Node& node, const Tensor& weights);

struct SaturatedSums {
  Tensor sums;
  SaturationCounts counts;
};

/// What becomes of the `exact` sums of a layer on `CpuProfile::avx2`.
SaturatedSums saturate(const IntegerLayer& layer, const Node& node, const IntegerProduct& product,
                       const Tensor& exact);

}  // namespace onnxwhy
