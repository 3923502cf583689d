#pragma once

#include <optional>

#include "reference/quant/static_values.h"

// The DequantizeLinear and QuantizeLinear nodes that ONNX Runtime finds around a layer.
namespace onnxwhy {

/// What turns int8 codes into uint8 codes.
inline constexpr int64_t kUnsignedShift = 128;

/// A value's codes, as the runtime holds them.
struct QdqEnd {
  const Node* node =
      nullptr;  ///< the DequantizeLinear before the layer, or the QuantizeLinear after
  DType type = DType::undefined;
  bool adjacent = true;  ///< no other node lies between
  /// On x86 the runtime turns int8 into uint8 between a QuantizeLinear and a DequantizeLinear, if
  /// each has one use.
  bool shiftable = false;
  int64_t axis = 0;  ///< of the layer's operand, along which several scales run
};

/// The 8-bit codes from which `value` is dequantized, if it is.
std::optional<QdqEnd> dequantized_from(const StaticValues& values, const std::string& value);

struct QdqExit {
  std::optional<QdqEnd> codes;  ///< the 8-bit codes into which the value is quantized, if it is
  /// It is quantized, but also used as it is or clipped on the way, and so nothing is fused.
  bool blocked = false;
};

QdqExit quantized_into(const StaticValues& values, const std::string& value);

/// The node that uses `value`, if only one does and it is no output of the graph.
const Node* sole_consumer(const StaticValues& values, const std::string& value);

}  // namespace onnxwhy
