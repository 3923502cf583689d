#pragma once

#include "reference/quant/cpu_prediction.h"

namespace onnxwhy {

/// `graph` with an integer operator in place of each Conv, MatMul, Gemm and Add that ONNX Runtime
/// fuses with the QuantizeLinear and DequantizeLinear nodes around it. The operator has the layer's
/// label.
Graph fuse_qdq_groups(const Graph& graph, CpuProfile cpu);

}  // namespace onnxwhy
