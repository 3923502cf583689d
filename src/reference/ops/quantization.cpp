#include "reference/contrib/contrib.h"
#include "reference/kernel.h"
#include "reference/quant/integer_layer.h"
#include "reference/quant/linear.h"

namespace onnxwhy {
namespace {

DType type_attribute(const Node& node, std::string_view name, DType fallback) {
  const int64_t code = node.integer(name, 0);
  return code == 0 ? fallback : dtype_from_code(code);
}

Quantization quantization_of(const Node& node, const Inputs& inputs) {
  return {inputs[1], optional_input(inputs, 2), node.integer("axis", 1),
          node.integer("block_size", 0)};
}

Kernel quantize_linear(const Node& node) {
  const QuantizeOptions options{.saturate = node.flag("saturate", true),
                                .precision = type_attribute(node, "precision", DType::f32)};
  if (!is_float(options.precision)) fail("precision is {}", name_of(options.precision));
  return [&node, options](const Inputs& inputs) -> Values {
    const DType implied = inputs.has(2) ? inputs[2].type() : DType::u8;
    const DType type = type_attribute(node, "output_dtype", implied);
    if (inputs.has(2) && type != implied) {
      fail("output_dtype is {} but the zero point is {}", name_of(type), name_of(implied));
    }
    // A scale that the graph computes decides ties as it is in its own type.
    Quantization quantization = quantization_of(node, inputs);
    quantization.scale = quantization.scale.narrowed();
    return {quantize(inputs[0], quantization, type, options)};
  };
}

Kernel dequantize_linear(const Node& node) {
  return [&node](const Inputs& inputs) -> Values {
    if (inputs.has(2) && inputs[2].type() != inputs[0].type()) {
      fail("the input is {} but its zero point is {}", describe(inputs[0]), describe(inputs[2]));
    }
    const DType type = type_attribute(node, "output_dtype", inputs[1].type());
    return {dequantize(inputs[0], quantization_of(node, inputs), type)};
  };
}

Kernel dynamic_quantize_linear(const Node& /*node*/) {
  return [](const Inputs& inputs) -> Values {
    const auto [codes, scale, zero] = quantize_dynamically(inputs[0]);
    return {codes, scale, zero};
  };
}

}  // namespace

std::vector<Operator> quantization_operators() {
  return {
      {"QuantizeLinear", quantize_linear, Rounding::requantized},
      {"QuantizeLinear", quantize_linear, Rounding::requantized, kMicrosoft},
      {"DequantizeLinear", dequantize_linear, Rounding::single},
      {"DequantizeLinear", dequantize_linear, Rounding::single, kMicrosoft},
      {"DynamicQuantizeLinear", dynamic_quantize_linear, Rounding::requantized},
      {"MatMulInteger", integer_layer_kernel, Rounding::exact},
      {"ConvInteger", integer_layer_kernel, Rounding::exact},
      {"QLinearMatMul", integer_layer_kernel, Rounding::requantized},
      {"QLinearConv", integer_layer_kernel, Rounding::requantized},
  };
}

}  // namespace onnxwhy
